//! A whole explanation in words, short enough to read on a cluster of any size.

use itertools::Itertools;

use super::markdown::{code_block, escape, table};
use super::{cause, chain, count, eviction, futility, list, policy, reason, remedy, sourced, warning};
use crate::advice::chain::Role;
use crate::advice::{Explanation, Step};
use crate::cluster::NodeId;
use crate::fit::{Fit, Plugin, Settings};

const NODES_SHOWN: usize = 3;

/// What the text and Markdown forms show.
#[derive(Debug, Default)]
pub struct Report {
    pub title: String,
    pub cause: String,
    /// Further sentences, such as on a workload's replicas.
    pub more: Vec<String>,
    pub warnings: Vec<String>,
    /// The pod's way across clusters.
    pub chain: Vec<chain::Line>,
    /// The target cluster whose nodes the steps count.
    pub target: Option<String>,
    pub total: usize,
    pub steps: Vec<ReportStep>,
    /// The best nodes: name, total score, and the scores of the plugins.
    pub best: Vec<[String; 3]>,
    /// Those that fit beyond `best`.
    pub more_fitting: usize,
    pub telemetry: Option<String>,
    pub preemption: Vec<String>,
    pub scheduler_said: Option<String>,
    pub remedies: remedy::RemediesText,
}

#[derive(Debug)]
pub struct ReportStep {
    pub text: String,
    pub origin: String,
    /// `12`, `12?` where some of them are unknown, `off`, or [`in_place_of_a_count`].
    pub left: String,
    /// How many nodes it removes or leaves open.
    pub affected: usize,
    /// The nearest misses: nodes, and what they fail on.
    pub misses: Vec<[String; 2]>,
}

/// `shop/web-1`, or `Deployment shop/web`.
pub fn title(explanation: &Explanation) -> String {
    explanation
        .workload()
        .map_or_else(|| explanation.pod.key().to_string(), |(kind, key)| format!("{kind} {key}"))
}

/// What to show for a step whose number of nodes left would mislead.
pub fn in_place_of_a_count(step: &Step) -> Option<String> {
    if step.stops_pod {
        return Some("stops the pod".into());
    }
    let sweep = step.on_the_last.as_ref()?;
    match (sweep.failed.count_ones(..), sweep.unknown.is_clear()) {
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
        other => other.name(),
    }
}

impl Report {
    pub fn new(explanation: &Explanation, settings: &Settings, remedies: remedy::RemediesText) -> Self {
        let Some(way) = &explanation.chain else {
            return Self::within_cluster(explanation, settings, remedies);
        };
        let report = match (way.role, way.in_target()) {
            (Role::Proxy, Some((leg, inside))) => Self {
                target: Some(leg.target.name.to_string()),
                ..Self::within_cluster(inside, settings, remedies)
            },
            // That a virtual node fits says nothing of the real ones behind it.
            (Role::Proxy, None) => {
                Self { best: Vec::new(), ..Self::within_cluster(explanation, settings, remedies) }
            }
            _ => Self::within_cluster(explanation, settings, remedies),
        };
        Self { title: title(explanation), cause: cause(explanation), chain: chain::lines(way, &[]), ..report }
    }

    /// `Steps`, or `Steps in eu-west`.
    pub fn steps_heading(&self) -> String {
        self.target.iter().fold("Steps".to_owned(), |heading, target| format!("{heading} in {target}"))
    }

    fn within_cluster(
        explanation: &Explanation,
        settings: &Settings,
        remedies: remedy::RemediesText,
    ) -> Self {
        let (placement, fit) = (&explanation.placement, explanation.fit());
        let nodes = fit.cluster().nodes();
        let ranking = placement.scores().ranking(nodes);
        let scored = |&(node, total): &(NodeId, i64)| {
            let parts = placement.scores().of(node).filter(|(_, score)| *score != 0);
            [
                nodes[node].name().to_string(),
                total.to_string(),
                parts.map(|(plugin, score)| format!("{} {score}", score_name(plugin))).join(", "),
            ]
        };
        let telemetry =
            placement.telemetry_ranking().filter(|(_, ranked)| !ranked.is_empty()).map(|(_, ranked)| {
                let each = ranked.iter().map(|ranked| {
                    format!("{} ({})", nodes[ranked.node].name(), policy::telemetry::value(ranked.value))
                });
                format!("Its telemetry policy ranks them: {}.", list(each, NODES_SHOWN))
            });
        let preemption = match placement.preemption().filter(|_| explanation.pod.node.is_none()) {
            Some(Ok(evictions)) => {
                let each = evictions
                    .iter()
                    .take(NODES_SHOWN)
                    .map(|planned| format!("On {} it {}.", nodes[planned.node].name(), eviction(planned)));
                let more = evictions
                    .len()
                    .checked_sub(NODES_SHOWN + 1)
                    .map(|more| format!("It would work on {} too.", count(more + 1, "other node")));
                each.chain(more).collect()
            }
            Some(Err(why)) => vec![futility(fit, why)],
            None => Vec::new(),
        };
        Self {
            title: title(explanation),
            cause: cause(explanation),
            more: Vec::new(),
            chain: Vec::new(),
            target: None,
            warnings: explanation.warnings_beside_the_cause(settings).iter().map(warning).collect(),
            total: nodes.len(),
            steps: placement.steps().iter().map(|step| ReportStep::new(explanation, step)).collect(),
            best: ranking.iter().take(NODES_SHOWN).map(scored).collect(),
            more_fitting: ranking.len().saturating_sub(NODES_SHOWN),
            telemetry,
            preemption,
            scheduler_said: explanation.scheduler_said().map(|said| said.message.to_string()),
            remedies,
        }
    }

    /// An incident report, ready to paste into a ticket.
    pub fn markdown(&self) -> Vec<String> {
        let mut blocks = vec![
            vec![format!("## {}", escape(&self.title))],
            vec![format!("**Cause:** {}", escape(&self.cause))],
        ];
        let bullets = |lines: &[String]| lines.iter().map(|line| format!("- {}", escape(line))).collect_vec();
        let mut section = |heading: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                blocks.extend([vec![format!("### {heading}")], lines]);
            }
        };
        section("Also", bullets(&self.more));
        section("Warnings", bullets(&self.warnings));
        let drawn = self.chain.iter().skip(1).map(|line| format!("{}{}", line.lead, line.text)).join("\n");
        section("Across clusters", if drawn.is_empty() { Vec::new() } else { code_block("text", &drawn) });
        let all = ["all nodes".into(), String::new(), self.total.to_string(), String::new()];
        let steps = self.steps.iter().map(|step| {
            let nearest =
                step.misses.first().map(|[nodes, why]| format!("{nodes}: {why}")).unwrap_or_default();
            [step.text.clone(), step.origin.clone(), step.left.clone(), nearest]
        });
        section(
            &self.steps_heading(),
            table(["Step", "From", "Nodes left", "Nearest miss"], [all].into_iter().chain(steps)),
        );
        if !self.best.is_empty() {
            section("Best nodes", table(["Node", "Score", "From"], self.best.iter().cloned()));
        }
        section("Telemetry", bullets(self.telemetry.as_slice()));
        section("Preemption", bullets(&self.preemption));
        let (before, after) = self.remedies.advice_around_fixes();
        section("Do this first", advice(before));
        section("Fixes", fixes(&self.remedies.fixes));
        section("Advice", advice(after));
        section("Last resorts", fixes(&self.remedies.last_resorts));
        section(
            "What the scheduler last wrote",
            self.scheduler_said.iter().flat_map(|said| code_block("text", said)).collect(),
        );
        blocks.join(&String::new())
    }
}

fn advice(advice: &[remedy::AdviceText]) -> Vec<String> {
    let each = advice.iter().flat_map(|entry| {
        [vec![escape(&entry.text)]]
            .into_iter()
            .chain(entry.command.iter().map(|command| code_block("sh", command)))
    });
    each.collect_vec().join(&String::new())
}

fn fixes(fixes: &[remedy::FixText]) -> Vec<String> {
    let each = fixes.iter().zip(1..).flat_map(|(fix, number)| {
        let notes = fix.notes.iter().map(|note| format!("- {}", escape(note))).collect_vec();
        let diff = if fix.diff.is_empty() { Vec::new() } else { code_block("diff", &fix.diff) };
        [
            vec![format!("**{number}. {}**", escape(&fix.headline()))],
            notes,
            code_block("sh", &fix.command),
            diff,
        ]
    });
    each.filter(|block| !block.is_empty()).collect_vec().join(&String::new())
}

impl ReportStep {
    fn new(explanation: &Explanation, step: &Step) -> Self {
        let (placement, fit) = (&explanation.placement, explanation.fit());
        let own = &fit.merged().constraints[step.constraint];
        let affected = placement
            .removed_by(step)
            .into_iter()
            .chain(step.unknown.ones())
            .filter(|_| own.on)
            .collect_vec();
        let doubt = if step.unknown.is_clear() { "" } else { "?" };
        Self {
            text: sourced(own),
            origin: own.origin.to_string(),
            left: if own.on {
                in_place_of_a_count(step).unwrap_or_else(|| format!("{}{doubt}", step.left))
            } else {
                "off".into()
            },
            affected: affected.len(),
            misses: if step.stops_pod { Vec::new() } else { grouped(fit, step.constraint, &affected) },
        }
    }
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
