//! The policy that a command is about.

use color_eyre::Result;
use itertools::Itertools;

use crate::cli::Globals;
use crate::cluster::{Cluster, Key, Str};
use crate::runtime::Loaded;
use crate::systems::telemetry::api::TasPolicy;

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
    pub fn resolve(&self, globals: &Globals, cluster: &Cluster, usual_namespace: &Str) -> Key {
        if !self.key.namespace.is_empty() {
            return self.key.clone();
        }
        let named =
            cluster.all::<TasPolicy>().map(|policy| policy.key()).filter(|key| key.name == self.key.name);
        let only = named.exactly_one().ok().filter(|_| globals.connection.options().namespace.is_none());
        only.unwrap_or_else(|| Key::new(usual_namespace.clone(), self.key.name.clone()))
    }

    pub async fn load(&self, globals: &Globals) -> Result<(Loaded, Key)> {
        let namespace = Some(self.key.namespace.as_str()).filter(|name| !name.is_empty());
        let loaded = globals.connection.load_about(namespace).await?;
        let key = self.resolve(globals, &loaded.cluster, &loaded.origin.namespace);
        Ok((loaded, key))
    }
}
