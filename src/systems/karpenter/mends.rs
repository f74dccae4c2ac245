//! Changes to a NodePool that let it make a pod's node.

use std::sync::Arc;

use itertools::Itertools;

use super::api::NodePool;
use super::catalogue::InstanceType;
use super::domains::Reason;
use super::failure::Failure;
use super::fleet::Fleet;
use super::keys::{NODEPOOL, OS};
use super::plan::Plan;
use super::pool::{NODES, Pool};
use super::requirements::Values;
use super::trial::{Doubt, Trial};
use super::words::short;
use crate::cluster::{Cluster, HOSTNAME_LABEL, Key, Object, Pod, Resources, Str, ZONE_LABEL};
use crate::remedy::{EditedObject, child};
use crate::simulate::waiting_shapes;
use crate::words::{amount, count};

/// One mend can uncover the need for another, as a larger type does for a higher limit.
const MOST_ROUNDS: usize = 4;
/// A limit is raised for no more other shapes of pods than this.
const MOST_SHAPES: usize = 40;
const RULES: &str = "/spec/template/spec/requirements";

pub struct Mend {
    pub draft: EditedObject,
    /// Clauses in the imperative.
    pub changes: Vec<String>,
    pub harm: u32,
    /// Whether Karpenter then replaces the pool's nodes.
    pub drifts: bool,
    /// Whether the cluster shows a type that then serves.
    pub is_provable: bool,
}

impl Mend {
    /// For so many pods beside those that have a claim. `None` where no change to the pool alone would do, or none is needed.
    pub fn of(cluster: &Cluster, name: &Str, pod: &Arc<Pod>, pods: usize) -> Option<Self> {
        let mut cluster = cluster.clone();
        let draft = EditedObject::new(cluster.object(NodePool::KIND, &Key::global(name.clone()))?);
        let mut mend = Self { draft, changes: Vec::new(), harm: 0, drifts: false, is_provable: false };
        for _ in 0..MOST_ROUNDS {
            let edited: Object = {
                let fleet = Fleet::of(&cluster);
                let plan = Plan::of(&fleet, pod, &[]).ok()?;
                let trial = plan.trials.iter().find(|trial| trial.pool.name() == name)?;
                match trial.failures.first() {
                    None | Some(Failure::Limit { .. }) if trial.failures.len() <= 1 => {
                        mend.raise_limits(&fleet, trial, pod, pods)?;
                        mend.is_provable =
                            !trial.choices.is_empty() && matches!(trial.doubt, None | Some(Doubt::Type));
                        return (!mend.changes.is_empty()).then_some(mend);
                    }
                    failure => mend.cure(&fleet, trial, failure?)?,
                }
                mend.draft.object()?
            };
            cluster.put(edited);
        }
        None
    }

    fn cure(&mut self, fleet: &Fleet, trial: &Trial, failure: &Failure) -> Option<()> {
        let (pool, name) = (trial.pool, trial.pool.name());
        let (key, wanted) = match failure {
            Failure::Label { key, .. } if [NODEPOOL, OS, HOSTNAME_LABEL].contains(&key.as_str()) => {
                return None;
            }
            Failure::Label { key, wanted, offered: None, claim: None } => {
                let value = wanted.sample()?;
                self.draft.set(&child("/spec/template/metadata/labels", key), &value)?;
                self.changes.push(format!("give the NodePool {name} the label {key}={value}"));
                (self.harm, self.drifts) = (self.harm + 30, true);
                return Some(());
            }
            Failure::Label { key, wanted, offered: Some(_), .. } => (key, wanted),
            Failure::Domain(rule) if matches!(rule.reason, Reason::Spread(_)) || rule.key == ZONE_LABEL => {
                (&rule.key, &rule.allowed)
            }
            Failure::TooLarge { .. } => return self.allow_a_larger_type(fleet, trial),
            _ => return None,
        };
        let value = wanted.listed()?.first()?;
        admit(&mut self.draft, pool, key, value)?.then_some(())?;
        self.changes.push(format!("allow {} {value} in the NodePool {name}", short(key)));
        self.harm += 20;
        Some(())
    }

    /// The smallest that the cluster shows to hold the pod.
    fn allow_a_larger_type(&mut self, fleet: &Fleet, trial: &Trial) -> Option<()> {
        let (pool, cloud) = (trial.pool, trial.pool.cloud);
        let is_of_a_size =
            |key: &Str| key.starts_with(cloud.keys().prefix) || key == super::keys::INSTANCE_TYPE;
        let (sized, fixed): (Vec<_>, Vec<_>) = trial
            .requirements
            .iter()
            .filter(|(key, _)| cloud.is_of_the_type(key))
            .partition(|(key, _)| is_of_a_size(key));
        let is_large_enough =
            |kind: &&InstanceType| kind.class == *pool.class() && kind.allocatable.holds(&trial.needs) > 0;
        let larger = fleet
            .types
            .iter()
            .filter(is_large_enough)
            .find(|kind| kind.meets(cloud, &fixed) == Some(true))?;
        let mut is_changed = false;
        for (key, _) in sized {
            is_changed |= admit(&mut self.draft, pool, key, larger.labels.get(key)?)?;
        }
        self.changes.push(format!("allow the instance type {} in the NodePool {}", larger.name, pool.name()));
        self.harm += 20;
        is_changed.then_some(())
    }

    /// By just enough for these pods, and for the others that wait for this pool and may be served first.
    fn raise_limits(&mut self, fleet: &Fleet, trial: &Trial, pod: &Arc<Pod>, pods: usize) -> Option<()> {
        let mut more = charge(trial, pod, pods)?;
        let others = waiting_shapes(fleet.cluster).into_iter().filter(|(other, _)| {
            other.template() != pod.template()
                && other.controller().is_none_or(|owner| Some(owner) != pod.controller())
        });
        let mut served = pods;
        for (other, alike) in others.filter(|_| trial.pool.limits().next().is_some()).take(MOST_SHAPES) {
            let Ok(plan) = Plan::of(fleet, other, &[]) else { continue };
            let theirs = plan
                .chosen()
                .map(|place| &plan.trials[place])
                .filter(|theirs| theirs.pool.name() == trial.pool.name() && !theirs.choices.is_empty());
            if let Some((charge, alike)) = theirs
                .zip(alike.checked_sub(plan.seated(other)))
                .and_then(|(theirs, alike)| Some((charge(theirs, other, alike)?, alike)))
            {
                more.add(&charge);
                served += alike;
            }
        }
        for (resource, limit, left) in
            trial.pool.limits().filter(|(resource, _, left)| more.get(resource) > *left)
        {
            let step = if Resources::is_bytes(resource) { 1 << 30 } else { 1 };
            let raised =
                limit.saturating_add(more.get(resource).saturating_sub(left)).saturating_add(step - 1) / step
                    * step;
            self.draft.set(&child("/spec/limits", resource), Resources::quantity(resource, raised))?;
            let whose = if served > pods {
                format!(", for all {} that wait for it", count(served, "pod"))
            } else {
                String::new()
            };
            let (from, to) = (amount(resource, limit), amount(resource, raised));
            self.changes.push(format!(
                "raise the {resource} limit of the NodePool {} from {from} to {to}{whose}",
                trial.pool.name()
            ));
            self.harm += 8;
        }
        Some(())
    }
}

/// What so many pods take of a pool's limits. Where no type is known, it is the least that one node takes.
fn charge(trial: &Trial, pod: &Pod, pods: usize) -> Option<Resources> {
    let mut charge = Resources::default();
    match (trial.choice_for(pod, pods, false), trial.failures.first()) {
        (Some((choice, nodes)), _) => {
            let is_spread = pod
                .spec()
                .topology_spread_constraints
                .iter()
                .any(|spread| spread.is_hard() && spread.topology_key == ZONE_LABEL);
            let zones = if is_spread { trial.pool.domains(ZONE_LABEL).len().max(1) } else { 1 };
            let nodes = i64::try_from(nodes.next_multiple_of(zones).min(pods)).ok()?;
            choice
                .kind
                .capacity
                .iter()
                .chain([(NODES, 1)])
                .for_each(|(resource, amount)| charge.set(resource, amount.saturating_mul(nodes)));
        }
        (None, Some(Failure::Limit { resource, least, .. })) => charge.set(resource, *least),
        (None, _) => {}
    }
    Some(charge)
}

/// Widens each of the pool's rules on a key to take in a value. Tells whether any had to change.
pub fn admit(draft: &mut EditedObject, pool: &Pool, key: &str, value: &Str) -> Option<bool> {
    let template = &pool.object.spec.template;
    if template.metadata.labels.get(key).is_some_and(|fixed| fixed != value) {
        return None;
    }
    let rules = template.spec.requirements.iter().enumerate();
    let narrow = rules
        .filter(|(_, rule)| {
            super::keys::stable(&rule.key) == key && !Values::of(&rule.operator, &rule.values).has(value)
        })
        .collect_vec();
    for (place, rule) in &narrow {
        let (values, number) = (format!("{RULES}/{place}/values"), value.parse::<i64>().ok());
        match rule.operator.as_str() {
            "In" => draft.push(&values, value),
            "NotIn" if rule.values.len() > 1 => {
                draft.set(&values, rule.values.iter().filter(|other| *other != value).collect_vec())
            }
            "Gt" => draft.set(&values, [number?.checked_sub(1)?.to_string()]),
            "Lt" => draft.set(&values, [number?.checked_add(1)?.to_string()]),
            "Gte" | "Lte" => draft.set(&values, [value]),
            _ => None,
        }?;
    }
    Some(!narrow.is_empty())
}
