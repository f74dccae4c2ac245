//! Risks, the nodes that can go, and upgrades of a pool.

use itertools::Itertools;
use strum::VariantArray;

use super::controllers::{app, play, running};
use crate::cluster::{Cluster, Key, Kind};
use crate::diagnose::Standing;
use crate::fit::Settings;
use crate::simulate::{Change, Departure, Progress, Reserve, RiskKind, Shrink, Survey, Upgrade};
use crate::testing::objects;
use crate::words::simulate::forecast::headline;
use crate::words::simulate::shrink::{notes, reasons};

const APART: &str = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
                     [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}";
const TOLERANT: &str = "tolerations: [{operator: Exists}]";
const GENTLE: &str = "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}";

fn web(replicas: usize, cpu: &str, spec: &str) -> String {
    app("Deployment", "web", &format!("replicas: {replicas}, {GENTLE}"), cpu, spec)
}

fn budget(rule: &str) -> String {
    format!(
        "{{kind: PodDisruptionBudget, metadata: {{name: web}}, spec: {{{rule}, selector: {{matchLabels: {{app: web}}}}}}}}"
    )
}

fn with(mut cluster: Cluster, yaml: &str) -> Cluster {
    objects(yaml).into_iter().for_each(|object| cluster.put(object));
    cluster
}

/// `node-loss 2/3 a1,b1`, for each risk.
fn risks(cluster: &Cluster) -> String {
    let survey = Survey::default();
    survey.run(cluster, &Settings::default(), RiskKind::VARIANTS, None, &|| {});
    let risks = survey.risks();
    assert_eq!(risks.standing(), if risks.all.is_empty() { Standing::Well } else { Standing::Stuck });
    let mut each = risks.all.iter().map(|risk| {
        let places = risk.places.iter().sorted().join(",");
        format!("{} {} {places}", <&str>::from(risk.scenario.kind()), risk.health()).trim().to_owned()
    });
    each.join("; ")
}

#[test]
fn each_kind_of_risk_is_found_where_it_is_and_only_there() {
    let three = ["a1", "b1", "c1"];
    let safe = || running(&three, &[&web(2, "1", APART)]);
    let surging = "replicas: 2, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}";
    let quota = "{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 2}}, status: {hard: {pods: 2}, used: {pods: 2}}}";
    let scaler = |most: usize| {
        format!(
            "{{kind: HorizontalPodAutoscaler, metadata: {{name: web}}, \
             spec: {{maxReplicas: {most}, scaleTargetRef: {{kind: Deployment, name: web}}}}}}"
        )
    };
    let tainted = |cluster: Cluster| {
        let taints = three.map(|node| Change::tainting(&format!("{node}:new=rule:NoSchedule")).unwrap());
        play(&cluster, &taints).cluster
    };
    for (cluster, expected) in [
        (safe(), ""),
        (running(&three, &[&web(3, "1", APART)]), "node-loss 2/3 a1,b1,c1; zone-loss 2/3 a,b,c"),
        (running(&["a1", "a2", "a3", "b1"], &[&web(3, "1", APART)]), "zone-loss 1/3 a"),
        (with(safe(), &budget("maxUnavailable: 0")), "drain 2/2"),
        (with(safe(), &budget("maxUnavailable: 1")), ""),
        (with(running(&three, &[&app("Deployment", "web", surging, "1", APART)]), quota), "rollout 2/2"),
        (with(safe(), &scaler(3)), ""),
        (with(safe(), &scaler(5)), "scale 3/5"),
    ] {
        let found = risks(&cluster);
        assert!(
            found.starts_with(expected) && found.is_empty() == expected.is_empty(),
            "{found} for {expected}"
        );
    }
    assert!(risks(&tainted(safe())).starts_with("restart 0/2"));
}

fn shrink(cluster: &Cluster, reserve: Option<Reserve>) -> Shrink {
    Shrink::of(cluster, &Settings::default(), reserve, &Progress::default())
}

#[test]
fn as_many_nodes_go_as_the_rules_and_the_reserve_allow() {
    let five = ["a1", "a2", "b1", "b2", "c1"];
    for (workload, reserve, staying) in [
        (web(4, "1", ""), None, 1),
        (web(5, "1", ""), None, 2),
        (web(5, "1", TOLERANT), None, 2),
        (web(3, "1", APART), None, 3),
        (web(3, "1", APART), Some(Reserve::Node), 4),
        (web(4, "1", ""), Some(Reserve::Zone), 2),
    ] {
        let cluster = running(&five, &[&workload]);
        let shrink = shrink(&cluster, reserve);
        assert_eq!(shrink.pools.iter().map(|pool| pool.nodes).sum::<usize>(), 5);
        assert_eq!(
            (shrink.keep.len(), shrink.remove.len()),
            (staying, 5 - staying),
            "{workload} {reserve:?}"
        );
    }
}

#[test]
fn a_node_stays_for_what_no_other_node_can_make_up() {
    let node = |labels: &str| {
        format!(
            "{{kind: Node, metadata: {{name: x, labels: {{{labels}}}}}, status: {{allocatable: {{cpu: 1m, pods: 9}}}}}}"
        )
    };
    let bare = "{kind: Pod, metadata: {name: bare}, spec: {nodeName: x}}";
    for (more, why) in [
        (node("node-role.kubernetes.io/control-plane: ''"), "control-plane"),
        (node("type: virtual-kubelet"), "virtual node"),
        (format!("{}\n---\n{bare}", node("")), "default/bare has no owner"),
    ] {
        let shrink = shrink(&with(running(&["a1", "a2"], &[&web(1, "1", "")]), &more), None);
        let reasons = reasons(&shrink, &Settings::default());
        assert!(reasons.iter().any(|(node, reason)| *node == "x" && reason.contains(why)), "{reasons:?}");
    }
    let guarded = with(running(&["a1", "a2", "a3"], &[&web(2, "1", APART)]), &budget("maxUnavailable: 0"));
    assert_eq!(shrink(&guarded, None).remove, ["a3"]);
}

#[test]
fn an_upgrade_hangs_until_the_surge_has_room_for_the_evicted_pods() {
    let upgrade = |cluster: &Cluster, surge| {
        let forecast = play(cluster, &[Change::Roll { nodes: "zone=a".parse().unwrap(), surge }]);
        (forecast.workloads[0].lowest, forecast.upgrade.unwrap())
    };
    let full = || running(&["a1", "a2"], &[&web(4, "2", "")]);
    let guarded = with(full(), &budget("maxUnavailable: 1"));
    let hung = |least_surge| Upgrade { nodes: 2, replaced: 0, hangs_on: Some("a1".into()), least_surge };
    let done = |least| Upgrade { nodes: 2, replaced: 2, hangs_on: None, least_surge: Some(least) };
    assert_eq!(upgrade(&guarded, 0), (3, hung(Some(1))));
    assert_eq!(upgrade(&guarded, 1), (3, done(1)));
    assert_eq!(upgrade(&full(), 0), (2, done(0)));
    assert_eq!(upgrade(&with(full(), &budget("maxUnavailable: 0")), 2), (4, hung(None)));
}

#[test]
fn a_preemption_that_is_due_anyway_is_no_fault_of_a_change() {
    let urgent = "{kind: Pod, metadata: {name: urgent}, spec: {priority: 9, containers: [{name: c, resources: {requests: {cpu: 4}}}]}, \
                  status: {conditions: [{type: PodScheduled, status: 'False', message: '0/1 nodes are available: 1 Insufficient cpu.'}]}}";
    let cluster = with(running(&["a1"], &[&web(1, "4", "")]), urgent);
    let forecast = play(&cluster, &[Change::labelling("a1:idle=label").unwrap()]);
    assert_eq!((forecast.standing(), forecast.preempted.len()), (Standing::Well, 0));
}

#[test]
fn the_only_node_for_the_next_run_of_a_cron_job_is_not_given_up() {
    let nightly = |fields: &str| {
        format!(
            "{{kind: CronJob, metadata: {{name: nightly}}, spec: {{jobTemplate: {{spec: {{template: \
             {{spec: {{nodeSelector: {{zone: b}}, containers: [{{name: c}}]}}}}}}}}, {fields}}}}}"
        )
    };
    for (fields, is_needed) in [("", true), ("suspend: true", false)] {
        let cluster =
            with(running(&["a1", "b1"], &[&web(1, "1", "nodeSelector: {zone: a}")]), &nightly(fields));
        assert_eq!(shrink(&cluster, None).remove.is_empty(), is_needed);
        let forecast = play(&cluster, &[Change::Depart(Departure::Removal, "b1".parse().unwrap())]);
        assert_eq!(forecast.standing() == Standing::Stuck, is_needed);
        assert_eq!(headline(&forecast).contains("next run of default/cronjob/nightly"), is_needed);
    }
}

#[test]
fn shrinking_tells_what_its_drain_interrupts_and_leaves_behind() {
    let logs = "volumes: [{name: logs, hostPath: {}}]";
    let cluster =
        running(&["a1", "a2"], &[&web(1, "1", logs), &app("Deployment", "big", "replicas: 1", "3", "")]);
    let told = notes(&shrink(&cluster, None)).join(" ");
    assert!(told.contains("for a moment during the drain: default/deploy/web."), "{told}");
    assert!(told.contains("hostPath of default/web-"), "{told}");
}

#[test]
fn the_demos_database_gets_its_own_volumes_back() {
    let cluster = crate::source::demo::open(None).unwrap().cluster;
    let forecast = play(&cluster, &[Change::deleting_pods("data/sts/postgres").unwrap()]);
    let postgres = forecast.workloads.iter().find(|outcome| outcome.key.name == "postgres").unwrap();
    assert_eq!((postgres.lowest, postgres.health.to_string()), (0, "2/3".into()));
}

#[test]
fn a_pod_that_comes_back_to_its_cordoned_node_does_not_hang_an_upgrade() {
    let roll = Change::Roll { nodes: "a1".parse().unwrap(), surge: 0 };
    let forecast = play(&running(&["a1"], &[&web(1, "1", TOLERANT)]), &[roll]);
    assert_eq!((forecast.standing(), forecast.upgrade.unwrap().hangs_on), (Standing::Well, None));
}

#[test]
fn a_drain_meets_the_budget_as_a_scale_down_leaves_it() {
    let cluster = with(running(&["a1", "b1", "c1"], &[&web(3, "1", APART)]), &budget("minAvailable: 2"));
    let scale = Change::Scale { kind: Kind::Deployment, workload: Key::new("default", "web"), replicas: 2 };
    let blocks = |node: &&str| {
        let drain = Change::Depart(Departure::Drain, node.parse().unwrap());
        play(&cluster, &[scale.clone(), drain]).standing() == Standing::Stuck
    };
    assert_eq!(["a1", "b1", "c1"].into_iter().filter(blocks).count(), 2);
}
