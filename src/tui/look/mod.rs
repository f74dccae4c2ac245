//! Turns a frame drawn in tones into what this terminal can show.

mod ascii;
mod theme;
mod tone;

use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::eyre;
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier};

use theme::{Paint, Theme};
pub use tone::{SELECTED, Tone};

use crate::runtime::config::{Colors, Config};

#[derive(Clone, Debug)]
pub struct Look {
    theme: Theme,
    colors: Colors,
    ascii: bool,
    folder: Option<PathBuf>,
}

impl Look {
    /// `variable` reads the environment. The configuration goes before it, and `theme` before both.
    pub fn new(
        config: &Config,
        theme: Option<&str>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let mut look = Self {
            theme: Theme::default(),
            colors: config.colors.unwrap_or_else(|| detect_colors(variable)),
            ascii: config.ascii.unwrap_or_else(|| detect_ascii(variable)),
            folder: config.folder.clone(),
        };
        match (theme, &config.theme) {
            (None, Some(name)) if !look.themes().contains(name.get_ref()) => {
                return Err(config.file.mistake(name.span(), look.no_such_theme(name.get_ref())).into());
            }
            (None, Some(name)) => look.use_theme(name.get_ref())?,
            (name, _) => look.use_theme(name.unwrap_or(theme::DEFAULT))?,
        }
        Ok(look)
    }

    pub fn themes(&self) -> Vec<String> {
        Theme::names(self.folder.as_deref())
    }

    pub fn has_color(&self) -> bool {
        self.colors != Colors::None
    }

    pub fn use_theme(&mut self, name: &str) -> Result<()> {
        let mut theme =
            Theme::find(name, self.folder.as_deref())?.ok_or_else(|| eyre!(self.no_such_theme(name)))?;
        let is_rich =
            theme.paints_mut().any(|paint| matches!(paint.0, Color::Rgb(..) | Color::Indexed(16..)));
        match self.colors {
            Colors::None => theme = Theme::default(),
            Colors::Sixteen if is_rich => {
                theme = Theme::find(theme::SIXTEEN_COLORS, None)?.unwrap_or_default()
            }
            Colors::Indexed => theme.paints_mut().for_each(|paint| *paint = Paint(nearest_indexed(paint.0))),
            Colors::Sixteen | Colors::Full => {}
        }
        self.theme = theme;
        Ok(())
    }

    pub fn finish(&self, frame: &mut Buffer) {
        for cell in &mut frame.content {
            let (tone, is_selected) = (Tone::of(cell.fg), Some(cell.bg) == SELECTED.bg);
            (cell.fg, cell.bg) = (self.theme.color(tone), self.theme.background.0);
            if is_selected && self.theme.selection.0 == Color::Reset {
                cell.fg = self.theme.color(Tone::Plain);
                // A reversed bar would read as its opposite.
                let is_block = cell.symbol().starts_with(|c| ('▀'..='▟').contains(&c)) && !self.ascii;
                cell.modifier.set(Modifier::REVERSED, !is_block);
            } else if is_selected {
                cell.bg = self.theme.selection.0;
            } else if cell.fg == Color::Reset && matches!(tone, Tone::Muted | Tone::Rule) {
                cell.modifier |= Modifier::DIM;
            }
            if self.ascii && !cell.symbol().is_ascii() {
                cell.set_char(ascii::stand_in(cell.symbol()));
            }
        }
    }

    fn no_such_theme(&self, name: &str) -> String {
        format!("there is no theme {name:?}; choose from {}", self.themes().join(", "))
    }
}

fn detect_colors(variable: impl Fn(&str) -> Option<String>) -> Colors {
    let term = variable("TERM").unwrap_or_default();
    match variable("COLORTERM").as_deref() {
        _ if variable("NO_COLOR").is_some() || term.starts_with("vt") => Colors::None,
        Some("truecolor" | "24bit") => Colors::Full,
        _ if cfg!(windows) => Colors::Full,
        _ if term.contains("256") => Colors::Indexed,
        _ => Colors::Sixteen,
    }
}

/// With no locale at all, as in most containers, the terminal at the other end still knows UTF-8.
fn detect_ascii(variable: impl Fn(&str) -> Option<String>) -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(&variable);
    locale.is_some_and(|locale| !locale.to_lowercase().replace('-', "").contains("utf8"))
        || variable("TERM").is_some_and(|term| term == "linux" || term.starts_with("vt"))
}

fn nearest_indexed(color: Color) -> Color {
    let Color::Rgb(red, green, blue) = color else { return color };
    Color::Indexed(anstyle_lossy::rgb_to_xterm(anstyle::RgbColor(red, green, blue)).index())
}

#[cfg(test)]
mod tests {
    use ratatui::layout::Rect;

    use super::*;
    use crate::runtime::config::TomlFile;

    fn finished(config: &Config, theme: Option<&str>, environment: &str) -> Result<ratatui::buffer::Cell> {
        let variable = |name: &str| {
            environment
                .split(' ')
                .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        };
        let mut frame = Buffer::empty(Rect::new(0, 0, 1, 1));
        frame.set_string(0, 0, "✗", Tone::Bad);
        Look::new(config, theme, variable)?.finish(&mut frame);
        Ok(frame[(0, 0)].clone())
    }

    #[test]
    fn the_terminal_gets_only_what_it_can_show() {
        for (environment, color, symbol) in [
            ("COLORTERM=truecolor LANG=en_GB.UTF-8", Color::Rgb(0xf4, 0x80, 0x7a), "✗"),
            ("TERM=xterm-256color", Color::Indexed(210), "✗"),
            ("TERM=xterm LANG=C.utf8 NO_COLOR=", Color::Red, "✗"),
            ("TERM=xterm-256color NO_COLOR=1", Color::Reset, "✗"),
            ("TERM=xterm LC_ALL=C LANG=C.UTF-8", Color::Red, "x"),
        ] {
            let cell = finished(&Config::default(), None, environment).unwrap();
            assert_eq!((cell.fg, cell.symbol()), (color, symbol), "{environment}");
        }
    }

    #[test]
    fn every_built_in_theme_colours_a_failure() {
        for name in Theme::names(None) {
            let cell = finished(&Config::default(), Some(&name), "COLORTERM=truecolor").unwrap();
            assert!(cell.fg != Color::Reset && cell.fg != cell.bg, "{name}");
        }
    }

    #[test]
    fn a_users_theme_is_found_and_its_mistakes_name_their_line() {
        let folder = tempfile::tempdir().unwrap();
        let themes = folder.path().join("themes");
        std::fs::create_dir(&themes).unwrap();
        std::fs::write(themes.join("mine.toml"), include_str!("../../../tests/fixtures/theme-v1.toml"))
            .unwrap();
        std::fs::write(themes.join("broken.toml"), "good = \"green\"\nbad = \"rouge\"").unwrap();
        let mut config = Config::parse(TomlFile::new("config.toml", "\ntheme = \"mien\"")).unwrap();
        config.folder = Some(folder.path().into());
        let error = |theme| finished(&config, theme, "").unwrap_err().to_string();

        assert_eq!(finished(&config, Some("mine"), "TERM=xterm-256color").unwrap().fg, Color::Indexed(160));
        assert!(error(Some("broken")).contains("broken.toml, line 2: \"rouge\" is not a colour"));
        assert!(error(None).contains("config.toml, line 2: there is no theme \"mien\""));
    }
}
