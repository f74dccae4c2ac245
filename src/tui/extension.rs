//! An outside system's part in the dashboard.

use super::views::Tab;
use super::{Action, Input, Reply, Scene};
use crate::cluster::{Key, Kind};

pub trait Extension: Sync {
    /// They join the key table, and so the help, the `:` commands and the config file.
    fn actions(&self) -> &'static [Action];

    /// Each goes where the number of its key puts it.
    fn tabs(&self) -> Vec<Tab> {
        Vec::new()
    }

    /// What an input does in the Violations tab, with this pod or policy under the cursor.
    fn on_violation(&self, _input: &Input, _object: Option<&(Kind, Key)>, _scene: &Scene) -> Option<Reply> {
        None
    }

    /// The actions that the footer offers there.
    fn violation_actions(&self, _object: Option<&(Kind, Key)>) -> &'static [Action] {
        &[]
    }

    /// What an action does where the screen has no use of its own for it.
    fn act(&self, _action: Action) -> Option<Reply> {
        None
    }

    /// The action that shows a finding of this system as a section of the pod's page.
    fn section(&self, _system: &str) -> Option<Action> {
        None
    }

    /// What a label, annotation or taint means to the system.
    fn meaning(&self, _key: &str, _value: &str) -> Option<String> {
        None
    }
}
