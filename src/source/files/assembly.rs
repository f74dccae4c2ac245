//! Builds a cluster from what was found in dumps, and judges whether it is usable.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::decode::Found;
use super::extent::{self, Lists};
use super::{Error, Place, Snapshot};
use crate::cluster::{Cluster, Coverage, Delta, Key, Kind, MetricId, Object, Pod, Reading, Sample, Str};

const MOST_WARNINGS: usize = 20;

#[derive(Default)]
pub struct Assembly {
    cluster: Cluster,
    samples: BTreeMap<MetricId, Vec<(Str, Sample)>>,
    latest: Option<Timestamp>,
    lists: Lists,
    kindless: Vec<(Kind, Key, Place)>,
    warnings: Vec<String>,
    unshown_warnings: usize,
}

impl Assembly {
    pub fn add(&mut self, found: Found) -> Result<(), Error> {
        match found {
            Found::Object(object, time) => {
                self.latest = self.latest.max(time);
                if let Object::Pod(pod) = &object {
                    self.lists.add_pod(pod);
                }
                self.cluster.put(object);
            }
            Found::Damage(damage) => {
                self.cluster.apply(Delta::Covered(damage.kind, Coverage::Complete));
                self.cluster.apply(Delta::Damaged(*damage));
            }
            Found::Sample(sample) => {
                let (id, node, sample) = *sample;
                self.latest = self.latest.max(sample.at);
                self.samples.entry(id).or_default().push((node, sample));
            }
            Found::Kindless(kindless) => self.kindless.push(*kindless),
            Found::ListEnd(typed) => {
                if let Some((kind, place)) = typed.as_deref() {
                    self.lists.end(*kind, place);
                    self.cluster.apply(Delta::Covered(*kind, Coverage::Complete));
                }
                // Each list of a custom metric is one reply. Usage may come a node at a time.
                self.measure(|id| matches!(id, MetricId::Custom(_)));
            }
            Found::Warning(warning) if self.warnings.len() < MOST_WARNINGS => self.warnings.push(warning),
            Found::Warning(_) => self.unshown_warnings += 1,
            Found::Failure(error) => return Err(error),
        }
        Ok(())
    }

    fn measure(&mut self, is_whole: impl Fn(&MetricId) -> bool) {
        for (id, samples) in self.samples.extract_if(.., |id, _| is_whole(id)) {
            self.cluster.apply(Delta::Measured(id, Arc::new(Reading::Values(samples.into_iter().collect()))));
        }
    }

    pub fn finish(mut self) -> Result<Snapshot, Error> {
        let mut lost =
            self.kindless.iter().filter(|(kind, key, _)| self.cluster.object(*kind, key).is_none());
        if let Some((kind, key, place)) = lost.next() {
            let problem =
                format!("{key} looks like a {kind} but has no `kind`, so podfit cannot read this dump");
            return Err(Error::at(place, with_next_step(&problem)));
        }
        self.measure(|_| true);
        self.cluster.extend(self.latest.map(Delta::AsOf));
        if self.unshown_warnings > 0 {
            self.warnings.push(format!("{} more objects could not be read", self.unshown_warnings));
        }
        Ok(Snapshot { cluster: self.cluster, warnings: self.warnings, recording: None })
    }

    /// For dumps that stand for a cluster by themselves.
    pub fn finish_as_whole(mut self, source: &Place) -> Result<Snapshot, Error> {
        let lists = std::mem::take(&mut self.lists);
        let mut snapshot = self.finish()?;
        let partial = extent::mark(&mut snapshot.cluster, &lists);
        let lack = judge(&snapshot.cluster).map_err(|problem| Error::at(source, with_next_step(problem)))?;
        snapshot.warnings.extend(lack.map(|lack| format!("{source}: {}", with_next_step(lack))));
        let whole = "`podfit record FILE` saves a whole cluster, as does a dump of all namespaces";
        snapshot.warnings.extend(partial.map(|why| format!("{source}: {why}. {whole}")));
        Ok(snapshot)
    }
}

fn with_next_step(problem: &str) -> String {
    format!("{problem}; make a whole snapshot with `podfit record FILE`, or with: {}", Kind::dump_command())
}

/// A dump that lacks nodes is refused if its pods show that the cluster has some. If they do not,
/// the cluster may truly have none, and that is then the answer.
fn judge(cluster: &Cluster) -> Result<Option<&'static str>, &'static str> {
    let lacks = |kind: Kind| *cluster.coverage(kind) == Coverage::NotInDump;
    if Kind::all().all(lacks) {
        Err("holds no nodes, pods or other objects that podfit reads")
    } else if lacks(Kind::Node) && cluster.all::<Pod>().any(|pod| has_seen_nodes(pod)) {
        Err("holds pods but no nodes")
    } else if lacks(Kind::Node) {
        Ok(Some("holds no nodes, so the cluster is taken to have none"))
    } else {
        Ok(lacks(Kind::Pod).then_some("holds no pods, so every node is taken to be empty"))
    }
}

fn has_seen_nodes(pod: &Pod) -> bool {
    let message = pod.status().condition("PodScheduled").map_or("", |condition| &condition.message);
    (pod.node.is_some() && !pod.is_finished()) || (message.starts_with("0/") && !message.starts_with("0/0 "))
}
