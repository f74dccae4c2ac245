//! The Policies tab, and the plan that it and the Violations tab lead to.

mod actions;
mod plan;
mod policies;
mod policy;
#[cfg(test)]
mod tests;

use super::api::TasPolicy;
use crate::cluster::{Key, Kind};
use crate::tui::views::Tab;
use crate::tui::{Action, Extension, Input, Reply, Scene};

pub struct Views;

fn policy_of(object: Option<&(Kind, Key)>) -> Option<&Key> {
    object.filter(|(kind, _)| *kind == TasPolicy::KIND).map(|(_, key)| key)
}

impl Extension for Views {
    fn actions(&self) -> &'static [Action] {
        actions::ALL
    }

    fn tabs(&self) -> Vec<Tab> {
        vec![Tab { action: actions::POLICIES, screen: Box::new(policies::Policies::new()) }]
    }

    fn on_violation(&self, input: &Input, object: Option<&(Kind, Key)>, scene: &Scene) -> Option<Reply> {
        match (input, policy_of(object)) {
            (Input::Action(actions::SHOW_POLICY), Some(key)) => {
                Some(Reply::open(policy::PolicyPage::new(key.clone())))
            }
            (_, policy) => plan::open_plan(input, policy, scene),
        }
    }

    fn violation_actions(&self, object: Option<&(Kind, Key)>) -> &'static [Action] {
        if policy_of(object).is_some() {
            &[actions::ENFORCE, actions::SHOW_POLICY, actions::UNDO]
        } else {
            &[actions::UNDO]
        }
    }
}
