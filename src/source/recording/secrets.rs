//! Keeps env values, commands, arguments and credentials out of a recording.
//!
//! The cluster's types keep none but a few known settings. What is left to mind is text that quotes a pod:
//! annotations that hold a manifest, and messages.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// It is no more valid YAML than what it stands for, so the same warning is given.
const UNREADABLE: &str = "{ unreadable, and left out of the recording";

/// Patterns in a message, and what takes their place.
const REDACTIONS: [(&str, &str); 7] = [
    (
        r"(?is)(\bexec:|\bexec container process|\bexecutable file\b|\bmounting (command|arguments)|\.(env|command|args)\b|\benv(ironment)? var|\b(poststart|prestop) ?hook).*",
        "$1 [left out]",
    ),
    (r"://[^/@\s]+@", "://[left out]@"),
    (r#"(?i)(NAME\\*["']\s*[:=]\s*|NAME(=|:\s+)|passw(?:or)?d:)VALUE"#, "$1[left out]"),
    (r#"(?i)((^|[\s"'\[])--?[\w-]*NAME["',]*\s+)VALUE"#, "$1[left out]"),
    (r"(?i)(authorization\W+)(basic|digest|token|negotiate) \S+", "$1[left out]"),
    (r"(?i)(bearer )VALUE", "$1[left out]"),
    // In lower case it is plain English, as in "no basic auth credentials".
    (r"\b(Basic )VALUE", "$1[left out]"),
];
/// What `NAME` and `VALUE` stand for in those patterns.
const SECRET_NAME: &str =
    r"(?:password|passwd|pwd|token|secret|credential|signature|(?:api|access|private)[-_]?key)[\w-]*";
const SECRET_VALUE: &str = r#"(?:\\+"(?:[^\\]|\\+[^"\\])*\\+"|"(?:[^"\\]|\\.)*"|'[^']*'|[^\s&]+)"#;

pub fn strip(document: &mut Value) {
    match document {
        Value::Array(items) => items.iter_mut().for_each(strip),
        Value::Object(fields) => {
            for (key, value) in fields {
                match (key.as_str(), value) {
                    ("message", Value::String(text)) => *text = redacted(text),
                    (_, Value::String(text)) => {
                        if let Some(kept) =
                            crate::installed::recording().find_map(|system| system.without_secrets(key, text))
                        {
                            *text = kept;
                        }
                    }
                    ("labels" | "matchLabels" | "nodeSelector", _) => {}
                    (_, value) => strip(value),
                }
            }
        }
        _ => {}
    }
}

pub fn redacted(message: &str) -> String {
    static RULES: LazyLock<Option<Vec<(Regex, &str)>>> = LazyLock::new(|| {
        let compiled =
            |pattern: &str| Regex::new(&pattern.replace("NAME", SECRET_NAME).replace("VALUE", SECRET_VALUE));
        REDACTIONS.iter().map(|(pattern, stand_in)| Some((compiled(pattern).ok()?, *stand_in))).collect()
    });
    let Some(rules) = RULES.as_ref() else { return String::new() };
    rules.iter().fold(message.to_owned(), |text, (pattern, stand_in)| {
        pattern.replace_all(&text, *stand_in).into_owned()
    })
}

/// A manifest with only the fields that its type keeps. JSON is YAML, so it reads as before.
pub fn slimmed<T: Serialize + DeserializeOwned>(manifest: &str) -> String {
    let kept =
        serde_saphyr::from_str(manifest).ok().and_then(|whole| serde_json::from_value::<T>(whole).ok());
    let Some(kept) = kept else { return UNREADABLE.to_owned() };
    let mut kept = json!(kept);
    strip(&mut kept);
    kept.to_string()
}
