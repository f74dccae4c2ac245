//! What an administrator sets up: queues, cohorts, flavors and checks.

use crate::cluster::api::slim::{object, open_enum, slim};
use crate::cluster::api::{Condition, Present, Taint, Toleration};
use crate::cluster::{LabelSelector, Labels, Quantity, Str};

object! {
    pub struct ClusterQueue {
        pub spec: ClusterQueueSpec,
        pub status: QueueStatus,
    }

    pub struct LocalQueue {
        pub spec: LocalQueueSpec,
    }

    pub struct Cohort {
        pub spec: CohortSpec,
    }

    pub struct ResourceFlavor {
        pub spec: FlavorSpec,
    }

    pub struct Topology {
        pub spec: TopologySpec,
    }

    pub struct AdmissionCheck {
        pub spec: CheckSpec,
        pub status: QueueStatus,
    }

    pub struct WorkloadPriorityClass {
        pub value: i32,
    }
}

slim! {
    pub struct ClusterQueueSpec {
        pub resource_groups: Vec<ResourceGroup>,
        pub cohort_name: Str,
        /// In `v1beta1`.
        pub cohort: Str,
        pub queueing_strategy: Str,
        pub namespace_selector: Option<LabelSelector>,
        pub flavor_fungibility: Fungibility,
        pub preemption: Preemption,
        /// In `v1beta1`.
        pub admission_checks: Vec<Str>,
        pub admission_checks_strategy: CheckStrategy,
        pub stop_policy: StopPolicy,
        pub admission_scope: AdmissionScope,
    }

    pub struct ResourceGroup {
        pub covered_resources: Vec<Str>,
        pub flavors: Vec<FlavorQuotas>,
    }

    pub struct FlavorQuotas {
        pub name: Str,
        pub resources: Vec<ResourceQuota>,
    }

    pub struct ResourceQuota {
        pub name: Str,
        pub nominal_quota: Option<Quantity>,
        pub borrowing_limit: Option<Quantity>,
        pub lending_limit: Option<Quantity>,
    }

    pub struct Fungibility {
        pub when_can_borrow: Str,
        pub when_can_preempt: Str,
        pub preference: Str,
    }

    pub struct Preemption {
        pub within_cluster_queue: Policy,
        pub reclaim_within_cohort: Policy,
        pub borrow_within_cohort: BorrowWithinCohort,
    }

    pub struct BorrowWithinCohort {
        pub policy: Policy,
        pub max_priority_threshold: Option<i32>,
    }

    pub struct CheckStrategy {
        pub admission_checks: Vec<CheckRule>,
    }

    pub struct CheckRule {
        pub name: Str,
        pub on_flavors: Vec<Str>,
    }

    pub struct AdmissionScope {
        pub admission_mode: Str,
    }

    pub struct QueueStatus {
        pub conditions: Vec<Condition>,
        pub reserving_workloads: i32,
        /// Kueue writes it only where fair sharing is on.
        pub fair_sharing: Option<Present>,
    }

    pub struct LocalQueueSpec {
        pub cluster_queue: Str,
        pub stop_policy: StopPolicy,
    }

    pub struct CohortSpec {
        pub parent_name: Str,
        pub resource_groups: Vec<ResourceGroup>,
    }

    pub struct FlavorSpec {
        pub node_labels: Labels,
        pub node_taints: Vec<Taint>,
        pub tolerations: Vec<Toleration>,
        pub topology_name: Str,
    }

    pub struct TopologySpec {
        pub levels: Vec<Level>,
    }

    pub struct Level {
        pub node_label: Str,
    }

    pub struct CheckSpec {
        pub controller_name: Str,
    }
}

open_enum! {
    pub enum StopPolicy { None, Hold, HoldAndDrain }
    pub enum Policy { Never, LowerPriority, LowerOrNewerEqualPriority, Any }
}

impl ClusterQueue {
    /// Empty for none.
    pub fn cohort(&self) -> &Str {
        if self.spec.cohort_name.is_empty() { &self.spec.cohort } else { &self.spec.cohort_name }
    }

    pub fn is_strict(&self) -> bool {
        self.spec.queueing_strategy == "StrictFIFO"
    }

    pub fn flavors(&self) -> impl Iterator<Item = &Str> {
        self.spec.resource_groups.iter().flat_map(|group| &group.flavors).map(|flavor| &flavor.name)
    }

    /// The admission checks of work that gets flavors for which `is_used` holds.
    pub fn checks(&self, is_used: impl Fn(&Str) -> bool) -> impl Iterator<Item = &Str> {
        let rules = self.spec.admission_checks_strategy.admission_checks.iter();
        let rules =
            rules.filter(move |rule| rule.on_flavors.is_empty() || rule.on_flavors.iter().any(&is_used));
        self.spec.admission_checks.iter().chain(rules.map(|rule| &rule.name))
    }
}

impl Fungibility {
    pub fn prefers_preemption(&self) -> bool {
        self.preference == "PreemptionOverBorrowing"
    }

    pub fn stops_at_borrowing(&self) -> bool {
        self.when_can_borrow != "TryNextFlavor"
    }

    pub fn stops_at_preemption(&self) -> bool {
        matches!(self.when_can_preempt.as_str(), "MayStopSearch" | "Preempt")
    }
}

impl StopPolicy {
    pub fn holds(&self) -> bool {
        matches!(self, Self::Hold | Self::HoldAndDrain)
    }
}

impl Policy {
    pub fn is_on(&self) -> bool {
        !matches!(self, Self::Unset | Self::Never)
    }
}
