//! All the work of a cluster, by its name, its owner and its queue.

use std::sync::Arc;

use super::api::Workload;
use super::work::Work;
use crate::cluster::{Cluster, Key, Kind, Str};

const BLOCKED: &str = "waiting for all admitted workloads to be in PodsReady";

type Index<K, V> =
    imbl::GenericHashMap<K, V, foldhash::fast::RandomState, imbl::shared_ptr::DefaultSharedPtr>;
type Works = Arc<Vec<Arc<Work>>>;

/// A clone is cheap.
#[derive(Clone, Default)]
pub struct Register {
    works: Index<Key, Arc<Work>>,
    by_owner: Index<(Str, Key), Key>,
    /// By ClusterQueue.
    holding: Index<Str, Works>,
    /// By LocalQueue.
    waiting: Index<Key, Works>,
    /// Resources that admitted work asks for and was not charged for: the manager excludes or transforms them.
    pub uncharged: Vec<Str>,
    /// Work whose pods are not ready, where that is seen to stop all admission.
    pub blocker: Option<Arc<Work>>,
}

impl Register {
    pub fn of(cluster: &Cluster) -> Arc<Self> {
        cluster.derived(&[Workload::KIND, Kind::LimitRange, Kind::RuntimeClass], || {
            let (mut register, mut is_blocking, mut unready) = (Self::default(), false, None);
            for workload in cluster.all::<Workload>() {
                let work = Arc::new(Work::of(cluster, workload));
                is_blocking |=
                    !work.is_finished() && workload.last_word().is_some_and(|said| said.starts_with(BLOCKED));
                if work.is_admitted() && workload.when("PodsReady").is_none() {
                    unready.get_or_insert_with(|| work.clone());
                }
                register.note_uncharged(&work);
                register.put(work);
            }
            Self { blocker: unready.filter(|_| is_blocking), ..register }
        })
    }

    fn note_uncharged(&mut self, work: &Work) {
        let Some(grant) = &work.grant else { return };
        for (resource, _) in work
            .sets
            .iter()
            .filter(|set| set.count > 0)
            .flat_map(|set| set.each.iter())
            .filter(|(_, each)| **each > 0)
        {
            if grant.charges.iter().all(|charge| charge.resource != *resource)
                && !self.uncharged.contains(resource)
            {
                self.uncharged.push(resource.clone());
            }
        }
    }

    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.works.ptr_eq(&other.works)
    }

    pub fn get(&self, key: &Key) -> Option<&Arc<Work>> {
        self.works.get(key)
    }

    pub fn owned_by(&self, kind: &str, owner: &Key) -> Option<&Arc<Work>> {
        self.get(self.by_owner.get(&(Str::from(kind), owner.clone()))?)
    }

    pub fn holding(&self, cluster_queue: &str) -> &[Arc<Work>] {
        self.holding.get(cluster_queue).map_or(&[], |works| works)
    }

    pub fn waiting(&self, local_queue: &Key) -> &[Arc<Work>] {
        self.waiting.get(local_queue).map_or(&[], |works| works)
    }

    /// In no order.
    pub fn all_waiting(&self) -> impl Iterator<Item = &Arc<Work>> {
        self.waiting.values().flat_map(|works| works.iter())
    }

    pub fn put(&mut self, work: Arc<Work>) {
        if self.get(&work.key).is_some_and(|known| Arc::ptr_eq(known, &work)) {
            return;
        }
        self.remove(&work.key);
        if let Some(owner) =
            owner_of(&work).filter(|owner| !work.is_finished() || !self.by_owner.contains_key(owner))
        {
            self.by_owner.insert(owner, work.key.clone());
        }
        if !work.is_finished() {
            self.list_of(&work).push(work.clone());
        }
        self.works.insert(work.key.clone(), work);
    }

    pub fn remove(&mut self, key: &Key) -> Option<Arc<Work>> {
        self.get(key)?;
        let work = self.works.remove(key)?;
        if let Some(owner) = owner_of(&work).filter(|owner| self.by_owner.get(owner) == Some(key)) {
            self.by_owner.remove(&owner);
        }
        self.list_of(&work).retain(|other| other.key != *key);
        self.blocker.take_if(|blocker| blocker.key == *key);
        Some(work)
    }

    fn list_of(&mut self, work: &Work) -> &mut Vec<Arc<Work>> {
        Arc::make_mut(match &work.grant {
            Some(grant) => self.holding.entry(grant.queue.clone()).or_default(),
            None => self.waiting.entry(work.queue_key()).or_default(),
        })
    }
}

fn owner_of(work: &Work) -> Option<(Str, Key)> {
    let (kind, name) = work.owner.clone()?;
    Some((kind, Key::new(work.key.namespace.clone(), name)))
}
