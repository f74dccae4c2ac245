//! What the user has done, as a screen gets it.

use super::Action;

/// Numbers the tables and texts of one screen, so that the mouse can tell them apart.
pub type Pane = u8;

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Action(Action),
    Pick {
        pane: Pane,
        row: usize,
    },
    Wheel {
        pane: Pane,
        rows: isize,
    },
    SortBy {
        pane: Pane,
        sort: usize,
    },
    /// What the user gave to a [`Prompt`](super::Prompt) that was made with this action.
    Answer(Action, String),
}

impl Input {
    /// The pane that the mouse was on.
    pub fn pane(&self) -> Option<Pane> {
        match self {
            Self::Pick { pane, .. } | Self::Wheel { pane, .. } | Self::SortBy { pane, .. } => Some(*pane),
            Self::Action(_) | Self::Answer(..) => None,
        }
    }
}

impl From<Action> for Input {
    fn from(action: Action) -> Self {
        Self::Action(action)
    }
}
