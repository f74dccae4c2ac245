//! A line for each change in a workload's health.

use std::collections::BTreeMap;
use std::time::Duration;

use color_eyre::Result;
use itertools::Itertools;
use tokio::time::{sleep, timeout};

use super::lookout::{Lookout, Row};
use crate::answer::{Inquiry, Problem};
use crate::cli::{Format, Output};
use crate::cluster::{Cluster, Key, Kind};
use crate::diagnose::{Checkup, Health};
use crate::runtime::{Feed, State};
use crate::words;

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
/// A pod turns overdue by time alone.
const LOOK_ANYWAY: Duration = Duration::from_secs(30);
const BETWEEN_TRIES: Duration = Duration::from_secs(30);

/// Among several clusters, one that cannot be opened is tried again and again.
pub async fn keep_watching(lookout: &Lookout) -> Result<()> {
    let open = || async {
        let feed = Feed::start(&lookout.options).await?;
        feed.loaded().await.map(|_| feed)
    };
    loop {
        match open().await {
            Ok(feed) => {
                feed.warnings().iter().for_each(|warning| lookout.warn(warning));
                return lookout.watch(&feed).await;
            }
            Err(error) if lookout.context.is_some() => lookout.warn(&error.to_string()),
            Err(error) => return Err(error),
        }
        sleep(BETWEEN_TRIES).await;
    }
}

impl Lookout {
    async fn watch(&self, feed: &Feed) -> Result<()> {
        let (mut pictures, mut told, mut warned) = (feed.pictures(), BTreeMap::new(), Vec::new());
        loop {
            let mut picture = pictures.borrow_and_update().clone();
            picture.cluster.assume_release(self.settings.release);
            let doubts = match &picture.health.state {
                State::Live => self.doubts(&picture.cluster),
                _ => vec![
                    "the picture of the cluster is out of date; nothing is reported until it is back".into(),
                ],
            };
            doubts.iter().filter(|doubt| !warned.contains(*doubt)).for_each(|doubt| self.warn(doubt));
            warned = doubts;
            if picture.health.state == State::Live {
                let problems =
                    self.problems(Inquiry::new(&picture.cluster, &self.settings, &picture.targets));
                let id = |problem: &Problem| (problem.checkup.kind, problem.checkup.key.clone());
                // The cause holds amounts and names that change while nothing else does.
                let gist = |problem: &Problem| {
                    (
                        problem.checkup.health,
                        problem.answer.stage(),
                        words::answer::tag(&problem.answer).to_owned(),
                    )
                };
                let now: BTreeMap<_, _> =
                    problems.iter().map(|problem| (id(problem), gist(problem))).collect();
                let changed = problems
                    .iter()
                    .filter(|problem| told.get(&id(problem)) != now.get(&id(problem)))
                    .collect_vec();
                let ended = told.keys().filter(|id| !now.contains_key(*id)).map(|(kind, key)| Row {
                    context: self.context.clone(),
                    ..recovered(&picture.cluster, *kind, key)
                });
                self.rows(&changed).into_iter().chain(ended).try_for_each(|row| self.print_line(&row))?;
                told = now;
            }
            sleep(BETWEEN_LOOKS).await;
            timeout(LOOK_ANYWAY, pictures.changed()).await.unwrap_or(Ok(()))?;
        }
    }

    fn print_line(&self, row: &Row) -> std::io::Result<()> {
        if self.format == Format::Json {
            return Output::print_json(row);
        }
        let held =
            row.stage.map(|stage| format!(", held by {}", words::health::stage(stage))).unwrap_or_default();
        let (mut out, context) =
            (Output::default(), row.context.as_ref().map(|name| format!("{name} ")).unwrap_or_default());
        out.line(format!(
            "{} {context}{} {}{held}: {}",
            words::clock(jiff::Timestamp::now()),
            row.subject,
            row.health,
            row.cause
        ));
        out.print()
    }
}

fn recovered(cluster: &Cluster, kind: Kind, key: &Key) -> Row {
    let health = Checkup::of(cluster, kind, key).map(|checkup| checkup.health).unwrap_or_default();
    let cause = match health {
        Health { wanted: 0, .. } => "It wants no pods any more.",
        _ if health.is_whole() => "It is whole again.",
        _ => "It is no longer listed.",
    };
    Row {
        context: None,
        subject: words::subject(kind, key),
        health,
        stage: None,
        cause: cause.into(),
        first: None,
        outage: None,
        queue: None,
    }
}
