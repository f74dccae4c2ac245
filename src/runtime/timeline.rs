//! Replay of a recording, and rewinding of a live cluster.
