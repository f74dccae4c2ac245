//! What a command is asked about: `POD`, `KIND/NAME` or `-f FILE`.

use std::path::PathBuf;
use std::sync::Arc;

use clap_complete::ArgValueCandidates;
use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail, eyre};
use itertools::Itertools;

use super::{Globals, Output};
use crate::cluster::{Cluster, Coverage, Key, Kind, Object, Pod, Str};
use crate::merge::{self, Blueprint};
use crate::policy::constraint;
use crate::runtime::Loaded;
use crate::source::files::{self, Document};
use crate::words;

/// kubectl's names for each kind, beside its plural.
const KIND_NAMES: [(Kind, &[&str]); 7] = [
    (Kind::Pod, &["po", "pod"]),
    (Kind::Deployment, &["deploy", "deployment"]),
    (Kind::StatefulSet, &["sts", "statefulset"]),
    (Kind::DaemonSet, &["ds", "daemonset"]),
    (Kind::ReplicaSet, &["rs", "replicaset"]),
    (Kind::Job, &["job"]),
    (Kind::CronJob, &["cj", "cronjob"]),
];
const SUGGESTIONS: usize = 3;
const LEAST_SIMILARITY: f64 = 0.8;

#[derive(Debug, clap::Args)]
#[group(id = "subject", required = true, multiple = false)]
pub struct Flags {
    /// [NAMESPACE/]POD, or [NAMESPACE/]KIND/NAME such as deploy/web
    #[arg(value_name = "POD", add = ArgValueCandidates::new(super::completion::pods))]
    pub name: Option<String>,

    /// Manifests or a Peloton job, not yet applied; - reads standard input
    #[arg(short = 'f', long = "filename", value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

pub enum Subject {
    /// One of the cluster's pods.
    Pod(Arc<Pod>),
    /// A workload in the cluster.
    Workload(Blueprint),
    /// A Pod or workload in a file.
    Manifest(Blueprint),
}

impl Flags {
    pub fn is_file(&self) -> bool {
        !self.files.is_empty()
    }

    /// Loads the cluster, with the other objects of the files joined to it. There is at least one subject.
    pub async fn resolve(&self, globals: &Globals) -> Result<(Loaded, Vec<Subject>)> {
        let Some(name) = &self.name else { return self.resolve_files(globals).await };
        let reference = Reference::parse(name)?;
        let mut loaded = globals.connection.load_about(reference.namespace.as_deref()).await?;
        let object = reference.find(&mut loaded, globals).await?;
        let subject = match object {
            Object::Pod(pod) => Some(Subject::Pod(pod)),
            workload => Blueprint::of(&workload).map(Subject::Workload),
        };
        Ok((loaded, Vec::from_iter(subject)))
    }

    async fn resolve_files(&self, globals: &Globals) -> Result<(Loaded, Vec<Subject>)> {
        let documents: Vec<Document> =
            self.files.iter().map(|path| files::documents(path)).flatten_ok().try_collect()?;
        let named = documents.iter().find_map(|document| document.value["metadata"]["namespace"].as_str());
        let mut loaded = globals.connection.load_about(named).await?;
        let mut objects = Vec::new();
        for document in &documents {
            let own = objects_in(document, &loaded.cluster)?;
            objects.extend(own.into_iter().map(|object| object.or_in_namespace(&loaded.origin.namespace)));
        }
        merge::join(&mut loaded.cluster, &objects);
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
            bail!(
                "{files} holds nothing to place; give a Pod, Deployment, StatefulSet, DaemonSet, ReplicaSet, Job, CronJob or Peloton job"
            );
        }
        Ok((loaded, subjects))
    }
}

fn objects_in(document: &Document, cluster: &Cluster) -> Result<Vec<Object>> {
    let place = &document.place;
    if constraint::is_job(&document.value) {
        let tasks = constraint::tasks_of(&document.value, cluster).wrap_err_with(|| place.to_string())?;
        return Ok(tasks.into_iter().map(|task| Pod::from(task.manifest).into()).collect());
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

struct Reference {
    namespace: Option<Str>,
    kind: Kind,
    name: Str,
    /// In `job/x`, the first part may be a namespace after all.
    or_pod: Option<Key>,
}

fn kind_named(text: &str) -> Option<Kind> {
    let name = text.split('.').next().unwrap_or(text).to_lowercase();
    KIND_NAMES
        .iter()
        .find(|(kind, names)| kind.plural() == name || names.contains(&name.as_str()))
        .map(|(kind, _)| *kind)
}

impl Reference {
    fn parse(text: &str) -> Result<Self> {
        let parts = text.split('/').collect_vec();
        let (namespace, kind, name, or_pod) = match parts[..] {
            _ if parts.contains(&"") => (None, None, text, None),
            [name] => (None, Some(Kind::Pod), name, None),
            [first, name] if kind_named(first).is_some() => {
                (None, kind_named(first), name, Some(Key::new(first, name)))
            }
            [namespace, name] => (Some(namespace), Some(Kind::Pod), name, None),
            [first, second, name] if kind_named(second).is_some() => {
                (Some(first), kind_named(second), name, None)
            }
            [first, second, name] => (Some(second), kind_named(first), name, None),
            _ => (None, None, text, None),
        };
        let kind = kind.ok_or_else(|| {
            eyre!("cannot read {text:?}; write POD, NAMESPACE/POD or KIND/NAME, such as deploy/web")
        })?;
        Ok(Self { namespace: namespace.map(Str::from), kind, name: name.into(), or_pod })
    }

    /// Without a namespace, a name that is not in the default one but in exactly one other is taken.
    async fn find(&self, loaded: &mut Loaded, globals: &Globals) -> Result<Object> {
        let key = Key::new(
            self.namespace.clone().unwrap_or_else(|| loaded.origin.namespace.clone()),
            self.name.clone(),
        );
        let cluster = &loaded.cluster;
        let as_pod = || cluster.object(Kind::Pod, self.or_pod.as_ref()?);
        if let Some(object) = cluster.object(self.kind, &key).or_else(as_pod) {
            return Ok(object.clone());
        }
        // Pods that have succeeded are left on the server.
        if let Some(server) = loaded.origin.server.as_ref().filter(|_| self.kind == Kind::Pod)
            && let Ok(Some(document)) = server.fetch(Kind::Pod, &key).await
            && let Ok(pod) = Kind::Pod.decode(document)
        {
            loaded.cluster.put(pod.clone());
            return Ok(pod);
        }
        let cluster = &loaded.cluster;
        if self.namespace.is_none()
            && globals.connection.options().namespace.is_none()
            && let Ok(only) =
                cluster.objects(self.kind).filter(|object| object.key().name == self.name).exactly_one()
        {
            return Ok(only.clone());
        }
        Err(eyre!(self.not_found(cluster, &key)))
    }

    fn not_found(&self, cluster: &Cluster, key: &Key) -> String {
        let (kind, noun) = (self.kind, self.kind.name().to_lowercase());
        if let Some(damage) = cluster.damaged(kind).find(|damage| damage.key == *key) {
            return format!("the {noun} {key} could not be read: {}", damage.problem);
        }
        if let Some(gap) = cluster.coverage_gap(kind, Some(&key.namespace)) {
            return format!("cannot look for the {noun} {key}: {}", words::gap(&gap));
        }
        let likeness = |other: &Key| {
            let starts = if other.name.starts_with(key.name.as_str()) { 0.95 } else { 0.0 };
            strsim::jaro_winkler(&key.name, &other.name).max(starts)
                + if other.namespace == key.namespace { 0.02 } else { 0.0 }
        };
        // A pod that waits is the likelier one to be asked about.
        let waits = |object: &Object| matches!(object, Object::Pod(pod) if pod.is_waiting());
        let scored = cluster
            .objects(kind)
            .map(|object| (likeness(&object.key()) + if waits(object) { 0.03 } else { 0.0 }, object.key()));
        let nearest = scored
            .filter(|(score, _)| *score >= LEAST_SIMILARITY)
            .k_smallest_by(SUGGESTIONS, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let spelled = |key: Key| {
            if kind == Kind::Pod { key.to_string() } else { format!("{}/{noun}/{}", key.namespace, key.name) }
        };
        let next = match nearest.map(|(_, key)| spelled(key)).join(", ") {
            _ if *cluster.coverage(kind) == Coverage::NotInDump => {
                format!("The snapshot holds no {}; add them to the dump.", kind.plural())
            }
            names if names.is_empty() => "`podfit pending` lists the pods that wait.".into(),
            names => format!("Did you mean {names}?"),
        };
        format!("there is no {noun} {key}. {next}")
    }
}
