//! Kubeconfigs, credentials and proxies.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::{assert_error, assert_sees_the_crowd, crowd, explain_web};
use crate::plane::{Plane, Run, token};

/// `podfit pending` in an empty home, with this text as its kubeconfig.
fn pending(kubeconfig: Option<&str>, flags: &[&str]) -> Run {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_podfit"));
    command.env_clear().env("HOME", home.path()).arg("pending").args(flags);
    if let Some(text) = kubeconfig {
        std::fs::write(home.path().join("config"), text).unwrap();
        let paths = ["not-there", "config"].map(|name| home.path().join(name));
        command.env("KUBECONFIG", std::env::join_paths(paths).unwrap());
    }
    command.output().unwrap().into()
}

fn kubeconfig_at(listener: &TcpListener, user: &Value) -> String {
    let server = format!("http://{}", listener.local_addr().unwrap());
    let kubeconfig = json!({
        "current-context": "prod-eu",
        "clusters": [{ "name": "c", "cluster": { "server": server } }],
        "users": [{ "name": "u", "user": user }],
        "contexts": [{ "name": "prod-eu", "context": { "cluster": "c", "user": "u" } }],
    });
    kubeconfig.to_string()
}

fn listener() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

#[test]
fn without_a_usable_kubeconfig_the_error_names_the_next_step() {
    assert_error(&pending(None, &[]), &["no kubeconfig", "podfit demo"]);
    assert_error(&pending(None, &["--kubeconfig", "absent.yaml"]), &["no kubeconfig at absent.yaml"]);
    assert_error(&pending(Some(""), &[]), &["no current context"]);
    let broken = pending(Some("users:\n- name: u\n  user: {token: hunter2\nclusters: 3"), &[]);
    assert_error(&broken, &["cannot use the kubeconfig", "line"]);
    assert!(!broken.stderr.contains("hunter2"), "{broken:?}");
    let known = kubeconfig_at(&listener(), &json!({}));
    assert_error(
        &pending(Some(&known), &["--context", "prod"]),
        &["no context \"prod\"", "--context: prod-eu"],
    );
}

#[test]
fn a_server_that_is_silent_or_gone_is_named() {
    let silent = listener();
    let kubeconfig = kubeconfig_at(&silent, &json!({}));
    let run = pending(Some(&kubeconfig), &["--request-timeout", "300ms"]);
    assert_error(&run, &["prod-eu", "no answer within 300ms", "--request-timeout"]);
    drop(silent);
    assert_error(&pending(Some(&kubeconfig), &[]), &["prod-eu", "127.0.0.1", "no connection", "VPN"]);
}

#[test]
fn a_credential_plugin_that_is_not_installed_gives_its_hint() {
    let user = json!({ "exec": { "command": "cloud-login", "installHint": "Get it from\nthe cloud's SDK" } });
    let run = pending(Some(&kubeconfig_at(&listener(), &user)), &[]);
    assert_error(&run, &["cannot run cloud-login", "Get it from the cloud's SDK"]);
}

pub fn with_user(plane: &Plane, user: Value) -> PathBuf {
    let mut kubeconfig = plane.kubeconfig_of("admin");
    kubeconfig["users"][0]["user"] = user;
    plane.write("changed.kubeconfig", &kubeconfig.to_string())
}

/// A user whose plugin runs `script`, and then prints `status`.
pub fn plugin(script: &str, status: &str) -> Value {
    let script = format!(
        "{script}\nprintf '{{\"kind\":\"ExecCredential\",\"status\":%s}}' \"{}\"",
        status.replace('"', "\\\"")
    );
    json!({ "exec": { "apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script] } })
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn each_way_of_logging_in_reaches_the_cluster() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let explain_as = |user| explain_web(&plane, &with_user(&plane, user), &[]);

    assert_error(&explain_as(json!({ "token": "expired" })), &["rejects the credentials", "Log in again"]);
    assert_sees_the_crowd(&explain_as(json!({ "tokenFile": plane.write("token", &token("admin")) })));

    let runs = plane.path("runs");
    let counted =
        plugin(&format!("echo run >> {}", runs.display()), &json!({ "token": token("admin") }).to_string());
    assert_sees_the_crowd(&explain_as(counted));
    assert_eq!(std::fs::read_to_string(runs).unwrap(), "run\n");
    assert_error(&explain_as(plugin("echo no session >&2; exit 1", "{}")), &["no session", "sh failed"]);

    let oidc = json!({ "auth-provider": { "name": "oidc", "config": { "id-token": token("oidc") } } });
    assert_sees_the_crowd(&explain_as(oidc));
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_proxy_is_taken_from_the_kubeconfig_or_the_environment() {
    let plane = Plane::without_crds();
    crowd(&plane);

    let proxy = plane.proxy();
    let mut kubeconfig = plane.kubeconfig_of("admin");
    kubeconfig["clusters"][0]["cluster"]["proxy-url"] = json!(proxy.url);
    assert_sees_the_crowd(&explain_web(&plane, &plane.write("tunnel", &kubeconfig.to_string()), &[]));
    assert!(proxy.requests()[0].starts_with("CONNECT"));

    for (exempt, is_used) in [("", true), ("127.0.0.1", false)] {
        let proxy = plane.proxy();
        let mut command = plane.command(env!("CARGO_BIN_EXE_podfit"), &plane.kubeconfig());
        command
            .env("HTTPS_PROXY", &proxy.url)
            .env("NO_PROXY", exempt)
            .args(["explain", "shop/web", "-o", "json"]);
        assert_sees_the_crowd(&command.output().unwrap().into());
        assert_eq!(!proxy.requests().is_empty(), is_used);
    }
}
