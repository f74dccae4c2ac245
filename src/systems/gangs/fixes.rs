//! What would let a gang start. The twin decides which of the changes do.

use super::api::{PluginGroup, VolcanoGroup, VolcanoJob, VolcanoQueue};
use super::assessment::Assessment;
use super::membership::Membership;
use super::obstacle::Obstacle;
use super::volcano_queue::{Bound, Excess, QueueBlock};
use super::words::{group_name, narrowed};
use crate::cluster::{Cluster, Key, Kind, Resources, Str};
use crate::remedy::{EditedObject, Proposal, SystemStep, child};
use crate::words::count;

fn proposal(
    cluster: &Cluster,
    (kind, key): (Kind, &Key),
    summary: String,
    risk: &str,
    harm: u32,
    edit: impl FnOnce(&mut EditedObject) -> Option<()>,
) -> Option<Proposal> {
    let mut draft = EditedObject::new(cluster.object(kind, key)?);
    edit(&mut draft)?;
    Some(Proposal { summary, risk: Some(risk.into()), harm, patches: vec![draft], ..Proposal::default() })
}

/// A controller would undo a change to a group that it has made.
fn is_bare(cluster: &Cluster, group: &Key) -> bool {
    cluster.get::<VolcanoGroup>(group).is_some_and(|group| group.metadata.controller().is_none())
}

pub fn proposals(cluster: &Cluster, assessment: &Assessment) -> Vec<Proposal> {
    match &assessment.obstacle {
        Some(Obstacle::Queue(queue, QueueBlock::Full(excess))) => {
            let released =
                assessment.squatter.as_ref().filter(|group| is_bare(cluster, group)).and_then(|group| {
                    let summary =
                        format!("Take minResources off the PodGroup {group}, so that it reserves nothing");
                    proposal(
                        cluster,
                        (VolcanoGroup::KIND, group),
                        summary,
                        "It still cannot run, and may then lose its turn.",
                        8,
                        |draft| draft.remove("/spec/minResources"),
                    )
                });
            released.into_iter().chain(more_capability(cluster, queue, excess)).collect()
        }
        None | Some(Obstacle::FewPods) => Vec::from_iter(lower_minimum(cluster, assessment)),
        Some(_) => Vec::new(),
    }
}

fn more_capability(
    cluster: &Cluster,
    queue: &Str,
    Excess { bound, resource, wanted, taken, .. }: &Excess,
) -> Option<Proposal> {
    let to = Some(Resources::quantity(resource, narrowed(wanted + taken)))
        .filter(|_| *bound == Bound::Capability)?;
    let summary = format!("Raise the capability of the queue {queue} to {to} {resource}");
    proposal(
        cluster,
        (VolcanoQueue::KIND, &Key::global(queue.clone())),
        summary,
        "Other queues then get less of the cluster.",
        15,
        |draft| draft.set(&child("/spec/capability", resource), to),
    )
}

/// The minimum of Kubernetes' own groups cannot change.
fn lower_minimum(cluster: &Cluster, Assessment { group, fitting, .. }: &Assessment) -> Option<Proposal> {
    let target = match &group.membership {
        Membership::Volcano(key) if is_bare(cluster, key) => (VolcanoGroup::KIND, key),
        Membership::Plugin(key) => (PluginGroup::KIND, key),
        _ => return None,
    };
    let summary = format!("Lower the minMember of {} from {} to {fitting}", target.1.name, group.gang.needs);
    let lower = |draft: &mut EditedObject| {
        draft.set("/spec/minMember", fitting).filter(|()| (1..group.gang.needs).contains(fitting))
    };
    // Most gangs need every member, so this comes after the advice.
    Some(Proposal {
        gives_less: true,
        ..proposal(cluster, target, summary, "A job that needs all its members hangs with fewer.", 46, lower)?
    })
}

pub fn step(
    cluster: &Cluster,
    Assessment { group, obstacle, fitting, squatter, .. }: &Assessment,
) -> SystemStep {
    let gang = &group.gang;
    let run = |namespace: &Str, words: &[&str]| {
        Some((namespace.clone(), words.iter().map(ToString::to_string).collect()))
    };
    let describe = |kind: Kind, key: &Key| {
        run(&key.namespace, &["describe", &format!("{}.{}/{}", kind.plural(), kind.group(), key.name)])
    };
    let its_pods = || run(gang.members.first()?.namespace(), &["get", "pods", "-o", "wide"]);
    let (text, kubectl) = match (obstacle, squatter) {
        (_, Some(squatter)) => {
            let (name, is_job) =
                (group_name(cluster, squatter), VolcanoJob::of_group(cluster, squatter).is_some());
            (
                format!("Mend or delete {name}, which holds the queue and cannot run."),
                describe(if is_job { VolcanoJob::KIND } else { VolcanoGroup::KIND }, &name),
            )
        }
        (Some(Obstacle::Queue(queue, refusal)), _) => {
            let text = match refusal {
                QueueBlock::Missing => format!("Create the queue {queue}, or submit it to another."),
                QueueBlock::NotOpen(_) => format!("Have the queue {queue} opened, or submit it to another."),
                QueueBlock::Full(excess) if excess.wanted > excess.most => {
                    "Waiting does not help: make the gang smaller, or use another queue.".into()
                }
                QueueBlock::Full(_) => "Wait: it gets its turn as other work ends.".into(),
            };
            (text, run(&Str::default(), &["get", "queues.scheduling.volcano.sh", "-o", "wide"]))
        }
        (Some(Obstacle::FewPods), _) => (
            format!("Create the {} that the gang lacks.", count(gang.needs - gang.members.len(), "pod")),
            its_pods(),
        ),
        (Some(Obstacle::FewOfRole { role, .. }), _) => {
            (format!("Create the pods that the task {role} lacks."), its_pods())
        }
        (Some(Obstacle::Gated(_)), _) => ("See to whatever has gated its members.".into(), its_pods()),
        (Some(Obstacle::Schedulers(_)), _) => {
            ("Make its pods again with one schedulerName.".into(), its_pods())
        }
        (Some(Obstacle::Resources { .. }), _) => {
            ("Lower its minResources to what its pods request, or add nodes.".into(), its_pods())
        }
        (None, _) => {
            let place = gang
                .domain_key
                .as_ref()
                .map(|key| format!(" in {}", crate::words::one_domain(key)))
                .unwrap_or_default();
            let more = count(gang.needs.saturating_sub(*fitting).max(1), "more pod");
            (
                format!("Add or free room for {more}{place}, or make the gang smaller."),
                run(&Str::default(), &["get", "nodes", "-o", "wide"]),
            )
        }
    };
    SystemStep { text, kubectl, ..SystemStep::default() }
}
