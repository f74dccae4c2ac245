//! The command line: parses it, runs one command, and turns the result into an exit code.

mod args;
mod chains;
mod connection;
mod dashboard;
mod explain;
mod json;
mod labels;
mod output;
mod pending;
mod record;
mod settings;
mod simulate;
mod subject;
mod text;

use std::process::ExitCode;

use clap::Parser;
use color_eyre::Result;

use args::{Args, Command, Globals};
pub use output::{Format, Outcome, Output};

pub fn run() -> ExitCode {
    match execute(Args::parse()) {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => output::fail(&error),
    }
}

fn execute(Args { globals, dashboard, command }: Args) -> Result<Outcome> {
    color_eyre::install()?;
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        match command {
            None => dashboard::run(dashboard, &globals, false).await,
            Some(Command::Demo(flags)) => dashboard::run(flags.or(dashboard), &globals, true).await,
            Some(Command::Explain(flags)) => explain::run(flags, &globals).await,
            Some(Command::Pending(flags)) => pending::run(flags, &globals).await,
            Some(Command::Chains) => chains::run(&globals).await,
            Some(Command::Simulate(command)) => simulate::run(command, &globals).await,
            Some(Command::Labels(command)) => labels::run(command, &globals).await,
            Some(Command::Record(command)) => record::run(command, &globals).await,
        }
    });
    // A blocked read of the terminal or of a dead connection must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
