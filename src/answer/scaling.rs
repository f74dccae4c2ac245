//! An autoscaler's word on a pod that fits no node.

use jiff::Timestamp;

use crate::cluster::api::Event;
use crate::cluster::{Kind, Str};
use crate::diagnose::{Cause, Explanation, latest_event};

/// What the cluster autoscaler or Karpenter last said about a pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scaling {
    pub is_karpenter: bool,
    pub is_adding: bool,
    pub message: Str,
    pub at: Option<Timestamp>,
}

impl Scaling {
    pub(super) fn of(explanation: &Explanation) -> Option<Self> {
        let (cluster, pod) = (explanation.fit().cluster(), &explanation.pod);
        if explanation.draft.is_some()
            || explanation.cause != Cause::Placement
            || !explanation.fit().fitting().is_clear()
        {
            return None;
        }
        let is_scaling =
            |event: &Event| event.reason.ends_with("ScaleUp") || event.reporter().contains("karpenter");
        let event = latest_event(cluster, Kind::Pod, &pod.key(), &pod.uid, is_scaling)?;
        Some(Self {
            is_karpenter: !event.reason.ends_with("ScaleUp"),
            is_adding: matches!(event.reason.as_str(), "TriggeredScaleUp" | "Nominated"),
            message: event.message.clone(),
            at: event.time(),
        })
    }
}
