//! Proven fixes, each with its command and its diff.

use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::analysis::{Analysis, PodQuery};
use super::remedy::Remedy;
use super::section::Section;
use crate::answer::Answer;
use crate::cluster::workload_of;
use crate::diagnose::Cause;
use crate::remedy::Fix;
use crate::runtime::evaluation::Latest;
use crate::simulate::Change;
use crate::tui::views::sandbox::Sandbox;
use crate::tui::widgets::{Canvas, Column, Scroll, Slices, Table, wrap};
use crate::tui::{Action, Input, Reply, Scene, Tone};
use crate::words::remedy::{FixText, RemediesText};

const LIST: u8 = 0;
const TEXT: u8 = 1;
/// The search costs a hundred evaluations, so a busy cluster repeats it only this often, unless
/// the cause changes.
const SEARCH_INTERVAL_SECONDS: i64 = 2;

pub fn find(answer: &Answer, scene: &Scene) -> RemediesText {
    let remedies = answer.remedies(&scene.settings);
    RemediesText::new(&remedies, &scene.shell().kubectl_flags)
}

pub struct Fixes {
    found: Latest<(PodQuery, String, u64), Arc<[Remedy]>>,
    query: Option<PodQuery>,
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
            query: None,
            looked: (i64::MIN, 0),
            table,
            scroll,
            is_on_text: false,
        }
    }

    /// Never those of another pod.
    fn found(&self) -> Option<&Arc<[Remedy]>> {
        self.found.get_if(|(query, ..)| Some(query) == self.query.as_ref())
    }

    /// The first remedy in full, if there is one and it has the room. Takes the rows used off `area`.
    pub fn draw_first(&self, canvas: &mut Canvas, area: &mut Rect, analysis: &Analysis) {
        let first = self
            .table
            .iter()
            .find(|remedy| remedy.command().is_some())
            .filter(|_| analysis.whole.explanation.cause != Cause::Running);
        let Some(first) = first else { return };
        let lines = first.in_full().into_iter().take_while(|line| line.width() > 0);
        let rows = wrap(lines.map(|line| canvas.with_short_names(line)), area.width.saturating_sub(2));
        if rows.len() + 2 <= area.height.into() {
            let mut room = canvas.panel(area.take_top(rows.len() as u16 + 2), first.label(), false);
            canvas.text(&mut room, rows, u16::MAX);
        }
    }

    /// A line for each of the first few remedies. A first step does not count among `most`.
    pub fn in_brief(&self, analysis: &Analysis, most: usize) -> Vec<Line<'_>> {
        // A pod that runs needs nothing, even if it could not be placed again.
        if analysis.whole.explanation.cause == Cause::Running {
            return Vec::new();
        }
        if self.found().is_none() && analysis.fit().fits_somewhere() == Some(false) {
            return vec![Tone::Muted.paint("Trying fixes…").into()];
        }
        let text = |remedy: &Remedy| remedy.fix().map_or_else(|| remedy.text().to_owned(), FixText::headline);
        let has_first = matches!(self.table.iter().next(), Some(Remedy::First(_)));
        self.table
            .iter()
            .take(most + usize::from(has_first))
            .map(|remedy| Line::from(vec![remedy.label(), ": ".into(), text(remedy).into()]))
            .collect()
    }
}

impl Section for Fixes {
    fn refresh(&mut self, scene: &Scene, analysis: &Arc<Analysis>) {
        let now = scene.clock.as_second();
        if self.looked.0.abs_diff(now) >= SEARCH_INTERVAL_SECONDS.unsigned_abs()
            && self.looked.1 != analysis.revision
        {
            self.looked = (now, analysis.revision);
        }
        self.query = Some(analysis.query.clone());
        self.found.ask(
            &scene.workers,
            (analysis.query.clone(), analysis.cause.clone(), self.looked.1),
            || {
                let (analysis, scene) = (analysis.clone(), scene.clone());
                move || {
                    let remedies = analysis.whole.remedies(&scene.settings);
                    let report = RemediesText::new(&remedies, &scene.shell().kubectl_flags);
                    let (kind, workload) =
                        workload_of(&analysis.whole.cluster, &analysis.whole.explanation.pod);
                    let is_here = analysis.whole.elsewhere().is_none();
                    let tried = |(text, fix): (&FixText, &Fix)| {
                        Remedy::Fix(
                            text.clone(),
                            is_here.then(|| fix.deed(&text.summary, kind, workload.clone())),
                        )
                    };
                    let (before, after) = report.advice_around_fixes();
                    let has_fixes = !report.fixes.is_empty();
                    let all = chain!(
                        before.iter().cloned().enumerate().map(|(at, step)| if has_fixes && at == 0 {
                            Remedy::First(step)
                        } else {
                            Remedy::Advice(step)
                        }),
                        report.fixes.iter().zip(&remedies.fixes).map(tried),
                        after.iter().cloned().map(Remedy::Advice),
                        report.last_resorts.iter().cloned().map(Remedy::LastResort)
                    );
                    all.collect()
                }
            },
        );
        let remedies = self.found().cloned();
        self.table.show(&scene.workers, remedies.as_ref());
    }

    fn update(&mut self, input: &Input) -> Reply {
        self.is_on_text = input.pane().map_or(self.is_on_text, |pane| pane == TEXT);
        let Some(selected) = self.table.selected() else { return Reply::Ignored };
        match (input, selected.fix()) {
            (Input::Action(Action::Copy), _) => {
                let (what, text) = selected
                    .command()
                    .map_or(("the advice", selected.text()), |command| ("the command", command));
                return Reply::Copy(what, text.to_owned());
            }
            (Input::Action(Action::CopyDiff), Some(fix)) if !fix.diff.is_empty() => {
                return Reply::Copy("the diff", fix.diff.clone());
            }
            (Input::Action(Action::TryFix), _) => {
                // On advice, the best fix is the one that is meant.
                let deed = chain([selected], self.table.iter())
                    .find_map(|remedy| if let Remedy::Fix(_, deed) = remedy { deed.clone() } else { None });
                return deed.map_or_else(
                    || Reply::Say(Tone::Muted, "There is no fix to try.".into()),
                    |deed| Reply::open(Sandbox::with(vec![Change::Fix(deed)])),
                );
            }
            (Input::Action(Action::NextPane | Action::Open), _) => self.is_on_text ^= true,
            (Input::Action(Action::Back), _) if self.is_on_text => self.is_on_text = false,
            _ if self.is_on_text => return self.scroll.update(input).into(),
            _ => return self.table.update(input).then(|| self.scroll.go_to(0)).is_some().into(),
        }
        Reply::Done
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect, analysis: &Analysis) {
        let Some(selected) = self.table.selected() else {
            let text = match analysis.fit().fits_somewhere() {
                _ if analysis.whole.stand_in().is_some() && analysis.whole.elsewhere().is_none() => {
                    "This pod stands in for one in another cluster: see its chain."
                }
                Some(true) => "Some node fits already, so there is no placement to fix.",
                None => "No fix can be proven while some checks are unknown.",
                Some(false) if self.found().is_none() => "Trying fixes…",
                Some(false) => "No small change was found that opens a node.",
            };
            return canvas.notice(area, [text.into()]);
        };
        let top = Rect { height: (area.height * 2 / 5).max(1), ..area };
        let columns = [Column::text(""), Column::prose(""), Column::text("")];
        let drawn = self.table.draw(canvas, top.padded(), !self.is_on_text, &columns, |remedy| {
            let outcome = remedy.fix().map(|fix| format!("→ {}", fix.outcome));
            vec![
                remedy.label().into(),
                remedy.text().into(),
                Tone::Muted.paint(outcome.unwrap_or_default()).into(),
            ]
        });
        area.take_top(drawn.height);
        let title = selected.command().map_or("", |_| "podfit does not run it");
        let area = canvas.panel(area, Tone::Muted.paint(title), self.is_on_text);
        self.scroll.draw(canvas, area, selected.in_full());
    }

    fn hints(&self) -> Vec<(Action, &'static str)> {
        let Some(selected) = self.table.selected().filter(|remedy| remedy.command().is_some()) else {
            return Vec::new();
        };
        let diff = selected.fix().filter(|fix| !fix.diff.is_empty()).map(|_| (Action::CopyDiff, ""));
        chain!(
            [(Action::Copy, "copy command")],
            matches!(selected, Remedy::Fix(_, Some(_))).then_some((Action::TryFix, "")),
            diff,
            [(Action::NextPane, if self.is_on_text { "list" } else { "scroll" })]
        )
        .collect_vec()
    }
}
