//! Mistakes in a pod's spec that no validation catches.

use crate::cluster::{CPU, EPHEMERAL_STORAGE, MEMORY, Pod, Quantity, Str, near_miss};
use crate::fit::Fit;
use crate::merge::Constraint;

/// More cores than this, written without a unit, were most likely meant as millicores.
const IMPLAUSIBLE_CORES: i64 = 100;

/// Something that is valid, but very likely not what was meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LikelyMistake {
    Request {
        container: Str,
        resource: Str,
        written: Quantity,
        meant: Quantity,
    },
    /// A spread constraint on this key does not count the pod itself.
    SpreadSelectsOthers(Str),
    /// No node has this anti-affinity key, so the rule keeps nothing apart.
    IdleTopologyKey {
        key: Str,
        likely: Option<Str>,
    },
}

pub(super) fn of(fit: &Fit) -> Vec<LikelyMistake> {
    let (pod, nodes) = (fit.pod(), fit.cluster().nodes());
    let of_rules = fit.merged().constraints.iter().filter(|sourced| sourced.on).filter_map(|sourced| {
        match &sourced.constraint {
            Constraint::Spread(spread) => {
                let counts_itself =
                    spread.label_selector.as_ref().map_or(sourced.origin.is_class(), |selector| {
                        !selector.is_empty() && selector.matches(pod.labels())
                    });
                (!counts_itself).then(|| LikelyMistake::SpreadSelectsOthers(spread.topology_key.clone()))
            }
            Constraint::AntiAffinity(term)
                if !nodes.is_empty() && nodes.topology(&term.topology_key).is_empty() =>
            {
                Some(LikelyMistake::IdleTopologyKey {
                    key: term.topology_key.clone(),
                    likely: near_miss::likely_key(nodes, &term.topology_key),
                })
            }
            _ => None,
        }
    });
    in_requests(pod).chain(of_rules).collect()
}

pub fn in_requests(pod: &Pod) -> impl Iterator<Item = LikelyMistake> {
    pod.spec().all_containers().flat_map(|container| {
        container.resources.requests.iter().filter_map(|(resource, &written)| {
            let mebibytes = |count: i64| Quantity::from_bytes(count.saturating_mul(1 << 20));
            let meant = match resource.as_str() {
                // 400m for 400Mi, and 512 for 512Mi.
                MEMORY | EPHEMERAL_STORAGE if (1..64).contains(&written.units()) && !written.is_whole() => {
                    mebibytes(written.millis())
                }
                MEMORY if (64..=65_536).contains(&written.units()) && written.is_whole() => {
                    mebibytes(written.units())
                }
                CPU if written.is_whole()
                    && (IMPLAUSIBLE_CORES..1000).contains(&written.units())
                    && written.units() % 50 == 0 =>
                {
                    Quantity::from_millis(written.units())
                }
                // 500M for 500m.
                CPU if written.units() >= 1_000_000 && written.units() % 1_000_000 == 0 => {
                    Quantity::from_millis(written.units() / 1_000_000)
                }
                CPU if written.units() >= 1 << 20 => Quantity::from_millis(written.units() >> 20),
                _ => return None,
            };
            Some(LikelyMistake::Request {
                container: container.name.clone(),
                resource: resource.clone(),
                written,
                meant,
            })
        })
    })
}
