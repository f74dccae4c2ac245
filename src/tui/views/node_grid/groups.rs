//! The nodes in groups, each with the mark that one way of colouring gives it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use crate::cluster::api::pool_label_rank;
use crate::cluster::{CPU, Cluster, Host, MEMORY, Str, ZONE_LABEL};
use crate::fit::Fit;
use crate::tui::Tone;
use crate::tui::views::sees_all_pods;

const WIDEST_GROUP_NAME: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub symbol: &'static str,
    pub tone: Tone,
    pub meaning: &'static str,
}

const fn mark(symbol: &'static str, tone: Tone, meaning: &'static str) -> Mark {
    Mark { symbol, tone, meaning }
}

const FIT: [Mark; 4] = [
    mark("●", Tone::Good, "fits"),
    mark("?", Tone::Warn, "unknown"),
    mark("✗", Tone::Bad, "fails"),
    mark("·", Tone::Muted, "not selected by the pod"),
];
const LOAD: [Mark; 6] = [
    mark("▁", Tone::Good, "under 50%"),
    mark("▃", Tone::Good, "under 75%"),
    mark("▅", Tone::Warn, "under 90%"),
    mark("█", Tone::Bad, "fuller"),
    mark("?", Tone::Muted, "unknown"),
    mark("✗", Tone::Bad, "not ready"),
];
const VIOLATION: [Mark; 2] = [mark("▲", Tone::Bad, "violates"), mark("·", Tone::Muted, "none found")];
const RISK: [Mark; 4] = [
    mark("▲", Tone::Bad, "its loss leaves a workload short"),
    mark("△", Tone::Warn, "its zone's loss does"),
    mark("?", Tone::Muted, "not known"),
    mark("·", Tone::Good, "can be lost"),
];

pub enum Coloring<'a> {
    Fit(&'a Fit),
    /// The larger of the requested shares of CPU and memory.
    Load(&'a Cluster),
    /// The names of the violating nodes.
    Violation(HashSet<&'a Str>),
    /// The nodes and zones that the cluster cannot afford to lose, and whether those are known to be all.
    Risk {
        nodes: HashSet<&'a Str>,
        zones: HashSet<&'a Str>,
        is_complete: bool,
    },
}

pub struct NodeGroups {
    pub label: Str,
    /// Each value of the label with its number of nodes, in the order of `nodes`.
    pub groups: Vec<(Str, usize)>,
    pub nodes: Vec<(Str, Mark)>,
    pub legend: Vec<(Mark, usize)>,
}

impl Coloring<'_> {
    fn marks(&self) -> &'static [Mark] {
        match self {
            Self::Fit(_) => &FIT,
            Self::Load(_) => &LOAD,
            Self::Violation(_) => &VIOLATION,
            Self::Risk { .. } => &RISK,
        }
    }

    fn of(&self, host: &Host) -> Mark {
        let share = |name| host.demand.requests.get(name) as f64 / host.allocatable.get(name).max(1) as f64;
        let index = match self {
            Self::Fit(fit) => match fit.fits(host.id) {
                Some(true) => 0,
                None => 1,
                Some(false) => {
                    let selects = |place: usize| fit.merged().constraints[place].constraint.selects_nodes();
                    if fit.failed_on(host.id).any(selects) { 3 } else { 2 }
                }
            },
            Self::Load(_) if host.node.not_ready().is_some() => 5,
            Self::Load(cluster) if !sees_all_pods(cluster) => 4,
            Self::Load(_) => {
                [0.5, 0.75, 0.9].partition_point(|bound| *bound <= share(CPU).max(share(MEMORY)))
            }
            Self::Violation(violating) => usize::from(!violating.contains(host.name())),
            Self::Risk { nodes, .. } if nodes.contains(host.name()) => 0,
            Self::Risk { zones, .. } if host.node.zone().is_some_and(|zone| zones.contains(zone)) => 1,
            Self::Risk { is_complete, .. } => 2 + usize::from(*is_complete),
        };
        self.marks()[index]
    }
}

impl NodeGroups {
    pub fn new(cluster: &Cluster, label: Option<Str>, coloring: &Coloring) -> Arc<Self> {
        let label =
            label.or_else(|| groupings(cluster).next().map(|(label, _)| label)).unwrap_or(ZONE_LABEL.into());
        let mut groups: BTreeMap<Str, Vec<(Str, Mark)>> = BTreeMap::new();
        for host in cluster.nodes().sorted(cluster.nodes().all()) {
            let group = host.labels().get(&label).cloned().unwrap_or(Str::new_static("(none)"));
            groups.entry(group).or_default().push((host.name().clone(), coloring.of(host)));
        }
        let sizes = groups.iter().map(|(name, nodes)| (name.clone(), nodes.len())).collect();
        let nodes = groups.into_values().flatten().collect_vec();
        let counted = |mark: &Mark| (*mark, nodes.iter().filter(|(_, given)| given == mark).count());
        let legend = coloring.marks().iter().map(counted).filter(|(_, count)| *count > 0).collect();
        Arc::new(Self { label, groups: sizes, nodes, legend })
    }

    /// The room for a group's name, and for its cells.
    pub fn columns(&self, width: u16) -> (usize, usize) {
        let longest = self.groups.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let for_names = longest.min(WIDEST_GROUP_NAME).min(usize::from(width) / 3) + 2;
        (for_names, usize::from(width).saturating_sub(for_names))
    }

    /// With cells `step` columns apart.
    pub fn rows(&self, width: u16, step: usize) -> usize {
        self.groups.iter().map(|(_, size)| size.div_ceil((self.columns(width).1 / step).max(1))).sum()
    }

    /// What it would like in a panel of this width, with its legend.
    pub fn height(&self, width: u16) -> u16 {
        self.rows(width.saturating_sub(2), 2).min(1000) as u16 + 2
    }
}

/// Node labels with their number of values: the zone, then pools, then the others.
pub fn groupings(cluster: &Cluster) -> impl Iterator<Item = (Str, usize)> {
    let rank = |key: &Str| (key != ZONE_LABEL, pool_label_rank(key).unwrap_or(usize::MAX));
    let nodes = cluster.nodes();
    let counted = nodes.label_keys().map(|key| (key.clone(), nodes.topology(key).values().count()));
    counted.sorted_by_cached_key(move |(key, values)| {
        (rank(key), *values == 1 || *values == nodes.len(), key.clone())
    })
}
