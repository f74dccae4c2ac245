//! The real binary in a pseudo-terminal, with an emulator that reads its screen.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};
use tempfile::TempDir;

use crate::plane::wait_for;

pub const PODFIT: &str = env!("CARGO_BIN_EXE_podfit");

pub struct Pty {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    output: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    modes_before: String,
    /// Its home and working folder.
    pub home: TempDir,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn nonzero(length: u16) -> NonZeroU16 {
    NonZeroU16::new(length).unwrap()
}

impl Pty {
    pub fn start(command: &[&str], environment: &[(&str, impl AsRef<OsStr>)]) -> Self {
        let (pair, home) = (native_pty_system().openpty(size(80, 24)).unwrap(), TempDir::new().unwrap());
        let mut builder = CommandBuilder::from_argv(command.iter().map(Into::into).collect());
        builder.env_clear();
        builder.cwd(home.path());
        builder.env("HOME", home.path());
        builder.env("TERM", "xterm-256color");
        environment.iter().for_each(|(name, value)| builder.env(name, value));

        let output = Arc::new(Mutex::new((vt100::Parser::new(nonzero(24), nonzero(80), 0), Vec::new())));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), output.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                let (parser, all) = &mut *shared.lock().unwrap();
                parser.process(&bytes[..length]);
                all.extend(&bytes[..length]);
            }
        });
        Self {
            modes_before: format!("{:?}", pair.master.get_termios().unwrap()),
            child: pair.slave.spawn_command(builder).unwrap(),
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            output,
            home,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.output.lock().unwrap().0.set_size(nonzero(rows), nonzero(columns));
        self.master.resize(size(columns, rows)).unwrap();
        self
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        let kill = format!("kill -s {name} {}", self.child.process_id().unwrap());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self
    }

    pub fn look<T>(&self, at: impl FnOnce(&vt100::Screen) -> T) -> T {
        at(self.output.lock().unwrap().0.screen())
    }

    /// Every byte that it has written.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap().1).into_owned()
    }

    /// Waits for the text to show.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(&format!("{text:?}"), |screen| screen.contents().contains(text))
    }

    #[track_caller]
    pub fn loses(&mut self, text: &str) -> &mut Self {
        self.until(&format!("the end of {text:?}"), |screen| !screen.contents().contains(text))
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        let started = Instant::now();
        while !self.look(&holds) {
            let is_patient = started.elapsed() < Duration::from_secs(60);
            assert!(is_patient, "gave up waiting for {what} in\n{}", self.look(vt100::Screen::contents));
            std::thread::sleep(Duration::from_millis(20));
        }
        self
    }

    #[track_caller]
    pub fn is_given_back(&mut self) -> &mut Self {
        self.until("the terminal to be restored", |screen| {
            !(screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste())
                && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        })
    }

    /// Waits for the exit, and asserts that the terminal is as it was.
    #[track_caller]
    pub fn ends(&mut self) -> ExitStatus {
        let status = wait_for("the exit", || self.child.try_wait().unwrap());
        assert_eq!(format!("{:?}", self.master.get_termios().unwrap()), self.modes_before);
        self.is_given_back();
        status
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
        }
    }
}
