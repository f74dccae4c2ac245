//! The `podfit` program. Its contract is its command line and its JSON; there is no Rust API
//! beyond [`run`].

pub mod advice;
pub mod audit;
#[doc(hidden)]
pub mod bench;
pub mod cli;
pub mod cluster;
pub mod enforce;
pub mod fit;
pub mod merge;
pub mod policy;
pub mod runtime;
pub mod source;
pub mod tui;
pub mod words;

#[cfg(test)]
pub mod testing;

pub use cli::run;
