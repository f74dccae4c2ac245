//! Proven fixes, each with its command and its diff.

use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::section::Section;
use super::study::{Inquiry, Study};
use crate::advice::Explanation;
use crate::advice::cause::Cause;
use crate::advice::chain::Role;
use crate::advice::fixes::Remedies;
use crate::runtime::evaluation::Latest;
use crate::tui::widgets::{Canvas, Column, Row, Scroll, Slices, Table, heading};
use crate::tui::{Action, Input, Reply, Scene, Tone};
use crate::words::remedy::{FixText, Report};
use crate::words::{count, list};

const LIST: u8 = 0;
const TEXT: u8 = 1;
/// The search costs a hundred evaluations, so a busy cluster repeats it only this often, unless
/// the cause changes.
const SEARCH_INTERVAL_SECONDS: i64 = 2;

enum Remedy {
    Fix(FixText),
    Advice(String),
    LastResort(FixText),
}

impl Remedy {
    fn fix(&self) -> Option<&FixText> {
        match self {
            Self::Fix(fix) | Self::LastResort(fix) => Some(fix),
            Self::Advice(_) => None,
        }
    }

    fn text(&self) -> &str {
        match self {
            Self::Fix(fix) | Self::LastResort(fix) => &fix.summary,
            Self::Advice(text) => text,
        }
    }

    fn label(&self) -> Span<'static> {
        match self {
            Self::Fix(_) => Tone::Good.paint("Fix"),
            Self::Advice(_) => Tone::Accent.paint("Advice"),
            Self::LastResort(_) => Tone::Warn.paint("Last resort"),
        }
    }

    fn in_full(&self) -> Vec<Line<'_>> {
        let Some(fix) = self.fix() else { return vec![self.text().into()] };
        let tone = |line: &str| match line.chars().next() {
            Some('+') => Tone::Good,
            Some('-') => Tone::Bad,
            _ => Tone::Muted,
        };
        let opens =
            format!("{}. Tried on a copy of the cluster, it opens {}.", fix.summary, list(&fix.opens, 4));
        let diff = fix.diff.lines().map(|line| Line::from(tone(line).paint(line)));
        chain!(
            [opens.into(), Line::from(vec![Tone::Muted.paint("$ "), Tone::Accent.paint(&fix.command)])],
            fix.notes.iter().map(|note| Line::from(vec![Tone::Warn.paint("! "), note.as_str().into()])),
            [Line::default(), heading("For a manifest in git")].into_iter().filter(|_| !fix.diff.is_empty()),
            diff,
        )
        .collect()
    }
}

impl Row for Remedy {
    fn is(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

pub fn find(explanation: &Explanation, scene: &Scene) -> Report {
    // Admiralty rewrites a proxy, so a change that suits it would not suit its workload.
    if explanation.chain.as_ref().is_some_and(|chain| chain.role == Role::Proxy) {
        return Report::default();
    }
    let source = explanation.draft.as_ref().map(|draft| &draft.source);
    let remedies =
        Remedies::find(explanation.fit(), &scene.settings, &explanation.placement.question, source);
    // A command pasted into another shell must reach the cluster that is on screen.
    Report::new(&remedies, scene.origin.server.as_ref().map(|_| scene.origin.name.as_str()))
}

pub struct Fixes {
    found: Latest<(Inquiry, String, u64), Arc<[Remedy]>>,
    inquiry: Option<Inquiry>,
    /// When the cluster was last looked at, and its revision then.
    looked: (i64, u64),
    table: Table<Remedy>,
    scroll: Scroll,
    is_on_text: bool,
}

impl Fixes {
    pub fn new() -> Self {
        let (table, scroll) = (Table::new(LIST), Scroll::new(TEXT));
        Self {
            found: Latest::default(),
            inquiry: None,
            looked: (i64::MIN, 0),
            table,
            scroll,
            is_on_text: false,
        }
    }

    /// Never those of another pod.
    fn found(&self) -> Option<&Arc<[Remedy]>> {
        self.found.get_if(|(inquiry, ..)| Some(inquiry) == self.inquiry.as_ref())
    }

    /// One line for each remedy, for the overview.
    pub fn in_brief(&self, study: &Study) -> Vec<Line<'_>> {
        // Under a quota or a kubelet's refusal, a fix for placement would seem to answer that.
        if study.explanation.cause != Cause::Placement {
            return Vec::new();
        }
        if self.found().is_none() && study.fit().fits_somewhere() == Some(false) {
            return vec![Tone::Muted.paint("Trying fixes…").into()];
        }
        let text = |remedy: &Remedy| remedy.fix().map_or_else(|| remedy.text().to_owned(), FixText::headline);
        self.table
            .iter()
            .map(|remedy| Line::from(vec![remedy.label(), ": ".into(), text(remedy).into()]))
            .collect()
    }
}

impl Section for Fixes {
    fn refresh(&mut self, scene: &Scene, study: &Arc<Study>) {
        let now = scene.clock.as_second();
        if self.looked.0.abs_diff(now) >= SEARCH_INTERVAL_SECONDS.unsigned_abs()
            && self.looked.1 != study.revision
        {
            self.looked = (now, study.revision);
        }
        self.inquiry = Some(study.inquiry.clone());
        self.found.ask(&scene.workers, (study.inquiry.clone(), study.cause.clone(), self.looked.1), || {
            let (study, scene) = (study.clone(), scene.clone());
            move || {
                let Report { fixes, mut advice, last_resorts, leads_with_advice, .. } =
                    if study.is_proxy() { Report::default() } else { find(&study.explanation, &scene) };
                let leading = if leads_with_advice { std::mem::take(&mut advice) } else { Vec::new() };
                let all = chain!(
                    leading.into_iter().map(Remedy::Advice),
                    fixes.into_iter().map(Remedy::Fix),
                    advice.into_iter().map(Remedy::Advice),
                    last_resorts.into_iter().map(Remedy::LastResort)
                );
                all.collect()
            }
        });
        let remedies = self.found().cloned();
        self.table.show(&scene.workers, remedies.as_ref());
    }

    fn update(&mut self, input: &Input) -> Reply {
        self.is_on_text = input.pane().map_or(self.is_on_text, |pane| pane == TEXT);
        let Some(selected) = self.table.selected() else { return Reply::Ignored };
        match (input, selected.fix()) {
            (Input::Action(Action::Copy), Some(fix)) => {
                return Reply::Copy("the command", fix.command.clone());
            }
            (Input::Action(Action::Copy), None) => {
                return Reply::Copy("the advice", selected.text().to_owned());
            }
            (Input::Action(Action::CopyDiff), Some(fix)) if !fix.diff.is_empty() => {
                return Reply::Copy("the diff", fix.diff.clone());
            }
            (Input::Action(Action::NextPane | Action::Open), _) => self.is_on_text ^= true,
            (Input::Action(Action::Back), _) if self.is_on_text => self.is_on_text = false,
            _ if self.is_on_text => return self.scroll.update(input).into(),
            _ => return self.table.update(input).then(|| self.scroll.go_to(0)).is_some().into(),
        }
        Reply::Done
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect, study: &Study) {
        let Some(selected) = self.table.selected() else {
            let text = match study.fit().fits_somewhere() {
                _ if study.is_proxy() => {
                    "This pod is a stand-in. For fixes, open its candidate in the target's own context."
                }
                Some(true) => "Some node fits already, so there is no placement to fix.",
                None => "No fix can be proven while some checks are unknown.",
                Some(false) if self.found().is_none() => "Trying fixes…",
                Some(false) => "No small change was found that opens a node.",
            };
            return canvas.notice(area, [text.into()]);
        };
        let top = area.take_top((self.table.len() as u16).min(area.height / 3).max(1));
        let columns = [Column::text(""), Column::prose(""), Column::text("")];
        self.table.draw(canvas, top.padded(), !self.is_on_text, &columns, |remedy| {
            let opens = remedy.fix().map(|fix| format!("→ {}", count(fix.opens.len(), "node")));
            vec![
                remedy.label().into(),
                remedy.text().into(),
                Tone::Muted.paint(opens.unwrap_or_default()).into(),
            ]
        });
        let title = selected.fix().map_or("", |_| "podfit does not apply it");
        let area = canvas.panel(area, Tone::Muted.paint(title), self.is_on_text);
        self.scroll.draw(canvas, area, selected.in_full());
    }

    fn hints(&self) -> Vec<(Action, &'static str)> {
        let Some(fix) = self.table.selected().and_then(Remedy::fix) else { return Vec::new() };
        let diff = (!fix.diff.is_empty()).then_some((Action::CopyDiff, ""));
        chain!(
            [(Action::Copy, "copy command")],
            diff,
            [(Action::NextPane, if self.is_on_text { "list" } else { "scroll" })]
        )
        .collect_vec()
    }
}
