//! `man`.

use std::path::Path;

use clap::CommandFactory;
use color_eyre::Result;
use color_eyre::eyre::WrapErr;

use super::{Args, Outcome, output};

pub fn write(folder: Option<&Path>) -> Result<Outcome> {
    match folder {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Args::command(), folder))
            .wrap_err_with(|| format!("cannot write man pages into {}", folder.display()))?,
        None => output::to_stdout(|out| clap_mangen::Man::new(Args::command()).render(out))?,
    }
    Ok(Outcome::Well)
}
