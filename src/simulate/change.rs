//! The changes that can be tried, and how each is written.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::capacity::MOST_REPLICAS;
use super::twin::Twin;
use crate::cluster::api::{Taint, TaintEffect};
use crate::cluster::{Cluster, Host, Key, Kind, Labels, Object, Str, is_label_key, is_label_value};

/// The kinds that can be scaled, with kubectl's short names.
pub const SCALABLE: [(Kind, &str); 5] = [
    (Kind::Deployment, "deploy"),
    (Kind::StatefulSet, "sts"),
    (Kind::ReplicaSet, "rs"),
    (Kind::ReplicationController, "rc"),
    (Kind::Rollout, "rollout"),
];
const ROLLING: [(Kind, &str); 4] = [
    (Kind::Deployment, "deploy"),
    (Kind::StatefulSet, "sts"),
    (Kind::DaemonSet, "ds"),
    (Kind::Rollout, "rollout"),
];
/// One change adds no more nodes than a cluster is built for.
const MOST_NEW_NODES: usize = 5_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pick {
    Node(Str),
    Labelled(Labels),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// Cordoned and emptied.
    Drain,
    /// Unreachable, but still listed, so that they still count for topology spread.
    Outage,
    Removal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Depart(Departure, Pick),
    AddNodes {
        like: Pick,
        count: usize,
    },
    /// Without a value, the label is removed.
    Label {
        nodes: Pick,
        key: Str,
        value: Option<Str>,
    },
    Taint {
        nodes: Pick,
        taint: Taint,
    },
    /// An unset effect stands for every effect.
    Untaint {
        nodes: Pick,
        key: Str,
        effect: TaintEffect,
    },
    /// Without a namespace, the workload is the only one of its name.
    Scale {
        kind: Kind,
        workload: Key,
        replicas: usize,
    },
    /// Replaces the nodes one by one, with `surge` new ones made ahead.
    Roll {
        nodes: Pick,
        surge: usize,
    },
    /// Sets off a rolling update that changes nothing.
    Restart {
        kind: Kind,
        workload: Key,
    },
    /// Deletes all its ready pods at once.
    DeletePods {
        kind: Kind,
        workload: Key,
    },
    Fix(Deed),
    /// `from` names the file.
    Apply {
        from: Str,
        objects: Vec<Object>,
        /// The file's other objects that may make pods, each as `Kind name`.
        unplayed: Vec<Str>,
    },
}

/// What a fix does, for a layer that knows no fixes.
#[derive(Clone)]
pub struct Deed {
    pub summary: Str,
    pub make: Arc<dyn Fn(&mut Twin) + Send + Sync>,
}

impl fmt::Debug for Deed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(out)
    }
}

impl PartialEq for Deed {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.make, &other.make)
    }
}

impl Eq for Deed {}

/// Each parser's error is the whole message.
impl Change {
    /// `NODES` or `NODES=COUNT`. A label whose value is a number needs the count.
    pub fn adding(text: &str) -> Result<Self, String> {
        let is_number =
            |count: &str| count.trim().trim_start_matches('-').chars().all(|letter| letter.is_ascii_digit());
        let (like, count) =
            text.rsplit_once(['=', ':']).filter(|(_, count)| is_number(count)).unwrap_or((text, "1"));
        match count.trim().parse() {
            Ok(count @ 1..=MOST_NEW_NODES) => Ok(Self::AddNodes { like: like.parse()?, count }),
            _ => Err(format!("write NODE=COUNT or KEY=VALUE=COUNT, with a count from 1 to {MOST_NEW_NODES}")),
        }
    }

    /// `[NAMESPACE/]KIND/NAME=REPLICAS`.
    pub fn scaling(text: &str) -> Result<Self, String> {
        let form = || {
            format!(
                "write [NAMESPACE/]KIND/NAME=REPLICAS, such as deploy/web=10, with deploy, sts or rs and at most {MOST_REPLICAS} replicas"
            )
        };
        let (workload, replicas) = text.trim().split_once(['=', ' ']).ok_or_else(form)?;
        match (named_workload(workload, &SCALABLE), replicas.trim().parse()) {
            (Some((kind, workload)), Ok(replicas @ ..=MOST_REPLICAS)) => {
                Ok(Self::Scale { kind, workload, replicas })
            }
            _ => Err(form()),
        }
    }

    /// `[NAMESPACE/]KIND/NAME`.
    pub fn restarting(text: &str) -> Result<Self, String> {
        let (kind, workload) = named_workload(text.trim(), &ROLLING)
            .ok_or("write [NAMESPACE/]KIND/NAME, such as deploy/web, with deploy, sts or ds")?;
        Ok(Self::Restart { kind, workload })
    }

    /// `[NAMESPACE/]KIND/NAME`.
    pub fn deleting_pods(text: &str) -> Result<Self, String> {
        let (kind, workload) = named_workload(text.trim(), &SCALABLE)
            .ok_or("write [NAMESPACE/]KIND/NAME, such as deploy/web, with deploy, sts or rs")?;
        Ok(Self::DeletePods { kind, workload })
    }

    /// Puts a workload that names no namespace in this one.
    pub fn or_in_namespace(mut self, namespace: &Str) -> Self {
        if let Self::Scale { workload, .. }
        | Self::Restart { workload, .. }
        | Self::DeletePods { workload, .. } = &mut self
            && workload.namespace.is_empty()
        {
            workload.namespace = namespace.clone();
        }
        self
    }

    /// `NODES:KEY=VALUE`, or `NODES:KEY-` to remove it.
    pub fn labelling(text: &str) -> Result<Self, String> {
        const FORM: &str = "write NODE:KEY=VALUE, or NODE:KEY- to remove a label";
        let (nodes, label) = split_off_nodes(text).ok_or(FORM)?;
        let (key, value) = match label.split_once('=') {
            Some((key, value)) => (key, Some(value)),
            None => (label.strip_suffix('-').ok_or(FORM)?, None),
        };
        check(key, value.unwrap_or_default())?;
        Ok(Self::Label { nodes: nodes.parse()?, key: key.into(), value: value.map(Str::from) })
    }

    /// `NODES:KEY[=VALUE]:EFFECT`, or `NODES:KEY[:EFFECT]-` to remove it.
    pub fn tainting(text: &str) -> Result<Self, String> {
        const FORM: &str = "write NODE:KEY=VALUE:EFFECT, or NODE:KEY- to remove a taint; \
                            the effects are NoSchedule, PreferNoSchedule and NoExecute";
        let (nodes, taint) = split_off_nodes(text).ok_or(FORM)?;
        let (taint, removes) = taint.strip_suffix('-').map_or((taint, false), |taint| (taint, true));
        let (pair, effect) = taint.split_once(':').unwrap_or((taint, ""));
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        check(key, value)?;
        let (nodes, key, value) = (nodes.parse()?, key.into(), value.into());
        match (TaintEffect::from(Str::from(effect)), removes) {
            (TaintEffect::Other(_), _) | (TaintEffect::Unset, false) => Err(FORM.into()),
            (effect, true) => Ok(Self::Untaint { nodes, key, effect }),
            (effect, false) => {
                Ok(Self::Taint { nodes, taint: Taint { key, value, effect, time_added: None } })
            }
        }
    }
}

fn named_workload(text: &str, kinds: &[(Kind, &str)]) -> Option<(Kind, Key)> {
    let (rest, name) = text.rsplit_once('/')?;
    let (namespace, kind) = rest.split_once('/').unwrap_or(("", rest));
    let is_meant = |(known, short): &&(Kind, &str)| {
        [known.name(), known.plural(), short].iter().any(|word| word.eq_ignore_ascii_case(kind))
    };
    Some((kinds.iter().find(is_meant)?.0, Key::new(namespace, name)))
}

/// A space serves as well as the colon, as it does for kubectl.
fn split_off_nodes(text: &str) -> Option<(&str, &str)> {
    text.trim().split_once([':', ' ']).map(|(nodes, rest)| (nodes, rest.trim()))
}

fn check(key: &str, value: &str) -> Result<(), String> {
    match (is_label_key(key), is_label_value(value)) {
        (true, true) => Ok(()),
        (false, _) => Err(format!("{key:?} is not a valid label key")),
        (_, false) => Err(format!("{value:?} is not a valid label value")),
    }
}

impl Pick {
    /// `KEY=VALUE[,KEY=VALUE...]`.
    pub fn labelled(text: &str) -> Result<Self, String> {
        let pair = |pair: &str| {
            let (key, value) =
                pair.trim().split_once('=').ok_or("write KEY=VALUE, with commas between several")?;
            let value = value.strip_prefix('=').unwrap_or(value);
            check(key, value).map(|()| (Str::from(key), Str::from(value)))
        };
        text.split(',').map(pair).collect::<Result<_, _>>().map(Self::Labelled)
    }

    pub(super) fn hosts<'a>(&self, cluster: &'a Cluster) -> Vec<&'a Host> {
        let nodes = cluster.nodes();
        match self {
            Self::Node(name) => Vec::from_iter(nodes.find_as_typed(name)),
            Self::Labelled(labels) => nodes.sorted(&nodes.filter(|host| host.labels().includes(labels))),
        }
    }
}

/// A node's name, also after `node/`, or labels.
impl std::str::FromStr for Pick {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().strip_prefix("node/").unwrap_or(text.trim());
        if text.contains('=') { Self::labelled(text) } else { Ok(Self::Node(name.into())) }
    }
}

impl fmt::Display for Pick {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Node(name) => out.write_str(name),
            Self::Labelled(labels) => out.write_str(&labels.pairs().join(",")),
        }
    }
}
