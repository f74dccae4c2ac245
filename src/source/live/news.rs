//! What the followers of a cluster report.

use jiff::Timestamp;

use super::error::RequestError;
use crate::cluster::{Delta, Kind};

#[derive(Debug)]
pub enum News {
    Changed(Delta),
    /// This many more objects have arrived in lists.
    Arrived(usize),
    /// A kind, or with `None` the server as a whole, is out of step or back in step.
    Trouble(Option<Kind>, Option<Trouble>),
    /// A kind that may be listed but not watched is listed again and again.
    MayWatch(Kind, bool),
    /// Every wanted metric has been asked for once.
    Polled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    /// The last moment at which all was known to be well.
    pub since: Timestamp,
    pub error: RequestError,
}

impl From<RequestError> for Trouble {
    fn from(error: RequestError) -> Self {
        let now = Timestamp::now();
        let since = match error {
            RequestError::Silent(wait) | RequestError::Mute(wait) => now.checked_sub(wait).unwrap_or(now),
            _ => now,
        };
        Self { since, error }
    }
}
