//! Holds the source to the one-way imports that ARCHITECTURE.md gives.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use walkdir::WalkDir;

/// Each uses only those before it.
const LAYERS: &str = "cluster document merge fit diagnose simulate remedy audit answer \
    source enforce words runtime tui cli bench systems";
/// The engine is the layers before this one.
const FIRST_WITH_IO: &str = "source";

/// A module's path from the crate's root, or an item's.
type Path = Vec<String>;

/// The code of each module, without comments, strings and tests.
struct Source(BTreeMap<Path, String>);

fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

impl Source {
    /// From the paths of files below `src/`, and their text.
    fn of(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let not_code = pattern(r##"(?s)//[^\n]*|'(\\.|[^\\'])'|r#".*?"#|\br"[^"]*"|"(\\.|[^"\\])*""##);
        let modules = files.into_iter().filter_map(|(file, text)| {
            let parts = file.strip_suffix(".rs")?.split(['/', '\\']);
            let module: Path = parts.filter(|part| !["mod", "lib"].contains(part)).map(Into::into).collect();
            let code = not_code.replace_all(text.split("#[cfg(test)]\nmod tests {").next()?, "").into_owned();
            (!module.iter().any(|part| ["tests", "testing"].contains(&part.as_str())))
                .then_some((module, code))
        });
        Self(modules.collect())
    }

    /// Every path that a module writes into this crate, made absolute.
    fn paths_in(&self, module: &Path, code: &str) -> Vec<Path> {
        static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[^:$\w])(\w+)::"));
        let mut paths = Vec::new();
        for start in START.captures_iter(code).filter_map(|found| found.get(1)) {
            let is_child = self.0.contains_key(&[module, &[start.as_str().into()][..]].concat());
            if is_child || ["crate", "super", "self"].contains(&start.as_str()) {
                read_tree(&mut &code[start.start()..], module.clone(), &mut paths);
            }
        }
        paths
    }

    /// The module that defines what a path names, behind any `mod.rs` that hands it on.
    fn home_of(&self, path: &[String]) -> Path {
        let depth = (0..=path.len()).rfind(|depth| self.0.contains_key(&path[..*depth])).unwrap_or(0);
        let module = path[..depth].to_vec();
        let (Some(name), Some(code)) = (path.get(depth), self.0.get(&module)) else { return module };
        static USE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(pub\S* )?use [^;]+;"));
        let imports =
            USE.find_iter(code).flat_map(|line| self.paths_in(&module, line.as_str())).collect_vec();
        let defines = pattern(&format!(r"\b(struct|enum|fn|const|static|trait|type) {name}\b"));
        let handed_on = imports.iter().find_map(|import| match import.split_last()? {
            (last, _) if last == name => Some(import.clone()),
            (last, from) if last == "*" && defines.is_match(self.0.get(from)?) => Some(from.to_vec()),
            _ => None,
        });
        handed_on.map_or(module, |import| self.home_of(&import))
    }

    fn faults(&self) -> BTreeSet<String> {
        let place = |layer: &str| LAYERS.split_whitespace().position(|listed| listed == layer);
        let outside =
            pattern(r"\b(std::(fs|io|net|env)|tokio|kube|crossterm|ratatui)::|(Timestamp|Instant)::now");
        let (mut faults, mut uses) = (BTreeSet::new(), BTreeMap::<Path, BTreeSet<Path>>::new());
        for (module, code) in self.0.iter().filter(|(module, _)| !module.is_empty() && module[0] != "main") {
            let (name, layer) = (module.join("::"), place(&module[0]));
            faults.extend(layer.is_none().then(|| format!("{} is no layer", module[0])));
            if layer < place(FIRST_WITH_IO) && outside.is_match(code) {
                faults.insert(format!("{name} reaches outside the engine"));
            }
            for path in self.paths_in(module, code) {
                if path.first().is_some_and(|used| place(used) > layer) {
                    faults.insert(format!("{name} uses {}", path[0]));
                }
                // The two that part ways below a common folder. A folder's own mod.rs is not one.
                let home = self.home_of(&path);
                let common = module.iter().zip(&home).take_while(|(ours, theirs)| ours == theirs).count();
                if let (1.., Some(from), Some(to)) = (common, module.get(..=common), home.get(..=common)) {
                    uses.entry(from.to_vec()).or_default().insert(to.to_vec());
                }
            }
        }
        faults.extend(uses.keys().filter_map(|start| shortest_circle(&uses, start)));
        faults
    }
}

/// Reads `a::b::{c, d::e}` off the start of `text`, and adds each path in it to `base`.
fn read_tree(text: &mut &str, mut base: Path, paths: &mut Vec<Path>) {
    loop {
        *text = text.trim_start();
        if let Some(rest) = text.strip_prefix('{') {
            *text = rest;
            while !text.trim_start().starts_with('}') {
                read_tree(text, base.clone(), paths);
                *text = text.trim_start_matches(|c| c != ',' && c != '}').trim_start_matches(',');
            }
            *text = &text.trim_start()[1..];
            return;
        }
        let (name, rest) = text
            .split_at(text.find(|c: char| !c.is_alphanumeric() && !"_*".contains(c)).unwrap_or(text.len()));
        match name {
            "crate" => base.clear(),
            "super" => drop(base.pop()),
            "self" | "" => {}
            _ => base.push(name.into()),
        }
        *text = rest.strip_prefix("::").unwrap_or(rest);
        if text.len() == rest.len() {
            return paths.push(base);
        }
    }
}

/// Written from its first member on, so that each circle reads the same from wherever it is found.
fn shortest_circle(uses: &BTreeMap<Path, BTreeSet<Path>>, start: &Path) -> Option<String> {
    let (mut ways, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(mut way) = ways.pop_front() {
        for next in uses.get(*way.last()?).into_iter().flatten() {
            if next == start {
                let first = way.iter().position_min()?;
                way.rotate_left(first);
                return Some(format!("circle: {}", way.iter().map(|module| module.join("::")).join(", ")));
            }
            ways.extend(seen.insert(next).then(|| [&way[..], &[next]].concat()));
        }
    }
    None
}

#[test]
fn imports_flow_one_way_and_the_engine_does_no_io() {
    let files = WalkDir::new("src").into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| path.extension().is_some_and(|ending| ending == "rs")).map(|path| {
        let text = fs::read_to_string(&path).unwrap().replace('\r', "");
        (path.strip_prefix("src").unwrap().display().to_string(), text)
    });
    let faults = Source::of(files).faults();
    assert!(faults.is_empty(), "\n{}", faults.iter().join("\n"));
}

#[test]
fn each_kind_of_fault_is_found() {
    let faults = |a: &str, b: &str| {
        let files = [
            ("lib.rs", "use crate::systems::SYSTEMS;"),
            ("fit/mod.rs", "pub use a::A;\npub use deep::*;\nuse b::{B, Other};\npub struct Face;"),
            ("fit/a.rs", a),
            ("fit/b.rs", b),
            ("fit/deep/mod.rs", "use super::A;\npub fn deep() {}"),
        ];
        Source::of(files.map(|(path, text)| (path.into(), text.into()))).faults().iter().join("; ")
    };
    for (a, b, expected) in [
        ("use super::B;", "use super::Face; // not super::A", ""),
        ("use super::{Face, B};", "use crate::{cluster::Pod, fit::{self, A}};", "circle: fit::a, fit::b"),
        ("fn f() { super::b::g() }", "use super::deep;", "circle: fit::a, fit::b, fit::deep"),
        ("use crate::words::count;", "", "fit::a uses words"),
        ("use crate::{installed, systems::admiralty};", "", "fit::a uses systems"),
        ("", "use std::fs::File;", "fit::b reaches outside the engine"),
    ] {
        assert_eq!(faults(a, b), expected, "{a} and {b}");
    }
}
