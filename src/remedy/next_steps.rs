//! What an operator does about a cause, where no tried change to the pod or the cluster is the answer.

use itertools::{Itertools, chain};

use json_patch::PatchOperation;

use super::edit::Edit;
use super::edited::{EditedObject, ObjectRef};
use super::suggestions::{Precedence, SystemStep};
use crate::cluster::{Key, Kind, LabelSelector, PODS, Quantity, Str, owner_of};
use crate::diagnose::{
    Cause, Conflict, ConflictKind, Explanation, Feasibility, Lack, LikelyMistake, Root, Scarcity, Stall,
    Standing, Supplier, SupplierTrouble,
};
use crate::fit::{Eviction, Fit, Reason, VolumeProblem};
use crate::merge::{Constraint, Note};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NextStep {
    AwaitPreemption {
        node: Str,
        victims: Vec<Key>,
    },
    /// Nodes that are not ready, and would take the pod, or run it, if they were.
    RestoreNodes(Vec<Str>),
    /// This pod is going, and then the room is free.
    AwaitTermination(Key),
    /// A taint is going to evict this pod from its dead node, and its replacement fits.
    AwaitEviction(Key),
    /// Nothing is wrong yet with this pod, or with this workload's rollout.
    AwaitStart(Key),
    AwaitRollout(ObjectRef),
    /// With the tolerations that it lacks, as a patch.
    MendDaemonSet(Key, Vec<PatchOperation>),
    RestartForFargate(ObjectRef),
    CheckProvisioner {
        claim: Key,
        provisioner: Str,
    },
    /// The Service behind a webhook.
    StartWebhookServer(Key),
    CheckController(ObjectRef),
    ReadJobLog(Key),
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
    MendRefusal,
    /// The old pods of this Deployment hold what its new ones need.
    LetOldPodGo(Key),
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
    System(SystemStep),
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
    /// A node whose kubelet turns out each replacement.
    StopLoop(Str),
    /// nodeName keeps a claim from being provisioned.
    Unpin,
    EndSidecar(Str),
    /// The Secret or ConfigMap that a pod of this namespace lacks.
    RestoreConfiguration(Str),
}

impl NextStep {
    /// Whether no change to the pod is called for.
    pub(super) fn is_all_it_takes(&self) -> bool {
        matches!(self, Self::AwaitTermination(_) | Self::RestartForFargate(_) | Self::MendDaemonSet(..))
    }

    /// Whether it only says that something has to be done.
    pub fn gives_way_to_a_cure(&self) -> bool {
        matches!(
            self,
            Self::MendRefusal | Self::LetOldPodGo(_) | Self::ReadEvents(_) | Self::CorrectRequest { .. }
        )
    }

    /// Whether it goes before even a fix that cures.
    pub(super) fn outranks_cures(&self) -> bool {
        self.is_all_it_takes()
            || matches!(
                self,
                Self::AgreeWithClass { .. } | Self::System(SystemStep { precedence: Precedence::First, .. })
            )
    }

    /// A new node's size is beside the point where it is slots that are short, or room is coming.
    pub(super) fn covers_new_nodes(&self) -> bool {
        matches!(
            self,
            Self::MorePodSlots
                | Self::MoreAttachSlots(_)
                | Self::AwaitPreemption { .. }
                | Self::System(SystemStep { precedence: Precedence::First, .. })
        )
    }

    /// Whether it does less harm than a fix that is no cure, or the fixes do not work without it.
    pub fn comes_first(&self) -> bool {
        !matches!(
            self,
            Self::FreePorts { .. }
                | Self::MorePodSlots
                | Self::MoreAttachSlots(_)
                | Self::UseSimilar { .. }
                | Self::MoveData(_)
                | Self::System(SystemStep { precedence: Precedence::AfterFixes, .. })
        )
    }
}

/// `heals` where the twin ends whole if nothing is done.
pub(super) fn of(
    explanation: &Explanation,
    roots: &[Root],
    lack: Option<&Lack>,
    heals: bool,
) -> Vec<NextStep> {
    let source = explanation.draft.as_ref().map(|draft| &draft.source);
    let of_lack = lack.zip(source).and_then(|(lack, source)| {
        Some(match lack {
            Lack::Rolling => NextStep::AwaitRollout(source.into()),
            Lack::JobFailed(_) | Lack::BackingOff(_) => NextStep::ReadJobLog(source.key()),

            Lack::Unmade if explanation.standing() == Standing::Well => {
                NextStep::CheckController(source.into())
            }
            _ => return None,
        })
    });
    let of_roots = || roots.iter().find_map(|root| for_root(explanation, root, heals));
    match of_lack.or_else(of_roots) {
        Some(step) => vec![step],
        None if explanation.cause == Cause::Placement => for_placement(explanation),
        None => Vec::from_iter(for_cause(explanation, roots, heals)),
    }
}

fn for_root(explanation: &Explanation, root: &Root, heals: bool) -> Option<NextStep> {
    let cluster = explanation.fit().cluster();
    Some(match root {
        Root::Terminating { pod, is_overdue: false } if heals => NextStep::AwaitTermination(pod.key()),
        Root::Supplier(Supplier { set, trouble, .. }) => {
            let mut draft = EditedObject::new(cluster.object(Kind::DaemonSet, set)?);
            if let SupplierTrouble::Untolerated(taints) = trouble {
                taints.iter().try_for_each(|taint| {
                    draft.apply(&Edit::Tolerate { taint: taint.clone(), is_meant: true })
                })?;
            }
            NextStep::MendDaemonSet(set.clone(), draft.patch)
        }
        Root::Fargate => {
            let (kind, key) = owner_of(cluster, &explanation.pod);
            NextStep::RestartForFargate(ObjectRef { kind, key })
        }
        Root::Webhook { found, is_its_own: false, .. } => {
            let service = found.webhook.client_config.service.as_ref()?;
            NextStep::StartWebhookServer(Key::new(service.namespace.clone(), service.name.clone()))
        }
        Root::NodeOfClaimGone { claim, is_bound: true, .. } => NextStep::MoveData(claim.name.clone()),
        _ => return None,
    })
}

fn for_cause(explanation: &Explanation, roots: &[Root], heals: bool) -> Option<NextStep> {
    let pod = &explanation.pod;
    let is_explained = roots.iter().any(|root| {
        matches!(root, Root::FollowsArchitecture { .. } | Root::RolloutDeadlock | Root::Webhook { .. })
    });
    Some(match &explanation.cause {
        _ if is_explained => return None,
        Cause::Unserved(_) | Cause::Overlooked => NextStep::StartScheduler(pod.scheduler_name().into()),
        // Each replacement would meet the same fate.
        Cause::KubeletRefused { .. } if roots.iter().any(|root| matches!(root, Root::RefusalLoop(_))) => {
            NextStep::StopLoop(pod.node.clone()?)
        }
        Cause::KubeletRefused { .. } | Cause::Stalled(Stall::NodeGone) => {
            NextStep::Replace { pod: pod.key(), has_owner: pod.controller().is_some() }
        }
        Cause::Terminating => NextStep::AwaitTermination(pod.key()),
        Cause::Provisioning(waiting) => NextStep::CheckProvisioner {
            claim: Key::new(pod.namespace().clone(), waiting.claim.clone()),
            provisioner: waiting.provisioner.clone(),
        },
        Cause::Stalled(Stall::NodeDown(_)) if heals && !pod.is_terminating() => {
            NextStep::AwaitEviction(pod.key())
        }
        Cause::Stalled(Stall::NodeDown(_)) => NextStep::RestoreNodes(Vec::from_iter(pod.node.clone())),
        Cause::Stalled(Stall::Container { image, reason, .. }) if reason.contains("Image") => {
            NextStep::CheckImage { pod: pod.key(), image: image.clone() }
        }
        Cause::Stalled(stall @ Stall::Container { name, .. }) if stall.is_a_crash() => {
            NextStep::ReadLog { pod: pod.key(), container: name.clone() }
        }
        Cause::Stalled(stall) if stall.lacks_configuration() => {
            NextStep::RestoreConfiguration(pod.namespace().clone())
        }
        Cause::Stalled(Stall::SidecarRuns(name)) => NextStep::EndSidecar(name.clone()),
        Cause::Stalled(Stall::ClaimUnbound(_)) => NextStep::Unpin,
        Cause::Stalled(stall) if stall.is_passing() => NextStep::AwaitStart(pod.key()),
        Cause::Stalled(_) => NextStep::ReadEvents(pod.key()),
        Cause::Refused(_) | Cause::NotCreated(_) => NextStep::MendRefusal,
        _ => return None,
    })
}

fn for_placement(explanation: &Explanation) -> Vec<NextStep> {
    let (placement, fit) = (&explanation.placement, explanation.fit());
    let overridden = fit.merged().notes.iter().filter_map(|note| {
        let Note::SelectorOverridden { class, key, theirs, .. } = note.clone() else { return None };
        Some(NextStep::AgreeWithClass { class, key, theirs })
    });
    let mut steps = overridden.collect_vec();
    match &placement.feasibility {
        Feasibility::Fits {
            slip: Some((LikelyMistake::Request { container, resource, written, meant }, _)),
        } => {
            let (container, resource) = (container.clone(), resource.clone());
            steps.push(NextStep::CorrectRequest { container, resource, written: *written, meant: *meant });
        }
        Feasibility::Conflict(conflict) => {
            steps.extend(fit.likely_eviction().map(|Eviction { node, victims, .. }| {
                NextStep::AwaitPreemption {
                    node: fit.cluster().nodes()[node].name().clone(),
                    victims: victims.iter().map(|victim| victim.key()).collect(),
                }
            }));
            steps.extend(chain(nodes_that_are_down(fit, conflict), for_conflict(fit, conflict)));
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

fn for_conflict(fit: &Fit, conflict: &Conflict) -> Option<NextStep> {
    let (cluster, pod) = (fit.cluster(), fit.pod());
    match (&conflict.kind, &fit.merged().constraints[conflict.blocker].constraint) {
        (ConflictKind::Held { is_own_rollout: true, .. }, _) => {
            Some(NextStep::LetOldPodGo(owner_of(cluster, pod).1))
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
            constraint.kind.advise.map(|advise| NextStep::System(advise(&constraint.value).into()))
        }
        _ => None,
    }
}
