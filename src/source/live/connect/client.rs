//! An HTTP client under one set of credentials. It never retries.

use std::io::Write;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use http::header::{
    ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, ETAG, IF_NONE_MATCH, RETRY_AFTER,
    USER_AGENT,
};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use super::access::Access;
use super::kubeconfig::User;
use super::plugin::{self, Prompt};
use super::proxy::{self, Proxy, Route};
use super::settings::Settings;
use super::{oidc, tls};
use crate::source::live::error::{RequestError, Status};

pub const JSON: &str = "application/json";
const RENEWED_BEFORE_EXPIRY: SignedDuration = SignedDuration::from_secs(10);
/// The kubelet rotates a service account's token in place.
const TOKEN_FILE_LASTS: SignedDuration = SignedDuration::from_secs(70);
const ESCAPED_IN_HEADER: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

#[derive(Clone)]
pub struct Client {
    http: hyper_util::client::legacy::Client<HttpsConnector<Route>, Full<Bytes>>,
    url: String,
    headers: HeaderMap,
    expires: Option<Timestamp>,
    /// The server is on this machine, or at the far end of a tunnel.
    pub is_on_loopback: bool,
    pub may_compress: bool,
}

#[derive(Clone)]
pub struct Request<'a> {
    pub method: Method,
    pub path: &'a str,
    pub accept: &'a str,
    pub compress: bool,
    /// The server answers 304 while the reply has this tag.
    pub unless_tagged: Option<&'a str>,
    /// With its content type.
    pub body: Option<(&'a str, Bytes)>,
}

impl<'a> Request<'a> {
    pub fn get(path: &'a str) -> Self {
        Self { method: Method::GET, path, accept: JSON, compress: false, unless_tagged: None, body: None }
    }
}

fn is_near(expiry: Timestamp) -> bool {
    Timestamp::now().duration_until(expiry) < RENEWED_BEFORE_EXPIRY
}

impl Client {
    pub async fn log_in(access: &Access, settings: &Settings, prompt: Prompt) -> Result<Self, RequestError> {
        static TERMINAL: Mutex<()> = Mutex::const_new(());

        let (access, settings, timeout) = (access.clone(), settings.clone(), settings.timeout);
        let running =
            async { tokio::task::spawn_blocking(move || Self::new(&access, &settings, prompt)).await };
        let ended = match prompt {
            Prompt::Allowed => {
                let _one_at_a_time = TERMINAL.lock().await;
                running.await
            }
            Prompt::Never => tokio::time::timeout(timeout, running)
                .await
                .map_err(|_| RequestError::Unauthorized("the credential plugin does not end".to_owned()))?,
        };
        ended.map_err(|error| RequestError::Unauthorized(error.to_string()))?
    }

    fn new(access: &Access, settings: &Settings, prompt: Prompt) -> Result<Self, RequestError> {
        let (user, expires) = credentials(access, settings, prompt).map_err(RequestError::Unauthorized)?;
        Self::with_user(access, &user, expires).map_err(RequestError::Misconfigured)
    }

    fn with_user(access: &Access, user: &User, expires: Option<Timestamp>) -> Result<Self, String> {
        let Access { address, cluster, .. } = access;
        let proxy = Proxy::choose(address, &cluster.proxy_url, |name| std::env::var(name).ok())?;
        let has_tls = address.scheme_str() == Some("https") || proxy.as_ref().is_some_and(Proxy::speaks_tls);
        let config = tls::config(cluster, user, has_tls)?;
        let tls = || HttpsConnectorBuilder::new().with_tls_config(config.clone()).https_or_http();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let is_on_loopback = proxy.is_none() && proxy::is_loopback(address);
        let route = Route { proxy, first_hop: tls().enable_http1().wrap_connector(tcp) };
        let mut to_server = tls();
        if !cluster.tls_server_name.is_empty() {
            let name = cluster.tls_server_name.to_string().try_into();
            let name =
                name.map_err(|_| format!("tls-server-name {:?} is no host name", cluster.tls_server_name))?;
            to_server = to_server.with_server_name_resolver(FixedServerNameResolver::new(name));
        }
        let http = hyper_util::client::legacy::Builder::new(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .build(to_server.enable_http1().wrap_connector(route));
        let headers =
            headers(user).ok_or("the token or the name to act as has a character that HTTP forbids")?;
        let may_compress = !cluster.disable_compression;
        Ok(Self { http, url: access.url.clone(), headers, expires, is_on_loopback, may_compress })
    }

    pub fn is_expiring(&self) -> bool {
        self.expires.is_some_and(is_near)
    }

    /// `wait` is the longest silence, before the reply and within it.
    pub async fn send(&self, request: Request<'_>, wait: Duration) -> Result<Reply, RequestError> {
        let Request { method, path, accept, compress, unless_tagged, body } = request;
        let mut head = http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header(ACCEPT, accept)
            .header(ACCEPT_ENCODING, if compress { "gzip" } else { "identity" })
            .header(USER_AGENT, concat!("podfit/", env!("CARGO_PKG_VERSION")));
        let (content_type, body) = body.unzip();
        for (name, value) in [(IF_NONE_MATCH, unless_tagged), (CONTENT_TYPE, content_type)] {
            head = value.into_iter().fold(head, |head, value| head.header(&name, value));
        }
        let mut request = head.body(Full::new(body.unwrap_or_default())).map_err(RequestError::garbled)?;
        request.headers_mut().extend(self.headers.clone());
        let response = within(wait, self.http.request(request)).await?;
        let (head, body) = response.map_err(|error| RequestError::of_connection(&error))?.into_parts();
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        let is_protobuf = header(CONTENT_TYPE).is_some_and(|kind| kind.contains("protobuf"));
        let unzipper =
            (header(CONTENT_ENCODING) == Some("gzip")).then(|| MultiGzDecoder::new(Vec::new()).into());
        let reply = Reply { body, unzipper, wait, is_protobuf, tag: header(ETAG).map(str::to_owned) };
        if head.status.is_success() {
            return Ok(reply);
        }
        // The HTTP status decides, since a proxy's refusal need not be a Status object.
        let retry_after = header(RETRY_AFTER).and_then(|text| text.parse().ok()).map(Duration::from_secs);
        let message = Status::message_in(&reply.bytes().await.unwrap_or_default());
        Err(RequestError::from_status(Status { code: head.status.as_u16(), message }, retry_after))
    }
}

/// The user with a token or a certificate in the place of the way to get one, and their expiry.
fn credentials(
    access: &Access,
    settings: &Settings,
    prompt: Prompt,
) -> Result<(User, Option<Timestamp>), String> {
    let (mut user, mut expires) = (access.user.clone(), None);
    if !user.token_file.is_empty() {
        match std::fs::read_to_string(user.token_file.as_str()) {
            Ok(token) => {
                (user.token, expires) = (token.into(), Timestamp::now().checked_add(TOKEN_FILE_LASTS).ok())
            }
            Err(_) if !user.token.is_empty() => {}
            Err(error) => return Err(format!("cannot read the token file {}: {error}", user.token_file)),
        }
    } else if let Some(provider) = access.user.auth_provider.as_ref().filter(|_| user.token.is_empty()) {
        if provider.name != "oidc" {
            return Err(format!(
                "the auth provider {} is gone from kubectl too: use its exec plugin",
                provider.name
            ));
        }
        user.token = provider.config.get("id-token").cloned().unwrap_or_default();
        if user.token.is_empty() || oidc::expiry(&user.token).is_some_and(is_near) {
            user.token = oidc::renew(access, settings)?.into();
        }
        expires = oidc::expiry(&user.token);
    } else if let Some(exec) = access.user.exec.as_ref().filter(|_| access.has_plugin()) {
        let given = plugin::run(exec, &access.cluster, prompt)?;
        (user.token, expires) = (given.token, given.expiration_timestamp);
        user.client_certificate_data = BASE64_STANDARD.encode(given.client_certificate_data.as_str()).into();
        user.client_key_data = BASE64_STANDARD.encode(given.client_key_data.as_str()).into();
    }
    Ok((user, expires))
}

fn headers(user: &User) -> Option<HeaderMap> {
    let authorization = match user.token.trim() {
        "" if user.username.is_empty() => String::new(),
        "" => proxy::basic(&user.username, &user.password),
        token => format!("Bearer {token}"),
    };
    let mut all = vec![
        (AUTHORIZATION.to_string(), authorization.as_str()),
        ("impersonate-user".to_owned(), user.as_user.as_str()),
        ("impersonate-uid".to_owned(), user.as_uid.as_str()),
    ];
    all.extend(user.as_groups.iter().map(|group| ("impersonate-group".to_owned(), group.as_str())));
    for (key, values) in user.as_user_extra.iter() {
        let name = format!("impersonate-extra-{}", utf8_percent_encode(key, ESCAPED_IN_HEADER));
        all.extend(values.iter().map(|value| (name.clone(), value.as_str())));
    }
    let mut headers = HeaderMap::new();
    for (name, value) in all.into_iter().filter(|(_, value)| !value.is_empty()) {
        headers.append(HeaderName::try_from(name).ok()?, HeaderValue::from_bytes(value.as_bytes()).ok()?);
    }
    Some(headers)
}

async fn within<T>(wait: Duration, work: impl Future<Output = T>) -> Result<T, RequestError> {
    tokio::time::timeout(wait, work).await.map_err(|_| RequestError::Silent(wait))
}

/// The body of a successful reply.
pub struct Reply {
    body: Incoming,
    unzipper: Option<Box<MultiGzDecoder<Vec<u8>>>>,
    /// The longest silence within it.
    pub wait: Duration,
    pub is_protobuf: bool,
    pub tag: Option<String>,
}

impl Reply {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, RequestError> {
        while let Some(frame) = within(self.wait, self.body.frame()).await? {
            let Ok(data) = frame.map_err(|error| RequestError::of_connection(&error))?.into_data() else {
                continue;
            };
            let Some(unzipper) = &mut self.unzipper else { return Ok(Some(data)) };
            unzipper.write_all(&data).and_then(|()| unzipper.flush()).map_err(RequestError::garbled)?;
            return Ok(Some(std::mem::take(unzipper.get_mut()).into()));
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
