//! Which proxy leads to a server, by Go's rules, and the connection through it.

use std::net::IpAddr;
use std::task::{Context, Poll};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::BoxFuture;
use http::{HeaderValue, Uri};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use tower_service::Service;

use super::settings::without_userinfo;

type AnyError = Box<dyn std::error::Error + Send + Sync>;
type FirstHop = HttpsConnector<HttpConnector>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proxy {
    /// `http` for a SOCKS proxy too, since the first hop is plain TCP.
    address: Uri,
    is_socks: bool,
    user_and_password: Option<(String, String)>,
}

impl Proxy {
    /// The kubeconfig's `proxy-url` whatever the environment says, else the environment's.
    pub fn choose(
        server: &Uri,
        proxy_url: &str,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, String> {
        if !proxy_url.is_empty() {
            return Self::parse(proxy_url).map(Some).ok_or_else(|| malformed("proxy-url", proxy_url));
        }
        let either_case = |name: &str| {
            [name, &name.to_lowercase()]
                .into_iter()
                .find_map(|name| variable(name).filter(|it| !it.is_empty()))
        };
        let name = if server.scheme_str() == Some("https") { "HTTPS_PROXY" } else { "HTTP_PROXY" };
        let exempt = either_case("NO_PROXY").unwrap_or_default().to_lowercase();
        let is_direct = is_loopback(server) || exempt.split(',').any(|entry| exempts(entry.trim(), server));
        let url = either_case(name).filter(|_| !is_direct);
        url.map(|url| Self::parse(&url).ok_or_else(|| malformed(name, &url))).transpose()
    }

    fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.trim().split_once("://").unwrap_or(("http", url.trim()));
        let (first_hop, is_socks) = match scheme.to_lowercase().as_str() {
            "http" => ("http", false),
            "https" => ("https", false),
            "socks5" | "socks5h" => ("http", true),
            _ => return None,
        };
        let authority = rest.split('/').next()?;
        let (userinfo, host) =
            authority.rsplit_once('@').map_or((None, authority), |(it, host)| (Some(it), host));
        let port = if is_socks && split_port(host).1.is_none() { ":1080" } else { "" };
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pair = userinfo.map(|userinfo| userinfo.split_once(':').unwrap_or((userinfo, "")));
        Some(Self {
            address: format!("{first_hop}://{host}{port}").parse().ok()?,
            is_socks,
            user_and_password: pair.map(|(user, password)| (decoded(user), decoded(password))),
        })
    }

    pub fn speaks_tls(&self) -> bool {
        self.address.scheme_str() == Some("https")
    }
}

fn malformed(name: &str, url: &str) -> String {
    format!("{name} is {:?}, which is no http, https or socks5 address", without_userinfo(url))
}

fn host_of(server: &Uri) -> String {
    server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase()
}

fn port_of(server: &Uri) -> u16 {
    server.port_u16().unwrap_or(if server.scheme_str() == Some("https") { 443 } else { 80 })
}

pub fn is_loopback(server: &Uri) -> bool {
    let host = host_of(server);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
}

fn split_port(entry: &str) -> (&str, Option<&str>) {
    match entry.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => (host, Some(port)),
        _ => (entry, None),
    }
}

/// Whether one entry of `NO_PROXY` covers the server.
fn exempts(entry: &str, server: &Uri) -> bool {
    let (host, (name, port)) = (host_of(server), split_port(entry));
    let name = name.trim_matches(['[', ']']);
    let is_named = match host.parse::<IpAddr>() {
        Ok(ip) if entry.parse::<IpNet>().is_ok_and(|network| network.contains(&ip)) => return true,
        Ok(ip) => name.parse() == Ok(ip),
        Err(_) => match name.strip_prefix("*.").or(name.strip_prefix('.')) {
            Some(parent) => host.ends_with(&format!(".{parent}")),
            None => !name.is_empty() && (host == name || host.ends_with(&format!(".{name}"))),
        },
    };
    entry == "*" || (is_named && port.is_none_or(|port| port.parse() == Ok(port_of(server))))
}

/// Opens a byte stream to a server. One type for every way, so that hyper is compiled once.
#[derive(Clone)]
pub struct Route {
    pub proxy: Option<Proxy>,
    pub first_hop: FirstHop,
}

impl Route {
    async fn open(self, server: Uri) -> Result<<FirstHop as Service<Uri>>::Response, AnyError> {
        let Self { proxy, mut first_hop } = self;
        // TLS with the server comes on top of this stream.
        let server: Uri =
            format!("http://{}:{}", server.host().unwrap_or_default(), port_of(&server)).parse()?;
        let Some(Proxy { address, is_socks, user_and_password }) = proxy else {
            return first_hop.call(server).await;
        };
        let place = address.authority().map(ToString::to_string).unwrap_or_default();
        let opened = if is_socks {
            let mut socks = SocksV5::new(address, first_hop);
            if let Some((user, password)) = user_and_password {
                socks = socks.with_auth(user, password);
            }
            socks.call(server).await.map_err(|error| error.to_string())
        } else {
            let mut tunnel = Tunnel::new(address, first_hop);
            if let Some((user, password)) = user_and_password {
                tunnel = tunnel.with_auth(HeaderValue::try_from(basic(&user, &password))?);
            }
            tunnel.call(server).await.map_err(|error| error.to_string())
        };
        opened.map_err(|why| format!("through the proxy {place}: {why}").into())
    }
}

pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

impl Service<Uri> for Route {
    type Response = <FirstHop as Service<Uri>>::Response;
    type Error = AnyError;
    type Future = BoxFuture<'static, Result<Self::Response, AnyError>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), AnyError>> {
        self.first_hop.poll_ready(context)
    }

    fn call(&mut self, server: Uri) -> Self::Future {
        Box::pin(self.clone().open(server))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(server: &str, proxy_url: &str, proxy: &str, exempt: &str) -> Option<Proxy> {
        let variable = |name: &str| match name {
            "https_proxy" => Some(proxy.to_owned()),
            "NO_PROXY" => Some(exempt.to_owned()),
            _ => None,
        };
        Proxy::choose(&server.parse().unwrap(), proxy_url, variable).unwrap()
    }

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (server, exempt, is_direct) in [
            ("https://127.0.0.1:6443", "", true),
            ("https://localhost", "", true),
            ("https://[::1]:6443", "", true),
            ("http://api.example", "", true),
            ("https://api.example", "", false),
            ("https://api.example", "other,,", false),
            ("https://api.example", "other, API.example,", true),
            ("https://api.example", "*", true),
            ("https://api.eu.example", "example", true),
            ("https://api.example", "ample", false),
            ("https://api.example", "*.example", true),
            ("https://api.example", ".api.example", false),
            ("https://api.example", "example:443", true),
            ("https://api.example:6443", "example:443", false),
            ("https://192.0.2.7:6443", "192.0.2.7:6443", true),
            ("https://192.0.2.7:6443", "192.0.2.7:443,2.7", false),
            ("https://192.0.2.7", "192.0.2.0/24", true),
            ("https://[2001:db8::7]", "2001:db8::/32", true),
            ("https://[2001:db8::7]", "2001:db8:0::7", true),
            ("https://[2001:db8::7]", "[2001:db8::7]:443", true),
        ] {
            assert_eq!(
                chosen(server, "", "proxy:3128", exempt).is_none(),
                is_direct,
                "{server} with {exempt}"
            );
        }
    }

    #[test]
    fn the_kubeconfigs_proxy_wins_over_the_environment() {
        let proxy = chosen("https://localhost", "socks5://me:p%40ss@jump", "other:3128", "*").unwrap();
        let (address, pair) = ("http://jump:1080".parse().unwrap(), Some(("me".into(), "p@ss".into())));
        assert_eq!(proxy, Proxy { address, is_socks: true, user_and_password: pair });
    }
}
