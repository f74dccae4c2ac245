//! Verdicts as a symbol with a colour, the same on every screen.

use ratatui::text::{Line, Span};

use crate::answer::Answer;
use crate::cluster::{Key, Pod};
use crate::diagnose::Cause;
use crate::tui::Tone;

pub fn tone(passes: Option<bool>) -> Tone {
    passes.map_or(Tone::Warn, |passes| if passes { Tone::Good } else { Tone::Bad })
}

/// `None` is unknown.
pub fn mark(passes: Option<bool>) -> Span<'static> {
    tone(passes).paint(passes.map_or("? ", |passes| if passes { "✓ " } else { "✗ " }))
}

pub fn marked<'a>(passes: Option<bool>, text: impl Into<Span<'a>>) -> Line<'a> {
    Line::from(vec![mark(passes), text.into()])
}

/// A pod that fits but is not being placed, or fits only by a slip, is neither well nor known to be stuck.
pub fn outlook(answer: &Answer) -> Option<bool> {
    let explanation = &answer.explanation;
    let is_puzzling = matches!(explanation.cause, Cause::Disagreement(_) | Cause::Overlooked)
        || explanation.has_likely_mistake();
    answer.standing().is_well().filter(|is_well| !(*is_well && is_puzzling))
}

/// The namespace recedes behind the name.
pub fn name(key: &Key) -> Line<'static> {
    let namespace = if key.namespace.is_empty() { String::new() } else { format!("{}/", key.namespace) };
    Line::from(vec![Tone::Muted.paint(namespace), key.name.to_string().into()])
}

/// A name that stands for several pods has their number after it.
pub fn folded(key: &Key, pods: usize) -> Line<'static> {
    let mut line = name(key);
    line.extend((pods > 1).then(|| Tone::Accent.paint(format!(" ×{pods}"))));
    line
}

/// The word that kubectl has in its STATUS column.
pub fn pod_status(pod: &Pod) -> Span<'static> {
    let status = pod.status();
    let waiting = status.all_container_statuses().find_map(|container| container.state.waiting.as_ref());
    match waiting.map(|waiting| &waiting.reason).or(Some(&status.reason)).filter(|reason| !reason.is_empty())
    {
        _ if pod.is_terminating() => Tone::Warn.paint("Terminating"),
        _ if pod.is_waiting() => Tone::Bad.paint("Pending"),
        Some(reason) => Tone::Warn.paint(reason.to_string()),
        None => Tone::Muted.paint(status.phase.to_string()),
    }
}
