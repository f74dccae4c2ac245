//! `podfit` and `podfit demo`.

use color_eyre::Result;
use color_eyre::eyre::bail;

use super::{Globals, Outcome};

pub async fn run(_globals: &Globals, _demo: bool) -> Result<Outcome> {
    bail!("the dashboard is not built yet")
}
