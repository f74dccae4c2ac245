//! `risks`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use color_eyre::Result;
use rayon::prelude::*;
use serde_json::json;
use strum::VariantArray;

use super::progress::showing;
use crate::cli::{Format, Globals, Outcome, Output};
use crate::remedy::Precaution;
use crate::simulate::{Risk, RiskKind, Survey};
use crate::words::remedy::precaution;
use crate::words::simulate::risks as words;

/// In JSON, only so many get a search for their fix and a proof of it.
const MOST_IN_FULL: usize = 30;

#[derive(Debug, clap::Args)]
#[group(id = "risks")]
pub struct Flags {
    /// Look only for these kinds of risk
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',', value_parser = kinds())]
    kinds: Vec<RiskKind>,
}

fn kinds() -> impl TypedValueParser<Value = RiskKind> {
    PossibleValuesParser::new(RiskKind::VARIANTS.iter().map(<&str>::from)).try_map(|name| name.parse())
}

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    let (settings, loaded) = (globals.settings()?, globals.connection.load().await?);
    let (namespace, shell) = (globals.connection.options().namespace, globals.connection.shell());
    let (survey, kinds) =
        (Survey::default(), if flags.kinds.is_empty() { RiskKind::VARIANTS } else { &flags.kinds });
    showing(&survey.progress, "scenarios played", || {
        survey.run(&loaded.cluster, &settings, kinds, namespace.as_deref(), &|| {})
    });
    let risks = survey.risks();
    risks.empty_namespace.iter().for_each(|name| Output::warn(crate::words::no_pods_in(name)));
    let detail = |risk: &Risk, is_thorough: bool| {
        let first = precaution(&Precaution::against(risk, &risks, &settings, is_thorough), risk, &shell);
        (words::cause(risk, &risks, &settings, is_thorough), first)
    };
    if globals.output == Format::Json {
        let row = |(place, risk): (usize, &Risk)| {
            let ((cause, first), health) = (detail(risk, place < MOST_IN_FULL), risk.health());
            json!({
                "kind": risk.scenario.kind(),
                "scenario": words::scenario(risk),
                "places": risk.places,
                "subject": words::workload(risk),
                "ready": health.ready,
                "wanted": health.wanted,
                "cause": cause,
                "first": first,
            })
        };
        words::notes(&risks).iter().filter(|_| risks.standing().is_well().is_none()).for_each(Output::warn);
        Output::print_json(&risks.all.par_iter().enumerate().map(row).collect::<Vec<_>>())?;
    } else {
        Output::print_document(&words::document(&risks, &|risk| detail(risk, true)), globals.output)?;
    }
    Ok(risks.standing().into())
}
