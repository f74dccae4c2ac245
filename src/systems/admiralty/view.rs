//! In the dashboard: one pod's way across clusters, and the survey of all of them.

use super::finding::NAME;
use super::survey::Survey;
use super::words;
use crate::tui::views::Reader;
use crate::tui::widgets::lines;
use crate::tui::{Action, Binding, Extension, Reply, Scene, Scope, SystemAction};

const CHAIN: Action = Action::System(&SystemAction {
    name: "chain",
    short_forms: "chains",
    binding: Binding {
        scope: Scope::Pods,
        keys: "A",
        hint: "chain",
        help: "Follow an Admiralty pod across clusters, or survey them all",
    },
});

pub struct Views;

impl Extension for Views {
    fn actions(&self) -> &'static [Action] {
        &[CHAIN]
    }

    fn act(&self, action: Action) -> Option<Reply> {
        let write = |scene: &Scene, ()| {
            let mut survey = Survey::of(&scene.cluster, &scene.targets, &scene.settings);
            scene.namespace.iter().for_each(|namespace| survey.keep_only(namespace));
            lines(&words::overview(&survey, &scene.contexts))
        };
        (action == CHAIN).then(|| Reply::open(Reader::following(NAME, (), write).toggled_by(CHAIN)))
    }

    fn section(&self, system: &str) -> Option<Action> {
        (system == NAME).then_some(CHAIN)
    }

    fn meaning(&self, key: &str, value: &str) -> Option<String> {
        words::meaning(key, value)
    }
}
