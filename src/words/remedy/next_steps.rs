//! Next steps in words, each with its command where there is one.

use super::AdviceText;
use super::command::{kubectl, line, operand, resource};
use crate::cluster::{DEFAULT_SCHEDULER, Key, Kind};
use crate::remedy::{Action, NextStep, ObjectRef};
use crate::words::list;

const MOST_NAMED: usize = 3;

pub(super) fn worded(step: &NextStep, flags: &[String]) -> AdviceText {
    let on = |key: &Key, before: &[&str], after: &[&str]| {
        kubectl(flags, &key.namespace, &[before, &[&operand(&key.name)], after].concat())
    };
    let command = match step {
        NextStep::RestoreNodes(nodes) => {
            nodes.first().map(|node| on(&Key::global(node.clone()), &["describe", "node"], &[]))
        }
        NextStep::AwaitTermination(pod) | NextStep::AwaitStart(pod) => {
            Some(on(pod, &["get", "pod"], &["-o", "wide"]))
        }
        NextStep::AwaitEviction(pod) => Some(line(&[Action::DeletePods(vec![pod.clone()])], flags)),
        NextStep::AwaitRollout(workload) | NextStep::CheckController(workload) => {
            Some(on(&workload.key, &["describe", &resource(workload.kind)], &[]))
        }
        NextStep::MendDaemonSet(set, patch) if patch.is_empty() => {
            Some(on(set, &["describe", "daemonset"], &[]))
        }
        NextStep::MendDaemonSet(set, patch) => Some(line(
            &[Action::Patch(ObjectRef { kind: Kind::DaemonSet, key: set.clone() }, patch.clone())],
            flags,
        )),
        NextStep::RestartForFargate(ObjectRef {
            kind: kind @ (Kind::Deployment | Kind::StatefulSet),
            key,
        }) => Some(on(key, &["rollout", "restart", &resource(*kind)], &[])),
        NextStep::CheckProvisioner { claim, .. } => Some(on(claim, &["describe", "pvc"], &[])),
        NextStep::StartWebhookServer(service) => Some(on(service, &["describe", "service"], &[])),
        NextStep::ReadJobLog(job) => Some(kubectl(
            flags,
            &job.namespace,
            &["logs", &format!("job/{}", job.name), "--all-containers", "--tail=50"],
        )),
        NextStep::LetOldPodGo(deployment) => Some(on(
            deployment,
            &["patch", "deployment"],
            &["-p", r#"{"spec":{"strategy":{"rollingUpdate":{"maxUnavailable":1}}}}"#],
        )),
        NextStep::RestoreConfiguration(namespace) => {
            Some(kubectl(flags, namespace, &["get", "configmaps,secrets"]))
        }
        NextStep::StopLoop(node) => Some(on(&Key::global(node.clone()), &["cordon"], &[])),
        NextStep::Replace { pod, has_owner: true } => Some(on(pod, &["delete", "pod"], &[])),
        NextStep::CheckImage { pod, .. } | NextStep::ReadEvents(pod) => {
            Some(on(pod, &["describe", "pod"], &[]))
        }
        NextStep::ReadLog { pod, container } => {
            Some(on(pod, &["logs"], &[&format!("--container={container}"), "--previous"]))
        }
        NextStep::System(step) => step.kubectl.as_ref().map(|(namespace, words)| {
            kubectl(flags, namespace, &words.iter().map(String::as_str).collect::<Vec<_>>())
        }),
        _ => None,
    };
    AdviceText { text: sentence(step), command }
}

fn sentence(step: &NextStep) -> String {
    match step {
        NextStep::AwaitPreemption { node, victims } => format!(
            "Wait: the scheduler should make room by itself, most likely by evicting {} from {node}.",
            list(victims, MOST_NAMED)
        ),
        NextStep::RestoreNodes(nodes) => {
            let (names, verb) = (list(nodes, MOST_NAMED), if nodes.len() == 1 { "is" } else { "are" });
            format!("Bring back {names}, which {verb} not ready.")
        }
        NextStep::AwaitTermination(pod) => format!("Wait for {} to finish terminating.", pod.name),
        NextStep::AwaitEviction(pod) => format!("{} is evicted by itself after its tolerationSeconds, and its replacement fits. To be quicker, delete it now.", pod.name),
        NextStep::AwaitStart(pod) => format!("Wait for {} to turn ready.", pod.name),
        NextStep::AwaitRollout(_) => "Wait for the rollout. If it stands still, read its conditions.".into(),
        NextStep::MendDaemonSet(set, patch) if patch.is_empty() => format!("Get the DaemonSet {set} running there; podfit explain tells what holds it."),
        NextStep::MendDaemonSet(set, _) => format!("Give the DaemonSet {set} the toleration that it lacks."),
        NextStep::RestartForFargate(_) => "Make sure that a Fargate profile covers its namespace and labels, then have its pods made again.".into(),
        NextStep::CheckProvisioner { provisioner, .. } => format!("Check that {provisioner} runs, and has the rights and the quota to make a volume."),
        NextStep::StartWebhookServer(service) => format!("Get the pods behind the Service {service} running."),
        NextStep::CheckController(_) => "Read its events, and check that its controller runs.".into(),
        NextStep::ReadJobLog(_) => "Read what its pods wrote.".into(),
        NextStep::StopLoop(node) => format!("Cordon {node} to end the loop, and remove any nodeName from the template: a cordon does not stop that."),
        NextStep::RestoreConfiguration(_) => "Create what the message names. The kubelet then starts the pod by itself.".into(),
        NextStep::EndSidecar(name) => format!(
            "Stop {name} from inside the pod. For later runs, make it a native sidecar: an init container with restartPolicy: Always."
        ),
        NextStep::Unpin => "Replace nodeName with a nodeSelector on kubernetes.io/hostname, and recreate the pod.".into(),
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
        NextStep::LetOldPodGo(deployment) => format!("Set maxUnavailable: 1 on Deployment {}, so that an old pod goes first.", deployment.name),
        NextStep::MendRefusal => "Mend what the refusal names. Until then there is no pod to place.".into(),
        NextStep::Replace { has_owner: true, .. } => "This pod will never run. Delete it, and its controller keeps up the count.".into(),
        NextStep::Replace { .. } => "This pod will never run, and nothing replaces it. Create it again without nodeName, so that the scheduler picks a node.".into(),
        NextStep::CheckImage { image, .. } => format!("Check the name and tag of {image}, and the pod's imagePullSecrets."),
        NextStep::ReadLog { container, .. } => format!("Read what container {container} wrote before it ended."),
        NextStep::ReadEvents(_) => "The scheduler's part is done. Read the pod's events for what its node is doing.".into(),
        NextStep::System(step) => step.text.clone(),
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
            }
}
