//! Lets the drawing thread go first. Under churn the background work fills every core, and without
//! this a key waits for several of the kernel's time slices.

use std::sync::Once;

/// Lowers the calling thread and rayon's pool, for good. The first list is decoded before that.
pub fn give_way() {
    static POOL: Once = Once::new();
    POOL.call_once(|| rayon::spawn_broadcast(|_| lower_this_thread()));
    lower_this_thread();
}

/// A batch thread does not take the core from the one that wakes it.
#[cfg(target_os = "linux")]
fn lower_this_thread() {
    use thread_priority::{NormalThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy};

    /// On the crate's scale of 0 to 99, this is a niceness of 10.
    const LOW: u8 = 22;
    let (thread, batch) = (
        thread_priority::thread_native_id(),
        ThreadSchedulePolicy::Normal(NormalThreadSchedulePolicy::Batch),
    );
    if let Ok(low) = LOW.try_into() {
        // Where the system refuses, keys are only a little slower.
        let _ = thread_priority::set_thread_priority_and_policy(
            thread,
            ThreadPriority::Crossplatform(low),
            batch,
        );
    }
}

#[cfg(not(target_os = "linux"))]
fn lower_this_thread() {}
