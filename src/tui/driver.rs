//! The dashboard without a terminal, for tests and benchmarks.

use color_eyre::Result;
use crossterm::event::{Event, KeyCode};
use itertools::Itertools;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::app::App;
use super::keys::{Chord, Keymap};
use super::look::Look;
use crate::cluster::Cluster;
use crate::fit::Settings;
use crate::runtime::config::Config;
use crate::runtime::evaluation::Workers;
use crate::runtime::{Origin, Picture, ReadOnly};

pub struct Driver {
    pub(super) app: App,
    area: Rect,
}

impl Driver {
    /// At 80x24, on a snapshot. With [`Workers::inline`] each frame is up to date; otherwise it
    /// needs a tokio runtime, and [`Workers::finished`] tells when to draw again.
    pub fn new(cluster: Cluster, workers: Workers) -> Result<Self> {
        let config = Config::default();
        let origin = Origin {
            source_flags: Vec::new(),
            name: "test".into(),
            namespace: "default".into(),
            warnings: Vec::new(),
            server: None,
            read_only: Some(ReadOnly::Snapshot),
        };
        let (look, keymap) = (Look::new(&config, None, |_| None)?, Keymap::new(&config)?);
        let mut driver = Self {
            app: App::new(origin, Settings::default(), look, keymap, workers),
            area: Rect::new(0, 0, 80, 24),
        };
        driver.show(Picture { cluster, ..Picture::default() });
        Ok(driver)
    }

    pub fn show(&mut self, picture: Picture) -> &mut Self {
        self.app.show(picture);
        self.app.refresh();
        self
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.area = Rect::new(0, 0, width, height);
        self
    }

    /// Keys as the config file names them, between spaces. A word that is no key is typed.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for word in keys.split_whitespace() {
            match word.parse::<Chord>() {
                Ok(chord) => self.app.handle(&Event::Key(chord.into())),
                Err(_) => word.chars().for_each(|c| self.app.handle(&Event::Key(KeyCode::Char(c).into()))),
            }
        }
        self
    }

    pub fn frame(&mut self) -> Buffer {
        self.app.refresh();
        self.app.draw(self.area)
    }

    pub fn screen(&mut self) -> String {
        let frame = self.frame();
        let text_of = |row: &[ratatui::buffer::Cell]| {
            let mut text = String::new();
            let mut cells = row.iter();
            while let Some(cell) = cells.next() {
                text.push_str(cell.symbol());
                cells.by_ref().take(cell.symbol().width().saturating_sub(1)).for_each(drop);
            }
            text.trim_end().to_owned()
        };
        frame.content.chunks(frame.area.width.max(1).into()).map(text_of).join("\n")
    }
}

#[cfg(test)]
impl Driver {
    pub fn on(cluster: Cluster) -> Self {
        Self::new(cluster, Workers::inline()).unwrap()
    }

    pub fn click(&mut self, column: u16, row: u16) -> &mut Self {
        use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

        self.frame();
        let kind = MouseEventKind::Down(MouseButton::Left);
        self.app.handle(&Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }));
        self
    }

    /// Asserts that the screen holds each text.
    #[track_caller]
    pub fn sees(&mut self, texts: &[&str]) -> &mut Self {
        let screen = self.screen();
        for text in texts {
            assert!(screen.contains(text), "no {text:?} in\n{screen}");
        }
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "{text:?} in\n{screen}");
        self
    }
}
