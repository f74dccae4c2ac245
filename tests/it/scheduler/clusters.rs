//! Random clusters: nodes, admission objects, storage, devices and running pods.

use serde_json::{Value, json};

use super::dice::Dice;
use super::pods::{self, HOST, NAMESPACES, ROLES, ZONE, ZONES};

const DRIVER: &str = "block.vendor.test";
pub const CLAIMS: usize = 14;
pub const DEVICE_CLAIMS: usize = 8;

pub struct Cluster {
    pub objects: Vec<Value>,
    pub nodes: Vec<String>,
    /// It is nominated for a node, and can never be placed.
    pub nominee: Value,
}

pub fn object(api_version: &str, kind: &str, name: &str, fields: Value) -> Value {
    let mut object = json!({ "apiVersion": api_version, "kind": kind, "metadata": { "name": name } });
    json_patch::merge(&mut object, &fields);
    object
}

/// Claims all live in the first namespace.
pub fn local(api_version: &str, kind: &str, name: &str, fields: Value) -> Value {
    let mut object = object(api_version, kind, name, fields);
    object["metadata"]["namespace"] = NAMESPACES[0].into();
    object
}

pub fn having(key: &str, value: &str) -> Value {
    json!({ "nodeSelectorTerms": [{ "matchExpressions": [{ "key": key, "operator": "In", "values": [value] }] }] })
}

pub fn random(dice: &mut Dice) -> Cluster {
    let nodes: Vec<_> = (0..5 + dice.up_to(8)).map(|index| format!("n{index}")).collect();
    let mut objects = fixtures();
    for name in &nodes {
        objects.extend(node(dice, name));
    }
    for index in 0..CLAIMS {
        objects.extend(claim(dice, &nodes, index));
    }
    objects.extend((0..DEVICE_CLAIMS).map(|index| device_claim(dice, &nodes, index)));
    let nominee = local(
        "v1",
        "Pod",
        "nominee",
        json!({
            "metadata": { "labels": { "role": ROLES[0] } },
            "spec": {
                "priorityClassName": "meek", "nodeSelector": { "no": "such" },
                "containers": [{
                    "name": "main", "image": "any", "ports": [{ "containerPort": 53, "hostPort": 53 }],
                    "resources": { "requests": { "cpu": "2" } },
                }],
            },
            "status": { "nominatedNodeName": dice.pick(&nodes) },
        }),
    );
    let mut cluster = Cluster { objects, nodes, nominee };
    for index in 0..cluster.nodes.len() * 3 {
        let pod = pods::running(dice, &cluster, index);
        cluster.objects.push(pod);
    }
    cluster.objects.push(cluster.nominee.clone());
    cluster
}

fn fixtures() -> Vec<Value> {
    let storage = |name, mut fields: Value| {
        json_patch::merge(&mut fields, &json!({ "volumeBindingMode": "WaitForFirstConsumer" }));
        object("storage.k8s.io/v1", "StorageClass", name, fields)
    };
    let priority = |name, fields| object("scheduling.k8s.io/v1", "PriorityClass", name, fields);
    let limits =
        json!([{ "type": "Container", "defaultRequest": { "cpu": "350m" }, "default": { "memory": "3Gi" } }]);
    vec![
        object("v1", "Namespace", NAMESPACES[0], json!({ "metadata": { "labels": { "stage": "live" } } })),
        object("v1", "Namespace", NAMESPACES[1], json!({})),
        object(
            "v1",
            "LimitRange",
            "defaults",
            json!({ "metadata": { "namespace": NAMESPACES[1] }, "spec": { "limits": limits } }),
        ),
        priority("usual", json!({ "value": 50, "globalDefault": true })),
        priority("better", json!({ "value": 70 })),
        priority("meek", json!({ "value": 60, "preemptionPolicy": "Never" })),
        priority("urgent", json!({ "value": 500 })),
        object(
            "node.k8s.io/v1",
            "RuntimeClass",
            "boxed",
            json!({
                "handler": "boxed", "overhead": { "podFixed": { "cpu": "333m", "memory": "100M" } },
                "scheduling": { "nodeSelector": { "boxed": "yes" }, "tolerations": [{ "key": "reserved", "operator": "Exists" }] },
            }),
        ),
        local(
            "v1",
            "Service",
            "front",
            json!({ "spec": { "clusterIP": "None", "selector": { "role": ROLES[0] } } }),
        ),
        local(
            "v1",
            "Service",
            "stable",
            json!({ "spec": { "clusterIP": "None", "selector": { "track": "stable" } } }),
        ),
        local(
            "policy/v1",
            "PodDisruptionBudget",
            "stable",
            json!({
                "spec": { "maxUnavailable": 1, "selector": { "matchLabels": { "track": "stable" } } },
                "status": { "disruptionsAllowed": 1 },
            }),
        ),
        storage("measured", json!({ "provisioner": DRIVER })),
        storage("static", json!({ "provisioner": "kubernetes.io/no-provisioner" })),
        storage(
            "zoned",
            json!({
                "provisioner": "other.vendor.test",
                "allowedTopologies": [{ "matchLabelExpressions": [{ "key": ZONE, "values": [ZONES[0]] }] }],
            }),
        ),
        object("storage.k8s.io/v1", "CSIDriver", DRIVER, json!({ "spec": { "storageCapacity": true } })),
        object(
            "resource.k8s.io/v1",
            "DeviceClass",
            "card",
            json!({
                "spec": { "selectors": [{ "cel": { "expression": "device.driver == 'card.vendor.test'" } }] },
            }),
        ),
    ]
}

fn node(dice: &mut Dice, name: &str) -> Vec<Value> {
    let room = json!({
        "cpu": dice.pick(&["3", "5500m", "12"]), "memory": dice.pick(&["9G", "16Gi", "30000000Ki"]),
        "pods": dice.pick(&["4", "60", "60", "60"]), "ephemeral-storage": "50G", "vendor.test/fpga": dice.pick(&["0", "2"]),
    });
    let mut node = object(
        "v1",
        "Node",
        name,
        json!({
            "metadata": { "labels": { HOST: name, "tier": dice.pick(&["gold", "tin"]) } },
            "status": { "capacity": room, "allocatable": room },
        }),
    );
    dice.sometimes(90, &mut node, |dice| json!({ "metadata": { "labels": { ZONE: dice.pick(&ZONES) } } }));
    dice.sometimes(
        85,
        &mut node,
        |dice| json!({ "metadata": { "labels": { "rack": dice.up_to(4).to_string() } } }),
    );
    dice.sometimes(50, &mut node, |_| json!({ "metadata": { "labels": { "boxed": "yes" } } }));
    dice.sometimes(8, &mut node, |_| json!({ "spec": { "unschedulable": true } }));
    dice.sometimes(35, &mut node, |dice| {
        let effect = dice.pick(&["NoSchedule", "NoExecute", "PreferNoSchedule", "PreferNoSchedule"]);
        json!({ "spec": { "taints": [{ "key": "reserved", "value": dice.pick(&["a", "b"]), "effect": effect }] } })
    });
    dice.sometimes(
        50,
        &mut node,
        |_| json!({ "status": { "images": [{ "names": ["heavy:latest"], "sizeBytes": 870_000_000 }] } }),
    );
    let cards = (0..dice.up_to(3)).map(|index| {
        let attributes = json!({ "bus": { "int": dice.up_to(1) }, "firmware": { "version": dice.pick(&["1.9.0", "1.10.2"]) } });
        json!({ "name": format!("card-{index}"), "attributes": attributes, "capacity": { "memory": { "value": dice.pick(&["8Gi", "32Gi"]) } } })
    });
    let pool = json!({ "name": name, "generation": 1, "resourceSliceCount": 1 });
    let slice = json!({ "driver": "card.vendor.test", "nodeName": name, "pool": pool, "devices": cards.collect::<Vec<_>>() });
    let drivers = json!([{ "name": DRIVER, "nodeID": name, "allocatable": { "count": 1 + dice.up_to(2) } }]);
    vec![
        node,
        object("resource.k8s.io/v1", "ResourceSlice", name, json!({ "spec": slice })),
        object("storage.k8s.io/v1", "CSINode", name, json!({ "spec": { "drivers": drivers } })),
        local(
            "storage.k8s.io/v1",
            "CSIStorageCapacity",
            name,
            json!({
                "storageClassName": "measured", "nodeTopology": { "matchLabels": { HOST: name } }, "capacity": dice.pick(&["3Gi", "90Gi"]),
            }),
        ),
        object(
            "v1",
            "PersistentVolume",
            &format!("static-{name}"),
            json!({
                "spec": {
                    "storageClassName": "static", "accessModes": ["ReadWriteOnce"], "capacity": { "storage": dice.pick(&["3Gi", "9Gi"]) },
                    "local": { "path": "/disk" }, "nodeAffinity": { "required": having(HOST, name) },
                },
                "status": { "phase": "Available" },
            }),
        ),
    ]
}

/// Those with an even index are bound.
fn claim(dice: &mut Dice, nodes: &[String], index: usize) -> Vec<Value> {
    let name = format!("claim-{index}");
    let mode = if index % 4 == 2 { "ReadWriteOncePod" } else { "ReadWriteOnce" };
    let class = if index.is_multiple_of(2) {
        "measured"
    } else {
        dice.pick(&["measured", "static", "static", "zoned", ""])
    };
    let spec = json!({ "storageClassName": class, "accessModes": [mode], "resources": { "requests": { "storage": dice.pick(&["2Gi", "8Gi"]) } } });
    let mut claim = local("v1", "PersistentVolumeClaim", &name, json!({ "spec": spec }));
    if index % 2 == 1 {
        return vec![claim];
    }
    let bound = json!({ "metadata": { "annotations": { "pv.kubernetes.io/bind-completed": "yes" } }, "spec": { "volumeName": name } });
    json_patch::merge(&mut claim, &bound);
    let mut volume = object(
        "v1",
        "PersistentVolume",
        &name,
        json!({
            "spec": {
                "storageClassName": class, "accessModes": [mode], "capacity": { "storage": "8Gi" },
                "csi": { "driver": DRIVER, "volumeHandle": name }, "claimRef": { "namespace": NAMESPACES[0], "name": name },
            },
        }),
    );
    dice.sometimes(
        40,
        &mut volume,
        |dice| json!({ "spec": { "nodeAffinity": { "required": having(ZONE, dice.pick(&ZONES)) } } }),
    );
    dice.sometimes(30, &mut volume, |_| json!({ "metadata": { "labels": { ZONE: ZONES[..2].join("__") } } }));
    let attachment = json!({ "attacher": DRIVER, "nodeName": dice.pick(nodes), "source": { "persistentVolumeName": name } });
    vec![claim, volume, object("storage.k8s.io/v1", "VolumeAttachment", &name, json!({ "spec": attachment }))]
}

/// The first is allocated.
fn device_claim(dice: &mut Dice, nodes: &[String], index: usize) -> Value {
    let ask = |dice: &mut Dice| {
        let mut ask = json!({ "deviceClassName": "card", "count": 1 + dice.up_to(1) });
        dice.sometimes(15, &mut ask, |_| json!({ "allocationMode": "All", "count": null }));
        dice.sometimes(60, &mut ask, |dice| {
            let expression = dice.pick(&[
                "device.capacity['card.vendor.test'].memory.isGreaterThan(quantity('10Gi'))",
                "device.attributes['card.vendor.test'].firmware.compareTo(semver('1.10.0')) > 0",
                "device.attributes['card.vendor.test'].bus == 0 && !has(device.attributes['other.test'].bus)",
            ]);
            json!({ "selectors": [{ "cel": { "expression": expression } }] })
        });
        ask
    };
    let named = |name: &str, mut ask: Value| {
        ask["name"] = name.into();
        ask
    };
    let mut requests = vec![json!({ "name": "first", "exactly": ask(dice) })];
    if dice.percent(30) {
        requests.push(json!({ "name": "second", "firstAvailable": [named("best", ask(dice)), named("next", ask(dice))] }));
    }
    let mut claim = local(
        "resource.k8s.io/v1",
        "ResourceClaim",
        &format!("cards-{index}"),
        json!({ "spec": { "devices": { "requests": requests } } }),
    );
    dice.sometimes(40, &mut claim, |_| json!({ "spec": { "devices": { "constraints": [{ "matchAttribute": "card.vendor.test/bus" }] } } }));
    if index == 0 {
        let node = dice.pick(nodes);
        let results =
            json!([{ "request": "first", "driver": "card.vendor.test", "pool": node, "device": "card-0" }]);
        claim["status"] = json!({
            "allocation": { "devices": { "results": results }, "nodeSelector": having(HOST, &node) },
            "reservedFor": [{ "resource": "pods", "name": "holder", "uid": "holder" }],
        });
    }
    claim
}
