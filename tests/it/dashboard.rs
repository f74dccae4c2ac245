//! The dashboard in a pty.
