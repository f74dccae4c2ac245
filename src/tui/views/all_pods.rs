//! Every pod as a row, pending ones first.

use std::sync::Arc;

use itertools::Either;
use ratatui::layout::Rect;

use super::marks;
use crate::cluster::{CPU, MEMORY, Pod};
use crate::tui::widgets::{Canvas, Column, Row, Sort, Table};
use crate::tui::{Scene, Tone};
use crate::words::amount;

impl Row for Arc<Pod> {
    const LARGEST_FIRST: &'static [&'static str] = &["CPU", "Memory"];
    const SORTS: &'static [Sort<Self>] = &[
        ("Age", |a, b| b.created.cmp(&a.created)),
        ("CPU", |a, b| b.demand().requests.cpu.cmp(&a.demand().requests.cpu)),
        ("Memory", |a, b| b.demand().requests.memory.cmp(&a.demand().requests.memory)),
        ("Node", |a, b| a.node.cmp(&b.node)),
        ("Pod", |a, b| (a.namespace(), &a.name).cmp(&(b.namespace(), &b.name))),
    ];

    fn is(&self, other: &Self) -> bool {
        self.name == other.name && self.namespace() == other.namespace()
    }

    fn write_text(&self, text: &mut String) {
        text.extend([self.namespace(), "/", &self.name, " ", self.node.as_deref().unwrap_or("pending")]);
    }
}

pub fn rows(scene: &Scene, (): ()) -> Arc<[Arc<Pod>]> {
    let all = match &scene.namespace {
        Some(namespace) => Either::Left(scene.cluster.in_namespace::<Pod>(namespace)),
        None => Either::Right(scene.cluster.all::<Pod>()),
    };
    let waiting = scene.cluster.waiting_pods().filter(|pod| scene.shows(pod.namespace()));
    waiting.chain(all.filter(|pod| !pod.is_waiting())).cloned().collect()
}

pub fn draw(canvas: &mut Canvas, area: Rect, table: &Table<Arc<Pod>>) {
    let columns = [
        Column::name("Pod"),
        Column::text("Status"),
        Column::name("Node"),
        Column::number("Age"),
        Column::number("CPU").optional(),
        Column::number("Memory").optional(),
    ];
    let scene = canvas.scene;
    table.draw(canvas, area, true, &columns, |pod| {
        vec![
            marks::name(&pod.key()),
            marks::pod_status(pod).into(),
            pod.node.as_deref().unwrap_or_default().into(),
            Tone::Muted.paint(scene.age(pod.created.get())).into(),
            amount(CPU, pod.demand().requests.cpu).into(),
            amount(MEMORY, pod.demand().requests.memory).into(),
        ]
    });
}
