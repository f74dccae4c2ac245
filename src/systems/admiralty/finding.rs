//! A chain as part of a pod's answer.

use std::sync::Arc;

use serde_json::{Value, json};

use super::chain::Chain;
use super::leg::Leg;
use super::marks::Role;
use super::{survey, words};
use crate::answer::{Answer, Extension, Finding, Inquiry};
use crate::cli::json::Full;
use crate::cluster::{Pod, Str};
use crate::diagnose::{Explanation, Standing};
use crate::document::Document;
use crate::fit::Settings;
use crate::remedy::NextStep;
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

    fn tag(&self) -> Option<&'static str> {
        self.is_stand_in().then_some("remote")
    }

    fn group(&self) -> Option<&'static str> {
        Some(words::stage_name(&self.legs.first()?.stage))
    }

    fn warnings(&self) -> Vec<String> {
        self.notes.iter().map(words::note).collect()
    }

    fn next_steps(&self) -> Vec<NextStep> {
        let stuck =
            self.in_target().filter(|(_, there)| there.explanation.fit().fits_somewhere() == Some(false));
        Vec::from_iter(stuck.map(|(leg, _)| NextStep::System(words::ask_the_target(leg))))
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
