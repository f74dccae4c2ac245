//! Each controller and admission rule, from a workload's creation on.

use itertools::Itertools;

use crate::answer::{Inquiry, Subject};
use crate::cluster::{Cluster, Key, Kind, Pod, ZONE_LABEL};
use crate::fit::Settings;
use crate::merge::Blueprint;
use crate::merge::WorkloadRefusal::{
    CannotRoll, ClaimOutOfRange, ClaimsOverQuota, Immutable, SelectorMissesTemplate, TooMany,
};
use crate::simulate::{Change, Departure, Forecast};
use crate::testing::{cluster, objects};
use crate::words::chart_summary;
use crate::words::simulate::forecast as words;

fn nodes(names: &[&str]) -> Cluster {
    let node = |name: &&str| {
        let labels = format!("{{zone: {0}, {ZONE_LABEL}: {0}, kubernetes.io/hostname: {name}}}", &name[..1]);
        format!(
            "{{kind: Node, metadata: {{name: {name}, labels: {labels}}}, status: {{allocatable: {{cpu: 4, pods: 20}}}}}}"
        )
    };
    cluster(&names.iter().map(node).join("\n---\n"))
}

pub(super) fn app(kind: &str, name: &str, fields: &str, cpu: &str, spec: &str) -> String {
    format!(
        "{{kind: {kind}, metadata: {{name: {name}}}, spec: {{template: {{metadata: {{labels: {{app: {name}}}}}, \
         spec: {{containers: [{{name: c, image: app, resources: {{requests: {{cpu: {cpu}}}}}}}], {spec}}}}}, {fields}}}}}"
    )
}

pub(super) fn applying(documents: &[&str]) -> Change {
    Change::Apply { from: "file".into(), objects: objects(&documents.join("\n---\n")), unplayed: Vec::new() }
}

pub(super) fn play(cluster: &Cluster, changes: &[Change]) -> Forecast {
    Forecast::of(cluster, &Settings::default(), changes).map_err(|(_, mistake)| mistake).unwrap()
}

/// The cluster once each of these has been applied and has settled.
pub(super) fn running(nodes_named: &[&str], documents: &[&str]) -> Cluster {
    documents
        .iter()
        .fold(nodes(nodes_named), |cluster, document| play(&cluster, &[applying(&[document])]).cluster)
}

/// `web 2/3 lowest 1 updated 2`, for each workload.
fn ends(forecast: &Forecast) -> String {
    let outcomes = forecast.workloads.iter().sorted_by_key(|outcome| &outcome.key);
    outcomes
        .map(|found| {
            format!("{} {} lowest {} updated {}", found.key.name, found.health, found.lowest, found.updated)
        })
        .join(", ")
}

#[test]
fn an_old_revision_that_is_refused_does_not_hold_up_the_mended_one() {
    let web = |spec| app("Deployment", "web", "replicas: 1", "1", spec);
    let refused = running(&["a1"], &[&web("priorityClassName: missing")]);
    assert_eq!(ends(&play(&refused, &[applying(&[&web("")])])), "web 1/1 lowest 0 updated 1");
}

#[test]
fn each_controller_updates_in_its_own_way() {
    let rolling = |field: &str, limits: &str| format!("{field}: {{rollingUpdate: {{{limits}}}}}");
    for (kind, fields, cpu, expected) in [
        ("Deployment", rolling("strategy", "maxSurge: 1, maxUnavailable: 0"), "2", "3/3 lowest 3 updated 3"),
        ("Deployment", rolling("strategy", "maxSurge: 1, maxUnavailable: 0"), "4", "3/3 lowest 3 updated 0"),
        ("Deployment", rolling("strategy", "maxSurge: 0, maxUnavailable: 1"), "4", "3/3 lowest 2 updated 3"),
        ("Deployment", rolling("strategy", "maxSurge: 0, maxUnavailable: 1"), "5", "2/3 lowest 2 updated 0"),
        ("Deployment", "strategy: {type: Recreate}".into(), "4", "3/3 lowest 0 updated 3"),
        ("Deployment", "paused: true".into(), "2", "3/3 lowest 3 updated 0"),
        ("Rollout", String::new(), "2", "3/3 lowest 3 updated 3"),
        ("StatefulSet", String::new(), "4", "3/3 lowest 2 updated 3"),
        ("StatefulSet", String::new(), "5", "2/3 lowest 2 updated 0"),
        ("StatefulSet", rolling("updateStrategy", "partition: 2"), "2", "3/3 lowest 2 updated 1"),
        ("StatefulSet", "updateStrategy: {type: OnDelete}".into(), "2", "3/3 lowest 3 updated 0"),
        ("DaemonSet", String::new(), "4", "3/3 lowest 2 updated 3"),
        (
            "DaemonSet",
            rolling("updateStrategy", "maxSurge: 1, maxUnavailable: 0"),
            "4",
            "3/3 lowest 3 updated 0",
        ),
    ] {
        let before = running(&["a1", "b1", "c1"], &[&app(kind, "web", "replicas: 3", "1", "")]);
        let update = applying(&[&app(kind, "web", &format!("replicas: 3, {fields}"), cpu, "")]);
        assert_eq!(ends(&play(&before, &[update])), format!("web {expected}"), "{kind} {fields} {cpu}");
    }
}

#[test]
fn admission_and_autoscalers_decide_how_many_pods_there_are() {
    let quota = |spec: &str| format!("{{kind: ResourceQuota, metadata: {{name: q}}, spec: {{{spec}}}}}");
    let scaled = "{kind: HorizontalPodAutoscaler, metadata: {name: web}, \
                  spec: {minReplicas: 6, maxReplicas: 9, scaleTargetRef: {kind: Deployment, name: web}}}";
    let namespace = "{kind: Namespace, metadata: {name: default, annotations: {scheduler.alpha.kubernetes.io/node-selector: zone=a}}}";
    let range = "{kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}";
    for (beside, spec, expected) in [
        (quota("hard: {pods: 1}"), "", "1/3"),
        (quota("hard: {requests.cpu: 5}"), "", "2/3"),
        (quota("hard: {pods: 1}, scopes: [BestEffort]"), "", "3/3"),
        (quota("hard: {pods: 9}"), "priorityClassName: missing", "0/3"),
        (range.into(), "", "0/3"),
        (namespace.into(), "", "2/3"),
        (scaled.into(), "", "4/6"),
    ] {
        let chart = applying(&[&app("Deployment", "web", "replicas: 3", "2", spec), &beside]);
        assert_eq!(
            play(&nodes(&["a1", "b1"]), &[chart]).workloads[0].health.to_string(),
            expected,
            "{beside}"
        );
    }
}

#[test]
fn after_an_outage_the_important_preempt_and_a_stateful_pod_stays() {
    let high = "{kind: PriorityClass, metadata: {name: high}, value: 9}";
    let before = running(
        &["a1", "b1"],
        &[
            high,
            &app("StatefulSet", "db", "replicas: 1", "0", "nodeSelector: {zone: b}"),
            &app("Deployment", "api", "replicas: 2", "2", "priorityClassName: high"),
            &app("Job", "batch", "parallelism: 2", "2", ""),
        ],
    );
    let forecast = play(&before, &[Change::Depart(Departure::Outage, "zone=b".parse().unwrap())]);
    assert_eq!(words::headline(&forecast), "Short: batch 0/2 and db 0/1.");
    assert_eq!(forecast.preempted.len(), 1);
    let stays = forecast.pods.iter().find(|affected| affected.pod.name == "db-0").unwrap();
    assert!(words::detail(&forecast, &stays.fate).contains("stays Terminating on b1"));
}

#[test]
fn an_outcome_that_hangs_on_order_says_so() {
    let chart = applying(&[&app("Deployment", "one", "", "3", ""), &app("Deployment", "other", "", "3", "")]);
    let forecast = play(&nodes(&["a1"]), &[chart]);
    assert_eq!(
        (forecast.plays, forecast.chances.iter().map(|chance| chance.short_in).sum::<usize>()),
        (8, 8)
    );
    assert!(words::notes(&forecast)[0].starts_with("The outcome hangs on ties and order: of 8 plays"));
}

#[test]
fn a_budget_that_allows_nothing_says_why() {
    let job = app("Job", "report", "", "0", "").replace("app: report", "app: web");
    for (rule, more, expected) in [
        ("minAvailable: 2", "", "with 2 replicas, minAvailable 2 can never allow an eviction"),
        ("maxUnavailable: 0", "", "Set maxUnavailable to 1"),
        ("maxUnavailable: 1", &job, "a pod of a Job, which has no scale"),
    ] {
        let budget = format!(
            "{{kind: PodDisruptionBudget, metadata: {{name: p}}, spec: {{{rule}, selector: {{matchLabels: {{app: web}}}}}}}}"
        );
        let before =
            running(&["a1", "b1"], &[&app("Deployment", "web", "replicas: 2", "1", ""), &budget, more]);
        let forecast = play(&before, &[Change::Depart(Departure::Drain, "a1".parse().unwrap())]);
        let said = crate::words::simulate::budget(&forecast.budgets[0]);
        assert!(said.contains(expected), "{said}");
        assert!(
            words::pod_counts(&forecast).contains("held") && !words::pod_counts(&forecast).contains("moved")
        );
    }
}

#[test]
fn new_nodes_can_be_like_those_of_a_label() {
    let before = running(
        &["a1", "b1"],
        &[&app("DaemonSet", "agent", "", "1", ""), &app("Deployment", "web", "replicas: 4", "3", "")],
    );
    let forecast = play(&before, &[Change::adding("zone=b=2").unwrap()]);
    assert_eq!(ends(&forecast), "agent 4/4 lowest 2 updated 4, web 4/4 lowest 2 updated 4");
}

#[test]
fn a_manifest_that_the_api_server_would_refuse_is_no_pass() {
    let selects = |more: &str| format!("selector: {{matchLabels: {{app: web{more}}}}}");
    let claims = |size: &str, mode: &str| {
        format!(
            "volumeClaimTemplates: [{{metadata: {{name: d}}, spec: {{resources: {{requests: {{storage: {size}}}}}, {mode}}}}}]"
        )
    };
    let limits =
        |most: &str| format!("strategy: {{rollingUpdate: {{maxSurge: 0%, maxUnavailable: {most}}}}}");
    let exists = "selector: {matchExpressions: [{key: app, operator: Exists}]}";
    for (kind, old, new, refusal) in [
        ("Deployment", selects(""), selects(""), None),
        ("Deployment", selects(""), exists.into(), Some(Immutable("selector"))),
        ("DaemonSet", selects(""), selects(", tier: front"), Some(SelectorMissesTemplate)),
        ("Deployment", limits("1"), limits("0"), Some(CannotRoll)),
        ("StatefulSet", claims("1Gi", "volumeMode: Filesystem"), claims("1024Mi", ""), None),
        ("StatefulSet", claims("1Gi", ""), claims("5Gi", ""), Some(Immutable("volumeClaimTemplates"))),
        (
            "StatefulSet",
            selects(""),
            "podManagementPolicy: Parallel".into(),
            Some(Immutable("podManagementPolicy")),
        ),
    ] {
        let before = running(&["a1"], &[&app(kind, "web", &old, "1", "")]);
        let forecast = play(&before, &[applying(&[&app(kind, "web", &new, "1", "")])]);
        assert_eq!(forecast.workloads[0].refusal(), refusal.as_ref(), "{new}");
        assert_eq!(
            words::headline(&forecast).starts_with("Refused by the API server: web."),
            refusal.is_some()
        );
    }
    let quota = "{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {count/deployments.apps: 1}}}";
    let [first, second] = ["first", "second"].map(|name| app("Deployment", name, "replicas: 1", "1", ""));
    let forecast = play(&running(&["a1"], &[quota]), &[applying(&[&first, &second])]);
    let refusals = forecast.workloads.iter().map(|outcome| outcome.refusal().cloned()).collect_vec();
    assert_eq!(refusals, [Some(TooMany("q".into())), None]);
}

#[test]
fn a_manifest_that_seems_unchanged_says_what_was_not_compared() {
    let web = |cpu| app("Deployment", "web", "replicas: 1", cpu, "");
    let doubts = |cpu| {
        let forecast = play(&running(&["a1"], &[&web("1")]), &[applying(&[&web(cpu)])]);
        words::notes(&forecast).iter().any(|note| note.contains("starts an update of web"))
    };
    assert_eq!((doubts("1"), doubts("2")), (true, false));
}

#[test]
fn a_job_that_awaits_the_end_of_its_pod_stays_short_on_a_dead_node() {
    for (fields, ready) in
        [("", 1), ("podReplacementPolicy: Failed", 0), ("podFailurePolicy: {rules: []}", 0)]
    {
        let impatient =
            "tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 0}]";
        let mut cluster = running(&["a1"], &[&app("Job", "etl", fields, "1", impatient)]);
        nodes(&["b1"]).objects(Kind::Node).for_each(|node| cluster.put(node.clone()));
        let ready_after =
            |how| play(&cluster, &[Change::Depart(how, "a1".parse().unwrap())]).workloads[0].health.ready;
        assert_eq!([Departure::Outage, Departure::Drain].map(ready_after), [ready, 1], "{fields}");
    }
}

const DISK: &str = "
{kind: PersistentVolume, metadata: {name: disk}, spec: {accessModes: [ReadWriteOnce], csi: {driver: disks}}, status: {phase: Bound}}
---
{kind: PersistentVolumeClaim, metadata: {name: data, annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, spec: {volumeName: disk}}";
const MOUNT: &str = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";

#[test]
fn two_workloads_share_a_disk_only_on_one_node_or_in_turn() {
    let user = |name, replicas, zone| {
        app(
            "Deployment",
            name,
            &format!("replicas: {replicas}"),
            "1",
            &format!("{MOUNT}, nodeSelector: {{zone: {zone}}}"),
        )
    };
    let cluster = running(&["a1", "b1"], &[DISK, &user("web", 1, "a")]);
    for (web, zone, ready) in [(1, "a", 1), (1, "b", 0), (0, "b", 1)] {
        let forecast = play(&cluster, &[applying(&[&user("api", 1, zone), &user("web", web, "a")])]);
        let api = forecast.workloads.iter().find(|outcome| outcome.key.name == "api").unwrap();
        assert_eq!(api.health.ready, ready, "{web} {zone}");
    }
}

#[test]
fn a_member_that_crashes_on_its_own_disk_crashes_on_the_next_node() {
    let mut cluster = running(&["a1"], &[DISK, &app("StatefulSet", "db", "replicas: 2", "1", MOUNT)]);
    let crashing = "{containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}}}]}";
    let first = cluster.get::<Pod>(&Key::new("default", "db-0")).unwrap();
    cluster.put(first.edited(|pod| pod.status = serde_saphyr::from_str(crashing).unwrap()));
    nodes(&["b1"]).objects(Kind::Node).for_each(|node| cluster.put(node.clone()));
    let forecast = play(&cluster, &[Change::Depart(Departure::Drain, "a1".parse().unwrap())]);
    assert_eq!((forecast.workloads[0].before.ready, forecast.workloads[0].health.ready), (1, 0));
}

#[test]
fn the_claims_of_a_file_are_held_to_quotas_and_ranges() {
    let claim = "{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}}";
    let quota = |hard| {
        format!(
            "{{kind: ResourceQuota, metadata: {{name: q}}, spec: {{hard: {{requests.storage: {hard}}}}}, status: {{used: {{requests.storage: 10Gi}}}}}}"
        )
    };
    let range = |most| {
        format!(
            "{{kind: LimitRange, metadata: {{name: r}}, spec: {{limits: [{{type: PersistentVolumeClaim, max: {{storage: {most}}}}}]}}}}"
        )
    };
    let over = ClaimsOverQuota {
        quota: "q".into(),
        resource: "requests.storage".into(),
        over: "5Gi".parse().unwrap(),
    };
    let outside = ClaimOutOfRange { claim: "data".into(), range: "r".into() };
    for (limit, refusal) in [
        (quota("15Gi"), Some(over)),
        (quota("20Gi"), None),
        (range("5Gi"), Some(outside)),
        (range("10Gi"), None),
    ] {
        let forecast = play(
            &running(&["a1"], &[&limit]),
            &[applying(&[claim, &app("Deployment", "web", "", "1", MOUNT)])],
        );
        assert_eq!(forecast.workloads[0].refusal(), refusal.as_ref(), "{limit}");
    }
}

#[test]
fn a_chart_tells_of_an_update_that_would_deadlock_if_the_file_starts_one() {
    let full =
        app("Deployment", "full", "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", "3", "");
    let (cluster, settings) = (running(&["a1"], &[&full]), Settings::default());
    let chart = objects(&[full, app("Deployment", "small", "", "1", "")].join("\n---\n"));
    let subjects = chart.iter().map(|object| Subject::Manifest(Blueprint::of(object).unwrap())).collect_vec();
    let summary = chart_summary(&Inquiry::new(&cluster, &settings, &[]).answer_in_full(&subjects), &[]);
    assert!(
        format!("{summary:?}").contains("A rolling update of full could not make progress"),
        "{summary:?}"
    );
}
