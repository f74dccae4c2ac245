//! Kueue's labels, annotations and gates.

pub const QUEUE_NAME: &str = "kueue.x-k8s.io/queue-name";
pub const PRIORITY_CLASS: &str = "kueue.x-k8s.io/priority-class";
pub const MANAGED: &str = "kueue.x-k8s.io/managed";
pub const WORKLOAD: &str = "kueue.x-k8s.io/workload";
pub const POD_SET: &str = "kueue.x-k8s.io/podset";
pub const ELASTIC: &str = "kueue.x-k8s.io/elastic-job";
pub const GATED_BY: &str = "kueue.x-k8s.io/admission-gated-by";
pub const MIN_PARALLELISM: &str = "kueue.x-k8s.io/job-min-parallelism";

pub const GROUP_NAME: &str = "kueue.x-k8s.io/pod-group-name";
pub const GROUP_SIZE: &str = "kueue.x-k8s.io/pod-group-total-count";
pub const ROLE_HASH: &str = "kueue.x-k8s.io/role-hash";

pub const REQUIRED_TOPOLOGY: &str = "kueue.x-k8s.io/podset-required-topology";
pub const PREFERRED_TOPOLOGY: &str = "kueue.x-k8s.io/podset-preferred-topology";
pub const ANY_TOPOLOGY: &str = "kueue.x-k8s.io/podset-unconstrained-topology";
pub const SLICE_TOPOLOGY: &str = "kueue.x-k8s.io/podset-slice-required-topology";
pub const SET_GROUP: &str = "kueue.x-k8s.io/podset-group-name";

pub const ADMISSION_GATE: &str = "kueue.x-k8s.io/admission";
pub const TOPOLOGY_GATE: &str = "kueue.x-k8s.io/topology";

/// On the Jobs of a JobSet.
pub const REPLICATED_JOB: &str = "jobset.sigs.k8s.io/replicatedjob-name";

pub const ANNOTATIONS: &[&str] = &[
    WORKLOAD,
    GATED_BY,
    MIN_PARALLELISM,
    GROUP_NAME,
    GROUP_SIZE,
    ROLE_HASH,
    REQUIRED_TOPOLOGY,
    PREFERRED_TOPOLOGY,
    ANY_TOPOLOGY,
    SLICE_TOPOLOGY,
    SET_GROUP,
];
