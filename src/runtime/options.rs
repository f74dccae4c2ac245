//! Which cluster to open, and how.

use std::path::PathBuf;
use std::str::FromStr;

use color_eyre::Result;

use super::Settings;
use crate::cluster::{Kind, Str};
use crate::source::files::Progress;
use crate::source::live::context_names;
use crate::source::recording::Moment;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub connection: Settings,
    /// Only filters what is shown: whether a pod fits depends on the pods of every namespace.
    pub namespace: Option<Str>,
    pub snapshots: Vec<PathBuf>,
    pub demo: bool,
    pub at: Option<Moment>,
    pub read_only: bool,
    pub joined: Vec<JoinedFile>,
    pub targets: Vec<TargetOption>,
    /// Called as files are read, and with `None` at the end.
    pub show_progress: Option<fn(Option<Progress>)>,
}

/// A file whose objects of one kind join the cluster, as a flag asks.
#[derive(Clone, Debug)]
pub struct JoinedFile {
    pub flag: &'static str,
    pub kind: Kind,
    pub path: PathBuf,
}

/// `NAME=CONTEXT` or `NAME=PATH`.
#[derive(Clone, Debug)]
pub struct TargetOption {
    pub name: Str,
    pub place: String,
}

impl FromStr for TargetOption {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            Some((name, place)) if !name.is_empty() && !place.is_empty() => {
                Ok(Self { name: name.into(), place: place.to_owned() })
            }
            _ => Err("write NAME=CONTEXT or NAME=PATH, where NAME is that of the Target"),
        }
    }
}

impl Options {
    /// The flags by which podfit opens the same files again.
    pub fn source_flags(&self) -> Vec<String> {
        let snapshots = self.snapshots.iter().map(|path| format!("--snapshot={}", path.display()));
        snapshots
            .chain(self.demo.then(|| "--demo".into()))
            .chain(self.at.map(|moment| format!("--at={moment}")))
            .collect()
    }

    /// The same options for another cluster. Targets belong to the old one.
    pub fn with_context(&self, context: &str) -> Self {
        Self {
            connection: self.connection.for_context(context),
            namespace: self.namespace.clone(),
            read_only: self.read_only,
            joined: self.joined.clone(),
            ..Self::default()
        }
    }
}

/// The kubeconfig's contexts, sorted.
pub fn contexts(options: &Options) -> Result<Vec<String>> {
    Ok(context_names(&options.connection)?)
}
