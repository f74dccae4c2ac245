//! Dumps and recordings.
