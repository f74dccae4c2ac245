//! An outside system's part in the dashboard.

use super::{Action, Reply};

pub trait Extension: Sync {
    /// They join the key table, and so the help, the `:` commands and the config file.
    fn actions(&self) -> &'static [Action];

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
