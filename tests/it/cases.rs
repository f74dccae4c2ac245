//! Runs the scheduling cases in `tests/cases/`. A new case is data, and needs no code here.
//!
//! A file is a snapshot. Its documents of kind `Case`, which podfit skips, each ask one question
//! of it and say what the answer must hold.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::offline::podfit;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(rename = "kind")]
    _kind: String,
    name: String,
    /// What to explain, and any flags. Without it, `manifest` or a pod made of `pod` is explained.
    #[serde(default)]
    args: String,
    #[serde(default)]
    manifest: Vec<Value>,
    /// A merge patch on a minimal pod named `p`.
    pod: Option<Value>,
    /// Objects that join the snapshot for this case alone.
    #[serde(default)]
    with: Vec<Value>,
    code: Option<i32>,
    /// The subjects that `status` lists, between spaces.
    status: Option<String>,
    /// Node names, between spaces.
    fits: Option<String>,
    unknown: Option<String>,
    /// The whole message, or `null`.
    message: Option<String>,
    /// The rest are parts of the texts.
    cause: Option<String>,
    warning: Option<String>,
    advice: Option<String>,
    /// The summary of the first thing to do, and of any fix.
    first: Option<String>,
    fix: Option<String>,
    /// `origin: text`.
    constraint: Option<String>,
    /// By node, `check: detail`.
    #[serde(default)]
    reasons: BTreeMap<String, String>,
    /// JSON pointers into the explanation, and their values.
    #[serde(default)]
    json: BTreeMap<String, Value>,
}

fn texts(list: &Value, text: impl Fn(&Value) -> String) -> String {
    list.as_array().unwrap().iter().map(text).join("\n")
}

fn pair(object: &Value, first: &str, second: &str) -> String {
    format!("{}: {}", object[first].as_str().unwrap(), object[second].as_str().unwrap())
}

impl Case {
    /// Gives the exit code, the explanation, and the subjects of `status` if the case names them.
    fn run(&self, file: &Path) -> (i32, Value, String) {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, objects: &[Value]| {
            let path = folder.path().join(name);
            fs::write(&path, json!({ "apiVersion": "v1", "kind": "List", "items": objects }).to_string())
                .unwrap();
            path.to_str().unwrap().to_owned()
        };
        let pod = self.pod.iter().map(|patch| {
            let mut pod = json!({ "kind": "Pod", "metadata": { "name": "p" }, "spec": { "containers": [{ "name": "main" }] } });
            json_patch::merge(&mut pod, patch);
            pod
        });
        let manifest = pod.chain(self.manifest.iter().cloned()).collect_vec();
        let (with, manifest_file) = (write("with.json", &self.with), write("manifest.json", &manifest));
        let mut args = vec!["explain", "-o", "json", "--snapshot", file.to_str().unwrap()];
        args.extend(["--snapshot", &with].into_iter().filter(|_| !self.with.is_empty()));
        let status = self.status.as_ref().map(|_| podfit(&[&["status"], &args[1..]].concat()).json());
        let subjects = status.iter().flat_map(|rows| rows.as_array().unwrap());
        let subjects = subjects.map(|row| row["subject"].as_str().unwrap()).join(" ");
        args.extend(["-f", &manifest_file].into_iter().filter(|_| !manifest.is_empty()));
        args.extend(self.args.split_whitespace());
        let run = podfit(&args);
        let answer = run.json();
        (run.code, answer.get(0).unwrap_or(&answer).clone(), subjects)
    }

    /// How the answer falls short.
    fn faults(&self, file: &Path) -> Vec<String> {
        let (code, answer, subjects) = self.run(file);
        let nodes = answer["nodes"].as_array().unwrap();
        let names = |fits: Value| {
            nodes
                .iter()
                .filter(|node| node["fits"] == fits)
                .map(|node| node["name"].as_str().unwrap())
                .join(" ")
        };
        let text = |value: &Value| value.as_str().unwrap_or("null").to_owned();
        let equal = [
            (self.code.map(|code| code.to_string()), code.to_string()),
            (self.status.clone(), subjects),
            (self.fits.clone(), names(json!(true))),
            (self.unknown.clone(), names(Value::Null)),
            (self.message.clone(), text(&answer["message"])),
        ];
        let pointed = self.json.iter().map(|(pointer, value)| {
            (Some(value.to_string()), answer.pointer(pointer).unwrap_or(&Value::Null).to_string())
        });
        let within = [
            (self.cause.clone(), text(&answer["cause"])),
            (self.warning.clone(), texts(&answer["warnings"], text)),
            (self.advice.clone(), texts(&answer["advice"], text)),
            (self.first.clone(), text(&answer["first"]["summary"])),
            (self.fix.clone(), texts(&answer["fixes"], |fix| text(&fix["summary"]))),
            (
                self.constraint.clone(),
                texts(&answer["constraints"], |constraint| pair(constraint, "origin", "text")),
            ),
        ];
        let reasons = self.reasons.iter().map(|(name, part)| {
            let node = nodes.iter().find(|node| node["name"] == **name).unwrap();
            (Some(part.clone()), texts(&node["reasons"], |reason| pair(reason, "check", "detail")))
        });
        let equal = equal
            .into_iter()
            .chain(pointed)
            .filter_map(|(wanted, got)| Some((wanted.as_ref()? == &got, wanted?, got)));
        let within = within
            .into_iter()
            .chain(reasons)
            .filter_map(|(wanted, got)| Some((got.contains(wanted.as_ref()?), wanted?, got)));
        let checks = equal.chain(within).collect_vec();
        assert!(!checks.is_empty(), "{} expects nothing", self.name);
        let failed = checks.into_iter().filter(|(holds, ..)| !holds);
        failed
            .map(|(_, wanted, got)| {
                format!("{}: {}\n  wanted {wanted}\n  got    {got}", file.display(), self.name)
            })
            .collect()
    }
}

#[test]
fn every_case_gets_its_answer() {
    let files: Vec<PathBuf> =
        fs::read_dir("tests/cases").unwrap().map(|entry| entry.unwrap().path()).sorted().collect();
    let mut faults = Vec::new();
    for file in &files {
        let documents: Vec<Value> =
            serde_saphyr::from_str_multiple(&fs::read_to_string(file).unwrap()).unwrap();
        let cases = documents
            .iter()
            .filter(|document| document["kind"] == "Case")
            .map(|document| Case::deserialize(document).unwrap())
            .collect_vec();
        assert!(!cases.is_empty(), "{} has no case", file.display());
        faults.extend(cases.iter().flat_map(|case| case.faults(file)));
    }
    assert!(!files.is_empty());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
