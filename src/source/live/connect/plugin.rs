//! Runs a kubeconfig's credential plugin.

use std::io::IsTerminal;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::kubeconfig::{Cluster, Exec};
use super::tls;
use crate::cluster::Str;
use crate::cluster::api::slim::slim;

const CLUSTER_EXTENSION: &str = "client.authentication.k8s.io/exec";

/// Whether a plugin may use the terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompt {
    Allowed,
    Never,
}

slim! {
    pub struct ExecCredential {
        pub status: Option<Credential>,
    }

    pub struct Credential {
        pub token: Str,
        pub client_certificate_data: Str,
        pub client_key_data: Str,
        pub expiration_timestamp: Option<Timestamp>,
    }
}

pub fn run(plugin: &Exec, cluster: &Cluster, prompt: Prompt) -> Result<Credential, String> {
    let program =
        Some(&plugin.command).filter(|it| !it.is_empty()).ok_or("the credential plugin has no command")?;
    let interactive =
        prompt == Prompt::Allowed && plugin.interactive_mode != "Never" && std::io::stdin().is_terminal();
    if !interactive && plugin.interactive_mode == "Always" {
        return Err(format!("{program} needs a terminal"));
    }
    let mut request = json!({
        "apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": { "interactive": interactive },
    });
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = cluster_info(cluster)?;
    }
    let output = Command::new(program.as_str())
        .args(plugin.args.iter().map(Str::as_str))
        .envs(plugin.env.iter().map(|variable| (variable.name.as_str(), variable.value.as_str())))
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stderr(if prompt == Prompt::Allowed { Stdio::inherit() } else { Stdio::piped() })
        .output()
        .map_err(|error| {
            let hint = plugin.install_hint.split_whitespace();
            hint.fold(format!("cannot run {program}: {error}"), |text, word| format!("{text} {word}"))
        })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let last_words = said.trim().lines().last().map(|line| format!(": {line}")).unwrap_or_default();
        return Err(format!("{program} failed ({}){last_words}", output.status));
    }
    // The parser's own message could quote the token.
    let reply = serde_saphyr::from_slice::<ExecCredential>(&output.stdout).ok();
    reply.and_then(|reply| reply.status).ok_or_else(|| format!("{program} did not print an ExecCredential"))
}

fn cluster_info(cluster: &Cluster) -> Result<Value, String> {
    let authority = tls::authority(cluster)?.map(|pem| BASE64_STANDARD.encode(pem)).unwrap_or_default();
    let mut info = json!(Cluster {
        certificate_authority: Str::default(),
        certificate_authority_data: authority.into(),
        extensions: Vec::new(),
        ..cluster.clone()
    });
    if let Some(entry) = cluster.extensions.iter().find(|entry| entry.name == CLUSTER_EXTENSION) {
        info["config"] = entry.extension.clone();
    }
    Ok(info)
}
