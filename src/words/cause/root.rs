//! What lies behind a cause, in a sentence.

use super::stall::stall;
use crate::cluster::{Kind, Pod};
use crate::diagnose::{Duty, NodeOutage, Root, Supplier, SupplierTrouble};
use crate::words::text::sentence;
use crate::words::{amount, count, list, request, subject};

/// Whether it is told before the cause, which is then only its sign.
pub(super) fn leads(root: &Root) -> bool {
    matches!(root, Root::OutdatedPod { .. } | Root::Fargate | Root::Outage(NodeOutage { zone: Some(_), .. }))
}

/// `Zone c is down (4 nodes)`, or `node-1 is down`.
pub fn node_outage(outage: &NodeOutage) -> String {
    match &outage.zone {
        Some((zone, nodes)) => format!("Zone {zone} is down ({})", count(*nodes, "node")),
        None => format!("Node {} is down", outage.node),
    }
}

/// `None` where the cause has said it all.
pub(super) fn root(root: &Root, pod: &Pod) -> Option<String> {
    let place = |pod: &Pod| format!("{} on {}", pod.key(), pod.node.as_deref().unwrap_or_default());
    Some(match root {
        Root::Outage(found @ NodeOutage { zone: Some(_), .. }) => format!("{}.", node_outage(found)),
        Root::Outage(NodeOutage { why, .. }) if why.is_empty() || pod.node.is_some() => return None,
        Root::Outage(NodeOutage { node, why, .. }) => format!("{node} reports: {}", sentence(why)),
        Root::Supplier(found) => supplier(found),
        Root::Terminating { pod, is_overdue: false } => format!("{} is terminating, and leaves it the room.", place(pod)),
        Root::Terminating { pod, .. } => format!("{} holds the room, and is stuck terminating.", place(pod)),
        Root::DeferredResize { pod, resource, allocated } => format!(
            "{} holds the room: the kubelet has deferred its resize from {} to {}, and the scheduler counts the larger.",
            place(pod),
            amount(resource, *allocated),
            request(resource, pod.demand().requests.get(resource))
        ),
        Root::Fargate => format!(
            "Every node is a Fargate node, made for one pod. No Fargate profile covered this pod when it was created, so it waits on {}, and no toleration helps.",
            pod.scheduler_name()
        ),
        Root::NamespaceSelector(selector) => format!(
            "The annotation scheduler.alpha.kubernetes.io/node-selector of its namespace adds {} to every pod{}.",
            list(selector.pairs(), 3),
            if pod.is_tied_to_node() { ", which the DaemonSet controller does not know" } else { "" }
        ),
        Root::ReleasedVolume { volume, .. } => {
            format!("The volume {volume} is Released: its claimRef still holds the uid of a deleted claim, so it binds to no other.")
        }
        Root::NodeOfClaimGone { claim, node, is_bound: true } => format!("The volume of {} is on the node {node}, which is gone.", claim.name),
        Root::NodeOfClaimGone { claim, node, .. } => format!("The claim {} is still marked for the node {node}, which is gone.", claim.name),
        Root::OutdatedPod { kind, differences, partition } => {
            let changes = list(differences.iter().map(|[what, new, old]| format!("{what} {new} in place of {old}")), 3);
            let changes = if changes.is_empty() { "has changed since".into() } else { format!("now has {changes}") };
            let why = match partition {
                Some(partition) => format!("the partition {partition} keeps this pod from it"),
                None if *kind == Kind::StatefulSet => "a StatefulSet does not replace a pod that is not ready".into(),
                None => "OnDelete replaces no pod".into(),
            };
            format!("{} is of an old revision: the template {changes}, but {why}.", pod.name)
        }
        Root::Paused => "Its Deployment is paused, so no change to the template rolls out.".into(),
        Root::RolloutDeadlock => "That old pod is not stopped until this one is ready, so the rollout is deadlocked.".into(),
        Root::FollowsArchitecture { failing, working } => {
            format!("Its replicas fail only on {failing} nodes, and run on {working}: the image is most likely not built for {failing}.")
        }
        Root::FollowsNode { ready } => format!("It fails only on this node: {ready} replicas of the same template run on others."),
        Root::RefusalLoop(pods) => format!("This is a loop: that kubelet has turned out {pods} of its pods, and each replacement goes back there."),
        Root::QuotaShort { pods, short } => {
            let is_one_quota = short.iter().all(|(quota, ..)| Some(quota) == short.first().map(|(first, ..)| first));
            let each = short.iter().map(|(quota, resource, by)| if is_one_quota { format!("{by} of {resource}") } else { format!("{by} of {resource} in {quota}") });
            let whom = if *pods == 1 { "For it".into() } else { format!("For the {pods} missing pods") };
            format!("{whom}, the quota is short by {}.", list(each, 4))
        }
        Root::QuotaHasRoom => "By podfit's count the quota has room for a pod by now, and the controller retries within about 16 minutes.".into(),
        Root::QuotaMissing(class) => format!("The namespace lacks a ResourceQuota that covers the PriorityClass {class}, which this cluster asks for."),
        Root::LikelyClass { likely, .. } => format!("There is one named {likely}."),
        Root::Webhook { found, is_served, is_its_own } => {
            let service = found.webhook.client_config.service.as_ref().map(|service| format!("{}/{}", service.namespace, service.name)).unwrap_or_default();
            let state = match is_served {
                _ if *is_its_own => "also intercepts the pods of its own server, so that can never start".into(),
                Some(false) => format!("has no ready pod behind its Service {service}"),
                _ => "does not answer".into(),
            };
            format!("The webhook {} ({} {}, failurePolicy Fail) {state}.", found.webhook.name, found.kind, found.configuration)
        }
    })
}

fn supplier(Supplier { set, duty, node, trouble }: &Supplier) -> String {
    let duty = match duty {
        Duty::Taint(key) => format!("remove the taint {key}"),
        Duty::Resource(name) => format!("supply {name}"),
        Duty::Network => "set up the network".into(),
    };
    let trouble = match trouble {
        SupplierTrouble::Unselected => format!("it does not select {node}."),
        SupplierTrouble::Untolerated(taints) => {
            format!("it has no pod on {node}, since it does not tolerate {}.", list(taints, 3))
        }
        SupplierTrouble::NoPod => format!("it has no pod on {node}."),
        SupplierTrouble::Waiting(pod) => format!("its pod {} cannot be placed on {node}.", pod.name),
        SupplierTrouble::Stalled(pod, found) => stall(found, pod, &pod.name),
    };
    format!("By its name, {} should {duty}, but {trouble}", subject(Kind::DaemonSet, set))
}
