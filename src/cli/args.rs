use std::path::PathBuf;

use super::{Format, connection, dashboard, explain, labels, pending, record, settings, simulate};
use crate::fit::Settings;

/// Why is this pod not running there, and what is the smallest change that fixes it?
///
/// Without a command, opens the dashboard on the current context or the snapshot.
#[derive(Debug, clap::Parser)]
#[command(name = "podfit", version, after_help = EXIT_CODES)]
pub struct Args {
    #[command(flatten)]
    pub globals: Globals,

    #[command(flatten)]
    pub dashboard: dashboard::Flags,

    #[command(subcommand)]
    pub command: Option<Command>,
}

const EXIT_CODES: &str = "Exit codes: 0 all is well, 1 a finding, 2 an error, 3 no answer.";

#[derive(Debug, clap::Args)]
pub struct Globals {
    /// How to print the result
    #[arg(short, long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    pub output: Format,

    /// Append a log of requests, faults and retries to this file
    #[arg(long, global = true, value_name = "FILE")]
    pub log_file: Option<PathBuf>,

    #[command(flatten)]
    pub connection: connection::Flags,

    #[command(flatten)]
    settings: settings::Flags,
}

impl Globals {
    pub fn settings(&self) -> color_eyre::Result<Settings> {
        self.settings.settings()
    }
}

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Open the dashboard on a built-in incident
    Demo(dashboard::Flags),
    /// Say why a pod, a workload or a manifest fits or fails on every node
    Explain(explain::Flags),
    /// List every pod without a node, grouped by cause
    Pending(pending::Flags),
    /// Follow Admiralty's pods into their target clusters, and list orphans
    Chains,
    #[command(flatten)]
    Simulate(simulate::Command),
    #[command(flatten)]
    Labels(labels::Command),
    #[command(flatten)]
    Record(record::Command),
    /// Print the script that completes commands, contexts and pod names in a shell
    Completions {
        #[arg(value_parser = ["bash", "elvish", "fish", "powershell", "zsh"])]
        shell: String,
    },
    /// Print the man page, or write one for each command into a folder
    Man { folder: Option<PathBuf> },
}
