//! Advice for what the twin cannot prove, each with a command.

use super::api::NodeClaim;
use super::failure::Failure;
use super::fleet::Fleet;
use super::keys::CAPACITY_TYPE;
use super::mends::admit;
use super::pool::Pool;
use super::trial::Trial;
use crate::cluster::{Cluster, Object, Str};
use crate::diagnose::{Duty, Supplier};
use crate::remedy::{EditedObject, Precedence, SystemStep};
use crate::words::list;
pub const POOLS: &str = "nodepools.karpenter.sh";
pub const CLAIMS: &str = "nodeclaims.karpenter.sh";

pub fn step(text: impl Into<String>, kubectl: &[&str], precedence: Precedence) -> SystemStep {
    SystemStep {
        text: text.into(),
        kubectl: Some((Str::default(), kubectl.iter().map(ToString::to_string).collect())),
        precedence,
    }
}

pub fn patching(text: String, pool: &Pool, draft: &EditedObject, precedence: Precedence) -> SystemStep {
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

/// For what no patch of podfit's mends.
pub fn advice(trial: &Trial, failure: &Failure) -> Option<SystemStep> {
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

pub fn for_claim(fleet: &Fleet, claim: &NodeClaim) -> Vec<SystemStep> {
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

pub fn for_trouble(fleet: &Fleet, pool: &Pool) -> Option<SystemStep> {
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
