//! Finds the pod or workload that a name on the command line means.

use color_eyre::Result;
use color_eyre::eyre::eyre;
use itertools::Itertools;

use super::Globals;
use crate::cluster::{Cluster, Coverage, Key, Kind, Object, Str, owners};
use crate::runtime::Loaded;
use crate::words;

const SUGGESTIONS: usize = 3;
const LEAST_SIMILARITY: f64 = 0.8;

pub struct Reference {
    pub namespace: Option<Str>,
    kind: Kind,
    name: Str,
    /// In `job/x`, the first part may be a namespace after all.
    or_pod: Option<Key>,
}

fn kind_named(text: &str) -> Option<Kind> {
    let compound = Kind::all().filter(|kind| kind.row().is_compound);
    Kind::WORKLOADS.into_iter().chain([Kind::Pod]).chain(compound).find(|kind| kind.is_called(text))
}

impl Reference {
    pub fn parse(text: &str) -> Result<Self> {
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
    pub async fn find(&self, loaded: &mut Loaded, globals: &Globals) -> Result<Object> {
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
        if let Some(object) = self.as_workload(cluster, &key) {
            return Ok(object);
        }
        Err(eyre!(self.not_found(cluster, &key)))
    }

    /// The dashboard names a problem after its workload, which need not be in the picture.
    fn as_workload(&self, cluster: &Cluster, key: &Key) -> Option<Object> {
        let is_meant =
            |(kind, owner): &(Kind, Key)| owner == key && (self.kind == Kind::Pod || self.kind == *kind);
        let mut troubled = cluster.waiting_pods().chain(cluster.unsettled_pods());
        let pod = troubled.find(|pod| owners(cluster, pod).iter().any(is_meant)).cloned().map(Object::Pod);
        let workloads = Kind::WORKLOADS.into_iter().filter(|_| self.kind == Kind::Pod);
        pod.or_else(|| workloads.filter_map(|kind| cluster.object(kind, key)).exactly_one().ok().cloned())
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
            names if names.is_empty() => "`podfit status` lists the workloads that are not whole.".into(),
            names => format!("Did you mean {names}?"),
        };
        format!("there is no {noun} {key}. {next}")
    }
}
