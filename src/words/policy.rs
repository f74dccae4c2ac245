//! Violations, policies and label plans in words.
