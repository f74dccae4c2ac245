//! The terminal: taken over, drawn on, and given back on every way out.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

/// A panic on any thread has to know whether there is anything to give back.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    backend: CrosstermBackend<BufWriter<Stdout>>,
    shown: Buffer,
    wants_mouse: bool,
}

impl Terminal {
    pub fn new(wants_mouse: bool) -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
            // Without the worker that crashed, the screen would go on showing old answers.
            std::process::exit(2);
        }));
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let mut terminal = Self { backend, shown: Buffer::default(), wants_mouse };
        terminal.take()?;
        Ok(terminal)
    }

    /// Also after a stop that podfit did not see coming, when the shell has reset the modes.
    pub fn take(&mut self) -> io::Result<()> {
        IS_TAKEN.store(true, Ordering::SeqCst);
        terminal::disable_raw_mode()?;
        terminal::enable_raw_mode()?;
        queue!(self.backend, EnterAlternateScreen, cursor::Hide)?;
        if self.wants_mouse {
            queue!(self.backend, EnableMouseCapture)?;
        }
        // The old Windows console has no such mode, and does without.
        let _ = queue!(self.backend, EnableBracketedPaste);
        self.forget();
        Write::flush(&mut self.backend)
    }

    /// Makes the next frame a whole one.
    pub fn forget(&mut self) {
        self.shown = Buffer::default();
    }

    pub fn area(&self) -> io::Result<Rect> {
        Ok(self.backend.size()?.into())
    }

    /// Writes what differs from the last frame, and not a byte if nothing does.
    pub fn show(&mut self, frame: Buffer) -> io::Result<()> {
        if frame == self.shown || !IS_TAKEN.load(Ordering::SeqCst) {
            return Ok(());
        }
        if frame.area != self.shown.area {
            queue!(self.backend, terminal::Clear(terminal::ClearType::All))?;
            self.shown = Buffer::empty(frame.area);
        }
        self.backend.draw(self.shown.diff_iter(&frame))?;
        self.shown = frame;
        Write::flush(&mut self.backend)
    }

    /// By OSC 52, which works over ssh.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.backend, CopyToClipboard::to_clipboard_from(text))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

/// Each step is tried whatever became of the last, since the terminal may be gone.
pub fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(io::stdout(), DisableMouseCapture);
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::Terminal;

    /// No input makes podfit panic, so the test starts itself in a terminal to have one that does.
    #[test]
    fn a_panic_on_any_thread_gives_the_terminal_back_and_is_shown() {
        if std::env::var_os("PODFIT_TEST_CRASH").is_some() {
            let _terminal = Terminal::new(true).unwrap();
            let _ = std::thread::spawn(|| panic!("a worker crashed")).join();
            return;
        }
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "--exact", std::thread::current().name().unwrap()]);
        command.env("PODFIT_TEST_CRASH", "1");
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut output = String::new();
        pty.master.try_clone_reader().unwrap().read_to_string(&mut output).unwrap();
        assert_eq!(child.wait().unwrap().exit_code(), 2, "{output:?}");
        let (while_taken, after) = output.split_once("\x1b[?1049l").unwrap();
        assert!(while_taken.contains("\x1b[?1049h") && while_taken.contains("\x1b[?1000l"), "{output:?}");
        // Only a terminal that is out of raw mode adds the carriage return.
        assert!(after.contains("a worker crashed\r\n"), "{output:?}");
    }
}
