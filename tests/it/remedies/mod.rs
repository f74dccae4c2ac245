//! Fixes, capacity and what-if, through the binary.

mod capacity;
mod commands;
mod cures;
mod estate;
mod forecasts;
mod offline;

use serde_json::{Value, json};

const HOST: &str = "kubernetes.io/hostname";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

fn node(name: &str, zone: &str, cpu: &str) -> Value {
    let room = json!({"cpu": cpu, "memory": "8Gi", "pods": "110"});
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": {HOST: name, "zone": zone}},
        "status": {"capacity": room, "allocatable": room},
    })
}

/// A pod template of the app `name`, with `more` merged into its spec.
fn template(name: &str, cpu: &str, more: &Value) -> Value {
    let mut spec =
        json!({"containers": [{"name": "c", "image": "app", "resources": {"requests": {"cpu": cpu}}}]});
    json_patch::merge(&mut spec, more);
    json!({"metadata": {"labels": {"app": name}}, "spec": spec})
}

fn workload(kind: &str, name: &str, template: &Value) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "namespace": "default"},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": template},
    })
}

/// As a controller would make it, if there is an `owner`.
fn pod(name: &str, template: &Value, owner: Option<&Value>) -> Value {
    let mut pod = template.clone();
    json_patch::merge(
        &mut pod,
        &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "default"}}),
    );
    if let Some(owner) = owner {
        pod["metadata"]["ownerReferences"] = owned_by(owner);
    }
    pod
}

fn owned_by(owner: &Value) -> Value {
    let (name, uid) = (&owner["metadata"]["name"], owner["metadata"]["uid"].as_str().unwrap_or("1"));
    json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "controller": true}])
}
