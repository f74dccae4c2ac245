//! The printed commands, run by a shell against a real API server, and judged by the real scheduler.

use serde_json::{Value, json};

use super::{HOST, REQUIRED, node, owned_by, pod, template, workload};
use crate::plane::{Plane, Run, wait_for};

const PODS: &str = "/api/v1/namespaces/default/pods";

/// Runs the command of the first fix whose summary starts so, and gives that fix.
fn run_fix(plane: &Plane, pod: &str, summary: &str) -> Value {
    let said = plane.podfit(&["explain", pod, "-o", "json"]).json();
    let fixes = said["fixes"].as_array().unwrap();
    let fix = fixes.iter().find(|fix| fix["summary"].as_str().unwrap().starts_with(summary));
    let fix = fix.unwrap_or_else(|| panic!("{pod}: no fix {summary:?} in {fixes:#?}"));
    let command = fix["command"].as_str().unwrap();
    let run = Run::from(
        plane
            .command("/bin/sh", &plane.kubeconfig())
            .args(["-c", command])
            .current_dir(plane.path(""))
            .output()
            .unwrap(),
    );
    assert_eq!(run.code, 0, "{command}: {}", run.stderr);
    fix.clone()
}

/// The scheduler must bind the pod to a node that the fix claims to open. The pod is then deleted.
fn assert_bound(plane: &Plane, pod: &str, fix: &Value) {
    let path = format!("{PODS}/{pod}");
    let node = wait_for(&format!("a node for {pod}"), || plane.get(&path)["spec"].get("nodeName").cloned());
    assert!(fix["opens"].as_array().unwrap().contains(&node), "{pod} is on {node}: {fix}");
    plane.delete(&path);
}

fn start() -> Plane {
    let mut plane = Plane::start();
    let mut tainted = node("spot", "b", "4");
    tainted["spec"] = json!({"taints": [{"key": "spot", "value": "true", "effect": "NoSchedule"}]});
    plane.put(&tainted);
    plane.put(&node("plain", "a", "4"));
    plane.start_scheduler("");
    plane
}

fn beside_nobody() -> Value {
    let term = json!({"topologyKey": HOST, "labelSelector": {"matchLabels": {"role": "db"}}, "matchLabelKeys": ["app"]});
    json!({"affinity": {"podAffinity": {REQUIRED: [term]}}})
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn commands_mend_the_owning_workload() {
    let plane = start();
    let only_limits =
        json!({"containers": [{"name": "c", "image": "app", "resources": {"limits": {"cpu": "5"}}}]});
    let on_spot = json!({"nodeSelector": {"zone": "b"}});
    for (kind, name, more, summary) in [
        ("Deployment", "limits", &only_limits, "Request 4 CPU"),
        ("Deployment", "tolerate", &on_spot, "Tolerate spot=true"),
        ("Deployment", "folded", &beside_nobody(), "Make the affinity"),
        ("Deployment", "slip", &json!({"nodeSelector": {"Zone": "a"}}), "Correct Zone=a"),
        ("StatefulSet", "set", &on_spot, "Tolerate"),
        ("DaemonSet", "daemon", &only_limits, "Request 4 CPU"),
        ("Job", "job", &only_limits, "Request 4 CPU"),
        ("CronJob", "cron", &only_limits, "Request 4 CPU"),
    ] {
        let mut template = template(name, "1", more);
        let is_batch = kind.ends_with("Job");
        template["spec"]["restartPolicy"] = if is_batch { "Never" } else { "Always" }.into();
        let made = |kind: &str, name: &str| {
            let spec = json!({"template": template});
            let spec = if kind == "Job" {
                spec
            } else {
                json!({"schedule": "0 0 * * *", "jobTemplate": {"spec": spec}})
            };
            json!({"apiVersion": "batch/v1", "kind": kind, "metadata": {"name": name, "namespace": "default"}, "spec": spec})
        };
        let top = plane.put(&if is_batch { made(kind, name) } else { workload(kind, name, &template) });
        let between = match kind {
            "Deployment" => Some(workload("ReplicaSet", name, &template)),
            "CronJob" => Some(made("Job", name)),
            _ => None,
        };
        let owner = between.map_or(top.clone(), |mut between| {
            between["metadata"]["ownerReferences"] = owned_by(&top);
            plane.put(&between)
        });
        plane.put(&pod(name, &template, Some(&owner)));
        let fix = run_fix(&plane, name, summary);
        // No controller runs, so the test makes the new pod.
        let stored: Value = serde_json::from_str(&plane.kubectl(&["get", kind, name, "-o", "json"])).unwrap();
        let spec = stored["spec"].get("jobTemplate").map_or(&stored["spec"], |job| &job["spec"]);
        plane.put(&pod(&format!("{name}-next"), &spec["template"], Some(&owner)));
        assert_bound(&plane, &format!("{name}-next"), &fix);
    }
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn commands_mend_bare_pods_and_what_is_around_them() {
    let plane = start();
    let bare = |name: &str, cpu: &str, more: &Value, summary: &str| {
        plane.put(&pod(name, &template(name, cpu, more), None));
        assert_bound(&plane, name, &run_fix(&plane, name, summary));
    };
    bare("lower", "5", &json!({}), "Request 4 CPU");
    bare("folded", "1", &beside_nobody(), "Make the affinity");
    bare(
        "gated",
        "1",
        &json!({"schedulingGates": [{"name": "example.com/hold"}], "nodeSelector": {"zone": "b"}}),
        "Remove the gate example.com/hold and tolerate",
    );
    bare("label", "1", &json!({"nodeSelector": {"team": "web"}}), "Label plain team=web");
    plane.kubectl(&["cordon", "plain"]);
    bare("uncordon", "1", &json!({}), "Uncordon plain");
    plane.apply(
        "
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data, namespace: default}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
        ---
        {apiVersion: cozystack.io/v1alpha1, kind: SchedulingClass, metadata: {name: fast}, spec: {nodeSelector: {disk: nvme}}}
        ",
    );
    // Nothing provisions volumes here, and the stock scheduler reads no class: podfit judges these two.
    let mut classed = template("class", "1", &json!({"schedulerName": "cozystack-scheduler"}));
    classed["metadata"]["annotations"] = json!({"scheduler.cozystack.io/scheduling-class": "fast"});
    let mounting = template(
        "claim",
        "1",
        &json!({"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]}),
    );
    for (name, template, summary) in
        [("class", classed, "Drop the selector"), ("claim", mounting, "Give the claim")]
    {
        plane.put(&pod(name, &template, None));
        run_fix(&plane, name, summary);
        assert!(
            plane.podfit(&["explain", name, "-o", "json"]).json()["message"]
                .as_str()
                .unwrap()
                .starts_with("1/2")
        );
    }
}
