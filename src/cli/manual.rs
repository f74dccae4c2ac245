//! `man`.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::WrapErr;

use super::{Outcome, args, output};

pub fn write(folder: Option<&Path>) -> Result<Outcome> {
    match folder {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(args::command(), folder))
            .wrap_err_with(|| format!("cannot write man pages into {}", folder.display()))?,
        None => output::to_stdout(|out| clap_mangen::Man::new(args::command()).render(out))?,
    }
    Ok(Outcome::Well)
}
