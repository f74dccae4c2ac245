//! Reads a KubeSchedulerConfiguration into profiles.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::plugin::EnabledIn;
use super::profile::{Strategy, extender_resources};
use super::{Plugin, Profile, Settings};
use crate::cluster::api::slim::slim;
use crate::cluster::api::{NodeAffinity, Spread};
use crate::cluster::{DEFAULT_SCHEDULER, Str};
use crate::merge::{COZYSTACK_SCHEDULER, DefaultSpread};

/// Stock plugins, and retired ones, that neither filter nor score.
const INERT_PLUGINS: [&str; 6] =
    ["PrioritySort", "DefaultBinder", "EBSLimits", "GCEPDLimits", "AzureDiskLimits", "CinderLimits"];

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("it is no KubeSchedulerConfiguration; give the file that kube-scheduler's --config names")]
    OtherKind,
    #[error("{path}: {problem}")]
    Field { path: String, problem: String },
}

slim! {
    pub struct Configuration {
        pub profiles: Vec<ProfileEntry>,
        pub extenders: Vec<Extender>,
    }

    pub struct ProfileEntry {
        pub scheduler_name: Str,
        pub plugins: Points,
        pub plugin_config: Vec<PluginConfig>,
    }

    pub struct Points {
        pub multi_point: PluginSet,
        pub pre_enqueue: PluginSet,
        pub filter: PluginSet,
        pub post_filter: PluginSet,
        pub score: PluginSet,
    }

    pub struct PluginSet {
        pub enabled: Vec<Weighted>,
        pub disabled: Vec<Weighted>,
    }

    pub struct Weighted {
        pub name: Str,
        pub weight: i32,
    }

    pub struct PluginConfig {
        pub name: Str,
        pub args: Arguments,
    }

    pub struct Arguments {
        pub scoring_strategy: Option<ScoringStrategy>,
        pub ignored_resources: Vec<Str>,
        pub ignored_resource_groups: Vec<Str>,
        pub resources: Vec<Weighted>,
        pub added_affinity: NodeAffinity,
        pub defaulting_type: Str,
        pub default_constraints: Vec<Spread>,
        pub hard_pod_affinity_weight: Option<i32>,
        pub ignore_preferred_terms_of_existing_pods: bool,
    }

    pub struct ScoringStrategy {
        #[serde(rename = "type")]
        pub kind: Str,
        pub resources: Vec<Weighted>,
        pub requested_to_capacity_ratio: Ratio,
    }

    pub struct Ratio {
        pub shape: Vec<ShapePoint>,
    }

    pub struct ShapePoint {
        pub utilization: i32,
        pub score: i32,
    }

    pub struct Extender {
        pub filter_verb: Str,
        pub prioritize_verb: Str,
        pub url_prefix: Str,
        pub weight: i32,
        pub managed_resources: Vec<ManagedResource>,
    }

    pub struct ManagedResource {
        pub name: Str,
        pub ignored_by_scheduler: bool,
    }
}

fn decode<T: DeserializeOwned>(value: &Value) -> Result<T, ConfigError> {
    serde_path_to_error::deserialize(value).map_err(|error| ConfigError::Field {
        path: error.path().to_string(),
        problem: error.into_inner().to_string(),
    })
}

impl Settings {
    /// Adds a configuration's profiles, in place of those of the same names.
    pub fn with_configuration(mut self, document: &Value) -> Result<Self, ConfigError> {
        if Str::deserialize(&document["kind"]).ok().as_deref() != Some("KubeSchedulerConfiguration") {
            return Err(ConfigError::OtherKind);
        }
        let Configuration { mut profiles, extenders } = decode(document)?;
        if profiles.is_empty() {
            profiles.push(ProfileEntry::default());
        }
        for (index, entry) in profiles.iter().enumerate() {
            let mut profile = entry.profile().map_err(|problem| ConfigError::Field {
                path: format!("profiles[{index}].pluginConfig"),
                problem,
            })?;
            profile.siblings = profiles.iter().map(|sibling| sibling.name().into()).collect();
            extenders.iter().for_each(|extender| extender.add_to(&mut profile));
            self.profiles.retain(|known| known.name != profile.name);
            self.profiles.push(Arc::new(profile));
        }
        Ok(self)
    }
}

impl Weighted {
    fn weight(&self) -> i64 {
        i64::from(self.weight.max(1))
    }

    /// Cozystack's forks count as the plugins that they replace.
    fn plugin(&self) -> Option<Plugin> {
        let named = self.name.parse().ok().or_else(|| self.name.strip_prefix("Cozystack")?.parse().ok());
        named.filter(|plugin: &Plugin| plugin.enabled_in() != EnabledIn::Every)
    }

    fn is_foreign(&self) -> bool {
        self.plugin().is_none() && !INERT_PLUGINS.contains(&self.name.as_str())
    }
}

impl PluginSet {
    fn disables(&self, name: &str) -> bool {
        self.disabled.iter().any(|plugin| plugin.name == "*" || plugin.name == name)
    }

    /// The multi-point list: a default that is listed again keeps its place but not its weight.
    fn over_defaults(&self) -> Vec<Weighted> {
        let defaults = Plugin::stock().filter(|(plugin, _)| !self.disables(plugin.name()));
        let mut plugins: Vec<_> = defaults
            .map(|(plugin, weight)| Weighted { name: plugin.name().into(), weight: weight as i32 })
            .collect();
        for listed in &self.enabled {
            match plugins.iter_mut().find(|plugin| plugin.name == listed.name) {
                Some(plugin) => plugin.weight = listed.weight,
                None => plugins.push(listed.clone()),
            }
        }
        plugins
    }

    /// One extension point: those it lists again, the other multi-point plugins, then its new ones.
    fn over(&self, multi_point: &[Weighted]) -> Vec<Weighted> {
        let inherited = || multi_point.iter().filter(|plugin| !self.disables(&plugin.name));
        let (again, new): (Vec<_>, Vec<_>) =
            self.enabled.iter().partition(|listed| inherited().any(|plugin| plugin.name == listed.name));
        let rest = inherited().filter(|plugin| self.enabled.iter().all(|listed| listed.name != plugin.name));
        again.into_iter().chain(rest).chain(new).cloned().collect()
    }
}

impl ProfileEntry {
    fn name(&self) -> &str {
        if self.scheduler_name.is_empty() { DEFAULT_SCHEDULER } else { &self.scheduler_name }
    }

    fn profile(&self) -> Result<Profile, String> {
        let name = self.name();
        let mut profile = Profile::stock(name);
        let points = &self.plugins;
        let all = points.multi_point.over_defaults();
        let (filters, scores) = (points.filter.over(&all), points.score.over(&all));
        let has =
            |set: &PluginSet, plugin| set.over(&all).iter().any(|listed| listed.plugin() == Some(plugin));
        let gates = has(&points.pre_enqueue, Plugin::SchedulingGates).then_some(Plugin::SchedulingGates);
        let known = filters.iter().filter_map(Weighted::plugin);
        profile.filters =
            gates.into_iter().chain(known.filter(|filter| *filter != Plugin::SchedulingGates)).collect();
        profile.weights =
            scores.iter().filter_map(|listed| Some((listed.plugin()?, listed.weight()))).collect();
        profile.preempts = has(&points.post_filter, Plugin::DefaultPreemption);
        let foreign = |list: &[Weighted]| {
            list.iter().filter(|listed| listed.is_foreign()).map(|listed| listed.name.clone()).collect()
        };
        (profile.foreign_filters, profile.foreign_scores) = (foreign(&filters), foreign(&scores));
        profile.defaults.reads_classes =
            name == COZYSTACK_SCHEDULER || filters.iter().any(|listed| listed.name.starts_with("Cozystack"));
        for config in &self.plugin_config {
            config.apply(&mut profile)?;
        }
        Ok(profile)
    }
}

impl PluginConfig {
    fn apply(&self, profile: &mut Profile) -> Result<(), String> {
        let args = self.args.clone();
        match (Weighted { name: self.name.clone(), weight: 0 }).plugin() {
            Some(Plugin::NodeResourcesFit) => {
                profile.ignored_resources.extend(args.ignored_resources);
                profile.ignored_resource_groups = args.ignored_resource_groups;
                if let Some(scoring) = args.scoring_strategy {
                    scoring.apply(profile)?;
                }
            }
            Some(Plugin::NodeResourcesBalancedAllocation) if !args.resources.is_empty() => {
                profile.balanced_resources =
                    args.resources.into_iter().map(|resource| resource.name).collect();
            }
            Some(Plugin::NodeAffinity) => profile.defaults.added_affinity = args.added_affinity,
            Some(Plugin::PodTopologySpread) if args.defaulting_type == "List" => {
                profile.defaults.spread = DefaultSpread::List(args.default_constraints);
            }
            Some(Plugin::PodTopologySpread) if !args.default_constraints.is_empty() => {
                return Err("defaultConstraints needs `defaultingType: List`".into());
            }
            Some(Plugin::InterPodAffinity) => {
                profile.hard_pod_affinity_weight = args.hard_pod_affinity_weight.map_or(1, i64::from);
                profile.ignores_preferences_of_existing_pods = args.ignore_preferred_terms_of_existing_pods;
            }
            _ => {}
        }
        Ok(())
    }
}

impl ScoringStrategy {
    fn apply(self, profile: &mut Profile) -> Result<(), String> {
        let points = self.requested_to_capacity_ratio.shape.iter();
        let shape: Vec<_> =
            points.map(|point| (i64::from(point.utilization), i64::from(point.score) * 10)).collect();
        let is_valid_shape = !shape.is_empty()
            && shape.is_sorted_by(|a, b| a.0 < b.0)
            && shape.iter().all(|(used, score)| (0..=100).contains(used) && (0..=100).contains(score));
        profile.strategy = match self.kind.as_str() {
            "" | "LeastAllocated" => Strategy::LeastAllocated,
            "MostAllocated" => Strategy::MostAllocated,
            "RequestedToCapacityRatio" if is_valid_shape => Strategy::Shape(shape),
            "RequestedToCapacityRatio" => {
                return Err(
                    "the shape needs rising utilization from 0 to 100, and scores from 0 to 10".into()
                );
            }
            other => {
                return Err(format!(
                    "{other:?} is none of LeastAllocated, MostAllocated and RequestedToCapacityRatio"
                ));
            }
        };
        if !self.resources.is_empty() {
            profile.scored_resources =
                self.resources.iter().map(|resource| (resource.name.clone(), resource.weight())).collect();
        }
        Ok(())
    }
}

impl Extender {
    fn add_to(&self, profile: &mut Profile) {
        let ignored = self.managed_resources.iter().filter(|resource| resource.ignored_by_scheduler);
        profile.ignored_resources.extend(ignored.map(|resource| resource.name.clone()));
        let managed: Vec<Str> = self.managed_resources.iter().map(|resource| resource.name.clone()).collect();
        if extender_resources().any(|modelled| managed == [modelled]) {
            profile.extender_weight = (!self.prioritize_verb.is_empty()).then_some(self.weight.into());
        } else {
            profile.extenders.push(super::profile::Extender {
                url: self.url_prefix.clone(),
                filters: !self.filter_verb.is_empty(),
                scores: !self.prioritize_verb.is_empty(),
                managed,
            });
        }
    }
}
