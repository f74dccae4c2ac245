//! A plan on its way to the server, with the results so far.

use std::sync::mpsc;

use futures::StreamExt;
use tokio::sync::oneshot;

use crate::audit::Relabel;
use crate::cluster::Str;
use crate::enforce::{Journals, Mode, NodeResult, Writer};
use crate::systems::telemetry::proposal::Proposal;
use crate::tui::Scene;

pub struct Execution {
    pub is_dry_run: bool,
    pub total: usize,
    pub results: Vec<NodeResult>,
    /// There once it has ended. The error is the journal's.
    pub ending: Option<Result<(), String>>,
    arrivals: mpsc::Receiver<NodeResult>,
    end: oneshot::Receiver<Result<(), String>>,
}

impl Execution {
    pub fn start(
        scene: &Scene,
        writer: Writer,
        proposal: Proposal,
        changes: Vec<Relabel>,
        is_dry_run: bool,
    ) -> Self {
        let ((sender, arrivals), total) = (mpsc::channel(), changes.len());
        let (origin, workers) = (scene.origin.clone(), scene.workers.clone());
        let run = async move {
            let mode = match is_dry_run {
                true => Mode::DryRun,
                false => proposal.mode(&Journals::of_user(), &origin.name, origin.address())?,
            };
            let pass_on = |result| sender.send(result).map_or((), |()| workers.wake());
            writer.apply(changes, &mode).map(pass_on).collect::<()>().await;
            if is_dry_run { Ok(()) } else { proposal.conclude(&writer).await }
        };
        let end = scene.workers.spawn(async { run.await.map_err(|error| error.to_string()) });
        Self { is_dry_run, total, results: Vec::new(), ending: None, arrivals, end }
    }

    pub fn refresh(&mut self) {
        if let Ok(ending) = self.end.try_recv() {
            self.ending = Some(ending);
        }
        self.results.extend(self.arrivals.try_iter());
    }

    pub fn result_on(&self, node: &Str) -> Option<&NodeResult> {
        self.results.iter().find(|result| result.node == *node)
    }
}
