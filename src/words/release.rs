//! Which release of Kubernetes the answers follow, and why.

use crate::cluster::{Cluster, ReleaseSource};

/// Its name in JSON.
pub fn release_source(source: ReleaseSource) -> &'static str {
    match source {
        ReleaseSource::Flag => "flag",
        ReleaseSource::SchedulerImage => "scheduler",
        ReleaseSource::Server => "server",
        ReleaseSource::Kubelets => "kubelets",
        ReleaseSource::Wording => "messages",
        ReleaseSource::Nothing => "default",
    }
}

pub fn release(cluster: &Cluster) -> String {
    let why = match cluster.release_source() {
        ReleaseSource::Flag => ", as --kubernetes asks",
        ReleaseSource::SchedulerImage => ", the scheduler's version",
        ReleaseSource::Server => ", the API server's version",
        ReleaseSource::Kubelets => ", the newest kubelet's; --kubernetes sets another",
        ReleaseSource::Wording => ", going by its messages; --kubernetes sets another",
        ReleaseSource::Nothing => ", for want of any sign; --kubernetes sets another",
    };
    format!("Judged as Kubernetes {}{why}.", cluster.release())
}
