//! `chains`, and a chain as `explain` prints it.

use color_eyre::Result;
use serde_json::{Value, json};

use super::{Format, Globals, Outcome, Output};
use crate::advice::chain::{Chain, GlobalService, Link, Orphan, Role, Survey};
use crate::cluster::Key;
use crate::runtime;
use crate::words::chain::{self as words, Line};

pub async fn run(globals: &Globals) -> Result<Outcome> {
    let (loaded, options) = (globals.connection.load().await?, globals.connection.options());
    let mut survey = Survey::of(&loaded.cluster, &loaded.targets, &globals.settings()?);
    if let Some(namespace) = &options.namespace {
        survey.keep_only(namespace);
    }
    if globals.output == Format::Json {
        Output::print_json(&to_json(&survey))?;
    } else {
        let mut output = Output::default();
        write(&mut output, &words::overview(&survey, &contexts(globals)));
        output.print()?;
    }
    Ok(survey.standing().into())
}

/// To suggest one for a target. A dump is read without a kubeconfig too.
pub(super) fn contexts(globals: &Globals) -> Vec<String> {
    runtime::contexts(&globals.connection.options()).unwrap_or_default()
}

pub(super) fn write(output: &mut Output, lines: &[Line]) {
    lines.iter().for_each(|line| output.paragraph(&line.lead, &line.text));
}

fn to_json(survey: &Survey) -> Value {
    let target = |(key, link): &(Key, Link)| {
        let state = match link {
            Link::Attached { .. } => "attached",
            Link::Unreachable(_) => "unreachable",
            Link::NotAttached => "not-attached",
        };
        json!({ "name": key.name, "namespace": key.namespace, "state": state })
    };
    let pod = |chain: &Chain| {
        let legs = chain
            .legs
            .iter()
            .map(|leg| json!({ "name": leg.target.name, "stage": words::stage_name(&leg.stage) }));
        json!({
            "pod": chain.pod.key().to_string(),
            "role": if chain.role == Role::Proxy { "proxy" } else { "elected" },
            "cause": words::cause(chain),
            "targets": Value::from_iter(legs),
            "warnings": Value::from_iter(chain.notes.iter().map(words::note)),
        })
    };
    let orphan = |orphan: &Orphan| json!({ "target": orphan.target, "kind": orphan.kind, "name": orphan.key.to_string(), "parent": orphan.parent });
    let service = |global: &GlobalService| json!({ "name": global.service.key().to_string(), "selector": global.service.spec.selector, "originalSelector": global.original_selector });
    json!({
        "targets": Value::from_iter(survey.targets.iter().map(target)),
        "pods": Value::from_iter(survey.chains.iter().map(|chain| pod(chain))),
        "orphans": Value::from_iter(survey.orphans.iter().map(orphan)),
        "services": Value::from_iter(survey.services.iter().map(service)),
    })
}
