//! `--no-new-nodes`.

use clap::{ArgMatches, Args, FromArgMatches};
use color_eyre::Result;

use crate::cli::Extension;
use crate::fit::Settings;

#[derive(Debug, Args)]
#[group(id = "node-pools")]
#[command(next_help_heading = "Scheduler")]
struct Flags {
    /// Count only on the nodes that exist: no autoscaler makes one in forecasts and proofs
    #[arg(long, global = true)]
    no_new_nodes: bool,
}

pub struct Flag;

impl Extension for Flag {
    fn augment(&self, command: clap::Command) -> clap::Command {
        Flags::augment_args(command)
    }

    fn configure(&self, matches: &ArgMatches, settings: &mut Settings) -> Result<()> {
        settings.makes_nodes = !Flags::from_arg_matches(matches)?.no_new_nodes;
        Ok(())
    }
}
