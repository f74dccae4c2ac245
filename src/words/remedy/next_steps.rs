//! Next steps in words, each with its command where there is one.

use super::AdviceText;
use super::command::{kubectl, operand};
use crate::cluster::{DEFAULT_SCHEDULER, Key};
use crate::remedy::NextStep;
use crate::words::list;

const MOST_NAMED: usize = 3;
const ONE_UNAVAILABLE: &str = r#"{"spec":{"strategy":{"rollingUpdate":{"maxUnavailable":1}}}}"#;

pub(super) fn worded(step: &NextStep, context: Option<&str>) -> AdviceText {
    let on = |key: &Key, before: &[&str], after: &[&str]| {
        kubectl(context, &key.namespace, &[before, &[&operand(&key.name)], after].concat())
    };
    let command = match step {
        NextStep::RestoreNodes(nodes) => {
            nodes.first().map(|node| on(&Key::global(node.clone()), &["describe", "node"], &[]))
        }
        NextStep::LetOldPodGo(key) => Some(on(key, &["patch", "deployment"], &["-p", ONE_UNAVAILABLE])),
        NextStep::RaiseQuota { quota, .. } => Some(on(quota, &["edit", "resourcequota"], &[])),
        NextStep::Replace { pod, has_owner: true } => Some(on(pod, &["delete", "pod"], &[])),
        NextStep::CheckImage { pod, .. } | NextStep::ReadEvents(pod) => {
            Some(on(pod, &["describe", "pod"], &[]))
        }
        NextStep::ReadLog { pod, container } => {
            Some(on(pod, &["logs"], &[&format!("--container={container}"), "--previous"]))
        }
        _ => None,
    };
    AdviceText { text: sentence(step), command }
}

fn sentence(step: &NextStep) -> String {
    match step {
        NextStep::AwaitAutoscaler => "Wait for the new node, and change the pod only if none comes.".into(),
        NextStep::AwaitPreemption { node, victims } => format!(
            "Wait: the scheduler should make room by itself, most likely by evicting {} from {node}.",
            list(victims, MOST_NAMED)
        ),
        NextStep::RestoreNodes(nodes) => {
            let (names, verb) = (list(nodes, MOST_NAMED), if nodes.len() == 1 { "is" } else { "are" });
            format!("Bring back {names}, which {verb} not ready.")
        }
        NextStep::LetOldPodGo(key) => format!(
            "Set maxUnavailable: 1 on Deployment {}, so that an old pod goes first. It then runs one pod short while it rolls.",
            key.name
        ),
        NextStep::AgreeWithClass { class, key, theirs } => format!(
            "Set the pod's nodeSelector to {key}={theirs}, or take the pod out of class {class}. Until then every kubelet refuses it."
        ),
        NextStep::AddLabels(keys) => format!("Give the pod the label {}, from which its class makes the selector.", list(keys, MOST_NAMED)),
        NextStep::StartCompanion(selector) => format!("Start the pod with {selector} that it must run beside."),

        NextStep::CorrectRequest { container, resource, written, meant } => {
            format!("In container {container}, write {resource}: {meant} in place of {written}.")
        }

        NextStep::StartScheduler(name) if name == DEFAULT_SCHEDULER => "Check that kube-scheduler runs and holds its lease.".into(),
        NextStep::StartScheduler(name) => format!("Start the scheduler {name}, or remove schedulerName from the pod's spec and recreate it."),
        NextStep::RaiseQuota { quota, resource, needed } => format!(
            "Raise {resource} in ResourceQuota {} to at least {needed} for one more pod, or ask for less.",
            quota.name
        ),
        NextStep::MendRefusal => "Mend what the refusal names. Until then there is no pod to place.".into(),
        NextStep::Replace { has_owner: true, .. } => "This pod will never run. Delete it, and its controller keeps up the count.".into(),
        NextStep::Replace { .. } => "This pod will never run, and nothing replaces it. Create it again without nodeName, so that the scheduler picks a node.".into(),
        NextStep::CheckImage { image, .. } => format!("Check the name and tag of {image}, and the pod's imagePullSecrets."),
        NextStep::ReadLog { container, .. } => format!("Read what container {container} wrote before it ended."),
        NextStep::ReadEvents(_) => "The scheduler's part is done. Read the pod's events for what its node is doing.".into(),
        NextStep::System(text) => text.clone(),
        NextStep::FreePorts { holders, on_host_network, on_new_nodes_too } => format!(
            "Give the pod other ports{}, or keep {} off some nodes.{}",
            if *on_host_network { ", turn its hostNetwork off" } else { "" },
            list(holders, MOST_NAMED),
            if *on_new_nodes_too { " A new node does not help, since a DaemonSet would take the port there too." } else { "" }
        ),
        NextStep::MorePodSlots => "Add a node, or raise maxPods in the kubelet's settings if its network has addresses to spare.".into(),
        NextStep::MoreAttachSlots(driver) => format!("Add a node, or use an instance type that attaches more volumes of {driver}."),
        NextStep::UseSimilar { wanted, offered, nodes } => format!(
            "Set up {wanted} on a node, or request {offered} if the pod can use that: it is offered on {}.",
            list(nodes, MOST_NAMED)
        ),
        NextStep::MoveData(claim) => format!(
            "If no node can come back there, restore a snapshot or backup into a new claim named {claim}. Deleting the old one may delete its data."
        ),
        NextStep::RaisePriority => "Give the DaemonSet a priorityClassName above that of other pods, so that the scheduler makes room for it on every node.".into(),
    }
}
