//! An answer's cause and warnings, with what outside systems add to its explanation's.

use itertools::Itertools;

use super::{health, warning};
use crate::answer::{Answer, Finding};
use crate::diagnose::{Lack, Standing};
use crate::fit::Settings;

pub fn cause(answer: &Answer) -> String {
    if let Some(refusal) = answer.refusal() {
        return super::cause::workload_refusal(refusal);
    }
    if let Some(end) = &answer.at_the_end {
        return format!("Its first pod fits, but a later one finds no node. {}", cause(end));
    }
    // Of a workload that something else holds, or nothing, the explanation is of a pod that nobody waits for.
    let is_awaited = answer
        .checkup
        .as_ref()
        .is_none_or(|checkup| matches!(checkup.lack, Some(Lack::Pod(_) | Lack::Unmade)));
    let told = |part: fn(&dyn Finding) -> Option<String>| {
        answer.findings.iter().filter(move |_| is_awaited).filter_map(move |finding| part(finding.as_ref()))
    };
    let of_explanation = || {
        told(|finding| finding.lead())
            .chain([own_cause(answer)])
            .chain(told(|finding| finding.aside()))
            .join(" ")
    };
    answer.findings.iter().find_map(|finding| finding.cause()).unwrap_or_else(of_explanation)
}

fn own_cause(answer: &Answer) -> String {
    let is_suspended = answer
        .explanation
        .draft
        .as_ref()
        .and_then(|draft| draft.source.workload())
        .is_some_and(|workload| workload.spec.suspend)
        && !answer.findings.iter().any(|finding| finding.resumes());
    match (&answer.checkup, &answer.outlook) {
        (Some(checkup), _) => health::cause_of_workload(answer, checkup),
        (None, Some(outlook)) if answer.is_whole() && answer.explanation.standing() != Standing::Well => {
            format!("Once it is applied, it ends up at {} ready.", outlook.outcome.health)
        }
        _ if is_suspended => format!(
            "It is suspended, and starts nothing. Once it is resumed: {}",
            super::cause(&answer.explanation)
        ),
        _ => super::cause(&answer.explanation),
    }
}

/// The cause in a few words, for a list.
pub fn brief(answer: &Answer) -> String {
    let of_systems = answer.findings.iter().find_map(|finding| finding.brief().or_else(|| finding.cause()));
    let of_lack = || health::brief_of_lack(answer.checkup.as_ref()?.lack.as_ref()?);
    of_systems.or_else(of_lack).unwrap_or_else(|| super::cause::brief(&answer.explanation))
}

/// The cause in a word.
pub fn tag(answer: &Answer) -> &str {
    answer
        .findings
        .iter()
        .find_map(|finding| finding.tag())
        .or_else(|| health::tag_of_lack(answer.checkup.as_ref()?.lack.as_ref()?))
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
