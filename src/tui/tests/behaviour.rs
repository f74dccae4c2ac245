//! What keys, clicks and changes to the cluster do.

use super::{Driver, shop};
use crate::cluster::{Coverage, Delta, Key, Kind};
use crate::runtime::State;
use crate::runtime::timeline::Timeline;
use crate::source::demo;
use crate::testing::objects;
use crate::tui::app::Effect;

const NEW_POD: &str = "
    kind: Pod
    metadata: {namespace: aaa, name: first}
    spec: {nodeSelector: {pool: none}}";

const LARGE_NODE: &str = "
    kind: Node
    metadata: {name: web-9, labels: {pool: web, disk: ssd}}
    status: {allocatable: {cpu: 64, memory: 64Gi, pods: 110}}";

#[test]
fn the_selection_stays_on_its_pod_as_rows_come_in_above() {
    let mut driver = Driver::on(shop());
    driver.press("j").put(NEW_POD).sees(&["aaa/first"]);
    assert!(driver.selected().contains("ml/train"));
    assert!(driver.press("k").selected().contains("aaa/first"));
}

#[test]
fn an_open_pod_follows_the_cluster_until_it_is_gone() {
    let mut driver = Driver::on(shop());
    driver.press("enter").lacks("nodes that fit").put(LARGE_NODE).sees(&["nodes that fit", "web-9"]);
    driver.alter(|picture| picture.cluster.remove(Kind::Pod, &Key::new("shop", "checkout-7c9d-aaa")));
    driver.sees(&["It is not in the cluster"]).press("esc").sees(&["Problems"]);
}

#[test]
fn a_step_switched_off_is_marked_and_leaves_the_list_as_it_was() {
    let mut driver = Driver::on(shop());
    driver.press("enter space").sees(&["switched off", "1 step switched", "nodes that fit"]);
    driver.press("u").lacks("switched").press("space esc").lacks("nodes that fit");
}

#[test]
fn a_search_narrows_carries_over_to_all_pods_and_is_cleared_by_esc() {
    let mut driver = Driver::on(shop());
    driver.press("/ 7c9d-bbb enter").sees(&["shop/checkout", "1 of 2"]).lacks("ml/train");
    driver
        .press("esc / srch enter")
        .sees(&["No problem matches"])
        .press("a")
        .sees(&["shop/search"])
        .lacks("shop/cache");
    driver.press("esc").sees(&["shop/cache"]);
    assert!(driver.selected().contains("shop/search"));
}

#[test]
fn commands_follow_k9s() {
    let mut driver = Driver::on(shop());
    driver.press(": n o enter").sees(&["Nodes 5"]);
    driver.press(": pods space m l enter").sees(&["namespace ml", "ml/train"]).lacks("shop/checkout");
    driver.press(": n s space all enter").sees(&["shop/checkout"]);
    driver.press(": matr enter").sees(&["Fits"]).press("y").sees(&["kind: Pod", "name: train"]);
    driver.press(": zzz enter").sees(&["there is no action \"zzz\""]).press(": ctx space prod enter");
    assert_eq!(driver.app.effects, [Effect::SwitchContext("prod".into())]);
}

#[test]
fn columns_sort_by_key_and_by_click() {
    let mut driver = Driver::on(shop());
    assert!(driver.press("2 s").selected().contains("web-1"));
    assert!(driver.press("S").selected().contains("web-4"));
    let column = driver.screen().lines().nth(3).unwrap().chars().position(|c| c == 'M').unwrap();
    assert!(driver.click(column as u16, 3).selected().contains("web-2"));
}

#[test]
fn a_click_selects_a_row_and_another_opens_it() {
    let mut driver = Driver::on(shop());
    assert!(driver.click(10, 5).selected().contains("ml/train"));
    driver.click(10, 5).sees(&["Matrix"]).lacks("Problems");
}

#[test]
fn a_pinned_node_is_compared_even_if_it_does_not_fit() {
    Driver::on(shop()).press("a / search enter b G x g").sees(&["pinned", "does not fit"]);
}

#[test]
fn the_copied_command_is_the_fix_on_screen() {
    let mut driver = Driver::on(shop());
    driver.press("j c");
    assert!(matches!(&driver.app.effects[..], [Effect::Copy(command)] if command.contains("nvidia.com/gpu")));
}

#[test]
fn a_half_loaded_cluster_shows_progress_and_no_verdict() {
    let loading = State::Loading { kinds_done: 3, kinds: 30, objects: 9 };
    Driver::on(shop())
        .alter(|picture| picture.health.state = loading)
        .sees(&["3 of 30 kinds"])
        .lacks("checkout");
}

#[test]
fn a_stale_feed_keeps_its_rows_and_tells_its_age() {
    let mut driver = Driver::on(shop());
    driver.app.scene.clock = jiff::Timestamp::from_second(45).unwrap();
    let stale = State::Stale { since: jiff::Timestamp::UNIX_EPOCH, why: "connection refused".into() };
    driver.alter(|picture| picture.health.state = stale).sees(&[
        "stale 45s",
        "connection refused",
        "shop/checkout",
    ]);
}

#[test]
fn with_pods_unseen_no_load_is_shown_and_the_permission_is_named() {
    let mut driver = Driver::on(shop());
    driver.alter(|picture| {
        picture.cluster.apply(Delta::Covered(Kind::Pod, Coverage::Namespaces(vec!["shop".into()])));
        picture.health.missing = vec!["list pods outside shop".into()];
    });
    driver.press("2").sees(&["No permission to list pods outside shop"]).lacks("%");
}

#[test]
fn a_live_cluster_rewinds_and_stays_there_until_asked_back() {
    let mut driver = Driver::on(shop());
    let start = shop().as_of().unwrap();
    driver
        .alter(|picture| picture.health.state = State::Live)
        .app
        .start_timeline(Timeline::live(shop(), start));
    let later = start + jiff::SignedDuration::from_mins(1);
    driver.app.remember(later, objects(NEW_POD).into_iter().map(Delta::Put).collect());
    driver.put(NEW_POD).sees(&["● live", "aaa/first"]);
    driver.press("[").put(LARGE_NODE).sees(&["rewound", "03:00:55"]).lacks("aaa/first");
    driver.press("L").sees(&["● live", "aaa/first"]);
}

#[test]
fn the_demo_replays_and_names_the_change_that_stopped_a_pod_fitting() {
    let snapshot = demo::open(None).unwrap();
    let end = snapshot.cluster.as_of().unwrap();
    let mut driver = Driver::on(snapshot.cluster);
    driver.resize(200, 60).app.start_timeline(Timeline::replay(snapshot.recording.unwrap(), end));
    let at_end = driver.screen();
    assert!((0..40).any(|_| driver.press("j").screen().contains("Stopped fitting")));
    assert_ne!(driver.press("g p").sees(&["pause"]).screen().lines().nth(1), at_end.lines().nth(1));
}

#[test]
fn a_search_finds_a_workload_inside_an_outage_and_one_key_a_step_leads_to_its_fix_in_the_sandbox() {
    let mut driver = Driver::on(demo::open(None).unwrap().cluster);
    driver.lacks("shop/checkout").press("/ c h e c k o u t enter");
    assert!(driver.selected().contains("shop/checkout"));
    driver.press("enter").sees(&["Nodes left"]).press("f").sees(&["kubectl", "uses 1 CPU now"]);
    driver.press("e").sees(&["SANDBOX", "1. Request 1750m CPU", "ends up whole"]);
    driver.press("esc").sees(&["kubectl"]).press("esc").sees(&["Problems"]);
}

#[test]
fn tabs_are_those_of_the_cluster_and_nodes_go_by_short_names_and_in_groups() {
    let node = |number: usize| {
        format!(
            "{{kind: Node, metadata: {{name: ip-10-0-{number}.ec2.internal, labels: {{topology.kubernetes.io/zone: z{}}}}}, \
             status: {{allocatable: {{cpu: 4, memory: 8Gi, pods: 9}}}}}}",
            number % 2
        )
    };
    let mut driver = Driver::on(crate::testing::cluster(&[1, 2, 3].map(node).join("\n---\n")));
    driver.sees(&["0 Risks"]).lacks("Classes").lacks("Pools");
    driver.press("2").sees(&["ip-10-0-2 "]).lacks("internal");
    driver.press("z enter").sees(&["Largest pod", "8 of 8", "4 CPU, 8Gi"]);
}

#[tokio::test]
async fn keys_typed_ahead_of_a_search_act_on_its_result() {
    let workers = crate::runtime::evaluation::Workers::default();
    let mut driver = Driver::new(shop(), workers.clone()).unwrap();
    driver.press("/ train enter enter");
    while !driver.app.typed_ahead.is_empty() {
        workers.finished().await;
        driver.frame();
    }
    let (_, opened) = driver.app.stack.last().unwrap().subject().unwrap();
    assert_eq!(opened.namespace, "ml");
}
