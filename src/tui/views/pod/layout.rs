//! Where the parts of a pod's page go, in whatever room there is.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::analysis::Analysis;
use super::{PodPage, details, summary, verdict};
use crate::tui::widgets::{Canvas, Slices};
use crate::tui::{Action, Tone};
use crate::words::capitalised;

/// From this width, the selected node and the map stand beside the section.
const WITH_SIDE: u16 = 170;
const SIDE_WIDTH: u16 = 68;
/// From this height, nothing above the section is held to one line.
const TALL: u16 = 28;

/// Below this height, the cause needs every row.
const LEAST_FOR_PATH: u16 = 8;
const MOST_NODES_PREVIEWED: usize = 8;

impl PodPage {
    pub(super) fn draw_page(&self, canvas: &mut Canvas, mut area: Rect) {
        let Some(analysis) = self.analysis() else { return self.draw_absence(canvas, area) };
        if area.width >= WITH_SIDE {
            let (main, side) = canvas.split(area, area.width - SIDE_WIDTH);
            self.draw_side(canvas, side);
            area = main;
        }
        let with_extras = self.shown == analysis.opening_section() || area.height >= TALL;
        self.draw_summary(canvas, &mut area, analysis, with_extras);
        let tabs = self
            .sections()
            .into_iter()
            .map(|section| (capitalised(section.binding().hint), section.into(), section == self.shown));
        canvas.tabs(area.take_top(1), tabs);
        self.section().draw(canvas, area, analysis);
    }

    /// As much of the overview as fits beside or below a list. A click opens the page.
    pub fn draw_preview(&self, canvas: &mut Canvas, mut area: Rect) {
        let (whole, Some(analysis)) = (area, self.analysis()) else { return self.draw_absence(canvas, area) };
        self.draw_summary(canvas, &mut area, analysis, true);
        if let Some((action, finding)) =
            analysis.sections().find(|(_, finding)| finding.is_stand_in() || finding.held().is_some())
        {
            let mut area = canvas.panel(area, "", false);
            canvas.text(&mut area, details::of_finding(finding, canvas.scene), u16::MAX);
            return canvas.on_click(whole, action);
        }
        let is_roomy = area.height > self.steps.height(3) + 8;
        if area.height > self.steps.height(1) {
            canvas.panel(area.take_top(1), "", false);
        }
        let for_map = if is_roomy { self.map_height(area.width).min(area.height / 3) } else { 0 };
        let steps = area.take_top(self.steps.height(MOST_NODES_PREVIEWED).min(area.height - for_map));
        self.steps.draw_focused(canvas, steps, analysis, false);
        let mut spare = Rect { height: area.height - for_map, ..area };
        self.fixes.draw_first(canvas, &mut spare, analysis);
        area.take_top(spare.y - area.y);
        if is_roomy {
            self.draw_map(canvas, area);
        }
        canvas.on_click(whole, Action::Open);
        canvas.on_wheel(whole, u8::MAX / 2);
    }

    fn draw_absence(&self, canvas: &mut Canvas, area: Rect) {
        let area = canvas.panel(area, Tone::Strong.paint(self.query.key.to_string()), false);
        if self.analysis.get().is_some() {
            let text =
                match canvas.scene.cluster.coverage_gap(self.query.kind, Some(&self.query.key.namespace)) {
                    Some(_) => "It cannot be seen with these rights.",
                    None => "It is not in the cluster: it has finished, was deleted, or has another name.",
                };
            canvas.notice(area, [text.into()]);
        }
    }

    /// The cause is cut only in a tiny window. What else is cut, the details have in full.
    fn draw_summary(&self, canvas: &mut Canvas, area: &mut Rect, analysis: &Analysis, with_extras: bool) {
        let (is_tall, has_room) = (area.height >= TALL, area.height >= 16);
        let mut inner = canvas.panel(*area, summary::title(analysis, canvas.scene), false);
        if with_extras && inner.height >= LEAST_FOR_PATH {
            canvas.text(&mut inner, summary::path(analysis), 1);
        }
        let most = inner.height.saturating_sub(3).max(inner.height / 2);
        canvas.text(&mut inner, summary::cause(analysis, canvas.scene), most);
        if with_extras {
            canvas.text(
                &mut inner,
                summary::warnings(analysis),
                if is_tall {
                    6
                } else if has_room {
                    2
                } else {
                    1
                },
            );
            let turns = self
                .turns
                .get_if(|(key, _)| *key == analysis.query.key)
                .filter(|_| canvas.scene.history.is_some());
            let turn = turns.and_then(|turns| summary::last_turn(turns, canvas.scene));
            canvas.text(&mut inner, turn, if is_tall { 4 } else { 1 + u16::from(has_room) });
            canvas.text(
                &mut inner,
                summary::scheduler_said(analysis),
                if is_tall { 4 } else { has_room.into() },
            );
            let fixes = self.fixes.in_brief(analysis, if is_tall { 4 } else { 1 });
            let fixes = fixes.into_iter().map(|mut fix| {
                fix.spans.insert(0, "  ".into());
                fix
            });
            inner.take_top((is_tall && fixes.len() > 0).into());
            let lines = if is_tall || (has_room && fixes.len() == 1) { 4 } else { 2 };
            for fix in fixes {
                let top = inner;
                canvas.text(&mut inner, [fix], lines);
                canvas.on_click(Rect { height: inner.y - top.y, ..top }, Action::Fixes);
            }
        }
        area.take_top(inner.y - area.y + u16::from(is_tall));
    }

    fn draw_side(&self, canvas: &mut Canvas, mut area: Rect) {
        let map = area.take_top(self.map_height(area.width).min(area.height / 2) + 1);
        self.draw_map(canvas, map);
        if let Some(spot) = self.section().spot() {
            let mut area = canvas.panel(area, Tone::Strong.paint(format!("On {}", spot.name())), false);
            canvas.text(&mut area, verdict::in_full(spot), u16::MAX);
        }
    }

    fn map_height(&self, width: u16) -> u16 {
        self.groups.get().map_or(0, |groups| groups.height(width) + 1)
    }

    fn draw_map(&self, canvas: &mut Canvas, area: Rect) {
        if let Some(groups) = self.groups.get() {
            let area = canvas.panel(
                area,
                Line::from(vec![
                    Tone::Strong.paint("Map"),
                    Tone::Muted.paint(format!(" by {}", groups.label)),
                ]),
                false,
            );
            self.grid.draw(canvas, area, groups, None);
        }
    }
}
