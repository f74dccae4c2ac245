//! Where a feed's pictures come out.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use tokio::sync::{mpsc, watch};

use super::health::Health;
use crate::answer::AttachedCluster;
use crate::cluster::{Cluster, Delta, Kind, Str};
use crate::source::live::RequestError;

/// Each later batch of events that changed a picture, with its time.
pub type Tap = mpsc::UnboundedReceiver<Batch>;
type Batch = (Timestamp, Vec<Delta>);

#[derive(Clone, Debug, Default)]
pub struct Picture {
    pub cluster: Cluster,
    pub health: Health,
    pub targets: Vec<AttachedCluster>,
}

/// What a command that waits for the whole picture needs to know besides its health.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Arrival {
    pub objects: usize,
    pub unlisted: BTreeMap<Kind, Option<RequestError>>,
    pub has_metrics: bool,
}

/// Where the tasks of a feed put what they learn.
#[derive(Debug, Default)]
pub(super) struct Outlet {
    pub pictures: watch::Sender<Picture>,
    pub arrival: watch::Sender<Arrival>,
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

    /// The picture now, and all that changes it from here on.
    pub fn tap(&self) -> (Cluster, Tap) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let mut taps = self.taps();
        taps.push(sender);
        (self.pictures.borrow().cluster.clone(), receiver)
    }

    fn taps(&self) -> MutexGuard<'_, Vec<mpsc::UnboundedSender<Batch>>> {
        self.taps.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
