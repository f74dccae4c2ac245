//! Pods as their controllers and kubelets leave them.

use serde_json::{Value, json};

use super::plan::{App, Kind, Rule};
use super::{CREATED, HOSTNAME, ZONE, node_name, uid};

pub const REVISION: &str = "7c9d5f6b48";

pub fn template(app: &App) -> Value {
    let name = &app.name;
    let (siblings, memory) =
        (json!({"matchLabels": {"app": name}}), format!("{}Mi", 256 << (app.number % 4)));
    let probe = json!({
        "httpGet": {"path": "/ready", "port": 8080, "scheme": "HTTP"},
        "failureThreshold": 3, "periodSeconds": 10, "successThreshold": 1, "timeoutSeconds": 1,
    });
    let setting =
        |index| json!({"name": format!("OPTION_{index}"), "value": format!("value-{index}-of-{name}")});
    let grace =
        |key| json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
    let spread = |key, when| json!({"maxSkew": 2, "topologyKey": key, "whenUnsatisfiable": when, "labelSelector": siblings});
    let mut spec = json!({
        "containers": [{
            "name": "main",
            "image": format!("example.com/{name}:1"),
            "imagePullPolicy": "IfNotPresent",
            "env": (0..12).map(setting).collect::<Vec<_>>(),
            "ports": [{"name": "web", "containerPort": 8080, "protocol": "TCP"}],
            "resources": {"requests": {"cpu": format!("{}m", app.millicores), "memory": memory}, "limits": {"memory": memory}},
            "livenessProbe": probe,
            "readinessProbe": probe,
            "volumeMounts": [{"name": "token", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "readOnly": true}],
        }],
        "priority": app.priority * 100, "priorityClassName": format!("level-{}", app.priority),
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "serviceAccountName": "default",
        "tolerations": [grace("node.kubernetes.io/not-ready"), grace("node.kubernetes.io/unreachable")],
        "volumes": [{"name": "token", "projected": {"defaultMode": 420, "sources": [
            {"serviceAccountToken": {"path": "token", "expirationSeconds": 3607}},
            {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        ]}}],
    });
    match app.rule {
        Rule::AntiAffinity => {
            let term = json!({"labelSelector": siblings, "topologyKey": HOSTNAME});
            spec["affinity"] =
                json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
        }
        Rule::Spread => {
            spec["topologySpreadConstraints"] =
                json!([spread(ZONE, "DoNotSchedule"), spread(HOSTNAME, "ScheduleAnyway")])
        }
        Rule::None => {}
    }
    if app.kind == Kind::DaemonSet {
        spec["tolerations"] = json!([{"operator": "Exists"}]);
    }
    if app.has_gpu {
        spec["resourceClaims"] = json!([{"name": "gpu", "resourceClaimName": name}]);
    }
    let labels = json!({"app": name, "app.kubernetes.io/managed-by": "Helm"});
    let annotations =
        json!({"checksum/settings": format!("{:064x}", app.number), "prometheus.io/port": "9090"});
    json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": spec})
}

pub fn owner(api_version: &str, kind: &str, name: &str, app: &App) -> Value {
    json!([{"apiVersion": api_version, "kind": kind, "name": name, "uid": uid(app.number << 32), "controller": true}])
}

pub fn of(app: &App) -> impl Iterator<Item = Value> {
    let (model, mut random) = (template(app), fastrand::Rng::with_seed(app.number as u64));
    app.nodes.iter().enumerate().map(move |(replica, node)| {
        let pod = made(model.clone(), app, replica, *node);
        match node {
            Some(node) => placed(pod, app, *node, &mut random),
            None => pod,
        }
    })
}

/// With what its controller adds.
fn made(mut pod: Value, app: &App, replica: usize, node: Option<usize>) -> Value {
    let (set, ordinal) = (format!("{}-{REVISION}", app.name), replica.to_string());
    let (stem, owners) = match app.kind {
        Kind::Deployment => (&set, owner("apps/v1", "ReplicaSet", &set, app)),
        Kind::StatefulSet => (&app.name, owner("apps/v1", "StatefulSet", &app.name, app)),
        Kind::DaemonSet => (&app.name, owner("apps/v1", "DaemonSet", &app.name, app)),
        Kind::Job => (&app.name, owner("batch/v1", "Job", &app.name, app)),
    };
    let name = if app.kind == Kind::StatefulSet {
        format!("{stem}-{replica}")
    } else {
        format!("{stem}-{replica:05}")
    };
    let labels = match app.kind {
        Kind::Deployment => json!({"pod-template-hash": REVISION}),
        Kind::StatefulSet => {
            json!({"controller-revision-hash": set, "statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": ordinal})
        }
        Kind::DaemonSet => json!({"controller-revision-hash": REVISION, "pod-template-generation": "1"}),
        Kind::Job => json!({"batch.kubernetes.io/job-completion-index": ordinal}),
    };
    let metadata = json!({
        "name": name, "generateName": format!("{stem}-"), "namespace": app.namespace, "uid": uid((app.number << 16) + replica),
        "creationTimestamp": CREATED, "labels": labels, "ownerReferences": owners,
    });
    let refusal = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": CREATED});
    json_patch::merge(
        &mut pod,
        &json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": {"phase": "Pending", "conditions": [refusal]}}),
    );
    if let Some(node) = node.filter(|_| app.kind == Kind::DaemonSet) {
        let term =
            json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node_name(node)]}]});
        pod["spec"]["affinity"] = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}});
    }
    if let Some(volumes) = pod["spec"]["volumes"].as_array_mut().filter(|_| app.has_disks) {
        volumes.push(json!({"name": "data", "persistentVolumeClaim": {"claimName": format!("data-{name}")}}));
    }
    pod
}

/// With all that differs between real replicas.
fn placed(mut pod: Value, app: &App, node: usize, random: &mut fastrand::Rng) -> Value {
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
            "image": format!("example.com/{}:1", app.name),
            "imageID": format!("sha256:{:064x}", app.number),
            "containerID": format!("containerd://{:064x}", app.number),
        }],
    });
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
