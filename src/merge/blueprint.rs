//! From a workload or a manifest to the pod that the cluster would make of it.

use std::sync::Arc;

use super::{AdmissionError, Origin, Question, admission, controllers, planned, quota};
use crate::cluster::api::{Meta, Namespace};
use crate::cluster::{Cluster, Coverage, Gap, Key, Kind, Object, Pod};

/// A pod that does not exist yet, in the cluster as it would be by the time the pod did.
#[derive(Clone, Debug)]
pub struct Draft {
    /// The Pod or workload that it is made from.
    pub source: Object,
    pub question: Question,
    /// With the claims and the ReplicaSet that come with the pod, and without a pod that it replaces.
    pub cluster: Cluster,
    /// Why the API server would not create it.
    pub refusals: Vec<AdmissionError>,
    /// What admission depends on, but could not be seen.
    pub unseen: Vec<Gap>,
    /// The fields that the API server would drop.
    pub dropped: Vec<&'static str>,
    pub lacks_namespace: bool,
}

/// A Pod or a workload, as a maker of pods.
#[derive(Clone, Debug)]
pub struct Blueprint {
    source: Object,
}

impl Blueprint {
    /// `None` for a kind that makes no pods.
    pub fn of(object: &Object) -> Option<Self> {
        (object.kind() == Kind::Pod || object.workload().is_some()).then(|| Self { source: object.clone() })
    }

    pub fn source(&self) -> &Object {
        &self.source
    }

    /// The pod that it would create next. A StatefulSet that has all its pods replaces its last, as
    /// an update would. A DaemonSet's pod is not tied to one node, and stands for all of its pods.
    pub fn next_pod(&self, cluster: &Cluster) -> Draft {
        let replica = match &self.source {
            Object::StatefulSet(set) => controllers::next_ordinal(cluster, set),
            _ => 0,
        };
        self.replica(cluster, replica)
    }

    /// Its pod number `replica`, counted from 0, each with a name and claims of its own. A pod of that
    /// name is taken out of the draft's cluster; only a StatefulSet's or a manifest's first can have one.
    pub fn replica(&self, cluster: &Cluster, replica: usize) -> Draft {
        let of_child = controllers::refusal_of_child(cluster, &self.source);
        let mut cluster = cluster.clone();
        let mut manifest = controllers::make_pod(&mut cluster, &self.source, replica);
        let mut admitted = admission::Admitted::default();
        if !is_stored(&self.source) {
            admitted = admission::admit(&cluster, &mut manifest);
            for system in crate::installed::merge() {
                admitted.origins.extend(system.amend(&cluster, &self.source, &mut manifest));
            }
        }
        planned::add_claims(&mut cluster, &mut manifest);
        let pod = Arc::new(Pod::from(manifest));
        let replaces = cluster.get::<Pod>(&pod.key()).cloned();
        if let Some(old) = &replaces {
            super::lift(&mut cluster, old);
            cluster.remove(Kind::Pod, &old.key());
        }
        let is_additional = replaces.is_none() && !is_stored(&self.source);
        admitted.refusals.splice(..0, of_child);
        admitted.refusals.extend(quota::refusal(&cluster, &pod).filter(|_| is_additional));
        admitted.unseen.extend(cluster.gap(Kind::ResourceQuota, Some(pod.namespace())));
        let namespace = Key::global(pod.namespace().clone());
        let lacks_namespace = *cluster.coverage(Kind::Namespace) == Coverage::Complete
            && cluster.find::<Namespace>(&namespace) == Ok(None);
        if lacks_namespace {
            cluster.put(Namespace { metadata: Meta { name: namespace.name, ..Meta::default() } });
        }
        let question =
            Question { pod, switched: Vec::new(), origin: Origin::Pod, admitted: admitted.origins };
        let (refusals, unseen) = (admitted.refusals, admitted.unseen);
        Draft {
            source: self.source.clone(),
            question,
            cluster,
            refusals,
            unseen,
            dropped: admitted.dropped,
            lacks_namespace,
        }
    }
}

/// A pod that was read from an API server has been through admission already.
fn is_stored(source: &Object) -> bool {
    matches!(source, Object::Pod(pod) if !pod.uid.is_empty() && pod.created.is_set() && pod.spec().priority.is_some())
}
