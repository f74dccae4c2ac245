//! The sentences beside the fixes: side effects, and advice.

use itertools::Itertools;

use super::capitalised;
use super::command::saved_as;
use super::summary::{request, resource_name};
use crate::cluster::{Kind, PODS, ZONE_LABEL};
use crate::remedy::{Advice, Fate, Guarantee, Hazard, Holding, Manager, ObjectRef, Side, SideEffect};
use crate::words::{alternatives, count, devices, list};

const MOST_NAMED: usize = 3;

fn named(target: &ObjectRef) -> String {
    format!("{} {}", target.kind, target.key.name)
}

pub(super) fn effect(effect: &SideEffect) -> String {
    match effect {
        SideEffect::Hazard(hazard) => caution(*hazard).into(),
        SideEffect::SharedClass { class, running: 0, waiting: 0, .. } => {
            format!("No other pod uses the class {class}.")
        }
        SideEffect::SharedClass { class, running, waiting, workloads } => format!(
            "The class {class} also governs {} ({running} running, {waiting} waiting) of {}. Running pods stay \
             where they are, and the scheduler may take 5 minutes to notice the edit.",
            count(running + waiting, "other pod"),
            list(workloads, MOST_NAMED)
        ),
        SideEffect::Moved { pod, fate } => match fate {
            Fate::Replaced(nodes) => {
                format!("{pod} is stopped; its replacement fits on {}.", count(*nodes, "node"))
            }
            Fate::Stranded => format!("{pod} is stopped, and its replacement would fit nowhere."),
            Fate::Unknown => format!("{pod} is stopped; whether its replacement fits is unknown."),
            Fate::Superseded => format!(
                "{pod} is an old replica that may still be serving. Its ReplicaSet makes another, which may take the place first."
            ),
            Fate::Lost => format!("{pod} has no owner, so nothing will bring it back."),
        },
        SideEffect::OverBudget { pod, budget } => {
            format!("Deleting {pod} goes beyond the disruption budget {}.", budget.name)
        }
        SideEffect::Reopened(node) => {
            format!("Find out first why {node} was cordoned. Other pods may land there too.")
        }
        SideEffect::StillRefused => {
            "The pod is then placed, but the kubelet refuses it, since its class overrides its nodeSelector."
                .into()
        }
        SideEffect::GivesUp(Guarantee::Nodes) => {
            "Its pods may then run on nodes that the rule was there to keep them off.".into()
        }
        SideEffect::GivesUp(Guarantee::Pods(Side::Affinity)) => {
            "Its pods may then run away from those that they were to be near.".into()
        }
        SideEffect::GivesUp(Guarantee::Pods(Side::AntiAffinity)) => {
            "Pods that were kept apart may then be lost in one failure.".into()
        }
        SideEffect::GivesUp(Guarantee::Spread) => {
            "Its pods may then bunch up, so that one failure takes more of them.".into()
        }
        SideEffect::OtherDevice => "The pod may then get a device that it was not written for.".into(),
        SideEffect::TaintedDevice => "Find out first why the device is tainted.".into(),
        SideEffect::Usage { resource, used, request } => format!(
            "Its busiest running pod uses {} {} now, which is {} the new request.",
            crate::words::amount(resource, *used),
            super::summary::resource_name(resource),
            if used > request { "above" } else { "within" }
        ),
        SideEffect::LessCpu => "On a busy node the pod gets less CPU than before.".into(),
        SideEffect::StartsDaemons { node, sets } => {
            format!("The label also starts {} on {node}.", list(sets, MOST_NAMED))
        }
        SideEffect::OtherPlatform(key) => format!("The image must run on the other values of {key}."),
        SideEffect::LessMemory => {
            "A pod that uses more memory than it requests is among the first evicted.".into()
        }
        SideEffect::LosesGuarantee => {
            "The limits stay, so the pod's QoS class falls from Guaranteed to Burstable.".into()
        }
        SideEffect::PortGone => "Clients that reach the pod through the node's address lose it.".into(),
        SideEffect::DataNotKept => "The directory starts empty, and its data is lost with the pod.".into(),
        SideEffect::Managed(target, manager) => {
            let (tool, undoes) = match manager {
                Manager::ArgoCd(name) => (format!("Argo CD (application {name})"), "sync"),
                Manager::FluxKustomization(name) => (format!("Flux (Kustomization {name})"), "reconcile"),
                Manager::FluxHelmRelease(name) => (format!("Flux (HelmRelease {name})"), "upgrade"),
                Manager::Helm(name) if name.is_empty() => ("Helm".into(), "upgrade"),
                Manager::Helm(name) => (format!("Helm (release {name})"), "upgrade"),
            };
            format!(
                "{tool} manages {}: make the change in its source too, or the next {undoes} may undo it.",
                named(target)
            )
        }
        SideEffect::Operated(target, kind, name) => {
            format!("{kind} {name} owns {} and may undo this: make the change there.", named(target))
        }
        SideEffect::Rollout { workload, running: 0 } => {
            format!("The pod must be recreated, which {} does by itself.", named(workload))
        }
        SideEffect::Rollout { workload, running } => format!(
            "The pod must be recreated: {} also restarts its {}.",
            named(workload),
            count(*running, "running pod")
        ),
        SideEffect::Recreated(target) => {
            let (why, what) = match target.kind {
                Kind::Pod => ("The pod must be recreated", "deletes it and creates it again"),
                Kind::Job => {
                    ("A Job's template cannot change", "deletes it with its pods and starts it afresh")
                }
                Kind::ResourceClaim | Kind::ResourceClaimTemplate => {
                    ("Its spec cannot change", "deletes it and creates it again")
                }
                Kind::StatefulSet => (
                    "A StatefulSet's claim templates cannot change",
                    "creates it anew while its pods stay, then deletes the claim, which has no volume yet",
                ),
                _ => (
                    "A claim's class cannot change",
                    "deletes it, which has no volume yet, and creates it again",
                ),
            };
            format!(
                "{why}: the command saves {} as {}, has the change validated, and only then {what}.",
                named(target),
                saved_as(target)
            )
        }
        SideEffect::Finalizers(names) => format!(
            "The deletion waits for the finalizer {}, and hangs if nothing removes it.",
            list(names, MOST_NAMED)
        ),
        SideEffect::Resumed(target) => format!(
            "The command also resumes {}, which is paused: any other change to its template rolls out too.",
            named(target)
        ),
        SideEffect::PartitionLifted(target) => format!(
            "The command also sets the partition of {} to 0, since the pod is below it.",
            named(target)
        ),
        SideEffect::PodDeleted(target) => {
            format!(
                "The command deletes the waiting pod, since {} would not recreate it otherwise.",
                named(target)
            )
        }
        SideEffect::OutdatedPod(target) => {
            format!("The pod comes from an older template than {} has now.", named(target))
        }
        SideEffect::NotApplied(target) => {
            format!(
                "Put the diff in the manifest; the command is for {} once that is applied.",
                named(target)
            )
        }
        SideEffect::TemplateUnseen(target) => {
            format!("podfit has not seen {}, and takes its template to be like this pod.", named(target))
        }
    }
}

fn caution(hazard: Hazard) -> &'static str {
    match hazard {
        Hazard::ControlPlane => {
            "These nodes are kept for the control plane and system pods, which this pod could starve."
        }
        Hazard::StartingUp => "These nodes are still starting, and should lose the taint by themselves.",
        Hazard::Leaving => "These nodes are being taken out of service, and the pod would go with them.",
        Hazard::Unhealthy => "These nodes are unhealthy, so the pod may not start there.",
        Hazard::FaultyDevice => "The taint says that the device is faulty or being taken out of service.",
        Hazard::QueueGate => "This jumps the queue, and the pod runs outside its quota.",
        Hazard::NoDevices => "The pod then runs without these devices, which helps only if it can do so.",
        Hazard::Sliver => "The pod gets little or none of what it asked for, and may not run on that.",
    }
}

pub(super) fn advice(advice: &Advice) -> String {
    match advice {
        Advice::AwaitQueue(gate) => {
            format!(
                "A queue lifts the gate {gate} when it admits the pod: check that queue's quota and status."
            )
        }
        Advice::CreateClass(class) => format!("Create the SchedulingClass {class}."),
        Advice::CreateClaim { claim, elsewhere } => {
            let namesake = match &elsewhere[..] {
                [] => String::new(),
                others => format!(
                    ". It starts empty: the one in {} keeps its data, and serves only pods in that namespace",
                    list(others, MOST_NAMED)
                ),
            };
            format!("Create the claim {} in the namespace {}{namesake}.", claim.name, claim.namespace)
        }
        Advice::ChooseStorageClass { claim, classes } => format!(
            "Give the claim {} a storage class that makes volumes ({}), or create a volume for it.",
            claim.name,
            alternatives(classes, MOST_NAMED)
        ),
        Advice::LabelNodes(key) => format!("Label each node with its true {key}: none has it."),
        Advice::AddNode { room, labels } => {
            let size = room.iter().filter(|(name, amount)| *amount > 0 && *name != PODS);
            let size = list(size.map(|(name, amount)| request(name, amount)), usize::MAX);
            let others = labels.iter().filter(|(key, _)| *key != ZONE_LABEL);
            let others = list(others.map(|(key, value)| format!("{key}={value}")), usize::MAX);
            let parts = [
                labels.get(ZONE_LABEL).map(|zone| format!(" in the zone {zone}")),
                (!others.is_empty()).then(|| format!(" labelled {others}")),
                (!size.is_empty()).then(|| format!(" with {size} free once its DaemonSet pods run")),
            ];
            format!("Add a node{}.", parts.into_iter().flatten().collect::<Vec<_>>().join(","))
        }
        Advice::AddDevices(short) => {
            let shares = short.short_of_share.iter().flat_map(|share| &share.holders);
            let freeing = match list(
                short.held.holders.iter().chain(&short.overlapped.holders).chain(shares).unique(),
                MOST_NAMED,
            ) {
                holders if holders.is_empty() => holders,
                holders => format!(", or free the devices held by {holders}"),
            };
            format!("Add a node that has {}{freeing}.", devices::wanted(short))
        }
        Advice::MendDevices(failure) => devices::mending(failure),
        Advice::Holders { resource, nodes, holdings } => {
            let held = |Holding { workload, pods, amount: held }: &Holding| match pods {
                _ if resource == PODS => format!("{workload} ({pods})"),
                1 => format!("{workload} ({})", request(resource, *held)),
                _ => format!("{workload} ({} in {pods} pods)", request(resource, *held)),
            };
            let what = if resource == PODS { "pod slots" } else { resource_name(resource) };
            let place = if *nodes == 1 { "the node".into() } else { format!("the {nodes} nodes") };
            capitalised(&format!(
                "on {place} with too little left, the largest holders of {what} are {}.",
                list(holdings.iter().map(held), usize::MAX)
            ))
        }
    }
}
