//! `record`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::ensure;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{Format, Globals, Outcome, Output};
use crate::answer::AttachedCluster;
use crate::cluster::{Cluster, Delta, Kind, Str};
use crate::runtime::{Feed, Loaded, State};
use crate::source::recording::{self, Destination, Moment, Privacy, Writer};
use crate::words;

/// A target's changes are found by comparing pictures, which costs as much as the target is large.
const BETWEEN_TARGET_PICTURES: Duration = Duration::from_secs(1);

type Recorder = Writer<Sink>;

enum Sink {
    Stdout(io::Stdout),
    File(Destination),
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stdout(out) => out.write(bytes),
            Self::File(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stdout(out) => out.flush(),
            Self::File(file) => file.flush(),
        }
    }
}

fn finish(recorder: Recorder, at: Timestamp) -> Result<()> {
    if let Sink::File(file) = recorder.finish(at)? {
        file.commit()?;
    }
    Ok(())
}

/// The attached clusters as they were last written.
#[derive(Default)]
struct WrittenTargets {
    pictures: BTreeMap<Str, Cluster>,
    unreachable: BTreeSet<Str>,
}

impl WrittenTargets {
    fn changes(&mut self, targets: &[AttachedCluster], at: Timestamp) -> Vec<Delta> {
        let change = |AttachedCluster { name, cluster, .. }: &AttachedCluster| {
            let before = match cluster {
                Err(_) if !self.unreachable.insert(name.clone()) => return None,
                Err(_) => None,
                Ok(now) => {
                    self.unreachable.remove(name);
                    self.pictures.insert(name.clone(), now.clone())
                }
            };
            Some(recording::attached_changes(name, before.as_ref(), cluster.as_ref(), at))
        };
        targets.iter().filter_map(change).collect()
    }
}

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Save the cluster and its metrics, at a moment or over time
    ///
    /// The recording holds no env values, commands, arguments or credentials. Open it with
    /// --snapshot FILE, and at a moment with --at.
    Record(Record),
}

#[derive(Debug, clap::Args)]
pub struct Record {
    /// Where to write it, such as incident.podfit; - for standard output
    file: PathBuf,

    /// Keep recording this long, such as 90s or 10m; Ctrl-C ends it sooner
    #[arg(long = "for", value_name = "TIME", value_parser = parse_length)]
    length: Option<SignedDuration>,

    /// Replace every name by a random one, in a way that changes no verdict
    #[arg(long)]
    anonymize: bool,

    /// Overwrite the file if it exists
    #[arg(long)]
    force: bool,
}

fn parse_length(text: &str) -> Result<SignedDuration, &'static str> {
    text.parse()
        .ok()
        .filter(|length: &SignedDuration| !length.is_negative())
        .ok_or("write a time such as 90s or 10m")
}

pub async fn run(Command::Record(record): Command, globals: &Globals) -> Result<Outcome> {
    record.check_file()?;
    let options = globals.connection.options();
    let is_live = !options.demo && options.snapshots.is_empty();
    let (cluster, start, end) = match record.length {
        None if is_live => {
            let (Loaded { mut cluster, targets, .. }, now) =
                (globals.connection.load().await?, Timestamp::now());
            cluster.extend(WrittenTargets::default().changes(&targets, now));
            finish(record.begin(&cluster, now)?, now)?;
            (cluster, now, now)
        }
        _ => {
            let mut feed = Feed::start(&options).await?;
            feed.loaded().await?;
            feed.warnings().iter().for_each(Output::warn);
            match record.length.filter(|_| is_live) {
                Some(length) => record.follow(&feed, length).await?,
                None => record.copy(&mut feed, options.at.is_some())?,
            }
        }
    };
    record.report(&cluster, start, end, globals.output)?;
    Ok(Outcome::Well)
}

impl Record {
    fn is_to_stdout(&self) -> bool {
        self.file == Path::new("-")
    }

    /// Fails before the cluster is loaded, which may take a while.
    fn check_file(&self) -> Result<()> {
        if self.is_to_stdout() {
            ensure!(
                !io::stdout().is_terminal(),
                "a recording is not text: name a file, or redirect the output"
            );
        } else if !self.force && self.file.exists() {
            return Err(recording::Error::Exists(self.file.display().to_string()).into());
        }
        Ok(())
    }

    fn begin(&self, cluster: &Cluster, at: Timestamp) -> Result<Recorder> {
        let out = match self.is_to_stdout() {
            true => Sink::Stdout(io::stdout()),
            false => Sink::File(Destination::create(&self.file, self.force)?),
        };
        Ok(Writer::start(
            out,
            cluster,
            at,
            if self.anonymize { Privacy::Anonymous } else { Privacy::RealNames },
        )?)
    }

    async fn follow(&self, feed: &Feed, length: SignedDuration) -> Result<(Cluster, Timestamp, Timestamp)> {
        let ((mut cluster, mut tap), mut pictures, start) = (feed.tap(), feed.pictures(), Timestamp::now());
        let (mut targets, mut ticks) =
            (WrittenTargets::default(), tokio::time::interval(BETWEEN_TARGET_PICTURES));
        cluster.extend(targets.changes(&feed.picture().targets, start));
        let mut stop = std::pin::pin!(tokio::time::timeout(length.unsigned_abs(), tokio::signal::ctrl_c()));
        let mut writer = self.begin(&cluster, start)?;
        Output::note(format!("Recording {} for {length:#}; Ctrl-C ends it sooner.", feed.origin().name));
        let mut was_stale = false;
        loop {
            tokio::select! {
                _ = &mut stop => break,
                Some((at, deltas)) = tap.recv() => writer.append(at, deltas)?,
                _ = ticks.tick() => {
                    let now = Timestamp::now();
                    writer.append(now, targets.changes(&feed.picture().targets, now))?;
                }
                Ok(()) = pictures.changed() => {
                    let state = pictures.borrow_and_update().health.state.clone();
                    if let (State::Stale { since, why }, false) = (&state, was_stale) {
                        Output::warn(format!("changes since {since:.0} are recorded only once the server is back: {why}"));
                    }
                    was_stale = matches!(state, State::Stale { .. });
                }
            }
        }
        std::iter::from_fn(|| tap.try_recv().ok()).try_for_each(|(at, deltas)| writer.append(at, deltas))?;
        let end = Timestamp::now();
        finish(writer, end)?;
        Ok((cluster, start, end))
    }

    /// All of a dump, a recording or the demo; with `--at` or `--for`, that part of it.
    fn copy(&self, feed: &mut Feed, has_moment: bool) -> Result<(Cluster, Timestamp, Timestamp)> {
        let recording = feed.take_recording().unwrap_or_default();
        let mut cluster = match recording.frames.is_empty() || has_moment {
            true => feed.tap().0,
            false => recording.cluster_at(Some(&Moment::AfterStart(SignedDuration::ZERO)))?,
        };
        let start = cluster.as_of().unwrap_or_else(Timestamp::now);
        let last = recording.frames.last().map_or(start, |frame| frame.at);
        // The targets of a recording are in its frames already.
        let mut added = feed.picture().targets;
        added.retain(|target| cluster.attached().all(|(name, _)| *name != target.name));
        cluster.extend(WrittenTargets::default().changes(&added, start));
        let length = self.length.or(has_moment.then_some(SignedDuration::ZERO));
        let end = length.and_then(|length| start.checked_add(length).ok()).map_or(last, |end| end.min(last));
        let mut writer = self.begin(&cluster, start)?;
        for frame in recording.frames.into_iter().filter(|frame| start < frame.at && frame.at <= end) {
            writer.append(frame.at, frame.deltas)?;
        }
        finish(writer, end)?;
        Ok((cluster, start, end))
    }

    fn report(&self, cluster: &Cluster, start: Timestamp, end: Timestamp, format: Format) -> Result<()> {
        if self.is_to_stdout() {
            return Ok(());
        }
        let (file, nodes, pods) =
            (self.file.to_string_lossy(), cluster.nodes().len(), cluster.objects(Kind::Pod).len());
        if format == Format::Json {
            return Ok(Output::print_json(
                &json!({"file": file, "start": start, "end": end, "nodes": nodes, "pods": pods}),
            )?);
        }
        let when =
            if start == end { format!("at {start:.0}") } else { format!("from {start:.0} to {end:.0}") };
        let mut out = Output::default();
        out.line(format!(
            "Recorded {} and {} {when}.",
            words::count(nodes, "node"),
            words::count(pods, "pod")
        ));
        out.line(format!("Open it with: podfit --snapshot {}", shlex::try_quote(&file)?));
        Ok(out.print()?)
    }
}
