//! `status` as a stream, and on several contexts.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{crowd, pod};
use crate::offline::BINARY;
use crate::plane::Plane;

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn watching_gives_a_line_for_each_change() {
    let plane = Plane::without_crds();
    crowd(&plane);
    let mut command = plane.command(BINARY, &plane.kubeconfig());
    command.args(["status", "-n", "shop", "--watch", "-o", "json"]).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next = || {
        let row: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        json!([row["subject"], row["stage"]])
    };
    assert_eq!(next(), json!(["shop/web", "scheduler"]));
    plane.put(&pod("shop/api", "3", ""));
    assert_eq!(next(), json!(["shop/api", "scheduler"]));
    plane.delete("/api/v1/namespaces/shop/pods/web");
    assert_eq!(next(), json!(["shop/web", null]));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn a_context_that_is_down_hides_no_other_and_is_never_called_well() {
    let (plane, mut down) = (Plane::without_crds(), Plane::without_crds());
    crowd(&plane);
    down.stop_api_server();
    let (mut config, other) = (plane.kubeconfig_of("admin"), down.kubeconfig_of("admin"));
    let mut add = |list: &str, entry: Value| config[list].as_array_mut().unwrap().push(entry);
    add("clusters", json!({"name": "down", "cluster": other["clusters"][0]["cluster"]}));
    add("contexts", json!({"name": "down", "context": {"cluster": "down", "user": "plane"}}));
    let config = plane.write("both.kubeconfig", &config.to_string());

    let run = plane.podfit_with(&config, &["status", "--all-contexts", "-n", "shop", "-o", "json"]);
    let row = &run.json()[0];
    assert_eq!((run.code, &row["context"], &row["subject"]), (1, &json!("plane"), &json!("shop/web")));
    assert!(row["first"]["command"].as_str().unwrap().contains("--context=plane"), "{row}");
    assert!(run.stderr.contains("down: "), "{run:?}");

    let run = plane.podfit_with(&config, &["status", "--context=down", "--context=plane", "-n", "default"]);
    assert!(run.code == 3 && run.stdout.contains("No answer"), "{run:?}");
}
