//! What would page us next.

use itertools::{Itertools, chain};

use super::budget::budget;
use super::caveat::caveats;
use super::holdup::{holdup, in_brief};
use crate::cluster::{Key, Kind};
use crate::document::{Align, Document, Item, Marker, Table, Tone};
use crate::fit::Settings;
use crate::simulate::{Caveat, Holdup, Peril, Risk, Risks, Scenario};
use crate::words::remedy::FirstText;
use crate::words::{alternatives, count, list, subject};

const ROWS: usize = 30;
/// So many get their cause and their fix in the text.
pub const IN_FULL: usize = 5;
const NAMED: usize = 3;

pub fn workload(risk: &Risk) -> String {
    subject(risk.outcome.kind, &risk.outcome.key)
}

/// `losing zone a or b`, `its next update`
pub fn scenario(risk: &Risk) -> String {
    match (&risk.scenario, risk.places.len()) {
        (Scenario::LoseNode(node), ..=1) => format!("losing {node}"),
        (Scenario::LoseNode(_), nodes) => format!("losing any of {nodes} nodes"),
        (Scenario::LoseZone(_), _) => format!("losing {}", alternatives(risk.places.iter().sorted(), NAMED)),
        (Scenario::Drain(node), ..=1) => format!("draining {node}"),
        (Scenario::Drain(_), nodes) => format!("draining any of {nodes} nodes"),
        (Scenario::Restart, _) => "its pods being deleted".into(),
        (Scenario::Update, _) => "its next update".into(),
        (Scenario::ScaleTo(replicas), _) => format!("scaling to {replicas}"),
    }
}

/// Unless it `is_thorough`, the scenario is not played again to tell why no node fits.
pub fn cause(risk: &Risk, risks: &Risks, settings: &Settings, is_thorough: bool) -> String {
    let why = risk.outcome.holdup.iter().map(|found| match found {
        Holdup::NoNode(_) if is_thorough => holdup(found, &risks.ending(risk, settings), settings),
        _ => in_brief(found, risks.twin(settings).cluster()),
    });
    let (health, place) = (risk.outcome.health, risk.places.first().cloned().unwrap_or_default());
    let lead = match (&risk.peril, &risk.scenario) {
        (Peril::Held(budgets), _) => return budgets.iter().take(1).map(budget).collect(),
        (Peril::AllInOnePlace, scenario) => {
            let at = if matches!(scenario, Scenario::LoseZone(_)) { "in" } else { "on" };
            return format!(
                "All its {} ready pods are {at} {place}, so it would be down until they are replaced.",
                risk.outcome.before.ready
            );
        }
        (_, Scenario::LoseNode(_) | Scenario::LoseZone(_)) => {
            format!("Without {place} it would stay at {health}.")
        }
        (_, Scenario::Update) => format!(
            "Its next update would stall with {} of {} pods new.",
            risk.outcome.updated, health.wanted
        ),
        (_, Scenario::ScaleTo(replicas)) => {
            format!("Its autoscaler may ask for {replicas}, but it would get {}.", health.ready)
        }
        _ => format!("It runs, but would be at {health} if its pods were deleted."),
    };
    chain([lead], why).join(" ")
}

pub fn headline(risks: &Risks) -> String {
    let workloads = risks.all.iter().unique_by(|risk| (risk.outcome.kind, &risk.outcome.key)).count();
    match (workloads, risks.standing().is_well()) {
        (0, Some(true)) => "No risk was found.".into(),
        (0, _) => "No risk was found, but podfit could not check everything.".into(),
        _ => format!(
            "{} for {}, the worst first.",
            count(risks.all.len(), "risk"),
            count(workloads, "workload")
        ),
    }
}

/// `detail` gives a risk's cause and the first thing to do.
pub fn document(risks: &Risks, detail: &dyn Fn(&Risk) -> (String, FirstText)) -> Document {
    let mut document = Document::default();
    document.paragraph(Tone::of_verdict(risks.standing().is_well()).line(headline(risks)));
    let rows = risks.all.iter().take(ROWS).map(|risk| {
        [workload(risk), risk.health().to_string(), <&str>::from(risk.scenario.kind()).into(), scenario(risk)]
    });
    let columns =
        [("Workload", Align::Left), ("Ready", Align::Right), ("Kind", Align::Left), ("On", Align::Left)];
    let rest = risks
        .all
        .len()
        .checked_sub(ROWS + 1)
        .map(|more| format!("and {} more; narrow it with --kind or -n, or use -o json", more + 1));
    document.table(Table::new(columns, rows)).paragraphs(rest);
    for risk in risks.all.iter().unique_by(|risk| (risk.outcome.kind, &risk.outcome.key)).take(IN_FULL) {
        let (cause, first) = detail(risk);
        document.heading(workload(risk)).paragraph(cause).list([first_item(&first)]);
    }
    document.heading("Also").bullets(notes(risks));
    document
}

pub fn first_item(first: &FirstText) -> Item {
    Item::new(Marker::None, format!("First: {}", first.headline))
        .above(|below| below.entries(&first.risks).command(&first.command))
}

pub fn notes(risks: &Risks) -> Vec<String> {
    let named = |workloads: &[(Kind, Key)], text: &str| {
        (!workloads.is_empty()).then(|| {
            format!("{text}: {}.", list(workloads.iter().map(|(kind, key)| subject(*kind, key)), NAMED))
        })
    };
    let (approximated, others): (Vec<_>, Vec<_>) =
        risks.caveats.iter().cloned().partition(|caveat| *caveat == Caveat::Approximated);
    chain!(
        named(&risks.unknown, "Not known, since a check has no answer"),
        caveats(&others),
        named(&risks.ownerless, "Without an owner, so that kubectl drain refuses them without --force"),
        named(&risks.single, "With one replica, and so down for minutes when its node is lost"),
        (risks.zones == 0).then(|| "No zone's loss was played: the nodes are not in several zones.".into()),
        approximated.first().map(|_| "In a cluster of this size each pod took the next node that fits, not the one with the best score.".into()),
    )
    .collect()
}
