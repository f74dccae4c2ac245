use serde_json::json;

use super::{claim, class, fleet, node, pool, requiring};
use crate::cluster::{Coverage, Delta, Operator, Str};
use crate::systems::karpenter::api::NodePool;
use crate::systems::karpenter::requirements::Values;
use crate::systems::node_pools::testing::{assert_prospect, at_noon, autoscaling, requesting, running, web};
use crate::testing::{objects, patched};

const SPREAD: &str =
    "maxSkew: 1, topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}";

fn affinity(part: &str, terms: &str) -> String {
    format!("{{affinity: {{nodeAffinity: {{{part}DuringSchedulingIgnoredDuringExecution: {terms}}}}}}}")
}

fn required(rule: &str) -> String {
    affinity("required", &format!("{{nodeSelectorTerms: [{{matchExpressions: [{rule}]}}]}}"))
}

#[test]
fn sets_of_values_meet_as_in_karpenter() {
    let set = |text: &str| {
        let mut words = text.split(' ').map(Str::from);
        Values::of(&Operator::from(words.next().unwrap()), &words.collect::<Vec<_>>())
    };
    for (a, b, meets) in [
        ("In a b", "In b", true),
        ("In a", "NotIn a", false),
        ("NotIn a", "DoesNotExist", true),
        ("Exists", "DoesNotExist", false),
        ("Gt 4", "Lt 6", true),
        ("Gt 4", "Lte 4", false),
        ("Gte 4", "In 4", true),
        ("Gt 4", "In many", false),
    ] {
        assert_eq!([set(a).meets(&set(b)), set(b).meets(&set(a))], [meets; 2], "{a} and {b}");
    }
}

#[test]
fn a_pool_is_held_against_what_the_pod_asks() {
    let cpus = |values: &str| {
        requiring(&format!("{{key: karpenter.k8s.aws/instance-cpu, operator: In, values: {values}}}"))
    };
    let limited = |limits: &str| format!("{{spec: {{limits: {limits}}}}}");
    let taint = |field: &str, effect: &str| {
        format!("{{spec: {{template: {{spec: {{{field}: [{{key: own, effect: {effect}}}]}}}}}}}}")
    };
    let selecting = |label: &str| format!("{{nodeSelector: {{{label}}}}}");
    let none = String::new;
    for (patch, spec, state, words) in [
        (none(), none(), "possible", "such as m5.xlarge"),
        (none(), selecting("team: x"), "never", "no NodePool sets the label team"),
        (requiring("{key: team, operator: Exists}"), selecting("team: x"), "possible", "general"),
        (none(), required("{key: team, operator: NotIn, values: [x]}"), "possible", "general"),
        (none(), selecting("failure-domain.beta.kubernetes.io/zone: c"), "possible", "general"),
        (none(), selecting("topology.kubernetes.io/zone: d"), "never", "no subnet in d"),
        (none(), selecting("kubernetes.io/arch: arm64"), "never", "no image for arm64"),
        (none(), selecting("karpenter.sh/nodepool: other"), "never", "there is no NodePool other"),
        (none(), selecting("karpenter.sh/own: x"), "never", "ignores a pod that selects on karpenter.sh/own"),
        (none(), selecting("kubernetes.io/hostname: n1"), "never", "selects on kubernetes.io/hostname"),
        (none(), required("{key: karpenter.sh/nodepool, operator: DoesNotExist}"), "never", "keeps off"),
        (none(), selecting("karpenter.k8s.aws/instance-family: r7g"), "unknown", "only the cloud knows"),
        (none(), selecting("karpenter.sh/capacity-type: reserved"), "unknown", "reserved capacity"),
        (taint("taints", "NoSchedule"), none(), "never", "the taint own:NoSchedule"),
        (taint("taints", "PreferNoSchedule"), none(), "possible", "general"),
        (taint("startupTaints", "NoSchedule"), none(), "possible", "general"),
        (none(), requesting("{cpu: 7}"), "unknown", "holds 7.02 CPUs"),
        (cpus("['2', '4']"), requesting("{cpu: 4}"), "never", "needs 4.02 CPUs, and the largest node of general leaves at most 3.92"),
        (requiring("{key: karpenter.k8s.aws/instance-size, operator: In, values: [large]}"), none(), "never", "at most 1.93"),
        (requiring("{key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}"), requesting("{memory: 15Gi}"), "never", "at most 14Gi"),
        (requiring("{key: karpenter.k8s.aws/instance-memory, operator: Lt, values: ['8193']}"), requesting("{cpu: 3, memory: 7500Mi}"), "never", "of memory"),
        (none(), requesting("{ephemeral-storage: 18Gi}"), "never", "at most 17Gi"),
        (none(), requesting("{hugepages-2Mi: 1Gi}"), "never", "no instance type offers hugepages-2Mi"),
        (requiring("{key: karpenter.k8s.aws/instance-category, operator: In, values: [m]}"), requesting("{nvidia.com/gpu: 1}"), "never", "has nvidia.com/gpu"),
        (none(), "{containers: [{name: c, ports: [{hostPort: 9100}]}]}".into(), "never", "default/agent holds host port 9100"),
        (limited("{cpu: 8}"), none(), "never", "has used its limit of 8 CPUs"),
        (limited("{cpu: 11}"), none(), "never", "3 CPUs of its limit left, and a node for the pod has at least 4"),
        (limited("{cpu: 12}"), none(), "possible", "general"),
        (limited("{nodes: 2}"), none(), "never", "its limit of 2 nodes"),
        (limited("{memory: 40Gi}"), none(), "unknown", "whether a smaller one does"),
        ("{spec: {replicas: 2}}".into(), none(), "never", "static"),
        ("{status: {conditions: [{type: Ready, status: 'False', message: bad}]}}".into(), none(), "never", "not ready (bad)"),
        ("{status: {conditions: [{type: NodeRegistrationHealthy, status: 'False', reason: RegistrationFailed}]}}".into(), none(), "stalled", "do not register"),
        (requiring("{key: karpenter.k8s.aws/instance-family, operator: Exists, minValues: 2}"), selecting("node.kubernetes.io/instance-type: m5.xlarge"), "never", "minValues"),
    ] {
        assert_prospect(fleet([vec![pool("general", &patch)], web(1, &spec)].concat()), state, words);
    }
}

#[test]
fn a_preference_outranks_weight_and_weight_the_name() {
    let preferring = affinity(
        "preferred",
        "[{weight: 1, preference: {matchExpressions: [{key: tier, operator: Exists}]}}]",
    );
    let light = pool("cheap", "{spec: {template: {metadata: {labels: {tier: low}}}}}");
    for (weight, spec, chosen) in [(0, "", "general"), (5, "", "aa"), (5, &preferring, "cheap")] {
        let pools = vec![light.clone(), pool("aa", &format!("{{spec: {{weight: {weight}}}}}"))];
        let found = autoscaling(&at_noon(fleet([pools, web(1, spec)].concat())));
        assert_eq!((&found["pool"], found["pools"].as_array().unwrap().len()), (&json!(chosen), 3));
    }
}

#[test]
fn a_spread_counts_the_zones_of_pools_that_the_pod_cannot_use() {
    let zones = |zones: &str| {
        requiring(&format!("{{key: topology.kubernetes.io/zone, operator: In, values: {zones}}}"))
    };
    let tainted = "{spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}}";
    let replicas =
        ["n1", "n2"].map(|name| running(&format!("web-{name}"), name, "{metadata: {labels: {app: web}}}"));
    for (more, state, words) in [
        ("whenUnsatisfiable: DoNotSchedule", "never", "Karpenter counts it because it is offered by gpu"),
        ("whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor", "possible", "general"),
        ("whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor, minDomains: 3", "never", "minDomains"),
        ("whenUnsatisfiable: ScheduleAnyway", "possible", "general"),
    ] {
        let spec = format!("{{topologySpreadConstraints: [{{{}, {more}}}]}}", SPREAD);
        let pools = vec![pool("general", &zones("[a, b]")), pool("gpu", tainted)];
        assert_prospect(fleet([pools, replicas.to_vec(), web(1, &spec)].concat()), state, words);
    }
}

#[test]
fn a_volume_ties_the_node_to_its_zone() {
    for (zone, subnets, state, words) in [
        ("c", "[{zone: c}]", "possible", "general"),
        ("c", "[{zone: a}]", "never", "is in c, where the class main"),
    ] {
        let storage = objects(&format!(
            "
            kind: PersistentVolumeClaim
            metadata: {{name: data, annotations: {{pv.kubernetes.io/bind-completed: 'yes'}}}}
            spec: {{volumeName: disk}}
            ---
            kind: PersistentVolume
            metadata: {{name: disk}}
            spec: {{nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{{key: topology.ebs.csi.aws.com/zone, operator: In, values: [{zone}]}}]}}]}}}}}}"
        ));
        let pod = web(1, "{volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}");
        assert_prospect(
            fleet([storage, pod, vec![class(&format!("{{status: {{subnets: {subnets}}}}}"))]].concat()),
            state,
            words,
        );
    }
}

#[test]
fn a_claim_stands_in_for_its_node_until_it_hangs() {
    let unlaunched = |reason: &str| {
        format!(
            "{{spec: {{resources: {{requests: {{cpu: 3100m, pods: 2}}}}}}, status: {{providerID: null, conditions: [{{type: Launched, status: Unknown, reason: {reason}}}]}}}}"
        )
    };
    let refusal = |time: &str| {
        let subject = "involvedObject: {kind: NodeClaim, name: general-abcde}";
        patched(&[&format!(
            "{{kind: Event, metadata: {{name: e}}, {subject}, reason: InsufficientCapacityError, lastTimestamp: '2030-01-07T{time}:00Z'}}"
        )])
    };
    for (object, state, words) in [
        (claim("general-new", ""), "coming", "general-new, made 60s ago, has launched"),
        (claim("general-new", &unlaunched("AwaitingReconciliation")), "coming", "has not launched yet"),
        (claim("general-new", &unlaunched("Unauthorized")), "stalled", "cannot launch (Unauthorized)"),
        (
            claim("general-new", "{metadata: {creationTimestamp: '2030-01-07T11:40:00Z'}}"),
            "stalled",
            "made 20m ago",
        ),
        (claim("general-new", "{spec: {taints: [{key: own, effect: NoSchedule}]}}"), "possible", "general"),
        (claim("general-new", "{status: {allocatable: {cpu: 3}}}"), "possible", "general"),
        (
            claim(
                "other-new",
                "{status: {providerID: null, conditions: [{type: Launched, status: Unknown, reason: LaunchFailed}]}}",
            ),
            "stalled",
            "no pool acts while the NodeClaim other-new",
        ),
        (refusal("11:58"), "stalled", "the cloud has no capacity for general"),
        (refusal("11:10"), "possible", "general"),
    ] {
        assert_prospect(fleet([vec![object], web(1, "")].concat()), state, words);
    }
    let full = vec![claim("general-new", ""), pool("general", "{spec: {limits: {cpu: 8}}}")];
    assert_prospect(fleet([full, web(3, "")].concat()), "coming", "only 1 of the 3 pods");
}

#[test]
fn a_type_is_known_by_a_claim_that_names_it_or_an_overlay_that_adds_to_it() {
    let named = "{spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c5.4xlarge]}, {key: kubernetes.io/arch, operator: In, values: [amd64]}], resources: {requests: {cpu: 12, pods: 9}}}}";
    assert_prospect(
        fleet([vec![super::claim_of("n1", named)], web(1, &requesting("{cpu: 10}"))].concat()),
        "possible",
        "c5.4xlarge",
    );
    let overlay =
        patched(&["{kind: NodeOverlay, metadata: {name: huge}, spec: {capacity: {hugepages-2Mi: 2Gi}}}"]);
    assert_prospect(
        fleet([vec![overlay], web(1, &requesting("{hugepages-2Mi: 1Gi}"))].concat()),
        "possible",
        "m5.xlarge",
    );
}

#[test]
fn without_the_right_to_list_pools_nothing_is_concluded() {
    let mut cluster = at_noon([vec![node("n1", ""), running("old", "n1", "")], web(1, "")].concat());
    cluster.apply(Delta::Covered(NodePool::KIND, Coverage::Forbidden));
    assert_eq!(autoscaling(&cluster)["state"], "unknown");
}
