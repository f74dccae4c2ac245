//! Cluster Autoscaler's status and flags, as a user with the viewer role gets them.

use serde_json::json;

use super::{crowd, explain_web, pod};
use crate::plane::Plane;

const STATUS: &str = "autoscalerStatus: Running
nodeGroups:
- name: aks-main-1-vmss
  health: {status: Healthy, nodeCounts: {registered: {total: 1, ready: 1}}, cloudProviderTarget: 1, maxSize: 5}
";

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_status_is_read_by_name_and_a_recording_keeps_only_known_flags() {
    let plane = Plane::without_crds();
    crowd(&plane);
    plane.patch("/api/v1/nodes/only", &json!({"metadata": {"labels": {"agentpool": "main"}}}));
    plane.apply(include_str!("../../../deploy/viewer.yaml"));
    plane.grant("viewer", "podfit-viewer", None);
    for (name, status) in [("cluster-autoscaler-status", STATUS), ("settings", "hunter2")] {
        let metadata = json!({"namespace": "kube-system", "name": name});
        plane.put(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"status": status}}));
    }
    let viewer = plane.kubeconfig_file("viewer");
    let open = explain_web(&plane, &viewer, &[]);
    assert_eq!(open.json()["autoscaling"]["state"], "possible", "{open:?}");
    assert!(!open.stderr.contains("permission"), "{open:?}");

    let mut controller = pod("kube-system/scaler", "1m", "only");
    controller["metadata"]["labels"] = json!({"app": "cluster-autoscaler"});
    controller["spec"]["containers"][0]["image"] = "cluster-autoscaler:v1.34.0".into();
    controller["spec"]["containers"][0]["args"] = json!(["--max-nodes-total=1", "--cloud-config=hunter2"]);
    plane.put(&controller);
    let file = plane.path("scaler.podfit");
    assert_eq!(plane.podfit(&["record", file.to_str().unwrap()]).code, 0);
    let recorded = String::from_utf8(zstd::decode_all(std::fs::File::open(&file).unwrap()).unwrap()).unwrap();
    assert!(recorded.contains("--max-nodes-total=1") && !recorded.contains("hunter2"));
    let replayed = plane.podfit(&["explain", "shop/web", "-o", "json", "--snapshot", file.to_str().unwrap()]);
    assert_eq!(replayed.json()["autoscaling"]["state"], "never", "{replayed:?}");
}
