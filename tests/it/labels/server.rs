//! The commands against a real API server.

use std::process::{Child, Stdio};

use serde_json::{Map, Value, json};

use super::{POLICY_PATH, Site, above, labels, node, policy, rule};
use crate::plane::{Answer, wait_for};

const FOREIGN: &str = "os=linux telemetry.aware.scheduling.p2/lvl=hot";

/// Killed on drop.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

impl Site {
    /// Its stderr goes to the plane's file `log`.
    fn start(&self, command: &str) -> Running {
        let mut podfit = self.plane.command(env!("CARGO_BIN_EXE_podfit"), &self.proxy.kubeconfig);
        let log = std::fs::File::create(self.plane.path("log")).unwrap();
        podfit.args(command.split(' ')).arg("--request-timeout=2m").stdout(Stdio::null()).stderr(log);
        Running(podfit.spawn().unwrap())
    }

    fn wait_for_log(&self, text: &str) {
        wait_for(text, || {
            std::fs::read_to_string(self.plane.path("log")).unwrap().contains(text).then_some(())
        });
    }

    fn wait_for_labels(&self, node: &str, wanted: &str) {
        wait_for(wanted, || (self.labels_of(node) == labels(wanted)).then_some(()));
    }
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn enforce_gives_the_wanted_labels_and_undo_and_cleanup_take_them_back() {
    let site = Site::with(&[]);
    let below = |metric, target, labels| rule(metric, "LessThan", target, labels);
    let unwell = || vec![rule("health", "Equals", 2, &[])];
    let mixed = || vec![above("t", 50, &["s=a"]), below("f", 5, &["s=b"]), above("t", 0, &["on=1"])];
    let hot = || vec![above("t", 50, &["lvl=hot"])];
    for (strategy, rules, values, before, after) in [
        ("deschedule", unwell(), "health=2000m", "", "p=violating"),
        ("deschedule", unwell(), "health=0", "p=mine", ""),
        (
            "labeling",
            vec![above("t0", 60, &["hot=a"]), above("t1", 10, &["hot=b"])],
            "t0=65 t1=64",
            "",
            "~hot=a",
        ),
        ("labeling", vec![below("f0", 9, &["low=a"]), below("f1", 5, &["low=b"])], "f0=3 f1=4", "", "~low=a"),
        (
            "labeling",
            vec![above("t", 50, &["lvl=warm"]), above("t", 80, &["lvl=hot"])],
            "t=90",
            "",
            "~lvl=warm",
        ),
        ("labeling", mixed(), "t=60 f=1", "~on=1", ""),
        ("labeling", mixed(), "t=60 f=8", "", "~s=a ~on=1"),
        (
            "labeling",
            vec![above("t0", 0, &["k=a", "x=1"]), above("t1", 0, &["k=b"])],
            "t0=1 t1=2",
            "",
            "~k=b ~x=1",
        ),
        ("labeling", hot(), "t=60", "~lvl=warm", "~lvl=hot"),
        ("labeling", hot(), "", "~lvl=hot", ""),
        ("labeling", vec![above("t", 50, &["empty=", "a=b=c"])], "t=60", "", "~empty="),
    ] {
        let with_foreign = |extra| labels(&format!("{FOREIGN} {extra}"));
        site.plane.put(&node("a", &format!("{FOREIGN} {before}")));
        site.plane.put(&policy(json!({strategy: {"rules": rules}})));
        let mut metrics = json!({"t": {"elsewhere": "0"}});
        labels(values)
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(name, value)| metrics[name]["a"] = value.clone());
        site.proxy.serve_metrics(metrics);

        site.run("enforce ops/p --yes", 0);
        assert_eq!(site.labels_of("a"), with_foreign(after), "{rules:?} on {values}");
        let patches = site.patches();
        assert_eq!((site.run("enforce ops/p --yes -o json", 0).json(), site.patches()), (json!([]), patches));
        if !after.is_empty() {
            site.run("cleanup ops/p --yes", 0);
            assert_eq!(site.labels_of("a"), with_foreign(""));
            site.run("undo --yes", 0);
        }
        site.run("undo --yes", 0);
        assert_eq!(site.labels_of("a"), with_foreign(before));
        site.plane.delete("/api/v1/nodes/a");
    }
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn nothing_is_written_without_a_yes_rights_or_metrics() {
    let site = Site::with(&[("a", "~lvl=warm")]);
    site.plane.apply(include_str!("../../../deploy/viewer.yaml"));
    site.plane.grant("viewer", "podfit-viewer", None);
    for (flags, code, message) in [
        ("-o text", 2, "pass --yes"),
        ("--yes --read-only", 2, "--read-only is set"),
        ("--dry-run --read-only", 0, "Plan only"),
        ("--yes --watch --read-only", 2, "--read-only is set"),
        ("--as viewer", 2, "may not patch nodes"),
    ] {
        let run = site.run(&format!("enforce ops/p {flags}"), code);
        assert!(run.stdout.contains("lvl=hot (was warm)") && run.stderr.contains(message), "{run:#?}");
    }
    for outage in [json!({}), json!({"t": {}})] {
        site.proxy.serve_metrics(outage);
        assert!(site.run("enforce ops/p --yes", 2).stderr.contains("missing on every node"));
    }
    assert_eq!(site.patches(), 0);

    site.proxy.serve_metrics(json!({"t": {"a": "60"}}));
    assert_eq!(site.run("enforce ops/p --dry-run -o json", 0).json()[0]["result"], "accepted");
    assert_eq!((site.patches(), site.labels_of("a")), (1, labels("~lvl=warm")));
    assert!(site.run("undo --yes", 0).stderr.contains("nothing to undo"));
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn each_node_gets_its_own_result_and_a_concurrent_change_is_kept() {
    let names = ["bare", "busy", "denied", "gained", "taken"];
    let site = Site::with(&names.map(|name| (name, if name == "taken" { "os=linux" } else { "" })));
    // While these are throttled, the test changes their labels behind the plan's back.
    let (release, gate) = std::sync::mpsc::channel();
    let mut is_released = false;
    site.proxy.answer(move |request| {
        is_released |= gate.try_recv().is_ok();
        match request.strip_prefix("PATCH /api/v1/nodes/").and_then(|rest| rest.split('?').next()) {
            Some("denied") => Answer::Refuse(403),
            Some("busy" | "gained" | "taken") if !is_released => Answer::Refuse(429),
            _ => Answer::Forward,
        }
    });
    let results = std::thread::scope(|scope| {
        let run = scope.spawn(|| site.run("enforce ops/p --yes -o json", 2).json());
        wait_for("a patch", || (site.patches() > 0).then_some(()));
        site.label("gained", "team=db");
        site.label("taken", "~lvl=theirs");
        release.send(()).unwrap();
        run.join().unwrap()
    });
    let field =
        |name: &str| Value::from_iter(results.as_array().unwrap().iter().map(|row| row[name].clone()));
    assert_eq!(field("result"), json!(["done", "done", "failed", "done", "done"]));
    assert_eq!(field("skipped"), json!([null, null, null, null, [format!("{}lvl", super::OWN)]]));
    let all = || names.map(|name| site.labels_of(name));
    assert_eq!(all(), ["~lvl=hot", "~lvl=hot", "", "team=db ~lvl=hot", "os=linux ~lvl=theirs"].map(labels));

    site.label("denied", "~lvl=hot");
    site.label("busy", "~lvl=later");
    assert!(site.run("undo --yes", 0).stdout.contains("on busy: it has been changed since"));
    assert_eq!(all(), ["", "~lvl=later", "~lvl=hot", "team=db", "os=linux ~lvl=theirs"].map(labels));
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn undo_works_after_a_kill_and_only_on_its_own_cluster() {
    let names: Vec<_> = (10..30).map(|number| format!("n{number}")).collect();
    let site = Site::with(&Vec::from_iter(names.iter().map(|name| (name.as_str(), "~lvl=warm"))));
    let mut sent = 0;
    site.proxy.answer(move |request| {
        sent += usize::from(request.starts_with("PATCH"));
        if sent > 5 { Answer::Hang } else { Answer::Forward }
    });
    let running = site.start("enforce ops/p --yes");
    site.wait_for_log("[5/20]");
    wait_for("eight patches at once", || (site.patches() >= 5 + 8).then_some(()));
    drop(running);
    site.proxy.answer(|_| Answer::Forward);
    let hot = || names.iter().filter(|name| site.labels_of(name) != labels("~lvl=warm")).count();
    assert_eq!((hot(), site.patches()), (5, 5 + 8));

    let other = Site::with(&[("n10", "~lvl=hot")]);
    let refused = site.plane.podfit_with(&other.proxy.kubeconfig, &["undo", "--yes"]);
    assert!(
        refused.code == 2 && refused.stderr.contains("another cluster") && other.patches() == 0,
        "{refused:?}"
    );
    site.run("undo --yes", 0);
    assert_eq!(hot(), 0);
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn watch_follows_metrics_and_the_policy_and_sits_out_an_outage() {
    let site = Site::with(&[("a", "os=linux"), ("b", "os=linux")]);
    let _running = site.start("enforce ops/p --watch --yes");
    site.wait_for_labels("b", "os=linux ~lvl=hot");
    for rival in
        [&["undo", "--yes"][..], &["enforce", "ops/p", "--watch", "--yes"], &["cleanup", "ops/p", "--yes"]]
    {
        let refused = site.plane.podfit_with(&site.proxy.kubeconfig, rival);
        assert!(refused.code == 2 && refused.stderr.contains("another podfit"), "{refused:?}");
    }
    site.proxy.serve_metrics(json!({"t": {"a": "60", "b": "1"}}));
    site.wait_for_labels("b", "os=linux");

    site.plane
        .patch(POLICY_PATH, &json!({"spec": {"strategies": {"labeling": {"logicalOperator": "anyOf"}}}}));
    site.wait_for_log("with equal strategies");
    site.proxy.serve_metrics(Map::new().into());
    site.wait_for_log("missing on every node");
    assert_eq!((site.patches(), site.labels_of("a")), (3, labels("os=linux ~lvl=hot")));

    site.proxy.serve_metrics(json!({"t": {"a": "60", "b": "1"}}));
    let strategies = json!({"labeling": null, "deschedule": {"rules": [above("t", 50, &[])]}});
    site.plane.patch(POLICY_PATH, &json!({"spec": {"strategies": strategies}}));
    site.wait_for_labels("a", "os=linux p=violating");
    site.plane.delete(POLICY_PATH);
    site.wait_for_labels("a", "os=linux");
}
