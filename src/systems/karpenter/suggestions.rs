//! What to do when Karpenter brings no node: wait, mend a pool, or change the pod.

use std::sync::Arc;

use itertools::Itertools;

use super::api::NodeClaim;
use super::domains::Reason;
use super::failure::Failure;
use super::fleet::Fleet;
use super::keys::{CAPACITY_TYPE, stable};
use super::mends::{Mend, admit};
use super::plan::Plan;
use super::pool::Pool;
use super::trial::Trial;
use crate::answer::Prospect;
use crate::cluster::api::{InclusionPolicy, Taint};
use crate::cluster::near_miss::misspelt;
use crate::cluster::{Cluster, Object, Pod, Requirement, Str};
use crate::diagnose::{Duty, Supplier};
use crate::remedy::{
    Action, Edit, EditedObject, Holder, Loosening, Precedence, Proposal, Side, Suggestions, SystemStep, lower,
};
use crate::simulate::pods_per_node;
use crate::words::{capitalised, list};

/// Only the pools that come nearest are worth a change.
const MOST_POOLS: usize = 3;
pub const POOLS: &str = "nodepools.karpenter.sh";
pub const CLAIMS: &str = "nodeclaims.karpenter.sh";

fn step(text: impl Into<String>, kubectl: &[&str], precedence: Precedence) -> SystemStep {
    SystemStep {
        text: text.into(),
        kubectl: Some((Str::default(), kubectl.iter().map(ToString::to_string).collect())),
        precedence,
    }
}

fn patching(text: String, pool: &Pool, draft: &EditedObject, precedence: Precedence) -> SystemStep {
    step(
        text,
        &["patch", POOLS, pool.name(), "--type=json", "-p", &serde_json::json!(draft.patch).to_string()],
        precedence,
    )
}

fn on_class(text: String, pool: &Pool, precedence: Precedence) -> SystemStep {
    let class = pool.class();
    step(
        text,
        &["describe", &format!("{}.{}", class.kind.to_lowercase(), class.group), &class.name],
        precedence,
    )
}

pub fn suggestions(cluster: &Cluster, pod: &Arc<Pod>, pods: usize) -> Suggestions {
    let (fleet, mut all) = (Fleet::of(cluster), Suggestions::default());
    if fleet.pools.is_empty() {
        all.steps.push(step(
            "See whether a node is on its way before you change the pod.",
            &["get", &format!("{POOLS},{CLAIMS}")],
            Precedence::First,
        ));
    }
    let Ok(plan) = Plan::of(&fleet, pod, &[]) else { return all };
    let Some(chosen) = plan.chosen().map(|place| &plan.trials[place]) else { return all };
    let (prospect, unseated) = (plan.prospect_of(chosen), pods.saturating_sub(plan.seated(pod)));
    let room = |trial: &Trial| {
        let best = trial
            .choices
            .iter()
            .map(|choice| choice.most.saturating_mul(pods_per_node(&choice.room, pod)))
            .max();
        best.filter(|_| plan.prospect_of(trial) == Prospect::Possible).unwrap_or(0)
    };
    let is_enough = plan.trials.iter().map(room).fold(0, usize::saturating_add) >= unseated;
    let precedence = if is_enough { Precedence::First } else { Precedence::AfterFixes };
    match (plan.seats.first(), prospect) {
        (Some(seat), _) if seat.hangs => {
            return Suggestions {
                steps: for_claim(&fleet, seat.claim),
                stand_alone: seat.claim.is("Registered"),
                ..all
            };
        }
        (Some(seat), _) => all.steps.push(step(
            "Wait for the node that is on its way.",
            &["get", CLAIMS, seat.claim.name(), "-o", "wide"],
            precedence,
        )),
        (None, Prospect::Possible) if plan.local_volume.is_some() => return all,
        (None, Prospect::Possible) => all.steps.push(step(
            "Wait: Karpenter makes a NodeClaim within a minute. If none comes, read its log.",
            &["get", CLAIMS, "-o", "wide"],
            precedence,
        )),
        (None, Prospect::Stalled | Prospect::Unknown) if let Some(stuck) = fleet.stuck_claim() => {
            return Suggestions { steps: for_claim(&fleet, stuck), ..all };
        }
        (None, Prospect::Stalled) => {
            return Suggestions { steps: Vec::from_iter(for_trouble(&fleet, chosen.pool)), ..all };
        }
        (None, Prospect::Unknown) => {
            let text = format!(
                "Wait a minute for a NodeClaim of {}. If none comes, Karpenter's event on the pod says which instance type it lacks.",
                chosen.pool.name()
            );
            all.steps.push(step(
                text,
                &["get", CLAIMS, "-o", "wide"],
                if chosen.choices.is_empty() { Precedence::First } else { Precedence::UnlessCured },
            ));
        }
        _ => {}
    }
    all.stand_alone = is_enough;
    let distance = |trial: &&Trial| trial.failures.iter().map(Failure::distance).sum::<usize>();
    for (rank, trial) in
        plan.trials.iter().filter(|_| !is_enough).sorted_by_key(distance).take(MOST_POOLS).enumerate()
    {
        let mend = Mend::of(cluster, trial.pool.name(), pod, unseated);
        if rank == 0 && mend.is_none() {
            all.steps.extend(trial.failures.iter().filter_map(|failure| advice(trial, failure)));
        }
        mend.into_iter().for_each(|mend| offer(&mut all, trial.pool, mend, rank));
        all.edits.extend(edits(&fleet, trial, pod));
    }
    all.edits.dedup();
    all
}

fn offer(all: &mut Suggestions, pool: &Pool, mend: Mend, rank: usize) {
    let summary = capitalised(&list(&mend.changes, usize::MAX));
    let replaces_nodes = mend.drifts && pool.used.cpu > 0;
    let risk = match replaces_nodes {
        true => format!(
            "A new label makes the nodes of {} drift, and Karpenter then replaces them all.",
            pool.name()
        ),
        false => {
            "The new nodes cost money. If a tool such as Helm owns the NodePool, change it there too.".into()
        }
    };
    if mend.is_provable {
        let actions = vec![Action::Patch(mend.draft.target, mend.draft.patch)];
        all.proposals.push(Proposal {
            summary,
            risk: Some(risk),
            harm: mend.harm + rank as u32 + if replaces_nodes { 10 } else { 0 },
            actions,
            ..Proposal::default()
        });
    } else {
        let text = format!(
            "{summary}. That is not proven, since no node shows an instance type that would then serve. {risk}"
        );
        all.steps.push(patching(
            text,
            pool,
            &mend.draft,
            if rank == 0 { Precedence::UnlessCured } else { Precedence::AfterFixes },
        ));
    }
}

/// Changes to the pod, each of which would do away with all of one pool's failures.
fn edits(fleet: &Fleet, trial: &Trial, pod: &Pod) -> Vec<Vec<Edit>> {
    let each = trial.failures.iter().map(|failure| edits_for(fleet, trial, pod, failure));
    each.multi_cartesian_product().filter(|edits| !edits.is_empty()).take(MOST_POOLS).collect()
}

fn edits_for(fleet: &Fleet, trial: &Trial, pod: &Pod, failure: &Failure) -> Vec<Edit> {
    let (holder, spec) = (Holder::Pod, pod.spec());
    match failure {
        Failure::Taint(taint) => {
            vec![Edit::Tolerate { taint: Taint { time_added: None, ..taint.clone() }, is_meant: false }]
        }
        Failure::Label { key, offered, claim: None, .. } => {
            if let Some((key, value)) = spec.node_selector.iter().find(|(own, _)| stable(own) == *key) {
                let meant = match offered {
                    Some(offered) => offered
                        .listed()
                        .and_then(|listed| misspelt(value, listed))
                        .map(|value| Requirement::equals(key, value)),
                    None => misspelt(key, trial.pool.requirements.iter().map(|(key, _)| key))
                        .map(|key| Requirement::equals(key, value)),
                };
                return vec![match meant {
                    Some(to) => Edit::CorrectLabel { holder, from: Requirement::equals(key, value), to },
                    None => Edit::DropLabel { holder, key: key.clone(), value: value.clone() },
                }];
            }
            let last = spec
                .affinity
                .node_affinity
                .required
                .iter()
                .flat_map(|required| required.terms.iter().enumerate())
                .last();
            let rule = last.and_then(|(term, rules)| {
                Some((term, rules.match_expressions.iter().find(|rule| stable(&rule.key) == *key)?.clone()))
            });
            Vec::from_iter(rule.map(|(term, rule)| Edit::DropFromTerm { holder, term, rule }))
        }
        Failure::Domain(rule) => match &rule.reason {
            Reason::Spread(spread) => {
                let honouring =
                    (spread.node_taints_policy != InclusionPolicy::Honor).then_some(Loosening::HonorTaints);
                let ways = honouring.into_iter().chain([Loosening::ScheduleAnyway]);
                ways.map(|how| Edit::LoosenSpread { holder: holder.clone(), spread: spread.clone(), how })
                    .collect()
            }
            Reason::Affinity(term) => {
                vec![Edit::PreferPods { holder, side: Side::Affinity, term: term.clone() }]
            }
            Reason::AntiAffinity(term) => {
                vec![Edit::PreferPods { holder, side: Side::AntiAffinity, term: term.clone() }]
            }
            Reason::Repelled => Vec::new(),
        },
        Failure::TooLarge { resource, needs, most: most @ 1.., .. } => Vec::from_iter(lower(
            fleet.cluster,
            pod,
            resource,
            pod.demand().requests.get(resource) - (needs - most),
        )),
        _ => Vec::new(),
    }
}

/// For what no patch of podfit's mends.
fn advice(trial: &Trial, failure: &Failure) -> Option<SystemStep> {
    let (pool, name, class, precedence) =
        (trial.pool, trial.pool.name(), &trial.pool.class().name, Precedence::UnlessCured);
    let on_pool = |text: String, precedence| step(text, &["get", POOLS, name, "-o", "yaml"], precedence);
    Some(match failure {
        Failure::NotReady => match pool.unreadiness()? {
            (condition, true) if condition.reason == "SubnetsNotFound" => on_class(
                format!("Mend the subnetSelectorTerms of the class {class}, or tag the subnets to match."),
                pool,
                Precedence::First,
            ),
            (_, true) => on_class(
                format!("Mend the class {class}: its conditions say what it lacks."),
                pool,
                Precedence::First,
            ),
            (_, false) => on_pool(
                format!("Mend the NodePool {name}: its conditions say what is wrong."),
                Precedence::First,
            ),
        },
        Failure::NoSubnet { zones, .. } => {
            on_class(format!("Give the class {class} a subnet in {zones}."), pool, precedence)
        }
        Failure::NoImage(architectures) => {
            on_class(format!("Give the class {class} an image for {architectures}."), pool, precedence)
        }
        Failure::TooLarge { resource, .. } if resource == crate::cluster::EPHEMERAL_STORAGE => on_class(
            format!("Give the class {class} a larger volume, in its blockDeviceMappings."),
            pool,
            precedence,
        ),
        Failure::TooLarge { resource, .. } if resource == crate::cluster::PODS => {
            on_class(format!("Raise kubelet.maxPods in the class {class}."), pool, precedence)
        }
        Failure::TooLarge { resource, most: 0, .. } => on_pool(
            format!("Allow an instance type with {resource} in {name}, or add a NodePool for such nodes."),
            precedence,
        ),
        Failure::TooLarge { .. } => {
            on_pool(format!("Allow a larger instance type in the NodePool {name}."), precedence)
        }
        Failure::Uncounted(resource) => format!(
            "Add a NodeOverlay whose spec.capacity names {resource}, and turn the NodeOverlay gate on."
        )
        .into(),
        Failure::MinValues { key, .. } => on_pool(
            format!("Lower minValues on {key} in {name}, or let the pod take more instance types."),
            precedence,
        ),
        Failure::Static => {
            on_pool(format!("Raise spec.replicas of {name}, or add a NodePool that grows."), precedence)
        }
        _ => return None,
    })
}

fn for_claim(fleet: &Fleet, claim: &NodeClaim) -> Vec<SystemStep> {
    let (name, first) = (claim.name(), Precedence::First);
    let describe = |text: String| step(text, &["describe", CLAIMS, name], first);
    let delete = |text: String| step(text, &["delete", CLAIMS, name, "--wait=false"], Precedence::AfterFixes);
    if !claim.is_launched() {
        let mend = describe(format!(
            "Mend what keeps {name} from launching, most likely in its class {}.",
            claim.spec.node_class_ref.name
        ));
        return vec![
            mend,
            delete(format!(
                "Karpenter gives {name} up after 5 minutes, and makes another if its pod still waits. To free the other pools sooner, delete it."
            )),
        ];
    }
    let Some(host) = fleet.cluster.nodes().find(&claim.status.node_name) else {
        return vec![describe(format!(
            "Check the role, the security groups and the route to the API server of the nodes of {}.",
            claim.pool()
        ))];
    };
    let missing = claim
        .spec
        .resources
        .requests
        .keys()
        .filter(|resource| host.allocatable.get(resource) == 0)
        .cloned()
        .map(Duty::Resource);
    let tainted = claim
        .spec
        .startup_taints
        .iter()
        .filter(|taint| host.node.has_taint(&taint.key))
        .map(|taint| Duty::Taint(taint.key.clone()));
    let mut duties = missing.chain(tainted).chain(host.node.not_ready().map(|_| Duty::Network));
    let mend = match duties.find_map(|duty| Supplier::on(fleet.cluster, host, duty)) {
        Some(supplier) => for_daemon(fleet.cluster, &supplier),
        None => None,
    };
    let look = || {
        step(
            format!("Find out why {} does not finish starting.", host.name()),
            &["describe", "node", host.name()],
            first,
        )
    };
    vec![
        mend.unwrap_or_else(look),
        delete(format!("Once that is mended, a node that still hangs is replaced by deleting {name}.")),
    ]
}

fn for_daemon(cluster: &Cluster, Supplier { set, trouble, node, .. }: &Supplier) -> Option<SystemStep> {
    let (text, words) = match trouble {
        crate::diagnose::SupplierTrouble::Untolerated(taints) => {
            let mut draft = EditedObject::new(cluster.object(crate::cluster::Kind::DaemonSet, set)?);
            taints.iter().try_for_each(|taint| {
                draft.push("/spec/template/spec/tolerations", crate::cluster::api::Toleration::of(taint))
            })?;
            let patch = serde_json::json!(draft.patch).to_string();
            (
                format!("Let the DaemonSet {set} tolerate {}, so that it runs on {node}.", list(taints, 2)),
                ["patch", "daemonset", &set.name, "--type=json", "-p", &patch].map(String::from).to_vec(),
            )
        }
        _ => (
            format!("Get the DaemonSet {set} running on {node}."),
            ["describe", "daemonset", &set.name].map(String::from).to_vec(),
        ),
    };
    Some(SystemStep { text, kubectl: Some((set.namespace.clone(), words)), precedence: Precedence::First })
}

fn for_trouble(fleet: &Fleet, pool: &Pool) -> Option<SystemStep> {
    let (name, first) = (pool.name(), Precedence::First);
    let Some(refusal) = fleet.refusals(pool).first().copied() else {
        return Some(match pool.registration_failure()?.reason.as_str() {
            "RegistrationFailed" => on_class(
                format!(
                    "Check the role, the security groups and the route to the API server of the nodes of {name}."
                ),
                pool,
                first,
            ),
            _ => on_class(
                format!("Mend what keeps the nodes of {name} from launching, most likely in its class."),
                pool,
                first,
            ),
        });
    };
    let mut draft = EditedObject::new(&Object::from(super::api::NodePool::clone(pool.object)));
    let is_of_stock = !refusal.message.to_lowercase().contains("addresses");
    Some(match admit(&mut draft, pool, CAPACITY_TYPE, &"on-demand".into()) {
        Some(true) if is_of_stock => patching(
            format!(
                "Allow on-demand in {name}, which costs more, or more instance types and zones. Only the cloud knows what it has in stock."
            ),
            pool,
            &draft,
            first,
        ),
        _ => step(
            format!(
                "Allow more instance types and zones in {name}, or have the cloud give it more quota or addresses."
            ),
            &["get", POOLS, name, "-o", "yaml"],
            first,
        ),
    })
}
