//! Whom to trust, and which certificate to show.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;

use super::kubeconfig::{Cluster, User};

/// The contents of a field that the kubeconfig gives in base64 or as a file.
pub fn load(field: &str, data: &str, path: &str) -> Result<Option<Vec<u8>>, String> {
    match (data.split_ascii_whitespace().collect::<String>().as_str(), path) {
        ("", "") => Ok(None),
        ("", _) => {
            std::fs::read(path).map(Some).map_err(|error| format!("cannot read {field} {path}: {error}"))
        }
        (data, _) => {
            BASE64_STANDARD.decode(data).map(Some).map_err(|_| format!("{field}-data is not base64"))
        }
    }
}

pub fn authority(cluster: &Cluster) -> Result<Option<Vec<u8>>, String> {
    load("certificate-authority", &cluster.certificate_authority_data, &cluster.certificate_authority)
}

fn certificates(field: &str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().collect();
    if found.is_empty() { Err(format!("{field} holds no PEM certificate")) } else { Ok(found) }
}

/// `is_used` is false for plain HTTP, which must work on a machine without root certificates.
pub fn config(cluster: &Cluster, user: &User, is_used: bool) -> Result<ClientConfig, String> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but aws-lc takes minutes to build")]
    let builder = ClientConfig::builder();
    let provider = builder.crypto_provider().clone();
    let mut roots = RootCertStore::empty();
    if !is_used {
        return Ok(builder.with_root_certificates(roots).with_no_client_auth());
    }
    let builder = if cluster.insecure_skip_tls_verify {
        builder.dangerous().with_custom_certificate_verifier(Arc::new(AnyServer(provider.clone())))
    } else if let Some(pem) = authority(cluster)? {
        roots.add_parsable_certificates(certificates("certificate-authority", &pem)?);
        builder.with_root_certificates(roots)
    } else {
        builder
            .with_platform_verifier()
            .map_err(|error| format!("no certificate-authority is set: {error}"))?
    };
    Ok(match identity(user, &provider)? {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => builder.with_no_client_auth(),
    })
}

fn identity(user: &User, provider: &CryptoProvider) -> Result<Option<CertifiedKey>, String> {
    let chain = load("client-certificate", &user.client_certificate_data, &user.client_certificate)?;
    let Some(chain) = chain else { return Ok(None) };
    let key = load("client-key", &user.client_key_data, &user.client_key)?;
    let key = PrivateKeyDer::from_pem_slice(&key.ok_or("client-certificate needs a client-key")?)
        .map_err(|_| "client-key holds no PEM private key, or an encrypted one")?;
    let key = provider.key_provider.load_private_key(key).map_err(|_| {
        "podfit cannot use this type of client-key: it takes RSA of 2048 to 4096 bits, ECDSA P-256 \
         and P-384, and Ed25519"
    })?;
    // The usual constructor parses the certificate, and refuses those of X.509 version 1.
    Ok(Some(CertifiedKey::new(certificates("client-certificate", &chain)?, key)))
}

/// `insecure-skip-tls-verify`.
#[derive(Debug)]
struct AnyServer(Arc<CryptoProvider>);

impl ServerCertVerifier for AnyServer {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}
