//! Violations, and the label plan with its effect on pods.
