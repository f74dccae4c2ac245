use super::{claim, claim_of, fleet, node, pool};
use crate::cluster::Object;
use crate::systems::node_pools::testing::{assert_removal, requesting, running};
use crate::testing::patched;

const KEPT: &str = "{metadata: {annotations: {karpenter.sh/do-not-disrupt: 'true'}}}";

fn disruption(settings: &str) -> Object {
    pool("general", &format!("{{spec: {{disruption: {{{settings}}}}}}}"))
}

fn budget(name: &str, allowed: u8) -> Object {
    let spec = "{selector: {matchLabels: {app: old}}}";
    patched(&[&format!(
        "{{kind: PodDisruptionBudget, metadata: {{name: {name}}}, spec: {spec}, status: {{disruptionsAllowed: {allowed}}}}}"
    )])
}

#[test]
fn each_blocker_keeps_a_node() {
    let pod = |patch: &str| running("old-n1", "n1", patch);
    let timed = |span: &str| {
        pod(&format!(
            "{{metadata: {{annotations: {{karpenter.sh/do-not-disrupt: {span}}}}}, status: {{startTime: '2030-01-07T11:00:00Z'}}}}"
        ))
    };
    let large = pod(&format!("{{spec: {}}}", requesting("{cpu: 3}")));
    let drifted = |more: &str| {
        claim_of(
            "n1",
            &format!(
                "{{spec: {{{more}}}, status: {{conditions: [{{type: Initialized, status: 'True'}}, {{type: Drifted, status: 'True', reason: AMIDrift}}]}}}}"
            ),
        )
    };
    let spot = node("n1", "{metadata: {labels: {karpenter.sh/capacity-type: spot}}}");
    for (more, state, words) in [
        (vec![], "removable", "the one pod that must move fits on n2"),
        (
            vec![pod("{metadata: {ownerReferences: null}, spec: {volumes: [{name: v, emptyDir: {}}]}}")],
            "removable",
            "n2",
        ),
        (vec![node("n1", KEPT)], "blocked", "it has the annotation"),
        (vec![pod(KEPT)], "blocked", "default/old-n1 has the annotation"),
        (vec![timed("2h")], "blocked", "for 2h from its start"),
        (vec![timed("30m")], "removable", "n2"),
        (vec![budget("one", 0)], "blocked", "default/one allows no eviction"),
        (vec![budget("one", 1)], "removable", "n2"),
        (vec![budget("one", 1), budget("two", 1)], "blocked", "2 disruption budgets select"),
        (vec![budget("one", 0), pod("{spec: {tolerations: [{operator: Exists}]}}")], "removable", "n2"),
        (
            vec![node("n3", "{status: {conditions: [{type: Ready, status: Unknown}]}}")],
            "blocked",
            "n3 is not ready",
        ),
        (vec![disruption("budgets: [{nodes: '0', reasons: [Drifted]}]")], "removable", "n2"),
        (
            vec![disruption("budgets: [{nodes: '0', schedule: '0 9 * * mon-fri', duration: 8h}]")],
            "blocked",
            "allows no disruption",
        ),
        (
            vec![disruption("budgets: [{nodes: '0', schedule: '0 9 * * sat,sun', duration: 8h}]")],
            "removable",
            "n2",
        ),
        (vec![disruption("budgets: [{nodes: '0', schedule: '@daily', duration: 12h}]")], "removable", "n2"),
        (vec![disruption("consolidateAfter: Never")], "blocked", "Never"),
        (
            vec![
                disruption("consolidateAfter: 1h"),
                claim_of("n1", "{status: {lastPodEventTime: '2030-01-07T11:30:00Z'}}"),
            ],
            "blocked",
            "30m ago",
        ),
        (vec![disruption("consolidationPolicy: WhenEmpty")], "blocked", "WhenEmpty"),
        (vec![disruption("consolidationPolicy: Balanced")], "unknown", "prices"),
        (vec![large.clone()], "unknown", "would be cheaper"),
        (vec![large.clone(), spot], "blocked", "spot"),
        (
            vec![large.clone(), pool("general", "{spec: {limits: {cpu: 8}}, status: {resources: {cpu: 8}}}")],
            "blocked",
            "nor a new one",
        ),
        (vec![large, drifted(""), disruption("consolidateAfter: Never")], "removable", "drifted (AMIDrift)"),
        (vec![pod(KEPT), drifted("")], "blocked", "annotation"),
        (vec![pod(KEPT), drifted("terminationGracePeriod: 1h")], "removable", "drifted"),
        (vec![pod(KEPT), claim_of("n1", "{spec: {expireAfter: 24h}}")], "blocked", "its drain hangs"),
        (vec![claim_of("n1", "{status: {nodeName: gone}}")], "blocked", "no NodeClaim"),
        (vec![claim("other-new", "{status: {providerID: null}}")], "blocked", "no pool acts"),
        (
            vec![node("n1", "{metadata: {labels: {karpenter.sh/nodepool: null}}}")],
            "blocked",
            "none of the pools of Karpenter",
        ),
    ] {
        assert_removal(fleet(more), "n1", state, words);
    }
}
