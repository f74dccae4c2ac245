//! Turns the text of one object into what it adds to a cluster. Runs on all cores.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use serde_json::value::RawValue;

use super::piece::{EarlierPods, Flaw, Header, Piece, Syntax};
use super::split::Part;
use crate::cluster::api::slim::slim;
use crate::cluster::api::{Container, Meta};
use crate::cluster::codec::Slim;
use crate::cluster::{DEFAULT_NAMESPACE, Damage, Key, Kind, MetricId, Object, ResourceList, Sample, Str};
use crate::source::error::{Error, Place};
use crate::source::metrics::{MetricValue, NodeMetrics, USAGE};

pub enum Found {
    /// With the latest time that it shows to have passed.
    Object(Object, Option<Timestamp>),
    Damage(Box<Damage>),
    Sample(Box<(MetricId, Str, Sample)>),
    /// A list has ended. If it was typed, the kind that it listed and its place.
    ListEnd(Option<Box<(Kind, Place)>>),
    /// What looks like a pod or a node, but does not say what it is.
    Kindless(Box<(Kind, Key, Place)>),
    Warning(String),
    Failure(Error),
}

pub fn decode(parts: Vec<Part>) -> Vec<Found> {
    let (mut found, mut earlier) = (Vec::with_capacity(parts.len()), EarlierPods::default());
    for part in parts {
        match part {
            Part::Piece(piece) => match decode_piece(&piece, &mut earlier, &mut found) {
                Ok(()) => {}
                Err(error) if piece.is_found && piece.header().is_foreign() => {
                    found.push(passed_over(&error))
                }
                Err(error) => found.push(Found::Failure(error)),
            },
            Part::ListEnd(items, place) => end_list(items.as_ref(), &place, &mut found),
            Part::PassedOver(error) => found.push(passed_over(&error)),
        }
    }
    found
}

fn passed_over(error: &Error) -> Found {
    Found::Warning(format!("{error}. It is left out, as podfit does not read its kind"))
}

fn kind_of(header: &Header) -> Option<Kind> {
    Kind::find(&header.api_version, &header.kind)
}

fn end_list(items: Option<&Header>, place: &Place, found: &mut Vec<Found>) {
    match items.and_then(kind_of) {
        None if matches!(found.last(), Some(Found::ListEnd(_))) => {}
        kind => found.push(Found::ListEnd(kind.map(|kind| (kind, place.clone()).into()))),
    }
}

fn may_be_list(header: &Header) -> bool {
    kind_of(header).is_none() && (header.kind.is_empty() || header.is_list())
}

fn decode_piece(piece: &Piece, earlier: &mut EarlierPods, found: &mut Vec<Found>) -> Result<(), Error> {
    let header = piece.header();
    if !may_be_list(&header) {
        return decode_item(piece, &header, earlier, found);
    }
    let json = match piece.syntax {
        Syntax::Json if piece.is_well_formed() => Cow::from(&piece.text),
        _ => piece.value()?.to_string().into(),
    };
    decode_list(&json, &header, &piece.place, found)
}

fn decode_item(
    piece: &Piece,
    header: &Header,
    earlier: &mut EarlierPods,
    found: &mut Vec<Found>,
) -> Result<(), Error> {
    let sample = |id, (node, sample)| Found::Sample(Box::new((id, node, sample)));
    match (kind_of(header), header.kind.as_str()) {
        (Some(kind), _) => decode_object(piece, kind, &header.api_version, earlier, found)?,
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
        // Broken text, though of no interest itself, may have swallowed an object.
        (None, _) if !piece.is_well_formed() => drop(piece.value()?),
        (None, _) => {}
    }
    Ok(())
}

/// A list that the splitter left whole, or a document that does not say what it is. Lists within it
/// are parts of the same text, so their depth costs no memory.
fn decode_list(json: &str, header: &Header, place: &Place, found: &mut Vec<Found>) -> Result<(), Error> {
    let Some(items) = items_of(json) else {
        found.extend(kindless(json, place));
        return Ok(());
    };
    let (implied, mut earlier) = (header.of_items().map(Arc::new), EarlierPods::default());
    for text in items.iter().map(|item| item.get()) {
        let item =
            Piece { implied: implied.clone(), ..Piece::new(text.into(), Syntax::Json, place.at(0, 0)) };
        match item.header() {
            header if may_be_list(&header) => {
                drop(item);
                decode_list(text, &header, &place.at(0, 0), found)?;
            }
            header => decode_item(&item, &header, &mut earlier, found)?,
        }
    }
    end_list(implied.as_deref(), place, found);
    Ok(())
}

fn items_of(json: &str) -> Option<Vec<&RawValue>> {
    let fields = || serde_json::from_str::<BTreeMap<&str, &RawValue>>(json).ok();
    let list = if json.starts_with('{') { fields()?.remove("items")?.get() } else { json };
    serde_json::from_str::<Option<_>>(list).ok().map(Option::unwrap_or_default)
}

fn kindless(json: &str, place: &Place) -> Option<Found> {
    let Kindless { metadata, spec, status } = serde_json::from_str(json).ok()?;
    let (kind, key) = match (metadata.key(), spec.containers.is_empty(), status.allocatable) {
        (key, ..) if key.name.is_empty() => return None,
        (key, false, _) if key.namespace.is_empty() => (Kind::Pod, Key::new(DEFAULT_NAMESPACE, key.name)),
        (key, false, _) => (Kind::Pod, key),
        (key, true, Some(_)) => (Kind::Node, key),
        (key, true, None) => {
            return Some(Found::Warning(format!("{place}: {} has no `kind`, and is left out", key.name)));
        }
    };
    Some(Found::Kindless((kind, key, place.clone()).into()))
}

fn decode_object(
    piece: &Piece,
    kind: Kind,
    api_version: &str,
    earlier: &mut EarlierPods,
    found: &mut Vec<Found>,
) -> Result<(), Error> {
    let flaw = match piece.object(kind, earlier) {
        _ if !kind.is_readable_as(api_version) => {
            let problem = format!("it is in {api_version}, and podfit reads {}", kind.api_version());
            Flaw { place: piece.place.clone(), problem }
        }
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
            changes.chain([pod.created.max(pod.started).get()]).max()?
        }
        Object::Event(event) => event.time(),
        _ if let Some(workload) = object.workload() => {
            let changes = workload.status.conditions.iter().map(|condition| condition.last_transition_time);
            changes.chain([workload.metadata.creation_timestamp]).max()?
        }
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
    /// Enough to tell a pod or a node by.
    pub struct Kindless {
        pub metadata: Meta,
        pub spec: KindlessSpec,
        pub status: KindlessStatus,
    }

    pub struct KindlessSpec {
        pub containers: Vec<Container>,
    }

    pub struct KindlessStatus {
        pub allocatable: Option<ResourceList>,
    }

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
