//! A NodePool with its class, as scheduling reads them.

use std::sync::Arc;

use itertools::Itertools;

use super::api::{AksNodeClass, AutoModeClass, ClassRef, ClassSpec, ClassStatus, Ec2NodeClass, NodePool};
use super::keys::{ARCH, CAPACITY_TYPE, Cloud, INITIALIZED, NODEPOOL, REGISTERED, ZONE_ID};
use super::requirements::{Requirements, Values};
use crate::cluster::api::{Condition, Taint};
use crate::cluster::{Cluster, Key, Resources, Str, ZONE_LABEL};

/// What a limit on the number of nodes is called.
pub const NODES: &str = "nodes";

pub struct Pool<'a> {
    pub object: &'a Arc<NodePool>,
    pub cloud: Cloud,
    pub requirements: Requirements,
    /// Only an EC2NodeClass's is read.
    pub class_spec: Option<&'a ClassSpec>,
    pub class_status: Option<&'a ClassStatus>,
    pub used: Resources,
}

impl<'a> Pool<'a> {
    pub fn of(cluster: &'a Cluster, object: &'a Arc<NodePool>) -> Self {
        let template = &object.spec.template;
        let ClassRef { group, kind, name } = &template.spec.node_class_ref;
        let mut requirements =
            Requirements::of_rules(&template.spec.requirements).with_labels(&template.metadata.labels);
        requirements.add(&format!("{group}/{}", kind.to_lowercase()).into(), Values::one(name.clone()));
        for (key, value) in
            [(NODEPOOL, &object.metadata.name), (REGISTERED, &"true".into()), (INITIALIZED, &"true".into())]
        {
            requirements.add(&Str::new_static(key), Values::one(value.clone()));
        }
        let (cloud, key) = (Cloud::of(group), Key::global(name.clone()));
        let ec2 = cluster.get::<Ec2NodeClass>(&key).filter(|_| cloud == Cloud::Aws);
        let class_status = match cloud {
            Cloud::Azure => cluster.get::<AksNodeClass>(&key).map(|class| &class.status),
            Cloud::AutoMode => cluster.get::<AutoModeClass>(&key).map(|class| &class.status),
            Cloud::Aws | Cloud::Other => ec2.map(|class| &class.status),
        };
        Self {
            object,
            cloud,
            requirements,
            class_spec: ec2.map(|class| &class.spec),
            class_status,
            used: used_by(cluster, object),
        }
    }

    pub fn name(&self) -> &'a Str {
        &self.object.metadata.name
    }

    pub fn class(&self) -> &'a ClassRef {
        &self.object.spec.template.spec.node_class_ref
    }

    pub fn taints(&self) -> &'a [Taint] {
        &self.object.spec.template.spec.taints
    }

    pub fn is_static(&self) -> bool {
        self.object.spec.replicas.is_some()
    }

    fn failing(&self, kind: &str) -> Option<&'a Condition> {
        Condition::find(&self.object.status.conditions, kind).filter(|condition| !condition.is_true())
    }

    /// The condition that tells most of why it is not ready, and whether that is its class's. A pool
    /// from a manifest has no status yet, and counts as ready.
    pub fn unreadiness(&self) -> Option<(&'a Condition, bool)> {
        let ready = self.failing("Ready")?;
        let of_class = self
            .class_status
            .into_iter()
            .flat_map(|status| &status.conditions)
            .filter(|found| !found.is_true());
        let of_class = of_class.min_by_key(|found| {
            (found.kind == "Ready", found.reason == "DependenciesNotReady", found.status != "False")
        });
        Some(match (self.failing("ValidationSucceeded"), self.failing("NodeClassReady")) {
            (Some(invalid), _) => (invalid, false),
            (None, Some(class)) => (of_class.unwrap_or(class), true),
            (None, None) => (ready, false),
        })
    }

    /// Whether Karpenter tries it for pods.
    pub fn is_in_service(&self) -> bool {
        !self.is_static()
            && self.object.metadata.deletion_timestamp.is_none()
            && self.failing("Ready").is_none()
    }

    /// Set after its claims have timed out. The pool is used all the same.
    pub fn registration_failure(&self) -> Option<&'a Condition> {
        self.failing("NodeRegistrationHealthy").filter(|condition| condition.status == "False")
    }

    /// Each limited resource with its limit and what is left of it, which may be less than nothing.
    pub fn limits(&self) -> impl Iterator<Item = (&'a Str, i64, i64)> {
        self.object.spec.limits.iter().map(|(resource, limit)| {
            let limit = Resources::amount(resource, *limit);
            (resource, limit, limit.saturating_sub(self.used.get(resource)))
        })
    }

    /// How many more nodes of this capacity the limits allow.
    pub fn allows(&self, capacity: &Resources) -> usize {
        let each = self.limits().map(|(resource, _, left)| {
            match if resource == NODES { 1 } else { capacity.get(resource) } {
                _ if left < 0 => 0,
                0 => usize::MAX,
                amount => usize::try_from(left / amount).unwrap_or(0),
            }
        });
        each.min().unwrap_or(usize::MAX)
    }

    /// The zones in which its class has a subnet that meets these requirements. `None` where the class does not tell.
    pub fn zones(&self, requirements: &Requirements) -> Option<Vec<Str>> {
        let subnets = self
            .class_status
            .map(|status| &status.subnets)
            .filter(|subnets| subnets.iter().any(|subnet| !subnet.zone.is_empty()))?;
        let (zones, ids) = (requirements.or_any(ZONE_LABEL), requirements.or_any(ZONE_ID));
        let meeting = subnets.iter().filter(|subnet| {
            zones.has(&subnet.zone) && (subnet.zone_id.is_empty() || ids.has(&subnet.zone_id))
        });
        Some(meeting.map(|subnet| subnet.zone.clone()).sorted().dedup().collect())
    }

    /// Those for which its class has an image. `None` where the class does not tell.
    pub fn architectures(&self) -> Option<Vec<Str>> {
        let images = self.class_status.map(|status| &status.amis).filter(|images| !images.is_empty())?;
        let each = images
            .iter()
            .map(|image| Some(image.requirements.iter().find(|rule| rule.key == ARCH)?.values.clone()));
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    }

    /// The values of a topology key that it offers or lists.
    pub fn domains(&self, key: &str) -> Vec<Str> {
        let own = self.requirements.or_any(key);
        let among = |all: [&str; 2]| all.into_iter().filter(|value| own.has(value)).map(Str::from).collect();
        match (own.listed(), key) {
            (Some(listed), _) => listed.to_vec(),
            (None, ZONE_LABEL) => self.zones(&self.requirements).unwrap_or_default(),
            (None, CAPACITY_TYPE) => among(["on-demand", "spot"]),
            (None, ARCH) => among(["amd64", "arm64"]),
            (None, _) => Vec::new(),
        }
    }
}

/// By its status, or by its nodes where it has none.
fn used_by(cluster: &Cluster, pool: &NodePool) -> Resources {
    let mut used = Resources::from(&pool.status.resources);
    let is_counted = |resource: &Str| {
        pool.status.resources.contains(resource) || (resource != NODES && !pool.status.resources.is_empty())
    };
    if !pool.spec.limits.keys().all(is_counted) {
        let nodes = cluster.nodes();
        let members = nodes.with_label(&Str::new_static(NODEPOOL), &pool.metadata.name);
        for host in nodes.of(&members).filter(|_| pool.status.resources.is_empty()) {
            used.add(&capacity_of(host));
        }
        used.set(NODES, members.count_ones(..) as i64);
    }
    used
}

pub fn capacity_of(host: &crate::cluster::Host) -> Resources {
    let capacity = &host.node.status.capacity;
    if capacity.is_empty() { host.allocatable.clone() } else { capacity.into() }
}
