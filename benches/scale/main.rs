//! Measures podfit at Kubernetes' limit, and prints the table of `docs/performance.md`.
//!
//! `cargo bench -- WORD` runs only the groups whose name holds the word.

mod generator;
mod process;
mod queues;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use color_eyre::Result;
use color_eyre::eyre::ensure;
use generator::Format;
use podfit::bench::Subject;

const LARGE: usize = 5_000;
const SMALL: usize = 500;
/// The generator's apps with no constraint, with anti-affinity and with spread.
const SHAPES: [(&str, usize); 3] = [("plain", 0), ("anti-affinity", 1), ("spread", 2)];

type Group = fn(&Files) -> Result<()>;

const GROUPS: [(&str, Group); 9] = [
    ("open", open),
    ("explain", explain),
    ("dashboard", dashboard),
    ("advice", advice),
    ("planning", planning),
    ("pools", pools),
    ("queues", queued),
    ("idle", idle),
    ("churn", churn),
];

struct Files {
    folder: tempfile::TempDir,
    large: PathBuf,
    small: PathBuf,
    recording: PathBuf,
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let [task, path] = words.as_slice()
        && let Some(task) = task.strip_prefix("alone:")
    {
        return run_alone(task, Path::new(path));
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let [large, small, recording] =
        ["large.json", "small.json", "large.podfit"].map(|name| folder.path().join(name));
    generator::write(&large, LARGE, Format::Json)?;
    generator::write(&small, SMALL, Format::Json)?;
    Subject::open(&large)?.record(&recording)?;
    let files = Files { folder, large, small, recording };

    println!("| Measure | Result |\n|---|---|");
    let is_wanted = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    GROUPS.iter().filter(|(name, _)| is_wanted(name)).try_for_each(|(_, group)| group(&files))
}

fn row(measure: &str, result: String) {
    println!("| {measure} | {result} |");
}

fn percentile(mut times: Vec<Duration>, percent: usize) -> f64 {
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
}

/// In milliseconds.
fn median(runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let time = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    };
    Ok(percentile((0..runs).map(time).collect::<Result<_>>()?, 50))
}

/// Memory is measured in a process that does nothing else. It prints its figures.
fn run_alone(task: &str, path: &Path) -> Result<()> {
    let start = Instant::now();
    let subject = Subject::open(path)?;
    if task == "open" {
        println!("{} {}", start.elapsed().as_secs_f64(), process::own_megabytes("VmHWM")?);
        return Ok(());
    }
    subject.churn(60, || process::own_megabytes("VmRSS").map(|megabytes| println!("{megabytes}")))
}

fn alone(task: &str, path: &Path) -> Result<Vec<f64>> {
    let output = Command::new(std::env::current_exe()?).arg(format!("alone:{task}")).arg(path).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
}

/// Seconds, peak megabytes and the file's megabytes, in the median of three runs.
fn opening(path: &Path) -> Result<(f64, f64, f64)> {
    let mut runs = (0..3).map(|_| alone("open", path)).collect::<Result<Vec<_>>>()?;
    runs.sort_by(|a, b| a[0].total_cmp(&b[0]));
    Ok((runs[1][0], runs[1][1], path.metadata()?.len() as f64 / 1e6))
}

fn open(files: &Files) -> Result<()> {
    let written_as = |format, name: &str| {
        let path = files.folder.path().join(name);
        generator::write(&path, LARGE, format)?;
        let figures = opening(&path);
        std::fs::remove_file(path)?;
        figures
    };
    let large = opening(&files.large)?;
    let (indented, yaml) =
        (written_as(Format::IndentedJson, "indented.json")?, written_as(Format::Yaml, "large.yaml")?);
    for (name, (seconds, peak, size)) in [("JSON", large), ("indented JSON", indented), ("YAML", yaml)] {
        let result = format!("{seconds:.2} s, {:.0} MB/s, peak {peak:.0} MB", size / seconds);
        row(&format!("Open {size:.0} MB of {name}"), result);
    }
    let (seconds, peak, size) = opening(&files.recording)?;
    let result = format!("{seconds:.2} s, {:.1} times faster, peak {peak:.0} MB", large.0 / seconds);
    row(&format!("Open it as a recording of {size:.1} MB"), result);
    let small = opening(&files.small)?;
    let result = format!("time ×{:.1}, memory ×{:.1}", large.0 / small.0, large.1 / small.1);
    row("Growth of opening, 500 to 5,000 nodes", result);
    Ok(())
}

fn explain(files: &Files) -> Result<()> {
    let (large, small) = (Subject::open(&files.large)?, Subject::open(&files.small)?);
    for (shape, app) in SHAPES {
        let time = |subject: &Subject| median(101, subject.explain(app)?);
        let (large, small) = (time(&large)?, time(&small)?);
        let result = format!("{large:.2} ms, ×{:.1} from 500 nodes", large / small);
        row(&format!("Check and score one {shape} pod on all nodes"), result);
    }
    Ok(())
}

fn dashboard(files: &Files) -> Result<()> {
    let subject = Subject::open(&files.recording)?;
    let runtime = tokio::runtime::Runtime::new()?;
    let summary = |times: Vec<_>| {
        format!("median {:.1} ms, p99 {:.1} ms", percentile(times.clone(), 50), percentile(times, 99))
    };
    let first = runtime.block_on(subject.first_problems())?;
    row("From a loaded cluster to its problems on screen", format!("{:.0} ms", first.as_secs_f64() * 1e3));
    let keys = runtime.block_on(subject.keys_to_frames(300))?;
    row("Key to frame, with find, at 500 pod updates a second", summary(keys));
    let changes = runtime.block_on(subject.changes_to_screen(100))?;
    row("Change to screen, with 1,000 pending pods of 200 shapes", summary(changes));
    Ok(())
}

fn advice(files: &Files) -> Result<()> {
    let subject = Subject::open(&files.recording)?;
    for (shape, app) in SHAPES {
        row(
            &format!("Fixes for one {shape} workload, proven in the twin"),
            format!("{:.0} ms", median(5, || subject.fix(app))?),
        );
    }
    row("Drain one node", format!("{:.0} ms", median(5, || subject.drain("node-00007"))?));
    let drain = median(1, || subject.drain("topology.kubernetes.io/zone=zone-0"))?;
    row("Drain one zone of three", format!("{:.1} s", drain / 1e3));
    row("Check every running pod for violations", format!("{:.0} ms", median(5, || subject.audit())?));
    Ok(())
}

fn planning(files: &Files) -> Result<()> {
    let subject = Subject::open(&files.recording)?;
    let start = Instant::now();
    let risks = subject.risks()?;
    row("Every risk of every workload", format!("{:.1} s, {risks} found", start.elapsed().as_secs_f64()));
    let start = Instant::now();
    let nodes = subject.shrink()?;
    row("Which nodes can go together", format!("{:.1} s, {nodes} found", start.elapsed().as_secs_f64()));
    Ok(())
}

fn pools(files: &Files) -> Result<()> {
    const POOLS: usize = 100;
    let open = || Subject::open(&files.recording);
    for (what, subject) in
        [("NodePools", open()?.with_node_pools(POOLS)?), ("node groups", open()?.with_node_groups(POOLS)?)]
    {
        let time = median(101, subject.scale_up(0, POOLS)?)?;
        row(&format!("One pod against {POOLS} {what}"), format!("{time:.2} ms"));
    }
    Ok(())
}

/// The real binary, from its start to its end.
fn queued(files: &Files) -> Result<()> {
    let path = files.folder.path().join("queues.json");
    queues::write(&path)?;
    let time = median(3, || {
        let output =
            Command::new(env!("CARGO_BIN_EXE_podfit")).arg("status").arg("--snapshot").arg(&path).output()?;
        let in_line = format!("{} in line", queues::WAITING);
        ensure!(String::from_utf8(output.stdout)?.contains(&in_line), "not all work was found waiting");
        Ok(())
    })?;
    row("`status` over 10,000 waiting Workloads in 200 queues", format!("{:.2} s", time / 1e3));
    Ok(())
}

fn idle(files: &Files) -> Result<()> {
    let (share, bytes) = process::idle(&files.recording)?;
    row("Idle dashboard", format!("{:.2}% of a core, {bytes} bytes drawn", share * 100.0));
    Ok(())
}

fn churn(files: &Files) -> Result<()> {
    let by_minute = alone("churn", &files.recording)?;
    let peaks: Vec<_> = by_minute
        .chunks(20)
        .map(|third| format!("{:.0}", third.iter().copied().fold(0.0, f64::max)))
        .collect();
    row(
        "Most memory in each third of an hour at 500 pod updates a second",
        format!("{} MB", peaks.join(", ")),
    );
    Ok(())
}
