//! A throw-away control plane on loopback.
