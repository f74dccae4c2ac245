//! Kueue's and Volcano's objects from an API server, and through a recording.

use serde_json::{Value, json};

use crate::plane::Plane;

const OBJECTS: &str = include_str!("queues.yaml");

fn define(plane: &Plane, group: &str, version: &str, kinds: &[(&str, &str)]) {
    for (kind, scope) in kinds {
        let plural = format!("{}s", kind.to_lowercase());
        let schema =
            json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        plane.put(&json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {
                "group": group, "names": {"kind": kind, "plural": plural}, "scope": scope,
                "versions": [{"name": version, "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}}],
            },
        }));
    }
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_viewer_is_told_the_same_live_and_from_a_recording_and_the_fix_applies() {
    let plane = Plane::without_crds();
    let kueue = [
        ("ClusterQueue", "Cluster"),
        ("ResourceFlavor", "Cluster"),
        ("LocalQueue", "Namespaced"),
        ("Workload", "Namespaced"),
    ];
    define(&plane, "kueue.x-k8s.io", "v1beta1", &kueue);
    define(&plane, "scheduling.volcano.sh", "v1beta1", &[("Queue", "Cluster"), ("PodGroup", "Namespaced")]);
    plane.wait_for_crds();
    plane.apply(OBJECTS);
    plane.patch("/api/v1/nodes/n1", &json!({"spec": {"taints": null}}));
    plane.apply(include_str!("../../../deploy/viewer.yaml"));
    plane.grant("viewer", "podfit-viewer", None);
    let ask = |args: &[&str]| {
        plane.podfit_with(&plane.kubeconfig_file("viewer"), &[args, &["-o", "json"]].concat()).json()
    };

    let job = ask(&["explain", "ml/job/late"]);
    assert_eq!(job["cause"], "Needs 4 GPUs; guest borrows 6 of host's 8, and host may not reclaim.");
    assert_eq!(ask(&["explain", "ml/ring-0"])["gang"]["fitsTogether"], 1);

    let gist = |rows: Value| {
        let mut rows = Vec::from_iter(rows.as_array().unwrap().iter().map(|row| {
            json!([row["stage"], row["wanted"], row["queue"]["waitsItsTurn"], row["first"]["proven"]])
                .to_string()
        }));
        rows.sort();
        rows
    };
    let live = gist(ask(&["status"]));
    assert_eq!(live.len(), 3, "{live:?}");
    for (name, flags) in [("plain.podfit", &[][..]), ("anonymous.podfit", &["--anonymize"])] {
        let path = plane.path(name).display().to_string();
        assert_eq!(plane.podfit(&[&["record", &path], flags].concat()).code, 0);
        assert_eq!(gist(plane.podfit(&["status", "--snapshot", &path, "-o", "json"]).json()), live, "{name}");
    }

    assert_eq!(job["first"]["proven"], true, "{}", job["first"]);
    let command = shlex::split(job["first"]["command"].as_str().unwrap()).unwrap();
    plane.kubectl(&Vec::from_iter(command.iter().skip(1).map(String::as_str)));
    assert_eq!(ask(&["explain", "ml/job/late"])["queue"]["outcome"], "admitted");
}
