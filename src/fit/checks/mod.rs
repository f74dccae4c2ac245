//! The filters: one file for each scheduler plugin.

mod devices;
mod inter_pod_affinity;
mod narrowing;
mod node_affinity;
mod node_features;
mod node_ports;
mod node_resources;
mod pod_level;

mod taints;
mod topology_spread;
mod volumes;

pub use devices::{NodeDevice, devices_on};
pub(super) use devices::{allocate, awaited_binding, preferences};
pub(super) use narrowing::{named_nodes, names_conflict};

pub use volumes::limits::attach_slots;
pub(super) use volumes::{storage_taken, volumes_for};

use super::Plugin;
use super::rule::{Bound, Context, Rules};

type Prepare = fn(Context, &mut Rules);

fn checks_of(plugin: Plugin) -> &'static [Prepare] {
    match plugin {
        Plugin::SchedulingGates => &[pod_level::gates],
        Plugin::NodeUnschedulable => &[taints::cordon],
        Plugin::NodeName => &[node_affinity::node_name],
        Plugin::TaintToleration => &[taints::prepare],
        Plugin::NodeAffinity => &[node_affinity::prepare, narrowing::missing_node],
        Plugin::NodePorts => &[node_ports::prepare],
        Plugin::NodeResourcesFit => &[node_resources::prepare],
        Plugin::VolumeRestrictions => &[volumes::restrictions::prepare],
        Plugin::NodeVolumeLimits => &[volumes::limits::prepare],
        Plugin::VolumeBinding => &[volumes::binding::prepare],
        Plugin::VolumeZone => &[volumes::zone::prepare],
        Plugin::PodTopologySpread => &[topology_spread::prepare],
        Plugin::InterPodAffinity => &[pod_level::class, inter_pod_affinity::prepare],
        Plugin::DynamicResources => &[devices::prepare],
        Plugin::NodeDeclaredFeatures => &[node_features::prepare],
        Plugin::CozystackSchedulingClass => &[node_affinity::recheck_own],
        Plugin::Extension => &[pod_level::extensions],
        Plugin::System => {
            &[|context, rules| crate::installed::fit().for_each(|system| system.prepare(context, rules))]
        }
        Plugin::DefaultPreemption
        | Plugin::NodeResourcesBalancedAllocation
        | Plugin::ImageLocality
        | Plugin::Extender => &[],
    }
}

/// The rules of every plugin that the profile runs, in its order.
pub(super) fn prepare(context: Context) -> Vec<Bound> {
    let mut all = Vec::new();
    for plugin in Plugin::all().filter(|plugin| context.profile.place_of(*plugin).is_some()) {
        checks_of(plugin).iter().for_each(|prepare| prepare(context, &mut Rules { plugin, all: &mut all }));
    }
    all.sort_by_key(|bound| context.profile.place_of(bound.plugin));
    all
}
