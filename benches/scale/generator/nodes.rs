//! Nodes, with their volume limits and their devices.

use serde_json::{Value, json};

use super::plan::NODES_PER_GPU_NODE;
use super::{CREATED, DISK_DRIVER, GPU_DRIVER, HOSTNAME, ZONE, node_name, object, uid, zone};

pub fn with_drivers(index: usize) -> Vec<Value> {
    let name = node_name(index);
    let drivers = json!({"spec": {"drivers": [{"name": DISK_DRIVER, "allocatable": {"count": 25}, "topologyKeys": [ZONE]}]}});
    let card = |number| json!({"name": format!("gpu-{number}"), "capacity": {"memory": {"value": "80Gi"}}, "attributes": {"index": {"int": number}}});
    let pool = json!({"name": name, "generation": 1, "resourceSliceCount": 1});
    let cards = json!({"spec": {"driver": GPU_DRIVER, "nodeName": name, "pool": pool, "devices": (0..8).map(card).collect::<Vec<_>>()}});
    let slice = (index % NODES_PER_GPU_NODE == 1)
        .then(|| object("resource.k8s.io/v1", "ResourceSlice", "", &name, cards));
    [node(index), object("storage.k8s.io/v1", "CSINode", "", &name, drivers)]
        .into_iter()
        .chain(slice)
        .collect()
}

fn node(index: usize) -> Value {
    let name = node_name(index);
    let room = json!({"cpu": "15900m", "memory": "61Gi", "pods": "110", "ephemeral-storage": "190Gi"});
    let condition = |(kind, status)| json!({"type": kind, "status": status, "reason": "KubeletSays", "lastHeartbeatTime": CREATED, "lastTransitionTime": CREATED});
    let conditions =
        [("MemoryPressure", "False"), ("DiskPressure", "False"), ("PIDPressure", "False"), ("Ready", "True")];
    let image = |app: usize| {
        let names = [format!("example.com/app-{app}@sha256:{app:064x}"), format!("example.com/app-{app}:1")];
        json!({"names": names, "sizeBytes": 30_000_000 + app % 40 * 10_000_000})
    };
    let taint = index
        .is_multiple_of(20)
        .then(|| json!({"key": "dedicated", "value": "batch", "effect": "NoSchedule"}));
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "uid": uid(usize::MAX - index), "creationTimestamp": CREATED, "labels": {
            HOSTNAME: name,
            ZONE: zone(index),
            "kubernetes.io/arch": "amd64",
            "kubernetes.io/os": "linux",
            "node.kubernetes.io/instance-type": "standard-16",
            "topology.kubernetes.io/region": "west",
            "pool": format!("pool-{}", index % 5),
            "rack": format!("rack-{}", index / 40),
        }},
        "spec": {"providerID": format!("example://{name}"), "taints": taint.as_slice()},
        "status": {
            "allocatable": room,
            "capacity": room,
            "conditions": conditions.map(condition),
            "images": (index..index + 25).map(image).collect::<Vec<_>>(),
        },
    })
}
