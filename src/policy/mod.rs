//! Evaluates telemetry rules and host constraint trees, and nothing else.
