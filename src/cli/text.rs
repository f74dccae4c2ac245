//! An explanation as plain text.

use textwrap::core::display_width;

use super::{Output, chains};
use crate::words::remedy::{AdviceText, FixText};
use crate::words::{Report, count};

/// A longer step gets a line to itself, so that the table stays within 80 columns.
const WIDEST_STEP: usize = 44;

pub fn write(out: &mut Output, report: &Report) {
    out.line(&report.title);
    out.paragraph("  ", &report.cause);
    report.more.iter().for_each(|sentence| out.paragraph("  ", sentence));
    section(out, "Warnings", &report.warnings);
    // The chain itself comes first, and what it is made of comes last.
    let drawn = report.chain.iter().position(|line| line.text.is_empty()).unwrap_or(report.chain.len());
    let (chain, particulars) = report.chain.split_at(drawn);
    if !chain.is_empty() {
        out.blank();
        chains::write(out, chain);
    }
    steps(out, report);
    if !report.best.is_empty() {
        heading(out, "Best nodes, by the scheduler's score");
        out.table("  ", report.best.iter().cloned());
        if report.more_fitting > 0 {
            out.line(format!("  and {}", count(report.more_fitting, "other")));
        }
        report.telemetry.iter().for_each(|ranking| out.paragraph("  ", ranking));
    }
    section(out, "Preemption", &report.preemption);
    let (before, after) = report.remedies.advice_around_fixes();
    advice(out, "Do this first", before);
    fixes(out, "Fixes, each tried on a copy of the cluster", &report.remedies.fixes);
    advice(out, "Advice", after);
    fixes(out, "Last resorts: they work, but may do harm", &report.remedies.last_resorts);
    section(out, "The scheduler last wrote", report.scheduler_said.as_slice());
    chains::write(out, particulars);
}

fn heading(out: &mut Output, text: &str) {
    out.blank();
    out.line(text);
}

fn section(out: &mut Output, title: &str, sentences: &[String]) {
    if !sentences.is_empty() {
        heading(out, title);
    }
    let bullet = if sentences.len() > 1 { "  - " } else { "  " };
    sentences.iter().for_each(|sentence| out.paragraph(bullet, sentence));
}

fn steps(out: &mut Output, report: &Report) {
    let fits_column = |text: &str| display_width(text) <= WIDEST_STEP;
    let texts = report.steps.iter().map(|step| step.text.as_str()).filter(|text| fits_column(text));
    let title = report.steps_heading();
    let wide = texts.chain(["all nodes", &title]).map(display_width).max().unwrap_or(0);
    let from = report.steps.iter().map(|step| display_width(&step.origin)).max().unwrap_or(0).max(4);
    let row = |text: &str, origin: &str, left: &str| {
        format!(
            "  {text}{}  {origin:from$}  {left:>13}",
            " ".repeat(wide.saturating_sub(display_width(text)))
        )
    };
    heading(out, &format!("{:1$}  {2:from$}     Nodes left", title, wide + 2, "From"));
    out.line(row("all nodes", "", &report.total.to_string()));
    for step in &report.steps {
        if !fits_column(&step.text) {
            out.paragraph("  ", &step.text);
        }
        out.line(row(if fits_column(&step.text) { &step.text } else { "" }, &step.origin, &step.left));
    }
    for step in report.steps.iter().rev().filter(|step| !step.misses.is_empty()) {
        heading(out, &format!("{}: {}", step.text, count(step.affected, "node")));
        let wide =
            step.misses.iter().map(|[nodes, _]| display_width(nodes)).max().unwrap_or(0).min(WIDEST_STEP);
        for [nodes, why] in &step.misses {
            out.paragraph(&format!("  {nodes:wide$}  "), why);
        }
    }
}

fn advice(out: &mut Output, title: &str, advice: &[AdviceText]) {
    if !advice.is_empty() {
        heading(out, title);
    }
    for AdviceText { text, command } in advice {
        out.paragraph("  - ", text);
        command.iter().for_each(|command| out.line(format!("    {command}")));
    }
}

fn fixes(out: &mut Output, title: &str, fixes: &[FixText]) {
    if !fixes.is_empty() {
        heading(out, title);
    }
    for (fix, number) in fixes.iter().zip(1..) {
        out.paragraph(&format!("  {number}. "), &fix.headline());
        fix.notes.iter().for_each(|note| out.paragraph("     ", note));
        out.line(format!("     {}", fix.command));
    }
}
