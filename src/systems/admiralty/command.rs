//! `chains`, and `--target`.

use clap::{ArgMatches, Args, FromArgMatches};
use color_eyre::Result;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde_json::{Value, json};

use super::chain::Chain;
use super::marks::Role;
use super::service::GlobalService;
use super::survey::{Link, Orphan, Survey};
use super::words;
use crate::cli::{Connection, Extension, Format, Globals, Outcome, Output};
use crate::cluster::Key;
use crate::runtime::TargetOption;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Cluster")]
struct Flags {
    /// Attach an Admiralty target cluster, live or from a dump (repeatable)
    #[arg(long = "target", global = true, value_name = "NAME=CONTEXT|PATH")]
    target_clusters: Vec<TargetOption>,
}

pub struct Commands;

impl Extension for Commands {
    fn augment(&self, command: clap::Command) -> clap::Command {
        let about = "Follow Admiralty's pods into their target clusters, and list orphans";
        Flags::augment_args(command).subcommand(clap::Command::new("chains").about(about))
    }

    fn connect(&self, matches: &ArgMatches, connection: &mut Connection) -> Result<()> {
        connection.attached.extend(Flags::from_arg_matches(matches)?.target_clusters);
        Ok(())
    }

    fn run<'a>(&self, globals: &'a Globals) -> Option<LocalBoxFuture<'a, Result<Outcome>>> {
        (globals.matches.subcommand_name() == Some("chains")).then(|| chains(globals).boxed_local())
    }
}

async fn chains(globals: &Globals) -> Result<Outcome> {
    let (loaded, options) = (globals.connection.load().await?, globals.connection.options());
    let mut survey = Survey::of(&loaded.cluster, &loaded.targets, &globals.settings()?);
    if let Some(namespace) = &options.namespace {
        survey.keep_only(namespace);
    }
    if globals.output == Format::Json {
        Output::print_json(&to_json(&survey))?;
    } else {
        Output::print_document(&words::overview(&survey, &globals.contexts()), globals.output)?;
    }
    Ok(survey.standing().into())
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
        "pods": Value::from_iter(survey.chains.iter().map(pod)),
        "orphans": Value::from_iter(survey.orphans.iter().map(orphan)),
        "services": Value::from_iter(survey.services.iter().map(service)),
    })
}
