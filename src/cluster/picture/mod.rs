//! The cluster itself: its objects and indexes, and what is not known of it.

mod by_key;
mod change;
mod filing;
mod memos;
mod shelves;

use std::collections::BTreeMap;
use std::sync::Arc;

use imbl::OrdMap;
use itertools::Either;
use jiff::Timestamp;

use super::api::{Event, Service};
use super::cohorts::Cohorts;
use super::release_signs::ReleaseSigns;
use super::{
    Cohort, Coverage, Damage, FIELD_SET, Field, FieldSet, Gap, GapCause, Key, Kind, LabelSelector, Metrics,
    Nodes, Object, Outage, Pod, Release, ReleaseSource, Shape, Stored, Str, is_identity_label,
};
use filing::Filing;
pub use filing::Heading;
pub use memos::Mark;
use memos::Memos;
use shelves::{Shelf, Shelves};

type PodsByKey = OrdMap<Key, Arc<Pod>>;

/// A clone shares everything with its original until one of them changes.
#[derive(Clone, Debug)]
pub struct Cluster {
    shelves: Arc<Shelves>,
    nodes: Arc<Nodes>,
    cohorts: Cohorts,
    waiting: PodsByKey,
    nominated: PodsByKey,
    unsettled: PodsByKey,
    filing: Filing,
    memos: Memos,
    metrics: Arc<Metrics>,
    as_of: Option<Timestamp>,
    version: Option<Str>,
    signs: ReleaseSigns,
    field_set: FieldSet,
    outage: Option<Outage>,
    attached: Arc<BTreeMap<Str, Cluster>>,
    revision: u64,
}

impl Default for Cluster {
    fn default() -> Self {
        Self {
            shelves: Arc::default(),
            nodes: Arc::default(),
            cohorts: Cohorts::default(),
            waiting: OrdMap::new(),
            nominated: OrdMap::new(),
            unsettled: OrdMap::new(),
            filing: Filing::default(),
            memos: Memos::default(),
            metrics: Arc::default(),
            as_of: None,
            version: None,
            signs: ReleaseSigns::default(),
            field_set: FIELD_SET,
            outage: None,
            attached: Arc::default(),
            revision: 0,
        }
    }
}

/// Looking things up.
impl Cluster {
    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    pub fn object(&self, kind: Kind, key: &Key) -> Option<&Object> {
        self.shelf(kind).objects.get(key)
    }

    /// In the order of their keys.
    pub fn objects(&self, kind: Kind) -> impl ExactSizeIterator<Item = &Object> {
        self.shelf(kind).objects.iter()
    }

    /// `None` also where the object may exist unseen; [`Self::find`] tells the two apart.
    pub fn get<T: Stored>(&self, key: &Key) -> Option<&Arc<T>> {
        self.object(T::KIND, key).and_then(T::within)
    }

    /// The object, the certainty that there is none, or why that cannot be known.
    pub fn find<T: Stored>(&self, key: &Key) -> Result<Option<&Arc<T>>, Gap> {
        if let Some(object) = self.get(key) {
            return Ok(Some(object));
        }
        let damage = self.shelf(T::KIND).damaged.get(key).map(Damage::gap);
        damage.or_else(|| self.coverage_gap(T::KIND, Some(&key.namespace))).map_or(Ok(None), Err)
    }

    /// In the order of their keys.
    pub fn all<T: Stored>(&self) -> impl Iterator<Item = &Arc<T>> {
        self.objects(T::KIND).filter_map(T::within)
    }

    pub fn in_namespace<T: Stored>(&self, namespace: &Str) -> impl Iterator<Item = &Arc<T>> + use<'_, T> {
        self.objects_in(T::KIND, namespace).filter_map(T::within)
    }

    pub fn objects_in(&self, kind: Kind, namespace: &Str) -> impl Iterator<Item = &Object> + use<'_> {
        self.shelf(kind).objects.in_namespace(namespace.clone())
    }

    pub fn has_pods_in(&self, namespace: &Str) -> bool {
        self.in_namespace::<Pod>(namespace).next().is_some()
    }

    /// The pods that have no node and have not ended.
    pub fn waiting_pods(&self) -> impl ExactSizeIterator<Item = &Arc<Pod>> {
        self.waiting.values()
    }

    pub fn waiting_pods_in(&self, namespace: &Str) -> impl Iterator<Item = &Arc<Pod>> + use<'_> {
        within(&self.waiting, namespace.clone())
    }

    pub fn waiting_matching<'a>(
        &'a self,
        namespace: &Str,
        selector: &'a LabelSelector,
    ) -> impl Iterator<Item = &'a Arc<Pod>> + use<'a> {
        let candidates = match selector.telling_label() {
            Some(label) => Either::Left(self.filed::<Pod>(&Heading::WaitingWith(label))),
            None => Either::Right(self.waiting_pods_in(namespace)),
        };
        let namespace = namespace.clone();
        candidates.filter(move |pod| *pod.namespace() == namespace && selector.matches(pod.labels()))
    }

    pub fn unsettled_pods_in(&self, namespace: &Str) -> impl Iterator<Item = &Arc<Pod>> + use<'_> {
        within(&self.unsettled, namespace.clone())
    }

    /// The ReplicaSets and Jobs whose controller has this name.
    pub fn controlled_by(&self, owner: &Key) -> impl Iterator<Item = &Object> + use<'_> {
        self.filing.controlled_by(owner.clone())
    }

    /// The cohorts whose controller has this name, or is a ReplicaSet that is named after it.
    pub fn cohorts_under(&self, owner: &Key) -> impl Iterator<Item = Cohort<'_>> + use<'_> {
        self.cohorts.under(owner)
    }

    /// The waiting pods for which preemption has picked a node.
    pub fn nominated_pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.nominated.values()
    }

    /// The pods with a node that are not ready, are being resized, or were turned out by their kubelet.
    pub fn unsettled_pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.unsettled.values()
    }

    pub fn cohorts(&self) -> impl Iterator<Item = Cohort<'_>> {
        self.cohorts.all()
    }

    /// The cohorts that a selector matches, in one namespace or in all.
    pub fn cohorts_matching<'a>(
        &'a self,
        namespace: Option<&'a str>,
        selector: &'a LabelSelector,
    ) -> impl Iterator<Item = Cohort<'a>> {
        self.cohorts.matching(namespace, selector)
    }

    /// The cohorts with pod affinity or anti-affinity that may concern this pod.
    pub fn cohorts_with_terms_on(&self, pod: &Pod) -> Vec<Cohort<'_>> {
        self.cohorts.with_terms_on(pod)
    }

    /// In the order of their keys.
    pub fn filed<T: Stored>(&self, heading: &Heading) -> impl Iterator<Item = &Arc<T>> + use<'_, T> {
        self.filing.under(heading)
    }

    /// The Services or budgets whose selector may match a pod.
    pub fn selecting<'a, T: Stored>(&'a self, pod: &'a Pod) -> impl Iterator<Item = &'a Arc<T>> {
        let labels = pod.labels().iter().map(|(key, value)| Some((key.clone(), value.clone()))).chain([None]);
        let has_any = !self.shelf(T::KIND).objects.is_empty();
        labels
            .take_while(move |_| has_any)
            .flat_map(|label| self.filed(&Heading::Selecting(pod.namespace().clone(), label)))
    }

    /// Equal for pods to which the same rules apply here, and which other pods' rules treat alike.
    pub fn shape_of(&self, pod: &Pod) -> Shape {
        let is_singled_out = || {
            let mut services =
                self.selecting::<Service>(pod).flat_map(|service| service.spec.selector.keys());
            self.cohorts.names_identity() || services.any(|key| is_identity_label(key))
        };
        pod.shape(pod.has_rules_of_its_own() || (pod.has_identity() && is_singled_out()))
    }

    pub fn mark(&self, kind: Kind) -> Mark {
        Mark(self.shelf(kind).objects.clone())
    }

    pub fn memos(&self) -> &Memos {
        &self.memos
    }

    pub fn events_about(&self, kind: Kind, key: &Key) -> impl Iterator<Item = &Arc<Event>> + use<'_> {
        self.filing.events_about(Str::new_static(kind.name()), key.clone())
    }

    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    pub fn as_of(&self) -> Option<Timestamp> {
        self.as_of
    }

    pub fn version(&self) -> Option<&Str> {
        self.version.as_ref()
    }

    /// The other clusters that a recording holds beside this one.
    pub fn attached(&self) -> impl Iterator<Item = (&Str, &Self)> {
        self.attached.iter()
    }

    /// The release whose scheduler and API server the answers follow.
    pub fn release(&self) -> Release {
        self.signs.release().0
    }

    pub fn release_source(&self) -> ReleaseSource {
        self.signs.release().1
    }

    /// Grows with each change but the passing of time.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The revision at which a kind last changed.
    pub fn revision_of(&self, kind: Kind) -> u64 {
        self.shelf(kind).revision
    }

    /// An index that `build` works out from the objects of these kinds alone, and that is kept until
    /// one of them changes. A type has one list of kinds, and holds no `Cluster`.
    pub fn derived<T: Send + Sync + 'static>(&self, kinds: &[Kind], build: impl Fn() -> T) -> Arc<T> {
        self.memos.derive(kinds.iter().map(|kind| self.mark(*kind)).collect(), build)
    }

    /// The pods that have not ended, by what their template says. Those for which it says nothing are left out.
    pub fn pods_by<K: Eq + std::hash::Hash>(
        &self,
        key: impl Fn(&super::Template) -> Option<K>,
    ) -> foldhash::HashMap<K, Vec<Arc<Pod>>> {
        let mut groups = foldhash::HashMap::<K, Vec<_>>::default();
        for (key, cohort) in self.cohorts().filter_map(|cohort| Some((key(cohort.template)?, cohort))) {
            groups.entry(key).or_default().extend(cohort.members.iter().map(|member| member.pod.clone()));
        }
        for (key, pod) in self.waiting_pods().filter_map(|pod| Some((key(pod.template())?, pod))) {
            groups.entry(key).or_default().push(pod.clone());
        }
        groups.values_mut().for_each(|pods| pods.sort_by(|a, b| a.name.cmp(&b.name)));
        groups
    }

    fn shelf(&self, kind: Kind) -> &Shelf {
        self.shelves.of(kind)
    }
}

/// What is not known.
impl Cluster {
    pub fn coverage(&self, kind: Kind) -> &Coverage {
        &self.shelf(kind).coverage
    }

    pub fn outage(&self) -> Option<&Outage> {
        self.outage.as_ref()
    }

    pub fn field_set(&self) -> FieldSet {
        self.field_set
    }

    /// Why a field may be set though it reads as empty: the picture is from an older recording.
    pub fn field_gap(&self, field: Field) -> Option<Gap> {
        (self.field_set < field.since())
            .then(|| Gap { kind: field.kind(), cause: GapCause::FieldNotRecorded(field) })
    }

    pub fn damaged(&self, kind: Kind) -> impl Iterator<Item = &Damage> {
        self.shelf(kind).damaged.values()
    }

    pub fn all_damaged(&self) -> impl Iterator<Item = &Damage> {
        self.shelves.iter().flat_map(|shelf| shelf.damaged.values())
    }

    /// Why the objects of a kind, in one namespace or in all, could not be listed.
    pub fn coverage_gap(&self, kind: Kind, namespace: Option<&str>) -> Option<Gap> {
        self.coverage(kind).gap(namespace).map(|cause| Gap { kind, cause })
    }

    /// As [`Self::coverage_gap`], and counting unreadable objects too. Of pods, only those that
    /// hold room on a node count.
    pub fn gap(&self, kind: Kind, namespace: Option<&str>) -> Option<Gap> {
        let matters = |damage: &&Damage| {
            namespace.is_none_or(|name| damage.key.namespace == name)
                && (kind != Kind::Pod || damage.node.is_some())
        };
        self.coverage_gap(kind, namespace).or_else(|| self.damaged(kind).find(matters).map(Damage::gap))
    }
}

fn within(pods: &PodsByKey, namespace: Str) -> impl Iterator<Item = &Arc<Pod>> {
    let from_first = pods.range(Key::new(namespace.clone(), "")..);
    from_first.take_while(move |(key, _)| key.namespace == namespace).map(|(_, pod)| pod)
}
