//! A tab that lists the objects of one kind, beside a preview of the selected one's page.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::object_page::ObjectPage;
use super::side_by_side;
use crate::cluster::{Key, Kind, Str};
use crate::tui::widgets::{Canvas, Row, Table};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen};

pub trait Listed: Row {
    const KIND: Kind;
    const TITLE: &'static str;
    /// Of the list, where the preview stands beside it.
    const WIDTH: u16;

    fn all(scene: &Scene, label: Option<(Str, Str)>) -> Arc<[Self]>;
    fn name(&self) -> &Str;
    fn page(name: Str) -> ObjectPage;
    /// What to say when there is none.
    fn absence(scene: &Scene) -> &'static str;
    fn draw(table: &Table<Self>, canvas: &mut Canvas, area: Rect);

    /// For the actions that only this list has.
    const ACTIONS: &'static [Action] = &[];

    fn update(_input: &Input, _scene: &Scene) -> Reply {
        Reply::Ignored
    }
}

pub struct Catalog<R> {
    /// Only the objects whose label has this value. An empty one stands for its absence.
    label: Option<(Str, Str)>,
    rows: Derived<(), Arc<[R]>>,
    table: Table<R>,
    preview: Option<ObjectPage>,
}

impl<R: Listed> Catalog<R> {
    pub fn new() -> Self {
        Self { label: None, rows: Derived::default(), table: Table::new(0), preview: None }
    }

    pub fn labelled(key: Str, value: Str) -> Self {
        Self { label: Some((key, value)), ..Self::new() }
    }
}

impl<R: Listed> Screen for Catalog<R> {
    fn is_offered(&self, scene: &Scene) -> bool {
        R::KIND == Kind::Node || scene.cluster.objects(R::KIND).len() > 0
    }

    fn refresh(&mut self, scene: &Scene) {
        let label = self.label.clone();
        scene.derive(&mut self.rows, (), |scene, ()| R::all(scene, label));
        self.table.show(&scene.workers, self.rows.get());
        match self.table.selected().map(R::name) {
            Some(name) => self.preview.get_or_insert_with(|| R::page(name.clone())).follow(name, scene),
            None => self.preview = None,
        }
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        match input {
            Input::Action(Action::Open | Action::Right | Action::NextPane) => {
                self.preview.take().map_or(Reply::Done, Reply::open)
            }
            _ if self.table.update(input) => Reply::Done,
            _ => R::update(input, scene),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let (list, details) = side_by_side(canvas, area, R::WIDTH, self.table.len());
        let list =
            canvas.panel(
                list,
                self.table.title(self.label.as_ref().map_or_else(
                    || R::TITLE.into(),
                    |(key, value)| format!("{} with {key}={value}", R::TITLE),
                )),
                true,
            );
        if self.rows.get().is_some_and(|rows| rows.is_empty()) {
            return canvas.notice(list, [R::absence(canvas.scene).into()]);
        }
        R::draw(&self.table, canvas, list);
        self.preview.iter().for_each(|preview| preview.draw_preview(canvas, details));
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let actions = [
            &[Action::Open, Action::Find],
            R::ACTIONS,
            &[Action::Sort, Action::Map, Action::Yaml, Action::Command],
        ];
        actions.concat().into_iter().map(|action| (action, "")).collect()
    }

    fn lags_behind_search(&self) -> bool {
        self.table.lags_behind_search()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((R::KIND, Key::global(self.table.selected()?.name().clone())))
    }
}
