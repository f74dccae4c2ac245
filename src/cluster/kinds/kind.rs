//! What a kind's row tells, and how a kind is found by its names.

use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{DEVICE_VERSIONS, Kind, Object, ObjectSlot};
use crate::cluster::codec::{self, Misread};

impl Kind {
    pub const WORKLOADS: [Self; 8] = [
        Self::Deployment,
        Self::ReplicaSet,
        Self::StatefulSet,
        Self::DaemonSet,
        Self::Job,
        Self::CronJob,
        Self::Rollout,
        Self::ReplicationController,
    ];

    /// The stock kinds, then those of the outside systems.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        static ALL: LazyLock<Vec<Kind>> =
            LazyLock::new(|| Kind::STOCK.iter().copied().chain(crate::installed::kinds()).collect());
        ALL.iter().copied()
    }

    /// The kind that a document names. Another group's kind of the same name, such as Knative's
    /// `Service`, is not ours. Without an `apiVersion`, the name must be stock or have one bearer.
    pub fn find(api_version: &str, name: &str) -> Option<Self> {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        Self::find_among(Self::all(), Some(group).filter(|_| !api_version.is_empty()), name)
    }

    pub(super) fn find_among(
        kinds: impl Iterator<Item = Self>,
        group: Option<&str>,
        name: &str,
    ) -> Option<Self> {
        let mut named =
            kinds.filter(|kind| kind.name() == name && group.is_none_or(|group| kind.group() == group));
        named.next().filter(|first| first.stock_index().is_some() || named.next().is_none())
    }

    /// Such as `Deployment.apps`, and `Pod` in the core group.
    pub fn qualified_name(self) -> String {
        [self.name(), self.group()].iter().filter(|part| !part.is_empty()).join(".")
    }

    /// Reads [`Self::qualified_name`], or a bare name as [`Self::find`] does.
    pub fn from_qualified_name(text: &str) -> Option<Self> {
        let (name, group) = text.split_once('.').map_or((text, None), |(name, group)| (name, Some(group)));
        Self::find_among(Self::all(), group, name)
    }

    /// Whether kubectl takes this for the kind: `deploy`, `Deployment` or `deployments.apps`.
    pub fn is_called(self, text: &str) -> bool {
        let (name, rest) = text.split_once('.').unwrap_or((text, ""));
        let row = self.row();
        let group = row.versions.iter().find_map(|version| rest.strip_prefix(version)?.strip_prefix('.'));
        row.group.starts_with(group.unwrap_or(rest))
            && [row.name, row.plural]
                .iter()
                .chain(row.short_names)
                .any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn slot(self) -> ObjectSlot {
        ObjectSlot { decoder: self.decoder(), object: None }
    }

    /// Reads one object of this kind, skipping the fields that placement does not need.
    pub fn decode<'de, D: Deserializer<'de>>(self, from: D) -> Result<Object, Misread<D::Error>> {
        let mut slot = self.slot();
        codec::fill(&mut slot, from)?;
        slot.object.ok_or_else(Misread::empty)
    }

    pub fn decode_json(self, text: &str) -> Result<Object, Misread<serde_json::Error>> {
        self.decode(&mut serde_json::Deserializer::from_str(text))
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn group(self) -> &'static str {
        self.row().group
    }

    /// Each version that podfit reads, as an `apiVersion`, the preferred one first.
    pub fn api_versions(self) -> impl Iterator<Item = String> {
        let slash = if self.group().is_empty() { "" } else { "/" };
        self.row().versions.iter().map(move |version| format!("{}{slash}{version}", self.group()))
    }

    /// Whether a dump's object in this version is read right. Stock kinds but devices had the same
    /// fields as betas.
    pub fn is_readable_as(self, api_version: &str) -> bool {
        let is_settled = self.stock_index().is_some() && self.row().versions != DEVICE_VERSIONS;
        is_settled || api_version.is_empty() || self.api_versions().any(|known| known == api_version)
    }

    pub fn api_version(self) -> String {
        self.api_versions().next().unwrap_or_default()
    }

    pub fn plural(self) -> &'static str {
        self.row().plural
    }

    pub fn makes_pods(self) -> bool {
        Self::WORKLOADS.contains(&self)
    }

    pub fn is_namespaced(self) -> bool {
        self.row().is_namespaced
    }

    /// The command that writes a usable snapshot on any cluster.
    pub fn dump_command() -> String {
        const LONG: usize = 10;
        let rows = Self::all().map(Self::row).filter(|row| row.is_in_dump_command);
        let mut names = rows
            .map(|row| row.short_names.first().filter(|_| row.plural.len() > LONG).unwrap_or(&row.plural));
        format!("kubectl get {} -A -o json > cluster.json", names.join(","))
    }
}

/// Reports name a kind as a manifest does.
impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let name = String::deserialize(from)?;
        Self::from_qualified_name(&name)
            .ok_or_else(|| serde::de::Error::custom(format!("unknown kind {name}")))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
