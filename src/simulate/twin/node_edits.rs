//! Nodes that come, change, fail or go, and what that does to their pods.

use itertools::Itertools;

use super::Twin;
use super::tracked::{Holdup, State};
use crate::cluster::api::{Condition, DaemonSet, Node, Taint, TaintEffect, UNREACHABLE_TAINT};
use crate::cluster::{Key, Kind, Str, workload_of};
use crate::merge::{DaemonRules, quota};
use crate::simulate::new_node::NewNode;

impl Twin<'_> {
    pub fn put_nodes(&mut self, nodes: Vec<Node>) {
        let rules = self
            .cluster
            .all::<DaemonSet>()
            .filter(|_| !nodes.is_empty())
            .map(|set| (set.key(), DaemonRules::of(set)));
        let mut rules = rules.collect_vec();
        for node in nodes {
            let old = self.cluster.nodes().find(&node.metadata.name).cloned();
            let differs = |(_, rules): &mut (Key, DaemonRules)| match &old {
                Some(old) if old.node.is_down() == node.is_down() || old.node.is_down() => {
                    (rules.runs_on(&node) && !rules.runs_on(&old.node))
                        || (!rules.stays_on(&node) && rules.stays_on(&old.node))
                }
                // A DaemonSet's pod on a node that goes down is no loss to any other node.
                Some(_) => false,
                None => rules.runs_on(&node),
            };
            for (key, _) in rules.extract_if(.., differs).collect_vec() {
                let id = self.track(Kind::DaemonSet, &key);
                self.touch(id);
            }
            let pods = old.iter().flat_map(|host| &host.pods).filter(|pod| !pod.is_tied_to_node());
            for pod in pods.filter(|pod| node.is_down() || pod.is_terminating()) {
                let id = self.track_owner(pod);
                self.touch(id);
                self.in_motion.insert(id);
                if let Some(replica) = self.workloads[id].set_state(
                    &pod.name,
                    if pod.is_terminating() { State::Terminating } else { State::Failing },
                ) {
                    replica.hold(Holdup::DeadNode(pod.clone()));
                }
            }
            let (name, goes_down) = (node.metadata.name.clone(), node.is_down());
            if old.is_none() {
                self.chooser.forget_nodes();
            }
            self.cluster.put(node);
            if let Some(mut host) = self.cluster.nodes().find(&name).cloned() {
                host.pods.retain(|pod| !(goes_down && pod.is_tied_to_node()));
                self.evict_by_taints(&host);
            }
            self.queue.retry_all();
        }
    }

    /// An outage: the nodes stay listed, as unreachable.
    pub fn lose(&mut self, names: &[Str]) {
        let hosts = names.iter().filter_map(|name| self.cluster.nodes().find(name));
        let mut nodes = hosts.map(|host| Node::clone(&host.node)).collect_vec();
        for node in &mut nodes {
            node.status.conditions =
                vec![Condition { kind: "Ready".into(), status: "Unknown".into(), ..Condition::default() }];
            for effect in [TaintEffect::NoSchedule, TaintEffect::NoExecute] {
                node.set_taint(Taint { key: UNREACHABLE_TAINT.into(), effect, ..Taint::default() });
            }
        }
        self.put_nodes(nodes);
    }

    /// Named `PREFIX-new-1` and so on.
    pub fn add_nodes(&mut self, pattern: &NewNode, prefix: &str, count: usize) {
        let names = (1..).map(|number| Str::from(format!("{prefix}-new-{number}")));
        let names = names.filter(|name| self.cluster.nodes().find(name).is_none()).take(count);
        let (nodes, parts): (Vec<_>, Vec<_>) = names.map(|name| pattern.named(&name)).unzip();
        self.put_nodes(nodes);
        parts.into_iter().flatten().for_each(|part| self.cluster.put(part));
    }

    pub fn remove_nodes(&mut self, names: &[Str]) {
        self.return_to_pools(names);
        for name in names {
            for pod in self.cluster.nodes().find(name).map(|host| host.pods.clone()).unwrap_or_default() {
                if pod.is_tied_to_node() && !self.ids.contains_key(&workload_of(&self.cluster, &pod)) {
                    quota::release(&mut self.cluster, &pod);
                    self.cluster.remove(Kind::Pod, &pod.key());
                } else {
                    let id = self.evict(&pod);
                    self.end(id, &pod.name);
                }
            }
            self.cluster.remove(Kind::Node, &Key::global(name.clone()));
        }
        self.queue.retry_all();
        self.chooser.forget_nodes();
    }
}
