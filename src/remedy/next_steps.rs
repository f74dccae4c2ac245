//! What an operator does about a cause, where no tried change to the pod or the cluster is the answer.

use itertools::{Itertools, chain};

use crate::cluster::api::Deployment;
use crate::cluster::{Key, Kind, LabelSelector, PODS, Quantity, Str, owner_of};
use crate::diagnose::{
    Cause, Conflict, ConflictKind, Explanation, Feasibility, LikelyMistake, Scarcity, Stall,
};
use crate::fit::{Eviction, Fit, PreemptionFailure, Reason, VolumeProblem};
use crate::merge::{AdmissionError, Constraint, Note};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NextStep {
    AwaitAutoscaler,
    AwaitPreemption {
        node: Str,
        victims: Vec<Key>,
    },
    /// Nodes that are not ready, and would take the pod, or run it, if they were.
    RestoreNodes(Vec<Str>),
    /// A Deployment whose old pods stand in the way of its new ones.
    LetOldPodGo(Key),
    AgreeWithClass {
        class: Str,
        key: Str,
        theirs: Str,
    },
    AddLabels(Vec<Str>),
    StartCompanion(LabelSelector),

    CorrectRequest {
        container: Str,
        resource: Str,
        written: Quantity,
        meant: Quantity,
    },
    StartScheduler(Str),
    /// `needed` admits one more pod.
    RaiseQuota {
        quota: Key,
        resource: Str,
        needed: Quantity,
    },
    MendRefusal,
    /// The pod will never run. With whether a controller replaces it.
    Replace {
        pod: Key,
        has_owner: bool,
    },
    CheckImage {
        pod: Key,
        image: Str,
    },
    ReadLog {
        pod: Key,
        container: Str,
    },
    ReadEvents(Key),
    /// In the words of an outside system.
    System(String),
    FreePorts {
        holders: Vec<Key>,
        on_host_network: bool,
        on_new_nodes_too: bool,
    },
    MorePodSlots,
    MoreAttachSlots(Str),
    UseSimilar {
        wanted: Str,
        offered: Str,
        nodes: Vec<Str>,
    },
    MoveData(Str),
    RaisePriority,
}

impl NextStep {
    /// Whether it does less harm than any fix, or the fixes do not work without it.
    pub fn comes_first(&self) -> bool {
        !matches!(
            self,
            Self::FreePorts { .. }
                | Self::MorePodSlots
                | Self::MoreAttachSlots(_)
                | Self::UseSimilar { .. }
                | Self::MoveData(_)
                | Self::RaisePriority
        )
    }
}

pub(super) fn of(explanation: &Explanation, is_node_coming: bool) -> Vec<NextStep> {
    let pod = &explanation.pod;
    let replace = || NextStep::Replace { pod: pod.key(), has_owner: pod.controller().is_some() };
    let only = match &explanation.cause {
        Cause::Placement => return for_placement(explanation, is_node_coming),
        Cause::Unserved(_) | Cause::Overlooked => NextStep::StartScheduler(pod.scheduler_name().into()),
        Cause::KubeletRefused { .. } | Cause::Stalled(Stall::NodeGone) => replace(),
        Cause::Stalled(Stall::NodeDown(_)) => NextStep::RestoreNodes(Vec::from_iter(pod.node.clone())),
        Cause::Stalled(Stall::Container { image, reason, .. }) if reason.contains("Image") => {
            NextStep::CheckImage { pod: pod.key(), image: image.clone() }
        }
        Cause::Stalled(Stall::Container { name, reason, .. }) if reason == "CrashLoopBackOff" => {
            NextStep::ReadLog { pod: pod.key(), container: name.clone() }
        }
        Cause::Stalled(_) => NextStep::ReadEvents(pod.key()),
        Cause::Refused(_) | Cause::NotCreated(_) => quota(explanation).unwrap_or(NextStep::MendRefusal),
        _ => return Vec::new(),
    };
    vec![only]
}

fn quota(explanation: &Explanation) -> Option<NextStep> {
    explanation.draft.as_ref()?.refusals.iter().find_map(|refusal| {
        let AdmissionError::QuotaExceeded { quota, resource, wanted, used, .. } = refusal else {
            return None;
        };
        let quota = Key::new(explanation.pod.namespace().clone(), quota.clone());
        Some(NextStep::RaiseQuota { quota, resource: resource.clone(), needed: *used + *wanted })
    })
}

fn for_placement(explanation: &Explanation, is_node_coming: bool) -> Vec<NextStep> {
    let (placement, fit) = (&explanation.placement, explanation.fit());
    let overridden = fit.merged().notes.iter().filter_map(|note| {
        let Note::SelectorOverridden { class, key, theirs, .. } = note.clone() else { return None };
        Some(NextStep::AgreeWithClass { class, key, theirs })
    });
    let scaling = is_node_coming.then_some(NextStep::AwaitAutoscaler);
    let mut steps = chain(overridden, scaling).collect_vec();
    match &placement.feasibility {
        Feasibility::Fits {
            slip: Some((LikelyMistake::Request { container, resource, written, meant }, _)),
        } => {
            let (container, resource) = (container.clone(), resource.clone());
            steps.push(NextStep::CorrectRequest { container, resource, written: *written, meant: *meant });
        }
        Feasibility::Conflict(conflict) => {
            let cheapest = placement.preemption().and_then(|preemption| preemption.as_ref().ok()?.first());
            steps.extend(cheapest.map(|Eviction { node, victims, .. }| NextStep::AwaitPreemption {
                node: fit.cluster().nodes()[*node].name().clone(),
                victims: victims.iter().map(|victim| victim.key()).collect(),
            }));
            steps.extend(chain!(
                nodes_that_are_down(fit, conflict),
                for_conflict(fit, conflict),
                priority(fit, conflict)
            ));
        }
        _ => {}
    }
    steps
}

fn nodes_that_are_down(fit: &Fit, conflict: &Conflict) -> Option<NextStep> {
    let hosts = conflict.out_of_service.iter().map(|node| &fit.cluster().nodes()[*node]);
    let down =
        hosts.filter(|host| !host.node.spec.unschedulable).map(|host| host.name().clone()).collect_vec();
    (!down.is_empty()).then_some(NextStep::RestoreNodes(down))
}

fn priority(fit: &Fit, conflict: &Conflict) -> Option<NextStep> {
    let is_outranked =
        matches!(conflict.preemptible, Err(PreemptionFailure::Nodes { no_lower_priority: 1.., .. }));
    let lacks_room = matches!(conflict.kind, ConflictKind::Resource(_));
    (is_outranked && lacks_room && fit.pod().is_tied_to_node()).then_some(NextStep::RaisePriority)
}

fn for_conflict(fit: &Fit, conflict: &Conflict) -> Option<NextStep> {
    let (cluster, pod) = (fit.cluster(), fit.pod());
    match (&conflict.kind, &fit.merged().constraints[conflict.blocker].constraint) {
        (ConflictKind::Held { is_own_rollout: true, .. }, _) => {
            let (_, key) = owner_of(cluster, pod);
            let lets_one_go =
                cluster.get::<Deployment>(&key).is_some_and(|deployment| deployment.rolling_limits().1 > 0);
            (!lets_one_go).then_some(NextStep::LetOldPodGo(key))
        }
        (ConflictKind::Held { by, .. }, Constraint::Port(_)) => Some(NextStep::FreePorts {
            holders: by.iter().map(|(_, key)| key.clone()).collect(),
            on_host_network: pod.spec().host_network,
            on_new_nodes_too: by.iter().all(|(kind, _)| *kind == Kind::DaemonSet),
        }),
        (ConflictKind::NoCompanion { matching, other_namespaces }, Constraint::Affinity(term)) => {
            match &term.label_selector {
                Some(selector) => (matching.is_empty() && other_namespaces.is_empty())
                    .then(|| NextStep::StartCompanion(selector.clone())),
                None => fit.merged().missing_lineage().map(|keys| NextStep::AddLabels(keys.to_vec())),
            }
        }
        (ConflictKind::Resource(shortfall), _) if shortfall.best.resource == PODS => {
            Some(NextStep::MorePodSlots)
        }
        (ConflictKind::Resource(shortfall), _) => {
            let Scarcity::NotOffered { similar } = &shortfall.scarcity else { return None };
            let (offered, all) = (similar.first()?, cluster.nodes());
            let offering = all.sorted(&all.filter(|host| host.allocatable.get(offered) > 0));
            Some(NextStep::UseSimilar {
                wanted: shortfall.best.resource.clone(),
                offered: offered.clone(),
                nodes: offering.into_iter().map(|host| host.name().clone()).collect(),
            })
        }
        (ConflictKind::Example(_, Reason::Volume(VolumeProblem::AttachLimit { driver, .. })), _) => {
            Some(NextStep::MoreAttachSlots(driver.clone()))
        }
        (ConflictKind::Example(_, Reason::Volume(VolumeProblem::Elsewhere { claim, .. })), _) => {
            Some(NextStep::MoveData(claim.clone()))
        }
        (_, Constraint::System(constraint)) => {
            constraint.kind.advise.map(|advise| NextStep::System(advise(&constraint.value)))
        }
        _ => None,
    }
}
