//! Results as sentences, shared by both front ends.

pub mod chain;
pub mod policy;
pub mod remedy;
mod text;

pub use text::{age, amount, count, list, printable};
