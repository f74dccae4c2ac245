//! Writes a recording, so that whatever has reached the disk can be opened.

use std::io::{self, Write};
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::anonymizer::{Anonymizer, Role};
use super::line::{FORMAT, FirstLine, KindName, Line, MOST_SHAPES, Row, Unreadable, VERSION};
use super::{apply_changes, baseline, secrets};
use crate::cluster::api::{PodStatus, StatefulSet};
use crate::cluster::codec::Slim;
use crate::cluster::{
    Cluster, Coverage, Damage, Delta, Key, Kind, MetricId, Object, Outage, Pod, Reading, Shape, Shared, Str,
};
use crate::source::limits::OBJECTS;

const COMPRESSION_LEVEL: i32 = 3;
/// A cut loses the block that it falls in, so blocks are small.
const BLOCK_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privacy {
    RealNames,
    Anonymous,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} exists already; choose another name, or let `podfit record --force` overwrite it")]
    Exists(String),
    #[error("cannot create {0}: {1}")]
    Create(String, io::Error),
    #[error("cannot write the recording, which opens as far as it got: {0}")]
    Write(#[from] io::Error),
    #[error("the recording has reached the limit of {OBJECTS} events, and opens as far as it got")]
    Full,
}

pub struct Writer<W: Write> {
    out: zstd::Encoder<'static, W>,
    block: Vec<u8>,
    lines: usize,
    /// As a reader will have it, but for the names.
    cluster: Cluster,
    at: Timestamp,
    shapes: HashMap<(Shape, Shared<PodStatus>), (u32, Pod)>,
    anonymizer: Option<Anonymizer>,
}

impl<W: Write> Writer<W> {
    /// Writes the cluster as it is at the start.
    pub fn start(out: W, cluster: &Cluster, at: Timestamp, privacy: Privacy) -> Result<Self, Error> {
        let mut out = zstd::Encoder::new(out, COMPRESSION_LEVEL)?;
        out.include_checksum(true)?;
        let anonymizer = (privacy == Privacy::Anonymous).then(Anonymizer::default);
        let mut writer = Self {
            out,
            block: Vec::new(),
            lines: 0,
            cluster: cluster.clone(),
            at,
            shapes: HashMap::default(),
            anonymizer,
        };
        writer.write(&FirstLine { format: FORMAT.into(), version: VERSION, fields: cluster.field_set() })?;
        writer.line(Line::At(at))?;
        for set in cluster.all::<StatefulSet>() {
            writer.anonymizer.iter_mut().for_each(|anonymizer| anonymizer.expect_names_from(set));
        }
        for delta in baseline(cluster) {
            let ends_kind = matches!(&delta, Delta::Covered(kind, coverage) if coverage == cluster.coverage(*kind) && cluster.objects(*kind).len() > 0);
            writer.delta(delta)?;
            if ends_kind {
                writer.flush()?;
            }
        }
        writer.flush()?;
        Ok(writer)
    }

    /// Writes what a batch of events changes.
    pub fn append(&mut self, at: Timestamp, deltas: Vec<Delta>) -> Result<(), Error> {
        let changes = apply_changes(&mut self.cluster, deltas);
        if !changes.is_empty() {
            self.advance(at)?;
        }
        changes.into_iter().try_for_each(|delta| self.delta(delta))?;
        self.flush()
    }

    pub fn finish(mut self, at: Timestamp) -> Result<W, Error> {
        self.advance(at)?;
        self.line(Line::End(()))?;
        self.flush()?;
        let mut out = self.out.finish()?;
        out.flush()?;
        Ok(out)
    }

    fn advance(&mut self, at: Timestamp) -> Result<(), Error> {
        if at <= self.at {
            return Ok(());
        }
        self.at = at;
        self.line(Line::At(at))
    }

    fn delta(&mut self, delta: Delta) -> Result<(), Error> {
        if let (Delta::Put(Object::StatefulSet(set)), Some(anonymizer)) = (&delta, &mut self.anonymizer) {
            anonymizer.expect_names_from(set);
        }
        let line = match delta {
            Delta::Put(Object::Pod(pod)) => Line::Pod(self.row(&pod)?),
            Delta::Put(object) => {
                Line::Put((object.kind().into(), self.document(object.kind(), object.fields())))
            }
            Delta::Remove(kind, key) => {
                Line::Remove(kind.into(), self.name(&key.namespace), self.name(&key.name))
            }
            Delta::Damaged(Damage { kind, key, node, problem }) => Line::Damaged(Box::new(Unreadable {
                kind: kind.into(),
                key: Key::new(self.name(&key.namespace), self.name(&key.name)),
                node: node.map(|node| self.node_name(&node)),
                problem: self.message(&problem),
            })),
            Delta::Covered(kind, Coverage::Namespaces(names)) => Line::Covered(
                kind.into(),
                Coverage::Namespaces(names.iter().map(|name| self.name(name)).collect()),
            ),
            Delta::Covered(kind, Coverage::DumpedIn(names)) => Line::Covered(
                kind.into(),
                Coverage::DumpedIn(names.iter().map(|name| self.name(name)).collect()),
            ),
            Delta::Outage(outage) => {
                Line::Outage(outage.map(|Outage { since, why }| Outage { since, why: self.message(&why) }))
            }
            Delta::Attached(name, deltas) => {
                let name = self.name(&name);
                self.line(Line::Cluster(Some(name)))?;
                for delta in deltas {
                    match delta {
                        Delta::FieldSet(set) => self.line(Line::Fields(set))?,
                        Delta::Attached(..) => {}
                        delta => self.delta(delta)?,
                    }
                }
                Line::Cluster(None)
            }
            Delta::Covered(kind, coverage) => Line::Covered(kind.into(), coverage),
            Delta::Measured(id, reading) => self.measurement(id, &reading),
            Delta::Version(version) => Line::Server(version),
            // The first line has the fields, times are those of the batches, and lists come taken apart.
            Delta::FieldSet(_) | Delta::AsOf(_) | Delta::Replace { .. } => return Ok(()),
        };
        self.line(line)
    }

    fn measurement(&mut self, id: MetricId, reading: &Reading) -> Line<(KindName, Value), Value> {
        let id = match id {
            MetricId::Custom(name) => MetricId::Custom(self.name(&name)),
            MetricId::PodUsage(namespace, key, value) => {
                MetricId::PodUsage(self.name(&namespace), self.name(&key), self.name(&value))
            }
            other => other,
        };
        let reading = match reading {
            Reading::Values(samples) => {
                Reading::Values(samples.iter().map(|(node, it)| (self.node_name(node), *it)).collect())
            }
            Reading::Failed(why) => Reading::Failed(self.message(why)),
        };
        Line::Measured(id, Arc::new(reading))
    }

    fn row(&mut self, pod: &Pod) -> Result<Row, Error> {
        let shared = (pod.exact_shape(), pod.status().clone());
        // A pod with an identity may have been edited since its shape was written.
        let shape = match self.shapes.get(&shared).filter(|(_, written)| written.is_copy_of(pod)) {
            Some((number, _)) => *number,
            None => {
                if self.shapes.len() == MOST_SHAPES as usize {
                    self.shapes.clear();
                }
                let number = self.shapes.get(&shared).map_or(self.shapes.len() as u32, |(number, _)| *number);
                let document = self.document(Kind::Pod, pod.blank().write());
                self.line(Line::Shape(number, document))?;
                self.shapes.insert(shared, (number, pod.blank()));
                number
            }
        };
        let [created, started, deleted] =
            [pod.created, pod.started, pod.deleted].map(|time| time.get().map(Timestamp::as_second));
        let node = pod.node.as_ref().map(|node| self.node_name(node));
        Ok(Row(shape, self.name(&pod.name), self.name(&pod.uid), node, created, started, deleted))
    }

    fn document(&mut self, kind: Kind, mut document: Value) -> Value {
        secrets::strip(&mut document);
        self.anonymizer.iter_mut().for_each(|anonymizer| anonymizer.object(kind, &mut document));
        document
    }

    fn disguised(&mut self, text: &str, role: Role) -> Str {
        self.anonymizer.as_mut().map_or_else(|| text.into(), |anonymizer| anonymizer.text(text, role).into())
    }

    fn name(&mut self, name: &str) -> Str {
        self.disguised(name, Role::Name)
    }

    fn node_name(&mut self, name: &str) -> Str {
        self.disguised(name, Role::OfNode)
    }

    fn message(&mut self, message: &str) -> Str {
        self.disguised(&secrets::redacted(message), Role::Message)
    }

    fn line(&mut self, line: Line<(KindName, Value), Value>) -> Result<(), Error> {
        self.lines += 1;
        if self.lines > OBJECTS { Err(Error::Full) } else { self.write(&line) }
    }

    fn write(&mut self, line: &impl Serialize) -> Result<(), Error> {
        serde_json::to_writer(&mut self.block, line).map_err(io::Error::from)?;
        self.block.push(b'\n');
        if self.block.len() < BLOCK_BYTES { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.out.write_all(&self.block)?;
        self.block.clear();
        Ok(self.out.flush()?)
    }
}
