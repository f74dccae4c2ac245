//! What can be done now about a risk. Nothing here acts on a node or a pod that only the scenario has broken.

use serde_json::{Value, json};

use super::action::Action;
use super::edit::Edit;
use super::edited::EditedObject;
use super::fix::Fix;
use super::measure::Measure;
use super::remedies::{Remedies, Trouble};
use super::side_effects::managed;
use super::suggestions::Suggestions;
use crate::cluster::{CPU, Cluster, HOSTNAME_LABEL, Key, Kind, Object, Str, ZONE_LABEL, pods_of};
use crate::diagnose::Explanation;
use crate::fit::Settings;
use crate::merge::Blueprint;
use crate::simulate::{
    Change, Forecast, Hold, Holdup, NewNode, Outcome, Peril, Pick, Risk, Risks, Scenario, Twin, least,
};

const MOST_FIXES_PLAYED: usize = 3;
const MOST_PLACES_PLAYED: usize = 8;
const MOST_NEW_NODES: usize = 20;
/// Beyond this, one more play of a zone's loss takes seconds.
const MOST_NODES_FOR_ZONE_PROOFS: usize = 500;

#[derive(Clone, Debug)]
pub enum Precaution {
    /// With whether the twin has seen the risk go.
    Fix(Box<Fix>, bool),
    /// The twin has seen the risk go with these.
    AddNodes {
        like: Str,
        count: usize,
    },
    /// A dead node holds its pod until somebody steps in.
    BeReady,
    /// This claim cannot follow its pod.
    Replicate(Str),
    NarrowBudget(Key),
    /// The budget is spent on pods that are not ready.
    RestorePods,
    GiveOwner,
    None,
}

struct Case<'a> {
    risks: &'a Risks,
    risk: &'a Risk,
    start: Twin<'a>,
}

impl Precaution {
    /// Unless it `is_thorough`, it neither searches nor proves.
    pub fn against(risk: &Risk, risks: &Risks, settings: &Settings, is_thorough: bool) -> Self {
        let case = Case { risks, risk, start: risks.twin(settings) };
        let is_slow = matches!(risk.scenario, Scenario::LoseZone(_))
            && case.cluster().nodes().len() > MOST_NODES_FOR_ZONE_PROOFS;
        let plays = is_thorough && !is_slow;
        let usual = case.usual_fix().and_then(|fix| match plays {
            true => case.is_averted_by(&fix).then(|| Self::Fix(fix.into(), true)),
            false => Some(Self::Fix(fix.into(), false)),
        });
        let is_for_people = matches!(risk.outcome.holdup, Some(Holdup::DeadNode(_) | Holdup::NoController));
        let searched = || {
            (plays && risk.peril == Peril::Short && !is_for_people)
                .then(|| case.search().or_else(|| case.new_nodes()))?
        };
        usual.or_else(searched).unwrap_or_else(|| case.advice())
    }
}

impl Case<'_> {
    fn cluster(&self) -> &Cluster {
        self.start.cluster()
    }

    fn usual_fix(&self) -> Option<Fix> {
        let object = self.cluster().object(self.risk.outcome.kind, &self.risk.outcome.key);
        match (&self.risk.peril, &self.risk.scenario) {
            (Peril::Held(budgets), _) => {
                let budget = budgets.first().filter(|budget| {
                    budget.hold == Hold::Shut
                        && budget.tally.uncountable.is_none()
                        && budget.tally.desired >= budget.tally.expected
                })?;
                patch(
                    Measure::AllowOneEviction(budget.key.name.clone()),
                    self.cluster().object(Kind::PodDisruptionBudget, &budget.key)?,
                    |draft| {
                        draft
                            .set("/spec/minAvailable", Value::Null)
                            .and_then(|()| draft.set("/spec/maxUnavailable", 1))
                    },
                )
            }
            (Peril::AllInOnePlace, scenario) => {
                let key = if matches!(scenario, Scenario::LoseZone(_)) { ZONE_LABEL } else { HOSTNAME_LABEL };
                let (object, workload) = object.zip(object?.workload())?;
                let has_one = workload
                    .template()
                    .spec
                    .topology_spread_constraints
                    .iter()
                    .any(|spread| spread.topology_key == key);
                let mut spread = json!({ "maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": workload.spec.selector.as_ref().filter(|_| !has_one)? });
                if object.kind() == Kind::Deployment {
                    // Or the old pods would count while it rolls.
                    spread["matchLabelKeys"] = json!(["pod-template-hash"]);
                }
                patch(Measure::Spread(key.into()), object, |draft| {
                    draft.push(&draft.spec("topologySpreadConstraints"), spread)
                })
            }
            (_, Scenario::Update) => {
                let deployment = object.filter(|object| {
                    object.kind() == Kind::Deployment
                        && object.workload().is_some_and(|workload| workload.rolling_limits().1 == 0)
                })?;
                patch(Measure::OneUnavailable, deployment, |draft| {
                    draft.set("/spec/strategy/rollingUpdate/maxUnavailable", 1)
                })
            }
            _ => None,
        }
    }

    /// Among the fixes for the pod that the scenario strands, one that can be made beforehand.
    fn search(&self) -> Option<Precaution> {
        let (settings, outcome) = (self.start.settings(), &self.risk.outcome);
        let end = self.risks.ending(self.risk, settings);
        let explanation = match &outcome.holdup {
            Some(Holdup::NoNode(pod)) => Explanation::of_pod(&end, settings, pod, &[]),
            _ => Explanation::of_draft(
                settings,
                Blueprint::of(end.object(outcome.kind, &outcome.key)?)?.next_pod(&end),
                &[],
            ),
        };
        let trouble = Trouble {
            cluster: &end,
            settled: None,
            lack: None,
            is_finding: true,

            suggestions: &Suggestions::default(),
        };
        let keeps_nodes = self.risk.scenario.lost().is_none();
        let can_be_made = |action: &Action| match action {
            Action::Patch(target, _) => !matches!(target.kind, Kind::Pod | Kind::Node),
            Action::Uncordon(_) | Action::Label { .. } | Action::Untaint { .. } => keeps_nodes,
            _ => false,
        };
        let fixes = Remedies::of(&explanation, settings, trouble).fixes.into_iter().filter_map(|mut fix| {
            // The stranded pod does not exist yet.
            fix.actions.retain(|action| !matches!(action, Action::DeletePods(_)));
            fix.effects.retain(|effect| effect.is_risk());
            // A rule that cannot survive the loss has to give way, but no request does.
            let takes_from_pods =
                fix.edits.iter().any(|edit| matches!(edit, Edit::Lower { .. } | Edit::Move { .. }));
            let is_gentle = fix.cures() && !fix.is_drastic() && !takes_from_pods;
            (is_gentle && !fix.actions.is_empty() && fix.actions.iter().all(can_be_made))
                .then_some(Fix { drafts: Vec::new(), ..fix })
        });
        fixes
            .take(MOST_FIXES_PLAYED)
            .find(|fix| self.is_averted_by(fix))
            .map(|fix| Precaution::Fix(fix.into(), true))
    }

    /// Like one that the workload runs on, outside the zone that is lost if there is such a one.
    fn new_nodes(&self) -> Option<Precaution> {
        let (cluster, outcome) = (self.cluster(), &self.risk.outcome);
        matches!(outcome.holdup, Some(Holdup::NoNode(_))).then_some(())?;
        let pods = pods_of(cluster, outcome.kind, &outcome.key);
        let used = pods.iter().find_map(|pod| cluster.nodes().find(pod.node.as_ref()?))?;
        let is_spared = |zone: Option<&Str>| !matches!(&self.risk.scenario, Scenario::LoseZone(lost) if zone == Some(lost));
        let alike = cluster.nodes().iter().filter(|host| {
            host.node.pool() == used.node.pool()
                && host.node.spec.taints == used.node.spec.taints
                && host.allocatable.get(CPU) >= used.allocatable.get(CPU)
        });
        let like = if is_spared(used.node.zone()) {
            used
        } else {
            alike.filter(|host| is_spared(host.node.zone())).min_by_key(|host| host.name())?
        };
        let pattern = NewNode::like(cluster, like);
        // As the command that shows it plays it, where the pods that wait already take room too.
        let is_shown = |count: usize| {
            let changes =
                [self.risk.change(), Change::AddNodes { like: Pick::Node(like.name().clone()), count }];
            Forecast::of(cluster, self.start.settings(), &changes).is_ok_and(|forecast| {
                let its = |other: &&Outcome| (other.kind, &other.key) == (outcome.kind, &outcome.key);
                !forecast.workloads.iter().filter(its).any(Outcome::is_finding)
            })
        };
        let helps = |count: usize| {
            let add = |twin: &mut Twin| {
                twin.add_nodes(&pattern, like.name(), count);
                Some(())
            };
            count > 0 && self.is_averted_after(1, add) && is_shown(count)
        };
        let most = (outcome.health.missing() + cluster.waiting_pods().len()).clamp(1, MOST_NEW_NODES);
        helps(most).then(|| Precaution::AddNodes { like: like.name().clone(), count: least(most, helps) })
    }

    fn advice(&self) -> Precaution {
        match (&self.risk.peril, &self.risk.outcome.holdup) {
            (Peril::Held(budgets), _) => match budgets.first() {
                Some(budget) if budget.hold == Hold::Overlaps || budget.tally.uncountable.is_some() => {
                    Precaution::NarrowBudget(budget.key.clone())
                }
                Some(budget) if budget.tally.healthy < budget.tally.expected => Precaution::RestorePods,
                _ => Precaution::None,
            },
            (_, Some(Holdup::NoController)) => Precaution::GiveOwner,
            (_, Some(Holdup::DeadNode(pod) | Holdup::NoNode(pod)))
                if matches!(self.risk.scenario, Scenario::LoseZone(_))
                    && let Some(claim) = pod.claim_names().next() =>
            {
                Precaution::Replicate(claim)
            }
            (_, Some(Holdup::DeadNode(_) | Holdup::VolumeInUse(_)))
                if self.risk.scenario.lost().is_some() =>
            {
                Precaution::BeReady
            }
            (_, Some(Holdup::NoNode(pod))) if self.risk.scenario.lost().is_some() => {
                pod.claim_names().next().map_or(Precaution::None, Precaution::Replicate)
            }
            _ => Precaution::None,
        }
    }

    fn is_averted_by(&self, fix: &Fix) -> bool {
        self.is_averted_after(MOST_PLACES_PLAYED, |twin| fix.make(twin, None))
    }

    fn is_averted_after(&self, places: usize, change: impl Fn(&mut Twin) -> Option<()>) -> bool {
        // A spread that is only preferred shows in the scores.
        let mut twin = Twin::as_it_is(self.cluster(), self.start.settings());
        change(&mut twin).is_some_and(|()| {
            twin.settle();
            !twin.outcomes().any(|outcome| outcome.is_finding())
                && Risks::is_averted(self.risk, &twin, places)
        })
    }
}

fn patch(
    measure: Measure,
    object: &Object,
    edit: impl FnOnce(&mut EditedObject) -> Option<()>,
) -> Option<Fix> {
    let mut draft = EditedObject::new(object);
    edit(&mut draft)?;
    Some(Fix {
        harm: measure.harm(),
        measure: Some(measure),
        actions: vec![Action::Patch(draft.target.clone(), draft.patch.clone())],
        effects: Vec::from_iter(managed(&draft, None)),
        drafts: vec![draft],
        ..Fix::default()
    })
}
