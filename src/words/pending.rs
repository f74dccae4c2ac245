//! The pods without a node, grouped by cause.

use std::cmp::Reverse;

use itertools::Itertools;

use super::answer::{cause, tag};
use super::remedy::Shell;
use super::{count, list, subject};
use crate::answer::{Answer, Problem};
use crate::document::{Document, Item, Marker};

const GROUPS_SHOWN: usize = 50;
const PODS_NAMED: usize = 3;

/// Pods with one cause.
struct Group {
    tag: String,
    cause: String,
    names: Vec<String>,
}

/// `is_partial` where more pods may wait than can be seen.
pub fn pending(waiting: &[Answer], others: &[Problem], is_partial: bool, shell: &Shell) -> Document {
    let by_cause = waiting.iter().into_group_map_by(|answer| (tag(answer), cause(answer)));
    let groups = by_cause.into_iter().map(|((tag, cause), all)| Group {
        tag: tag.into(),
        cause,
        names: all.iter().map(|answer| answer.explanation.pod.key().to_string()).collect(),
    });
    let groups = groups
        .sorted_by_cached_key(|group| (Reverse(group.names.len()), group.names.first().cloned()))
        .collect_vec();
    let mut document = Document::default();
    document.paragraph(match waiting.len() {
        0 if is_partial => "No pod that podfit can see is waiting for a node.".into(),
        0 => "No pod is waiting for a node.".into(),
        pods => format!("{} without a node, for {}:", count(pods, "pod"), count(groups.len(), "cause")),
    });
    write(&mut document, &groups);
    if !others.is_empty() {
        document.paragraph("Not whole for other reasons than the scheduler:");
        write(&mut document, &others.iter().map(Group::of).collect_vec());
    }
    if let Some(name) = groups.first().and_then(|group| group.names.first()) {
        document.paragraph("For steps and fixes:").command(shell.podfit(&["explain", name]));
    }
    document
}

impl Group {
    fn of(Problem { answer, checkup, .. }: &Problem) -> Self {
        let names = vec![format!("{} {}", subject(checkup.kind, &checkup.key), checkup.health)];
        Self { tag: tag(answer).into(), cause: cause(answer), names }
    }
}

fn write(document: &mut Document, groups: &[Group]) {
    document.list(groups.iter().take(GROUPS_SHOWN).map(|group| {
        Item::new(Marker::Label(group.tag.clone()), list(&group.names, PODS_NAMED))
            .above(|below| below.paragraph(&group.cause))
    }));
    if groups.len() > GROUPS_SHOWN {
        let more = count(groups.len() - GROUPS_SHOWN, "more cause");
        document.paragraph(format!("And {more}: narrow it with -n, or use -o json."));
    }
}
