//! A verdict in podfit's words, and in Kueue's.

mod cause;
mod message;
mod report;
mod shortage;

pub use cause::{cause, checks_decide, doubt, inactivity, names, tag};
pub use message::message;
pub use report::{charges, report, requests};
pub use shortage::figure;
