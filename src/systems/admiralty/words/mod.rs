//! Admiralty in words.

mod drawing;
mod glossary;
mod overview;
mod stage;

pub use drawing::{drawing, particulars};
pub use glossary::meaning;
pub use overview::overview;
pub use stage::{ask_the_target, cause, note, stage_name};
