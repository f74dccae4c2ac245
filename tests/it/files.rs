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
fn an_answer_says_what_its_dump_may_lack() {
    let folder = tempfile::tempdir().unwrap();
    let run = |args, input: &str| podfit(folder.path(), args, input);
    let one_namespace = SMALL.replace("{name: small}", "{name: small, uid: a}").replace("cpu: 2", "cpu: 1");
    let suspected = run("explain shop/large --snapshot - -o json", &one_namespace);
    assert!(
        suspected.code == 0 && suspected.json()["warnings"].to_string().contains("may be full"),
        "{suspected:?}"
    );

    let counting = "---\n{kind: DaemonSet, metadata: {name: agent}, status: {currentNumberScheduled: 1}}";
    let proven = run("explain shop/large --snapshot -", &format!("{one_namespace}{counting}"));
    assert!(proven.code == 3 && proven.stderr.contains("0 of the 1 pods that DaemonSet"), "{proven:?}");

    let (node, pod) = one_namespace.split_once("---").unwrap();
    std::fs::write(folder.path().join("pod.yaml"), pod).unwrap();
    let planned = run("explain -f pod.yaml --snapshot -", node);
    assert!(planned.stdout.contains("no resourcequotas or limitranges"), "{planned:?}");
    assert_eq!(run("pending --snapshot -", node).code, 3);
}

#[test]
fn a_peloton_job_without_a_constraint_stays_off_exclusive_hosts() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("job.yaml"), "name: batch\ndefaultconfig: {resource: {cpulimit: 0.1}}")
        .unwrap();
    let exclusive = SMALL.replace("{name: small}", "{name: small, labels: {peloton/exclusive: db}}");
    let code = |dump: &str| podfit(folder.path(), "explain -f job.yaml --snapshot -", dump).code;
    assert_eq!([code(SMALL), code(&exclusive)], [0, 1]);
}

#[test]
fn a_part_of_the_demo_can_be_recorded() {
    let run = in_folder();
    let saved = run("record part --demo --at +12m --for 5m -o json").json();
    assert_eq!(
        (&saved["start"], &saved["end"]),
        (&json!("2026-03-14T02:52:00Z"), &json!("2026-03-14T02:57:00Z"))
    );
    let pending = |source: &str| rows(&run(&format!("pending {source} --at 02:53 -o json")));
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
        ("ml/evaluate", "gate"),
        ("ml/allreduce", "only 2 fit together"),
        ("data/postgres", "volume"),
        ("reports/archive", "archive-2025"),
        ("ml/inference", "device"),
        ("payments/ledger", "lower priority"),
        ("reports/spark-driver", "volcano"),
        ("search/reindex", "batch has used its limit"),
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

    let dump_command = include_str!("../../docs/recordings.md")
        .lines()
        .find(|line| line.starts_with("kubectl get"))
        .unwrap();
    let dump = plane.kubectl(&dump_command.split(' ').skip(1).take_while(|word| *word != ">").collect_vec());
    let dumped = plane.podfit(&["pending", "--snapshot", plane.write("dump.json", &dump).to_str().unwrap()]);
    assert!(dumped.stderr.contains("holds no pods"), "{dumped:?}");

    let timed = plane.podfit(&["record", file, "--for", "1s", "--force"]);
    assert_eq!((timed.code, plane.podfit(&["pending", "--snapshot", file]).stderr.as_str()), (0, ""));
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_cluster_info_dump_is_whole_only_with_all_namespaces() {
    let plane = Plane::without_crds();
    plane.apply(&SMALL.replace("cpu: 2", "cpu: 1").replace("namespace: shop", "namespace: default"));
    for (flags, code) in [(&[][..], 3), (&["--all-namespaces"], 0)] {
        let folder = plane.path(&format!("folder-{code}")).display().to_string();
        let printed = plane.kubectl(&[&["cluster-info", "dump"], flags].concat());
        plane.kubectl(&[&["cluster-info", "dump", "--output-directory", &folder], flags].concat());
        for dump in [plane.write("printed", &printed).display().to_string(), folder] {
            let run = plane.podfit(&["explain", "large", "--snapshot", &dump]);
            assert_eq!(run.code, code, "{dump}: {run:?}");
        }
    }
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_recording_made_through_an_outage_says_so() {
    let mut plane = Plane::without_crds();
    plane.apply(SMALL);
    let file = plane.path("live.podfit").display().to_string();
    let mut recorder =
        plane.command(PODFIT, &plane.kubeconfig()).args(["record", &file, "--for", "10m"]).spawn().unwrap();
    let says = |plane: &Plane, text: &str| {
        wait_for(text, || {
            plane.podfit(&["pending", "--snapshot", &file]).stderr.contains(text).then_some(())
        });
    };
    says(&plane, "opens up to its last whole event");
    plane.stop_api_server();
    says(&plane, "no change was seen from");
    plane.start_api_server();
    says(&plane, "has a gap from");
    recorder.kill().unwrap();
    recorder.wait().unwrap();
}
