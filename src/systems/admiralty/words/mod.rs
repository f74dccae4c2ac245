//! Admiralty in words.

mod drawing;
mod glossary;
mod overview;
mod stage;

pub use drawing::{drawing, particulars};
pub use glossary::meaning;
pub use overview::overview;
pub use stage::{cause, change_at_source, note, stage_name};
