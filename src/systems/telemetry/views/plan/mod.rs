//! A label plan: review it, leave nodes out, try it, confirm it, and follow it node by node.

mod drawing;
mod execution;

use std::collections::BTreeSet;
use std::sync::Arc;

use ratatui::layout::Rect;
use tokio::sync::oneshot;

use self::execution::Execution;
use super::actions;
use crate::audit::{Edit, Impact, Relabel};
use crate::cluster::{Key, Str};
use crate::enforce::{Journals, RightsError, Writer};
use crate::runtime::State;
use crate::runtime::evaluation::Latest;
use crate::systems::telemetry::plan_words as words;
use crate::systems::telemetry::proposal::{Proposal, Request};
use crate::tui::widgets::{Canvas, Row, Scroll, Table};
use crate::tui::{Action, Input, Prompt, Reply, Scene, Screen, Tone};
use crate::words::count;

struct EditRow {
    node: Str,
    edit: Edit,
    because: String,
}

impl Row for EditRow {
    fn is(&self, other: &Self) -> bool {
        (&self.node, &self.edit.key) == (&other.node, &other.edit.key)
    }

    fn write_text(&self, text: &mut String) {
        text.extend([&self.node, " ", &words::edit(&self.edit)]);
    }
}

struct Draft {
    proposal: Proposal,
    rows: Arc<[EditRow]>,
}

/// Whether the plan may be sent.
enum Gate {
    Unasked,
    Checking(oneshot::Receiver<Result<Writer, RightsError>>),
    Open(Writer),
    Shut(String),
}

pub struct PlanPage {
    request: Request,
    /// The plan stands still while it is read, whatever the cluster does.
    planned_on: Scene,
    draft: Latest<(), Result<Draft, String>>,
    left_out: BTreeSet<Str>,
    impact: Latest<BTreeSet<Str>, Impact>,
    gate: Gate,
    execution: Option<Execution>,
    table: Table<EditRow>,
    notes: Scroll,
    is_reading: bool,
}

fn draft(request: &Request, scene: &Scene) -> Result<Draft, String> {
    let proposal =
        request.propose(&scene.cluster, &Journals::of_user()).map_err(|why| words::no_proposal(&why))?;
    let rows = proposal.plan.changes.iter().flat_map(|change| {
        let row = |edit: &Edit| EditRow {
            node: change.node.clone(),
            edit: edit.clone(),
            because: change.because.clone(),
        };
        change.edits.iter().map(row)
    });
    Ok(Draft { rows: rows.collect(), proposal })
}

/// Only the present state of a live cluster is a basis for writing.
fn writer(scene: &Scene) -> Result<Writer, String> {
    let writer = scene.origin.writer().map_err(|why| why.to_string())?;
    match (scene.is_rewound, &scene.health.state) {
        (true, _) => Err("this is an earlier moment, so nothing is written".into()),
        (_, State::Live) => Ok(writer),
        _ => Err("the picture is out of date, so nothing is written".into()),
    }
}

/// Opens the plan that a key asks for, about the policy under the cursor.
pub fn open_plan(input: &Input, policy: Option<&Key>, scene: &Scene) -> Option<Reply> {
    let request = match (input, policy.cloned()) {
        (Input::Action(actions::UNDO), _) => Request::Undo,
        (Input::Action(actions::ENFORCE), Some(key)) => Request::Enforce(key),
        (Input::Action(actions::CLEANUP), Some(key)) => Request::Cleanup(key),
        (Input::Action(actions::ENFORCE | actions::CLEANUP | actions::SHOW_POLICY), None) => {
            return Some(Reply::Say(Tone::Warn, "Select a telemetry policy, or a violation of one.".into()));
        }
        _ => return None,
    };
    Some(Reply::open(PlanPage::new(request, scene)))
}

impl PlanPage {
    pub fn new(request: Request, scene: &Scene) -> Self {
        Self {
            request,
            planned_on: scene.clone(),
            draft: Latest::default(),
            left_out: BTreeSet::new(),
            impact: Latest::default(),
            gate: Gate::Unasked,
            execution: None,
            table: Table::new(0),
            notes: Scroll::new(1),
            is_reading: false,
        }
    }

    fn proposal(&self) -> Option<&Proposal> {
        Some(&self.draft.get()?.as_ref().ok()?.proposal)
    }

    fn chosen(&self) -> impl Iterator<Item = &Relabel> + Clone {
        let changes = self.proposal().into_iter().flat_map(|proposal| &proposal.plan.changes);
        changes.filter(|change| !self.left_out.contains(&change.node))
    }

    fn has_written(&self) -> bool {
        self.execution.as_ref().is_some_and(|execution| !execution.is_dry_run)
    }

    /// The writer, or why the plan cannot be sent now.
    fn ready(&self, scene: &Scene) -> Result<Writer, String> {
        match &self.gate {
            Gate::Shut(why) => Err(why.clone()),
            Gate::Unasked | Gate::Checking(_) => Err("your rights are still being checked".into()),
            Gate::Open(_) if self.chosen().next().is_none() => Err("there is nothing to change".into()),
            Gate::Open(checked) => writer(scene).map(|_| checked.clone()),
        }
    }

    fn send(&mut self, scene: &Scene, is_dry_run: bool) -> Result<Reply, String> {
        let (writer, changes) = (self.ready(scene)?, self.chosen().cloned().collect());
        let start = |proposal| Execution::start(scene, writer, proposal, changes, is_dry_run);
        self.execution = self.proposal().cloned().map(start);
        Ok(Reply::Done)
    }

    fn leave_out(&mut self, nodes: BTreeSet<Str>) -> Reply {
        match nodes.is_subset(&self.left_out) {
            true => self.left_out.retain(|node| !nodes.contains(node)),
            false => self.left_out.extend(nodes),
        }
        (self.execution, self.gate) = (None, Gate::Unasked);
        Reply::Done
    }

    fn review(&mut self, input: &Input, scene: &Scene) -> Result<Reply, String> {
        let node = |row: &EditRow| row.node.clone();
        match input {
            Input::Action(actions::LEAVE_OUT) => {
                Ok(self.leave_out(self.table.selected().map(node).into_iter().collect()))
            }
            Input::Action(actions::LEAVE_OUT_ALL) => {
                Ok(self.leave_out(self.table.iter().map(node).collect()))
            }
            Input::Action(actions::DRY_RUN) => self.send(scene, true),
            Input::Action(Action::Open) => {
                self.ready(scene)?;
                let question = format!(
                    "Change {} in context {}? (y/n)",
                    count(self.chosen().count(), "node"),
                    scene.origin.name
                );
                Ok(Reply::Ask(Prompt::new(Action::Open, question)))
            }
            Input::Answer(Action::Open, answer) if words::is_yes(answer) => self.send(scene, false),
            Input::Answer(Action::Open, _) => Err("cancelled: nothing was written".into()),
            _ => Ok(Reply::Ignored),
        }
    }
}

impl Screen for PlanPage {
    fn refresh(&mut self, scene: &Scene) {
        self.draft.ask(&scene.workers, (), || {
            let (request, scene) = (self.request.clone(), self.planned_on.clone());
            move || draft(&request, &scene)
        });
        let Some(Ok(Draft { proposal, rows })) = self.draft.get() else { return };
        self.table.show(&scene.workers, Some(rows));
        let chosen = || proposal.plan.without(|node| self.left_out.contains(node));
        self.impact.ask(&scene.workers, self.left_out.clone(), || {
            let (Scene { cluster, settings, .. }, plan) = (self.planned_on.clone(), chosen());
            move || Impact::of(&cluster, &settings, &plan.changes)
        });
        match &mut self.gate {
            Gate::Unasked => {
                let nodes = chosen().nodes();
                let check = |writer: Writer| async move { writer.check_rights(nodes).await.map(|()| writer) };
                self.gate = writer(&self.planned_on)
                    .map_or_else(Gate::Shut, |writer| Gate::Checking(scene.workers.spawn(check(writer))));
                // An undo with nothing left to restore must not hide the run before it.
                if let (true, Ok(writer)) = (proposal.plan.changes.is_empty(), writer(&self.planned_on)) {
                    let proposal = proposal.clone();
                    scene.workers.spawn(async move { proposal.conclude(&writer).await });
                }
            }
            Gate::Checking(answer) => {
                if let Ok(answer) = answer.try_recv() {
                    self.gate = answer.map_or_else(|why| Gate::Shut(why.to_string()), Gate::Open);
                }
            }
            Gate::Open(_) | Gate::Shut(_) => {}
        }
        self.execution.iter_mut().for_each(Execution::refresh);
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        let is_wheel_on_notes = matches!(input, Input::Wheel { pane: 1, .. });
        if ((self.is_reading || is_wheel_on_notes) && self.notes.update(input)) || self.table.update(input) {
            return Reply::Done;
        }
        match input {
            Input::Action(Action::NextPane) => self.is_reading ^= true,
            _ if self.is_modal() => return Reply::Ignored,
            Input::Action(Action::Open) if self.has_written() || self.table.is_empty() => {
                return Reply::Close;
            }
            Input::Action(actions::UNDO) if self.has_written() && self.request != Request::Undo => {
                *self = Self::new(Request::Undo, scene);
            }
            _ if self.has_written() => return Reply::Ignored,
            _ => {
                return self
                    .review(input, scene)
                    .unwrap_or_else(|why| Reply::Say(Tone::Warn, format!("Not sent: {why}.")));
            }
        }
        Reply::Done
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.draw_page(canvas, area);
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let (back, pane) = ((Action::Back, ""), (Action::NextPane, ""));
        match &self.gate {
            _ if self.is_modal() => vec![pane],
            _ if self.has_written() && self.request != Request::Undo => vec![back, (actions::UNDO, ""), pane],
            _ if self.has_written() || self.table.is_empty() => vec![back, pane],
            Gate::Shut(_) => vec![back, (actions::LEAVE_OUT, ""), pane],
            _ => vec![
                (Action::Open, "apply"),
                (actions::LEAVE_OUT, ""),
                (actions::DRY_RUN, ""),
                back,
                pane,
                (actions::LEAVE_OUT_ALL, ""),
            ],
        }
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn is_modal(&self) -> bool {
        self.execution.as_ref().is_some_and(|execution| execution.ending.is_none())
    }
}
