//! The node labels that a violation calls for.

use std::collections::BTreeMap;

use super::{Breach, Firing, StrategyKind};
use crate::cluster::{Labels, Str, is_label_key, is_label_value};

pub const LABEL_PREFIX: &str = "telemetry.aware.scheduling.";
/// The value of `deschedule`'s label, whose key is the policy's bare name.
pub const VIOLATING: &str = "violating";

/// Fired rules with different operators give this label. That voids all of the policy's
/// `labeling` labels on the node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Conflict {
    pub key: Str,
}

/// The name of the policy whose `labeling` strategy a label key belongs to.
pub fn labeling_owner(key: &str) -> Option<&str> {
    key.strip_prefix(LABEL_PREFIX)?.split('/').next()
}

/// The node label for a rule's `name=value` entry, unless the API server would refuse it.
pub(super) fn label_of(policy: &str, entry: &str) -> Option<(Str, Str)> {
    let (name, value) = entry.split_once('=')?;
    let key = format!("{LABEL_PREFIX}{policy}/{name}");
    (is_label_key(&key) && is_label_value(value)).then(|| (key.into(), value.into()))
}

impl Breach {
    /// Invalid labels are left out.
    pub fn labels(&self) -> Result<Labels, Conflict> {
        let name = &self.policy.name;
        if self.strategy == StrategyKind::Deschedule {
            return Ok(is_label_key(name).then(|| (name.clone(), VIOLATING.into())).into_iter().collect());
        }
        let mut winners: BTreeMap<Str, (Str, &Firing)> = BTreeMap::new();
        for firing in &self.fired {
            let given: Labels = firing.rule.labels.iter().filter_map(|entry| label_of(name, entry)).collect();
            for (key, value) in given.iter() {
                match winners.get(key) {
                    Some((_, held)) if held.rule.operator != firing.rule.operator => {
                        return Err(Conflict { key: key.clone() });
                    }
                    Some((_, held)) if firing.rule.furthest_first(held.value, firing.value).is_le() => {}
                    _ => drop(winners.insert(key.clone(), (value.clone(), firing))),
                }
            }
        }
        Ok(winners.into_iter().map(|(key, (value, _))| (key, value)).collect())
    }
}
