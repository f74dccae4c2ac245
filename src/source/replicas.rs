//! Reads a run of replicas in JSON at the speed of comparing text.
//!
//! A dump lists replicas side by side, and their texts differ only in a few values. Once two pods
//! in a row turn out alike, the second becomes a pattern. A text that differs from it only in
//! those values is that pod again, with its own name, node and times. Any other is parsed whole.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use crate::cluster::{Annotations, Kind, Object, Pod, Str};

type Fields<'a> = BTreeMap<&'a str, &'a RawValue>;

/// What a value that differs between replicas means to podfit.
#[derive(Clone, Copy)]
enum Role {
    Name,
    Uid,
    Node,
    Created,
    Deleted,
    Started,
    Dropped,
    /// Dropped if this holds of its key and of the fields around it.
    DroppedIf(fn(&str, &Fields) -> bool),
}

/// `*` stands for any entry of a list or a mapping. A field that [`Pod`] keeps must never be
/// listed as dropped.
const VARYING: &[(&str, Role)] = &[
    ("metadata.name", Role::Name),
    ("metadata.uid", Role::Uid),
    ("metadata.creationTimestamp", Role::Created),
    ("metadata.deletionTimestamp", Role::Deleted),
    ("metadata.resourceVersion", Role::Dropped),
    ("metadata.managedFields", Role::Dropped),
    ("metadata.annotations.*", Role::DroppedIf(|key, _| !Annotations::keeps(key))),
    ("spec.nodeName", Role::Node),
    (
        "spec.volumes.*.name",
        Role::DroppedIf(|_, volume| volume.len() == 2 && volume.contains_key("projected")),
    ),
    ("spec.containers.*.volumeMounts", Role::Dropped),
    ("spec.initContainers.*.volumeMounts", Role::Dropped),
    ("status.startTime", Role::Started),
    ("status.hostIP", Role::Dropped),
    ("status.hostIPs", Role::Dropped),
    ("status.podIP", Role::Dropped),
    ("status.podIPs", Role::Dropped),
    ("status.conditions.*.lastTransitionTime", Role::DroppedIf(is_met)),
    ("status.containerStatuses.*.*", Role::DroppedIf(is_history)),
    ("status.initContainerStatuses.*.*", Role::DroppedIf(is_history)),
    ("status.containerStatuses.*.state.running", Role::Dropped),
    ("status.initContainerStatuses.*.state.running", Role::Dropped),
    (
        "status.initContainerStatuses.*.state.terminated.*",
        Role::DroppedIf(|key, _| !["reason", "exitCode"].contains(&key)),
    ),
];

fn is_met(_: &str, condition: &Fields) -> bool {
    condition.get("status").is_some_and(|status| status.get() == r#""True""#)
}

fn is_history(key: &str, container: &Fields) -> bool {
    matches!(key, "containerID" | "imageID" | "restartCount" | "volumeMounts")
        || (key == "lastState" && container.get("ready").is_some_and(|ready| ready.get() == "true"))
}

struct Pattern {
    text: String,
    /// The values that may differ, in the order of the text.
    holes: Vec<(Range<usize>, Role)>,
    pod: Arc<Pod>,
}

#[derive(Default)]
pub struct Replicas {
    last: Option<Arc<Pod>>,
    pattern: Option<Pattern>,
}

impl Replicas {
    /// Gives what [`Kind::decode_json`] would.
    pub fn decode(&mut self, kind: Kind, text: &str) -> serde_json::Result<Object> {
        if let Some(pod) =
            self.pattern.as_ref().filter(|_| kind == Kind::Pod).and_then(|pattern| pattern.fill(text))
        {
            return Ok(pod.into());
        }
        let object = kind.decode_json(text).map_err(|misread| misread.error)?;
        if let Object::Pod(pod) = &object {
            let is_like = |other: &Pod| other.is_copy_of(pod);
            // A second pattern for the same pods would fail where the first has.
            let has_failed = self.pattern.as_ref().is_some_and(|pattern| is_like(&pattern.pod));
            if self.last.replace(pod.clone()).is_some_and(|last| is_like(&last)) && !has_failed {
                self.pattern = Some(Pattern::new(text, pod.clone()));
            }
        }
        Ok(object)
    }
}

impl Pattern {
    fn new(text: &str, pod: Arc<Pod>) -> Self {
        let mut found = Vec::new();
        find_holes(text, VARYING, &mut found);
        let span = |value: &str| {
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            start..start + value.len()
        };
        let mut holes: Vec<_> = found.into_iter().map(|(value, role)| (span(value), role)).collect();
        holes.sort_unstable_by_key(|(span, _)| span.start);
        Self { text: text.to_owned(), holes, pod }
    }

    fn fill(&self, mut text: &str) -> Option<Pod> {
        let (mut pod, mut matched) = (Pod::clone(&self.pod), 0);
        for (span, role) in &self.holes {
            text = text.strip_prefix(self.text.get(matched..span.start)?)?;
            matched = span.end;
            match role {
                Role::Name => pod.name = take(&mut text)?,
                Role::Uid => pod.uid = take(&mut text)?,
                Role::Node => pod.node = Some(take(&mut text)?).filter(|name: &Str| !name.is_empty()),
                Role::Created => pod.created = take::<Option<_>>(&mut text)?.into(),
                Role::Deleted => pod.deleted = take::<Option<_>>(&mut text)?.into(),
                Role::Started => pod.started = take::<Option<_>>(&mut text)?.into(),
                Role::Dropped | Role::DroppedIf(_) => take(&mut text).map(|IgnoredAny| ())?,
            }
        }
        (text == self.text.get(matched..)?).then_some(pod)
    }
}

/// Parses the value that the text starts with, and moves past it.
fn take<T: DeserializeOwned>(text: &mut &str) -> Option<T> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    *text = text.get(values.byte_offset()..)?;
    Some(value)
}

/// The parts of `value` that the paths lead to.
fn find_holes<'a>(value: &'a str, paths: &[(&str, Role)], found: &mut Vec<(&'a str, Role)>) {
    let fields: Fields = serde_json::from_str(value).unwrap_or_default();
    let items: Vec<&RawValue> = serde_json::from_str(value).unwrap_or_default();
    for (key, inner) in
        fields.iter().map(|(key, inner)| (*key, *inner)).chain(items.into_iter().map(|item| ("", item)))
    {
        let mut deeper = Vec::new();
        for &(path, role) in paths {
            let (step, rest) = path.split_once('.').unwrap_or((path, ""));
            match role {
                _ if step != key && step != "*" => {}
                _ if !rest.is_empty() => deeper.push((rest, role)),
                Role::DroppedIf(applies) if !applies(key, &fields) => {}
                _ => found.push((inner.get(), role)),
            }
        }
        if !deeper.is_empty() {
            find_holes(inner.get(), &deeper, found);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn replica(number: usize) -> Value {
        let (time, token) = (format!("2026-01-0{number}T00:00:00Z"), format!("token-{number}"));
        let container = json!({
            "name": "main", "ready": true, "restartCount": number * 7, "containerID": token, "imageID": token,
            "lastState": {"terminated": {"exitCode": number}}, "volumeMounts": [{"name": token}],
            "state": {"running": {"startedAt": time}}, "resources": {"requests": {"cpu": "1"}},
        });
        json!({
            "metadata": {
                "name": format!("web-{number}"), "namespace": "shop", "uid": token, "resourceVersion": token,
                "creationTimestamp": time, "deletionTimestamp": time, "labels": {"app": "web"},
                "annotations": {"cni/address": token, "scheduler.cozystack.io/scheduling-class": "gold"},
            },
            "spec": {
                "nodeName": format!("node-{number}"),
                "containers": [{"name": "main", "volumeMounts": [{"name": token}]}],
                "volumes": [{"name": token, "projected": {}}, {"name": "data", "ephemeral": {}}],
            },
            "status": {
                "startTime": time, "podIP": token, "phase": "Running",
                "containerStatuses": [container], "initContainerStatuses": [container],
                "conditions": [
                    {"type": "PodScheduled", "status": "True", "lastTransitionTime": time},
                    {"type": "Ready", "status": "False", "lastTransitionTime": "2026-02-01T00:00:00Z"},
                ],
            },
        })
    }

    fn after_two_replicas() -> Replicas {
        let mut replicas = Replicas::default();
        for number in 1..=2 {
            replicas.decode(Kind::Pod, &replica(number).to_string()).unwrap();
        }
        replicas
    }

    fn pointers(value: &Value, at: String) -> Vec<String> {
        let inner: Vec<_> = match value {
            Value::Object(fields) => {
                fields.iter().map(|(key, child)| (key.replace('/', "~1"), child)).collect()
            }
            Value::Array(items) => {
                items.iter().enumerate().map(|(index, child)| (index.to_string(), child)).collect()
            }
            _ => Vec::new(),
        };
        inner
            .into_iter()
            .flat_map(|(step, child)| pointers(child, format!("{at}/{step}")))
            .chain([at.clone()])
            .collect()
    }

    #[test]
    fn a_third_replica_comes_from_the_pattern() {
        let text = replica(3).to_string();
        let filled = after_two_replicas().pattern.unwrap().fill(&text).unwrap();
        assert_eq!(Object::from(filled), Kind::Pod.decode_json(&text).unwrap());
    }

    #[test]
    fn no_change_to_any_value_reads_otherwise_than_when_parsed_whole() {
        for pointer in pointers(&replica(3), String::new()) {
            for other in [json!("2027-01-01T00:00:00Z"), json!(null), json!({"waiting": {"reason": "x"}})] {
                let mut pod = replica(3);
                *pod.pointer_mut(&pointer).unwrap() = other;
                let text = pod.to_string();
                if let Ok(whole) = Kind::Pod.decode_json(&text) {
                    assert_eq!(after_two_replicas().decode(Kind::Pod, &text).unwrap(), whole, "{pointer}");
                }
            }
        }
    }
}
