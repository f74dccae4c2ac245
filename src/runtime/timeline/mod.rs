//! Moving through a cluster's past: a recording, or the recent history of a live feed.

mod change;
mod history;
#[cfg(test)]
mod tests;
mod turns;

use std::path::PathBuf;
use std::time::Duration;

pub use history::History;
use history::Size;
use jiff::{SignedDuration, Timestamp};
pub use turns::Turn;

use crate::cluster::{Cluster, Delta};
use crate::source::recording::Recording;

const SPEEDS: [u32; 7] = [1, 2, 5, 10, 30, 60, 300];
/// A live history holds this many stretches: 15 to 20 minutes, or less in a busy cluster.
const LIVE_STRETCHES: usize = 4;
const LIVE_STRETCH: Size = Size { weight: 15_000, length: SignedDuration::from_mins(5) };
const REPLAY_STRETCHES: usize = 16;
/// A replay starts at the lowest speed at which it takes no longer than this.
const REPLAY_LENGTH: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug)]
pub struct Timeline {
    history: History,
    /// Where the viewer is, unless at the end.
    past: Option<(Timestamp, Cluster)>,
    is_playing: bool,
    speed: usize,
}

impl Timeline {
    /// Paused at `position`.
    pub fn replay(recording: Recording, position: Timestamp) -> Self {
        let weight: usize = recording.frames.iter().skip(1).map(|frame| history::weight(&frame.deltas)).sum();
        let stretch = Size {
            weight: (weight / REPLAY_STRETCHES).max(LIVE_STRETCH.weight),
            length: SignedDuration::MAX,
        };
        let mut frames = recording.frames.into_iter();
        let (start, cluster) = frames
            .next()
            .map_or((position, Cluster::default()), |first| (first.at, first.deltas.into_iter().collect()));
        let mut timeline = Self::live(cluster, start);
        frames.for_each(|frame| timeline.history.push(frame.at, frame.deltas, stretch));
        let length = timeline.span().1.duration_since(start);
        timeline.speed =
            SPEEDS.partition_point(|speed| REPLAY_LENGTH * (*speed as i32) < length).min(SPEEDS.len() - 1);
        timeline.seek(position);
        timeline
    }

    /// Follows its end until it is moved.
    pub fn live(cluster: Cluster, now: Timestamp) -> Self {
        Self { history: History::new(cluster, now), past: None, is_playing: false, speed: 0 }
    }

    /// Adds a batch from the live feed, and forgets what has grown old.
    pub fn push(&mut self, at: Timestamp, deltas: Vec<Delta>) {
        self.history.push(at, deltas, LIVE_STRETCH);
        self.history.keep_last(LIVE_STRETCHES);
        if self.position() < self.span().0 {
            self.seek(self.span().0);
        }
    }

    pub fn history(&self) -> History {
        self.history.clone()
    }

    pub fn cluster(&self) -> &Cluster {
        self.past.as_ref().map_or(self.history.latest(), |(_, cluster)| cluster)
    }

    pub fn span(&self) -> (Timestamp, Timestamp) {
        self.history.span()
    }

    pub fn position(&self) -> Timestamp {
        self.past.as_ref().map_or(self.span().1, |(position, _)| *position)
    }

    pub fn is_at_end(&self) -> bool {
        self.past.is_none()
    }

    pub fn seek(&mut self, time: Timestamp) {
        let (start, end) = self.span();
        let (time, from) = (time.max(start), self.past.take());
        self.past = (time < end).then(|| (time, self.history.cluster_at(time, from)));
        self.is_playing &= !self.is_at_end();
    }

    pub fn seek_end(&mut self) {
        self.seek(self.span().1);
    }

    /// Pauses, and moves by so many changes to objects.
    pub fn step(&mut self, count: isize) {
        let (position, (start, end)) = (self.position(), self.span());
        let Some(skipped) = count.unsigned_abs().checked_sub(1) else { return };
        let changes = self.history.times_of_changes();
        let time = match count > 0 {
            true => changes.filter(|at| *at > position).nth(skipped).unwrap_or(end),
            false => changes.rev().filter(|at| *at < position).nth(skipped).unwrap_or(start),
        };
        self.is_playing = false;
        self.seek(time);
    }

    /// Plays or pauses. From the end it plays from the start.
    pub fn toggle(&mut self) {
        if self.is_at_end() {
            self.seek(self.span().0);
        }
        self.is_playing = !self.is_playing && !self.is_at_end();
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    /// Seconds of the past in each second of play.
    pub fn speed(&self) -> u32 {
        SPEEDS[self.speed]
    }

    pub fn faster(&mut self) {
        self.speed = (self.speed + 1).min(SPEEDS.len() - 1);
    }

    pub fn slower(&mut self) {
        self.speed = self.speed.saturating_sub(1);
    }

    pub fn tick(&mut self, elapsed: Duration) {
        if self.is_playing {
            self.seek(
                self.position().checked_add(elapsed.saturating_mul(self.speed())).unwrap_or(Timestamp::MAX),
            );
        }
    }

    /// The most pods that were pending in each of so many equal slices of the span.
    pub fn pending(&self, slices: usize) -> Vec<usize> {
        let (start, end) = self.span();
        let length = end.duration_since(start).as_nanos().max(1);
        let mut counts = self.history.pending_counts().peekable();
        let mut held = 0;
        let most_in = |slice: usize| {
            let is_within = |(at, _): &(Timestamp, usize)| {
                slice + 1 == slices
                    || at.duration_since(start).as_nanos() * (slices as i128) < length * (slice as i128 + 1)
            };
            let mut most = held;
            while let Some((_, count)) = counts.next_if(is_within) {
                (held, most) = (count, most.max(count));
            }
            most
        };
        (0..slices).map(most_in).collect()
    }
}

/// A name for a recording of a context, which may itself be an ARN or a URL.
pub fn file_name(origin: &str, now: Timestamp) -> PathBuf {
    let plain = origin.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(60);
    format!("podfit-{}-{}.podfit", plain.collect::<String>(), now.strftime("%Y%m%d-%H%M%S")).into()
}
