//! The steps of every write: plan, rights, confirmation, patches, results.

use std::io::{self, IsTerminal, Write};

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure, eyre};
use futures::StreamExt;

use super::plan;
use crate::audit::{Impact, Relabel};
use crate::cli::{Format, Globals, Outcome, Output};
use crate::cluster::{Cluster, Str};
use crate::enforce::{Journals, Mode, NodeResult, Writer};
use crate::runtime::{Loaded, Origin};
use crate::systems::telemetry::plan::Plan;
use crate::systems::telemetry::plan_words as words;
use crate::systems::telemetry::proposal::{NoProposal, Request};
use crate::words::{count, printable};

#[derive(Debug, clap::Args)]
pub struct Flags {
    /// Show the plan and, on a live cluster, have the server check it; write nothing
    #[arg(long)]
    dry_run: bool,

    /// Write without asking
    #[arg(short, long)]
    yes: bool,

    /// Leave this node out (repeatable, or separated by commas)
    #[arg(long, value_name = "NODE", value_delimiter = ',')]
    exclude: Vec<Str>,
}

impl Flags {
    /// A misspelt name would leave the node in.
    pub fn check(&self, cluster: &Cluster) -> Result<()> {
        match self.exclude.iter().find(|name| cluster.nodes().find(name).is_none()) {
            Some(name) => bail!("--exclude names {name}, which is not a node of this cluster"),
            None => Ok(()),
        }
    }

    pub fn excludes(&self, node: &Str) -> bool {
        self.exclude.contains(node)
    }

    pub fn narrowed(&self, plan: &Plan) -> Plan {
        plan.without(|node| self.excludes(node))
    }

    /// Shows the plan, with its effect on pods.
    pub fn present(&self, plan: &Plan, cluster: &Cluster, globals: &Globals) -> Result<()> {
        let impact = Impact::of(cluster, &globals.settings()?, &plan.changes);
        plan::show(plan, &impact, globals.output)?;
        let will_ask = !self.yes && !self.dry_run && has_terminal();
        if will_ask && globals.output != Format::Json && !io::stdout().is_terminal() {
            plan::show_aside(plan, &impact);
        }
        Ok(())
    }

    /// Fails unless the operator agrees to `action`.
    pub fn confirm(&self, action: &str, origin: &Origin) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        ensure!(
            has_terminal(),
            "nothing was written: there is no terminal to confirm on; pass --yes to write"
        );
        let question = format!("{action} in context {} ({})? [y/N] ", origin.name, origin.address());
        write!(io::stderr(), "\n{}", printable(&question))?;
        let answer =
            tokio::task::block_in_place(|| io::stdin().lines().next().transpose())?.unwrap_or_default();
        ensure!(words::is_yes(&answer), "cancelled: nothing was written");
        Ok(())
    }
}

fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub async fn run(request: &Request, loaded: &Loaded, flags: &Flags, globals: &Globals) -> Result<Outcome> {
    let (Loaded { cluster, origin, .. }, journals) = (loaded, Journals::of_user());
    let as_json = |changes: &[Relabel], results: &[NodeResult]| match globals.output {
        Format::Json => plan::print_json(changes, results, flags.dry_run),
        _ => Ok(()),
    };
    let proposal = match request.propose(cluster, &journals) {
        Err(why @ NoProposal::NothingToUndo) => {
            Output::note(words::no_proposal(&why));
            return Ok(as_json(&[], &[]).map(|()| Outcome::Well)?);
        }
        other => other.map_err(|why| eyre!(words::no_proposal(&why)))?,
    };
    flags.check(cluster)?;
    let plan = flags.narrowed(&proposal.plan);
    flags.present(&plan, cluster, globals)?;
    let results = async {
        let writer = match origin.writer() {
            Err(why) if flags.dry_run || plan.changes.is_empty() => {
                Output::note(format!("Plan only: {why}."));
                return Ok(Vec::new());
            }
            writer => writer?,
        };
        if plan.changes.is_empty() {
            return Ok(Vec::new());
        }
        writer.check_rights(plan.nodes()).await?;
        let mode = if flags.dry_run {
            Mode::DryRun
        } else {
            flags.confirm(&format!("Change labels on {}", count(plan.changes.len(), "node")), origin)?;
            proposal.mode(&journals, &origin.name, origin.address())?
        };
        Ok::<_, color_eyre::Report>(apply(&writer, &plan.changes, &mode).await)
    }
    .await;
    as_json(&plan.changes, results.as_deref().unwrap_or_default())?;
    let results = results?;
    if let (false, Ok(writer)) = (flags.dry_run, origin.writer()) {
        proposal.conclude(&writer).await.unwrap_or_else(|error| Output::warn(error.to_string()));
    }
    report(&results, flags.dry_run, globals.output)
}

/// Prints each node's result as it arrives.
pub async fn apply(writer: &Writer, changes: &[Relabel], mode: &Mode) -> Vec<NodeResult> {
    let noted = |(index, result): (usize, NodeResult)| {
        let outcome = words::result(&result, matches!(mode, Mode::DryRun));
        Output::note(format!("[{}/{}] {}: {outcome}", index + 1, changes.len(), result.node));
        result
    };
    writer.apply(changes.to_vec(), mode).enumerate().map(noted).collect().await
}

fn report(results: &[NodeResult], is_dry_run: bool, format: Format) -> Result<Outcome> {
    let tally = words::tally(results, is_dry_run);
    let failed = results.iter().filter(|result| result.error.is_some()).map(|result| &result.node);
    let failed = crate::words::list(failed, 5);
    ensure!(failed.is_empty(), "{tally} Run it again to retry {failed}.");
    match format {
        _ if results.is_empty() => {}
        Format::Json => Output::note(tally),
        Format::Text | Format::Markdown => {
            let mut out = Output::default();
            out.line("");
            out.line(tally);
            out.print()?;
        }
    }
    Ok(if results.iter().all(|result| result.skipped.is_empty()) { Outcome::Well } else { Outcome::Finding })
}
