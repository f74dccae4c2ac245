//! Why one node fails one check, as a clause about that node.

use itertools::Itertools;

use super::constraints::{domain_noun, port};
use super::{alternatives, amount, count, devices, list, request};
use crate::cluster::api::Taint;
use crate::cluster::{Gap, GapCause, HOSTNAME_LABEL, Operator, PODS};
use crate::fit::{
    DeviceProblem, Domain, Doubt, LabelMiss, PodSample, PreFilterFailure, Reason, Shortage, Skew,
    VolumeProblem,
};

const DOMAINS_LISTED: usize = 6;

pub fn outage(outage: &crate::cluster::Outage) -> String {
    format!(
        "no change was seen from {:.0} on, so this is the cluster as it was then ({})",
        outage.since, outage.why
    )
}

pub fn gap(gap: &Gap) -> String {
    let plural = gap.kind.plural();
    match &gap.cause {
        GapCause::NotInDump => format!("the dump lacks {plural}"),
        GapCause::OnlyDumpedIn(names) if names.is_empty() => format!("the dump lacks some {plural}"),
        GapCause::OnlyDumpedIn(names) => format!("the dump has all {plural} only of {}", list(names, 3)),
        GapCause::Forbidden => format!("you may not list {plural}"),
        GapCause::OnlyNamespaces(names) => format!("you may list {plural} only in {}", list(names, 3)),
        GapCause::Loading => format!("{plural} are still loading"),
        GapCause::Failed => format!("listing {plural} failed"),
        GapCause::NotRecorded => format!("the recording was made without {plural}"),
        GapCause::FieldNotRecorded(field) => {
            format!("the recording was made without {} of {plural}", field.path())
        }
        GapCause::Unreadable(key) => format!("{} {key} could not be read", gap.kind),
    }
}

pub fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Gap(unseen) => gap(unseen),
        Doubt::VolumeNotYetMade(claim) => {
            format!(
                "claim {claim} will get its volume before the pod is placed, and where that volume will be is not known"
            )
        }
        Doubt::NotModelled(what) => format!("podfit does not model {what}"),
        Doubt::Selector { expression, unsupported } => {
            format!("podfit cannot evaluate {unsupported} in the selector `{expression}`")
        }
        Doubt::MayFail(failure) => {
            format!("{}, which ends the scheduler's attempt if it gets that far", devices::failure(failure))
        }
    }
}

pub fn reason(reason: &Reason) -> String {
    match reason {
        Reason::Rejected(failure) => rejection(failure),
        Reason::Unknown(why) => format!("unknown: {}", doubt(why)),
        Reason::Cordoned => "cordoned".into(),
        Reason::OtherNode { wanted } => format!("the pod is pinned to {wanted}"),
        Reason::Taints(taints) if taints.iter().any(Taint::marks_outage) => {
            format!("not ready: {}", taints.iter().join(", "))
        }
        Reason::Taints(taints) => taints.iter().join(", "),
        Reason::Labels(missed) => misses(missed),
        Reason::PortTaken { port: taken, holder } => {
            format!("port {} is held by {}", port(taken), holder.key())
        }
        Reason::Short(short) => shortage(short),
        Reason::Volume(problem) => volume(problem),
        Reason::Device(problem) => device(problem),
        Reason::LacksFeature(feature) => format!("its kubelet does not declare the feature {feature}"),
        Reason::System(clause) => clause.clone(),
        Reason::MissingTopologyKey(key) => format!("no label {key}"),
        Reason::Skew(excess) => skew(excess),
        Reason::NoCompanion(domain) => format!("no matching pod {}", place(domain)),
        Reason::Avoided(domain, pods) => format!("must keep away from {} {}", crowd(pods), place(domain)),
        Reason::Repelled(domain, pods) => format!("repelled by {} {}", crowd(pods), place(domain)),
    }
}

pub(super) fn rejection(rejection: &PreFilterFailure) -> String {
    match rejection {
        PreFilterFailure::Gated(gate) => format!("held by the scheduling gate {gate}"),
        PreFilterFailure::DeviceClaimMissing { claim, made: true } => {
            format!("its ResourceClaim {claim} does not exist")
        }
        PreFilterFailure::DeviceClaimMissing { claim, .. } => {
            format!("no ResourceClaim has been made from the template {claim} yet")
        }
        PreFilterFailure::DeviceClaimDeleted(claim) => format!("its ResourceClaim {claim} is being deleted"),
        PreFilterFailure::DeviceClaimFull(claim) => {
            format!("its ResourceClaim {claim} serves 256 other pods, the most that a claim can")
        }
        PreFilterFailure::DeviceFailure(failure) => {
            format!("{}, which ends the scheduler's attempt on every node", devices::failure(failure))
        }
        PreFilterFailure::NamedNodeMissing(node) => {
            format!("it is tied to the node {node}, which does not exist")
        }
        PreFilterFailure::NamesConflict => {
            "its node affinity requires two different node names at once".into()
        }
        PreFilterFailure::ClaimMissing(claim) => format!("its volume claim {claim} does not exist"),
        PreFilterFailure::EphemeralClaimMissing(claim) => {
            format!("the claim {claim} of its ephemeral volume has not been made yet")
        }
        PreFilterFailure::ClaimLost { claim, volume } => {
            format!("its volume claim {claim} has lost its volume {volume}")
        }
        PreFilterFailure::ClaimDeleted(claim) => format!("its volume claim {claim} is being deleted"),
        PreFilterFailure::ClaimNotOwned { claim, .. } => {
            format!("its ephemeral volume needs the claim name {}, which another claim has", claim.name)
        }
        PreFilterFailure::ClaimUnbound(claim) => format!("its volume claim {claim} has no volume"),
        PreFilterFailure::VolumeMissing { claim, volume } => {
            format!("its volume claim {claim} is bound to the volume {volume}, which does not exist")
        }
        PreFilterFailure::DeviceClassMissing { claim, class, .. } => {
            format!("its ResourceClaim {claim} asks for the device class {class}, which does not exist")
        }
        PreFilterFailure::ClassMissing(class) => format!("its SchedulingClass {class} does not exist"),
        PreFilterFailure::ClassInvalid { class, terms, requirement } => {
            format!("its SchedulingClass {class} has an invalid selector in its {terms}: {requirement}")
        }
    }
}

/// `lacks` is what to say before a label that the node does not have.
pub(super) fn miss(miss: &LabelMiss, lacks: &str) -> String {
    let (key, wanted) = (&miss.wanted.key, &miss.wanted);
    let needs = match wanted.operator {
        Operator::In => format!(", not {}", wanted.values.iter().join(" or ")),
        Operator::Gt | Operator::Lt => format!(", needs {wanted}"),
        _ => ", which is excluded".into(),
    };
    match &miss.actual {
        Some(_) if key == "metadata.name" && wanted.operator == Operator::In => {
            format!("is not {}", wanted.values.iter().join(" or "))
        }
        Some(_) if key == "metadata.name" => "is excluded by name".into(),
        Some(actual) => format!("has {key}={actual}{needs}"),
        None if wanted.operator == Operator::Exists => format!("{lacks} {key}"),
        None => format!("{lacks} {wanted}"),
    }
}

fn misses(all: &[LabelMiss]) -> String {
    if all.is_empty() {
        "no term can match: each is empty or invalid".into()
    } else {
        all.iter().map(|missed| miss(missed, "no label")).join("; ")
    }
}

/// Where something is, as the requirements that a node has missed.
pub(super) fn whereabouts(misses: &[LabelMiss]) -> String {
    let one = |miss: &LabelMiss| match (miss.wanted.key.as_str(), &miss.wanted.operator) {
        (HOSTNAME_LABEL | "metadata.name", Operator::In) => {
            format!("on node {}", miss.wanted.values.iter().join(" or "))
        }
        (key, Operator::In) if key.ends_with("/zone") => {
            format!("in zone {}", miss.wanted.values.iter().join(" or "))
        }
        _ => format!("on nodes with {}", miss.wanted),
    };
    if misses.is_empty() { "nowhere".into() } else { misses.iter().map(one).join(" and ") }
}

fn shortage(short: &Shortage) -> String {
    let Shortage { resource, wanted, free, allocatable, nominated } = short;
    let shown = |value: i64| amount(resource, value);
    let promised = if *nominated > 0 {
        format!(", after {} promised to nominated pods", shown(*nominated))
    } else {
        String::new()
    };
    match (resource.as_str(), *allocatable, *free) {
        (PODS, ..) => format!(
            "runs {} of at most {}{promised}",
            allocatable.saturating_sub(*free),
            count(*allocatable as usize, "pod")
        ),
        (_, 0, _) => format!("wants {}, has none", request(resource, *wanted)),
        (.., ..0) => format!(
            "wants {}, {} over its {}{promised}",
            request(resource, *wanted),
            shown(free.saturating_neg()),
            shown(*allocatable)
        ),
        _ => format!(
            "wants {}, {} free of {}{promised}",
            request(resource, *wanted),
            shown(*free),
            shown(*allocatable)
        ),
    }
}

fn volume(problem: &VolumeProblem) -> String {
    match problem {
        VolumeProblem::Elsewhere { claim, volume, misses } => {
            format!("its volume is {} (claim {claim}, volume {volume})", whereabouts(misses))
        }
        VolumeProblem::Missing { claim, volume } => {
            format!("volume {volume} of claim {claim} does not exist")
        }
        VolumeProblem::Promised { claim, node } => {
            format!("the volume of claim {claim} is being made for {node}")
        }
        VolumeProblem::NoneToBind { claim, class, size } => {
            format!("no free {size} volume of class {class} here for claim {claim}, and the class makes none")
        }
        VolumeProblem::OutsideTopology { claim, class, misses } => {
            format!("class {class} makes the volume of claim {claim} only {}", whereabouts(misses))
        }
        VolumeProblem::NoCapacity { claim, class, size, most } => {
            let most = most.map_or_else(|| "reports no room".into(), |most| format!("has room for {most}"));
            format!("claim {claim} wants {size}; class {class} {most} here")
        }
        VolumeProblem::InUse { claim, holder } => {
            format!("claim {claim} is ReadWriteOncePod, and {} uses it", holder.key())
        }
        VolumeProblem::DriverMissing(driver) => format!("the CSI driver {driver} does not run here"),
        VolumeProblem::NotNamedByVolume { claim, hostnames } => format!(
            "this release looks for the volume of claim {claim} only on a node named {}",
            alternatives(hostnames, 3)
        ),
        VolumeProblem::DiskInUse { disk, holder } => format!("disk {disk} is in use by {}", holder.key()),
        VolumeProblem::AttachLimit { driver, attached, new, limit } => {
            format!("{attached} of at most {limit} volumes of {driver} attached, needs {new} more")
        }
    }
}

fn device(problem: &DeviceProblem) -> String {
    match problem {
        DeviceProblem::AllocatedElsewhere { claim, misses } => {
            format!("the devices of claim {claim} are {}", whereabouts(misses))
        }
        DeviceProblem::BindingFailed { claim, condition } => {
            let why = condition.as_ref().map_or_else(
                || "were not ready in 10 minutes".into(),
                |condition| format!("report {condition}"),
            );
            format!("the devices of claim {claim} {why}, so the scheduler will allocate it anew")
        }
        DeviceProblem::NotTogether { claim, matching, distinct } => {
            devices::not_together(claim.as_ref(), matching, distinct)
        }
        DeviceProblem::InvalidPool { pool, flaw } => devices::invalid_pool(pool, flaw),
        DeviceProblem::TooFew(short) => {
            format!("wants {}, has {}", devices::wanted(short), devices::found(short))
        }
    }
}

/// `zone-c 0, zone-a 2, zone-b 2`.
pub(super) fn domain_counts(skew: &Skew) -> String {
    let listed =
        skew.counts.iter().take(DOMAINS_LISTED).map(|(domain, pods)| format!("{domain} {pods}")).join(", ");
    match skew.counts.len().saturating_sub(DOMAINS_LISTED) {
        0 => listed,
        more => format!("{listed}, {more} more"),
    }
}

fn skew(excess: &Skew) -> String {
    let few = excess
        .min_domains
        .map(|least| format!("; with fewer than {least} domains the minimum counts as 0"))
        .unwrap_or_default();
    let has = count(usize::try_from(excess.count).unwrap_or(0), "matching pod");
    format!(
        "skew {} > {}: {} has {has} ({}){few}",
        excess.skew,
        excess.max_skew,
        excess.domain.value,
        domain_counts(excess)
    )
}

fn place(domain: &Domain) -> String {
    if domain.key == HOSTNAME_LABEL {
        "on this node".into()
    } else {
        format!("in {} {}", domain_noun(&domain.key), domain.value)
    }
}

fn crowd(crowd: &PodSample) -> String {
    let more =
        Some(crowd.count - crowd.first.len()).filter(|more| *more > 0).map(|more| format!("{more} more"));
    list(crowd.first.iter().map(|pod| pod.key().to_string()).chain(more), usize::MAX)
}
