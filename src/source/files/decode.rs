//! Turns the text of one object into what it adds to a cluster. Runs on all cores.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::Error;
use super::document::take_items;
use super::piece::{Flaw, Header, Piece, Syntax};
use super::split::Part;
use crate::cluster::api::slim::slim;
use crate::cluster::codec::Slim;
use crate::cluster::{DEFAULT_NAMESPACE, Damage, Key, Kind, MetricId, Object, Sample, Str};
use crate::source::metrics::{MetricValue, NodeMetrics, USAGE};
use crate::source::replicas::Replicas;

pub enum Found {
    /// With the latest time that it shows to have passed.
    Object(Object, Option<Timestamp>),
    Damage(Box<Damage>),
    Sample(Box<(MetricId, Str, Sample)>),
    /// A list has ended. If it was typed, the kind that it listed.
    ListEnd(Option<Kind>),
    Warning(String),
    Failure(Error),
}

pub fn decode(parts: Vec<Part>) -> Vec<Found> {
    let (mut found, mut replicas) = (Vec::with_capacity(parts.len()), Replicas::default());
    for part in parts {
        match part {
            Part::Piece(piece) => {
                let failure = decode_piece(&piece, &mut replicas, &mut found).err();
                found.extend(failure.map(Found::Failure));
            }
            Part::ListEnd(items) => found.push(Found::ListEnd(items.as_ref().and_then(kind_of))),
        }
    }
    found
}

fn kind_of(header: &Header) -> Option<Kind> {
    Kind::find(&header.api_version, &header.kind)
}

fn decode_piece(piece: &Piece, replicas: &mut Replicas, found: &mut Vec<Found>) -> Result<(), Error> {
    let header = piece.header();
    let sample = |id, (node, sample)| Found::Sample(Box::new((id, node, sample)));
    match (kind_of(&header), header.kind.as_str()) {
        (Some(kind), _) => decode_object(piece, kind, replicas, found)?,
        (None, "MetricValue") => {
            let value = read_or_warn::<MetricValue>(piece, found)?;
            found.extend(value.and_then(|value| Some(sample(value.id()?, value.sample()?))));
        }
        (None, "NodeMetrics") => {
            let usage = read_or_warn::<NodeMetrics>(piece, found)?;
            found.extend(
                USAGE.into_iter().filter_map(|(id, name)| Some(sample(id, usage.as_ref()?.sample(name)?))),
            );
        }
        (None, name) if name.is_empty() || header.is_list() => decode_list(piece, &header, found)?,
        // Broken text, though of no interest itself, may have swallowed an object.
        (None, _) if piece.read::<Anything>().is_err() => drop(piece.value()?),
        (None, _) => {}
    }
    Ok(())
}

/// A list that the splitter left whole, or a document that does not say what it is.
fn decode_list(piece: &Piece, header: &Header, found: &mut Vec<Found>) -> Result<(), Error> {
    let mut value = piece.value()?;
    let Some(items) = take_items(&mut value) else {
        if let Some(name) = value["metadata"]["name"].as_str() {
            found.push(Found::Warning(format!("{}: {name} has no `kind`, and is left out", piece.place)));
        }
        return Ok(());
    };
    let (implied, mut replicas) = (header.of_items().map(Arc::new), Replicas::default());
    for item in items {
        let item = Piece::new(item.to_string().into(), Syntax::Json, piece.place.at(0, 0));
        decode_piece(&Piece { implied: implied.clone(), ..item }, &mut replicas, found)?;
    }
    if !value.is_null() {
        found.push(Found::ListEnd(implied.as_deref().and_then(kind_of)));
    }
    Ok(())
}

fn decode_object(
    piece: &Piece,
    kind: Kind,
    replicas: &mut Replicas,
    found: &mut Vec<Found>,
) -> Result<(), Error> {
    let flaw = match piece.object(kind, replicas) {
        Ok(object) if !object.key().name.is_empty() => {
            let time = latest_time(&object, piece);
            found.push(Found::Object(object.or_in_namespace(DEFAULT_NAMESPACE), time));
            return Ok(());
        }
        Ok(_) => Flaw { place: piece.place.clone(), problem: "metadata.name is missing".to_owned() },
        Err(flaw) => flaw,
    };
    let damage = damage(kind, &piece.value()?, &flaw);
    let (place, key) = (flaw.place.exact(), &damage.key);
    let effect = "what depends on it is unknown";
    found.push(Found::Warning(format!("{place}: cannot read {kind} {key}, so {effect}: {}", flaw.problem)));
    found.push(Found::Damage(Box::new(damage)));
    Ok(())
}

fn read_or_warn<T: Slim + Default>(piece: &Piece, found: &mut Vec<Found>) -> Result<Option<T>, Error> {
    let flaw = match piece.read() {
        Ok(value) => return Ok(Some(value)),
        Err(flaw) => flaw,
    };
    let value = piece.value()?;
    let node = text_at(&value, "/describedObject/name").or(text_at(&value, "/metadata/name"));
    let (place, node) = (flaw.place.exact(), node.unwrap_or_else(|| "a node".into()));
    found.push(Found::Warning(format!("{place}: a metric of {node} counts as missing: {}", flaw.problem)));
    Ok(None)
}

fn text_at(value: &Value, pointer: &str) -> Option<Str> {
    value.pointer(pointer)?.as_str().filter(|text| !text.is_empty()).map(Str::new)
}

fn damage(kind: Kind, value: &Value, flaw: &Flaw) -> Damage {
    let name =
        text_at(value, "/metadata/name").unwrap_or_else(|| format!("(at {})", flaw.place.exact()).into());
    let namespace = text_at(value, "/metadata/namespace").unwrap_or(DEFAULT_NAMESPACE.into());
    let has_ended = matches!(text_at(value, "/status/phase").as_deref(), Some("Succeeded" | "Failed"));
    Damage {
        kind,
        key: if kind.is_namespaced() { Key::new(namespace, name) } else { Key::global(name) },
        node: text_at(value, "/spec/nodeName").filter(|_| kind == Kind::Pod && !has_ended),
        problem: flaw.problem.as_str().into(),
    }
}

/// Deletion times are left out: they lie in the future.
fn latest_time(object: &Object, piece: &Piece) -> Option<Timestamp> {
    match object {
        Object::Pod(pod) => {
            let changes = pod.status().conditions.iter().map(|condition| condition.last_transition_time);
            changes.chain([pod.created, pod.started]).max()?
        }
        Object::Event(event) => event.time(),
        _ => {
            let times: Times = piece.read().ok()?;
            let conditions = times.status.conditions;
            let changes =
                conditions.into_iter().flat_map(|it| [it.last_heartbeat_time, it.last_transition_time]);
            changes.chain([times.metadata.creation_timestamp]).max()?
        }
    }
}

slim! {
    pub struct Anything {}

    /// What the cluster does not keep of an object's times.
    pub struct Times {
        pub metadata: Created,
        pub status: Conditions,
    }

    pub struct Created {
        pub creation_timestamp: Option<Timestamp>,
    }

    pub struct Conditions {
        pub conditions: Vec<ConditionTimes>,
    }

    pub struct ConditionTimes {
        pub last_heartbeat_time: Option<Timestamp>,
        pub last_transition_time: Option<Timestamp>,
    }
}
