//! Where I/O begins: turns watchers, metrics and files into cluster events.

pub mod demo;
mod error;
pub mod files;
mod limits;
pub mod live;
mod metrics;
mod parallel;
pub mod recording;
mod replicas;
mod text;
