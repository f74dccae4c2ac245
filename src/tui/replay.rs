//! Moving in time: the keys and the bar of a recording, or of a live cluster's recent past.

use std::cmp::Ordering;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::app::{App, Effect};
use super::keys::Scope;
use super::widgets::{Canvas, Slices};
use super::{Action, Input, Pane, Prompt, Reply, Tone};
use crate::cluster::Delta;
use crate::runtime::timeline::{self, Timeline};
use crate::runtime::{Picture, State, recorded_targets};
use crate::source::recording::Moment;
use crate::words::{clock, sparkline};

const PLOT: Pane = Pane::MAX - 1;
/// A click on the plot tells its place in thousandths.
const PLOT_SCALE: i32 = 1000;
const JUMPS_IN_SPAN: i32 = 20;

impl App {
    /// Takes in the feed's picture, which shows unless the user has gone elsewhere in time.
    pub fn show(&mut self, picture: Picture) {
        self.present = picture;
        match self.scene.is_rewound {
            true => self.scene.health = self.present.health.clone(),
            false => self.scene.show(self.present.clone()),
        }
    }

    pub fn start_timeline(&mut self, timeline: Timeline) {
        self.timeline = Some(timeline);
        self.share_history();
    }

    pub fn remember(&mut self, at: Timestamp, deltas: Vec<Delta>) {
        if let Some(timeline) = &mut self.timeline {
            timeline.push(at, deltas);
        }
    }

    pub fn is_playing(&self) -> bool {
        self.timeline.as_ref().is_some_and(Timeline::is_playing)
    }

    pub fn play_on(&mut self, elapsed: Duration) {
        if self.is_playing() {
            self.travel(|timeline| timeline.tick(elapsed));
        }
    }

    /// The timeline, where it is worth a row of the screen.
    pub(super) fn visible_timeline(&self) -> Option<&Timeline> {
        let is_replay = |timeline: &&Timeline| {
            self.present.health.state == State::Fixed && timeline.span().0 < timeline.span().1
        };
        self.timeline.as_ref().filter(|timeline| self.scene.is_rewound || is_replay(timeline))
    }

    fn share_history(&mut self) {
        self.scene.history = self.visible_timeline().map(|timeline| (timeline.history(), timeline.span().1));
    }

    fn travel(&mut self, go: impl FnOnce(&mut Timeline)) {
        let Some(timeline) = &mut self.timeline else { return };
        go(timeline);
        let is_live = self.present.health.state != State::Fixed;
        self.scene.is_rewound = is_live && !timeline.is_at_end();
        let mut picture = self.present.clone();
        if !is_live || self.scene.is_rewound {
            picture.cluster = timeline.cluster().clone();
            for then in recorded_targets(&picture.cluster) {
                picture
                    .targets
                    .iter_mut()
                    .filter(|now| now.name == then.name)
                    .for_each(|now| *now = then.clone());
            }
        }
        self.scene.show(picture);
        self.share_history();
    }

    pub(super) fn replay(&mut self, input: &Input) -> Reply {
        let Some(((start, end), position)) =
            self.timeline.as_ref().map(|timeline| (timeline.span(), timeline.position()))
        else {
            return Reply::Ignored;
        };
        let span = end.duration_since(start);
        let jump = (span / JUMPS_IN_SPAN).max(SignedDuration::from_secs(5));
        let seek = |from: Timestamp, by| {
            move |timeline: &mut Timeline| timeline.seek(from.saturating_add(by).unwrap_or(from))
        };
        match input {
            Input::Action(Action::Record) => {
                let name = timeline::file_name(&self.scene.origin.name, self.scene.clock);
                return Reply::Ask(
                    Prompt::new(Action::Record, "Save a recording as").with_text(name.to_string_lossy()),
                );
            }
            Input::Answer(Action::Record, path) => self.effects.push(Effect::Record(path.clone())),
            Input::Action(action) if action.binding().scope == Scope::Timeline && span.is_zero() => {
                return Reply::Say(Tone::Muted, "There is only this one moment to show.".into());
            }
            Input::Action(Action::Play) => self.travel(Timeline::toggle),
            Input::Action(Action::StepBack) => self.travel(|timeline| timeline.step(-1)),
            Input::Action(Action::StepOn) => self.travel(|timeline| timeline.step(1)),
            Input::Action(Action::Rewind) => self.travel(seek(position, -jump)),
            Input::Action(Action::Forward) => self.travel(seek(position, jump)),
            Input::Action(Action::Slower) => self.travel(Timeline::slower),
            Input::Action(Action::Faster) => self.travel(Timeline::faster),
            Input::Action(Action::Present) => self.travel(Timeline::seek_end),
            Input::Pick { pane: PLOT, row } => self.travel(seek(start, span / PLOT_SCALE * *row as i32)),
            Input::Action(Action::Seek) => {
                return Reply::Ask(Prompt::new(
                    Action::Seek,
                    format!("Go to ({} to {} UTC, or -5m)", clock(start), clock(end)),
                ));
            }
            Input::Answer(Action::Seek, text) => {
                match text.parse::<Moment>().map(|moment| moment.within(start, end)) {
                    Ok(Some(time)) => self.travel(|timeline| timeline.seek(time)),
                    Ok(None) => {
                        return Reply::Say(
                            Tone::Warn,
                            format!("{text} is not between {} and {} UTC.", clock(start), clock(end)),
                        );
                    }
                    Err(error) => return Reply::Say(Tone::Warn, error.to_string()),
                }
            }
            _ => return Reply::Ignored,
        }
        Reply::Done
    }
}

/// The state, the time, and pending pods over the whole span with a mark at the moment shown.
pub fn draw(canvas: &mut Canvas, mut row: Rect, timeline: &Timeline) {
    let state = if timeline.is_playing() { Tone::Good.paint("▶") } else { Tone::Muted.paint("‖") };
    let speed = Tone::Muted.paint(format!(" UTC {:>3}× ", timeline.speed()));
    let place = canvas
        .push(&mut row, vec![state, Tone::Strong.paint(format!(" {}", clock(timeline.position()))), speed]);
    canvas.on_click(place, Action::Play);

    let play = canvas.hint(Action::Play, if timeline.is_playing() { "pause " } else { "play  " });
    let seek =
        [canvas.key(Action::Rewind), " ".into()].into_iter().chain(canvas.hint(Action::Forward, "seek "));
    let last = if canvas.scene.is_rewound {
        canvas.hint(Action::Present, "live")
    } else {
        canvas.hint(Action::Present, "end")
    };
    let keys: Line =
        [Tone::Muted.paint(" pending pods │ ")].into_iter().chain(play).chain(seek).chain(last).collect();
    let mut plot = row.take_left(row.width.saturating_sub(keys.width() as u16).max(row.width / 3));
    canvas.line(row, keys);

    let pending = timeline.pending(plot.width.into());
    let ((start, end), most) = (timeline.span(), pending.iter().copied().max().unwrap_or(0));
    let share =
        timeline.position().duration_since(start).as_secs_f64() / end.duration_since(start).as_secs_f64();
    let now = ((share * pending.len() as f64) as usize).min(pending.len().saturating_sub(1));
    let levels = sparkline(pending.iter().map(|count| Some(*count as f64)), 0.0, most.max(1) as f64);
    for (index, level) in levels.chars().enumerate() {
        let cell = match index.cmp(&now) {
            Ordering::Less => Tone::Muted.paint(level.to_string()),
            Ordering::Equal => Tone::Accent.paint("┃").bold(),
            Ordering::Greater => Tone::Rule.paint(level.to_string()),
        };
        let place = canvas.push(&mut plot, cell);
        canvas.on_click(
            place,
            Input::Pick { pane: PLOT, row: index * PLOT_SCALE as usize / (pending.len() - 1).max(1) },
        );
    }
}
