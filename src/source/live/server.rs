//! One API server: requests with a timeout, under credentials that are renewed when they lapse.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use http::Method;
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{Mutex, watch};
use tokio::time::Instant;

use super::connect::{Access, Client, LoginError, Prompt, Reply, Request, Settings};
use super::error::RequestError;
use crate::cluster::api::Meta;
use crate::cluster::api::slim::slim;
use crate::cluster::{Key, Kind, Release, Str};

const METADATA_ONLY: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');
/// A plugin may open a browser, so it is not run for every rejected request.
const BETWEEN_RENEWALS: Duration = Duration::from_secs(10);
/// A server on loopback that takes longer than this to answer is at the far end of a tunnel.
const NEARBY: Duration = Duration::from_millis(150);

#[derive(Clone)]
pub struct Server(Arc<Inner>);

struct Inner {
    settings: Settings,
    access: Access,
    client: watch::Sender<Client>,
    /// The last renewal, and what was wrong with it.
    renewal: Mutex<Option<(Instant, Option<RequestError>)>>,
    version: Str,
    compress: bool,
}

slim! {
    pub struct Version {
        pub git_version: Option<Str>,
        pub emulation_minor: Str,
    }

    pub struct MetadataList {
        pub items: Vec<MetadataOnly>,
    }

    pub struct MetadataOnly {
        pub metadata: Meta,
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Server").field(&self.url()).finish()
    }
}

/// Also proves the address and the credentials. A server may keep its version to itself.
async fn version(client: &Client, wait: Duration) -> Result<Str, RequestError> {
    let ask = || async { client.send(Request::get("/version"), wait).await?.json::<Version>().await };
    let retrying = ask
        .retry(backoff().with_total_delay(Some(wait)))
        .when(RequestError::is_passing)
        .adjust(|error, pause| pause.map(|pause| pause.max(error.retry_after().min(wait / 4))));
    match retrying.await {
        Err(RequestError::Forbidden(why)) if !why.contains("impersonate") => Ok(Str::default()),
        version => {
            let Version { git_version, emulation_minor } = version?;
            let named = git_version.ok_or_else(|| RequestError::garbled("it names no version"))?;
            Ok(Release::of_server(&named, &emulation_minor).into())
        }
    }
}

pub(super) fn backoff() -> ExponentialBuilder {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(250))
        .with_max_delay(Duration::from_secs(15))
        .without_max_times()
        .with_jitter()
}

fn failed(access: &Access, error: RequestError) -> LoginError {
    LoginError::Server { context: access.name.clone(), url: access.url.clone(), error }
}

impl Server {
    /// `patience` bounds the wait for the first answer.
    pub async fn connect(
        settings: &Settings,
        prompt: Prompt,
        patience: Duration,
    ) -> Result<Self, LoginError> {
        let access = Access::resolve(settings)?;
        let settings = Settings { context: access.context.clone(), ..settings.clone() };
        let client =
            Client::log_in(&access, &settings, prompt).await.map_err(|error| failed(&access, error))?;
        let asked = Instant::now();
        let version = version(&client, patience).await.map_err(|error| failed(&access, error))?;
        // Compressing costs the server more time than it saves on a link that is not really there.
        let is_near = client.is_on_loopback && asked.elapsed() < NEARBY;
        let compress = client.may_compress && !is_near;
        let (client, renewal) = (watch::Sender::new(client), Mutex::default());
        Ok(Self(Arc::new(Inner { settings, access, client, renewal, version, compress })))
    }

    /// The context, or the cluster or server that a flag puts in its place.
    pub fn context(&self) -> &str {
        &self.0.access.name
    }

    /// The contexts whose settings in podfit's config apply.
    pub fn contexts(&self) -> &[String] {
        &self.0.access.contexts
    }

    /// They name the context, so that a command pasted into another shell still reaches this cluster.
    pub fn kubectl_flags(&self) -> Vec<String> {
        self.0.settings.kubectl_flags()
    }

    pub fn url(&self) -> &str {
        &self.0.access.url
    }

    /// The context's namespace.
    pub fn namespace(&self) -> &Str {
        &self.0.access.namespace
    }

    pub fn timeout(&self) -> Duration {
        self.0.settings.timeout
    }

    /// As given, and with the context that was current at the start.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Whether logging in means running a program that may have questions.
    pub fn has_plugin(&self) -> bool {
        self.0.access.has_plugin()
    }

    /// One whole object, with every field.
    pub async fn fetch(&self, kind: Kind, key: &Key) -> Result<Option<Value>, RequestError> {
        if ["", ".", ".."].contains(&key.name.as_str()) || [".", ".."].contains(&key.namespace.as_str()) {
            return Ok(None);
        }
        let namespace = Some(key.namespace.as_str()).filter(|_| kind.is_namespaced());
        for api_version in kind.api_versions() {
            match self
                .json(&format!("{}/{}", collection(kind, &api_version, namespace), escaped(&key.name)))
                .await
            {
                Err(RequestError::NotFound(_)) => {}
                object => return object.map(Some),
            }
        }
        Ok(None)
    }

    /// The metadata of each object of a core kind that a query selects.
    pub async fn metadata(
        &self,
        kind: Kind,
        namespace: Option<&str>,
        query: &[(&str, &str)],
    ) -> Result<Vec<Meta>, RequestError> {
        let path = with_query(&collection(kind, &kind.api_version(), namespace), query);
        let list: MetadataList = self.get(&path, METADATA_ONLY).await?.json().await?;
        Ok(list.items.into_iter().map(|item| item.metadata).collect())
    }

    /// Sends a document, once: only a request that was rejected as not logged in is repeated.
    pub async fn submit(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        document: &Value,
    ) -> Result<Vec<u8>, RequestError> {
        let body = Some((content_type, document.to_string().into()));
        self.send(Request { method, body, ..Request::get(path) }).await?.bytes().await
    }

    pub fn error(&self, error: RequestError) -> LoginError {
        failed(&self.0.access, error)
    }

    /// Takes fresh credentials from the kubeconfig, or from its plugin.
    pub async fn log_in(&self, prompt: Prompt) -> Result<(), RequestError> {
        let mut last = self.0.renewal.lock().await;
        if let Some((at, error)) = last.as_ref().filter(|_| prompt == Prompt::Never)
            && at.elapsed() < BETWEEN_RENEWALS
        {
            return error.clone().map_or(Ok(()), Err);
        }
        let renewed = self.renew(prompt).await;
        tracing::info!(context = self.context(), ?prompt, succeeded = renewed.is_ok(), "logging in again");
        *last = Some((Instant::now(), renewed.clone().err()));
        renewed
    }

    async fn renew(&self, prompt: Prompt) -> Result<(), RequestError> {
        // The context may name another cluster by now, or the kubeconfig may have been a pipe.
        let fresh = Access::resolve(self.settings()).ok().filter(|access| access.url == self.url());
        let access = fresh.as_ref().unwrap_or(&self.0.access);
        self.0.client.send_replace(Client::log_in(access, self.settings(), prompt).await?);
        Ok(())
    }

    pub(super) fn version(&self) -> &Str {
        &self.0.version
    }

    /// Distributions add to the version, as in `v1.34.1-eks-113cf36`.
    pub(super) fn is_at_least(&self, major: u32, minor: u32) -> bool {
        let numbers =
            self.0.version.trim_start_matches('v').split('.').map_while(|part| part.parse::<u32>().ok());
        numbers.take(2).ge([major, minor])
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T, RequestError> {
        self.send(Request { compress: self.0.compress, ..Request::get(path) }).await?.json().await
    }

    pub(super) async fn get(&self, path: &str, accept: &str) -> Result<Reply, RequestError> {
        self.send(Request { accept, compress: self.0.compress, ..Request::get(path) }).await
    }

    /// Boxed, since every request's future would otherwise hold a copy of this one's code.
    pub(super) fn send<'a>(
        &'a self,
        request: Request<'a>,
    ) -> futures::future::BoxFuture<'a, Result<Reply, RequestError>> {
        let current = || self.0.client.borrow().clone();
        Box::pin(async move {
            if current().is_expiring() {
                // The old credentials may have a few seconds left; a rejection reports this fault.
                let _ = self.log_in(Prompt::Never).await;
            }
            match current().send(request.clone(), self.timeout()).await {
                Err(RequestError::Unauthorized(_)) => {
                    self.log_in(Prompt::Never).await?;
                    current().send(request, self.timeout()).await
                }
                reply => reply,
            }
        })
    }
}

pub(super) fn escaped(text: &str) -> impl fmt::Display {
    utf8_percent_encode(text, ESCAPED)
}

/// Parameters with an empty value are left out.
pub(super) fn with_query(path: &str, query: &[(&str, &str)]) -> String {
    let given = query.iter().filter(|(_, value)| !value.is_empty());
    format!("{path}?{}", given.map(|(name, value)| format!("{name}={}", escaped(value))).join("&"))
}

pub(super) fn collection(kind: Kind, api_version: &str, namespace: Option<&str>) -> String {
    let root = if kind.group().is_empty() { "api" } else { "apis" };
    let scope = namespace.map(|name| format!("/namespaces/{}", escaped(name))).unwrap_or_default();
    format!("/{root}/{api_version}{scope}/{}", kind.plural())
}
