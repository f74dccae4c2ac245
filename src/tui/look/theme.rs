//! Theme files: the built-in ones, and the user's own.

use std::path::Path;

use itertools::Itertools;
use ratatui::style::Color;
use serde::{Deserialize, Deserializer, de};

use super::Tone;
use crate::runtime::config::{ConfigError, TomlFile};

pub const DEFAULT: &str = "dark";

const BUILT_IN: [(&str, &str); 5] = [
    (DEFAULT, include_str!("../../../themes/dark.toml")),
    ("light", include_str!("../../../themes/light.toml")),
    ("high-contrast", include_str!("../../../themes/high-contrast.toml")),
    ("colorblind", include_str!("../../../themes/colorblind.toml")),
    (SIXTEEN_COLORS, include_str!("../../../themes/terminal.toml")),
];

/// Stands in for any theme that needs more colours than the terminal has.
pub(super) const SIXTEEN_COLORS: &str = "terminal";

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Paint(pub Color);

impl<'de> Deserialize<'de> for Paint {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        let wrong = |_| {
            de::Error::custom(format!("{text:?} is not a colour such as \"red\", \"208\" or \"#ff8700\""))
        };
        text.parse().map(Self).map_err(wrong)
    }
}

/// What a file leaves out is the terminal's own colour.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Theme {
    #[serde(rename = "version")]
    _version: u32,
    pub(super) background: Paint,
    pub(super) selection: Paint,
    text: Paint,
    muted: Paint,
    rule: Paint,
    accent: Paint,
    good: Paint,
    warn: Paint,
    bad: Paint,
    series: Vec<Paint>,
}

impl Theme {
    /// A file in the user's `themes/` goes before a built-in theme of the same name.
    pub(super) fn find(name: &str, folder: Option<&Path>) -> Result<Option<Self>, ConfigError> {
        let of_user = folder.map(|folder| folder.join("themes").join(format!("{name}.toml")));
        match (of_user.filter(|path| path.exists()), BUILT_IN.iter().find(|(known, _)| *known == name)) {
            (Some(path), _) => TomlFile::read(&path)?.parse().map(Some),
            (None, Some((name, text))) => TomlFile::new(name, *text).parse().map(Some),
            (None, None) => Ok(None),
        }
    }

    pub(super) fn names(folder: Option<&Path>) -> Vec<String> {
        let files =
            folder.and_then(|folder| folder.join("themes").read_dir().ok()).into_iter().flatten().flatten();
        let of_user =
            files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned()));
        BUILT_IN.iter().map(|(name, _)| (*name).to_owned()).chain(of_user.sorted()).unique().collect()
    }

    pub(super) fn color(&self, tone: Tone) -> Color {
        let paint = match tone {
            Tone::Plain | Tone::Strong | Tone::Verbatim => self.text,
            Tone::Muted => self.muted,
            Tone::Rule => self.rule,
            Tone::Accent => self.accent,
            Tone::Good => self.good,
            Tone::Warn => self.warn,
            Tone::Bad => self.bad,
            Tone::Series(index) => self.series.iter().cycle().nth(index.into()).copied().unwrap_or(self.text),
        };
        paint.0
    }

    pub(super) fn paints_mut(&mut self) -> impl Iterator<Item = &mut Paint> {
        let Self { background, selection, text, muted, rule, accent, good, warn, bad, series, .. } = self;
        [background, selection, text, muted, rule, accent, good, warn, bad].into_iter().chain(series)
    }
}
