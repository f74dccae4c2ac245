//! Random pods, as people write them: before defaults and admission.

use serde_json::{Value, json};

use super::clusters::{CLAIMS, Cluster, DEVICE_CLAIMS};
use super::dice::Dice;
use crate::plane::minor_version;

pub const HOST: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const ZONES: [&str; 3] = ["north", "south", "west"];
pub const NAMESPACES: [&str; 2] = ["alpha", "beta"];
pub const ROLES: [&str; 4] = ["front", "back", "store", "worker"];
const FIRST_WITH_RESIZES: u32 = 33;
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

fn container(dice: &mut Dice, name: &str) -> Value {
    let mut container = json!({ "name": name, "image": dice.pick(&["heavy", "light:1"]) });
    let side = dice.pick(&["requests", "requests", "limits"]);
    dice.sometimes(
        75,
        &mut container,
        |dice| json!({ "resources": { side: { "cpu": dice.pick(&["0", "120m", "0.4", "1", "2.2"]) } } }),
    );
    dice.sometimes(
        75,
        &mut container,
        |dice| json!({ "resources": { side: { "memory": dice.pick(&["1500m", "300Mi", "1G", "2.5Gi"]) } } }),
    );
    dice.sometimes(
        8,
        &mut container,
        |_| json!({ "resources": { "requests": { "ephemeral-storage": "30G" } } }),
    );
    dice.sometimes(8, &mut container, |_| json!({ "resources": { "limits": { "vendor.test/fpga": 1 } } }));
    container
}

fn selector(dice: &mut Dice) -> Value {
    match dice.up_to(7) {
        0 => json!({}),
        1 => json!({ "matchExpressions": [{ "key": "role", "operator": "NotIn", "values": &ROLES[1..] }] }),
        _ => json!({ "matchLabels": { "role": dice.pick(&ROLES) } }),
    }
}

fn pod_term(dice: &mut Dice) -> Value {
    let mut term =
        json!({ "labelSelector": selector(dice), "topologyKey": dice.pick(&[HOST, HOST, "rack", ZONE]) });
    dice.sometimes(25, &mut term, |dice| json!({ "namespaceSelector": dice.pick(&[json!({}), json!({ "matchLabels": { "stage": "live" } })]) }));
    dice.sometimes(15, &mut term, |_| json!({ "namespaces": [NAMESPACES[1]] }));
    dice.sometimes(
        25,
        &mut term,
        |dice| json!({ dice.pick(&["matchLabelKeys", "mismatchLabelKeys"]): ["track"] }),
    );
    term
}

fn node_term(dice: &mut Dice, cluster: &Cluster) -> Value {
    let rule = |key, operator, values: &[&str]| json!({ "matchExpressions": [{ "key": key, "operator": operator, "values": values }] });
    match dice.up_to(4) {
        0 => {
            json!({ "matchFields": [{ "key": "metadata.name", "operator": dice.pick(&["In", "NotIn"]), "values": [dice.pick(&cluster.nodes)] }] })
        }
        1 => rule("rack", dice.pick(&["Gt", "Lt"]), &["2"]),
        2 => rule("boxed", dice.pick(&["Exists", "DoesNotExist"]), &[]),
        _ => rule(ZONE, dice.pick(&["In", "NotIn"]), &[dice.pick(&ZONES)]),
    }
}

fn spread(dice: &mut Dice, key: &str) -> Value {
    let when = dice.pick(&["DoNotSchedule", "ScheduleAnyway"]);
    let mut spread = json!({ "topologyKey": key, "maxSkew": 1 + dice.up_to(1), "whenUnsatisfiable": when, "labelSelector": selector(dice) });
    dice.sometimes(if when == "DoNotSchedule" { 20 } else { 0 }, &mut spread, |_| json!({ "minDomains": 4 }));
    dice.sometimes(25, &mut spread, |_| json!({ "nodeTaintsPolicy": "Honor" }));
    dice.sometimes(25, &mut spread, |_| json!({ "nodeAffinityPolicy": "Ignore" }));
    dice.sometimes(25, &mut spread, |_| json!({ "matchLabelKeys": ["track"] }));
    spread
}

/// `rules` is the chance of each required pod rule, and `claims` lists those that it may mount.
fn pod(dice: &mut Dice, name: &str, rules: u8, claims: &[usize]) -> Value {
    let namespace = dice.pick(&[NAMESPACES[0], NAMESPACES[0], NAMESPACES[1]]);
    let mut spec = json!({ "containers": [container(dice, "main")] });
    dice.sometimes(25, &mut spec, |dice| {
        let mut init = [container(dice, "first"), container(dice, "second")];
        init[dice.up_to(1)]["restartPolicy"] = "Always".into();
        if dice.percent(20) {
            init.iter_mut()
                .for_each(|container| container["ports"] = json!([{ "containerPort": 54, "hostPort": 54 }]));
        }
        json!({ "initContainers": init })
    });
    if dice.percent(20) {
        let on_host_network = dice.percent(50);
        spec["hostNetwork"] = on_host_network.into();
        spec["containers"][0]["ports"] =
            json!([{ "containerPort": 53, "hostPort": if on_host_network { 0 } else { 53 } }]);
    }
    for kind in ["podAffinity", "podAntiAffinity"] {
        dice.sometimes(
            rules,
            &mut spec,
            |dice| json!({ "affinity": { kind: { REQUIRED: [pod_term(dice)] } } }),
        );
        dice.sometimes(15, &mut spec, |dice| {
            json!({ "affinity": { kind: { PREFERRED: [{ "weight": 1 + dice.up_to(99), "podAffinityTerm": pod_term(dice) }] } } })
        });
    }
    dice.sometimes(if namespace == NAMESPACES[0] { 30 } else { 0 }, &mut spec, |dice| {
        let volume = |index| json!({ "name": format!("v{index}"), "persistentVolumeClaim": { "claimName": format!("claim-{}", dice.pick(claims)) } });
        let volumes = [0, 1].map(volume);
        json!({ "volumes": volumes[..=dice.up_to(1)] })
    });
    let labels = json!({ "role": dice.pick(&ROLES), "track": dice.pick(&["stable", "canary"]) });
    json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": name, "namespace": namespace, "labels": labels }, "spec": spec })
}

pub fn running(dice: &mut Dice, cluster: &Cluster, index: usize) -> Value {
    let mut pod = pod(dice, &format!("running-{index}"), 5, &[0, 2, 4, 8]);
    pod["spec"]["nodeName"] = dice.pick(&cluster.nodes).into();
    dice.sometimes(40, &mut pod, |_| json!({ "spec": { "priorityClassName": "better" } }));
    pod["status"] = json!({ "phase": "Running", "startTime": format!("2030-01-01T00:{index:02}:00Z") });
    // In the middle of a resize. An older server may store these fields, but its kubelets never write them.
    dice.sometimes(if minor_version() >= FIRST_WITH_RESIZES { 20 } else { 0 }, &mut pod, |dice| {
        let container = json!({
            "name": "main", "image": "any", "imageID": "", "ready": true, "restartCount": 0,
            "resources": { "requests": { "cpu": "700m" } }, "allocatedResources": { "memory": "2G" },
        });
        let resize = json!({ "type": "PodResizePending", "status": "True", "reason": dice.pick(&["Deferred", "Infeasible"]) });
        json!({ "status": { "containerStatuses": [container], "conditions": [resize] } })
    });
    pod
}

fn waiting(dice: &mut Dice, cluster: &Cluster, name: &str, claims: &[usize]) -> Value {
    let mut pod = pod(dice, name, 15, claims);
    let spec = &mut pod["spec"];
    dice.sometimes(15, spec, |_| json!({ "nodeSelector": { "tier": "gold" } }));
    dice.sometimes(20, spec, |dice| {
        let terms: Vec<_> = (0..=dice.up_to(1)).map(|_| node_term(dice, cluster)).collect();
        json!({ "affinity": { "nodeAffinity": { REQUIRED: { "nodeSelectorTerms": terms } } } })
    });
    dice.sometimes(20, spec, |dice| {
        json!({ "affinity": { "nodeAffinity": { PREFERRED: [{ "weight": 1 + dice.up_to(99), "preference": node_term(dice, cluster) }] } } })
    });
    dice.sometimes(35, spec, |dice| {
        json!({ "tolerations": [dice.pick(&[json!({ "operator": "Exists" }), json!({ "key": "reserved", "value": "a" })])] })
    });
    dice.sometimes(10, spec, |_| json!({ "runtimeClassName": "boxed" }));
    let keys: Vec<_> = [ZONE, HOST, "rack"].into_iter().filter(|_| dice.percent(15)).collect();
    let spreads: Vec<_> = keys.into_iter().map(|key| spread(dice, key)).collect();
    spec["topologySpreadConstraints"] = spreads.into();
    pod
}

/// Its priority is no higher than any running pod's, so it evicts none.
pub fn probe(dice: &mut Dice, cluster: &Cluster, name: &str) -> Value {
    // The last claim does not exist.
    let mut pod = waiting(dice, cluster, name, &(0..=CLAIMS).collect::<Vec<_>>());
    let has_claims = pod["metadata"]["namespace"] == NAMESPACES[0];
    let spec = &mut pod["spec"];
    dice.sometimes(40, spec, |dice| json!({ "schedulerName": dice.pick(&["packer", "shaper"]) }));
    dice.sometimes(if has_claims { 25 } else { 0 }, spec, |dice| {
        let first = dice.up_to(DEVICE_CLAIMS - 2);
        let claim =
            |index| json!({ "name": format!("c{index}"), "resourceClaimName": format!("cards-{index}") });
        json!({ "resourceClaims": (first..=first + dice.up_to(1)).map(claim).collect::<Vec<_>>() })
    });
    dice.sometimes(if has_claims { 8 } else { 0 }, spec, |dice| {
        let resources = json!({ dice.pick(&["requests", "limits"]): { "cpu": "2500m", "memory": "4Gi" } });
        json!({ "containers": [{ "name": "main", "image": "heavy" }], "initContainers": null, "resources": resources })
    });
    pod
}

pub fn preemptor(dice: &mut Dice, cluster: &Cluster, name: &str) -> Value {
    let mut pod = waiting(dice, cluster, name, &[0, 2, 4, 6]);
    pod["spec"]["priorityClassName"] = "urgent".into();
    pod["spec"]["containers"][0]["resources"] =
        json!({ "requests": { "cpu": dice.pick(&["4", "9", "11"]) } });
    pod
}
