//! `:` commands: every action by its name, and the short forms that k9s has taught.

use strum::VariantArray;

use super::keys::{Scope, no_such_action};
use super::{Action, Input, Prompt};

const SHORT_FORMS: &[(&str, Action)] = &[
    ("po pod deploy deployments sts ds jobs", Action::Pods),
    ("no node", Action::Nodes),
    ("class schedulingclass schedulingclasses", Action::Classes),
    ("violation drift", Action::Violations),
    ("policy taspolicy taspolicies", Action::Policies),
    ("whatif sandbox", Action::WhatIf),
    ("ns namespaces", Action::Namespace),
    ("ctx contexts", Action::Context),
    ("chains", Action::Chain),
    ("h ?", Action::Help),
    ("q q! qa exit", Action::Quit),
];

pub fn prompt() -> Prompt {
    let offered = |action: &&Action| action.binding().scope != Scope::Moving && **action != Action::Command;
    let choices = Action::VARIANTS.iter().filter(offered);
    Prompt::new(Action::Command, ":")
        .with_choices(choices.map(|action| (action.to_string(), action.binding().help.into())))
}

/// What follows the name answers the question that the action would ask.
pub fn parse(text: &str) -> Result<Input, String> {
    let (name, argument) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let short = SHORT_FORMS.iter().find(|(names, _)| names.split(' ').any(|short| short == name));
    let action =
        short.map(|(_, action)| *action).or(name.parse().ok()).ok_or_else(|| no_such_action(name))?;
    Ok(if argument.is_empty() { action.into() } else { Input::Answer(action, argument.trim().into()) })
}
