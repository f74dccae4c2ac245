//! Turns an API server's lists, watches and metrics into events.
