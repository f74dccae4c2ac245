//! The Classes tab: each SchedulingClass with its constraints, its pods and the nodes it admits.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::catalog::Listed;
use super::object_page::{Entry, List, ObjectFacts, ObjectPage};
use super::{marks, nodes};
use crate::cluster::api::SchedulingClass;
use crate::cluster::{CPU, Cluster, Key, Kind, LabelSelector, Pod, Str, ZONE_LABEL};
use crate::merge::{admitted_by_class, class_constraints};
use crate::tui::widgets::{Canvas, Column, Row, Sort, Table, bar, load};
use crate::tui::{Scene, Tone};
use crate::words;

#[derive(Default)]
pub struct ClassRow {
    name: Str,
    /// `None` for a class that pods name, but that is not there.
    admits: Option<usize>,
    placed: usize,
    pending: usize,
}

impl Row for ClassRow {
    const LARGEST_FIRST: &'static [&'static str] = &["Pending", "Placed"];
    const SORTS: &'static [Sort<Self>] = &[
        ("Pending", |a, b| b.pending.cmp(&a.pending)),
        ("Placed", |a, b| b.placed.cmp(&a.placed)),
        ("Admits", |a, b| a.admits.cmp(&b.admits)),
        ("Class", |a, b| a.name.cmp(&b.name)),
    ];

    fn is(&self, other: &Self) -> bool {
        self.name == other.name
    }

    fn write_text(&self, text: &mut String) {
        text.push_str(&self.name);
    }
}

/// One pod of each set of replicas that names a class, with their number. Pending ones go first.
fn users(cluster: &Cluster) -> impl Iterator<Item = (&Str, &Arc<Pod>, usize)> {
    let waiting = cluster
        .waiting_pods()
        .into_group_map_by(|pod| pod.template())
        .into_values()
        .map(|pods| (pods[0], pods.len()));
    let named = cluster
        .cohorts()
        .filter(|cohort| cohort.members.first().is_some_and(|member| member.pod.class_name().is_some()));
    let placed = named.filter_map(|cohort| {
        Some((
            cohort.members.iter().map(|member| &member.pod).min_by_key(|pod| &pod.name)?,
            cohort.members.len(),
        ))
    });
    chain!(waiting, placed).filter_map(|(pod, count)| Some((pod.class_name()?, pod, count)))
}

fn rows(scene: &Scene) -> Arc<[ClassRow]> {
    let mut rows: BTreeMap<&Str, ClassRow> = BTreeMap::new();
    for class in scene.cluster.all::<SchedulingClass>() {
        rows.entry(&class.metadata.name).or_default().admits =
            Some(admitted_by_class(&scene.cluster, class).count_ones(..));
    }
    for (name, pod, count) in users(&scene.cluster).filter(|(_, pod, _)| scene.shows(pod.namespace())) {
        let row = rows.entry(name).or_default();
        *if pod.is_waiting() { &mut row.pending } else { &mut row.placed } += count;
    }
    rows.into_iter().map(|(name, row)| ClassRow { name: name.clone(), ..row }).collect()
}

pub fn page(name: Str) -> ObjectPage {
    ObjectPage::new(Kind::SchedulingClass, name, facts)
}

fn facts(scene: &Scene, name: Str) -> ObjectFacts {
    let cluster = &scene.cluster;
    let members = users(cluster).filter(|(class, pod, _)| **class == name && scene.shows(pod.namespace()));
    let members = members.sorted_by_key(|(_, pod, _)| (!pod.is_waiting(), pod.key())).collect_vec();
    let entries = members.iter().map(|(_, pod, count)| {
        let name = marks::folded(&pod.key(), *count);
        let scheduler = match scene.settings.profile(pod.scheduler_name()).defaults.reads_classes {
            true => Tone::Muted.paint(pod.scheduler_name().to_owned()),
            false => Tone::Warn.paint(format!("{} ignores the class", pod.scheduler_name())),
        };
        Entry {
            subject: Some((Kind::Pod, pod.key())),
            cells: vec![name, marks::pod_status(pod).into(), scheduler.into()],
        }
    });
    let mut lists = vec![List {
        title: format!("Pods {}", members.iter().map(|(.., count)| count).sum::<usize>()),
        columns: vec![Column::name(""), Column::text(""), Column::text("")],
        entries: entries.collect(),
    }];
    let facts = match cluster.find::<SchedulingClass>(&Key::global(name.clone())) {
        Ok(Some(class)) => {
            lists.push(admitted(cluster, class));
            let rules = class_constraints(&with_default_selectors(class))
                .iter()
                .map(|rule| Line::from(vec![Tone::Accent.paint("• "), words::sourced(rule).into()]))
                .collect_vec();
            if rules.is_empty() { vec!["It sets no constraint.".into()] } else { rules }
        }
        Ok(None) => vec![marks::marked(Some(false), "Pods name this class, but it does not exist.")],
        Err(_) => vec![marks::marked(None, "Pods name this class, but podfit cannot read it.")],
    };
    ObjectFacts { title: Tone::Strong.paint(name.to_string()).into(), facts, lists }
}

/// A rule without a selector gets one from each pod, so that it is not shown as matching none.
fn with_default_selectors(class: &SchedulingClass) -> SchedulingClass {
    let mut class = class.clone();
    let stand_in =
        LabelSelector::of_labels([("application", Str::new_static("(the pod's own)"))].into_iter().collect());
    let spec = &mut class.spec;
    let terms = chain!(spec.pod_affinity.terms_mut(), spec.pod_anti_affinity.terms_mut());
    let of_spreads = spec.topology_spread_constraints.iter_mut().map(|spread| &mut spread.label_selector);
    for selector in terms.map(|term| &mut term.label_selector).chain(of_spreads) {
        selector.get_or_insert_with(|| stand_in.clone());
    }
    class
}

fn admitted(cluster: &Cluster, class: &SchedulingClass) -> List {
    let hosts = cluster.nodes().sorted(&admitted_by_class(cluster, class));
    let entries = hosts.iter().map(|host| {
        let zone = host.labels().get(ZONE_LABEL).map(Str::to_string).unwrap_or_default();
        let cpu = if super::sees_all_pods(cluster) {
            load(host.demand.requests.cpu, host.allocatable.get(CPU), 8)
        } else {
            "?".into()
        };
        let cells = vec![
            host.name().to_string().into(),
            Tone::Muted.paint(zone).into(),
            cpu,
            nodes::state(&host.node).into(),
        ];
        Entry { subject: Some((Kind::Node, Key::global(host.name().clone()))), cells }
    });
    let columns =
        vec![Column::name("Node"), Column::text("Zone"), Column::text("CPU"), Column::prose("State")];
    List { title: format!("Nodes it admits {}", hosts.len()), columns, entries: entries.collect() }
}

impl Listed for ClassRow {
    const KIND: Kind = Kind::SchedulingClass;
    const TITLE: &'static str = "Classes";
    const WIDTH: u16 = 64;

    fn all(scene: &Scene, _: Option<(Str, Str)>) -> Arc<[Self]> {
        rows(scene)
    }

    fn name(&self) -> &Str {
        &self.name
    }

    fn page(name: Str) -> ObjectPage {
        page(name)
    }

    fn absence(scene: &Scene) -> &'static str {
        match scene.cluster.coverage_gap(Self::KIND, None) {
            Some(_) => "SchedulingClasses cannot be listed.",
            None => "This cluster has no SchedulingClass. They come with Cozystack's scheduler.",
        }
    }

    fn draw(table: &Table<Self>, canvas: &mut Canvas, area: Rect) {
        let is_hidden = canvas.scene.cluster.coverage_gap(Self::KIND, None).is_some();
        let total = canvas.scene.cluster.nodes().len();
        let columns = [
            Column::name("Class"),
            Column::number("Pending"),
            Column::number("Placed"),
            Column::text("Admits"),
        ];
        table.draw(canvas, area, true, &columns, |row| {
            let admits = match row.admits {
                Some(admits) => chain!(
                    bar(admits as f64, total as f64, 10, Tone::Accent),
                    [format!(" {admits} of {total}").into()]
                )
                .collect(),
                None if is_hidden => marks::marked(None, "unknown"),
                None => marks::marked(Some(false), "missing"),
            };
            let pending =
                if row.pending > 0 { Tone::Bad } else { Tone::Muted }.paint(row.pending.to_string());
            vec![row.name.as_str().into(), pending.into(), row.placed.to_string().into(), admits]
        });
    }
}
