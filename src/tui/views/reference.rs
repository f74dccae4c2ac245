//! The help, and the list of what podfit could not read.

use itertools::Itertools;
use ratatui::text::Line;
use strum::VariantArray;

use super::reader::Reader;

use crate::tui::keys::Scope;
use crate::tui::widgets::heading;
use crate::tui::{Action, Scene, Tone};
use crate::words::capitalised;

/// The keys of the screen that the user came from go first.
pub fn help(scene: &Scene, hints: &[(Action, &str)]) -> Reader {
    let is_here = |scope: &Scope| {
        !matches!(scope, Scope::Everywhere | Scope::Moving)
            && hints.iter().any(|(action, _)| action.binding().scope == *scope)
    };
    let mut lines = Vec::new();
    for scope in Scope::VARIANTS.iter().sorted_by_key(|scope| !is_here(scope)) {
        lines.push(heading(scope.to_string()));
        for action in Action::all().iter().filter(|action| action.binding().scope == *scope) {
            let keys = scene.keymap.chords(*action).take(2).join(" ");
            let keys = if keys.is_empty() { scene.keymap.label(*action) } else { keys };
            lines.push(Line::from(vec![
                Tone::Strong.paint(format!("  {keys:16} ")),
                action.binding().help.into(),
            ]));
        }
        lines.push(Line::default());
    }
    lines.push(Tone::Muted.paint("The mouse picks rows, tabs, column titles and hints; a second click opens. Hold shift to select text.").into());
    Reader::new("Keys", lines)
}

pub fn warnings(scene: &Scene) -> Reader {
    let rights = scene.health.missing.iter().map(|right| format!("No permission to {right}."));
    let damaged = scene.cluster.all_damaged().filter(|_| scene.origin.server.is_some());
    let damaged = damaged.map(|damage| capitalised(&damage.to_string()));
    let all = scene
        .origin
        .warnings
        .iter()
        .cloned()
        .chain(rights)
        .chain(scene.health.held_up.clone())
        .chain(damaged);
    let mut lines = all.map(|text| Line::from(vec![Tone::Warn.paint("! "), text.into()])).collect_vec();
    if lines.is_empty() {
        lines.push("Everything could be read.".into());
    }
    Reader::new("Warnings", lines)
}
