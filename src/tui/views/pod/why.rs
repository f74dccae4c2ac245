//! Why the pod does or does not fit one node, on a screen of its own.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::analysis::{Analysis, PodQuery};
use super::verdict;
use crate::cluster::{Key, Kind, Str};
use crate::tui::views::{self, reader::Reader};
use crate::tui::widgets::Canvas;
use crate::tui::{Action, Input, Reply, Scene, Screen};

pub struct Why {
    node: Str,
    reader: Reader,
}

fn write(scene: &Scene, (query, node): (PodQuery, Str)) -> Vec<Line<'static>> {
    let spot = Analysis::new(scene, query)
        .and_then(|analysis| Some(analysis.spot(analysis.fit().cluster().nodes().find(&node)?.id)));
    spot.map_or_else(|| vec!["The pod or the node is gone.".into()], |spot| verdict::in_full(&spot))
}

impl Why {
    pub fn new(query: PodQuery, node: Str) -> Self {
        let title = format!("{} on {node}", query.key);
        Self { reader: Reader::following(title, (query, node.clone()), write), node }
    }

    /// A proxy's steps are about the nodes of another cluster.
    fn is_here(&self, scene: &Scene) -> bool {
        scene.cluster.nodes().find(&self.node).is_some()
    }
}

impl Screen for Why {
    fn refresh(&mut self, scene: &Scene) {
        self.reader.refresh(scene);
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        match self.reader.update(input, scene) {
            Reply::Ignored if *input == Action::Open.into() && self.is_here(scene) => {
                views::open(scene, Kind::Node, Key::global(self.node.clone()))
            }
            reply => reply,
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.reader.draw(canvas, area);
    }

    fn hints(&self, scene: &Scene) -> Vec<(Action, &'static str)> {
        let on_node =
            [(Action::Open, "open the node"), (Action::Yaml, "")].into_iter().filter(|_| self.is_here(scene));
        on_node.chain([(Action::Copy, "")]).collect()
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((Kind::Node, Key::global(self.node.clone())))
    }
}
