//! Makes the changes of a what-if in the twin.

use foldhash::HashSet;
use itertools::Itertools;

use super::caveat::Caveat;
use super::change::{Change, Departure, Pick};
use super::new_node::NewNode;
use super::twin::Twin;
use crate::cluster::api::{Node, Taint, TaintEffect};
use crate::cluster::near_miss::{likely_node, likely_requirement};
use crate::cluster::{Cluster, Key, Kind, Object, Requirement, Str, ZONE_LABEL, pods_of};
use crate::merge::same_template;

/// What a change names, and this cluster lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mistake {
    /// With what may have been meant.
    Nodes(Pick, Option<String>),
    Taint(Pick, Str),
    /// With the namespaces that have one of that name.
    Workload(Kind, Key, Vec<Str>),
}

/// A twin with changes made, and nothing played yet.
pub(super) struct Staging<'a> {
    pub twin: Twin<'a>,
    /// DaemonSet and static pods on nodes that have departed.
    pub staying: usize,
    /// The nodes of an upgrade.
    pub rolled: usize,
    /// Relabelled nodes and changed classes, whose pods may now be out of place.
    pub relabelled: Vec<Str>,
    pub classes: Vec<Str>,
    departed: HashSet<Str>,
}

impl<'a> Staging<'a> {
    pub fn new(twin: Twin<'a>) -> Self {
        Self {
            twin,
            staying: 0,
            rolled: 0,
            relabelled: Vec::new(),
            classes: Vec::new(),
            departed: HashSet::default(),
        }
    }

    /// `original` still has the nodes that earlier changes removed.
    pub fn make(&mut self, change: &Change, original: &Cluster) -> Result<(), Mistake> {
        match change {
            Change::Depart(how, nodes) => {
                if let (Departure::Outage, Pick::Labelled(labels)) = (how, nodes) {
                    labels
                        .get(ZONE_LABEL)
                        .filter(|_| labels.len() == 1)
                        .inspect(|zone| self.twin.close_zone(zone));
                }
                self.depart(*how, self.pick(nodes)?)
            }
            Change::AddNodes { like, count } => {
                let candidates = [original, self.twin.cluster()].into_iter().find_map(|cluster| {
                    let host = like.hosts(cluster).into_iter().min_by_key(|host| host.node.is_down())?;
                    Some((NewNode::like(cluster, host), host.name().clone()))
                });
                let (pattern, name) = candidates.ok_or_else(|| self.no_such(like))?;
                self.twin.add_nodes(&pattern, &name, *count);
            }
            Change::Label { nodes, key, value } => {
                let nodes = self.pick(nodes)?;
                self.relabelled.extend(nodes.iter().map(|node| node.metadata.name.clone()));
                self.edit(nodes, |node| match value {
                    Some(value) => node.metadata.labels.insert(key.clone(), value.clone()),
                    None => drop(node.metadata.labels.remove(key)),
                });
            }
            Change::Taint { nodes, taint } => {
                self.edit(self.pick(nodes)?, |node| node.set_taint(taint.clone()))
            }
            Change::Untaint { nodes, key, effect } => {
                let goes = |taint: &Taint| {
                    taint.key == *key && (*effect == TaintEffect::Unset || taint.effect == *effect)
                };
                let tainted = self
                    .pick(nodes)?
                    .into_iter()
                    .filter(|node| node.spec.taints.iter().any(goes))
                    .collect_vec();
                if tainted.is_empty() {
                    return Err(Mistake::Taint(nodes.clone(), key.clone()));
                }
                self.edit(tainted, |node| node.spec.taints.retain(|taint| !goes(taint)));
            }
            Change::Scale { kind, workload, replicas } => {
                let scaled = self
                    .find(*kind, workload)?
                    .with_workload(|found| found.spec.replicas = i32::try_from(*replicas).ok());
                self.twin.put(scaled);
            }
            Change::Roll { nodes, surge } => {
                let names = self.pick(nodes)?.into_iter().map(|node| node.metadata.name).collect_vec();
                self.rolled += names.len();
                self.twin.roll(&names, *surge);
            }
            Change::Fix(deed) => (deed.make)(&mut self.twin),
            Change::Restart { kind, workload } => self.twin.restart(&self.find(*kind, workload)?.clone()),
            Change::DeletePods { kind, workload } => {
                let pods = pods_of(self.twin.cluster(), *kind, &self.find(*kind, workload)?.key());
                pods.iter()
                    .filter(|pod| pod.is_ready())
                    .for_each(|pod| self.twin.remove(Kind::Pod, &pod.key()));
            }
            Change::Apply { objects, unplayed, .. } => {
                let classes = objects.iter().filter(|object| object.kind() == Kind::SchedulingClass);
                self.classes.extend(classes.map(|class| class.key().name));
                for object in objects {
                    if keeps_its_template(self.twin.cluster(), object) {
                        self.twin.note(Caveat::SeemsUnchanged(object.key().name));
                    }
                }
                self.twin.apply(objects);
                unplayed.iter().for_each(|name| self.twin.note(Caveat::Unplayed(name.clone())));
            }
        }
        Ok(())
    }

    fn edit(&mut self, mut nodes: Vec<Node>, edit: impl Fn(&mut Node)) {
        nodes.iter_mut().for_each(edit);
        self.twin.put_nodes(nodes);
    }

    fn pick(&self, pick: &Pick) -> Result<Vec<Node>, Mistake> {
        let nodes =
            pick.hosts(self.twin.cluster()).into_iter().map(|host| Node::clone(&host.node)).collect_vec();
        if nodes.is_empty() { Err(self.no_such(pick)) } else { Ok(nodes) }
    }

    fn no_such(&self, pick: &Pick) -> Mistake {
        let nodes = self.twin.cluster().nodes();
        let likely = match pick {
            Pick::Node(name) => likely_node(nodes, name).map(String::from),
            Pick::Labelled(labels) => labels.iter().find_map(|(key, value)| {
                likely_requirement(nodes, &Requirement::equals(key, value)).map(|likely| likely.to_string())
            }),
        };
        Mistake::Nodes(pick.clone(), likely)
    }

    fn depart(&mut self, how: Departure, nodes: Vec<Node>) {
        let names = nodes.iter().map(|node| node.metadata.name.clone()).collect_vec();
        let first_time = names.iter().filter(|name| self.departed.insert((*name).clone()));
        let pods =
            first_time.filter_map(|name| self.twin.cluster().nodes().find(name)).flat_map(|host| &host.pods);
        self.staying += pods.filter(|pod| pod.is_tied_to_node()).count();
        match how {
            Departure::Drain => self.twin.drain(&names),
            Departure::Removal => self.twin.remove_nodes(&names),
            Departure::Outage => self.twin.lose(&names),
        }
    }

    /// Without a namespace, the only workload of its name.
    fn find(&self, kind: Kind, key: &Key) -> Result<&Object, Mistake> {
        let namesakes =
            self.twin.cluster().objects(kind).filter(|object| object.key().name == key.name).collect_vec();
        let meant =
            namesakes.iter().copied().filter(|object| key.namespace.is_empty() || object.key() == *key);
        let namespaces = || namesakes.iter().map(|object| object.key().namespace).collect();
        meant.exactly_one().map_err(|_| Mistake::Workload(kind, key.clone(), namespaces()))
    }
}

fn keeps_its_template(cluster: &Cluster, written: &Object) -> bool {
    let stored = cluster.object(written.kind(), &written.key()).and_then(Object::workload);
    !matches!(written.kind(), Kind::Job | Kind::CronJob)
        && stored
            .zip(written.workload())
            .is_some_and(|(old, new)| same_template(old.template(), new.template()))
}
