//! Random devices and claims: partitioned cards, shared links and a fabric that several nodes reach.

use serde_json::{Value, json};

use super::clusters::{having, local, object};
use super::dice::Dice;
use super::pods::{HOST, NAMESPACES};

pub const GATES: &str = "DRADeviceTaints=true,DRAPartitionableDevices=true,DRAConsumableCapacity=true,\
    DRAExtendedResource=true,DRADeviceBindingConditions=true";
const API: &str = "resource.k8s.io/v1";
const NODES: [&str; 6] = ["n0", "n1", "n2", "n3", "n4", "n5"];
const CLAIMS: usize = 80;
const HOLDERS: usize = 12;
const CARD_RESOURCE: &str = "vendor.test/card";
const SELECTORS: [&str; 11] = [
    "device.capacity['card.test'].memory.compareTo(quantity('40Gi')) >= 0",
    "device.capacity['card.test'].memory == quantity('20480Mi')",
    "device.attributes['card.test'].profile in ['whole', 'other']",
    "device.attributes['card.test'].profile.upperAscii().startsWith('HA')",
    "cel.bind(card, device.attributes['card.test'], card.bus == 0 && card.profile != 'whole')",
    "device.attributes['card.test'].?linked.orValue(false)",
    "has(device.attributes['card.test'].linked) || device.attributes['card.test'].bus > 0",
    "device.attributes['card.test'].firmware.minor() >= 10",
    "['a', 'b'].exists(part, device.attributes['card.test'].profile.split('-').exists(word, word == part))",
    "device.capacity['card.test'].memory.sub(quantity('10Gi')).isLessThan(quantity('31Gi'))",
    // Some devices lack it, which is an error.
    "device.attributes['card.test'].linked",
];

pub fn cluster(dice: &mut Dice) -> Vec<Value> {
    let mut objects = vec![object("v1", "Namespace", NAMESPACES[0], json!({}))];
    for name in ["card", "link", "fabric"] {
        let selectors = json!([{ "cel": { "expression": format!("device.driver == '{name}.test'") } }]);
        let resource = (name == "card").then_some(CARD_RESOURCE);
        objects.push(object(
            API,
            "DeviceClass",
            name,
            json!({ "spec": { "selectors": selectors, "extendedResourceName": resource } }),
        ));
    }
    for (index, name) in NODES.into_iter().enumerate() {
        let mut room = json!({ "cpu": "8", "memory": "32Gi", "pods": "50" });
        dice.sometimes(25, &mut room, |dice| json!({ CARD_RESOURCE: dice.pick(&["0", "1"]) }));
        let labels = json!({ HOST: name, "rack": (index % 2).to_string() });
        let node =
            json!({ "metadata": { "labels": labels }, "status": { "capacity": room, "allocatable": room } });
        objects.extend([object("v1", "Node", name, node), cards(dice, name, 2), link(dice, name)]);
        if dice.percent(30) {
            objects.push(cards(dice, name, 1));
        }
    }
    objects.push(fabric(dice));
    for name in ["first", "second"] {
        let mut selector = json!({ "driver": "card.test", "pool": dice.pick(&NODES) });
        dice.sometimes(50, &mut selector, |dice| json!({ "device": card_name(dice) }));
        dice.sometimes(
            30,
            &mut selector,
            |_| json!({ "selectors": [{ "cel": { "expression": SELECTORS[2] } }] }),
        );
        let spec = json!({ "deviceSelector": selector, "taint": taint(dice) });
        objects.push(object("resource.k8s.io/v1alpha3", "DeviceTaintRule", name, json!({ "spec": spec })));
    }
    objects.extend((0..HOLDERS).map(|index| holder(dice, index)));
    objects.extend((0..CLAIMS).map(|index| claim(dice, index)));
    objects
}

fn taint(dice: &mut Dice) -> Value {
    json!({ "key": "card.test/service", "value": dice.pick(&["soon", "now"]), "effect": "NoSchedule" })
}

fn card_name(dice: &mut Dice) -> String {
    format!("card{}-{}", dice.up_to(1), dice.pick(&["whole", "half-a", "half-b"]))
}

fn slice(name: &str, driver: &str, pool: &str, generation: usize, mut spec: Value) -> Value {
    let pool = json!({ "name": pool, "generation": generation, "resourceSliceCount": 1 });
    json_patch::merge(&mut spec, &json!({ "driver": driver, "pool": pool }));
    object(API, "ResourceSlice", name, json!({ "spec": spec }))
}

/// Each card can be had whole, or as two halves. Only the higher generation counts.
fn cards(dice: &mut Dice, node: &str, generation: usize) -> Value {
    let (mut sets, mut devices) = (Vec::new(), Vec::new());
    for card in (0..=dice.up_to(1)).map(|index| format!("card{index}")) {
        let (size, bus) = (dice.pick(&[40, 80]), dice.up_to(1));
        let amount = |gibibytes: usize| json!({ "memory": { "value": format!("{gibibytes}Gi") } });
        sets.push(json!({ "name": card, "counters": amount(size) }));
        let mut attributes =
            json!({ "bus": { "int": bus }, "firmware": { "version": dice.pick(&["1.9.0", "1.10.2"]) } });
        dice.sometimes(70, &mut attributes, |dice| json!({ "linked": { "bool": dice.percent(70) } }));
        for (profile, size) in [("whole", size), ("half-a", size / 2), ("half-b", size / 2)] {
            attributes["profile"] = json!({ "string": profile });
            let mut device = json!({ "name": format!("{card}-{profile}"), "attributes": attributes, "capacity": amount(size) });
            device["consumesCounters"] = json!([{ "counterSet": card, "counters": amount(size) }]);
            dice.sometimes(12, &mut device, |dice| json!({ "taints": [taint(dice)] }));
            devices.push(device);
        }
    }
    let spec = json!({ "nodeName": node, "sharedCounters": sets, "devices": devices });
    slice(&format!("{node}-cards-{generation}"), "card.test", node, generation, spec)
}

/// Alone in its slice, since 1.34 tests the capacity of a slice's wrong device. The last node's pool is incomplete.
fn link(dice: &mut Dice, node: &str) -> Value {
    let policy = dice.pick(&[
        Value::Null,
        json!({ "default": "2G", "validValues": ["2G", "5G"] }),
        json!({ "default": "1G", "validRange": { "min": "1G", "step": "3G", "max": "7G" } }),
    ]);
    let capacity = json!({ "bandwidth": { "value": "10G", "requestPolicy": policy } });
    let device = json!({ "name": "link", "allowMultipleAllocations": true, "capacity": capacity });
    let mut slice = slice(
        &format!("{node}-link"),
        "link.test",
        node,
        1,
        json!({ "nodeName": node, "devices": [device] }),
    );
    slice["spec"]["pool"]["resourceSliceCount"] = if node == NODES[5] { 2 } else { 1 }.into();
    slice
}

fn fabric(dice: &mut Dice) -> Value {
    let device = |index: usize| {
        let mut device = match index {
            0 => json!({ "allNodes": true }),
            1 | 2 => json!({ "nodeSelector": having("rack", dice.pick(&["0", "1"])) }),
            _ => json!({ "nodeName": dice.pick(&NODES) }),
        };
        device["name"] = format!("port{index}").into();
        dice.sometimes(
            40,
            &mut device,
            |_| json!({ "bindingConditions": ["Attached"], "bindingFailureConditions": ["Failed"] }),
        );
        device
    };
    let devices: Vec<_> = (0..5).map(device).collect();
    slice("fabric", "fabric.test", "all", 1, json!({ "perDeviceNodeSelection": true, "devices": devices }))
}

/// A claim that has a device, or a share of one.
fn holder(dice: &mut Dice, index: usize) -> Value {
    let (node, class) = (dice.pick(&NODES), dice.pick(&["card", "card", "card", "link", "link", "fabric"]));
    let mut result = match class {
        "card" => json!({ "pool": node, "device": card_name(dice) }),
        "fabric" => json!({ "pool": "all", "device": format!("port{}", dice.up_to(4)) }),
        _ => json!({
            "pool": node, "device": "link", "shareID": format!("00000000-0000-4000-8000-{index:012}"),
            "consumedCapacity": { "bandwidth": dice.pick(&["2G", "5G"]) },
        }),
    };
    json_patch::merge(&mut result, &json!({ "request": "only", "driver": format!("{class}.test") }));
    let status = json!({
        "allocation": { "devices": { "results": [result] }, "nodeSelector": having(HOST, node) },
        "reservedFor": [{ "resource": "pods", "name": "holder", "uid": "holder" }],
    });
    let requests = json!([{ "name": "only", "exactly": { "deviceClassName": class } }]);
    local(
        API,
        "ResourceClaim",
        &format!("held-{index}"),
        json!({ "spec": { "devices": { "requests": requests } }, "status": status }),
    )
}

fn ask(dice: &mut Dice, class: &str) -> Value {
    let mut ask = json!({ "deviceClassName": class });
    match class {
        "link" => dice.sometimes(80, &mut ask, |dice| json!({ "capacity": { "requests": { "bandwidth": dice.pick(&["1G", "3G", "5G", "8G"]) } } })),
        "fabric" => ask["count"] = (1 + dice.up_to(2)).into(),
        _ => {
            dice.sometimes(40, &mut ask, |dice| json!({ "count": dice.pick(&[2, 2, 2, 2, 3, 3, 3, 33]) }));
            dice.sometimes(10, &mut ask, |_| json!({ "allocationMode": "All", "count": null }));
            dice.sometimes(70, &mut ask, |dice| json!({ "selectors": [{ "cel": { "expression": dice.pick(&SELECTORS) } }] }));
            dice.sometimes(12, &mut ask, |_| json!({ "capacity": { "requests": { "memory": "30Gi" } } }));
            dice.sometimes(30, &mut ask, |dice| {
                json!({ "tolerations": [dice.pick(&[json!({ "operator": "Exists" }), json!({ "key": "card.test/service", "value": "soon" })])] })
            });
        }
    }
    ask
}

fn claim(dice: &mut Dice, index: usize) -> Value {
    let mut are_cards = true;
    let request = |place: usize| {
        let class = dice.pick(&["card", "card", "card", "link", "fabric"]);
        are_cards &= class == "card";
        let mut asks = [ask(dice, class), ask(dice, class)];
        if dice.percent(75) {
            return json!({ "name": format!("r{place}"), "exactly": asks[0] });
        }
        (asks[0]["name"], asks[1]["name"]) = ("best".into(), "next".into());
        json!({ "name": format!("r{place}"), "firstAvailable": asks })
    };
    let requests: Vec<_> = (0..=usize::from(index.is_multiple_of(3))).map(request).collect();
    let mut devices = json!({ "requests": requests });
    dice.sometimes(if are_cards { 35 } else { 0 }, &mut devices, |dice| {
        json!({ "constraints": [{ dice.pick(&["matchAttribute", "distinctAttribute"]): dice.pick(&["card.test/bus", "card.test/linked"]) }] })
    });
    local(API, "ResourceClaim", &format!("claim-{index}"), json!({ "spec": { "devices": devices } }))
}

pub fn probe(dice: &mut Dice, index: usize) -> Value {
    let mut names = vec![format!("claim-{}", index % CLAIMS)];
    if index >= CLAIMS {
        names.push(if dice.percent(25) {
            format!("held-{}", dice.up_to(HOLDERS - 1))
        } else {
            format!("claim-{}", CLAIMS / 2 + dice.up_to(CLAIMS / 2 - 1))
        });
    }
    let mut container = json!({ "name": "main", "image": "any" });
    if dice.percent(15) {
        container["resources"] = json!({ "limits": { CARD_RESOURCE: 1 + dice.up_to(2) } });
        names.truncate(dice.up_to(1));
    }
    let claims: Vec<_> =
        names.iter().map(|name| json!({ "name": name, "resourceClaimName": name })).collect();
    let mut spec = json!({ "containers": [container], "resourceClaims": claims });
    dice.sometimes(40, &mut spec, |dice| json!({ "nodeSelector": { "rack": dice.pick(&["0", "1"]) } }));
    local("v1", "Pod", &format!("probe-{index}"), json!({ "spec": spec }))
}
