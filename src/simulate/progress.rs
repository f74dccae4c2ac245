//! How far long work has come, for another thread to show or to cancel.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    is_cancelled: AtomicBool,
}

impl Progress {
    /// The steps that are done, and all that are known of.
    pub fn steps(&self) -> (usize, usize) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    pub(super) fn expect(&self, steps: usize) {
        self.total.fetch_add(steps, Relaxed);
    }

    pub(super) fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }
}
