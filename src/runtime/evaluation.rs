//! Evaluation off the drawing thread, where the newest request wins.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{Notify, oneshot};

use super::priority::give_way;

type Job<T> = Box<dyn FnOnce() -> T + Send>;

/// Starts jobs, and tells when one of them has a result.
#[derive(Clone, Debug, Default)]
pub struct Workers {
    finished: Arc<Notify>,
    inline: bool,
}

impl Workers {
    /// Runs each job at once on the caller's thread, so that a test sees its result next.
    pub fn inline() -> Self {
        Self { inline: true, ..Self::default() }
    }

    /// Resolves once something has finished since it last did.
    pub async fn finished(&self) {
        self.finished.notified().await;
    }

    /// Runs a request or other I/O to its end, whether or not anyone still waits for it.
    pub fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let ((sender, receiver), workers) = (oneshot::channel(), self.clone());
        tokio::spawn(async move {
            if sender.send(work.await).is_ok() {
                workers.wake();
            }
        });
        receiver
    }

    /// Frees something large off the caller's thread.
    pub fn discard(&self, value: impl Send + 'static) {
        if !self.inline {
            in_background(move || drop(value));
        }
    }

    /// For work that runs elsewhere and has something new to show.
    pub fn wake(&self) {
        self.finished.notify_one();
    }
}

/// Not on rayon's pool: a slow search there would keep a quick job from starting.
fn in_background(work: impl FnOnce() + Send + 'static) {
    tokio::task::spawn_blocking(move || {
        give_way();
        work();
    });
}

/// The answer to a question `Q` that keeps changing. One job runs and at most one waits, so that
/// fast typing or a busy cluster builds no backlog.
pub struct Latest<Q, T> {
    asked: Option<Q>,
    answer: Option<(Q, T)>,
    queue: Arc<Mutex<Queue<(Q, T)>>>,
}

struct Queue<T> {
    is_running: bool,
    waiting: Option<Job<T>>,
    done: Option<T>,
}

impl<Q, T> Default for Latest<Q, T> {
    fn default() -> Self {
        let queue = Queue { is_running: false, waiting: None, done: None };
        Self { asked: None, answer: None, queue: Arc::new(Mutex::new(queue)) }
    }
}

fn lock<T>(queue: &Mutex<T>) -> MutexGuard<'_, T> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<Q: Clone + PartialEq + Send + 'static, T: Send + 'static> Latest<Q, T> {
    /// Asks a question unless it was the last one asked, and takes in whatever has finished.
    /// `prepare` runs only for a new question. Returns whether there is a new answer.
    pub fn ask<J>(&mut self, workers: &Workers, question: Q, prepare: impl FnOnce() -> J) -> bool
    where
        J: FnOnce() -> T + Send + 'static,
    {
        if self.asked.as_ref() != Some(&question) {
            self.asked = Some(question.clone());
            let job = prepare();
            self.start(workers, Box::new(move || (question, job())));
        }
        let Some(done) = lock(&self.queue).done.take() else { return false };
        if let Some(old) = self.answer.replace(done) {
            workers.discard(old);
        }
        true
    }

    /// The newest answer, which may be to an earlier question.
    pub fn get(&self) -> Option<&T> {
        self.answer.as_ref().map(|(_, answer)| answer)
    }

    /// The newest answer, if its question is near enough to the present one.
    pub fn get_if(&self, is_near: impl FnOnce(&Q) -> bool) -> Option<&T> {
        self.answer.as_ref().filter(|(question, _)| is_near(question)).map(|(_, answer)| answer)
    }

    pub fn is_busy(&self) -> bool {
        self.asked.as_ref() != self.answer.as_ref().map(|(question, _)| question)
    }

    fn start(&self, workers: &Workers, job: Job<(Q, T)>) {
        let mut queue = lock(&self.queue);
        queue.waiting = Some(job);
        if std::mem::replace(&mut queue.is_running, true) {
            return;
        }
        drop(queue);
        let (queue, finished) = (self.queue.clone(), workers.finished.clone());
        let drain = move || {
            while let Some(job) = next_job(&queue) {
                let result = job();
                lock(&queue).done = Some(result);
                finished.notify_one();
            }
        };
        if workers.inline { drain() } else { in_background(drain) }
    }
}

fn next_job<T>(queue: &Mutex<Queue<T>>) -> Option<Job<T>> {
    let mut queue = lock(queue);
    queue.is_running = queue.waiting.is_some();
    queue.waiting.take()
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn questions_asked_during_a_job_give_way_to_the_newest() {
        let (workers, mut latest) = (Workers::default(), Latest::default());
        let (started, starts) = mpsc::channel();
        let (release, gate) = mpsc::channel::<()>();
        let first = started.clone();
        latest.ask(&workers, 0, || move || (first.send(0).unwrap(), gate.recv().unwrap(), 0).2);
        assert_eq!(starts.recv(), Ok(0));
        for question in [1, 2, 3, 3] {
            let started = started.clone();
            latest.ask(&workers, question, || move || (started.send(question).unwrap(), question).1);
        }
        release.send(()).unwrap();
        while latest.is_busy() {
            workers.finished().await;
            latest.ask(&workers, 3, || || -1);
        }
        assert_eq!(latest.get(), Some(&3));
        assert_eq!(starts.try_iter().collect::<Vec<_>>(), [3]);
    }
}
