//! One node: its room, taints and labels, its pods, and why each pending pod fails here.

use std::cmp::Reverse;
use std::fmt::Display;
use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::text::Line;

use super::marks::{self, marked};
use super::object_page::{Entry, List, ObjectFacts, ObjectPage};
use super::sees_all_pods;
use crate::cluster::{
    CPU, Cluster, EPHEMERAL_STORAGE, Host, Kind, MEMORY, Map, Str, ZONE_LABEL, is_extended_resource, owner_of,
};
use crate::fit::{NodeDevice, attach_slots, devices_on};
use crate::tui::widgets::{Column, field, load};
use crate::tui::{Scene, Tone};
use crate::words::{self, amount};

pub fn page(name: Str) -> ObjectPage {
    ObjectPage::new(Kind::Node, name, facts)
}

/// Requested against allocatable, for each resource that the node offers or its pods ask for.
pub fn usage(host: &Host, cluster: &Cluster) -> Vec<Line<'static>> {
    let names = chain!(host.allocatable.iter(), host.demand.requests.iter());
    let names = names.filter(|(name, amount)| {
        is_extended_resource(name)
            || (*amount > 0 && (*name != EPHEMERAL_STORAGE || host.demand.requests.get(name) > 0))
    });
    let names = names.map(|(name, _)| name).unique().collect_vec();
    let width = names.iter().map(|name| name.len()).max().unwrap_or(0).max(11);
    let line = |name: &str| {
        let (used, all) = (host.demand.requests.get(name), host.allocatable.get(name));
        let (bar, text) = match sees_all_pods(cluster) {
            true => (
                load(used, all, 12),
                format!(
                    "  {} of {}, {} free",
                    amount(name, used),
                    amount(name, all),
                    amount(name, host.free(name).max(0))
                ),
            ),
            false => (
                Tone::Warn.paint("? ").into(),
                format!("of {}; not every pod can be seen", amount(name, all)),
            ),
        };
        chain!([Tone::Muted.paint(format!("{name:width$} "))], bar, [text.into()]).collect()
    };
    let slots = |(noun, (driver, used, all)): (&str, (Str, usize, usize))| {
        let text = format!("  {used} of {all}, {driver}");
        chain!(
            [Tone::Muted.paint(format!("{noun:width$} "))],
            load(used as i64, all as i64, 12),
            [text.into()]
        )
        .collect()
    };
    let volumes = attach_slots(cluster, host)
        .into_iter()
        .filter(|_| sees_all_pods(cluster))
        .map(|slots| ("volumes", slots));
    let by_driver = seen_devices(cluster, host).into_iter().into_group_map_by(|device| device.driver.clone());
    let devices = by_driver.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|(driver, all)| {
        let is_taken = |device: &&NodeDevice| !device.holders.is_empty() || device.overlapped_by.is_some();
        (driver, all.iter().filter(is_taken).count(), all.len())
    });
    names
        .into_iter()
        .map(line)
        .chain(chain(volumes, devices.map(|slots| ("devices", slots))).map(slots))
        .collect()
}

/// None where it cannot be seen who holds them.
fn seen_devices(cluster: &Cluster, host: &Host) -> Vec<NodeDevice> {
    if cluster.gap(Kind::ResourceClaim, None).is_none() { devices_on(cluster, host.id) } else { Vec::new() }
}

fn devices(cluster: &Cluster, host: &Host) -> Option<List> {
    let all = Some(seen_devices(cluster, host)).filter(|all| !all.is_empty())?;
    let entry = |device: &NodeDevice| Entry {
        subject: device
            .holders
            .iter()
            .find(|pod| cluster.object(Kind::Pod, pod).is_some())
            .map(|pod| (Kind::Pod, pod.clone())),
        cells: vec![
            device.name.to_string().into(),
            Tone::Muted.paint(device.driver.to_string()).into(),
            words::device_capacity(device).into(),
            words::device_state(device).into(),
        ],
    };
    let columns = vec![
        Column::name("Device"),
        Column::text("Driver").optional(),
        Column::text("Capacity").optional(),
        Column::prose("State"),
    ];
    Some(List { title: format!("Devices {}", all.len()), columns, entries: all.iter().map(entry).collect() })
}

pub fn labels(labels: &Map<Str>) -> impl Iterator<Item = Line<'static>> {
    labels.iter().map(|(key, value)| {
        Line::from(vec![Tone::Muted.paint(format!("{key}=")), with_meaning(value, key, value).into()])
    })
}

/// The text, and after it what the key means to an outside system, if anything.
fn with_meaning(text: impl Display, key: &str, value: &str) -> String {
    crate::installed::tui()
        .find_map(|system| system.meaning(key, value))
        .map_or_else(|| text.to_string(), |meaning| format!("{text} ({meaning})"))
}

fn facts(scene: &Scene, name: Str) -> ObjectFacts {
    let mut title = Line::from(Tone::Strong.paint(name.to_string()));
    let Some(host) = scene.cluster.nodes().find(&name) else {
        return ObjectFacts { title, facts: vec!["It is not in the cluster.".into()], lists: Vec::new() };
    };
    let about = chain!(host.labels().get(ZONE_LABEL), [&host.node.status.node_info.kubelet_version]);
    title.extend(about.filter(|fact| !fact.is_empty()).map(|fact| Tone::Muted.paint(format!(" · {fact}"))));
    let trouble = host.node.not_ready().map(|ready| {
        field("state", Tone::Bad.paint(format!("not ready: {} {}", ready.reason, ready.message)))
    });
    let cordon = host.node.spec.unschedulable.then(|| field("state", Tone::Warn.paint("cordoned")));
    let taints = host
        .node
        .spec
        .taints
        .iter()
        .map(|taint| field("taint", with_meaning(taint, &taint.key, &taint.value)));
    let facts = chain!(usage(host, &scene.cluster), trouble, cordon, taints).collect();

    let label = |(key, value): (&Str, &Str)| Entry {
        subject: None,
        cells: vec![Tone::Muted.paint(key.to_string()).into(), with_meaning(value, key, value).into()],
    };
    let labels = List {
        title: format!("Labels {}", host.labels().len()),
        columns: vec![Column::name(""), Column::prose("")],
        entries: host.labels().iter().map(label).collect(),
    };
    ObjectFacts {
        title,
        facts,
        lists: chain!([pending(scene, &name), pods(host)], devices(&scene.cluster, host), [labels]).collect(),
    }
}

/// Those that come nearest to fitting go first.
fn pending(scene: &Scene, node: &str) -> List {
    let pods = scene.cluster.waiting_pods().filter(|pod| scene.shows(pod.namespace())).collect_vec();
    let title = format!("Pending pods {}", pods.len());
    let waiting = scene.inquiry().answer_by_workload(pods);
    let entries = waiting.iter().filter_map(|(answer, pods)| {
        let fit = answer.explanation.fit();
        let failed_checks = fit.failed_checks(fit.cluster().nodes().find(node)?.id);
        let reasons = words::node::refusal(&failed_checks);
        let fails = failed_checks.iter().any(|failure| failure.status.is_some());
        let verdict = if failed_checks.is_empty() {
            marked(Some(true), "fits")
        } else {
            marked(fails.then_some(false), reasons)
        };
        let subject = Some((Kind::Pod, answer.explanation.pod.key()));
        Some((
            failed_checks.len(),
            Entry {
                subject,
                cells: vec![
                    marks::folded(&owner_of(&scene.cluster, &answer.explanation.pod).1, *pods),
                    verdict,
                ],
            },
        ))
    });
    let entries: Arc<[_]> =
        entries.sorted_by_key(|(failures, _)| *failures).map(|(_, entry)| entry).collect();
    List { title, columns: vec![Column::name(""), Column::prose("")], entries }
}

fn pods(host: &Host) -> List {
    let largest_first = host.pods.iter().sorted_by_key(|pod| (Reverse(pod.demand().requests.cpu), pod.key()));
    let entries = largest_first.map(|pod| {
        let requests = &pod.demand().requests;
        let cells = vec![
            marks::name(&pod.key()),
            amount(CPU, requests.cpu).into(),
            amount(MEMORY, requests.memory).into(),
            marks::pod_status(pod).into(),
            Tone::Muted.paint(pod.priority().to_string()).into(),
        ];
        Entry { subject: Some((Kind::Pod, pod.key())), cells }
    });
    let columns = vec![
        Column::name("Pod"),
        Column::number("CPU"),
        Column::number("Memory"),
        Column::text("Status"),
        Column::number("Priority").optional(),
    ];
    List { title: format!("Pods {}", host.pods.len()), columns, entries: entries.collect() }
}
