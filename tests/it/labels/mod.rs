//! Violations and enforcement.

#[cfg(unix)]
mod keys;
mod offline;
mod server;

use serde_json::{Map, Value, json};

use crate::plane::{Plane, Proxy, Run};

const OWN: &str = "telemetry.aware.scheduling.p/";
const POLICY_PATH: &str = "/apis/telemetry.intel.com/v1alpha1/namespaces/ops/taspolicies/p";

fn rule(metric: &str, operator: &str, target: i64, labels: &[&str]) -> Value {
    json!({"metricname": metric, "operator": operator, "target": target, "labels": labels})
}

fn above(metric: &str, target: i64, labels: &[&str]) -> Value {
    rule(metric, "GreaterThan", target, labels)
}

fn policy(strategies: Value) -> Value {
    json!({
        "apiVersion": "telemetry.intel.com/v1alpha1", "kind": "TASPolicy",
        "metadata": {"namespace": "ops", "name": "p"}, "spec": {"strategies": strategies},
    })
}

fn hot_above_50() -> Value {
    policy(json!({"labeling": {"rules": [above("t", 50, &["lvl=hot"])]}}))
}

/// Labels from `a=1 ~b=2`, where `~` stands for the prefix of policy `p`.
fn labels(text: &str) -> Value {
    let pairs = text.split_whitespace().filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| (key.replace('~', OWN), json!(value))).collect::<Map<_, _>>().into()
}

fn node(name: &str, own: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels(own)}})
}

/// A real API server, behind a proxy that serves the metrics.
struct Site {
    proxy: Proxy,
    plane: Plane,
}

impl Site {
    fn with(nodes: &[(&str, &str)]) -> Self {
        let plane = Plane::start();
        nodes.iter().for_each(|(name, extra)| drop(plane.put(&node(name, extra))));
        plane.put(&hot_above_50());
        let proxy = plane.proxy();
        proxy.serve_metrics(json!({"t": nodes.iter().map(|(name, _)| (name.to_string(), json!("60"))).collect::<Map<_, _>>()}));
        Self { proxy, plane }
    }

    #[track_caller]
    fn run(&self, command: &str, code: i32) -> Run {
        let run = self.plane.podfit_with(&self.proxy.kubeconfig, &Vec::from_iter(command.split(' ')));
        assert_eq!(run.code, code, "{command}: {run:#?}");
        run
    }

    fn labels_of(&self, node: &str) -> Value {
        self.plane.get(&format!("/api/v1/nodes/{node}"))["metadata"]
            .get("labels")
            .cloned()
            .unwrap_or(json!({}))
    }

    fn label(&self, node: &str, own: &str) {
        self.plane.patch(&format!("/api/v1/nodes/{node}"), &json!({"metadata": {"labels": labels(own)}}));
    }

    fn patches(&self) -> usize {
        self.proxy.requests().iter().filter(|request| request.starts_with("PATCH")).count()
    }
}
