//! Fixes, capacity and what-if.
