//! The feed that is on screen, and the timeline behind it.

use std::time::Duration;

use futures::future::OptionFuture;
use jiff::Timestamp;
use tokio::sync::watch;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{Instant, sleep_until};

use super::app::App;
use crate::runtime::timeline::Timeline;
use crate::runtime::{Feed, Picture, State, Tap};

/// A busy cluster is looked at no more often than this. Keys never wait for it.
const PICTURE_INTERVAL: Duration = Duration::from_millis(30);

pub struct Link {
    pub feed: Feed,
    pictures: watch::Receiver<Picture>,
    next_look: Instant,
    tap: Option<Tap>,
    /// A recording is played through to the moment shown, off the drawing thread.
    replaying: Option<JoinHandle<Timeline>>,
}

pub enum News {
    Picture,
    Timeline(Box<Timeline>),
}

impl Link {
    pub fn new(mut feed: Feed, app: &mut App) -> Self {
        let pictures = feed.pictures();
        let position = pictures.borrow().cluster.as_of().unwrap_or_default();
        let replaying = feed
            .take_recording()
            .map(|recording| spawn_blocking(move || Timeline::replay(recording, position)));
        let mut link = Self { feed, pictures, next_look: Instant::now(), tap: None, replaying };
        link.deliver(News::Picture, app);
        link
    }

    /// Loses nothing if it is cancelled.
    pub async fn news(&mut self) -> News {
        let picture = async {
            sleep_until(self.next_look).await;
            self.pictures.changed().await
        };
        tokio::select! {
            Ok(()) = picture => News::Picture,
            Some(Ok(timeline)) = OptionFuture::from(self.replaying.as_mut()) => News::Timeline(Box::new(timeline)),
            else => std::future::pending().await,
        }
    }

    pub fn deliver(&mut self, news: News, app: &mut App) {
        if let News::Timeline(timeline) = news {
            self.replaying = None;
            return app.start_timeline(*timeline);
        }
        app.show(self.pictures.borrow_and_update().clone());
        self.next_look = Instant::now() + PICTURE_INTERVAL;
        // Started before the lists are in, a timeline would build a second copy of every index.
        if app.timeline.is_none() && self.replaying.is_none() && !app.scene.is_loading() {
            let (cluster, tap) = self.feed.tap();
            let start = cluster
                .as_of()
                .filter(|_| app.scene.health.state == State::Fixed)
                .unwrap_or_else(Timestamp::now);
            app.start_timeline(Timeline::live(cluster, start));
            self.tap = Some(tap);
        }
        while let Some((at, deltas)) = self.tap.as_mut().and_then(|tap| tap.try_recv().ok()) {
            app.remember(at, deltas);
        }
    }
}
