//! Snapshots, recordings and the demo, through the binary.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::dashboard::pty::PODFIT;
use crate::plane::{Plane, Run, wait_for};

const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-1.podfit");
const SMALL: &str = "
apiVersion: v1
kind: Node
metadata: {name: small}
status: {allocatable: {cpu: 1, pods: 10}, capacity: {cpu: 1, pods: 10}}
---
apiVersion: v1
kind: Pod
metadata: {name: large, namespace: shop}
spec:
  containers:
  - {name: main, image: app, resources: {requests: {cpu: 2}}, env: [{name: KEY, value: hunter2}], args: [hunter2]}
";

fn podfit(folder: &Path, args: &str, input: &str) -> Run {
    let mut command = Command::new(PODFIT);
    command.args(args.split(' ').map(|arg| arg.replace("VERSION_1", VERSION_1))).current_dir(folder);
    command
        .env("XDG_CONFIG_HOME", folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

fn in_folder() -> impl Fn(&str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    move |args| podfit(folder.path(), args, "")
}

fn rows(run: &Run) -> Vec<Value> {
    run.json().as_array().unwrap().clone()
}

#[test]
fn a_version_1_recording_opens_for_ever() {
    let run = in_folder();
    let before = run("explain shop/web-1 --snapshot VERSION_1 --at +10s -o json");
    assert!(before.json()["message"].as_str().unwrap().contains("1 Insufficient cpu"), "{before:?}");
    let after = run("explain shop/web-1 --snapshot VERSION_1");
    assert_eq!((before.code, after.code), (1, 0));
    assert!(
        after.stderr.contains("CronJob shop/nightly") && !after.stderr.contains("the recording"),
        "{after:?}"
    );
    assert_eq!(run("violations --snapshot VERSION_1 -o json").json()[0]["node"], "n2");
}

#[test]
fn a_dump_on_standard_input_is_recorded_and_never_over_another_file() {
    let folder = tempfile::tempdir().unwrap();
    let run = |args, input| podfit(folder.path(), args, input);
    std::fs::write(folder.path().join("saved"), "notes").unwrap();
    let refused = run("record saved --demo", "");
    assert_eq!((refused.code, std::fs::read(folder.path().join("saved")).unwrap()), (2, b"notes".into()));
    assert!(refused.stderr.contains("--force"), "{refused:?}");

    assert_eq!(run("record saved --force --snapshot -", SMALL).code, 0);
    assert_eq!(
        run("pending --snapshot saved -o json", "").json(),
        run("pending --snapshot - -o json", SMALL).json()
    );
    assert!(run("pending --snapshot - --at +1m", SMALL).stderr.contains("--at needs a recording"));
}

#[test]
fn a_part_of_the_demo_can_be_recorded() {
    let run = in_folder();
    let saved = run("record part --demo --at +12m --for 5m -o json").json();
    assert_eq!(
        (&saved["start"], &saved["end"]),
        (&json!("2026-03-14T02:52:00Z"), &json!("2026-03-14T02:57:00Z"))
    );
    // The demo attaches the target cluster of this one pod, and a recording holds none.
    let is_local = |row: &Value| row["pod"] != "media/transcode";
    let pending = |source: &str| {
        rows(&run(&format!("pending {source} --at 02:53 -o json"))).into_iter().filter(is_local).collect_vec()
    };
    assert_eq!(pending("--snapshot part"), pending("--demo"));
}

#[test]
fn the_demo_has_each_cause_and_keeps_it_when_anonymized() {
    let run = in_folder();
    let pending = rows(&run("pending --demo -o json"));
    for (pod, cause) in [
        ("shop/checkout", "3 CPU"),
        ("ml/train", "nvidia.com/gpu"),
        ("reports/export", "spot=true"),
        ("ci/builder", "cordoned"),
        ("search/indexer", "genral"),
        ("ingress/gateway", "port 443"),
        ("shop/recommend", "feature-store"),
        ("data/zookeeper", "app=zookeeper"),
        ("shop/sessions", "skew"),
        ("tenant-acme/mysql", "two-zones"),
        ("tenant-beta/grafana", "application.group"),
        ("tenant-beta/queue", "gold"),
        ("ml/finetune", "gate"),
        ("data/postgres", "volume"),
        ("reports/archive", "archive-2025"),
        ("ml/inference", "device"),
        ("payments/ledger", "lower priority"),
        ("reports/spark-driver", "volcano"),
        ("search/reindex", "autoscaler"),
        ("ops/burn-in", "thermal"),
        ("media/transcode", "cordoned"),
    ] {
        let row = pending.iter().find(|row| row["pod"].as_str().unwrap().starts_with(pod)).expect(pod);
        assert!(row["cause"].as_str().unwrap().contains(cause), "{cause} in {row}");
    }

    let violations = |source: &str| {
        let rows = rows(&run(&format!("violations {source} -o json")));
        rows.iter().map(|row| row["kind"].as_str().unwrap().to_owned()).sorted().collect_vec()
    };
    let kinds = violations("--demo");
    assert_eq!(
        kinds.iter().dedup().collect_vec(),
        ["exclusive-host", "host-constraint", "placement", "telemetry"]
    );
    assert_eq!(run("record anonymous --demo --anonymize").code, 0);
    assert_eq!(violations("--snapshot anonymous"), kinds);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_live_recording_survives_a_kill_and_holds_no_secret() {
    let plane = Plane::start();
    plane.apply(SMALL);
    let path = plane.path("live.podfit");
    let file = path.to_str().unwrap();
    let waiting = |at: &[&str]| {
        let run = plane.podfit(&[&["pending", "-o", "json", "--snapshot", file], at].concat());
        (run.code == 0 || run.code == 1).then(|| rows(&run).len())
    };
    let mut recorder =
        plane.command(PODFIT, &plane.kubeconfig()).args(["record", file, "--for", "10m"]).spawn().unwrap();
    wait_for("the first picture", || waiting(&[]).filter(|count| *count == 1));
    plane.delete("/api/v1/namespaces/shop/pods/large");
    wait_for("the deletion", || waiting(&[]).filter(|count| *count == 0));
    recorder.kill().unwrap();
    recorder.wait().unwrap();

    assert_eq!((waiting(&["--at", "+0s"]), waiting(&[])), (Some(1), Some(0)));
    let mut text = Vec::new();
    assert!(zstd::stream::copy_decode(std::fs::File::open(&path).unwrap(), &mut text).is_err());
    let text = String::from_utf8(text).unwrap();
    assert!(text.contains("large") && !text.contains("hunter2"), "{text}");

    let timed = plane.podfit(&["record", file, "--for", "1s", "--force"]);
    assert_eq!((timed.code, plane.podfit(&["pending", "--snapshot", file]).stderr.as_str()), (0, ""));
}
