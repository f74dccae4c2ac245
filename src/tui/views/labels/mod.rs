//! The Violations and Policies tabs, and the plan that both lead to.

mod plan;
mod policies;
mod policy;
#[cfg(test)]
mod tests;
mod violations;

pub use policies::Policies;
use policy::PolicyPage;
pub use violations::Violations;

use ratatui::text::Line;

use crate::cluster::Key;
use crate::enforce::Request;
use crate::tui::{Action, Input, Reply, Scene, Tone};

/// Opens the plan that a key asks for, about the policy under the cursor.
fn open_plan(input: &Input, policy: Option<&Key>, scene: &Scene) -> Option<Reply> {
    let request = match (input, policy.cloned()) {
        (Input::Action(Action::Undo), _) => Request::Undo,
        (Input::Action(Action::Enforce), Some(key)) => Request::Enforce(key),
        (Input::Action(Action::Cleanup), Some(key)) => Request::Cleanup(key),
        (Input::Action(Action::Enforce | Action::Cleanup | Action::ShowPolicy), None) => {
            return Some(Reply::Say(Tone::Warn, "Select a telemetry policy, or a violation of one.".into()));
        }
        _ => return None,
    };
    Some(Reply::open(plan::PlanPage::new(request, scene)))
}

fn warning(text: String) -> Line<'static> {
    Line::from(vec![Tone::Warn.paint("! "), text.into()])
}
