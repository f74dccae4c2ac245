//! All that is known of the pod on one node.

use itertools::Itertools;
use ratatui::text::Line;

use super::analysis::PodOnNode;
use crate::cluster::NodeId;
use crate::fit::{FailedCheck, Fit, Reason};
use crate::tui::Tone;
use crate::tui::views::marks::marked;
use crate::tui::views::node;
use crate::tui::widgets::{self, heading};
use crate::words;

/// A finding without a fault is one whose answer is unknown.
pub fn passes(failure: &FailedCheck) -> Option<bool> {
    failure.status.as_ref().map(|_| false)
}

/// The first reason against a node, or that it fits.
pub fn in_brief(spot: &PodOnNode) -> Line<'static> {
    let failed_checks = spot.analysis.fit().failed_checks(spot.node);
    match failed_checks.iter().min_by_key(|failure| (failure.status.is_none(), failure.constraint)) {
        Some(failure) => marked(passes(failure), words::reason(&failure.reason)),
        None if spot.analysis.explanation.pod.node.as_deref() == Some(spot.name()) => {
            marked(Some(true), "fits, and is placed here")
        }
        None => marked(Some(true), "fits"),
    }
}

pub fn reasons(spot: &PodOnNode) -> Vec<Line<'static>> {
    reasons_on(spot.analysis.fit(), spot.node)
}

/// Every check that the node does not pass, with the plugin that makes it.
pub fn reasons_on(fit: &Fit, node: NodeId) -> Vec<Line<'static>> {
    let failed_checks = fit.failed_checks(node).into_iter().sorted_by_key(|failure| failure.constraint);
    let line = |failure: FailedCheck| {
        let reason = words::reason(&failure.reason);
        let is_about_the_node = !matches!(failure.reason, Reason::Rejected(_));
        marked(
            passes(&failure),
            if is_about_the_node { format!("{reason} ({})", fit.check_name(&failure)) } else { reason },
        )
    };
    let lines = failed_checks.map(line).collect_vec();
    if lines.is_empty() { vec![marked(Some(true), "fits")] } else { lines }
}

pub fn in_full(spot: &PodOnNode) -> Vec<Line<'static>> {
    let mut lines = reasons(spot);
    let of_systems = spot.analysis.findings.iter().map(|finding| widgets::lines(&finding.on_node(spot.node)));
    for section in of_systems.filter(|section| !section.is_empty()) {
        lines.extend([Line::default()].into_iter().chain(section));
    }
    lines.extend([Line::default(), heading("Requested on this node")]);
    lines.extend(node::usage(spot.host(), spot.analysis.fit().cluster()));
    let constraints = &spot.analysis.fit().merged().constraints;
    let passed = spot.analysis.steps.iter().filter(|step| {
        constraints[step.constraint].on
            && spot.analysis.fit().sweep(step.constraint).passes(spot.node) == Some(true)
    });
    let passed = passed
        .map(|step| marked(Some(true), Tone::Muted.paint(words::sourced(&constraints[step.constraint]))))
        .collect_vec();
    if !passed.is_empty() {
        lines.extend([Line::default(), heading("Steps that it passes")].into_iter().chain(passed));
    }
    lines
}
