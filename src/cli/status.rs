//! `status`: every workload that is not whole, once or as it changes.

use std::collections::BTreeMap;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::bail;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use tokio::time::{sleep, timeout};

use super::{Format, Globals, Outcome, Output};
use crate::answer::{Incident, Inquiry, Problem};
use crate::cluster::{Cluster, Key, Kind, Str};
use crate::diagnose::{Checkup, Health, Stage, blind_spots};
use crate::fit::Settings;
use crate::runtime::{Feed, Loaded, State};
use crate::simulate::Twin;
use crate::words::remedy::{FirstText, RemediesText, Shell};
use crate::words::{self, status};

/// Finding and proving a fix may take half a second, so only the worst off get one.
const MOST_FIRSTS: usize = 50;
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
/// A pod turns overdue by time alone.
const LOOK_ANYWAY: Duration = Duration::from_secs(30);

#[derive(Debug, clap::Args)]
#[group(id = "status")]
pub struct Flags {
    /// Keep running, and print a line whenever a workload's health or cause changes
    #[arg(long, short = 'w')]
    watch: bool,
}

#[derive(Serialize)]
struct Row {
    subject: String,
    #[serde(flatten)]
    health: Health,
    stage: Option<Stage>,
    cause: String,
    first: Option<FirstText>,
    /// The zone or node whose outage is behind it.
    #[serde(skip_serializing_if = "Option::is_none")]
    outage: Option<Str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    queue: Option<crate::answer::Held>,
}

struct Status {
    settings: Settings,
    namespace: Option<Str>,
    shell: Shell,
    format: Format,
}

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    let options = globals.connection.options();
    let (namespace, shell) = (options.namespace.clone(), globals.connection.shell());
    let status = Status { settings: globals.settings()?, namespace, shell, format: globals.output };
    if !flags.watch {
        return status.print(&globals.connection.load().await?);
    }
    let feed = Feed::start(&options).await?;
    if feed.origin().server.is_none() {
        bail!("--watch needs a live cluster; leave it out for a snapshot");
    }
    feed.loaded().await?;
    feed.warnings().iter().for_each(Output::warn);
    tokio::select! {
        result = status.watch(&feed) => result?,
        signal = tokio::signal::ctrl_c() => signal?,
    }
    Ok(Outcome::Well)
}

impl Status {
    fn problems(&self, inquiry: Inquiry) -> Vec<Problem> {
        inquiry.problems(|checkup| self.namespace.as_ref().is_none_or(|name| checkup.key.namespace == *name))
    }

    fn first(&self, problem: &Problem, settled: &Twin) -> Option<FirstText> {
        RemediesText::new(
            &problem.answer.remedies_from(&self.settings, Some(settled)),
            &self.shell.kubectl_flags,
        )
        .first
    }

    fn rows(&self, problems: &[&Problem]) -> Vec<Row> {
        let Some(any) = problems.first() else { return Vec::new() };
        let settled = Twin::new(&any.answer.cluster, &self.settings);
        let row = |(place, problem): (usize, &&Problem)| Row {
            subject: status::name(problem),
            health: problem.checkup.health,
            stage: problem.answer.stage(),
            cause: words::answer::cause(&problem.answer),
            first: (place < MOST_FIRSTS).then(|| self.first(problem, &settled)).flatten(),
            queue: problem.held.clone(),
            outage: problem.outage.as_ref().map(|outage| outage.place().clone()),
        };
        problems.par_iter().enumerate().map(row).collect()
    }

    /// Why more may be wrong than is seen.
    fn doubts(&self, cluster: &Cluster) -> Vec<String> {
        let gaps = blind_spots(cluster, self.namespace.as_deref());
        let gaps = gaps.iter().map(|gap| format!("more may be wrong: {}", words::gap(gap)));
        let empty = self.namespace.as_ref().filter(|name| {
            !cluster.has_pods_in(name)
                && cluster.object(Kind::Namespace, &Key::global((*name).clone())).is_none()
        });
        gaps.chain(empty.map(|name| words::no_pods_in(name))).collect()
    }

    fn print(&self, Loaded { cluster, targets, .. }: &Loaded) -> Result<Outcome> {
        let inquiry = Inquiry::new(cluster, &self.settings, targets);
        let (problems, doubts) = (self.problems(inquiry), self.doubts(cluster));
        doubts.iter().for_each(Output::warn);
        let outcome = match (problems.is_empty(), doubts.is_empty()) {
            (false, _) => Outcome::Finding,
            (true, false) => Outcome::NoAnswer,
            (true, true) => Outcome::Well,
        };
        if self.format == Format::Json {
            Output::print_json(&self.rows(&problems.iter().collect_vec()))?;
        } else {
            let mut incidents = Incident::group(problems);
            let settled = Twin::new(cluster, &self.settings);
            incidents.iter_mut().for_each(|incident| incident.foresee(&settled));
            let document =
                status::document(cluster, &incidents, !doubts.is_empty(), &self.shell, &|problem| {
                    self.first(problem, &settled)
                });
            Output::print_document(&document, self.format)?;
        }
        Ok(outcome)
    }

    async fn watch(&self, feed: &Feed) -> Result<()> {
        let (mut pictures, mut told, mut warned) = (feed.pictures(), BTreeMap::new(), Vec::new());
        loop {
            let picture = pictures.borrow_and_update().clone();
            let doubts = match &picture.health.state {
                State::Live => self.doubts(&picture.cluster),
                _ => vec![
                    "the picture of the cluster is out of date; nothing is reported until it is back".into(),
                ],
            };
            doubts.iter().filter(|doubt| !warned.contains(*doubt)).for_each(Output::warn);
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
                let ended = told
                    .keys()
                    .filter(|id| !now.contains_key(*id))
                    .map(|(kind, key)| recovered(&picture.cluster, *kind, key));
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
        let mut out = Output::default();
        out.line(format!(
            "{} {} {}{held}: {}",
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
        subject: words::subject(kind, key),
        health,
        stage: None,
        cause: cause.into(),
        first: None,
        outage: None,
        queue: None,
    }
}
