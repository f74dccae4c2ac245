//! Whether a node will come, as part of a pod's answer.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::words;
use crate::answer::{Autoscaler, Extension, Finding, Hurdle, Inquiry, PoolVerdict, Prospect, ScaleUp};
use crate::cluster::{Cluster, Kind, Object, Pod, pods_of, workload_of};
use crate::diagnose::{Cause, Explanation, Standing};
use crate::document::Document;
use crate::fit::Settings;
use crate::remedy::{Precedence, Suggestions};
use crate::simulate::is_for_autoscalers;
use crate::words::scaling;

pub const NAME: &str = "Pools";

pub struct Finder;

pub struct Scaling {
    pub cluster: Cluster,
    pub pod: Arc<Pod>,
    /// The manifest or workload that the pod would be made from, if it does not exist.
    source: Option<Object>,
    /// Those that are there, the most hopeful first. There is at least one.
    pub answers: Vec<(&'static dyn Autoscaler, ScaleUp)>,
    /// The pod is tied to one node, or something stops it before any is looked at, so no new one would help.
    is_beside_the_point: bool,
    /// Each pool is set aside for other pods, so what ails the pod on other nodes comes first.
    is_an_aside: bool,
    counts_on_pools: bool,
}

impl Extension for Finder {
    fn finding(&self, inquiry: Inquiry, explanation: &Explanation) -> Option<Arc<dyn Finding>> {
        Some(Arc::new(Scaling::of(explanation, inquiry.settings)?))
    }

    fn is_about_nodes(&self) -> bool {
        true
    }

    fn goes_by_shape(&self) -> bool {
        true
    }
}

impl Scaling {
    pub fn of(explanation: &Explanation, settings: &Settings) -> Option<Self> {
        let (fit, pod) = (explanation.fit(), &explanation.pod);
        let fits_nowhere =
            fit.fits_somewhere().map_or_else(|| explanation.scheduler_said().is_some(), |fits| !fits);
        let is_daemon = pod.is_waiting() && pod.is_tied_to_node() && explanation.draft.is_none();
        if explanation.cause != Cause::Placement
            || !fits_nowhere
            || !(is_for_autoscalers(pod) || is_daemon)
            || !explanation.placement.question.switched.is_empty()
        {
            return None;
        }
        let of_daemon =
            || ScaleUp::outright(Prospect::Never, "no autoscaler makes one for a DaemonSet's pod".into());
        let each = crate::installed::autoscalers().filter_map(|found| match is_daemon {
            true => found.is_present(fit.cluster()).then(|| (found, of_daemon())),
            false => Some((found, found.scale_up(fit.cluster(), settings, pod)?)),
        });
        let answers =
            each.sorted_by_key(|(_, answer)| (answer.prospect, awaited(answer).is_none())).collect_vec();
        (!answers.is_empty()).then(|| Self {
            cluster: fit.cluster().clone(),
            pod: pod.clone(),
            source: explanation.draft.as_ref().map(|draft| draft.source.clone()),
            is_beside_the_point: is_daemon || !fit.pre_filter_failures().is_empty(),
            is_an_aside: all_fail(&answers, Hurdle::Taints)
                && (all_fail(&answers, Hurdle::Labels) || has_nodes_of_its_own(explanation)),
            counts_on_pools: settings.makes_nodes,
            answers,
        })
    }

    pub fn best(&self) -> &ScaleUp {
        &self.answers[0].1
    }

    fn sentence(&self) -> Option<String> {
        let is_told = !self.is_beside_the_point && (self.counts_on_pools || self.source.is_none());
        is_told.then(|| scaling::scale_up(&self.cluster, self.best()))
    }

    /// How many pods of its workload have no node.
    fn missing(&self) -> usize {
        let (kind, key) = self
            .source
            .as_ref()
            .map_or_else(|| workload_of(&self.cluster, &self.pod), |source| (source.kind(), source.key()));
        let (waiting, placed): (Vec<_>, Vec<_>) =
            pods_of(&self.cluster, kind, &key).into_iter().partition(|pod| pod.is_waiting());
        let workload =
            self.source.as_ref().or_else(|| self.cluster.object(kind, &key)).and_then(Object::workload);
        workload
            .map_or(0, |workload| workload.wanted().saturating_sub(placed.len()))
            .max(waiting.len())
            .max(1)
    }
}

fn all_fail(answers: &[(&dyn Autoscaler, ScaleUp)], hurdle: Hurdle) -> bool {
    let fails = |pool: &PoolVerdict| pool.failures.iter().any(|(failed, _)| *failed == hurdle);
    answers.iter().all(|(_, answer)| !answer.pools.is_empty() && answer.pools.iter().all(fails))
}

/// Whether some node has its labels and only taints that it tolerates, or is down.
fn has_nodes_of_its_own(explanation: &Explanation) -> bool {
    let spec = explanation.pod.spec();
    explanation.fit().cluster().nodes().iter().any(|host| {
        spec.selects(&host.node)
            && (host.node.is_down()
                || host.node.spec.unschedulable
                || spec.untolerated(&host.node).next().is_none())
    })
}

/// The pool that a pod waits for: one that it is meant for, whether or not that can serve it.
pub fn awaited(answer: &ScaleUp) -> Option<&PoolVerdict> {
    answer
        .pools
        .get(answer.nearest?)
        .filter(|pool| pool.failures.iter().all(|(hurdle, _)| *hurdle > Hurdle::Taints))
}

impl Finding for Scaling {
    fn system(&self) -> &'static str {
        NAME
    }

    /// For a lone pod in a manifest, of which the twin plays nothing.
    fn standing(&self) -> Option<Standing> {
        self.source.as_ref().filter(|source| {
            source.kind() == Kind::Pod && self.counts_on_pools && !self.is_beside_the_point
        })?;
        match self.best().prospect {
            Prospect::Coming | Prospect::Possible => Some(Standing::Well),
            Prospect::Unknown => Some(Standing::Unknown),
            Prospect::Stalled | Prospect::Never => None,
        }
    }

    fn lead(&self) -> Option<String> {
        self.sentence().filter(|_| !self.is_an_aside)
    }

    fn aside(&self) -> Option<String> {
        self.sentence().filter(|_| self.is_an_aside)
    }

    fn brief(&self) -> Option<String> {
        let pool = &awaited(self.best())?.short_name;
        self.tag().map(|_| match self.best().prospect {
            Prospect::Coming => format!("a node of {pool} is coming"),
            Prospect::Stalled => format!("new node of {pool} stalls"),
            _ => format!("{pool} is at its limit"),
        })
    }

    fn tag(&self) -> Option<&'static str> {
        let is_full = |pool: &PoolVerdict| pool.failures.iter().all(|(hurdle, _)| *hurdle == Hurdle::Limits);
        match self.best().prospect {
            _ if self.is_beside_the_point || self.source.is_some() => None,
            Prospect::Coming => Some("node due"),
            Prospect::Stalled => Some("stalled"),
            Prospect::Never if awaited(self.best()).is_some_and(is_full) => Some("pool full"),
            _ => None,
        }
    }

    fn suggestions(&self, settings: &Settings) -> Suggestions {
        let (mut all, pods) = (Suggestions::default(), self.missing());
        let asked = self.answers.iter().filter(|(_, answer)| {
            !self.is_beside_the_point
                && self.counts_on_pools
                && (answer.prospect == self.best().prospect || self.best().prospect > Prospect::Possible)
        });
        for (autoscaler, _) in asked {
            let more = autoscaler.suggestions(&self.cluster, settings, &self.pod, pods);
            all.proposals.extend(more.proposals);
            all.edits.extend(more.edits);
            all.steps.extend(more.steps);
            all.stand_alone |= more.stand_alone;
        }
        match self.best().prospect {
            // There is nothing to wait for yet.
            Prospect::Coming | Prospect::Possible | Prospect::Unknown if self.source.is_some() => {
                for step in all
                    .steps
                    .iter_mut()
                    .filter(|step| step.text.starts_with("Wait") && step.precedence == Precedence::First)
                {
                    step.text = format!("Apply it as it is. Then w{}", &step.text[1..]);
                }
            }
            Prospect::Possible if scaling::objection(&self.cluster, self.best()).is_some() => {
                all.stand_alone = false
            }
            _ => {}
        }
        all
    }

    fn overview(&self, _: &[String]) -> Document {
        let mut document = Document::default();
        for (autoscaler, answer) in self.answers.iter().filter(|_| !self.is_beside_the_point) {
            document.append(words::steps(&self.cluster, autoscaler.name(), answer));
        }
        document
    }

    fn json(&self, _: &Settings) -> Vec<(&'static str, Value)> {
        let ((autoscaler, best), pools) =
            (&self.answers[0], || self.answers.iter().flat_map(|(_, answer)| &answer.pools));
        let suits = |pool: &&PoolVerdict| pool.prospect <= Prospect::Stalled;
        let each = pools().map(|pool| {
            let reasons = pool.failures.iter().map(|(hurdle, why)| json!({ "step": hurdle, "why": why }));
            json!({ "name": pool.name, "state": pool.prospect, "reasons": reasons.collect_vec(), "remark": Some(&pool.remark).filter(|text| !text.is_empty()) })
        });
        let fields = json!({
            "state": best.prospect,
            "pools": pools().filter(suits).map(|pool| &pool.name).collect_vec(),
            "pool": best.nearest.and_then(|place| best.pools.get(place)).filter(suits).map(|pool| &pool.name),
            "autoscaler": autoscaler.name(),
            "summary": scaling::scale_up(&self.cluster, best),
            "byPool": each.collect_vec(),
            "assumed": best.assumptions,
            "events": scaling::evidence(&self.cluster, &best.evidence),
        });
        vec![("autoscaling", fields)]
    }
}
