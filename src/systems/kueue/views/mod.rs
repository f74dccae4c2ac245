//! In the dashboard: the Queues tab, a queue's page, and the Queue section of a workload's page.

mod quota;
mod tab;
mod works;

use super::finding::NAME;
use crate::tui::views::Tab;
use crate::tui::{Action, Binding, Extension, Scope, SystemAction};

const QUEUES: Action = Action::System(&SystemAction {
    name: "queues",
    short_forms: "cq clusterqueues",
    binding: Binding {
        scope: Scope::Everywhere,
        keys: "7",
        hint: "Queues",
        help: "Show Kueue's queues: quota, waiting work and holders",
    },
});

const QUEUE: Action = Action::System(&SystemAction {
    name: "its-queue",
    short_forms: "",
    binding: Binding {
        scope: Scope::Pods,
        keys: "Q",
        hint: "queue",
        help: "Show a job's queue: its quota, who is ahead and who holds it",
    },
});

pub struct Views;

impl Extension for Views {
    fn actions(&self) -> &'static [Action] {
        &[QUEUES, QUEUE]
    }

    fn tabs(&self) -> Vec<Tab> {
        vec![Tab { action: QUEUES, screen: Box::new(tab::Queues::new()) }]
    }

    fn section(&self, system: &str) -> Option<Action> {
        (system == NAME).then_some(QUEUE)
    }
}
