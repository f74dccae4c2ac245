//! Admiralty: one pod's way across clusters, and the survey of all of them.

use ratatui::text::Line;

use super::marks::{is_well, tone};
use super::reader::Reader;
use crate::advice::chain::Survey;
use crate::tui::{Action, Scene, Tone};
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

pub fn chains() -> Reader {
    let write = |scene: &Scene, ()| {
        let mut survey = Survey::of(&scene.cluster, &scene.targets, &scene.settings);
        scene.namespace.iter().for_each(|namespace| survey.keep_only(namespace));
        styled(chain::overview(&survey, &scene.contexts))
    };
    Reader::following("Admiralty", (), write).toggled_by(Action::Chain)
}
