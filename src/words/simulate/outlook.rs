//! Whether all of a workload's replicas will run, and how a rolling update fares.

use itertools::{Itertools, chain};
use serde::Serialize;

use super::caveat::caveats;
use super::holdup::holdup;
use crate::cluster::{Cluster, Kind, owner_of};
use crate::diagnose::Stage;
use crate::fit::Settings;
use crate::simulate::{Caveat, Holdup, NewNodes, Outcome, Outlook, Rollout};
use crate::words::cause::workload_refusal;
use crate::words::{count, list, scaling, subject};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OutlookText {
    /// These three are `None` for a DaemonSet.
    pub wanted: Option<usize>,
    pub fitting: Option<usize>,
    /// `None` also where it is unknown.
    pub all_fit: Option<bool>,
    /// `None` where it is unknown, or nothing would roll.
    pub rollout_completes: Option<bool>,
    /// The fields above count the nodes that exist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with_new_nodes: Option<WithNewNodes>,
    pub sentences: Vec<String>,
    /// Whether the first sentence only counts the replicas.
    #[serde(skip)]
    starts_with_a_count: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WithNewNodes {
    fitting: Option<usize>,
    all_fit: Option<bool>,
    rollout_completes: Option<bool>,
    new_nodes: NewNodes,
}

impl OutlookText {
    /// `told` is the stage whose cause the reader has been given, which is not said again.
    pub fn new(outlook: &Outlook, settings: &Settings, told: Option<Stage>) -> Self {
        let text = Self::as_played(outlook, settings, told);
        let Some(without) = &outlook.on_existing_nodes else { return text };
        let Self { fitting, all_fit, rollout_completes, sentences, starts_with_a_count, .. } = text;
        Self {
            with_new_nodes: Some(WithNewNodes {
                fitting,
                all_fit,
                rollout_completes,
                new_nodes: outlook.new_nodes.clone(),
            }),
            sentences,
            starts_with_a_count: starts_with_a_count && outlook.new_nodes.is_empty(),
            ..Self::as_played(without, settings, told)
        }
    }

    fn as_played(outlook: &Outlook, settings: &Settings, told: Option<Stage>) -> Self {
        let Outlook { outcome, fitting, rollout, .. } = outlook;
        let wanted = Some(outcome.health.wanted).filter(|_| outcome.kind != Kind::DaemonSet);
        let why = |outcome: &Outcome, cluster: &Cluster| {
            let untold = outcome.holdup.as_ref().filter(|found| Some(found.stage()) != told);
            untold.map(|found| format!(" {}", holdup(found, cluster, settings))).unwrap_or_default()
        };
        let is_updating = rollout.as_ref().is_some_and(|rollout| !rollout.is_next);
        let ending = if is_updating { String::new() } else { why(outcome, &outlook.cluster) };
        let worth_telling = outlook.caveats.iter().filter(|caveat| {
            !matches!(caveat, Caveat::Unseen(_) | Caveat::Scheduler(_) | Caveat::Approximated)
        });
        let sentences = chain!(
            replicas(outlook, is_updating).map(|sentence| sentence + &ending),
            rollout.as_ref().map(|rollout| update(rollout, &why(&rollout.outcome, &rollout.cluster))),
            rolls_only_with_new_nodes(outlook)
                .then(|| "It needs new nodes for that, which the autoscaler can make.".into()),
            victims(outlook),
            caveats(&worth_telling.cloned().collect_vec()),
        );
        let sentences =
            outcome.refusal().map_or_else(|| sentences.collect(), |refusal| vec![workload_refusal(refusal)]);
        let verdict = |outcome: &Outcome, passes: bool| (passes || !outcome.is_unknown()).then_some(passes);
        Self {
            wanted,
            fitting: wanted.map(|_| *fitting),
            all_fit: wanted.and_then(|wanted| verdict(outcome, *fitting >= wanted)),
            rollout_completes: rollout
                .as_ref()
                .and_then(|rollout| verdict(&rollout.outcome, rollout.outcome.is_whole())),
            starts_with_a_count: ending.is_empty()
                && (outcome.is_whole()
                    || matches!(outcome.holdup, Some(Holdup::NoNode(_) | Holdup::Queued(_))))
                && replicas(outlook, is_updating).is_some()
                && (*fitting == outlook.placed || !matches!(outcome.holdup, Some(Holdup::NoNode(_)))),
            sentences,
            with_new_nodes: None,
        }
    }

    /// Without a count that says no more than a health that is shown.
    pub fn remarks(self, shows_health: bool) -> impl Iterator<Item = String> {
        self.sentences.into_iter().skip(usize::from(shows_health && self.starts_with_a_count))
    }
}

fn replicas(outlook: &Outlook, is_updating: bool) -> Option<String> {
    let (Outlook { outcome, fitting, placed, .. }, wanted) = (outlook, outlook.outcome.health.wanted);
    let running = if *placed > 0 { format!(" ({placed} placed already)") } else { String::new() };
    let grown = scaling::new_nodes(&outlook.new_nodes).map(|nodes| {
        format!(
            ", {} {nodes}",
            if outlook.on_existing_nodes.as_ref().is_some_and(|without| without.fitting == 0) {
                "on"
            } else {
                "with"
            }
        )
    });
    let running = running + grown.as_deref().unwrap_or_default();
    let is_short_of_nodes = matches!(outcome.holdup, Some(Holdup::NoNode(_)));
    let despite = if is_updating && is_short_of_nodes { " even without the old pods" } else { "" };
    Some(match wanted {
        0 => return None,
        _ if outcome.kind == Kind::DaemonSet && (outcome.is_whole() || is_updating) => return None,
        _ if matches!(outcome.holdup, Some(Holdup::Queued(_))) && !is_updating => {
            format!("As the queue stands, it gets to {} ready.", outcome.health)
        }
        _ if outcome.is_unknown() && *fitting < wanted => {
            format!("{fitting} of {} are known to fit{running}.", count(wanted, "replica"))
        }
        _ if !outcome.is_whole() && (!is_short_of_nodes || outcome.kind == Kind::DaemonSet) => {
            return (!is_updating).then(|| format!("Left alone, it ends at {} ready.", outcome.health));
        }
        1 if *placed >= 1 => "Its one replica has a node.".into(),
        1 if *fitting >= 1 => format!("Its one replica fits{running}."),
        1 => "Its one replica does not fit.".into(),
        _ if *placed >= wanted => format!("All {wanted} replicas have a node."),
        _ if *fitting >= wanted => format!("All {wanted} replicas fit{running}."),
        _ if *fitting == 0 => format!("None of its {wanted} replicas fits."),
        _ => format!("Only {fitting} of {wanted} replicas fit{despite}{running}."),
    })
}

fn update(rollout: &Rollout, why: &str) -> String {
    let Rollout { surge, unavailable, outcome, .. } = rollout;
    let (which, verb) = if rollout.is_next { ("A", "would") } else { ("The", "will") };
    let update = format!("{which} rolling update (surge {surge}, unavailable {unavailable})");
    let (updated, wanted) = (outcome.updated, outcome.health.wanted);
    let end = match updated {
        _ if outcome.is_whole() => return format!("{update} can complete."),
        _ if outcome.is_unknown() => format!("is known to get to {updated} of {wanted} new pods"),
        0 => "cannot make progress".into(),
        _ => format!("{verb} stall at {updated} of {wanted} new pods"),
    };
    let cure = if rollout.needs_one_unavailable { " With maxUnavailable: 1 it completes." } else { "" };
    format!("{update} {end}.{why}{cure}")
}

fn rolls_only_with_new_nodes(outlook: &Outlook) -> bool {
    let completes = |outlook: &Outlook| Some(outlook.rollout.as_ref()?.outcome.is_whole());
    completes(outlook) == Some(true)
        && outlook.on_existing_nodes.as_deref().and_then(completes) == Some(false)
}

fn victims(outlook: &Outlook) -> Option<String> {
    let owners =
        outlook.preempted.iter().map(|preempted| owner_of(&outlook.cluster, &preempted.victim)).unique();
    let owners = list(owners.map(|(kind, key)| subject(kind, &key)), 3);
    let short = if outlook.strands_others { ", which then ends up short" } else { "" };
    (!owners.is_empty()).then(|| {
        format!(
            "To make room, the scheduler will evict {}, of {owners}{short}.",
            count(outlook.preempted.len(), "pod")
        )
    })
}
