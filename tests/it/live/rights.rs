//! Users who may read only some things, and the roles in `deploy/`.

use serde_json::json;

use super::{assert_sees_the_crowd, crowd, explain_web, pod};
use crate::plane::Plane;

const VIEWER: &str = include_str!("../../../deploy/viewer.yaml");
const ENFORCER: &str = include_str!("../../../deploy/enforcer.yaml");

fn grant_reading(plane: &Plane, user: &str, resources: &[&str]) {
    let role = resources.join("-");
    plane.put(&json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": { "name": role },
        "rules": [{ "apiGroups": [""], "resources": resources, "verbs": ["list", "watch"] }],
    }));
    plane.grant(user, &role, None);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_viewer_role_reads_everything_and_only_the_enforcer_role_writes() {
    let plane = Plane::start();
    crowd(&plane);
    plane.apply(VIEWER);
    plane.apply(ENFORCER);
    plane.grant("viewer", "podfit-viewer", None);
    plane.grant("enforcer", "podfit-viewer", None);
    plane.grant("enforcer", "podfit-enforcer", None);
    plane.apply(
        "
        apiVersion: telemetry.intel.com/v1alpha1
        kind: TASPolicy
        metadata: {name: busy}
        spec:
          strategies:
            labeling:
              rules: [{metricname: podfit_cpu_requested_percent, operator: GreaterThan, target: 50, labels: [busy=true]}]
        ",
    );
    let viewed = explain_web(&plane, &plane.kubeconfig_file("viewer"), &[]);
    assert_sees_the_crowd(&viewed);
    assert!(!viewed.stderr.contains("permission"), "{viewed:?}");

    let label = || {
        plane.get("/api/v1/nodes/only")["metadata"]["labels"]["telemetry.aware.scheduling.busy/busy"].clone()
    };
    let run = |user, args: &[&str]| plane.podfit_with(&plane.kubeconfig_file(user), args);
    let refused = run("viewer", &["enforce", "default/busy", "--yes"]);
    assert_eq!((refused.code, label()), (2, json!(null)), "{refused:?}");
    let enforced = run("enforcer", &["enforce", "default/busy", "--yes"]);
    assert_eq!(label(), json!("true"), "{enforced:?}");
    let undone = run("enforcer", &["undo", "--yes"]);
    assert_eq!(label(), json!(null), "{undone:?}");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn with_one_namespace_nothing_is_said_to_fit() {
    let plane = Plane::without_crds();
    crowd(&plane);
    plane.apply(VIEWER);
    plane.grant("tenant", "podfit-viewer", Some("shop"));
    let tenant = plane.kubeconfig_file("tenant");

    let without_nodes = explain_web(&plane, &tenant, &[]);
    assert_eq!(without_nodes.code, 3, "{without_nodes:?}");
    assert!(
        without_nodes.stderr.contains("no permission to list nodes, list pods outside shop"),
        "{without_nodes:?}"
    );

    grant_reading(&plane, "tenant", &["nodes"]);
    for run in
        [explain_web(&plane, &tenant, &[]), explain_web(&plane, &plane.kubeconfig(), &["--as", "tenant"])]
    {
        assert_eq!((run.code, &run.json()["nodes"][0]["fits"]), (3, &json!(null)), "{run:?}");
    }

    let refused = explain_web(&plane, &tenant, &["--as", "admin"]);
    assert!(refused.code == 2 && refused.stderr.contains("cannot impersonate"), "{refused:?}");

    let pending = |flags: &[&str]| plane.podfit_with(&tenant, &[&["pending", "-o", "json"], flags].concat());
    assert_eq!(pending(&["-n", "shop"]).json()[0]["pod"], "shop/web");
    assert_ne!(pending(&[]).code, 0, "no pods are in sight, which is not the same as none pending");
    grant_reading(&plane, "tenant", &["namespaces"]);
    assert_eq!(pending(&[]).json()[0]["pod"], "shop/web");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn without_volumes_only_pods_with_claims_are_unknown() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let mut with_claim = pod("shop/db", "100m", "");
    with_claim["spec"]["volumes"] =
        json!([{ "name": "data", "persistentVolumeClaim": { "claimName": "data" } }]);
    plane.put(&with_claim);
    plane.put(&pod("shop/small", "100m", ""));
    grant_reading(&plane, "viewer", &["pods", "nodes"]);

    let explain = |pod| plane.podfit_with(&plane.kubeconfig_file("viewer"), &["explain", pod]);
    assert_eq!(explain("shop/small").code, 0);
    let unknown = explain("shop/db");
    assert_eq!(unknown.code, 3, "{unknown:?}");
    assert!(unknown.stderr.contains("persistentvolumeclaims"), "{unknown:?}");
    assert!(!unknown.stderr.contains("schedulingclasses"), "the server has no such API: {unknown:?}");
}
