//! What a proxy pod's annotations hold: the pod as it was written, and the choice of cluster.

use itertools::Itertools;
use regex::Regex;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::marks::*;
use super::note::Note;
use crate::cluster::api::{PodManifest, PodSpec};
use crate::cluster::{LabelSelector, Labels, Pod, Str};

/// Where the constraints that choose the virtual node come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chooser {
    Default,
    Annotation,
    Spec,
}

/// One label of a candidate or delegate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DelegateLabel {
    pub key: Str,
    pub value: Str,
    pub form: LabelForm,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelForm {
    /// With its key on the source pod, where that is known.
    Prefixed(Option<Str>),
    Original,
}

pub(super) struct Original {
    /// `None` where the annotation is missing or unreadable.
    pub pod: Option<Pod>,
    pub chooser: Chooser,
    pub notes: Vec<Note>,
    exempt: Option<Regex>,
    keeps_constraints: bool,
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    // The lines around the mistake may hold an env value.
    let document: Value =
        serde_saphyr::from_str(text).map_err(|error| error.without_snippet().to_string())?;
    serde_json::from_value(document).map_err(|error| error.to_string())
}

fn parse_pod(text: &str, proxy: &Pod) -> Result<Pod, String> {
    let mut manifest: PodManifest = parse(text)?;
    if manifest.spec.containers.is_empty() {
        return Err("it holds no pod with containers".to_owned());
    }
    manifest.metadata.name = proxy.name.clone();
    manifest.metadata.namespace = proxy.namespace().clone();
    Ok(manifest.into())
}

impl Original {
    pub fn of(proxy: &Pod) -> Self {
        let annotations = proxy.annotations();
        let mut notes = Vec::new();
        let mut malformed =
            |key, problem: String| notes.push(Note::Malformed { key, problem: problem.into() });

        let manifest = annotations.get(SOURCE_MANIFEST).ok_or_else(|| "it is missing".to_owned());
        let pod = manifest.and_then(|text| parse_pod(text, proxy));
        let pod = pod.map_err(|problem| malformed(SOURCE_MANIFEST, problem)).ok();
        let constraints = annotations.get(PROXY_CONSTRAINTS);
        if let Some(Err(problem)) = constraints.map(|text| parse::<Option<PodSpec>>(text)) {
            malformed(PROXY_CONSTRAINTS, problem);
        }
        let exempt = annotations.get(NO_PREFIX_PATTERN).filter(|text| !text.is_empty()).and_then(|text| {
            let last_line = |error: regex::Error| {
                error.to_string().lines().last().unwrap_or_default().replace("error: ", "")
            };
            Regex::new(text).map_err(|error| malformed(NO_PREFIX_PATTERN, last_line(error))).ok()
        });
        let from_spec = annotations.contains(CONSTRAINTS_FROM_SPEC);
        let chooser = match constraints {
            Some(_) => Chooser::Annotation,
            None if from_spec => Chooser::Spec,
            None => Chooser::Default,
        };
        let mut original = Self { pod, chooser, notes, exempt, keeps_constraints: !from_spec };
        if from_spec && chooser == Chooser::Annotation {
            original.notes.push(Note::ConstraintsLost);
        }
        original.notes.extend(original.blind_selectors());
        original
    }

    fn is_exempt(&self, key: &str, value: &str) -> bool {
        self.exempt.as_ref().is_some_and(|pattern| pattern.is_match(&format!("{key}={value}")))
    }

    fn delegate_labels(&self, labels: &Labels) -> Labels {
        let key =
            |key: &Str, value: &Str| if self.is_exempt(key, value) { key.clone() } else { prefixed(key) };
        labels.iter().map(|(source_key, value)| (key(source_key, value), value.clone())).collect()
    }

    /// The pod that a target would be sent.
    pub fn candidate(&self) -> Option<Pod> {
        Some(self.pod.as_ref()?.edited(|PodManifest { metadata, spec, .. }| {
            metadata.labels = self.delegate_labels(&metadata.labels);
            metadata.owner_references.clear();
            spec.priority = None;
            if !metadata.annotations.contains(NO_RESERVATION) {
                spec.scheduler_name = CANDIDATE_SCHEDULER.into();
            }
            let annotations = metadata.annotations.iter().filter(|(key, _)| !key.starts_with(PREFIX));
            metadata.annotations = annotations.map(|(key, value)| (key, value.clone())).collect();
            if !self.keeps_constraints {
                (spec.node_selector, spec.tolerations, spec.affinity) = Default::default();
                spec.topology_spread_constraints.clear();
            }
        }))
    }

    /// The selectors that match the pod's replicas here, and will not once their labels are prefixed.
    fn blind_selectors(&self) -> Vec<Note> {
        let Some(candidate) = self.candidate() else { return Vec::new() };
        let (spec, kept) = (candidate.spec(), self.pod.iter().map(Pod::labels));
        let terms = spec.affinity.pod_terms();
        let of_spreads = spec.topology_spread_constraints.iter().map(|spread| &spread.label_selector);
        let is_blind = |selector: &&LabelSelector| {
            kept.clone().any(|labels| selector.matches(labels)) && !selector.matches(candidate.labels())
        };
        let blind = terms.map(|term| &term.label_selector).chain(of_spreads).flatten().filter(is_blind);
        blind.unique().cloned().map(Note::BlindSelector).collect()
    }
}

/// A delegate's labels, less those that link it to its parent. `original` is the source pod.
pub(super) fn split_labels(labels: &Labels, original: Option<&Pod>) -> Vec<DelegateLabel> {
    let on_source = |key: &Str, value: &Str| {
        let mut sources = original?.labels().iter().filter(|(source_key, _)| !labels.contains(source_key));
        sources
            .find(|(source_key, own_value)| prefixed(source_key) == *key && *own_value == value)
            .map(|(source_key, _)| source_key.clone())
    };
    let kept = labels.iter().filter(|(key, _)| ![PARENT_UID, PARENT_CLUSTER].contains(&key.as_str()));
    kept.map(|(key, value)| DelegateLabel {
        key: key.clone(),
        value: value.clone(),
        form: if key.starts_with(PREFIX) {
            LabelForm::Prefixed(on_source(key, value))
        } else {
            LabelForm::Original
        },
    })
    .collect()
}
