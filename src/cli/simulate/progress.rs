//! Shows on a terminal how far long work has come.

use std::io::{IsTerminal, Write, stderr};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use crate::simulate::Progress;

const BETWEEN_LINES: Duration = Duration::from_millis(500);

/// `steps` says what is counted. The line is gone when the work is done.
pub fn showing<T>(progress: &Progress, steps: &str, work: impl FnOnce() -> T) -> T {
    let (working, done) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut width = 0;
            while stderr().is_terminal() && done.recv_timeout(BETWEEN_LINES) == Err(RecvTimeoutError::Timeout)
            {
                let (done, all) = progress.steps();
                let line = format!("{done} of {all} {steps}; ctrl-c stops");
                width = line.len().max(width);
                let _ = write!(stderr(), "\r{line:width$}");
            }
            if width > 0 {
                let _ = write!(stderr(), "\r{:width$}\r", "");
            }
        });
        let result = work();
        drop(working);
        result
    })
}
