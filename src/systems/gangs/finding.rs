//! A gang as part of an answer.

use std::sync::Arc;

use serde_json::{Value, json};

use super::api::VolcanoJob;
use super::assessment::{Assessment, unmade_members};
use super::group::Lookup;
use super::membership::Membership;
use super::obstacle::Obstacle;
use super::volcano_queue::QueueBlock;
use super::{fixes, words};
use crate::answer::{Extension, Finding, Held, Inquiry};
use crate::cluster::{Cluster, DEFAULT_SCHEDULER, Gap, Key, Kind, Object};
use crate::diagnose::{Cause, Explanation, Stage, Standing};
use crate::document::Document;
use crate::fit::Settings;
use crate::remedy::Suggestions;
use crate::words::{count, gap};

const NAME: &str = "Gangs";

pub struct Answers;

impl Extension for Answers {
    fn finding(
        &self,
        Inquiry { cluster, settings, .. }: Inquiry,
        explanation: &Explanation,
    ) -> Option<Arc<dyn Finding>> {
        let (pod, source) = (&explanation.pod, explanation.draft.as_ref().map(|draft| &draft.source));
        let membership = Membership::of(pod.template())
            .filter(|_| pod.is_waiting() && explanation.placement.question.switched.is_empty())?;
        // The next pod of a workload in the cluster is one that nobody has asked for.
        let is_stored = source.is_some_and(|source| {
            source.kind() != Kind::Pod && cluster.object(source.kind(), &source.key()).is_some()
        });
        if is_stored || pod.is_terminating() || matches!(explanation.cause, Cause::Refused(_)) {
            return None;
        }
        let mut group = match Lookup::of(cluster, membership) {
            Lookup::Gang(group) => *group,
            Lookup::NoGang => return None,
            Lookup::Missing(kind, key) => return Some(Arc::new(Absent::Missing(kind, key))),
            Lookup::Unseen(gap) => return Some(Arc::new(Absent::Unseen(gap))),
        };
        let of_job = group.volcano.as_ref().and_then(|volcano| VolcanoJob::of_group(cluster, &volcano.key()));
        if source.is_some() && of_job.is_some_and(|job| job.has_ended() || !group.gang.members.is_empty()) {
            return None;
        }
        let is_submitted = source.is_none() || of_job.is_some_and(|job| !job.metadata.uid.is_empty());
        let is_whole_file = of_job.is_some();
        let assessment = match source {
            Some(source) => {
                group.gang.members.extend(unmade_members(cluster, &group, source));
                Arc::new(Assessment::of(cluster, settings, group))
            }
            None => Assessment::of_existing(cluster, settings, group),
        };
        let may_have_company =
            !is_submitted && !is_whole_file && assessment.obstacle == Some(Obstacle::FewPods);
        let fits_alone = explanation.fit().fits_somewhere() != Some(false);
        let is_bare_pod = source.is_some_and(|source| source.kind() == Kind::Pod);
        Some(Arc::new(InGang {
            cluster: cluster.clone(),
            assessment,
            is_submitted,
            may_have_company,
            is_bare_pod,
            fits_alone,
        }))
    }

    fn unstarted(&self, cluster: &Cluster) -> Vec<Object> {
        let waiting =
            cluster.all::<VolcanoJob>().filter(|job| !job.has_ended() && job.parts(cluster).pods.is_empty());
        waiting.filter_map(|job| cluster.object(VolcanoJob::KIND, &job.key())).cloned().collect()
    }
}

fn is_rejected_by_the_plugin(pod: &crate::cluster::Pod) -> bool {
    let marks =
        ["PodGroup", "pre-filter pod", "optimistic rejection", "rejection in Unreserve", "resource gap"];
    crate::diagnose::scheduler_refusal(pod)
        .is_some_and(|said| marks.iter().any(|mark| said.message.contains(mark)))
}

enum Absent {
    Missing(Kind, Key),
    Unseen(Gap),
}

impl Finding for Absent {
    fn system(&self) -> &'static str {
        NAME
    }

    fn standing(&self) -> Option<Standing> {
        matches!(self, Self::Missing(..)).then_some(Standing::Stuck)
    }

    fn cause(&self) -> Option<String> {
        if let Self::Missing(kind, key) = self { Some(words::missing(*kind, key)) } else { None }
    }

    fn stage(&self) -> Option<Stage> {
        self.standing().map(|_| Stage::Queue)
    }

    fn tag(&self) -> Option<&'static str> {
        self.standing().map(|_| "no group")
    }

    fn warnings(&self) -> Vec<String> {
        let Self::Unseen(unseen) = self else { return Vec::new() };
        vec![format!("It is one of a gang, which podfit cannot judge: {}.", gap(unseen))]
    }

    fn suggestions(&self, _: &Settings) -> Suggestions {
        let Self::Missing(kind, key) = self else { return Suggestions::default() };
        Suggestions {
            steps: vec![format!("Create the {kind} {}, or make the pod again without it.", key.name).into()],
            stand_alone: true,
            ..Suggestions::default()
        }
    }
}

struct InGang {
    cluster: Cluster,
    assessment: Arc<Assessment>,
    is_submitted: bool,
    /// It is a manifest with too few pods, and its file may hold the others.
    may_have_company: bool,
    is_bare_pod: bool,
    fits_alone: bool,
}

impl InGang {
    /// A pod that fits no node even alone is told of as any other, with the usual fixes.
    fn is_the_cause(&self) -> bool {
        self.assessment.obstacle.is_some() || (self.assessment.cause.is_some() && self.fits_alone)
    }

    /// Nothing stops the gang, and its scheduler has not placed it.
    fn is_overlooked(&self) -> bool {
        let Assessment { group, cause, fitting, .. } = &*self.assessment;
        self.is_submitted
            && cause.is_none()
            && *fitting == group.gang.members.len()
            && group.bound().len() < group.gang.needs
    }
}

impl Finding for InGang {
    fn system(&self) -> &'static str {
        NAME
    }

    fn standing(&self) -> Option<Standing> {
        let Assessment { obstacle, fits, group, .. } = &*self.assessment;
        match (obstacle, fits) {
            // The twin plays the workloads of a file together, and tells.
            _ if self.may_have_company => self.is_bare_pod.then_some(Standing::Unknown),
            (None, None) => Some(Standing::Unknown),
            _ if self.is_the_cause() => Some(Standing::Stuck),
            _ => group.queue_gap(&self.cluster).filter(|_| self.fits_alone).map(|_| Standing::Unknown),
        }
    }

    fn cause(&self) -> Option<String> {
        let Assessment { cause, group, .. } = &*self.assessment;
        let fits = format!("The gang {} fits: it needs {}", group.gang.name, count(group.gang.needs, "pod"));
        match cause {
            Some(cause) if self.may_have_company => {
                Some(format!("{}, without any others in the file.", cause.trim_end_matches('.')))
            }
            Some(cause) => self.is_the_cause().then(|| cause.clone()),
            None if !self.fits_alone => None,
            None if let Some(unseen) = group.queue_gap(&self.cluster) => {
                Some(format!("{fits}, but its queue is unknown, since {}.", gap(&unseen)))
            }
            None => {
                self.is_overlooked().then(|| format!("{fits}, and its scheduler has not placed them so far."))
            }
        }
    }

    fn stage(&self) -> Option<Stage> {
        self.is_the_cause().then_some(Stage::Queue).or(self.is_overlooked().then_some(Stage::Scheduler))
    }

    fn tag(&self) -> Option<&'static str> {
        self.is_the_cause().then_some(match &self.assessment.obstacle {
            Some(Obstacle::Queue(_, QueueBlock::Full(_))) => "no quota",
            Some(Obstacle::Queue(..)) => "no queue",
            Some(Obstacle::FewPods | Obstacle::FewOfRole { .. }) => "few pods",
            _ => "gang",
        })
    }

    fn brief(&self) -> Option<String> {
        let Assessment { obstacle, fitting, group, .. } = &*self.assessment;
        self.tag().map(|tag| match obstacle {
            None => format!("gang: {fitting} of {} fit", group.gang.needs),
            Some(_) => format!("gang: {tag}"),
        })
    }

    fn held(&self) -> Option<Held> {
        let Assessment { group, obstacle, squatter, .. } = &*self.assessment;
        let namespace = group.gang.members.first().filter(|_| self.is_the_cause())?.namespace();
        let (queue, waits_its_turn) = match obstacle {
            Some(Obstacle::Queue(queue, refusal)) => {
                let may_pass = matches!(refusal, QueueBlock::Full(excess) if excess.wanted <= excess.most)
                    && squatter.is_none();
                (format!("Volcano queue {queue}"), Some(may_pass))
            }
            _ => (format!("Gang {namespace}/{}", group.gang.name), None),
        };
        Some(Held { queue: queue.into(), waits_its_turn, position: None })
    }

    fn warnings(&self) -> Vec<String> {
        let Assessment { group, may_preempt, .. } = &*self.assessment;
        let is_stock = matches!(group.membership, Membership::Plugin(_))
            && group.gang.members.iter().any(|pod| pod.scheduler_name() == DEFAULT_SCHEDULER)
            && !group.gang.members.iter().any(|pod| is_rejected_by_the_plugin(pod));
        let warnings = [
            (
                is_stock,
                "Its pods name the default scheduler, which ignores their group unless it has the Coscheduling plugin.",
            ),
            (
                *may_preempt,
                "Evicting pods of lower priority would make room for another member. podfit does not play preemption for a gang.",
            ),
        ];
        warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned()).collect()
    }

    fn suggestions(&self, _: &Settings) -> Suggestions {
        if !self.is_the_cause() {
            return Suggestions::default();
        }
        let (cluster, assessment) = (&self.cluster, &self.assessment);
        Suggestions {
            proposals: fixes::proposals(cluster, assessment),
            steps: vec![fixes::step(cluster, assessment)],
            stand_alone: true,
            ..Suggestions::default()
        }
    }

    fn overview(&self, _: &[String]) -> Document {
        let (Assessment { group, fitting, .. }, mut document) = (&*self.assessment, Document::default());
        let (gang, bound) = (&group.gang, group.bound().len());
        let queue = group
            .volcano
            .as_ref()
            .map(|volcano| format!(" Its Volcano queue is {}.", volcano.queue()))
            .unwrap_or_default();
        let has = count(gang.members.len(), "pod");
        document.heading("Gang").paragraph(format!(
            "{} needs {} and has {has}, {bound} of them on nodes. There is room for {fitting} together.{queue}",
            gang.name, gang.needs
        ));
        let is_mixed = gang
            .members
            .iter()
            .any(|pod| gang.members.first().is_some_and(|first| first.demand() != pod.demand()));
        document
            .paragraphs(is_mixed.then_some(
                "Its pods differ, and were placed the largest first. Another order may fit more.",
            ));
        document.heading("Its scheduler wrote on the group").quote(group.said.as_deref().unwrap_or_default());
        document
    }

    fn json(&self, _: &Settings) -> Vec<(&'static str, Value)> {
        let Assessment { group, fitting, .. } = &*self.assessment;
        let gang = &group.gang;
        vec![(
            "gang",
            json!({ "name": gang.name, "needs": gang.needs, "fitsTogether": fitting, "members": gang.members.len() }),
        )]
    }
}
