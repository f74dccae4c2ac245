//! Applies a live cluster's news to its picture, and publishes that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, timeout_at};

use super::health::{Health, State, missing_rights};
use super::metric_reader::readers;
use super::outlet::{Arrival, Outlet};
use crate::cluster::{Cluster, Coverage, Delta, Kind, Object, Outage};
use crate::source::live::{Mode, News, RequestError, Server, Trouble, follow};

const BATCH: usize = 4096;
/// Changes that come faster than this are published together.
const BETWEEN_PICTURES: Duration = Duration::from_millis(25);
/// How long after pods and nodes the dashboard waits for the other kinds.
const GRACE: Duration = Duration::from_millis(500);
pub(super) const ESSENTIAL: [Kind; 2] = [Kind::Node, Kind::Pod];

pub(super) struct Reflector {
    server: Server,
    cluster: Cluster,
    joined: Vec<Object>,
    troubles: BTreeMap<Option<Kind>, Trouble>,
    unwatchable: BTreeSet<Kind>,
    objects: usize,
    has_metrics: bool,
    /// When to stop waiting for the kinds that are not essential.
    whole_by: Option<Instant>,
}

impl Reflector {
    pub fn new(server: Server, joined: Vec<Object>) -> Self {
        let loading = Kind::all().map(|kind| Delta::Covered(kind, Coverage::Loading));
        Self {
            server,
            cluster: loading.chain(joined.iter().cloned().map(Delta::Put)).collect(),
            joined,
            troubles: BTreeMap::new(),
            unwatchable: BTreeSet::new(),
            objects: 0,
            has_metrics: false,
            whole_by: None,
        }
    }

    pub async fn run(mut self, mode: Mode, outlet: Arc<Outlet>) {
        let (sender, mut receiver) = mpsc::channel(BATCH);
        let wanted = watch::Sender::new(None);
        let _followers = follow(&self.server, mode, wanted.subscribe(), sender);
        loop {
            let mut batch = Vec::new();
            let receiving = receiver.recv_many(&mut batch, BATCH);
            match self.whole_by.filter(|by| *by > Instant::now()) {
                Some(by) => drop(timeout_at(by, receiving).await),
                None => drop(receiving.await),
            }
            let revisions = |cluster: &Cluster| {
                Vec::from_iter(readers().map(|reader| cluster.revision_of(reader.kind())))
            };
            let before = revisions(&self.cluster);
            let changes = self.take_in(batch, mode);
            if revisions(&self.cluster) != before && !readers().any(|reader| self.is_unlisted(reader.kind()))
            {
                let now = Some(readers().flat_map(|reader| reader.wanted(&self.cluster)).collect());
                wanted.send_if_modified(|old| std::mem::replace(old, now.clone()) != now);
            }
            self.publish(&outlet, changes);
            if matches!(self.health().state, State::Loading { .. }) {
                tokio::task::yield_now().await;
            } else {
                sleep(BETWEEN_PICTURES).await;
            }
        }
    }

    pub fn publish(&self, outlet: &Outlet, changes: Vec<Delta>) {
        let unlisted = Kind::all().filter(|kind| self.is_unlisted(*kind));
        let error = |kind| self.troubles.get(&Some(kind)).map(|trouble| trouble.error.clone());
        let unlisted = unlisted.map(|kind| (kind, error(kind))).collect();
        let arrival = Arrival { objects: self.objects, unlisted, has_metrics: self.has_metrics };
        outlet.publish(&self.cluster, self.health(), changes, arrival);
    }

    /// Gives the events that changed the picture.
    fn take_in(&mut self, batch: Vec<News>, mode: Mode) -> Vec<Delta> {
        let mut changes = Vec::new();
        for news in batch {
            match news {
                News::Changed(delta) => self.apply(delta, &mut changes),
                News::Arrived(count) => self.objects += count,
                News::Trouble(about, None) => drop(self.troubles.remove(&about)),
                News::Trouble(about, Some(Trouble { since, error })) => {
                    let since = self.troubles.get(&about).map_or(since, |earlier| earlier.since);
                    self.troubles.insert(about, Trouble { since, error });
                }
                News::MayWatch(kind, true) => drop(self.unwatchable.remove(&kind)),
                News::MayWatch(kind, false) => drop(self.unwatchable.insert(kind)),
                News::Polled => self.has_metrics = true,
            }
        }
        if self.whole_by.is_none() && !ESSENTIAL.iter().any(|kind| self.is_unlisted(*kind)) {
            self.whole_by = Some(Instant::now() + GRACE);
        }
        let outage = match self.state() {
            // A single list is as of its own moment, whatever fails beside it.
            State::Stale { since, why } if mode == Mode::Watch => Some(Outage { since, why: why.into() }),
            _ => None,
        };
        if outage.is_some() != self.cluster.outage().is_some() {
            self.apply(Delta::Outage(outage), &mut changes);
        }
        if !changes.is_empty() {
            let now = Delta::AsOf(Timestamp::now());
            self.cluster.apply(now.clone());
            changes.push(now);
        }
        changes
    }

    fn apply(&mut self, delta: Delta, changes: &mut Vec<Delta>) {
        let is_from_file =
            |kind, key| self.joined.iter().any(|object| object.kind() == kind && object.key() == key);
        let delta = match delta {
            Delta::Put(object) if is_from_file(object.kind(), object.key()) => return,
            Delta::Remove(kind, key) if is_from_file(kind, key.clone()) => return,
            Delta::Replace { kind, mut objects, damaged, coverage }
                if self.joined.iter().any(|object| object.kind() == kind) =>
            {
                objects.retain(|object| !is_from_file(kind, object.key()));
                objects.extend(self.joined.iter().filter(|object| object.kind() == kind).cloned());
                Delta::Replace { kind, objects, damaged, coverage }
            }
            delta => delta,
        };
        let before = self.cluster.revision();
        self.cluster.apply(delta.clone());
        if self.cluster.revision() != before || matches!(delta, Delta::Version(_)) {
            changes.push(delta);
        }
    }

    fn is_unlisted(&self, kind: Kind) -> bool {
        *self.cluster.coverage(kind) == Coverage::Loading
    }

    fn health(&self) -> Health {
        let mut missing = missing_rights(&self.cluster);
        missing.extend(self.unwatchable.iter().map(|kind| format!("watch {}", kind.plural())));
        let is_rejected = |trouble: &Trouble| matches!(trouble.error, RequestError::Unauthorized(_));
        let held_up = self.troubles.iter().find_map(|(about, trouble)| {
            let kind = about.filter(|kind| self.is_unlisted(*kind))?;
            Some(format!("{}: {}", kind.plural(), trouble.error))
        });
        Health {
            state: self.state(),
            needs_login: self.server.has_plugin() && self.troubles.values().any(is_rejected),
            missing,
            held_up,
        }
    }

    fn state(&self) -> State {
        let kinds = Kind::all().len();
        let kinds_done = Kind::all().filter(|kind| !self.is_unlisted(*kind)).count();
        if kinds_done < kinds && self.whole_by.is_none_or(|by| Instant::now() < by) {
            return State::Loading { kinds_done, kinds, objects: self.objects };
        }
        // Events have no watch cache, so their watch often lapses; and no verdict rests on them.
        let is_shown =
            |about: &Option<Kind>| about.is_none_or(|kind| kind != Kind::Event && !self.is_unlisted(kind));
        let troubles =
            || self.troubles.iter().filter(|(about, _)| is_shown(about)).map(|(_, trouble)| trouble);
        match (troubles().map(|trouble| trouble.since).min(), troubles().next()) {
            (Some(since), Some(gravest)) => State::Stale { since, why: gravest.error.to_string() },
            _ => State::Live,
        }
    }
}
