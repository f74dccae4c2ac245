//! What the followers of all kinds have in common.

use std::time::Duration;

use tokio::sync::{OnceCell, Semaphore, mpsc, watch};

use super::discovery::Discovery;
use super::news::News;
use super::server::Server;
use crate::cluster::Str;

/// How often a missing right is tried again, and a kind that cannot be watched is listed.
pub(super) const RIGHTS_RECHECK: Duration = Duration::from_secs(30);
pub(super) const LISTS_AT_ONCE: usize = 6;

pub(super) struct Shared {
    pub server: Server,
    pub news: mpsc::Sender<News>,
    pub discovery: watch::Sender<Discovery>,
    /// Changes when the server answers again after a failure.
    pub recovered: watch::Sender<()>,
    pub lists: Semaphore,
    pub namespaces: OnceCell<Vec<Str>>,
}

impl Shared {
    pub fn new(server: Server, news: mpsc::Sender<News>) -> Self {
        let (discovery, recovered) = Default::default();
        Self {
            server,
            news,
            discovery,
            recovered,
            lists: Semaphore::new(LISTS_AT_ONCE),
            namespaces: OnceCell::new(),
        }
    }

    /// Nobody listens only while the followers are being dropped.
    pub async fn tell(&self, news: News) {
        let _ = self.news.send(news).await;
    }

    /// Waits until the server has been asked once.
    pub async fn discovered(&self) -> Discovery {
        let mut discovery = self.discovery.subscribe();
        discovery.wait_for(|now| now.was_asked).await.map(|now| now.clone()).unwrap_or_default()
    }
}
