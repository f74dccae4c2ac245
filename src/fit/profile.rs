//! How each scheduler is set up. API objects cannot tell, so these are the shipped defaults
//! until a configuration file says otherwise.

use std::sync::Arc;

use super::Plugin::*;
use super::Plugin::{self};
use super::plugin::EnabledIn;
use crate::cluster::{CPU, DEFAULT_SCHEDULER, MEMORY, Pod, Release, Str, is_extended_resource};
use crate::installed;
use crate::merge::{COZYSTACK_SCHEDULER, DefaultSpread, Defaults, LINEAGE_KEYS, Sourced};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Strategy {
    LeastAllocated,
    MostAllocated,
    /// Points of utilisation and score, both out of 100.
    Shape(Vec<(i64, i64)>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Extender {
    pub url: Str,
    pub filters: bool,
    pub scores: bool,
    /// It is asked about the pods that request one of these, or with none about every pod.
    pub managed: Vec<Str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub name: Str,
    /// The plugins enabled at each point, in the scheduler's order. Not all have work to do there.
    pub filters: Vec<Plugin>,
    pub weights: Vec<(Plugin, i64)>,
    /// Of the extender that podfit models; `None` where it is not asked for scores.
    pub(super) extender_weight: Option<i64>,
    pub preempts: bool,
    pub defaults: Defaults,
    /// The profiles of the same scheduler process, which knows the nominated pods of them all.
    pub(super) siblings: Vec<Str>,
    /// Plugins that podfit does not model.
    pub(super) foreign_filters: Vec<Str>,
    pub(super) foreign_scores: Vec<Str>,
    pub(super) extenders: Vec<Extender>,
    pub(super) strategy: Strategy,
    pub(super) scored_resources: Vec<(Str, i64)>,
    pub(super) balanced_resources: Vec<Str>,
    pub(super) ignored_resources: Vec<Str>,
    pub(super) ignored_resource_groups: Vec<Str>,
    pub(super) hard_pod_affinity_weight: i64,
    pub(super) ignores_preferences_of_existing_pods: bool,
}

impl Profile {
    pub(super) fn stock(name: &str) -> Self {
        let mut profile = Self {
            name: name.into(),
            filters: Vec::new(),
            weights: Vec::new(),
            extender_weight: Some(1),
            preempts: true,
            defaults: Defaults {
                reads_classes: false,
                selector_keys: LINEAGE_KEYS.map(Str::new_static).into(),
                added_affinity: Default::default(),
                spread: DefaultSpread::System,
            },
            siblings: Vec::new(),
            foreign_filters: Vec::new(),
            foreign_scores: Vec::new(),
            extenders: Vec::new(),
            strategy: Strategy::LeastAllocated,
            scored_resources: vec![(CPU.into(), 1), (MEMORY.into(), 1)],
            balanced_resources: vec![CPU.into(), MEMORY.into()],
            ignored_resources: extender_resources().collect(),
            ignored_resource_groups: Vec::new(),
            hard_pod_affinity_weight: 1,
            ignores_preferences_of_existing_pods: false,
        };
        profile.enable(Plugin::stock().collect());
        profile
    }

    /// Its three forked plugins run last, and score with weight 1.
    fn cozystack() -> Self {
        let forks = [InterPodAffinity, NodeAffinity, PodTopologySpread];
        let kept = Plugin::stock().filter(|(plugin, _)| !forks.contains(plugin));
        let forked = forks
            .into_iter()
            .chain(Plugin::all().filter(|plugin| plugin.enabled_in() == EnabledIn::Cozystack));
        let mut profile = Self { hard_pod_affinity_weight: 0, ..Self::stock(COZYSTACK_SCHEDULER) };
        profile.enable(kept.chain(forked.map(|plugin| (plugin, 1))).collect());
        profile.defaults.reads_classes = true;
        profile
    }

    fn enable(&mut self, plugins: Vec<(Plugin, i64)>) {
        self.filters = plugins.iter().map(|(plugin, _)| *plugin).collect();
        self.weights = plugins;
    }

    /// Where a plugin comes among the filters.
    pub(super) fn place_of(&self, plugin: Plugin) -> Option<usize> {
        match plugin.enabled_in() {
            EnabledIn::Every => Some(self.filters.len() + plugin as usize),
            _ => self.filters.iter().position(|listed| *listed == plugin),
        }
    }

    /// The plugins and extenders beyond podfit's knowledge that may rule out a node for this pod.
    pub fn unmodelled_filters(&self, pod: &Pod) -> Vec<Str> {
        let extenders = self.extenders_for(pod).filter(|extender| extender.filters);
        self.foreign_filters.iter().chain(extenders.map(|extender| &extender.url)).cloned().collect()
    }

    /// Those that may change its ranking.
    pub fn unmodelled_scores(&self, pod: &Pod) -> Vec<Str> {
        let extenders = self.extenders_for(pod).filter(|extender| extender.scores);
        self.foreign_scores.iter().chain(extenders.map(|extender| &extender.url)).cloned().collect()
    }

    fn extenders_for(&self, pod: &Pod) -> impl Iterator<Item = &Extender> {
        let requests = &pod.demand().requests;
        self.extenders.iter().filter(|extender| {
            extender.managed.is_empty() || extender.managed.iter().any(|name| requests.get(name) > 0)
        })
    }

    pub(super) fn ignores(&self, resource: &str) -> bool {
        let group = resource.split('/').next().unwrap_or_default();
        is_extended_resource(resource)
            && (self.ignored_resources.iter().any(|name| name == resource)
                || self.ignored_resource_groups.iter().any(|name| name == group))
    }
}

/// The resources that stand for the extenders that podfit models.
pub(super) fn extender_resources() -> impl Iterator<Item = Str> {
    installed::fit().filter_map(|system| system.extender_resource()).map(Str::new_static)
}

/// The schedulers that podfit knows.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub(super) profiles: Vec<Arc<Profile>>,
    /// Stands in for a scheduler that podfit knows nothing of.
    fallback: Arc<Profile>,
    /// Outside systems' constraints that every pod is held to, in place of its own of their kinds.
    pub imposed: Vec<Sourced>,
    /// For [`Cluster::assume_release`](crate::cluster::Cluster::assume_release), where pictures keep coming.
    pub release: Option<Release>,
    /// Whether an autoscaler's pools make nodes in the twin.
    pub makes_nodes: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let of_systems =
            installed::fit().flat_map(|system| system.schedulers()).map(|scheduler| scheduler.name);
        let stock = [DEFAULT_SCHEDULER].into_iter().chain(of_systems).map(Profile::stock);
        let profiles = stock.chain([Profile::cozystack()]).map(Arc::new).collect();
        Self {
            profiles,
            fallback: Arc::new(Profile::stock(DEFAULT_SCHEDULER)),
            imposed: Vec::new(),
            release: None,
            makes_nodes: true,
        }
    }
}

impl Settings {
    /// The labels that make a class's default selector. None turns it off.
    pub fn with_selector_keys(mut self, keys: &[Str]) -> Self {
        for profile in self.profiles.iter_mut().chain([&mut self.fallback]) {
            Arc::make_mut(profile).defaults.selector_keys = keys.to_vec();
        }
        self
    }

    /// Whether what a scheduler writes on a pod can be compared with [`Fit::message`](super::Fit::message).
    pub fn writes_stock_messages(&self, scheduler: &str) -> bool {
        let mut of_systems = installed::fit().flat_map(|system| system.schedulers());
        of_systems.find(|known| known.name == scheduler).is_none_or(|known| known.writes_stock_messages)
    }

    pub fn without_new_nodes(&self) -> Self {
        Self { makes_nodes: false, ..self.clone() }
    }

    pub fn knows(&self, scheduler: &str) -> bool {
        self.profiles.iter().any(|profile| profile.name == scheduler)
    }

    pub fn profile(&self, scheduler: &str) -> &Arc<Profile> {
        self.profiles.iter().find(|profile| profile.name == scheduler).unwrap_or(&self.fallback)
    }
}
