//! The dashboard on a cluster that changes, and on a server that fails.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use serde_json::json;

use super::login::{plugin, with_user};
use super::{crowd, node, pod};
use crate::dashboard::pty::{PODFIT, Pty};
use crate::plane::{Answer, Plane, token, wait_for};

const LIVE: &str = "● live";
const STALE: &str = "✗ stale";

fn dashboard(plane: &Plane, kubeconfig: &Path, flags: &[&str]) -> Pty {
    let mut screen = Pty::start(&[&[PODFIT], flags].concat(), &plane.environment(kubeconfig));
    screen.resize(160, 40);
    screen
}

fn is_pod_watch(line: &str) -> bool {
    line.starts_with("GET /api/v1/pods?") && line.contains("watch=true")
}

/// The path of a watch on a whole kind.
fn watched_kind(line: &str) -> Option<String> {
    let (path, query) = line.split_once('?')?;
    (query.contains("watch=true") && !query.contains("metadata.name")).then(|| path.to_owned())
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn changes_show_as_they_happen_and_a_crd_may_come_late() {
    let plane = Plane::without_crds();
    plane.put(&node("only", 4));
    let mut screen = dashboard(&plane, &plane.kubeconfig(), &[]);
    screen.sees(LIVE);

    let mut web = pod("shop/web", "1", "");
    web["metadata"]["annotations"] = json!({ "scheduler.cozystack.io/scheduling-class": "fast" });
    web["spec"]["schedulerName"] = json!("cozystack-scheduler");
    web["status"] =
        json!({ "conditions": [{ "type": "PodScheduled", "status": "False", "reason": "Unschedulable" }] });
    plane.put(&web);
    screen.sees("shop/web");

    plane.install_crds();
    for disk in ["ssd", "nvme"] {
        plane.put(&json!({
            "apiVersion": "cozystack.io/v1alpha1", "kind": "SchedulingClass",
            "metadata": { "name": "fast" }, "spec": { "nodeSelector": { "disk": disk } },
        }));
        screen.sees(&format!("disk={disk}"));
    }
    plane.kubectl(&["label", "node", "only", "disk=nvme"]);
    plane.kubectl(&["taint", "node", "only", "team=blue:NoSchedule"]);
    screen.sees("team=blue");
    plane.delete("/api/v1/namespaces/shop/pods/web");
    screen.loses("shop/web");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_last_state_stays_on_screen_over_a_restart() {
    let mut plane = Plane::without_crds();
    crowd(&plane);
    let mut screen = dashboard(&plane, &plane.kubeconfig(), &[]);
    screen.sees(LIVE).sees("shop/web");
    plane.stop_api_server();
    screen.sees(STALE).sees("shop/web");
    plane.start_api_server();
    plane.put(&pod("shop/later", "9", ""));
    screen.sees("shop/later").sees(LIVE);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn each_fault_of_a_watch_is_shown_and_leaves_no_ghost() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let proxy = plane.proxy();
    let mut screen = dashboard(&plane, &proxy.kubeconfig, &["--request-timeout=4s"]);
    screen.sees(LIVE);
    type Fault = fn() -> Answer;
    let faults: [(&str, Fault); 6] = [
        ("no answer", || Answer::Hang),
        ("429", || Answer::Refuse(429)),
        ("500", || Answer::Refuse(500)),
        ("catching up", || Answer::Refuse(410)),
        ("catching up", || {
            Answer::Json(json!({ "type": "ERROR", "object": { "kind": "Status", "code": 410 } }))
        }),
        ("not logged in", || Answer::Refuse(401)),
    ];
    for (round, (why, fault)) in faults.into_iter().enumerate() {
        let (ghost, heir) = (format!("ghost-{round}"), format!("heir-{round}"));
        plane.put(&pod(&format!("shop/{ghost}"), "9", ""));
        screen.sees(&ghost).sees(LIVE);

        // After a 410, only a watch from a new list is of any use.
        let mut has_failed = false;
        proxy.answer(move |line| {
            has_failed |= is_pod_watch(line);
            match line {
                _ if is_pod_watch(line) => fault(),
                _ if has_failed && line.contains("/pods?") => Answer::Hang,
                _ => Answer::Forward,
            }
        });
        screen.sees(STALE).sees(why);
        plane.delete(&format!("/api/v1/namespaces/shop/pods/{ghost}"));
        plane.put(&pod(&format!("shop/{heir}"), "9", ""));
        screen.sees(&ghost);

        let before = proxy.requests().len();
        proxy.answer(|_| Answer::Forward);
        screen.sees(&heir).loses(&ghost).sees(LIVE);
        let was_listed = proxy.requests()[before..]
            .iter()
            .any(|line| line.contains("/pods?") && line.contains("limit=2500"));
        assert_eq!(was_listed, why == "catching up", "{why}");
    }
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_watch_that_hangs_unnoticed_is_replaced() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let proxy = plane.proxy();
    let mut screen = dashboard(&plane, &proxy.kubeconfig, &["--request-timeout=4s"]);
    screen.sees(LIVE);
    wait_for("the watch", || proxy.requests().into_iter().find(|line| is_pod_watch(line)));
    proxy.freeze();
    plane.put(&pod("shop/later", "9", ""));
    screen.sees("shop/later").sees(LIVE);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn pods_without_nodes_are_not_shown_as_the_truth() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let proxy = plane.proxy();
    proxy.answer(|line| if line.contains("/nodes?") { Answer::Refuse(503) } else { Answer::Forward });
    let mut screen = dashboard(&plane, &proxy.kubeconfig, &[]);
    wait_for("the pods", || proxy.requests().into_iter().find(|line| is_pod_watch(line)));
    screen.sees("503");
    assert!(!screen.output().contains("shop/web") && !screen.output().contains(LIVE));
    proxy.answer(|_| Answer::Forward);
    screen.sees(LIVE).sees("shop/web");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_plugin_prompts_once_outside_the_dashboard_and_again_when_its_token_expires() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let proxy = plane.proxy();
    let asking = plugin(
        "printf 'Code: ' >&2; read -r code || exit 1",
        &json!({ "token": "token-of-$code" }).to_string(),
    );
    let mut kubeconfig = plane.kubeconfig_of("admin");
    kubeconfig["clusters"][0]["cluster"] = json!({ "server": proxy.url });
    kubeconfig["users"][0]["user"] = asking;
    let mut screen = dashboard(&plane, &plane.write("asking", &kubeconfig.to_string()), &[]);
    screen.sees("Code: ").press("admin\r").sees(LIVE);

    proxy.answer(|_| Answer::Refuse(401));
    screen.sees("The login has expired").sees("shop/web");
    assert_eq!(
        screen.output().matches("Code: \r").count() + screen.output().matches("Code: admin").count(),
        1
    );
    screen
        .press("I")
        .is_given_back()
        .until("a second prompt", |screen| screen.contents().ends_with("Code: "));
    proxy.answer(|_| Answer::Forward);
    screen.press("admin\r").sees(LIVE);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_token_is_renewed_unseen_before_it_expires() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let runs = plane.path("runs");
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(12);
    let status = json!({ "token": token("admin"), "expirationTimestamp": soon });
    let noisy = plugin(&format!("echo run >> {}; echo chatter >&2", runs.display()), &status.to_string());
    let mut screen = dashboard(&plane, &with_user(&plane, noisy), &[]);
    screen.sees(LIVE);
    wait_for("a renewal", || (std::fs::read_to_string(&runs).ok()?.lines().count() > 1).then_some(()));
    plane.put(&pod("shop/later", "9", ""));
    assert_eq!(screen.sees("shop/later").output().matches("chatter").count(), 1);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn each_kind_has_one_watch_and_none_outlives_a_switch_of_context() {
    let plane = Plane::start();
    crowd(&plane);
    let proxy = plane.proxy();
    let mut kubeconfig = plane.kubeconfig_of("admin");
    let mut add = |list: &str, entry| kubeconfig[list].as_array_mut().unwrap().push(entry);
    add("clusters", json!({ "name": "first", "cluster": { "server": proxy.url } }));
    add("contexts", json!({ "name": "first", "context": { "cluster": "first", "user": "plane" } }));
    let path = plane.write("two", &kubeconfig.to_string());
    // A server turns a watch away while its cache of that kind fills. Here that happens to every kind.
    let mut refused = BTreeSet::new();
    proxy.answer(move |line| match watched_kind(line).is_some_and(|kind| refused.insert(kind)) {
        true => Answer::Refuse(429),
        false => Answer::Forward,
    });
    let mut screen = dashboard(&plane, &path, &["--context=first", "--request-timeout=2m"]);
    screen.sees(LIVE).sees("first");
    let kinds = |requests: Vec<String>| Vec::from_iter(requests.iter().filter_map(|line| watched_kind(line)));
    let open = wait_for("every watch", || {
        Some(kinds(proxy.requests_under_way())).filter(|open| open.iter().unique().count() >= 33)
    });
    assert!(open.iter().all_unique(), "{open:#?}");

    screen.press(":ctx plane\r").loses("first").sees(LIVE).sees("shop/web");
    wait_for("the old watches to end", || proxy.requests_under_way().is_empty().then_some(()));
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_banner_names_the_missing_permission() {
    let plane = Plane::without_crds();
    crowd(&plane);
    plane.apply(include_str!("../../../deploy/viewer.yaml"));
    plane.grant("tenant", "podfit-viewer", Some("shop"));
    let mut screen = dashboard(&plane, &plane.kubeconfig_file("tenant"), &["-n", "shop"]);
    screen.sees("No permission to list nodes").sees("web");
    plane.put(&pod("shop/later", "9", ""));
    screen.sees("later");
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn after_etcd_is_restored_nothing_of_the_lost_future_stays() {
    let mut plane = Plane::without_crds();
    for mark in 0..300 {
        let mut only = node("only", 4);
        only["metadata"]["labels"]["mark"] = json!(mark.to_string());
        plane.put(&only);
    }
    crowd(&plane);
    let mut screen = dashboard(&plane, &plane.kubeconfig(), &[]);
    screen.sees(LIVE).sees("shop/web");
    plane.replace_etcd();
    plane.put(&pod("shop/restored", "9", ""));
    screen.sees("shop/restored").loses("shop/web").sees(LIVE);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn watches_that_open_but_deliver_nothing_are_stale_and_give_way_to_lists() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let proxy = plane.proxy();
    proxy.answer(|line| if line.contains("watch=true") { Answer::HoldBack } else { Answer::Forward });
    let mut screen = dashboard(&plane, &proxy.kubeconfig, &["--request-timeout=4s"]);
    screen.sees(STALE).sees("deliver nothing");
    plane.put(&pod("shop/later", "9", ""));
    screen.sees("shop/later").sees(STALE);
    proxy.answer(|_| Answer::Forward);
    screen.sees(LIVE);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_resource_that_its_group_lacks_is_not_asked_for_until_it_comes() {
    let plane = Plane::start();
    crowd(&plane);
    plane.kubectl(&["delete", "crd", "podchaperons.multicluster.admiralty.io"]);
    wait_for("discovery", || (!plane.kubectl(&["api-resources"]).contains("podchaperons")).then_some(()));
    let proxy = plane.proxy();
    let mut screen = dashboard(&plane, &proxy.kubeconfig, &[]);
    screen.sees(LIVE);
    let count = |text: &str| proxy.requests().iter().filter(|line| line.ends_with(text)).count();
    let asked = || proxy.requests().iter().any(|line| line.contains("podchaperons"));
    wait_for("three heartbeats", || (count("/apis") > 3).then_some(()));
    assert!(!asked() && count("/v1alpha1") == 0, "{:#?}", proxy.requests());
    plane.install_crds();
    wait_for("the new resource", || asked().then_some(()));
}
