//! What podfit says of a change, against what the real controllers and scheduler then make of it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::estate::{apart, app, deploy, deployment, ground, is_whole, quota, rolling, with_disks};
use super::{HOST, node};
use crate::plane::{Living, MISSING_IMAGE};

/// Asks, makes the change, and checks the ready pods of every workload. Gives podfit's answer.
fn rehearse(cluster: &Living, flags: &[&str], expected: &[(&str, usize)], change: impl FnOnce()) -> Value {
    let said = cluster.podfit(&[&["whatif", "-o", "json"], flags].concat()).json();
    let mut forecast = cluster.ready();
    for workload in said["workloads"].as_array().unwrap() {
        let name = workload["subject"].as_str().unwrap().rsplit('/').next().unwrap();
        forecast.insert(name.into(), workload["ready"].as_u64().unwrap() as usize);
    }
    let expected: BTreeMap<_, _> = expected.iter().map(|(name, ready)| (name.to_string(), *ready)).collect();
    assert_eq!(forecast, expected, "{flags:?}: {said:#}");
    forecast.retain(|_, ready| *ready > 0);
    change();
    cluster.until("the forecast to come true", || cluster.ready() == forecast);
    cluster.settle();
    assert_eq!(cluster.ready(), forecast, "{flags:?}");
    said
}

fn file(cluster: &Living, objects: &[&Value]) -> String {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    cluster.write("chart.json", &list.to_string()).display().to_string()
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn forecasts_come_true() {
    let cluster = Living::start();
    let (none, high) = (json!({}), json!({"priorityClassName": "high"}));

    ground(&cluster, &["a1", "b1"]);
    let db = app("StatefulSet", "db", 2, "0", &with_disks("zonal"), &apart("db", HOST));
    deploy(&cluster, &[db, deployment("api", 2, "2", &high), deployment("batch", 2, "2", &none)]);
    let said = rehearse(&cluster, &["--lose", "zone=b"], &[("api", 2), ("batch", 0), ("db", 1)], || {
        cluster.lose("b1")
    });
    assert!(said["preempted"][0]["pod"].as_str().unwrap().starts_with("default/batch"), "{said}");

    ground(&cluster, &["a1", "b1"]);
    deploy(&cluster, &[deployment("web", 2, "1", &none)]);
    quota(&cluster, &json!({"pods": "3"}));
    rehearse(&cluster, &["--scale", "deploy/web=6"], &[("web", 3)], || {
        drop(cluster.kubectl(&["scale", "deploy/web", "--replicas=6"]))
    });

    ground(&cluster, &["a1", "b1"]);
    deploy(
        &cluster,
        &[
            deployment("solo", 1, "1", &json!({"nodeSelector": {"zone": "a"}})),
            deployment("web", 2, "1", &apart("web", HOST)),
        ],
    );
    cluster.apply("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: solo}, spec: {minAvailable: 1, selector: {matchLabels: {app: solo}}}}");
    let said = rehearse(&cluster, &["--drain", "a1"], &[("solo", 1), ("web", 1)], || {
        assert_ne!(cluster.shell("kubectl drain a1 --timeout=4s").code, 0);
    });
    assert_eq!((&said["budgets"][0]["blocks"], &said["moved"]), (&json!(true), &json!({})));

    ground(&cluster, &["a1", "b1"]);
    let chart = file(&cluster, &[&deployment("api", 3, "2", &high), &deployment("cache", 3, "2", &none)]);
    rehearse(&cluster, &["--apply", &chart], &[("api", 3), ("cache", 1)], || {
        drop(cluster.kubectl(&["apply", "-f", &chart]))
    });
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_rollout_completes_exactly_when_podfit_says_so() {
    let (cluster, none) = (Living::start(), json!({}));
    let recreate = json!({"strategy": {"type": "Recreate"}});
    let surging = json!({"updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}});
    for (kind, spec, pod, most_pods, completes) in [
        ("Deployment", rolling(1, 0), apart("web", HOST), None, false),
        ("Deployment", rolling(0, 1), apart("web", HOST), Some("2"), true),
        ("Deployment", recreate, apart("web", HOST), None, true),
        ("Deployment", rolling(1, 0), none.clone(), Some("2"), false),
        ("StatefulSet", none.clone(), apart("web", HOST), None, true),
        ("DaemonSet", surging, none.clone(), None, false),
    ] {
        ground(&cluster, &["a1", "b1"]);
        let [old, new] = if kind == "DaemonSet" { ["3", "2"] } else { ["1", "1500m"] };
        cluster.put(&app(kind, "web", 2, old, &spec, &pod));
        cluster.until("the first revision", || is_whole(&cluster, kind, "web"));
        most_pods.iter().for_each(|pods| quota(&cluster, &json!({"pods": pods})));
        let updated = app(kind, "web", 2, new, &spec, &pod);
        let said = cluster.podfit(&["whatif", "--apply", &file(&cluster, &[&updated]), "-o", "json"]);
        assert_eq!(
            (said.code, &said.json()["workloads"][0]["whole"]),
            (i32::from(!completes), &json!(completes)),
            "{kind} {spec}"
        );
        cluster.put(&updated);
        cluster.until("the update", || !completes || is_whole(&cluster, kind, "web"));
        cluster.settle();
        assert_eq!(is_whole(&cluster, kind, "web"), completes, "{kind} {spec}");
    }

    ground(&cluster, &["a1", "b1"]);
    deploy(&cluster, &[deployment("web", 2, "1", &none)]);
    cluster.kubectl(&["set", "image", "deploy/web", &format!("c={MISSING_IMAGE}")]);
    cluster.settle();
    let said = cluster.podfit(&["explain", "deploy/web", "-o", "json"]);
    assert_eq!((said.code, &said.json()["replicas"]["rolloutCompletes"]), (1, &json!(false)));
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn preemption_takes_the_node_that_podfit_names() {
    let cluster = Living::start();
    let on = |node: &str, class: &str| json!({"nodeSelector": {HOST: node}, "priorityClassName": class});
    let guarded = json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "one"},
        "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "one"}}},
    });
    // The lowest priority goes first, then the fewest victims; and a budget outweighs both.
    for (one, other, budget, chosen) in [
        (
            deployment("one", 1, "4", &on("a1", "middle")),
            deployment("other", 2, "2", &on("b1", "")),
            None,
            "b1",
        ),
        (deployment("one", 1, "4", &on("a1", "")), deployment("other", 2, "2", &on("b1", "")), None, "a1"),
        (
            deployment("one", 1, "4", &on("a1", "")),
            deployment("other", 2, "2", &on("b1", "")),
            Some(guarded),
            "b1",
        ),
    ] {
        ground(&cluster, &["a1", "b1"]);
        budget.iter().chain([&one]).for_each(|object| drop(cluster.put(object)));
        deploy(&cluster, &[other]);
        let urgent = deployment("urgent", 1, "3", &json!({"priorityClassName": "high"}));
        let (chart, survivors) = (file(&cluster, &[&urgent]), if chosen == "a1" { (0, 2) } else { (1, 0) });
        let expected = [("one", survivors.0), ("other", survivors.1), ("urgent", 1)];
        let said = rehearse(&cluster, &["--apply", &chart], &expected, || drop(cluster.put(&urgent)));
        let real =
            cluster.pods().into_iter().find(|pod| pod["metadata"]["labels"]["app"] == "urgent").unwrap();
        assert_eq!([&said["added"]["default/urgent-new-1"], &real["spec"]["nodeName"]], [chosen; 2]);
    }
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn an_upgrade_hangs_where_podfit_says_and_ends_with_the_surge_that_it_names() {
    let cluster = Living::start();
    ground(&cluster, &["a1", "a2"]);
    deploy(&cluster, &[deployment("web", 4, "2", &json!({}))]);
    cluster.apply("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}");
    cluster.settle();
    let roll = |surge: &str| cluster.podfit(&["whatif", "--roll", "zone=a", "--surge", surge, "-o", "json"]);
    let (hung, through) = (roll("0"), roll("1"));
    let expected = json!({"nodes": 2, "replaced": 0, "hangsOn": "a1", "leastSurge": 1});
    assert_eq!((hung.code, &hung.json()["upgrade"], through.code), (1, &expected, 0));

    assert_ne!(cluster.shell("kubectl drain a1 --timeout=8s").code, 0);
    cluster.settle();
    assert_eq!(json!(cluster.ready()["web"]), hung.json()["workloads"][0]["ready"]);

    for (new, old) in [("a3", "a1"), ("a4", "a2")] {
        cluster.put(&node(new, "a", "4"));
        let run = cluster.shell(&format!("kubectl drain {old} && kubectl delete node {old}"));
        assert_eq!(run.code, 0, "{run:?}");
    }
    cluster.until("all replicas", || is_whole(&cluster, "Deployment", "web"));
}
