//! How many more replicas fit.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cluster::{Kind, Str};
use crate::fit::Settings;
use crate::simulate::{Capacity, Growth, NewNodes, Stop};
use crate::words::cause::{cause, refusal};
use crate::words::{count, scaling};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CapacityText {
    pub subject: String,
    pub replicas: usize,
    /// Otherwise `replicas` is a lower bound.
    pub exact: bool,
    /// How many the nodes have room for, whatever a quota admits.
    pub room: usize,
    pub nodes: BTreeMap<Str, usize>,
    /// The scheduler's words for the next replica.
    pub message: Option<String>,
    /// What stops the next replica.
    pub cause: String,
    pub warnings: Vec<String>,
    /// The fields above count the nodes that exist.
    #[serde(rename = "withNewNodes", skip_serializing_if = "Option::is_none")]
    pub growth: Option<GrowthText>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GrowthText {
    /// With those on the nodes that exist.
    replicas: usize,
    exact: bool,
    new_nodes: NewNodes,
    unknown_pool: Option<Str>,
}

impl CapacityText {
    pub fn new(capacity: &Capacity, settings: &Settings) -> Self {
        let Capacity { kind, key, stop, .. } = capacity;
        let of_pools = match stop {
            Stop::Next(next) if capacity.growth.is_none() => {
                scaling::why_no_new_node(next.fit().cluster(), settings, &next.pod)
            }
            _ => None,
        };
        let beyond = capacity.room.checked_sub(capacity.replicas()).filter(|more| *more > 0);
        Self {
            subject: if *kind == Kind::Pod { key.to_string() } else { format!("{kind} {key}") },
            replicas: capacity.replicas(),
            exact: stop.is_final(),
            room: capacity.room,
            nodes: capacity.nodes.clone(),
            message: if let Stop::Next(next) = stop { next.fit().message() } else { None },
            cause: why(stop) + &of_pools.map(|sentence| format!(" {sentence}")).unwrap_or_default(),
            growth: capacity.growth.clone().map(|Growth { replicas, nodes, is_final, unknown_pool }| {
                GrowthText {
                    replicas: replicas + capacity.replicas(),
                    exact: is_final,
                    new_nodes: nodes,
                    unknown_pool,
                }
            }),
            warnings: Vec::from_iter(beyond.map(|_| {
                format!("The nodes have room for {}, but a ResourceQuota does not.", capacity.room)
            })),
        }
    }

    pub fn headline(&self) -> String {
        let Some(growth) = &self.growth else { return self.on_existing_nodes("") };
        let grown = scaling::new_nodes(&growth.new_nodes).map(|nodes| match growth.exact {
            true => {
                format!(" With {nodes}, {} fit; the pools' limits or a quota allow no more.", growth.replicas)
            }
            false => format!(" With {nodes}, at least {} fit.", growth.replicas),
        });
        let unknown = growth
            .unknown_pool
            .as_ref()
            .map(|pool| format!(" The cluster does not show whether {pool} can add to that."));
        let existing = self.on_existing_nodes(" on the nodes that exist");
        [Some(existing), grown, unknown].into_iter().flatten().collect()
    }

    /// `place` ends a sentence that says none fits.
    fn on_existing_nodes(&self, place: &str) -> String {
        let (replicas, nodes) = (count(self.replicas, "more replica"), count(self.nodes.len(), "node"));
        let fit = if self.replicas == 1 { "fits" } else { "fit" };
        match (self.replicas, self.exact) {
            (0, true) => format!("No more replicas fit{place}."),
            (0, false) => format!("No more replicas are known to fit{place}."),
            (_, true) => format!("{replicas} {fit}, on {nodes}."),
            (_, false) => format!("At least {replicas} {fit}, on {nodes}."),
        }
    }
}

fn why(stop: &Stop) -> String {
    match stop {
        Stop::Counted => "podfit counts no further.".into(),
        Stop::Next(next) => cause(next),
        Stop::Refused(error) => format!("The API server would refuse it: {}.", refusal(error)),
        Stop::OnePerNode => "A DaemonSet runs one pod on each node.".into(),
    }
}
