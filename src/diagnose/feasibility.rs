//! How a pod stands with the nodes, in one finding.

use itertools::Itertools;

use super::{Conflict, LikelyMistake, slips};
use crate::cluster::api::{Event, PersistentVolumeClaim, SchedulingClass, StorageClass};
use crate::cluster::{Cluster, Key, Kind, Str, near_miss};
use crate::fit::{Doubt, Fit, PreFilterFailure, Reason, Settings};
use crate::merge::Question;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Feasibility {
    /// With a request that was likely mistyped, and the number of nodes that would fit without the slip.
    Fits {
        slip: Option<(LikelyMistake, usize)>,
    },
    NoNodes,
    Rejected {
        constraint: usize,
        rejection: PreFilterFailure,
        hint: Option<ClaimHint>,
    },
    Conflict(Box<Conflict>),
    /// No node is known to fit, but on some no check fails.
    Unknown(Doubt),
}

/// More about something that the pod names, and that is missing or unbound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClaimHint {
    InOtherNamespace(Str),
    SimilarName(Str),
    /// It names no class: the default class if there is one, and those that could provision it.
    NoClass {
        default: Option<Str>,
        classes: Vec<Str>,
    },
    ClassMissing {
        class: Str,
        similar: Option<Str>,
    },
    NoProvisioner {
        class: Str,
    },
    /// With the provisioner's last error, if it gave one.
    NotProvisioned {
        provisioner: Str,
        error: Option<Str>,
    },
    /// It names this volume, but is not bound to it.
    AwaitsVolume(Str),
}

impl Feasibility {
    pub fn of(fit: &Fit, settings: &Settings, question: &Question) -> Self {
        let cluster = fit.cluster();
        if let Some(&(constraint, rejection)) = fit.pre_filter_failures().first() {
            let hint = hint(cluster, question.pod.namespace(), rejection);
            return Self::Rejected { constraint, rejection: rejection.clone(), hint };
        }
        if !fit.fitting().is_clear() {
            return Self::Fits { slip: without_slip(cluster, settings, question) };
        }
        if let Some(gap) = cluster.coverage_gap(Kind::Node, None) {
            return Self::Unknown(Doubt::Gap(gap));
        }
        if cluster.nodes().is_empty() {
            return Self::NoNodes;
        }
        let failed_checks = fit.overall().unknown.ones().flat_map(|node| fit.failed_checks(node));
        let doubt = failed_checks.into_iter().find_map(|failure| match failure.reason {
            Reason::Unknown(doubt) => Some(doubt),
            _ => None,
        });
        doubt
            .map(Self::Unknown)
            .or_else(|| Conflict::of(fit).map(|conflict| Self::Conflict(conflict.into())))
            .unwrap_or_else(|| Self::Unknown(Doubt::NotModelled("this mix of failures".into())))
    }

    /// The place of the constraint that stands in the way.
    pub fn blocker(&self) -> Option<usize> {
        match self {
            Self::Rejected { constraint, .. } => Some(*constraint),
            Self::Conflict(conflict) => Some(conflict.blocker),
            _ => None,
        }
    }
}

fn without_slip(
    cluster: &Cluster,
    settings: &Settings,
    question: &Question,
) -> Option<(LikelyMistake, usize)> {
    let slip = slips::in_requests(&question.pod).next()?;
    let LikelyMistake::Request { container, resource, meant, .. } = &slip else { return None };
    let corrected = question.pod.edited(|pod| {
        pod.spec.edit_containers(|slipped| {
            if slipped.name == *container {
                slipped.resources.requests.insert(resource.clone(), *meant);
            }
        });
    });
    let fit = Fit::new(cluster, settings, &Question { pod: corrected.into(), ..question.clone() });
    Some((slip, fit.fitting().count_ones(..)))
}

fn hint(cluster: &Cluster, namespace: &Str, rejection: &PreFilterFailure) -> Option<ClaimHint> {
    match rejection {
        PreFilterFailure::ClaimMissing(name) => {
            let elsewhere = cluster.all::<PersistentVolumeClaim>().find(|claim| claim.metadata.name == *name);
            let here =
                cluster.in_namespace::<PersistentVolumeClaim>(namespace).map(|claim| &claim.metadata.name);
            let similar = || near_miss::misspelt(name, here).cloned().map(ClaimHint::SimilarName);
            elsewhere
                .map(|claim| ClaimHint::InOtherNamespace(claim.metadata.namespace.clone()))
                .or_else(similar)
        }
        PreFilterFailure::ClassMissing(name) => {
            let classes = cluster.all::<SchedulingClass>().map(|class| &class.metadata.name);
            near_miss::misspelt(name, classes).cloned().map(ClaimHint::SimilarName)
        }
        PreFilterFailure::ClaimUnbound(name) => why_unbound(
            cluster,
            cluster.get::<PersistentVolumeClaim>(&Key::new(namespace.clone(), name.clone()))?,
        ),
        _ => None,
    }
}

fn why_unbound(cluster: &Cluster, claim: &PersistentVolumeClaim) -> Option<ClaimHint> {
    if !claim.spec.volume_name.is_empty() {
        return Some(ClaimHint::AwaitsVolume(claim.spec.volume_name.clone()));
    }
    if cluster.gap(Kind::StorageClass, None).is_some() {
        return None;
    }
    let (name, classes) = (claim.class_name(), cluster.all::<StorageClass>().collect_vec());
    let names = classes.iter().map(|class| &class.metadata.name);
    Some(match classes.iter().find(|class| class.metadata.name == name) {
        None if name.is_empty() => ClaimHint::NoClass {
            default: classes.iter().find(|class| class.is_default()).map(|class| class.metadata.name.clone()),
            classes: classes
                .iter()
                .filter(|class| class.provisions())
                .map(|class| class.metadata.name.clone())
                .collect(),
        },
        None => {
            ClaimHint::ClassMissing { class: name.into(), similar: near_miss::misspelt(name, names).cloned() }
        }
        Some(class) if !class.provisions() => ClaimHint::NoProvisioner { class: name.into() },
        Some(class) => {
            let events = cluster.events_about(Kind::PersistentVolumeClaim, &claim.key());
            let error = events.max_by_key(|event| Event::time(event)).map(|event| event.message.clone());
            ClaimHint::NotProvisioned { provisioner: class.provisioner.clone(), error }
        }
    })
}
