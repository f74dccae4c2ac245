//! Applies events to a cluster, and keeps its indexes up to date.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Cluster, Shelf};
use crate::cluster::api::{Node, Phase};
use crate::cluster::{Coverage, Damage, Delta, Key, Kind, Member, Object, Pod, Release};

impl Cluster {
    pub fn apply(&mut self, delta: Delta) {
        match delta {
            Delta::Put(object) => self.put(object),
            Delta::Remove(kind, key) => self.remove(kind, &key),
            Delta::Damaged(damage) => self.mark_damaged(damage),
            Delta::Replace { kind, objects, damaged, coverage } => {
                self.replace(kind, objects, damaged);
                self.cover(kind, coverage);
            }
            Delta::Covered(kind, coverage) => self.cover(kind, coverage),
            Delta::Measured(id, reading) => {
                Arc::make_mut(&mut self.metrics).push(id, reading);
                self.revision += 1;
            }
            Delta::AsOf(time) => {
                self.as_of = Some(time);
                if !self.attached.is_empty() {
                    Arc::make_mut(&mut self.attached).values_mut().for_each(|other| other.as_of = Some(time));
                }
            }
            Delta::Outage(outage) => {
                self.revision += u64::from(self.outage != outage);
                self.outage = outage;
            }
            Delta::Attached(name, deltas) => {
                let fresh = || Self { as_of: self.as_of, ..Self::default() };
                Arc::make_mut(&mut self.attached).entry(name).or_insert_with(fresh).extend(deltas);
                self.revision += 1;
            }
            Delta::Version(version) => {
                self.signs.server = Release::find(&version);
                self.version = Some(version);
            }
            Delta::FieldSet(set) => self.field_set = self.field_set.min(set),
        }
    }

    /// Puts a release in the place of the one that the cluster shows.
    pub fn assume_release(&mut self, release: Option<Release>) {
        self.signs.assumed = release;
    }

    pub fn put(&mut self, object: impl Into<Object>) {
        let object = object.into();
        let (kind, key) = (object.kind(), object.key());
        if matches!(&object, Object::Event(event) if !event.is_telling())
            || !kind.row().covers(&key.namespace, &key.name)
        {
            return;
        }
        let shelf = Arc::make_mut(&mut self.shelves).of_mut(kind);
        let old = match shelf.objects.insert(object.clone()) {
            Some(old) if old == object => {
                // The indexes know a pod by its address.
                shelf.objects.insert(old);
                return;
            }
            old => old,
        };
        self.revision += 1;
        shelf.revision = self.revision;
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
        if shelf.objects.get(key).is_none() && !shelf.damaged.contains_key(key) {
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
            for key in old.objects.iter().map(Object::key).chain(old.damaged.keys().cloned()) {
                if !listed.contains(&key) {
                    self.remove(kind, &key);
                }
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
        let shelf = Arc::make_mut(&mut self.shelves).of_mut(kind);
        shelf.revision = self.revision;
        shelf
    }

    fn index(&mut self, key: Key, object: Object) {
        self.signs.note(&object);
        self.filing.add(&object);
        match object {
            Object::Node(node) => Arc::make_mut(&mut self.nodes).put(node),
            Object::Pod(pod) => self.index_pod(key, pod),
            Object::VolumeAttachment(attachment) => Arc::make_mut(&mut self.nodes)
                .annotate(&attachment.spec.node_name.clone(), |host| host.attachments.push(attachment)),
            Object::CsiNode(drivers) => {
                Arc::make_mut(&mut self.nodes).annotate(&key.name, |host| host.csi_node = Some(drivers))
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
        if is_unsettled(&pod) {
            self.unsettled.insert(key, pod.clone());
        }
        if !pod.is_finished() {
            let node = Arc::make_mut(&mut self.nodes).add_pod(node, &pod);
            self.cohorts.add(Member { node, pod });
        }
    }

    fn unindex(&mut self, key: &Key, object: &Object) {
        self.filing.remove(object);
        match object {
            Object::Pod(pod) => self.unindex_pod(key, pod),
            Object::VolumeAttachment(attachment) => Arc::make_mut(&mut self.nodes)
                .annotate(&attachment.spec.node_name, |host| {
                    host.attachments.retain(|other| other.metadata.name != key.name)
                }),
            Object::CsiNode(_) => {
                Arc::make_mut(&mut self.nodes).annotate(&key.name, |host| host.csi_node = None)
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
        if is_unsettled(pod) {
            self.unsettled.remove(key);
        }
        if !pod.is_finished() {
            Arc::make_mut(&mut self.nodes).remove_pod(node, pod);
            self.cohorts.remove(pod);
        }
    }
}

fn is_unsettled(pod: &Pod) -> bool {
    let status = pod.status();
    match status.phase {
        Phase::Succeeded => false,
        Phase::Failed => !status.reason.is_empty(),
        _ => !pod.is_ready() || status.condition("PodResizePending").is_some(),
    }
}

impl Extend<Delta> for Cluster {
    fn extend<I: IntoIterator<Item = Delta>>(&mut self, deltas: I) {
        deltas.into_iter().for_each(|delta| self.apply(delta));
    }
}

impl FromIterator<Delta> for Cluster {
    fn from_iter<I: IntoIterator<Item = Delta>>(deltas: I) -> Self {
        let mut cluster = Self::default();
        cluster.extend(deltas);
        cluster
    }
}
