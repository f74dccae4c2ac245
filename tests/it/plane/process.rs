//! The control plane's programs.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

const PROGRAMS: &str = "PODFIT_TEST_PROGRAMS";

pub fn program(name: &str) -> PathBuf {
    let folder = std::env::var_os(PROGRAMS).unwrap_or_else(|| {
        panic!(
            "set {PROGRAMS} to a folder with etcd, kube-apiserver, kube-scheduler, kube-controller-manager and kubectl, or run .ci/run"
        )
    });
    Path::new(&folder).join(name)
}

/// From below the range that outgoing connections use, and never the same twice, so that nothing takes
/// it before its server does.
pub fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(fastrand::u16(10_000..30_000)));
    let mut ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Relaxed));
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

/// Killed when dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn start(folder: &Path, name: &str, flags: &str) -> Self {
        let log = folder.join(format!("{name}.log"));
        let file = File::create(&log).unwrap();
        let child = Command::new(program(name))
            .args(flags.split_whitespace())
            .current_dir(folder)
            .env_clear()
            .stdin(Stdio::null())
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .spawn();
        Self { child: child.unwrap_or_else(|error| panic!("cannot start {name}: {error}")), log }
    }

    pub fn assert_running(&mut self) {
        if let Some(status) = self.child.try_wait().unwrap() {
            panic!("{status}: {}", fs::read_to_string(&self.log).unwrap());
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
