//! A measure in one line, and its risk.

use super::summary::resource_name;
use crate::cluster::Str;
use crate::remedy::Measure;
use crate::words::{count, list};

const NAMED: usize = 2;

fn nodes(names: &[Str]) -> String {
    if names.len() > NAMED { count(names.len(), "node") } else { list(names, NAMED) }
}

pub(super) fn summary(measure: &Measure) -> String {
    match measure {
        Measure::OneUnavailable => "Set maxUnavailable: 1, so that an old pod goes first".into(),
        Measure::RecreateStrategy => "Set the strategy to Recreate".into(),
        Measure::Resume => "Resume it".into(),
        Measure::RollBack { revision, .. } => format!("Undo the rollout, back to revision {revision}"),
        Measure::RestoreRevision(pod) => format!("Undo the rollout, back to the revision that {pod} runs"),
        Measure::RestoreImage(image) => format!("Go back to the image {image}, which its older pods run"),
        Measure::DeleteOutdated(pods) => {
            format!("Delete {}, to have it made from the present template", list(pods, NAMED))
        }
        Measure::LiftPartition => "Set the partition to 0, and delete the pod of the old revision".into(),
        Measure::CorrectRequest { resource, written, meant } => {
            format!("Correct {} {written} to {meant}", resource_name(resource))
        }
        Measure::SelectArchitecture(architecture) => {
            format!("Add the selector kubernetes.io/arch={architecture}")
        }
        Measure::RaisePriority(class) => format!("Give it the PriorityClass {class}"),
        Measure::RaiseQuota(limits) => {
            let is_one =
                limits.iter().all(|(quota, ..)| Some(quota) == limits.first().map(|(first, ..)| first));
            let each = limits.iter().map(|(quota, resource, to)| {
                if is_one { format!("{resource} to {to}") } else { format!("{resource} to {to} in {quota}") }
            });
            let quota = limits.first().filter(|_| is_one).map(|(quota, ..)| format!(" in the quota {quota}"));
            format!("Raise {}{}", list(each, usize::MAX), quota.unwrap_or_default())
        }
        Measure::StateResources(guesses) if guesses.is_empty() => {
            "Give each container limits that equal its requests".into()
        }
        Measure::StateResources(guesses) => {
            format!(
                "Give each container that states none {}",
                list(
                    guesses.iter().map(|(resource, amount)| format!("{amount} {}", resource_name(resource))),
                    NAMED
                )
            )
        }
        Measure::CorrectClass { kind, written, likely } => {
            format!("Correct the {kind} {written} to {likely}")
        }
        Measure::ClearNamespaceSelector(namespace) => {
            format!("Clear the node-selector annotation of the namespace {namespace}")
        }
        Measure::ExemptNamespace { webhook, namespace } => {
            format!("Exempt the namespace {namespace} from the webhook {webhook}")
        }
        Measure::IgnoreWebhook(webhook) => format!("Set failurePolicy: Ignore on the webhook {webhook}"),
        Measure::RemoveTaint { taint, nodes: names, is_recent: true, waiting: waiting @ 2.. } => {
            format!("Remove the taint {taint}, which holds up {waiting} workloads, from {}", nodes(names))
        }
        Measure::RemoveTaint { taint, nodes: names, .. } => {
            format!("Remove the taint {taint} from {}", nodes(names))
        }
        Measure::Uncordon(names) => format!("Uncordon {}", nodes(names)),
        Measure::Label { nodes: names, key, value } => format!("Label {} {key}={value}", nodes(names)),
        Measure::OutOfService(node) => format!("Only if {node} is powered off: mark it out of service"),
        Measure::UndoResize(pod) => format!("Take back the resize of {pod}"),
        Measure::DropFinalizers(pod) => format!("Remove the finalizers of {pod}"),
        Measure::FreeVolume { volume, claim } => {
            format!("Take the old uid out of the claimRef of {volume}, so that {claim} binds to it")
        }
        Measure::ForgetNode { claim, node } => format!("Take the mark for {node} off the claim {claim}"),
        Measure::AllowOneEviction(budget) => format!("Give the budget {budget} maxUnavailable: 1"),
        Measure::Spread(key) => format!("Spread its pods over {key}"),
        Measure::System(proposal) => proposal.summary.clone(),
    }
}

pub(super) fn risk(measure: &Measure) -> Option<&str> {
    Some(match measure {
        Measure::OneUnavailable => "It then runs one pod short while it rolls.",
        Measure::RecreateStrategy => {
            "Every pod stops before the new ones start, in this rollout and in later ones."
        }
        Measure::Resume => "Find out first why it was paused or suspended.",
        Measure::RestoreRevision(_) => {
            "The new version is given up, which helps only if it is what broke the pod. Check that the old one can read what the new one wrote."
        }
        Measure::RollBack { .. } | Measure::RestoreImage(_) => {
            "The new version is given up. Check that the old one can read what the new one wrote."
        }
        Measure::LiftPartition => "Every pod below the partition is updated too.",
        Measure::RaisePriority(_) => "The scheduler then evicts pods of lower priority to make room for it.",
        Measure::RaiseQuota(_) => {
            "Its controller backs off after each refusal, and may take up to 16 minutes to try again."
        }
        Measure::StateResources(guesses) if guesses.is_empty() => {
            "A container that uses more memory than its limit is killed."
        }
        Measure::StateResources(_) => {
            "The amounts are a guess. A container that uses more memory than its limit is killed."
        }
        Measure::ClearNamespaceSelector(_) => "Every pod of the namespace may then run on any node.",
        Measure::ExemptNamespace { .. } => "Pods in that namespace are then made without the webhook.",
        Measure::IgnoreWebhook(_) => {
            "Pods are then made without its checks and changes, in every namespace. Set it back afterwards."
        }
        Measure::RemoveTaint { is_recent: true, .. } => {
            "The taint is newer than pods that run there. Make sure that nobody meant it."
        }
        Measure::RemoveTaint { .. } => "The nodes were kept for other pods. Any pod may then land there.",
        Measure::Uncordon(_) => "Find out first why they were cordoned. Other pods may land there too.",
        Measure::OutOfService(_) => {
            "The machine must be off: its pods are deleted and its volumes detached, and a second writer can corrupt the data. Remove the taint once it is back."
        }
        Measure::UndoResize(_) => "That pod keeps what it has now, and never gets what was asked for it.",
        Measure::DropFinalizers(_) => "The clean-up that they wait for is never done.",
        Measure::FreeVolume { .. } => "The claim gets the old claim's data.",
        Measure::AllowOneEviction(_) => "It then runs one pod short during a drain.",
        Measure::Spread(_) => "Its pods are replaced in a rolling update.",
        Measure::System(proposal) => proposal.risk.as_deref()?,
        _ => return None,
    })
}
