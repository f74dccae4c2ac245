//! Fixes and advice in words.

mod command;
mod diff;
mod fix;
mod measure;
mod next_steps;
mod notes;
mod precaution;
mod summary;

use itertools::chain;
use serde::{Serialize, Serializer};

pub use command::{Shell, kubectl, operand};
pub use fix::FixText;
pub use precaution::precaution;

use super::text::capitalised;
use crate::cluster::Kind;
use crate::remedy::{Fix, NextStep, ObjectRef, Remedies, SystemStep};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RemediesText {
    /// `None` where nothing is wrong.
    pub first: Option<FirstText>,
    pub fixes: Vec<FixText>,
    pub advice: Vec<AdviceText>,
    pub last_resorts: Vec<FixText>,
    /// How much of the advice is to be read before the fixes.
    leading: usize,
}

/// The one thing to do first, be it a fix or advice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct FirstText {
    pub summary: String,
    pub command: String,
    /// Whether the twin has seen it cure.
    pub proven: bool,
    pub risks: Vec<String>,
    /// The summary with its outcome.
    #[serde(skip)]
    pub headline: String,
    #[serde(skip)]
    pub notes: Vec<String>,
    #[serde(skip)]
    pub diff: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdviceText {
    pub text: String,
    pub command: Option<String>,
}

/// One string.
impl Serialize for AdviceText {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match &self.command {
            Some(command) => to.collect_str(&format_args!("{} Run: {command}", self.text)),
            None => to.serialize_str(&self.text),
        }
    }
}

/// A measure opens no nodes in the sense of `opens`, so it stands apart from the fixes of the pod.
impl Serialize for RemediesText {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (measures, fixes): (Vec<_>, Vec<_>) = self.fixes.iter().partition(|fix| fix.is_measure);
        let fields = serde_json::json!({
            "first": self.first,
            "fixes": fixes,
            "measures": measures,
            "advice": self.advice,
            "lastResorts": self.last_resorts,
            "leadsWithAdvice": self.leading > 0,
        });
        fields.serialize(to)
    }
}

impl RemediesText {
    /// `flags` take kubectl to the cluster.
    pub fn new(remedies: &Remedies, flags: &[String]) -> Self {
        let elsewhere = remedies.context.as_ref().map(|context| {
            // The other flags override the main context's own cluster and user.
            let kept =
                flags.iter().filter(|flag| flag.starts_with("--kubeconfig=") || flag.starts_with("--as"));
            kept.cloned().chain([format!("--context={context}")]).collect::<Vec<_>>()
        });
        let flags = elsewhere.as_deref().unwrap_or(flags);
        let worded = |fixes: &[Fix]| fixes.iter().map(|fix| FixText::new(fix, flags)).collect::<Vec<_>>();
        let (early, late): (Vec<_>, Vec<_>) =
            remedies.next_steps.iter().partition(|step| remedies.leads_with(step));
        // What only holds while there is no cure is left out beside one.
        let late = late.into_iter().filter(|step| !step.gives_way_to_a_cure());
        let steps = chain(early.iter().copied(), late).map(|step| next_steps::worded(step, flags));
        let advice =
            remedies.advice.iter().map(|entry| AdviceText { text: notes::advice(entry), command: None });
        let (mut advice, fixes): (Vec<_>, _) = (steps.chain(advice).collect(), worded(&remedies.fixes));
        let describe = remedies.to_describe.as_ref().map(|object| describe(object, flags));
        if advice.is_empty() && fixes.is_empty() && describe.is_some() {
            let text = match remedies.awaits_next_try {
                true => {
                    "The scheduler should place it on its next try. If it does not, read what the cluster says of it."
                }
                false => "podfit has found no small change that helps. Read what the cluster says of it.",
            };
            advice.push(AdviceText { text: text.into(), command: None });
        }
        let leading =
            if remedies.leads_with_advice() && early.is_empty() { advice.len() } else { early.len() };
        let first = match advice.first_mut().filter(|_| leading > 0) {
            Some(AdviceText { text, command }) => {
                *command = command.take().or(describe);
                command.clone().map(|command| FirstText {
                    summary: text.clone(),
                    headline: text.clone(),
                    command,
                    ..FirstText::default()
                })
            }
            None => fixes.first().map(FixText::as_first),
        };
        Self { first, fixes, advice, last_resorts: worded(&remedies.last_resorts), leading }
    }

    /// The advice to show before the fixes, and that to show after them.
    pub fn advice_around_fixes(&self) -> (&[AdviceText], &[AdviceText]) {
        self.advice.split_at(self.leading)
    }

    /// The fixes and the advice, without the first thing to do.
    pub fn after_the_first(&self) -> (&[FixText], &[AdviceText]) {
        match (&self.first, self.leading) {
            (None, _) => (&self.fixes, &self.advice),
            (Some(_), 0) => (&self.fixes[1..], &self.advice),
            (Some(_), _) => (&self.fixes, &self.advice[1..]),
        }
    }
}

/// `flags` take kubectl to the cluster.
pub fn system_step(step: &SystemStep, flags: &[String]) -> AdviceText {
    next_steps::worded(&NextStep::System(step.clone()), flags)
}

/// The nodes stand in for an object that does not exist yet.
fn describe(ObjectRef { kind, key }: &ObjectRef, flags: &[String]) -> String {
    match kind {
        Kind::Node => command::kubectl(flags, "", &["get", "nodes", "-o", "wide"]),
        _ => command::kubectl(
            flags,
            &key.namespace,
            &["describe", &command::resource(*kind), &command::operand(&key.name)],
        ),
    }
}
