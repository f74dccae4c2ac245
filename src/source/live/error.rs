//! The ways in which a request to the API server fails.

use std::error::Error;
use std::io::ErrorKind;
use std::time::Duration;

use serde::Deserialize;

use super::wire::{MAGIC, field};

const LONGEST_MESSAGE: usize = 400;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RequestError {
    #[error("no connection: {0}")]
    Unreachable(String),
    #[error("no answer within {0:?}")]
    Silent(Duration),
    #[error("watches open but deliver nothing, as behind a proxy that buffers them")]
    Mute(Duration),
    #[error("no secure connection: {0}")]
    Untrusted(String),
    #[error("{0}")]
    Misconfigured(String),
    #[error("not logged in: {0}")]
    Unauthorized(String),
    #[error("forbidden: {0}")]
    Forbidden(String),
    #[error("not found: {0}")]
    NotFound(String),
    /// The server no longer has, or never had, the version that a list or watch goes on from.
    #[error("catching up on missed changes")]
    Gone,
    #[error("the server answers {code}: {message}")]
    Refused { code: u16, message: String, retry_after: Option<Duration> },
    #[error("the reply cannot be read: {0}")]
    Garbled(String),
}

/// The part of a `Status` that tells faults apart.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Status {
    pub code: u16,
    pub message: String,
}

impl Status {
    /// A server refuses in the format that was asked for.
    pub fn message_in(body: &[u8]) -> String {
        const ENVELOPE_OBJECT: u32 = 2;
        const MESSAGE: u32 = 3;
        match body.strip_prefix(MAGIC) {
            Some(envelope) => {
                String::from_utf8_lossy(field(field(envelope, ENVELOPE_OBJECT), MESSAGE)).into()
            }
            None => serde_json::from_slice::<Self>(body).unwrap_or_default().message,
        }
    }
}

impl RequestError {
    pub(super) fn of_connection(error: &(dyn Error + 'static)) -> Self {
        // `source` passes over the error that an I/O error wraps.
        let cause = std::iter::successors(Some(error), |&error| {
            let wrapped = error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
            wrapped.map(|inner| inner as &(dyn Error + 'static)).or_else(|| error.source())
        });
        let is_cut = cause
            .clone()
            .filter_map(|it| it.downcast_ref())
            .any(|io: &std::io::Error| io.kind() == ErrorKind::UnexpectedEof);
        match cause.last().unwrap_or(error) {
            root if root.is::<rustls::Error>() => Self::Untrusted(root.to_string()),
            _ if is_cut => Self::Unreachable("the server went away".to_owned()),
            root => Self::Unreachable(root.to_string()),
        }
    }

    /// The HTTP status of a refusal.
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Unauthorized(_) => Some(401),
            Self::Forbidden(_) => Some(403),
            Self::NotFound(_) => Some(404),
            Self::Refused { code, .. } => Some(*code),
            _ => None,
        }
    }

    pub(super) fn from_status(Status { code, message }: Status, retry_after: Option<Duration>) -> Self {
        let mut message: String = message.trim().chars().take(LONGEST_MESSAGE).collect();
        if message.is_empty() {
            let phrase = http::StatusCode::from_u16(code).ok().and_then(|code| code.canonical_reason());
            message = phrase.unwrap_or("no reason given").to_owned();
        }
        match code {
            401 => Self::Unauthorized("the server rejects the credentials".to_owned()),
            403 => Self::Forbidden(message),
            404 => Self::NotFound(message),
            410 => Self::Gone,
            504 if message.contains("Too large resource version") => Self::Gone,
            _ => Self::Refused { code, message, retry_after },
        }
    }

    pub(super) fn garbled(error: impl ToString) -> Self {
        Self::Garbled(error.to_string())
    }

    /// Whether the server asks for patience, and so may well answer the same request later.
    pub(super) fn is_passing(&self) -> bool {
        matches!(self, Self::Refused { code: 429 | 500.., .. })
    }

    pub(super) fn retry_after(&self) -> Duration {
        match self {
            Self::Refused { retry_after, .. } => retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER),
            _ => Duration::ZERO,
        }
    }

    pub fn next_step(&self) -> &'static str {
        match self {
            Self::Unreachable(_) | Self::Mute(_) => {
                "Check the network, VPN or proxy, or choose another cluster with --context."
            }
            Self::Silent(_) => "Check the network, VPN or proxy, or wait longer with --request-timeout.",
            Self::Untrusted(_) => "Check the certificates in the kubeconfig, and tls-server-name.",
            Self::Misconfigured(_) => "Mend that setting; `kubectl config view --minify` shows those in use.",
            Self::Unauthorized(_) => "Log in again, or renew the credentials in the kubeconfig.",
            Self::Forbidden(_) => "See what you may read with `kubectl auth can-i --list`.",
            Self::NotFound(_) | Self::Garbled(_) => {
                "Check that the address in the kubeconfig is that of a Kubernetes API server."
            }
            Self::Gone | Self::Refused { .. } => "Try again, or keep trying longer with --request-timeout.",
        }
    }
}
