//! The dashboard, as a terminal sees it.
#![cfg(unix)]

pub mod pty;
