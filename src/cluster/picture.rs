//! The cluster itself: its objects, and the indexes that events keep up to date.

use std::sync::Arc;

use foldhash::HashSet;
use imbl::OrdMap;
use jiff::Timestamp;

use super::api::{Node, Phase, Report};
use super::cohorts::Cohorts;
use super::{
    Cohort, Coverage, Damage, Event, FastMap, Gap, Key, Kind, LabelSelector, Member, Metrics, Nodes, Object,
    Pod, Stored, Str,
};

#[derive(Clone, Debug, Default)]
struct Shelf {
    objects: OrdMap<Key, Object>,
    damaged: OrdMap<Key, Damage>,
    coverage: Coverage,
    revision: u64,
}

type PodsByKey = OrdMap<Key, Arc<Pod>>;

/// A clone shares everything with its original until one of them changes.
#[derive(Clone, Debug)]
pub struct Cluster {
    shelves: Arc<Vec<Shelf>>,
    nodes: Arc<Nodes>,
    cohorts: Cohorts,
    waiting: PodsByKey,
    nominated: PodsByKey,
    unstarted: PodsByKey,
    reports: FastMap<(Str, Key), OrdMap<Key, Arc<Report>>>,
    metrics: Arc<Metrics>,
    as_of: Option<Timestamp>,
    version: Option<Str>,
    revision: u64,
}

impl Default for Cluster {
    fn default() -> Self {
        Self {
            shelves: Arc::new(vec![Shelf::default(); Kind::ALL.len()]),
            nodes: Arc::default(),
            cohorts: Cohorts::default(),
            waiting: OrdMap::new(),
            nominated: OrdMap::new(),
            unstarted: OrdMap::new(),
            reports: FastMap::default(),
            metrics: Arc::default(),
            as_of: None,
            version: None,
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
        self.shelf(kind).objects.values()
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
        let namespace = namespace.clone();
        let from_first = self.shelf(T::KIND).objects.range(Key::new(namespace.clone(), "")..);
        from_first
            .take_while(move |(key, _)| key.namespace == namespace)
            .filter_map(|(_, object)| T::within(object))
    }

    /// The pods that have no node and have not ended.
    pub fn waiting_pods(&self) -> impl ExactSizeIterator<Item = &Arc<Pod>> {
        self.waiting.values()
    }

    /// The waiting pods for which preemption has picked a node.
    pub fn nominated_pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.nominated.values()
    }

    /// The pods that have a node, but are still pending there or were failed by its kubelet.
    pub fn unstarted_pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.unstarted.values()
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

    /// The cohorts that have pod affinity or anti-affinity of their own.
    pub fn cohorts_with_pod_terms(&self) -> impl Iterator<Item = Cohort<'_>> {
        self.cohorts.with_pod_terms()
    }

    pub fn reports_about(&self, kind: Kind, key: &Key) -> impl Iterator<Item = &Arc<Report>> + use<'_> {
        self.reports.get(&(Str::new_static(kind.name()), key.clone())).into_iter().flat_map(OrdMap::values)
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

    /// Grows with each change but the passing of time.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The revision at which a kind last changed.
    pub fn revision_of(&self, kind: Kind) -> u64 {
        self.shelf(kind).revision
    }

    fn shelf(&self, kind: Kind) -> &Shelf {
        &self.shelves[kind as usize]
    }
}

/// What is not known.
impl Cluster {
    pub fn coverage(&self, kind: Kind) -> &Coverage {
        &self.shelf(kind).coverage
    }

    pub fn damaged(&self, kind: Kind) -> impl Iterator<Item = &Damage> {
        self.shelf(kind).damaged.values()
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

/// Changing it.
impl Cluster {
    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Put(object) => self.put(object),
            Event::Remove(kind, key) => self.remove(kind, &key),
            Event::Damaged(damage) => self.mark_damaged(damage),
            Event::Replace { kind, objects, damaged, coverage } => {
                self.replace(kind, objects, damaged);
                self.cover(kind, coverage);
            }
            Event::Covered(kind, coverage) => self.cover(kind, coverage),
            Event::Measured(id, reading) => {
                Arc::make_mut(&mut self.metrics).push(id, reading);
                self.revision += 1;
            }
            Event::AsOf(time) => self.as_of = Some(time),
            Event::Version(version) => self.version = Some(version),
        }
    }

    pub fn put(&mut self, object: impl Into<Object>) {
        let object = object.into();
        let (kind, key) = (object.kind(), object.key());
        if matches!(&object, Object::Report(report) if !report.is_telling()) {
            return;
        }
        let shelf = &mut Arc::make_mut(&mut self.shelves)[kind as usize];
        let old = match shelf.objects.insert(key.clone(), object.clone()) {
            Some(old) if old == object => {
                // The indexes know a pod by its address.
                shelf.objects.insert(key, old);
                return;
            }
            old => old,
        };
        let shelf = self.changing(kind);
        if !shelf.damaged.is_empty() {
            shelf.damaged.remove(&key);
        }
        if shelf.coverage == Coverage::NotInDump {
            shelf.coverage = Coverage::Complete;
        }
        if let Some(old) = old.filter(|_| kind != Kind::Node) {
            self.unindex(&key, &old);
        }
        self.index(key, object);
    }

    pub fn remove(&mut self, kind: Kind, key: &Key) {
        let shelf = self.shelf(kind);
        if !shelf.objects.contains_key(key) && !shelf.damaged.contains_key(key) {
            return;
        }
        let shelf = self.changing(kind);
        shelf.damaged.remove(key);
        if let Some(old) = shelf.objects.remove(key) {
            self.unindex(key, &old);
        }
        if kind == Kind::Node {
            Arc::make_mut(&mut self.nodes).remove(&key.name);
        }
    }

    /// An unreadable node stays among the nodes, with only its name, so that it is reported.
    fn mark_damaged(&mut self, damage: Damage) {
        self.remove(damage.kind, &damage.key);
        if damage.kind == Kind::Node {
            let mut node = Node::default();
            node.metadata.name = damage.key.name.clone();
            Arc::make_mut(&mut self.nodes).put(Arc::new(node));
        }
        self.changing(damage.kind).damaged.insert(damage.key.clone(), damage);
    }

    fn replace(&mut self, kind: Kind, objects: Vec<Object>, damaged: Vec<Damage>) {
        let old = self.shelf(kind).clone();
        if !old.objects.is_empty() || !old.damaged.is_empty() {
            let listed: HashSet<Key> = objects.iter().map(Object::key).collect();
            for key in old.objects.keys().chain(old.damaged.keys()).filter(|key| !listed.contains(key)) {
                self.remove(kind, key);
            }
        }
        objects.into_iter().for_each(|object| self.put(object));
        damaged.into_iter().for_each(|damage| self.mark_damaged(damage));
    }

    fn cover(&mut self, kind: Kind, coverage: Coverage) {
        if *self.coverage(kind) != coverage {
            self.changing(kind).coverage = coverage;
        }
    }

    fn changing(&mut self, kind: Kind) -> &mut Shelf {
        self.revision += 1;
        let shelf = &mut Arc::make_mut(&mut self.shelves)[kind as usize];
        shelf.revision = self.revision;
        shelf
    }

    fn index(&mut self, key: Key, object: Object) {
        match object {
            Object::Node(node) => Arc::make_mut(&mut self.nodes).put(node),
            Object::Pod(pod) => self.index_pod(key, pod),
            Object::Report(report) => {
                self.reports.entry(subject_of(&report)).or_default().insert(key, report);
            }
            _ => {}
        }
    }

    fn index_pod(&mut self, key: Key, pod: Arc<Pod>) {
        let Some(node) = &pod.node else {
            if pod.is_waiting() {
                if pod.nominated_node().is_some() {
                    self.nominated.insert(key.clone(), pod.clone());
                }
                self.waiting.insert(key, pod);
            }
            return;
        };
        if is_unstarted(&pod) {
            self.unstarted.insert(key, pod.clone());
        }
        if !pod.is_finished() {
            let node = Arc::make_mut(&mut self.nodes).add_pod(node, &pod);
            self.cohorts.add(Member { node, pod });
        }
    }

    fn unindex(&mut self, key: &Key, object: &Object) {
        match object {
            Object::Pod(pod) => self.unindex_pod(key, pod),
            Object::Report(report) => {
                let subject = subject_of(report);
                let Some(reports) = self.reports.get_mut(&subject) else { return };
                reports.remove(key);
                if reports.is_empty() {
                    self.reports.remove(&subject);
                }
            }
            _ => {}
        }
    }

    fn unindex_pod(&mut self, key: &Key, pod: &Arc<Pod>) {
        let Some(node) = &pod.node else {
            self.waiting.remove(key);
            self.nominated.remove(key);
            return;
        };
        if is_unstarted(pod) {
            self.unstarted.remove(key);
        }
        if !pod.is_finished() {
            Arc::make_mut(&mut self.nodes).remove_pod(node, pod);
            self.cohorts.remove(pod);
        }
    }
}

fn is_unstarted(pod: &Pod) -> bool {
    let status = pod.status();
    status.phase == Phase::Pending || (status.phase == Phase::Failed && !status.reason.is_empty())
}

fn subject_of(report: &Report) -> (Str, Key) {
    let object = &report.involved_object;
    (object.kind.clone(), Key::new(object.namespace.clone(), object.name.clone()))
}

impl Extend<Event> for Cluster {
    fn extend<I: IntoIterator<Item = Event>>(&mut self, events: I) {
        events.into_iter().for_each(|event| self.apply(event));
    }
}

impl FromIterator<Event> for Cluster {
    fn from_iter<I: IntoIterator<Item = Event>>(events: I) -> Self {
        let mut cluster = Self::default();
        cluster.extend(events);
        cluster
    }
}
