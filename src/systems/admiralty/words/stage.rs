//! Where a chain is stuck, in a sentence.

use itertools::Itertools;

use crate::cluster::api::Phase;
use crate::diagnose::Standing;
use crate::systems::admiralty::chain::Chain;
use crate::systems::admiralty::leg::{Leg, Stage};
use crate::systems::admiralty::marks::{NO_RESERVATION, PREFIX, Role, WEBHOOK_LABEL};
use crate::systems::admiralty::note::Note;
use crate::words;

/// The stage as JSON and tables name it.
pub fn stage_name(stage: &Stage) -> &'static str {
    match stage {
        Stage::NoVirtualNode => "no-virtual-node",
        Stage::NoVirtualNodeFits => "no-virtual-node-fits",
        Stage::NotChosen => "not-chosen",
        Stage::NotAttached => "not-attached",
        Stage::Unreachable(_) => "target-unreachable",
        Stage::Unseen(_) => "unknown",
        Stage::NoChaperon => "no-chaperon",
        Stage::NoCandidate => "no-candidate",
        Stage::Unschedulable => "candidate-unschedulable",
        Stage::Waiting => "candidate-waiting",
        Stage::Reserved => "reserved-not-allowed",
        Stage::Allowed => "allowed-not-bound",
        Stage::Delegate(_) => "delegate",
        Stage::Finished => "finished",
        Stage::PodMissing(_) => "pod-missing",
        Stage::ChaperonGone => "chaperon-gone",
        Stage::Deleting => "deleting",
    }
}

pub(super) fn in_brief(stage: &Stage) -> String {
    stage_name(stage).replace('-', " ")
}

/// A proxy's cause: its most telling target, and a word on the others.
pub fn cause(chain: &Chain) -> Option<String> {
    if chain.notes.contains(&Note::WillBeProxied) {
        return Some(format!(
            "Whether it fits is decided in another cluster. {}",
            note(&Note::WillBeProxied)
        ));
    }
    (chain.role == Role::Proxy).then(|| {
        let Some((first, others)) = chain.legs.split_first() else {
            return match &chain.pod.node {
                Some(node) => {
                    format!("A proxy bound to {node}, which is no virtual node that podfit can see.")
                }
                None if chain.standing == Some(Standing::Unknown) => {
                    "A proxy for a pod in another cluster; the virtual nodes cannot be seen.".to_owned()
                }
                None => format!(
                    "No virtual node fits: no Admiralty target serves namespace {}.",
                    chain.pod.namespace()
                ),
            };
        };
        let others = others.iter().filter(|leg| leg.stage != Stage::NotChosen).collect_vec();
        let briefly = others.iter().map(|leg| format!("{} ({})", leg.target.name, in_brief(&leg.stage)));
        let also =
            if others.is_empty() { String::new() } else { format!(" Also {}.", words::list(briefly, 3)) };
        format!("{}{also}", sentence(chain, first))
    })
}

pub(super) fn sentence(chain: &Chain, leg: &Leg) -> String {
    let target = &leg.target.name;
    let inside = || leg.answer.as_ref().map(words::answer::cause).unwrap_or_default();
    let is_bound = chain.pod.node.is_some();
    match &leg.stage {
        Stage::NoVirtualNode => format!(
            "Target {target} has no virtual node: it needs either self: true or a readable kubeconfig Secret."
        ),
        Stage::NoVirtualNodeFits => {
            format!(
                "The virtual node of {target} does not fit: {}.",
                leg.objections.iter().map(|failure| words::reason(&failure.reason)).join("; ")
            )
        }
        Stage::NotChosen => format!("The proxy is bound to another target than {target}."),
        Stage::NotAttached if is_bound => {
            let status = chain.pod.status();
            let waiting = status.all_container_statuses().find_map(|status| status.state.waiting.as_ref());
            let shown = waiting.map_or(status.phase.as_str(), |waiting| &waiting.reason);
            format!(
                "Sent to {target}. Its status here, {shown}, is a copy that may be old. To see the real pod, add --target {target}=CONTEXT."
            )
        }
        Stage::NotAttached => {
            format!(
                "A proxy, whose real cause lies in target {target}. To see it, add --target {target}=CONTEXT."
            )
        }
        Stage::Unreachable(why) => {
            format!("Target {target} is unreachable, so what happens there is unknown ({why}).")
        }
        Stage::Unseen(gap) => format!("What happens in {target} is unknown: {}.", words::gap(gap)),
        Stage::NoChaperon => {
            format!("No chaperon has reached {target}: {}{}", why_no_chaperon(chain), outlook(leg))
        }
        Stage::NoCandidate => format!(
            "In {target} the chaperon has no pod: a quota, a webhook or a missing service account refused it, \
             or Admiralty's controller is down. Only that controller's log says which.{}",
            outlook(leg)
        ),
        Stage::Unschedulable => format!("In {target} the candidate is unschedulable. {}", inside()),
        Stage::Waiting => format!("In {target} the candidate has not reserved a node yet. {}", inside()),
        Stage::Reserved => format!(
            "Reserved but not allowed: {target} has found a node, and the source has not picked it. \
             If that lasts, check Admiralty's proxy scheduler."
        ),
        Stage::Allowed => format!("Allowed in {target}, but the candidate is not bound yet. {}", inside()),
        Stage::Delegate(node) if leg.pod.as_ref().is_some_and(|pod| pod.status().phase == Phase::Running) => {
            let name = leg.pod.iter().map(|pod| &pod.name).join("");
            let lag = match chain.pod.status().phase {
                Phase::Running => "",
                _ => " The proxy does not show that yet; if that lasts, the link to the target is down.",
            };
            format!("Runs in {target} on {node}, as {name}.{lag}")
        }
        Stage::Delegate(node) => format!("Placed in {target} on {node}. {}", inside()),
        Stage::Finished => format!("Nothing of it runs in {target} any more."),
        Stage::PodMissing(since) => {
            let comes_back = leg
                .chaperon
                .as_ref()
                .is_some_and(|chaperon| chaperon.spec.restart_policy.as_str() == "Always");
            let fate = if comes_back {
                "The target makes a new one after a minute"
            } else {
                "It will not be made again"
            };
            let Some(since) = since else {
                return format!("Its pod is missing in {target}, whatever the proxy's status says. {fate}.");
            };
            format!(
                "Pod missing in {target} since {since}, whatever the proxy's status says. {fate}. A connected \
                 source would have deleted the proxy, so Admiralty there is down or cut off."
            )
        }
        Stage::ChaperonGone => format!(
            "Bound to {target}, which has no chaperon for it, so nothing runs there. Either Admiralty is down \
             or cut off, or another cluster is attached under that name."
        ),
        Stage::Deleting => {
            format!("Being deleted; a finalizer holds it until its chaperon in {target} is gone.")
        }
    }
}

fn why_no_chaperon(chain: &Chain) -> String {
    let said = chain.pod.status().condition("PodScheduled").filter(|said| !said.message.is_empty());
    match said {
        None => "Admiralty's proxy scheduler has not looked at the pod yet; it is down or busy.".to_owned(),
        Some(_) if chain.pod.annotations().contains(NO_RESERVATION) => {
            "none is sent until a virtual node is picked.".to_owned()
        }
        Some(said) => format!(
            "the proxy scheduler says \"{}\".",
            said.message.split(" preemption:").next().unwrap_or_default().trim_end_matches('.')
        ),
    }
}

/// What would become of a pod that is not there yet.
fn outlook(leg: &Leg) -> String {
    let stuck = leg.answer.as_ref().filter(|there| there.explanation.fit().fits_somewhere() == Some(false));
    stuck
        .map(|there| format!(" It would fit no node there either. {}", words::answer::cause(there)))
        .unwrap_or_default()
}

pub fn change_at_source(leg: &Leg, fix: &str) -> String {
    format!("For {}, change the pod at the source: {fix}.", leg.target.name)
}

pub fn note(note: &Note) -> String {
    match note {
        Note::Malformed { key, problem } => format!("The annotation {key} cannot be read: {problem}."),
        Note::BlindSelector(selector) => format!(
            "The rule on {selector} will not see the other replicas: in the target their label keys start with \
             {PREFIX}. Exempt the label with no-prefix-label-regexp."
        ),
        Note::ConstraintsLost => {
            "The spec's constraints choose nothing: the use-constraints-from-spec flag takes \
            them from the candidate, and the constraints annotation overrides them on the proxy."
                .to_owned()
        }
        Note::SeveralChaperons(target) => {
            format!("Target {target} holds more than one chaperon for this pod, which Admiralty refuses.")
        }
        Note::NeverProxied(is_enabled) => {
            let why = match is_enabled {
                Some(false) => format!(
                    "its namespace lacks the label {WEBHOOK_LABEL}=enabled. Add it, then recreate the pod"
                ),
                Some(true) => {
                    "it was created before its namespace was labelled, or without the webhook. Recreate it"
                        .to_owned()
                }
                None => format!("its namespace must have {WEBHOOK_LABEL}=enabled when the pod is created"),
            };
            format!(
                "Elected for Admiralty but never turned into a proxy, so it stays in this cluster: {why}."
            )
        }
        Note::WillBeProxied => {
            "It is elected for Admiralty, so this cluster's nodes do not count: ask a target \
            with --context or --snapshot."
                .to_owned()
        }
        Note::ChaperonGone => "An orphan: its chaperon is gone, so no source cluster knows of it.".to_owned(),
        Note::UnknownTarget(name) => {
            format!("--target {name} matches no Target or ClusterTarget of this cluster.")
        }
    }
}
