//! Every node against every check.

use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::analysis::{Analysis, FromAnalysis, PodOnNode};
use super::section::Section;
use super::verdict;
use crate::cluster::NodeId;
use crate::fit::Fit;
use crate::tui::views::marks::mark;
use crate::tui::widgets::{Canvas, Column, Slices, Table};
use crate::tui::{Action, Input, Reply, Scene, Tone};
use crate::words::short_name;

pub fn nearest_first(fit: &Fit) -> Vec<NodeId> {
    crate::diagnose::nearest_first(fit, None, fit.cluster().nodes().all())
}

pub struct Matrix {
    spots: FromAnalysis<(), Arc<[PodOnNode]>>,
    table: Table<PodOnNode>,
}

impl Matrix {
    pub fn new() -> Self {
        Self { spots: FromAnalysis::default(), table: Table::new(0) }
    }
}

impl Section for Matrix {
    fn refresh(&mut self, scene: &Scene, analysis: &Arc<Analysis>) {
        analysis.derive(scene, &mut self.spots, (), |analysis, ()| {
            nearest_first(analysis.fit()).into_iter().map(|node| analysis.spot(node)).collect()
        });
        self.table.show(&scene.workers, self.spots.get());
    }

    fn update(&mut self, input: &Input) -> Reply {
        self.table.update(input).into()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect, analysis: &Analysis) {
        if let Some(spot) = self.table.selected().filter(|_| area.height >= 9) {
            let foot = area.take_bottom((area.height / 3).min(7));
            let mut title = Line::from(Tone::Strong.paint(spot.name()));
            title.extend(self.table.search_label());
            let mut foot = canvas.panel(foot, title, false);
            canvas.text(&mut foot, verdict::reasons(spot), u16::MAX);
        }
        // The rows may be a moment behind the page, and the columns must be theirs.
        let analysis = self.table.selected().map_or(analysis, |spot| &spot.analysis);
        let (fit, constraints) = (analysis.fit(), &analysis.fit().merged().constraints);
        let titles = analysis
            .steps
            .iter()
            .map(|step| Column::text(short_name(&constraints[step.constraint].constraint)));
        let columns = chain!([Column::name("Node"), Column::text("Fits")], titles).collect_vec();
        self.table.draw(canvas, area.padded(), true, &columns, |spot| {
            let cells =
                analysis.steps.iter().map(|step| match fit.sweep(step.constraint).passes(spot.node) {
                    _ if !constraints[step.constraint].on => Tone::Muted.paint("off"),
                    Some(true) => Tone::Muted.paint("·"),
                    other => mark(other),
                });
            let overall = match fit.fits(spot.node) {
                Some(true) => Tone::Good.paint("yes"),
                Some(false) => Tone::Muted.paint("no"),
                None => Tone::Warn.paint("?"),
            };
            chain!([spot.name().into(), overall], cells).map(Line::from).collect()
        });
    }

    fn hints(&self) -> Vec<(Action, &'static str)> {
        vec![(Action::Open, "why"), (Action::Find, "")]
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn spot(&self) -> Option<&PodOnNode> {
        self.table.selected()
    }
}
