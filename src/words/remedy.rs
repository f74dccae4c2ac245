//! Fixes, capacity and what-if in words.
