//! Holds the source to the one-way imports that ARCHITECTURE.md gives.

use std::fs;

use regex::Regex;
use walkdir::WalkDir;

const LAYERS: [&str; 17] = [
    "cluster", "document", "merge", "fit", "diagnose", "simulate", "remedy", "audit", "answer", "source",
    "enforce", "words", "runtime", "tui", "cli", "bench", "systems",
];
const ENGINE_LAYERS: usize = 9;

#[test]
fn imports_flow_one_way_and_the_engine_does_no_io() {
    let import = Regex::new(r"crate::(\w+)").unwrap();
    let outside =
        Regex::new(r"\b(std::(fs|io|net|env)|tokio|kube|crossterm|ratatui)::|(Timestamp|Instant)::now")
            .unwrap();
    for (place, layer) in LAYERS.iter().enumerate() {
        for entry in WalkDir::new(format!("src/{layer}")) {
            let path = entry.unwrap().into_path();
            if path.extension().is_none_or(|ending| ending != "rs")
                || path.to_string_lossy().contains("tests")
            {
                continue;
            }
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            for found in import.captures_iter(code) {
                assert!(!LAYERS[place + 1..].contains(&&found[1]), "{} uses {}", path.display(), &found[1]);
            }
            assert!(
                place >= ENGINE_LAYERS || !outside.is_match(code),
                "{} reaches outside the engine",
                path.display()
            );
        }
    }
}
