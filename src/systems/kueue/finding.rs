//! Kueue's verdict as part of an answer.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::api::{JobSet, LocalQueue, Workload};
use super::applicant::{Desk, is_gated, job_metadata, may_apply};
use super::books::Books;
use super::faults::Fault;
use super::register::Register;
use super::verdict::{Doubt, State, Verdict, Wait};
use super::{fixes, keys, pods, words};
use crate::answer::{Extension, Finding, Held, Inquiry};
use crate::cluster::{Cluster, Coverage, GapCause, Key, Kind, Object, Stored};
use crate::diagnose::{Explanation, Stage, Standing};
use crate::document::Document;
use crate::fit::Settings;
use crate::merge::compound_above;
use crate::remedy::Suggestions;

pub const NAME: &str = "Kueue";

pub struct Answers;

impl Extension for Answers {
    fn finding(
        &self,
        Inquiry { cluster, .. }: Inquiry,
        explanation: &Explanation,
    ) -> Option<Arc<dyn Finding>> {
        let object = explanation
            .draft
            .as_ref()
            .map_or_else(|| Object::Pod(explanation.pod.clone()), |draft| draft.source.clone());
        if !may_apply(cluster, &object) || !explanation.placement.question.switched.is_empty() {
            return None;
        }
        if *cluster.coverage(LocalQueue::KIND) == Coverage::NotServed {
            let labels = job_metadata(&object).map_or(explanation.pod.labels(), |job| &job.labels);
            return labels.contains(keys::QUEUE_NAME).then(|| Arc::new(NotInstalled) as _);
        }
        let (books, is_new) = (Books::of(cluster), cluster.object(object.kind(), &object.key()).is_none());
        let work = Desk { cluster, register: &books.register }
            .work_for(&object, is_new)
            .filter(|work| !work.is_finished())?;
        let books = books.without_former_grant_of(cluster, &work);
        let is_manifest = match compound_above(cluster, &object).filter(|_| is_new) {
            Some(compound) => {
                work.workload.is_none()
                    && JobSet::within(compound).is_some_and(|set| set.metadata.uid.is_empty())
            }
            None => is_new || object.kind() == Kind::CronJob,
        };
        let is_held = match &object {
            Object::Pod(pod) if !is_new => {
                pod.is_waiting()
                    && pod.spec().scheduling_gates.iter().any(|gate| gate.name == keys::TOPOLOGY_GATE)
                    || is_gated(pod)
            }
            _ if is_new => true,
            _ => {
                object.workload().is_some_and(|job| job.spec.suspend)
                    || (!work.is_admitted() && object.kind() != Kind::StatefulSet)
            }
        };
        let verdict = Verdict::of(cluster, &books, work);
        Some(Arc::new(Queued { cluster: cluster.clone(), books, object, verdict, is_manifest, is_held }))
    }

    fn unstarted(&self, cluster: &Cluster) -> Vec<Object> {
        if cluster.objects(Workload::KIND).len() == 0 {
            return Vec::new();
        }
        let register = Register::of(cluster);
        let checked = cluster
            .all::<Workload>()
            .filter(|it| !it.status.admission_checks.is_empty())
            .filter_map(|it| register.get(&it.key()));
        let held =
            register.all_waiting().chain(checked.filter(|work| work.grant.is_some() && !work.is_admitted()));
        held.filter(|work| pods::objects_of(cluster, work).is_empty())
            .filter_map(|work| subject(cluster, work))
            .collect()
    }
}

/// The object that an operator would ask about.
pub fn subject(cluster: &Cluster, work: &super::work::Work) -> Option<Object> {
    let owner = work.owner.as_ref().and_then(|(kind, name)| {
        let kind = [Kind::Job, Kind::Pod, JobSet::KIND].into_iter().find(|known| known.name() == kind)?;
        cluster.object(kind, &Key::new(work.key.namespace.clone(), name.clone()))
    });
    owner.or_else(|| cluster.object(Workload::KIND, &work.key)).cloned()
}

struct NotInstalled;

impl Finding for NotInstalled {
    fn system(&self) -> &'static str {
        NAME
    }

    fn warnings(&self) -> Vec<String> {
        vec!["It names a queue of Kueue's, and this cluster has no Kueue: nothing holds it for quota, or resumes it.".into()]
    }
}

struct Queued {
    cluster: Cluster,
    books: Arc<Books>,
    object: Object,
    verdict: Verdict,
    /// It has not been submitted.
    is_manifest: bool,
    /// It is suspended or gated, or will be.
    is_held: bool,
}

impl Queued {
    /// Whether the answer is about the queue, rather than about the pods that it has let through.
    fn is_the_cause(&self) -> bool {
        let passes = match &self.verdict.state {
            State::GetsQuota(attempt) => attempt.victims.is_empty() && self.verdict.checks_ahead().is_empty(),
            _ => self.verdict.work.is_admitted(),
        };
        self.is_held && !(passes && (self.is_manifest || self.is_over_a_stored_job()))
    }

    fn is_over_a_stored_job(&self) -> bool {
        self.cluster
            .object(self.object.kind(), &self.object.key())
            .is_some_and(|stored| *stored != self.object)
    }

    /// It has been submitted and has quota, and nothing shows that Kueue has looked at it.
    fn is_unnoticed(&self) -> bool {
        !self.is_manifest
            && self.cluster.get::<Workload>(&self.verdict.work.key).is_none()
            && matches!(self.verdict.state, State::GetsQuota(_))
    }

    fn outcome(&self) -> &'static str {
        match &self.verdict.state {
            _ if self.is_unnoticed() => "unknown",
            State::GetsQuota(attempt) if !attempt.victims.is_empty() => "preempts",
            State::GetsQuota(_) if self.verdict.checks_ahead().is_empty() => "admitted",
            State::GetsQuota(_) | State::Unknown(_) => "unknown",
            _ if self.verdict.work.is_admitted() => "admitted",
            _ => "waits",
        }
    }
}

impl Finding for Queued {
    fn system(&self) -> &'static str {
        NAME
    }

    fn standing(&self) -> Option<Standing> {
        let is_open = self.is_manifest && self.outcome() == "unknown";
        self.is_the_cause().then_some(if is_open { Standing::Unknown } else { Standing::Stuck })
    }

    fn lead(&self) -> Option<String> {
        self.resumes().then(|| words::cause(&self.cluster, &self.verdict))
    }

    fn resumes(&self) -> bool {
        self.is_held && !self.is_the_cause()
    }

    fn cause(&self) -> Option<String> {
        if !self.is_the_cause() {
            return None;
        }
        let (told, work) = (words::cause(&self.cluster, &self.verdict), &self.verdict.work);
        let clause = told.trim_end_matches('.');
        Some(match &self.verdict.state {
            _ if self.is_unnoticed() => format!(
                "{clause}, but Kueue has made no Workload for it: it does not run, or does not manage this."
            ),
            State::GetsQuota(attempt)
                if !self.is_manifest && !self.is_over_a_stored_job() && attempt.victims.is_empty() =>
            {
                format!("{clause}, yet Kueue has not reserved that so far.")
            }
            State::Holds if work.is_admitted() && self.object.kind() == Kind::Pod => {
                format!("{clause}, and Kueue has not yet taken its gate off.")
            }
            State::Holds if work.is_admitted() => format!("{clause}, and podfit sees no pod of it yet."),
            State::Unknown(doubt) if !self.is_manifest => {
                let said = work.workload.as_ref().and_then(|workload| workload.last_word());
                let said = said
                    .map(|said| format!(" Kueue last wrote: {}", crate::words::sentence(said)))
                    .unwrap_or_default();
                format!(
                    "It waits in the queue {}, and podfit cannot tell why, since {}.{said}",
                    work.local_queue,
                    words::doubt(doubt)
                )
            }
            _ => told,
        })
    }

    fn stage(&self) -> Option<Stage> {
        self.is_the_cause().then_some(Stage::Queue)
    }

    fn brief(&self) -> Option<String> {
        let queue = self.verdict.seat.as_ref().map_or(&self.verdict.work.local_queue, |seat| seat.name());
        self.tag().map(|tag| format!("{queue}: {tag}"))
    }

    fn tag(&self) -> Option<&'static str> {
        self.is_the_cause().then(|| words::tag(&self.verdict))
    }

    fn held(&self) -> Option<Held> {
        let Verdict { work, seat, position, state, .. } = &self.verdict;
        let is_local = matches!(state, State::Waits(Wait::Fault(Fault::LocalQueueStopped(_))));
        self.is_the_cause().then(|| Held {
            queue: match seat.as_ref().filter(|_| !is_local) {
                Some(seat) => format!("ClusterQueue {}", seat.name()).into(),
                None => format!("LocalQueue {}", work.queue_key()).into(),
            },
            waits_its_turn: self.verdict.waits_its_turn(),
            position: *position,
        })
    }

    fn warnings(&self) -> Vec<String> {
        let verdict = &self.verdict;
        let is_stranded = !self.is_held
            && verdict.work.is_admitted()
            && matches!(&self.object, Object::Pod(pod) if pod.is_waiting());
        let stranded = is_stranded.then(|| {
            format!("{} It keeps that quota while its pods wait.", words::cause(&self.cluster, verdict))
        });
        let lacks_workload = !self.is_manifest
            && verdict.work.workload.is_none()
            && verdict.position.is_some()
            && !self.is_unnoticed();
        let unmade = lacks_workload
            .then(|| "It has no Workload: Kueue does not run, or does not manage it.".to_owned());
        stranded.into_iter().chain(unmade).collect()
    }

    fn suggestions(&self, _: &Settings) -> Suggestions {
        if !self.is_the_cause() {
            return Suggestions::default();
        }
        let object = compound_above(&self.cluster, &self.object).unwrap_or(&self.object);
        let is_dump = matches!(&self.verdict.state, State::Unknown(Doubt::Unseen(gap)) if gap.cause == GapCause::NotInDump);
        fixes::suggest(
            fixes::Case { cluster: &self.cluster, books: &self.books, object, verdict: &self.verdict },
            is_dump,
        )
    }

    fn overview(&self, _: &[String]) -> Document {
        words::report(&self.cluster, &self.books, &self.verdict)
    }

    fn json(&self, _: &Settings) -> Vec<(&'static str, Value)> {
        let (verdict, work) = (&self.verdict, &self.verdict.work);
        let flavors = verdict
            .charges()
            .into_iter()
            .unique_by(|it| it.resource.clone())
            .map(|it| (it.resource.to_string(), json!(it.flavor)));
        let queue = json!({
            "outcome": self.outcome(),
            "flavors": serde_json::Map::from_iter(flavors),
            "victims": verdict.victims().iter().map(|victim| victim.key.to_string()).collect_vec(),
            "message": words::message(verdict),
            "localQueue": work.local_queue,
            "clusterQueue": verdict.seat.as_ref().map(|seat| seat.name()),
            "workload": work.workload.as_ref().map(|_| work.key.to_string()),
            "position": verdict.position,
            "waitsItsTurn": verdict.waits_its_turn(),
        });
        vec![("queue", queue)]
    }
}
