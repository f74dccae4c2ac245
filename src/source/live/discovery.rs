//! Which APIs a server has.

use serde::Deserialize;

use super::server::group_path;
use super::{RequestError, Server};
use crate::cluster::{Kind, Str};

/// The reply to `/apis`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub(super) struct Groups {
    groups: Vec<Group>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Group {
    name: Str,
    versions: Vec<GroupVersion>,
    preferred_version: GroupVersion,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct GroupVersion {
    group_version: Str,
}

#[derive(Deserialize)]
struct Resources {
    #[serde(default)]
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    name: Str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Served {
    Yes,
    No,
    /// Objects may exist, in a version that podfit does not read.
    InAnotherVersion,
}

impl Groups {
    /// A group's versions as `group/version`, the preferred one first.
    pub fn versions<'a>(&'a self, group: &'a str) -> impl Iterator<Item = &'a str> {
        let groups = self.groups.iter().filter(move |known| known.name == group);
        groups
            .flat_map(|group| std::iter::once(&group.preferred_version).chain(&group.versions))
            .map(|version| version.group_version.as_str())
    }

    pub fn lacks_group_of(&self, kind: Kind) -> bool {
        !kind.group().is_empty() && self.versions(kind.group()).next().is_none()
    }

    /// A list cannot tell: without rights, it is forbidden whether the API exists or not.
    pub async fn serves(&self, server: &Server, kind: Kind) -> Result<Served, RequestError> {
        if self.lacks_group_of(kind) {
            return Ok(Served::No);
        }
        if has_resource(server, &group_path(kind), kind).await? {
            return Ok(Served::Yes);
        }
        match self.versions(kind.group()).find(|version| *version != kind.api_version()) {
            Some(other) if has_resource(server, &format!("/apis/{other}"), kind).await? => {
                Ok(Served::InAnotherVersion)
            }
            _ => Ok(Served::No),
        }
    }
}

async fn has_resource(server: &Server, path: &str, kind: Kind) -> Result<bool, RequestError> {
    match server.json::<Resources>(path).await {
        Err(RequestError::NotFound(_)) => Ok(false),
        listed => Ok(listed?.resources.iter().any(|resource| resource.name == kind.plural())),
    }
}
