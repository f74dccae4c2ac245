//! The dashboard's delays, with its real background work and without a terminal.

use std::time::{Duration, Instant};

use color_eyre::Result;
use color_eyre::eyre::WrapErr;
use tokio::time::{interval, timeout};

use super::Subject;
use super::churn::{Churn, UPDATES_PER_SECOND};
use crate::cluster::{Cluster, Kind};
use crate::runtime::Picture;
use crate::runtime::evaluation::Workers;
use crate::tui::Driver;

const PICTURES_PER_SECOND: u32 = 25;
const PATIENCE: Duration = Duration::from_secs(30);
/// Moves among the problems, opens one, finds among all pods, and visits the nodes.
const KEYS: &str =
    "j j j k enter j j j esc a j j / a p p 4 2 l i v backspace backspace enter j j esc a 2 j j j 1";

fn picture(cluster: &Cluster) -> Picture {
    Picture { cluster: cluster.clone(), ..Picture::default() }
}

async fn until_shown(driver: &mut Driver, workers: &Workers, text: &str) -> Result<()> {
    while !driver.screen().contains(text) {
        timeout(PATIENCE, workers.finished())
            .await
            .wrap_err_with(|| format!("no {text:?} in\n{}", driver.screen()))?;
    }
    Ok(())
}

fn pending(cluster: &Cluster) -> String {
    format!("{} pending", crate::words::count(cluster.waiting_pods().len(), "pod"))
}

impl Subject {
    async fn dashboard(&self) -> Result<(Driver, Workers)> {
        let workers = Workers::default();
        let mut driver = Driver::new(self.cluster.clone(), workers.clone())?;
        until_shown(driver.resize(200, 60), &workers, &pending(&self.cluster)).await?;
        Ok((driver, workers))
    }

    /// From a loaded cluster to the first frame that lists problems.
    pub async fn first_problems(&self) -> Result<Duration> {
        let start = Instant::now();
        self.dashboard().await.map(|_| start.elapsed())
    }

    /// Each key comes at the worst moment: together with a new picture of the cluster.
    pub async fn keys_to_frames(&self, count: usize) -> Result<Vec<Duration>> {
        let ((mut driver, _), mut churn) = (self.dashboard().await?, Churn::new(self.cluster.clone()));
        let (mut pace, mut times) = (interval(Duration::from_secs(1) / PICTURES_PER_SECOND), Vec::new());
        for key in KEYS.split(' ').cycle().take(count) {
            pace.tick().await;
            churn.advance(UPDATES_PER_SECOND / PICTURES_PER_SECOND as usize);
            let start = Instant::now();
            driver.show(picture(&churn.cluster)).press(key).frame();
            times.push(start.elapsed());
        }
        Ok(times)
    }

    /// Running pods change and a pending one goes. The count on screen follows only once every
    /// pending pod has been explained anew.
    pub async fn changes_to_screen(&self, count: usize) -> Result<Vec<Duration>> {
        let ((mut driver, workers), mut churn) = (self.dashboard().await?, Churn::new(self.cluster.clone()));
        let mut times = Vec::new();
        for pod in self.cluster.waiting_pods().step_by(10).take(count) {
            let start = Instant::now();
            churn.advance(2);
            churn.cluster.remove(Kind::Pod, &pod.key());
            until_shown(driver.show(picture(&churn.cluster)), &workers, &pending(&churn.cluster)).await?;
            times.push(start.elapsed());
        }
        Ok(times)
    }
}
