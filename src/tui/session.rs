//! The loop that joins the terminal, the feed and the app, and carries out the app's effects.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::ensure;
use crossterm::event::{Event, EventStream};
use futures::future::{BoxFuture, OptionFuture};
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use super::Tone;
use super::app::{App, Effect};
use super::keys::Keymap;
use super::look::Look;
use super::signals::{self, Signal};
use super::terminal::{self, Terminal};
use crate::fit::Settings;
use crate::runtime::config::Config;
use crate::runtime::evaluation::Workers;
use crate::runtime::{self, Feed, LoginNeeded, Options, Picture};

/// A busy cluster is looked at no more often than this. Keys never wait for it.
const PICTURE_INTERVAL: Duration = Duration::from_millis(40);
/// Ages are shown to the second.
const CLOCK_INTERVAL: Duration = Duration::from_secs(1);
/// Of a flood of events, such as a resize storm, this many share a frame.
const EVENTS_PER_FRAME: usize = 64;

pub struct Start {
    pub options: Options,
    pub settings: Settings,
    pub theme: Option<String>,
}

struct Session {
    app: App,
    terminal: Terminal,
    /// `None` while a credential plugin has the keyboard.
    events: Option<EventStream>,
    options: Options,
    feed: Feed,
    pictures: watch::Receiver<Picture>,
    next_picture: Instant,
    /// The old context stays on screen until the new one has answered.
    switching: Option<BoxFuture<'static, (Options, Result<Feed>)>>,
}

pub async fn run(Start { options, settings, theme }: Start) -> Result<()> {
    let config = Config::load()?;
    let look = Look::new(&config, theme.as_deref(), |name| std::env::var(name).ok())?;
    let keymap = Keymap::new(&config)?;
    let feed = Feed::start(&options).await?;
    ensure!(
        io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb"),
        "the dashboard needs a terminal. For text or JSON, run `podfit pending` or `podfit explain POD`"
    );

    let mut app = App::new(feed.origin().clone(), settings, look, keymap, Workers::default());
    app.scene.namespace = options.namespace.clone();
    app.contexts = runtime::contexts(&options).unwrap_or_default();
    let mut signals = signals::listen()?;
    let mut session = Session {
        app,
        terminal: Terminal::new(config.mouse.unwrap_or(true))?,
        events: Some(EventStream::new()),
        options,
        pictures: feed.pictures(),
        feed,
        next_picture: Instant::now(),
        switching: None,
    };
    session.take_picture();
    loop {
        session.draw()?;
        tokio::select! {
            biased;
            Some(signal) = signals.next() => match signal {
                Signal::End(signal) => {
                    drop(session);
                    return Ok(signals::die_of(signal)?);
                }
                #[cfg(unix)]
                Signal::Continue => session.terminal.take()?,
            },
            wake = session.wait() => session.attend(wake?).await?,
        }
        for effect in std::mem::take(&mut session.app.effects) {
            if effect == Effect::Quit {
                return Ok(());
            }
            session.carry_out(effect).await?;
        }
    }
}

enum Wake {
    Event(Event),
    Picture,
    Switched(Box<(Options, Result<Feed>)>),
    /// The clock has moved, or background work has finished.
    Tick,
}

impl Session {
    fn draw(&mut self) -> io::Result<()> {
        self.app.scene.clock = Timestamp::now();
        self.app.refresh();
        let frame = self.app.draw(self.terminal.area()?);
        self.terminal.show(frame)
    }

    async fn wait(&mut self) -> io::Result<Wake> {
        let picture = async {
            sleep_until(self.next_picture).await;
            self.pictures.changed().await
        };
        Ok(tokio::select! {
            event = self.events.get_or_insert_default().next() => {
                Wake::Event(event.ok_or(io::ErrorKind::UnexpectedEof)??)
            }
            Ok(()) = picture => Wake::Picture,
            Some(switched) = OptionFuture::from(self.switching.as_mut()) => Wake::Switched(Box::new(switched)),
            () = self.app.scene.workers.finished() => Wake::Tick,
            () = sleep(CLOCK_INTERVAL) => Wake::Tick,
        })
    }

    async fn attend(&mut self, wake: Wake) -> Result<()> {
        match wake {
            Wake::Event(event) => {
                self.app.handle(&event);
                for _ in 1..EVENTS_PER_FRAME {
                    // Polling with the task's own waker, which the stream keeps.
                    let next = futures::poll!(self.events.get_or_insert_default().next());
                    let std::task::Poll::Ready(Some(event)) = next else { break };
                    self.app.handle(&event?);
                }
            }
            Wake::Picture => self.take_picture(),
            Wake::Switched(switched) => self.finish_switch(switched.0, switched.1).await?,
            Wake::Tick => {}
        }
        Ok(())
    }

    fn take_picture(&mut self) {
        let picture = self.pictures.borrow_and_update().clone();
        self.app.show(picture);
        self.next_picture = Instant::now()
            + if self.app.scene.is_loading() { PICTURE_INTERVAL / 2 } else { PICTURE_INTERVAL };
    }

    async fn carry_out(&mut self, effect: Effect) -> Result<()> {
        match effect {
            Effect::Quit => {}
            Effect::Redraw => self.terminal.forget(),
            Effect::Copy(text) => self.terminal.copy(&text)?,
            Effect::Suspend => {
                terminal::give_back();
                signals::stop()?;
                self.terminal.take()?;
            }
            Effect::Save { path, text } => {
                match std::fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
                    Ok(()) => self.app.say(Tone::Good, format!("Saved as {path}.")),
                    Err(error) => self.app.say(Tone::Bad, format!("Cannot create {path}: {error}")),
                }
            }
            Effect::SwitchContext(name) => {
                let options = self.options.with_context(&name);
                self.app.say(Tone::Muted, format!("Connecting to {name}…"));
                self.switching = Some(async { (options.clone(), Feed::switch(&{ options }).await) }.boxed());
            }
            Effect::LogIn => {
                self.lend_terminal();
                let result = self.feed.log_in().await;
                self.terminal.take()?;
                if let Err(error) = result {
                    self.app.say(Tone::Bad, format!("{error:#}"));
                }
            }
        }
        Ok(())
    }

    async fn finish_switch(&mut self, options: Options, mut feed: Result<Feed>) -> Result<()> {
        self.switching = None;
        if feed.as_ref().is_err_and(|error| error.is::<LoginNeeded>()) {
            self.lend_terminal();
            feed = Feed::start(&options).await;
            self.terminal.take()?;
        }
        match feed {
            Ok(feed) => {
                self.app.switch_to(feed.origin().clone());
                (self.pictures, self.feed, self.options) = (feed.pictures(), feed, options);
                self.take_picture();
            }
            Err(error) => self.app.say(Tone::Bad, format!("{error:#}")),
        }
        Ok(())
    }

    fn lend_terminal(&mut self) {
        self.events = None;
        terminal::give_back();
    }
}
