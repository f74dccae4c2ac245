//! A pod's way across clusters under Admiralty: from the proxy that stands in for it, through a
//! chaperon in each target, to the candidate or delegate there.

use std::sync::Arc;

use super::api::PodChaperon;
use super::leg::{Leg, Stage, Walk, attached_as, has_lost_chaperon, routes};
use super::marks::{self, Role};
use super::note::Note;
use super::original::{Chooser, DelegateLabel, Original, split_labels};
use super::service::GlobalService;
use crate::answer::{Answer, AttachedCluster};
use crate::cluster::api::{Namespace, Service};
use crate::cluster::{Key, Kind, Pod, Str};
use crate::diagnose::{Explanation, Standing};
use crate::fit::Settings;
use crate::merge::{Constraint, Merged, Origin, Question, Sourced};

#[derive(Clone)]
pub struct Chain {
    pub pod: Arc<Pod>,
    pub role: Role,
    /// Of a proxy, all its targets taken together. Other pods stand on their own.
    pub standing: Option<Standing>,
    /// Of a proxy: the constraints that choose its virtual node.
    pub choosing_cluster: Vec<(Constraint, Chooser)>,
    /// Of a proxy: the constraints of the pod as it was written.
    pub original: Vec<Sourced>,
    /// Of a proxy: one for each target that serves its namespace, the most telling first.
    pub legs: Vec<Leg>,
    pub services: Vec<GlobalService>,
    /// Of a candidate or delegate.
    pub chaperon: Option<Arc<PodChaperon>>,
    /// Of a candidate or delegate.
    pub labels: Vec<DelegateLabel>,
    pub notes: Vec<Note>,
}

impl Chain {
    /// `None` for a pod that has nothing to do with Admiralty.
    pub fn of(explanation: &Explanation, attached: &[AttachedCluster], settings: &Settings) -> Option<Self> {
        let (pod, cluster) = (&explanation.pod, explanation.fit().cluster());
        let mut chain = Self {
            pod: pod.clone(),
            role: Role::of(pod).filter(|role| *role == Role::Elected || explanation.draft.is_none())?,
            standing: None,
            choosing_cluster: Vec::new(),
            original: Vec::new(),
            legs: Vec::new(),
            services: Vec::new(),
            chaperon: None,
            labels: Vec::new(),
            notes: Vec::new(),
        };
        match chain.role {
            Role::Proxy => chain.follow(explanation, attached, settings),
            Role::Elected => {
                let namespace = cluster.get::<Namespace>(&Key::global(pod.namespace().clone()));
                let is_enabled =
                    namespace.map(|namespace| namespace.metadata.labels.has(marks::WEBHOOK_LABEL, "enabled"));
                if explanation.draft.is_some() && is_enabled != Some(false) {
                    chain.standing = Some(Standing::Unknown);
                    chain.notes.push(Note::WillBeProxied);
                } else {
                    chain.notes.push(Note::NeverProxied(is_enabled));
                }
            }
            Role::Candidate | Role::Delegate => {
                chain.chaperon = cluster.get(&pod.key()).cloned();
                chain.labels = split_labels(pod.labels(), None);
                chain.notes.extend(has_lost_chaperon(cluster, pod).then_some(Note::ChaperonGone));
            }
        }
        Some(chain)
    }

    fn follow(&mut self, explanation: &Explanation, attached: &[AttachedCluster], settings: &Settings) {
        let (proxy, fit) = (&*explanation.pod, explanation.fit());
        let (source, original) = (fit.cluster(), Original::of(proxy));
        let routes = routes(source);

        let mut walk = Walk { proxy, fit, original: &original, settings, notes: original.notes.clone() };
        let serving =
            routes.iter().filter(|(key, _)| key.namespace.is_empty() || key.namespace == *proxy.namespace());
        self.legs = serving
            .map(|(key, route)| Leg {
                // A dump has no context. Under its name a command fails, rather than change the source.
                context: attached_as(key, attached).map(|it| it.context.as_ref().unwrap_or(&it.name).clone()),
                ..walk.leg(key.clone(), route, route.cluster(key, source, attached))
            })
            .collect();
        self.legs.sort_by_key(|leg| std::cmp::Reverse(leg.rank()));
        let open = self.legs.iter().filter(|leg| leg.stage != Stage::NotChosen).map(Leg::standing);
        let is_blind = proxy.node.is_some() || source.coverage_gap(Kind::Node, None).is_some();
        let without_legs = if is_blind { Standing::Unknown } else { Standing::Stuck };
        // One target is enough to run in, and one is enough to hold up a deletion.
        self.standing =
            Some(if proxy.is_terminating() { open.min() } else { open.max() }.unwrap_or(without_legs));
        self.notes = walk.notes;
        let is_known = |name: &Str| routes.keys().any(|key| key.name == *name || key.to_string() == *name);
        self.notes.extend(
            attached
                .iter()
                .map(|target| target.name.clone())
                .filter(|name| !is_known(name))
                .map(Note::UnknownTarget),
        );

        let chooser = |constraint: &Constraint| match constraint {
            Constraint::NodeLabel { key, .. } if key == marks::PROVIDER_LABEL => Chooser::Default,
            _ => original.chooser,
        };
        let choosing = fit
            .merged()
            .constraints
            .iter()
            .filter(|sourced| sourced.origin == Origin::Pod && is_placement_rule(sourced));
        self.choosing_cluster =
            choosing.map(|sourced| (sourced.constraint.clone(), chooser(&sourced.constraint))).collect();

        let Some(written) = original.pod else { return };
        let selects = |global: &GlobalService| {
            global.original_selector.as_ref().is_some_and(|selector| written.labels().includes(selector))
        };
        self.services = source
            .in_namespace::<Service>(proxy.namespace())
            .filter_map(GlobalService::of)
            .filter(selects)
            .collect();
        let question = Question { origin: marks::SOURCE_POD, ..Question::new(written) };
        let merged = Merged::new(source, &question, &fit.profile().defaults);
        let is_written =
            |sourced: &Sourced| sourced.origin == marks::SOURCE_POD && !sourced.constraint.is_implicit();
        self.original = merged.constraints.into_iter().filter(is_written).collect();
    }

    /// The answer that tells why a proxy does not run, where that lies in a target.
    pub fn in_target(&self) -> Option<(&Leg, &Answer)> {
        let leg = self.legs.first().filter(|leg| leg.stage != Stage::NoVirtualNodeFits)?;
        Some((leg, leg.answer.as_ref()?))
    }
}

/// Whether it comes from one of the four fields that Admiralty rewrites.
fn is_placement_rule(sourced: &Sourced) -> bool {
    use Constraint::*;
    !sourced.constraint.is_hard()
        || matches!(
            sourced.constraint,
            NodeLabel { .. } | NodeTerms(_) | Spread(_) | Affinity(_) | AntiAffinity(_)
        )
}
