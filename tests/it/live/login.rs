//! Kubeconfigs, credentials and proxies.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{assert_error, assert_sees_the_crowd, crowd, explain_web};
use crate::plane::{Answer, Plane, Run, token};

const CERTIFICATE: &str = include_str!("../plane/certificates/version-1.crt");
const KEY: &str = include_str!("../plane/certificates/version-1.key");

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
fn a_setting_that_cannot_work_is_named_and_not_blamed_on_the_network() {
    let closed = listener().local_addr().unwrap().to_string();
    assert_error(&pending(None, &["--server", &closed]), &[&format!("at http://{closed}"), "no connection"]);
    assert_error(&pending(None, &["--server", "ftp://a b"]), &["is not the address of a server"]);
    assert_error(&pending(None, &["--server", &closed, "--as-uid=1"]), &["--as-uid needs a user"]);
    let known = kubeconfig_at(&listener(), &json!({}));
    assert_error(&pending(Some(&known), &["--user=v"]), &["no user \"v\"", "--user: u"]);
    let flags = [
        &format!("--server=https://{closed}"),
        "--insecure-skip-tls-verify",
        "--client-certificate=tests/it/plane/certificates/version-1.crt",
        "--client-key=tests/it/plane/certificates/p521.key",
    ];
    assert_error(&pending(None, &flags), &["cannot use this type of client-key", "P-256"]);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn kubeconfigs_and_flags_mean_what_they_mean_to_kubectl() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let both_reach_it = |files: &Path, flags: &[&str]| {
        let kubectl = plane.command("kubectl", files).args(flags).args(["get", "nodes"]).output().unwrap();
        assert!(kubectl.status.success(), "{flags:?}: {:?}", Run::from(kubectl));
        assert_sees_the_crowd(&explain_web(&plane, files, flags));
    };
    let wrapped = |pem: &str| textwrap::fill(&BASE64_STANDARD.encode(pem), 64);
    let mut kubeconfig = plane.kubeconfig_of("admin");
    kubeconfig["users"][0]["user"] = json!({ "client-certificate-data": wrapped(CERTIFICATE), "client-key-data": wrapped(KEY), "client-key": "" });
    let cluster = json!({
        "server": plane.url(), "certificate-authority": "certs/apiserver.crt",
        "certificate-authority-data": "", "tls-server-name": "", "proxy-url": "",
    });
    kubeconfig["clusters"][0]["cluster"] = cluster;
    let files = [plane.write("first", "current-context: ''"), plane.write("second", &kubeconfig.to_string())];
    both_reach_it(Path::new(&std::env::join_paths(files).unwrap()), &[]);

    let mut user = plugin("", &json!({ "token": token("admin") }).to_string());
    (user["token"], user["exec"]["interactiveMode"]) = (json!(""), json!("Never"));
    assert_sees_the_crowd(&explain_web(&plane, &with_user(&plane, user), &[]));

    let path = |name: &str, text| plane.write(name, text).display().to_string();
    let (url, nothing, admin) = (plane.url(), plane.path("nothing"), token("admin"));
    let authority = plane.path("certs/apiserver.crt").display().to_string();
    let (certificate, key) = (path("me.crt", CERTIFICATE), path("me.key", KEY));
    let server = ["--server", &url, "--certificate-authority", &authority];
    both_reach_it(&nothing, &["-s", &url, "--token", &admin, "--insecure-skip-tls-verify=true"]);
    both_reach_it(
        &nothing,
        &[&server[..], &["--client-certificate", &certificate, "--client-key", &key]].concat(),
    );
    both_reach_it(&plane.kubeconfig(), &["--as=ada", "--as-uid=7", "--as-group=system:masters"]);
    both_reach_it(&plane.kubeconfig(), &["--tls-server-name=kubernetes.default"]);
    assert_error(
        &explain_web(&plane, &plane.kubeconfig(), &["--tls-server-name=other"]),
        &["no secure connection"],
    );

    let mut without_contexts = plane.kubeconfig_of("admin");
    (without_contexts["contexts"], without_contexts["current-context"]) = (json!(null), json!(""));
    both_reach_it(&plane.write("bare", &without_contexts.to_string()), &["--cluster=plane", "--user=plane"]);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn an_expired_id_token_is_renewed_once_and_its_next_refresh_token_is_saved() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let issuer = plane.proxy();
    let reply = json!({
        "token_endpoint": format!("{}/token", issuer.url),
        "access_token": "unused", "id_token": token("oidc"), "refresh_token": "second",
    });
    issuer.answer(move |_| Answer::Json(reply.clone()));
    // Its payload is {"exp":1}.
    let expired = "e30.eyJleHAiOjF9.c2ln";
    let config = json!({ "idp-issuer-url": issuer.url, "client-id": "me", "id-token": expired, "refresh-token": "first" });
    let file = with_user(&plane, json!({ "auth-provider": { "name": "oidc", "config": config } }));
    (0..2).for_each(|_| assert_sees_the_crowd(&explain_web(&plane, &file, &[])));
    assert!(std::fs::read_to_string(file).unwrap().contains("refresh-token: second"));
    assert_eq!(issuer.requests().iter().filter(|line| *line == "POST /token").count(), 1);
}

/// Lets in only `me` with the password `p@ss`, and only to the plane.
fn socks_proxy(plane: &Plane) -> String {
    let (listener, upstream) = (listener(), plane.url().replace("https://", ""));
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut exchange = |reply: &[u8]| {
                let mut heard = [0; 64];
                let length = client.read(&mut heard).unwrap();
                client.write_all(reply).unwrap();
                heard[..length].to_vec()
            };
            exchange(&[5, 2]);
            assert_eq!(exchange(&[1, 0]), b"\x01\x02me\x04p@ss");
            exchange(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
            let server = TcpStream::connect(&upstream).unwrap();
            for (mut from, mut to) in
                [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
            {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    format!("socks5://me:p%40ss@{address}")
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_proxy_is_taken_from_the_kubeconfig_or_the_environment() {
    let plane = Plane::without_crds();
    crowd(&plane);
    // Through a proxy podfit asks for gzip, which the server uses from 128 KiB on.
    let padding = std::iter::repeat_with(fastrand::alphanumeric).take(200_000).collect::<String>();
    plane.patch("/api/v1/nodes/only", &json!({ "metadata": { "annotations": { "padding": padding } } }));
    let explain = |cluster: Value, variables: &[(&str, &str)]| {
        let mut kubeconfig = plane.kubeconfig_of("admin");
        json_patch::merge(&mut kubeconfig["clusters"][0]["cluster"], &cluster);
        let mut command =
            plane.command(env!("CARGO_BIN_EXE_podfit"), &plane.write("via", &kubeconfig.to_string()));
        command.envs(variables.iter().copied()).args(["explain", "shop/web", "-o", "json"]);
        assert_sees_the_crowd(&command.output().unwrap().into());
    };
    let proxy = plane.proxy();
    let without_scheme = [("HTTPS_PROXY", proxy.url.trim_start_matches("http://")), ("NO_PROXY", "other,")];
    explain(json!({}), &without_scheme);
    assert_eq!(proxy.requests(), [""; 0], "loopback is never proxied");
    // Only the proxy, which always tunnels to the plane, is told this name.
    explain(json!({ "server": "https://kubernetes.default" }), &without_scheme);

    let proxy = plane.proxy();
    explain(json!({ "proxy-url": proxy.url }), &[("NO_PROXY", "*")]);
    assert!(proxy.requests()[0].starts_with("CONNECT"));
    explain(json!({ "proxy-url": socks_proxy(&plane) }), &[]);
}
