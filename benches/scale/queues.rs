//! A cluster of Kueue's: 200 full queues in 20 cohorts, in which 10,000 Jobs wait.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use serde_json::{Value, json};

pub const WAITING: usize = QUEUES * WAITING_IN_EACH;

const QUEUES: usize = 200;
const COHORTS: usize = 20;
const WAITING_IN_EACH: usize = 50;
/// Each holds one node.
const RUNNING_IN_EACH: usize = 5;
const VERSION: &str = "kueue.x-k8s.io/v1beta2";
const GPU: &str = "nvidia.com/gpu";
const FLAVORS: [&str; 2] = ["reserved", "spot"];

pub fn write(path: &Path) -> io::Result<()> {
    let flavor = |name| json!({"apiVersion": VERSION, "kind": "ResourceFlavor", "metadata": {"name": name}, "spec": {"nodeLabels": {"capacity": name}}});
    let items = FLAVORS.map(flavor).into_iter().chain((0..QUEUES).flat_map(queue));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": Value::from_iter(items)});
    Ok(serde_json::to_writer(BufWriter::new(File::create(path)?), &list)?)
}

fn queue(number: usize) -> Vec<Value> {
    let name = format!("team-{number}");
    let quotas = |flavor, nodes: usize| {
        let amounts = [
            ("cpu", json!(64 * nodes)),
            ("memory", json!(format!("{}Gi", 512 * nodes))),
            (GPU, json!(8 * nodes)),
        ];
        json!({"name": flavor, "resources": amounts.map(|(name, quota)| json!({"name": name, "nominalQuota": quota}))})
    };
    let spec = json!({
        "cohortName": format!("group-{}", number % COHORTS),
        "namespaceSelector": {},
        "queueingStrategy": if number.is_multiple_of(7) { "StrictFIFO" } else { "BestEffortFIFO" },
        "preemption": {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"},
        "resourceGroups": [{"coveredResources": ["cpu", "memory", GPU], "flavors": [quotas(FLAVORS[0], 3), quotas(FLAVORS[1], 2)]}],
    });
    let own = [
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
        json!({"apiVersion": VERSION, "kind": "ClusterQueue", "metadata": {"name": name}, "spec": spec}),
        json!({"apiVersion": VERSION, "kind": "LocalQueue", "metadata": {"name": "batch", "namespace": name}, "spec": {"clusterQueue": name}}),
    ];
    let jobs = (0..RUNNING_IN_EACH + WAITING_IN_EACH).flat_map(|index| job(&name, index));
    own.into_iter().chain(jobs).collect()
}

/// With its Workload, and if it runs its pod and that pod's node.
fn job(team: &str, index: usize) -> Vec<Value> {
    let (name, runs) = (format!("job-{index}"), index < RUNNING_IN_EACH);
    let (pods, gpus, priority) = if runs { (1, 8, 10) } else { (1 + index % 4, 1 << (index % 3), index % 2) };
    let requests = json!({"cpu": 4 * gpus, "memory": format!("{}Gi", 16 * gpus), GPU: gpus});
    let spec = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "example.com/train:1", "resources": {"requests": requests, "limits": {GPU: gpus}}}]});
    let template = json!({"metadata": {"labels": {"batch.kubernetes.io/job-name": name}}, "spec": spec});
    let metadata = |prefix: &str, more: Value| {
        let created = format!("2026-02-01T09:{index:02}:00Z");
        let mut metadata = json!({"name": format!("{prefix}{name}"), "namespace": team, "uid": format!("{prefix}{team}-{index}"), "creationTimestamp": created});
        json_patch::merge(&mut metadata, &more);
        metadata
    };
    let owned = json!({"ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": name, "controller": true}]});
    let labelled = json!({"labels": {"kueue.x-k8s.io/queue-name": "batch"}});
    let mut objects = vec![
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata("", labelled), "spec": {"suspend": !runs, "parallelism": pods, "template": template}}),
        json!({"apiVersion": VERSION, "kind": "Workload", "metadata": metadata("of-", owned.clone()),
            "spec": {"queueName": "batch", "priority": priority, "podSets": [{"name": "main", "count": pods, "template": template}]}}),
    ];
    if runs {
        let (flavor, node) = (FLAVORS[index / 3], format!("{team}-{index}"));
        let assignment = json!({"name": "main", "flavors": {"cpu": flavor, "memory": flavor, GPU: flavor}, "resourceUsage": requests});
        objects[1]["status"] = json!({"conditions": [{"type": "QuotaReserved", "status": "True"}], "admission": {"clusterQueue": team, "podSetAssignments": [assignment]}});
        let mut bound = spec;
        bound["nodeName"] = json!(node);
        objects.push(
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata("pod-", owned), "spec": bound}),
        );
        objects.push(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": node, "labels": {"capacity": flavor}},
            "status": {"allocatable": {"cpu": 64, "memory": "512Gi", GPU: 8, "pods": 110}}}));
    }
    objects
}
