//! A pod that follows its replicas must read as it does alone.

use serde_json::{Value, json};

use super::Place;
use super::pattern::Pattern;
use super::piece::{EarlierPods, Piece, Syntax};
use super::thinning::thinned;
use crate::cluster::codec::Slim;
use crate::cluster::{Kind, Object, Pod, Role};

fn replica(number: usize) -> Value {
    let (time, token) = (format!("2026-01-0{number}T00:00:00Z"), format!("token-{number}"));
    let container = json!({
        "name": "main", "ready": true, "restartCount": number * 7, "containerID": token, "imageID": token,
        "lastState": {"terminated": {"exitCode": number}}, "volumeMounts": [{"name": token}],
        "state": {"running": {"startedAt": time}}, "resources": {"requests": {"cpu": "1"}},
    });
    json!({
        "metadata": {
            "name": format!("web-{number}"), "namespace": "shop", "uid": token, "resourceVersion": token,
            "creationTimestamp": time, "deletionTimestamp": time, "labels": {"app": "web"},
            "annotations": {"cni/address": token, "scheduler.cozystack.io/scheduling-class": "gold"},
        },
        "spec": {
            "nodeName": format!("node-{number}"),
            "containers": [{"name": "main", "volumeMounts": [{"name": token}]}],
            "volumes": [{"name": token, "projected": {}}, {"name": "data", "ephemeral": {}}],
        },
        "status": {
            "startTime": time, "podIP": token, "phase": "Running",
            "containerStatuses": [container], "initContainerStatuses": [container],
            "conditions": [
                {"type": "PodScheduled", "status": "True", "lastTransitionTime": time},
                {"type": "Ready", "status": "True", "lastTransitionTime": time},
                {"type": "Initialized", "status": "False", "lastTransitionTime": time},
            ],
        },
    })
}

fn pointers(value: &Value, at: String) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (key.replace('/', "~1"), child)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, child)| (index.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    inner
        .into_iter()
        .flat_map(|(step, child)| pointers(child, format!("{at}/{step}")))
        .chain([at.clone()])
        .collect()
}

fn yaml(pod: &Value) -> String {
    serde_saphyr::to_string(pod).unwrap()
}

fn read(text: &str, syntax: Syntax, earlier: &mut EarlierPods) -> Option<Object> {
    Piece::new(text.into(), syntax, Place::file("pods")).object(Kind::Pod, earlier).ok()
}

/// Gives whether the second is valid.
#[track_caller]
fn assert_reads_as_alone(first: &str, second: &str, syntax: Syntax) -> bool {
    let Some(alone) = read(second, syntax, &mut EarlierPods::default()) else { return false };
    let mut earlier = EarlierPods::default();
    read(first, syntax, &mut earlier);
    assert_eq!(read(second, syntax, &mut earlier), Some(alone), "{first}\n{second}");
    true
}

#[test]
fn a_second_replica_is_not_parsed() {
    for write in [Value::to_string, |pod: &Value| format!("{pod:#}")] {
        let mut pattern = Pattern::default();
        pattern.decode(&write(&replica(1))).unwrap();
        assert_eq!(pattern.copy(&write(&replica(2))), serde_json::from_value(replica(2)).ok());
    }
    let [first, second] = [1, 2].map(|number| thinned(&yaml(&replica(number)), Pod::EXPECTS, Role::POD));
    assert_eq!(first.outline().common, second.outline().common, "{}{}", first.text, second.text);
}

#[test]
fn no_change_to_any_value_reads_otherwise_after_a_replica() {
    let others = [
        json!("2027-01-01T00:00:00Z"),
        json!("False"),
        json!(""),
        json!("a\"b"),
        json!(false),
        json!(null),
        json!({"waiting": {"reason": "x"}}),
    ];
    let mut valid = 0;
    for pointer in pointers(&replica(1), String::new()) {
        for other in &others {
            let [[plain_first, first], [plain_second, second]] = [1, 2].map(|number| {
                let mut changed = replica(number);
                *changed.pointer_mut(&pointer).unwrap() = other.clone();
                [replica(number), changed]
            });
            for (first, second) in [(&plain_first, &second), (&first, &plain_second), (&first, &second)] {
                assert_reads_as_alone(&first.to_string(), &second.to_string(), Syntax::Json);
                valid += usize::from(assert_reads_as_alone(&yaml(first), &yaml(second), Syntax::Yaml));
            }
        }
    }
    assert!(valid > 500, "{valid}");
}

#[test]
fn a_name_in_yaml_reads_as_the_parser_reads_it() {
    let pod = |name| format!("metadata:\n  name: {name}\nspec:\n  nodeName: {name}\n");
    for name in
        ["007", "1e3", "0x1F", "1_0", "no", "true", "Null", "~", "a:b", "a # b", "'a'", "a\n    b", "&x a"]
    {
        assert!(assert_reads_as_alone(&pod("first"), &pod(name), Syntax::Yaml), "{name}");
        assert!(assert_reads_as_alone(&pod(name), &pod("second"), Syntax::Yaml), "{name}");
    }
}
