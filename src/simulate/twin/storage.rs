//! The volumes, storage capacity and devices that a pod takes as it is placed, and gives back as it ends.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::cluster::api::{
    BIND_COMPLETED_ANNOTATION, ClaimConsumer, CsiNode, CsiSource, CsiStorageCapacity, ObjectReference,
    PersistentVolume, PersistentVolumeClaim, ResourceClaim, StorageClass,
};
use crate::cluster::{
    Cluster, Heading, Host, Key, Kind, NodeId, NodeSelector, NodeTerm, Object, Pod, Quantity, Requirement,
    Str, ZONE_LABEL, attachments_of,
};
use crate::diagnose::provisioning_error;
use crate::fit::Prepared;

#[derive(Clone, Default)]
pub(super) struct Storage {
    /// The label keys by which the volumes of each class are tied to a place.
    topology_keys: HashMap<Str, Vec<Str>>,
}

fn claims_of<'a>(cluster: &'a Cluster, pod: &'a Pod) -> impl Iterator<Item = &'a Arc<PersistentVolumeClaim>> {
    pod.claim_names().filter_map(|name| cluster.get(&Key::new(pod.namespace().clone(), name)))
}

impl Storage {
    /// A provisioner that fails now is taken to go on failing.
    pub fn fails_to_provision(&self, cluster: &Cluster, pod: &Pod) -> bool {
        claims_of(cluster, pod).any(|claim| !claim.is_bound() && provisioning_error(cluster, claim).is_some())
    }

    /// The objects that change as a pod gets a node that fits it.
    pub fn claim(&mut self, prepared: &Prepared, pod: &Pod, node: NodeId) -> Vec<Object> {
        let (cluster, host) = (prepared.cluster(), &prepared.cluster().nodes()[node]);
        let (mut changed, mut taken) = (Vec::new(), Vec::new());
        let mut provisioned: HashMap<&str, Quantity> = HashMap::default();
        for claim in claims_of(cluster, pod).filter(|claim| !claim.is_bound()) {
            let volume = prepared.volume_for(claim, node, &taken).unwrap_or_else(|| {
                let total = provisioned.entry(claim.class_name()).or_default();
                *total = *total + claim.size();
                Arc::new(self.provision(cluster, claim, host))
            });
            changed.extend(bind(claim, &volume));
            taken.push(volume);
        }
        changed.extend(
            provisioned
                .into_iter()
                .filter_map(|(class, size)| recount(cluster, class, host, |left| left - size)),
        );
        for mut claim in prepared.allocate(node) {
            claim.status.reserved_for.push(ClaimConsumer { name: pod.name.clone(), uid: pod.uid.clone() });
            changed.push(claim.into());
        }
        changed
    }

    fn provision(
        &mut self,
        cluster: &Cluster,
        claim: &PersistentVolumeClaim,
        host: &Host,
    ) -> PersistentVolume {
        let class = claim.class_name();
        let driver = cluster
            .get::<StorageClass>(&Key::global(class))
            .map(|class| class.provisioner.clone())
            .unwrap_or_default();
        let keys = self
            .topology_keys
            .entry(class.into())
            .or_insert_with(|| topology_keys(cluster, class, &driver, host));
        let place = keys
            .iter()
            .filter_map(|key| Some(Requirement::equals(key, host.labels().get(key)?)))
            .collect_vec();
        let mut volume = PersistentVolume::default();
        volume.metadata.name = format!("pvc-{}-{}", claim.metadata.namespace, claim.metadata.name).into();
        volume.spec.storage_class_name = class.into();
        volume.spec.access_modes = claim.spec.access_modes.clone();
        volume.spec.capacity = claim.spec.resources.requests.clone();
        volume.spec.csi = Some(CsiSource { driver, volume_handle: volume.metadata.name.clone() });
        volume.spec.node_affinity.required = (!place.is_empty()).then(|| NodeSelector {
            terms: vec![NodeTerm { match_expressions: place, ..NodeTerm::default() }],
        });
        volume
    }

    /// Detaches an ended pod's volumes, and deletes the claims that were made for it.
    pub fn release(&mut self, cluster: &mut Cluster, pod: &Pod) {
        let node = pod.node.clone().unwrap_or_default();
        attachments_of(cluster, pod).iter().for_each(|key| cluster.remove(Kind::VolumeAttachment, key));
        for claim in claims_of(cluster, pod).cloned().collect_vec() {
            let is_ephemeral = pod.spec().volumes.iter().any(|volume| {
                volume.ephemeral.is_some()
                    && volume.claim_name(&pod.name).as_ref() == Some(&claim.metadata.name)
            });
            if is_ephemeral {
                let host = cluster.nodes().find(&node).filter(|_| claim.is_bound());
                let freed = host
                    .and_then(|host| recount(cluster, claim.class_name(), host, |left| left + claim.size()));
                freed.into_iter().for_each(|capacity| cluster.put(capacity));
                cluster.remove(Kind::PersistentVolume, &Key::global(claim.spec.volume_name.clone()));
                cluster.remove(Kind::PersistentVolumeClaim, &claim.key());
            }
        }
        for made in &pod.status().resource_claim_statuses {
            cluster.remove(
                Kind::ResourceClaim,
                &Key::new(pod.namespace().clone(), made.resource_claim_name.clone()),
            );
        }
        // The scheduler makes a claim for extended resources that a device class stands for.
        if !pod.demand().requests.others.is_empty() {
            let is_its = |claim: &&Arc<ResourceClaim>| {
                claim.metadata.controller().is_some_and(|owner| owner.kind == Kind::Pod.name())
                    && claim.status.reserved_for.iter().map(|user| &user.name).eq([&pod.name])
            };
            for key in
                cluster.in_namespace(pod.namespace()).filter(is_its).map(|claim| claim.key()).collect_vec()
            {
                cluster.remove(Kind::ResourceClaim, &key);
            }
        }
        for named in &pod.spec().resource_claims {
            let claim = cluster
                .get::<ResourceClaim>(&Key::new(pod.namespace().clone(), named.resource_claim_name.clone()));
            let Some(mut claim) = claim.map(|claim| ResourceClaim::clone(claim)) else { continue };
            if !cluster.filed::<Pod>(&Heading::ResourceClaim(claim.key())).any(|user| user.node.is_some()) {
                claim.status = Default::default();
                cluster.put(claim);
            }
        }
    }
}

/// As the driver reports them, else as the class's other volumes have them, else the zone.
fn topology_keys(cluster: &Cluster, class: &str, driver: &str, host: &Host) -> Vec<Str> {
    let drivers = cluster
        .get::<CsiNode>(&Key::global(host.name().clone()))
        .into_iter()
        .flat_map(|node| &node.spec.drivers);
    let reported = drivers
        .filter(|found| found.name == driver)
        .flat_map(|found| found.topology_keys.clone())
        .collect_vec();
    if !reported.is_empty() {
        return reported;
    }
    match cluster.all::<PersistentVolume>().find(|volume| volume.class_name() == class) {
        Some(volume) => {
            let terms = volume.spec.node_affinity.required.iter().flat_map(|required| &required.terms);
            terms.flat_map(|term| &term.match_expressions).map(|rule| rule.key.clone()).unique().collect()
        }
        None => vec![Str::new_static(ZONE_LABEL)],
    }
}

/// The class's roomiest report of capacity at a node, with the change made.
fn recount(
    cluster: &Cluster,
    class: &str,
    host: &Host,
    change: impl Fn(Quantity) -> Quantity,
) -> Option<Object> {
    let reports = cluster.all::<CsiStorageCapacity>().filter(|report| {
        report.storage_class_name == class
            && report.node_topology.as_ref().is_some_and(|place| place.matches(host.labels()))
    });
    let mut report = CsiStorageCapacity::clone(reports.max_by_key(|report| report.capacity)?);
    let left = change(report.capacity?).max(Quantity::default());
    (report.capacity, report.maximum_volume_size) =
        (Some(left), report.maximum_volume_size.map(|most| most.min(left)));
    Some(report.into())
}

/// Puts a volume, and binds it to the claim that it names without a uid, as the volume controller does.
pub(super) fn bind_if_reserved(cluster: &mut Cluster, volume: &PersistentVolume) {
    let reserved = volume.spec.claim_ref.as_ref().filter(|named| named.uid.is_empty());
    let claim = reserved.and_then(|named| {
        cluster.get::<PersistentVolumeClaim>(&Key::new(named.namespace.clone(), named.name.clone()))
    });
    match claim.filter(|claim| !claim.is_bound() && claim.size() <= volume.size()) {
        Some(claim) => bind(claim, volume).into_iter().for_each(|object| cluster.put(object)),
        None => cluster.put(volume.clone()),
    }
}

fn bind(claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> [Object; 2] {
    let (mut claim, mut volume) = (claim.clone(), volume.clone());
    let Key { namespace, name } = claim.key();
    claim.spec.volume_name = volume.metadata.name.clone();
    claim.metadata.annotations.insert(BIND_COMPLETED_ANNOTATION, "yes");
    volume.spec.claim_ref = Some(ObjectReference { namespace, name, ..ObjectReference::default() });
    volume.status.phase = "Bound".into();
    [claim.into(), volume.into()]
}
