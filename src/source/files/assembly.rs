//! Builds a cluster from what was found in dumps, and judges whether it is usable.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::decode::Found;
use super::{Error, Place, Snapshot};
use crate::cluster::{Cluster, Coverage, Delta, Kind, MetricId, Pod, Reading, Sample, Str};

const MOST_WARNINGS: usize = 20;

#[derive(Default)]
pub struct Assembly {
    cluster: Cluster,
    samples: BTreeMap<MetricId, Vec<(Str, Sample)>>,
    latest: Option<Timestamp>,
    warnings: Vec<String>,
    unshown_warnings: usize,
}

impl Assembly {
    pub fn add(&mut self, found: Found) -> Result<(), Error> {
        match found {
            Found::Object(object, time) => {
                self.latest = self.latest.max(time);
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
            Found::ListEnd(kind) => {
                self.cluster.extend(kind.map(|kind| Delta::Covered(kind, Coverage::Complete)));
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

    pub fn finish(mut self) -> Snapshot {
        self.measure(|_| true);
        self.cluster.extend(self.latest.map(Delta::AsOf));
        if self.unshown_warnings > 0 {
            self.warnings.push(format!("{} more objects could not be read", self.unshown_warnings));
        }
        Snapshot { cluster: self.cluster, warnings: self.warnings, recording: None }
    }
}

/// A dump that lacks nodes is refused if its pods show that the cluster has some. If they do not,
/// the cluster may truly have none, and that is then the answer.
pub fn judge(snapshot: &mut Snapshot, source: &Place) -> Result<(), Error> {
    let cluster = &snapshot.cluster;
    let lacks = |kind: &Kind| *cluster.coverage(*kind) == Coverage::NotInDump;
    let remedy = |problem: &str| {
        Error::at(source, format!("{problem}; make a whole snapshot with: {}", Kind::dump_command()))
    };
    let warning = if Kind::all().all(|kind| lacks(&kind)) {
        return Err(remedy("holds no nodes, pods or other objects that podfit reads"));
    } else if lacks(&Kind::Node) && cluster.all::<Pod>().any(|pod| has_seen_nodes(pod)) {
        return Err(remedy("holds pods but no nodes"));
    } else if lacks(&Kind::Node) {
        remedy("holds no nodes, so the cluster is taken to have none")
    } else if lacks(&Kind::Pod) {
        remedy("holds no pods, so every node is taken to be empty")
    } else {
        return Ok(());
    };
    snapshot.warnings.push(warning.to_string());
    Ok(())
}

fn has_seen_nodes(pod: &Pod) -> bool {
    let message = pod.status().condition("PodScheduled").map_or("", |condition| &condition.message);
    (pod.node.is_some() && !pod.is_finished()) || (message.starts_with("0/") && !message.starts_with("0/0 "))
}
