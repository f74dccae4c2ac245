//! Writes and reads recordings.
