//! podfit against the real kube-scheduler, on seeded random clusters.
//!
//! podfit gets each pod as a raw manifest, and the scheduler gets it through the API server's
//! admission. A policy refuses every binding, so that the cluster stays as podfit saw it.
//! `PODFIT_TEST_SEEDS=100-120` tries other seeds. The first test runs on any release from 1.29 on.

mod clusters;
mod devices;
mod dice;
mod pods;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use dice::Dice;
use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use crate::plane::{Plane, minor_version, wait_for};

const PROBES: usize = 120;
const PREEMPTORS: usize = 12;
const FIRST_WITH_DEVICES: u32 = 34;
const PROFILES: &str = include_str!("profiles.yaml");
const REFUSE_BINDINGS: &str = include_str!("refuse-bindings.yaml");

type Scores = BTreeMap<String, BTreeMap<String, i64>>;

/// What a scheduler, or podfit, makes of a pod.
#[derive(Debug, PartialEq)]
enum Verdict {
    Nowhere { message: String },
    Only { node: String },
    Ranked(Scores),
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn fits_messages_scores_and_victims_equal_the_schedulers() {
    let seen = seeds().flat_map(compare).collect_vec();
    // A generator that drifted into making only one kind of pod would prove little.
    let wanted =
        ["Ranked", "Only", "evicted", "Insufficient", "taint", "affinity rules", "spread", "volume", "ports"];
    assert_seen(
        &seen,
        wanted.into_iter().chain((minor_version() >= FIRST_WITH_DEVICES).then_some("all claims")),
    );
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn devices_are_allocated_where_the_scheduler_allocates_them() {
    let seen = seeds().flat_map(compare_devices).collect_vec();
    assert_seen(
        &seen,
        [
            "Ranked",
            "Only",
            "all claims",
            "Insufficient",
            "not available",
            "no such key",
            "limit of 32",
            "being updated",
        ],
    );
}

fn seeds() -> std::ops::RangeInclusive<u64> {
    let seeds = std::env::var("PODFIT_TEST_SEEDS").unwrap_or("1-3".into());
    let (first, last) = seeds.split_once('-').unwrap();
    first.parse().unwrap()..=last.parse().unwrap()
}

fn assert_seen<'a>(seen: &[String], signs: impl IntoIterator<Item = &'a str>) {
    for sign in signs {
        assert!(seen.iter().any(|text| text.contains(sign)), "no verdict had {sign:?}");
    }
}

/// Gives what the scheduler said where podfit said the very same.
fn compare_devices(seed: u64) -> Vec<String> {
    let (mut plane, mut dice) =
        (Plane::with_features(devices::GATES, "resource.k8s.io/v1alpha3=true"), Dice::new(seed));
    refuse_bindings(&plane, "v1");
    devices::cluster(&mut dice).iter().for_each(|object| drop(plane.put(object)));
    let probes = (0..PROBES).map(|index| devices::probe(&mut dice, index)).collect_vec();
    let config = plane.start_scheduler(PROFILES);
    // Of several nodes that end the attempt, the scheduler names the one that it happens to try first.
    let is_error = |verdict: &Verdict| matches!(verdict, Verdict::Nowhere { message } if message.starts_with("running "));
    let (mut seen, mut differences, mut unknown) = (Vec::new(), Vec::new(), 0);
    for (probe, answer) in probes.iter().zip_eq(explain(&plane, &config, &probes)) {
        let (ours, theirs) = (verdict_of(&answer), ask_scheduler(&plane, probe));
        plane.delete(&path(probe));
        if answer["nodes"].as_array().unwrap().iter().any(|node| node["fits"].is_null()) {
            unknown += 1;
        } else if ours == theirs {
            seen.push(format!("{theirs:?}"));
        } else if !(is_error(&ours) && is_error(&theirs)) {
            differences.push(format!("{probe}\n  podfit:    {ours:?}\n  scheduler: {theirs:?}"));
        }
    }
    assert!(differences.is_empty(), "seed {seed}:\n{}", differences.join("\n"));
    assert!(unknown <= PROBES / 20, "seed {seed}: {unknown} answers were unknown");
    seen
}

/// Gives what the scheduler said, as text.
fn compare(seed: u64) -> Vec<String> {
    let (minor, mut dice) = (minor_version(), Dice::new(seed));
    let (mut plane, policy_version) = match minor {
        ..=29 => (
            Plane::with_features(
                "ValidatingAdmissionPolicy=true",
                "admissionregistration.k8s.io/v1beta1=true",
            ),
            "v1beta1",
        ),
        _ => (Plane::without_crds(), "v1"),
    };
    refuse_bindings(&plane, policy_version);
    let cluster = clusters::random(&mut dice);
    let is_served =
        |object: &&Value| minor >= FIRST_WITH_DEVICES || object["apiVersion"] != "resource.k8s.io/v1";
    cluster.objects.iter().filter(is_served).for_each(|object| drop(plane.put(object)));
    let probes =
        (0..PROBES).map(|index| pods::probe(&mut dice, &cluster, &format!("probe-{index}"))).collect_vec();
    let config = plane.start_scheduler(PROFILES);
    wait_for("the nominated pod to be tried", || condition(&plane, &cluster.nominee));

    let (mut seen, mut differences) = (Vec::new(), Vec::new());
    for (probe, ours) in probes.iter().zip_eq(explain(&plane, &config, &probes)) {
        let theirs = ask_scheduler(&plane, probe);
        plane.delete(&path(probe));
        let ours = verdict_of(&ours);
        if ours != theirs {
            differences.push(format!("{probe}\n  podfit:    {ours:?}\n  scheduler: {theirs:?}"));
        }
        seen.push(format!("{theirs:?}"));
    }
    assert!(differences.is_empty(), "seed {seed}:\n{}", differences.join("\n"));
    for index in 0..PREEMPTORS {
        let preemptor = pods::preemptor(&mut dice, &cluster, &format!("preemptor-{index}"));
        seen.extend(compare_preemption(&plane, &config, &preemptor, seed));
    }
    seen
}

fn refuse_bindings(plane: &Plane, version: &str) {
    let policy = REFUSE_BINDINGS.replace("k8s.io/v1", &format!("k8s.io/{version}"));
    plane.kubectl(&["apply", "-f", plane.write("refuse.yaml", &policy).to_str().unwrap()]);
    let binding = json!({ "apiVersion": "v1", "kind": "Binding", "metadata": { "name": "any" }, "target": { "name": "any" } });
    wait_for("the policy to take effect", || {
        let refusal = plane.call("POST", "/api/v1/namespaces/default/pods/any/binding", &binding).err()?;
        refusal.1.contains("chose").then_some(())
    });
}

fn path(pod: &Value) -> String {
    let text = |field| pod["metadata"][field].as_str().unwrap();
    format!("/api/v1/namespaces/{}/pods/{}", text("namespace"), text("name"))
}

fn condition(plane: &Plane, pod: &Value) -> Option<String> {
    let stored = plane.get(&path(pod));
    let scheduled = stored["status"]["conditions"]
        .as_array()?
        .iter()
        .find(|condition| condition["type"] == "PodScheduled")?;
    scheduled["message"].as_str().map(str::to_owned)
}

fn explain(plane: &Plane, config: &Path, pods: &[Value]) -> Vec<Value> {
    let file =
        plane.write("pods.json", &json!({ "apiVersion": "v1", "kind": "List", "items": pods }).to_string());
    let (file, config) = (file.to_str().unwrap(), config.to_str().unwrap());
    serde_json::from_value(
        plane.podfit(&["explain", "-f", file, "--scheduler-config", config, "-o", "json"]).json(),
    )
    .unwrap()
}

fn verdict_of(explanation: &Value) -> Verdict {
    let fitting = explanation["nodes"].as_array().unwrap().iter().filter(|node| node["fits"] == true);
    let named = fitting.map(|node| (node["name"].as_str().unwrap().to_owned(), node)).collect_vec();
    match &named[..] {
        [] => Verdict::Nowhere { message: explanation["message"].as_str().unwrap_or("null").to_owned() },
        [(node, _)] => Verdict::Only { node: node.clone() },
        _ => Verdict::Ranked(
            named
                .into_iter()
                .map(|(name, node)| (name, serde_json::from_value(node["scores"].clone()).unwrap()))
                .collect(),
        ),
    }
}

fn ask_scheduler(plane: &Plane, pod: &Value) -> Verdict {
    let logged = plane.scheduler_log().len();
    plane
        .call("POST", path(pod).rsplit_once('/').unwrap().0, pod)
        .unwrap_or_else(|error| panic!("{error:?}: {pod}"));
    let said = wait_for("the scheduler's verdict", || condition(plane, pod));
    let Some((_, node)) = said.split_once("chose ") else {
        let tail =
            Regex::new(r" (no new claims|still not schedulable|deallocation of|preemption: |not found$)")
                .unwrap();
        return Verdict::Nowhere { message: tail.split(&said).next().unwrap().to_owned() };
    };
    let name = pod["metadata"]["name"].as_str().unwrap();
    let line = Regex::new(&format!(
        r#"scored node for pod" pod="\w+/{name}" plugin="(\w+)" node="(\S+)" score=(\d+)"#
    ))
    .unwrap();
    let mut scores = Scores::new();
    for found in line.captures_iter(&plane.scheduler_log()[logged..]) {
        // Until 1.37 it scores nothing.
        if &found[1] != "VolumeBinding" {
            scores
                .entry(found[2].to_owned())
                .or_default()
                .insert(found[1].to_owned(), found[3].parse().unwrap());
        }
    }
    // A lone node is not scored.
    if scores.is_empty() { Verdict::Only { node: node.to_owned() } } else { Verdict::Ranked(scores) }
}

fn terminating(plane: &Plane) -> BTreeSet<String> {
    let pods = plane.get("/api/v1/pods");
    let leaving = pods["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pod| &pod["metadata"])
        .filter(|pod| !pod["deletionTimestamp"].is_null());
    leaving
        .map(|pod| format!("{}/{}", pod["namespace"].as_str().unwrap(), pod["name"].as_str().unwrap()))
        .collect()
}

/// Here the scheduler does evict, and with no kubelet its victims stay on, terminating.
fn compare_preemption(plane: &Plane, config: &Path, pod: &Value, seed: u64) -> Option<String> {
    let ours = explain(plane, config, std::slice::from_ref(pod)).remove(0);
    let before = terminating(plane);
    assert_eq!(verdict_of(&ours), ask_scheduler(plane, pod), "seed {seed}: {pod}");
    let nominated = plane.get(&path(pod))["status"]["nominatedNodeName"].as_str().map(str::to_owned);
    let plans: BTreeMap<String, BTreeSet<String>> =
        serde_json::from_value(ours["preemption"].clone()).unwrap();
    assert_eq!(nominated.is_none(), plans.is_empty(), "seed {seed}: {pod}\n{plans:?}");
    let evicted = nominated.map(|node| {
        let expected = &before | &plans[&node];
        let after =
            wait_for("the evictions", || Some(terminating(plane)).filter(|now| now.len() >= expected.len()));
        assert_eq!(after, expected, "seed {seed}: victims on {node} of {pod}");
        format!("evicted {:?}", plans[&node])
    });
    plane.delete(&path(pod));
    evicted
}
