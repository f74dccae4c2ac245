use itertools::Itertools;

use super::{claim, class, fleet, node, pool, requiring};
use crate::cluster::{Key, Kind, ZONE_LABEL};
use crate::diagnose::Standing;
use crate::fit::Settings;
use crate::simulate::{Capacity, Change, Departure, Forecast, Outlook};
use crate::systems::node_pools::testing::{at_noon, forecast, remedies, requesting, scaled_to, web};

const FOUR_NODES: &str = "{spec: {limits: {cpu: 16}}}";

fn new_nodes(forecast: &Forecast) -> usize {
    forecast.new_nodes.values().sum()
}

#[test]
fn pools_make_nodes_with_their_daemon_sets_until_their_limits() {
    let cluster = at_noon(fleet([vec![pool("general", FOUR_NODES)], web(0, "")].concat()));
    for (replicas, ready, standing) in [(2, 2, Standing::Well), (5, 2, Standing::Stuck)] {
        let played = forecast(&cluster, &[scaled_to(replicas)]);
        let web = played.workloads.iter().find(|outcome| outcome.key.name == "web").unwrap();
        assert_eq!((web.health.ready, new_nodes(&played), played.standing()), (ready, 2, standing));
        assert_eq!(played.cluster.nodes().find("general-new-1").unwrap().pods.len(), 2);
    }
    let without = Forecast::of(&cluster, &Settings::default().without_new_nodes(), &[scaled_to(2)]).unwrap();
    assert_eq!((without.has_grown, without.standing()), (false, Standing::Stuck));
}

#[test]
fn many_pods_get_just_enough_nodes_and_a_spread_gets_them_in_each_zone() {
    let spread = "{topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, \
        whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}";
    assert_eq!(new_nodes(&forecast(&at_noon(fleet(web(0, ""))), &[scaled_to(200)])), 200);
    let played = forecast(&at_noon(fleet(web(0, spread))), &[scaled_to(9)]);
    let zones = played
        .cluster
        .nodes()
        .topology(ZONE_LABEL)
        .values()
        .map(|(zone, nodes)| (zone.to_string(), nodes))
        .sorted()
        .collect_vec();
    assert_eq!(zones, [("a".into(), 4), ("b".into(), 4), ("c".into(), 3)]);
}

#[test]
fn a_removed_node_frees_its_share_of_the_limit_and_a_lost_zone_gets_no_node() {
    let pinned = "{nodeSelector: {topology.kubernetes.io/zone: a}}";
    let cluster = at_noon(fleet(
        [vec![pool("general", "{spec: {limits: {cpu: 8}}, status: {resources: {cpu: 8}}}")], web(0, "")]
            .concat(),
    ));
    let removed =
        forecast(&cluster, &[Change::Depart(Departure::Removal, "n1".parse().unwrap()), scaled_to(1)]);
    assert_eq!((new_nodes(&removed), removed.standing()), (1, Standing::Well));
    let outage = Change::Depart(Departure::Outage, format!("{ZONE_LABEL}=a").parse().unwrap());
    let lost = forecast(&at_noon(fleet(web(0, pinned))), &[outage, scaled_to(1)]);
    assert_eq!((new_nodes(&lost), lost.standing()), (0, Standing::Stuck));
}

#[test]
fn a_size_that_only_the_cloud_knows_is_no_verdict() {
    let played = forecast(&at_noon(fleet(web(0, &requesting("{cpu: 30}")))), &[scaled_to(1)]);
    assert_eq!((played.has_grown, played.standing()), (false, Standing::Unknown));
}

#[test]
fn the_old_counts_stay_with_the_nodes_that_exist() {
    let cluster =
        at_noon(fleet([vec![pool("general", FOUR_NODES)], web(0, &requesting("{cpu: 1800m}"))].concat()));
    let source = cluster
        .object(Kind::Deployment, &Key::new("default", "web"))
        .unwrap()
        .with_workload(|web| web.spec.replicas = Some(5));
    let outlook =
        Outlook::of_all(&cluster, &Settings::default(), std::slice::from_ref(&source)).remove(0).unwrap();
    assert_eq!(
        (outlook.fitting, outlook.new_nodes["general"], outlook.on_existing_nodes.unwrap().fitting),
        (5, 2, 2)
    );
    let capacity = Capacity::of(&cluster, &Settings::default(), &source, 100).unwrap();
    let growth = capacity.growth.as_ref().unwrap();
    assert_eq!(
        (capacity.replicas(), growth.replicas, growth.nodes["general"], growth.is_final),
        (2, 4, 2, true)
    );
}

#[test]
fn the_first_thing_to_do_is_proven_or_says_that_it_is_not() {
    let small = requiring("{key: karpenter.k8s.aws/instance-cpu, operator: In, values: ['4']}");
    let large = "{metadata: {labels: {node.kubernetes.io/instance-type: m5.2xlarge, karpenter.k8s.aws/instance-cpu: '8'}}, \
        spec: {unschedulable: true}, status: {capacity: {cpu: 8}, allocatable: {cpu: 7910m}}}";
    let zonal = requiring("{key: topology.kubernetes.io/zone, operator: In, values: [a, b]}");
    for (more, pods, spec, summary, is_proven) in [
        (
            vec![pool("general", "{spec: {limits: {cpu: 10}}}")],
            3,
            "",
            "Raise the cpu limit of the NodePool general from 10 to 20",
            true,
        ),
        (
            vec![pool("general", FOUR_NODES)],
            3,
            "",
            "Raise the cpu limit of the NodePool general from 16 to 20",
            true,
        ),
        (vec![], 1, "{nodeSelector: {team: x}}", "Give the NodePool general the label team=x", true),
        (
            vec![pool("general", &zonal)],
            1,
            "{nodeSelector: {topology.kubernetes.io/zone: c}}",
            "Allow zone c",
            true,
        ),
        (
            vec![pool("general", &small), node("n3", large)],
            1,
            &requesting("{cpu: 6}"),
            "Allow the instance type m5.2xlarge",
            true,
        ),
        (
            vec![pool("general", "{spec: {limits: {cpu: 10}}}")],
            1,
            &requesting("{cpu: 30}"),
            "from 10 to 39. That is not proven",
            false,
        ),
        (vec![claim("general-new", "")], 1, "", "Wait for the node", false),
    ] {
        let first = remedies(&at_noon(fleet([more, web(pods, spec)].concat()))).first.unwrap();
        assert!(first.summary.contains(summary) && first.proven == is_proven, "not {summary:?}: {first:#?}");
    }
}

#[test]
fn a_change_to_the_pod_is_proven_on_a_node_that_does_not_exist_yet() {
    let tainted = pool("general", "{spec: {template: {spec: {taints: [{key: own, effect: NoSchedule}]}}}}");
    let found = remedies(&at_noon(fleet([vec![tainted], web(2, "")].concat())));
    assert!(
        found.fixes.iter().any(|fix| fix.summary == "Tolerate own:NoSchedule" && fix.cures == Some(true)),
        "{found:#?}"
    );
}

#[test]
fn a_new_node_has_the_pod_limit_of_its_class_and_not_that_of_an_older_node() {
    for (settings, nodes) in [("{}", 1), ("{spec: {kubelet: {maxPods: 3}}}", 3)] {
        let in_a_new_zone =
            web(0, "{nodeSelector: {topology.kubernetes.io/zone: c}, containers: [{name: c}]}");
        let cluster = at_noon(fleet([vec![class(settings)], in_a_new_zone].concat()));
        assert_eq!(new_nodes(&forecast(&cluster, &[scaled_to(6)])), nodes, "{settings}");
    }
}
