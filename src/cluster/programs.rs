//! Finds the pods of a controller that runs in the cluster, without a look at every pod.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use itertools::{Itertools, chain};

use super::api::{Container, Deployment};
use super::{Cluster, Key, Kind, LabelSelector, Str};

const NAME_LABELS: [&str; 3] = ["app.kubernetes.io/name", "app", "k8s-app"];

/// The Deployments whose name holds that of a program, for each program that was asked for.
#[derive(Default)]
struct DeploymentsByProgram(Mutex<HashMap<&'static str, Vec<Key>>>);

impl DeploymentsByProgram {
    fn of(&self, cluster: &Cluster, program: &'static str) -> Vec<Key> {
        let named = cluster.all::<Deployment>().filter(|found| found.metadata.name.contains(program));
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(program).or_insert_with(|| named.map(|found| found.key()).collect()).clone()
    }
}

/// A container whose image is named after the program, in a pod whose labels or Deployment are too.
pub fn container_running<'a>(cluster: &'a Cluster, program: &'static str) -> Option<&'a Container> {
    let named = cluster.derived(&[Kind::Deployment], DeploymentsByProgram::default).of(cluster, program);
    let owned = chain([Key::new("kube-system", program)], named).flat_map(|key| cluster.cohorts_under(&key));
    let selectors =
        NAME_LABELS.map(|key| LabelSelector::of_labels([(key, Str::from(program))].into_iter().collect()));
    let labelled = selectors.iter().flat_map(|selector| cluster.cohorts_matching(None, selector));
    let labelled =
        labelled.filter_map(|cohort| cluster.get::<super::Pod>(&cohort.members.first()?.pod.key()));
    let pods = chain(owned.filter_map(|cohort| Some(&cohort.members.first()?.pod)), labelled);
    let newest_first = pods.sorted_by_key(|pod| (pod.is_terminating(), Reverse(pod.created)));
    newest_first
        .flat_map(|pod| pod.spec().containers.iter())
        .find(|container| container.image.contains(program))
}
