//! Finds out whether claims can be given devices on one node.

use std::cell::Cell;

use foldhash::HashMap;
use itertools::Itertools;

use super::inventory::{Inventory, Listed};
use super::selector::Selector;
use crate::cluster::api::{
    AllocationMode, Attribute, DeviceAsk, DeviceClass, DeviceConstraint, DeviceSelector, ResourceClaim,
};
use crate::cluster::{Cluster, Key, NodeId, Str};
use crate::fit::{DeviceProblem, DeviceShortage, Doubt, Reason};

/// Past this many tries on one node the answer is unknown. The scheduler gives up after 10 s.
const MOST_TRIES: usize = 20_000;
/// Bounds the depth of the search, well above the 32 devices that a claim can hold.
const MOST_DEVICES: usize = 256;

#[derive(Clone, Debug, PartialEq)]
enum Suitability {
    OtherClass,
    NotSelected,
    Selected,
}

/// One way to meet a request, with what it makes of each device in the inventory.
struct Alternative<'a> {
    ask: &'a DeviceAsk,
    suitability: Vec<Result<Suitability, Doubt>>,
    /// The attributes that its devices must share with others, each with its constraint's place.
    shared: Vec<(usize, &'a Str)>,
}

/// An unallocated claim: for each request, the ways to meet it.
pub struct PendingClaim<'a> {
    pub name: &'a Str,
    requests: Vec<Vec<Alternative<'a>>>,
    unmodelled: Option<&'static str>,
}

/// A way, on one node.
struct Choice<'a> {
    alternative: &'a Alternative<'a>,
    claim: usize,
    wanted: usize,
    free: Vec<usize>,
}

impl<'a> PendingClaim<'a> {
    pub fn new(cluster: &Cluster, inventory: &Inventory, claim: &'a ResourceClaim) -> Self {
        let spec = &claim.spec.devices;
        let requests = spec.requests.iter().map(|request| {
            let asks = request.exactly.iter().chain(&request.first_available);
            asks.map(|ask| Alternative::new(cluster, inventory, &request.name, ask, &spec.constraints))
                .collect_vec()
        });
        let requests = requests.collect_vec();
        let unmodelled = [
            (requests.iter().any(Vec::is_empty), "this form of device request"),
            (
                requests.iter().flatten().any(|alternative| alternative.ask.capacity.is_some()),
                "requests for a share of a device",
            ),
            (
                spec.constraints.iter().any(|constraint| constraint.match_attribute.is_empty()),
                "distinctAttribute",
            ),
        ];
        let unmodelled = unmodelled.into_iter().find_map(|(is_used, feature)| is_used.then_some(feature));
        Self { name: &claim.metadata.name, requests, unmodelled }
    }

    /// Why it cannot be allocated on a node, alongside the claims before it that can be.
    pub fn problem(&self, inventory: &Inventory, node: NodeId, earlier: &[&Self]) -> Option<Reason> {
        let mut requests = earlier
            .iter()
            .zip(1..)
            .flat_map(|(pending, claim)| pending.choices(inventory, node, claim))
            .flatten()
            .collect_vec();
        match self.choices(inventory, node, 0) {
            Ok(own) => requests.extend(own),
            Err(reason) => return Some(*reason),
        }
        let search = Search { inventory, requests: &requests, tries: Cell::new(0) };
        match (search.meets(0, &mut Vec::new()), search.tries.get() > MOST_TRIES) {
            (true, _) => None,
            (false, true) => {
                Some(Reason::Unknown(Doubt::NotModelled("so many combinations of devices".into())))
            }
            (false, false) => Some(Reason::Device(DeviceProblem::NotTogether { claim: self.name.clone() })),
        }
    }

    /// The devices that some claims get together on a node: each with the place of its claim, and
    /// whether it is taken for admin access.
    pub fn devices_for(claims: &[Self], inventory: &Inventory, node: NodeId) -> Vec<(usize, usize, bool)> {
        let each = claims.iter().enumerate().flat_map(|(place, claim)| claim.choices(inventory, node, place));
        let (requests, mut taken) = (each.flatten().collect_vec(), Vec::new());
        let search = Search { inventory, requests: &requests, tries: Cell::new(0) };
        search.meets(0, &mut taken);
        taken
            .iter()
            .map(|(choice, device)| (choice.claim, *device, choice.alternative.ask.admin_access))
            .collect()
    }

    /// For each request, the ways that the node could meet were there no other.
    fn choices(
        &self,
        inventory: &Inventory,
        node: NodeId,
        claim: usize,
    ) -> Result<Vec<Vec<Choice<'_>>>, Box<Reason>> {
        if let Some(feature) = self.unmodelled {
            return Err(Reason::Unknown(Doubt::NotModelled(feature.into())).into());
        }
        let mut requests = Vec::new();
        for alternatives in &self.requests {
            let each =
                alternatives.iter().map(|alternative| alternative.on(inventory, node, self.name, claim));
            let (possible, problems): (Vec<_>, Vec<_>) = each.partition_result();
            match problems.into_iter().min_by_key(|reason| !matches!(**reason, Reason::Unknown(_))) {
                Some(reason) if possible.is_empty() => return Err(reason),
                _ => requests.push(possible),
            }
        }
        Ok(requests)
    }
}

impl<'a> Alternative<'a> {
    fn new(
        cluster: &Cluster,
        inventory: &Inventory,
        request: &str,
        ask: &'a DeviceAsk,
        constraints: &'a [DeviceConstraint],
    ) -> Self {
        let compile = |selectors: &[DeviceSelector]| {
            selectors.iter().map(|selector| Selector::new(&selector.cel.expression)).collect_vec()
        };
        let class = cluster.get::<DeviceClass>(&Key::global(ask.device_class_name.clone()));
        let (of_class, own) =
            (compile(class.map_or(&[], |class| &class.spec.selectors)), compile(&ask.selectors));
        let judge = |listed: &Listed| {
            let all = |selectors: &[Selector]| {
                selectors
                    .iter()
                    .map(|selector| selector.selects(listed))
                    .process_results(|mut each| each.all(|yes| yes))
            };
            Ok(match all(&of_class)? {
                false => Suitability::OtherClass,
                true if all(&own)? => Suitability::Selected,
                true => Suitability::NotSelected,
            })
        };
        let mut known = HashMap::default();
        let suitability = inventory.devices.iter().map(|listed| {
            let traits = (&listed.slice.driver, &listed.device.attributes, &listed.device.capacity);
            known.entry(traits).or_insert_with(|| judge(listed)).clone()
        });
        let names = [request.to_owned(), format!("{request}/{}", ask.name)];
        let binds = |constraint: &DeviceConstraint| {
            constraint.requests.is_empty()
                || constraint.requests.iter().any(|name| names.iter().any(|bound| bound == name))
        };
        let shared = constraints
            .iter()
            .enumerate()
            .filter(|(_, constraint)| binds(constraint))
            .map(|(place, constraint)| (place, &constraint.match_attribute));
        Self { ask, suitability: suitability.collect(), shared: shared.collect() }
    }

    fn on(
        &self,
        inventory: &Inventory,
        node: NodeId,
        name: &Str,
        claim: usize,
    ) -> Result<Choice<'_>, Box<Reason>> {
        let (mut of_class, mut selected) = (0, Vec::new());
        for index in inventory.reachable(node) {
            let suitability = self.suitability[index].clone().map_err(Reason::Unknown)?;
            of_class += usize::from(suitability != Suitability::OtherClass);
            if suitability == Suitability::Selected {
                selected.push(index);
            }
        }
        if let Some(feature) = selected.iter().find_map(|index| inventory.devices[*index].unmodelled()) {
            return Err(Reason::Unknown(Doubt::NotModelled(feature.into())).into());
        }
        let holder =
            |index: &usize| inventory.devices[*index].holder.clone().filter(|_| !self.ask.admin_access);
        let free = selected.iter().copied().filter(|index| holder(index).is_none()).collect_vec();
        let wanted = match self.ask.allocation_mode {
            AllocationMode::All => selected.len().max(1),
            _ => usize::try_from(self.ask.count).unwrap_or(1).max(1),
        };
        if free.len() >= wanted {
            return Ok(Choice { alternative: self, claim, wanted, free });
        }
        Err(Box::new(Reason::Device(DeviceProblem::TooFew(DeviceShortage {
            claim: name.clone(),
            class: self.ask.device_class_name.clone(),
            selectors: self.ask.selectors.iter().map(|selector| selector.cel.expression.clone()).collect(),
            wanted,
            of_class,
            selected: selected.len(),
            free: free.len(),
            holders: selected.iter().filter_map(holder).sorted().dedup().collect(),
        }))))
    }
}

/// Backtracking over requests, their ways and the devices for each.
struct Search<'a> {
    inventory: &'a Inventory<'a>,
    requests: &'a [Vec<Choice<'a>>],
    tries: Cell<usize>,
}

impl<'a> Search<'a> {
    fn meets(&self, request: usize, taken: &mut Vec<(&'a Choice<'a>, usize)>) -> bool {
        self.requests.get(request).is_none_or(|choices| {
            choices.iter().any(|choice| self.takes(request, choice, choice.wanted, &choice.free, taken))
        })
    }

    fn takes(
        &self,
        request: usize,
        choice: &'a Choice<'a>,
        wanted: usize,
        from: &[usize],
        taken: &mut Vec<(&'a Choice<'a>, usize)>,
    ) -> bool {
        if wanted == 0 {
            return self.meets(request + 1, taken);
        }
        for (offset, &device) in from.iter().enumerate().take((from.len() + 1).saturating_sub(wanted)) {
            self.tries.set(self.tries.get() + 1);
            if self.tries.get() > MOST_TRIES || taken.len() > MOST_DEVICES {
                self.tries.set(MOST_TRIES + 1);
                return false;
            }
            if self.goes_with(choice, device, taken) {
                taken.push((choice, device));
                if self.takes(request, choice, wanted - 1, &from[offset + 1..], taken) {
                    return true;
                }
                taken.pop();
            }
        }
        false
    }

    fn goes_with(&self, choice: &Choice, device: usize, taken: &[(&Choice, usize)]) -> bool {
        let clashes = |(other, theirs): &(&Choice, usize)| {
            *theirs == device
                && (other.claim == choice.claim
                    || !(choice.alternative.ask.admin_access || other.alternative.ask.admin_access))
        };
        let agrees = |shared: &(usize, &Str)| {
            let bound = taken
                .iter()
                .find(|(other, _)| other.claim == choice.claim && other.alternative.shared.contains(shared));
            let own = self.attribute(device, shared.1);
            own.is_some() && bound.is_none_or(|(_, theirs)| self.attribute(*theirs, shared.1) == own)
        };
        !taken.iter().any(clashes) && choice.alternative.shared.iter().all(agrees)
    }

    /// A device may leave its own driver's domain off an attribute's name.
    fn attribute(&self, device: usize, name: &str) -> Option<&Attribute> {
        let Listed { slice, device, .. } = &self.inventory.devices[device];
        let short = || {
            name.split_once('/')
                .filter(|(domain, _)| slice.driver == *domain)
                .and_then(|(_, short)| device.attributes.get(short))
        };
        device.attributes.get(name).or_else(short)
    }
}
