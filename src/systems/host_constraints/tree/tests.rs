use proptest::prelude::*;
use serde_json::{Value, json};

use super::Constraint::{And, Or};
use super::HostPass::{Match, Mismatch, NotApplicable};
use super::job::Task;
use super::*;
use crate::systems::host_constraints::words;
use crate::testing::cluster;
use crate::words::render;

/// Reads `disk=ssd == 1`.
fn leaf(among: Among, text: &str) -> Constraint {
    let [pair, sign, number] = text.split(' ').collect::<Vec<_>>()[..] else { panic!("{text}") };
    let (key, value) = pair.split_once('=').unwrap();
    let condition = match sign {
        "<" => Condition::LessThan,
        ">" => Condition::GreaterThan,
        _ => Condition::Equal,
    };
    let requirement = number.parse().unwrap();
    Constraint::Label(Leaf { among, key: key.into(), value: value.into(), condition, requirement })
}

fn host(text: &str) -> Constraint {
    leaf(Among::HostLabels, text)
}

fn pods(text: &str) -> Constraint {
    leaf(Among::PodLabels, text)
}

/// On node `n1`, which has these labels and one pod for each app.
fn judged(constraint: &Constraint, labels: &str, apps: &[&str]) -> Judgement {
    let mut yaml = format!("{{kind: Node, metadata: {{name: n1, labels: {{{labels}}}}}}}");
    for (index, app) in apps.iter().enumerate() {
        let metadata = format!("{{name: p{index}, labels: {{app: {app}}}}}");
        yaml += &format!("\n---\n{{kind: Pod, metadata: {metadata}, spec: {{nodeName: n1}}}}");
    }
    let cluster = cluster(&yaml);
    let node = cluster.nodes().find("n1").unwrap();
    let judgement = constraint.judge(&node.node, node.pods.iter());
    assert_eq!(constraint.admits(&node.node, node.pods.iter()), judgement.refusal.is_none());
    judgement
}

#[test]
fn a_node_must_pass_exclusivity_the_host_pass_and_the_full_pass() {
    let (by_host, by_full) = (Some(FailedStep::HostPass), Some(FailedStep::FullPass));
    let ssd_and_cache = vec![host("disk=ssd == 1"), pods("app=cache > 0")];
    let (not_ml, ml) = (host("peloton/exclusive=ml < 1"), "zone: b, peloton/exclusive: ml");
    for (constraint, labels, apps, host_pass, refusal) in [
        (host("zone=b == 0"), "zone: b", &[][..], Mismatch, &by_host),
        (host("zone=b == 0"), "zone: c", &[], Match, &None),
        (host("cores=8 > 0"), "cores: '8'", &[], Match, &None),
        (host("cores=8 > 0"), "cores: '8.000000'", &[], Mismatch, &by_host),
        (host("hostname=n1 == 1"), "", &[], Match, &None),
        (host("hostname=n1 == 1"), "hostname: n1", &[], Mismatch, &by_host),
        (pods("app=db < 3"), "", &["db", "db", "web"], NotApplicable, &None),
        (pods("app=db < 3"), "", &["db", "db", "db"], NotApplicable, &by_full),
        (And(ssd_and_cache.clone()), "disk: ssd", &[], Match, &by_full),
        (And(ssd_and_cache.clone()), "disk: ssd", &["cache"], Match, &None),
        (Or(ssd_and_cache), "disk: hdd", &["cache"], Mismatch, &by_host),
        (And(vec![host("a=b == 0"), host("a=b == 1")]), "", &[], Mismatch, &by_host),
        (Or(vec![host("a=b == 1"), host("a=b == 0")]), "", &[], Match, &None),
        (And(vec![]), "", &[], NotApplicable, &None),
        (Or(vec![]), "", &[], NotApplicable, &by_full),
        (host("zone=b == 1"), ml, &[], Match, &Some(FailedStep::Exclusive("ml".into()))),
        (pods("peloton/exclusive=ml < 1"), ml, &[], NotApplicable, &Some(FailedStep::Exclusive("ml".into()))),
        (not_ml.clone(), ml, &[], Mismatch, &by_host),
        (not_ml.clone(), "peloton/exclusive: db", &[], Match, &None),
        (not_ml, "", &[], Match, &None),
    ] {
        let judgement = judged(&constraint, labels, apps);
        assert_eq!(
            (judgement.tree.host_pass, &judgement.refusal),
            (host_pass, refusal),
            "{constraint:?} {labels}"
        );
        assert_eq!(Constraint::parse(&constraint.to_annotation()), Ok(Some(constraint)));
    }
}

#[test]
fn the_two_quirks_are_pointed_out() {
    let on_db = |constraint| judged(&constraint, "peloton/exclusive: db", &[]).loosely_admitted;
    assert_eq!(on_db(host("peloton/exclusive=ml < 1")), Some("db".into()));
    assert_eq!(on_db(Or(vec![host("peloton/exclusive=ml == 1"), host("a=b == 0")])), Some("db".into()));
    assert_eq!(on_db(host("peloton/exclusive=db == 1")), None);

    let judgement = judged(&Or(vec![host("disk=ssd == 1"), pods("app=cache > 0")]), "", &["cache"]);
    assert_eq!(
        render::text(&words::tree(&judgement), 100),
        [
            "✗ or: 1 of 2 hold, mismatch on host labels, which are judged first",
            "  ✗ host has disk=ssd: count 0, mismatch",
            "  ✓ a pod with app=cache: count 1, match (host pass: not applicable)",
        ]
    );
}

#[test]
fn every_spelling_gives_the_same_tree() {
    for text in [
        "{type: 1, orconstraint: null, labelconstraint: {kind: 2, condition: 2, label: {key: ok, value: yes}}}",
        "\u{feff}constraint:\r\n  type: LABEL_CONSTRAINT\r\n  labelConstraint: \
         {kind: HOST, condition: CONDITION_EQUAL, requirement: '0', label: {key: ok, value: 'yes'}}\r\n",
        r#"{"type": "CONSTRAINT_TYPE_LABEL", "label_constraint": {"kind": "LABEL_CONSTRAINT_KIND_HOST",
            "condition": "LABEL_CONSTRAINT_CONDITION_EQUAL", "label": {"key": "ok", "value": "yes"}}}"#,
    ] {
        assert_eq!(Constraint::parse(text), Ok(Some(host("ok=yes == 0"))), "{text}");
    }
    let truth = json!({"type": 1, "labelconstraint": {"kind": 2, "condition": 2, "label": {"key": "ok", "value": true}}});
    assert_eq!(Constraint::parse(&truth.to_string()), Ok(Some(host("ok=true == 0"))));
    assert_eq!(Constraint::from_value(&truth).unwrap_err().path, "labelconstraint.label.value");
    for text in ["", "null", "constraint: null"] {
        assert_eq!(Constraint::parse(text), Ok(None), "{text}");
    }
}

#[test]
fn an_invalid_tree_names_its_field() {
    let deep = (0..16).fold(And(vec![]), |inner, _| And(vec![inner])).to_annotation();
    for (text, expected) in [
        ("{}", "type: unknown enum value for Constraint.Type"),
        ("{type: 1}", "labelconstraint: missing"),
        ("{type: 1, labelconstraint: {condition: 1}}", "labelconstraint.kind: unknown enum value"),
        (
            "{type: 3, orConstraint: {constraints: [{type: 2}, {type: 1, labelConstraint: {kind: 1, condition: 9}}]}}",
            "orConstraint.constraints[1].labelConstraint.condition: unknown enum value for LabelConstraint.Condition",
        ),
        (
            "{type: 1, labelconstraint: {kind: 1, condition: 1, requirement: -1}}",
            "requirement: expected a whole",
        ),
        (
            "{type: 1, labelconstraint: {kind: 1, condition: 1, label: {value: 8.000000}}}",
            "value: put it in quotes",
        ),
        ("{type: 2, Type: 3}", "are the same field"),
        ("[1]", "expected a mapping"),
        ("{type: ", "not JSON or YAML"),
        (&deep, "more than 16 levels"),
    ] {
        let error = Constraint::parse(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn a_job_becomes_its_default_task_and_the_instances_that_differ() {
    let tree = |constraint: &Constraint| serde_json::from_str::<Value>(&constraint.to_annotation()).unwrap();
    let (spread, pinned) = (pods("app=db < 1"), host("hostname=n1 == 1"));
    let labels = json!([{"key": "app", "value": "db"}]);
    let resource = json!({"cpuLimit": 0.1, "memlimitmb": 2.0, "disk_limit_mb": 10});
    let instances = json!({"1": {"constraint": tree(&pinned)}, "2": {"name": "x"}, "7": {"labels": []}});
    let with_disk =
        cluster("{kind: Node, metadata: {name: a}, status: {allocatable: {ephemeral-storage: 1Gi}}}");
    for job in [
        json!({"name": "db", "instancecount": 4, "labels": [{"key": "job", "value": "x"}], "instanceconfig": instances,
               "defaultconfig": {"labels": labels, "resource": resource, "constraint": tree(&spread)}}),
        json!({"name": "db", "instance_count": 4, "instanceSpec": instances,
               "defaultSpec": {"labels": labels, "containers": [{"resource": resource}], "constraint": tree(&spread)}}),
    ] {
        assert!(is_job(&job));
        let task = |name: &str, constraint: &Constraint, instances| {
            let requests = json!({"cpu": "100m", "memory": "2Mi", "ephemeral-storage": "10Mi"});
            let annotations = json!({CONSTRAINT_ANNOTATION: constraint.to_annotation()});
            let manifest = json!({
                "metadata": {"name": name, "labels": {"app": "db"}, "annotations": annotations},
                "spec": {"containers": [{"name": "task-0", "resources": {"requests": requests, "limits": requests}}]},
            });
            Task { manifest: serde_json::from_value(manifest).unwrap(), instances }
        };
        assert_eq!(tasks_of(&job, &with_disk), Ok(vec![task("db", &spread, 3), task("db-1", &pinned, 1)]));
    }
    let broken = json!({"defaultconfig": {"constraint": {}}});
    assert_eq!(tasks_of(&broken, &with_disk).unwrap_err().path, "defaultconfig.constraint.type");
    assert!(!is_job(&json!({"kind": "Job", "spec": {}})));
}

fn trees() -> impl Strategy<Value = Constraint> {
    let leaves = (any::<bool>(), "app=[ab] (<|>|==) [0-2]")
        .prop_map(|(on_host, text)| if on_host { host(&text) } else { pods(&text) });
    leaves.prop_recursive(3, 12, 3, |inner| {
        (any::<bool>(), prop::collection::vec(inner, 1..4))
            .prop_map(|(all, children)| if all { And(children) } else { Or(children) })
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(128))]

    #[test]
    fn a_refusal_always_has_a_leaf_to_blame(tree in trees()) {
        let judgement = judged(&tree, "app: a", &["a", "b", "b"]);
        let failed = judgement.failed_leaves();
        prop_assert_eq!(judgement.refusal.is_some(), !failed.is_empty());
        prop_assert!(failed.iter().all(|(leaf, count)| !leaf.accepts(*count)));
    }
}
