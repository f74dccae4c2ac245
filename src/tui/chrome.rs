//! What surrounds every screen: the header with the feed's health, banners and the footer.

use itertools::Itertools;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::app::App;
use super::look::SELECTED;
use super::widgets::{Canvas, Slices, bar, wrap};
use super::{Action, Scene, Tone, replay};
use crate::cluster::{Kind, ReleaseSource};
use crate::runtime::State;
use crate::words::{age, count, list};

/// From this width, the tabs share the header's row.
const ONE_ROW_HEADER: u16 = 160;
const LONGEST_TIGHT_TAB: usize = 8;
const SMALLEST: (u16, u16) = (24, 6);

impl App {
    pub fn draw(&mut self, area: Rect) -> Buffer {
        let (mut frame, mut hits) = (Buffer::empty(area), Vec::new());
        draw(self, &mut Canvas::new(&self.scene, &mut frame, &mut hits), area);
        self.hits = hits;
        self.look.finish(&mut frame);
        frame
    }
}

fn draw(app: &App, canvas: &mut Canvas, mut area: Rect) {
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        return canvas.text(&mut area, ["The window is too small.".into()], u16::MAX);
    }
    let mut top = area.take_top(1).padded();
    canvas.push(&mut top, Tone::Accent.paint("podfit  ").bold());
    if area.width >= ONE_ROW_HEADER {
        tabs(app, canvas, &mut top);
        canvas.line(top, status(&app.scene, top.width).right_aligned());
    } else {
        canvas.line(top, status(&app.scene, top.width));
        tabs(app, canvas, &mut area.take_top(1));
    }

    let banners = banners(canvas);
    let rows = wrap(banners.clone(), area.width.saturating_sub(2)).len().min(3) as u16;
    canvas.text(&mut area.take_top(rows).padded(), banners, rows);

    let footer = area.take_bottom(1).padded();
    if let Some(timeline) = app.visible_timeline().filter(|_| area.height > 8) {
        replay::draw(canvas, area.take_bottom(1).padded(), timeline);
    }
    match app.scene.health.state {
        State::Loading { kinds_done, kinds, objects } => loading(canvas, area, kinds_done, kinds, objects),
        _ => app.screen().draw(canvas, area),
    }
    match (&app.prompt, &app.message) {
        (Some(prompt), _) => prompt.draw(canvas, area, footer),
        (None, Some((tone, text))) => message(canvas, area.union(footer), text, *tone),
        (None, None) => hints(app, canvas, footer),
    }
}

/// Where they are many, the blanks go first, and then the end of a long name.
fn tabs(app: &App, canvas: &mut Canvas, row: &mut Rect) {
    let offered = app.tabs.iter().enumerate();
    let offered =
        offered.filter(|(index, tab)| *index == app.tab || tab.screen.is_offered(&app.scene)).collect_vec();
    let tight: usize = offered
        .iter()
        .map(|(_, tab)| canvas.key(tab.action).width() + tab.action.binding().hint.len() + 2)
        .sum();
    let spare = usize::from(row.width).checked_sub(tight);
    let is_roomy = spare.is_some_and(|spare| spare >= offered.len());
    for (index, tab) in offered {
        let name = match tab.action.binding().hint {
            name if is_roomy => format!(" {name} "),
            name if spare.is_none() && name.len() > LONGEST_TIGHT_TAB => format!(" {name:.4}."),
            name => format!(" {name}"),
        };
        let name = if index == app.tab { Tone::Strong.paint(name) } else { Tone::Muted.paint(name) };
        let place = canvas.push(row, vec![" ".into(), canvas.key(tab.action), name]);
        canvas.on_click(place, tab.action);
        if index == app.tab {
            canvas.shade(place, SELECTED);
        }
    }
}

/// The name gives way before the health does, and counts before either.
fn status(scene: &Scene, width: u16) -> Line<'static> {
    let health = match &scene.health.state {
        _ if scene.is_rewound => Tone::Warn.paint("◀ rewound"),
        State::Loading { .. } => Tone::Warn.paint("◌ loading"),
        State::Live => Tone::Good.paint("● live"),
        State::Stale { since, .. } => {
            Tone::Bad.paint(format!("✗ stale {}", age(scene.clock.duration_since(*since)))).bold()
        }
        State::Fixed if scene.history.is_some() => Tone::Muted.paint("○ recording"),
        State::Fixed => Tone::Muted.paint("○ snapshot"),
    };
    let mut parts = vec![health];
    parts.extend(scene.namespace.as_ref().map(|name| Tone::Accent.paint(format!("namespace {name}"))));
    parts.extend(scene.origin.read_only.map(|_| Tone::Muted.paint("read-only")));
    let used = |parts: &[Span]| parts.iter().map(|part| part.width() + 2).sum::<usize>();
    let (name, room) = (&scene.origin.name, usize::from(width).saturating_sub(used(&parts)).max(8));
    // Cloud contexts differ at their ends.
    let name = match name.chars().count().checked_sub(room + 1) {
        Some(excess) => format!("…{}", name.chars().skip(excess + 2).collect::<String>()),
        None => name.clone(),
    };
    parts.insert(0, Tone::Strong.paint(name));
    if !scene.is_loading() {
        parts.extend(
            out_of_service(scene)
                .filter(|trouble| used(&parts) + trouble.len() <= width.into())
                .map(|trouble| Tone::Warn.paint(trouble)),
        );
        let pods = scene.cluster.objects(Kind::Pod).len();
        let size = format!("{}, {}", count(scene.cluster.nodes().len(), "node"), count(pods, "pod"));
        let (release, source) = (scene.cluster.release(), scene.cluster.release_source());
        let version = scene.cluster.version().filter(|_| source == ReleaseSource::Server);
        let mut extras = [size, version.map_or_else(|| format!("as {release}"), ToString::to_string)];
        if source == ReleaseSource::Flag {
            extras.reverse();
        }
        for extra in extras {
            if used(&parts) + extra.len() <= width.into() {
                parts.push(Tone::Muted.paint(extra));
            }
        }
    }
    Itertools::intersperse(parts.into_iter(), "  ".into()).collect()
}

/// `3 nodes not ready, 1 cordoned`.
fn out_of_service(scene: &Scene) -> Option<String> {
    let nodes = scene.cluster.nodes();
    let marked = || nodes.of(nodes.marked()).map(|host| &host.node);
    let down = marked().filter(|node| node.not_ready().is_some()).count();
    match (down, marked().filter(|node| node.spec.unschedulable).count()) {
        (0, 0) => None,
        (0, cordoned) => Some(format!("{} cordoned", count(cordoned, "node"))),
        (_, 0) => Some(format!("{} not ready", count(down, "node"))),
        (_, cordoned) => Some(format!("{} not ready, {cordoned} cordoned", count(down, "node"))),
    }
}

fn banners(canvas: &Canvas) -> Vec<Line<'static>> {
    let Scene { health, origin, keymap, .. } = canvas.scene;
    let banner = |tone: Tone, text: String| Line::from(vec![tone.paint("! ").bold(), tone.paint(text)]);
    let mut banners = Vec::new();
    if health.needs_login {
        banners.push(banner(
            Tone::Bad,
            format!("The login has expired. {} logs in again.", keymap.label(Action::LogIn)),
        ));
    } else if let State::Stale { why, .. } = &health.state {
        banners.push(banner(Tone::Bad, format!("Showing the last known state, and retrying: {why}")));
    } else if let Some(outage) = canvas.scene.cluster.outage() {
        banners.push(banner(Tone::Bad, format!("Out of date: {}", crate::words::outage(outage))));
    }
    if !health.missing.is_empty() {
        let missing = list(&health.missing, 3);
        banners.push(banner(
            Tone::Warn,
            format!("No permission to {missing}. What depends on that is unknown."),
        ));
    }
    if let Some(why) = health.held_up.as_ref().filter(|_| !canvas.scene.is_loading()) {
        banners.push(banner(Tone::Warn, format!("Still loading: {why}")));
    }
    match origin.warnings.as_slice() {
        [] => {}
        [only] if only.len() < 150 => banners.push(banner(Tone::Warn, only.clone())),
        all => {
            let key = keymap.label(Action::Warnings);
            banners.push(banner(
                Tone::Warn,
                format!("{} about the input; {key} shows more.", count(all.len(), "warning")),
            ));
        }
    }
    banners
}

fn loading(canvas: &mut Canvas, area: Rect, kinds_done: usize, kinds: usize, objects: usize) {
    let mut lines = vec![
        Tone::Strong.paint(format!("Loading {}", canvas.scene.origin.name)).into(),
        Line::from_iter(bar(
            kinds_done as f64,
            kinds as f64,
            32.min(usize::from(area.width) / 2),
            Tone::Accent,
        )),
        Tone::Muted.paint(format!("{kinds_done} of {kinds} kinds, {}", count(objects, "object"))).into(),
    ];
    lines.extend(canvas.scene.health.held_up.clone().map(|why| Tone::Warn.paint(why).into()));
    let area = canvas.panel(area, "", false);
    canvas.notice(area, lines);
}

/// A long message covers the foot of the screen rather than lose its end.
fn message(canvas: &mut Canvas, mut area: Rect, text: &str, tone: Tone) {
    let lines = || text.lines().map(|line| Line::from(tone.paint(line)));
    let area = area.take_bottom(wrap(lines(), area.width.saturating_sub(2)).len().clamp(1, 6) as u16);
    canvas.clear(area);
    canvas.text(&mut area.padded(), lines(), area.height);
}

/// As many whole hints as fit. The way back and the help always do.
fn hints(app: &App, canvas: &mut Canvas, mut row: Rect) {
    let screen = app.screen();
    let of_screen = if app.scene.is_loading() { Vec::new() } else { screen.hints(&app.scene) };
    let last = match (screen.is_modal(), app.stack.is_empty()) {
        (true, _) => vec![],
        (false, true) => vec![(Action::Help, ""), (Action::Quit, "")],
        (false, false) => vec![(Action::Back, ""), (Action::Help, "")],
    };
    let drawn = |(action, text): (Action, &str)| {
        (action, canvas.hint(action, if text.is_empty() { action.binding().hint } else { text }))
    };
    let last = last
        .into_iter()
        .filter(|(action, _)| of_screen.iter().all(|(shown, _)| shown != action))
        .map(drawn)
        .collect_vec();
    let mut room =
        usize::from(row.width + 2).saturating_sub(last.iter().map(|(_, hint)| hint.width() + 2).sum());
    let fits =
        |(_, hint): &(Action, Line)| room.checked_sub(hint.width() + 2).map(|left| room = left).is_some();
    for (action, hint) in of_screen.into_iter().map(drawn).filter(fits).chain(last).collect_vec() {
        let place = canvas.push(&mut row, hint);
        canvas.on_click(place, action);
        row.take_left(2);
    }
}
