//! The Common Expression Language, as far as device selectors use it.
//!
//! What the scheduler's CEL would fail on is an error here too. What this one merely lacks is told
//! apart from that, so that it ends in *unknown* and never in a verdict.

mod evaluate;
mod lexer;
mod library;
mod parser;
#[cfg(test)]
mod tests;
mod value;

pub use evaluate::{Evaluator, Patterns};
pub use parser::{Expression, Form, parse};
pub use value::{Failure, Value};
