//! Keeps feeds and background evaluation running, and holds the configuration.

mod chart;
pub mod config;
pub mod evaluation;
mod feed;
mod health;
mod metric_reader;
mod options;
mod origin;
mod outlet;
mod priority;
mod reflector;
mod start;
mod targets;
pub mod timeline;

pub use chart::{is_helm_test, read_chart, unplayed_object};
pub use feed::Feed;
pub use health::{Health, State};
pub use metric_reader::MetricReader;
pub use options::{JoinedFile, Options, TargetOption, contexts};
pub use origin::{Origin, ReadOnly};
pub use outlet::{Picture, Tap};
pub use start::{Loaded, LoginNeeded, load};
pub use targets::recorded as recorded_targets;

pub use crate::answer::AttachedCluster;
pub use crate::source::live::{RequestError, Server, Settings};
