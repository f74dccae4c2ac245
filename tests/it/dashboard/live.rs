//! The dashboard on a real API server.

use serde_json::json;

use super::pty::{PODFIT, Pty};
use crate::plane::Plane;

const CLUSTER: &str = "
    apiVersion: v1
    kind: Node
    metadata: {name: node-1, labels: {disk: hdd}}
    status: {allocatable: {cpu: 4, memory: 8Gi, pods: 110}}
    ---
    apiVersion: cozystack.io/v1alpha1
    kind: SchedulingClass
    metadata: {name: fast}
    spec: {nodeSelector: {disk: ssd}}
";

const POD: &str = "
    apiVersion: v1
    kind: Pod
    metadata: {namespace: shop, name: web, annotations: {scheduler.cozystack.io/scheduling-class: fast}}
    spec: {schedulerName: cozystack-scheduler, containers: [{name: app, image: app, args: [--only-on-the-server]}]}
";

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_screen_follows_a_new_pod_a_label_a_taint_and_a_class_edit() {
    let plane = Plane::start();
    plane.apply(CLUSTER);
    plane.patch("/api/v1/nodes/node-1", &json!({"spec": {"taints": null}}));
    let mut pty = Pty::start(&[PODFIT], &plane.environment(&plane.kubeconfig()));
    pty.sees("● live").sees("Every workload is whole");

    plane.apply(POD);
    pty.sees("shop/web").sees("disk=ssd").press("\r").sees("1 node fails here");
    plane.kubectl(&["label", "node", "node-1", "disk=ssd", "--overwrite"]);
    pty.loses("fails here");
    plane.kubectl(&["taint", "node", "node-1", "dedicated=batch:NoSchedule"]);
    pty.sees("dedicated=batch");
    plane.kubectl(&[
        "patch",
        "schedulingclass",
        "fast",
        "--type=merge",
        "-p",
        r#"{"spec": {"nodeSelector": {"disk": "nvme"}}}"#,
    ]);
    pty.sees("disk=nvme");

    pty.press("y").sees("kind: Pod").press("/only-on\r").sees("--only-on-the-server");
    assert!(pty.press("q").ends().success());
}
