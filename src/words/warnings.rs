//! Warnings as sentences.

use super::{gap, list, sourced};
use crate::cluster::{CPU, Quantity, Release};
use crate::diagnose::{LikelyMistake, Warning};
use crate::merge::{Note, Sourced};

pub fn warning(warning: &Warning) -> String {
    match warning {
        Warning::Merge(remark) => note(remark),
        Warning::LikelyMistake(mistake) => format!("Likely a slip: {}.", slip(mistake)),

        Warning::UnknownScheduler(name) => format!(
            "podfit does not know the scheduler {name}, and judges by kube-scheduler's defaults. If it is a kube-scheduler, give --scheduler-config."
        ),
        Warning::UnmodelledScores(names) => format!("The ranking leaves out {}, which podfit does not model.", list(names, 3)),
        Warning::NoneInDump(kind) => format!(
            "The dump holds no {0} at all, so this may only be missing from the dump: add `kubectl get {0} -A -o json`.",
            kind.plural()
        ),
        Warning::TakenForNone(kinds) => format!(
            "The answer takes it that there are no {}, as the dump holds none. `podfit record` saves every kind that counts.",
            super::alternatives(kinds.iter().map(|kind| kind.plural()), 6)
        ),
        Warning::DumpSeemsPartial => {
            "The dump seems to hold only some of the cluster's pods, so a node that fits here may be full.".into()
        }
        Warning::Unreadable(damage) => {
            format!("{} {} could not be read, so what depends on it is unknown: {}", damage.kind, damage.key, damage.problem)
        }
        Warning::FitsNotReady(nodes) => format!("It fits {}, but the kubelet there is not ready, so it would not start.", list(nodes, 3)),
        Warning::SchedulerGivesOtherReasons => {
            "The scheduler's last message gives other reasons. It may be minutes old, or the scheduler may be set up otherwise (--scheduler-config).".into()
        }
        Warning::Pinned => "It sets nodeName, so no scheduler looks at it: the kubelet checks only resources, ports, node affinity and NoExecute taints.".into(),
        Warning::UnknownRelease(release) => format!(
            "podfit knows the rules of Kubernetes {} to {}, and those of {release} may differ.",
            Release::OLDEST, Release::NEWEST
        ),
        Warning::Dropped(field, release) => format!(
            "Kubernetes {release} drops {field} from a new pod unless its feature gate is on, so the answer leaves that out."
        ),
        Warning::AwaitsDevices { claim, condition } => format!(
            "The devices of claim {claim} are allocated, but the pod is not bound until their driver reports {condition}."
        ),
        Warning::Unseen(unseen) => format!("The answer leaves out {}: {}.", unseen.kind.plural(), gap(unseen)),
        Warning::NamespaceMissing(name) => format!("The namespace {name} does not exist yet."),
    }
}

/// So that a mistyped name does not read as an all-clear.
pub fn no_pods_in(namespace: &str) -> String {
    format!("The namespace {namespace} has no pods at all: check its name.")
}

fn bytes(quantity: Quantity) -> String {
    format!("{} bytes", quantity.as_f64())
}

/// A clause.
pub(super) fn slip(slip: &LikelyMistake) -> String {
    match slip {
        LikelyMistake::Request { container, resource, written, meant } if resource == CPU => {
            format!(
                "container {container} requests CPU {written}, which means {} cores, not {meant}",
                written.units()
            )
        }
        LikelyMistake::Request { container, resource, written, meant } => {
            format!(
                "container {container} requests {resource} {written}, which means {}, not {meant}",
                bytes(*written)
            )
        }
        LikelyMistake::SpreadSelectsOthers(key) => {
            format!("its spread over {key} does not count the pod itself, so it does not spread its replicas")
        }
        LikelyMistake::IdleTopologyKey { key, likely } => {
            let likely = likely.as_ref().map(|likely| format!(" (nodes have {likely})")).unwrap_or_default();
            format!("no node has the label {key}{likely}, so its anti-affinity keeps nothing apart")
        }
    }
}

fn note(note: &Note) -> String {
    match note {
        Note::SelectorOverridden { class, key, own, theirs } => format!(
            "Class {class} overrides the pod's {key}={own} with {key}={theirs}. The kubelet goes by the pod's own selector, and will refuse it on any node that the scheduler picks."
        ),
        Note::Contradiction(all) => {
            let from = |rule: &Sourced| format!("{} ({})", sourced(rule), rule.origin);
            let together = if all.len() > 1 { " at once" } else { "" };
            format!("No node can ever satisfy {}{together}.", list(all.iter().map(from), 4))
        }
        Note::LineageMissing { class, missing } if missing.is_empty() => {
            format!(
                "A rule of class {class} has no selector and the default selector is turned off, so it matches no pod."
            )
        }
        Note::LineageMissing { class, missing } => format!(
            "A rule of class {class} has no selector and the pod lacks the lineage label {}, so its selector stays empty and matches no pod.",
            list(missing, 3)
        ),
        Note::ClassIgnored { class, scheduler } => format!(
            "The steps of class {class} are off: {scheduler} ignores classes. Set schedulerName to cozystack-scheduler to use it."
        ),
        Note::ClassOnlyLabelled { class, on_namespace } => format!(
            "A label on the {} names class {class}, but the scheduler reads only the pod's annotation scheduler.cozystack.io/scheduling-class.",
            if *on_namespace { "namespace" } else { "pod" }
        ),
        Note::IgnoredField(field) => format!("cozystack-scheduler ignores {field} here."),
        Note::InvalidRequirement { requirement, preferred: false } => {
            format!("`{requirement}` is invalid, so its term matches no node.")
        }
        Note::InvalidRequirement { requirement, .. } => {
            format!(
                "The preference `{requirement}` is invalid: when several nodes fit, the scheduler fails on it and leaves the pod pending."
            )
        }
        Note::DefaultSpreadUnknown(unseen) => {
            format!("The ranking may lack the default spread: {}.", gap(unseen))
        }
    }
}
