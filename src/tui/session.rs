//! The loop that joins the terminal, the feed and the app, and carries out the app's effects.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, ensure};
use crossterm::event::{Event, EventStream};
use futures::future::{BoxFuture, OptionFuture};
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{Instant, sleep_until};

use super::app::{App, Effect};
use super::keys::Keymap;
use super::link::{Link, News};
use super::look::Look;
use super::signals::{self, Signal};
use super::terminal::{self, Terminal};
use super::{Tone, views};
use crate::cluster::{Key, Kind};
use crate::fit::Settings;
use crate::runtime::config::Config;
use crate::runtime::evaluation::Workers;
use crate::runtime::timeline::Timeline;
use crate::runtime::{self, Feed, LoginNeeded, Options};

/// A replay moves on this often.
const PLAY_INTERVAL: Duration = Duration::from_millis(200);
/// Ages are shown to the second.
const CLOCK_INTERVAL: Duration = Duration::from_secs(1);
/// Of a flood of events, such as a resize storm, this many share a frame.
const EVENTS_PER_FRAME: usize = 64;

pub struct Start {
    pub options: Options,
    pub settings: Settings,
    /// `NAME` or `NAMESPACE/NAME`.
    pub pod: Option<String>,
    pub theme: Option<String>,
}

struct Session {
    app: App,
    terminal: Terminal,
    /// `None` while a credential plugin has the keyboard.
    events: Option<EventStream>,
    options: Options,
    link: Link,
    /// When the replay last moved on.
    played: Instant,
    saving: Option<JoinHandle<Result<String>>>,
    /// The old context stays on screen until the new one has answered.
    switching: Option<BoxFuture<'static, (Options, Result<Feed>)>>,
}

pub async fn run(Start { options, settings, pod, theme }: Start) -> Result<()> {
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
    app.scene.contexts = runtime::contexts(&options).unwrap_or_default().into();
    if let Some(pod) = pod {
        let (namespace, name) = pod.split_once('/').unwrap_or((&feed.origin().namespace, &pod));
        app.follow(views::open(&app.scene, Kind::Pod, Key::new(namespace, name)));
    }
    let mut signals = signals::listen()?;
    let mut session = Session {
        link: Link::new(feed, &mut app),
        app,
        terminal: Terminal::new(config.mouse.unwrap_or(true))?,
        events: None,
        options,
        played: Instant::now(),
        saving: None,
        switching: None,
    };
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
                // A file that is being saved is finished first.
                return OptionFuture::from(session.saving.take()).await.transpose()?.transpose().map(drop);
            }
            session.carry_out(effect).await?;
        }
    }
}

enum Wake {
    Event(Event),
    News(News),
    Saved(Result<String>),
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
        let tick =
            if self.app.is_playing() { self.played + PLAY_INTERVAL } else { Instant::now() + CLOCK_INTERVAL };
        Ok(tokio::select! {
            event = self.events.get_or_insert_default().next() => {
                Wake::Event(event.ok_or(io::ErrorKind::UnexpectedEof)??)
            }
            news = self.link.news() => Wake::News(news),
            Some(saved) = OptionFuture::from(self.saving.as_mut()) => Wake::Saved(saved?),
            Some(switched) = OptionFuture::from(self.switching.as_mut()) => Wake::Switched(Box::new(switched)),
            () = self.app.scene.workers.finished() => Wake::Tick,
            () = sleep_until(tick) => Wake::Tick,
        })
    }

    async fn attend(&mut self, wake: Wake) -> Result<()> {
        let elapsed = self.played.elapsed();
        if elapsed >= PLAY_INTERVAL || !self.app.is_playing() {
            self.app.play_on(elapsed.min(CLOCK_INTERVAL));
            self.played = Instant::now();
        }
        match wake {
            Wake::Event(event) => {
                self.handle(&event);
                for _ in 1..EVENTS_PER_FRAME {
                    // Polling with the task's own waker, which the stream keeps.
                    let next = futures::poll!(self.events.get_or_insert_default().next());
                    let std::task::Poll::Ready(Some(event)) = next else { break };
                    self.handle(&event?);
                }
            }
            Wake::News(news) => self.link.deliver(news, &mut self.app),
            Wake::Saved(saved) => {
                self.saving = None;
                match saved {
                    Ok(path) => self.app.say(Tone::Good, format!("Saved as {path}.")),
                    Err(error) => self.app.say(Tone::Bad, format!("{error:#}")),
                }
            }
            Wake::Switched(switched) => self.finish_switch(switched.0, switched.1).await?,
            Wake::Tick => {}
        }
        Ok(())
    }

    fn handle(&mut self, event: &Event) {
        // A window that shrank and grew back has the old size, but has lost what it showed.
        if matches!(event, Event::Resize(..)) {
            self.terminal.forget();
        }
        self.app.handle(event);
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
            Effect::Save { path, text } => self.save(path, move |path| {
                let written =
                    std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
                written.wrap_err_with(|| format!("Cannot create {}", path.display()))
            }),
            Effect::Record(path) => {
                if let Some(history) = self.app.timeline.as_ref().map(Timeline::history) {
                    self.save(path, move |path| Ok(history.save(path)?));
                }
            }
            Effect::SwitchContext(name) => {
                let options = self.options.with_context(&name);
                self.app.say(Tone::Muted, format!("Connecting to {name}…"));
                self.switching = Some(async { (options.clone(), Feed::switch(&{ options }).await) }.boxed());
            }
            Effect::LogIn => {
                self.lend_terminal();
                let result = self.link.feed.log_in().await;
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
                (self.link, self.options) = (Link::new(feed, &mut self.app), options);
            }
            Err(error) => self.app.say(Tone::Bad, format!("{error:#}")),
        }
        Ok(())
    }

    fn save(&mut self, path: String, write: impl FnOnce(&Path) -> Result<()> + Send + 'static) {
        if self.saving.is_some() {
            return self.app.say(Tone::Warn, "The last file is still being saved. Try again in a moment.");
        }
        self.app.say(Tone::Muted, format!("Saving {path}…"));
        self.saving = Some(spawn_blocking(move || write(Path::new(&path)).map(|()| path)));
    }

    fn lend_terminal(&mut self) {
        self.events = None;
        terminal::give_back();
    }
}
