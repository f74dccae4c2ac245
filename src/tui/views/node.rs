//! One node: its room, taints and labels, its pods, and why each pending pod fails here.

use ratatui::layout::Rect;

use crate::cluster::Str;
use crate::tui::widgets::Canvas;
use crate::tui::{Action, Input, Reply, Scene, Screen, Tone};

#[derive(Default)]
pub struct NodePage {
    name: Str,
}

impl NodePage {
    pub fn new(name: Str) -> Self {
        Self { name }
    }

    pub fn follow(&mut self, name: &Str, _scene: &Scene) {
        self.name = name.clone();
    }

    pub fn draw_preview(&self, canvas: &mut Canvas, area: Rect) {
        canvas.panel(area, Tone::Strong.paint(self.name.as_str()), false);
    }
}

impl Screen for NodePage {
    fn update(&mut self, _: &Input, _: &Scene) -> Reply {
        Reply::Ignored
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.draw_preview(canvas, area);
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        Vec::new()
    }
}
