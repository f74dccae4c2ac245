//! The ways in which a tree gets in: `--constraint`, a job file, and an annotation in a recording.

use std::path::PathBuf;

use clap::{ArgMatches, Args, FromArgMatches};
use color_eyre::Result;
use color_eyre::eyre::WrapErr;

use super::check::HOST_CONSTRAINT;
use super::tree::{self, CONSTRAINT_ANNOTATION};
use crate::cli::{self, only_document};
use crate::cluster::{Cluster, Object, Pod};
use crate::fit::Settings;
use crate::merge::{Constraint, Origin, Sourced};
use crate::source::files::Document;
use crate::source::recording;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Scheduler")]
struct Flags {
    /// A Peloton host constraint tree to hold each pod to, in place of its own
    #[arg(long, global = true, value_name = "FILE")]
    constraint: Option<PathBuf>,
}

pub struct Input;

impl cli::Extension for Input {
    fn augment(&self, command: clap::Command) -> clap::Command {
        Flags::augment_args(command)
    }

    fn configure(&self, matches: &ArgMatches, settings: &mut Settings) -> Result<()> {
        let Some(path) = Flags::from_arg_matches(matches)?.constraint else { return Ok(()) };
        let document = only_document(&path, |_| false)?;
        let tree =
            tree::Constraint::from_value(&document.value).wrap_err_with(|| document.place.to_string())?;
        let constraint =
            tree.map(|tree| Constraint::of_system(&HOST_CONSTRAINT, tree.to_annotation().into()));
        settings.imposed.extend(
            constraint.map(|constraint| Sourced::new(constraint, &Origin::System("--constraint"), 0)),
        );
        Ok(())
    }

    fn file_format(&self) -> Option<&'static str> {
        Some("Peloton job")
    }

    fn read(&self, document: &Document, cluster: &Cluster) -> Option<Result<Vec<Object>>> {
        tree::is_job(&document.value).then(|| {
            let tasks = tree::tasks_of(&document.value, cluster)?;
            Ok(tasks.into_iter().map(|task| Pod::from(task.manifest).into()).collect())
        })
    }
}

impl recording::Extension for Input {
    fn vocabulary(&self) -> &'static str {
        "podfit/host-constraint peloton/exclusive"
    }

    fn holds_document(&self, annotation: &str) -> bool {
        annotation == CONSTRAINT_ANNOTATION
    }
}
