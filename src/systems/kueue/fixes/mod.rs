//! What would get work its quota. Each change is judged by Kueue's rules here, and then played in the twin.

mod case;
mod job;
mod queue;
mod steps;

pub use case::Case;

use crate::remedy::Suggestions;

/// `is_dump` where the answer is unknown for want of Kueue's objects in a dump.
pub fn suggest(case: Case, is_dump: bool) -> Suggestions {
    let ideas = queue::ideas(case).into_iter().chain(job::ideas(case));
    Suggestions {
        proposals: ideas.filter_map(|idea| case.proposal(idea)).collect(),
        steps: steps::of(case, is_dump),
        stand_alone: true,
        ..Suggestions::default()
    }
}
