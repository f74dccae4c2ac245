//! `podfit` and `podfit demo`.

use color_eyre::Result;

use super::{Globals, Outcome};
use crate::tui;

#[derive(Debug, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Dashboard")]
pub struct Flags {
    /// Open on this pod
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    pod: Option<String>,

    /// dark, light, high-contrast, colorblind, terminal, or one of your own
    #[arg(long, value_name = "NAME")]
    theme: Option<String>,
}

impl Flags {
    /// They may stand before `demo` or after it.
    pub fn or(self, other: Self) -> Self {
        Self { pod: self.pod.or(other.pod), theme: self.theme.or(other.theme) }
    }
}

pub async fn run(flags: Flags, globals: &Globals, demo: bool) -> Result<Outcome> {
    let mut options = globals.connection.options();
    options.demo |= demo;
    tui::run(tui::Start { options, settings: globals.settings()?, pod: flags.pod, theme: flags.theme })
        .await?;
    Ok(Outcome::Well)
}
