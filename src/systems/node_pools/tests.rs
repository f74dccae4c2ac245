use super::survey::survey;
use super::testing::{answer, assert_prospect, at_noon, running, web};
use crate::fit::Settings;
use crate::testing::patched;
use crate::words::render;

#[test]
fn a_cluster_without_an_autoscaler_hears_nothing_of_one() {
    let node = patched(&["{kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 2, pods: 9}}}"]);
    let cluster = at_noon([vec![node, running("old", "n1", "")], web(1, "")].concat());
    assert!(answer(&cluster).findings.is_empty() && survey(&cluster, &Settings::default()).is_empty());
}

#[test]
fn the_demo_has_a_full_pool_and_a_stalled_one() {
    let cluster = crate::source::demo::open(None).unwrap().cluster;
    let rows = survey(&cluster, &Settings::default());
    let states: Vec<_> =
        rows.iter().map(|row| (row.status.name.as_str(), row.status.state.text.as_str())).collect();
    assert_eq!(states, [("gpu", "stalled"), ("batch", "full")]);
    let page = |place: usize| {
        render::rows(&rows[place].details(&cluster))
            .into_iter()
            .map(|row| row.text + "\n")
            .collect::<String>()
    };
    for (place, words) in
        [(0, "gpu-x7k2p, made 3h ago"), (0, "WhenEmpty"), (1, "96 of 96 CPUs"), (1, "search/job/reindex ×3")]
    {
        assert!(page(place).contains(words), "no {words:?} in {}", page(place));
    }
}

#[test]
fn no_node_comes_for_a_daemon_sets_pod() {
    let node = patched(&[
        "{kind: Node, metadata: {name: n1, labels: {karpenter.sh/nodepool: main}}, status: {allocatable: {cpu: 500m, pods: 9}}}",
    ]);
    let daemon = running(
        "web-a-0",
        "null",
        "{metadata: {ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]}}",
    );
    assert_prospect(vec![node, daemon], "never", "a DaemonSet's pod");
}
