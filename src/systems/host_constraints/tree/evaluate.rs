//! Whether a node passes a tree: exclusivity, then the host pass, then the full pass.

use std::sync::Arc;

use super::{Among, Condition, Constraint, EXCLUSIVE_LABEL, Leaf};
use crate::cluster::api::Node;
use crate::cluster::{Pod, Str};

/// Every node counts as having this label, with its name as the value.
const HOSTNAME: &str = "hostname";

/// The result of looking at host leaves alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HostPass {
    Match,
    Mismatch,
    NotApplicable,
}

/// The first step that a node fails.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FailedStep {
    /// The node is exclusive, with this value, and the tree does not mention the key.
    Exclusive(Str),
    HostPass,
    FullPass,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Judgement {
    pub refusal: Option<FailedStep>,
    pub tree: Branch,
    /// The value of an exclusive node that is admitted although no leaf asks for that value.
    pub loosely_admitted: Option<Str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    pub test: Test,
    pub host_pass: HostPass,
    /// The result of the full pass.
    pub holds: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Label { leaf: Leaf, count: usize },
    And(Vec<Branch>),
    Or(Vec<Branch>),
}

impl Leaf {
    pub fn accepts(&self, count: usize) -> bool {
        let requirement = self.requirement as usize;
        match self.condition {
            Condition::LessThan => count < requirement,
            Condition::Equal => count == requirement,
            Condition::GreaterThan => count > requirement,
        }
    }

    fn count<'a>(&self, node: &Node, pods: impl Iterator<Item = &'a Arc<Pod>>) -> usize {
        match self.among {
            Among::PodLabels => pods.filter(|pod| pod.labels().has(&self.key, &self.value)).count(),
            Among::HostLabels => {
                usize::from(node.metadata.labels.has(&self.key, &self.value))
                    + usize::from(self.key == HOSTNAME && self.value == node.metadata.name)
            }
        }
    }

    fn is_about_exclusivity(&self) -> bool {
        self.among == Among::HostLabels && self.key == EXCLUSIVE_LABEL
    }
}

impl Constraint {
    /// `pods` are those on the node, without the pod that is being placed.
    pub fn admits<'a>(&self, node: &Node, pods: impl Iterator<Item = &'a Arc<Pod>> + Clone) -> bool {
        self.refusal(node, &pods).is_none()
    }

    /// As [`Self::admits`], with the count and verdict of every branch.
    pub fn judge<'a>(&self, node: &Node, pods: impl Iterator<Item = &'a Arc<Pod>> + Clone) -> Judgement {
        let (refusal, tree) = (self.refusal(node, &pods), self.branch(node, &pods));
        let exclusive = node.metadata.labels.get(EXCLUSIVE_LABEL);
        let loosely_admitted =
            exclusive.filter(|_| refusal.is_none() && !tree.asks_for_exclusive_value()).cloned();
        Judgement { refusal, tree, loosely_admitted }
    }

    /// Any mention unlocks every exclusive node, even a negative one.
    pub fn unlocks_exclusive_hosts(&self) -> bool {
        self.has_leaf(Leaf::is_about_exclusivity)
    }

    /// Whether adding or removing a pod can change the verdict.
    pub fn counts_pods(&self) -> bool {
        self.has_leaf(|leaf| leaf.among == Among::PodLabels)
    }

    fn has_leaf(&self, wanted: fn(&Leaf) -> bool) -> bool {
        match self {
            Self::Label(leaf) => wanted(leaf),
            Self::And(children) | Self::Or(children) => children.iter().any(|child| child.has_leaf(wanted)),
        }
    }

    fn refusal<'a>(
        &self,
        node: &Node,
        pods: &(impl Iterator<Item = &'a Arc<Pod>> + Clone),
    ) -> Option<FailedStep> {
        match node.metadata.labels.get(EXCLUSIVE_LABEL) {
            Some(value) if !self.unlocks_exclusive_hosts() => Some(FailedStep::Exclusive(value.clone())),
            _ if self.host_pass(node) == HostPass::Mismatch => Some(FailedStep::HostPass),
            _ => (!self.holds(node, pods)).then_some(FailedStep::FullPass),
        }
    }

    fn host_pass(&self, node: &Node) -> HostPass {
        let combined = |children: &[Self], decisive: HostPass| {
            let mut results = children.iter().map(|child| child.host_pass(node));
            let first = results.find(|result| *result != HostPass::NotApplicable);
            first.map_or(HostPass::NotApplicable, |first| {
                results.find(|next| *next == decisive).unwrap_or(first)
            })
        };
        match self {
            Self::Label(leaf) if leaf.among == Among::PodLabels => HostPass::NotApplicable,
            Self::Label(leaf) if leaf.accepts(leaf.count(node, std::iter::empty())) => HostPass::Match,
            Self::Label(_) => HostPass::Mismatch,
            Self::And(children) => combined(children, HostPass::Mismatch),
            Self::Or(children) => combined(children, HostPass::Match),
        }
    }

    fn holds<'a>(&self, node: &Node, pods: &(impl Iterator<Item = &'a Arc<Pod>> + Clone)) -> bool {
        match self {
            Self::Label(leaf) => leaf.accepts(leaf.count(node, pods.clone())),
            Self::And(children) => children.iter().all(|child| child.holds(node, pods)),
            Self::Or(children) => children.iter().any(|child| child.holds(node, pods)),
        }
    }

    fn branch<'a>(&self, node: &Node, pods: &(impl Iterator<Item = &'a Arc<Pod>> + Clone)) -> Branch {
        let branches = |children: &[Self]| children.iter().map(|child| child.branch(node, pods)).collect();
        let test = match self {
            Self::Label(leaf) => Test::Label { leaf: leaf.clone(), count: leaf.count(node, pods.clone()) },
            Self::And(children) => Test::And(branches(children)),
            Self::Or(children) => Test::Or(branches(children)),
        };
        Branch { test, host_pass: self.host_pass(node), holds: self.holds(node, pods) }
    }
}

impl Branch {
    pub fn children(&self) -> &[Self] {
        match &self.test {
            Test::Label { .. } => &[],
            Test::And(children) | Test::Or(children) => children,
        }
    }

    fn asks_for_exclusive_value(&self) -> bool {
        self.holds
            && match &self.test {
                Test::Label { leaf, .. } => leaf.is_about_exclusivity() && !leaf.accepts(0),
                _ => self.children().iter().any(Self::asks_for_exclusive_value),
            }
    }
}

impl Judgement {
    /// The leaves to blame for a refusal by either pass, with their counts.
    pub fn failed_leaves(&self) -> Vec<(&Leaf, usize)> {
        let failed = |branch: &&Branch| match self.refusal {
            Some(FailedStep::HostPass) => branch.host_pass == HostPass::Mismatch,
            _ => !branch.holds,
        };
        let (mut leaves, mut open) = (Vec::new(), Vec::from_iter(Some(&self.tree).filter(failed)));
        while let Some(branch) = open.pop() {
            if let Test::Label { leaf, count } = &branch.test {
                leaves.push((leaf, *count));
            }
            open.extend(branch.children().iter().rev().filter(failed));
        }
        leaves
    }

    /// The host pass refused a node that ordinary logic would admit, as in `or(host leaf, pod leaf)`.
    pub fn is_refused_despite_pods(&self) -> bool {
        self.refusal == Some(FailedStep::HostPass) && self.tree.holds
    }
}
