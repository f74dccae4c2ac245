//! The `podfit` program. Its contract is its command line and its JSON; there is no Rust API
//! beyond [`run`].

mod advice;
mod audit;
#[doc(hidden)]
pub mod bench;
mod cli;
mod cluster;
mod enforce;
mod fit;
mod merge;
mod policy;
mod runtime;
mod simulate;
mod source;
mod tui;
mod words;

#[cfg(test)]
mod testing;

pub use cli::run;

/// What the outside systems add, for the layers that may not name them.
mod installed {
    use crate::cluster::Kind;

    pub fn kinds() -> impl Iterator<Item = Kind> {
        std::iter::empty()
    }
}
