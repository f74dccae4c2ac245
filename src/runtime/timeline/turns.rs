//! Finds the changes that made a pod stop or start fitting.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;

use super::{History, change};
use crate::cluster::{Cluster, Delta, Key, Object, Pod};
use crate::fit::{Fit, Settings};
use crate::merge::{Question, lift};

/// A longer history is looked at in this many strides. A turn that is undone within one is missed.
const MOST_STRIDES: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Turn {
    pub at: Timestamp,
    /// Whether some node fits from then on.
    pub fits: bool,
    /// A whole sentence.
    pub text: String,
}

impl History {
    /// Oldest first. A running pod fits if it could be placed again. Before it was made, it stands for
    /// the pods of its workload, so that the change that broke those is found.
    pub fn turns(&self, pod: &Key, settings: &Settings, until: Timestamp) -> Vec<Turn> {
        let frames = self.frames().take_while(|frame| frame.at <= until).collect_vec();
        let deltas = frames.iter().flat_map(|frame| frame.deltas.iter());
        let made =
            deltas.filter(|_| self.earliest().get::<Pod>(pod).is_none()).find_map(|delta| match delta {
                Delta::Put(Object::Pod(made))
                    if made.name == pod.name && *made.namespace() == pod.namespace =>
                {
                    Some(made.clone())
                }
                _ => None,
            });
        // One with claims of its own could not have been placed before them.
        let stand_in = made.filter(|made| made.controller().is_some() && !made.has_claims_of_its_own());
        let mut search = Search { pod, stand_in, settings, turns: Vec::new() };
        let mut before = search.look(self.earliest().clone());
        for stride in frames.chunks(frames.len().div_ceil(MOST_STRIDES).max(1)) {
            let deltas = stride
                .iter()
                .flat_map(|frame| frame.deltas.iter().map(|delta| (frame.at, delta)))
                .collect_vec();
            let after = search.after(&before, &deltas);
            search.narrow(&before, &deltas, &after);
            before = after;
        }
        search.turns
    }
}

struct Search<'a> {
    pod: &'a Key,
    stand_in: Option<Arc<Pod>>,
    settings: &'a Settings,
    turns: Vec<Turn>,
}

struct Look {
    cluster: Cluster,
    /// `None` while there is no such pod, or the answer is unknown.
    fits: Option<bool>,
}

impl Search<'_> {
    fn look(&self, mut cluster: Cluster) -> Look {
        cluster.assume_release(self.settings.release);
        let fits = cluster
            .get::<Pod>(self.pod)
            .or(self.stand_in.as_ref())
            .filter(|pod| !pod.is_finished())
            .and_then(|pod| {
                let mut without = cluster.clone();
                let pod = lift(&mut without, pod);
                Fit::new(&without, self.settings, &Question::new(pod)).fits_somewhere()
            });
        Look { cluster, fits }
    }

    fn after(&self, before: &Look, deltas: &[(Timestamp, &Delta)]) -> Look {
        let mut cluster = before.cluster.clone();
        cluster.extend(deltas.iter().map(|(_, delta)| Delta::clone(delta)));
        self.look(cluster)
    }

    /// Halves the events until one is left between two different answers.
    fn narrow(&mut self, before: &Look, deltas: &[(Timestamp, &Delta)], after: &Look) {
        match (deltas, before.fits, after.fits) {
            ([(at, delta)], Some(fitted), Some(fits)) if fitted != fits => {
                let turn = if fits { "Started" } else { "Stopped" };
                let text = format!("{turn} fitting: {}.", change::describe(&before.cluster, delta));
                self.turns.push(Turn { at: *at, fits, text });
            }
            ([_, _, ..], fitted, fits) if fitted != fits => {
                let (early, late) = deltas.split_at(deltas.len() / 2);
                let middle = self.after(before, early);
                self.narrow(before, early, &middle);
                self.narrow(&middle, late, after);
            }
            _ => {}
        }
    }
}
