//! One thing that could happen, and what it would do to one workload.

use std::sync::Arc;

use serde::Serialize;

use crate::cluster::{Cluster, Labels, Str, ZONE_LABEL};
use crate::diagnose::Health;
use crate::simulate::change::{Change, Departure, Pick};
use crate::simulate::twin::{Budget, Outcome};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RiskKind {
    Restart,
    NodeLoss,
    ZoneLoss,
    Drain,
    Rollout,
    Scale,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scenario {
    LoseNode(Str),
    LoseZone(Str),
    /// Its pods are deleted.
    Restart,
    Drain(Str),
    /// Its next rolling update.
    Update,
    ScaleTo(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Peril {
    /// It does not end up whole.
    Short,
    /// It comes back, but has no ready pod until then.
    AllInOnePlace,
    Held(Vec<Budget>),
}

#[derive(Clone)]
pub struct Risk {
    /// The worst of those that it stands for.
    pub scenario: Scenario,
    /// The nodes or zones of them all, that of `scenario` first.
    pub places: Vec<Str>,
    pub peril: Peril,
    pub outcome: Outcome,
    /// As it ends, where that would take long to play again.
    pub(super) end: Option<Arc<Cluster>>,
}

impl Scenario {
    pub fn kind(&self) -> RiskKind {
        match self {
            Self::LoseNode(_) => RiskKind::NodeLoss,
            Self::LoseZone(_) => RiskKind::ZoneLoss,
            Self::Restart => RiskKind::Restart,
            Self::Drain(_) => RiskKind::Drain,
            Self::Update => RiskKind::Rollout,
            Self::ScaleTo(_) => RiskKind::Scale,
        }
    }

    /// The nodes that it loses.
    pub fn lost(&self) -> Option<Pick> {
        match self {
            Self::LoseNode(node) => Some(Pick::Node(node.clone())),
            Self::LoseZone(zone) => Some(Pick::Labelled(Labels::from_iter([(ZONE_LABEL, zone.clone())]))),
            _ => None,
        }
    }
}

impl Risk {
    /// At its worst, for one that comes back.
    pub fn health(&self) -> Health {
        match self.peril {
            Peril::AllInOnePlace => Health { ready: 0, ..self.outcome.health },
            _ => self.outcome.health,
        }
    }

    /// The what-if that shows it.
    pub fn change(&self) -> Change {
        let (kind, workload) = (self.outcome.kind, self.outcome.key.clone());
        match (&self.scenario, self.scenario.lost()) {
            (_, Some(nodes)) => Change::Depart(Departure::Outage, nodes),
            (Scenario::Drain(node), _) => Change::Depart(Departure::Drain, Pick::Node(node.clone())),
            (Scenario::ScaleTo(replicas), _) => Change::Scale { kind, workload, replicas: *replicas },
            (Scenario::Restart, _) => Change::DeletePods { kind, workload },
            _ => Change::Restart { kind, workload },
        }
    }

    /// The worst first: what takes a workload down for good, and of that what is likeliest.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let (health, kind) = (self.health(), self.scenario.kind());
        let tier = match (&self.peril, kind) {
            (_, RiskKind::Scale) => 4,
            (Peril::Short, RiskKind::Rollout) | (Peril::Held(_), _) => 3,
            (Peril::AllInOnePlace, _) => 2,
            (Peril::Short, _) => usize::from(health.ready > 0),
        };
        (
            tier,
            health.ready * 100 / health.wanted.max(1),
            kind,
            self.outcome.key.clone(),
            self.outcome.kind,
            self.places.first().cloned(),
        )
    }
}
