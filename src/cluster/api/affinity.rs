//! The placement rules that a pod and a SchedulingClass have in common.

use super::slim::{object, open_enum, slim};
use crate::cluster::{LabelSelector, Labels, NodeSelector, NodeTerm, Str};

pub const CLASS_ANNOTATION: &str = "scheduler.cozystack.io/scheduling-class";

object! {
    pub struct SchedulingClass {
        pub spec: SchedulingClassSpec,
    }
}

slim! {
    pub struct SchedulingClassSpec {
        pub node_selector: Labels,
        pub node_affinity: NodeAffinity,
        pub pod_affinity: PodAffinity,
        pub pod_anti_affinity: PodAffinity,
        pub topology_spread_constraints: Vec<Spread>,
    }

    pub struct Affinity {
        pub node_affinity: NodeAffinity,
        pub pod_affinity: PodAffinity,
        pub pod_anti_affinity: PodAffinity,
    }

    pub struct NodeAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        pub required: Option<NodeSelector>,
        #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
        pub preferred: Vec<WeightedNodeTerm>,
    }

    pub struct WeightedNodeTerm {
        pub weight: i32,
        pub preference: NodeTerm,
    }

    pub struct PodAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        pub required: Vec<PodTerm>,
        #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
        pub preferred: Vec<WeightedPodTerm>,
    }

    pub struct WeightedPodTerm {
        pub weight: i32,
        pub pod_affinity_term: PodTerm,
    }

    pub struct PodTerm {
        /// Absent matches no pod; empty matches every pod.
        pub label_selector: Option<LabelSelector>,
        pub topology_key: Str,
        pub namespaces: Vec<Str>,
        pub namespace_selector: Option<LabelSelector>,
        pub match_label_keys: Vec<Str>,
        pub mismatch_label_keys: Vec<Str>,
    }

    pub struct Spread {
        pub max_skew: i32,
        pub topology_key: Str,
        pub when_unsatisfiable: WhenUnsatisfiable,
        pub label_selector: Option<LabelSelector>,
        pub min_domains: Option<i32>,
        pub node_affinity_policy: InclusionPolicy,
        pub node_taints_policy: InclusionPolicy,
        pub match_label_keys: Vec<Str>,
    }
}

open_enum! {
    pub enum WhenUnsatisfiable { DoNotSchedule, ScheduleAnyway }
    pub enum InclusionPolicy { Honor, Ignore }
}

impl Affinity {
    /// Of affinity and of anti-affinity, required or preferred.
    pub fn pod_terms(&self) -> impl Iterator<Item = &PodTerm> {
        [&self.pod_affinity, &self.pod_anti_affinity].into_iter().flat_map(|rules| {
            rules.required.iter().chain(rules.preferred.iter().map(|term| &term.pod_affinity_term))
        })
    }
}

impl PodTerm {
    /// Whether it searches only the namespace of its own pod.
    pub fn stays_home(&self) -> bool {
        self.namespaces.is_empty() && self.namespace_selector.is_none()
    }
}

impl PodAffinity {
    /// Required terms, then preferred ones.
    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut PodTerm> {
        let preferred = self.preferred.iter_mut().map(|term| &mut term.pod_affinity_term);
        self.required.iter_mut().chain(preferred)
    }
}

impl Spread {
    pub fn is_hard(&self) -> bool {
        self.when_unsatisfiable == WhenUnsatisfiable::DoNotSchedule
    }
}
