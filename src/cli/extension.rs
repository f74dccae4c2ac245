//! An outside system's part in the command line.

use clap::ArgMatches;
use color_eyre::Result;
use futures::future::LocalBoxFuture;

use super::{Connection, Globals, Outcome};

pub trait Extension: Sync {
    /// Adds its global flags and its commands.
    fn augment(&self, command: clap::Command) -> clap::Command;

    /// Applies those of its flags that say what to load.
    fn connect(&self, _matches: &ArgMatches, _connection: &mut Connection) -> Result<()> {
        Ok(())
    }

    /// `None` unless the command that was given is one of its own.
    fn run<'a>(&self, _globals: &'a Globals) -> Option<LocalBoxFuture<'a, Result<Outcome>>> {
        None
    }
}
