//! An outside system's part in the command line.

use clap::ArgMatches;
use color_eyre::Result;
use futures::future::LocalBoxFuture;

use super::{Connection, Globals, Outcome};
use crate::cluster::{Cluster, Object};
use crate::fit::Settings;
use crate::source::files::Document;

pub trait Extension: Sync {
    /// Adds its global flags and its commands.
    fn augment(&self, command: clap::Command) -> clap::Command;

    /// Applies those of its flags that say what to load.
    fn connect(&self, _matches: &ArgMatches, _connection: &mut Connection) -> Result<()> {
        Ok(())
    }

    /// Applies those of its flags that say how pods are judged.
    fn configure(&self, _matches: &ArgMatches, _settings: &mut Settings) -> Result<()> {
        Ok(())
    }

    /// What `-f` takes besides Kubernetes' objects.
    fn file_format(&self) -> Option<&'static str> {
        None
    }

    /// The objects that stand for a document in that format. `None` for any other document.
    fn read(&self, _document: &Document, _cluster: &Cluster) -> Option<Result<Vec<Object>>> {
        None
    }

    /// `None` unless the command that was given is one of its own.
    fn run<'a>(&self, _globals: &'a Globals) -> Option<LocalBoxFuture<'a, Result<Outcome>>> {
        None
    }
}
