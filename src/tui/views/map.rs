//! The cluster map: nodes as cells, grouped by a label and coloured by fit, load or violation.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::node;
use super::node_grid::{Coloring, Grid, NodeGroups, groupings};
use super::pod::{Analysis, PodQuery, Why};
use crate::audit::Audit;
use crate::cluster::{Key, Kind, Str};
use crate::diagnose::nearest_first;
use crate::fit::Fit;
use crate::tui::widgets::{Canvas, Slices};
use crate::tui::{Action, Derived, Input, Prompt, Reply, Scene, Screen, Tone};
use crate::words::{self, count};

#[derive(Clone, Debug, PartialEq)]
enum Mode {
    Fit(PodQuery),
    Load,
    Violation,
}

/// The map, with a few lines about each node on request.
struct Drawn {
    groups: Arc<NodeGroups>,
    notes: Notes,
    /// The node that the cursor starts on.
    start: Option<Str>,
}

type Notes = Box<dyn Fn(&Str) -> Vec<Line<'static>> + Send>;

pub struct Map {
    pod: Option<PodQuery>,
    mode: Mode,
    label: Option<Str>,
    drawn: Derived<(Mode, Option<Str>), Drawn>,
    grid: Grid,
    cursor: usize,
    selected: Option<Str>,
}

fn nearest(fit: &Fit) -> Option<Str> {
    let nodes = fit.cluster().nodes();
    nearest_first(fit, None, nodes.all()).first().map(|node| nodes[*node].name().clone())
}

fn survey(scene: &Scene, (mode, label): (Mode, Option<Str>)) -> Drawn {
    let cluster = scene.cluster.clone();
    let analysis = if let Mode::Fit(query) = &mode { Analysis::new(scene, query.clone()) } else { None };
    match (analysis, mode) {
        (Some(analysis), _) => Drawn {
            start: nearest(analysis.fit()),
            groups: NodeGroups::new(analysis.fit().cluster(), label, &Coloring::Fit(analysis.fit())),
            notes: Box::new(move |name| {
                let host = analysis.fit().cluster().nodes().find(name);
                host.map(|host| super::pod::reasons_on(analysis.fit(), host.id)).unwrap_or_default()
            }),
        },
        (None, Mode::Violation) => {
            let audit = Audit::of(&cluster, &scene.settings);
            let violating = audit.violations().map(|(node, _)| &node.name).collect();
            let groups = NodeGroups::new(&cluster, label, &Coloring::Violation(violating));
            Drawn {
                groups,
                start: audit.nodes.first().map(|node| node.name.clone()),
                notes: Box::new(move |name| {
                    let on_node = audit.violations().filter(|(node, _)| node.name == *name);
                    on_node
                        .map(|(_, violation)| {
                            let described = words::violation::describe(violation);
                            super::marks::marked(
                                Some(false),
                                format!("{}: {}", described.kind, described.subject),
                            )
                        })
                        .collect()
                }),
            }
        }
        (None, _) => Drawn {
            start: None,
            groups: NodeGroups::new(&cluster, label, &Coloring::Load(&cluster)),
            notes: Box::new(move |name| {
                cluster.nodes().find(name).map(|host| node::usage(host, &cluster)).unwrap_or_default()
            }),
        },
    }
}

impl Map {
    pub fn new(pod: Option<PodQuery>) -> Self {
        let mode = pod.clone().map_or(Mode::Load, Mode::Fit);
        Self {
            pod,
            mode,
            label: None,
            drawn: Derived::default(),
            grid: Grid::default(),
            cursor: 0,
            selected: None,
        }
    }

    fn go_to(&mut self, cursor: usize) {
        let nodes = self.drawn.get().map_or(&[][..], |drawn| &drawn.groups.nodes);
        self.cursor = cursor.min(nodes.len().saturating_sub(1));
        self.selected = nodes.get(self.cursor).map(|(name, _)| name.clone());
    }
}

impl Screen for Map {
    fn refresh(&mut self, scene: &Scene) {
        if scene.derive(&mut self.drawn, (self.mode.clone(), self.label.clone()), survey) {
            let mut nodes = self.drawn.get().into_iter().flat_map(|drawn| &drawn.groups.nodes);
            let wanted = self.selected.as_ref().or_else(|| self.drawn.get()?.start.as_ref());
            let same = nodes.position(|(name, _)| Some(name) == wanted);
            self.go_to(same.unwrap_or(self.cursor));
        }
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        match (input, &self.mode, self.selected.clone()) {
            (Input::Action(Action::Map), ..) => return Reply::Close,
            (Input::Action(Action::Open), Mode::Fit(pod), Some(node)) => {
                return Reply::open(Why::new(pod.clone(), node));
            }
            (Input::Action(Action::Open), _, Some(node)) => {
                return super::open(scene, Kind::Node, Key::global(node));
            }
            (Input::Action(Action::ColorBy), Mode::Fit(_), _) => self.mode = Mode::Load,
            (Input::Action(Action::ColorBy), Mode::Load, _) => self.mode = Mode::Violation,
            (Input::Action(Action::ColorBy), ..) => {
                self.mode = self.pod.clone().map_or(Mode::Load, Mode::Fit)
            }
            (Input::Action(Action::GroupBy), ..) => {
                let labels =
                    groupings(&scene.cluster).map(|(label, values)| (label.into(), count(values, "value")));
                return Reply::Ask(Prompt::new(Action::GroupBy, "Group by").with_choices(labels));
            }
            (Input::Answer(Action::GroupBy, label), ..) => self.label = Some(label.into()),
            _ => {
                return self.grid.moved(self.cursor, input).map(|cursor| self.go_to(cursor)).is_some().into();
            }
        }
        Reply::Done
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let Some(Drawn { groups, notes, .. }) = self.drawn.get() else { return };
        if let Some(name) = &self.selected {
            let room = area.height.saturating_sub(groups.height(area.width) + 2).max(area.height.min(15) / 3);
            let title = Tone::Strong.paint(name.as_str());
            let mut foot = canvas.panel(area.take_bottom(room), title, false);
            canvas.text(&mut foot, notes(name), u16::MAX);
        }
        let of = match &self.mode {
            Mode::Fit(pod) => format!("Fit of {}", pod.key),
            Mode::Load => "Requested CPU or memory".to_owned(),
            Mode::Violation => "Violations".to_owned(),
        };
        let area = canvas.panel(
            area,
            vec![Tone::Strong.paint(of), Tone::Muted.paint(format!(" by {}", groups.label))],
            true,
        );
        self.grid.draw(canvas, area, groups, Some(self.cursor));
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        [Action::ColorBy, Action::GroupBy, Action::Open, Action::Yaml].map(|action| (action, "")).into()
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((Kind::Node, Key::global(self.selected.clone()?)))
    }
}
