//! Live clusters, limited rights and a failing API server.
