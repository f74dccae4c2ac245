//! Violations in words, and as a document.

use std::borrow::Cow;

use itertools::Itertools;

use crate::audit::{Audit, Description, Drift, DriftCause, Violation};
use crate::document::{Document, Item, Marker};
use crate::fit::Reason;
use crate::merge::Sourced;
use crate::words::{self, count, gap, list};

pub fn headline(audit: &Audit) -> String {
    match (audit.violations().count(), audit.is_conclusive()) {
        (0, true) => "No violations.".into(),
        (0, false) => "No violation found, but not everything could be checked.".into(),
        (all, _) => {
            format!("{} on {}, worst first.", count(all, "violation"), count(audit.nodes.len(), "node"))
        }
    }
}

/// What is missing, stale or unreadable, and what is amiss in the policies.
pub fn caveats(audit: &Audit) -> Vec<String> {
    let gaps = audit.gaps.iter().map(|unseen| format!("Not everything is checked: {}.", gap(unseen)));
    gaps.chain(audit.caveats.iter().cloned()).collect()
}

pub fn document(audit: &Audit) -> Document {
    let (mut document, mut consequences) = (Document::default(), Vec::new());
    document.title(headline(audit));
    for node in &audit.nodes {
        let described = node.violations.iter().map(describe).collect_vec();
        let item = |violation: &Cow<Description>| {
            Item::new(Marker::None, format!("{}: {}", violation.kind, violation.subject))
                .above(|below| below.entries(&violation.lines))
        };
        document.heading(node.name.as_str()).list(described.iter().map(item)).paragraphs(&node.notes);
        consequences.extend(described.iter().filter_map(|violation| violation.consequence));
    }
    let notes = consequences.into_iter().unique().chain(audit.leftovers.iter().map(String::as_str));
    document.heading("Also").bullets(notes);
    document
}

pub fn describe(violation: &Violation) -> Cow<'_, Description> {
    match violation {
        Violation::Drift(drift) => Cow::Owned(of_drift(drift)),
        Violation::System(_, description) => Cow::Borrowed(description),
    }
}

fn of_drift(Drift { pod, cause, .. }: &Drift) -> Description {
    const KIND: &str = "placement";
    match cause {
        DriftCause::Rule(sourced, reason) => {
            let consequence =
                "Kubernetes checks placement rules only when it places a pod, so such pods keep running.";
            Description::of_pod(KIND, pod, broken_rule(sourced), how_broken(reason), consequence)
        }
        DriftCause::Taint(taint) => {
            let (rule, detail) = (format!("taint {taint}"), format!("does not tolerate the taint {taint}"));
            let consequence = "The taint manager evicts a pod that does not tolerate a NoExecute taint.";
            Description::of_pod(KIND, pod, rule, detail, consequence).in_one_line()
        }
    }
}

pub fn broken_rule(sourced: &Sourced) -> String {
    let from = if sourced.origin.is_class() { format!(" (from {})", sourced.origin) } else { String::new() };
    format!("{}{from}", words::constraint(&sourced.constraint))
}

fn how_broken(reason: &Reason) -> String {
    match reason {
        Reason::Skew(skew) => {
            let counts = list(skew.counts.iter().map(|(domain, pods)| format!("{domain} has {pods}")), 4);
            let few =
                skew.min_domains.map(|least| format!("; with fewer than {least} domains the minimum is 0"));
            format!(
                "skew {} in {} is above {} ({counts}{})",
                skew.skew,
                skew.domain.value,
                skew.max_skew,
                few.unwrap_or_default()
            )
        }
        other => words::reason(other),
    }
}
