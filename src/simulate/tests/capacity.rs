use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;

use crate::cluster::{Cluster, Object, Pod};
use crate::fit::{Fit, Prepared, Settings};
use crate::merge::Question;
use crate::simulate::{Capacity, MOST_REPLICAS, Outlook};
use crate::testing::{cluster, objects, seeded};
use crate::words::simulate::{CapacityText, OutlookText};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const HOST: &str = "kubernetes.io/hostname";
const OWN: &str = "labelSelector: {matchLabels: {app: web}}";

/// Nodes of 4 CPU in these zones, and any further documents.
fn zoned(zones: &[usize], more: &str) -> Cluster {
    let nodes = zones.iter().enumerate().map(|(index, zone)| {
        format!(
            "{{kind: Node, metadata: {{name: n{index}, labels: {{{HOST}: n{index}, zone: z{zone}}}}}, \
             status: {{allocatable: {{cpu: 4, pods: 110}}}}}}"
        )
    });
    cluster(&nodes.chain([textwrap::dedent(more)]).join("\n---\n"))
}

fn template(container: &str, spec: &str) -> String {
    format!("metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: c, {container}}}], {spec}}}")
}

fn workload(kind: &str, fields: &str, template: &str) -> String {
    format!("{{kind: {kind}, metadata: {{name: web}}, spec: {{template: {{{template}}}, {fields}}}}}")
}

fn object(yaml: &str) -> Object {
    objects(yaml).remove(0)
}

fn capacity(cluster: &Cluster, source: &str) -> CapacityText {
    CapacityText::new(
        &Capacity::of(cluster, &Settings::default(), &object(source), MOST_REPLICAS).unwrap(),
        &Settings::default(),
    )
}

fn rule(kind: &str, key: &str) -> String {
    format!("affinity: {{{kind}: {{{REQUIRED}: [{{topologyKey: {key}, {OWN}}}]}}}}")
}

fn spread(key: &str, skew: usize) -> String {
    format!(
        "topologySpreadConstraints: [{{maxSkew: {skew}, topologyKey: {key}, whenUnsatisfiable: DoNotSchedule, {OWN}}}]"
    )
}

const ONE_CPU: &str = "resources: {requests: {cpu: 1}}";

#[test]
fn each_placed_replica_counts_for_the_next() {
    let cluster = zoned(&[0, 0, 0, 1], "");
    for (container, spec, replicas, stop) in [
        (ONE_CPU, String::new(), 16, "Insufficient cpu"),
        ("", String::new(), 440, "Too many pods"),
        ("ports: [{containerPort: 80, hostPort: 80}]", String::new(), 4, "free ports"),
        (ONE_CPU, rule("podAntiAffinity", HOST), 4, "anti-affinity"),
        (ONE_CPU, rule("podAntiAffinity", "zone"), 2, "anti-affinity"),
        (ONE_CPU, rule("podAffinity", HOST), 4, "pod affinity"),
        (ONE_CPU, spread("zone", 1), 9, "topology spread"),
        (ONE_CPU, spread("zone", 3), 11, "topology spread"),
    ] {
        let found = capacity(&cluster, &workload("Deployment", "", &template(container, &spec)));
        assert_eq!((found.replicas, found.exact), (replicas, true), "{container} {spec}");
        assert!(found.message.unwrap().contains(stop), "{spec}");
    }
}

#[test]
fn a_cluster_too_large_to_score_for_each_replica_is_counted_exactly() {
    let cluster = zoned(&(0..600).map(|index| usize::from(index % 3 == 0)).collect_vec(), "");
    let found = capacity(&cluster, &workload("Deployment", "", &template(ONE_CPU, &spread("zone", 2))));
    assert_eq!((found.replicas, found.exact), (200 * 4 * 2 + 2, true));
}

#[test]
fn a_running_pod_keeps_its_place_and_a_waiting_one_is_the_first_replica() {
    let pod = |node: &str| {
        format!(
            "{{kind: Pod, metadata: {{name: p}}, spec: {{nodeName: '{node}', containers: [{{name: c, {ONE_CPU}}}]}}}}"
        )
    };
    assert_eq!(capacity(&zoned(&[0, 0], &pod("n0")), &pod("n0")).replicas, 7);
    assert_eq!(capacity(&zoned(&[0, 0], &pod("")), &pod("")).replicas, 8);
}

#[test]
fn replicas_use_up_volumes_and_storage_capacity() {
    let volume = |name: &str| {
        format!(
            "{{kind: PersistentVolume, metadata: {{name: {name}}}, spec: {{storageClassName: local, capacity: {{storage: 1Gi}}}}, \
             status: {{phase: Available}}}}\n---\n"
        )
    };
    let class = |provisioner: &str| {
        format!(
            "{{kind: StorageClass, metadata: {{name: local}}, provisioner: {provisioner}, volumeBindingMode: WaitForFirstConsumer}}"
        )
    };
    let claims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: local, resources: {requests: {storage: 1Gi}}}}]";
    let set = workload("StatefulSet", claims, &template(ONE_CPU, ""));
    let found =
        capacity(&zoned(&[0], &(volume("a") + &volume("b") + &class("kubernetes.io/no-provisioner"))), &set);
    assert_eq!((found.replicas, found.exact), (2, true));
    assert_eq!(capacity(&zoned(&[0], &class("csi")), &set).replicas, 4);
    let driver = "\n---\n{kind: CSIDriver, metadata: {name: csi}, spec: {storageCapacity: true}}\n---\n\
{kind: CSIStorageCapacity, metadata: {name: c}, storageClassName: local, nodeTopology: {}, capacity: 3Gi}";
    let found = capacity(&zoned(&[0], &(class("csi") + driver)), &set);
    assert_eq!(found.headline(), "3 more replicas fit, on 1 node.");
}

#[test]
fn a_tighter_quota_bounds_the_count() {
    let cluster = zoned(&[0], "{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {cpu: 2500m}}}");
    let found = capacity(&cluster, &workload("Deployment", "", &template(ONE_CPU, "")));
    assert_eq!(
        (found.replicas, found.room, found.warnings),
        (2, 4, vec!["The nodes have room for 4, but a ResourceQuota does not.".into()])
    );
}

/// Three nodes, each with one old pod of the workload.
fn outlook(kind: &str, fields: &str, template: &str) -> String {
    let owner =
        if kind == "Deployment" { "ReplicaSet, name: web-old" } else { &format!("{kind}, name: web") };
    let revision = if kind == "Deployment" { "pod-template-hash" } else { "controller-revision-hash" };
    let mut pods = (0..3).map(|index| {
        let metadata = format!(
            "name: web-{index}, ownerReferences: [{{kind: {owner}, controller: true}}], labels: {{{revision}: old, "
        );
        let pod = template.replacen("labels: {", &metadata, 1).replacen("spec: {", &format!("spec: {{nodeName: n{index}, "), 1);
        format!("{{kind: Pod, {pod}}}")
    });
    let source = object(&workload(kind, fields, template));
    let outlook = Outlook::of_all(&zoned(&[0, 1, 2], &pods.join("\n---\n")), &Settings::default(), &[source])
        .remove(0)
        .unwrap();
    OutlookText::new(&outlook, &Settings::default(), None).sentences.join(" ")
}

#[test]
fn a_rolling_update_is_played_to_its_end() {
    let (apart, port) =
        (template("", &rule("podAntiAffinity", HOST)), template("ports: [{hostPort: 80}]", ""));
    let rolling =
        |field: &str, limits: &str| format!("replicas: 3, {field}: {{rollingUpdate: {{{limits}}}}}");
    for (kind, fields, template, expected) in [
        (
            "Deployment",
            "replicas: 3".into(),
            &template(ONE_CPU, ""),
            "All 3 replicas fit. The rolling update (surge 1, unavailable 0) can complete.",
        ),
        ("Deployment", "replicas: 3".into(), &apart, "cannot make progress"),
        ("Deployment", "replicas: 3".into(), &apart, "With maxUnavailable: 1 it completes."),
        ("Deployment", rolling("strategy", "maxUnavailable: 1"), &apart, "can complete"),
        ("Deployment", "replicas: 5".into(), &apart, "Only 3 of 5 replicas fit even without the old pods."),
        ("StatefulSet", "replicas: 3".into(), &apart, "(surge 0, unavailable 1) can complete"),
        (
            "DaemonSet",
            rolling("updateStrategy", "maxSurge: 1"),
            &port,
            "cannot make progress. Needs host port 80",
        ),
    ] {
        let said = outlook(kind, &fields, template);
        assert!(said.contains(expected), "{kind} {fields}: {said}");
    }
    assert_eq!(
        outlook("Deployment", "replicas: 3, strategy: {type: Recreate}", &apart),
        "All 3 replicas fit."
    );
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn counting_replicas_in_gives_what_preparing_afresh_does(
        zones in prop::collection::vec(0..3_usize, 2..7),
        (kind, key, spread_key) in (0..3_usize, 0..2_usize, 0..3_usize),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 12),
    ) {
        let keys = [HOST, "zone"];
        let affinity = ["podAffinity", "podAntiAffinity"].get(kind).map(|kind| rule(kind, keys[key]));
        let spec = affinity.into_iter().chain(keys.get(spread_key).map(|key| spread(key, 1))).join(", ");
        let Object::Pod(pod) = object(&format!("{{kind: Pod, {}}}", template(ONE_CPU, &spec))) else { unreachable!() };
        let (settings, question) = (Settings::default(), Question::new(Arc::clone(&pod)));
        let mut prepared = Prepared::new(&zoned(&zones, ""), &settings, &question);
        for (index, pick) in picks.iter().enumerate() {
            let afresh = Fit::new(prepared.cluster(), &settings, &question);
            for node in 0..zones.len() {
                prop_assert_eq!(prepared.failed_checks(node), afresh.failed_checks(node));
            }
            let fitting = afresh.fitting().ones().collect_vec();
            if !fitting.is_empty() {
                let mut replica = Pod::clone(&pod);
                replica.name = format!("r{index}").into();
                prepared.place(&replica, *pick.get(&fitting));
            }
        }
    }
}
