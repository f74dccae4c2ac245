//! What a view is to the app: it takes inputs, replies, and draws itself.

use ratatui::layout::Rect;

use super::widgets::Canvas;
use super::{Action, Input, Prompt, Scene, Tone};
use crate::cluster::{Key, Kind};

pub enum Reply {
    /// The app tries the key's other meanings.
    Ignored,
    Done,
    /// Shows a screen over this one, until it closes or the user goes back.
    Open(Box<dyn Screen>),
    Close,
    Ask(Prompt),
    /// A message in the footer, until the next key.
    Say(Tone, String),
    /// Puts text on the clipboard; the first field says what it is, as in `the command`.
    Copy(&'static str, String),
    /// Writes text to a new file at this path.
    Save(String, String),
}

impl Reply {
    pub fn open(screen: impl Screen + 'static) -> Self {
        Self::Open(Box::new(screen))
    }
}

/// Whether an input was taken.
impl From<bool> for Reply {
    fn from(is_taken: bool) -> Self {
        if is_taken { Self::Done } else { Self::Ignored }
    }
}

pub trait Screen {
    /// Runs before each frame while the screen shows: starts background work and takes in results.
    fn refresh(&mut self, _scene: &Scene) {}

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply;

    fn draw(&self, canvas: &mut Canvas, area: Rect);

    /// The footer's keys, the most useful first. An empty text stands for the action's own hint.
    fn hints(&self, scene: &Scene) -> Vec<(Action, &'static str)>;

    /// Of a tab: whether the header names it for this cluster.
    fn is_offered(&self, _scene: &Scene) -> bool {
        true
    }

    /// The text that `/` edits and Esc clears.
    fn query(&mut self) -> Option<&mut String> {
        None
    }

    /// The selected object, for the YAML view and for copying its name.
    fn subject(&self) -> Option<(Kind, Key)> {
        None
    }

    /// Whether its rows are not yet those of the search that has been typed. Keys wait until they are.
    fn lags_behind_search(&self) -> bool {
        false
    }

    /// While it is, no key leaves the screen but by its own [`Reply::Close`], or by ctrl-c.
    fn is_modal(&self) -> bool {
        false
    }
}
