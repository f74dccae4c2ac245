//! A group `main` with two nodes of 4 CPUs, each with a pod of one.

use serde_json::json;

use super::naming::Naming;
use super::status::StatusMap;
use crate::cluster::{Coverage, Delta, Object, Pod};
use crate::diagnose::Standing;
use crate::simulate::{Change, Comeback, Departure, Shrink, pool_of};
use crate::systems::node_pools::testing::{
    assert_prospect, assert_removal, at_noon, autoscaling, forecast, remedies, requesting, running,
    scaled_to, web,
};
use crate::testing::patched;

const MAIN: &str = "aks-main-123-vmss";
const LARGE: &str = "{containers: [{name: c, image: app, resources: {requests: {cpu: 3500m}}}]}";

fn status_map(text: &str, updated: &str) -> Object {
    let annotations = json!({"cluster-autoscaler.kubernetes.io/last-updated": format!("2030-01-07 {updated}:00.5 +0000 UTC")});
    let metadata =
        json!({"namespace": "kube-system", "name": "cluster-autoscaler-status", "annotations": annotations});
    StatusMap::KIND.decode(json!({"metadata": metadata, "data": {"status": text}})).unwrap()
}

/// Its nodes, its target, its minimum and its maximum.
fn group(name: &str, [nodes, target, least, most]: [u8; 4], scale_up: &str) -> String {
    let counts = format!("{{registered: {{total: {nodes}, ready: {nodes}}}}}");
    let health = format!(
        "{{status: Healthy, nodeCounts: {counts}, cloudProviderTarget: {target}, minSize: {least}, maxSize: {most}}}"
    );
    format!("{{name: '{name}', health: {health}, scaleUp: {{status: {scale_up}}}}}")
}

fn status(groups: &[String]) -> Object {
    status_map(&format!("autoscalerStatus: Running\nnodeGroups: [{}]", groups.join(", ")), "11:59")
}

fn main_at(sizes: [u8; 4], scale_up: &str) -> Object {
    status(&[group(MAIN, sizes, scale_up)])
}

fn node(name: &str, patch: &str) -> Object {
    let labels = format!("{{agentpool: main, kubernetes.io/hostname: {name}}}");
    patched(&[
        &format!(
            "{{kind: Node, metadata: {{name: {name}, labels: {labels}}}, status: {{allocatable: {{cpu: 4, memory: 16Gi, pods: 50}}}}}}"
        ),
        patch,
    ])
}

fn controller(release: &str, flags: &str) -> Object {
    let container = format!(
        "{{name: c, image: 'cluster-autoscaler:v{release}', command: [./run, '--token=secret'], args: [{flags}]}}"
    );
    running(
        "ca",
        "elsewhere",
        &format!(
            "{{metadata: {{labels: {{app: cluster-autoscaler}}}}, spec: {{containers: [{container}]}}}}"
        ),
    )
}

fn event(reason: &str, message: &str) -> Object {
    let subject = json!({"kind": "Pod", "namespace": "default", "name": "web-a-0"});
    patched(&[&json!({"kind": "Event", "metadata": {"name": "e"}, "involvedObject": subject, "reason": reason, "message": message}).to_string()])
}

fn groups(more: impl IntoIterator<Item = Object>) -> Vec<Object> {
    let nodes =
        ["n1", "n2"].into_iter().flat_map(|name| [node(name, ""), running(&format!("old-{name}"), name, "")]);
    let owner = patched(&["{kind: ReplicaSet, metadata: {name: old}, spec: {replicas: 2}}"]);
    nodes.chain([main_at([2, 2, 1, 4], "NoActivity"), owner]).chain(more).collect()
}

#[test]
fn both_forms_of_the_status_read_alike_and_survive_a_recording() {
    let text = "Cluster-autoscaler status at 2030-01-07 11:59:00 +0000 UTC:\nNodeGroups:\n  Name:   aks-main-123-vmss\n  \
        Health: Healthy (ready=2 unready=0 notStarted=0 registered=2 cloudProviderTarget=3 (minSize=1, maxSize=4))\n  ScaleUp: Backoff (ready=2)\n";
    let parsed = status_map(text, "11:59");
    assert_eq!(parsed, main_at([2, 3, 1, 4], "Backoff"));
    assert_eq!(StatusMap::KIND.decode(parsed.to_json()).unwrap(), parsed);
}

#[test]
fn no_other_config_map_and_no_other_flag_is_kept() {
    let other = patched(&[
        "{kind: ConfigMap, metadata: {name: settings, namespace: kube-system}, data: {status: secret}}",
    ]);
    assert_eq!(at_noon([other]).objects(StatusMap::KIND).len(), 0);
    let Object::Pod(pod) = controller("1.34.0", "--expander, random, --skip-nodes-with-system-pods, --v=4")
    else {
        unreachable!()
    };
    let container = &json!(Pod::clone(&pod))["spec"]["containers"][0];
    assert_eq!(
        (&container["command"], &container["args"]),
        (&json!(null), &json!(["--expander=random", "--skip-nodes-with-system-pods=true"]))
    );
}

#[test]
fn a_node_is_matched_to_its_group_by_each_clouds_names() {
    let machine = "{metadata: {annotations: {cluster.x-k8s.io/owner-name: workers-x1, cluster.x-k8s.io/cluster-namespace: fleet}}}";
    for (name, node_name, patch, short) in [
        (
            "https://g/projects/p/zones/z/instanceGroups/gke-c-big-1a-grp",
            "gke-c-big-1a-wxyz",
            "{metadata: {labels: {cloud.google.com/gke-nodepool: big}}}",
            "big",
        ),
        ("akswin", "akswin00000a", "", "akswin"),
        (
            "eks-my-apps-11111111-2222-3333-4444-555555555555",
            "ip",
            "{metadata: {labels: {eks.amazonaws.com/nodegroup: my-apps}}}",
            "my-apps",
        ),
        ("MachineDeployment/fleet/workers", "w", machine, "workers"),
    ] {
        let cluster = at_noon([
            status(&[group(name, [1, 1, 0, 3], "NoActivity")]),
            node(node_name, patch),
            node("stranger", ""),
        ]);
        let pools =
            [node_name, "stranger"].map(|name| pool_of(&cluster, cluster.nodes().find(name).unwrap()));
        assert_eq!(pools, [Some(short.into()), None]);
    }
    assert!(!Naming::of("workers").is_telling());
}

#[test]
fn a_group_is_held_against_the_pod() {
    let with_empty = |scale_up: &str, target| {
        status(&[
            group(MAIN, [2, 2, 1, 2], "NoActivity"),
            group("aks-spare-4-vmss", [0, target, 0, 3], scale_up),
        ])
    };
    let tainted = |key: &str| {
        ["n1", "n2"]
            .map(|name| node(name, &format!("{{spec: {{taints: [{{key: {key}, effect: NoSchedule}}]}}}}")))
            .to_vec()
    };
    let stale = status_map(
        &format!("autoscalerStatus: Running\nnodeGroups: [{}]", group(MAIN, [2, 2, 1, 4], "NoActivity")),
        "09:00",
    );
    let refused = event(
        "NotTriggerScaleUp",
        "pod didn't trigger scale-up: 1 max node group size reached, 1 Insufficient cpu",
    );
    let in_spare = "{nodeSelector: {agentpool: spare}}";
    for (more, spec, state, words) in [
        (vec![], LARGE, "possible", "at 2 of 4"),
        (vec![], &requesting("{cpu: 5}"), "never", "a node of main has 4"),
        (
            vec![main_at([2, 2, 1, 2], "NoActivity")],
            LARGE,
            "never",
            "only main suits it, and that is at its maximum",
        ),
        (vec![main_at([2, 3, 1, 3], "InProgress")], LARGE, "coming", "still owes 1"),
        (
            vec![main_at([2, 2, 1, 4], "Backoff, backoffInfo: {errorCode: QuotaExceeded}")],
            LARGE,
            "stalled",
            "(QuotaExceeded)",
        ),
        (vec![stale], LARGE, "stalled", "seems to be down"),
        (tainted("own"), LARGE, "never", "the taint own:NoSchedule"),
        (tainted("startup-taint.cluster-autoscaler.kubernetes.io/x"), LARGE, "possible", "main"),
        (
            [tainted("own"), vec![controller("1.34.0", "--startup-taint=own")]].concat(),
            LARGE,
            "possible",
            "main",
        ),
        (tainted("own")[..1].to_vec(), LARGE, "unknown", "one like n2 would do, one like n1 would not"),
        (vec![controller("1.34.0", "'--cores-total=0:10'")], LARGE, "never", "--cores-total"),
        (vec![], "{priority: -11, nodeSelector: {a: b}}", "never", "below the autoscaler's cutoff of -10"),
        (vec![with_empty("NoActivity", 0)], LARGE, "unknown", "spare is empty"),
        (vec![with_empty("NoActivity", 0)], "{nodeSelector: {agentpool: other}}", "never", ""),
        (vec![with_empty("NoActivity", 0), refused], in_spare, "never", "may not know its labels"),
        (vec![with_empty("Backoff", 0)], in_spare, "stalled", "spare is in backoff"),
        (
            vec![
                with_empty("InProgress", 1),
                event("TriggeredScaleUp", "pod triggered scale-up: [{aks-spare-4-vmss 0->1 (max: 3)}]"),
            ],
            LARGE,
            "coming",
            "spare",
        ),
    ] {
        assert_prospect(groups([more, web(1, spec)].concat()), state, words);
    }
}

#[test]
fn a_status_that_karpenter_has_outlived_is_ignored() {
    let mut old = main_at([2, 2, 1, 4], "NoActivity").to_json();
    old["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/last-updated"] =
        "2029-06-01 00:00:00 +0000 UTC".into();
    let (old, pool) = (
        StatusMap::KIND.decode(old).unwrap(),
        patched(&["{kind: NodePool, metadata: {name: fixed}, spec: {replicas: 1}}"]),
    );
    assert_prospect(groups([vec![old.clone()], web(1, LARGE)].concat()), "stalled", "seems to be down");
    assert_prospect(groups([vec![old, pool], web(1, LARGE)].concat()), "never", "fixed is static");
}

#[test]
fn without_the_right_to_its_status_its_pod_shows_that_it_runs() {
    for (more, state) in [(vec![], json!(null)), (vec![controller("1.34.0", "")], json!("unknown"))] {
        let mut cluster = at_noon(groups([more, web(1, LARGE)].concat()));
        let (objects, damaged) = (Vec::new(), Vec::new());
        cluster.apply(Delta::Replace {
            kind: StatusMap::KIND,
            objects,
            damaged,
            coverage: Coverage::Forbidden,
        });
        assert_eq!(autoscaling(&cluster)["state"], state);
    }
}

#[test]
fn a_maximum_is_raised_by_just_enough() {
    let first = remedies(&at_noon(groups(web(3, LARGE)))).first.unwrap();
    assert_eq!((first.summary.as_str(), first.proven), ("Raise the maximum of main from 4 to 5", true));
    assert!(
        first.command.starts_with("az aks nodepool update") && first.command.ends_with("--max-count 5"),
        "{}",
        first.command
    );
}

#[test]
fn a_group_grows_in_the_twin_even_once_its_nodes_are_gone() {
    let cluster = at_noon(groups(web(0, LARGE)));
    let removal = Change::Depart(Departure::Removal, "agentpool=main".parse().unwrap());
    for (changes, nodes, standing) in [
        (vec![scaled_to(2)], 2, Standing::Well),
        (vec![scaled_to(3)], 2, Standing::Stuck),
        (vec![removal], 1, Standing::Well),
    ] {
        let played = forecast(&cluster, &changes);
        assert_eq!((played.new_nodes["main"], played.standing()), (nodes, standing));
    }
}

#[test]
fn each_blocker_keeps_a_node() {
    let pod = |patch: &str| running("old-n1", "n1", patch);
    let asking = |cpu: &str| pod(&format!("{{spec: {}}}", requesting(&format!("{{cpu: {cpu}}}"))));
    let marked = |annotation: &str, more: &str| {
        pod(&format!(
            "{{metadata: {{annotations: {{cluster-autoscaler.kubernetes.io/{annotation}}}}}, spec: {{{more}}}}}"
        ))
    };
    let system = |created: &str| {
        running(
            "dns",
            "n1",
            &format!(
                "{{metadata: {{namespace: kube-system, creationTimestamp: '2030-01-07T{created}:00Z'}}, spec: {{containers: []}}}}"
            ),
        )
    };
    let its_owner = patched(&["{kind: ReplicaSet, metadata: {name: old, namespace: kube-system}}"]);
    let daemon = running(
        "agent",
        "n1",
        &format!(
            "{{metadata: {{ownerReferences: [{{kind: DaemonSet, name: agent, controller: true}}]}}, spec: {}}}",
            requesting("{cpu: 2100m}")
        ),
    );
    let budget = patched(&["{kind: PodDisruptionBudget, metadata: {name: one}, spec: {selector: {}}}"]);
    for (more, state, words) in [
        (vec![], "removable", "25% used"),
        (vec![main_at([2, 2, 2, 4], "NoActivity")], "blocked", "its minimum of 2"),
        (
            vec![node(
                "n1",
                "{metadata: {annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'}}}",
            )],
            "blocked",
            "annotation",
        ),
        (vec![controller("1.34.0", "--scale-down-enabled=false")], "blocked", "--scale-down-enabled=false"),
        (vec![asking("2100m")], "blocked", "52.5% of its CPU"),
        (
            vec![asking("2100m"), controller("1.34.0", "--scale-down-utilization-threshold, '0.6'")],
            "removable",
            "60%",
        ),
        (vec![asking("2"), controller("1.36.1", "")], "removable", "50%"),
        (vec![asking("500m"), daemon.clone()], "blocked", "DaemonSets alone"),
        (
            vec![asking("500m"), daemon, controller("1.34.0", "--ignore-daemonsets-utilization")],
            "removable",
            "26.3%",
        ),
        (vec![pod("{metadata: {ownerReferences: null}}")], "blocked", "has no controller"),
        (
            vec![pod("{metadata: {ownerReferences: null}, spec: {priority: -20}}")],
            "removable",
            "no pod to move",
        ),
        (
            vec![pod("{metadata: {ownerReferences: [{kind: ReplicaSet, name: gone, controller: true}]}}")],
            "blocked",
            "is gone",
        ),
        (vec![marked("safe-to-evict: 'false'", "")], "blocked", "not safe"),
        (
            vec![pod("{spec: {volumes: [{name: logs, hostPath: {path: /var}}]}}")],
            "blocked",
            "local storage, in logs",
        ),
        (vec![pod("{spec: {volumes: [{name: shm, emptyDir: {medium: Memory}}]}}")], "removable", "n2"),
        (
            vec![marked(
                "safe-to-evict-local-volumes: a",
                "volumes: [{name: a, emptyDir: {}}, {name: b, emptyDir: {}}]",
            )],
            "blocked",
            "in b",
        ),
        (vec![system("11:30"), its_owner.clone()], "blocked", "less than an hour old"),
        (vec![system("09:00"), its_owner.clone()], "removable", "n2"),
        (vec![system("09:00"), its_owner, controller("1.32.1", "")], "blocked", "system pod"),
        (vec![budget.clone()], "blocked", "default/one allows no eviction"),
        (vec![budget, marked("safe-to-evict: 'true'", "")], "removable", "n2"),
        (
            vec![pod("{spec: {nodeSelector: {kubernetes.io/hostname: n1}}}")],
            "blocked",
            "no other node has room",
        ),
        (
            vec![status(&[group("workers", [2, 2, 0, 4], "NoActivity")])],
            "unknown",
            "whether it is in workers",
        ),
    ] {
        assert_removal(groups(more), "n1", state, words);
    }
}

#[test]
fn shrinking_says_where_a_minimum_would_bring_a_node_back() {
    for (least, comes_back) in [(1, false), (2, true)] {
        let nodes = [node("a", ""), node("b", ""), running("old-1", "a", "")];
        let cluster = at_noon(nodes.into_iter().chain([main_at([2, 2, least, 5], "NoActivity")]));
        let shrink = Shrink::of(&cluster, &Default::default(), None, &Default::default());
        let comeback = Comeback::Minimum { pool: "main".into(), least: 2, staying: 1 };
        assert_eq!(
            (shrink.remove.len(), shrink.comebacks),
            (1, Vec::from_iter(comes_back.then_some(comeback)))
        );
    }
}
