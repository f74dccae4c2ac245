//! A whole answer as a document, short enough to read on a cluster of any size.

use itertools::Itertools;

use super::remedy::{AdviceText, FirstText, FixText, RemediesText};
use super::simulate::{OutlookText, caveats as caveats_of};
use super::{answer, count, eviction, health, preemption_failure, reason, sourced};
use crate::answer::Answer;
use crate::cluster::{NodeId, Str};
use crate::diagnose::{Cause, Explanation, Lack, Standing, Step};
use crate::document::{Align, Document, Item, Marker, Table, Tone};
use crate::fit::{Fit, Plugin, Settings};
use crate::simulate::Caveat;

const NODES_SHOWN: usize = 3;

pub struct Report<'a> {
    pub answer: &'a Answer,
    pub settings: &'a Settings,
    pub remedies: RemediesText,
    /// The kubeconfig's, for a finding that suggests one.
    pub contexts: &'a [String],
    /// Further sentences to follow the cause.
    pub remarks: Vec<String>,
}

/// `shop/web-1`, `Deployment shop/web`, or `Deployment shop/web: 4/6 ready`.
pub fn title(answer: &Answer) -> String {
    match (&answer.checkup, answer.explanation.workload()) {
        (Some(checkup), _) if checkup.health.is_whole() && checkup.outdated > 0 => {
            format!("{} {}: {} ready, in an unfinished rollout", checkup.kind, checkup.key, checkup.health)
        }
        (Some(checkup), _) => format!("{} {}: {} ready", checkup.kind, checkup.key, checkup.health),
        (None, Some((kind, key))) => format!("{kind} {key}"),
        (None, None) => answer.explanation.pod.key().to_string(),
    }
}

/// A line for each workload of a file. `unplayed` are its objects that podfit could not check.
pub fn chart_summary(answers: &[Answer], unplayed: &[Str]) -> Document {
    let rows = answers.iter().map(|answer| {
        let played = answer.outlook.as_ref().filter(|_| answer.refusal().is_none());
        let ready = played.map(|outlook| outlook.outcome.health.to_string());
        let mark = Tone::of_verdict(answer.standing().is_well()).mark();
        [
            format!("{mark}{}", title(answer)),
            ready.unwrap_or_default(),
            answer.stage().map_or("", health::stage).into(),
        ]
    });
    let mut document = Document::default();
    document.title("Applied together, on a copy of the cluster");
    document.table(Table::new(
        [("Workload", Align::Left), ("Ready", Align::Right), ("Held by", Align::Left)],
        rows,
    ));
    let of_outlooks = answers.iter().flat_map(|answer| &answer.outlook).flat_map(|outlook| &outlook.caveats);
    let unchanged = of_outlooks
        .filter_map(|caveat| if let Caveat::SeemsUnchanged(name) = caveat { Some(name) } else { None });
    let unchanged = unchanged.collect_vec();
    let deadlock = format!("A rolling update of {} could not make progress.", super::list(&unchanged, 3));
    document.paragraphs((!unchanged.is_empty()).then(|| Tone::Unknown.line(deadlock)));
    let unchanged = unchanged.into_iter().cloned().map(Caveat::SeemsUnchanged);
    let caveats = unplayed.iter().cloned().map(Caveat::Unplayed).chain(unchanged).collect_vec();
    document.paragraphs(caveats_of(&caveats).into_iter().map(|text| Tone::Unknown.line(text)));
    document
}

/// What to show for a step whose number of nodes left would mislead.
pub fn in_place_of_a_count(step: &Step) -> Option<String> {
    if step.stops_pod {
        return Some("stops the pod".into());
    }
    let sweep = step.on_the_last.as_ref()?;
    match (sweep.failed.count_ones(..), sweep.unknown.is_clear() && !step.is_blind) {
        (0, true) => Some("would pass".into()),
        (0, false) => Some("unknown".into()),
        (1, _) => Some("1 fails too".into()),
        (failed, _) => Some(format!("{failed} fail too")),
    }
}

/// What a score plugin measures.
pub fn score_name(plugin: Plugin) -> &'static str {
    match plugin {
        Plugin::TaintToleration => "taints",
        Plugin::NodeAffinity => "node affinity",
        Plugin::NodeResourcesFit => "room",
        Plugin::PodTopologySpread => "spread",
        Plugin::InterPodAffinity => "pod affinity",
        Plugin::NodeResourcesBalancedAllocation => "balance",
        Plugin::ImageLocality => "image",
        Plugin::Extender => "extender",
        Plugin::VolumeBinding => "storage",
        Plugin::DynamicResources => "devices",
        other => other.name(),
    }
}

impl Report<'_> {
    pub fn document(self) -> Document {
        let Self { answer, settings, remedies, contexts, remarks } = self;
        let (steps_heading, shown) = match answer.elsewhere() {
            Some((cluster, there)) => (format!("Steps in {cluster}"), there),
            None if let Some(end) = &answer.at_the_end => {
                ("Steps of the first pod that finds no node".into(), &**end)
            }
            None => ("Steps".into(), answer),
        };
        let (mut document, cause) = (Document::default(), answer::cause(answer));
        document
            .title(title(answer))
            .paragraphs(health::path_line(answer).map(|path| Tone::Muted.line(path)));
        document.paragraph(Tone::Strong.line(&cause));
        let is_running_whole = answer.checkup.as_ref().is_some_and(|checkup| checkup.is_whole());
        let is_told = answer.checkup.is_some()
            || answer.at_the_end.is_some()
            || answer.held().is_some()
            || answer.explanation.standing() != Standing::Well;
        let told = answer.stage().filter(|_| is_told);
        let outlook =
            answer.outlook.iter().filter(|_| answer.refusal().is_none()).flat_map(|outlook| {
                OutlookText::new(outlook, settings, told).remarks(answer.checkup.is_some())
            });
        document
            .paragraphs(is_running_whole.then(|| health::room_for_one_more(&answer.explanation)).flatten());
        document.paragraphs(outlook).paragraphs(remarks);
        document.heading("Do this first").list(remedies.first.iter().map(first));
        document.heading("Warnings").bullets(answer::warnings(answer, settings));
        for finding in &answer.findings {
            document.append(finding.overview(contexts));
        }
        if is_about_placement(shown) {
            steps(document.heading(steps_heading), &shown.explanation);
            if shown.stand_in().is_none() {
                best_nodes(&mut document, shown);
            }
            document.heading("Preemption").bullets(preemption(&shown.explanation));
        }
        let (later_fixes, later_advice) = remedies.after_the_first();
        document.heading("Other fixes, each tried on a copy of the cluster").list(fixes(later_fixes));
        document.heading("Advice").list(later_advice.iter().map(advice));
        document.heading("Last resorts: they work, but may do harm").list(fixes(&remedies.last_resorts));
        let said = shown
            .explanation
            .scheduler_said()
            .filter(|said| !cause.contains(said.message.trim().trim_end_matches('.')));
        document.heading("The scheduler last wrote").quote(said.map_or("", |said| &said.message));
        for finding in &answer.findings {
            document.append(finding.particulars());
        }
        document.heading("Version").paragraph(super::release(answer.explanation.fit().cluster()));
        document
    }
}

/// A workload that something else holds, or nothing, needs no look at the nodes.
fn is_about_placement(answer: &Answer) -> bool {
    let is_unplaced = answer.explanation.pod.node.is_none() && answer.explanation.fit().fitting().is_clear();
    match answer.checkup.as_ref().map(|checkup| &checkup.lack) {
        None if matches!(answer.explanation.cause, Cause::Stalled(_) | Cause::Provisioning(_)) => false,
        _ if answer.held().is_some() || answer.refusal().is_some() => false,
        None => !(answer.is_whole() && is_unplaced),
        Some(Some(Lack::Pod(_) | Lack::SelectsNoNode | Lack::Unmade)) => is_unplaced,
        Some(_) => false,
    }
}

fn first(first: &FirstText) -> Item {
    Item::new(Marker::None, &first.headline).above(|below| {
        below
            .entries(&first.risks)
            .command(&first.command)
            .entries(&first.notes)
            .details(|more| more.code("diff", &first.diff))
    })
}

/// The funnel, and then the nodes that each step removes, the last step first.
fn steps(document: &mut Document, explanation: &Explanation) {
    let (placement, fit) = (&explanation.placement, explanation.fit());
    let (steps, constraints) = (placement.steps(), &fit.merged().constraints);
    let all = ["all nodes".into(), String::new(), fit.cluster().nodes().len().to_string()];
    let rows = steps.iter().map(|step| {
        let constraint = &constraints[step.constraint];
        let doubt = if step.unknown.is_clear() { "" } else { "?" };
        let left = in_place_of_a_count(step).unwrap_or_else(|| format!("{}{doubt}", step.left));
        [sourced(constraint), constraint.origin.to_string(), if constraint.on { left } else { "off".into() }]
    });
    let columns = [("Step", Align::Left), ("From", Align::Left), ("Nodes left", Align::Right)];
    document.table(Table::new(columns, [all].into_iter().chain(rows)));
    for step in steps.iter().rev().filter(|step| constraints[step.constraint].on && !step.stops_pod) {
        let affected = placement.removed_by(step).into_iter().chain(step.unknown.ones()).collect_vec();
        document.heading(format!(
            "{}: {}",
            sourced(&constraints[step.constraint]),
            count(affected.len(), "node")
        ));
        document.table(Table::plain(["Nodes", "Why"], grouped(fit, step.constraint, &affected)));
    }
}

fn best_nodes(document: &mut Document, answer: &Answer) {
    let (placement, nodes) = (&answer.explanation.placement, answer.explanation.fit().cluster().nodes());
    let ranking = placement.scores().ranking(nodes);
    let scored = |&(node, total): &(NodeId, i64)| {
        let parts = placement.scores().of(node).filter(|(_, score)| *score != 0);
        [
            nodes[node].name().to_string(),
            total.to_string(),
            parts.map(|(plugin, score)| format!("{} {score}", score_name(plugin))).join(", "),
        ]
    };
    let others =
        (ranking.len() > NODES_SHOWN).then(|| format!("and {}", count(ranking.len() - NODES_SHOWN, "other")));
    document.heading("Best nodes, by the scheduler's score");
    document
        .table(Table::plain(["Node", "Score", "From"], ranking.iter().take(NODES_SHOWN).map(scored)))
        .paragraphs(others);
    document.paragraphs(answer.findings.iter().filter_map(|finding| Some(finding.ranking()?.sentence)));
}

fn preemption(explanation: &Explanation) -> Vec<String> {
    let fit = explanation.fit();
    match explanation.placement.preemption().filter(|_| explanation.pod.node.is_none()) {
        Some(Ok(evictions)) => {
            let each = evictions.iter().take(NODES_SHOWN).map(|planned| {
                format!("On {} it {}.", fit.cluster().nodes()[planned.node].name(), eviction(planned))
            });
            let more = evictions
                .len()
                .checked_sub(NODES_SHOWN + 1)
                .map(|more| format!("It would work on {} too.", count(more + 1, "other node")));
            each.chain(more).collect()
        }
        Some(Err(why)) => vec![preemption_failure(fit, why)],
        None => Vec::new(),
    }
}

fn advice(AdviceText { text, command }: &AdviceText) -> Item {
    Item::new(Marker::Bullet, text).above(|below| below.command(command.as_deref().unwrap_or_default()))
}

fn fixes(fixes: &[FixText]) -> impl Iterator<Item = Item> {
    fixes.iter().zip(1..).map(|(fix, number)| {
        Item::new(Marker::Number(number), fix.headline()).above(|below| {
            below.entries(&fix.notes).command(&fix.command).details(|more| more.code("diff", &fix.diff))
        })
    })
}

/// Nodes that fail in the same words share a line.
fn grouped(fit: &Fit, constraint: usize, nodes: &[NodeId]) -> Vec<[String; 2]> {
    let mut groups: Vec<(String, Vec<NodeId>)> = Vec::new();
    let mut others = 0;
    for &node in nodes {
        let why = fit
            .failed_checks_of(constraint, node)
            .iter()
            .map(|failure| reason(&failure.reason))
            .dedup()
            .join("; ");
        match groups.iter().position(|(known, _)| *known == why) {
            Some(group) => groups[group].1.push(node),
            None if groups.len() < NODES_SHOWN => groups.push((why, vec![node])),
            None => others += 1,
        }
    }
    let named = |nodes: &[NodeId]| match nodes {
        [] => String::new(),
        [one] => fit.cluster().nodes()[*one].name().to_string(),
        [first, rest @ ..] => format!("{} +{}", fit.cluster().nodes()[*first].name(), rest.len()),
    };
    let rest = (others > 0).then(|| [format!("{others} more"), "not shown".into()]);
    groups.into_iter().map(|(why, nodes)| [named(&nodes), why]).chain(rest).collect()
}
