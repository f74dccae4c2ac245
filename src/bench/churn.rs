//! Endless rollouts: running pods give way, one by one, to pods of a new revision.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::cluster::{Cluster, Delta, Kind, Object, Pod, Shared, Template};

pub const UPDATES_PER_SECOND: usize = 500;

pub struct Churn {
    pub cluster: Cluster,
    /// The next to be replaced comes first.
    running: VecDeque<Arc<Pod>>,
    replaced: usize,
}

impl Churn {
    pub fn new(cluster: Cluster) -> Self {
        let running = cluster.all::<Pod>().filter(|pod| pod.node.is_some()).cloned().collect();
        Self { cluster, running, replaced: 0 }
    }

    /// Applies so many updates, and returns them.
    pub fn advance(&mut self, updates: usize) -> Vec<Delta> {
        let mut deltas = Vec::new();
        for _ in 0..updates / 2 {
            let revision = self.replaced / self.running.len().max(1);
            let Some(old) = self.running.pop_front() else { break };
            let mut template = Template::clone(old.template());
            template.labels.insert("pod-template-hash", revision.to_string().into());
            let mut new = Pod::new(Shared::new(template), old.status().clone());
            new.name = format!("{}{:08}", old.template().generate_name, self.replaced).into();
            (new.uid, new.node, new.created) = (old.uid.as_str().into(), old.node.clone(), old.created);
            let new = Arc::new(new);
            deltas.extend([Delta::Remove(Kind::Pod, old.key()), Delta::Put(Object::Pod(new.clone()))]);
            self.running.push_back(new);
            self.replaced += 1;
        }
        self.cluster.extend(deltas.iter().cloned());
        deltas
    }
}
