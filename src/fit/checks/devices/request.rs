//! An unallocated claim, compiled, and what each of its requests makes of a device.

use std::sync::Arc;

use super::cel::Failure;
use super::inventory::Listed;
use super::selector::Selector;
use crate::cluster::api::{AllocationMode, DeviceClass, DeviceRequest, ResourceClaim};
use crate::cluster::{Cluster, Key, Quantity, ResourceList, Str};
use crate::fit::{DeviceError, Doubt};

pub struct PendingClaim {
    pub claim: Arc<ResourceClaim>,
    /// For each request, the ways to meet it.
    pub requests: Vec<Vec<Ask>>,
    /// The scheduler makes it up for an extended resource that a class stands for.
    pub stands_for: Option<Str>,
}

/// One way to meet a request.
pub struct Ask {
    /// `REQUEST`, or `REQUEST/ALTERNATIVE`.
    pub name: Str,
    pub spec: DeviceRequest,
    of_class: Vec<Selector>,
    pub selectors: Vec<Selector>,
    /// The places of the claim's constraints that bind it.
    pub constraints: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selection {
    OtherClass,
    NotSelected,
    Selected,
    Fails(DeviceError),
    Unknown(Doubt),
}

impl PendingClaim {
    pub fn new(cluster: &Cluster, claim: Arc<ResourceClaim>, stands_for: Option<Str>) -> Self {
        let spec = &claim.spec.devices;
        let ask = |request: &DeviceRequest, ask: &DeviceRequest| {
            let (name, class) = (
                request.name_of(ask),
                cluster.get::<DeviceClass>(&Key::global(ask.device_class_name.clone())),
            );
            let binds =
                |bound: &[Str]| bound.is_empty() || bound.contains(&request.name) || bound.contains(&name);
            Ask {
                of_class: Selector::all(class.map_or(&[], |class| &class.spec.selectors)),
                selectors: Selector::all(&ask.selectors),
                constraints: (0..spec.constraints.len())
                    .filter(|place| binds(&spec.constraints[*place].requests))
                    .collect(),
                spec: ask.clone(),
                name,
            }
        };
        let requests = spec
            .requests
            .iter()
            .map(|request| request.asks().iter().map(|way| ask(request, way)).collect())
            .collect();
        Self { claim, requests, stands_for }
    }

    /// What it uses that podfit does not model.
    pub fn unmodelled(&self) -> Option<&'static str> {
        let any_ask =
            |test: fn(&DeviceRequest) -> bool| self.requests.iter().flatten().any(|ask| test(&ask.spec));
        let mut constraints = self.claim.spec.devices.constraints.iter();
        let features = [
            (self.requests.iter().any(Vec::is_empty), "this form of device request"),
            (any_ask(|ask| matches!(ask.allocation_mode, AllocationMode::Other(_))), "this allocationMode"),
            (any_ask(|ask| !ask.derived_attributes.is_empty()), "derived attributes"),
            (
                constraints.any(|rule| rule.match_attribute.is_empty() && rule.distinct_attribute.is_empty()),
                "this form of device constraint",
            ),
        ];
        features.into_iter().find_map(|(is_used, feature)| is_used.then_some(feature))
    }
}

impl Ask {
    pub fn wants_all(&self) -> bool {
        self.spec.allocation_mode == AllocationMode::All
    }

    pub fn count(&self) -> usize {
        usize::try_from(self.spec.count).unwrap_or(1).max(1)
    }

    pub fn capacity(&self) -> impl Iterator<Item = (&Str, &Quantity)> {
        self.spec.capacity.iter().flat_map(|capacity| capacity.requests.iter())
    }

    pub fn select(&self, listed: &Listed) -> Selection {
        for (selectors, class) in
            [(&self.of_class, Some(&self.spec.device_class_name)), (&self.selectors, None)]
        {
            for (index, selector) in selectors.iter().enumerate() {
                return match selector.selects(&listed.slice().driver, listed.device()) {
                    Ok(true) => continue,
                    Ok(false) if class.is_some() => Selection::OtherClass,
                    Ok(false) => Selection::NotSelected,
                    Err(Failure::Runtime(problem)) => Selection::Fails(DeviceError::Selector {
                        class: class.cloned(),
                        index,
                        device: listed.name().clone(),
                        problem,
                    }),
                    Err(Failure::Unsupported(unsupported)) => {
                        Selection::Unknown(Doubt::Selector { expression: selector.text.clone(), unsupported })
                    }
                };
            }
        }
        if self.share_of(listed).is_some() { Selection::Selected } else { Selection::NotSelected }
    }

    /// What it would take of each of a device's capacities. `None` where even the idle device is too small.
    pub fn share_of(&self, listed: &Listed) -> Option<ResourceList> {
        let capacity = &listed.device().capacity;
        if self.capacity().any(|(name, _)| !capacity.contains(name)) {
            return None;
        }
        let shares = capacity.iter().map(|(name, capacity)| {
            let share = capacity
                .share(self.spec.capacity.as_ref().and_then(|asked| asked.requests.get(name)).copied());
            Some((name.clone(), share.filter(|share| *share <= capacity.value)?))
        });
        shares.collect()
    }
}
