//! The top of a pod's page: which pod, and the cause.

use itertools::chain;
use ratatui::text::Line;

use super::study::Study;
use crate::cluster::Kind;
use crate::runtime::timeline::Turn;
use crate::tui::replay::clock;
use crate::tui::views::marks::marked;
use crate::tui::{Action, Scene, Tone};
use crate::words::count;

pub fn title(study: &Study, scene: &Scene) -> Line<'static> {
    let pod = &study.whole.explanation.pod;
    let state = match (&pod.node, study.query.kind) {
        (Some(node), _) => format!("on {node}"),
        (None, Kind::Pod) => format!("pending {}", scene.age(pod.created)),
        (None, kind) => kind.to_string(),
    };
    let facts = chain!(
        [state],
        pod.class_name().map(|class| format!("class {class}")),
        study.target.as_ref().map(|target| format!("steps in {target}"))
    );
    let facts = facts.map(|fact| Tone::Muted.paint(format!(" · {}", fact.trim_end())));
    chain!([Tone::Strong.paint(study.query.key.to_string())], facts).collect()
}

pub fn cause<'a>(study: &'a Study, scene: &Scene) -> Vec<Line<'a>> {
    let supposed = (!study.query.switched.is_empty()).then(|| {
        let (steps, key) =
            (count(study.query.switched.len(), "step"), scene.keymap.label(Action::SwitchAllOn));
        Tone::Warn.paint(format!("With {steps} switched, on this screen only ({key} undoes it):")).into()
    });
    chain!(supposed, [marked(study.is_well, Tone::Strong.paint(&study.cause))]).collect()
}

pub fn warnings(study: &Study) -> impl Iterator<Item = Line<'_>> {
    study.warnings.iter().map(|warning| Line::from(vec![Tone::Warn.paint("! "), warning.as_str().into()]))
}

pub fn scheduler_said(study: &Study) -> Option<Line<'_>> {
    let said = study.explanation.scheduler_said()?;
    Some(Line::from(vec!["  ".into(), Tone::Muted.paint(format!("The scheduler said: {}", said.message))]))
}

/// The last change before the moment shown that made the pod stop or start fitting.
pub fn last_turn<'a>(turns: &'a [Turn], scene: &Scene) -> Option<Line<'a>> {
    let turn = turns.iter().rfind(|turn| Some(turn.at) <= scene.now())?;
    Some(Line::from(vec![Tone::Accent.paint("◆ "), format!("{} {}", clock(turn.at), turn.text).into()]))
}
