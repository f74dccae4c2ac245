//! Every node against every check.

use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::section::Section;
use super::study::{FromStudy, Spot, Study};
use super::verdict;
use crate::cluster::NodeId;
use crate::fit::Fit;
use crate::merge::Constraint;
use crate::tui::views::marks::mark;
use crate::tui::widgets::{Canvas, Column, Slices, Table};
use crate::tui::{Action, Input, Reply, Scene, Tone};

pub fn nearest_first(fit: &Fit) -> Vec<NodeId> {
    let nodes = fit.cluster().nodes();
    let selects = |place: usize| fit.merged().constraints[place].constraint.selects_nodes();
    let distance = |node: &NodeId| {
        (
            fit.failed_on(*node).any(selects),
            fit.failed_on(*node).count(),
            fit.fits(*node).is_none(),
            nodes[*node].name(),
        )
    };
    nodes.all().ones().sorted_by_cached_key(distance).collect()
}

/// One word for a column's title.
pub fn short_name(constraint: &Constraint) -> &str {
    let last_part = |key| str::rsplit(key, '/').next().unwrap_or_default();
    match constraint {
        Constraint::Gate(_) => "gate",
        Constraint::Class(_) => "class",
        Constraint::NodeName(_) => "name",
        Constraint::NodeLabel { key, .. } => last_part(key),
        Constraint::NodeTerms(_) | Constraint::OwnNodeTerms(_) | Constraint::PreferNodes(_) => "labels",
        Constraint::Claim(_) | Constraint::Disk(_) => "volume",
        Constraint::Uncordoned => "cordon",
        Constraint::Tolerations => "taints",
        Constraint::Port(_) => "port",
        Constraint::Request { resource, .. } => last_part(resource),
        Constraint::Devices(_) => "devices",
        Constraint::Spread(_) => "spread",
        Constraint::Affinity(_) | Constraint::PreferAffinity(_) => "affinity",
        Constraint::AntiAffinity(_) | Constraint::PreferAntiAffinity(_) => "apart",
        Constraint::Welcome => "repelled",
        Constraint::Extensions(_) => "plugins",
        Constraint::HostTree(_) => "host",
        Constraint::Telemetry(_) => "telemetry",
    }
}

pub struct Matrix {
    spots: FromStudy<(), Arc<[Spot]>>,
    table: Table<Spot>,
}

impl Matrix {
    pub fn new() -> Self {
        Self { spots: FromStudy::default(), table: Table::new(0) }
    }
}

impl Section for Matrix {
    fn refresh(&mut self, scene: &Scene, study: &Arc<Study>) {
        study.derive(scene, &mut self.spots, (), |study, ()| {
            nearest_first(study.fit()).into_iter().map(|node| study.spot(node)).collect()
        });
        self.table.show(&scene.workers, self.spots.get());
    }

    fn update(&mut self, input: &Input) -> Reply {
        self.table.update(input).into()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect, study: &Study) {
        if let Some(spot) = self.table.selected().filter(|_| area.height >= 9) {
            let foot = area.take_bottom((area.height / 3).min(7));
            let mut title = Line::from(Tone::Strong.paint(spot.name()));
            title.extend(self.table.search_label());
            let mut foot = canvas.panel(foot, title, false);
            canvas.text(&mut foot, verdict::reasons(spot), u16::MAX);
        }
        // The rows may be a moment behind the page, and the columns must be theirs.
        let study = self.table.selected().map_or(study, |spot| &spot.study);
        let (fit, constraints) = (study.fit(), &study.fit().merged().constraints);
        let titles = study
            .steps
            .iter()
            .map(|step| Column::text(short_name(&constraints[step.constraint].constraint).to_owned()));
        let columns = chain!([Column::name("Node"), Column::text("Fits")], titles).collect_vec();
        self.table.draw(canvas, area.padded(), true, &columns, |spot| {
            let cells = study.steps.iter().map(|step| match fit.sweep(step.constraint).passes(spot.node) {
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

    fn spot(&self) -> Option<&Spot> {
        self.table.selected()
    }
}
