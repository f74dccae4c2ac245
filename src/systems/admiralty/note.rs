//! What is amiss on a pod's way, apart from where it is stuck.

use crate::cluster::{LabelSelector, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    Malformed {
        key: &'static str,
        problem: Str,
    },
    /// It matches the pod's own labels, and no delegate's.
    BlindSelector(LabelSelector),
    /// The flag takes the spec's constraints from the candidate, and the annotation from the proxy.
    ConstraintsLost,
    SeveralChaperons(Str),
    /// With whether the namespace has the webhook's label now, where that is known.
    NeverProxied(Option<bool>),
    /// An elected pod that does not exist yet.
    WillBeProxied,
    ChaperonGone,
    /// An attached name that none of the source's targets has.
    UnknownTarget(Str),
}
