//! One of the ways to look at a pod, below its cause.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::analysis::{Analysis, PodOnNode};
use crate::tui::widgets::Canvas;
use crate::tui::{Action, Input, Reply, Scene};

pub trait Section {
    fn refresh(&mut self, scene: &Scene, analysis: &Arc<Analysis>);

    fn update(&mut self, input: &Input) -> Reply;

    fn draw(&self, canvas: &mut Canvas, area: Rect, analysis: &Analysis);

    fn hints(&self) -> Vec<(Action, &'static str)>;

    fn query(&mut self) -> Option<&mut String> {
        None
    }

    /// The selected node.
    fn spot(&self) -> Option<&PodOnNode> {
        None
    }
}
