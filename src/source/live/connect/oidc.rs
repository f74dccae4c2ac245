//! The `oidc` auth provider.
//!
//! A refresh token may be good for one use only, and whoever spends it must save the next. So podfit
//! never sends it anywhere: kubectl renews the ID token, under its own lock on the kubeconfig.

use std::fs::File;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;

use super::access::Access;
use super::settings::Settings;

pub fn expiry(id_token: &str) -> Option<Timestamp> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(id_token.split('.').nth(1)?.trim_end_matches('=')).ok()?;
    let seconds = serde_json::from_slice::<serde_json::Value>(&claims).ok()?["exp"].as_f64()?;
    Timestamp::from_second(seconds as i64).ok()
}

/// Gives the ID token that the kubeconfig holds afterwards.
pub fn renew(access: &Access, settings: &Settings) -> Result<String, String> {
    let file = access.file_of_user.as_ref().filter(|path| path.is_file());
    if file.is_none_or(|path| File::options().append(true).open(path).is_err()) {
        return Err(
            "the ID token has expired, and a new one could not be saved in this kubeconfig".to_owned()
        );
    }
    let output = Command::new("kubectl")
        .args(settings.kubectl_flags())
        .args(["get", "--raw", "/version"])
        .stdin(Stdio::null())
        .output()
        .map_err(|error| {
            format!("the ID token has expired, and kubectl, which renews it, cannot run: {error}")
        })?;
    let renewed = Access::resolve(settings).ok().filter(|renewed| renewed.url == access.url);
    let token = renewed.and_then(|renewed| renewed.user.auth_provider?.config.get("id-token").cloned());
    token.filter(|token| expiry(token).is_some_and(|end| end > Timestamp::now())).map(Into::into).ok_or_else(
        || {
            let said = String::from_utf8_lossy(&output.stderr);
            format!(
                "the ID token has expired, and kubectl did not renew it: {}",
                said.lines().next().unwrap_or_default()
            )
        },
    )
}
