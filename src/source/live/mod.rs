//! A running cluster: logging in, then one list and one watch for each kind.

mod access;
mod discovery;
mod error;
mod follow;
mod kubeconfig;
mod list;
mod metrics;
mod names;
mod plugin;
mod proto;
mod server;
mod watch;

use jiff::Timestamp;

pub use error::RequestError;
pub use follow::{Mode, follow};
pub use kubeconfig::{LoginError, Settings, context_names};
pub use plugin::Prompt;
pub use server::Server;

use crate::cluster::{Delta, Kind};

/// What the followers of a cluster report.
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
            RequestError::Silent(wait) => now.checked_sub(wait).unwrap_or(now),
            _ => now,
        };
        Self { since, error }
    }
}
