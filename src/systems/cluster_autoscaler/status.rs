//! The autoscaler's status, which is the one ConfigMap that podfit reads, in both its forms.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::cluster::api::slim::{object, slim};
use crate::cluster::codec::{Expects, Input, Problem, Slim};
use crate::cluster::{Key, KindRow, Str, custom_kinds};

pub const PREFIX: &str = "cluster-autoscaler.kubernetes.io/";
pub const NAMESPACE: &str = "kube-system";
pub const NAME: &str = "cluster-autoscaler-status";
const LAST_UPDATED: &str = "cluster-autoscaler.kubernetes.io/last-updated";
const TEXT_FORM: &str = "Cluster-autoscaler status at";

custom_kinds! {
    pub const KINDS;
    StatusMap = KindRow::namespaced("", "ConfigMap", &["v1"], "configmaps").sole(NAMESPACE, NAME);
}

object! {
    pub struct StatusMap {
        pub data: Data,
    }
}

slim! {
    pub struct Data {
        pub status: Parsed,
    }

    pub struct Status {
        pub autoscaler_status: Str,
        pub cluster_wide: GroupStatus,
        pub node_groups: Vec<GroupStatus>,
    }

    pub struct GroupStatus {
        pub name: Str,
        pub health: GroupHealth,
        pub scale_up: Activity,
    }

    pub struct GroupHealth {
        pub status: Str,
        pub node_counts: NodeCounts,
        pub cloud_provider_target: i64,
        pub min_size: i64,
        pub max_size: i64,
    }

    pub struct NodeCounts {
        pub registered: Registered,
        pub long_unregistered: i64,
    }

    pub struct Registered {
        pub total: i64,
        pub ready: i64,
        pub not_started: i64,
    }

    pub struct Activity {
        pub status: Str,
        pub last_transition_time: Option<Timestamp>,
        pub backoff_info: Backoff,
    }

    pub struct Backoff {
        pub error_code: Str,
        pub error_message: Str,
    }
}

/// The text is parsed on arrival and not kept. `None` where it is in neither form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parsed(pub Option<Status>);

impl Slim for Parsed {
    const EXPECTS: Expects = Expects::Other("the autoscaler's status");

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        let document = match Value::read(input)? {
            Value::String(text) if text.trim_start().starts_with(TEXT_FORM) => {
                return Ok(Self(Some(of_text(&text))));
            }
            Value::String(text) if text.contains("autoscalerStatus") => {
                serde_saphyr::from_str(&text).unwrap_or_default()
            }
            document => document,
        };
        Ok(Self(document.is_object().then(|| serde_json::from_value(document).ok()).flatten()))
    }

    fn write(&self) -> Value {
        self.0.write()
    }
}

pub fn key() -> Key {
    Key::new(NAMESPACE, NAME)
}

impl StatusMap {
    pub fn updated(&self) -> Option<Timestamp> {
        go_time(self.metadata.annotations.get(LAST_UPDATED)?)
    }
}

impl GroupStatus {
    /// The nodes that it has asked for, and that have not started.
    pub fn owed(&self) -> usize {
        let NodeCounts { registered, long_unregistered } = &self.health.node_counts;
        let started = registered.total.saturating_sub(registered.not_started).max(registered.ready);
        usize::try_from(
            self.health.cloud_provider_target.saturating_sub(started).saturating_sub(*long_unregistered),
        )
        .unwrap_or(0)
    }

    /// How many more it may ask for.
    pub fn left(&self) -> usize {
        usize::try_from(self.health.max_size.saturating_sub(self.health.cloud_provider_target)).unwrap_or(0)
    }
}

/// `2026-12-15 09:59:54.418273645 +0000 UTC`.
fn go_time(text: &str) -> Option<Timestamp> {
    let mut words = text.split_whitespace();
    let moment = format!("{}T{}", words.next()?, words.next()?);
    let zoned = words.next().and_then(|offset| format!("{moment}{offset}").parse().ok());
    zoned.or_else(|| TimeZone::UTC.to_timestamp(moment.parse::<DateTime>().ok()?).ok())
}

/// The form before 1.30: padded lines such as `Health: Healthy (ready=1 … (minSize=1, maxSize=7))`.
fn of_text(text: &str) -> Status {
    let (mut status, mut section) = (Status { autoscaler_status: "Running".into(), ..Status::default() }, "");
    for (label, rest) in text.lines().filter_map(|line| line.trim().split_once(':')) {
        if label == "Name" {
            status.node_groups.push(GroupStatus { name: rest.trim().into(), ..GroupStatus::default() });
        }
        let group = status.node_groups.last_mut().unwrap_or(&mut status.cluster_wide);
        let word = || rest.split_whitespace().next().unwrap_or_default().into();
        let number = |name: &str| {
            let mut pairs = rest.split([' ', '(', ')', ',']).filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| *key == name).and_then(|(_, value)| value.parse().ok()).unwrap_or(0)
        };
        match label {
            "Health" => {
                let registered = Registered {
                    total: number("registered"),
                    ready: number("ready"),
                    not_started: number("notStarted"),
                };
                group.health = GroupHealth {
                    status: word(),
                    node_counts: NodeCounts { registered, long_unregistered: number("longUnregistered") },
                    cloud_provider_target: number("cloudProviderTarget"),
                    min_size: number("minSize"),
                    max_size: number("maxSize"),
                };
            }
            "ScaleUp" => group.scale_up.status = word(),
            "LastTransitionTime" if section == "ScaleUp" => {
                group.scale_up.last_transition_time = go_time(rest)
            }
            _ => {}
        }
        section = if label.starts_with("Last") { section } else { label };
    }
    status
}
