//! The dashboard's state. It does no I/O: what it needs done, it leaves as an [`Effect`].

use std::collections::VecDeque;
use std::sync::Arc;

use crossterm::event::KeyEvent;
use jiff::Timestamp;
use ratatui::layout::Rect;

use super::keys::Keymap;
use super::look::Look;
use super::views::{self, Tab};
use super::widgets::Hit;
use super::{Prompt, Scene, Screen, Tone};
use crate::cluster::Cluster;
use crate::fit::Settings;
use crate::runtime::evaluation::Workers;
use crate::runtime::timeline::Timeline;
use crate::runtime::{Health, Origin, Picture};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Quit,
    Suspend,
    Redraw,
    LogIn,
    SwitchContext(String),
    Copy(String),
    /// Saves the timeline as a recording at this path.
    Record(String),
    Save {
        path: String,
        text: String,
    },
}

pub struct App {
    pub(super) scene: Scene,
    /// The feed's own picture, whatever moment the scene shows.
    pub(super) present: Picture,
    pub(super) timeline: Option<Timeline>,
    pub(super) look: Look,
    pub(super) tabs: Vec<Tab>,
    pub(super) tab: usize,
    /// Screens opened over the tab. The last one shows.
    pub(super) stack: Vec<Box<dyn Screen>>,
    pub(super) prompt: Option<Prompt>,
    /// Keys that wait for the result of a search, so that they act on the row that was meant.
    pub(super) typed_ahead: VecDeque<KeyEvent>,
    pub(super) message: Option<(Tone, String)>,
    pub(super) effects: Vec<Effect>,
    /// What the mouse meets on the last frame.
    pub(super) hits: Vec<(Rect, Hit)>,
}

impl App {
    pub fn new(origin: Origin, settings: Settings, look: Look, keymap: Keymap, workers: Workers) -> Self {
        let scene = Scene {
            cluster: Cluster::default(),
            node_names: Default::default(),
            targets: Vec::new(),
            health: Health::default(),
            origin: Arc::new(origin),
            settings: Arc::new(settings),
            contexts: Arc::default(),
            namespace: None,
            is_rewound: false,
            history: None,
            revision: 0,
            clock: Timestamp::UNIX_EPOCH,
            workers,
            keymap: Arc::new(keymap),
            has_color: look.has_color(),
        };
        let (stack, effects, hits) = Default::default();
        Self {
            scene,
            present: Picture::default(),
            timeline: None,
            look,
            tabs: views::tabs(),
            tab: 0,
            stack,
            prompt: None,
            typed_ahead: VecDeque::new(),
            message: None,
            effects,
            hits,
        }
    }

    /// Nothing that was worked out for the last cluster may show under this one's name.
    pub fn switch_to(&mut self, origin: Origin) {
        self.scene.origin = Arc::new(origin);
        (self.tabs, self.scene.namespace, self.prompt, self.message) = (views::tabs(), None, None, None);
        (self.timeline, self.scene.history, self.scene.is_rewound) = (None, None, false);
        self.stack.clear();
    }

    pub fn say(&mut self, tone: Tone, message: impl Into<String>) {
        self.message = Some((tone, message.into()));
    }

    /// Brings the screen that shows up to date with the scene and with finished work.
    pub(super) fn refresh_screen(&mut self) {
        let (screen, scene) = self.screen_mut();
        if !scene.is_loading() {
            screen.refresh(scene);
        }
    }

    pub(super) fn screen(&self) -> &dyn Screen {
        self.stack.last().unwrap_or(&self.tabs[self.tab].screen).as_ref()
    }

    pub(super) fn screen_mut(&mut self) -> (&mut dyn Screen, &Scene) {
        (self.stack.last_mut().unwrap_or(&mut self.tabs[self.tab].screen).as_mut(), &self.scene)
    }
}
