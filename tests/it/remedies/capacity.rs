//! `capacity` against the number of pods that kube-scheduler binds.

use serde_json::{Value, json};

use super::{HOST, REQUIRED, node, pod, template, workload};
use crate::plane::{Plane, wait_for};

const PODS: &str = "/api/v1/namespaces/default/pods";

/// Creates pods one at a time until the scheduler refuses one. Gives how many it bound, and its words.
fn fill(plane: &Plane, name: &str, template: &Value) -> (usize, String) {
    let refused = (0..100).find_map(|index| {
        plane.put(&pod(&format!("{name}-{index}"), template, None));
        wait_for("the scheduler's answer", || {
            let pod = plane.get(&format!("{PODS}/{name}-{index}"));
            let refusal =
                pod["status"]["conditions"][0]["message"].as_str().map(|text| (index, text.to_owned()));
            (pod["spec"]["nodeName"].is_string() || refusal.is_some()).then_some(refusal)
        })
    });
    refused.unwrap()
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn capacity_is_what_the_scheduler_binds() {
    let mut plane = Plane::start();
    for (name, zone, cpu) in
        [("n1", "a", "4"), ("n2", "a", "2500m"), ("n3", "a", "4"), ("n4", "b", "3"), ("n5", "c", "8")]
    {
        plane.put(&node(name, zone, cpu));
    }
    plane.put(&pod("resident", &template("resident", "700m", &json!({"nodeName": "n4"})), None));
    plane.start_scheduler("");
    let own = json!({"matchLabels": {"app": "web"}});
    let apart = |key| json!({"affinity": {"podAntiAffinity": {REQUIRED: [{"topologyKey": key, "labelSelector": own}]}}});
    let spread = |key, skew| {
        let rule = json!({"maxSkew": skew, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": own});
        json!({"topologySpreadConstraints": [rule]})
    };
    let port = json!({"containers": [{"name": "c", "image": "app", "ports": [{"containerPort": 80, "hostPort": 80}]}]});
    for (name, more, expected) in [
        ("resources", json!({}), 20),
        ("port", port, 5),
        ("apart-by-node", apart(HOST), 5),
        ("apart-by-zone", apart("zone"), 3),
        ("spread-by-zone", spread("zone", 2), 10),
        ("spread-by-node", spread(HOST, 1), 13),
    ] {
        let template = template("web", "1", &more);
        let manifest = plane.write("web.json", &workload("Deployment", "web", &template).to_string());
        let said = plane.podfit(&["capacity", "-o", "json", "-f", manifest.to_str().unwrap()]).json();
        let (bound, refusal) = fill(&plane, name, &template);
        assert_eq!((&said["replicas"], bound), (&json!(bound), expected), "{name}");
        if name != "spread-by-zone" {
            assert!(refusal.starts_with(said["message"].as_str().unwrap()), "{name}: {refusal} / {said}");
        }
        (0..=bound).rev().for_each(|index| plane.delete(&format!("{PODS}/{name}-{index}")));
    }
}
