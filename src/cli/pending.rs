//! `pending`: every pod without a node, grouped by cause.

use std::cmp::Reverse;

use color_eyre::Result;
use itertools::Itertools;

use super::explain::{Printer, outcome};
use super::{Format, Globals, Outcome, Output, json};
use crate::advice::{Explanation, explain_all, other_problems};
use crate::cluster::{Key, Kind};
use crate::runtime::Loaded;
use crate::words::{self, count, list, markdown};

const GROUPS_SHOWN: usize = 50;
const PODS_NAMED: usize = 3;

#[derive(Debug, clap::Args)]
#[group(id = "pending")]
pub struct Flags {
    /// Give the whole explanation of each pod
    #[arg(long)]
    full: bool,

    /// With --full, add the time that it takes to merge, check and score each pod on all nodes
    #[arg(long, requires = "full")]
    timings: bool,
}

/// Pods with one cause.
struct Group {
    tag: String,
    cause: String,
    names: Vec<String>,
}

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    let settings = globals.settings()?;
    let Loaded { cluster, targets, .. } = globals.connection.load().await?;
    let namespace = globals.connection.options().namespace;
    let is_shown = |key: &Key| namespace.as_ref().is_none_or(|name| key.namespace == *name);
    let waiting =
        explain_all(&cluster, &targets, &settings, cluster.waiting_pods().filter(|pod| is_shown(&pod.key())));
    let unreadable = cluster.damaged(Kind::Pod).find(|damage| damage.node.is_none() && is_shown(&damage.key));
    let gap = cluster.coverage_gap(Kind::Pod, namespace.as_deref()).or(unreadable.map(|damage| damage.gap()));
    if let Some(gap) = &gap {
        Output::warn(format!("more pods may be waiting: {}", words::gap(gap)));
    }
    if let Some(name) = namespace.as_ref().filter(|name| gap.is_none() && !cluster.has_pods_in(name)) {
        Output::warn(words::no_pods_in(name));
    }
    if globals.output == Format::Json && !flags.full {
        Output::print_json(&waiting.iter().map(json::Brief::new).collect_vec())?;
    } else if flags.full && (globals.output == Format::Json || !waiting.is_empty()) {
        Printer::new(globals, &settings, flags.timings)
            .print_all(&waiting.iter().cloned().map(Into::into).collect_vec())?;
    } else {
        let others = other_problems(&cluster, &targets, &settings)
            .into_iter()
            .filter(|problem| is_shown(&problem.owner.1));
        let others = others.map(|problem| Group {
            tag: words::tag(&problem.explanation).into(),
            cause: words::cause(&problem.explanation),
            names: match &problem.pods[..] {
                [] => vec![words::title(&problem.explanation)],
                pods => pods.iter().map(|pod| pod.key().to_string()).collect(),
            },
        });
        summary(globals.output, &waiting, &others.collect_vec(), gap.is_some()).print()?;
    }
    Ok(Outcome::worst([outcome(&waiting)].into_iter().chain(gap.map(|_| Outcome::NoAnswer))))
}

fn summary(format: Format, waiting: &[Explanation], others: &[Group], is_partial: bool) -> Output {
    let by_cause =
        waiting.iter().into_group_map_by(|explanation| (words::tag(explanation), words::cause(explanation)));
    let groups = by_cause.into_iter().map(|((tag, cause), all)| Group {
        tag: tag.into(),
        cause,
        names: all.iter().map(|explanation| explanation.pod.key().to_string()).collect(),
    });
    let groups = groups
        .sorted_by_cached_key(|group| (Reverse(group.names.len()), group.names.first().cloned()))
        .collect_vec();
    let headline = match waiting.len() {
        0 if is_partial => "No pod that podfit can see is waiting for a node.".into(),
        0 => "No pod is waiting for a node.".into(),
        pods => format!("{} without a node, for {}:", count(pods, "pod"), count(groups.len(), "cause")),
    };
    let mut out = Output::default();
    write_groups(&mut out, format, &headline, &groups);
    if !others.is_empty() {
        out.blank();
        write_groups(&mut out, format, "Not running for other reasons than the scheduler:", others);
    }
    if let Some(name) =
        groups.first().and_then(|group| group.names.first()).filter(|_| format == Format::Text)
    {
        out.blank();
        out.line(format!(
            "For steps and fixes: {} explain {}",
            super::invocation(),
            shlex::try_quote(name).unwrap_or("POD".into())
        ));
    }
    out
}

fn write_groups(out: &mut Output, format: Format, headline: &str, groups: &[Group]) {
    out.line(headline);
    let shown = groups.iter().take(GROUPS_SHOWN);
    if format == Format::Markdown && !groups.is_empty() {
        out.blank();
        let rows = shown.map(|group| {
            [group.names.len().to_string(), list(&group.names, PODS_NAMED), group.cause.clone()]
        });
        markdown::table(["Count", "Pods", "Cause"], rows).iter().for_each(|line| out.line(line));
    } else {
        for group in shown {
            out.blank();
            out.paragraph(&format!("{:10} ", group.tag), &list(&group.names, PODS_NAMED));
            out.paragraph("           ", &group.cause);
        }
    }
    if groups.len() > GROUPS_SHOWN {
        out.blank();
        out.line(format!(
            "And {}: narrow it with -n, or use -o json.",
            count(groups.len() - GROUPS_SHOWN, "more cause")
        ));
    }
}
