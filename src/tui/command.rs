//! `:` commands: every action by its name, and the short forms that k9s has taught.

use super::keys::{Scope, no_such_action};
use super::{Action, Input, Prompt};

const SHORT_FORMS: &[(&str, Action)] = &[
    ("po pod deploy deployments sts ds jobs", Action::Pods),
    ("no node", Action::Nodes),
    ("class schedulingclass schedulingclasses", Action::Classes),
    ("violation drift", Action::Violations),
    ("whatif sandbox", Action::WhatIf),
    ("ns namespaces", Action::Namespace),
    ("ctx contexts", Action::Context),
    ("h ?", Action::Help),
    ("q q! qa exit", Action::Quit),
];

pub fn prompt() -> Prompt {
    let offered = |action: &Action| action.binding().scope != Scope::Moving && *action != Action::Command;
    let choices = Action::all().into_iter().filter(offered);
    Prompt::new(Action::Command, ":")
        .with_choices(choices.map(|action| (action.to_string(), action.binding().help.into())))
}

/// What follows the name answers the question that the action would ask.
pub fn parse(text: &str) -> Result<Input, String> {
    let (name, argument) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let of_systems = Action::all().into_iter().filter_map(|action| match action {
        Action::System(added) => Some((added.short_forms, action)),
        _ => None,
    });
    let short = SHORT_FORMS
        .iter()
        .copied()
        .chain(of_systems)
        .find(|(names, _)| names.split_whitespace().any(|short| short == name));
    let action = short
        .map(|(_, action)| action)
        .or_else(|| Action::named(name))
        .ok_or_else(|| no_such_action(name))?;
    Ok(if argument.is_empty() { action.into() } else { Input::Answer(action, argument.trim().into()) })
}
