//! Why a workload lacks a pod at the end of a play.

use std::sync::Arc;

use itertools::Itertools;

use crate::cluster::{Cluster, Pod};
use crate::diagnose::{Explanation, Stall};
use crate::fit::Settings;
use crate::simulate::Holdup;
use crate::words::cause::{cause, refusal, stall, workload_refusal};
use crate::words::scaling::why_no_new_node;
use crate::words::text::sentence;

/// `cluster` is the twin's at the end. A pod without a node is checked on all of its nodes.
pub fn holdup(holdup: &Holdup, cluster: &Cluster, settings: &Settings) -> String {
    match holdup {
        Holdup::NoNode(pod) | Holdup::Unknown(pod) => {
            let own = cause(&Explanation::of_pod(cluster, settings, pod, &[]));
            [Some(own), why_no_new_node(cluster, settings, pod)].into_iter().flatten().join(" ")
        }
        other => in_brief(other, cluster),
    }
}

/// Without evaluating a pod.
pub(super) fn in_brief(holdup: &Holdup, cluster: &Cluster) -> String {
    let node = |pod: &Arc<Pod>| pod.node.clone().unwrap_or_default();
    match holdup {
        Holdup::NoNode(_) => "No node fits.".into(),
        Holdup::Unknown(_) => "No node is known to fit, and a check has no answer.".into(),
        Holdup::Refused(error) => format!("The API server refuses its pod: {}.", refusal(error)),
        Holdup::NotApplied(refusal) => workload_refusal(refusal),
        Holdup::StillRefused(message) => format!("Its controller cannot create pods: {}", sentence(message)),
        Holdup::DeadNode(pod) if pod.is_terminating() => format!(
            "{} stays Terminating on {}, which is down, and is not replaced until that node is marked out of service or deleted.",
            pod.name,
            node(pod)
        ),
        Holdup::DeadNode(pod) => {
            format!("{} stays on {}, which is down: no taint evicts it.", pod.name, node(pod))
        }
        Holdup::Terminating(pod) => stall(&Stall::Terminating, pod, &pod.name),
        Holdup::Failing(pod) => match Stall::of(cluster, pod) {
            Some(found) => stall(&found, pod, &pod.name),
            None => format!(
                "The kubelet on {} refuses {}, whose own selector rules that node out.",
                node(pod),
                pod.name
            ),
        },
        Holdup::VolumeInUse(holder) => {
            format!("It needs a ReadWriteOnce volume that {} holds on {}.", holder.name, node(holder))
        }
        Holdup::EarlierOrdinal(name) => {
            format!("Its StatefulSet makes no later pod while {name} is not ready.")
        }
        Holdup::Queued(why) => why.to_string(),
        Holdup::JobFailed => "The Job fails: the pods that it loses use up its backoffLimit.".into(),
        Holdup::Paused => "It is paused, so its controller does not roll it.".into(),
        Holdup::NoController => "It has no owner, so nothing recreates it.".into(),
    }
}
