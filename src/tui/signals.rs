//! The signals that concern a program which holds the terminal.

use std::ffi::c_int;
use std::io;

use futures::StreamExt;
use futures::stream::BoxStream;

pub enum Signal {
    End(c_int),
    /// The process was stopped, and runs again.
    #[cfg(unix)]
    Continue,
}

#[cfg(unix)]
pub fn listen() -> io::Result<BoxStream<'static, Signal>> {
    use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use tokio::signal::unix::{SignalKind, signal};

    let mut streams = Vec::new();
    for number in [SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGCONT] {
        let mut arrivals = signal(SignalKind::from_raw(number))?;
        let meaning = move |()| if number == SIGCONT { Signal::Continue } else { Signal::End(number) };
        streams.push(futures::stream::poll_fn(move |context| arrivals.poll_recv(context)).map(meaning));
    }
    Ok(futures::stream::select_all(streams).boxed())
}

#[cfg(windows)]
pub fn listen() -> io::Result<BoxStream<'static, Signal>> {
    let mut arrivals = tokio::signal::windows::ctrl_break()?;
    let breaks = futures::stream::poll_fn(move |context| arrivals.poll_recv(context));
    Ok(breaks.map(|()| Signal::End(signal_hook::consts::SIGINT)).boxed())
}

/// Returns once the process runs again. Unlike SIGSTOP, this signal does nothing where no shell
/// could continue the process, as under `ssh -t`.
pub fn stop() -> io::Result<()> {
    #[cfg(unix)]
    signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
    Ok(())
}

/// Dies of the signal, so that the parent can tell.
pub fn die_of(signal: c_int) -> io::Result<()> {
    signal_hook::low_level::emulate_default_handler(signal)
}
