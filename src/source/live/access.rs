//! Lists as much of a kind as the server has and the user may read.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::try_join_all;
use futures::{StreamExt, stream};
use tokio::time::sleep;

use super::discovery::{Groups, Served};
use super::follow::{Discovered, HEARTBEAT, LISTS_AT_ONCE, RIGHTS_RECHECK, Shared};
use super::list::{Listing, Progress, Scope};
use super::{News, RequestError};
use crate::cluster::{Coverage, Kind, Str};

const NAMESPACES_TRIED: usize = 200;

type Lists = (Coverage, Vec<(Scope, Listing)>);

impl Shared {
    async fn groups(&self) -> Option<Groups> {
        self.discovered.subscribe().wait_for(|discovered| discovered.asked).await.ok()?.groups.clone()
    }

    pub async fn list(&self, kind: Kind) -> Result<Lists, RequestError> {
        if !kind.group().is_empty() && self.groups().await.is_some_and(|groups| groups.lacks_group_of(kind)) {
            return Ok((Coverage::NotServed, Vec::new()));
        }
        let _turn = match kind {
            Kind::Pod | Kind::Node => None,
            _ => self.lists.acquire().await.ok(),
        };
        let is_forbidden = match self.list_scope(Scope { kind, namespace: None }).await {
            Ok(list) => return Ok((Coverage::Complete, vec![list])),
            Err(RequestError::Forbidden(_)) => true,
            Err(RequestError::NotFound(_)) if !kind.group().is_empty() => false,
            Err(error) => return Err(error),
        };
        match self.served(kind).await? {
            Served::Yes if is_forbidden => self.list_by_namespace(kind).await,
            Served::Yes | Served::No => Ok((Coverage::NotServed, Vec::new())),
            Served::InAnotherVersion => Ok((Coverage::Failed, Vec::new())),
        }
    }

    async fn served(&self, kind: Kind) -> Result<Served, RequestError> {
        match self.groups().await {
            Some(groups) if !kind.group().is_empty() => match groups.serves(&self.server, kind).await {
                Err(RequestError::Forbidden(_)) => Ok(Served::Yes),
                served => served,
            },
            _ => Ok(Served::Yes),
        }
    }

    async fn list_scope(&self, scope: Scope) -> Result<(Scope, Listing), RequestError> {
        let news = self.news.clone();
        let progress: Progress = Arc::new(move |count| drop(news.try_send(News::Arrived(count))));
        scope.list(&self.server, &progress).await.map(|listing| (scope, listing))
    }

    async fn list_by_namespace(&self, kind: Kind) -> Result<Lists, RequestError> {
        let namespaces = match kind.is_namespaced() {
            true => self.namespaces.get_or_try_init(|| self.own_namespaces()).await?.as_slice(),
            false => &[],
        };
        let mut lists = Vec::new();
        for some in namespaces.chunks(LISTS_AT_ONCE) {
            let tries = some.iter().map(|name| async {
                unless_forbidden(self.list_scope(Scope { kind, namespace: Some(name.clone()) }).await)
            });
            lists.extend(try_join_all(tries).await?.into_iter().flatten());
        }
        let covered: Vec<_> = lists.iter().filter_map(|(scope, _)| scope.namespace.clone()).collect();
        Ok((if covered.is_empty() { Coverage::Forbidden } else { Coverage::Namespaces(covered) }, lists))
    }

    /// The namespaces that the user named, and those in which they turn out to see pods.
    async fn own_namespaces(&self) -> Result<Vec<Str>, RequestError> {
        let mut own = BTreeSet::from_iter(self.server.settings().namespaces.iter().cloned());
        own.insert(self.server.namespace().clone());
        let sees_pods = async |namespace| {
            let version = Scope { kind: Kind::Pod, namespace }.cached_version(&self.server).await;
            unless_forbidden(version).map(|version| version.is_some())
        };
        if !sees_pods(None).await? {
            let all =
                unless_forbidden(self.list_scope(Scope { kind: Kind::Namespace, namespace: None }).await)?;
            let names = all.iter().flat_map(|(_, listing)| &listing.objects).map(|object| object.key().name);
            let names: Vec<Str> = names.take(NAMESPACES_TRIED).collect();
            let tries = stream::iter(names).map(|name| async { (sees_pods(Some(name.clone())).await, name) });
            for (sees, name) in tries.buffer_unordered(LISTS_AT_ONCE).collect::<Vec<_>>().await {
                own.extend(sees?.then_some(name));
            }
        }
        Ok(own.into_iter().collect())
    }

    /// Waits until it is worth listing a kind that could not be.
    pub async fn wait_for_access(&self, kind: Kind, coverage: &Coverage) {
        let mut discovered = self.discovered.subscribe();
        if *coverage != Coverage::NotServed {
            return sleep(RIGHTS_RECHECK.mul_f64(1.0 + fastrand::f64())).await;
        }
        sleep(HEARTBEAT / 3).await;
        let _ = discovered.changed().await;
        let may_exist = |discovered: &Discovered| {
            discovered.groups.as_ref().is_none_or(|groups| !groups.lacks_group_of(kind))
        };
        let _ = discovered.wait_for(may_exist).await;
    }
}

fn unless_forbidden<T>(result: Result<T, RequestError>) -> Result<Option<T>, RequestError> {
    match result {
        Err(RequestError::Forbidden(_)) => Ok(None),
        result => result.map(Some),
    }
}
