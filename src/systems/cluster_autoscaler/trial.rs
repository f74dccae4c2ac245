//! One pod against every group: the scheduler's filters on each template, then the group's own state.

use std::sync::Arc;

use itertools::Itertools;
use jiff::SignedDuration;

use super::groups::{Group, Groups, is_older};
use super::naming::Naming;
use super::template::Template;
use super::totals::{Totals, total_reached};
use crate::answer::{Hurdle, Prospect};
use crate::cluster::api::Event;
use crate::cluster::{Cluster, Host, Kind, Object, Pod, Release, Str, ZONE_LABEL};
use crate::diagnose::latest_event;
use crate::fit::{FailedCheck, Prepared, Reason};
use crate::merge::Question;
use crate::simulate::Order;
use crate::words::scaling::{ago, measure};
use crate::words::{amount, list, reason};

/// It repeats a refusal every five minutes, so an older one is over.
const EVENT_LASTS: SignedDuration = SignedDuration::from_mins(15);

pub struct Trial<'a> {
    pub group: &'a Group<'a>,
    pub template: Option<Template<'a>>,
    pub prospect: Prospect,
    /// What the filters find on the template.
    pub checks: Vec<FailedCheck>,
    /// A node of the group whose copy would not do, whatever the template's does.
    unlike: Option<&'a Host>,
    pub failures: Vec<(Hurdle, String)>,
    pub remark: String,
    /// How many more nodes the cluster's totals allow.
    pub within_totals: usize,
    /// Whether the pod, or an event on it, names the group.
    pub is_named: bool,
}

pub fn is_of_the_autoscaler(event: &Event) -> bool {
    event.reason.ends_with("ScaleUp")
}

pub fn trials<'a>(groups: &'a Groups<'a>, order: Order) -> Vec<Trial<'a>> {
    let Order { cluster, pod, .. } = order;
    let (mut with_templates, mut places) = (cluster.clone(), 0..);
    let mut added =
        |template| (add(&mut with_templates, &template, places.next().unwrap_or_default(), pod), template);
    let templates = groups
        .all
        .iter()
        .map(|group| Template::all(order, &groups.flags, group).into_iter().map(&mut added).collect_vec())
        .collect_vec();
    let prepared = Prepared::new(&with_templates, order.settings, &Question::new(pod.clone()));
    let event =
        |reason: &str| latest_event(cluster, Kind::Pod, &pod.key(), &pod.uid, |event| event.reason == reason);
    let (trigger, refusal) = (event("TriggeredScaleUp"), event("NotTriggerScaleUp"));
    let refusal = refusal.filter(|refusal| {
        !is_older(cluster, refusal.time(), EVENT_LASTS)
            && trigger.is_none_or(|trigger| trigger.time() < refusal.time())
    });
    let totals = Totals::of(groups);
    let each = groups.all.iter().zip(templates).map(|(group, templates)| {
        let checked = templates.into_iter().filter_map(|(name, template)| {
            Some((prepared.failed_checks(with_templates.nodes().find(&name)?.id), template))
        });
        let mut checked = checked.sorted_by_key(|(checks, _)| checks.len());
        let (checks, template) = checked.next().unzip();
        // The cloud keeps a group's zones in balance, which is all that a spread asks.
        let is_spread = |check: &FailedCheck| matches!(check.reason, Reason::Skew(_));
        let unlike = checked.find(|(checks, _)| !checks.iter().all(is_spread)).map(|(_, other)| other.sample);
        let is_triggered =
            trigger.is_some_and(|event| event.message.contains(&format!("{{{} ", group.status.name)));
        let mut trial = Trial {
            checks: checks.unwrap_or_default(),
            unlike,
            within_totals: totals.allow(template.as_ref().map(|template| template.sample)),
            is_named: is_triggered || selects_pool(group, pod) == Some(true),
            prospect: Prospect::Possible,
            failures: Vec::new(),
            remark: String::new(),
            group,
            template,
        };
        trial.filter(order, refusal.filter(|_| groups.trouble(group).is_none() && group.status.left() > 0));
        trial.judge(groups, &totals, refusal, is_triggered);
        trial
    });
    each.collect()
}

/// Puts a template into the cluster. Daemons that the pod's rules cannot concern only take their room along.
fn add(cluster: &mut Cluster, template: &Template, place: usize, pod: &Pod) -> Str {
    let name = Str::from(format!("podfit-template-{place}"));
    let has_terms = |pod: &Pod| pod.spec().affinity.pod_terms().next().is_some();
    let has_ports = |pod: &Pod| pod.spec().host_ports(Release::NEWEST).next().is_some();
    let (mut node, parts) = template.pattern.named(&name);
    parts.into_iter().filter(|part| part.kind() != Kind::Pod).for_each(|part| cluster.put(part));
    let mut allocatable = template.room.clone();
    for daemon in template
        .daemons
        .iter()
        .filter(|daemon| has_terms(pod) || has_terms(daemon) || (has_ports(pod) && has_ports(daemon)))
    {
        let mut copy = daemon.placed_on(name.clone());
        copy.name = format!("{}-{name}", daemon.name).into();
        allocatable.add(&daemon.demand().requests);
        cluster.put(Object::Pod(Arc::new(copy)));
    }
    node.status.allocatable = allocatable.to_list();
    cluster.put(node);
    name
}

/// `None` where the pod's selector does not speak of pools, or the group's pool is not known.
fn selects_pool(group: &Group, pod: &Pod) -> Option<bool> {
    let wanted = group.naming.pool_label().0.iter().find_map(|key| pod.spec().node_selector.get(key))?;
    match (group.pool, group.naming) {
        (Some(pool), _) => Some(pool == wanted),
        (None, Naming::Gke { stem, .. }) => stem.contains(&format!("-{wanted}-")).then_some(true),
        (None, _) => None,
    }
}

impl Trial<'_> {
    /// `refusal` is an event that can only mean that the group's template has failed a filter.
    fn filter(&mut self, order: Order, refusal: Option<&Event>) {
        let (name, pod) = (&self.group.short_name, order.pod);
        let zone = match (&self.template, self.group.naming) {
            (Some(template), _) => template.sample.labels().get(ZONE_LABEL).map(Str::as_str),
            (None, Naming::Gke { zone, .. }) => Some(zone),
            (None, _) => None,
        };
        if let Some(zone) = zone.filter(|zone| order.closed_zones.iter().any(|closed| closed == zone)) {
            self.failures.push((Hurdle::Health, format!("{name} is in {zone}, which is down")));
        }
        if let Some(template) = &self.template {
            let failed = self.checks.iter().filter(|check| check.status.is_some());
            return self.failures.extend(failed.map(|check| worded(name, template, &check.reason)).dedup());
        }
        let is_elsewhere =
            zone.zip(pod.spec().node_selector.get(ZONE_LABEL)).is_some_and(|(zone, wanted)| zone != wanted);
        if selects_pool(self.group, pod) == Some(false) || is_elsewhere {
            self.failures.push((
                Hurdle::Labels,
                format!(
                    "it selects another {} than that of {name}",
                    if is_elsewhere { "zone" } else { "pool" }
                ),
            ));
        } else if let Some(event) = refusal.filter(|event| total_reached(event).is_none()) {
            let said = event.message.split_once(": ").map_or(event.message.as_str(), |(_, reasons)| reasons);
            let state = if self.group.is_empty() {
                "is empty, and the autoscaler may not know its labels and size: it"
            } else {
                "has no known node, but the autoscaler"
            };
            self.failures.push((
                Hurdle::Labels,
                format!("{name} {state} turned it down{} ({said})", ago(order.cluster, event.time())),
            ));
        }
    }

    fn judge(&mut self, groups: &Groups, totals: &Totals, refusal: Option<&Event>, is_triggered: bool) {
        let (group, name) = (self.group, &self.group.short_name);
        let (suits, trouble, arrival) =
            (self.failures.is_empty(), groups.trouble(group), groups.arrival(group));
        let doubt = match &self.template {
            None if is_triggered || (self.is_named && (trouble.is_some() || arrival.is_some())) => None,
            None if group.is_empty() => {
                Some(format!("{name} is empty, so only the cloud knows what its nodes are like"))
            }
            None => Some(format!("podfit cannot tell which nodes are those of {name}")),
            Some(template) if let Some(other) = self.unlike => Some(format!(
                "the nodes of {name} differ: one like {} would do, one like {} would not, and only the cloud knows which comes",
                template.sample.name(),
                other.name()
            )),
            Some(_) => self
                .checks
                .iter()
                .find(|check| check.status.is_none())
                .map(|check| format!("on a new node of {name}, {}", reason(&check.reason))),
        };
        if !suits || (trouble.is_none() && arrival.is_none()) {
            let (target, most) = (group.status.health.cloud_provider_target, group.status.health.max_size);
            let full = (group.status.left() == 0)
                .then(|| format!("{name} is at its maximum, {target} of {most} nodes"));
            let by_event = || {
                refusal
                    .filter(|_| !groups.flags.are_seen())
                    .and_then(total_reached)
                    .map(|total| format!("the cluster is at a total that bars {name} ({total})"))
            };
            let total =
                totals.reached(self.template.as_ref().map(|template| template.sample)).or_else(by_event);
            self.failures.extend(full.into_iter().chain(total).map(|why| (Hurdle::Limits, why)));
        }
        if !self.failures.is_empty() {
            self.failures.extend(trouble.map(|why| (Hurdle::Health, why)));
            self.failures.sort_by_key(|(hurdle, _)| *hurdle);
            self.prospect = Prospect::Never;
            return;
        }
        (self.prospect, self.remark) = match (doubt, groups.standstill().or(trouble), arrival) {
            (Some(doubt), Some(trouble), _) => (Prospect::Unknown, format!("{doubt}; besides, {trouble}")),
            (Some(doubt), None, _) => (Prospect::Unknown, doubt),
            (None, Some(trouble), _) => (Prospect::Stalled, trouble),
            (None, None, Some(arrival)) => (Prospect::Coming, arrival),
            (None, None, None) => {
                let health = &group.status.health;
                (
                    Prospect::Possible,
                    format!(
                        "a new node of {name} would hold it, and that group is at {} of {}",
                        health.cloud_provider_target, health.max_size
                    ),
                )
            }
        };
    }

    /// The lower, the likelier it is the group that decides. Among those that suit, the one that wastes least.
    pub fn rank(&self, pod: &Pod) -> impl Ord + use<> {
        let distance = self.failures.iter().map(|(hurdle, _)| match hurdle {
            Hurdle::Labels
                if self.template.is_none()
                    && self.group.is_empty()
                    && selects_pool(self.group, pod).is_none() =>
            {
                3
            }
            Hurdle::Labels | Hurdle::Taints => 8,
            Hurdle::Size => 4,
            Hurdle::Volumes | Hurdle::Topology => 2,
            Hurdle::Limits | Hurdle::Health => 1,
        });
        let size = self.template.as_ref().map(|template| (template.room.cpu, template.room.memory));
        (self.prospect, !self.is_named, distance.sum::<usize>(), size)
    }
}

fn worded(name: &str, template: &Template, found: &Reason) -> (Hurdle, String) {
    let hurdle = match found {
        Reason::Short(short) if template.sample.allocatable.get(&short.resource) == 0 => {
            return (Hurdle::Size, format!("the nodes of {name} have no {}", short.resource));
        }
        Reason::Short(short) => {
            let (needs, left) =
                (measure(&short.resource, short.wanted), amount(&short.resource, short.free.max(0)));
            return (
                Hurdle::Size,
                format!("it needs {needs}, and a node of {name} has {left} after its DaemonSets"),
            );
        }
        Reason::Taints(taints) => {
            return (Hurdle::Taints, format!("it does not tolerate the taint {} of {name}", list(taints, 2)));
        }
        Reason::Labels(_) | Reason::OtherNode { .. } | Reason::LacksFeature(_) | Reason::System(_) => {
            Hurdle::Labels
        }
        Reason::Volume(_) | Reason::Rejected(_) => Hurdle::Volumes,
        Reason::Device(_) => Hurdle::Size,
        _ => Hurdle::Topology,
    };
    (hurdle, format!("a new node of {name} would not do ({})", reason(found)))
}
