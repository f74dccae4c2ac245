//! What happened to a cluster, in stretches that each start from a whole picture.

use std::path::Path;
use std::sync::Arc;

use imbl::Vector;
use jiff::{SignedDuration, Timestamp};

use crate::cluster::{Cluster, Coverage, Delta, Kind, Reading};
use crate::source::recording::{self, Frame, Privacy, Writer, apply_changes};

/// So many samples of a metric take about the memory of one changed pod.
const SAMPLES_PER_EVENT: usize = 64;

/// How much a stretch takes before the next one starts.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub weight: usize,
    pub length: SignedDuration,
}

#[derive(Debug)]
struct Entry {
    frame: Frame,
    pending: usize,
}

#[derive(Clone, Debug)]
struct Stretch {
    start: Timestamp,
    cluster: Cluster,
    entries: Vector<Arc<Entry>>,
    weight: usize,
}

/// A clone is cheap.
#[derive(Clone, Debug)]
pub struct History {
    closed: Vec<Stretch>,
    open: Stretch,
    latest: Cluster,
    end: Timestamp,
}

pub(super) fn weight(deltas: &[Delta]) -> usize {
    let samples = |reading: &Reading| if let Reading::Values(samples) = reading { samples.len() } else { 0 };
    let extra = |delta: &Delta| {
        if let Delta::Measured(_, reading) = delta { samples(reading) / SAMPLES_PER_EVENT } else { 0 }
    };
    deltas.len() + deltas.iter().map(extra).sum::<usize>()
}

impl Stretch {
    fn new(start: Timestamp, cluster: Cluster) -> Self {
        Self { start, cluster, entries: Vector::new(), weight: 0 }
    }
}

impl History {
    pub(super) fn new(mut cluster: Cluster, now: Timestamp) -> Self {
        cluster.apply(Delta::AsOf(now));
        Self { closed: Vec::new(), open: Stretch::new(now, cluster.clone()), latest: cluster, end: now }
    }

    pub(super) fn push(&mut self, at: Timestamp, deltas: Vec<Delta>, most: Size) {
        // Each entry gets a time of its own, even if the clock stalls or goes back.
        let at = at.max(self.end.checked_add(SignedDuration::from_nanos(1)).unwrap_or(self.end));
        if [Kind::Node, Kind::Pod].iter().any(|kind| *self.latest.coverage(*kind) == Coverage::Loading) {
            self.latest.extend(deltas);
            *self = Self::new(self.latest.clone(), at);
            return;
        }
        if self.open.weight >= most.weight || self.end.duration_since(self.open.start) >= most.length {
            self.closed.push(std::mem::replace(&mut self.open, Stretch::new(self.end, self.latest.clone())));
        }
        let deltas = apply_changes(&mut self.latest, deltas);
        self.latest.apply(Delta::AsOf(at));
        self.end = at;
        self.open.weight += weight(&deltas);
        let pending = self.latest.waiting_pods().len();
        self.open.entries.push_back(Arc::new(Entry { frame: Frame { at, deltas }, pending }));
    }

    pub(super) fn keep_last(&mut self, stretches: usize) {
        self.closed.drain(..(self.closed.len() + 1).saturating_sub(stretches));
    }

    pub(super) fn span(&self) -> (Timestamp, Timestamp) {
        (self.first().start, self.end)
    }

    pub(super) fn earliest(&self) -> &Cluster {
        &self.first().cluster
    }

    pub(super) fn latest(&self) -> &Cluster {
        &self.latest
    }

    /// Goes on from a picture at hand, if that is the nearest one before `time`.
    pub(super) fn cluster_at(&self, time: Timestamp, at_hand: Option<(Timestamp, Cluster)>) -> Cluster {
        let stretch = self.stretches().rfind(|stretch| stretch.start <= time).unwrap_or(self.first());
        let at_hand = at_hand.filter(|(position, _)| (stretch.start..=time).contains(position));
        let (from, mut cluster) = at_hand.unwrap_or_else(|| (stretch.start, stretch.cluster.clone()));
        let frames = stretch.entries.iter().map(|entry| &entry.frame);
        for frame in frames.skip_while(|frame| frame.at <= from).take_while(|frame| frame.at <= time) {
            cluster.extend(frame.deltas.iter().cloned());
        }
        cluster.apply(Delta::AsOf(time));
        cluster
    }

    pub(super) fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        self.entries().map(|entry| &entry.frame)
    }

    /// When anything but a metric changed.
    pub(super) fn times_of_changes(&self) -> impl DoubleEndedIterator<Item = Timestamp> {
        let is_change = |delta: &Delta| !matches!(delta, Delta::Measured(..));
        self.frames().filter(move |frame| frame.deltas.iter().any(is_change)).map(|frame| frame.at)
    }

    pub(super) fn pending_counts(&self) -> impl Iterator<Item = (Timestamp, usize)> {
        let first = (self.first().start, self.earliest().waiting_pods().len());
        [first].into_iter().chain(self.entries().map(|entry| (entry.frame.at, entry.pending)))
    }

    /// Writes all of it as a recording, to a file that does not exist yet.
    pub fn save(&self, path: &Path) -> Result<(), recording::Error> {
        let file = recording::Destination::create(path, false)?;
        let mut writer = Writer::start(file, self.earliest(), self.first().start, Privacy::RealNames)?;
        self.frames().try_for_each(|frame| writer.append(frame.at, frame.deltas.clone()))?;
        writer.finish(self.end)?.commit()
    }

    fn first(&self) -> &Stretch {
        self.closed.first().unwrap_or(&self.open)
    }

    fn stretches(&self) -> impl DoubleEndedIterator<Item = &Stretch> {
        self.closed.iter().chain([&self.open])
    }

    fn entries(&self) -> impl DoubleEndedIterator<Item = &Arc<Entry>> {
        self.stretches().flat_map(|stretch| &stretch.entries)
    }
}
