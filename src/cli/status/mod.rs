//! `status`: every workload that is not whole, in one cluster or in several, once or as it changes.

mod lookout;
mod watch;

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};
use futures::StreamExt;
use futures::future::try_join_all;
use futures::stream::FuturesUnordered;
use itertools::Itertools;

use super::{Format, Globals, Outcome, Output};
use crate::document::{Document, Tone};
use crate::runtime::{self, Options};
use lookout::{Look, Lookout};

#[derive(Debug, clap::Args)]
#[group(id = "status")]
pub struct Flags {
    /// Keep running, and print a line whenever a workload's health or cause changes
    #[arg(long, short = 'w')]
    watch: bool,

    /// Look at every context of the kubeconfig
    #[arg(long)]
    all_contexts: bool,
}

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    let (options, settings) = (globals.connection.options(), globals.settings()?);
    let contexts = match flags.all_contexts {
        true => runtime::contexts(&options)?,
        false => globals.connection.contexts.iter().cloned().unique().collect(),
    };
    let lookout = |options: Options, context| Lookout {
        settings: settings.clone(),
        shell: globals.connection.shell_for(&options),
        options,
        context,
        format: globals.output,
    };
    let lookouts = if flags.all_contexts || contexts.len() > 1 {
        ensure!(options.source_flags().is_empty(), "a snapshot is one cluster, and has no contexts");
        ensure!(!contexts.is_empty(), "the kubeconfig has no context");
        contexts.into_iter().map(|name| lookout(options.with_context(&name), Some(name))).collect()
    } else {
        vec![lookout(options, None)]
    };
    match &lookouts[..] {
        _ if flags.watch && !globals.connection.options().source_flags().is_empty() => {
            bail!("--watch needs a live cluster; leave it out for a snapshot")
        }
        _ if flags.watch => tokio::select! {
            result = try_join_all(lookouts.iter().map(watch::keep_watching)) => result.map(|_| Outcome::Well),
            signal = tokio::signal::ctrl_c() => Ok(signal.map(|()| Outcome::Well)?),
        },
        [only @ Lookout { context: None, .. }] => {
            let Look { outcome, rows, document } = only.look(&globals.connection.load().await?);
            match globals.output {
                Format::Json => Output::print_json(&rows)?,
                format => Output::print_document(&document, format)?,
            }
            Ok(outcome)
        }
        _ => several(lookouts, globals.output).await,
    }
}

/// Each cluster's text is printed as soon as it has answered. One that fails counts as no answer.
async fn several(lookouts: Vec<Lookout>, format: Format) -> Result<Outcome> {
    let look = |lookout: Lookout| async move {
        let (name, loaded) =
            (lookout.context.clone().unwrap_or_default(), runtime::load(&lookout.options).await);
        let work = move || {
            let mut loaded = loaded?;
            loaded.cluster.assume_release(lookout.settings.release);
            loaded.origin.warnings.iter().for_each(|warning| lookout.warn(warning));
            Ok::<_, color_eyre::Report>(lookout.look(&loaded))
        };
        (name, tokio::task::spawn_blocking(work).await)
    };
    let mut looks: FuturesUnordered<_> = lookouts.into_iter().map(look).collect();
    let (mut outcomes, mut rows) = (Vec::new(), Vec::new());
    while let Some((context, look)) = looks.next().await {
        let mut document = Document::default();
        document.title(format!("Context {context}"));
        match look? {
            Ok(look) => {
                outcomes.push(look.outcome);
                rows.extend(look.rows);
                document.append(look.document);
            }
            Err(error) => {
                outcomes.push(Outcome::NoAnswer);
                match format {
                    Format::Json => Output::warn(format!("{context}: {error}")),
                    _ => _ = document.paragraph(Tone::Unknown.line(format!("No answer: {error}"))),
                }
            }
        }
        if format != Format::Json {
            Output::print_document(&document, format)?;
            if !looks.is_empty() {
                Output::print_blank_line()?;
            }
        }
    }
    if format == Format::Json {
        rows.sort_by(|a, b| a.context.cmp(&b.context));
        Output::print_json(&rows)?;
    }
    Ok(Outcome::worst(outcomes))
}
