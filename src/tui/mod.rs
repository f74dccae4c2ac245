//! The dashboard.
//!
//! `session` owns the terminal and, through `link`, the feed. It hands events to `app`, which
//! holds the state, turns keys into actions by `keys`, and passes them to a screen in `views`.
//! `chrome` draws the header and footer around that screen; `look` colours the result.

mod app;
mod chrome;
mod command;
mod driver;
mod extension;
mod input;
mod keys;
mod link;
mod look;
mod prompt;
mod replay;
mod scene;
mod screen;
mod session;
mod signals;
mod terminal;
#[cfg(test)]
mod tests;
mod update;
pub mod views;
pub mod widgets;

pub use driver::Driver;
pub use extension::Extension;
pub use input::{Input, Pane};
pub use keys::{Action, Binding, Scope, SystemAction};
pub use look::Tone;
pub use prompt::Prompt;
pub use scene::{Derived, Scene};
pub use screen::{Reply, Screen};
pub use session::{Start, run};
