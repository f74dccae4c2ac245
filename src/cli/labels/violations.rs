//! `violations`.

use color_eyre::Result;
use itertools::Itertools;
use serde::Serialize;

use super::plan::{sections, table_if_any};
use crate::audit::{Audit, NodeAudit, Violation};
use crate::cli::{Format, Globals, Outcome, Output};
use crate::cluster::{Cluster, Labels, Str};
use crate::policy::telemetry::Firing;
use crate::words::markdown;
use crate::words::policy::{telemetry, violation as words};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    node: &'a str,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pod: Option<String>,
    rule: String,
    detail: String,
    #[serde(flatten)]
    telemetry: Option<Telemetry<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Telemetry<'a> {
    policy: String,
    strategy: String,
    /// That of the first rule that fired.
    value: Option<String>,
    fired: Vec<Fired<'a>>,
    labels: &'a Labels,
    wanted_labels: &'a Labels,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Fired<'a> {
    metric: &'a Str,
    operator: &'a str,
    target: i64,
    value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    stale_seconds: Option<i64>,
}

pub async fn run(globals: &Globals) -> Result<Outcome> {
    let cluster = globals.connection.load().await?.cluster;
    let mut audit = Audit::of(&cluster, &globals.settings()?);
    if let Some(namespace) = globals.connection.options().namespace {
        audit.keep_namespace(&namespace);
    }
    words::caveats(&audit).iter().for_each(Output::warn);
    let orphans = audit.orphans.iter().map(words::orphan).collect_vec();
    let lines = match globals.output {
        Format::Json => {
            orphans.iter().for_each(Output::warn);
            Output::print_json(
                &audit.violations().map(|(node, violation)| row(node, violation)).collect_vec(),
            )?;
            Vec::new()
        }
        Format::Text => {
            let nodes = audit.nodes.iter().map(|node| text(&cluster, node));
            let notes = audit.violations().filter_map(|(_, violation)| match violation {
                Violation::Pod(drift) => Some(words::consequence(drift).to_owned()),
                Violation::Telemetry(_) => None,
            });
            let footer = [notes.unique().collect(), orphans];
            sections([vec![words::headline(&audit)]].into_iter().chain(nodes).chain(footer))
        }
        Format::Markdown => as_markdown(&cluster, &audit, &orphans),
    };
    let mut out = Output::default();
    lines.iter().for_each(|line| out.line(line));
    out.print()?;
    Ok(match (audit.nodes.is_empty(), audit.is_conclusive()) {
        (false, _) => Outcome::FailedCheck,
        (true, true) => Outcome::Well,
        (true, false) => Outcome::NoAnswer,
    })
}

fn row<'a>(node: &'a NodeAudit, violation: &'a Violation) -> Row<'a> {
    let common = Row { node: &node.name, kind: words::kind(violation), ..Row::default() };
    match violation {
        Violation::Pod(drift) => Row {
            pod: Some(drift.pod.key().to_string()),
            rule: words::broken_rule(drift),
            detail: words::cause(drift),
            ..common
        },
        Violation::Telemetry(breach) => {
            let fired = |firing: &'a Firing| Fired {
                metric: &firing.rule.metric.name,
                operator: firing.rule.operator.as_str(),
                target: firing.rule.target,
                value: telemetry::value(Some(firing.value)),
                stale_seconds: firing.stale.map(|age| age.as_secs()),
            };
            let first = breach.fired.first();
            let telemetry = Telemetry {
                policy: breach.policy.to_string(),
                strategy: breach.strategy.to_string(),
                value: first.map(|firing| telemetry::value(Some(firing.value))),
                fired: breach.fired.iter().map(fired).collect(),
                labels: &node.has,
                wanted_labels: &node.wants,
            };
            Row {
                rule: first.map(|firing| telemetry::rule(&firing.rule)).unwrap_or_default(),
                detail: telemetry::breach(breach),
                telemetry: Some(telemetry),
                ..common
            }
        }
    }
}

fn text(cluster: &Cluster, node: &NodeAudit) -> Vec<String> {
    let mut lines = vec![node.name.to_string()];
    for violation in &node.violations {
        lines.push(format!("  {}: {}", words::kind(violation), words::subject(violation)));
        lines.extend(words::details(cluster, node, violation).iter().map(|detail| format!("    {detail}")));
    }
    lines.extend(words::labels(node).iter().map(|line| format!("  {line}")));
    lines
}

fn as_markdown(cluster: &Cluster, audit: &Audit, orphans: &[String]) -> Vec<String> {
    let rows = audit.violations().map(|(node, violation)| {
        let details = words::details(cluster, node, violation).join("; ");
        [node.name.to_string(), words::kind(violation).into(), words::subject(violation), details]
    });
    let labelled = audit.nodes.iter().filter(|node| !words::labels(node).is_empty());
    let labels =
        labelled.map(|node| [node.name.to_string(), words::pairs(&node.has), words::pairs(&node.wants)]);
    sections([
        vec![format!("## {}", words::headline(audit))],
        table_if_any(["Node", "Kind", "Policy or pod", "Violation"], rows),
        table_if_any(["Node", "Has", "Should have"], labels),
        orphans.iter().map(|orphan| format!("- {}", markdown::escape(orphan))).collect(),
    ])
}
