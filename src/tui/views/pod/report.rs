//! The incident report, in Markdown, to copy or save.

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::analysis::PodQuery;
use super::fixes;
use crate::runtime::evaluation::Latest;
use crate::tui::views::reader::Reader;
use crate::tui::widgets::Canvas;
use crate::tui::{Action, Input, Prompt, Reply, Scene, Screen, Tone};
use crate::words::{self, printable};

/// Written once, so that what is saved is what was read.
pub struct ReportPage {
    query: PodQuery,
    markdown: Latest<(), Vec<String>>,
    reader: Reader,
}

impl ReportPage {
    pub fn new(query: PodQuery) -> Self {
        let reader = Reader::new("Incident report", vec![Tone::Muted.paint("Writing…").into()]);
        Self { query, markdown: Latest::default(), reader }
    }
}

impl Screen for ReportPage {
    fn refresh(&mut self, scene: &Scene) {
        let is_new = self.markdown.ask(&scene.workers, (), || {
            let (scene, query) = (scene.clone(), self.query.clone());
            move || match query.answer_in_full(&scene) {
                Some(answer) => {
                    let report = words::Report {
                        answer: &answer,
                        settings: &scene.settings,
                        remedies: fixes::find(&answer, &scene),
                        contexts: &scene.contexts,
                        remarks: Vec::new(),
                    };
                    words::render::markdown(&report.document())
                }
                None => vec![format!("{} is not in the cluster.", query.key)],
            }
        });
        if let Some(lines) = self.markdown.get().filter(|_| is_new) {
            let line = |line: &String| {
                Line::from(if line.starts_with('#') { Tone::Accent } else { Tone::Plain }.paint(line.clone()))
            };
            self.reader.lines = lines.iter().map(line).collect();
        }
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        let Some(lines) = self.markdown.get() else { return Reply::Ignored };
        let text = || lines.iter().map(|line| printable(line)).join("\n") + "\n";
        match input {
            Input::Action(Action::Copy) => Reply::Copy("the report", text()),
            Input::Action(Action::Report) => {
                let name = self.query.key.to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
                Reply::Ask(Prompt::new(Action::Report, "Save as").with_text(format!("podfit-{name}.md")))
            }
            Input::Answer(Action::Report, path) => Reply::Save(path.clone(), text()),
            _ => self.reader.update(input, scene),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.reader.draw(canvas, area);
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        vec![(Action::Copy, ""), (Action::Report, "save to a file")]
    }
}
