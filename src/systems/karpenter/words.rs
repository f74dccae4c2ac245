//! Karpenter's reasons as clauses.

use itertools::Itertools;

use super::api::NodeClaim;
use super::attempts::Unsupported;
use super::domains::{DomainRule, Reason};
use super::failure::Failure;
use super::fleet::Fleet;
use super::keys::{CAPACITY_TYPE, INSTANCE_TYPE, NODEPOOL};
use super::pool::Pool;
use super::requirements::Values;
use super::trial::{Doubt, Trial};
use crate::cluster::api::Condition;
use crate::cluster::{CPU, HOSTNAME_LABEL, Pod, ZONE_LABEL};
use crate::words::scaling::{ago, measure};
use crate::words::{alternatives, amount, count, list};

/// Without the domain of a key that Kubernetes or Karpenter fixes.
pub fn short(key: &str) -> &str {
    match key.split_once('/') {
        Some((domain, name)) if domain.ends_with("kubernetes.io") || domain.starts_with("karpenter.") => name,
        _ => key,
    }
}

fn said(condition: &Condition) -> &str {
    if condition.message.is_empty() { &condition.reason } else { condition.message.trim_end_matches('.') }
}

pub fn refusal(refusal: &Unsupported) -> String {
    match refusal {
        Unsupported::MatchFields => "Karpenter ignores a pod whose node affinity has matchFields".into(),
        Unsupported::Label(key) => format!("Karpenter ignores a pod that selects on {key}"),
        Unsupported::OptedOut => format!("it keeps off Karpenter's nodes, by its rule on {NODEPOOL}"),
        Unsupported::ResourceClaims => "Karpenter ignores a pod with resource claims".into(),
        Unsupported::Volume(claim, why) => {
            format!("Karpenter ignores it while its volume claim {claim} {why}")
        }
    }
}

pub fn failure(fleet: &Fleet, trial: &Trial, pod: &Pod, failure: &Failure) -> String {
    let (pool, class) = (trial.pool.name(), &trial.pool.class().name);
    match failure {
        Failure::Label { key, wanted, claim: None, .. } if key == NODEPOOL => {
            format!("it asks for the NodePool {wanted}, not {pool}")
        }
        Failure::Label { key, offered: None, claim: None, .. } => {
            format!("{pool} does not set the label {key}")
        }
        Failure::Label { key, offered: None, claim: Some(claim), .. } => {
            format!("the volume of {claim} needs a label {key} that {pool} does not set")
        }
        Failure::Label { key, wanted, offered: Some(offered), claim: None }
            if wanted.listed().is_some_and(|listed| listed.len() == 1) && !offered.is_empty() =>
        {
            format!("it needs {}={wanted}, and {pool} allows only {offered}", short(key))
        }
        Failure::Label { key, wanted, offered: Some(offered), claim } => {
            let who = claim.as_ref().map_or_else(|| "it".into(), |claim| format!("the volume of {claim}"));
            format!("{who} needs {} {wanted}, and {pool} allows {offered}", short(key))
        }
        Failure::Taint(taint) => format!("it does not tolerate the taint {taint} of {pool}"),
        Failure::NoSubnet { zones, claim: Some(claim) } => {
            format!("the volume of {claim} is in {zones}, where the class {class} of {pool} has no subnet")
        }
        Failure::NoSubnet { zones, claim: None } => {
            format!("the class {class} of {pool} has no subnet in {zones}")
        }
        Failure::NoImage(architectures) => {
            format!("the class {class} of {pool} has no image for {architectures}")
        }
        Failure::Domain(rule) => domain(fleet, trial.pool, rule),
        Failure::Port(port, set) => {
            format!("the DaemonSet {set} holds host port {port} on each node of {pool}")
        }
        Failure::MinValues { key, least, left } => format!(
            "{pool} must keep {least} values of {} open (minValues), and the pod leaves {left}",
            short(key)
        ),
        Failure::NoType => format!("no instance type has the labels that both the pod and {pool} ask for"),
        Failure::TooLarge { resource, most: 0, .. } => format!("no instance type of {pool} has {resource}"),
        Failure::TooLarge { resource, needs, most, capacity } => {
            let lead = if *needs > pod.demand().requests.get(resource) { "with DaemonSets it" } else { "it" };
            let of = capacity.map(|capacity| format!(" of {}", amount(CPU, capacity))).unwrap_or_default();
            format!(
                "{lead} needs {}, and the largest node of {pool} leaves at most {}{of} for pods",
                measure(resource, *needs),
                amount(resource, *most)
            )
        }
        Failure::Uncounted(resource) => {
            format!("no instance type offers {resource}, as Karpenter counts them")
        }
        Failure::Limit { resource, limit, left: ..=0, .. } => {
            format!("{pool} has used its limit of {}", measure(resource, *limit))
        }
        Failure::Limit { resource, left, least, is_smallest, .. } => {
            let node = if *is_smallest { "its smallest node has" } else { "a node for the pod has at least" };
            let left = if resource == CPU {
                measure(resource, *left) + " of its"
            } else {
                format!("{} of its {resource}", amount(resource, *left))
            };
            format!("{pool} has {left} limit left, and {node} {}", amount(resource, *least))
        }
        Failure::Static => format!("{pool} is static, and never grows for a pod"),
        Failure::Deleted => format!("{pool} is being deleted"),
        Failure::NotReady => unready(trial.pool).unwrap_or_default(),
    }
}

pub fn unready(pool: &Pool) -> Option<String> {
    let (condition, is_of_the_class) = pool.unreadiness()?;
    let (name, class) = (pool.name(), &pool.class().name);
    Some(match condition.reason.as_str() {
        "SubnetsNotFound" => format!("{name} is ignored, since its class {class} finds no subnets"),
        _ if is_of_the_class => {
            format!("{name} is ignored, since its class {class} is not ready ({})", said(condition))
        }
        _ => format!("{name} is ignored, since it is not ready ({})", said(condition)),
    })
}

fn domain(fleet: &Fleet, pool: &Pool, DomainRule { reason, key, allowed }: &DomainRule) -> String {
    let (name, noun) = (pool.name(), short(key));
    match (reason, allowed) {
        (Reason::Affinity(_), Values::Only(none)) if none.is_empty() => {
            "the pods that it must run beside run nowhere".into()
        }
        (Reason::Affinity(_), _) if key == HOSTNAME_LABEL => {
            "it must share a node with pods that run elsewhere".into()
        }
        (Reason::Spread(_), Values::Only(none)) if none.is_empty() => {
            format!("its {noun} spread has fewer domains than its minDomains, and each is full")
        }
        (Reason::Spread(_), _) if pool.requirements.get(key).is_none() && !pool.cloud.is_well_known(key) => {
            format!("it spreads over {key}, which {name} does not set")
        }
        (Reason::Spread(_), _) => {
            let offering = fleet.pools.iter().filter(|other| {
                other.is_in_service() && other.domains(key).iter().any(|domain| allowed.has(domain))
            });
            match offering.map(Pool::name).collect_vec() {
                others if others.is_empty() => {
                    format!("its {noun} spread wants {allowed}, which no pool offers")
                }
                others if others.contains(&name) => {
                    format!("its {noun} spread wants {allowed}, where {name} cannot make its node")
                }
                others => format!(
                    "its {noun} spread wants {allowed}, which {name} does not offer; Karpenter counts it because it is offered by {}",
                    list(others, 2)
                ),
            }
        }
        (Reason::Affinity(_), _) => {
            format!("its affinity needs {noun} {allowed}, which {name} does not offer")
        }
        (Reason::AntiAffinity(_), _) => format!("its anti-affinity rules out each {noun} that {name} offers"),
        (Reason::Repelled, _) => {
            format!("other pods' anti-affinity rules out each {noun} that {name} offers")
        }
    }
}

pub fn doubt(trial: &Trial, doubt: &Doubt) -> String {
    let pool = trial.pool.name();
    match doubt {
        Doubt::Type if !trial.choices.is_empty() => format!(
            "the types known to hold it exceed the limits of {pool}, and only the cloud knows whether a smaller one does"
        ),
        Doubt::Type => {
            let needs = trial
                .needs
                .iter()
                .filter(|(resource, amount)| *amount > 0 && *resource != crate::cluster::PODS);
            let needs = Some(list(needs.map(|(resource, amount)| measure(resource, amount)), 3))
                .filter(|needs| !needs.is_empty());
            format!(
                "{pool} suits it, but only the cloud knows whether one of its instance types holds {}",
                needs.as_deref().unwrap_or("it")
            )
        }
        Doubt::Zone(zones) => {
            format!("{pool} suits it, but only the cloud knows whether it offers the zone {zones}")
        }
        Doubt::Reservation => {
            format!("{pool} suits it, but only the cloud knows whether reserved capacity is left")
        }
        Doubt::MinValues(key) => format!(
            "{pool} suits it, but only the cloud knows whether enough values of {} are left for its minValues",
            short(key)
        ),
    }
}

/// Why the nodes of a pool that is in service do not come.
pub fn trouble(fleet: &Fleet, pool: &Pool) -> Option<String> {
    let (name, refusals) = (pool.name(), fleet.refusals(pool));
    if let Some(latest) = refusals.first() {
        let only = |key| {
            pool.requirements
                .get(key)
                .and_then(Values::listed)
                .filter(|listed| listed.len() <= 2)
                .map(|listed| alternatives(listed, 2))
        };
        let kinds = [only(CAPACITY_TYPE), only(INSTANCE_TYPE).or_else(|| only(pool.cloud.keys().family))]
            .into_iter()
            .flatten()
            .join(" ");
        let place = only(ZONE_LABEL).map(|zones| format!(" in {zones}")).unwrap_or_default();
        let narrow =
            if kinds.is_empty() { String::new() } else { format!(", which allows only {kinds}{place}") };
        let message = latest.message.to_lowercase();
        let lack = match () {
            () if message.contains("addresses") => "the subnets have no free addresses",
            () if message.contains("limitexceeded")
                || message.contains("quota")
                || message.contains("countexceeded") =>
            {
                "the cloud's quota is spent"
            }
            () => "the cloud has no capacity",
        };
        return Some(format!(
            "{lack} for {name}{narrow} ({} refused, the last{})",
            count(refusals.len(), "claim"),
            Some(ago(fleet.cluster, latest.time()))
                .filter(|age| !age.is_empty())
                .unwrap_or_else(|| " of unknown age".into())
        ));
    }
    pool.registration_failure().map(|failure| match failure.reason.as_str() {
        "RegistrationFailed" => format!("the nodes of {name} start, but do not register with the cluster"),
        _ => format!("the nodes of {name} fail to launch ({})", said(failure)),
    })
}

/// How far a claim has come.
pub fn stage(fleet: &Fleet, claim: &NodeClaim) -> String {
    let node = fleet.cluster.nodes().find(&claim.status.node_name);
    match claim.pending_step().map(|step| (step, step.reason.as_str())) {
        _ if let Some(failure) = claim.launch_failure() => format!("cannot launch ({})", said(failure)),
        _ if !claim.is_launched() => "has not launched yet".into(),
        _ if !claim.is("Registered") => "has launched, and its node has not registered".into(),
        Some((step, "ResourceNotRegistered")) => {
            let is_missing = |resource: &&crate::cluster::Str| {
                node.is_some_and(|host| host.allocatable.get(resource) == 0)
            };
            let missing = claim
                .spec
                .resources
                .requests
                .keys()
                .find(is_missing)
                .map(AsRef::as_ref)
                .or(step.message.split('"').nth(1));
            format!("has its node, but that offers no {}", missing.unwrap_or("device"))
        }
        Some((_, "NodeNotReady")) => "has its node, but that is not ready".into(),
        Some((step, "StartupTaintsExist" | "KnownEphemeralTaintsExist")) => {
            let taints = node.into_iter().flat_map(|host| &host.node.spec.taints);
            match list(
                taints
                    .filter(|taint| claim.spec.taints.iter().all(|own| own.key != taint.key))
                    .map(|taint| &taint.key),
                2,
            ) {
                keys if keys.is_empty() => {
                    format!("has its node, but that is still tainted ({})", said(step))
                }
                keys => format!("has its node, but that still has the taint {keys}"),
            }
        }
        _ => "has its node, which is starting".into(),
    }
}

/// `general-x7k2p, made 40s ago, has not launched yet`.
pub fn claim(fleet: &Fleet, claim: &NodeClaim) -> String {
    let made = Some(ago(fleet.cluster, claim.metadata.creation_timestamp)).filter(|age| !age.is_empty());
    format!(
        "{}{} {}",
        claim.name(),
        made.map(|age| format!(", made{age},")).unwrap_or_default(),
        stage(fleet, claim)
    )
}

pub fn standstill(fleet: &Fleet, claim: &NodeClaim) -> String {
    format!("no pool acts while the NodeClaim {} {}", claim.name(), stage(fleet, claim))
}
