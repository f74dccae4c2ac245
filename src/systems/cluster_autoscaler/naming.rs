//! Which nodes are a group's. Only the cloud knows, but the names usually tell.

use foldhash::HashMap;

use crate::cluster::{Host, Str};

pub const MACHINE_SET: &str = "cluster.x-k8s.io/owner-name";
pub const MACHINE_NAMESPACE: &str = "cluster.x-k8s.io/cluster-namespace";
/// Names the group of a node that the twin has made.
pub const MADE_BY: &str = "podfit/node-group";
pub const GKE_POOL: &str = "cloud.google.com/gke-nodepool";
pub const AKS_POOL: [&str; 2] = ["kubernetes.azure.com/agentpool", "agentpool"];
pub const EKS_GROUP: &str = "eks.amazonaws.com/nodegroup";
const EKSCTL_GROUP: &str = "alpha.eksctl.io/nodegroup-name";
const KOPS_GROUP: &str = "kops.k8s.io/instancegroup";
/// With the dash before it.
const UUID_LENGTH: usize = 37;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming<'a> {
    /// Its nodes are named `STEM-xxxx`.
    Gke {
        stem: &'a str,
        zone: &'a str,
    },
    Aks {
        pool: &'a str,
    },
    Eks {
        group: &'a str,
    },
    ClusterApi {
        namespace: &'a str,
        name: &'a str,
    },
    /// A self-managed group, with what eksctl or kOps would have labelled its nodes.
    Other {
        label: &'a str,
    },
}

impl<'a> Naming<'a> {
    pub fn of(name: &'a str) -> Self {
        let parts: Vec<_> = name.rsplit('/').take(4).collect();
        let eks = || {
            name.strip_prefix("eks-")
                .and_then(|rest| rest.split_at_checked(rest.len().checked_sub(UUID_LENGTH)?))
        };
        match parts[..] {
            [group, "instanceGroups", zone, "zones"] => {
                Self::Gke { stem: group.strip_suffix("-grp").unwrap_or(group), zone }
            }
            [name, namespace, "MachineDeployment"] => Self::ClusterApi { namespace, name },
            _ if let Some((pool, _)) =
                name.strip_prefix("aks-").and_then(|rest| rest.strip_suffix("-vmss")?.rsplit_once('-')) =>
            {
                Self::Aks { pool }
            }
            _ if let Some((group, _)) = eks().filter(|(_, uuid)| uuid.matches('-').count() == 5) => {
                Self::Eks { group }
            }
            _ => {
                let of_eksctl =
                    name.split_once("-nodegroup-").and_then(|(_, rest)| rest.split_once("-NodeGroup"));
                Self::Other {
                    label: of_eksctl.or_else(|| name.split_once('.')).map_or(name, |(label, _)| label),
                }
            }
        }
    }

    /// Whether its nodes can be told from all others.
    pub fn is_telling(self) -> bool {
        !matches!(self, Self::Other { .. })
    }

    /// The keys of the label that names its pool, and the value if its name tells that.
    pub fn pool_label(self) -> (&'static [&'static str], Option<&'a str>) {
        match self {
            Self::Gke { .. } => (&[GKE_POOL], None),
            Self::Aks { pool } => (&AKS_POOL, Some(pool)),
            Self::Eks { group } => (&[EKS_GROUP], Some(group)),
            Self::ClusterApi { .. } | Self::Other { .. } => (&[], None),
        }
    }
}

/// Finds a node's group, by its place among the groups.
#[derive(Default)]
pub struct Roster<'a> {
    by_name: HashMap<&'a str, usize>,
    by_stem: HashMap<&'a str, usize>,
    by_label: Vec<(&'static str, HashMap<&'a str, usize>)>,
    by_machine: HashMap<(&'a str, &'a str), usize>,
}

impl<'a> Roster<'a> {
    pub fn of(names: impl IntoIterator<Item = &'a Str>) -> Self {
        let mut roster = Self::default();
        for (place, name) in names.into_iter().enumerate() {
            roster.by_name.insert(name, place);
            match Naming::of(name) {
                Naming::Gke { stem, .. } => _ = roster.by_stem.insert(stem, place),
                Naming::ClusterApi { namespace, name } => {
                    _ = roster.by_machine.insert((namespace, name), place)
                }
                Naming::Aks { pool } => AKS_POOL.into_iter().for_each(|key| roster.label(key, pool, place)),
                Naming::Eks { group } => roster.label(EKS_GROUP, group, place),
                Naming::Other { label } => {
                    [EKSCTL_GROUP, KOPS_GROUP].into_iter().for_each(|key| roster.label(key, label, place))
                }
            }
        }
        roster
    }

    fn label(&mut self, key: &'static str, value: &'a str, place: usize) {
        match self.by_label.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => _ = values.insert(value, place),
            None => self.by_label.push((key, HashMap::from_iter([(value, place)]))),
        }
    }

    pub fn group_of(&self, host: &Host) -> Option<usize> {
        let (name, annotations) = (host.name().as_str(), &host.node.metadata.annotations);
        let made = || self.by_name.get(annotations.get(MADE_BY)?.as_str());
        let of_gke = || self.by_stem.get(name.rsplit_once('-')?.0);
        let labelled =
            || self.by_label.iter().find_map(|(key, values)| values.get(host.labels().get(key)?.as_str()));
        // A scale set names its nodes after itself, with six more characters.
        let of_scale_set = || self.by_name.get(name.get(..name.len().checked_sub(6)?)?);
        let of_machine = || {
            let (namespace, set) =
                (annotations.get(MACHINE_NAMESPACE)?, annotations.get(MACHINE_SET)?.rsplit_once('-')?.0);
            self.by_machine.iter().find(|(key, _)| **key == (namespace.as_str(), set)).map(|(_, place)| place)
        };
        made().or_else(of_gke).or_else(labelled).or_else(of_scale_set).or_else(of_machine).copied()
    }
}
