//! Plain requests to the plane's API server.

use std::io;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::Full;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

pub type Body = Full<Bytes>;

pub struct Client {
    http: hyper_util::client::legacy::Client<HttpsConnector<HttpConnector>, Body>,
    url: String,
}

impl Client {
    pub fn new(url: String, authority: &Path) -> Self {
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_file_iter(authority).unwrap().flatten());
        #[expect(deprecated, reason = "podfit is built with ring")]
        let config =
            rustls::ClientConfig::builder().with_root_certificates(Arc::new(roots)).with_no_client_auth();
        let connector =
            HttpsConnectorBuilder::new().with_tls_config(config).https_only().enable_http1().build();
        Self { http: hyper_util::client::legacy::Builder::new(TokioExecutor::new()).build(connector), url }
    }

    pub async fn send(
        &self,
        mut request: http::Request<Body>,
    ) -> io::Result<http::Response<hyper::body::Incoming>> {
        *request.uri_mut() = format!("{}{}", self.url, request.uri()).parse().unwrap();
        self.http.request(request).await.map_err(io::Error::other)
    }
}
