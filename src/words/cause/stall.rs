//! Why a pod that has a node is not ready on it.

use crate::cluster::api::Terminated;
use crate::cluster::{MEMORY, Pod};
use crate::diagnose::Stall;
use crate::words::list;
use crate::words::text::sentence;

/// `who` is `It`, or the pod's name.
pub fn stall(stall: &Stall, pod: &Pod, who: &str) -> String {
    let node = pod.node.as_deref().unwrap_or_default();
    let quoted =
        |message: &str| if message.is_empty() { ".".into() } else { format!(": {}", sentence(message)) };
    let placed = format!("{who} is placed on {node}");
    match stall {
        Stall::NodeGone => format!("{who} is bound to {node}, which does not exist."),
        Stall::NodeDown(ready) => {
            let why = quoted(ready.as_ref().map_or("", |ready| &ready.message));
            match pod.is_terminating() {
                true => format!(
                    "{who} stays Terminating on {node}, which is down and cannot confirm its end{why}"
                ),
                false => format!("{placed}, but that node is not ready{why}"),
            }
        }
        Stall::Terminating => match &pod.template().finalizers[..] {
            [] => format!(
                "{who} stays Terminating past its grace period: the kubelet on {node} does not confirm its end."
            ),
            finalizers => format!(
                "{who} stays Terminating past its grace period, held by the finalizer {}.",
                list(finalizers, 3)
            ),
        },
        Stall::Container { image, reason, message, .. } if reason.contains("Image") => {
            format!("{placed}, but cannot pull the image {image} ({reason}){}", quoted(message))
        }
        Stall::Container { name, reason, last: Some(last), .. } if stall.is_a_crash() => {
            let state =
                if reason.is_empty() { "has crashed".into() } else { format!("keeps crashing ({reason})") };
            format!("{placed}, but container {name} {state}: {}.", last_end(last, pod, name))
        }
        Stall::Container { name, reason, message, .. } => {
            format!("{placed}, but container {name} does not run ({reason}){}", quoted(message))
        }
        Stall::ClaimUnbound(claim) => format!(
            "{placed}, but its claim {claim} has no volume: nodeName goes past the scheduler, which is what sets off late binding."
        ),
        Stall::VolumeInUse { claim, holder } => format!(
            "{placed}, but its claim {claim} is ReadWriteOnce, and {} holds it on {}.",
            holder.name,
            holder.node.as_deref().unwrap_or_default()
        ),
        Stall::Setup { reason, message } => {
            let what = match reason.as_str() {
                "FailedMount" => "a volume cannot be mounted",
                "FailedAttachVolume" => "a volume cannot be attached",
                "FailedMapVolume" => "a block volume cannot be mapped",
                _ => "it cannot be set up",
            };
            format!("{placed}, but {what} ({reason}){}", quoted(message))
        }
        Stall::SidecarRuns(name) => format!(
            "{who} ended its work on {node} over 10 minutes ago, but container {name} runs on, so the pod never completes."
        ),
        Stall::NotReady { probe: Some(probe), .. } => {
            format!("{who} runs on {node}, but is not ready{}", quoted(probe))
        }
        Stall::NotReady { is_lasting: true, .. } => {
            format!(
                "{who} runs on {node}, but has not been ready for over 10 minutes: a readiness probe or gate fails."
            )
        }
        Stall::NotReady { .. } => {
            format!("{who} runs on {node}, and is not ready yet; no error is reported.")
        }
        Stall::Starting { is_lasting: true } => {
            format!("{placed} and has not started in over 10 minutes; no error is reported.")
        }
        Stall::Starting { .. } => format!("{placed} and has not started yet; no error is reported."),
    }
}

fn last_end(Terminated { reason, exit_code }: &Terminated, pod: &Pod, container: &str) -> String {
    let limit = pod
        .spec()
        .all_containers()
        .find(|found| found.name == container)
        .and_then(|found| found.resources.limits.get(MEMORY));
    match (reason.as_str(), limit) {
        ("OOMKilled", Some(limit)) => format!("it was OOMKilled, with a memory limit of {limit}"),
        ("OOMKilled", None) => "it was OOMKilled, and has no memory limit".into(),
        ("" | "Error" | "Completed", _) => format!("it last exited with code {exit_code}"),
        _ => format!("it last ended with {reason}, exit code {exit_code}"),
    }
}
