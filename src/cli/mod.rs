//! The command line: parses it, runs one command, and turns the result into an exit code.

mod args;

mod completion;
mod connection;
mod dashboard;
mod explain;
mod extension;
mod globals;
pub mod json;

mod log;
mod manual;
mod node;
mod output;
mod pending;
mod record;
mod reference;
mod settings;
mod simulate;
mod status;
mod subject;
mod violations;

use std::process::ExitCode;

use clap::FromArgMatches;
use color_eyre::Result;
use color_eyre::eyre::ensure;

pub use connection::Flags as Connection;
pub use extension::Extension;
pub use globals::Globals;
pub use output::{Format, Outcome, Output};
pub use settings::only_document;

use crate::installed;
use args::{Args, Command};

/// Runs the program on its command line.
pub fn run() -> ExitCode {
    let outcome = completion::answer().unwrap_or_else(|| execute(parse()?));
    outcome.map_or_else(|error| output::fail(&error), |outcome| ExitCode::from(outcome as u8))
}

/// The name that the program was started under, which is `kubectl-podfit` for the plugin.
fn program_name() -> String {
    let path = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// What the user types to start it.
fn invocation() -> &'static str {
    if program_name() == "kubectl-podfit" { "kubectl podfit" } else { "podfit" }
}

fn parse() -> Result<Args> {
    let matches = args::command().bin_name(invocation()).get_matches();
    let mut args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    installed::cli().try_for_each(|system| system.connect(&matches, &mut args.globals.connection))?;
    args.globals.matches = matches;
    Ok(args)
}

fn execute(Args { globals, dashboard, command }: Args) -> Result<Outcome> {
    color_eyre::install()?;
    let takes_several = matches!(command, Some(Command::Status(_)));
    ensure!(
        takes_several || globals.connection.contexts.len() < 2,
        "--context is given more than once, and only `status` takes several"
    );
    globals.log_file.as_deref().map(log::start).transpose()?;
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        match command {
            None => match installed::cli().find_map(|system| system.run(&globals)) {
                Some(command) => command.await,
                None => dashboard::run(dashboard, &globals, false).await,
            },
            Some(Command::Demo(flags)) => dashboard::run(flags.or(dashboard), &globals, true).await,
            Some(Command::Explain(flags)) => explain::run(flags, &globals).await,
            Some(Command::Status(flags)) => status::run(flags, &globals).await,
            Some(Command::Pending(flags)) => pending::run(flags, &globals).await,

            Some(Command::Simulate(command)) => simulate::run(command, &globals).await,
            Some(Command::Violations) => violations::run(&globals).await,
            Some(Command::Record(command)) => record::run(command, &globals).await,
            Some(Command::Completions { shell }) => completion::print_script(&shell),
            Some(Command::Man { folder }) => manual::write(folder.as_deref()),
        }
    });
    if let Err(error) = &outcome {
        tracing::error!("{error:#}");
    }
    // A blocked read of the terminal or of a dead connection must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
