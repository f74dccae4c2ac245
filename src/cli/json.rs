//! An explanation in JSON. Scripts rely on these fields: add to them, but never change one.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::answer::Answer;
use crate::cluster::{Host, Str};
use crate::diagnose::{Explanation, Health, Stage};
use crate::fit::Settings;
use crate::merge::Sourced;
use crate::words::simulate::OutlookText;
use crate::words::{self, remedy};

#[derive(Serialize)]
pub struct Brief {
    pod: String,
    message: Option<String>,
    cause: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Full<'a> {
    #[serde(flatten)]
    brief: Brief,
    #[serde(skip_serializing_if = "Option::is_none")]
    workload: Option<String>,
    stage: Option<Stage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    health: Option<Health>,
    node: Option<&'a Str>,
    scheduler_message: Option<&'a Str>,
    constraints: Vec<ConstraintJson>,
    /// Written node by node, so that 5,000 of them are never held at once.
    #[serde(serialize_with = "nodes")]
    nodes: &'a Explanation,
    preemption: BTreeMap<&'a Str, Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preemption_note: Option<String>,

    #[serde(flatten)]
    remedies: remedy::RemediesText,
    #[serde(flatten)]
    of_systems: BTreeMap<&'static str, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replicas: Option<OutlookText>,
    kubernetes: ReleaseJson,
    warnings: Vec<String>,
    #[serde(rename = "evaluate_ms", skip_serializing_if = "Option::is_none")]
    pub evaluate_ms: Option<f64>,
}

#[derive(Serialize)]
struct ReleaseJson {
    version: String,
    source: &'static str,
}

#[derive(Serialize)]
struct ConstraintJson {
    kind: &'static str,
    text: String,
    origin: String,
    /// False for a class's constraint under a scheduler that ignores classes.
    active: bool,
}

#[derive(Serialize)]
struct NodeJson<'a> {
    name: &'a str,
    fits: Option<bool>,
    reasons: Vec<ReasonJson>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    scores: BTreeMap<&'static str, i64>,
}

#[derive(Serialize)]
struct ReasonJson {
    check: &'static str,
    /// The scheduler's words, or `unknown`.
    message: Cow<'static, str>,
    detail: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unknown: bool,
}

impl Brief {
    pub fn new(answer: &Answer) -> Self {
        let explanation = &answer.explanation;
        Self {
            pod: explanation.pod.key().to_string(),
            message: explanation.placement.message().cloned(),
            cause: words::answer::cause(answer),
        }
    }
}

impl<'a> Full<'a> {
    pub fn new(answer: &'a Answer, settings: &Settings, remedies: remedy::RemediesText) -> Self {
        let explanation = &answer.explanation;
        let (placement, fit) = (&explanation.placement, explanation.fit());
        let name = |node| fit.cluster().nodes()[node].name();
        let evictions = placement.preemption().into_iter().flatten().flatten();

        let constraints = fit.merged().constraints.iter().filter(|sourced| !sourced.constraint.is_implicit());
        let notes = answer.findings.iter().flat_map(|finding| finding.warnings());
        Self {
            of_systems: answer.findings.iter().flat_map(|finding| finding.json(settings)).collect(),
            brief: Brief::new(answer),
            stage: answer.stage(),
            health: answer
                .checkup
                .as_ref()
                .map(|checkup| checkup.health)
                .or_else(|| Some(answer.outlook.as_ref()?.outcome.health)),
            workload: answer
                .checkup
                .as_ref()
                .map(|checkup| (checkup.kind, checkup.key.clone()))
                .or_else(|| explanation.workload())
                .map(|(kind, key)| format!("{kind}/{}", key.name)),
            node: explanation.pod.node.as_ref(),
            scheduler_message: explanation.scheduler_said().map(|said| &said.message),
            constraints: constraints.map(ConstraintJson::new).collect(),
            nodes: explanation,
            preemption: evictions
                .map(|planned| {
                    (name(planned.node), planned.victims.iter().map(|pod| pod.key().to_string()).collect())
                })
                .collect(),
            preemption_note: placement
                .preemption()
                .and_then(|preemption| preemption.as_ref().err())
                .map(|why| words::preemption_failure(fit, why)),

            remedies,
            warnings: explanation.warnings(settings).iter().map(words::warning).chain(notes).collect(),
            replicas: answer.outlook.as_ref().map(|outlook| OutlookText::new(outlook, settings, None)),
            kubernetes: ReleaseJson {
                version: fit.cluster().release().to_string(),
                source: words::release_source(fit.cluster().release_source()),
            },
            evaluate_ms: None,
        }
    }
}

impl ConstraintJson {
    fn new(sourced: &Sourced) -> Self {
        let kind = words::constraint_kind(&sourced.constraint);
        Self { kind, text: words::sourced(sourced), origin: sourced.origin.to_string(), active: sourced.on }
    }
}

fn nodes<S: Serializer>(explanation: &&Explanation, to: S) -> Result<S::Ok, S::Error> {
    let nodes = explanation.fit().cluster().nodes();
    to.collect_seq(nodes.sorted(nodes.all()).into_iter().map(|host| node(explanation, host)))
}

fn node<'a>(explanation: &Explanation, host: &'a Host) -> NodeJson<'a> {
    let fit = explanation.fit();
    let failed_checks = if fit.fitting().contains(host.id) { Vec::new() } else { fit.failed_checks(host.id) };
    let reasons = failed_checks.iter().map(|failure| ReasonJson {
        check: fit.check_name(failure),
        message: fit.scheduler_words(host.id, failure).unwrap_or("unknown".into()),
        detail: words::reason(&failure.reason),
        unknown: failure.status.is_none(),
    });
    let scores = explanation.placement.scores().of(host.id).map(|(plugin, score)| (plugin.name(), score));
    NodeJson {
        name: host.name(),
        fits: fit.fits(host.id),
        reasons: reasons.collect(),
        scores: scores.collect(),
    }
}
