//! `--log-file`.

use std::fs::File;
use std::path::Path;
use std::sync::Mutex;

use color_eyre::Result;
use color_eyre::eyre::WrapErr;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Only podfit's own events are logged, which hold no object and no credential.
pub fn start(path: &Path) -> Result<()> {
    let file = File::options().create(true).append(true).open(path);
    let file = file.wrap_err_with(|| format!("cannot open the log file {}", path.display()))?;
    let lines = tracing_subscriber::fmt::layer().with_writer(Mutex::new(file));
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("podfit", Level::DEBUG))
        .try_init()?;
    tracing::info!("podfit {} starts", env!("CARGO_PKG_VERSION"));
    Ok(())
}
