//! The global flags that choose a cluster.

#[derive(Debug, clap::Args)]
pub struct Flags {}
