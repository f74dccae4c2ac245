//! How many more replicas fit.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cluster::{Kind, Str};
use crate::simulate::{Capacity, Stop};
use crate::words::cause::{cause, refusal};
use crate::words::count;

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
}

impl CapacityText {
    pub fn new(capacity: &Capacity) -> Self {
        let Capacity { kind, key, stop, .. } = capacity;
        let beyond = capacity.room.checked_sub(capacity.replicas()).filter(|more| *more > 0);
        Self {
            subject: if *kind == Kind::Pod { key.to_string() } else { format!("{kind} {key}") },
            replicas: capacity.replicas(),
            exact: stop.is_final(),
            room: capacity.room,
            nodes: capacity.nodes.clone(),
            message: if let Stop::Next(next) = stop { next.fit().message() } else { None },
            cause: why(stop),
            warnings: Vec::from_iter(beyond.map(|_| {
                format!("The nodes have room for {}, but a ResourceQuota does not.", capacity.room)
            })),
        }
    }

    pub fn headline(&self) -> String {
        let (replicas, nodes) = (count(self.replicas, "more replica"), count(self.nodes.len(), "node"));
        let fit = if self.replicas == 1 { "fits" } else { "fit" };
        match (self.replicas, self.exact) {
            (0, true) => "No more replicas fit.".into(),
            (0, false) => "No more replicas are known to fit.".into(),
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
