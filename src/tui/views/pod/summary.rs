//! The top of a pod's page: which pod, and the cause.

use itertools::chain;
use ratatui::text::Line;

use super::analysis::Analysis;
use crate::cluster::Kind;
use crate::runtime::timeline::Turn;
use crate::tui::views::marks::{marked, tone};
use crate::tui::{Action, Scene, Tone};
use crate::words::{clock, count};

pub fn title(analysis: &Analysis, scene: &Scene) -> Line<'static> {
    let pod = &analysis.whole.explanation.pod;
    let state = match (&pod.node, analysis.query.kind) {
        (Some(node), _) => format!("on {node}"),
        (None, Kind::Pod) => format!("pending {}", scene.age(pod.created.get())),
        (None, kind) => kind.to_string(),
    };
    let facts = chain!(
        [state],
        pod.class_name().map(|class| format!("class {class}")),
        analysis.target.as_ref().map(|target| format!("steps in {target}"))
    );
    let facts = facts.map(|fact| Tone::Muted.paint(format!(" · {}", fact.trim_end())));
    chain!([Tone::Strong.paint(analysis.query.key.to_string())], facts).collect()
}

pub fn path(analysis: &Analysis) -> Option<Line<'static>> {
    let stages = analysis.path.iter().enumerate().flat_map(|(place, (stage, passed))| {
        let joint = Tone::Muted.paint(if place == 0 { "" } else { " ─ " });
        let name = if *passed == Some(false) { Tone::Bad } else { Tone::Muted }.paint(*stage);
        [joint, name, tone(*passed).paint(passed.map_or("", |passed| if passed { " ✓" } else { " ✗" }))]
    });
    (!analysis.path.is_empty()).then(|| stages.collect())
}

pub fn cause<'a>(analysis: &'a Analysis, scene: &Scene) -> Vec<Line<'a>> {
    let supposed = (!analysis.query.switched.is_empty()).then(|| {
        let (steps, key) =
            (count(analysis.query.switched.len(), "step"), scene.keymap.label(Action::SwitchAllOn));
        Tone::Warn.paint(format!("With {steps} switched, on this screen only ({key} undoes it):")).into()
    });
    chain!(supposed, [marked(analysis.is_well, Tone::Strong.paint(&analysis.cause))]).collect()
}

pub fn warnings(analysis: &Analysis) -> impl Iterator<Item = Line<'_>> {
    analysis.warnings.iter().map(|warning| Line::from(vec![Tone::Warn.paint("! "), warning.as_str().into()]))
}

pub fn scheduler_said(analysis: &Analysis) -> Option<Line<'_>> {
    let said = analysis.explanation.scheduler_said()?;
    Some(Line::from(vec!["  ".into(), Tone::Muted.paint(format!("The scheduler said: {}", said.message))]))
}

/// The last change before the moment shown that made the pod stop or start fitting.
pub fn last_turn<'a>(turns: &'a [Turn], scene: &Scene) -> Option<Line<'a>> {
    let turn = turns.iter().rfind(|turn| Some(turn.at) <= scene.now())?;
    Some(Line::from(vec![Tone::Accent.paint("◆ "), format!("{} {}", clock(turn.at), turn.text).into()]))
}
