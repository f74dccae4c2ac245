//! A cluster that is kept up to date, or loaded once.

use std::sync::Arc;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::bail;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::health::{Health, State, missing_rights};
use super::options::Options;
use super::origin::{self, Opened, Origin};
use super::outlet::{Arrival, Outlet, Picture, Tap};
use super::reflector::{ESSENTIAL, Reflector};
use crate::cluster::{Cluster, Coverage, Delta, Kind};
use crate::source::live::{Mode, Prompt, RequestError};
use crate::source::recording::Recording;
use crate::words;

/// Dropping it ends every request to the cluster.
#[derive(Debug)]
pub struct Feed {
    origin: Origin,
    recording: Option<Recording>,
    pub(super) outlet: Arc<Outlet>,
    pub(super) tasks: JoinSet<()>,
}

impl Feed {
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

    pub fn picture(&self) -> Picture {
        self.outlet.pictures.borrow().clone()
    }

    /// The picture now, and all that changes it from here on.
    pub fn tap(&self) -> (Cluster, Tap) {
        self.outlet.tap()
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
        warnings.extend(cluster.outage().map(words::outage));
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
