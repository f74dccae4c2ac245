//! The supervisor: lists each kind, watches it from there, and recovers from whatever fails.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff};
use futures::future::select_all;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::discovery::Discovery;
use super::error::RequestError;
use super::list::Scope;
use super::metrics;
use super::news::News;
use super::server::{Server, backoff};
use super::shared::{RIGHTS_RECHECK, Shared};
use super::watch::Watch;
use crate::cluster::{Delta, Kind, MetricId};

const HEARTBEAT: Duration = Duration::from_secs(3);
/// A watch from a version that is too old opens, and then fails at once.
const WATCH_OPENED: Duration = Duration::from_millis(300);
/// The longest wait for a line that is known to be due.
const LINE_DUE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    ListOnce,
    Watch,
}

/// Follows a cluster until the tasks are dropped. `wanted` names the metrics to poll, once known.
pub fn follow(
    server: &Server,
    mode: Mode,
    wanted: watch::Receiver<Option<BTreeSet<MetricId>>>,
    news: mpsc::Sender<News>,
) -> JoinSet<()> {
    let shared = Arc::new(Shared::new(server.clone(), news));
    let mut tasks = JoinSet::new();
    for kind in Kind::all() {
        tasks.spawn(supervise(shared.clone(), kind, mode));
    }
    tasks.spawn(metrics::poll(shared.clone(), wanted));
    tasks.spawn(beat(shared));
    tasks
}

/// One small request tells both that the server is there and when it gains an API.
async fn beat(shared: Arc<Shared>) {
    if !shared.server.version().is_empty() {
        shared.tell(News::Changed(Delta::Version(shared.server.version().clone()))).await;
    }
    let (mut was_failing, mut known) = (false, Discovery::default());
    loop {
        let reply = known.refreshed(&shared.server).await;
        let error =
            reply.as_ref().err().filter(|error| !matches!(error, RequestError::Forbidden(_))).cloned();
        if was_failing && error.is_none() {
            shared.recovered.send_replace(());
        }
        was_failing = error.is_some();
        error.iter().for_each(|error| tracing::warn!(%error, "the server is not well"));
        let pause = error.as_ref().map_or(Duration::ZERO, RequestError::retry_after).max(HEARTBEAT);
        shared.tell(News::Trouble(None, error.map(Into::into))).await;
        known = reply.unwrap_or(known);
        known.was_asked = true;
        if *shared.discovery.borrow() != known {
            shared.discovery.send_replace(known.clone());
        }
        sleep(pause.mul_f64(1.0 + fastrand::f64() / 4.0)).await;
    }
}

async fn supervise(shared: Arc<Shared>, kind: Kind, mode: Mode) {
    let mut retry = Retry::new(&shared, kind);
    let mut is_mute = false;
    loop {
        let discovery =
            if kind.group().is_empty() { Discovery::default() } else { shared.discovered().await };
        let (coverage, lists) = match shared.list(kind, &discovery).await {
            Ok(listed) => listed,
            Err(error) => {
                retry.after(error).await;
                continue;
            }
        };
        let (mut objects, mut damaged, mut watches) = (Vec::new(), Vec::new(), Vec::new());
        for (scope, mut listing) in lists {
            objects.append(&mut listing.objects);
            damaged.append(&mut listing.damaged);
            let follower = Follower { shared: &shared, scope, version: listing.version, is_doubted: is_mute };
            watches.push(Box::pin(follower.keep_up()));
        }
        shared
            .tell(News::Changed(Delta::Replace { kind, objects, damaged, coverage: coverage.clone() }))
            .await;
        shared.tell(News::Trouble(Some(kind), None)).await;
        if mode == Mode::ListOnce {
            return;
        }
        if watches.is_empty() {
            shared.wait_for_access(kind, &coverage, discovery).await;
            continue;
        }
        if is_mute {
            // The list is fresh, but will not stay so.
            shared.tell(News::Trouble(Some(kind), Some(RequestError::Mute(Duration::ZERO).into()))).await;
        }
        let ((error, ever_worked), ..) = select_all(watches).await;
        if ever_worked {
            retry.reset();
        }
        is_mute = matches!(error, RequestError::Mute(_));
        match error {
            RequestError::Forbidden(_) if !ever_worked => {
                shared.tell(News::MayWatch(kind, false)).await;
                sleep(RIGHTS_RECHECK).await;
            }
            RequestError::Mute(_) => {
                shared.tell(News::Trouble(Some(kind), Some(error.into()))).await;
                sleep(shared.server.timeout().min(RIGHTS_RECHECK)).await;
            }
            error => retry.after(error).await,
        }
    }
}

/// Keeps one list up to date.
struct Follower<'a> {
    shared: &'a Shared,
    scope: Scope,
    version: String,
    /// A watch has been silent for too long, so that the next is not trusted merely for opening.
    is_doubted: bool,
}

impl Follower<'_> {
    /// Watches until only a new list can help. Also tells whether it ever worked.
    async fn keep_up(mut self) -> (RequestError, bool) {
        let mut retry = Retry::new(self.shared, self.scope.kind);
        let (mut ever_worked, mut was_cut_off) = (false, false);
        loop {
            let mut recovered = self.shared.recovered.subscribe();
            let mut works = false;
            let is_resumed = std::mem::replace(&mut was_cut_off, true);
            let ended = tokio::select! {
                ended = self.watch_once(is_resumed, &mut works) => ended,
                // After an outage, a connection that seems open may lead nowhere.
                _ = recovered.changed() => continue,
            };
            if works {
                ever_worked = true;
                retry.reset();
            }
            match ended {
                Ok(()) if works => was_cut_off = false,
                Ok(()) => {
                    retry.after(RequestError::Unreachable("watches are cut off at once".to_owned())).await
                }
                Err(
                    error @ (RequestError::Gone
                    | RequestError::Mute(_)
                    | RequestError::Forbidden(_)
                    | RequestError::NotFound(_)
                    | RequestError::Garbled(_)),
                ) => return (error, ever_worked),
                Err(error) => {
                    self.is_doubted |= matches!(error, RequestError::Silent(_));
                    retry.after(error).await;
                }
            }
        }
    }

    async fn watch_once(&mut self, is_resumed: bool, works: &mut bool) -> Result<(), RequestError> {
        let Shared { server, .. } = self.shared;
        if is_resumed {
            self.scope.sample(server, &self.version).await?;
        }
        let mut watch = Watch::open(server, &self.scope, &self.version).await?;
        let mut line = tokio::select! {
            line = watch.next() => line?,
            proven = self.prove_quiet_watch(works) => {
                proven?;
                self.trust(works).await;
                self.is_doubted = false;
                watch.next().await?
            }
        };
        while let Some((newer, delta)) = line {
            if let Some(delta) = delta {
                self.shared.tell(News::Changed(delta)).await;
            }
            (self.version, self.is_doubted) = (newer, false);
            self.trust(works).await;
            line = watch.next().await?;
        }
        Ok(())
    }

    /// A quiet cluster and a proxy that holds watches back look alike. A second watch tells them
    /// apart: it is for an object that exists, so its first line is due at once.
    async fn prove_quiet_watch(&self, works: &mut bool) -> Result<(), RequestError> {
        let (server, opened) = (&self.shared.server, Instant::now());
        let due = (server.timeout() / 2).min(LINE_DUE);
        sleep(WATCH_OPENED).await;
        if !self.is_doubted {
            self.trust(works).await;
            // What holds back one kind's watches holds back all.
            if !matches!(self.scope.kind, Kind::Pod | Kind::Node) {
                return Ok(());
            }
            sleep(due / 2).await;
        }
        let Some(key) = self.scope.sample(server, &self.version).await? else { return Ok(()) };
        let mut second = Watch::of_object(server, &self.scope, &key).await?;
        match timeout(due, second.next()).await {
            Ok(Ok(None)) | Err(_) => Err(RequestError::Mute(opened.elapsed())),
            // A line that holds an error has been delivered too.
            Ok(_) => Ok(()),
        }
    }

    async fn trust(&self, works: &mut bool) {
        if !*works {
            self.shared.tell(News::MayWatch(self.scope.kind, true)).await;
            self.shared.tell(News::Trouble(Some(self.scope.kind), None)).await;
            *works = true;
        }
    }
}

/// Reports a fault, and waits longer after each one.
struct Retry<'a> {
    shared: &'a Shared,
    kind: Kind,
    pauses: ExponentialBackoff,
}

impl<'a> Retry<'a> {
    fn new(shared: &'a Shared, kind: Kind) -> Self {
        Self { shared, kind, pauses: backoff().build() }
    }

    fn reset(&mut self) {
        self.pauses = backoff().build();
    }

    async fn after(&mut self, error: RequestError) {
        let mut recovered = self.shared.recovered.subscribe();
        let asked_for = error.retry_after();
        let pause = self.pauses.next().unwrap_or(HEARTBEAT);
        tracing::warn!(kind = %self.kind, %error, again_in = ?(asked_for + pause), "request failed");
        self.shared.tell(News::Trouble(Some(self.kind), Some(error.into()))).await;
        sleep(asked_for).await;
        if timeout(pause, recovered.changed()).await.is_ok() {
            self.reset();
        }
    }
}
