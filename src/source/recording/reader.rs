//! Reads a recording, as far as it is whole.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use jiff::Timestamp;

use super::Snapshot;
use super::line::{FORMAT, FirstLine, KindName, Line, Row, Typed, Unreadable, VERSION};
use super::{Frame, Moment, Recording, baseline};
use crate::cluster::{Cluster, Coverage, Damage, Delta, FieldSet, Key, Kind, Object, Outage, Pod, Str};
use crate::source::error::{Error, Place};
use crate::source::limits::{self, OBJECT_BYTES, OBJECTS};
use crate::source::parallel::{Queue, in_order};
use crate::source::text::text_of;

const CHUNK_BYTES: u64 = 128 << 10;
const CUT_SHORT: &str = "is cut short";

type Parsed = Line<Typed, Box<Pod>>;

/// Why a recording was not read to its end, to follow "the recording".
struct Stop(String);

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::UnexpectedEof => Self(CUT_SHORT.to_owned()),
            _ => Self::damaged(error),
        }
    }
}

impl Stop {
    fn damaged(cause: impl std::fmt::Display) -> Self {
        Self(format!("is damaged ({cause})"))
    }
}

fn first_line(text: &[u8]) -> Option<FirstLine> {
    let line = text.split(|byte| *byte == b'\n').next()?;
    serde_json::from_slice(line).ok().filter(|first: &FirstLine| first.format == FORMAT)
}

pub fn is_recording(head: &[u8]) -> bool {
    first_line(head).is_some()
}

pub fn read(reader: &mut dyn Read, place: &Place, at: Option<&Moment>) -> Result<Snapshot, Error> {
    let mut reader = BufReader::with_capacity(CHUNK_BYTES as usize, reader);
    let mut first = Vec::new();
    reader.read_until(b'\n', &mut first).map_err(|error| Error::unreadable(place, &error))?;
    if let Some(FirstLine { version, .. }) = first_line(&first).filter(|first| first.version != VERSION) {
        return Err(Error::at(
            place,
            format!("a recording of format {version} needs a newer podfit; this one reads {VERSION}"),
        ));
    }
    let field_set = first_line(&first).map_or(0, |first| first.fields);
    let mut player = Player { field_set, latest: at.is_none().then(Cluster::default), ..Player::default() };
    let played = in_order(|queue| chunks(&mut reader, queue), parse, |line| player.play(line?));
    let stop = played.err().or((!player.has_ended).then(|| Stop(CUT_SHORT.to_owned())));

    let recording = player.recording;
    let Some(end) = recording.frames.last().map(|frame| frame.at) else {
        let Stop(why) = stop.unwrap_or(Stop("is empty".to_owned()));
        return Err(Error::at(place, format!("the recording {why}, with no whole event; record it again")));
    };
    let warning =
        |Stop(why)| format!("{place}: the recording {why}; it opens up to its last whole event, at {end:.0}");
    let mut warnings = Vec::from_iter(stop.map(warning));
    if !player.unknown_kinds.is_empty() {
        let kinds = player.unknown_kinds.iter().join(", ");
        warnings.push(format!(
            "{place}: the recording holds kinds that only a newer podfit reads, which are left out: {kinds}"
        ));
    }
    let cluster = match player.latest {
        Some(cluster) => cluster,
        None => recording.cluster_at(at).map_err(|error| Error::at(place, error))?,
    };
    let outages = recording.frames.iter().flat_map(|frame| &frame.deltas).filter_map(|delta| match delta {
        Delta::Outage(outage) => Some(outage.as_ref()?.since),
        _ => None,
    });
    if let (Some(since), None) = (outages.min(), cluster.outage()) {
        warnings.push(format!(
            "{place}: the recording has a gap from {since:.0}, when the server was out of reach"
        ));
    }
    warnings.extend(cluster.all_damaged().map(|damage| format!("{place}: {damage}")));
    Ok(Snapshot { cluster, warnings, recording: Some(recording).filter(|it| it.frames.len() > 1) })
}

/// Adds the objects and metrics of dumps to a recording, as if they had been there from its start.
pub fn overlay(mut recorded: Snapshot, dumped: Snapshot) -> Snapshot {
    let extra = || baseline(&dumped.cluster).filter(|delta| !matches!(delta, Delta::Covered(..)));
    recorded.cluster.extend(extra());
    recorded.recording.iter_mut().for_each(|recording| recording.add_from_the_start(extra()));
    recorded.warnings.extend(dumped.warnings);
    recorded
}

/// Queues whole lines, many at a time.
fn chunks(reader: &mut impl BufRead, queue: &mut Queue<Vec<u8>>) -> Result<(), Stop> {
    loop {
        let mut chunk = Vec::with_capacity(2 * CHUNK_BYTES as usize);
        let read = reader.take(CHUNK_BYTES).read_to_end(&mut chunk);
        let read = read.and_then(|_| reader.take(OBJECT_BYTES as u64).read_until(b'\n', &mut chunk));
        let (bytes, whole) = (chunk.len(), memchr::memrchr(b'\n', &chunk).map_or(0, |at| at + 1));
        chunk.truncate(whole);
        queue.push(chunk, whole)?;
        match read? {
            OBJECT_BYTES if whole < bytes => return Err(Stop::damaged(limits::too_large())),
            0 => return Ok(()),
            _ => {}
        }
    }
}

fn parse(chunks: Vec<Vec<u8>>) -> Vec<Result<Parsed, Stop>> {
    let texts = chunks.into_iter().map(text_of).collect_vec();
    let lines = texts.iter().flat_map(|text| text.lines());
    lines
        .map(|line| serde_json::from_str(line).map_err(Stop::damaged))
        .take_while_inclusive(Result::is_ok)
        .collect()
}

#[derive(Default)]
struct Player {
    recording: Recording,
    /// Built while the rest is still being parsed, if the last moment is the one wanted.
    latest: Option<Cluster>,
    shapes: HashMap<u32, Box<Pod>>,
    field_set: FieldSet,
    /// The kinds of which it holds objects that this release cannot read.
    unknown_kinds: BTreeSet<Str>,
    /// The attached cluster that the lines are of, and all that have come so far.
    within: Option<Str>,
    attached: BTreeSet<Str>,
    lines: usize,
    has_ended: bool,
}

impl Player {
    fn play(&mut self, line: Parsed) -> Result<(), Stop> {
        self.lines += 1;
        if self.lines > OBJECTS {
            return Err(Stop(format!("goes on past the limit of {OBJECTS} events")));
        }
        let delta = match line {
            Line::At(time) => {
                let at = self.recording.frames.last().map_or(time, |last| last.at.max(time));
                if let ([first], Some(cluster)) = (&mut self.recording.frames[..], &self.latest) {
                    first.deltas = baseline(cluster).collect();
                }
                self.recording.frames.push(Frame { at, deltas: Vec::new() });
                if self.recording.frames.len() == 1 {
                    self.begin_cluster()?;
                }
                self.latest.iter_mut().for_each(|cluster| cluster.apply(Delta::AsOf(at)));
                return Ok(());
            }
            Line::Shape(number, pod) => {
                self.shapes.insert(number, pod);
                return Ok(());
            }
            Line::End(()) => {
                self.has_ended = true;
                return Ok(());
            }
            Line::Cluster(name) => {
                self.within = name.clone();
                return if name.is_some_and(|name| self.attached.insert(name)) {
                    self.begin_cluster()
                } else {
                    Ok(())
                };
            }
            Line::Fields(set) => Delta::FieldSet(set),
            Line::Outage(outage) => {
                if let (Some(outage), None) = (&outage, &self.within) {
                    self.backdate(outage);
                }
                Delta::Outage(outage)
            }
            Line::Server(version) => Delta::Version(version),
            Line::Covered(kind, coverage) => {
                let Some(kind) = kind.known() else { return Ok(()) };
                Delta::Covered(kind, coverage)
            }
            Line::Put(Typed(Ok(object))) => Delta::Put(object),
            Line::Put(Typed(Err(KindName(name)))) => {
                self.unknown_kinds.insert(name);
                return Ok(());
            }
            Line::Pod(row) => Delta::Put(Object::Pod(Arc::new(self.pod(row)?))),
            Line::Remove(kind, namespace, name) => {
                let Some(kind) = kind.known() else { return Ok(()) };
                Delta::Remove(kind, Key { namespace, name })
            }
            Line::Damaged(unreadable) => {
                let Unreadable { kind, key, node, problem } = *unreadable;
                let Some(kind) = kind.known() else { return Ok(()) };
                Delta::Damaged(Damage { kind, key, node, problem })
            }
            Line::Measured(id, reading) => Delta::Measured(id, reading),
        };
        self.take(delta)
    }

    /// What a recording never mentions is unknown.
    fn begin_cluster(&mut self) -> Result<(), Stop> {
        self.take(Delta::FieldSet(self.field_set))?;
        Kind::all().try_for_each(|kind| self.take(Delta::Covered(kind, Coverage::NotRecorded)))
    }

    /// A silent server is noticed only after a timeout, so an outage begins before its line.
    fn backdate(&mut self, outage: &Outage) {
        let frames = &mut self.recording.frames;
        let place = frames.partition_point(|frame| frame.at <= outage.since).max(1);
        if place < frames.len() {
            let at = outage.since.max(frames[0].at);
            frames.insert(place, Frame { at, deltas: vec![Delta::Outage(Some(outage.clone()))] });
        }
    }

    fn take(&mut self, delta: Delta) -> Result<(), Stop> {
        let delta = match &self.within {
            Some(name) => Delta::Attached(name.clone(), vec![delta]),
            None => delta,
        };
        match (&mut self.recording.frames[..], &mut self.latest) {
            ([], _) => return Err(Stop::damaged("an event has no time")),
            // Many recordings have one frame, which nobody replays. It is filled once a second begins.
            ([_], Some(cluster)) => cluster.apply(delta),
            ([.., frame], latest) => {
                latest.iter_mut().for_each(|cluster| cluster.apply(delta.clone()));
                frame.deltas.push(delta);
            }
        }
        Ok(())
    }

    fn pod(&self, Row(shape, name, uid, node, created, started, deleted): Row) -> Result<Pod, Stop> {
        let mut pod = Pod::clone(self.shapes.get(&shape).ok_or_else(|| Stop::damaged("a pod has no shape"))?);
        let time = |seconds: Option<i64>| Timestamp::from_second(seconds?).ok();
        (pod.name, pod.uid, pod.node) = (name, uid, node);
        (pod.created, pod.started, pod.deleted) =
            (time(created).into(), time(started).into(), time(deleted).into());
        Ok(pod)
    }
}
