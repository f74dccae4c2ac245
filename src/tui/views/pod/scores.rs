//! The fitting nodes by score, and two of them compared: why there and not here?

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, chain};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::analysis::{Analysis, FromAnalysis, PodOnNode};
use super::section::Section;
use super::{matrix, verdict};
use crate::answer::Ranking;
use crate::cluster::Str;
use crate::fit::Plugin;
use crate::tui::widgets::{Canvas, Column, Row, Slices, Table};
use crate::tui::{Action, Input, Reply, Scene, Tone};
use crate::words;

/// Without colour, the parts of a bar differ by letter.
const LETTERS: [&str; 7] = ["a", "b", "c", "d", "e", "f", "g"];

struct Ranked {
    spot: PodOnNode,
    /// `None` for a node that does not fit. Those follow the others, so that they can be compared too.
    total: Option<i64>,
    /// What an outside system makes of the node, after the title of that column.
    of_system: Option<(&'static str, String)>,
}

impl Ranked {
    fn parts(&self) -> impl Iterator<Item = (Plugin, i64)> {
        self.spot.analysis.explanation.placement.scores().of(self.spot.node)
    }
}

impl Row for Ranked {
    fn is(&self, other: &Self) -> bool {
        self.spot.is(&other.spot)
    }

    fn write_text(&self, text: &mut String) {
        self.spot.write_text(text);
    }
}

pub struct Scores {
    ranking: FromAnalysis<(), Arc<[Ranked]>>,
    table: Table<Ranked>,
    pinned: Option<Str>,
}

fn rank(analysis: &Arc<Analysis>, (): ()) -> Arc<[Ranked]> {
    let (fit, placement) = (analysis.fit(), &analysis.explanation.placement);
    let ranking = analysis.findings.iter().find_map(|finding| finding.ranking());
    let mut cells: HashMap<_, _> = ranking
        .into_iter()
        .flat_map(|Ranking { title, cells, .. }| {
            cells.into_iter().map(move |(node, cell)| (node, (title, cell)))
        })
        .collect();
    let fitting = placement
        .scores()
        .ranking(fit.cluster().nodes())
        .into_iter()
        .map(|(node, total)| (node, Some(total)));
    let others = matrix::nearest_first(fit)
        .into_iter()
        .filter(|node| !fit.fitting().contains(*node))
        .map(|node| (node, None));
    chain!(fitting, others)
        .map(|(node, total)| Ranked { spot: analysis.spot(node), total, of_system: cells.remove(&node) })
        .collect()
}

fn swatch(index: usize, width: usize, has_color: bool) -> Span<'static> {
    Tone::Series(index as u8)
        .paint(if has_color { "■" } else { LETTERS[index % LETTERS.len()] }.repeat(width))
}

impl Scores {
    pub fn new() -> Self {
        Self { ranking: FromAnalysis::default(), table: Table::new(0), pinned: None }
    }

    /// The pinned node, else the one that the pod runs on, else the best; never the selected one.
    fn rival(&self, selected: &Ranked) -> Option<&Ranked> {
        let others =
            || self.ranking.get().into_iter().flat_map(|all| all.iter()).filter(|other| !other.is(selected));
        let named = |name: &Option<Str>| others().find(|other| name.as_deref() == Some(other.spot.name()));
        named(&self.pinned)
            .or_else(|| named(&selected.spot.analysis.explanation.pod.node))
            .or_else(|| others().next())
    }

    fn draw_comparison(&self, canvas: &mut Canvas, area: Rect, here: &Ranked) {
        let there = self.rival(here).unwrap_or(here);
        let (ours, other) = (here.spot.name(), there.spot.name());
        let title = match here.total.zip(there.total).map(|(total, other)| total - other) {
            _ if here.is(there) => format!("{ours} is the only node"),
            Some(0) => format!("{ours} ties with {other}; the scheduler draws lots"),
            Some(lead @ 1..) => format!("{ours} leads {other} by {lead}"),
            Some(lead) => format!("{ours} trails {other} by {}", -lead),
            None => format!("{} does not fit", if here.total.is_none() { ours } else { other }),
        };
        let mut area = canvas.panel(area, Tone::Strong.paint(title), false);
        if here.total.is_none() {
            return canvas.text(&mut area, verdict::reasons(&here.spot), u16::MAX);
        }
        let theirs = there.parts().map(|(_, score)| Some(score)).chain(std::iter::repeat(None));
        for (index, ((plugin, ours), other)) in here.parts().zip(theirs).enumerate() {
            let against = other.filter(|_| !here.is(there)).map(|other| match ours - other {
                0 => Tone::Muted.paint(format!(" to {other:>3}      ")),
                lead => {
                    if lead > 0 { Tone::Good } else { Tone::Bad }.paint(format!(" to {other:>3} {lead:>+4} "))
                }
            });
            let line = chain!(
                [
                    swatch(index, 1, canvas.scene.has_color),
                    format!(" {:13}{ours:>4}", words::score_name(plugin)).into()
                ],
                against,
                [Tone::Muted.paint(format!(" {plugin}"))]
            );
            canvas.line(area.take_top(1), Line::from_iter(line));
        }
        if there.total.is_none() {
            canvas.text(&mut area, verdict::reasons(&there.spot), u16::MAX);
        }
    }
}

impl Section for Scores {
    fn refresh(&mut self, scene: &Scene, analysis: &Arc<Analysis>) {
        analysis.derive(scene, &mut self.ranking, (), rank);
        self.table.show(&scene.workers, self.ranking.get());
    }

    fn update(&mut self, input: &Input) -> Reply {
        match (input, self.table.selected()) {
            (Input::Action(Action::Compare), Some(selected)) => {
                let name = selected.spot.host().name();
                self.pinned = (self.pinned.as_ref() != Some(name)).then(|| name.clone());
                Reply::Done
            }
            _ => self.table.update(input).into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect, analysis: &Analysis) {
        let Some(best) = self.ranking.get().and_then(|all| all.first()).filter(|best| best.total.is_some())
        else {
            let advice = [
                "No node is known to fit, so none is scored.".into(),
                canvas.hint(Action::Steps, "shows the steps; switch one off to see a ranking"),
            ];
            return canvas.notice(area, advice.into_iter().filter(|_| analysis.fit().fitting().is_clear()));
        };
        if let Some(selected) = self.table.selected() {
            let foot = area.take_bottom((best.parts().count().max(3) as u16 + 1).min(area.height / 2));
            self.draw_comparison(canvas, foot, selected);
        }
        let (width, has_color) = (i64::from(area.width / 2).min(80), canvas.scene.has_color);

        let columns = [
            Column::name("Node"),
            Column::number("Score"),
            Column::text(best.of_system.as_ref().map_or("", |(title, _)| title)),
            Column::prose("By plugin"),
            Column::text(""),
        ];
        self.table.draw(canvas, area.padded(), true, &columns, |row| {
            // Rounding the running sum keeps a bar's whole length true.
            let sums = row.parts().scan(0, |sum, (_, score)| {
                *sum += score.max(0);
                Some(*sum * width / best.total.unwrap_or(0).max(1))
            });
            let parts = chain!([0], sums).tuple_windows().enumerate();
            let stack =
                parts.map(|(index, (from, to))| swatch(index, (to - from).min(width) as usize, has_color));
            let note = match Some(row.spot.name()) {
                name if name == self.pinned.as_deref() => Tone::Accent.paint("pinned"),
                name if name == analysis.explanation.pod.node.as_deref() => Tone::Good.paint("placed here"),
                _ => Span::default(),
            };
            vec![
                row.spot.name().into(),
                row.total.map(|total| total.to_string()).unwrap_or_default().into(),
                row.of_system.as_ref().map_or("", |(_, cell)| cell).into(),
                if row.total.is_some() { stack.collect() } else { verdict::in_brief(&row.spot) },
                note.into(),
            ]
        });
    }

    fn hints(&self) -> Vec<(Action, &'static str)> {
        vec![(Action::Compare, "pin to compare"), (Action::Find, "")]
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn spot(&self) -> Option<&PodOnNode> {
        self.table.selected().map(|row| &row.spot)
    }
}
