//! Devices in an operator's words.

use itertools::{Itertools, chain};

use super::{alternatives, count, list};
use crate::cluster::Str;
use crate::fit::{
    Criterion, DeviceError, DeviceFailure, DeviceShortage, DeviceTaint, NodeDevice, PoolFlaw, Relation, Unmet,
};

const MOST_NAMED: usize = 3;

/// Without the domain, which only takes room.
fn short(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// What follows "with".
pub(super) fn criterion(criterion: &Criterion) -> String {
    let (name, is_capacity, relation, value) = match criterion {
        Criterion::Compared { name, is_capacity, relation, value } => {
            (short(name), *is_capacity, relation, value)
        }
        Criterion::Expression(text) => return format!("`{text}`"),
    };
    let relation = match relation {
        Relation::Is => "",
        Relation::IsNot => "other than ",
        Relation::AtLeast => "at least ",
        Relation::Above => "more than ",
        Relation::AtMost => "at most ",
        Relation::Below => "less than ",
        Relation::Contains => "containing ",
    };
    if is_capacity { format!("{relation}{value} {name}") } else { format!("{name} {relation}{value}") }
}

/// What a request asks for: `1 GPU with at least 80Gi memory`.
pub(super) fn wanted(short: &DeviceShortage) -> String {
    let is_gpu = short.class.split('.').next() == Some("gpu") && short.of_class > 0;
    let noun = if is_gpu { "GPU" } else { "device" };
    let amount = if short.wants_all { format!("every {noun}") } else { count(short.wanted, noun) };
    let class = if is_gpu { String::new() } else { format!(" of class {}", short.class) };
    let with = match list(short.criteria.iter().map(criterion), usize::MAX) {
        criteria if criteria.is_empty() => criteria,
        criteria => format!(" with {criteria}"),
    };
    let others = match short.alternatives.saturating_sub(1) {
        0 => String::new(),
        others => format!(" (or {}, which cannot be met either)", count(others, "alternative")),
    };
    format!("{amount}{class}{with}{others}")
}

/// What a node has instead, to follow "has": `2 such, held by ml/train-3`.
pub(super) fn found(short: &DeviceShortage) -> String {
    let found = match (&short.unmet, short.of_class, short.selected) {
        (_, 0, _) => "no device of that class".into(),
        (Some(unmet), ..) => format!("none: {}", instead(short, unmet)),
        (_, of_class, 0) => format!("none such among its {}", count(of_class, "device")),
        (.., selected) if selected == short.free => format!("only {selected}"),
        (.., selected) => match &unavailable(short)[..] {
            [(_, state)] => {
                format!("{selected} such, but {} {state}", if selected == 1 { "it is" } else { "each is" })
            }
            parts => format!(
                "{selected} such: {}",
                parts.iter().map(|(devices, state)| format!("{devices} {state}")).join("; ")
            ),
        },
    };
    let updating =
        short.updating.as_ref().map(|pool| format!(", while its driver is still publishing the pool {pool}"));
    format!("{found}{}", updating.unwrap_or_default())
}

fn instead(short: &DeviceShortage, unmet: &Unmet) -> String {
    match (short.criteria.get(unmet.criterion), unmet.largest) {
        (Some(Criterion::Compared { relation: Relation::AtLeast | Relation::Above, .. }), Some(largest)) => {
            format!("the largest has {largest}")
        }
        (Some(Criterion::Compared { name, .. }), _) if unmet.values.is_empty() => {
            format!("no device states its {}", self::short(name))
        }
        (Some(Criterion::Compared { name, .. }), _) => {
            format!("{} is {}", self::short(name), alternatives(&unmet.values, MOST_NAMED))
        }
        (Some(Criterion::Expression(text)), _) if short.criteria.len() > 1 => {
            format!("no device passes `{text}`")
        }
        _ => "no device passes that selector".into(),
    }
}

/// The selected devices, counted by their state.
fn unavailable(short: &DeviceShortage) -> Vec<(usize, String)> {
    let overlap = match &short.overlapped.holders[..] {
        [] => "larger than what its pool has to share".into(),
        holders => format!("blocked by an overlapping one held by {}", list(holders, MOST_NAMED)),
    };
    let roomiest = short.short_of_share.iter().max_by_key(|share| share.left);
    let shared = roomiest.map(|share| {
        let holders = short.short_of_share.iter().flat_map(|share| &share.holders).unique();
        let left = format!(
            "at most {} {} left of the {} needed",
            share.left,
            self::short(&share.capacity),
            share.wanted
        );
        (short.short_of_share.len(), format!("shared by {}, with {left}", list(holders, MOST_NAMED)))
    });
    let parts = [
        (short.free, "free".into()),
        (short.held.devices, format!("held by {}", list(&short.held.holders, MOST_NAMED))),
        (short.overlapped.devices, overlap),
        (short.tainted.len(), tainted(&short.tainted)),
    ];
    chain(parts, shared).filter(|(devices, _)| *devices > 0).collect()
}

fn tainted(taints: &[DeviceTaint]) -> String {
    let one = |DeviceTaint { taint, rule }: &DeviceTaint| match rule {
        Some(rule) => format!("{taint} by the DeviceTaintRule {rule}"),
        None => taint.to_string(),
    };
    format!("tainted {}", list(taints.iter().unique().map(one), MOST_NAMED))
}

pub(super) fn not_together(claim: Option<&Str>, matching: &[Str], distinct: &[Str]) -> String {
    let rule = |word: &str, names: &[Str]| {
        (!names.is_empty())
            .then(|| format!("{word} {}", list(names.iter().map(|name| short(name)), MOST_NAMED)))
    };
    let needs = claim.map_or_else(|| "all its requests".into(), |claim| format!("all of claim {claim}"));
    match list(chain(rule("the same", matching), rule("a different", distinct)), 2) {
        rules if rules.is_empty() => {
            format!("too few free devices to meet {needs} and the pod's other needs at once")
        }
        rules => format!("no set of free devices with {rules} meets {needs}"),
    }
}

pub(super) fn invalid_pool(pool: &str, flaw: &PoolFlaw) -> String {
    let flaw = match flaw {
        PoolFlaw::DeviceTwice(name) => format!("lists the device {name} twice"),
        PoolFlaw::CounterSetTwice(name) => format!("lists the counter set {name} twice"),
        PoolFlaw::UnknownCounterSet(name) => format!("lacks the counter set {name}"),
        PoolFlaw::UnknownCounter(name) => format!("lacks the counter {name}"),
    };
    format!("the device pool {pool} is invalid: it {flaw}")
}

/// What goes wrong, without what it does to the attempt.
pub(super) fn failure(DeviceFailure { claim, node, error, .. }: &DeviceFailure) -> String {
    let claim = &claim.name;
    match error {
        DeviceError::Selector { class, device, problem, .. } => {
            let holder = class.as_ref().map_or_else(
                || format!("its device claim {claim}"),
                |class| format!("the device class {class}"),
            );
            format!("a selector of {holder} fails on the device {device} of {node} ({problem})")
        }
        DeviceError::TooMany(devices) => format!(
            "its device claim {claim} needs {devices} devices on {node}, and a claim holds at most 32"
        ),
        DeviceError::AllOfUnfinishedPool { pool, is_invalid } => {
            let state = if *is_invalid { "invalid" } else { "incomplete" };
            format!(
                "its device claim {claim} asks for all devices, while the pool {pool} of {node} is {state}"
            )
        }
        DeviceError::AllBreakConstraint(device) => {
            format!(
                "its device claim {claim} asks for all devices, and {device} on {node} breaks the claim's constraint"
            )
        }
        DeviceError::DeviceTwice { pool, device } => {
            invalid_pool(pool, &PoolFlaw::DeviceTwice(device.clone()))
        }
    }
}

/// What to do about an error.
pub(super) fn mending(DeviceFailure { claim, error, .. }: &DeviceFailure) -> String {
    let claim = &claim.name;
    match error {
        DeviceError::Selector { .. } => {
            "Guard each attribute that some devices lack with has(), or test device.driver first in the selector.".into()
        }
        DeviceError::TooMany(_) => format!("Ask for at most 32 devices in the claim {claim}, and put the rest in another."),
        DeviceError::AllOfUnfinishedPool { pool, .. } | DeviceError::DeviceTwice { pool, .. } => {
            format!("Check the driver that publishes the pool {pool}.")
        }
        DeviceError::AllBreakConstraint(_) => format!("Ask for a count of devices in the claim {claim}, or drop its constraint."),
    }
}

/// `40Gi memory`, or for a shared device `10Gi of 40Gi memory left`.
pub fn device_capacity(device: &NodeDevice) -> String {
    let each = device.capacity.iter().sorted_by_key(|(name, ..)| !name.ends_with("memory")).map(
        |(name, left, all)| match left {
            Some(left) => format!("{left} of {all} {} left", short(name)),
            None => format!("{all} {}", short(name)),
        },
    );
    list(each, 1)
}

/// Who has it, or why nobody can.
pub fn device_state(device: &NodeDevice) -> String {
    let is_shared = device.capacity.iter().any(|(_, left, _)| left.is_some());
    let holders = list(&device.holders, MOST_NAMED);
    let states = chain!(
        (!holders.is_empty()).then(|| format!("{} by {holders}", if is_shared { "shared" } else { "held" })),
        device.overlapped_by.iter().map(|pods| format!("overlaps one held by {}", list(pods, MOST_NAMED))),
        (!device.taints.is_empty()).then(|| tainted(&device.taints)),
        (!device.is_offered).then(|| "in a pool that is incomplete or invalid".into()),
    );
    states.pad_using(1, |_| "free".into()).join("; ")
}
