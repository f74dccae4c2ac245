//! An object as YAML: whole from a live server, or else the fields that podfit keeps.

use ratatui::text::Line;
use serde_json::Value;

use super::reader::Reader;
use crate::cluster::{Key, Kind};
use crate::runtime::RequestError;
use crate::tui::{Action, Scene, Tone};

pub fn yaml(scene: &Scene, kind: Kind, key: Key) -> Reader {
    let kept = match scene.cluster.object(kind, &key) {
        Some(object) => highlight("# Only the fields that bear on placement.")
            .chain(lines_of(&object.to_json()))
            .collect(),
        None => highlight("# It is not in the cluster.").collect(),
    };
    let reader = Reader::new(format!("{kind} {key}"), kept).toggled_by(Action::Yaml);
    let Some(server) = scene.origin.server.clone().filter(|_| !scene.is_rewound) else { return reader };
    let mut request = scene.workers.spawn(async move { server.fetch(kind, &key).await });
    reader.kept_by(move |_, lines| request.try_recv().into_iter().for_each(|reply| take_in(reply, lines)))
}

fn take_in(reply: Result<Option<Value>, RequestError>, lines: &mut Vec<Line<'static>>) {
    let note = match reply {
        Ok(Some(mut object)) => {
            object
                .get_mut("metadata")
                .and_then(Value::as_object_mut)
                .and_then(|meta| meta.remove("managedFields"));
            return *lines = lines_of(&object);
        }
        Ok(None) => "# The server no longer has it.".to_owned(),
        Err(error) => format!("# The whole object could not be fetched: {error}"),
    };
    lines.insert(0, Tone::Warn.paint(note).into());
}

fn lines_of(object: &Value) -> Vec<Line<'static>> {
    highlight(&serde_saphyr::to_string(object).unwrap_or_else(|error| format!("# {error}"))).collect()
}

fn highlight(yaml: &str) -> impl Iterator<Item = Line<'static>> {
    yaml.lines().map(|line| {
        let (indent, rest) = line.split_at(line.len() - line.trim_start_matches([' ', '-']).len());
        let key_end = rest.find(": ").map(|colon| colon + 2).or(rest.ends_with(':').then_some(rest.len()));
        let (key, value) = rest.split_at(key_end.unwrap_or(0));
        match rest.starts_with('#') {
            true => Tone::Muted.paint(line.to_owned()).into(),
            false => vec![
                Tone::Muted.paint(indent.to_owned()),
                Tone::Accent.paint(key.to_owned()),
                Tone::Verbatim.paint(value.to_owned()),
            ]
            .into(),
        }
    })
}
