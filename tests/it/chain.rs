//! Admiralty: a proxy pod in one cluster, explained by the nodes of another.
#![cfg(unix)]

use serde_json::json;

use crate::dashboard::pty::{PODFIT, Pty};
use crate::plane::{Plane, Run};

const SOURCE: &str = r#"
apiVersion: v1
kind: Node
metadata:
  name: admiralty-west
  labels: {virtual-kubelet.io/provider: admiralty, multicluster.admiralty.io/cluster-target-name: west}
status: {allocatable: {cpu: "8", pods: "10"}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: shop
  annotations:
    multicluster.admiralty.io/elect: ""
    multicluster.admiralty.io/sourcepod-manifest: "spec: {containers: [{name: main, image: web}]}"
spec:
  schedulerName: admiralty-proxy
  nodeSelector: {virtual-kubelet.io/provider: admiralty}
  containers: [{name: main, image: web}]
"#;

const TARGET: &str = r#"
apiVersion: v1
kind: Node
metadata: {name: west-1}
spec: {taints: [{key: repair, value: disk, effect: NoSchedule}]}
status: {allocatable: {cpu: "8", pods: "10"}}
---
apiVersion: multicluster.admiralty.io/v1alpha1
kind: PodChaperon
metadata:
  name: web-x7
  namespace: shop
  labels: {multicluster.admiralty.io/parent-uid: PROXY_UID}
  annotations: {multicluster.admiralty.io/parent-name: web}
status: {phase: Pending}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-x7
  namespace: shop
  labels: {multicluster.admiralty.io/parent-uid: PROXY_UID}
spec: {schedulerName: admiralty-candidate, containers: [{name: main, image: web}]}
"#;

#[track_caller]
fn assert_stuck_on_the_taint(run: &Run) {
    let (explanation, target) = (run.json(), &run.json()["targets"][0]);
    assert_eq!(
        (run.code, &target["name"], &target["stage"]),
        (1, &json!("west"), &json!("candidate-unschedulable")),
        "{run:?}"
    );
    assert_eq!(target["explanation"]["nodes"][0]["name"], "west-1");
    assert!(explanation["cause"].as_str().unwrap().contains("repair=disk"), "{run:?}");
}

#[test]
fn dumps_of_both_clusters_give_the_whole_chain() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("source.yaml"), SOURCE).unwrap();
    std::fs::write(folder.path().join("west.yaml"), TARGET).unwrap();
    std::fs::write(folder.path().join("left.yaml"), TARGET.replace("parent-name: web", "parent-name: gone"))
        .unwrap();
    let podfit = |args: &str| -> Run {
        let mut command = std::process::Command::new(PODFIT);
        command.env_clear().env("HOME", folder.path()).current_dir(&folder).arg("--snapshot=source.yaml");
        command.args(args.split(' ')).output().unwrap().into()
    };
    assert_stuck_on_the_taint(&podfit("explain shop/web -o json --target west=west.yaml"));
    insta::assert_snapshot!(podfit("explain shop/web --target west=west.yaml").stdout);

    assert_eq!(podfit("record both.podfit --target west=west.yaml").code, 0);
    let replayed = podfit("explain shop/web -o json --snapshot both.podfit");
    assert_stuck_on_the_taint(&replayed);

    let alone = podfit("explain shop/web");
    assert!(alone.code == 3 && alone.stdout.contains("west=CONTEXT"), "{alone:?}");
    let mistyped = podfit("explain shop/web --target west=wset.yaml");
    assert!(
        mistyped.code == 2 && mistyped.stderr.contains("no such context, file or folder"),
        "{mistyped:?}"
    );

    let elected = json!({ "name": "next", "annotations": { "multicluster.admiralty.io/elect": "" } });
    let spec = json!({ "containers": [{ "name": "main", "image": "web" }] });
    let manifest = json!({ "apiVersion": "v1", "kind": "Pod", "metadata": elected, "spec": spec });
    std::fs::write(folder.path().join("next.json"), manifest.to_string()).unwrap();
    let planned = podfit("explain -f next.json");
    assert!(planned.code == 3 && planned.stdout.contains("decided in another cluster"), "{planned:?}");

    let survey = podfit("chains -o json --target west=left.yaml");
    assert_eq!((survey.code, &survey.json()["orphans"][0]["name"]), (1, &json!("shop/web-x7")), "{survey:?}");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_cause_comes_from_the_target_and_follows_it_live() {
    let (source, mut target) = (Plane::start(), Plane::start());
    source.apply(SOURCE);
    let proxy = source.get("/api/v1/namespaces/shop/pods/web");
    target.apply(&TARGET.replace("PROXY_UID", proxy["metadata"]["uid"].as_str().unwrap()));

    let mut kubeconfig = source.kubeconfig_of("admin");
    let cluster = &target.kubeconfig_of("admin")["clusters"][0]["cluster"];
    let mut add = |list: &str, entry| kubeconfig[list].as_array_mut().unwrap().push(entry);
    add("clusters", json!({ "name": "prod-west", "cluster": cluster }));
    add("contexts", json!({ "name": "prod-west", "context": { "cluster": "prod-west", "user": "plane" } }));
    let both = source.write("both", &kubeconfig.to_string());
    let explain =
        || source.podfit_with(&both, &["explain", "shop/web", "-o", "json", "--target", "west=prod-west"]);

    assert!(source.podfit_with(&both, &["explain", "shop/web"]).stdout.contains("west=prod-west"));
    assert_stuck_on_the_taint(&explain());

    let mut screen = Pty::start(&[PODFIT, "--target", "west=prod-west"], &source.environment(&both));
    screen.resize(200, 50).sees("candidate is unschedulable").sees("repair=disk");
    target.kubectl(&["taint", "node", "west-1", "repair-"]);
    screen.loses("repair=disk").sees("has not reserved a node yet");

    target.stop_api_server();
    screen.sees("west is unreachable").sees("● live");
    let cut_off = explain();
    assert_eq!((cut_off.code, &cut_off.json()["targets"][0]["stage"]), (3, &json!("target-unreachable")));
    target.start_api_server();
    screen.sees("has not reserved a node yet");
}
