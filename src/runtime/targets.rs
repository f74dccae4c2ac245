//! The other clusters that are attached to a feed.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::bail;
use itertools::Itertools;

use super::feed::Feed;
use super::health::State;
use super::options::{Options, TargetOption, contexts};
use super::outlet::{Outlet, Picture};
use crate::answer::AttachedCluster;
use crate::cluster::{Cluster, Str};
use crate::source::demo;
use crate::source::live::{Mode, Prompt};

/// A target that does not answer at first must not hold up the rest for long.
const PATIENCE: Duration = Duration::from_secs(5);
const BETWEEN_ATTEMPTS: Duration = Duration::from_secs(10);

pub(super) enum Attachment {
    Fixed(Box<AttachedCluster>),
    Live(Str, Box<Options>),
}

impl Attachment {
    pub fn at_first(&self) -> AttachedCluster {
        match self {
            Self::Fixed(target) => AttachedCluster::clone(target),
            Self::Live(name, options) => AttachedCluster {
                name: name.clone(),
                context: context_of(options),
                cluster: Err("still loading".into()),
            },
        }
    }
}

/// Reads the targets that are files, and refuses those that are neither files nor contexts. Those of
/// the demo or of a recording need no flag.
pub(super) async fn attach(options: &Options, source: &Cluster) -> Result<Vec<Attachment>> {
    if let Some(name) = options.targets.iter().map(|target| &target.name).duplicates().next() {
        bail!("--target names {name} twice: attach each target once");
    }
    if let Some((name, _)) =
        source.attached().find(|(name, _)| options.targets.iter().any(|it| it.name == **name))
    {
        bail!("the recording holds the target {name} already: leave out --target {name}=...");
    }
    let mut attached = Vec::new();
    for TargetOption { name, place } in &options.targets {
        let connection = options.connection.for_context(place);
        let live = Options { connection, read_only: true, ..Options::default() };
        if contexts(options).is_ok_and(|known| known.contains(place)) {
            attached.push(Attachment::Live(name.clone(), Box::new(live)));
        } else if Path::new(place).exists() {
            let files = Options { snapshots: vec![PathBuf::from(place)], ..Options::default() };
            let cluster = Ok(super::origin::open(&files, Prompt::Never, PATIENCE).await?.cluster);
            attached.push(Attachment::Fixed(
                AttachedCluster { name: name.clone(), context: None, cluster }.into(),
            ));
        } else {
            bail!(
                "--target {name}={place}: there is no such context, file or folder\n\
                 See the contexts with `kubectl config get-contexts`."
            );
        }
    }
    let of_demo = if options.demo { demo::attached() } else { Vec::new() };
    let of_demo = of_demo.into_iter().map(|(name, cluster)| AttachedCluster {
        name,
        context: None,
        cluster: Ok(cluster),
    });
    let others = of_demo.chain(recorded(source));
    let others = others.filter(|other| options.targets.iter().all(|given| given.name != other.name));
    attached.extend(others.map(|other| Attachment::Fixed(other.into())));
    Ok(attached)
}

/// The targets as a recording has them at the moment of this picture.
pub fn recorded(source: &Cluster) -> impl Iterator<Item = AttachedCluster> {
    source.attached().map(|(name, cluster)| AttachedCluster {
        name: name.clone(),
        context: None,
        cluster: cluster.outage().map_or_else(|| Ok(cluster.clone()), |outage| Err(outage.why.clone())),
    })
}

fn context_of(options: &Options) -> Option<Str> {
    options.connection.context.as_deref().map(Str::from)
}

fn first_line(error: &color_eyre::Report) -> Str {
    error.to_string().lines().next().unwrap_or_default().into()
}

pub(super) async fn load(attachment: Attachment) -> AttachedCluster {
    match attachment {
        Attachment::Fixed(target) => *target,
        Attachment::Live(name, options) => {
            let patience = options.connection.timeout.min(PATIENCE);
            let loading = async {
                Feed::alone(&options, Mode::ListOnce, Prompt::Allowed, patience).await?.loaded().await
            };
            AttachedCluster {
                name,
                context: context_of(&options),
                cluster: loading.await.map(|picture| picture.cluster).map_err(|error| first_line(&error)),
            }
        }
    }
}

/// Keeps the target at `index` up to date.
pub(super) async fn follow(options: Box<Options>, index: usize, outlet: Arc<Outlet>) {
    let feed = loop {
        match Feed::alone(&options, Mode::Watch, Prompt::Never, options.connection.timeout).await {
            Ok(feed) => break feed,
            Err(error) => outlet.publish_target(index, Err(first_line(&error))),
        }
        tokio::time::sleep(BETWEEN_ATTEMPTS).await;
    };
    let mut pictures = feed.pictures();
    loop {
        let Picture { cluster, health, .. } = pictures.borrow_and_update().clone();
        let cluster = match health.state {
            State::Loading { .. } => Err(health.held_up.unwrap_or("still loading".to_owned()).into()),
            State::Stale { why, .. } => Err(why.into()),
            State::Live | State::Fixed => Ok(cluster),
        };
        outlet.publish_target(index, cluster);
        if pictures.changed().await.is_err() {
            return;
        }
    }
}
