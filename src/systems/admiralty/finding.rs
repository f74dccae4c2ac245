//! A chain as part of a pod's answer.

use std::sync::Arc;

use serde_json::{Value, json};

use super::chain::Chain;
use super::leg::Leg;
use super::marks::Role;
use super::{survey, words};
use crate::answer::{Answer, Extension, Finding, Inquiry};
use crate::cli::json::Full;
use crate::cluster::{Kind, Pod, Str};
use crate::diagnose::{Explanation, Standing};
use crate::document::Document;
use crate::fit::Settings;
use crate::remedy::{Fix, NextStep, Remedies};
use crate::words::remedy::RemediesText;

pub const NAME: &str = "Admiralty";

pub struct Follower;

impl Extension for Follower {
    fn finding(&self, inquiry: Inquiry, explanation: &Explanation) -> Option<Arc<dyn Finding>> {
        Some(Arc::new(Chain::of(explanation, inquiry.attached?, inquiry.settings)?))
    }

    fn suspects(&self, inquiry: Inquiry) -> Vec<Arc<Pod>> {
        survey::without_running_delegate(inquiry.cluster, inquiry.attached.unwrap_or_default())
    }
}

impl Finding for Chain {
    fn system(&self) -> &'static str {
        NAME
    }

    fn standing(&self) -> Option<Standing> {
        self.standing
    }

    fn cause(&self) -> Option<String> {
        words::cause(self)
    }

    fn brief(&self) -> Option<String> {
        let (cluster, _) = self.elsewhere()?;
        Some(format!("stuck in {cluster}"))
    }

    fn tag(&self) -> Option<&'static str> {
        self.is_stand_in().then_some("remote")
    }

    fn warnings(&self) -> Vec<String> {
        self.notes.iter().map(words::note).collect()
    }

    fn remedies(&self, settings: &Settings) -> Option<Remedies> {
        let (leg, there) =
            self.in_target().filter(|(_, there)| there.explanation.fit().fits_somewhere() == Some(false))?;
        let mut remedies = Remedies { context: leg.context.clone(), ..there.remedies(settings) };
        // Admiralty would make the candidate again as it was, so its spec must change at the source.
        let edits_candidate =
            |fix: &mut Fix| fix.changes.iter().any(|change| change.kind == Kind::Pod && !change.delete);
        remedies.last_resorts.retain_mut(|fix| !edits_candidate(fix));
        let fixes = remedies.fixes.extract_if(.., edits_candidate).collect();
        let at_source = RemediesText::new(&Remedies { fixes, ..Remedies::default() }, &[]).fixes;
        let advice = at_source.iter().map(|fix| words::change_at_source(leg, &fix.headline()));
        remedies.next_steps.extend(advice.map(|text| NextStep::System(text.into())));
        Some(remedies)
    }

    fn is_stand_in(&self) -> bool {
        self.role == Role::Proxy
    }

    fn elsewhere(&self) -> Option<(&Str, &Answer)> {
        self.in_target().map(|(leg, there)| (&leg.target.name, there))
    }

    fn overview(&self, contexts: &[String]) -> Document {
        words::drawing(self, contexts)
    }

    fn particulars(&self) -> Document {
        words::particulars(self)
    }

    fn json(&self, settings: &Settings) -> Vec<(&'static str, Value)> {
        let target = |leg: &Leg| {
            let explanation =
                leg.answer.as_ref().map(|there| Full::new(there, settings, RemediesText::default()));
            json!({ "name": leg.target.name, "stage": words::stage_name(&leg.stage), "explanation": explanation })
        };
        vec![("targets", self.legs.iter().map(target).collect())]
    }
}
