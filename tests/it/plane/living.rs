//! A plane with the real scheduler and controllers. The test itself plays the kubelets and a
//! provisioner of zonal volumes, whenever it waits.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::process::Process;
use super::{Plane, Run, wait_for};

/// Node lifecycle is left out, since no kubelet renews a lease.
const CONTROLLERS: &str = "deployment,replicaset,statefulset,daemonset,job,disruption,resourcequota,\
garbagecollector,podgc,persistentvolume-binder,pvc-protection,pv-protection,taint-eviction-controller";
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
/// Longer than the scheduler's back-off.
const QUIET: Duration = Duration::from_millis(2500);
/// No kubelet can pull it.
pub const MISSING_IMAGE: &str = "app:missing";
/// A container with an env value of this name crashes.
pub const CRASH: &str = "CRASH";

pub struct Living {
    _controllers: Process,
    plane: Plane,
}

impl Deref for Living {
    type Target = Plane;

    fn deref(&self) -> &Plane {
        &self.plane
    }
}

fn is_ready(pod: &Value) -> bool {
    let conditions = pod["status"]["conditions"].as_array();
    conditions.into_iter().flatten().any(|found| found["type"] == "Ready" && found["status"] == "True")
}

fn is_terminating(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Living {
    pub fn start() -> Self {
        let mut plane = Plane::without_crds();
        // The scheduler can miss that a claim has been bound (kubernetes/kubernetes#93552), and would then wait five minutes.
        plane.start_scheduler_with("podMaxBackoffSeconds: 1", "--pod-max-in-unschedulable-pods-duration=10s");
        let flags = format!(
            "--kubeconfig={} --secure-port=0 --leader-elect=false --controllers={CONTROLLERS} \
             --kube-api-qps=500 --kube-api-burst=500 --pvclaimbinder-sync-period=1s",
            plane.kubeconfig().display()
        );
        Self { _controllers: Process::start(plane.folder.path(), "kube-controller-manager", &flags), plane }
    }

    pub fn list(&self, path: &str) -> Vec<Value> {
        self.get(path)["items"].as_array().cloned().unwrap_or_default()
    }

    pub fn pods(&self) -> Vec<Value> {
        self.list("/api/v1/pods")
    }

    /// How many pods serve, by their `app` label.
    pub fn ready(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for pod in self.pods().iter().filter(|pod| is_ready(pod) && !is_terminating(pod)) {
            *counts.entry(text(&pod["metadata"]["labels"]["app"]).to_owned()).or_default() += 1;
        }
        counts
    }

    /// Waits for something while pods start and end.
    pub fn until(&self, what: &str, mut has_happened: impl FnMut() -> bool) {
        wait_for(what, || {
            self.tend();
            has_happened().then_some(())
        });
    }

    /// Waits until every controller has seen its workload, and no pod has changed for a while.
    pub fn settle(&self) {
        let (mut last, mut since) = (Vec::new(), Instant::now());
        self.until("the cluster to come to rest", || {
            let kinds = ["deployments", "statefulsets", "daemonsets"];
            let mut workloads = kinds.iter().flat_map(|kind| self.list(&format!("/apis/apps/v1/{kind}")));
            // A Deployment that cannot make its ReplicaSet does not note the generation.
            let is_seen = workloads.all(|found| {
                found["status"]["observedGeneration"] == found["metadata"]["generation"]
                    || found["status"].to_string().contains("ReplicaSetCreateError")
            });
            let pods = self.pods();
            let is_tried = pods.iter().all(|pod| pod["status"]["conditions"].is_array());
            let now: Vec<_> = pods.iter().map(|pod| pod["metadata"]["resourceVersion"].clone()).collect();
            if !is_seen || !is_tried || now != last {
                (last, since) = (now, Instant::now());
            }
            since.elapsed() > QUIET
        });
    }

    /// Runs a shell command to its end while pods start and end.
    pub fn shell(&self, command: &str) -> Run {
        let mut shell = self.command("/bin/sh", &self.kubeconfig());
        shell
            .args(["-c", command])
            .current_dir(self.folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = shell.spawn().unwrap();
        self.until(command, || child.try_wait().unwrap().is_some());
        child.wait_with_output().unwrap().into()
    }

    /// An outage, as the node controller marks it.
    pub fn lose(&self, node: &str) {
        let taints = ["NoSchedule", "NoExecute"].map(|effect| json!({"key": UNREACHABLE, "effect": effect}));
        let conditions = json!([{"type": "Ready", "status": "Unknown"}]);
        self.patch(&format!("/api/v1/nodes/{node}/status"), &json!({"status": {"conditions": conditions}}));
        self.patch(&format!("/api/v1/nodes/{node}"), &json!({"spec": {"taints": taints}}));
    }

    /// Leaves the cluster without nodes, workloads or what limits them.
    pub fn clear(&self) {
        let kinds =
            "mutatingwebhookconfigurations,deploy,rs,sts,ds,job,cronjob,pdb,quota,limitrange,pvc,pv,nodes";
        self.kubectl(&["delete", kinds, "--all", "--wait=false"]);
        self.until("an empty cluster", || {
            self.call("DELETE", "/api/v1/namespaces/default/pods", &json!({"gracePeriodSeconds": 0}))
                .unwrap();
            self.pods().is_empty() && self.list("/api/v1/persistentvolumeclaims").is_empty()
        });
    }

    /// A request fails where its object has changed meanwhile, and the next round makes it again.
    fn tend(&self) {
        let nodes = self.list("/api/v1/nodes");
        let node = |name: &Value| nodes.iter().find(|node| node["metadata"]["name"] == *name);
        for pod in self.pods() {
            if let Some(node) = node(&pod["spec"]["nodeName"]) {
                self.run_pod(&pod, !node["spec"]["taints"].to_string().contains(UNREACHABLE));
            }
        }
        for claim in self
            .list("/api/v1/persistentvolumeclaims")
            .iter()
            .filter(|claim| claim["spec"]["volumeName"].is_null())
        {
            if let Some(node) = node(&claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"])
            {
                let _ = self.call("POST", "/api/v1/persistentvolumes", &volume(claim, node));
            }
        }
    }

    fn run_pod(&self, pod: &Value, is_alive: bool) {
        let (metadata, container) = (&pod["metadata"], &pod["spec"]["containers"][0]);
        let path =
            format!("/api/v1/namespaces/{}/pods/{}", text(&metadata["namespace"]), text(&metadata["name"]));
        let status = if is_terminating(pod) && is_alive {
            let _ = self.call(
                "DELETE",
                &path,
                &json!({"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}),
            );
            return;
        } else if container["image"] == MISSING_IMAGE {
            let state = json!({"waiting": {"reason": "ImagePullBackOff"}});
            json!({"containerStatuses": [{"name": container["name"], "image": MISSING_IMAGE, "state": state}]})
        } else if container["env"][0]["name"] == CRASH {
            let state = json!({"waiting": {"reason": "CrashLoopBackOff"}});
            json!({"containerStatuses": [{"name": container["name"], "image": container["image"], "state": state}]})
        } else if is_ready(pod) != is_alive && pod["status"]["phase"] != "Failed" {
            let condition = json!({"type": "Ready", "status": if is_alive { "True" } else { "False" }, "lastTransitionTime": metadata["creationTimestamp"]});
            json!({"phase": "Running", "startTime": metadata["creationTimestamp"], "conditions": [condition]})
        } else {
            return;
        };
        let _ = self.call(
            "PATCH",
            &format!("{path}/status"),
            &json!({"metadata": {"uid": metadata["uid"]}, "status": status}),
        );
    }
}

fn volume(claim: &Value, node: &Value) -> Value {
    let (metadata, spec) = (&claim["metadata"], &claim["spec"]);
    let place = json!({"key": "zone", "operator": "In", "values": [node["metadata"]["labels"]["zone"]]});
    json!({
        "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": format!("pvc-{}", text(&metadata["uid"]))},
        "spec": {
            "capacity": spec["resources"]["requests"], "accessModes": spec["accessModes"],
            "storageClassName": spec["storageClassName"],
            "csi": {"driver": "example.com", "volumeHandle": metadata["uid"]},
            "claimRef": {"namespace": metadata["namespace"], "name": metadata["name"], "uid": metadata["uid"]},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [place]}]}},
        },
    })
}
