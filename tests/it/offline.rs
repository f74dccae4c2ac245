//! Runs the binary with no cluster, no configuration and no terminal.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::plane::Run;

pub const BINARY: &str = env!("CARGO_BIN_EXE_podfit");

/// Any program, with an empty home of its own and nothing else in its environment.
pub fn command(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", home).stdin(Stdio::null());
    command
}

pub fn podfit(args: &[&str]) -> Run {
    let home = tempfile::tempdir().unwrap();
    command(BINARY, home.path()).args(args).output().unwrap().into()
}
