//! Changes tried on a copy of the cluster.
