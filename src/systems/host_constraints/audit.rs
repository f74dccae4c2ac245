//! Running pods whose tree does not hold where they run, and pods on exclusive nodes that never asked for one.

use std::slice;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::check::{constraint_of, is_host_constraint, tree_of};
use super::tree::{Constraint, EXCLUSIVE_LABEL, FailedStep, Invalid};
use super::words;
use crate::audit::{Description, Extension, PodFilter, SystemAudit, SystemViolation, Urgency, running};
use crate::cluster::api::SchedulingClass;
use crate::cluster::{Cluster, Key, Member, Pod, Str};
use crate::fit::{Prepared, Settings};
use crate::merge::{Origin, Question, Sourced};
use crate::words::violation::broken_rule;

const CONSEQUENCE: &str = "kube-scheduler does not enforce host constraints or exclusive hosts.";

pub struct Auditor;

impl Extension for Auditor {
    fn audit(&self, cluster: &Cluster, settings: &Settings, wanted: PodFilter) -> SystemAudit {
        let exclusive = cluster.nodes().topology(EXCLUSIVE_LABEL);
        let of_replicas = |members: &[Member]| -> Vec<SystemViolation> {
            let running = running(cluster, members);
            let Some(pod) = running.clone().next().map(|first| &first.pod) else { return Vec::new() };
            let sourced = constraint_of(cluster, settings, pod, &Origin::Pod);
            if (sourced.is_none() && exclusive.is_empty())
                || has_unseen_class(cluster, settings, pod)
                || !wanted(pod)
            {
                return Vec::new();
            }
            let found = |member: &Member, description| SystemViolation {
                node: member.node,
                urgency: Urgency::default(),
                description,
            };
            match sourced.and_then(|sourced| Some((tree_of(&sourced.constraint)?, sourced))) {
                Some((tree, sourced)) => {
                    let rules =
                        Prepared::only(cluster, settings, &Question::new(pod.clone()), is_host_constraint);
                    let failing = running.filter(|member| {
                        rules.fits_with(member.node, &[], slice::from_ref(&member.pod)) == Some(false)
                    });
                    failing.map(|member| found(member, broken(cluster, member, &sourced, &tree))).collect()
                }
                // Like Peloton's own agents, DaemonSet and static pods belong on every node.
                None if pod.is_tied_to_node() => Vec::new(),
                None => {
                    let reserved = running.filter_map(|member| {
                        Some((member, exclusive.value(exclusive.domain_of(member.node)?)))
                    });
                    reserved.map(|(member, value)| found(member, uninvited(&member.pod, value))).collect()
                }
            }
        };
        let cohorts = cluster.cohorts().collect_vec();
        let violations = cohorts.par_iter().flat_map_iter(|cohort| of_replicas(cohort.members)).collect();
        SystemAudit { violations, ..SystemAudit::default() }
    }
}

/// Such a class may bring a tree. The audit of placement reports the gap.
fn has_unseen_class(cluster: &Cluster, settings: &Settings, pod: &Pod) -> bool {
    pod.class_name().is_some_and(|name| {
        settings.profile(pod.scheduler_name()).defaults.reads_classes
            && cluster.find::<SchedulingClass>(&Key::global(name.clone())).is_err()
    })
}

fn broken(
    cluster: &Cluster,
    Member { node, pod }: &Member,
    sourced: &Sourced,
    tree: &Result<Constraint, Invalid>,
) -> Description {
    let described =
        |detail| Description::of_pod("host-constraint", pod, broken_rule(sourced), detail, CONSEQUENCE);
    let host = &cluster.nodes()[*node];
    match tree
        .as_ref()
        .map(|tree| tree.judge(&host.node, host.pods.iter().filter(|other| !Arc::ptr_eq(other, pod))))
    {
        Err(invalid) => described(words::invalid(invalid)),
        Ok(judgement) => match &judgement.refusal {
            Some(FailedStep::Exclusive(value)) => uninvited(pod, value),
            _ => Description { evidence: words::tree(&judgement), ..described(words::refusal(&judgement)) },
        },
    }
}

fn uninvited(pod: &Pod, value: &Str) -> Description {
    let rule = format!("{EXCLUSIVE_LABEL}={value}");
    Description::of_pod("exclusive-host", pod, rule, words::exclusive(value), CONSEQUENCE).in_one_line()
}
