//! One API server: requests with a timeout, under credentials that are renewed when they lapse.

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http_body_util::BodyExt;
use jiff::{SignedDuration, Timestamp};
use kube::client::Body;
use kube::{Client, Config};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{Mutex, watch};
use tokio::time::Instant;

use super::error::Status;
use super::{LoginError, Prompt, RequestError, Settings, kubeconfig, plugin};
use crate::cluster::{Key, Kind, Str};

pub(super) const JSON: &str = "application/json";
const RENEWED_BEFORE_EXPIRY: SignedDuration = SignedDuration::from_secs(10);
/// A plugin may open a browser, so it is not run for every rejected request.
const BETWEEN_RENEWALS: Duration = Duration::from_secs(10);
/// A server on loopback that takes longer than this to answer is at the far end of a tunnel.
const NEARBY: Duration = Duration::from_millis(150);

#[derive(Clone)]
pub struct Server(Arc<Inner>);

struct Inner {
    settings: Settings,
    config: Config,
    context: String,
    url: String,
    namespace: Str,
    login: watch::Sender<Login>,
    /// The last renewal, and what was wrong with it.
    renewal: Mutex<Option<(Instant, Option<RequestError>)>>,
    version: Str,
    compress: bool,
}

#[derive(Clone)]
struct Login {
    client: Client,
    expires: Option<Timestamp>,
    by_plugin: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    git_version: Str,
}

impl fmt::Debug for Server {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Server").field(&self.0.url).finish()
    }
}

impl Login {
    async fn new(mut config: Config, prompt: Prompt, timeout: Duration) -> Result<Self, RequestError> {
        let by_plugin = config.auth_info.exec.is_some();
        let expires = plugin::log_in(&mut config.auth_info, prompt, timeout).await?;
        Ok(Self { client: Client::try_from(config)?, expires, by_plugin })
    }

    fn is_expiring(&self) -> bool {
        self.expires.is_some_and(|expires| Timestamp::now().duration_until(expires) < RENEWED_BEFORE_EXPIRY)
    }

    async fn get(
        &self,
        path: &str,
        accept: &str,
        compress: bool,
        wait: Duration,
    ) -> Result<Reply, RequestError> {
        let request = http::Request::get(path)
            .header(ACCEPT, accept)
            .header(ACCEPT_ENCODING, if compress { "gzip" } else { "identity" })
            .header(USER_AGENT, concat!("podfit/", env!("CARGO_PKG_VERSION")))
            .body(Body::empty())
            .map_err(|error| RequestError::NotFound(error.to_string()))?;
        let (head, body) = within(wait, self.client.send(request)).await??.into_parts();
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        let is_protobuf = header(CONTENT_TYPE).is_some_and(|kind| kind.contains("protobuf"));
        let reply = Reply { body, wait, is_protobuf };
        if head.status.is_success() {
            return Ok(reply);
        }
        let retry_after = header(RETRY_AFTER).and_then(|text| text.parse().ok()).map(Duration::from_secs);
        let message = reply.json::<Status>().await.unwrap_or_default().message;
        Err(RequestError::from_status(Status { code: head.status.as_u16(), message }, retry_after))
    }

    /// Also proves the address and the credentials. A server may keep its version to itself.
    async fn version(&self, wait: Duration) -> Result<Str, RequestError> {
        let ask = || async { self.get("/version", JSON, false, wait).await?.json::<Version>().await };
        let retrying = ask
            .retry(backoff().with_total_delay(Some(wait)))
            .when(RequestError::is_passing)
            .adjust(|error, pause| pause.map(|pause| pause.max(error.retry_after().min(wait / 4))));
        match retrying.await {
            Err(RequestError::Forbidden(why)) if !why.contains("impersonate") => Ok(Str::default()),
            version => version.map(|version| version.git_version),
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

async fn within<T>(wait: Duration, work: impl Future<Output = T>) -> Result<T, RequestError> {
    tokio::time::timeout(wait, work).await.map_err(|_| RequestError::Silent(wait))
}

fn is_loopback(config: &Config) -> bool {
    let host = config.cluster_url.host().unwrap_or_default().trim_matches(['[', ']']);
    config.proxy_url.is_none()
        && (host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
}

impl Server {
    /// `patience` bounds the wait for the first answer.
    pub async fn connect(
        settings: &Settings,
        prompt: Prompt,
        patience: Duration,
    ) -> Result<Self, LoginError> {
        let (context, config) = kubeconfig::resolve(settings).await?;
        let url = config.cluster_url.to_string().trim_end_matches('/').to_owned();
        let failed = |error| LoginError::Server { context: context.clone(), url: url.clone(), error };
        let login = Login::new(config.clone(), prompt, settings.timeout).await.map_err(failed)?;
        let asked = Instant::now();
        let version = login.version(patience).await.map_err(failed)?;
        // Compressing costs the server more time than it saves on a link that is not really there.
        let is_near = is_loopback(&config) && asked.elapsed() < NEARBY;
        Ok(Self(Arc::new(Inner {
            settings: Settings { context: Some(context.clone()), ..settings.clone() },
            context,
            url,
            namespace: config.default_namespace.as_str().into(),
            login: watch::Sender::new(login),
            renewal: Mutex::default(),
            version,
            compress: !config.disable_compression && !is_near,
            config,
        })))
    }

    pub fn context(&self) -> &str {
        &self.0.context
    }

    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// The context's namespace.
    pub fn namespace(&self) -> &Str {
        &self.0.namespace
    }

    pub fn timeout(&self) -> Duration {
        self.0.settings.timeout
    }

    /// Under the newest credentials. It has no timeout and never retries.
    pub fn client(&self) -> Client {
        self.0.login.borrow().client.clone()
    }

    /// Whether logging in means running a program that may have questions.
    pub fn has_plugin(&self) -> bool {
        self.0.login.borrow().by_plugin
    }

    /// One whole object, with every field.
    pub async fn fetch(&self, kind: Kind, key: &Key) -> Result<Option<Value>, RequestError> {
        let is_segment = |text: &str| !text.contains(['/', '?', '#', '%']) && text != "." && text != "..";
        if key.name.is_empty() || !is_segment(&key.name) || !is_segment(&key.namespace) {
            return Ok(None);
        }
        let namespace = Some(key.namespace.as_str()).filter(|_| kind.is_namespaced());
        match self.json(&format!("{}/{}", collection(kind, namespace), key.name)).await {
            Err(RequestError::NotFound(_)) => Ok(None),
            object => object.map(Some),
        }
    }

    pub fn error(&self, error: RequestError) -> LoginError {
        LoginError::Server { context: self.0.context.clone(), url: self.0.url.clone(), error }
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
        let resolved = kubeconfig::resolve(&self.0.settings).await.ok().map(|(_, config)| config);
        // The context may name another cluster by now, or the kubeconfig may have been a pipe.
        let config = resolved.filter(|config| config.cluster_url == self.0.config.cluster_url);
        let config = config.unwrap_or_else(|| self.0.config.clone());
        self.0.login.send_replace(Login::new(config, prompt, self.timeout()).await?);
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

    pub(super) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T, RequestError> {
        self.get(path, JSON).await?.json().await
    }

    pub(super) async fn get(&self, path: &str, accept: &str) -> Result<Reply, RequestError> {
        self.send(path, accept, self.0.compress).await
    }

    /// A reply that may be silent for `quiet`. kube cannot decompress one that comes in parts.
    pub(super) async fn stream(&self, path: &str, quiet: Duration) -> Result<Reply, RequestError> {
        Ok(Reply { wait: quiet, ..self.send(path, JSON, false).await? })
    }

    async fn send(&self, path: &str, accept: &str, compress: bool) -> Result<Reply, RequestError> {
        let current = || self.0.login.borrow().clone();
        if current().is_expiring() {
            // The old credentials may have a few seconds left; a rejection reports this fault.
            let _ = self.log_in(Prompt::Never).await;
        }
        match current().get(path, accept, compress, self.timeout()).await {
            Err(RequestError::Unauthorized(_)) => {
                self.log_in(Prompt::Never).await?;
                current().get(path, accept, compress, self.timeout()).await
            }
            reply => reply,
        }
    }
}

pub(super) fn group_path(kind: Kind) -> String {
    format!("/{}/{}", if kind.group().is_empty() { "api" } else { "apis" }, kind.api_version())
}

pub(super) fn collection(kind: Kind, namespace: Option<&str>) -> String {
    let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    format!("{}{scope}/{}", group_path(kind), kind.plural())
}

/// The body of a successful reply.
pub(super) struct Reply {
    body: Body,
    wait: Duration,
    pub is_protobuf: bool,
}

impl Reply {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, RequestError> {
        while let Some(frame) = within(self.wait, self.body.frame()).await? {
            if let Ok(data) = frame?.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    pub async fn bytes(mut self) -> Result<Vec<u8>, RequestError> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    pub async fn json<T: DeserializeOwned>(self) -> Result<T, RequestError> {
        serde_json::from_slice(&self.bytes().await?).map_err(RequestError::garbled)
    }
}
