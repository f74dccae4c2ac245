//! The global flags that say how pods are judged.

use std::path::{Path, PathBuf};

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail};

use crate::cluster::{Str, is_label_key};
use crate::fit::Settings;
use crate::runtime::config::Config;
use crate::source::files::{self, Document};

#[derive(Debug, clap::Args)]
#[group(id = "settings")]
#[command(next_help_heading = "Scheduler")]
pub struct Flags {
    /// A KubeSchedulerConfiguration, for a scheduler that is not set up as shipped
    #[arg(long, global = true, value_name = "FILE")]
    scheduler_config: Option<PathBuf>,

    /// The pod labels that make a class's default selector, comma-separated; empty turns it off
    #[arg(long, global = true, value_name = "KEYS")]
    default_label_selector_keys: Option<String>,
}

impl Flags {
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        if let Some(path) = &self.scheduler_config {
            let document = only_document(path, |document| document.kind() == "KubeSchedulerConfiguration")?;
            settings =
                settings.with_configuration(&document.value).wrap_err_with(|| document.place.to_string())?;
        }

        let keys = match &self.default_label_selector_keys {
            Some(keys) => Some(label_keys(keys)?),
            None => Config::load()?.default_label_selector_keys(),
        };
        Ok(match keys {
            Some(keys) => settings.with_selector_keys(&keys),
            None => settings,
        })
    }
}

fn label_keys(list: &str) -> Result<Vec<Str>> {
    let keys: Vec<Str> =
        list.split(',').map(str::trim).filter(|key| !key.is_empty()).map(Str::from).collect();
    if let Some(key) = keys.iter().find(|key| !is_label_key(key)) {
        bail!(
            "--default-label-selector-keys: {key:?} is no label key; give keys such as app,example.com/team"
        );
    }
    Ok(keys)
}

/// A file's one document, or among several the one that `is_wanted`.
pub fn only_document(path: &Path, is_wanted: impl Fn(&Document) -> bool) -> Result<Document> {
    let mut documents = files::documents(path)?;
    let found = documents.len();
    documents.retain(|document| found == 1 || is_wanted(document));
    match documents.pop() {
        Some(document) if documents.is_empty() => Ok(document),
        _ => bail!("{} holds {found} documents; give a file with just the one to use", path.display()),
    }
}
