//! How the funnel and its nodes look.

use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::{Listing, Stage, Steps};
use crate::merge::Constraint;
use crate::tui::Tone;
use crate::tui::views::marks::{mark, marked};
use crate::tui::views::pod::analysis::{Analysis, PodOnNode};
use crate::tui::views::pod::verdict;
use crate::tui::widgets::{Canvas, Column, Slices, bar, load, wrap};
use crate::words;

/// Whether the node has reasons against it, and the listed step is among them.
fn says_more(spot: &PodOnNode, listing: &Listing) -> bool {
    let fit = spot.analysis.fit();
    let is_on = |place: usize| fit.merged().constraints.get(place).is_some_and(|sourced| sourced.on);
    fit.fits(spot.node) != Some(true) && listing.constraint.is_none_or(is_on)
}

impl Steps {
    /// The rows that it takes to show every step, and some nodes.
    pub fn height(&self, most_nodes: usize) -> u16 {
        u16::try_from(self.steps.len() + 3 + self.nodes.len().min(most_nodes)).unwrap_or(u16::MAX)
    }

    pub fn draw_focused(&self, canvas: &mut Canvas, mut area: Rect, analysis: &Analysis, is_focused: bool) {
        let (wanted, has_nodes) = (self.steps.len() as u16 + 1, is_focused || area.height >= self.height(1));
        let least_for_nodes =
            if has_nodes { (self.nodes.len().min(4) as u16 + 1).min(area.height / 2) } else { 0 };
        let top = area.take_top(wanted.min(area.height - least_for_nodes));
        let text_width = self.draw_steps(canvas, top.padded(), analysis, is_focused && !self.is_on_nodes);
        if let Some(listing) = self.listing.get().filter(|_| has_nodes) {
            self.draw_nodes(canvas, area, listing, text_width, is_focused && self.is_on_nodes);
        }
    }

    /// Returns the room that the steps' texts got.
    fn draw_steps(&self, canvas: &mut Canvas, area: Rect, analysis: &Analysis, is_focused: bool) -> usize {
        let (total, bar_width) =
            (analysis.fit().cluster().nodes().len(), if area.width < 90 { 10 } else { 20 });
        let digits = total.to_string().len();
        let left = |left: usize, tone| {
            let number = if left == 0 { Tone::Bad } else { Tone::Plain }.paint(format!(" {left:digits$}"));
            Line::from_iter(chain!(bar(left as f64, total as f64, bar_width, tone), [number]))
        };
        let columns =
            [Column::prose("Step"), Column::text("From"), Column::text("Nodes left"), Column::text("")];
        let drawn = self.steps.draw(canvas, area, is_focused, &columns, |row| {
            let origin = row.stage.sourced().map(|sourced| sourced.origin.to_string()).unwrap_or_default();
            let (text, left, note) = match (&row.stage, &row.step) {
                (Stage::Step(sourced), _) if !sourced.on => (
                    Tone::Muted.paint(&row.text).crossed_out(),
                    Tone::Warn.paint("switched off").into(),
                    Line::default(),
                ),
                (_, Some(step)) if let Some(text) = words::in_place_of_a_count(step) => {
                    let passes = step.on_the_last.as_ref().is_some_and(|sweep| sweep.failed.is_clear());
                    (
                        row.text.as_str().into(),
                        if passes { Tone::Muted } else { Tone::Bad }.paint(text).into(),
                        Line::default(),
                    )
                }
                (_, Some(step)) => {
                    let note = match (step.removed.count_ones(..), step.unknown.count_ones(..)) {
                        (0, 0) => Tone::Muted.paint(""),
                        (0, unknown) => Tone::Warn.paint(format!("{unknown}?")),
                        (removed, _) => {
                            if step.left == 0 { Tone::Bad } else { Tone::Muted }.paint(format!("−{removed}"))
                        }
                    };
                    let tone = if step.unknown.is_clear() { Tone::Accent } else { Tone::Warn };
                    (row.text.as_str().into(), left(step.left, tone), note.into())
                }
                (Stage::AllNodes, _) => {
                    (Tone::Muted.paint(&row.text), left(total, Tone::Accent), Line::default())
                }
                (Stage::Fitting, _) => (
                    Tone::Good.paint(&row.text),
                    left(analysis.fit().fitting().count_ones(..), Tone::Good),
                    mark(Some(true)).into(),
                ),
                _ => (Tone::Muted.paint(&row.text), Tone::Muted.paint("only ranks").into(), Line::default()),
            };
            vec![text.into(), Tone::Muted.paint(origin).into(), left, note]
        });
        drawn.widths.first().copied().unwrap_or(0)
    }

    fn draw_nodes(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        listing: &Listing,
        text_width: usize,
        is_focused: bool,
    ) {
        let mut title = Line::from(Tone::Strong.paint(&listing.title));
        title.extend(self.nodes.search_label());
        let mut area = canvas.panel(area, title, is_focused);
        if let Some(row) =
            self.steps.selected().filter(|row| row.text.width() > text_width && area.height > 3)
        {
            canvas.text(&mut area, [Line::from(vec!["  ".into(), Tone::Muted.paint(&row.text)])], 2);
        }
        // A narrow table has no column for a node's other reasons, so the selected node's are given in full.
        let has_room = usize::from(area.height) >= self.nodes.len() + 2 || (is_focused && area.height >= 5);
        if let Some(spot) =
            self.nodes.selected().filter(|spot| area.width < 100 && has_room && says_more(spot, listing))
        {
            let reasons = wrap(
                verdict::reasons(spot).into_iter().map(|line| canvas.with_short_names(line)),
                area.width,
            );
            let spare =
                usize::from(area.height).saturating_sub(self.nodes.len()).max(usize::from(area.height / 2));
            let mut foot = area.take_bottom(reasons.len().min(spare) as u16);
            canvas.text(&mut foot, reasons, u16::MAX);
        }
        let columns =
            [Column::name(""), Column::prose(""), Column::text("").optional(), Column::text("").optional()];
        self.nodes.draw(canvas, area, is_focused, &columns, |spot| {
            let fit = spot.analysis.fit();
            let listed = listing.constraint.filter(|_| {
                listing.spots.first().is_some_and(|first| Arc::ptr_eq(&first.analysis, &spot.analysis))
            });
            let failed_checks =
                listed.map(|constraint| fit.failed_checks_of(constraint, spot.node)).unwrap_or_default();
            let Some(first) = failed_checks.first() else {
                return vec![spot.name().into(), verdict::in_brief(spot), Line::default(), Line::default()];
            };
            let reasons =
                failed_checks.iter().map(|failure| words::reason(&failure.reason)).unique().join("; ");
            let constraints = &fit.merged().constraints;
            let others = fit.failed_on(spot.node).filter(|other| Some(*other) != listed);
            let also = match others
                .map(|other| words::short_name(&constraints[other].constraint))
                .unique()
                .join(", ")
            {
                none if none.is_empty() && first.status.is_some() => Tone::Good.paint("nothing else fails"),
                none if none.is_empty() => Tone::Muted.paint(none),
                others => Tone::Muted.paint(format!("also fails: {others}")),
            };
            let fullness = match &constraints[first.constraint].constraint {
                Constraint::Request { resource, .. }
                    if area.width >= 100
                        && first.status.is_some()
                        && spot.host().allocatable.get(resource) > 0 =>
                {
                    load(spot.host().demand.requests.get(resource), spot.host().allocatable.get(resource), 8)
                }
                _ => Line::default(),
            };
            vec![spot.name().into(), marked(verdict::passes(first), reasons), also.into(), fullness]
        });
    }
}
