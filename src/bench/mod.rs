//! What `benches/` times. It is no API. Each task fails unless it did the work that it stands for.

mod churn;
mod dashboard;
mod pools;

use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure, eyre};
use jiff::{SignedDuration, Timestamp};
use strum::VariantArray;

use crate::answer::Inquiry;
use crate::audit::Audit;
use crate::cluster::{Cluster, Pod};
use crate::fit::{Fit, Settings};
use crate::merge::{Question, lift};
use crate::runtime::timeline::Timeline;
use crate::simulate::{Change, Departure, Forecast, Pick, Progress, RiskKind, Shrink, Survey};
use crate::source::files;
use churn::{Churn, UPDATES_PER_SECOND};

pub struct Subject {
    cluster: Cluster,
    settings: Settings,
}

impl Subject {
    pub fn open(path: &Path) -> Result<Self> {
        let snapshot = files::open(&[path.to_owned()], None, &|_| {})?;
        ensure!(snapshot.warnings.is_empty(), "{:?}", snapshot.warnings);
        Ok(Self { cluster: snapshot.cluster, settings: Settings::default() })
    }

    pub fn record(self, path: &Path) -> Result<()> {
        let at = self.cluster.as_of().unwrap_or_default();
        Ok(Timeline::live(self.cluster, at).history().save(path)?)
    }

    /// A task that merges, checks and scores a replica of an app on every node, with nothing cached.
    pub fn explain(&self, app: usize) -> Result<impl FnMut() -> Result<()>> {
        let mut cluster = self.cluster.clone();
        let pod = lift(&mut cluster, self.replica(app, false)?);
        Ok(move || {
            let fit = Fit::new(&cluster, &self.settings, &Question::new(pod.clone()));
            black_box(fit.scores());
            ensure!(!fit.fitting().is_clear(), "there was no node to score");
            Ok(())
        })
    }

    pub fn fix(&self, app: usize) -> Result<()> {
        let subject = crate::answer::Subject::Pod(self.replica(app, true)?.clone());
        let remedies =
            Inquiry::new(&self.cluster, &self.settings, &[]).answer(&subject, &[]).remedies(&self.settings);
        ensure!(remedies.fixes.iter().any(|fix| fix.proof.is_some()), "no fix was played in the twin");
        Ok(())
    }

    /// A node's name, or labels.
    pub fn drain(&self, nodes: &str) -> Result<()> {
        let change = Change::Depart(Departure::Drain, nodes.parse::<Pick>().map_err(|error| eyre!(error))?);
        let forecast =
            Forecast::of(&self.cluster, &self.settings, &[change]).map_err(|_| eyre!("no such nodes"))?;
        ensure!(!forecast.pods.is_empty(), "no pod was drained");
        Ok(())
    }

    /// Gives how many risks there are.
    pub fn risks(&self) -> Result<usize> {
        let survey = Survey::default();
        survey.run(&self.cluster, &self.settings, RiskKind::VARIANTS, None, &|| {});
        ensure!(survey.is_complete(), "the survey ended early");
        Ok(survey.risks().all.len())
    }

    /// Gives how many nodes can go.
    pub fn shrink(&self) -> Result<usize> {
        let shrink = Shrink::of(&self.cluster, &self.settings, None, &Progress::default());
        ensure!(!shrink.remove.is_empty(), "no node can go");
        Ok(shrink.remove.len())
    }

    pub fn audit(&self) -> Result<()> {
        ensure!(
            black_box(Audit::of(&self.cluster, &self.settings)).is_conclusive(),
            "not every pod was checked"
        );
        Ok(())
    }

    /// Does what a live dashboard does with each batch of changes, without waiting between them.
    pub fn churn(self, minutes: i64, mut each_minute: impl FnMut() -> Result<()>) -> Result<()> {
        let mut timeline = Timeline::live(self.cluster.clone(), Timestamp::UNIX_EPOCH);
        let mut churn = Churn::new(self.cluster);
        for second in 1..=minutes * 60 {
            timeline.push(
                Timestamp::UNIX_EPOCH + SignedDuration::from_secs(second),
                churn.advance(UPDATES_PER_SECOND),
            );
            if second % 60 == 0 {
                each_minute()?;
            }
        }
        Ok(())
    }

    fn replica(&self, app: usize, is_waiting: bool) -> Result<&Arc<Pod>> {
        let name = format!("{}-{app}", if is_waiting { "wait" } else { "app" });
        let mut pods = self.cluster.all::<Pod>();
        pods.find(|pod| pod.labels().has("app", &name) && pod.is_waiting() == is_waiting)
            .ok_or_eyre("no such pod")
    }
}
