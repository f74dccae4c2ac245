//! The sentence that kube-scheduler v1.34.3 would write on the pod.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::rule::{Bound, Site};
use super::{Fault, Finding, Fit, Plugin, Prepared, Reason, Rejection, Verdict};
use crate::cluster::{Kind, NodeId};
use crate::merge::Constraint;

/// What the scheduler would report for one node: the faults of its first failing plugin, each
/// with the place of its constraint. Empty for a node that passes.
pub(super) type Status = Vec<(Fault, usize)>;

impl Rejection {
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
            Self::DeviceClassMissing { .. } => 7,
            Self::ClassMissing(_) | Self::ClassInvalid { .. } => 8,
        }
    }

    fn text(&self) -> String {
        const CLASS_PLUGIN: &str = r#"running PreFilter plugin "CozystackInterPodAffinity""#;
        match self {
            Self::Gated(_) => "Scheduling is blocked due to non-empty scheduling gates".into(),
            Self::DeviceClaimMissing { claim, .. } => format!("resourceclaim \"{claim}\" not found"),
            Self::DeviceClaimDeleted(claim) => format!("resourceclaim \"{claim}\" is being deleted"),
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
    pub fn scheduler_words(&self, node: NodeId, finding: &Finding) -> Option<Cow<'static, str>> {
        Some(match (&finding.reason, finding.fault?) {
            (Reason::Rejected(rejection), _) => rejection.text().into(),
            (_, Fault::NodeAffinity) if !self.is_named(node) => {
                self.text(Fault::NotNamed, finding.constraint)
            }
            (_, fault) => self.text(fault, finding.constraint),
        })
    }

    fn text(&self, fault: Fault, constraint: usize) -> Cow<'static, str> {
        match (fault, self.merged.constraints.get(constraint).map(|sourced| &sourced.constraint)) {
            (Fault::Insufficient { .. }, Some(Constraint::Request { resource, .. })) => {
                format!("{} {resource}", fault.text()).into()
            }
            (Fault::NotNamed, _) if self.profile.defaults.reads_classes => {
                fault.text().replace('[', "[Cozystack").into()
            }
            _ => fault.text().into(),
        }
    }

    fn is_named(&self, node: NodeId) -> bool {
        self.named.as_ref().is_none_or(|named| named.contains(node))
    }

    /// `None` where a check that the scheduler would run first is unknown.
    pub(super) fn status(&self, node: NodeId) -> Option<Status> {
        if self.unreadable_nodes.contains_key(&node) {
            return None;
        }
        if !self.is_named(node) {
            return Some(vec![(Fault::NotNamed, 0)]);
        }
        let plain = Site::plain(&self.cluster, node);
        let rules = self.active_rules().filter(|bound| bound.plugin != Plugin::HostConstraint);
        if let Some(added) = self.nominated.get(&node) {
            let status = first_failing(rules.clone(), &Site { added, ..plain })?;
            if !status.is_empty() {
                return Some(status);
            }
        }
        first_failing(rules, &plain)
    }
}

fn first_failing<'a>(rules: impl Iterator<Item = &'a Bound>, site: &Site) -> Option<Status> {
    let (mut status, mut failing) = (Status::new(), None);
    for bound in rules {
        if failing.is_some_and(|plugin| plugin != bound.plugin) {
            break;
        }
        match bound.rule.check(site) {
            Verdict::Unknown => return None,
            Verdict::Mismatch(fault) if status.iter().all(|(earlier, _)| fault.joins(*earlier)) => {
                failing = Some(bound.plugin);
                status.push((fault, bound.constraint));
            }
            _ => {}
        }
    }
    Some(status)
}

impl Fit {
    /// Without the tail on claims and preemption, and starting `K/N` when K nodes fit.
    /// `None` where a node is unknown, or the scheduler would hold the pod back in silence.
    pub fn message(&self) -> Option<String> {
        let total = self.cluster.nodes().len();
        let rejections = self.rejections();
        match rejections.first().map(|(_, rejection)| *rejection) {
            Some(gated @ Rejection::Gated(_)) => return Some(gated.text()),
            Some(Rejection::DeviceClaimMissing { .. } | Rejection::DeviceClaimDeleted(_)) => return None,
            _ if self.cluster.coverage_gap(Kind::Node, None).is_some() => return None,
            _ if total == 0 => return Some("no nodes available to schedule pods".into()),
            Some(error @ (Rejection::ClassMissing(_) | Rejection::ClassInvalid { .. })) => {
                return Some(error.text());
            }
            Some(rejection) => return Some(format!("0/{total} nodes are available: {}.", rejection.text())),
            None => {}
        }
        let mut by_fault: HashMap<(Fault, usize), usize> = HashMap::default();
        let mut available = total;
        for node in self.overall().failed.union(&self.overall().unknown) {
            let status = self.status(node)?;
            available -= usize::from(!status.is_empty());
            status.into_iter().for_each(|fault| *by_fault.entry(fault).or_default() += 1);
        }
        let mut by_text: BTreeMap<Cow<str>, usize> = BTreeMap::new();
        for ((fault, constraint), nodes) in by_fault {
            *by_text.entry(self.text(fault, constraint)).or_default() += nodes;
        }
        // The scheduler sorts the whole strings, so `10 …` comes before `2 …`.
        let tally = by_text.iter().map(|(text, nodes)| format!("{nodes} {text}")).sorted().join(", ");
        let colon = if tally.is_empty() { "" } else { ": " };
        Some(format!("{available}/{total} nodes are available{colon}{tally}."))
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
    const OLDER: [(&str, Fault); 4] = [
        ("node(s) had untolerated taint", Fault::Taint),
        ("node(s) had volume node affinity conflict", Fault::VolumeAffinity),
        ("node has pod using PersistentVolumeClaim", Fault::ClaimInUse),
        ("node(s) didn't satisfy plugin(s)", Fault::NotNamed),
    ];
    let end = TAILS.iter().filter_map(|tail| message.find(tail)).min().unwrap_or(message.len());
    let sentence = message[..end].trim_end_matches('.');
    let tally = sentence
        .split_once("nodes are available")
        .map_or(sentence, |(_, tally)| tally.trim_start_matches(':'));
    let reasons =
        tally.split(", ").map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' '));
    reasons
        .map(|text| {
            OLDER.iter().find(|(old, _)| text.starts_with(old)).map_or(text, |(_, fault)| fault.text())
        })
        // Up to 1.31 the nodes that an affinity does not name are left out of the tally.
        .filter(|text| !text.is_empty() && *text != Fault::NotNamed.text())
        .sorted()
        .dedup()
        .collect()
}
