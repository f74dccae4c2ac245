//! Small clusters under the real controllers.

use serde_json::{Value, json};

use super::{REQUIRED, node, template, workload};
use crate::plane::Living;

/// Clears the cluster, and gives it a node of 4 CPU for each of these names. A name's first letter is its zone.
pub fn ground(cluster: &Living, nodes: &[&str]) {
    cluster.clear();
    cluster.apply(
        "
        {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
        ---
        {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: middle}, value: 10}
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: zonal}
        provisioner: example.com
        volumeBindingMode: WaitForFirstConsumer
        ",
    );
    nodes.iter().for_each(|name| drop(cluster.put(&node(name, &name[..1], "4"))));
}

/// Its pods leave a dead node at once. `spec` joins the workload's spec, and `pod` that of its pods.
pub fn app(kind: &str, name: &str, replicas: usize, cpu: &str, spec: &Value, pod: &Value) -> Value {
    let impatient = json!({"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0});
    let mut pod_spec = json!({"tolerations": [impatient]});
    json_patch::merge(&mut pod_spec, pod);
    let mut made = workload(kind, name, &template(name, cpu, &pod_spec));
    if kind != "DaemonSet" {
        made["spec"]["replicas"] = replicas.into();
    }
    json_patch::merge(&mut made["spec"], spec);
    made
}

pub fn deployment(name: &str, replicas: usize, cpu: &str, pod: &Value) -> Value {
    app("Deployment", name, replicas, cpu, &json!({}), pod)
}

pub fn with_disks(class: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": class, "resources": {"requests": {"storage": "1Gi"}}});
    json!({"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": spec}]})
}

pub fn apart(name: &str, key: &str) -> Value {
    let term = json!({"topologyKey": key, "labelSelector": {"matchLabels": {"app": name}}});
    json!({"affinity": {"podAntiAffinity": {REQUIRED: [term]}}})
}

pub fn rolling(surge: usize, unavailable: usize) -> Value {
    json!({"strategy": {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}})
}

/// Returns once the quota counts.
pub fn quota(cluster: &Living, hard: &Value) {
    cluster.put(&json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}, "spec": {"hard": hard}}));
    cluster.until("the quota", || {
        cluster.get("/api/v1/namespaces/default/resourcequotas/team")["status"]["used"].is_object()
    });
}

/// One after another, so that each finds the room that the earlier ones leave.
pub fn deploy(cluster: &Living, workloads: &[Value]) {
    for workload in workloads {
        cluster.put(workload);
        cluster.settle();
    }
}

/// Whether all the pods that it wants are ready, and of its present template.
pub fn is_whole(cluster: &Living, kind: &str, name: &str) -> bool {
    let found = cluster.get(&format!("/apis/apps/v1/namespaces/default/{}s/{name}", kind.to_lowercase()));
    let (status, wanted) = (&found["status"], found["spec"].get("replicas"));
    let counts = match wanted {
        Some(_) => ["replicas", "readyReplicas", "updatedReplicas"],
        None => ["desiredNumberScheduled", "numberReady", "updatedNumberScheduled"],
    };
    let wanted = wanted.unwrap_or(&status[counts[0]]);
    status["observedGeneration"] == found["metadata"]["generation"]
        && *wanted != 0
        && counts.iter().all(|count| status[count] == *wanted)
}
