//! The edits that might cure one finding on one node. Trials decide which do.

use itertools::{Itertools, chain};

use super::edit::taint_hazard;
use super::{Edit, Hazard, Holder, Loosening, Side, devices, lower, victims};
use crate::cluster::api::{
    InclusionPolicy, PersistentVolumeClaim, PodAffinity, PodTerm, RuntimeClass, SchedulingClass, Spread,
    StorageClass, Taint, UNSCHEDULABLE_TAINT,
};
use crate::cluster::near_miss::{likely_requirement, misspelt, successor};
use crate::cluster::{Host, Key, NodeId, NodeTerm, Operator, PODS, Pod, Requirement, Str};
use crate::fit::{DeviceProblem, FailedCheck, Fit, PreFilterFailure, Reason, VolumeProblem};
use crate::merge::{Constraint, Origin, Sourced};

/// Alternatives, each of edits that go together.
pub(super) type Choices = Vec<Vec<Edit>>;

const MOST_STORAGE_CLASSES: usize = 3;

pub(super) fn for_failure(fit: &Fit, node: NodeId, failure: &FailedCheck) -> Choices {
    let (host, sourced) = (&fit.cluster().nodes()[node], &fit.merged().constraints[failure.constraint]);
    let mut choices = match (&failure.reason, &sourced.constraint) {
        (Reason::Rejected(rejection), _) => for_rejection(fit, rejection),
        (Reason::Cordoned, _) => alone([Edit::Uncordon(host.name().clone())]),
        // Only the pods that are meant for such a node run there.
        (Reason::Taints(taints), _)
            if host.node.is_fargate()
                || taints.iter().any(|taint| taint.key.starts_with("virtual-kubelet.io/")) =>
        {
            Vec::new()
        }
        (Reason::Taints(taints), _) => vec![taints.iter().map(|taint| get_past(fit, host, taint)).collect()],
        (Reason::Device(DeviceProblem::TooFew(short)), constraint) => {
            devices::choices(fit, constraint, short).unwrap_or_default()
        }
        (Reason::OtherNode { wanted }, _) => alone([Edit::Unpin(wanted.clone())]),
        (Reason::Short(shortage), _) if shortage.resource != PODS => {
            alone(lower::lower(fit.cluster(), fit.pod(), &shortage.resource, shortage.free.max(0)))
        }
        (Reason::PortTaken { port, .. }, _) if !fit.pod().spec().host_network => {
            alone([Edit::DropHostPort(port.clone())])
        }
        (
            Reason::Volume(
                VolumeProblem::NoneToBind { claim, .. }
                | VolumeProblem::OutsideTopology { claim, .. }
                | VolumeProblem::NoCapacity { claim, .. },
            ),
            _,
        ) => alone(storage_classes(fit, claim)),
        _ => holder_of(fit, sourced)
            .map(|holder| relax(fit, host, failure, sourced, holder))
            .unwrap_or_default(),
    };
    choices.extend(victims::moves(fit, node, failure));
    choices
}

fn alone(edits: impl IntoIterator<Item = Edit>) -> Choices {
    edits.into_iter().map(|edit| vec![edit]).collect()
}

/// `None` for a rule that would come back, or that is not the pod's to change.
pub(super) fn holder_of(fit: &Fit, sourced: &Sourced) -> Option<Holder> {
    let pod = fit.pod();
    let is_put_back = match &sourced.constraint {
        Constraint::NodeLabel { key, .. } => {
            let class =
                fit.cluster().get::<RuntimeClass>(&Key::global(pod.spec().runtime_class_name.clone()));
            class.is_some_and(|class| class.scheduling.node_selector.contains(key))
        }
        Constraint::NodeTerms(_) => pod.is_tied_to_node(),
        _ => false,
    };
    match &sourced.origin {
        Origin::Class(name) => Some(Holder::Class(name.clone())),
        Origin::Pod if !is_put_back => Some(Holder::Pod),
        _ => None,
    }
}

fn class<'a>(fit: &'a Fit, holder: &Holder) -> Option<&'a SchedulingClass> {
    let Holder::Class(name) = holder else { return None };
    fit.cluster().get::<SchedulingClass>(&Key::global(name.clone())).map(AsRef::as_ref)
}

/// The required node terms as their holder has them written, before any merge.
pub(super) fn own_terms<'a>(fit: &'a Fit, holder: &Holder) -> &'a [NodeTerm] {
    let of_pod = &fit.pod().spec().affinity.node_affinity;
    let rules = class(fit, holder).map_or(of_pod, |class| &class.spec.node_affinity);
    rules.required.as_ref().map_or(&[], |selector| &selector.terms)
}

fn own_pod_terms<'a>(fit: &'a Fit, holder: &Holder, side: Side) -> &'a PodAffinity {
    match (class(fit, holder), side) {
        (Some(class), Side::Affinity) => &class.spec.pod_affinity,
        (Some(class), Side::AntiAffinity) => &class.spec.pod_anti_affinity,
        (None, Side::Affinity) => &fit.pod().spec().affinity.pod_affinity,
        (None, Side::AntiAffinity) => &fit.pod().spec().affinity.pod_anti_affinity,
    }
}

fn own_spreads<'a>(fit: &'a Fit, holder: &Holder) -> &'a [Spread] {
    let of_pod = &fit.pod().spec().topology_spread_constraints;
    class(fit, holder).map_or(of_pod, |class| &class.spec.topology_spread_constraints)
}

fn get_past(fit: &Fit, host: &Host, taint: &Taint) -> Edit {
    if taint.key == UNSCHEDULABLE_TAINT && host.node.spec.unschedulable {
        return Edit::Uncordon(host.name().clone());
    }
    Edit::Tolerate {
        taint: Taint { time_added: None, ..taint.clone() },
        is_meant: is_meant(fit.pod(), taint),
    }
}

/// Whether the pod tolerates this taint but for a slip or a retired key.
fn is_meant(pod: &Pod, taint: &Taint) -> bool {
    let is_like = |written: &Str, real: &Str| written == real || misspelt(written, [real]).is_some();
    matches!(taint_hazard(&taint.key), None | Some(Hazard::ControlPlane))
        && pod.spec().tolerations.iter().any(|toleration| {
            successor(&toleration.key) == Some(&taint.key)
                || (is_like(&toleration.key, &taint.key)
                    && is_like(&toleration.value, &taint.value)
                    && !toleration.covers(taint))
        })
}

fn relax(fit: &Fit, host: &Host, failure: &FailedCheck, sourced: &Sourced, holder: Holder) -> Choices {
    let prefer = |side| {
        let term = own_pod_terms(fit, &holder, side).required.get(sourced.index)?.clone();
        Some(Edit::PreferPods { holder: holder.clone(), side, term })
    };
    match &sourced.constraint {
        Constraint::NodeLabel { key, value } => {
            let wanted = Requirement::equals(key, value);
            let dropped = Edit::DropLabel { holder, key: key.clone(), value: value.clone() };
            alone(chain([dropped], label(fit, host, &wanted)))
        }
        Constraint::NodeTerms(_) | Constraint::OwnNodeTerms(_) => relax_terms(fit, host, holder),
        Constraint::Affinity(merged) => {
            alone(chain(prefer(Side::Affinity), search_wider(fit, &holder, sourced.index, merged)))
        }
        Constraint::AntiAffinity(_) => alone(prefer(Side::AntiAffinity)),
        Constraint::Spread(_) => {
            let Some(spread) = own_spreads(fit, &holder).get(sourced.index) else { return Vec::new() };
            let loosened = |how| Edit::LoosenSpread { holder: holder.clone(), spread: spread.clone(), how };
            alone(loosenings(fit, spread, &failure.reason).into_iter().map(loosened))
        }
        _ => Vec::new(),
    }
}

/// Only where the node has no such label yet, and never a key whose value states a fact that the
/// kubelet or the cloud reports.
fn label(fit: &Fit, host: &Host, wanted: &Requirement) -> Option<Edit> {
    let key = &wanted.key;
    let is_role = key.starts_with("node-role.kubernetes.io/") && taint_hazard(key).is_none();
    let is_reported = !is_role && ["kubernetes.io/", "k8s.io/"].iter().any(|domain| key.contains(domain));
    let value = match wanted.operator {
        Operator::In => wanted.values.first()?.clone(),
        Operator::Exists => "true".into(),
        _ => return None,
    };
    let is_slip = || likely_requirement(fit.cluster().nodes(), wanted).is_some();
    (!host.labels().contains(key) && !is_reported && wanted.is_valid() && !is_slip())
        .then(|| Edit::LabelNode { node: host.name().clone(), key: key.clone(), value })
}

fn relax_terms(fit: &Fit, host: &Host, holder: Holder) -> Choices {
    let names_it =
        |written: &NodeTerm| written.match_fields.iter().all(|rule| rule.admits_node_name(host.name()));
    let terms = own_terms(fit, &holder)
        .iter()
        .enumerate()
        .filter(|(_, written)| !written.is_empty() && names_it(written));
    let misses = terms.map(|(term, written)| {
        (term, written.match_expressions.iter().filter(|rule| !rule.matches(host.labels())).collect_vec())
    });
    let mut choices = alone([Edit::PreferNodes(holder.clone())]);
    let Some((term, missed)) = misses.min_by_key(|(_, missed)| missed.len()) else { return choices };
    let dropped =
        |rule: &Requirement| Edit::DropFromTerm { holder: holder.clone(), term, rule: rule.clone() };
    let widened = |rule: &Requirement| {
        let value = host.labels().get(&rule.key).filter(|_| rule.operator == Operator::In)?.clone();
        Some(Edit::WidenTerm { holder: holder.clone(), term, rule: rule.clone(), value })
    };
    choices.push(missed.iter().map(|rule| widened(rule).unwrap_or_else(|| dropped(rule))).collect());
    choices.extend(missed.iter().map(|rule| label(fit, host, rule)).collect::<Option<Vec<_>>>());
    choices.retain(|edits| !edits.is_empty());
    choices
}

/// For a term that finds no pod where it looks, the namespace in which such pods run.
fn search_wider(fit: &Fit, holder: &Holder, index: usize, merged: &PodTerm) -> Option<Edit> {
    let term = own_pod_terms(fit, holder, Side::Affinity).required.get(index)?.clone();
    let scope = crate::fit::TermScope { term: merged, home: fit.pod().namespace() };
    if !scope.cohorts(fit.cluster()).0.is_empty() {
        return None;
    }
    let matching = fit.cluster().cohorts_matching(None, merged.label_selector.as_ref()?);
    let found = matching.map(|cohort| &cohort.template.namespace).min()?.clone();
    // A class serves many namespaces, and a list would tie all its pods to this one.
    let searched = scope.listed_namespaces().filter(|_| *holder == Holder::Pod)?;
    Some(Edit::SearchNamespaces { holder: holder.clone(), namespaces: [searched, &[found]].concat(), term })
}

fn loosenings(fit: &Fit, spread: &Spread, reason: &Reason) -> Vec<Loosening> {
    let mut all = vec![Loosening::ScheduleAnyway];
    if let Reason::Skew(skew) = reason {
        all.push(Loosening::MaxSkew(skew.skew));
        all.extend(skew.min_domains.map(|_| Loosening::DropMinDomains));
        let reads_policy = !fit.profile().defaults.reads_classes;
        if reads_policy && spread.node_taints_policy != InclusionPolicy::Honor {
            all.push(Loosening::HonorTaints);
        }
    }
    all
}

/// Other classes for a claim that has no volume, and so no data, yet. Only one that binds late
/// lets the scheduler go on at once.
pub(super) fn storage_classes(fit: &Fit, name: &Str) -> Vec<Edit> {
    let key = Key::new(fit.pod().namespace().clone(), name.clone());
    let is_open = |claim: &&std::sync::Arc<PersistentVolumeClaim>| {
        let is_from_template = claim.is_planned() && name.ends_with(fit.pod().name.as_str());
        !is_from_template
            && claim.spec.volume_name.is_empty()
            && claim.metadata.controller().is_none_or(|owner| owner.kind != "Pod")
    };
    let Some(claim) = fit.cluster().get::<PersistentVolumeClaim>(&key).filter(is_open) else {
        return Vec::new();
    };
    let others = fit.cluster().all::<StorageClass>();
    let others = others.filter(|class| class.binds_late() && class.metadata.name != claim.class_name());
    let likeliest = others.sorted_by_key(|class| {
        let is_near = misspelt(claim.class_name(), [&class.metadata.name]).is_some();
        (!is_near, !class.is_default(), !class.provisions())
    });
    let was_unset = claim.spec.storage_class_name.is_none();
    let switched = |to: &Str| Edit::SwitchStorageClass { claim: key.clone(), to: to.clone(), was_unset };
    likeliest.take(MOST_STORAGE_CLASSES).map(|class| switched(&class.metadata.name)).collect()
}

/// The ways out of a rejection.
pub(super) fn for_rejection(fit: &Fit, rejection: &PreFilterFailure) -> Choices {
    let (cluster, pod) = (fit.cluster(), fit.pod());
    let edits = match rejection {
        PreFilterFailure::Gated(name) => vec![Edit::RemoveGate(name.clone())],
        PreFilterFailure::NamesConflict => vec![Edit::PreferNodes(Holder::Pod)],
        PreFilterFailure::ClassMissing(from) | PreFilterFailure::ClassInvalid { class: from, .. } => {
            let names = cluster.all::<SchedulingClass>().map(|class| &class.metadata.name);
            let targets = chain(misspelt(from, names).cloned().map(Some), [None]);
            targets.map(|to| Edit::SwitchClass { from: from.clone(), to }).collect()
        }
        PreFilterFailure::ClaimMissing(from) => {
            let claims = cluster.in_namespace::<PersistentVolumeClaim>(pod.namespace());
            let likely = misspelt(from, claims.map(|claim| &claim.metadata.name));
            // A StatefulSet is there for the sake of its data.
            let keeps_data = pod.controller().is_some_and(|owner| owner.kind == "StatefulSet");
            let edit = Edit::SwitchClaim { from: from.clone(), to: likely.cloned() };
            Vec::from_iter((likely.is_some() || !keeps_data).then_some(edit))
        }
        PreFilterFailure::ClaimUnbound(claim) => storage_classes(fit, claim),
        _ => Vec::new(),
    };
    edits.into_iter().map(|edit| vec![edit]).collect_vec()
}
