//! Keys to actions: the table's defaults under the user's own bindings.

mod chord;
mod table;

use itertools::Itertools;

pub use chord::Chord;
pub use table::{Action, Binding, Scope, SystemAction};

use crate::runtime::config::{Config, ConfigError};

#[derive(Clone, Debug)]
pub struct Keymap(Vec<(Chord, Action)>);

impl Keymap {
    /// A key that the user binds is taken from the action that has it by default, so that a
    /// later release can add defaults without breaking a configuration.
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let (mut bound, mut rebound) = (Self(Vec::new()), Vec::new());
        for (name, chords) in config.keys.iter().sorted_by_key(|(name, _)| name.span().start) {
            let mistake = |problem: String| config.file.mistake(name.span(), problem);
            let action =
                Action::named(name.get_ref()).ok_or_else(|| mistake(no_such_action(name.get_ref())))?;
            rebound.push(action);
            for text in chords.get_ref().as_slice() {
                let chord: Chord = text.parse().map_err(mistake)?;
                let interrupt =
                    Some(Action::Quit).filter(|quit| chord == Chord::INTERRUPT && action != *quit);
                if let Some(other) = bound.rival(chord, action).or(interrupt) {
                    return Err(mistake(format!("{chord} is already bound to {other}")));
                }
                bound.0.push((chord, action));
            }
        }
        let is_free = |(chord, action): &(Chord, Action)| {
            !rebound.contains(action) && bound.rival(*chord, *action).is_none()
        };
        let defaults = defaults().filter(is_free).collect_vec();
        bound.0.extend(defaults);
        Ok(bound)
    }

    pub fn actions(&self, chord: Chord) -> impl Iterator<Item = Action> {
        self.0.iter().filter(move |(bound, _)| *bound == chord).map(|(_, action)| *action)
    }

    pub fn chords(&self, action: Action) -> impl Iterator<Item = Chord> {
        self.0.iter().filter(move |(_, bound)| *bound == action).map(|(chord, _)| *chord)
    }

    /// What to press: the first key, or the command for an action that has none.
    pub fn label(&self, action: Action) -> String {
        self.chords(action).next().map_or_else(|| format!(":{action}"), |chord| chord.to_string())
    }

    fn rival(&self, chord: Chord, action: Action) -> Option<Action> {
        let scope = action.binding().scope;
        let overlaps = |other: Scope| scope.overlaps(other) || other.overlaps(scope);
        self.actions(chord).find(|other| *other != action && overlaps(other.binding().scope))
    }
}

fn defaults() -> impl Iterator<Item = (Chord, Action)> {
    Action::all().into_iter().flat_map(|action| {
        action.binding().keys.split_whitespace().flat_map(str::parse).map(move |chord| (chord, action))
    })
}

pub fn no_such_action(name: &str) -> String {
    let names = Action::all().into_iter().map(Action::name);
    let distance = |known: &&str| strsim::damerau_levenshtein(known, name);
    match names.min_by_key(distance).filter(|nearest| distance(nearest) <= name.len().div_ceil(3)) {
        Some(nearest) => format!("there is no action {name:?}; the nearest is {nearest:?}"),
        None => format!("there is no action {name:?}; `:` in the dashboard lists them all"),
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    use crate::runtime::config::TomlFile;

    fn keymap(text: &str) -> Result<Keymap, ConfigError> {
        Keymap::new(&Config::parse(TomlFile::new("c.toml", text))?)
    }

    #[test]
    fn every_default_key_is_readable_and_clashes_with_no_other() {
        let keymap = keymap("").unwrap();
        for action in &Action::all() {
            assert_eq!(keymap.chords(*action).join(" "), action.binding().keys);
        }
        for (chord, action) in defaults() {
            assert_eq!(keymap.rival(chord, action), None, "{chord} of {action}");
        }
    }

    #[test]
    fn a_users_key_replaces_the_default_and_wins_it_from_another_action() {
        let keymap = keymap("[keys]\ncopy = [\"y\", \"Ctrl-Y\"]").unwrap();
        assert_eq!(keymap.chords(Action::Copy).join(" "), "y ctrl-y");
        assert_eq!(keymap.label(Action::Yaml), ":yaml");
    }

    #[test]
    fn version_1_keeps_its_bindings() {
        assert_eq!(
            keymap(include_str!("../../../tests/fixtures/config-v1.toml")).unwrap().label(Action::Help),
            "f1"
        );
    }

    #[test]
    fn a_mistake_names_its_line() {
        for (keys, expected) in [
            ("qiut = \"q\"", "line 2: there is no action \"qiut\"; the nearest is \"quit\""),
            ("quit = \"control-q\"", "line 2: \"control-q\" is not a key"),
            ("quit = \"Q\"\nhelp = \"Q\"", "line 3: Q is already bound to quit"),
            ("copy = \"ctrl-c\"", "line 2: ctrl-c is already bound to quit"),
        ] {
            let error = keymap(&format!("[keys]\n{keys}")).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn the_manual_lists_every_key() {
        let manual = include_str!("../../../docs/keys.md").replace('\r', "");
        let mut tables = String::new();
        for scope in Scope::VARIANTS {
            tables += &format!("\n## {scope}\n\n| Keys | Name | Does |\n|---|---|---|\n");
            for action in Action::all().iter().filter(|action| action.binding().scope == *scope) {
                let keys = action.binding().keys.split_whitespace().map(|key| format!("`{key}`")).join(" ");
                tables += &format!("| {keys} | `{action}` | {} |\n", action.binding().help);
            }
        }
        assert!(manual.ends_with(&tables), "docs/keys.md should end with:\n{tables}");
    }
}
