//! Runs a kubeconfig's credential plugin. Left to kube, it would run three times at the start, and
//! then again at any moment, on the terminal that the dashboard holds.

use std::io::IsTerminal;
use std::process::{Command, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;

use super::RequestError;

/// Whether a plugin may use the terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompt {
    Allowed,
    Never,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Credential,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Credential {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

/// Puts the plugin's credentials in the place of the plugin, and tells when they expire.
pub(super) async fn log_in(
    user: &mut AuthInfo,
    prompt: Prompt,
    timeout: Duration,
) -> Result<Option<Timestamp>, RequestError> {
    static TERMINAL: Mutex<()> = Mutex::const_new(());

    let has_token = user.token.is_some() || user.token_file.is_some();
    let Some(plugin) = user.exec.take().filter(|_| !has_token) else { return Ok(None) };
    let running = async { tokio::task::spawn_blocking(move || run(&plugin, prompt)).await };
    let ended = match prompt {
        Prompt::Allowed => {
            let _one_at_a_time = TERMINAL.lock().await;
            running.await
        }
        Prompt::Never => tokio::time::timeout(timeout, running)
            .await
            .map_err(|_| RequestError::Unauthorized("the credential plugin does not end".to_owned()))?,
    };
    let credential =
        ended.unwrap_or_else(|error| Err(error.to_string())).map_err(RequestError::Unauthorized)?;
    user.token = credential.token.map(Into::into);
    if let (Some(certificate), Some(key)) = (credential.client_certificate_data, credential.client_key_data) {
        user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
        user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
    }
    Ok(credential.expiration_timestamp)
}

fn run(plugin: &ExecConfig, prompt: Prompt) -> Result<Credential, String> {
    let program = plugin.command.as_deref().ok_or("the credential plugin has no command")?;
    let interactive = prompt == Prompt::Allowed
        && plugin.interactive_mode != Some(ExecInteractiveMode::Never)
        && std::io::stdin().is_terminal();
    if !interactive && plugin.interactive_mode == Some(ExecInteractiveMode::Always) {
        return Err(format!("{program} needs a terminal"));
    }
    let mut request = json!({
        "apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": { "interactive": interactive },
    });
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = json!(plugin.cluster);
    }
    let variables =
        plugin.env.iter().flatten().filter_map(|entry| Some((entry.get("name")?, entry.get("value")?)));
    let output = Command::new(program)
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stderr(if prompt == Prompt::Allowed { Stdio::inherit() } else { Stdio::piped() })
        .output()
        .map_err(|error| {
            let hint = plugin.install_hint.iter().flat_map(|hint| hint.split_whitespace());
            hint.fold(format!("cannot run {program}: {error}"), |text, word| format!("{text} {word}"))
        })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let last_words = said.trim().lines().last().map(|line| format!(": {line}")).unwrap_or_default();
        return Err(format!("{program} failed ({}){last_words}", output.status));
    }
    // The parser's own message could quote the token.
    let reply = serde_saphyr::from_slice::<ExecCredential>(&output.stdout);
    reply.map(|reply| reply.status).map_err(|_| format!("{program} did not print an ExecCredential"))
}
