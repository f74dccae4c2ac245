use itertools::Itertools;

use crate::fit::Settings;
use crate::simulate::{Change, Departure, Forecast};
use crate::testing::{cluster, objects};
use crate::words::simulate::forecast as words;

/// Two nodes of 4 CPU, `a` in the zone x and `b` in the zone z.
fn world(more: &[String]) -> String {
    let node = |name: &str, zone: &str| {
        format!(
            "{{kind: Node, metadata: {{name: {name}, labels: {{zone: {zone}}}}}, status: {{allocatable: {{cpu: 4, pods: 9}}}}}}"
        )
    };
    [node("a", "x"), node("b", "z")].iter().chain(more).join("\n---\n")
}

/// The name is that of its app and owner, a dash and a number. An empty `owner` makes a bare pod.
fn pod(name: &str, owner: &str, node: &str, cpu: u8, spec: &str) -> String {
    let app = name.split('-').next().unwrap();
    let owners = if owner.is_empty() {
        String::new()
    } else {
        format!("{{kind: {owner}, name: {app}, controller: true}}")
    };
    format!(
        "{{kind: Pod, metadata: {{name: {name}, labels: {{app: {app}}}, ownerReferences: [{owners}]}}, \
         spec: {{nodeName: '{node}', containers: [{{name: c, resources: {{requests: {{cpu: {cpu}}}}}}}], {spec}}}}}"
    )
}

fn replica(name: &str, node: &str, cpu: u8) -> String {
    pod(name, "ReplicaSet", node, cpu, "")
}

fn forecast(more: &[String], changes: &[Change]) -> Forecast {
    Forecast::of(&cluster(&world(more)), &Settings::default(), changes).map_err(|(_, why)| why).unwrap()
}

fn fates(more: &[String], changes: &[Change]) -> String {
    let pods = forecast(more, changes).pods;
    let mut each = pods.iter().map(|own| {
        format!("{} {} {}", own.pod.name, words::label(&own.fate), own.fate.node().map_or("-", |node| node))
    });
    each.join(", ")
}

fn depart(how: Departure, nodes: &str) -> Change {
    Change::Depart(how, nodes.parse().unwrap())
}

fn applying(yaml: &str) -> Change {
    Change::Apply { from: "file".into(), objects: objects(yaml), unplayed: Vec::new() }
}

fn drain() -> Change {
    depart(Departure::Drain, "a")
}

#[test]
fn a_drain_moves_strands_loses_and_leaves_pods() {
    let pods = [
        replica("web-1", "a", 2),
        pod("vip-1", "ReplicaSet", "a", 1, "priority: 10"),
        pod("bare-1", "", "a", 0, ""),
        pod("agent-1", "DaemonSet", "a", 1, ""),
        pod("static-1", "Node", "a", 0, ""),
        replica("db-1", "b", 2),
    ];
    assert_eq!(fates(&pods, &[drain()]), "web-1 stranded -, bare-1 lost -, vip-1 moved b");
    let forecast = forecast(&pods, &[drain()]);
    assert_eq!(forecast.staying, 2);
    assert_eq!(
        words::detail(&forecast, &forecast.pods[0].fate),
        "0/2 nodes are available: 1 Insufficient cpu, 1 node(s) were unschedulable."
    );
}

#[test]
fn unreachable_nodes_still_count_for_a_spread_and_removed_ones_do_not() {
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, \
                  labelSelector: {matchLabels: {app: web}}}]";
    let pods = [pod("web-1", "ReplicaSet", "a", 1, spread), pod("web-2", "ReplicaSet", "b", 1, spread)];
    assert_eq!(fates(&pods, &[depart(Departure::Outage, "zone=x")]), "web-1 stranded -");
    assert_eq!(fates(&pods, &[depart(Departure::Removal, "zone=x")]), "web-1 moved b");
}

#[test]
fn a_pod_finds_the_companion_that_moves_after_it() {
    let beside = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
                  [{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]}}";
    let pods = [pod("api-1", "ReplicaSet", "a", 1, beside), replica("db-1", "a", 1)];
    assert_eq!(fates(&pods, &[drain()]), "api-1 moved b, db-1 moved b");
}

#[test]
fn new_nodes_bring_their_daemons_and_take_waiting_pods() {
    let pods = [
        pod("agent-1", "DaemonSet", "a", 1, ""),
        replica("db-1", "a", 3),
        replica("db-2", "b", 4),
        replica("web-1", "", 2),
        replica("web-2", "", 2),
    ];
    assert_eq!(fates(&pods, &[Change::adding("a").unwrap()]), "web-1 now placed a-new-1");
    assert_eq!(forecast(&pods, &[Change::adding("a=2").unwrap()]).still_waiting, 0);
}

#[test]
fn labels_and_taints_free_misplace_and_evict_pods() {
    let selective = |name: &str, node: &str, zone: &str| {
        pod(name, "ReplicaSet", node, 1, &format!("nodeSelector: {{zone: {zone}}}"))
    };
    let pods = [selective("old-1", "a", "x"), selective("new-1", "", "q"), replica("fits-1", "", 1)];
    assert_eq!(
        fates(&pods, &[Change::labelling("a:zone=q").unwrap()]),
        "old-1 misplaced -, new-1 now placed a"
    );
    let pods =
        [replica("web-1", "a", 1), pod("calm-1", "ReplicaSet", "a", 1, "tolerations: [{operator: Exists}]")];
    assert_eq!(fates(&pods, &[Change::tainting("a:x=y:NoSchedule").unwrap()]), "");
    assert_eq!(fates(&pods, &[Change::tainting("a:x=y:NoExecute").unwrap()]), "web-1 moved b");
}

#[test]
fn scaling_adds_replicas_or_frees_their_room() {
    let set = "{kind: StatefulSet, metadata: {name: db}, spec: {replicas: 1, template: {spec: {containers: \
               [{name: c, resources: {requests: {cpu: 3}}}]}}}}";
    let mut pods = vec![set.into(), pod("db-0", "StatefulSet", "a", 3, "")];
    assert_eq!(fates(&pods, &[Change::scaling("sts/db=3").unwrap()]), "db-2 stranded -, db-1 added b");
    pods.extend([replica("web-1", "b", 4), replica("web-2", "", 4)]);
    assert_eq!(
        fates(&pods, &[Change::scaling("default/sts/db=0").unwrap()]),
        "web-2 now placed a, db-0 removed -"
    );
}

#[test]
fn an_edited_class_frees_waiting_pods_and_moves_no_running_one() {
    let class = |zone: &str| {
        format!("{{kind: SchedulingClass, metadata: {{name: c}}, spec: {{nodeSelector: {{zone: {zone}}}}}}}")
    };
    let member = |name: &str, node: &str| {
        pod(name, "ReplicaSet", node, 3, "schedulerName: cozystack-scheduler")
            .replace("labels:", "annotations: {scheduler.cozystack.io/scheduling-class: c}, labels:")
    };
    let edit = applying(&class("z"));
    assert_eq!(
        fates(&[class("x"), member("db-1", "a"), member("db-2", "")], &[edit]),
        "db-1 misplaced -, db-2 now placed b"
    );
}

#[test]
fn budgets_block_or_slow_a_drain() {
    let budget = |name: &str, allowed: u8| {
        format!(
            "{{kind: PodDisruptionBudget, metadata: {{name: {name}}}, spec: {{selector: {{matchLabels: {{app: web}}}}}}, \
             status: {{disruptionsAllowed: {allowed}}}}}"
        )
    };
    let holds = |used_on_b: u8, budgets: &[String], how| {
        let pods = [replica("web-1", "a", 2), replica("web-2", "a", 2), replica("db-1", "b", used_on_b)];
        let found = forecast(&[&pods, budgets].concat(), &[depart(how, "a")]).budgets;
        found.iter().map(|budget| format!("{:?}", budget.hold)).join(" ")
    };
    assert_eq!(holds(0, &[budget("p", 0)], Departure::Drain), "Shut");
    assert_eq!(holds(0, &[budget("p", 1)], Departure::Drain), "Slows");
    assert_eq!(holds(4, &[budget("p", 1)], Departure::Drain), "RunsOut");
    assert_eq!(holds(0, &[budget("p", 2)], Departure::Drain), "");
    assert_eq!(holds(0, &[budget("p", 2), budget("q", 2)], Departure::Drain), "Overlaps Overlaps");
    assert_eq!(holds(0, &[budget("p", 0)], Departure::Outage), "");
}

#[test]
fn a_change_that_is_badly_written_is_refused() {
    for parsed in [
        Change::adding("a=0"),
        Change::adding("a=99999999999999999999"),
        Change::labelling("a"),
        Change::labelling("a:bad key=1"),
        Change::tainting("a:key"),
        Change::tainting("a:key:Never"),
        Change::scaling("ds/agent=2"),
        Change::scaling("deploy/web=-1"),
    ] {
        assert!(parsed.is_err(), "{parsed:?}");
    }
}
