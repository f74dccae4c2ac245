//! Actions as one kubectl command line.

use itertools::{Itertools, chain};
use json_patch::PatchOperation;

use crate::cluster::{Kind, Pod, Str};
use crate::merge::revision_of;
use crate::remedy::{Action, ObjectRef};
use crate::words::printable;

/// What the API server has set, and would refuse in a new object.
const AS_NEW: &str =
    r#"{"metadata":{"resourceVersion":null,"uid":null},"spec":{"ephemeralContainers":null},"status":null}"#;
/// A dry run under its own name would stop at the object that exists.
const RENAMED: &str = r#"{"metadata":{"name":"podfit-check"}}"#;

/// `flags` take kubectl to the cluster.
pub fn kubectl(flags: &[String], namespace: &str, words: &[&str]) -> String {
    let namespace = Some(namespace).filter(|name| !name.is_empty()).into_iter().flat_map(|name| ["-n", name]);
    chain!(["kubectl"], flags.iter().map(String::as_str), namespace, words.iter().copied())
        .map(quoted)
        .join(" ")
}

/// How to run podfit itself, and kubectl, on the cluster that an answer is about.
#[derive(Clone, Debug, Default)]
pub struct Shell {
    /// The program, with the flags that choose the cluster or the snapshot.
    pub podfit: Vec<String>,
    pub kubectl_flags: Vec<String>,
}

impl Shell {
    pub fn podfit(&self, words: &[&str]) -> String {
        self.podfit.iter().map(String::as_str).chain(words.iter().copied()).map(quoted).join(" ")
    }
}

pub(super) fn resource(kind: Kind) -> String {
    // Another API may have a kind of the same name.
    if matches!(kind, Kind::Custom(_)) {
        format!("{}.{}", kind.plural(), kind.group())
    } else {
        kind.name().to_lowercase()
    }
}

pub(super) fn line(actions: &[Action], flags: &[String]) -> String {
    let on = |namespace: &str, before: &[&str], names: &[Str], after: &[&str]| {
        let names = names.iter().map(|name| operand(name)).collect_vec();
        kubectl(flags, namespace, &[before, &names.iter().map(String::as_str).collect_vec(), after].concat())
    };
    let one = std::slice::from_ref;
    let mut commands = actions.iter().map(|action| match action {
        Action::Patch(ObjectRef { kind, key }, patch) => on(
            &key.namespace,
            &["patch", &resource(*kind)],
            one(&key.name),
            &["--type=json", "-p", &json(patch)],
        ),
        Action::Resize(pod, patch) => on(
            &pod.namespace,
            &["patch", "pod"],
            one(&pod.name),
            &["--subresource=resize", "--type=json", "-p", &json(patch)],
        ),
        Action::Recreate(target, patch) => recreate(target, patch, flags),
        Action::DeletePods(pods) => {
            let names = pods.iter().map(|pod| pod.name.clone()).collect_vec();
            on(pods.first().map_or("", |pod| &pod.namespace), &["delete", "pod"], &names, &["--wait=false"])
        }
        // Its StatefulSet makes it again at once, and kubectl would then wait for the new one to go.
        Action::DeleteClaim(claim) => {
            on(&claim.namespace, &["delete", "pvc"], one(&claim.name), &["--wait=false"])
        }
        Action::DropFinalizers(pod) => on(
            &pod.namespace,
            &["patch", "pod"],
            one(&pod.name),
            &["--type=merge", "-p", r#"{"metadata":{"finalizers":null}}"#],
        ),
        Action::RollBack(key, set) => on(
            &key.namespace,
            &["rollout", "undo", "deployment"],
            one(&key.name),
            &[&format!("--to-revision={}", set.revision().unwrap_or_default())],
        ),
        Action::RollBackToPod(set, pod) => roll_back(set, pod, flags),
        Action::Outside { command, .. } => command.iter().map(|word| quoted(word)).join(" "),
        Action::Uncordon(nodes) => on("", &["uncordon"], nodes, &[]),
        Action::Label { nodes, key, value } => {
            on("", &["label", "node"], nodes, &[&operand(&format!("{key}={value}"))])
        }
        Action::Taint(node, taint) => on("", &["taint", "node"], one(node), &[&taint.to_string()]),
        Action::Untaint { nodes, taint, is_everywhere } => {
            let removal = operand(&format!("{}:{}-", taint.key, taint.effect));
            if *is_everywhere {
                on("", &["taint", "nodes", "--all"], &[], &[&removal])
            } else {
                on("", &["taint", "nodes"], nodes, &[&removal])
            }
        }
    });
    commands.join(" && ")
}

fn json(patch: &[PatchOperation]) -> String {
    serde_json::json!(patch).to_string()
}

/// A pod names its ControllerRevision, which alone has the number. Without one, kubectl refuses the flag.
fn roll_back(ObjectRef { kind, key }: &ObjectRef, pod: &Pod, flags: &[String]) -> String {
    let (hash, remote) = (revision_of(pod), |words: &[&str]| kubectl(flags, &key.namespace, words));
    let name = if *kind == Kind::DaemonSet { format!("{}-{hash}", key.name) } else { hash.into() };
    format!(
        "{} --to-revision=\"$({})\"",
        remote(&["rollout", "undo", &resource(*kind), &operand(&key.name)]),
        remote(&["get", "controllerrevision", &operand(&name), "-o", "jsonpath={.revision}"])
    )
}

/// The file in which a command saves an object before it deletes it.
pub(super) fn saved_as(target: &ObjectRef) -> String {
    format!("podfit-{}-{}", resource(target.kind), target.key.name)
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "-")
        + ".json"
}

/// Nothing is deleted until the object is saved, and the API server has accepted what replaces it.
fn recreate(target: &ObjectRef, patch: &[PatchOperation], flags: &[String]) -> String {
    let (kind, name, saved) = (resource(target.kind), operand(&target.key.name), saved_as(target));
    let new = saved.replace(".json", ".new.json");
    let remote = |words: &[&str]| kubectl(flags, &target.key.namespace, words);
    let local = |file: &str, form: &str, patch: &str| {
        kubectl(flags, "", &["patch", "--local", "-f", file, form, "-p", patch, "-o", "json"])
    };
    let orphan = (target.kind == Kind::StatefulSet).then_some("--cascade=orphan");
    [
        format!("{} > {saved}", remote(&["get", &kind, &name, "-o", "json"])),
        format!(
            "{} | {} > {new}",
            local(&saved, "--type=json", &json(patch)),
            local("-", "--type=merge", AS_NEW)
        ),
        format!(
            "{} | {}",
            local(&new, "--type=merge", RENAMED),
            remote(&["create", "--dry-run=server", "-f", "-"])
        ),
        remote(&chain(["delete", &kind, &name], orphan).collect_vec()),
        remote(&["create", "-f", &new]),
    ]
    .join(" && ")
}

/// A snapshot can hold a name that no server would accept, and kubectl must not take it for a flag.
pub fn operand(name: &str) -> String {
    if name.starts_with('-') { format!("\\{name}") } else { name.into() }
}

/// Single quotes throughout: the shortest quoting of JSON is hard to read, and `!` stays inert.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=@".contains(c);
    match printable(word) {
        word if !word.is_empty() && word.chars().all(is_plain) => word.into_owned(),
        word => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::Key;

    #[test]
    fn a_shell_reads_back_each_word() {
        for name in ["web", "a b", "it's", "$(reboot)", "`x`;y", "a\"b\\c!", "*"] {
            let line =
                line(&[Action::DeletePods(vec![Key::new("shop", name)])], &["--context=my context".into()]);
            let words =
                ["kubectl", "--context=my context", "-n", "shop", "delete", "pod", name, "--wait=false"];
            assert_eq!(shlex::split(&line).unwrap(), words);
        }
    }

    #[test]
    fn a_name_cannot_become_a_flag_or_steer_the_terminal() {
        assert_eq!(line(&[Action::Uncordon(vec!["--all".into()])], &[]), r"kubectl uncordon '\--all'");
        assert_eq!(line(&[Action::Uncordon(vec!["a\x1b\n".into()])], &[]), r"kubectl uncordon 'a\u{1b}\n'");
    }
}
