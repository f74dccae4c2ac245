//! Where I/O begins: turns watchers, metrics and files into cluster events.

pub mod demo;
pub mod files;
pub mod live;
mod metrics;
mod parallel;
pub mod recording;
mod replicas;
