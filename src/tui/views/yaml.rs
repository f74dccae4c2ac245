//! An object as YAML: whole from a live server, or else the fields that podfit keeps.

use ratatui::layout::Rect;
use ratatui::text::Line;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::oneshot;

use super::reader::Reader;
use crate::cluster::{Key, Kind};
use crate::runtime::Fault;
use crate::tui::widgets::Canvas;
use crate::tui::{Action, Input, Reply, Scene, Screen, Tone};

pub struct Yaml {
    reader: Reader,
    request: Option<oneshot::Receiver<Result<Option<Value>, Fault>>>,
}

impl Yaml {
    pub fn new(scene: &Scene, kind: Kind, key: Key) -> Self {
        let kept = match scene.cluster.object(kind, &key) {
            Some(object) => {
                let head = format!(
                    "# Only the fields that bear on placement.\napiVersion: {}\nkind: {kind}",
                    kind.api_version()
                );
                highlight(&head).chain(lines_of(object)).collect()
            }
            None => highlight("# It is not in the cluster.").collect(),
        };
        let reader = Reader::new(format!("{kind} {key}"), kept);
        let server = scene.origin.server.clone().filter(|_| !scene.is_rewound);
        let request = server.map(|server| scene.workers.spawn(async move { server.fetch(kind, &key).await }));
        Self { reader, request }
    }
}

impl Screen for Yaml {
    fn refresh(&mut self, _: &Scene) {
        let note = match self.request.as_mut().and_then(|request| request.try_recv().ok()) {
            None => return,
            Some(Ok(Some(mut object))) => {
                object
                    .get_mut("metadata")
                    .and_then(Value::as_object_mut)
                    .and_then(|meta| meta.remove("managedFields"));
                return self.reader.lines = lines_of(&object);
            }
            Some(Ok(None)) => "# The server no longer has it.".to_owned(),
            Some(Err(fault)) => format!("# The whole object could not be fetched: {fault}"),
        };
        self.reader.lines.insert(0, Tone::Warn.paint(note).into());
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        if *input == Action::Yaml.into() { Reply::Close } else { self.reader.update(input, scene) }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.reader.draw(canvas, area);
    }

    fn hints(&self, scene: &Scene) -> Vec<(Action, &'static str)> {
        self.reader.hints(scene)
    }

    fn query(&mut self) -> Option<&mut String> {
        self.reader.query()
    }
}

fn lines_of(object: &impl Serialize) -> Vec<Line<'static>> {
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
                value.to_owned().into(),
            ]
            .into(),
        }
    })
}
