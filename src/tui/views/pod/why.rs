//! Why the pod does or does not fit one node, on a screen of its own.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::study::{Inquiry, Study};
use super::verdict;
use crate::cluster::{Key, Kind, Str};
use crate::tui::views::{self, reader::Reader};
use crate::tui::widgets::Canvas;
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen};

pub struct Why {
    inquiry: Inquiry,
    node: Str,
    lines: Derived<(Inquiry, Str), Vec<Line<'static>>>,
    reader: Reader,
}

impl Why {
    pub fn new(inquiry: Inquiry, node: Str) -> Self {
        let reader = Reader::new(format!("{} on {node}", inquiry.key), Vec::new());
        Self { inquiry, node, lines: Derived::default(), reader }
    }
}

impl Screen for Why {
    fn refresh(&mut self, scene: &Scene) {
        self.reader.follow(
            scene,
            &mut self.lines,
            (self.inquiry.clone(), self.node.clone()),
            |scene, (inquiry, node)| {
                let spot = Study::new(scene, inquiry)
                    .and_then(|study| Some(study.spot(study.fit().cluster().nodes().find(&node)?.id)));
                spot.map_or_else(
                    || vec!["The pod or the node is gone.".into()],
                    |spot| verdict::in_full(&spot),
                )
            },
        );
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        match self.reader.update(input, scene) {
            Reply::Ignored if *input == Action::Open.into() => {
                views::open(scene, Kind::Node, Key::global(self.node.clone()))
            }
            reply => reply,
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.reader.draw(canvas, area);
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        vec![(Action::Open, "open the node"), (Action::Yaml, ""), (Action::Copy, "")]
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((Kind::Node, Key::global(self.node.clone())))
    }
}
