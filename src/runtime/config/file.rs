//! A TOML file that a user wrote, kept so that a mistake can be shown with its line.

use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

const VERSION: u32 = 1;
const MOST_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{} is over 1 MiB, which is too large for a settings file", path.display())]
    TooLarge { path: PathBuf },
    #[error("{}, line {line}: {problem}\n  {line} | {text}", path.display())]
    Mistake { path: PathBuf, line: usize, text: String, problem: String },
}

#[derive(Clone, Debug, Default)]
pub struct TomlFile {
    path: PathBuf,
    text: String,
}

impl TomlFile {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let mut text = String::new();
        let bytes = std::fs::File::open(path)
            .and_then(|file| {
                let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
                decoder.utf8_passthru(false).build(file).take(MOST_BYTES + 1).read_to_string(&mut text)
            })
            .map_err(|source| ConfigError::Unreadable { path: path.into(), source })?;
        if bytes as u64 > MOST_BYTES {
            return Err(ConfigError::TooLarge { path: path.into() });
        }
        Ok(Self::new(path, text))
    }

    /// The version is read first, since a later format's keys would look like mistakes.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<Spanned<u32>>,
        }

        match self.decode::<Versioned>()?.version {
            Some(version) if *version.get_ref() != VERSION => Err(self.mistake(
                version.span(),
                format!("this podfit reads version {VERSION}; upgrade podfit, or correct the version"),
            )),
            _ => self.decode(),
        }
    }

    pub fn mistake(&self, at: Range<usize>, problem: impl Into<String>) -> ConfigError {
        let above = self.text.bytes().take(at.start).filter(|byte| *byte == b'\n').count();
        let text = self.text.lines().nth(above).unwrap_or_default().trim().chars().take(120).collect();
        ConfigError::Mistake { path: self.path.clone(), line: above + 1, text, problem: problem.into() }
    }

    fn decode<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        toml::from_str(&self.text)
            .map_err(|error| self.mistake(error.span().unwrap_or_default(), error.message().trim()))
    }
}
