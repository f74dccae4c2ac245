//! Opens the place that a picture comes from, and knows whether it may be written to.

use std::path::Path;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};
use itertools::Itertools;

use super::config::Config;
use super::{JoinedFile, Options, Server};
use crate::cluster::{Cluster, DEFAULT_NAMESPACE, Object, Str};
use crate::enforce::Writer;
use crate::source::demo;
use crate::source::files::{self, Snapshot};
use crate::source::live::Prompt;
use crate::source::recording::Recording;

#[derive(Clone, Debug)]
pub struct Origin {
    /// The context, the files, or `demo`.
    pub name: String,
    /// That of `-n`, else the context's, else `default`.
    pub namespace: Str,
    pub warnings: Vec<String>,
    pub server: Option<Server>,
    pub read_only: Option<ReadOnly>,
    /// See [`Options::source_flags`].
    pub source_flags: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadOnly {
    #[error("--read-only is set, so nothing is written")]
    Flag,
    #[error("the config file makes this context read-only, so nothing is written")]
    Config,
    #[error("a snapshot is read-only, so nothing is written")]
    Snapshot,
    #[error("the demo is read-only, so nothing is written")]
    Demo,
}

/// An origin, with all that is known of it before a server has listed anything.
pub(super) struct Opened {
    pub origin: Origin,
    pub cluster: Cluster,
    pub recording: Option<Recording>,
    pub joined: Vec<Object>,
}

impl Origin {
    /// The server's URL; empty for files.
    pub fn address(&self) -> &str {
        self.server.as_ref().map_or("", Server::url)
    }

    pub fn writer(&self) -> Result<Writer, ReadOnly> {
        match (&self.server, self.read_only) {
            (Some(server), None) => Ok(Writer::new(server.clone())),
            (_, why) => Err(why.unwrap_or(ReadOnly::Snapshot)),
        }
    }
}

pub(super) async fn open(options: &Options, prompt: Prompt, patience: Duration) -> Result<Opened> {
    let (origin, cluster, recording) = if options.demo || !options.snapshots.is_empty() {
        let for_reader = options.clone();
        let Snapshot { cluster, warnings, recording } =
            tokio::task::spawn_blocking(move || read_files(&for_reader)).await??;
        let (name, why) = match options.demo {
            true => ("demo".to_owned(), ReadOnly::Demo),
            false => (options.snapshots.iter().map(|path| file_name(path)).join(", "), ReadOnly::Snapshot),
        };
        let namespace = options.namespace.clone().unwrap_or(Str::new_static(DEFAULT_NAMESPACE));
        (
            Origin {
                name,
                namespace,
                warnings,
                server: None,
                read_only: Some(why),
                source_flags: options.source_flags(),
            },
            cluster,
            recording,
        )
    } else {
        ensure!(options.at.is_none(), "--at needs a recording: name one with --snapshot");
        let server = Server::connect(&options.connection, prompt, patience).await?;
        let origin = Origin {
            name: server.context().to_owned(),
            namespace: options.namespace.clone().unwrap_or_else(|| server.namespace().clone()),
            warnings: Vec::new(),
            read_only: match options.read_only {
                true => Some(ReadOnly::Flag),
                false => {
                    let config = Config::load()?;
                    server.contexts().iter().any(|name| config.is_read_only(name)).then_some(ReadOnly::Config)
                }
            },
            server: Some(server),
            source_flags: Vec::new(),
        };
        (origin, Cluster::default(), None)
    };
    let joined = read_joined(&options.joined, &origin.namespace)?;
    Ok(Opened { origin, cluster, recording, joined })
}

fn read_files(options: &Options) -> Result<Snapshot> {
    let at = options.at.as_ref();
    match (options.demo, options.snapshots.as_slice()) {
        (true, []) => Ok(demo::open(at)?),
        (true, _) => bail!("the demo and --snapshot are two different clusters: choose one"),
        (false, paths) => {
            let show = options.show_progress.unwrap_or(|_| {});
            let snapshot = files::open(paths, at, &|progress| show(Some(progress)));
            show(None);
            Ok(snapshot?)
        }
    }
}

fn file_name(path: &Path) -> String {
    match path.file_name() {
        Some(name) if name == "-" => "stdin".to_owned(),
        name => name.unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
    }
}

fn read_joined(joined: &[JoinedFile], namespace: &str) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for JoinedFile { flag, kind, path } in joined {
        let before = objects.len();
        for document in files::documents(path)?.iter().filter(|found| found.kind() == kind.name()) {
            objects.extend(document.object()?.map(|object| object.or_in_namespace(namespace)));
        }
        ensure!(
            objects.len() > before,
            "{} holds no {kind}: {flag} takes documents of that kind, with apiVersion {}",
            path.display(),
            kind.api_version()
        );
    }
    Ok(objects)
}
