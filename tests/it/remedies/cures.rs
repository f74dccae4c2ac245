//! Incidents under the real controllers. podfit's first command must leave every workload whole.

use serde_json::{Value, json};

use super::estate::{app, deploy, deployment, ground, is_whole, quota, rolling, with_disks};
use super::{HOST, node, pod, template};
use crate::plane::{CRASH, Living, MISSING_IMAGE};

const NODES: [&str; 3] = ["a1", "a2", "b1"];

/// The first thing to do, which must start so. The shell's own kubeconfig leads nowhere, so its
/// command works only if it carries the flag.
fn run_first(cluster: &Living, subject: &str, summary: &str) {
    cluster.settle();
    let kubeconfig = format!("--kubeconfig={}", cluster.kubeconfig().display());
    let said = cluster.podfit(&["explain", subject, "-o", "json", &kubeconfig]);
    let first = &said.json()["first"];
    assert!(
        said.code == 1 && first["summary"].as_str().is_some_and(|text| text.starts_with(summary)),
        "{summary}: {first}"
    );
    assert_eq!(first["proven"], true, "{first}");
    let run = cluster.shell(&format!("export KUBECONFIG=/none; {}", first["command"].as_str().unwrap()));
    assert_eq!(run.code, 0, "{first}: {}", run.stderr);
}

fn cure(cluster: &Living, kind: &str, summary: &str) {
    run_first(cluster, &format!("{kind}/web"), summary);
    cluster.until(&format!("a cure by {summary:?}"), || is_whole(cluster, kind, "web"));
    cluster.until(&format!("a clean status after {summary:?}"), || cluster.podfit(&["status"]).code == 0);
    ground(cluster, &NODES);
}

fn start() -> Living {
    let cluster = Living::start();
    ground(&cluster, &NODES);
    cluster
}

fn on(node: &str) -> Value {
    json!({"nodeSelector": {HOST: node}})
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_first_command_mends_a_rollout() {
    let (cluster, none) = (start(), json!({}));

    deploy(&cluster, &[app("Deployment", "web", 3, "2100m", &rolling(1, 0), &none)]);
    cluster.put(&app("Deployment", "web", 3, "3", &rolling(1, 0), &none));
    cure(&cluster, "Deployment", "Set maxUnavailable: 1");

    deploy(&cluster, &[deployment("web", 2, "1", &none)]);
    cluster.kubectl(&["set", "image", "deploy/web", &format!("c={MISSING_IMAGE}")]);
    cure(&cluster, "Deployment", "Undo the rollout");

    deploy(&cluster, &[deployment("web", 2, "1", &json!({"nodeSelector": {"Zone": "a"}}))]);
    cluster.kubectl(&["rollout", "pause", "deploy/web"]);
    cure(&cluster, "Deployment", "Correct Zone=a");

    deploy(&cluster, &[app("StatefulSet", "web", 2, "9", &none, &none)]);
    cluster.put(&app("StatefulSet", "web", 2, "1", &none, &none));
    cure(&cluster, "StatefulSet", "Delete web-0");

    let partitioned = json!({"updateStrategy": {"rollingUpdate": {"partition": 1}}});
    cluster.put(&app("StatefulSet", "web", 2, "1", &partitioned, &json!({"nodeSelector": {"Zone": "a"}})));
    cure(&cluster, "StatefulSet", "Correct Zone=a");

    deploy(&cluster, &[deployment("one", 1, "2800m", &on("a1")), deployment("other", 1, "3", &on("a2"))]);
    cluster.put(&app("DaemonSet", "web", 0, "1500m", &none, &none));
    cure(&cluster, "DaemonSet", "Request 1 CPU");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_first_command_mends_a_change_that_podfit_does_not_see() {
    let (cluster, none) = (start(), json!({}));
    let change = |kind: &str, name: &str| {
        cluster.kubectl(&["set", "env", &format!("{kind}/web"), &format!("{name}=1")])
    };

    for kind in ["StatefulSet", "DaemonSet"] {
        cluster.put(&app(kind, "web", 2, "1", &none, &none));
        cluster.until("the first revision", || is_whole(&cluster, kind, "web"));
        change(kind, CRASH);
        cure(&cluster, kind, "Undo the rollout, back to the revision that web-");
    }

    deploy(&cluster, &[deployment("web", 2, "1", &none)]);
    quota(&cluster, &json!({"count/replicasets.apps": "1"}));
    change("Deployment", "HARMLESS");
    cluster.until("the refusal", || cluster.podfit(&["status"]).code == 1);
    cure(&cluster, "Deployment", "Raise count/replicasets.apps to 2");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_first_command_mends_nodes() {
    let (cluster, none) = (start(), json!({}));

    deploy(&cluster, &[deployment("web", 1, "1", &none), deployment("other", 1, "1", &none)]);
    cluster.kubectl(&["taint", "nodes", "--all", "oops=true:NoSchedule"]);
    cluster.kubectl(&["scale", "deploy", "--all", "--replicas=2"]);
    cure(&cluster, "Deployment", "Remove the taint oops=true:NoSchedule, which holds up 2 workloads");

    cluster.kubectl(&[&["cordon"], &NODES[..]].concat());
    cluster.put(&deployment("web", 2, "3", &none));
    cure(&cluster, "Deployment", "Uncordon a1 and a2");

    cluster.put(&deployment("web", 2, "3", &json!({"nodeSelector": {"team": "web"}})));
    cure(&cluster, "Deployment", "Label a1 and a2 team=web");

    deploy(
        &cluster,
        &[app("StatefulSet", "web", 2, "1", &with_disks("zonal"), &json!({"nodeSelector": {"zone": "a"}}))],
    );
    cluster.lose(cluster.pods()[0]["spec"]["nodeName"].as_str().unwrap());
    cure(&cluster, "StatefulSet", "Only if a");

    // The other pod has room beside the daemon on the larger node, but sits on a small one.
    deploy(&cluster, &[deployment("other", 1, "3500m", &none)]);
    cluster.put(&node("c1", "c", "8"));
    cluster.put(&app("DaemonSet", "web", 0, "1", &none, &none));
    cure(&cluster, "DaemonSet", "Give it the PriorityClass middle");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_first_command_mends_admission_and_storage() {
    let (cluster, none) = (start(), json!({}));

    let mut at_once = with_disks("zonall");
    at_once["podManagementPolicy"] = "Parallel".into();
    cluster.put(&app("StatefulSet", "web", 2, "1", &at_once, &none));
    cure(&cluster, "StatefulSet", "Give the claim data-web-0 the storage class zonal");

    quota(&cluster, &json!({"requests.cpu": "1", "pods": "3"}));
    cluster.put(&deployment("web", 4, "500m", &none));
    cure(&cluster, "Deployment", "Raise pods to 4 and requests.cpu to 2");

    cluster.put(&deployment("web", 1, "1", &json!({"priorityClassName": "midle"})));
    cure(&cluster, "Deployment", "Correct the PriorityClass midle to middle");

    cluster.apply(
        "
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: kept}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteMany]
          hostPath: {path: /data}
          claimRef: {namespace: default, name: data, uid: of-a-deleted-claim}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {accessModes: [ReadWriteMany], volumeName: kept, storageClassName: '', resources: {requests: {storage: 1Gi}}}
        ",
    );
    cluster.until("a released volume", || {
        cluster.get("/api/v1/persistentvolumes/kept")["status"]["phase"] == "Released"
    });
    cluster.put(&deployment(
        "web",
        1,
        "1",
        &json!({"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]}),
    ));
    cure(&cluster, "Deployment", "Take the old uid out of the claimRef of kept");

    // The Service has no endpoints, so the API server calls nothing.
    cluster.apply(
        "
        {apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {clusterIP: None, selector: {app: web}, ports: [{port: 443}]}}
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingWebhookConfiguration
        metadata: {name: hook}
        webhooks:
          - name: pods.example.com
            admissionReviewVersions: [v1]
            sideEffects: None
            clientConfig: {service: {namespace: default, name: hook}}
            rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
        ",
    );
    let probe = pod("probe", &template("probe", "0", &none), None);
    cluster.until("the webhook", || {
        cluster.call("POST", "/api/v1/namespaces/default/pods?dryRun=All", &probe).is_err()
    });
    cluster.put(&deployment("web", 1, "1", &none));
    cure(&cluster, "Deployment", "Exempt the namespace default");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn what_has_to_be_recreated_is_saved_first() {
    let cluster = start();
    let misspelt = json!({"nodeSelector": {"Zone": "a"}, "restartPolicy": "Never"});
    let spec = json!({"schedule": "0 0 1 1 *", "jobTemplate": {"spec": {"template": template("web", "1", &misspelt)}}});
    cluster.put(
        &json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "web"}, "spec": spec}),
    );
    cluster.kubectl(&["create", "job", "web-1", "--from=cronjob/web"]);
    cluster.until("the Job's pod", || !cluster.pods().is_empty());
    run_first(&cluster, "job/web-1", "Correct Zone=a");
    cluster.until("the Job", || cluster.ready().get("web") == Some(&1));
    assert!(!cluster.kubectl(&["get", "cronjob", "web", "-o", "jsonpath={.spec}"]).contains("Zone"));

    cluster.put(&pod("debugged", &template("debugged", "1", &misspelt), None));
    let debugger = json!({"spec": {"ephemeralContainers": [{"name": "debugger", "image": "shell"}]}});
    cluster.patch("/api/v1/namespaces/default/pods/debugged/ephemeralcontainers", &debugger);
    run_first(&cluster, "debugged", "Correct Zone=a");
    cluster.until("the pod", || cluster.ready().get("debugged") == Some(&1));
    assert!(std::fs::read_to_string(cluster.path("podfit-pod-debugged.json")).unwrap().contains("debugger"));

    // A replacement that the API server refuses leaves the pod where it is.
    let uid = cluster.put(&pod("kept", &template("kept", "1", &misspelt), None))["metadata"]["uid"].clone();
    let command = cluster.podfit(&["explain", "kept", "-o", "json"]).json()["first"]["command"].clone();
    quota(&cluster, &json!({"pods": "0"}));
    assert_ne!(cluster.shell(command.as_str().unwrap()).code, 0);
    assert_eq!(cluster.get("/api/v1/namespaces/default/pods/kept")["metadata"]["uid"], uid);
}
