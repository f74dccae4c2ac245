//! Keeps feeds and background evaluation running, and holds the configuration.

pub mod config;
pub mod evaluation;
pub mod timeline;
