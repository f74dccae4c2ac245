//! Whole pictures of a live cluster, compared field by field by way of recordings.

use std::path::Path;

use serde_json::{Value, json};

use super::{node, pod};
use crate::dashboard::pty::{PODFIT, Pty};
use crate::plane::{Answer, Plane, wait_for};

/// The lines that hold objects, in a recording of one moment.
fn picture(plane: &Plane, kubeconfig: &Path, flags: &[&str]) -> Vec<String> {
    let output =
        plane.command(PODFIT, kubeconfig).args(["record", "-", "--request-timeout=2m"]).args(flags).output();
    let text = String::from_utf8(zstd::decode_all(&output.unwrap().stdout[..]).unwrap_or_default()).unwrap();
    let holds_object = |line: &&str| {
        ["put", "shape", "pod", "damaged"].iter().any(|tag| line.starts_with(&format!("{{\"{tag}\"")))
    };
    text.lines().filter(holds_object).map(str::to_owned).collect()
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn protobuf_and_json_give_the_same_pods_and_nodes() {
    let plane = Plane::without_crds();
    plane.apply(include_str!("every-field.yaml"));
    plane.delete("/api/v1/namespaces/default/pods/waiting");
    let proxy = plane.proxy();
    let from_protobuf = picture(&plane, &proxy.kubeconfig, &[]);
    assert!(proxy.requests().iter().all(|line| !line.contains("/pods?") || !line.contains("limit=1000")));
    proxy.answer(|_| Answer::JsonOnly);
    assert_eq!(from_protobuf, picture(&plane, &proxy.kubeconfig, &[]));
    for field in ["volumeAttributesClassName", "allocatedResources", "kubeletVersion", "mismatchLabelKeys"] {
        assert!(from_protobuf.concat().contains(field), "{field} in {from_protobuf:#?}");
    }
}

fn change_something(plane: &Plane, random: &mut fastrand::Rng) {
    let (number, mark) = (random.u8(..12), random.u32(..).to_string());
    let (pod_path, node_path) =
        (format!("/api/v1/namespaces/shop/pods/p{number}"), format!("/api/v1/nodes/n{}", number % 4));
    let relabel = json!({ "metadata": { "labels": { "mark": mark } } });
    let bound_to = if random.bool() { format!("n{}", random.u8(..4)) } else { String::new() };
    let phase = json!({ "status": { "phase": random.choice(["Running", "Succeeded", "Failed"]) } });
    let class = json!({
        "apiVersion": "cozystack.io/v1alpha1", "kind": "SchedulingClass",
        "metadata": { "name": format!("c{}", number % 3) }, "spec": { "nodeSelector": { "mark": mark } },
    });
    // Many of these name an object that is not there, or already is.
    let _ = match random.u8(..10) {
        0..=2 => plane.call(
            "POST",
            "/api/v1/namespaces/shop/pods",
            &pod(&format!("shop/p{number}"), "1", &bound_to),
        ),
        3 => plane.call("DELETE", &pod_path, &json!({ "gracePeriodSeconds": random.u8(..2) })),
        4 => plane.call("PATCH", &pod_path, &relabel),
        5 => plane.call("PATCH", &format!("{pod_path}/status"), &phase),
        6 => plane.call("POST", "/api/v1/nodes", &node(&format!("n{}", number % 4), 4)),
        7 => plane.call("DELETE", &node_path, &Value::Null),
        8 => plane.call("PATCH", &node_path, &relabel),
        _ => Ok(plane.put(&class)),
    };
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn after_churn_and_restarts_the_live_picture_equals_a_fresh_list() {
    let mut plane = Plane::start();
    plane.put(&node("steady", 4));
    plane.put(&pod("shop/steady", "1", "steady"));
    let (proxy, file) = (plane.proxy(), plane.path("churn.podfit"));
    let file = file.to_str().unwrap();
    let mut recorder =
        Pty::start(&[PODFIT, "record", file, "--for=1h"], &plane.environment(&proxy.kubeconfig));
    recorder.sees("Recording");

    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..3 {
        (0..60).for_each(|_| change_something(&plane, &mut random));
        // What changes while podfit is shut out is gone from the server's history after the restart.
        proxy.answer(|_| Answer::Refuse(503));
        proxy.freeze();
        let before = proxy.requests().len();
        (0..30).for_each(|_| change_something(&plane, &mut random));
        // An outage between two heartbeats would leave the frozen watches to their timeouts, which take minutes.
        wait_for("a refused heartbeat", || {
            proxy.requests()[before..].iter().any(|line| line == "GET /apis").then_some(())
        });
        plane.restart();
        let mut luck = random.fork();
        proxy.answer(move |_| if luck.u8(..8) == 0 { Answer::CutShort } else { Answer::Forward });
        (0..30).for_each(|_| change_something(&plane, &mut random));

        let fresh = picture(&plane, &plane.kubeconfig(), &[]);
        assert!(fresh.len() > 15, "{fresh:#?}");
        let caught_up = || picture(&plane, &plane.kubeconfig(), &["--snapshot", file, "--at=-0s"]) == fresh;
        wait_for(&format!("round {round} to be caught up with"), || caught_up().then_some(()));
    }
}
