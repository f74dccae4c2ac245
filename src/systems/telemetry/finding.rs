//! A pod's policy as part of its answer: how it ranks the nodes, and what is amiss in it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::policy::{Ranked, Selection, StrategyKind, select};
use super::wording;
use crate::answer::{Extension, Finding, Inquiry, Ranking};
use crate::cluster::Str;
use crate::diagnose::{Explanation, Placement};
use crate::fit::Settings;
use crate::words::list;

const NODES_NAMED: usize = 3;

pub struct Finder;

struct Selected {
    selection: Selection,
    placement: Arc<Placement>,
}

impl Extension for Finder {
    fn finding(&self, _: Inquiry, explanation: &Explanation) -> Option<Arc<dyn Finding>> {
        let selection = select(explanation.fit().cluster(), &explanation.pod).ok();
        let selection = selection.filter(|selection| *selection != Selection::default())?;
        Some(Arc::new(Selected { selection, placement: explanation.placement.clone() }))
    }
}

impl Selected {
    /// `None` unless the policy ranks some node.
    fn ranked(&self) -> Option<Vec<Ranked>> {
        let (strategy, fit) =
            (self.selection.policy.as_ref()?.strategy(StrategyKind::ScheduleOnMetric)?, &self.placement.fit);
        Some(strategy.rank(fit.cluster(), fit.fitting())).filter(|ranked| !ranked.is_empty())
    }

    fn name(&self, ranked: &Ranked) -> &Str {
        self.placement.fit.cluster().nodes()[ranked.node].name()
    }
}

impl Finding for Selected {
    fn system(&self) -> &'static str {
        "Telemetry"
    }

    fn warnings(&self) -> Vec<String> {
        self.selection.warnings.iter().map(wording::warning).collect()
    }

    fn ranking(&self) -> Option<Ranking> {
        let all = self.ranked()?;
        let each =
            all.iter().map(|ranked| format!("{} ({})", self.name(ranked), wording::value(ranked.value)));
        let cell = |ranked: &Ranked| {
            (ranked.node, format!("{:>2} for {}", ranked.score, wording::value(ranked.value)))
        };
        Some(Ranking {
            title: self.system(),
            sentence: format!("Its telemetry policy ranks them: {}.", list(each, NODES_NAMED)),
            cells: all.iter().map(cell).collect(),
        })
    }

    fn json(&self, _: &Settings) -> Vec<(&'static str, Value)> {
        let entry = |ranked: &Ranked| json!({ "node": self.name(ranked), "value": ranked.value.map(|value| value.to_string()) });
        Vec::from_iter(self.ranked().map(|all| ("telemetryRanking", all.iter().map(entry).collect())))
    }
}
