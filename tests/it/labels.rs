//! Violations and enforcement.
