//! A large cluster of full-sized objects: 30 running pods a node, and a pending pod for every fifth.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};

const CREATED: &str = "2026-02-01T09:30:00Z";
const PODS_PER_NODE: usize = 30;
const REPLICAS: usize = 25;
const PENDING_REPLICAS: usize = 10;
const NAMESPACES: usize = 100;
const HOSTNAME: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

/// A `List` as kubectl writes it, or without the indentation.
pub fn write(path: &Path, nodes: usize, is_indented: bool) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 20, File::create(path)?);
    out.write_all(b"{\"apiVersion\": \"v1\", \"items\": [\n")?;
    for (index, object) in objects(nodes).enumerate() {
        out.write_all(if index == 0 { b"" } else { b",\n" })?;
        if is_indented {
            let mut text = Vec::new();
            object.serialize(&mut serde_json::Serializer::with_formatter(
                &mut text,
                PrettyFormatter::with_indent(b"    "),
            ))?;
            out.write_all(textwrap::indent(&String::from_utf8_lossy(&text), "        ").as_bytes())?;
        } else {
            serde_json::to_writer(&mut out, &object)?;
        }
    }
    out.write_all(b"\n], \"kind\": \"List\"}\n")?;
    out.flush()
}

fn objects(nodes: usize) -> impl Iterator<Item = Value> {
    let running = (0..nodes * PODS_PER_NODE / REPLICAS).flat_map(move |app| {
        let (model, mut random) = (running(app), fastrand::Rng::with_seed(app as u64));
        // One replica in each 25th of the nodes, so that no two share one.
        let share = nodes / REPLICAS;
        (0..REPLICAS).map(move |replica| {
            let node = replica * share + random.usize(..share);
            placed(named(model.clone(), app * REPLICAS + replica), node, &mut random)
        })
    });
    let pending = (0..nodes / 5).map(|index| {
        let app = index / PENDING_REPLICAS;
        named(pod(app, "next", 15_400 + app), 1_000_000 + index)
    });
    let namespaces = (0..NAMESPACES).map(|index| {
        let name = format!("team-{index}");
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"kubernetes.io/metadata.name": name}}})
    });
    namespaces.chain((0..nodes).map(node)).chain(running).chain(pending)
}

fn node_name(index: usize) -> String {
    format!("node-{index:05}")
}

fn uid(seed: usize) -> String {
    let digits = format!("{:032x}", fastrand::Rng::with_seed(seed as u64).u128(..));
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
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
            ZONE: format!("zone-{}", index % 3),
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

/// Of every ten apps, the second has anti-affinity and the third has spread constraints.
fn pod(app: usize, revision: &str, millicores: usize) -> Value {
    let name = format!("app-{app}");
    let (siblings, memory) = (json!({"matchLabels": {"app": name}}), format!("{}Mi", 256 << (app % 4)));
    let probe = json!({
        "httpGet": {"path": "/ready", "port": 8080, "scheme": "HTTP"},
        "failureThreshold": 3, "periodSeconds": 10, "successThreshold": 1, "timeoutSeconds": 1,
    });
    let setting =
        |index| json!({"name": format!("OPTION_{index}"), "value": format!("value-{index}-of-{name}")});
    let grace =
        |key| json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
    let spread = |key, when| json!({"maxSkew": 2, "topologyKey": key, "whenUnsatisfiable": when, "labelSelector": siblings});
    let mut pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "generateName": format!("{name}-{revision}-"),
            "namespace": format!("team-{}", app % NAMESPACES),
            "creationTimestamp": CREATED,
            "labels": {"app": name, "app.kubernetes.io/managed-by": "Helm", "pod-template-hash": revision},
            "annotations": {"checksum/settings": format!("{app:064x}"), "prometheus.io/port": "9090"},
            "ownerReferences": [{
                "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{name}-{revision}"),
                "uid": uid(app << 32), "controller": true,
            }],
        },
        "spec": {
            "containers": [{
                "name": "main",
                "image": format!("example.com/{name}:1"),
                "imagePullPolicy": "IfNotPresent",
                "env": (0..12).map(setting).collect::<Vec<_>>(),
                "ports": [{"name": "web", "containerPort": 8080, "protocol": "TCP"}],
                "resources": {"requests": {"cpu": format!("{millicores}m"), "memory": memory}, "limits": {"memory": memory}},
                "livenessProbe": probe,
                "readinessProbe": probe,
                "volumeMounts": [{"name": "token", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "readOnly": true}],
            }],
            "priority": 0,
            "restartPolicy": "Always",
            "schedulerName": "default-scheduler",
            "serviceAccountName": "default",
            "tolerations": [grace("node.kubernetes.io/not-ready"), grace("node.kubernetes.io/unreachable")],
            "volumes": [{"name": "token", "projected": {"defaultMode": 420, "sources": [
                {"serviceAccountToken": {"path": "token", "expirationSeconds": 3607}},
                {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
            ]}}],
        },
        "status": {"phase": "Pending"},
    });
    let spec = &mut pod["spec"];
    match app % 10 {
        1 => {
            let term = json!({"labelSelector": siblings, "topologyKey": HOSTNAME});
            spec["affinity"] =
                json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
        }
        2 => {
            spec["topologySpreadConstraints"] =
                json!([spread(ZONE, "DoNotSchedule"), spread(HOSTNAME, "ScheduleAnyway")])
        }
        _ => {}
    }
    pod
}

fn running(app: usize) -> Value {
    let mut pod = pod(app, "live", 100 + app % 5 * 100);
    let conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];
    pod["status"] = json!({
        "phase": "Running",
        "qosClass": "Burstable",
        "startTime": CREATED,
        "podIP": "10.20.30.40",
        "conditions": conditions.map(|kind| json!({"type": kind, "status": "True", "lastTransitionTime": CREATED})),
        "containerStatuses": [{
            "name": "main", "ready": true, "started": true, "restartCount": 0,
            "state": {"running": {"startedAt": CREATED}},
            "image": format!("example.com/app-{app}:1"),
            "imageID": format!("sha256:{app:064x}"),
            "containerID": format!("containerd://{app:064x}"),
        }],
    });
    pod
}

/// With all that differs between real replicas.
fn placed(mut pod: Value, node: usize, random: &mut fastrand::Rng) -> Value {
    let time = json!(format!("2026-02-01T09:{:02}:{:02}Z", random.u8(..60), random.u8(..60)));
    let token = json!(format!("kube-api-access-{:05x}", random.u32(..1 << 20)));
    pod["metadata"]["creationTimestamp"] = time.clone();
    pod["metadata"]["resourceVersion"] = random.u32(..).to_string().into();
    let spec = &mut pod["spec"];
    spec["nodeName"] = node_name(node).into();
    spec["volumes"][0]["name"] = token.clone();
    spec["containers"][0]["volumeMounts"][0]["name"] = token;
    let status = &mut pod["status"];
    status["podIP"] = format!("10.{}.{}.{}", node / 256, node % 256, random.u8(..)).into();
    for condition in status["conditions"].as_array_mut().into_iter().flatten() {
        condition["lastTransitionTime"] = time.clone();
    }
    let container = &mut status["containerStatuses"][0];
    container["containerID"] = format!("containerd://{:064x}", random.u128(..)).into();
    container["state"]["running"]["startedAt"] = time.clone();
    status["startTime"] = time;
    pod
}

fn named(mut pod: Value, serial: usize) -> Value {
    let metadata = &mut pod["metadata"];
    metadata["name"] = format!("{}{serial:07}", metadata["generateName"].as_str().unwrap_or_default()).into();
    metadata["uid"] = uid(serial).into();
    pod
}
