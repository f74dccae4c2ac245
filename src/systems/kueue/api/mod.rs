//! Kueue's objects, in `v1beta2` and `v1beta1`, and the JobSet.

mod queues;
mod workload;

pub use queues::*;
pub use workload::*;

use crate::cluster::{KindRow, custom_kinds};

const GROUP: &str = "kueue.x-k8s.io";
const VERSIONS: &[&str] = &["v1beta2", "v1beta1"];
const WITH_ALPHA: &[&str] = &["v1beta2", "v1beta1", "v1alpha1"];

custom_kinds! {
    pub const KINDS;
    ClusterQueue = KindRow::global(GROUP, "ClusterQueue", VERSIONS, "clusterqueues").short(&["cq"]);
    LocalQueue = KindRow::namespaced(GROUP, "LocalQueue", VERSIONS, "localqueues").short(&["lq"]);
    Cohort = KindRow::global(GROUP, "Cohort", VERSIONS, "cohorts");
    ResourceFlavor = KindRow::global(GROUP, "ResourceFlavor", VERSIONS, "resourceflavors").short(&["rf"]);
    Topology = KindRow::global(GROUP, "Topology", WITH_ALPHA, "topologies");
    AdmissionCheck = KindRow::global(GROUP, "AdmissionCheck", VERSIONS, "admissionchecks");
    WorkloadPriorityClass = KindRow::global(GROUP, "WorkloadPriorityClass", VERSIONS, "workloadpriorityclasses");
    Workload = KindRow::namespaced(GROUP, "Workload", VERSIONS, "workloads").short(&["wl", "kwl"]).compound();
    JobSet = KindRow::namespaced("jobset.x-k8s.io", "JobSet", &["v1alpha2"], "jobsets").compound();
}
