//! On a snapshot.

use std::process::Command;

use serde_json::{Value, json};

use super::{node, pod, template, workload};
use crate::plane::Run;

/// Two nodes, with two of three replicas and a bare pod on the larger one.
fn podfit(command: &str) -> Run {
    let mut set = workload("ReplicaSet", "web", &template("web", "1", &json!({})));
    set["spec"]["replicas"] = 3.into();
    let on = |node: &str| template("web", "1", &json!({"nodeName": node}));
    let budget = json!({
        "kind": "PodDisruptionBudget", "metadata": {"name": "web", "namespace": "default"},
        "spec": {"selector": {"matchLabels": {"app": "web"}}}, "status": {"disruptionsAllowed": 1},
    });
    let pods = [("web-1", "big"), ("web-2", "big"), ("web-3", "small")]
        .map(|(name, node)| pod(name, &on(node), Some(&set)));
    let bare = pod("debug", &template("debug", "0", &json!({"nodeName": "big"})), None);
    let items: Vec<Value> =
        [node("big", "a", "4"), node("small", "b", "2"), set, budget, bare].into_iter().chain(pods).collect();
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("dump.json");
    std::fs::write(&path, json!({"kind": "List", "items": items}).to_string()).unwrap();
    let mut podfit = Command::new(env!("CARGO_BIN_EXE_podfit"));
    podfit.env_clear().env("HOME", home.path()).args(command.split(' ')).arg("--snapshot").arg(path);
    podfit.output().unwrap().into()
}

#[test]
fn capacity_tells_how_many_where_and_what_stops_the_next() {
    let run = podfit("capacity rs/web -o json");
    let said = run.json();
    assert_eq!((run.code, &said["replicas"], &said["nodes"]), (0, &json!(3), &json!({"big": 2, "small": 1})));
    assert_eq!(said["message"], "0/2 nodes are available: 2 Insufficient cpu.");
    assert_eq!(podfit("capacity web-1 -o json").json()["replicas"], 3);
    assert!(podfit("capacity rs/web").stdout.contains("3 more replicas fit, on 2 nodes."));
}

#[test]
fn a_drain_that_strands_a_pod_is_a_finding() {
    let run = podfit("whatif --drain-selector zone=a -o json");
    let (said, message) =
        (run.json(), "0/2 nodes are available: 1 Insufficient cpu, 1 node(s) were unschedulable.");
    assert_eq!((run.code, &said["moved"]), (1, &json!({"default/web-1": "small"})));
    assert_eq!(said["stranded"], json!([{"pod": "default/web-2", "message": message}]));
    assert_eq!((&said["lost"], &said["budgets"][0]["blocks"]), (&json!(["default/debug"]), &json!(false)));
    let text = podfit("whatif --drain big").stdout;
    assert!(
        text.starts_with("✗ Short: debug 0/1 and web 2/3.") && text.contains("1 stranded, 1 lost, 1 moved."),
        "{text}"
    );
}

#[test]
fn changes_stack() {
    assert_eq!(podfit("whatif --scale rs/web=7").code, 1);
    let run = podfit("whatif --scale rs/web=7 --add-nodes big --drain small -o markdown");
    assert!(run.code == 0 && run.stdout.contains("4 added, 1 moved."), "{run:?}");
}

#[test]
fn a_change_that_cannot_be_made_is_an_error_that_names_the_next_step() {
    for (command, said) in [
        ("whatif", "--drain"),
        ("whatif --drain smalll", "there is no node smalll; did you mean small?"),
        ("whatif --drain-selector zone", "write KEY=VALUE"),
        ("whatif --taint big:spot-", "there is no taint spot on big"),
        ("whatif --scale deploy/web=2", "there is no Deployment web"),
    ] {
        let run = podfit(command);
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(said), "{run:?}");
    }
}
