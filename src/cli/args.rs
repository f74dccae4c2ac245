use std::path::PathBuf;

use clap::CommandFactory;

use super::{Globals, dashboard, explain, pending, record, simulate, status};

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

/// With the flags and commands of the outside systems.
pub fn command() -> clap::Command {
    crate::installed::cli().fold(Args::command(), |command, system| system.augment(command))
}

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Open the dashboard on a built-in incident
    Demo(dashboard::Flags),
    /// List every workload that is not whole, with its cause and the first thing to do
    Status(status::Flags),
    /// Say what holds a workload, a pod or a manifest, or what a node holds and refuses
    Explain(explain::Flags),
    /// List every pod without a node, grouped by cause
    Pending(pending::Flags),

    #[command(flatten)]
    Simulate(simulate::Command),
    /// List nodes that violate a policy, and running pods whose rules no longer hold
    Violations,
    #[command(flatten)]
    Record(record::Command),
    /// Print the script that completes commands, contexts and pod names in a shell
    #[command(display_order = 1000)]
    Completions {
        #[arg(value_parser = ["bash", "elvish", "fish", "powershell", "zsh"])]
        shell: String,
    },
    /// Print the man page, or write one for each command into a folder
    #[command(display_order = 1001)]
    Man { folder: Option<PathBuf> },
}
