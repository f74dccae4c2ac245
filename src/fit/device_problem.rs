//! Why a claim gets no devices on a node.

use super::LabelMiss;
use crate::cluster::api::{DeviceRequest, Taint};
use crate::cluster::{Key, Quantity, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceProblem {
    AllocatedElsewhere {
        claim: Str,
        misses: Vec<LabelMiss>,
    },
    /// Its devices were not made ready: this condition came true, or without one the time ran out.
    BindingFailed {
        claim: Str,
        condition: Option<Str>,
    },
    TooFew(Box<DeviceShortage>),
    /// Each request could be met alone, but not with the others or under the claim's constraints.
    NotTogether {
        claim: Option<Str>,
        matching: Vec<Str>,
        distinct: Vec<Str>,
    },
    /// The scheduler skips a pool that is invalid, and finds nothing in the others.
    InvalidPool {
        pool: Str,
        flaw: PoolFlaw,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PoolFlaw {
    DeviceTwice(Str),
    CounterSetTwice(Str),
    UnknownCounterSet(Str),
    UnknownCounter(Str),
}

/// The devices that a node can reach, counted down to those that a request could have. Of a
/// request's alternatives, it is about the one that comes nearest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceShortage {
    /// `None` for an extended resource that a class stands for.
    pub claim: Option<Key>,
    /// The places of the request in its claim, and of the alternative in the request.
    pub place: (usize, usize),
    pub alternatives: usize,
    pub class: Str,
    pub criteria: Vec<Criterion>,
    pub wanted: usize,
    pub wants_all: bool,
    pub of_class: usize,
    pub selected: usize,
    pub free: usize,
    /// Where none is selected: the criterion that leaves none, and the values that they have instead.
    pub unmet: Option<Unmet>,
    /// Each selected device that is not free is in one of these four.
    pub held: Blocked,
    pub overlapped: Blocked,
    pub tainted: Vec<DeviceTaint>,
    pub short_of_share: Vec<ShareShortage>,
    /// A pool that offers nothing, or not yet all, while its driver publishes it anew.
    pub updating: Option<Str>,
    /// Requests like this one that free devices would meet, the largest device first.
    pub substitutes: Vec<Substitute>,
}

/// One thing that a request asks of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Criterion {
    Compared {
        name: Str,
        is_capacity: bool,
        relation: Relation,
        value: Str,
    },
    /// CEL that has no simpler form.
    Expression(Str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Is,
    IsNot,
    AtLeast,
    Above,
    AtMost,
    Below,
    Contains,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmet {
    /// Its place among the criteria.
    pub criterion: usize,
    pub values: Vec<Str>,
    /// Of a capacity.
    pub largest: Option<Quantity>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blocked {
    pub devices: usize,
    /// The pods in the way, or their claims where no pod has one.
    pub holders: Vec<Key>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceTaint {
    pub taint: Taint,
    /// The DeviceTaintRule that it comes from, unless the driver has set it.
    pub rule: Option<Str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShareShortage {
    pub capacity: Str,
    pub wanted: Quantity,
    pub left: Quantity,
    pub holders: Vec<Key>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Substitute {
    /// What it asks for in place of the criterion that it gives up.
    pub criterion: Criterion,
    pub ask: DeviceRequest,
}

/// What ends the scheduler's whole attempt when it happens on one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceError {
    Selector {
        /// The class whose selector it is, or else it is the request's.
        class: Option<Str>,
        index: usize,
        device: Str,
        problem: Str,
    },
    TooMany(usize),
    /// A request for all devices meets a pool, as `DRIVER/POOL`, that is incomplete or invalid.
    AllOfUnfinishedPool {
        pool: Str,
        is_invalid: bool,
    },
    /// This one of all the devices, as `DRIVER/POOL/DEVICE`, breaks a constraint.
    AllBreakConstraint(Str),
    DeviceTwice {
        pool: Str,
        device: Str,
    },
}

/// An error with where it arises.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceFailure {
    pub claim: Key,
    pub request: Str,
    pub node: Str,
    pub error: DeviceError,
}

impl DeviceShortage {
    /// Greater for a node that comes nearer to meeting the request.
    pub fn nearness(&self) -> ShortageNearness {
        (
            self.selected.min(self.wanted),
            self.free,
            self.unmet.as_ref().map(|unmet| (unmet.criterion, unmet.largest)),
            self.of_class,
        )
    }
}

type ShortageNearness = (usize, usize, Option<(usize, Option<Quantity>)>, usize);
pub type Nearness = (bool, Option<ShortageNearness>);

impl DeviceProblem {
    /// Greater for a node that says more about what is wrong.
    pub fn nearness(&self) -> Nearness {
        match self {
            Self::TooFew(short) => (false, Some(short.nearness())),
            Self::AllocatedElsewhere { .. } => (false, None),
            Self::BindingFailed { .. } | Self::NotTogether { .. } | Self::InvalidPool { .. } => (true, None),
        }
    }
}

impl DeviceFailure {
    /// As the scheduler words it.
    pub(super) fn text(&self) -> String {
        let Self { claim, request, error, .. } = self;
        // An alternative goes by its own name alone.
        let request = request.rsplit('/').next().unwrap_or_default();
        let text = match error {
            DeviceError::Selector { class, index, problem, .. } => {
                let holder =
                    class.as_ref().map_or_else(|| format!("claim {claim}"), |class| format!("class {class}"));
                format!("{holder}: selector #{index}: CEL runtime error: {problem}")
            }
            DeviceError::TooMany(devices) => {
                format!("claim {claim}: number of requested devices {devices} exceeds the claim limit of 32")
            }
            DeviceError::AllOfUnfinishedPool { pool, is_invalid } => {
                let state = if *is_invalid { "invalid" } else { "being updated" };
                format!(
                    "claim {claim}, request {request}: asks for all devices, but resource pool {pool} is currently {state}"
                )
            }
            DeviceError::AllBreakConstraint(device) => {
                format!(
                    "claim {claim}, request {request}: cannot add device {device} because a claim constraint would not be satisfied"
                )
            }
            DeviceError::DeviceTwice { pool, device } => {
                format!("pool {pool} is invalid: duplicate device name {device}")
            }
        };
        format!("running \"DynamicResources\" filter plugin: {text}")
    }
}
