//! Changed objects as a YAML diff, cut down to what changes and the way there.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::remedy::EditedObject;
use crate::words::printable;

/// The fields by which a reader finds a list's entry in their own file.
const LANDMARKS: [&str; 4] = ["name", "key", "topologyKey", "containerPort"];

pub(super) fn of(drafts: &[EditedObject]) -> String {
    let documents = drafts.iter().map(|draft| {
        let [before, after] = narrowed(&draft.before, &draft.after).map(|mut document| {
            document["kind"] = json!(draft.target.kind);
            document["metadata"]["name"] = json!(draft.target.key.name);
            if !draft.target.key.namespace.is_empty() {
                document["metadata"]["namespace"] = json!(draft.target.key.namespace);
            }
            serde_saphyr::to_string(&document).unwrap_or_default().replace(" null\n", "\n")
        });
        let lines = diff::lines(before.trim_end(), after.trim_end()).into_iter().map(|line| match line {
            diff::Result::Left(text) => ('-', text),
            diff::Result::Right(text) => ('+', text),
            diff::Result::Both(text, _) => (' ', text),
        });
        lines.map(|(tag, text)| format!("{tag}{}", printable(text.trim_end()))).join("\n")
    });
    documents.collect_vec().join("\n ---\n")
}

/// Both values without what they have in common.
fn narrowed(before: &Value, after: &Value) -> [Value; 2] {
    match (before, after) {
        (Value::Object(old), Value::Object(new)) => {
            let mut kept = [Map::new(), Map::new()];
            for key in old.keys().chain(new.keys()).unique() {
                let values = match (old.get(key), new.get(key)) {
                    (old, new) if old == new && !LANDMARKS.contains(&key.as_str()) => continue,
                    (Some(old), Some(new)) => narrowed(old, new).map(Some),
                    (old, new) => [old.cloned(), new.cloned()],
                };
                for (map, value) in kept.iter_mut().zip(values) {
                    map.extend(value.map(|value| (key.clone(), value)));
                }
            }
            // Null stands for a mapping of which nothing is shown, as `{}` would call it empty.
            kept.map(|map| if map.is_empty() { Value::Null } else { Value::Object(map) })
        }
        (Value::Array(old), Value::Array(new))
            if old.len() == new.len() && old.iter().all(Value::is_object) =>
        {
            let changed = old.iter().zip(new).filter(|(old, new)| old != new);
            let (old, new): (Vec<_>, Vec<_>) = changed.map(|(old, new)| narrowed(old, new).into()).unzip();
            [old, new].map(Value::Array)
        }
        _ => [before.clone(), after.clone()],
    }
}
