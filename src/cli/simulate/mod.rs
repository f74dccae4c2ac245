//! The commands that ask the twin.

mod capacity;
mod progress;
mod risks;
mod shrink;
mod whatif;

use color_eyre::Result;

use super::{Globals, Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Count how many more replicas fit, where, and what stops the next
    Capacity(super::subject::Flags),
    /// Try a drain, an outage, new nodes or other changes on a copy of the cluster
    ///
    /// Changes stack: give any number of each. NODES is a node's name, or KEY=VALUE[,KEY=VALUE] for
    /// all the nodes with those labels.
    Whatif(Box<whatif::Flags>),
    /// List what would leave a workload short next, each with its first fix
    Risks(risks::Flags),
    /// Find a largest set of nodes that can go together, and say why the others must stay
    Shrink(shrink::Flags),
}

pub async fn run(command: Command, globals: &Globals) -> Result<Outcome> {
    match command {
        Command::Capacity(flags) => capacity::run(flags, globals).await,
        Command::Whatif(flags) => whatif::run(*flags, globals).await,
        Command::Risks(flags) => risks::run(flags, globals).await,
        Command::Shrink(flags) => shrink::run(flags, globals).await,
    }
}
