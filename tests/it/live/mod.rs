//! Live clusters: logging in, listing, limited rights and a failing server.

mod autoscalers;
mod listing;
mod login;
#[cfg(unix)]
mod queues;
mod recorded;
mod rights;
mod status;
#[cfg(unix)]
mod watching;

use std::path::Path;

use serde_json::{Value, json};

use crate::plane::{Plane, Run};

fn node(name: &str, cpu: u32) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": { "name": name, "labels": { "kubernetes.io/hostname": name } },
        "status": { "allocatable": { "cpu": cpu.to_string(), "memory": "64Gi", "pods": "5000" } },
    })
}

/// `key` is `NAMESPACE/NAME`. With an empty `node` the pod is pending.
fn pod(key: &str, cpu: &str, node: &str) -> Value {
    let (namespace, name) = key.split_once('/').unwrap();
    let container = json!({ "name": "main", "image": "app", "resources": { "requests": { "cpu": cpu } } });
    json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": { "namespace": namespace, "name": name },
        "spec": { "nodeName": node, "containers": [container] },
    })
}

const FULL: &str = "0/1 nodes are available: 1 Insufficient cpu.";

/// `shop/web` would fit the one node, but for a pod in another namespace.
fn crowd(plane: &Plane) {
    for object in [node("only", 4), pod("batch/hog", "3", "only"), pod("shop/web", "2", "")] {
        plane.put(&object);
    }
}

fn explain_web(plane: &Plane, kubeconfig: &Path, flags: &[&str]) -> Run {
    plane.podfit_with(kubeconfig, &[&["explain", "shop/web", "-o", "json"], flags].concat())
}

#[track_caller]
fn assert_sees_the_crowd(run: &Run) {
    assert_eq!((run.code, &run.json()["message"]), (1, &json!(FULL)), "{run:?}");
}

#[track_caller]
fn assert_error(run: &Run, parts: &[&str]) {
    assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{run:?}");
    assert!(parts.iter().all(|part| run.stderr.contains(part)), "{parts:?} in {run:?}");
    assert!(run.stderr.lines().count() <= 3, "{run:?}");
}
