//! An answer's cause and warnings, with what autoscalers and outside systems add to its explanation's.

use itertools::Itertools;

use super::warning;
use crate::answer::{Answer, Scaling};
use crate::fit::Settings;

pub fn cause(answer: &Answer) -> String {
    let of_explanation =
        || answer.scaling.iter().map(scaling).chain([super::cause(&answer.explanation)]).join(" ");
    answer.findings.iter().find_map(|finding| finding.cause()).unwrap_or_else(of_explanation)
}

/// The cause in a word.
pub fn tag(answer: &Answer) -> &str {
    answer
        .findings
        .iter()
        .find_map(|finding| finding.tag())
        .unwrap_or_else(|| super::tag(&answer.explanation))
}

/// Those to show beside the cause. For a stand-in they are about the pod that it stands for.
pub fn warnings(answer: &Answer, settings: &Settings) -> Vec<String> {
    match answer.elsewhere().zip(answer.stand_in()) {
        Some(((_, there), finding)) => [warnings(there, settings), finding.warnings()].concat(),
        None => {
            let of_systems = answer.findings.iter().flat_map(|finding| finding.warnings());
            answer
                .explanation
                .warnings_beside_the_cause(settings)
                .iter()
                .map(warning)
                .chain(of_systems)
                .collect()
        }
    }
}

fn scaling(scaling: &Scaling) -> String {
    let who = if scaling.is_karpenter { "Karpenter" } else { "The autoscaler" };
    let what = if scaling.is_adding { "is adding a node for it" } else { "is not adding a node for it" };
    format!("{who} {what}: \"{}\".", scaling.message.trim().trim_end_matches('.'))
}
