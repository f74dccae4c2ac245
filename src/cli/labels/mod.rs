//! `violations`, `enforce`, `cleanup` and `undo`.

mod plan;
mod violations;
mod watch;
mod write;

use color_eyre::Result;
use itertools::Itertools;

use super::{Globals, Outcome};
use crate::cluster::api::TasPolicy;
use crate::cluster::{Cluster, Key, Str};
use crate::enforce::Request;
use crate::runtime::Loaded;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List nodes that violate a telemetry policy, and running pods whose rules no longer hold
    Violations,
    /// Label the nodes as a telemetry policy says, after showing the plan
    Enforce {
        #[command(flatten)]
        policy: PolicyName,
        /// Keep the labels in step until interrupted, and clean up if the policy is deleted
        #[arg(long, conflicts_with = "dry_run")]
        watch: bool,
        #[command(flatten)]
        flags: write::Flags,
    },
    /// Remove a policy's labels from the nodes, even if the policy is gone
    Cleanup {
        #[command(flatten)]
        policy: PolicyName,
        #[command(flatten)]
        flags: write::Flags,
    },
    /// Take back the last enforce or cleanup on this cluster
    Undo {
        #[command(flatten)]
        flags: write::Flags,
    },
}

#[derive(Debug, clap::Args)]
pub struct PolicyName {
    /// The TASPolicy; its name alone will do if no other has it
    #[arg(value_name = "[NS/]POLICY", value_parser = parse_key)]
    key: Key,
}

fn parse_key(text: &str) -> Result<Key, &'static str> {
    match text.split('/').collect_vec()[..] {
        [name] if !name.is_empty() => Ok(Key::global(name)),
        [namespace, name] if !namespace.is_empty() && !name.is_empty() => Ok(Key::new(namespace, name)),
        _ => Err("write NAMESPACE/POLICY or POLICY"),
    }
}

impl PolicyName {
    fn resolve(&self, globals: &Globals, cluster: &Cluster, usual_namespace: &Str) -> Key {
        if !self.key.namespace.is_empty() {
            return self.key.clone();
        }
        let named =
            cluster.all::<TasPolicy>().map(|policy| policy.key()).filter(|key| key.name == self.key.name);
        let only = named.exactly_one().ok().filter(|_| globals.connection.options().namespace.is_none());
        only.unwrap_or_else(|| Key::new(usual_namespace.clone(), self.key.name.clone()))
    }

    async fn load(&self, globals: &Globals) -> Result<(Loaded, Key)> {
        let namespace = Some(self.key.namespace.as_str()).filter(|name| !name.is_empty());
        let loaded = globals.connection.load_about(namespace).await?;
        let key = self.resolve(globals, &loaded.cluster, &loaded.origin.namespace);
        Ok((loaded, key))
    }
}

pub async fn run(command: Command, globals: &Globals) -> Result<Outcome> {
    let (loaded, request, flags) = match command {
        Command::Violations => return violations::run(globals).await,
        Command::Enforce { policy, watch: true, flags } => return watch::run(&policy, &flags, globals).await,
        Command::Enforce { policy, flags, .. } => {
            let (loaded, key) = policy.load(globals).await?;
            (loaded, Request::Enforce(key), flags)
        }
        Command::Cleanup { policy, flags } => {
            let (loaded, key) = policy.load(globals).await?;
            (loaded, Request::Cleanup(key), flags)
        }
        Command::Undo { flags } => (globals.connection.load().await?, Request::Undo, flags),
    };
    write::run(&request, &loaded, &flags, globals).await
}
