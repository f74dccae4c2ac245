//! On files and the demo.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use super::{above, hot_above_50, labels, node, policy};
use crate::plane::Run;

/// With `--snapshot` on these documents, unless there are none.
fn podfit(command: &str, documents: &[Value]) -> Run {
    let home = tempfile::tempdir().unwrap();
    let mut podfit = Command::new(env!("CARGO_BIN_EXE_podfit"));
    podfit.env_clear().env("HOME", home.path()).args(command.split(' '));
    if !documents.is_empty() {
        let path = home.path().join("dump.json");
        std::fs::write(&path, json!({"kind": "List", "items": documents}).to_string()).unwrap();
        podfit.arg("--snapshot").arg(path);
    }
    podfit.output().unwrap().into()
}

fn reading(node: &str, value: &str) -> Value {
    let item = json!({"describedObject": {"kind": "Node", "name": node}, "metricName": "t", "value": value});
    json!({"apiVersion": "custom.metrics.k8s.io/v1beta1", "kind": "MetricValueList", "items": [item]})
}

fn dump() -> [Value; 4] {
    [node("a", "~lvl=warm"), node("b", "~lvl=hot gone=violating"), hot_above_50(), reading("a", "71500m")]
}

#[test]
fn violations_give_the_rule_the_value_and_the_labels() {
    let run = podfit("violations -o json", &dump());
    assert_eq!(run.code, 1);
    assert_eq!(
        run.json(),
        json!([{
            "node": "a", "kind": "telemetry", "policy": "ops/p", "strategy": "labeling", "rule": "t > 50",
            "value": "71.5", "detail": "policy ops/p, t is 71.5, which is > 50",
            "fired": [{"metric": "t", "operator": "GreaterThan", "target": 50, "value": "71.5"}],
            "labels": labels("~lvl=warm"), "wantedLabels": labels("~lvl=hot"),
        }])
    );
    assert!(
        run.stderr.contains("t is missing on b") && run.stderr.contains("podfit cleanup gone"),
        "{run:?}"
    );
    assert!(podfit("violations -o markdown", &dump()).stdout.contains("### a\n\n- telemetry: policy ops/p"));
}

#[test]
fn a_missing_metric_is_no_all_clear() {
    assert_eq!(podfit("violations", &[node("a", ""), hot_above_50(), reading("a", "50")]).code, 0);
    assert_eq!(podfit("violations", &[node("a", ""), hot_above_50()]).code, 3);
}

#[test]
fn a_snapshot_shows_the_plan_and_refuses_to_write() {
    let key = format!("{}lvl", super::OWN);
    let plan =
        json!([{"node": "a", "set": {&key: "hot"}, "remove": []}, {"node": "b", "set": {}, "remove": [key]}]);
    for (command, code) in [("enforce ops/p --dry-run", 0), ("enforce p --yes", 2)] {
        let run = podfit(&format!("{command} -o json"), &dump());
        assert_eq!((run.code, run.json()), (code, plan.clone()));
        assert!(run.stderr.contains("a snapshot is read-only"), "{run:?}");
    }
    assert_eq!(podfit("enforce p --dry-run --exclude a -o json", &dump()).json(), json!([plan[1]]));
}

#[test]
fn the_plan_warns_of_evictions_and_invalid_labels() {
    let rules = json!({"rules": [above("t", 50, &["ok=1", "not ok=1"])]});
    let dump = [node("a", ""), policy(json!({"deschedule": rules, "labeling": rules})), reading("a", "60")];
    let plan = podfit("enforce p --dry-run", &dump).stdout;
    for text in
        ["+ p=violating", "p/ok=1", "set off evictions", "TAS will rewrite", "invalid label \"not ok=1\""]
    {
        assert!(plan.contains(text), "{text} in {plan}");
    }
}

#[test]
fn mistakes_get_a_message_and_no_plan() {
    for (command, message) in [
        ("enforce ops/q", "there is no policy ops/q (found ops/p)"),
        ("enforce a/b/c", "write NAMESPACE/POLICY"),
        ("cleanup p --exclude z", "z, which is not a node"),
    ] {
        let run = podfit(command, &dump());
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(message), "{run:?}");
    }
}

#[test]
fn the_demo_shows_every_kind_of_violation() {
    let found = podfit("--demo violations -o json", &[]).json();
    let kinds: BTreeSet<_> =
        found.as_array().unwrap().iter().filter_map(|row| row["kind"].as_str()).collect();
    assert_eq!(kinds, ["exclusive-host", "host-constraint", "placement", "telemetry"].into());
}
