//! The flags that every command takes.

use std::path::PathBuf;

use clap::ArgMatches;

use super::{Format, connection, settings};
use crate::fit::Settings;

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
    /// The whole command line, from which the systems read their own flags and commands.
    #[arg(skip)]
    pub matches: ArgMatches,
}

impl Globals {
    /// The kubeconfig's. A dump is read without one too.
    pub fn contexts(&self) -> Vec<String> {
        crate::runtime::contexts(&self.connection.options()).unwrap_or_default()
    }

    pub fn settings(&self) -> color_eyre::Result<Settings> {
        let mut settings = self.settings.settings()?;
        settings.release = self.connection.kubernetes;
        crate::installed::cli().try_for_each(|system| system.configure(&self.matches, &mut settings))?;
        Ok(settings)
    }
}
