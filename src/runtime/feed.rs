//! A cluster that is kept up to date, or loaded once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::bail;
use futures::future::join_all;
use jiff::Timestamp;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::health::missing_rights;
use super::origin::{self, Opened};
use super::reflector::{Arrival, ESSENTIAL, Reflector};
use super::targets::{self, Attachment};
use super::{AttachedCluster, Health, Options, Origin, RequestError, State};
use crate::cluster::{Cluster, Coverage, Delta, Kind, Str};
use crate::source::live::{LoginError, Mode, Prompt};
use crate::source::recording::Recording;
use crate::words;

/// Each later batch of events that changed a picture, with its time.
pub type Tap = mpsc::UnboundedReceiver<Batch>;
type Batch = (Timestamp, Vec<Delta>);

#[derive(Clone, Debug, Default)]
pub struct Picture {
    pub cluster: Cluster,
    pub health: Health,
    pub targets: Vec<AttachedCluster>,
}

#[derive(Debug)]
pub struct Loaded {
    pub cluster: Cluster,
    pub origin: Origin,
    pub targets: Vec<AttachedCluster>,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct LoginNeeded(LoginError);

/// Dropping it ends every request to the cluster.
#[derive(Debug)]
pub struct Feed {
    origin: Origin,
    recording: Option<Recording>,
    outlet: Arc<Outlet>,
    tasks: JoinSet<()>,
}

/// Where the tasks of a feed put what they learn.
#[derive(Debug, Default)]
pub(super) struct Outlet {
    pictures: watch::Sender<Picture>,
    arrival: watch::Sender<Arrival>,
    taps: Mutex<Vec<mpsc::UnboundedSender<Batch>>>,
}

impl Outlet {
    pub fn publish(&self, cluster: &Cluster, health: Health, changes: Vec<Delta>, arrival: Arrival) {
        let mut taps = self.taps();
        if !changes.is_empty() {
            let now = cluster.as_of().unwrap_or_else(Timestamp::now);
            taps.retain(|tap| tap.send((now, changes.clone())).is_ok());
        }
        self.pictures.send_if_modified(|picture| {
            let is_new = !changes.is_empty() || picture.health != health;
            (picture.cluster, picture.health) = (cluster.clone(), health);
            is_new
        });
        self.arrival.send_replace(arrival);
    }

    pub fn publish_target(&self, index: usize, cluster: Result<Cluster, Str>) {
        self.pictures.send_if_modified(|picture| {
            let Some(target) = picture.targets.get_mut(index) else { return false };
            let is_new =
                target.cluster.as_ref().map(Cluster::revision) != cluster.as_ref().map(Cluster::revision);
            target.cluster = cluster;
            is_new
        });
    }

    fn taps(&self) -> MutexGuard<'_, Vec<mpsc::UnboundedSender<Batch>>> {
        self.taps.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Feed {
    /// Returns before the lists are in. A credential plugin may use the terminal meanwhile.
    pub async fn start(options: &Options) -> Result<Self> {
        Self::with_targets(options, Prompt::Allowed).await
    }

    /// As [`Self::start`], but fails with [`LoginNeeded`] rather than touch the terminal.
    pub async fn switch(options: &Options) -> Result<Self> {
        Self::with_targets(options, Prompt::Never).await.map_err(|error| match error.downcast() {
            Ok(error @ LoginError::Server { error: RequestError::Unauthorized(_), .. }) => {
                LoginNeeded(error).into()
            }
            Ok(error) => error.into(),
            Err(error) => error,
        })
    }

    async fn with_targets(options: &Options, prompt: Prompt) -> Result<Self> {
        let mut feed = Self::alone(options, Mode::Watch, prompt, options.connection.timeout).await?;
        let attached = targets::attach(options).await?;
        let at_first = attached.iter().map(Attachment::at_first).collect();
        feed.outlet.pictures.send_modify(|picture| picture.targets = at_first);
        for (index, attachment) in attached.into_iter().enumerate() {
            if let Attachment::Live(_, options) = attachment {
                feed.tasks.spawn(targets::follow(options, index, feed.outlet.clone()));
            }
        }
        Ok(feed)
    }

    pub(super) async fn alone(
        options: &Options,
        mode: Mode,
        prompt: Prompt,
        patience: Duration,
    ) -> Result<Self> {
        let Opened { origin, mut cluster, mut recording, joined } =
            origin::open(options, prompt, patience).await?;
        let (outlet, mut tasks) = (Arc::<Outlet>::default(), JoinSet::new());
        if let Some(server) = &origin.server {
            let reflector = Reflector::new(server.clone(), joined);
            reflector.publish(&outlet, Vec::new());
            tasks.spawn(reflector.run(mode, outlet.clone()));
        } else {
            let joined = joined.into_iter().map(Delta::Put);
            recording.iter_mut().for_each(|recording| recording.add_from_the_start(joined.clone()));
            cluster.extend(joined);
            let health =
                Health { state: State::Fixed, missing: missing_rights(&cluster), ..Health::default() };
            outlet.publish(&cluster, health, Vec::new(), Arrival::default());
        }
        Ok(Self { origin, recording, outlet, tasks })
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The stretch of time behind a snapshot or the demo, for whoever replays it.
    pub fn take_recording(&mut self) -> Option<Recording> {
        self.recording.take()
    }

    pub fn pictures(&self) -> watch::Receiver<Picture> {
        self.outlet.pictures.subscribe()
    }

    fn picture(&self) -> Picture {
        self.outlet.pictures.borrow().clone()
    }

    /// The picture now, and all that changes it from here on.
    pub fn tap(&self) -> (Cluster, Tap) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let mut taps = self.outlet.taps();
        taps.push(sender);
        (self.picture().cluster, receiver)
    }

    /// Lets the credential plugin use the terminal.
    pub async fn log_in(&self) -> Result<()> {
        let Some(server) = &self.origin.server else { return Ok(()) };
        Ok(server.log_in(Prompt::Allowed).await.map_err(|error| server.error(error))?)
    }

    /// Waits for pods and nodes as long as objects keep coming, then a short while for the rest.
    pub async fn loaded(&self) -> Result<Picture> {
        let Some(server) = &self.origin.server else { return Ok(self.picture()) };
        let mut arrival = self.outlet.arrival.subscribe();
        let awaited = |now: &Arrival| ESSENTIAL.iter().find_map(|kind| now.unlisted.get(kind).cloned());
        loop {
            let before = arrival.borrow().clone();
            if awaited(&before).is_none() {
                break;
            }
            let moves_on = |now: &Arrival| now.objects > before.objects || awaited(now).is_none();
            if timeout(server.timeout(), arrival.wait_for(moves_on)).await.is_err() {
                let error =
                    awaited(&arrival.borrow()).flatten().unwrap_or(RequestError::Silent(server.timeout()));
                bail!(server.error(error));
            }
        }
        let has_rest =
            |now: &Arrival| now.has_metrics && now.unlisted.keys().all(|kind| *kind == Kind::Event);
        let _ = timeout(server.timeout() / 4, arrival.wait_for(has_rest)).await;
        let _ = timeout(server.timeout() / 20, arrival.wait_for(|now| now.unlisted.is_empty())).await;
        Ok(self.picture())
    }

    /// What a picture lacks, for a command that shows no health.
    pub fn warnings(&self) -> Vec<String> {
        let Picture { cluster, health, .. } = self.picture();
        let mut warnings = self.origin.warnings.clone();
        if !health.missing.is_empty() {
            let missing = words::list(&health.missing, 4);
            warnings.push(format!("no permission to {missing}; what depends on that is unknown"));
        }
        let failed = Kind::all().filter(|kind| *cluster.coverage(*kind) == Coverage::Failed);
        if let failed @ [_, ..] = &failed.map(Kind::plural).collect::<Vec<_>>()[..] {
            warnings.push(format!(
                "{} could not be listed; what depends on that is unknown",
                words::list(failed, 4)
            ));
        }
        if self.origin.server.is_none() {
            return warnings;
        }
        let arrival = self.outlet.arrival.borrow();
        if !arrival.unlisted.is_empty() {
            let kinds = words::list(arrival.unlisted.keys().map(|kind| kind.plural()), 4);
            let why = match arrival.unlisted.values().flatten().next() {
                Some(error) => error.to_string(),
                None => "a longer --request-timeout waits longer".to_owned(),
            };
            warnings.push(format!("{kinds} did not arrive in time ({why}); what depends on that is unknown"));
        }
        warnings.extend(cluster.all_damaged().map(ToString::to_string));
        warnings
    }
}

/// The cluster as it is now, and its targets.
pub async fn load(options: &Options) -> Result<Loaded> {
    let feed = Feed::alone(options, Mode::ListOnce, Prompt::Allowed, options.connection.timeout).await?;
    let attached = targets::attach(options).await?;
    let targets = async { Ok(join_all(attached.into_iter().map(targets::load)).await) };
    let (picture, targets) = tokio::try_join!(feed.loaded(), targets)?;
    let origin = Origin { warnings: feed.warnings(), ..feed.origin.clone() };
    Ok(Loaded { cluster: picture.cluster, origin, targets })
}
