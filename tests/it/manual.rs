//! Runs the commands that the manual shows.
//!
//! Every `podfit …` line in a shell block must be accepted by the parser. One that uses the demo
//! is run for real, and in a `console` block must print the lines shown after it.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex::Regex;

use crate::offline::{BINARY, command};
use crate::plane::Run;

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    ["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md"]
        .map(PathBuf::from)
        .into_iter()
        .chain(docs.sorted())
        .collect()
}

/// The words after `podfit`, and the output that is shown for them.
fn commands(page: &str) -> Vec<(Vec<String>, Vec<&str>)> {
    let blocks = Regex::new(r"(?s)```(sh|bash|console)\n(.*?)```").unwrap();
    let mut found: Vec<(Vec<String>, Vec<&str>)> = Vec::new();
    for (_, [language, block]) in blocks.captures_iter(page).map(|found| found.extract()) {
        let mut is_output = false;
        for line in block.lines() {
            let Some(typed) = line.strip_prefix("$ ").or((language != "console").then_some(line)) else {
                found.last_mut().filter(|_| is_output).into_iter().for_each(|(_, shown)| shown.push(line));
                continue;
            };
            let words = shlex::split(typed.trim_end_matches('\\')).unwrap_or_default();
            let ours = words
                .split(|word| ["|", ">", "&&"].contains(&word.as_str()))
                .find(|part| part.first().is_some_and(|word| word == "podfit"));
            is_output = ours.is_some();
            found.extend(ours.map(|words| (words[1..].to_vec(), Vec::new())));
        }
    }
    found
}

#[test]
fn the_commands_shown_work() {
    let (home, mut ran) = (tempfile::tempdir().unwrap(), 0);
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        for (args, shown) in commands(&page) {
            let run = Run::from(
                command(BINARY, home.path()).current_dir(home.path()).args(&args).output().unwrap(),
            );
            let is_usage_error = run.stderr.starts_with("error:");
            assert!(!is_usage_error && run.code <= 3, "{}: {args:?}: {}", path.display(), run.stderr);
            if args.iter().any(|arg| arg == "--demo") && !run.stderr.contains("terminal") {
                assert_ne!(run.code, 2, "{}: {args:?}: {}", path.display(), run.stderr);
                let words = |text: &str| text.split_whitespace().join(" ");
                let printed = words(&(run.stdout + &run.stderr));
                for line in shown.iter().flat_map(|line| line.split('…')) {
                    assert!(
                        printed.contains(&words(line)),
                        "{}: {args:?} does not print {line:?}",
                        path.display()
                    );
                }
                ran += 1;
            }
        }
    }
    assert!(ran >= 5, "only {ran} commands ran on the demo");
}

#[test]
fn links_lead_somewhere() {
    let link = Regex::new(r"\]\(([^):#]+)[)#]").unwrap();
    for path in pages() {
        for found in link.captures_iter(&fs::read_to_string(&path).unwrap()) {
            let target = path.parent().unwrap_or(Path::new("")).join(&found[1]);
            assert!(target.exists(), "{} links to {}", path.display(), &found[1]);
        }
    }
}
