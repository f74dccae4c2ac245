//! Admiralty's two schedulers are kube-scheduler with one more plugin each.

use super::marks::{CANDIDATE_SCHEDULER, PROXY_SCHEDULER};
use crate::fit::{Extension, Scheduler};

pub struct Schedulers;

impl Extension for Schedulers {
    fn schedulers(&self) -> &'static [Scheduler] {
        &[
            // Its message holds what the targets have said.
            Scheduler { name: PROXY_SCHEDULER, writes_stock_messages: false },
            Scheduler { name: CANDIDATE_SCHEDULER, writes_stock_messages: true },
        ]
    }
}
