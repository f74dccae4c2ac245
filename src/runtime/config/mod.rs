//! The configuration file.

mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::Deserialize;
use toml::Spanned;

pub use file::{ConfigError, TomlFile};

use crate::cluster::{Str, is_label_key};

const PATH_VARIABLE: &str = "PODFIT_CONFIG";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    #[serde(rename = "version")]
    _version: u32,
    /// Theme names and keys mean something only to the dashboard, which checks them against `file`.
    pub theme: Option<Spanned<String>>,
    pub keys: BTreeMap<Spanned<String>, Spanned<Chords>>,
    pub colors: Option<Colors>,
    pub ascii: Option<bool>,
    pub mouse: Option<bool>,
    default_label_selector_keys: Option<Vec<Spanned<Str>>>,
    read_only: bool,
    contexts: BTreeMap<String, ContextConfig>,
    #[serde(skip)]
    pub file: TomlFile,
    /// Where the file is, or would be. The user's themes are in `themes/` there.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct ContextConfig {
    read_only: Option<bool>,
}

/// How many colours the terminal shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Colors {
    None,
    #[serde(rename = "16")]
    Sixteen,
    #[serde(rename = "256")]
    Indexed,
    Full,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a key such as \"ctrl-r\", or a list of keys")]
pub enum Chords {
    One(String),
    Several(Vec<String>),
}

impl Chords {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(chord) => std::slice::from_ref(chord),
            Self::Several(chords) => chords,
        }
    }
}

impl Config {
    /// The file that `PODFIT_CONFIG` names, which must exist, or else the user's own, if any.
    pub fn load() -> Result<Self, ConfigError> {
        if let Some(path) = std::env::var_os(PATH_VARIABLE).filter(|path| !path.is_empty()) {
            return Self::read(Path::new(&path));
        }
        let Ok(home) = etcetera::choose_base_strategy() else { return Ok(Self::default()) };
        let folder = home.config_dir().join("podfit");
        match Self::read(&folder.join("config.toml")) {
            Err(ConfigError::Unreadable { source, .. }) if source.kind() == std::io::ErrorKind::NotFound => {
                Ok(Self { folder: Some(folder), ..Self::default() })
            }
            result => result,
        }
    }

    fn read(path: &Path) -> Result<Self, ConfigError> {
        Ok(Self { folder: path.parent().map(Path::to_path_buf), ..Self::parse(TomlFile::read(path)?)? })
    }

    pub fn parse(file: TomlFile) -> Result<Self, ConfigError> {
        let config: Self = file.parse()?;
        let mut keys = config.default_label_selector_keys.iter().flatten();
        if let Some(key) = keys.find(|key| !is_label_key(key.get_ref())) {
            return Err(file.mistake(key.span(), format!("{:?} is not a label key", key.get_ref())));
        }
        Ok(Self { file, ..config })
    }

    /// `None` leaves the Cozystack scheduler's own list; an empty list turns defaulting off.
    pub fn default_label_selector_keys(&self) -> Option<Vec<Str>> {
        Some(self.default_label_selector_keys.as_ref()?.iter().map(|key| key.get_ref().clone()).collect())
    }

    pub fn is_read_only(&self, context: &str) -> bool {
        self.contexts.get(context).and_then(|context| context.read_only).unwrap_or(self.read_only)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = include_str!("../../../tests/fixtures/config-v1.toml");

    #[test]
    fn version_1_opens_however_it_was_saved() {
        let windows = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [VERSION_1.into(), windows.clone().into_bytes(), utf16] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write::<_, Vec<u8>>(&file, bytes).unwrap();
            let config = Config::read(file.path()).unwrap();
            assert_eq!(config.theme.as_ref().unwrap().get_ref(), "light");
            assert_eq!(config.colors, Some(Colors::Indexed));
            assert_eq!(config.default_label_selector_keys().unwrap(), ["app.kubernetes.io/name"]);
            assert!(config.is_read_only("prod-eu") && !config.is_read_only("staging"));
        }
    }

    #[test]
    fn a_mistake_names_its_line() {
        for (text, expected) in [
            ("theme = \"dark\"\nreadonly = true", "c.toml, line 2: unknown field `readonly`"),
            ("\n\n[contexts.a]\nread-only = \"yes\"", "line 4: invalid type"),
            ("theme = dark", "line 1: "),
            ("[keys]\nquit = 3", "line 2: expected a key"),
            ("default-label-selector-keys = [\n\"a\",\n\"a b\"]", "line 3: \"a b\" is not a label key"),
            ("version = 2\nlater = 1", "line 1: this podfit reads version 1"),
        ] {
            let error = Config::parse(TomlFile::new("c.toml", text)).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
