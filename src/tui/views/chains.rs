//! Admiralty: one pod's way across clusters, and the survey of all of them.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::marks::{is_well, tone};
use super::reader::Reader;
use crate::advice::chain::Survey;
use crate::tui::widgets::Canvas;
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};
use crate::words::chain::{self, Style};

pub fn styled(lines: Vec<chain::Line>) -> Vec<Line<'static>> {
    let line = |chain::Line { lead, text, style }| {
        let tone = match style {
            Style::Heading => Tone::Accent,
            Style::Plain => Tone::Plain,
            Style::Standing(standing) => tone(is_well(standing)),
        };
        Line::from(vec![Tone::Muted.paint(lead), tone.paint(text)])
    };
    lines.into_iter().map(line).collect()
}

pub struct Chains {
    lines: Derived<(), Vec<Line<'static>>>,
    reader: Reader,
}

impl Chains {
    pub fn new() -> Self {
        Self { lines: Derived::default(), reader: Reader::new("Admiralty", Vec::new()) }
    }
}

impl Screen for Chains {
    fn refresh(&mut self, scene: &Scene) {
        self.reader.follow(scene, &mut self.lines, (), |scene, ()| {
            let mut survey = Survey::of(&scene.cluster, &scene.targets, &scene.settings);
            scene.namespace.iter().for_each(|namespace| survey.keep_only(namespace));
            match survey.is_empty() {
                true => vec!["Nothing here is scheduled across clusters by Admiralty.".into()],
                false => styled(chain::overview(&survey, &scene.contexts)),
            }
        });
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        if *input == Action::Chain.into() { Reply::Close } else { self.reader.update(input, scene) }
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
