//! The supervisor: lists each kind, watches it from there, and recovers from whatever fails.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff};
use futures::future::select_all;
use tokio::sync::{OnceCell, Semaphore, mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::discovery::Groups;
use super::list::Scope;
use super::server::backoff;
use super::watch::Watch;
use super::{News, RequestError, Server, metrics};
use crate::cluster::{Delta, Kind, MetricId, Str};

pub(super) const HEARTBEAT: Duration = Duration::from_secs(3);
/// How often a missing right is tried again, and a kind that cannot be watched is listed.
pub(super) const RIGHTS_RECHECK: Duration = Duration::from_secs(30);
/// A watch from a version that is too old opens, and then fails at once.
const WATCH_PROVEN: Duration = Duration::from_millis(300);
pub(super) const LISTS_AT_ONCE: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    ListOnce,
    Watch,
}

/// What the server said when it was last asked for its APIs.
#[derive(Clone, Debug, Default)]
pub(super) struct Discovered {
    pub asked: bool,
    /// `None` while it has never said.
    pub groups: Option<Groups>,
}

/// What the followers of all kinds have in common.
pub(super) struct Shared {
    pub server: Server,
    mode: Mode,
    pub news: mpsc::Sender<News>,
    pub discovered: watch::Sender<Discovered>,
    /// Changes when the server answers again after a failure.
    recovered: watch::Sender<()>,
    pub lists: Semaphore,
    pub namespaces: OnceCell<Vec<Str>>,
}

/// Follows a cluster until the tasks are dropped. `wanted` names the metrics to poll, once known.
pub fn follow(
    server: &Server,
    mode: Mode,
    wanted: watch::Receiver<Option<BTreeSet<MetricId>>>,
    news: mpsc::Sender<News>,
) -> JoinSet<()> {
    let shared = Arc::new(Shared {
        server: server.clone(),
        mode,
        news: news.clone(),
        discovered: watch::Sender::default(),
        recovered: watch::Sender::default(),
        lists: Semaphore::new(LISTS_AT_ONCE),
        namespaces: OnceCell::new(),
    });
    let mut tasks = JoinSet::new();
    for kind in Kind::all() {
        tasks.spawn(supervise(shared.clone(), kind));
    }
    tasks.spawn(metrics::poll(server.clone(), shared.discovered.subscribe(), wanted, news));
    tasks.spawn(beat(shared));
    tasks
}

/// One small request tells both that the server is there and when it gains an API.
async fn beat(shared: Arc<Shared>) {
    if !shared.server.version().is_empty() {
        shared.tell(News::Changed(Delta::Version(shared.server.version().clone()))).await;
    }
    let mut was_failing = false;
    loop {
        let reply = shared.server.json::<Groups>("/apis").await;
        let error = reply.clone().err().filter(|error| !matches!(error, RequestError::Forbidden(_)));
        if was_failing && error.is_none() {
            shared.recovered.send_replace(());
        }
        was_failing = error.is_some();
        error.iter().for_each(|error| tracing::warn!(%error, "the server is not well"));
        let pause = error.as_ref().map_or(Duration::ZERO, RequestError::retry_after).max(HEARTBEAT);
        shared.tell(News::Trouble(None, error.map(Into::into))).await;
        shared.discovered.send_modify(|discovered| {
            discovered.asked = true;
            discovered.groups = reply.ok().or(discovered.groups.take());
        });
        sleep(pause.mul_f64(1.0 + fastrand::f64() / 4.0)).await;
    }
}

async fn supervise(shared: Arc<Shared>, kind: Kind) {
    let mut retry = Retry::new(&shared, kind);
    loop {
        let (coverage, lists) = match shared.list(kind).await {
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
            watches.push(Box::pin(keep_up(&shared, scope, listing.version)));
        }
        shared
            .tell(News::Changed(Delta::Replace { kind, objects, damaged, coverage: coverage.clone() }))
            .await;
        shared.tell(News::Trouble(Some(kind), None)).await;
        if shared.mode == Mode::ListOnce {
            return;
        }
        if watches.is_empty() {
            shared.wait_for_access(kind, &coverage).await;
            continue;
        }
        let ((error, ever_worked), ..) = select_all(watches).await;
        if ever_worked {
            retry.reset();
        }
        match error {
            RequestError::Forbidden(_) if !ever_worked => {
                shared.tell(News::MayWatch(kind, false)).await;
                sleep(RIGHTS_RECHECK).await;
            }
            error => retry.after(error).await,
        }
    }
}

/// Watches from a list on, until only a new list can help. Also tells whether it ever worked.
async fn keep_up(shared: &Shared, scope: Scope, mut version: String) -> (RequestError, bool) {
    let mut retry = Retry::new(shared, scope.kind);
    let mut ever_worked = false;
    loop {
        let mut recovered = shared.recovered.subscribe();
        let mut works = false;
        let ended = tokio::select! {
            ended = watch_once(shared, &scope, &mut version, &mut works) => ended,
            // After an outage, a connection that seems open may lead nowhere.
            _ = recovered.changed() => continue,
        };
        if works {
            ever_worked = true;
            retry.reset();
        }
        match ended {
            Ok(()) if works => {}
            Ok(()) => retry.after(RequestError::Unreachable("watches are cut off at once".to_owned())).await,
            Err(
                error @ (RequestError::Gone
                | RequestError::Forbidden(_)
                | RequestError::NotFound(_)
                | RequestError::Garbled(_)),
            ) => {
                return (error, ever_worked);
            }
            Err(error) => retry.after(error).await,
        }
    }
}

async fn watch_once(
    shared: &Shared,
    scope: &Scope,
    version: &mut String,
    works: &mut bool,
) -> Result<(), RequestError> {
    let mut watch = Watch::open(&shared.server, scope, version).await?;
    loop {
        let next = if *works { Ok(watch.next().await) } else { timeout(WATCH_PROVEN, watch.next()).await };
        if let Ok(line) = next {
            let Some((newer, delta)) = line? else { return Ok(()) };
            if let Some(delta) = delta {
                shared.tell(News::Changed(delta)).await;
            }
            *version = newer;
        }
        if !std::mem::replace(works, true) {
            shared.tell(News::MayWatch(scope.kind, true)).await;
            shared.tell(News::Trouble(Some(scope.kind), None)).await;
        }
    }
}

impl Shared {
    /// Nobody listens only while these tasks are being dropped.
    async fn tell(&self, news: News) {
        let _ = self.news.send(news).await;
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
