//! `explain`, and the printing of whole explanations.

use std::time::Instant;

use color_eyre::Result;
use serde::{Serialize, Serializer};

use super::subject::{self, Subject};
use super::{Format, Globals, Outcome, Output, chains, json, text};
use crate::advice::{Explanation, Standing};
use crate::cluster::Cluster;
use crate::cluster::owner_of;
use crate::fit::{Fit, Settings};
use crate::simulate::capacity::Outlook;
use crate::words::{self, Report, remedy};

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
    let settings = globals.settings()?;
    let (loaded, subjects) = flags.subject.resolve(globals).await?;
    let answer = |subject: &Subject| Answer {
        explanation: explain(&loaded.cluster, &settings, subject).across(&loaded.targets, &settings),
        outlook: match subject {
            Subject::Pod(_) => None,
            Subject::Workload(own) | Subject::Manifest(own) => {
                Outlook::of(&loaded.cluster, &settings, own.source())
            }
        },
    };
    let answers: Vec<_> = subjects.iter().map(answer).collect();
    let printer = Printer::new(globals, &settings, flags.timings);
    match (&answers[..], globals.output) {
        ([one], Format::Json) if !flags.subject.is_file() => Output::print_json(&printer.json(one))?,
        _ => printer.print_all(&answers)?,
    }
    let of_replicas = answers.iter().filter_map(|answer| Some(answer.outlook.as_ref()?.standing().into()));
    Ok(Outcome::worst(of_replicas.chain([outcome(answers.iter().map(|answer| &answer.explanation))])))
}

pub struct Answer {
    explanation: Explanation,
    /// For a workload: whether all its replicas fit, and its update can go on.
    outlook: Option<Outlook>,
}

impl From<Explanation> for Answer {
    fn from(explanation: Explanation) -> Self {
        Self { explanation, outlook: None }
    }
}

/// A workload with a pod that waits is explained by that pod, and any other by its next.
fn explain(cluster: &Cluster, settings: &Settings, subject: &Subject) -> Explanation {
    match subject {
        Subject::Pod(pod) => Explanation::of_pod(cluster, settings, pod, &[]),
        Subject::Workload(blueprint) | Subject::Manifest(blueprint) => {
            let owner = (blueprint.source().kind(), blueprint.source().key());
            let mut waiting = cluster.waiting_pods().filter(|_| matches!(subject, Subject::Workload(_)));
            match waiting.find(|pod| !pod.is_terminating() && owner_of(cluster, pod) == owner) {
                Some(pod) => Explanation::of_pod(cluster, settings, pod, &[]),
                None => Explanation::of_draft(settings, blueprint.next_pod(cluster), &[]),
            }
        }
    }
}

pub fn outcome<'a>(explanations: impl IntoIterator<Item = &'a Explanation>) -> Outcome {
    Outcome::worst(explanations.into_iter().map(|explanation| explanation.standing().into()))
}

impl From<Standing> for Outcome {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Well => Self::Well,
            Standing::Stuck => Self::FailedCheck,
            Standing::Unknown => Self::NoAnswer,
        }
    }
}

pub struct Printer<'a> {
    globals: &'a Globals,
    settings: &'a Settings,
    /// For the commands of fixes.
    context: Option<String>,
    timings: bool,
}

impl<'a> Printer<'a> {
    pub fn new(globals: &'a Globals, settings: &'a Settings, timings: bool) -> Self {
        Self { globals, settings, context: globals.connection.options().connection.context, timings }
    }

    pub fn print_all(&self, answers: &[Answer]) -> std::io::Result<()> {
        if self.globals.output == Format::Json {
            return Output::print_json(&OneByOne(self, answers));
        }
        let mut out = Output::default();
        for (index, Answer { explanation, outlook }) in answers.iter().enumerate() {
            if index > 0 {
                out.blank();
            }
            let mut report = Report::new(explanation, self.settings, self.remedies(explanation));
            if let Some(chain) = &explanation.chain {
                report.chain = words::chain::lines(chain, &chains::contexts(self.globals));
            }
            report
                .more
                .extend(outlook.iter().flat_map(|outlook| remedy::OutlookText::new(outlook).sentences));
            report.more.extend(
                self.evaluate_ms(explanation).map(|ms| format!("Evaluated on all nodes in {ms:.2} ms.")),
            );
            match self.globals.output {
                Format::Markdown => report.markdown().iter().for_each(|line| out.line(line)),
                _ => text::write(&mut out, &report),
            }
        }
        out.print()
    }

    fn json<'b>(&self, Answer { explanation, outlook }: &'b Answer) -> json::Full<'b> {
        let evaluate_ms = self.evaluate_ms(explanation);
        let mut full = json::Full::new(explanation, self.settings, self.remedies(explanation));
        full.evaluate_ms = evaluate_ms;
        full.replicas = outlook.as_ref().map(remedy::OutlookText::new);
        full
    }

    fn remedies(&self, explanation: &Explanation) -> remedy::RemediesText {
        remedy::RemediesText::new(&explanation.remedies(self.settings), self.context.as_deref())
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
