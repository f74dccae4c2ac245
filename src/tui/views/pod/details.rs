//! Everything about the pod that is text, with nothing cut short.

use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::analysis::Analysis;
use super::section::Section;
use super::summary;
use crate::answer::Finding;
use crate::tui::views::node;
use crate::tui::widgets::{Canvas, Scroll, Slices, field, heading, lines};
use crate::tui::{Action, Input, Reply, Scene, Tone};
use crate::words;

/// A section that is only text: the details, or a system's finding.
pub struct Text {
    action: Action,
    scroll: Scroll,
    shown: Option<(Arc<Analysis>, Scene)>,
}

impl Text {
    pub fn new(action: Action) -> Self {
        Self { action, scroll: Scroll::default(), shown: None }
    }

    fn write<'a>(&self, analysis: &'a Analysis, scene: &Scene) -> Vec<Line<'a>> {
        match analysis.sections().find(|(action, _)| *action == self.action) {
            Some((_, finding)) => of_finding(finding, scene),
            None => details(analysis),
        }
    }
}

pub fn of_finding(finding: &dyn Finding, scene: &Scene) -> Vec<Line<'static>> {
    lines(finding.overview(&scene.contexts).append(finding.particulars()))
}

fn details(analysis: &Analysis) -> Vec<Line<'_>> {
    let (pod, fit) = (&analysis.whole.explanation.pod, analysis.fit());
    let said = analysis.explanation.scheduler_said().map(|said| said.message.as_str().into());
    let constraints =
        fit.merged().constraints.iter().filter(|sourced| !sourced.constraint.is_implicit()).map(|sourced| {
            field(
                &sourced.origin.to_string(),
                format!("{}{}", words::sourced(sourced), if sourced.on { "" } else { " (switched off)" }),
            )
        });
    let facts = chain!(
        pod.controller().map(|owner| field("Owner", format!("{} {}", owner.kind, owner.name))),
        [
            field("Scheduler", pod.scheduler_name()),
            field("Priority", format!("{} {}", pod.priority(), pod.spec().priority_class_name))
        ],
        pod.nominated_node().map(|node| field("Nominated", node.as_str())),
    );
    let parts = [
        ("Warnings", summary::warnings(analysis).collect()),
        ("What the scheduler last wrote on the pod", Vec::from_iter(said)),
        (
            "What the scheduler would write now",
            Vec::from_iter(fit.message().map(|message| Tone::Plain.paint(message).into())),
        ),
        ("Cause", vec![analysis.cause.as_str().into()]),
        ("Constraints", constraints.collect()),
        ("Pod", facts.collect()),
        ("Labels", node::labels(pod.labels()).collect()),
        ("Annotations that podfit reads", node::labels(pod.annotations()).collect()),
    ];
    let parts = parts.into_iter().filter(|(_, lines)| !lines.is_empty());
    parts.flat_map(|(title, lines)| chain!([Line::default(), heading(title)], lines)).skip(1).collect()
}

impl Section for Text {
    fn refresh(&mut self, scene: &Scene, analysis: &Arc<Analysis>) {
        self.shown = Some((analysis.clone(), scene.clone()));
    }

    fn update(&mut self, input: &Input) -> Reply {
        match (input, &self.shown) {
            (Input::Action(Action::Copy), Some((analysis, scene))) => {
                Reply::Copy("the text", self.write(analysis, scene).iter().join("\n"))
            }
            _ => self.scroll.update(input).into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, analysis: &Analysis) {
        self.scroll.draw(canvas, area.padded(), self.write(analysis, canvas.scene));
    }

    fn hints(&self) -> Vec<(Action, &'static str)> {
        vec![(Action::Copy, "")]
    }
}
