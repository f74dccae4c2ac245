//! The objects above and around the pods.

use serde_json::{Value, json};

use super::plan::{App, Kind, SMALL_NAMESPACES};
use super::pods::{REVISION, owner, template};
use super::{DISK_DRIVER, GPU_DRIVER, ZONE, node_name, object, zone};

/// Namespaces and classes.
pub fn ground() -> impl Iterator<Item = Value> {
    let names = (0..SMALL_NAMESPACES)
        .map(|number| format!("team-{number}"))
        .chain(["prod".into(), "kube-system".into()]);
    let namespaces = names.map(|name| {
        object(
            "v1",
            "Namespace",
            "",
            &name,
            json!({"metadata": {"labels": {"kubernetes.io/metadata.name": name}}}),
        )
    });
    let levels = (0..5).map(|level| {
        object(
            "scheduling.k8s.io/v1",
            "PriorityClass",
            "",
            &format!("level-{level}"),
            json!({"value": level * 100}),
        )
    });
    let disks = json!({"provisioner": DISK_DRIVER, "volumeBindingMode": "WaitForFirstConsumer"});
    let gpus =
        json!({"spec": {"selectors": [{"cel": {"expression": format!("device.driver == '{GPU_DRIVER}'")}}]}});
    namespaces.chain(levels).chain([
        object("storage.k8s.io/v1", "StorageClass", "", "disk", disks),
        object("resource.k8s.io/v1", "DeviceClass", "", "gpu", gpus),
    ])
}

pub fn objects(app: &App) -> Vec<Value> {
    let own = |api_version, kind, rest| object(api_version, kind, &app.namespace, &app.name, rest);
    let (replicas, selector) = (app.nodes.len(), json!({"matchLabels": {"app": app.name}}));
    let mut spec = json!({"selector": selector, "template": template(app)});
    let (set, mut all) = (format!("{}-{REVISION}", app.name), Vec::new());
    if matches!(app.kind, Kind::Deployment | Kind::StatefulSet) {
        spec["replicas"] = replicas.into();
        all.push(own(
            "v1",
            "Service",
            json!({"spec": {"selector": {"app": app.name}, "ports": [{"port": 80}]}}),
        ));
    }
    match app.kind {
        Kind::Deployment => {
            let first = json!({"annotations": {"deployment.kubernetes.io/revision": "1"}});
            all.push(own("apps/v1", "Deployment", json!({"metadata": first, "spec": spec})));
            spec["template"]["metadata"]["labels"]["pod-template-hash"] = REVISION.into();
            let mut made = object(
                "apps/v1",
                "ReplicaSet",
                &app.namespace,
                &set,
                json!({"metadata": first, "spec": spec}),
            );
            made["metadata"]["ownerReferences"] = owner("apps/v1", "Deployment", &app.name, app);
            all.push(made);
        }
        Kind::StatefulSet => {
            spec["volumeClaimTemplates"] = Vec::from_iter(
                app.has_disks.then(|| json!({"metadata": {"name": "data"}, "spec": claim_spec()})),
            )
            .into();
            all.push(own("apps/v1", "StatefulSet", json!({"spec": spec, "status": {"updateRevision": set}})));
        }
        Kind::DaemonSet => all.push(own("apps/v1", "DaemonSet", json!({"spec": spec}))),
        Kind::Job => {
            spec["parallelism"] = replicas.into();
            all.push(own("batch/v1", "Job", json!({"spec": spec})));
        }
    }
    let allowing = json!({"disruptionsAllowed": 1, "currentHealthy": replicas, "desiredHealthy": replicas - 1, "expectedPods": replicas});
    all.extend(app.has_budget.then(|| {
        own(
            "policy/v1",
            "PodDisruptionBudget",
            json!({"spec": {"selector": selector, "maxUnavailable": 1}, "status": allowing}),
        )
    }));
    let scaling = json!({"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": app.name}, "minReplicas": 1, "maxReplicas": replicas * 3});
    all.extend(
        app.has_autoscaler
            .then(|| own("autoscaling/v2", "HorizontalPodAutoscaler", json!({"spec": scaling}))),
    );
    for (replica, node) in app.nodes.iter().flatten().enumerate() {
        all.extend(app.has_disks.then(|| disk(app, replica, *node)).into_iter().flatten());
        all.extend(app.has_gpu.then(|| own("resource.k8s.io/v1", "ResourceClaim", gpu_claim(*node))));
    }
    all
}

fn claim_spec() -> Value {
    json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "disk", "resources": {"requests": {"storage": "10Gi"}}})
}

/// A claim, its zonal volume, and the attachment of that.
fn disk(app: &App, replica: usize, node: usize) -> [Value; 3] {
    let name = format!("data-{}-{replica}", app.name);
    let volume = format!("pv-{name}");
    let mut claim = json!({"metadata": {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}, "spec": claim_spec(), "status": {"phase": "Bound"}});
    claim["spec"]["volumeName"] = volume.as_str().into();
    let place = json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone(node)]}]}]}});
    let bound = json!({"status": {"phase": "Bound"}, "spec": {
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "10Gi"}, "storageClassName": "disk", "nodeAffinity": place,
        "csi": {"driver": DISK_DRIVER, "volumeHandle": volume}, "claimRef": {"namespace": app.namespace, "name": name},
    }});
    let attached = json!({"spec": {"attacher": DISK_DRIVER, "nodeName": node_name(node), "source": {"persistentVolumeName": volume}}});
    [
        object("v1", "PersistentVolumeClaim", &app.namespace, &name, claim),
        object("v1", "PersistentVolume", "", &volume, bound),
        object("storage.k8s.io/v1", "VolumeAttachment", "", &format!("csi-{name}"), attached),
    ]
}

fn gpu_claim(node: usize) -> Value {
    let name = node_name(node);
    let held = (0..4).map(|number| json!({"request": "gpu", "driver": GPU_DRIVER, "pool": name, "device": format!("gpu-{number}")}));
    let there = json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [name]}]}]});
    json!({
        "spec": {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu", "allocationMode": "ExactCount", "count": 4}}]}},
        "status": {"allocation": {"devices": {"results": held.collect::<Vec<_>>()}, "nodeSelector": there}},
    })
}
