//! From a terminal event to a change of state: the prompt first, then the screen, then the app.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use itertools::Itertools;
use ratatui::layout::Position;

use super::app::{App, Effect};
use super::keys::Chord;
use super::widgets::Hit;
use super::{Action, Input, Prompt, Reply, Tone, command, views};
use crate::cluster::{Kind, Str};
use crate::words;

const ALL_NAMESPACES: &str = "all";
const WHEEL_ROWS: isize = 1;

impl App {
    pub fn handle(&mut self, event: &Event) {
        match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => return,
            Event::Key(key) if self.holds_keys() && Chord::from(*key) != Chord::INTERRUPT => {
                self.typed_ahead.push_back(*key)
            }
            Event::Key(key) => self.press(*key),
            Event::Mouse(mouse) => self.point(*mouse),
            Event::Paste(_) => self.edit(event),
            _ => return,
        }
        self.refresh();
    }

    /// Takes in finished work, and the keys that have waited for it.
    pub fn refresh(&mut self) {
        self.refresh_screen();
        while !self.holds_keys()
            && let Some(key) = self.typed_ahead.pop_front()
        {
            self.press(key);
            self.refresh_screen();
        }
    }

    fn holds_keys(&self) -> bool {
        self.prompt.is_none() && !self.scene.is_loading() && self.screen().lags_behind_search()
    }

    fn press(&mut self, key: KeyEvent) {
        let actions = self.scene.keymap.actions(key.into()).collect_vec();
        self.message = None;
        if Chord::from(key) == Chord::INTERRUPT {
            self.effects.push(Effect::Quit);
        } else if actions.contains(&Action::Suspend) && (self.prompt.is_none() || !key.modifiers.is_empty()) {
            self.effects.push(Effect::Suspend);
        } else if self.prompt.is_some() {
            self.press_in_prompt(key);
        } else {
            actions.into_iter().find(|action| self.dispatch(&(*action).into()));
        }
    }

    fn press_in_prompt(&mut self, key: KeyEvent) {
        match (key.code, Prompt::motion(key.code, key.modifiers)) {
            (_, Some(motion)) => self.pick(&motion.into()),
            (KeyCode::Enter, _) => self.submit(),
            (KeyCode::Esc, _) => {
                if self.prompt.take().is_some_and(|prompt| prompt.purpose == Action::Find) {
                    self.search("");
                }
            }
            _ => self.edit(&Event::Key(key)),
        }
    }

    fn point(&mut self, mouse: MouseEvent) {
        let rows = if mouse.kind == MouseEventKind::ScrollUp { -WHEEL_ROWS } else { WHEEL_ROWS };
        let input = Hit::at(&self.hits, Position::new(mouse.column, mouse.row)).find_map(|hit| {
            match (hit, mouse.kind) {
                (Hit::Click(input), MouseEventKind::Down(MouseButton::Left)) => Some(input.clone()),
                (Hit::Wheel(pane), MouseEventKind::ScrollUp | MouseEventKind::ScrollDown) => {
                    Some(Input::Wheel { pane: *pane, rows })
                }
                _ => None,
            }
        });
        let Some(input) = input else { return };
        self.message = None;
        match &self.prompt {
            Some(_) if input == Action::Open.into() => self.submit(),
            Some(_) => self.pick(&input),
            None => drop(self.dispatch(&input)),
        }
    }

    /// While searching, the list behind the prompt moves.
    fn pick(&mut self, input: &Input) {
        if self.prompt.as_mut().is_some_and(|prompt| !prompt.pick(input) && prompt.purpose == Action::Find) {
            self.dispatch(input);
        }
    }

    fn edit(&mut self, event: &Event) {
        let Some(prompt) = &mut self.prompt else { return };
        prompt.edit(event);
        if prompt.purpose == Action::Find {
            let text = prompt.text().to_owned();
            self.search(&text);
        }
    }

    fn search(&mut self, text: &str) -> bool {
        self.screen_mut().0.query().map(|query| text.clone_into(query)).is_some()
    }

    fn submit(&mut self) {
        let Some(prompt) = self.prompt.take() else { return };
        // `:no` is a command of its own, whatever it happens to match.
        let is_typed =
            prompt.purpose == Action::Command && !prompt.has_picked && command::parse(prompt.text()).is_ok();
        let answer = if is_typed { prompt.text() } else { prompt.answer() };
        if !answer.is_empty() && prompt.purpose != Action::Find {
            self.dispatch(&Input::Answer(prompt.purpose, answer.to_owned()));
        }
    }

    /// Returns whether the input meant anything here.
    pub(super) fn dispatch(&mut self, input: &Input) -> bool {
        let (screen, scene) = self.screen_mut();
        if *input == Action::Back.into()
            && screen.query().is_some_and(|query| !std::mem::take(query).is_empty())
        {
            return true;
        }
        let reply = match (screen.update(input, scene), input) {
            (Reply::Ignored, _) if screen.is_modal() => Reply::Ignored,
            (Reply::Ignored, Input::Action(action)) => self.act(*action),
            (Reply::Ignored, Input::Answer(action, text)) => self.answer(*action, text),
            (reply, _) => reply,
        };
        let reply = match reply {
            Reply::Ignored if !self.screen().is_modal() => self.replay(input),
            reply => reply,
        };
        self.follow(reply)
    }

    pub(super) fn follow(&mut self, reply: Reply) -> bool {
        match reply {
            Reply::Ignored => return false,
            Reply::Done => {}
            Reply::Open(screen) => self.stack.push(screen),
            Reply::Close => drop(self.stack.pop()),
            Reply::Ask(prompt) => self.prompt = Some(prompt),
            Reply::Say(tone, message) => self.say(tone, message),
            Reply::Copy(what, text) => {
                // The terminal does not confirm it, so a short text is shown as well.
                let shown = if text.contains('\n') { ".".to_owned() } else { format!(":\n{text}") };
                self.say(Tone::Good, format!("Sent {what} to the terminal's clipboard{shown}"));
                self.effects.push(Effect::Copy(text.lines().map(words::printable).join("\n")));
            }
            Reply::Save(path, text) => self.effects.push(Effect::Save { path, text }),
        }
        true
    }

    /// What an action does where the screen has no use of its own for it.
    fn act(&mut self, action: Action) -> Reply {
        if let Some(tab) = self.tabs.iter().position(|tab| tab.action == action) {
            self.tab = tab;
            self.stack.clear();
            return Reply::Done;
        }
        let subject = self.screen().subject();
        match (action, subject) {
            (Action::LogIn, _) if self.scene.origin.server.is_some() => self.cause(Effect::LogIn),
            (Action::Warnings, _) => Reply::open(views::warnings(&self.scene)),
            (Action::Back, _) => Reply::Close,
            (Action::Quit, _) => self.cause(Effect::Quit),
            (Action::Suspend, _) => self.cause(Effect::Suspend),
            (Action::Redraw, _) => self.cause(Effect::Redraw),
            (Action::Help, _) => Reply::open(views::help(&self.scene, &self.screen().hints(&self.scene))),
            (Action::Yaml, Some((kind, key))) => Reply::open(views::yaml(&self.scene, kind, key)),
            (Action::Copy, Some((_, key))) => Reply::Copy("the name", key.name.into()),
            (Action::System(_), _) => {
                crate::installed::tui().find_map(|system| system.act(action)).unwrap_or(Reply::Ignored)
            }
            (Action::Map, _) => views::open_map(None),
            (Action::Command, _) => Reply::Ask(command::prompt()),
            (Action::Find, _) => match self.screen_mut().0.query() {
                Some(query) => Reply::Ask(Prompt::new(action, "/").with_text(query.as_str())),
                None => Reply::Say(Tone::Muted, "There is nothing to search here.".into()),
            },
            (Action::Namespace, _) => {
                Reply::Ask(Prompt::new(action, "Namespace").with_choices(self.namespaces()))
            }
            (Action::Context, _) if self.scene.contexts.is_empty() => {
                Reply::Say(Tone::Warn, "No kubeconfig with a context was found.".into())
            }
            (Action::Context, _) => {
                let note =
                    |name: &String| if *name == self.scene.origin.name { "shown now" } else { "" }.to_owned();
                Reply::Ask(
                    Prompt::new(action, "Context")
                        .with_choices(self.scene.contexts.iter().map(|name| (name.clone(), note(name)))),
                )
            }
            (Action::Theme, _) => Reply::Ask(
                Prompt::new(action, "Theme")
                    .with_choices(self.look.themes().into_iter().map(|name| (name, String::new()))),
            ),
            _ => Reply::Ignored,
        }
    }

    fn answer(&mut self, action: Action, text: &str) -> Reply {
        match action {
            Action::Command => match command::parse(text) {
                Ok(input) => match self.dispatch(&input) {
                    true => Reply::Done,
                    false => Reply::Say(Tone::Warn, format!(":{text} does nothing on this screen.")),
                },
                Err(problem) => Reply::Say(Tone::Warn, problem),
            },
            Action::Namespace => {
                self.scene.namespace = (text != ALL_NAMESPACES).then(|| text.into());
                self.scene.revision += 1;
                Reply::Done
            }
            Action::Context => self.cause(Effect::SwitchContext(text.to_owned())),
            Action::Theme => match self.look.use_theme(text) {
                Ok(()) => {
                    Reply::Say(Tone::Muted, format!("To keep it, put theme = {text:?} in the config file."))
                }
                Err(error) => Reply::Say(Tone::Bad, error.to_string().replace('\n', " ")),
            },
            Action::Find => self.search(text).into(),
            // As in k9s, `:pods shop` shows a namespace. `:nodes gpu` searches.
            Action::Pods if self.namespaces().iter().any(|(name, _)| name == text) => {
                self.act(action);
                self.answer(Action::Namespace, text)
            }
            _ if self.tabs.iter().any(|tab| tab.action == action) => {
                self.act(action);
                self.search(text).into()
            }
            _ => Reply::Ignored,
        }
    }

    fn cause(&mut self, effect: Effect) -> Reply {
        self.effects.push(effect);
        Reply::Done
    }

    /// A dump or a user with few rights may have pods but no Namespace objects.
    fn namespaces(&self) -> Vec<(String, String)> {
        let cluster = &self.scene.cluster;
        let pending = cluster.waiting_pods().counts_by(|pod| pod.namespace().clone());
        let listed = cluster.objects(Kind::Namespace).map(|namespace| namespace.key().name).collect_vec();
        let of_pods = cluster
            .objects(Kind::Pod)
            .take_while(|_| listed.is_empty())
            .map(|pod| pod.key().namespace)
            .dedup();
        let note = |name: &Str| pending.get(name).map(|count| format!("{count} pending")).unwrap_or_default();
        let names = listed.iter().cloned().chain(of_pods).chain(pending.keys().cloned()).sorted().dedup();
        let all = (ALL_NAMESPACES.to_owned(), "every namespace".to_owned());
        [all].into_iter().chain(names.map(|name| (name.to_string(), note(&name)))).collect()
    }
}
