//! Live clusters.

use crate::plane::{Plane, wait_for};

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_plane_keeps_objects_over_a_restart_and_schedules_pods() {
    let mut plane = Plane::start();
    plane.apply(include_str!("../../deploy/viewer.yaml"));
    plane.grant("viewer", "podfit-viewer", None);
    plane.grant("tenant", "podfit-viewer", Some("shop"));
    plane.apply(
        "
        {apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 1, pods: 9}}}
        ---
        {apiVersion: v1, kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 1, pods: 9}}}
        ---
        {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: app}, spec: {containers: [{name: c, image: i}]}}
        ---
        {apiVersion: telemetry.intel.com/v1alpha1, kind: TASPolicy, metadata: {name: hot}}
        ",
    );
    plane.restart();
    plane.start_scheduler("");
    wait_for("a binding", || plane.get("/api/v1/namespaces/app/pods/web")["spec"].get("nodeName").cloned());
    assert!(plane.scheduler_log().contains("Plugin scored node for pod"));
}
