//! Each screen, at the smallest size that podfit is made for and at a large one.

use itertools::Itertools;

use super::{Driver, shop};

const SCREENS: [(&str, &str); 12] = [
    ("problems", ""),
    ("steps", "enter"),
    ("switched off", "space"),
    ("fixes", "f"),
    ("matrix", "m"),
    ("victims", "v"),
    ("scores", "a / search enter b"),
    ("map", "M"),
    ("nodes", "2 j"),
    ("node", "2 j enter"),
    ("classes", "4"),
    ("namespaces", "n"),
];

fn screens(width: u16, height: u16, names: impl Fn(&str) -> bool) -> String {
    let screen = |keys| Driver::on(shop()).resize(width, height).press(keys).screen();
    SCREENS
        .iter()
        .filter(|(name, _)| names(name))
        .map(|(name, keys)| format!("=== {name}: {keys}\n{}", screen(keys)))
        .join("\n")
}

#[test]
fn at_80_by_24() {
    insta::assert_snapshot!(screens(80, 24, |_| true));
}

#[test]
fn at_200_by_60() {
    insta::assert_snapshot!(screens(200, 60, |name| ["problems", "steps", "nodes"].contains(&name)));
}
