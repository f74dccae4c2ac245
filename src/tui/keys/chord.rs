//! A key with its modifiers, as the configuration file writes it.

use std::fmt;
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

const NAMED: [(&str, KeyCode); 16] = [
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("space", KeyCode::Char(' ')),
    ("tab", KeyCode::Tab),
    ("backtab", KeyCode::BackTab),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("insert", KeyCode::Insert),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pageup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
];
const MODIFIERS: [(&str, KeyModifiers); 2] = [("ctrl-", KeyModifiers::CONTROL), ("alt-", KeyModifiers::ALT)];

/// Shift is no modifier here: it is already in the character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chord(KeyCode, KeyModifiers);

impl Chord {
    pub const INTERRUPT: Self = Self(KeyCode::Char('c'), KeyModifiers::CONTROL);
}

impl From<KeyEvent> for Chord {
    fn from(key: KeyEvent) -> Self {
        Self(key.code, key.modifiers & (KeyModifiers::CONTROL | KeyModifiers::ALT))
    }
}

impl From<Chord> for KeyEvent {
    fn from(Chord(code, modifiers): Chord) -> Self {
        Self::new(code, modifiers)
    }
}

impl FromStr for Chord {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut rest, mut modifiers) = (text, KeyModifiers::NONE);
        for (prefix, modifier) in MODIFIERS {
            if rest.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)) {
                (rest, modifiers) = (&rest[prefix.len()..], modifiers | modifier);
            }
        }
        let named = NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(rest)).map(|(_, code)| *code);
        let function =
            || rest.strip_prefix(['f', 'F'])?.parse().ok().filter(|n| (1..=24).contains(n)).map(KeyCode::F);
        // A terminal sends the same byte for ctrl-r and ctrl-R.
        let fold =
            |c: char| if modifiers.contains(KeyModifiers::CONTROL) { c.to_ascii_lowercase() } else { c };
        match named.or_else(function).or_else(|| rest.parse().ok().map(fold).map(KeyCode::Char)) {
            Some(code) => Ok(Self(code, modifiers)),
            None => {
                Err(format!("{text:?} is not a key such as \"x\", \"X\", \"ctrl-r\", \"f5\" or \"pagedown\""))
            }
        }
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (prefix, _) in MODIFIERS.iter().filter(|(_, modifier)| self.1.contains(*modifier)) {
            out.write_str(prefix)?;
        }
        match (NAMED.iter().find(|(_, code)| *code == self.0), self.0) {
            (Some((name, _)), _) => out.write_str(name),
            (None, KeyCode::F(number)) => write!(out, "f{number}"),
            (None, code) => write!(out, "{code}"),
        }
    }
}
