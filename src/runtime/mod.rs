//! Keeps feeds and background evaluation running, and holds the configuration.

pub mod config;
pub mod evaluation;
mod feed;
mod health;
mod metric_reader;
mod options;
mod origin;
mod priority;
mod reflector;
mod targets;
pub mod timeline;

pub use feed::{Feed, Loaded, LoginNeeded, Picture, Tap, load};
pub use health::{Health, State};
pub use metric_reader::MetricReader;
pub use options::{JoinedFile, Options, TargetOption, contexts};
pub use origin::{Origin, ReadOnly};

pub use crate::answer::AttachedCluster;
pub use crate::source::live::{RequestError, Server, Settings};
