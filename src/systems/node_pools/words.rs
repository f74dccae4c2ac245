//! Whether a node will come: step by step over the pools.

use itertools::Itertools;

use strum::VariantArray;

use crate::answer::{Hurdle, PoolVerdict, Prospect, ScaleUp};
use crate::cluster::Cluster;
use crate::document::{Align, Document, Item, Marker, Table, Tone};
use crate::words::count;
use crate::words::scaling::{as_sentence, evidence};

const POOLS_SHOWN: usize = 8;

fn step(hurdle: Hurdle) -> &'static str {
    match hurdle {
        Hurdle::Labels => "has the labels that it selects",
        Hurdle::Taints => "has only taints that it tolerates",
        Hurdle::Volumes => "can reach its volumes",
        Hurdle::Topology => "suits its spread, affinity and ports",
        Hurdle::Size => "has a node large enough",
        Hurdle::Limits => "may grow",
        Hurdle::Health => "is in working order",
    }
}

/// The funnel, and then each pool with every reason, the nearest first.
pub fn steps(cluster: &Cluster, autoscaler: &str, answer: &ScaleUp) -> Document {
    let fails = |pool: &PoolVerdict, hurdle| match hurdle {
        Hurdle::Health if pool.prospect == Prospect::Stalled => true,
        _ => pool.failures.iter().any(|(failed, _)| *failed == hurdle),
    };
    let mut left = answer.pools.iter().collect_vec();
    let all = (!left.is_empty()).then(|| ["all pools".into(), left.len().to_string()]);
    let rows = Hurdle::VARIANTS
        .iter()
        .filter(|hurdle| answer.pools.iter().any(|pool| fails(pool, **hurdle)))
        .map(|hurdle| {
            left.retain(|pool| !fails(pool, *hurdle));
            let doubt = if left.iter().any(|pool| pool.prospect == Prospect::Unknown) { "?" } else { "" };
            [step(*hurdle).into(), format!("{}{doubt}", left.len())]
        });
    let rows = all.into_iter().chain(rows).collect_vec();
    let ordered =
        answer.pools.iter().enumerate().sorted_by_key(|(place, pool)| {
            (Some(*place) != answer.nearest, pool.prospect, pool.failures.len())
        });
    let pools = ordered.take(POOLS_SHOWN).map(|(_, pool)| {
        let tone = Tone::of_verdict(
            (pool.prospect != Prospect::Unknown).then_some(pool.prospect <= Prospect::Possible),
        );
        let clauses = pool
            .failures
            .iter()
            .map(|(_, why)| why)
            .chain(Some(&pool.remark).filter(|remark| !remark.is_empty()));
        Item::new(Marker::None, tone.line(pool.short_name.as_str()))
            .above(|below| below.entries(clauses.map(|clause| as_sentence(clause))))
    });
    let more = answer
        .pools
        .len()
        .checked_sub(POOLS_SHOWN + 1)
        .map(|more| format!("and {}; -o json lists all", count(more + 1, "other pool")));
    let mut document = Document::default();
    document.heading(format!("Pools of {autoscaler}"));
    document.table(Table::new(
        [("Step", Align::Left), ("Pools left", Align::Right)],
        if rows.len() > 1 { rows } else { Vec::new() },
    ));
    document
        .list(pools)
        .paragraphs(more)
        .entries(answer.assumptions.iter().map(|text| Tone::Muted.line(text)));
    document.heading(format!("Events of {autoscaler}")).entries(evidence(cluster, &answer.evidence));
    document
}
