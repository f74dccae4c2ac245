//! A running cluster: logging in, then one list and one watch for each kind.

mod access;
mod connect;
mod discovery;
mod error;
mod follow;
mod list;
mod listing;
mod metrics;
mod names;
mod news;
mod proto;
mod server;
mod shared;
mod watch;
mod wire;

pub use connect::{LoginError, Overrides, Prompt, Settings, context_names};
pub use error::RequestError;
pub use follow::{Mode, follow};
pub use news::{News, Trouble};
pub use server::Server;
