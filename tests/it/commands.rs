//! The command line around the engine: errors, formats, the plugin's names, completion and the man page.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use serde_json::json;

use crate::offline::{BINARY, command, podfit};
use crate::plane::Run;

const FILTERS: &str = "--snapshot=tests/cases/filters.yaml";

#[test]
fn a_mistake_gets_one_message_with_the_next_step() {
    for (args, next_step) in [
        (&["--demo", "explain", "ml/inferense"][..], "Did you mean ml/inference"),
        (&["--demo", "explain", "deploy/chekout"], "Did you mean shop/deployment/checkout"),
        (&["--demo", "explain", "a/b/c/d"], "write POD, NAMESPACE/POD or KIND/NAME"),
        (&[FILTERS, "explain", "deploy/web"], "holds no deployments"),
        (&["--demo", "explain", "-f", "deploy/viewer.yaml"], "holds nothing to place"),
        (&["--demo", "pending", "--scheduler-config", "deploy/viewer.yaml"], "no KubeSchedulerConfiguration"),
        (&["--demo", "pending", "--default-label-selector-keys", "a b"], "no label key"),
        (&["--demo", "pending", "--log-file", "no/such/folder/log"], "cannot open the log file"),
        (&["pending"], "kubeconfig"),
    ] {
        let run = podfit(args);
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{args:?}");
        assert!(
            run.stderr.contains(next_step) && !run.stderr.contains("panicked"),
            "{args:?}: {}",
            run.stderr
        );
    }
}

#[test]
fn text_and_markdown_lead_with_the_cause() {
    insta::assert_snapshot!("explain", podfit(&[FILTERS, "explain", "big"]).stdout);
    insta::assert_snapshot!(
        "explain_markdown",
        podfit(&[FILTERS, "explain", "big", "-o", "markdown"]).stdout
    );
    insta::assert_snapshot!("pending", podfit(&["--demo", "pending"]).stdout);
}

#[test]
fn pending_keeps_to_a_namespace_and_exits_0_where_none_waits() {
    let run = podfit(&["--demo", "pending", "-n", "ci", "-o", "json"]);
    assert_eq!(run.code, 1);
    assert!(
        run.json().as_array().unwrap().iter().all(|entry| entry["pod"].as_str().unwrap().starts_with("ci/"))
    );
    let run = podfit(&["--demo", "pending", "-n", "nowhere", "-o", "json"]);
    assert_eq!((run.code, run.json()), (0, json!([])));
}

#[test]
fn text_stays_short_on_many_nodes_and_escapes_never_get_out() {
    let node = |index: usize| {
        let taints =
            json!([{ "key": "k", "value": format!("\u{1b}[2J\u{9b}{index}"), "effect": "NoSchedule" }]);
        json!({ "kind": "Node", "metadata": { "name": format!("n{index}") }, "spec": { "taints": taints }, "status": { "allocatable": { "pods": 9 } } })
    };
    let pod =
        json!({ "kind": "Pod", "metadata": { "name": "p" }, "spec": { "containers": [{ "name": "c" }] } });
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(
        &file,
        json!({ "kind": "List", "items": (0..300).map(node).chain([pod]).collect::<Vec<_>>() }).to_string(),
    )
    .unwrap();
    for format in ["text", "markdown", "json"] {
        let run = podfit(&["--snapshot", file.path().to_str().unwrap(), "explain", "p", "-o", format]);
        assert_eq!(run.code, 1, "{run:?}");
        assert!(run.stdout.contains("[2J") && !run.stdout.contains(['\u{1b}', '\u{9b}']), "{format}");
        assert!(run.stdout.lines().count() < 150, "{format}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let home = tempfile::tempdir().unwrap();
    let mut child = command(BINARY, home.path());
    child.args(["--demo", "pending", "--full", "-o", "json"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = child.spawn().unwrap();
    drop(child.stdout.take());
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
}

#[test]
fn it_serves_as_a_kubectl_plugin_with_completion() {
    let home = tempfile::tempdir().unwrap();
    let contexts = json!({ "contexts": [{ "name": "prod-eu", "context": { "cluster": "c", "user": "u" } }] });
    fs::write(home.path().join("config"), contexts.to_string()).unwrap();
    let run = |name: &str, args: &[&str]| {
        let link = home.path().join(name);
        symlink(BINARY, &link).unwrap();
        let output =
            command(&link, home.path()).env("KUBECONFIG", home.path().join("config")).args(args).output();
        fs::remove_file(link).unwrap();
        Run::from(output.unwrap()).stdout
    };
    assert!(run("kubectl-podfit", &["--help"]).contains("Usage: kubectl podfit"));
    assert_eq!(run("kubectl_complete-podfit", &["--context", "pr"]), "prod-eu\n:4\n");
    assert_eq!(run("kubectl_complete-podfit", &["explain", "--demo", "ml/inf"]), "ml/inference\n:4\n");
}

#[test]
fn bash_completes_pod_names() {
    let home = tempfile::tempdir().unwrap();
    symlink(BINARY, home.path().join("podfit")).unwrap();
    let script = r#"source <(podfit completions bash); COMP_WORDS=(podfit --demo explain ml/inf); COMP_CWORD=3
        _clap_complete_podfit podfit ml/inf explain; echo "${COMPREPLY[@]}""#;
    let path = format!("{}:/usr/bin:/bin", home.path().display());
    let run =
        Run::from(command("bash", home.path()).env("PATH", path).args(["-c", script]).output().unwrap());
    assert_eq!(run.stdout, "ml/inference\n", "{run:?}");
}

#[test]
fn it_has_a_version_man_pages_and_a_log() {
    let folder = tempfile::tempdir().unwrap();
    let inside = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    assert_eq!(podfit(&["--version"]).stdout, format!("podfit {}\n", env!("CARGO_PKG_VERSION")));
    assert!(podfit(&["man"]).stdout.contains(".TH podfit 1"));
    podfit(&["man", &inside("man")]);
    assert!(fs::read_to_string(inside("man/podfit-explain.1")).unwrap().contains("timings"));
    podfit(&["--demo", "explain", "nothing", "--log-file", &inside("log")]);
    assert!(fs::read_to_string(inside("log")).unwrap().contains("there is no pod"));
}

#[test]
fn a_namespace_without_pods_is_not_passed_off_as_healthy() {
    let run = podfit(&[FILTERS, "pending", "-n", "defualt"]);
    assert!(run.stderr.contains("defualt"), "{}", run.stderr);
    assert_eq!(podfit(&[FILTERS, "pending", "-n", "other"]).stderr, "");
}
