//! Conflicts over room: too large for any node, scattered, full, or not offered at all.

use super::conflict::ConflictWording;
use super::pool::from;
use crate::cluster::{PODS, Str};
use crate::diagnose::{ConflictKind, Scarcity, Shortfall};
use crate::words::{amount, count, list, request};

impl ConflictWording<'_> {
    pub(super) fn resource(&self, Shortfall { best, node, scarcity, .. }: &Shortfall) -> String {
        let (pool, resource, name) = (&self.pool, best.resource.as_str(), self.name(*node));
        if resource == PODS {
            let (full, limit) =
                (pool.all_of_which("is at its", "are at their"), count(best.allocatable as usize, "pod"));
            return format!(
                "Needs a pod slot, but {full} pod limit ({limit} on {name}), whatever CPU and memory is free"
            );
        }
        let needs = format!("Needs {}{}", request(resource, best.wanted), from(self.blocker));
        let shown = |value: i64| amount(resource, value.max(0));
        let (free, full) = (shown(best.free), pool.all_of_which("is full", "are full"));
        let promised = if best.nominated > 0 { ", after what is promised to nominated pods" } else { "" };
        match scarcity {
            Scarcity::NotOffered { similar } => {
                format!("{needs}, but {}", self.not_offered(similar))
            }
            Scarcity::TooLarge { largest } if pool.size == 1 => {
                format!("{needs}, but {} has only {} even when empty", pool.the(), shown(*largest))
            }
            Scarcity::TooLarge { largest } => format!(
                "{needs}, more than {} has even when empty: the largest has {}, and the most free is {free} ({name})",
                pool.any(),
                shown(*largest)
            ),
            _ if pool.size == 1 => format!("{needs}, but {} has {free} free{promised}", pool.the()),
            Scarcity::Scattered { total } => format!(
                "{needs}; the most free on {} is {free} ({name}). They have {} free in all, but in pieces too small",
                pool.any(),
                shown(*total)
            ),
            Scarcity::Full if best.free <= 0 => format!("{needs}, but {full}{promised}"),
            Scarcity::Full => format!(
                "{needs}, but {} too little free: the most is {free} ({name}){promised}",
                pool.all_of_which("has", "have")
            ),
        }
    }

    fn not_offered(&self, similar: &[Str]) -> String {
        let lacking = match self.pool.is_whole_cluster() {
            true => "no node advertises any".into(),
            false => self.pool.all_of_which("advertises none", "advertise none"),
        };
        match similar {
            [] => lacking,
            _ => format!("{lacking}; nodes offer {}, which does not count", list(similar, 2)),
        }
    }

    pub(super) fn silent_nodes(&self) -> Option<String> {
        let ConflictKind::Resource(Shortfall { silent, .. }) = &self.conflict.kind else { return None };
        let names = list(silent.iter().map(|node| self.name(*node)), 2);
        let advertise = if silent.len() == 1 { "advertises" } else { "advertise" };
        (!silent.is_empty())
            .then(|| format!("{names} should have some but {advertise} none: check the device plugin there"))
    }
}
