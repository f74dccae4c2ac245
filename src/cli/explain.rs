//! `explain`, and the printing of whole explanations.

use std::time::Instant;

use color_eyre::Result;
use serde::{Serialize, Serializer};

use super::subject::Resolved;
use super::{Format, Globals, Outcome, Output, json, node, subject};
use crate::answer::{Answer, Inquiry};
use crate::diagnose::{Explanation, Standing};
use crate::document::Document;
use crate::fit::{Fit, Settings};
use crate::words::{Report, chart_summary, remedy};

#[derive(Debug, clap::Args)]
#[group(id = "explain")]
pub struct Flags {
    #[command(flatten)]
    subject: subject::Flags,

    /// Add the time that it takes to merge, check and score the pod on all nodes
    #[arg(long)]
    timings: bool,
}

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    if let Some(name) = &flags.subject.name
        && let Some(outcome) = node::explain(name, globals).await?
    {
        return Ok(outcome);
    }
    let settings = globals.settings()?;
    let Resolved { loaded, subjects, unplayed } = flags.subject.resolve(globals).await?;
    let mut answers = Inquiry::new(&loaded.cluster, &settings, &loaded.targets).answer_in_full(&subjects);
    let unchecked = (!unplayed.is_empty()).then_some(Outcome::NoAnswer);
    let outcome = Outcome::worst(answers.iter().map(|answer| answer.standing().into()).chain(unchecked));
    let printer = Printer::new(globals, &settings, flags.timings);
    let is_chart =
        answers.iter().filter(|answer| answer.outlook.is_some()).count() > 1 || !unplayed.is_empty();
    match (&answers[..], globals.output) {
        ([one], Format::Json) if !flags.subject.is_file() => Output::print_json(&printer.json(one))?,
        (_, Format::Json) => {
            unplayed.iter().for_each(|name| Output::warn(format!("not checked: {name}")));
            printer.print_all(&answers, Document::default())?;
        }
        _ if is_chart => {
            let summary = chart_summary(&answers, &unplayed);
            answers.retain(|answer| answer.standing() != Standing::Well);
            printer.print_all(&answers, summary)?;
        }
        _ => printer.print_all(&answers, Document::default())?,
    }
    Ok(outcome)
}

pub struct Printer<'a> {
    globals: &'a Globals,
    settings: &'a Settings,
    kubectl_flags: Vec<String>,
    timings: bool,
}

impl<'a> Printer<'a> {
    pub fn new(globals: &'a Globals, settings: &'a Settings, timings: bool) -> Self {
        Self {
            globals,
            settings,
            kubectl_flags: globals.connection.options().connection.kubectl_flags(),
            timings,
        }
    }

    /// In text, after what `document` holds.
    pub fn print_all(&self, answers: &[Answer], mut document: Document) -> std::io::Result<()> {
        if self.globals.output == Format::Json {
            return Output::print_json(&OneByOne(self, answers));
        }
        let has_findings = answers.iter().any(|answer| !answer.findings.is_empty());
        let contexts = if has_findings { self.globals.contexts() } else { Vec::new() };
        for answer in answers {
            let timing = self
                .evaluate_ms(&answer.explanation)
                .map(|ms| format!("Evaluated on all nodes in {ms:.2} ms."));
            let (remedies, remarks) = (self.remedies(answer), Vec::from_iter(timing));
            document.append(
                Report { answer, settings: self.settings, remedies, contexts: &contexts, remarks }.document(),
            );
        }
        Output::print_document(&document, self.globals.output)
    }

    fn json<'b>(&self, answer: &'b Answer) -> json::Full<'b> {
        let evaluate_ms = self.evaluate_ms(&answer.explanation);
        let mut full = json::Full::new(answer, self.settings, self.remedies(answer));
        full.evaluate_ms = evaluate_ms;
        full
    }

    fn remedies(&self, answer: &Answer) -> remedy::RemediesText {
        remedy::RemediesText::new(&answer.remedies(self.settings), &self.kubectl_flags)
    }

    /// Evaluates the pod afresh, with nothing kept from its explanation.
    fn evaluate_ms(&self, explanation: &Explanation) -> Option<f64> {
        self.timings.then(|| {
            let start = Instant::now();
            let fit = Fit::new(explanation.fit().cluster(), self.settings, &explanation.placement.question);
            std::hint::black_box(fit.scores());
            start.elapsed().as_secs_f64() * 1000.0
        })
    }
}

/// An array that holds only one explanation's JSON at a time.
struct OneByOne<'a>(&'a Printer<'a>, &'a [Answer]);

impl Serialize for OneByOne<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.1.iter().map(|answer| self.0.json(answer)))
    }
}
