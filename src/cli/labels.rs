//! `violations`, `enforce`, `cleanup` and `undo`.

use color_eyre::Result;

use super::{Globals, Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {}

pub async fn run(command: Command, _globals: &Globals) -> Result<Outcome> {
    match command {}
}
