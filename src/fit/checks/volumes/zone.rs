//! VolumeZone: the zone and region labels of bound volumes.

use itertools::Itertools;

use super::mounted;
use crate::cluster::api::PersistentVolume;
use crate::cluster::{Host, Key, Operator, REGION_LABEL, Requirement, Str, ZONE_LABEL};
use crate::fit::rule::{Context, Rules, Within};
use crate::fit::{FilterStatus, LabelMiss, PreFilterFailure, Reason, VolumeProblem};

/// Each key on a volume, and the key on a node that stands in where the node lacks it.
const KEYS: [(&str, &str); 4] = [
    ("failure-domain.beta.kubernetes.io/zone", ZONE_LABEL),
    ("failure-domain.beta.kubernetes.io/region", REGION_LABEL),
    (ZONE_LABEL, ZONE_LABEL),
    (REGION_LABEL, REGION_LABEL),
];

pub fn prepare(context: Context, rules: &mut Rules) {
    for mount in mounted(context).filter(|mount| !mount.is_ephemeral) {
        let Ok(Some(claim)) = mount.claim else { continue };
        let (name, volume) = (mount.name.clone(), claim.spec.volume_name.clone());
        let wanted = match context.cluster.find::<PersistentVolume>(&Key::global(volume.clone())) {
            Ok(Some(found)) => requirements(found),
            Ok(None) if claim.is_bound() => {
                rules.add(mount.place, PreFilterFailure::VolumeMissing { claim: name, volume });
                continue;
            }
            _ => continue,
        };
        if !wanted.is_empty() {
            let nodes = context.cluster.nodes().filter(|host| misses(&wanted, host).is_empty());
            let reason = move |host: &Host| {
                Reason::Volume(VolumeProblem::Elsewhere {
                    claim: name.clone(),
                    volume: volume.clone(),
                    misses: misses(&wanted, host),
                })
            };
            rules.add(mount.place, Within { nodes, status: FilterStatus::VolumeZone, reason });
        }
    }
}

/// `a__b` lists alternatives. A list with an empty entry does not parse, and is ignored.
fn requirements(volume: &PersistentVolume) -> Vec<(Requirement, &'static str)> {
    KEYS.into_iter()
        .filter_map(|(key, stand_in)| {
            let zones =
                volume.metadata.labels.get(key)?.split("__").map(|zone| Str::from(zone.trim())).collect_vec();
            zones
                .iter()
                .all(|zone| !zone.is_empty())
                .then(|| (Requirement::new(key, Operator::In, zones), stand_in))
        })
        .collect()
}

/// A node with none of the four labels passes.
fn misses(wanted: &[(Requirement, &str)], host: &Host) -> Vec<LabelMiss> {
    let labels = host.labels();
    if !KEYS.iter().any(|(key, _)| labels.contains(key)) {
        return Vec::new();
    }
    let actual =
        wanted.iter().map(|(rule, stand_in)| (rule, labels.get(&rule.key).or_else(|| labels.get(stand_in))));
    actual
        .filter(|(rule, actual)| !rule.admits(*actual))
        .map(|(rule, actual)| LabelMiss { wanted: rule.clone(), actual: actual.cloned() })
        .collect()
}
