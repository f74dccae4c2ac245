//! Works through a stream on all cores, in bounded memory, and keeps its order.

use std::io;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, Builder};

const BATCH_BYTES: usize = 512 << 10;
const BATCH_ITEMS: usize = 2048;
/// With more, the one thread that takes the results cannot keep up.
const MOST_WORKERS: usize = 6;
/// Room for a recursive parser at the deepest nesting allowed, even in a debug build.
const STACK_BYTES: usize = 32 << 20;

/// Deals batches to the workers in turn.
pub struct Queue<In> {
    workers: Vec<SyncSender<Vec<In>>>,
    dealt: usize,
    batch: Vec<In>,
    bytes: usize,
}

impl<In> Queue<In> {
    /// Fails once nobody wants more.
    pub fn push(&mut self, item: In, bytes: usize) -> io::Result<()> {
        self.batch.push(item);
        self.bytes += bytes;
        if self.bytes < BATCH_BYTES && self.batch.len() < BATCH_ITEMS { Ok(()) } else { self.deal() }
    }

    fn deal(&mut self) -> io::Result<()> {
        let worker = &self.workers[self.dealt % self.workers.len()];
        self.dealt += 1;
        self.bytes = 0;
        worker.send(std::mem::take(&mut self.batch)).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

/// Hands `consume` what `work` makes of each batch of the items that `produce` queues. Of two
/// errors, the one that comes first in the stream is returned.
pub fn in_order<In: Send, Out: Send, E: Send + From<io::Error>>(
    produce: impl FnOnce(&mut Queue<In>) -> Result<(), E>,
    work: impl Fn(Vec<In>) -> Vec<Out> + Sync,
    consume: impl FnMut(Out) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (work, builder) = (&work, || Builder::new().stack_size(STACK_BYTES));
    thread::scope(|scope| {
        let mut queue = Queue { workers: Vec::new(), dealt: 0, batch: Vec::new(), bytes: 0 };
        let mut results = Vec::new();
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS) {
            let ((to_worker, batches), (to_consumer, made)) = (sync_channel::<Vec<In>>(1), sync_channel(2));
            builder().spawn_scoped(scope, move || {
                batches.into_iter().try_for_each(|batch| to_consumer.send(work(batch)))
            })?;
            queue.workers.push(to_worker);
            results.push(made);
        }
        let consumer = builder().spawn_scoped(scope, move || {
            results.iter().cycle().map_while(|made| made.recv().ok()).flatten().try_for_each(consume)
        })?;
        let produced = produce(&mut queue);
        // Refused only after an error of the consumer's, which is the one returned.
        let _ = queue.deal();
        drop(queue);
        joined(consumer).and(produced)
    })
}

/// Runs a recursive parser where it cannot overflow the stack.
pub fn with_deep_stack<T: Send, E: Send + From<io::Error>>(
    work: impl FnOnce() -> Result<T, E> + Send,
) -> Result<T, E> {
    thread::scope(|scope| joined(Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?))
}

fn joined<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
