//! How a plan and its results look.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Draft, EditRow, Gate, PlanPage};
use crate::systems::telemetry::plan_words as words;
use crate::systems::telemetry::proposal::Proposal;
use crate::tui::widgets::{self, Canvas, Column, Slices, bar};
use crate::tui::{Scene, Tone};

/// The notes are wrapped anew for each frame. `--dry-run` prints them all.
const MOST_NOTES: usize = 300;

impl PlanPage {
    pub(super) fn draw_page(&self, canvas: &mut Canvas, area: Rect) {
        let title = self.proposal().map_or("Plan".into(), |proposal| words::goal(&proposal.plan.goal));
        let mut top = canvas.panel(area, Tone::Strong.paint(title), !self.is_reading);
        let Draft { proposal, rows } = match self.draft.get() {
            None => return canvas.notice(top, ["Planning…".into()]),
            Some(Err(why)) => {
                return canvas.notice(top, [Tone::Warn.paint(format!("No plan: {why}.")).into()]);
            }
            Some(Ok(draft)) => draft,
        };
        let summary = format!("Plan: {}.", words::summary(self.chosen()));
        canvas.text(&mut top, [summary.into(), self.status(canvas.scene)], 4);
        let wanted = u16::try_from(rows.len()).unwrap_or(u16::MAX);
        let list = top.take_top(wanted.min(top.height.saturating_sub(2) / 2));
        let columns = [Column::text(""), Column::name(""), Column::name(""), Column::prose("").optional()];
        self.table.draw(canvas, list, !self.is_reading, &columns, |row| self.cells(row));
        if let Some(row) = self.table.selected() {
            let whole = format!("{}: {}  {}", row.node, words::edit(&row.edit), row.because);
            let mut lines = top.take_top(2);
            canvas.text(&mut lines, [Tone::Muted.paint(whole).into()], 2);
        }
        let rest = Rect { y: top.y, height: top.height, ..area };
        let pane = canvas.panel(rest, Tone::Strong.paint("Warnings and pods"), self.is_reading);
        self.notes.draw(canvas, pane, self.notes(proposal));
    }

    fn status(&self, scene: &Scene) -> Line<'static> {
        let Some(run) = &self.execution else {
            return match &self.gate {
                Gate::Shut(why) => Tone::Warn.paint(format!("Plan only: {why}.")).into(),
                Gate::Unasked | Gate::Checking(_) => Tone::Muted.paint("Checking your rights…").into(),
                Gate::Open(_) => {
                    let (context, address) = (&scene.origin.name, scene.origin.address());
                    Tone::Muted
                        .paint(format!("You may patch these nodes in context {context} ({address})."))
                        .into()
                }
            };
        };
        let is_clean = run.results.iter().all(|result| result.error.is_none() && result.skipped.is_empty());
        match &run.ending {
            Some(Err(problem)) => Tone::Bad.paint(problem.clone()).into(),
            Some(Ok(())) => (if is_clean { Tone::Good } else { Tone::Bad })
                .paint(words::tally(&run.results, run.is_dry_run))
                .into(),
            None => {
                let progress = bar(run.results.len() as f64, run.total as f64, 20, Tone::Accent);
                progress
                    .into_iter()
                    .chain([format!(" {} of {}", run.results.len(), run.total).into()])
                    .collect()
            }
        }
    }

    fn notes(&self, proposal: &Proposal) -> Vec<Line<'static>> {
        let troubles = self.execution.iter().flat_map(|run| &run.results);
        let troubles =
            troubles.filter(|result| result.error.is_some() || !result.skipped.is_empty()).map(|result| {
                Line::from(vec![
                    Tone::Bad.paint("✗ "),
                    format!("{} {}", result.node, words::result(result, false)).into(),
                ])
            });
        let impact = self.impact.get().filter(|_| self.chosen().next().is_some());
        troubles
            .take(MOST_NOTES)
            .chain(widgets::lines(&words::consequences(&proposal.plan, impact, MOST_NOTES)))
            .collect()
    }

    fn cells<'a>(&self, row: &'a EditRow) -> Vec<Line<'a>> {
        let is_in = !self.left_out.contains(&row.node);
        let state =
            match self.execution.as_ref().and_then(|run| Some((run.result_on(&row.node)?, run.is_dry_run))) {
                Some((result, _)) if result.error.is_some() => Tone::Bad.paint("failed"),
                Some((result, _)) if result.skipped.contains(&row.edit.key) => Tone::Warn.paint("skipped"),
                Some((_, false)) => Tone::Good.paint("done"),
                Some((_, true)) => Tone::Good.paint("[x] ok"),
                None => (if is_in { "[x]" } else { "[ ]" }).into(),
            };
        let tone = if is_in { Tone::Plain } else { Tone::Muted };
        let (node, edit) = (tone.paint(row.node.as_str()), tone.paint(words::short_edit(&row.edit)));
        vec![state.into(), node.into(), edit.into(), Tone::Muted.paint(row.because.as_str()).into()]
    }
}
