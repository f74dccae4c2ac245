//! Admiralty's chain across clusters, as lines to draw.

use itertools::Itertools;

use super::{cause, meaning, stage};
use crate::cluster::{Labels, Str};
use crate::diagnose::Standing;
use crate::document::{Document, Line, Tone};
use crate::systems::admiralty::api::PodChaperon;
use crate::systems::admiralty::chain::Chain;
use crate::systems::admiralty::leg::{Leg, Stage};
use crate::systems::admiralty::marks::{
    IS_ALLOWED, IS_RESERVED, PARENT_CLUSTER, PARENT_NAME, PREFIX, PROXY_CONSTRAINTS, Role, SOURCE_MANIFEST,
};
use crate::systems::admiralty::original::{Chooser, DelegateLabel, LabelForm};
use crate::systems::admiralty::service::GlobalService;
use crate::words;

pub(super) fn verdict(standing: Standing, text: String) -> Line {
    Tone::of_verdict(standing.is_well()).line(text)
}

/// `contexts` are the kubeconfig's, to suggest one for a target that is not attached.
pub fn drawing(chain: &Chain, contexts: &[String]) -> Document {
    let mut page = Document::default();
    page.heading("Across clusters");
    match chain.role {
        Role::Proxy => draw_proxy(&mut page, chain, contexts),
        Role::Candidate | Role::Delegate => draw_delegate(&mut page, chain),
        Role::Elected => {
            page.branch("source  ", format!("{}, with no proxy", chain.pod.key()));
        }
    }
    page
}

/// What the chain is made of.
pub fn particulars(chain: &Chain) -> Document {
    let mut page = Document::default();
    let origin = |chooser: &Chooser| match chooser {
        Chooser::Default => "Admiralty's default",
        Chooser::Annotation => "from the constraints annotation",
        Chooser::Spec => "from the pod's spec",
    };
    let choosing = chain
        .choosing_cluster
        .iter()
        .map(|(constraint, chooser)| format!("{} ({})", words::constraint(constraint), origin(chooser)));
    page.heading("Constraints that choose the virtual node").entries(choosing);
    let original = chain
        .original
        .iter()
        .map(|sourced| format!("{} (from the source manifest)", words::constraint(&sourced.constraint)));
    page.heading("Constraints of the original pod").entries(original);

    let told = chain.legs.first().filter(|leg| leg.chaperon.is_some());
    let labels = told.map_or(&chain.labels, |leg| &leg.labels);
    page.heading("Labels in the target, prefixed").entries(labels.iter().filter_map(prefixed_label));
    let kept = labels.iter().filter(|label| label.form == LabelForm::Original);
    page.heading("Labels in the target, as written")
        .entries(kept.map(|label| format!("{}={}", label.key, label.value)));
    page.heading("Global services").entries(chain.services.iter().map(global_service));

    let own_labels =
        chain.pod.labels().iter().filter(|(key, _)| chain.labels.iter().all(|label| label.key != **key));
    page.heading("Admiralty's labels and annotations on the pod")
        .entries(marks(own_labels.chain(chain.pod.annotations().iter())));
    if let Some(chaperon) = told.and_then(|leg| leg.chaperon.as_ref()).or(chain.chaperon.as_ref()) {
        let is_new = |(key, _): &(&Str, &Str)| {
            labels.iter().all(|label| label.key != **key)
                && !chain.pod.labels().contains(key)
                && !chain.pod.annotations().contains(key)
        };
        let all = chaperon.metadata.labels.iter().chain(chaperon.metadata.annotations.iter());
        page.heading("Those on its chaperon").entries(marks(all.filter(is_new)));
    }
    page
}

fn draw_proxy(page: &mut Document, chain: &Chain, contexts: &[String]) {
    page.branch("source  ", format!("{}, as written", chain.pod.key()));
    let binding = chain
        .pod
        .node
        .as_ref()
        .map_or("waits for a virtual node".to_owned(), |node| format!("bound to {node}"));
    page.branch("└ proxy  ", format!("stands in for it here, {binding}"));
    if chain.legs.is_empty() {
        page.branch(
            "  ",
            verdict(chain.standing.unwrap_or(Standing::Unknown), cause(chain).unwrap_or_default()),
        );
    }
    for (index, leg) in chain.legs.iter().enumerate() {
        let (branch, trunk) = if index + 1 < chain.legs.len() { ('├', "  │ ") } else { ('└', "    ") };
        page.branch(format!("  {branch} target  "), leg.target.name.as_str());
        let indent = draw_leg(page, leg, trunk);
        let line = match leg.stage {
            Stage::NotChosen => stage::sentence(chain, leg).into(),
            // The pod's cause is the sentence of its first leg.
            _ if index == 0 => verdict(leg.standing(), stage::in_brief(&leg.stage)),
            _ => verdict(leg.standing(), stage::sentence(chain, leg)),
        };
        page.branch(&indent, line);
        if leg.stage == Stage::NotAttached {
            page.branch(format!("{indent}  "), how_to_attach(&leg.target.name, contexts));
        }
    }
}

/// Gives the indent under the last link.
fn draw_leg(page: &mut Document, leg: &Leg, trunk: &str) -> String {
    let Some(chaperon) = &leg.chaperon else { return trunk.to_owned() };
    page.branch(format!("{trunk}└ chaperon  "), chaperon_state(chaperon));
    let Some(pod) = &leg.pod else { return format!("{trunk}  ") };
    match &pod.node {
        Some(node) => {
            page.branch(format!("{trunk}  └ delegate  "), format!("{} on {node}", pod.status().phase))
        }
        None => page.branch(format!("{trunk}  └ candidate  "), "without a node"),
    };
    format!("{trunk}    ")
}

fn chaperon_state(chaperon: &PodChaperon) -> String {
    let flags = &chaperon.metadata.annotations;
    let state = match (flags.contains(IS_RESERVED), flags.contains(IS_ALLOWED)) {
        (true, true) => "reserved and allowed",
        (true, false) => "reserved, not allowed",
        (false, true) => "allowed",
        (false, false) => "not reserved",
    };
    format!("{}, {state}", chaperon.metadata.name)
}

fn draw_delegate(page: &mut Document, chain: &Chain) {
    let pod = &chain.pod;
    let parent = pod.annotations().get(PARENT_NAME).map_or("of an unknown name", Str::as_str);
    let cluster = pod.labels().get(PARENT_CLUSTER).filter(|name| !name.is_empty());
    let cluster = cluster.map_or("the source cluster".to_owned(), |name| format!("cluster {name}"));
    page.branch("proxy  ", format!("{parent}, in {cluster}"));
    page.branch("└ chaperon  ", chain.chaperon.as_deref().map_or("not found".to_owned(), chaperon_state));
    let role = if chain.role == Role::Delegate { "delegate" } else { "candidate" };
    page.branch(format!("  └ {role}  "), "this pod");
}

pub(super) fn how_to_attach(target: &str, contexts: &[String]) -> String {
    let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let matching = contexts.iter().filter(|context| plain(context).contains(&plain(target)));
    let flag = |context: &String| {
        format!("--target {}", shlex::try_quote(&format!("{target}={context}")).unwrap_or_default())
    };
    match matching.sorted_by_key(|context| context.len()).take(3).map(flag).join(" or ") {
        flags if flags.is_empty() => {
            format!("Attach it with --target {target}=CONTEXT, or a dump of it with --target {target}=PATH")
        }
        flags => format!("Attach it; by its name, try {flags}"),
    }
}

fn prefixed_label(label: &DelegateLabel) -> Option<String> {
    let LabelForm::Prefixed(original) = &label.form else { return None };
    let was = original.as_ref().map(|key| format!(" (was {key})")).unwrap_or_default();
    Some(format!("{}={}{was}", label.key, label.value))
}

fn marks<'a>(entries: impl Iterator<Item = (&'a Str, &'a Str)>) -> impl Iterator<Item = String> {
    entries.filter_map(|(key, value)| {
        // A manifest is long, and may hold env values.
        let is_shown = !value.is_empty() && ![SOURCE_MANIFEST, PROXY_CONSTRAINTS].contains(&key.as_str());
        let value_shown = if is_shown { format!("={value}") } else { String::new() };
        Some(format!("{}{value_shown}: {}", key.trim_start_matches(PREFIX), meaning(key, value)?))
    })
}

fn pairs(labels: &Labels) -> String {
    labels.pairs().join(",")
}

pub(super) fn global_service(global: &GlobalService) -> String {
    let original =
        global.original_selector.as_ref().map_or("an unreadable original-selector".to_owned(), pairs);
    let copy = if global.is_copy { ", a copy from the source cluster," } else { "" };
    format!(
        "{}{copy} selected {original}; now it selects delegates by {}",
        global.service.key(),
        pairs(&global.service.spec.selector)
    )
}
