//! `enforce`, `cleanup`, `undo` and `--policy`.

mod plan;
mod policy_name;
mod watch;
mod write;

use std::path::PathBuf;

use clap::{ArgMatches, Args, FromArgMatches, Subcommand};
use color_eyre::Result;
use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::api::TasPolicy;
use super::proposal::Request;
use crate::cli::{Connection, Extension, Globals, Outcome};
use crate::runtime::JoinedFile;
use policy_name::PolicyName;

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Label the nodes as a telemetry policy says, after showing the plan
    Enforce {
        #[command(flatten)]
        policy: PolicyName,
        /// Keep the labels in step until interrupted, and clean up if the policy is deleted
        #[arg(long, conflicts_with = "dry_run")]
        watch: bool,
        #[command(flatten)]
        flags: write::Flags,
    },
    /// Remove a policy's labels from the nodes, even if the policy is gone
    Cleanup {
        #[command(flatten)]
        policy: PolicyName,
        #[command(flatten)]
        flags: write::Flags,
    },
    /// Take back the last enforce or cleanup on this cluster
    Undo {
        #[command(flatten)]
        flags: write::Flags,
    },
}

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Cluster")]
struct Flags {
    /// Add the TASPolicy objects of a file to the cluster (repeatable)
    #[arg(long = "policy", global = true, value_name = "FILE")]
    policy_files: Vec<PathBuf>,
}

pub struct Commands;

impl Extension for Commands {
    fn augment(&self, command: clap::Command) -> clap::Command {
        Command::augment_subcommands(Flags::augment_args(command))
    }

    fn connect(&self, matches: &ArgMatches, connection: &mut Connection) -> Result<()> {
        let files = Flags::from_arg_matches(matches)?.policy_files.into_iter();
        connection.joined.extend(files.map(|path| JoinedFile {
            flag: "--policy",
            kind: TasPolicy::KIND,
            path,
        }));
        Ok(())
    }

    fn run<'a>(&self, globals: &'a Globals) -> Option<LocalBoxFuture<'a, Result<Outcome>>> {
        let is_ours = Command::has_subcommand(globals.matches.subcommand_name()?);
        is_ours
            .then(|| async { run(Command::from_arg_matches(&globals.matches)?, globals).await }.boxed_local())
    }
}

async fn run(command: Command, globals: &Globals) -> Result<Outcome> {
    let (loaded, request, flags) = match command {
        Command::Enforce { policy, watch: true, flags } => return watch::run(&policy, &flags, globals).await,
        Command::Enforce { policy, flags, .. } => {
            let (loaded, key) = policy.load(globals).await?;
            (loaded, Request::Enforce(key), flags)
        }
        Command::Cleanup { policy, flags } => {
            let (loaded, key) = policy.load(globals).await?;
            (loaded, Request::Cleanup(key), flags)
        }
        Command::Undo { flags } => (globals.connection.load().await?, Request::Undo, flags),
    };
    write::run(&request, &loaded, &flags, globals).await
}
