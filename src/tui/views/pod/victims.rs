//! What preemption would evict on each node, or why it cannot help.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::analysis::{Analysis, FromAnalysis, PodOnNode};
use super::section::Section;
use crate::cluster::{CPU, MEMORY};
use crate::fit::Eviction;
use crate::tui::views::marks;
use crate::tui::widgets::{Canvas, Column, Row, Slices, Table};
use crate::tui::{Action, Input, Reply, Scene, Tone};
use crate::words::{self, amount, count, list};

struct Candidate {
    spot: PodOnNode,
    eviction: Eviction,
}

impl Row for Candidate {
    fn is(&self, other: &Self) -> bool {
        self.spot.is(&other.spot)
    }

    fn write_text(&self, text: &mut String) {
        self.spot.write_text(text);
        self.eviction.victims.iter().for_each(|victim| text.extend([" ", &victim.name]));
    }
}

pub struct Victims {
    /// Why preemption does not help, or where it does.
    outlook: FromAnalysis<(), (String, Arc<[Candidate]>)>,
    table: Table<Candidate>,
}

impl Victims {
    pub fn new() -> Self {
        Self { outlook: FromAnalysis::default(), table: Table::new(0) }
    }
}

impl Section for Victims {
    fn refresh(&mut self, scene: &Scene, analysis: &Arc<Analysis>) {
        analysis.derive(scene, &mut self.outlook, (), |analysis, ()| {
            match analysis.explanation.placement.preemption() {
                None if analysis.fit().fitting().is_clear() => {
                    ("Evicting pods is not known to help: see the cause above.".into(), Arc::default())
                }
                None => ("The pod fits without evicting anything.".into(), Arc::default()),
                Some(Err(why)) => (words::preemption_failure(analysis.fit(), why), Arc::default()),
                Some(Ok(evictions)) => {
                    let candidates = evictions.iter().map(|planned| Candidate {
                        spot: analysis.spot(planned.node),
                        eviction: planned.clone(),
                    });
                    (String::new(), candidates.collect())
                }
            }
        });
        self.table.show(&scene.workers, self.outlook.get().map(|(_, candidates)| candidates));
    }

    fn update(&mut self, input: &Input) -> Reply {
        self.table.update(input).into()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect, analysis: &Analysis) {
        let Some((sentence, candidates)) = self.outlook.get() else { return };
        if candidates.is_empty() {
            return canvas.notice(area, [sentence.as_str().into()]);
        }
        if let Some(Candidate { spot, eviction }) = self.table.selected() {
            let foot = area.take_bottom((area.height / 2).min(12));
            let title =
                format!("Evicted from {} for priority {}", spot.name(), analysis.explanation.pod.priority());
            let mut foot = canvas.panel(foot, Tone::Strong.paint(title), false);
            let lines = eviction.victims.iter().map(|victim| {
                let (mut line, requests) = (marks::name(&victim.key()), &victim.demand().requests);
                let (cpu, memory) = (amount(CPU, requests.cpu), amount(MEMORY, requests.memory));
                line.push_span(
                    Tone::Muted
                        .paint(format!("  priority {}, cpu {cpu}, memory {memory}", victim.priority())),
                );
                line
            });
            canvas.text(&mut foot, lines, u16::MAX);
        }
        let columns = [Column::name("Node, the cheapest first"), Column::prose("Victims"), Column::text("")];
        self.table.draw(canvas, area.padded(), true, &columns, |Candidate { spot, eviction }| {
            let budget = (eviction.over_budget > 0)
                .then(|| format!("{} past a disruption budget", count(eviction.over_budget, "pod")));
            let victims = list(eviction.victims.iter().map(|victim| victim.key()), 2);
            vec![spot.name().into(), victims.into(), Line::from(Tone::Warn.paint(budget.unwrap_or_default()))]
        });
    }

    fn hints(&self) -> Vec<(Action, &'static str)> {
        self.table.selected().map(|_| (Action::Find, "")).into_iter().collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn spot(&self) -> Option<&PodOnNode> {
        self.table.selected().map(|candidate| &candidate.spot)
    }
}
