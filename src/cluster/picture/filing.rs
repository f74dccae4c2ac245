//! Finds objects by something other than their key, without a search through their kind.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::sync::Arc;

use equivalent::{Comparable, Equivalent};
use foldhash::fast::FixedState;
use imbl::OrdSet;
use itertools::chain;

use super::by_key::ByKey;
use crate::cluster::api::Event;
use crate::cluster::{Key, Kind, LabelSelector, Object, Pod, Stored, Str};

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Heading {
    /// A waiting pod, by the name of its controller or of the Deployment which that is named after.
    WaitingUnder(Key),
    /// A waiting pod, by each of its labels.
    WaitingWith((Str, Str)),
    /// A pod that has not ended, or a volume, by a claim that it names.
    Claim(Key),
    /// A pod that has not ended, by a resource claim that it names.
    ResourceClaim(Key),
    /// A volume that no claim has, by its class.
    Unclaimed(Str),
    /// A Service or a budget, by its namespace and a label that it needs, if it needs one.
    Selecting(Str, Option<(Str, Str)>),
    /// An autoscaler, by the name of its workload.
    Scaling(Key),
    /// A slice of devices, by the one node that it serves, or by none.
    Serving(Str),
    /// A slice, or a claim that holds a device, by the driver and the pool.
    Pool(Str, Str),
    /// A ReplicaSet or a Job, by the name of its controller.
    ControlledBy(Key),
    /// An event, by the kind and the key of its object.
    About(Str, Key),
}

/// Keeps only the hash of a heading, so those who ask test what they get.
#[derive(Clone, Debug, Default)]
pub(super) struct Filing(OrdSet<(u64, ByKey)>);

/// The place before all that is filed under a number.
struct Before(u64);

impl Equivalent<(u64, ByKey)> for Before {
    fn equivalent(&self, _: &(u64, ByKey)) -> bool {
        false
    }
}

impl Comparable<(u64, ByKey)> for Before {
    fn compare(&self, (number, _): &(u64, ByKey)) -> Ordering {
        self.0.cmp(number).then(Ordering::Less)
    }
}

fn number(kind: Kind, heading: &Heading) -> u64 {
    FixedState::default().hash_one((kind, heading))
}

impl Filing {
    pub fn add(&mut self, object: &Object) {
        for heading in headings(object) {
            self.0.insert((number(object.kind(), &heading), ByKey(object.clone())));
        }
    }

    pub fn remove(&mut self, object: &Object) {
        for heading in headings(object) {
            self.0.remove(&(number(object.kind(), &heading), ByKey(object.clone())));
        }
    }

    pub fn under<T: Stored>(&self, heading: &Heading) -> impl Iterator<Item = &Arc<T>> + use<'_, T> {
        self.numbered(number(T::KIND, heading)).filter_map(T::within)
    }

    pub fn controlled_by(&self, owner: Key) -> impl Iterator<Item = &Object> {
        let heading = Heading::ControlledBy(owner.clone());
        let filed = [Kind::ReplicaSet, Kind::Job].map(|kind| self.numbered(number(kind, &heading)));
        filed.into_iter().flatten().filter(move |object| controller_of(object).as_ref() == Some(&owner))
    }

    pub fn events_about(&self, kind: Str, key: Key) -> impl Iterator<Item = &Arc<Event>> {
        let heading = Heading::About(kind, key);
        self.under(&heading).filter(move |event: &&Arc<Event>| subject_of(event) == heading)
    }

    fn numbered(&self, wanted: u64) -> impl Iterator<Item = &Object> {
        let from_first = self.0.range(Before(wanted)..);
        from_first.take_while(move |(number, _)| *number == wanted).map(|(_, object)| &object.0)
    }
}

fn controller_of(object: &Object) -> Option<Key> {
    let metadata = &object.workload()?.metadata;
    Some(Key::new(metadata.namespace.clone(), metadata.controller()?.name.clone()))
}

fn subject_of(event: &Event) -> Heading {
    let object = &event.involved_object;
    Heading::About(object.kind.clone(), Key::new(object.namespace.clone(), object.name.clone()))
}

fn headings(object: &Object) -> Vec<Heading> {
    let selecting = |namespace: &Str, selector: &LabelSelector| {
        Heading::Selecting(namespace.clone(), selector.telling_label())
    };
    match object {
        Object::Pod(pod) if !pod.is_finished() => of_pod(pod),
        Object::PersistentVolume(volume) => vec![match &volume.spec.claim_ref {
            Some(claim) => Heading::Claim(Key::new(claim.namespace.clone(), claim.name.clone())),
            None => Heading::Unclaimed(volume.class_name().into()),
        }],
        Object::Service(service) if !service.spec.selector.is_empty() => vec![selecting(
            &service.metadata.namespace,
            &LabelSelector::of_labels(service.spec.selector.clone()),
        )],
        Object::PodDisruptionBudget(budget) => Vec::from_iter(
            budget.spec.selector.as_ref().map(|selector| selecting(&budget.metadata.namespace, selector)),
        ),
        Object::HorizontalPodAutoscaler(autoscaler) => vec![Heading::Scaling(Key::new(
            autoscaler.metadata.namespace.clone(),
            autoscaler.spec.scale_target_ref.name.clone(),
        ))],
        Object::ResourceSlice(slice) => vec![
            Heading::Serving(slice.spec.node_name.clone()),
            Heading::Pool(slice.spec.driver.clone(), slice.spec.pool.name.clone()),
        ],
        Object::ResourceClaim(claim) => claim
            .allocated_devices()
            .iter()
            .map(|held| Heading::Pool(held.driver.clone(), held.pool.clone()))
            .collect(),
        Object::ReplicaSet(_) | Object::Job(_) => {
            Vec::from_iter(controller_of(object).map(Heading::ControlledBy))
        }
        Object::Event(event) => vec![subject_of(event)],
        _ => Vec::new(),
    }
}

fn of_pod(pod: &Pod) -> Vec<Heading> {
    let key = |name: Str| Key::new(pod.namespace().clone(), name);
    let named = pod
        .spec()
        .resource_claims
        .iter()
        .map(|claim| &claim.resource_claim_name)
        .filter(|name| !name.is_empty());
    let sources = pod.spec().volumes.iter().flat_map(|volume| &volume.persistent_volume_claim);
    chain!(
        pod.is_waiting()
            .then(|| pod.template().owner_names())
            .into_iter()
            .flatten()
            .map(Heading::WaitingUnder),
        pod.labels()
            .iter()
            .take_while(|_| pod.is_waiting())
            .map(|(key, value)| Heading::WaitingWith((key.clone(), value.clone()))),
        sources.map(|source| Heading::Claim(key(source.claim_name.clone()))),
        named.map(|name| Heading::ResourceClaim(key(name.clone())))
    )
    .collect()
}
