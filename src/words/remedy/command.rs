//! Actions as one kubectl command line.

use itertools::{Itertools, chain};
use json_patch::PatchOperation;

use crate::remedy::{Action, ObjectRef};
use crate::words::printable;

pub(super) fn kubectl(context: Option<&str>, namespace: &str, words: &[&str]) -> String {
    let context = context.into_iter().flat_map(|name| ["--context", name]);
    let namespace = Some(namespace).filter(|name| !name.is_empty()).into_iter().flat_map(|name| ["-n", name]);
    chain!(["kubectl"], context, namespace, words.iter().copied()).map(quoted).join(" ")
}

pub(super) fn line(actions: &[Action], context: Option<&str>) -> String {
    let kubectl = |namespace: &str, words: &[&str]| kubectl(context, namespace, words);
    let patch = |target: &ObjectRef, patch: &[PatchOperation], more: &[&str]| {
        let (kind, patch) = (target.kind.name().to_lowercase(), serde_json::json!(patch).to_string());
        let words = ["patch", &kind, &operand(&target.key.name), "--type=json", "-p", &patch];
        kubectl(&target.key.namespace, &[&words, more].concat())
    };
    let mut commands = actions.iter().map(|action| match action {
        Action::Patch(target, operations) => patch(target, operations, &[]),
        Action::Recreate(target, operations) => format!(
            "{} | {}",
            patch(target, operations, &["--dry-run=client", "-o", "json"]),
            kubectl(&target.key.namespace, &["replace", "--force", "-f", "-"])
        ),
        Action::DeletePod(pod) => {
            kubectl(&pod.namespace, &["delete", "pod", &operand(&pod.name), "--wait=false"])
        }
        Action::Uncordon(node) => kubectl("", &["uncordon", &operand(node)]),
        Action::Label { node, key, value } => {
            kubectl("", &["label", "node", &operand(node), &format!("{key}={value}")])
        }
    });
    commands.join(" && ")
}

/// A snapshot can hold a name that no server would accept, and kubectl must not take it for a flag.
pub(super) fn operand(name: &str) -> String {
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
            let line = line(&[Action::DeletePod(Key::new("shop", name))], Some("my context"));
            let words =
                ["kubectl", "--context", "my context", "-n", "shop", "delete", "pod", name, "--wait=false"];
            assert_eq!(shlex::split(&line).unwrap(), words);
        }
    }

    #[test]
    fn a_name_cannot_become_a_flag_or_steer_the_terminal() {
        assert_eq!(line(&[Action::Uncordon("--all".into())], None), r"kubectl uncordon '\--all'");
        assert_eq!(line(&[Action::Uncordon("a\x1b\n".into())], None), r"kubectl uncordon 'a\u{1b}\n'");
    }
}
