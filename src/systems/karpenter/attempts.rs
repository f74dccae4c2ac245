//! What a pod asks of a new node. Preferences start as requirements, and are dropped one by one.

use std::cmp::Reverse;

use itertools::Itertools;

use super::fleet::Fleet;
use super::keys::{NODEPOOL, is_restricted};
use super::requirements::{Requirements, Values};
use crate::cluster::api::{
    PersistentVolume, PersistentVolumeClaim, PodAffinity, PodTerm, Spread, StorageClass,
};
use crate::cluster::{Cluster, HOSTNAME_LABEL, Key, NodeTerm, Pod, Str};

/// Why Karpenter tries no pool at all.
pub enum Unsupported {
    MatchFields,
    Label(Str),
    OptedOut,
    ResourceClaims,
    /// A volume claim, and what is wrong with it.
    Volume(Str, &'static str),
}

/// One try at placing the pod.
#[derive(Clone)]
pub struct Attempt {
    pub requirements: Requirements,
    /// Without the preferred term.
    pub required: Requirements,
    pub spreads: Vec<Spread>,
    pub affinity: Vec<PodTerm>,
    pub anti_affinity: Vec<PodTerm>,
    pub minds_soft_taints: bool,
}

/// Where a claim's volume is, or may be made.
pub struct Volume {
    pub claim: Str,
    /// Any one will do.
    pub terms: Vec<Requirements>,
    /// The node that holds a local volume. Karpenter overlooks it, and the scheduler does not.
    pub host: Option<Str>,
}

pub struct Wishes {
    /// In order. The last has only what is required.
    pub attempts: Vec<Attempt>,
    pub volumes: Vec<Volume>,
}

impl Wishes {
    pub fn of(fleet: &Fleet, pod: &Pod) -> Result<Self, Unsupported> {
        let spec = pod.spec();
        let terms =
            spec.affinity.node_affinity.required.iter().flat_map(|required| &required.terms).collect_vec();
        if terms.iter().any(|term| !term.match_fields.is_empty()) {
            return Err(Unsupported::MatchFields);
        }
        let keys = terms.iter().flat_map(|term| &term.match_expressions).map(|rule| &rule.key);
        if let Some(key) = spec.node_selector.keys().chain(keys).find(|key| is_restricted(key)) {
            return Err(Unsupported::Label(key.clone()));
        }
        if !spec.resource_claims.is_empty()
            && fleet.setting("IGNORE_DRA_REQUESTS").is_none_or(|value| value != "false")
        {
            return Err(Unsupported::ResourceClaims);
        }
        let attempts =
            attempts(pod, &terms, fleet.setting("PREFERENCE_POLICY").is_none_or(|policy| policy != "Ignore"));
        if attempts.iter().all(|attempt| attempt.required.get(NODEPOOL).is_some_and(Values::is_empty)) {
            return Err(Unsupported::OptedOut);
        }
        let volumes = pod.claim_names().filter_map(|claim| volume(fleet.cluster, pod, claim).transpose());
        Ok(Self { attempts, volumes: volumes.try_collect()? })
    }
}

fn attempts(pod: &Pod, terms: &[&NodeTerm], minds_preferences: bool) -> Vec<Attempt> {
    let (spec, affinity) = (pod.spec(), &pod.spec().affinity);
    // In each list, the next to be dropped is the last.
    let soft_terms = |rules: &PodAffinity| {
        let by_weight =
            rules.preferred.iter().filter(|_| minds_preferences).sorted_by_key(|term| Reverse(term.weight));
        by_weight.rev().map(|term| term.pod_affinity_term.clone()).collect_vec()
    };
    let (mut near, mut far) = (soft_terms(&affinity.pod_affinity), soft_terms(&affinity.pod_anti_affinity));
    let preferred = affinity.node_affinity.preferred.iter().filter(|_| minds_preferences);
    let mut preferred = preferred.sorted_by_key(|term| Reverse(term.weight)).rev().collect_vec();
    let (hard, mut soft): (Vec<_>, Vec<_>) =
        spec.topology_spread_constraints.iter().cloned().partition(Spread::is_hard);
    soft.retain(|_| minds_preferences);
    soft.reverse();
    let (mut terms, mut minds_soft_taints, mut all) = (terms, true, Vec::new());
    loop {
        let term = terms.first().map_or(&[][..], |term| &term.match_expressions);
        let required = Requirements::default().with_labels(&spec.node_selector).with_term(term);
        all.push(Attempt {
            requirements: required
                .clone()
                .with_term(preferred.last().map_or(&[], |term| &term.preference.match_expressions)),
            required,
            spreads: [&hard[..], &soft].concat(),
            affinity: [&affinity.pod_affinity.required[..], &near].concat(),
            anti_affinity: [&affinity.pod_anti_affinity.required[..], &far].concat(),
            minds_soft_taints,
        });
        if terms.len() > 1 {
            terms = &terms[1..];
        } else if near.pop().is_none()
            && far.pop().is_none()
            && preferred.pop().is_none()
            && soft.pop().is_none()
            && !std::mem::take(&mut minds_soft_taints)
        {
            return all;
        }
    }
}

/// `None` for one that may be anywhere, or cannot be seen.
fn volume(cluster: &Cluster, pod: &Pod, name: Str) -> Result<Option<Volume>, Unsupported> {
    let refused = |why| Err(Unsupported::Volume(name.clone(), why));
    let claim = match cluster.find::<PersistentVolumeClaim>(&Key::new(pod.namespace().clone(), name.clone()))
    {
        Err(_) => return Ok(None),
        Ok(None) => return refused("does not exist"),
        Ok(Some(claim)) if claim.metadata.deletion_timestamp.is_some() => return refused("is being deleted"),
        Ok(Some(claim)) if claim.status.phase == "Lost" => return refused("has lost its volume"),
        Ok(Some(claim)) => claim,
    };
    let (mut terms, mut host) = (Vec::new(), None);
    if claim.spec.volume_name.is_empty() {
        match cluster.find::<StorageClass>(&Key::global(claim.class_name())) {
            Ok(Some(class)) if class.binds_late() => {
                terms.extend(class.allowed_topologies.iter().map(|term| {
                    let mut requirements = Requirements::default();
                    term.match_label_expressions
                        .iter()
                        .for_each(|rule| requirements.add(&rule.key, Values::Only(rule.values.clone())));
                    requirements
                }))
            }
            Ok(_) if !claim.is_planned() => {
                return refused("is not bound, and its class does not wait for a pod");
            }
            _ => {}
        }
    } else if let Some(volume) = cluster.get::<PersistentVolume>(&Key::global(claim.spec.volume_name.clone()))
    {
        for term in volume.spec.node_affinity.required.iter().flat_map(|required| &required.terms) {
            let is_local =
                |rule: &crate::cluster::Requirement| rule.key == HOSTNAME_LABEL && volume.spec.csi.is_none();
            let (local, others): (Vec<_>, Vec<_>) =
                term.match_expressions.iter().cloned().partition(is_local);
            host = host.or_else(|| local.first()?.values.first().cloned());
            terms.push(Requirements::default().with_term(&others));
        }
    }
    Ok((!terms.is_empty()).then_some(Volume { claim: name, terms, host }))
}
