//! The label keys that Karpenter knows, and what the name of an instance type tells.

use crate::cluster::{Labels, REGION_LABEL, Str, ZONE_LABEL};

pub const NODEPOOL: &str = "karpenter.sh/nodepool";
pub const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
pub const REGISTERED: &str = "karpenter.sh/registered";
pub const INITIALIZED: &str = "karpenter.sh/initialized";
pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
pub const DISRUPTED: &str = "karpenter.sh/disrupted";
pub const ARCH: &str = "kubernetes.io/arch";
pub const OS: &str = "kubernetes.io/os";
pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub const ZONE_ID: &str = "topology.k8s.aws/zone-id";

/// Each old key, with the one that it is read as.
pub const ALIASES: [(&str, &str); 7] = [
    ("beta.kubernetes.io/arch", ARCH),
    ("beta.kubernetes.io/os", OS),
    ("beta.kubernetes.io/instance-type", INSTANCE_TYPE),
    ("failure-domain.beta.kubernetes.io/zone", ZONE_LABEL),
    ("failure-domain.beta.kubernetes.io/region", REGION_LABEL),
    ("topology.ebs.csi.aws.com/zone", ZONE_LABEL),
    ("topology.disk.csi.azure.com/zone", ZONE_LABEL),
];

pub fn stable(key: &Str) -> Str {
    ALIASES.iter().find(|(old, _)| old == key).map_or_else(|| key.clone(), |(_, new)| Str::new_static(new))
}

/// Whether Karpenter turns down a pod that selects on it.
pub fn is_restricted(key: &str) -> bool {
    let is_its_own = key.starts_with("karpenter.sh/") || key.starts_with("karpenter.k8s.aws/");
    key == crate::cluster::HOSTNAME_LABEL || (is_its_own && !Cloud::Aws.is_well_known(key))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    Aws,
    AutoMode,
    Azure,
    Other,
}

/// The keys under which a cloud describes its instance types.
pub struct TypeKeys {
    pub prefix: &'static str,
    pub cpu: &'static str,
    pub memory: &'static str,
    pub gpus: &'static str,
    pub category: &'static str,
    pub generation: &'static str,
    pub family: &'static str,
    pub size: &'static str,
}

macro_rules! type_keys {
    ($prefix:literal) => {
        &TypeKeys {
            prefix: $prefix,
            cpu: concat!($prefix, "cpu"),
            memory: concat!($prefix, "memory"),
            gpus: concat!($prefix, "gpu-count"),
            category: concat!($prefix, "category"),
            generation: concat!($prefix, "generation"),
            family: concat!($prefix, "family"),
            size: concat!($prefix, "size"),
        }
    };
}

impl Cloud {
    /// By the API group of a node class.
    pub fn of(group: &str) -> Self {
        match group {
            "karpenter.k8s.aws" => Self::Aws,
            "eks.amazonaws.com" => Self::AutoMode,
            "karpenter.azure.com" => Self::Azure,
            _ => Self::Other,
        }
    }

    pub fn is_aws(self) -> bool {
        matches!(self, Self::Aws | Self::AutoMode)
    }

    pub fn keys(self) -> &'static TypeKeys {
        match self {
            Self::Aws | Self::Other => type_keys!("karpenter.k8s.aws/instance-"),
            Self::AutoMode => type_keys!("eks.amazonaws.com/instance-"),
            Self::Azure => type_keys!("karpenter.azure.com/sku-"),
        }
    }

    /// Whether the instance type decides a node's value for it.
    pub fn is_of_the_type(self, key: &str) -> bool {
        let is_the_clouds = || match self {
            Self::Aws => false,
            Self::AutoMode => key == "eks.amazonaws.com/compute-type",
            Self::Azure => key.starts_with("kubernetes.azure.com/") && !key.ends_with("/agentpool"),
            Self::Other => key.starts_with("karpenter.") && key.contains("/instance-"),
        };
        key.starts_with(self.keys().prefix)
            || [ARCH, OS, INSTANCE_TYPE, REGION_LABEL, "node.kubernetes.io/windows-build"].contains(&key)
            || is_the_clouds()
    }

    /// Whether it needs something reserved, of which the API tells nothing.
    pub fn is_of_a_reservation(self, key: &str) -> bool {
        self.is_aws()
            && (key.contains("/capacity-reservation-")
                || key.starts_with("karpenter.k8s.aws/placement-group-"))
    }

    /// Whether a pool need not define it.
    pub fn is_well_known(self, key: &str) -> bool {
        [ZONE_LABEL, NODEPOOL, CAPACITY_TYPE].contains(&key)
            || (key == ZONE_ID && self.is_aws())
            || self.is_of_the_type(key)
            || self.is_of_a_reservation(key)
    }

    /// The labels that a name such as `m6i.2xlarge` spells out.
    pub fn labels_of_name(self, name: &Str) -> Labels {
        let mut labels = Labels::from_iter([(INSTANCE_TYPE, name.clone())]);
        let Some((family, size)) = name.split_once('.').filter(|_| self.is_aws()) else { return labels };
        let keys = self.keys();
        labels.insert(keys.family, family.into());
        labels.insert(keys.size, size.into());
        if let Some((category, generation)) = category_of(family) {
            labels.insert(keys.category, category.into());
            labels.insert(keys.generation, generation.into());
        }
        if let Some([cpus]) = cpus_of(size).as_deref() {
            labels.insert(keys.cpu, cpus.to_string().into());
        }
        labels
    }
}

/// `m` and `6`, of `m6i`.
pub fn category_of(family: &str) -> Option<(&str, &str)> {
    let (category, rest) = family.split_at(family.find(|letter: char| !letter.is_ascii_lowercase())?);
    let generation = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
    (!generation.is_empty()).then_some((category, generation))
}

/// The numbers of CPUs that an AWS size may stand for.
pub fn cpus_of(size: &str) -> Option<Vec<i64>> {
    Some(match size {
        "nano" | "micro" | "small" | "medium" => vec![1, 2],
        "large" => vec![2],
        "xlarge" => vec![4],
        _ => vec![i64::from(size.strip_suffix("xlarge")?.parse::<u16>().ok()?) * 4],
    })
}
