//! What Linux says of a process. These rows need `/proc`.

use std::io::Read;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure, eyre};
use portable_pty::{CommandBuilder, PtySize, native_pty_system};

const IDLE_TIME: Duration = Duration::from_secs(10);
const SETTLED_AFTER: Duration = Duration::from_secs(4);

/// `VmRSS` for now, or `VmHWM` for the peak.
pub fn own_megabytes(field: &str) -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find(|line| line.starts_with(field)).ok_or_eyre("no memory in /proc")?;
    Ok(line.split_whitespace().nth(1).unwrap_or_default().parse::<f64>()? * 1024.0 / 1e6)
}

fn cpu_seconds(pid: u32) -> Result<f64> {
    let mut nanoseconds = 0.0;
    for thread in std::fs::read_dir(format!("/proc/{pid}/task"))? {
        let line = std::fs::read_to_string(thread?.path().join("schedstat"))?;
        nanoseconds += line.split(' ').next().unwrap_or_default().parse::<f64>()?;
    }
    Ok(nanoseconds / 1e9)
}

/// The dashboard's share of a core while nothing happens, and the bytes that it draws meanwhile.
pub fn idle(snapshot: &Path) -> Result<(f64, usize)> {
    let pty = native_pty_system().openpty(PtySize::default()).map_err(|error| eyre!(error))?;
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_podfit"));
    command.args([Path::new("--snapshot"), snapshot]);
    command.env("TERM", "xterm-256color");
    let mut child = pty.slave.spawn_command(command).map_err(|error| eyre!(error))?;
    let mut screen = pty.master.try_clone_reader().map_err(|error| eyre!(error))?;
    let (sender, drawn) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while screen.read(&mut buffer).is_ok_and(|count| count > 0 && sender.send(count).is_ok()) {}
    });
    drawn.recv()?;
    while drawn.recv_timeout(SETTLED_AFTER).is_ok() {}
    // Threads that have worked end after a while, and would take their time out of the sum.
    std::thread::sleep(IDLE_TIME);
    ensure!(child.try_wait()?.is_none(), "the dashboard has ended");
    let pid = child.process_id().ok_or_eyre("the dashboard has no process id")?;
    let before = cpu_seconds(pid)?;
    std::thread::sleep(IDLE_TIME);
    let (share, bytes) = ((cpu_seconds(pid)? - before) / IDLE_TIME.as_secs_f64(), drawn.try_iter().sum());
    child.kill()?;
    Ok((share, bytes))
}
