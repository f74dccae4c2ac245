//! Keeps feeds and background evaluation running, and holds the configuration.

pub mod config;
pub mod evaluation;
mod feed;
mod health;
mod keeper;
mod options;
mod origin;
mod priority;
mod targets;
pub mod timeline;

pub use feed::{Feed, Loaded, LoginNeeded, Picture, Tap, load};
pub use health::{Health, State};
pub use options::{Options, TargetOption, contexts};
pub use origin::{Origin, ReadOnly};

pub use crate::advice::chain::Target;
pub use crate::source::live::{Fault, Server, Settings};
