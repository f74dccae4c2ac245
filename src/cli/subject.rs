//! What a command is asked about: `POD`, `KIND/NAME` or `-f FILE`.

use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail};
use itertools::Itertools;

use super::reference::Reference;
use super::{Globals, Output};
use crate::answer::Subject;
use crate::cluster::{Cluster, Object, Pod, Str};
use crate::merge::{self, Blueprint};
use crate::runtime::{Loaded, is_helm_test, unplayed_object};
use crate::source::files::{self, Document};
use crate::{installed, words};

#[derive(Debug, clap::Args)]
#[group(id = "subject", required = true, multiple = false)]
pub struct Flags {
    /// [NAMESPACE/]POD, or [NAMESPACE/]KIND/NAME such as deploy/web; explain also takes node/NAME
    #[arg(value_name = "POD")]
    pub name: Option<String>,

    /// Manifests, not yet applied; - reads standard input
    #[arg(short = 'f', long = "filename", value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

pub struct Resolved {
    /// With the other objects of the files joined to its cluster.
    pub loaded: Loaded,
    /// At least one.
    pub subjects: Vec<Subject>,
    /// The objects of the files that may make pods in a way that podfit does not know.
    pub unplayed: Vec<Str>,
}

impl Flags {
    pub fn is_file(&self) -> bool {
        !self.files.is_empty()
    }

    pub async fn resolve(&self, globals: &Globals) -> Result<Resolved> {
        let Some(name) = &self.name else { return self.resolve_files(globals).await };
        let reference = Reference::parse(name)?;
        let mut loaded = globals.connection.load_about(reference.namespace.as_deref()).await?;
        let object = reference.find(&mut loaded, globals).await?;
        let Some(subject) = Subject::of(&loaded.cluster, &object) else {
            bail!("{name} has no pods to explain")
        };
        Ok(Resolved { loaded, subjects: vec![subject], unplayed: Vec::new() })
    }

    async fn resolve_files(&self, globals: &Globals) -> Result<Resolved> {
        let documents: Vec<Document> =
            self.files.iter().map(|path| files::documents(path)).flatten_ok().try_collect()?;
        let named = documents.iter().find_map(|document| document.value["metadata"]["namespace"].as_str());
        let mut loaded = globals.connection.load_about(named).await?;
        let (mut objects, mut unplayed) = (Vec::new(), Vec::new());
        for document in documents.iter().filter(|document| !is_helm_test(document)) {
            let found = objects_in(document, &loaded.cluster)?;
            unplayed.extend(unplayed_object(document).filter(|_| found.is_empty()));
            objects.extend(found.into_iter().map(|object| object.or_in_namespace(&loaded.origin.namespace)));
        }
        merge::join(&mut loaded.cluster, &objects);
        let parts = objects.iter().filter_map(|object| merge::Parts::of(&loaded.cluster, object));
        objects.extend(parts.flat_map(|parts| parts.jobs).collect_vec());
        let is_bound = |object: &&Object| matches!(object, Object::Pod(pod) if pod.node.is_some());
        let mut subjects = objects
            .iter()
            .filter(|object| !is_bound(object))
            .filter_map(Blueprint::of)
            .map(Subject::Manifest)
            .collect_vec();
        // A file of nothing but bound pods can only be a question about them.
        if subjects.is_empty() {
            subjects.extend(
                objects
                    .iter()
                    .filter_map(|object| {
                        loaded.cluster.get::<Pod>(&object.key()).filter(|_| is_bound(&object))
                    })
                    .cloned()
                    .map(Subject::Pod),
            );
        }
        if subjects.is_empty() {
            let files = words::list(self.files.iter().map(|path| path.display()), 3);
            let stock = ["Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob"];
            let formats = stock.into_iter().chain(installed::cli().filter_map(|system| system.file_format()));
            bail!("{files} holds nothing to place; give a {}", words::alternatives(formats, usize::MAX));
        }
        Ok(Resolved { loaded, subjects, unplayed })
    }
}

fn objects_in(document: &Document, cluster: &Cluster) -> Result<Vec<Object>> {
    let place = &document.place;
    if let Some(objects) = installed::cli().find_map(|system| system.read(document, cluster)) {
        return objects.wrap_err_with(|| place.to_string());
    }
    let object = document.object()?;
    let metadata = &document.value["metadata"];
    match &object {
        Some(object) if object.key().name.is_empty() && metadata["generateName"].is_null() => {
            bail!("{place}: this {} has no metadata.name; give it one", object.kind())
        }
        None if document.kind().is_empty() => {
            Output::warn(format!("{place}: left out, since it has no kind"))
        }
        None if !document.value["spec"]["template"]["spec"]["containers"].is_null() => {
            Output::warn(format!(
                "{place}: left out, since podfit does not know how a {} makes pods",
                document.kind()
            ));
        }
        _ => {}
    }
    Ok(Vec::from_iter(object))
}
