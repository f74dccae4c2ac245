//! The autoscaler's flags. Only a self-hosted one shows them; for any other, the defaults are assumed.

use std::str::FromStr;

use crate::cluster::api::Container;
use crate::cluster::{Cluster, container_running};

pub const SCALE_DOWN: &str = "--scale-down-enabled";
pub const THRESHOLD: &str = "--scale-down-utilization-threshold";
pub const GPU_THRESHOLD: &str = "--scale-down-gpu-utilization-threshold";
pub const IGNORE_DAEMON_SETS: &str = "--ignore-daemonsets-utilization";
pub const LOCAL_STORAGE: &str = "--skip-nodes-with-local-storage";
pub const SYSTEM_PODS: &str = "--skip-nodes-with-system-pods";
pub const CUSTOM_CONTROLLERS: &str = "--skip-nodes-with-custom-controller-pods";
pub const CUTOFF: &str = "--expendable-pods-priority-cutoff";
pub const MOST_NODES: &str = "--max-nodes-total";
pub const CORES: &str = "--cores-total";
pub const MEMORY: &str = "--memory-total";
pub const EXPANDER: &str = "--expander";
pub const PASSING_TAINTS: [&str; 3] = ["--startup-taint", "--status-taint", "--ignore-taint"];

pub const NAMES: &[&str] = &[
    SCALE_DOWN,
    THRESHOLD,
    GPU_THRESHOLD,
    IGNORE_DAEMON_SETS,
    LOCAL_STORAGE,
    SYSTEM_PODS,
    CUSTOM_CONTROLLERS,
    CUTOFF,
    MOST_NODES,
    CORES,
    MEMORY,
    EXPANDER,
    PASSING_TAINTS[0],
    PASSING_TAINTS[1],
    PASSING_TAINTS[2],
];

pub struct Flags<'a> {
    container: Option<&'a Container>,
    /// Of its release, which follows that of Kubernetes.
    pub minor: u16,
}

impl<'a> Flags<'a> {
    pub fn of(cluster: &'a Cluster) -> Self {
        let container = container_running(cluster, "cluster-autoscaler");
        let minor = |version: &str| {
            version
                .trim_start_matches('v')
                .strip_prefix("1.")?
                .split(|letter: char| !letter.is_ascii_digit())
                .next()?
                .parse()
                .ok()
        };
        let of_image =
            container.and_then(|container| minor(container.image.split('@').next()?.rsplit_once(':')?.1));
        Self {
            // An older recording has the pod, and none of its flags.
            container: container.filter(|_| cluster.field_gap(crate::cluster::Field::Flags).is_none()),
            minor: of_image.or_else(|| minor(&cluster.release().to_string())).unwrap_or(u16::MAX),
        }
    }

    pub fn are_seen(&self) -> bool {
        self.container.is_some()
    }

    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.container.into_iter().flat_map(move |container| container.setting(name))
    }

    pub fn get<T: FromStr>(&self, name: &'static str) -> Option<T> {
        self.all(name).last()?.parse().ok()
    }

    pub fn is_on(&self, name: &'static str, usually: bool) -> bool {
        self.all(name)
            .last()
            .map_or(usually, |value| !matches!(value.to_lowercase().as_str(), "false" | "f" | "0"))
    }

    /// A pod of lower priority is expendable.
    pub fn cutoff(&self) -> i32 {
        self.get(CUTOFF).unwrap_or(-10)
    }

    /// The upper end of a range such as `0:320`.
    pub fn total(&self, name: &'static str) -> Option<i64> {
        self.all(name).last()?.rsplit(':').next()?.parse().ok().filter(|most| *most > 0)
    }
}
