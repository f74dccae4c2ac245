//! A workload's health, and the stages that its pods pass.

use itertools::Itertools;

use super::cause::{cause, cause_of};
use super::text::sentence;
use super::{count, gap};
use crate::answer::Answer;
use crate::cluster::api::Phase;
use crate::cluster::{Kind, Object};
use crate::diagnose::{Checkup, Explanation, Lack, Stage, Standing};

pub fn stage(stage: Stage) -> &'static str {
    match stage {
        Stage::Controller => "controller",
        Stage::Admission => "admission",
        Stage::Queue => "queue",
        Stage::Scheduler => "scheduler",
        Stage::Volume => "volume",
        Stage::Node => "node",
        Stage::Container => "container",
    }
}

/// Each stage, with whether the pod has passed it. `None` for one that it has not reached.
pub fn path(answer: &Answer) -> Vec<(&'static str, Option<bool>)> {
    let Some(holder) = answer.stage().filter(|_| answer.stand_in().is_none()) else { return Vec::new() };
    let (pod, exists) = (&answer.explanation.pod, answer.explanation.draft.is_none());
    let has_passed = |earlier: Stage| match earlier {
        Stage::Scheduler => exists && pod.node.is_some(),
        Stage::Volume => exists && (holder == Stage::Container || pod.status().phase == Phase::Running),
        Stage::Node => exists,
        _ => true,
    };
    let shown = Stage::ALL.into_iter().filter(|found| *found != Stage::Queue || holder == Stage::Queue);
    shown
        .map(|found| {
            (
                stage(found),
                if found == holder {
                    Some(false)
                } else {
                    (found < holder && has_passed(found)).then_some(true)
                },
            )
        })
        .collect()
}

/// `controller ✓ ─ admission ✗ ─ scheduler …`
pub fn path_line(answer: &Answer) -> Option<String> {
    let marked = |(name, passed): (&str, Option<bool>)| {
        format!("{name}{}", passed.map_or("", |passed| if passed { " ✓" } else { " ✗" }))
    };
    Some(path(answer).into_iter().map(marked).join(" ─ ")).filter(|line| !line.is_empty())
}

/// `explanation` is of the pod that tells most, or of its next.
pub(super) fn cause_of_workload(answer: &Answer, checkup: &Checkup) -> String {
    let (explanation, health) = (&answer.explanation, checkup.health);
    let workload = answer.cluster.object(checkup.kind, &checkup.key).and_then(Object::workload);
    let Some(lack) = &checkup.lack else {
        let state = match (health.wanted, checkup.kind) {
            (0, Kind::Job) => return "It has completed.".into(),
            (0, _) => "It is scaled to 0.".into(),
            (1, _) => "Its one pod is ready.".into(),
            (wanted, _) => format!("All {wanted} pods are ready."),
        };
        let keeper = if workload.is_some_and(|workload| workload.updates_on_delete()) {
            "OnDelete"
        } else {
            "Its partition"
        };
        let kept = (checkup.kept_outdated > 0)
            .then(|| format!(" {keeper} keeps {} on an old revision.", count(checkup.kept_outdated, "pod")));
        return state + &kept.unwrap_or_default();
    };
    match lack {
        Lack::Pod(pod) => cause_of(explanation, if checkup.kind == Kind::Pod { "It" } else { &pod.name }),
        Lack::NotCreated(_) => cause(explanation),
        Lack::Paused if checkup.outdated > 0 => {
            format!("It is paused, with {} still of an old revision.", count(checkup.outdated, "pod"))
        }
        Lack::Paused => "It is paused, so its controller makes no pods.".into(),
        Lack::Suspended => "It is suspended, so its controller makes no pods.".into(),
        Lack::JobFailed(end) => format!("It has failed ({}): {}", end.reason, sentence(&end.message)),
        Lack::BackingOff(failed) => format!(
            "It has had {}, and waits before it tries again.",
            count(usize::try_from(*failed).unwrap_or(0), "failed pod")
        ),
        Lack::SelectsNoNode => {
            format!("It selects no node, so its controller makes no pods. {}", cause(explanation))
        }
        Lack::Rolling => format!(
            "A rollout is under way, with {} still of an old revision.",
            count(checkup.outdated, "pod")
        ),
        Lack::Unmade if explanation.standing() == Standing::Stuck => format!(
            "Its controller has made no pod for {} of its replicas. {}",
            health.missing(),
            cause(explanation)
        ),
        Lack::Unmade => {
            format!("It lacks {}, and its controller reports no error.", count(health.missing(), "pod"))
        }
        Lack::PodsUnseen(unseen) => format!("Cannot tell: {}.", gap(unseen)),
    }
}

pub(super) fn brief_of_lack(lack: &Lack) -> Option<String> {
    Some(match lack {
        Lack::JobFailed(end) => format!("failed: {}", end.reason),
        Lack::BackingOff(_) => "backs off after failures".into(),
        Lack::SelectsNoNode => "selects no node".into(),
        Lack::Rolling => "its rollout is under way".into(),
        Lack::Unmade => "no pod is being made".into(),
        other => tag_of_lack(other)?.into(),
    })
}

pub(super) fn tag_of_lack(lack: &Lack) -> Option<&'static str> {
    Some(match lack {
        Lack::Pod(_) | Lack::NotCreated(_) => return None,
        Lack::Paused => "paused",
        Lack::Suspended => "suspended",
        Lack::JobFailed(_) | Lack::BackingOff(_) => "failed",
        Lack::SelectsNoNode => "no node",
        Lack::Rolling => "rolling",
        Lack::Unmade => "no pods",
        Lack::PodsUnseen(_) => "unknown",
    })
}

/// A remark on a whole workload. A DaemonSet has no next pod, and a full StatefulSet's stands for its last.
pub(super) fn room_for_one_more(next: &Explanation) -> Option<String> {
    next.workload()
        .filter(|(kind, _)| matches!(kind, Kind::Deployment | Kind::ReplicaSet | Kind::Rollout))?;
    let lead = if next.standing() == Standing::Stuck {
        "There is no room for one more pod."
    } else {
        "One more pod:"
    };
    Some(format!("{lead} {}", cause(next)))
}
