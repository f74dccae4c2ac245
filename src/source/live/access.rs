//! Lists as much of a kind as the server has and the user may read.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use futures::{StreamExt, stream};
use tokio::time::timeout;

use super::discovery::{Discovery, Served};
use super::error::RequestError;
use super::list::Scope;
use super::listing::{Listing, Progress};
use super::news::News;
use super::shared::{LISTS_AT_ONCE, RIGHTS_RECHECK, Shared};
use crate::cluster::{Coverage, Kind, Str};

const NAMESPACES_TRIED: usize = 200;
/// How often an absent kind is looked for, where discovery would not tell of its coming.
const ABSENT_RECHECK: Duration = Duration::from_secs(300);

type Lists = (Coverage, Vec<(Scope, Listing)>);

impl Shared {
    pub async fn list(&self, kind: Kind, discovery: &Discovery) -> Result<Lists, RequestError> {
        let _turn = match kind {
            Kind::Pod | Kind::Node => None,
            _ => self.lists.acquire().await.ok(),
        };
        let (api_versions, if_not_found) = match discovery.serves(&self.server, kind).await? {
            Served::As(api_version) => (vec![api_version], Coverage::Failed),
            Served::Perhaps => (kind.api_versions().collect(), Coverage::NotServed),
            Served::No => (Vec::new(), Coverage::NotServed),
            Served::InAnotherVersion => (Vec::new(), Coverage::Failed),
        };
        for api_version in api_versions {
            let home = kind.row().sole_object.map(|(namespace, _)| Str::new_static(namespace));
            let everywhere = Scope { kind, api_version, namespace: home };
            let lists = match self.list_scope(everywhere.clone()).await {
                Ok(list) => Ok((Coverage::Complete, vec![list])),
                Err(error @ RequestError::Forbidden(_)) => {
                    tracing::info!(scope = %everywhere, %error, "trying single namespaces");
                    self.list_by_namespace(&everywhere).await
                }
                Err(error) => Err(error),
            };
            if kind.group().is_empty() || !matches!(lists, Err(RequestError::NotFound(_))) {
                return lists;
            }
        }
        Ok((if_not_found, Vec::new()))
    }

    async fn list_scope(&self, scope: Scope) -> Result<(Scope, Listing), RequestError> {
        let news = self.news.clone();
        let progress: Progress = Arc::new(move |count| drop(news.try_send(News::Arrived(count))));
        scope.list(&self.server, &progress).await.map(|listing| (scope, listing))
    }

    async fn list_by_namespace(&self, everywhere: &Scope) -> Result<Lists, RequestError> {
        let namespaces = match everywhere.kind.is_namespaced() && everywhere.namespace.is_none() {
            true => self.namespaces.get_or_try_init(|| self.readable_namespaces()).await?.as_slice(),
            false => &[],
        };
        let mut lists = Vec::new();
        for some in namespaces.chunks(LISTS_AT_ONCE) {
            let tries = some.iter().map(|name| async {
                unless_forbidden(
                    self.list_scope(Scope { namespace: Some(name.clone()), ..everywhere.clone() }).await,
                )
            });
            lists.extend(try_join_all(tries).await?.into_iter().flatten());
        }
        let covered: Vec<_> = lists.iter().filter_map(|(scope, _)| scope.namespace.clone()).collect();
        Ok((if covered.is_empty() { Coverage::Forbidden } else { Coverage::Namespaces(covered) }, lists))
    }

    /// The namespaces that the user named, and those in which they turn out to see pods.
    async fn readable_namespaces(&self) -> Result<Vec<Str>, RequestError> {
        let mut readable = BTreeSet::from_iter(self.server.settings().namespaces.iter().cloned());
        readable.insert(self.server.namespace().clone());
        let sees_pods = async |namespace| {
            let version = Scope::of_core(Kind::Pod, namespace).cached_version(&self.server).await;
            unless_forbidden(version).map(|version| version.is_some())
        };
        if !sees_pods(None).await? {
            let all = unless_forbidden(self.list_scope(Scope::of_core(Kind::Namespace, None)).await)?;
            let names = all.iter().flat_map(|(_, listing)| &listing.objects).map(|object| object.key().name);
            let names: Vec<Str> = names.take(NAMESPACES_TRIED).collect();
            let tries = stream::iter(names).map(|name| async { (sees_pods(Some(name.clone())).await, name) });
            for (sees, name) in tries.buffer_unordered(LISTS_AT_ONCE).collect::<Vec<_>>().await {
                readable.extend(sees?.then_some(name));
            }
        }
        Ok(readable.into_iter().collect())
    }

    /// Waits until it is worth listing a kind that could not be.
    pub async fn wait_for_access(&self, kind: Kind, coverage: &Coverage, before: Discovery) {
        let patience = match coverage {
            Coverage::NotServed if before.is_silent_on(kind) => ABSENT_RECHECK,
            Coverage::NotServed => Duration::MAX,
            Coverage::Forbidden if kind.row().sole_object.is_some() => ABSENT_RECHECK,
            _ => RIGHTS_RECHECK.mul_f64(1.0 + fastrand::f64()),
        };
        let has_changed = |now: &Discovery| {
            !kind.group().is_empty() && now.versions(kind.group()) != before.versions(kind.group())
        };
        let _ = timeout(patience, self.discovery.subscribe().wait_for(has_changed)).await;
    }
}

fn unless_forbidden<T>(result: Result<T, RequestError>) -> Result<Option<T>, RequestError> {
    match result {
        Err(RequestError::Forbidden(_)) => Ok(None),
        result => result.map(Some),
    }
}
