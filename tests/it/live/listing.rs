//! One-shot commands: what they ask of the server, and what they do when it fails them.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{assert_error, assert_sees_the_crowd, crowd, explain_web, node, pod};
use crate::plane::{Answer, Plane, Proxy};

const POD_LIST: &str = "GET /api/v1/pods?";

fn pod_lists(proxy: &Proxy) -> Vec<String> {
    let is_list = |line: &String| line.starts_with(POD_LIST) && line.contains("limit=");
    proxy.requests().into_iter().filter(is_list).collect()
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn every_way_of_listing_counts_each_pod_of_several_pages_once() {
    let plane = Plane::without_crds();
    plane.put(&node("only", 4));
    plane.put(&pod("shop/web", "1400m", ""));
    plane.put(&pod("shop/larger", "1401m", ""));
    std::thread::scope(|threads| {
        for first in (0..2600).step_by(650) {
            let plane = &plane;
            threads.spawn(move || {
                (first..first + 650).for_each(|n| drop(plane.put(&pod(&format!("shop/p{n}"), "1m", "only"))))
            });
        }
    });
    let version = |text: &str| Answer::Json(json!({ "gitVersion": text }));
    type Rule = Box<dyn FnMut(&str) -> Option<Answer> + Send>;
    let ways: [(&str, usize, Rule); 5] = [
        ("Exact", 2, Box::new(|_| None)),
        (
            "resourceVersion=0",
            1,
            Box::new(move |line| (line == "GET /version").then(|| version("v1.29.4-eks-1"))),
        ),
        ("resourceVersion=0", 2, Box::new(|line| line.contains("Exact").then_some(Answer::Refuse(400)))),
        ("resourceVersion=0", 3, Box::new(|line| line.contains("continue=").then_some(Answer::Refuse(410)))),
        (
            "limit=1000",
            4,
            Box::new(move |line| {
                Some(if line == "GET /version" { version("v1.30.0") } else { Answer::JsonOnly })
            }),
        ),
    ];
    for (sign, requests, mut rule) in ways {
        let proxy = plane.proxy();
        proxy.answer(move |line| rule(line).unwrap_or(Answer::Forward));
        let run = plane.podfit_with(&proxy.kubeconfig, &["pending", "--full", "-o", "json"]);
        let fits =
            |explanation: &Value| (explanation["pod"].to_string(), explanation["nodes"][0]["fits"] == true);
        let verdicts =
            run.json().as_array().unwrap().iter().map(fits).sorted().map(|(_, fits)| fits).collect_vec();
        assert_eq!(verdicts, [false, true], "{sign}: {run:?}");
        let lists = pod_lists(&proxy);
        assert!(
            lists.len() == requests && lists.iter().any(|line| line.contains(sign)),
            "{sign}: {lists:#?}"
        );
    }
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_command_lists_each_kind_once_and_leaves_succeeded_pods_on_the_server() {
    let plane = Plane::start();
    crowd(&plane);
    let mut done = pod("shop/done", "1", "only");
    done["status"] = json!({ "phase": "Succeeded" });
    plane.put(&done);

    let proxy = plane.proxy();
    assert_sees_the_crowd(&explain_web(&plane, &proxy.kubeconfig, &[]));
    let requests = proxy.requests();
    let lists = requests.iter().filter(|line| line.contains("limit=")).map(|line| line.split('?').next());
    assert_eq!(lists.duplicates().collect_vec(), [], "{requests:#?}");
    assert!(
        requests.iter().all(|line| !line.contains("watch=") && !line.contains("/pods/")),
        "{requests:#?}"
    );
    assert!(pod_lists(&proxy)[0].contains("Succeeded"));

    let finished = plane.podfit(&["explain", "shop/done"]);
    assert!(finished.stdout.contains("finished"), "{finished:?}");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_command_outlasts_passing_faults_and_names_lasting_ones() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let proxy = plane.proxy();
    let failing = |start: &'static str, times: usize, fault: fn() -> Answer| {
        let mut faults = std::iter::repeat_with(fault).take(times);
        proxy.answer(move |line| {
            line.starts_with(start).then(|| faults.next()).flatten().unwrap_or(Answer::Forward)
        });
    };
    let passing: [fn() -> Answer; 3] = [|| Answer::Refuse(429), || Answer::Refuse(503), || Answer::CutShort];
    for fault in passing {
        failing(POD_LIST, 2, fault);
        assert_sees_the_crowd(&explain_web(&plane, &proxy.kubeconfig, &[]));
    }
    failing("GET /version", 2, || Answer::Refuse(503));
    assert_sees_the_crowd(&explain_web(&plane, &proxy.kubeconfig, &[]));

    let briefly = || explain_web(&plane, &proxy.kubeconfig, &["--request-timeout=3s"]);
    failing(POD_LIST, usize::MAX, || Answer::Hang);
    assert_error(&briefly(), &["no answer within 3s", "--request-timeout"]);
    failing(POD_LIST, usize::MAX, || Answer::Refuse(429));
    let before = proxy.requests().len();
    assert_error(&briefly(), &["429"]);
    let attempts = proxy.requests()[before..].iter().filter(|line| line.starts_with(POD_LIST)).count();
    assert!(attempts <= 4, "{attempts} attempts in spite of Retry-After");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_lesser_kind_that_never_comes_is_a_warning() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let proxy = plane.proxy();
    proxy.answer(|line| match line {
        _ if line.contains("/events?") => Answer::Hang,
        _ if line.contains("/cronjobs?") => Answer::Refuse(500),
        _ => Answer::Forward,
    });
    let run = explain_web(&plane, &proxy.kubeconfig, &["--request-timeout=20s"]);
    assert_sees_the_crowd(&run);
    assert!(run.stderr.contains("cronjobs and events did not arrive"), "{run:?}");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn only_the_metrics_that_a_policy_names_are_polled_and_a_policy_file_needs_no_crd() {
    let plane = Plane::without_crds();
    plane.put(&node("hot", 4));
    plane.put(&node("busy", 4));
    let proxy = plane.proxy();
    proxy.serve_metrics(
        json!({ "temp": { "hot": "71500m", "busy": "20" }, "cpu": { "hot": "1", "busy": "3900000000n" } }),
    );
    let polls = || proxy.requests().iter().filter(|line| line.contains("metrics.k8s.io/")).count();
    plane.podfit_with(&proxy.kubeconfig, &["violations"]);
    assert_eq!(polls(), 0);

    let rule = |metric, target| json!({ "metricname": metric, "operator": "GreaterThan", "target": target });
    let rules = [rule("temp", 70), rule("podfit_cpu_usage_percent", 90), rule("absent", -1)];
    let policy = json!({
        "apiVersion": "telemetry.intel.com/v1alpha1", "kind": "TASPolicy", "metadata": { "name": "health" },
        "spec": { "strategies": { "deschedule": { "rules": rules } } },
    });
    let file = plane.write("policy.json", &policy.to_string());
    let run = plane
        .podfit_with(&proxy.kubeconfig, &["violations", "-o", "json", "--policy", file.to_str().unwrap()]);
    let nodes =
        run.json().as_array().unwrap().iter().map(|answer| answer["node"].to_string()).sorted().join(" ");
    assert_eq!((nodes.as_str(), polls()), (r#""busy" "hot""#, 3), "{run:?}");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_kind_that_discovery_lists_is_unknown_when_it_is_not_found() {
    let plane = Plane::start();
    plane.put(&node("only", 4));
    let mut web = pod("shop/web", "1", "");
    web["metadata"]["annotations"] = json!({ "scheduler.cozystack.io/scheduling-class": "fast" });
    web["spec"]["schedulerName"] = json!("cozystack-scheduler");
    plane.put(&web);
    let proxy = plane.proxy();
    proxy.answer(
        |line| if line.contains("/schedulingclasses?") { Answer::Refuse(404) } else { Answer::Forward },
    );
    let run = explain_web(&plane, &proxy.kubeconfig, &[]);
    assert!(run.code == 3 && run.stderr.contains("schedulingclasses could not be listed"), "{run:?}");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_kind_is_read_in_the_version_that_discovery_offers() {
    let plane = Plane::without_crds();
    crowd(&plane);
    for (offered, is_read) in [("v1beta2", true), ("v1beta1", false)] {
        let resources = json!([{ "resource": "resourceslices" }]);
        let versions = json!([{ "version": offered, "freshness": "Current", "resources": resources }]);
        let apis = json!({ "items": [{ "metadata": { "name": "resource.k8s.io" }, "versions": versions }] });
        let proxy = plane.proxy();
        proxy.answer(move |line| match line {
            "GET /apis" => Answer::Json(apis.clone()),
            _ if line.contains("/v1beta2/resourceslices?") => {
                Answer::Json(json!({ "metadata": {}, "items": [] }))
            }
            _ => Answer::Forward,
        });
        let run = explain_web(&plane, &proxy.kubeconfig, &[]);
        assert_sees_the_crowd(&run);
        assert_eq!(!run.stderr.contains("resourceslices could not be listed"), is_read, "{run:?}");
    }
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_refusal_in_protobuf_is_read() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let proxy = plane.proxy();
    proxy.answer(
        |line| if line.contains("resourceVersionMatch") { Answer::Anonymously } else { Answer::Forward },
    );
    let log = plane.path("log");
    explain_web(&plane, &proxy.kubeconfig, &["--log-file", log.to_str().unwrap()]);
    let log = std::fs::read_to_string(log).unwrap();
    assert!(log.contains("nodes is forbidden: User \"system:anonymous\""), "{log}");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn advice_to_cut_a_request_comes_with_what_the_replicas_use() {
    let plane = Plane::without_crds();
    plane.put(&node("only", 4));
    for (key, node) in [("shop/web-1", "only"), ("shop/web-2", "")] {
        let mut replica = pod(key, "2500m", node);
        replica["metadata"]["labels"] = json!({ "app": "web" });
        replica["metadata"]["ownerReferences"] = json!([{ "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "1", "controller": true }]);
        plane.put(&replica);
    }
    let proxy = plane.proxy();
    proxy.serve_metrics(json!({}));
    proxy.answer(|line| {
        match line.contains("metrics.k8s.io/v1beta1/namespaces/shop/pods?labelSelector=app") {
            true => {
                Answer::Json(json!({ "items": [{ "containers": [{ "usage": { "cpu": "300000000n" } }] }] }))
            }
            false => Answer::Forward,
        }
    });
    let run = plane.podfit_with(&proxy.kubeconfig, &["explain", "shop/web-2"]);
    assert!(run.stdout.contains("Its busiest running pod uses 300m CPU now"), "{run:?}");
}
