//! The cluster map: nodes as cells, grouped by a label and coloured by fit, load, violation or risk.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::node;
use super::node_grid::{Coloring, Grid, NodeGroups};
use super::pod::{Analysis, PodQuery, Why};
use super::risk_watch::RiskWatch;
use super::sandbox::Sandbox;
use crate::audit::Audit;
use crate::cluster::{Host, Key, Kind, Str};
use crate::diagnose::nearest_first;
use crate::fit::Fit;
use crate::simulate::{Caveat, Change, Departure, Risk, RiskKind, Risks, Scenario};
use crate::tui::widgets::{Canvas, Slices};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};
use crate::words;

const MOST_NOTES: usize = 40;

#[derive(Clone, Debug, PartialEq)]
enum Mode {
    Fit(PodQuery),
    Load,
    Violation,
    Risk,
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
    /// The number is the address of `risks`.
    drawn: Derived<(Mode, Option<Str>, usize), Drawn>,
    watch: RiskWatch,
    risks: Arc<Risks>,
    grid: Grid,
    cursor: usize,
    selected: Option<Str>,
}

fn nearest(fit: &Fit) -> Option<Str> {
    let nodes = fit.cluster().nodes();
    nearest_first(fit, None, nodes.all()).first().map(|node| nodes[*node].name().clone())
}

/// The risks of losing a node, then those of losing its zone.
fn risks_at<'a>(risks: &'a Risks, host: &'a Host) -> impl Iterator<Item = &'a Risk> {
    let at = move |kind, place: Option<&'a Str>| {
        risks.all.iter().filter(move |risk| {
            risk.scenario.kind() == kind && place.is_some_and(|place| risk.places.contains(place))
        })
    };
    at(RiskKind::NodeLoss, Some(host.name())).chain(at(RiskKind::ZoneLoss, host.node.zone()))
}

fn survey(scene: &Scene, mode: Mode, label: Option<Str>, risks: Arc<Risks>) -> Drawn {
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
        (None, Mode::Risk) => {
            let places = |kind| {
                risks
                    .all
                    .iter()
                    .filter(move |risk| risk.scenario.kind() == kind)
                    .flat_map(|risk| &risk.places)
            };
            let is_complete = risks.is_complete
                && risks.unknown.is_empty()
                && !risks.caveats.iter().any(Caveat::leaves_it_open);
            let coloring = Coloring::Risk {
                nodes: places(RiskKind::NodeLoss).collect(),
                zones: places(RiskKind::ZoneLoss).collect(),
                is_complete,
            };
            let (groups, start) =
                (NodeGroups::new(&cluster, label, &coloring), places(RiskKind::NodeLoss).next().cloned());
            let note = |risk: &Risk| {
                let lost = if risk.scenario.kind() == RiskKind::NodeLoss { "it" } else { "its zone" };
                super::marks::marked(
                    Some(false),
                    format!("Without {lost}: {} {}", words::simulate::risks::workload(risk), risk.health()),
                )
            };
            let notes = move |name: &Str| {
                cluster
                    .nodes()
                    .find(name)
                    .into_iter()
                    .flat_map(|host| risks_at(&risks, host))
                    .take(MOST_NOTES)
                    .map(note)
                    .collect()
            };
            Drawn { groups, start, notes: Box::new(notes) }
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
            watch: RiskWatch::default(),
            risks: Arc::default(),
            grid: Grid::default(),
            cursor: 0,
            selected: None,
        }
    }

    pub fn of_risks(watch: RiskWatch) -> Self {
        Self { mode: Mode::Risk, watch, ..Self::new(None) }
    }

    fn go_to(&mut self, cursor: usize) {
        let nodes = self.drawn.get().map_or(&[][..], |drawn| &drawn.groups.nodes);
        self.cursor = cursor.min(nodes.len().saturating_sub(1));
        self.selected = nodes.get(self.cursor).map(|(name, _)| name.clone());
    }
}

impl Screen for Map {
    fn refresh(&mut self, scene: &Scene) {
        if self.mode == Mode::Risk
            && let Some(risks) = self.watch.refresh(scene)
        {
            self.risks = risks;
        }
        let (risks, question) =
            (self.risks.clone(), (self.mode.clone(), self.label.clone(), Arc::as_ptr(&self.risks).addr()));
        if scene
            .derive(&mut self.drawn, question, |scene, (mode, label, _)| survey(scene, mode, label, risks))
        {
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
            (Input::Action(Action::Open), Mode::Risk, Some(node)) => {
                let host = scene.cluster.nodes().find(&node);
                let of_zone = host.and_then(|host| {
                    risks_at(&self.risks, host)
                        .next()
                        .filter(|risk| risk.scenario.kind() == RiskKind::ZoneLoss)
                        .and(host.node.zone())
                });
                let lost = of_zone.cloned().map_or(Scenario::LoseNode(node), Scenario::LoseZone).lost();
                return Reply::open(Sandbox::with(Vec::from_iter(
                    lost.map(|nodes| Change::Depart(Departure::Outage, nodes)),
                )));
            }
            (Input::Action(Action::Open), _, Some(node)) => {
                return super::open(scene, Kind::Node, Key::global(node));
            }
            (Input::Action(Action::ColorBy), Mode::Fit(_), _) => self.mode = Mode::Load,
            (Input::Action(Action::ColorBy), Mode::Load, _) => self.mode = Mode::Violation,
            (Input::Action(Action::ColorBy), Mode::Violation, _) => self.mode = Mode::Risk,
            (Input::Action(Action::ColorBy), ..) => {
                self.mode = self.pod.clone().map_or(Mode::Load, Mode::Fit)
            }
            (Input::Action(Action::GroupBy), ..) => return super::node_groups::ask_for_label(scene),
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
            Mode::Risk => format!("What cannot be lost{}", self.watch.progress()),
        };
        let area = canvas.panel(
            area,
            vec![Tone::Strong.paint(of), Tone::Muted.paint(format!(" by {}", groups.label))],
            true,
        );
        self.grid.draw(canvas, area, groups, Some(self.cursor));
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let open = if self.mode == Mode::Risk { "lose it in the sandbox" } else { "" };
        vec![(Action::ColorBy, ""), (Action::GroupBy, ""), (Action::Open, open), (Action::Yaml, "")]
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((Kind::Node, Key::global(self.selected.clone()?)))
    }
}
