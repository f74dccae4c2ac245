//! Kueue in the twin: it admits, in order, all that gets quota, and evicts whom that takes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::api::{ClusterQueue, JobSet, LocalQueue, StopPolicy, Workload};
use super::applicant::{Desk, is_gated, may_apply};
use super::books::Books;
use super::register::Register;
use super::verdict::{State, Verdict};
use super::work::Work;
use super::{cycle, faults, keys, pods, words};
use crate::cluster::{Cluster, Coverage, Key, Kind, Labels, Object, Shared, Str, owner_of};
use crate::simulate::{Move, QueueController, Queueing};

const MOST_ADMISSIONS: usize = 2_000;

pub struct Queues;

impl Queueing for Queues {
    fn kinds(&self) -> &'static [Kind] {
        super::api::KINDS
    }

    fn queue_controller(&self) -> Option<Box<dyn QueueController>> {
        Some(Box::<Manager>::default())
    }
}

#[derive(Clone, Default)]
struct Manager {
    /// Read from the cluster when it is first needed. The twin's Workloads stay as they were.
    register: Option<Register>,
    /// The jobs and pods that wait for a move, each with its work.
    applicants: BTreeMap<(Kind, Key), Key>,
    /// The ClusterQueues whose trees have something new to look at.
    stirred: BTreeSet<Str>,
    has_news: bool,
    /// Jobs that the webhook sees afresh if they come again.
    deleted: HashSet<Key>,
    /// Work that was started, though podfit cannot tell that Kueue would.
    let_through: HashSet<Key>,
    /// Kueue's labels for the pods of a Deployment, which the webhook would put into its template.
    inherited: HashMap<Key, Labels>,
}

impl QueueController for Manager {
    fn copy(&self) -> Box<dyn QueueController> {
        Box::new(self.clone())
    }

    fn takes(&mut self, cluster: &Cluster, object: &Object, is_new: bool) -> bool {
        let object = &self.with_inherited_labels(cluster, object);
        if !may_apply(cluster, object) || *cluster.coverage(LocalQueue::KIND) == Coverage::NotServed {
            return false;
        }
        let is_new = is_new || (object.kind() == Kind::Job && self.deleted.remove(&object.key()));
        let Some(work) = Desk { cluster, register: self.register(cluster) }.work_for(object, is_new) else {
            return false;
        };
        let is_held = match object {
            Object::Deployment(deployment) => {
                let class = work.class.clone().map(|class| (keys::PRIORITY_CLASS, class));
                self.inherited.insert(
                    deployment.key(),
                    class.into_iter().chain([(keys::QUEUE_NAME, work.local_queue.clone())]).collect(),
                );
                return false;
            }
            Object::Pod(pod) => {
                is_gated(pod)
                    || pod.spec().scheduling_gates.iter().any(|gate| gate.name == keys::TOPOLOGY_GATE)
            }
            Object::CronJob(job) if job.wanted() == 0 => return false,
            _ => object.workload().is_some_and(|job| job.spec.suspend),
        };
        if work.is_finished() || (!is_held && (work.is_admitted() || self.let_through.contains(&work.key))) {
            return false;
        }
        self.applicants.insert((object.kind(), object.key()), work.key.clone());
        self.enter(cluster, work);
        true
    }

    fn notice(&mut self, cluster: &Cluster, kind: Kind, key: &Key) {
        let is_ours = kind.group() == ClusterQueue::KIND.group();
        if kind == Workload::KIND {
            self.withdraw(cluster, key);
            cluster
                .get::<Workload>(key)
                .into_iter()
                .for_each(|workload| self.enter(cluster, Arc::new(Work::of(cluster, workload))));
        } else if kind == JobSet::KIND {
            let desk = Desk { cluster, register: self.register(cluster) };
            cluster
                .object(kind, key)
                .and_then(|set| desk.work_for(set, false))
                .into_iter()
                .for_each(|work| self.enter(cluster, work));
        } else if kind == ClusterQueue::KIND {
            self.stirred.insert(key.name.clone());
        } else if is_ours || (kind == Kind::Namespace && !self.applicants.is_empty()) {
            self.stirred.extend(cluster.all::<ClusterQueue>().map(|queue| queue.metadata.name.clone()));
        }
        self.has_news |= is_ours || !self.stirred.is_empty();
    }

    fn forget(&mut self, cluster: &Cluster, kind: Kind, key: &Key) {
        self.deleted.extend((kind == Kind::Job).then(|| key.clone()));
        if self.register.is_some() || cluster.objects(Workload::KIND).len() > 0 {
            self.applicants.remove(&(kind, key.clone()));
            if let Some(work) = self.register(cluster).owned_by(kind.name(), key).cloned() {
                self.withdraw(cluster, &work.key);
            }
        }
    }

    fn moves(&mut self, cluster: &Cluster) -> Vec<Move> {
        let mut moves = Vec::new();
        if !std::mem::take(&mut self.has_news) {
            return moves;
        }
        let mut changed = BTreeSet::new();
        // Until something is admitted or changed, what the answers have worked out holds here too.
        let mut books = match self.register(cluster).is_copy_of(&Register::of(cluster)) {
            true => Books::of(cluster),
            false => Arc::new(Books::new(cluster, self.register(cluster).clone())),
        };
        while let Some(queue) = self.stirred.pop_first() {
            books = self.play(cluster, books, &queue, &mut changed, &mut moves);
        }
        let mut concerned: BTreeMap<_, _> = std::mem::take(&mut self.applicants);
        for work in changed.iter().filter_map(|key| books.register.get(key)) {
            concerned.extend(
                pods::objects_of(cluster, work)
                    .iter()
                    .map(|object| ((object.kind(), object.key()), work.key.clone())),
            );
        }
        for ((kind, key), work) in concerned {
            let Some((object, work)) = cluster.object(kind, &key).zip(books.register.get(&work)) else {
                continue;
            };
            let verdict = Verdict::of(cluster, &books, work.clone());
            match &verdict.state {
                State::Unknown(doubt) => {
                    self.let_through.insert(work.key.clone());
                    moves.extend([
                        Move::Doubt(words::doubt(doubt).into()),
                        Move::Start(started(cluster, work, object)),
                    ]);
                }
                _ if work.is_admitted() => moves.push(Move::Start(started(cluster, work, object))),
                _ => {
                    self.applicants.insert((kind, key.clone()), work.key.clone());
                    moves.push(Move::Hold(kind, key, words::cause(cluster, &verdict).into()));
                }
            }
        }
        self.register = Some(books.register.clone());
        moves
    }
}

impl Manager {
    fn register(&mut self, cluster: &Cluster) -> &mut Register {
        self.register.get_or_insert_with(|| Register::clone(&Register::of(cluster)))
    }

    fn stir(&mut self, cluster: &Cluster, work: &Work) {
        self.stirred.extend(faults::queue_of(cluster, work).map(|queue| queue.metadata.name.clone()));
        self.has_news = true;
    }

    fn enter(&mut self, cluster: &Cluster, work: Arc<Work>) {
        self.stir(cluster, &work);
        self.register(cluster).put(work);
    }

    fn withdraw(&mut self, cluster: &Cluster, key: &Key) {
        self.register(cluster).remove(key).into_iter().for_each(|work| self.stir(cluster, &work));
    }

    fn with_inherited_labels(&self, cluster: &Cluster, object: &Object) -> Object {
        match object {
            Object::Pod(pod)
                if !self.inherited.is_empty()
                    && let Some(labels) = self.inherited.get(&owner_of(cluster, pod).1) =>
            {
                pod.edited(|pod| pod.metadata.labels.fill_from(labels)).into()
            }
            _ => object.clone(),
        }
    }

    /// Runs Kueue's cycles over the tree of a queue until nothing more gets quota.
    fn play(
        &mut self,
        cluster: &Cluster,
        mut books: Arc<Books>,
        queue: &Str,
        changed: &mut BTreeSet<Key>,
        moves: &mut Vec<Move>,
    ) -> Arc<Books> {
        let set_aside = cycle::SetAside::default();
        for _ in 0..MOST_ADMISSIONS {
            let Some(seat) = books.seat(cluster, queue) else { return books };
            seat.tree.queues().for_each(|(_, queue)| _ = self.stirred.remove(&queue.metadata.name));
            let holders = seat.tree.holders.iter().map(|holder| &holder.work);
            let mut leaving = holders.filter(|work| has_to_leave(cluster, work)).cloned().collect_vec();
            let mut register = books.register.clone();
            if leaving.is_empty() {
                let Some((verdict, attempt)) = cycle::next_admission(cluster, &books, &seat, &set_aside)
                else {
                    return books;
                };
                let (work, checks) = (&verdict.work, verdict.checks_ahead());
                if !checks.is_empty() && self.applicants.values().contains(&work.key) {
                    moves.push(Move::Doubt(words::checks_decide(&checks).into()));
                }
                let grant = verdict.seat.as_ref().map(|seat| attempt.grant(seat.name()));
                register.put(Arc::new(Work { grant, ..Work::clone(work) }));
                changed.insert(work.key.clone());
                leaving.extend(verdict.victims().into_iter().cloned());
            }
            for victim in leaving {
                set_aside.borrow_mut().clear();
                register.put(Arc::new(Work { grant: None, ..Work::clone(&victim) }));
                changed.insert(victim.key.clone());
            }
            books = Arc::new(Books::new(cluster, register));
        }
        moves.push(Move::Doubt(format!("podfit plays no more than {MOST_ADMISSIONS} admissions").into()));
        books
    }
}

fn has_to_leave(cluster: &Cluster, work: &Work) -> bool {
    let Some(grant) = &work.grant else { return false };
    let local = cluster.get::<LocalQueue>(&work.queue_key()).map(|queue| &queue.spec.stop_policy);
    let shared =
        cluster.get::<ClusterQueue>(&Key::global(grant.queue.clone())).map(|queue| &queue.spec.stop_policy);
    grant.is_evicted || work.is_deactivated() || [local, shared].contains(&Some(&StopPolicy::HoldAndDrain))
}

/// Resumed or ungated, with what its flavors add.
fn started(cluster: &Cluster, work: &Work, object: &Object) -> Object {
    let (set, grant) = (pods::set_of(work, object), work.grant.clone().unwrap_or_default());
    if let Object::Pod(pod) = object {
        return pod.edited(|pod| pods::admit(cluster, work, &grant, set, &mut pod.spec)).into();
    }
    object.with_workload(|job| {
        let (mut template, spec) = (job.template().clone(), job.pod_owner_spec_mut());
        if let Some((written, count)) = work.sets.get(set).zip(grant.counts.get(set)) {
            // A job that was evicted loses the selectors of the flavor that it had.
            template.spec.edit(|pod| pod.node_selector = written.pod().node_selector.clone());
            spec.parallelism = if *count < written.count { Some(*count) } else { spec.parallelism };
        }
        template.spec.edit(|pod| pods::admit(cluster, work, &grant, set, pod));
        (spec.template, spec.suspend) = (Shared::new(template), false);
    })
}
