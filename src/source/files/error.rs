use std::fmt::Display;

use super::Place;

/// Its text names the place, the cause and, where there is one, the next step.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(in crate::source) fn at(place: &Place, problem: impl Display) -> Self {
        Self(format!("{place}: {problem}"))
    }
}
