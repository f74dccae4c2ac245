//! Turns dumps and manifests into events.
