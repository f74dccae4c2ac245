//! `enforce --watch`: one confirmed plan, then a new one whenever the cluster changes.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use color_eyre::Result;
use color_eyre::eyre::{ensure, eyre};
use itertools::Itertools;
use tokio::sync::watch::Receiver;
use tokio::time::{sleep, timeout};

use super::plan;
use super::policy_name::PolicyName;
use super::write::{self, Flags};
use crate::audit::{Edit, Impact, Relabel};
use crate::cli::{Format, Globals, Outcome, Output};
use crate::cluster::{Cluster, Key, Str};
use crate::enforce::{Journals, Mode, Writer};
use crate::runtime::{Feed, Picture, State};
use crate::systems::telemetry::plan::{Caution, NoPlan, Plan};
use crate::systems::telemetry::plan_words as words;
use crate::systems::telemetry::policy::{Policy, Warning};
use crate::systems::telemetry::proposal::{NoProposal, Request};

const BETWEEN_PASSES: Duration = Duration::from_millis(500);
const AFTER_A_FAILURE: Duration = Duration::from_secs(5);
/// A lock stops only a watcher on this machine. One elsewhere shows by taking a label back this often.
const REVERSALS: usize = 5;
const WITHIN: Duration = Duration::from_secs(60);

/// The last write of each label, by node and key, with the times at which that same write was made.
#[derive(Default)]
struct Rewrites(HashMap<(Str, Str), (Edit, Vec<Instant>)>);

impl Rewrites {
    fn note(&mut self, change: &Relabel, now: Instant) -> Result<()> {
        for edit in &change.edits {
            let entry = self.0.entry((change.node.clone(), edit.key.clone()));
            let (last, times) = entry.or_insert_with(|| (edit.clone(), Vec::new()));
            times.retain(|time| last == edit && now.duration_since(*time) < WITHIN);
            times.push(now);
            *last = edit.clone();
            ensure!(
                times.len() <= REVERSALS,
                "something else keeps changing {} on {} back, so podfit stops. Look for another `enforce --watch`, \
                 or for TAS itself",
                edit.key,
                change.node
            );
        }
        Ok(())
    }
}

struct LabelWatcher<'a> {
    key: Key,
    flags: &'a Flags,
    globals: &'a Globals,
    writer: Writer,
    mode: Mode,
    policy: Option<Policy>,
    /// What the last pass said, so that the next one does not repeat it.
    last_notices: HashSet<String>,
}

pub async fn run(name: &PolicyName, flags: &Flags, globals: &Globals) -> Result<Outcome> {
    let feed = Feed::start(&globals.connection.options()).await?;
    let (cluster, origin, journals) = (feed.loaded().await?.cluster, feed.origin(), Journals::of_user());
    feed.warnings().iter().for_each(Output::warn);
    let key = name.resolve(globals, &cluster, &origin.namespace);
    flags.check(&cluster)?;
    let proposal = Request::Enforce(key.clone()).propose(&cluster, &journals);
    let proposal = proposal.map_err(|why| eyre!(words::no_proposal(&why)))?;
    let first = flags.narrowed(&proposal.plan);
    flags.present(&first, &cluster, globals)?;

    let writer = origin.writer()?;
    let everywhere = cluster.nodes().iter().map(|host| host.name()).filter(|node| !flags.excludes(node));
    writer.check_rights(everywhere.cloned().collect()).await?;
    flags.confirm(&format!("Keep the labels of {key} in step, without asking again,"), origin)?;
    let mode = proposal.mode(&journals, &origin.name, origin.address())?;
    Output::note(format!("Watching {key}. Ctrl-C stops and leaves the labels; podfit undo takes them back."));
    let (policy, last_notices) = (cluster.get(&key).map(Policy::new), notices(&first).collect());
    let watcher = LabelWatcher { key, flags, globals, writer, mode, policy, last_notices };
    tokio::select! {
        result = watcher.run(feed.pictures(), first.changes) => result?,
        signal = tokio::signal::ctrl_c() => signal?,
    }
    Ok(Outcome::Well)
}

impl LabelWatcher<'_> {
    async fn run(mut self, mut pictures: Receiver<Picture>, mut shown: Vec<Relabel>) -> Result<()> {
        let mut rewrites = Rewrites::default();
        loop {
            let picture = pictures.borrow_and_update().clone();
            let Some(plan) = self.plan(&picture).filter(|plan| !plan.changes.is_empty()) else {
                sleep(BETWEEN_PASSES).await;
                pictures.changed().await?;
                continue;
            };
            if plan.changes != shown {
                let impact = Impact::of(&picture.cluster, &self.globals.settings()?, &plan.changes);
                let mut plan = plan.clone();
                plan.cautions.retain(|caution| *caution == Caution::Evictions);
                plan::show(&plan, &impact, self.globals.output)?;
            }
            let results = write::apply(&self.writer, &plan.changes, &self.mode).await;
            if self.globals.output == Format::Json {
                plan::print_json(&plan.changes, &results, false)?;
            }
            let is_written =
                |change: &&Relabel| results.iter().any(|it| it.node == change.node && it.error.is_none());
            plan.changes
                .iter()
                .filter(is_written)
                .try_for_each(|change| rewrites.note(change, Instant::now()))?;
            // Planning again from a picture that lacks these writes would repeat them.
            let has_caught_up =
                |now: &Picture| plan.changes.iter().all(|change| is_past(change, &now.cluster));
            let _ = timeout(AFTER_A_FAILURE, pictures.wait_for(has_caught_up)).await;
            sleep(BETWEEN_PASSES).await;
            shown = plan.changes;
        }
    }

    /// `None` while nothing may be written.
    fn plan(&mut self, picture: &Picture) -> Option<Plan> {
        let cluster = &picture.cluster;
        if picture.health.state != State::Live {
            self.say([
                "the picture of the cluster is out of date; nothing is written until it is back".into()
            ]);
            return None;
        }
        let plan = match Plan::enforce(cluster, &self.key) {
            Err(NoPlan::NoSuchPolicy { .. }) => Plan::cleanup(cluster, &self.key),
            plan => plan,
        };
        if let Ok(now) = cluster.find(&self.key) {
            self.follow(now.map(Policy::new));
        }
        match plan.map(|plan| self.flags.narrowed(&plan)) {
            Ok(plan) => {
                self.say(notices(&plan));
                Some(plan)
            }
            Err(why) => {
                self.say([words::no_proposal(&NoProposal::NoPlan(why))]);
                None
            }
        }
    }

    fn follow(&mut self, now: Option<Policy>) {
        let is_equal = |old: &Policy, new: &Policy| {
            let mut pairs = old.label_strategies().zip_longest(new.label_strategies());
            pairs.all(|pair| pair.both().is_some_and(|(old, new)| old.equals(new)))
        };
        let news = match (&self.policy, &now) {
            (old, new) if old == new => return,
            (_, None) => "was deleted: removing its labels, and waiting in case it returns",
            (None, _) => "is back",
            (Some(old), Some(new)) if is_equal(old, new) => {
                "was updated, with equal strategies: nothing changes"
            }
            _ => "was updated",
        };
        Output::note(format!("Policy {} {news}.", self.key));
        self.policy = now;
    }

    fn say(&mut self, notices: impl IntoIterator<Item = String>) {
        let notices = Vec::from_iter(notices);
        notices.iter().filter(|notice| !self.last_notices.contains(*notice)).for_each(Output::warn);
        self.last_notices = notices.into_iter().collect();
    }
}

/// The cautions that are about the policy rather than one write. An age would differ on every pass.
fn notices(plan: &Plan) -> impl Iterator<Item = String> {
    plan.cautions.iter().filter_map(|caution| match caution {
        Caution::Evictions | Caution::TasRewrites => None,
        Caution::Policy(Warning::MetricStale { metric, .. }) => {
            Some(format!("Metric {metric} is stale on some nodes; podfit violations shows its age."))
        }
        other => Some(words::caution(other)),
    })
}

fn is_past(change: &Relabel, cluster: &Cluster) -> bool {
    let host = cluster.nodes().find(&change.node);
    host.is_none_or(|host| change.edits.iter().all(|edit| host.labels().get(&edit.key) != edit.old.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_that_is_taken_back_ends_the_watch_and_one_that_follows_its_metric_does_not() {
        let cluster = crate::testing::cluster("{kind: Node, metadata: {name: a}}");
        let change = |old: Option<&str>, new: Option<&str>| {
            let edit = Edit { key: "hot".into(), old: old.map(Str::from), new: new.map(Str::from) };
            Relabel::of(cluster.nodes().find("a").unwrap(), vec![edit]).unwrap()
        };
        let (set, clear, start) = (change(None, Some("yes")), change(Some("yes"), None), Instant::now());
        let lasts = |changes: &[&Relabel], apart: u64| {
            let (mut rewrites, writes) = (Rewrites::default(), changes.iter().cycle().zip(0..20));
            writes
                .take_while(|(change, n)| {
                    rewrites.note(change, start + Duration::from_secs(n * apart)).is_ok()
                })
                .count()
        };
        assert_eq!([lasts(&[&set], 1), lasts(&[&set], 30), lasts(&[&set, &clear], 1)], [REVERSALS, 20, 20]);
    }
}
