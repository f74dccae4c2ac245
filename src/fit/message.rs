//! The sentence that the cluster's release of kube-scheduler would write on the pod.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::rule::{Bound, Site};
use super::{
    FailedCheck, FilterStatus, Fit, Plugin, PreFilterFailure, Prepared, Reason, Verdict, VolumeProblem,
    checks,
};
use crate::cluster::{Behaviour, Kind, NodeId, Release, Str};
use crate::merge::Constraint;

/// What the scheduler would report for one node: the faults of its first failing plugin, each
/// with the place of its constraint. Empty for a node that passes.
pub(super) type NodeStatuses = Vec<(FilterStatus, usize)>;

impl PreFilterFailure {
    /// The order in which the scheduler comes upon them.
    pub(super) fn rank(&self) -> u8 {
        match self {
            Self::Gated(_) => 0,
            Self::DeviceClaimMissing { .. } | Self::DeviceClaimDeleted(_) => 1,
            Self::NamesConflict => 2,
            Self::ClaimMissing(_) => 3,
            Self::EphemeralClaimMissing(_)
            | Self::ClaimLost { .. }
            | Self::ClaimDeleted(_)
            | Self::ClaimNotOwned { .. } => 4,
            Self::ClaimUnbound(_) => 5,
            Self::VolumeMissing { .. } => 6,
            Self::DeviceClassMissing { .. } | Self::DeviceClaimFull(_) => 7,
            Self::ClassMissing(_) | Self::ClassInvalid { .. } => 8,
            Self::NamedNodeMissing(_) => 9,
            Self::DeviceFailure(_) => 10,
        }
    }

    /// An error has no tally.
    fn is_error(&self) -> bool {
        matches!(
            self,
            Self::ClassMissing(_)
                | Self::ClassInvalid { .. }
                | Self::NamedNodeMissing(_)
                | Self::DeviceFailure(_)
        )
    }

    fn text(&self) -> String {
        const CLASS_PLUGIN: &str = r#"running PreFilter plugin "CozystackInterPodAffinity""#;
        match self {
            Self::Gated(_) => "Scheduling is blocked due to non-empty scheduling gates".into(),
            Self::DeviceClaimMissing { claim, .. } => format!("resourceclaim \"{claim}\" not found"),
            Self::DeviceClaimDeleted(claim) => format!("resourceclaim \"{claim}\" is being deleted"),
            Self::DeviceClaimFull(_) => "resourceclaim in use".into(),
            Self::DeviceFailure(failure) => failure.text(),
            Self::NamedNodeMissing(node) => format!("nodeinfo not found for node name \"{node}\""),
            Self::NamesConflict => "pod affinity terms conflict".into(),
            Self::ClaimMissing(claim) => format!("persistentvolumeclaim \"{claim}\" not found"),
            Self::EphemeralClaimMissing(claim) => {
                format!(
                    "waiting for ephemeral volume controller to create the persistentvolumeclaim \"{claim}\""
                )
            }
            Self::ClaimLost { claim, volume } => {
                format!(
                    "persistentvolumeclaim \"{claim}\" bound to non-existent persistentvolume \"{volume}\""
                )
            }
            Self::ClaimDeleted(claim) => format!("persistentvolumeclaim \"{claim}\" is being deleted"),
            Self::ClaimNotOwned { claim, pod } => {
                format!("PVC {claim} was not created for pod {pod} (pod is not owner)")
            }
            Self::ClaimUnbound(_) => "pod has unbound immediate PersistentVolumeClaims".into(),
            Self::VolumeMissing { volume, .. } => format!("persistentvolume \"{volume}\" not found"),
            Self::DeviceClassMissing { request, class, .. } => {
                format!("request {request}: device class {class} does not exist")
            }
            Self::ClassMissing(class) => format!(
                "{CLASS_PLUGIN}: getting SchedulingClass \"{class}\": schedulingclasses.cozystack.io \"{class}\" not found"
            ),
            Self::ClassInvalid { terms, requirement, .. } => {
                format!("{CLASS_PLUGIN}: parsing CR {terms}: invalid requirement {requirement}")
            }
        }
    }
}

impl Prepared {
    /// The scheduler's words for one finding. An unknown one has none.
    pub fn scheduler_words(&self, node: NodeId, failure: &FailedCheck) -> Option<Cow<'static, str>> {
        Some(match (&failure.reason, failure.status?) {
            (Reason::Rejected(rejection), _) => rejection.text().into(),
            (_, FilterStatus::NodeAffinity) if !self.is_named(node) => {
                self.text(FilterStatus::NotNamed, failure.constraint, None)
            }
            (_, status) => {
                self.text(status, failure.constraint, self.named_in(status, failure.constraint, node))
            }
        })
    }

    /// The taint or the driver that the words for a status name.
    fn named_in(&self, status: FilterStatus, constraint: usize, node: NodeId) -> Option<Str> {
        match status {
            FilterStatus::Taint if self.cluster.release().has(Behaviour::NamesTheTaint) => {
                let first = self.pod().spec().untolerated(&self.cluster.nodes()[node].node).next()?;
                Some(smol_str::format_smolstr!("{{{}: {}}}", first.key, first.value))
            }
            FilterStatus::DriverMissing => {
                self.failed_checks_of(constraint, node).into_iter().find_map(|failure| match failure.reason {
                    Reason::Volume(VolumeProblem::DriverMissing(driver)) => Some(driver),
                    _ => None,
                })
            }
            _ => None,
        }
    }

    fn text(&self, status: FilterStatus, constraint: usize, named: Option<Str>) -> Cow<'static, str> {
        let text = status.text(self.cluster.release());
        if let Some(named) = named {
            return if status == FilterStatus::Taint {
                format!("{text} {named}")
            } else {
                format!("{named} {text}")
            }
            .into();
        }
        match (status, self.merged.constraints.get(constraint).map(|sourced| &sourced.constraint)) {
            (FilterStatus::Insufficient { .. }, Some(Constraint::Request { resource, .. })) => {
                format!("{text} {resource}").into()
            }
            (FilterStatus::NotNamed, _) if self.profile.defaults.reads_classes => {
                "node(s) didn't satisfy plugin(s) [CozystackNodeAffinity]".into()
            }
            (FilterStatus::System, Some(Constraint::System(constraint))) => constraint.kind.status.into(),
            _ => text.into(),
        }
    }

    fn is_named(&self, node: NodeId) -> bool {
        self.named.as_ref().is_none_or(|named| named.contains(node))
    }

    /// `None` where a check that the scheduler would run first is unknown.
    pub(super) fn status(&self, node: NodeId) -> Option<NodeStatuses> {
        if self.unreadable_nodes.contains_key(&node) {
            return None;
        }
        if !self.is_named(node) {
            return Some(vec![(FilterStatus::NotNamed, 0)]);
        }
        let plain = Site::plain(&self.cluster, node);
        let rules = self.active_rules().filter(|bound| {
            bound.plugin != Plugin::System
                || self.of_system(bound.constraint).is_some_and(|constraint| constraint.kind.is_enforced)
        });
        if let Some(added) = self.nominated.get(&node) {
            let status = first_failing(rules.clone(), &Site { added, ..plain })?;
            if !status.is_empty() {
                return Some(status);
            }
        }
        first_failing(rules, &plain)
    }
}

fn first_failing<'a>(rules: impl Iterator<Item = &'a Bound>, site: &Site) -> Option<NodeStatuses> {
    let (mut statuses, mut failing) = (NodeStatuses::new(), None);
    for bound in rules {
        if failing.is_some_and(|plugin| plugin != bound.plugin) {
            break;
        }
        match bound.rule.check(site) {
            Verdict::Unknown => return None,
            Verdict::Mismatch(status) if statuses.iter().all(|(earlier, _)| status.joins(*earlier)) => {
                failing = Some(bound.plugin);
                statuses.push((status, bound.constraint));
            }
            _ => {}
        }
    }
    Some(statuses)
}

impl Fit {
    /// Without the tail on claims and preemption, and starting `K/N` when K nodes fit.
    /// `None` where a node is unknown, or the scheduler would hold the pod back in silence.
    pub fn message(&self) -> Option<String> {
        let total = self.cluster.nodes().len();
        let pre_filter_failures = self.pre_filter_failures();
        match pre_filter_failures.first().map(|(_, rejection)| *rejection) {
            Some(gated @ PreFilterFailure::Gated(_)) => return Some(gated.text()),
            Some(PreFilterFailure::DeviceClaimMissing { .. } | PreFilterFailure::DeviceClaimDeleted(_)) => {
                return None;
            }
            _ if self.cluster.coverage_gap(Kind::Node, None).is_some() => return None,
            _ if total == 0 => return Some("no nodes available to schedule pods".into()),
            Some(error) if error.is_error() => return Some(error.text()),
            Some(rejection) => return Some(format!("0/{total} nodes are available: {}.", rejection.text())),
            None => {}
        }
        if let Some(conflict) = checks::names_conflict(self.context()) {
            return Some(format!("0/{total} nodes are available: {conflict}."));
        }
        let tallies_unnamed = self.cluster.release().has(Behaviour::TalliesUnnamedNodes);
        let mut by_status: HashMap<(FilterStatus, usize, Option<Str>), usize> = HashMap::default();
        let mut available = total;
        for node in self.overall().failed.union(&self.overall().unknown) {
            let status = self.status(node)?;
            available -= usize::from(!status.is_empty());
            for (status, place) in
                status.into_iter().filter(|(status, _)| tallies_unnamed || *status != FilterStatus::NotNamed)
            {
                *by_status.entry((status, place, self.named_in(status, place, node))).or_default() += 1;
            }
        }
        let mut by_text: BTreeMap<Cow<str>, usize> = BTreeMap::new();
        for ((status, constraint, named), nodes) in by_status {
            *by_text.entry(self.text(status, constraint, named)).or_default() += nodes;
        }
        // The scheduler sorts the whole strings, so `10 …` comes before `2 …`.
        let tally = by_text.iter().map(|(text, nodes)| format!("{nodes} {text}")).sorted().join(", ");
        let end = match (tally.is_empty(), available) {
            (true, 0) => ":".into(),
            (true, _) => ".".into(),
            (false, _) => format!(": {tally}."),
        };
        Some(format!("{available}/{total} nodes are available{end}"))
    }
}

/// Whether two scheduler messages give the same reasons, whichever version since 1.29 wrote them.
/// The counts are left aside, since they move as pods come and go.
pub fn same_tally(ours: &str, theirs: &str) -> bool {
    reasons_in(ours) == reasons_in(theirs)
}

fn reasons_in(message: &str) -> Vec<&str> {
    const TAILS: [&str; 5] =
        [" no new claims", " still not schedulable", " deallocation of", " preemption: ", ". not found"];
    const REWORDED: [FilterStatus; 3] =
        [FilterStatus::Taint, FilterStatus::VolumeAffinity, FilterStatus::ClaimInUse];
    let end = TAILS.iter().filter_map(|tail| message.find(tail)).min().unwrap_or(message.len());
    let sentence = message[..end].trim_end_matches('.');
    let tally = sentence
        .split_once("nodes are available")
        .map_or(sentence, |(_, tally)| tally.trim_start_matches(':'));
    let reasons =
        tally.split(", ").map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' '));
    reasons
        .map(|text| {
            let reworded = REWORDED.iter().find(|status| text.starts_with(status.text(Release::OLDEST)));
            reworded.map_or(text, |status| status.text(Release::NEWEST))
        })
        // Up to 1.31 the nodes that an affinity does not name are left out of the tally.
        .filter(|text| !text.is_empty() && !text.starts_with("node(s) didn't satisfy plugin(s)"))
        .sorted()
        .dedup()
        .collect()
}
