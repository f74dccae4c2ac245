//! Which APIs a server has, and in which version to read each kind.

use super::connect::Request;
use super::error::RequestError;
use super::server::Server;
use crate::cluster::api::slim::slim;
use crate::cluster::{Kind, Str};

/// One reply that names every resource, where the server or its proxy can give that.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";
const NOT_MODIFIED: u16 = 304;

slim! {
    /// The reply to `/apis`: `items` if it is aggregated, else `groups`.
    pub struct Apis {
        pub items: Vec<Group>,
        pub groups: Vec<Group>,
    }

    pub struct Group {
        pub name: Str,
        pub metadata: Named,
        /// The preferred one first.
        pub versions: Vec<GroupVersion>,
    }

    pub struct Named {
        pub name: Str,
    }

    pub struct GroupVersion {
        pub version: Str,
        pub freshness: Str,
        pub resources: Vec<Resource>,
    }

    pub struct Resource {
        pub resource: Str,
        pub name: Str,
    }
}

/// What the server said when it was last asked for its APIs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Discovery {
    pub was_asked: bool,
    /// `None` while it has never said.
    apis: Option<Apis>,
    tag: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Served {
    /// With this `apiVersion`.
    As(String),
    /// The server does not tell, so a list must.
    Perhaps,
    No,
    /// Objects may exist, in a version that podfit does not read.
    InAnotherVersion,
}

impl Discovery {
    pub async fn refreshed(&self, server: &Server) -> Result<Self, RequestError> {
        let request =
            Request { accept: AGGREGATED, unless_tagged: self.tag.as_deref(), ..Request::get("/apis") };
        let reply = match server.send(request).await {
            Err(RequestError::Refused { code: NOT_MODIFIED, .. }) => return Ok(self.clone()),
            reply => reply?,
        };
        let tag = reply.tag.clone();
        let apis = Some(reply.json::<Apis>().await?).filter(|apis| *apis != Apis::default());
        Ok(Self { was_asked: true, tag, apis })
    }

    /// A group's versions, the preferred one first.
    pub fn versions(&self, group: &str) -> &[GroupVersion] {
        let mut groups = self.apis.iter().flat_map(|apis| apis.items.iter().chain(&apis.groups));
        let found = groups.find(|known| known.name == group || known.metadata.name == group);
        found.map_or(&[], |known| &known.versions)
    }

    /// Whether a resource may come to the kind's group without showing here.
    pub fn is_silent_on(&self, kind: Kind) -> bool {
        self.apis.is_none()
            || self.versions(kind.group()).iter().any(|version| !version.names_its_resources())
    }

    /// A list cannot tell: without rights, it is forbidden whether the API exists or not.
    pub async fn serves(&self, server: &Server, kind: Kind) -> Result<Served, RequestError> {
        if kind.group().is_empty() {
            return Ok(Served::As(kind.api_version()));
        }
        if self.apis.is_none() {
            return Ok(Served::Perhaps);
        }
        let (readable, offered) = (kind.row().versions, self.versions(kind.group()));
        let is_readable = |offer: &GroupVersion| readable.contains(&offer.version.as_str());
        let by_preference =
            readable.iter().filter_map(|name| offered.iter().find(|offer| offer.version == *name));
        let offers: Vec<_> =
            by_preference.chain(offered.iter().filter(|offer| !is_readable(offer))).collect();
        for offer in offers {
            let api_version = format!("{}/{}", kind.group(), offer.version);
            let has_it = match offer.names_its_resources() {
                true => offer.has(kind),
                false => match server.json::<GroupVersion>(&format!("/apis/{api_version}")).await {
                    Err(RequestError::NotFound(_)) => false,
                    Err(RequestError::Forbidden(_)) => return Ok(Served::Perhaps),
                    listed => listed?.has(kind),
                },
            };
            if has_it {
                return Ok(if is_readable(offer) {
                    Served::As(api_version)
                } else {
                    Served::InAnotherVersion
                });
            }
        }
        Ok(Served::No)
    }
}

impl GroupVersion {
    fn names_its_resources(&self) -> bool {
        self.freshness == "Current"
    }

    fn has(&self, kind: Kind) -> bool {
        self.resources.iter().any(|listed| listed.resource == kind.plural() || listed.name == kind.plural())
    }
}
