//! What the API server does to a pod as it is created: defaults, then the stock admission plugins.

use itertools::Itertools;

use super::{COZYSTACK_SCHEDULER, Origin, Part, gated_fields};
use crate::cluster::api::{
    Affinity, CLASS_ANNOTATION, Container, LimitItem, LimitRange, Namespace, PodManifest, PodSpec,
    PriorityClass, Requirements, RestartPolicy, RuntimeClass, SchedulingClass, TaintEffect, Toleration,
    TolerationOperator,
};
use crate::cluster::{
    Behaviour, CPU, Cluster, DEFAULT_SCHEDULER, Gap, Key, Kind, MEMORY, Operator, Pod, Quantity,
    ResourceList, Shared, Str,
};

const BUILT_IN_PRIORITIES: [(&str, i32); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

/// Why the API server would not create a pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AdmissionError {
    NoContainers,
    /// A PriorityClass or RuntimeClass that does not exist.
    Missing(Kind, Str),
    RuntimeSelectorConflict {
        class: Str,
        key: Str,
    },
    RequestAboveLimit {
        container: Str,
        resource: Str,
        request: Quantity,
        limit: Quantity,
    },
    OutOfRange(Box<OutOfRange>),
    QuotaExceeded {
        quota: Str,
        resource: Str,
        wanted: Quantity,
        used: Quantity,
        hard: Quantity,
    },
    /// The namespace's node selector gives this key another value.
    NamespaceSelectorConflict {
        key: Str,
    },
    /// The quota limits these, so every container must state them.
    QuotaNeeds {
        quota: Str,
        resources: Vec<Str>,
        container: Str,
    },
}

/// A bound of a LimitRange that a pod breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutOfRange {
    pub range: Str,
    /// `None` for a bound on the whole pod.
    pub container: Option<Str>,
    pub resource: Str,
    pub bound: &'static str,
    pub allowed: Quantity,
    /// `None` where the value is not set.
    pub actual: Option<Quantity>,
}

#[derive(Debug, Default)]
pub struct Admitted {
    pub origins: Vec<(Part, Origin)>,
    pub refusals: Vec<AdmissionError>,
    pub unseen: Vec<Gap>,
    /// The fields that this release does not keep.
    pub dropped: Vec<&'static str>,
}

/// Admitting a pod a second time changes nothing but what the cluster now asks for anew.
pub fn admit(cluster: &Cluster, pod: &mut PodManifest) -> Admitted {
    let mut admitted =
        Admitted { dropped: gated_fields::drop_from(&mut pod.spec, cluster), ..Admitted::default() };
    admitted.refusals.extend(pod.spec.containers.is_empty().then_some(AdmissionError::NoContainers));
    let written = pod.spec.resources.requests.clone();
    apply_defaults(&mut pod.spec);
    admitted.limit_ranges(cluster, pod);
    if cluster.release().has(Behaviour::PodLevelDefaultsLast) && written != pod.spec.resources.requests {
        pod.spec.resources.requests = written;
        apply_defaults(&mut pod.spec);
    }
    admitted.namespace(cluster, pod);
    admitted.priority(cluster, &mut pod.spec);
    tolerate_brief_outages(&mut pod.spec);
    admitted.runtime_class(cluster, &mut pod.spec);
    fold_label_keys(pod);
    admitted
}

/// The entries of a stored pod's node selector that admission puts there, whatever its template says.
pub fn admitted_selector(cluster: &Cluster, pod: &Pod) -> Vec<(Part, Origin)> {
    let (namespace, class) = (pod.namespace(), &pod.spec().runtime_class_name);
    let of_namespace =
        cluster.get::<Namespace>(&Key::global(namespace.clone())).map(|found| found.node_selector());
    let of_class =
        cluster.get::<RuntimeClass>(&Key::global(class.clone())).map(|found| &found.scheduling.node_selector);
    let sources =
        [(of_namespace.as_ref(), Kind::Namespace, namespace), (of_class, Kind::RuntimeClass, class)];
    let origins = pod.spec().node_selector.iter().filter_map(|(key, value)| {
        let (_, kind, name) = sources
            .iter()
            .find(|(selector, ..)| selector.is_some_and(|selector| selector.has(key, value)))?;
        Some((Part::NodeLabel(key.clone()), Origin::Admission(*kind, (*name).clone())))
    });
    origins.chain(crate::installed::merge().flat_map(|system| system.origins(cluster, pod))).collect()
}

pub(super) fn apply_defaults(spec: &mut PodSpec) {
    let rounded = |list: &ResourceList| {
        list.iter().map(|(name, amount)| (name.clone(), amount.rounded_to_millis())).collect()
    };
    let on_host_network = spec.host_network;
    spec.edit_containers(|container| {
        let Requirements { requests, limits } = &mut container.resources;
        requests.fill_from(limits);
        (*requests, *limits) = (rounded(requests), rounded(limits));
        for port in &mut container.ports {
            port.protocol = port.protocol().into();
            if on_host_network && port.host_port == 0 {
                port.host_port = port.container_port;
            }
        }
    });
    if !spec.resources.limits.is_empty() {
        let is_requested =
            |name: &&str| spec.all_containers().any(|container| container.resources.requests.contains(name));
        let totals = [CPU, MEMORY]
            .into_iter()
            .filter(is_requested)
            .map(|name| (name, spec.peak(|container| container.resources.requests.get(name).copied())));
        let mut defaults: ResourceList = totals.collect();
        defaults.fill_from(&spec.resources.limits);
        spec.resources.requests.fill_from(&defaults);
    }
    if spec.scheduler_name.is_empty() {
        spec.scheduler_name = DEFAULT_SCHEDULER.into();
    }
    if spec.restart_policy == RestartPolicy::Unset {
        spec.restart_policy = RestartPolicy::Always;
    }
}

fn tolerate_brief_outages(spec: &mut PodSpec) {
    let mut tolerations = Vec::clone(&spec.tolerations);
    for key in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let covers = |toleration: &Toleration| {
            (toleration.key == key || toleration.key.is_empty())
                && matches!(toleration.effect, TaintEffect::NoExecute | TaintEffect::Unset)
        };
        if !tolerations.iter().any(covers) {
            let (operator, effect) = (TolerationOperator::Exists, TaintEffect::NoExecute);
            tolerations.push(Toleration {
                key: key.into(),
                operator,
                effect,
                toleration_seconds: Some(300),
                ..Toleration::default()
            });
        }
    }
    spec.tolerations = Shared::new(tolerations);
}

fn fold_label_keys(pod: &mut PodManifest) {
    let (labels, mut affinity) = (&pod.metadata.labels, Affinity::clone(&pod.spec.affinity));
    for term in affinity.pod_affinity.terms_mut().chain(affinity.pod_anti_affinity.terms_mut()) {
        if let Some(selector) = &mut term.label_selector {
            selector.add_label_keys(&term.match_label_keys, &Operator::In, labels);
            selector.add_label_keys(&term.mismatch_label_keys, &Operator::NotIn, labels);
        }
    }
    pod.spec.affinity = Shared::new(affinity);
    for spread in &mut pod.spec.topology_spread_constraints {
        if let Some(selector) = &mut spread.label_selector {
            selector.add_label_keys(&spread.match_label_keys, &Operator::In, labels);
        }
    }
}

impl Admitted {
    fn limit_ranges(&mut self, cluster: &Cluster, pod: &mut PodManifest) {
        let namespace = &pod.metadata.namespace;
        self.unseen.extend(cluster.gap(Kind::LimitRange, Some(namespace)));
        let ranges = cluster.in_namespace::<LimitRange>(namespace);
        let items = ranges
            .flat_map(|range| range.spec.limits.iter().map(|item| (&range.metadata.name, item)))
            .collect_vec();
        for (range, item) in items.iter().filter(|(_, item)| item.kind == "Container") {
            let (mut limits, mut requests) = (item.default.clone(), item.default_request.clone());
            limits.fill_from(&item.max);
            requests.fill_from(&limits);
            requests.fill_from(&item.min);
            pod.spec.edit_containers(|container| {
                for name in requests.keys().filter(|name| !container.resources.requests.contains(name)) {
                    self.origins.push((
                        Part::Request(name.clone()),
                        Origin::Admission(Kind::LimitRange, (*range).clone()),
                    ));
                }
                container.resources.limits.fill_from(&limits);
                container.resources.requests.fill_from(&requests);
            });
        }
        self.refusals.extend(pod.spec.all_containers().find_map(request_above_limit));
        for (range, item) in items {
            match item.kind.as_str() {
                "Container" => self.refusals.extend(pod.spec.all_containers().find_map(|container| {
                    out_of_range(range, item, Some(&container.name), &container.resources)
                })),
                "Pod" => self.refusals.extend(out_of_range(range, item, None, &totals(&pod.spec))),
                _ => {}
            }
        }
    }

    /// The namespace's node selector, and the class that Cozystack's webhook takes from its label.
    fn namespace(&mut self, cluster: &Cluster, pod: &mut PodManifest) {
        let name = pod.metadata.namespace.clone();
        let namespace = match cluster.find::<Namespace>(&Key::global(name.clone())) {
            Ok(Some(namespace)) => namespace,
            Ok(None) => return,
            Err(gap) => return self.unseen.push(gap),
        };
        let selector = namespace.node_selector();
        for (key, value) in selector.iter() {
            match pod.spec.node_selector.get(key) {
                Some(written) if written != value => {
                    self.refusals.push(AdmissionError::NamespaceSelectorConflict { key: key.clone() });
                }
                Some(_) => {}
                None => self
                    .origins
                    .push((Part::NodeLabel(key.clone()), Origin::Admission(Kind::Namespace, name.clone()))),
            }
        }
        pod.spec.node_selector.fill_from(&selector);
        // The webhook passes over a class that does not exist, and prefers one that the application names.
        let may_exist =
            |class: &&Str| cluster.find::<SchedulingClass>(&Key::global((*class).clone())) != Ok(None);
        let is_open = !pod.metadata.annotations.contains(CLASS_ANNOTATION);
        if let Some(class) =
            namespace.metadata.labels.get(CLASS_ANNOTATION).filter(|_| is_open).filter(may_exist)
        {
            pod.metadata.annotations.insert(CLASS_ANNOTATION, class.clone());
            pod.spec.scheduler_name = COZYSTACK_SCHEDULER.into();
        }
    }

    fn priority(&mut self, cluster: &Cluster, spec: &mut PodSpec) {
        let name = spec.priority_class_name.clone();
        let class = if name.is_empty() {
            let default = cluster
                .all::<PriorityClass>()
                .filter(|class| class.global_default)
                .min_by_key(|class| class.value);
            cluster.gap(Kind::PriorityClass, None).map_or(Ok(default), Err)
        } else {
            cluster.find::<PriorityClass>(&Key::global(name.clone()))
        };
        match (class, BUILT_IN_PRIORITIES.iter().find(|(built_in, _)| name == *built_in)) {
            (Ok(Some(class)), _) => {
                spec.priority = Some(class.value);
                spec.priority_class_name = class.metadata.name.clone();
                spec.preemption_policy = class.preemption_policy.clone();
            }
            (_, Some((_, value))) => spec.priority = Some(*value),
            (Ok(None), None) if name.is_empty() => spec.priority = spec.priority.or(Some(0)),
            (Ok(None), None) => self.refusals.push(AdmissionError::Missing(Kind::PriorityClass, name)),
            (Err(gap), None) => self.unseen.push(gap),
        }
    }

    fn runtime_class(&mut self, cluster: &Cluster, spec: &mut PodSpec) {
        let name = spec.runtime_class_name.clone();
        let class = match cluster.find::<RuntimeClass>(&Key::global(name.clone())) {
            _ if name.is_empty() => return,
            Ok(Some(class)) => class,
            Ok(None) => return self.refusals.push(AdmissionError::Missing(Kind::RuntimeClass, name)),
            Err(gap) => return self.unseen.push(gap),
        };
        spec.overhead = class.overhead.pod_fixed.clone();
        for (key, value) in class.scheduling.node_selector.iter() {
            match spec.node_selector.get(key) {
                Some(own) if own != value => self
                    .refusals
                    .push(AdmissionError::RuntimeSelectorConflict { class: name.clone(), key: key.clone() }),
                Some(_) => {}
                None => self.origins.push((
                    Part::NodeLabel(key.clone()),
                    Origin::Admission(Kind::RuntimeClass, name.clone()),
                )),
            }
        }
        spec.node_selector.fill_from(&class.scheduling.node_selector);
        spec.tolerations = Shared::new(
            spec.tolerations.iter().chain(&class.scheduling.tolerations).unique().cloned().collect(),
        );
    }
}

fn request_above_limit(container: &Container) -> Option<AdmissionError> {
    container.resources.requests.iter().find_map(|(resource, &request)| {
        let limit = *container.resources.limits.get(resource).filter(|limit| request > **limit)?;
        Some(AdmissionError::RequestAboveLimit {
            container: container.name.clone(),
            resource: resource.clone(),
            request,
            limit,
        })
    })
}

/// The pod's requests and limits as a whole, without overhead.
pub(super) fn totals(spec: &PodSpec) -> Requirements {
    let total = |of: fn(&Requirements) -> &ResourceList| {
        let names = spec.all_containers().flat_map(|container| of(&container.resources).keys()).unique();
        let mut list = of(&spec.resources).clone();
        list.fill_from(
            &names
                .map(|name| {
                    (name.clone(), spec.peak(|container| of(&container.resources).get(name).copied()))
                })
                .collect(),
        );
        list
    };
    Requirements {
        requests: total(|requirements| &requirements.requests),
        limits: total(|requirements| &requirements.limits),
    }
}

fn out_of_range(
    range: &Str,
    item: &LimitItem,
    container: Option<&Str>,
    own: &Requirements,
) -> Option<AdmissionError> {
    let ratio = |name: &str| {
        let (limit, request) =
            (own.limits.get(name)?, own.requests.get(name).filter(|request| !request.is_zero())?);
        Some(Quantity::from_millis((limit.as_f64() / request.as_f64() * 1000.0).ceil() as i64))
    };
    let refuse = |bound,
                  (resource, allowed): (&Str, &Quantity),
                  actual: Option<Quantity>,
                  is_within: fn(&Quantity, &Quantity) -> bool| {
        let (range, container, resource) = (range.clone(), container.cloned(), resource.clone());
        (!actual.is_some_and(|actual| is_within(&actual, allowed))).then_some(AdmissionError::OutOfRange(
            Box::new(OutOfRange { range, container, resource, bound, allowed: *allowed, actual }),
        ))
    };
    item.min
        .iter()
        .find_map(|entry| {
            refuse("a request of at least", entry, own.requests.get(entry.0).copied(), Quantity::ge)
        })
        .or_else(|| {
            item.max.iter().find_map(|entry| {
                refuse("a limit of at most", entry, own.limits.get(entry.0).copied(), Quantity::le)
            })
        })
        .or_else(|| {
            item.max_limit_request_ratio.iter().find_map(|entry| {
                refuse("a limit-to-request ratio of at most", entry, ratio(entry.0), Quantity::le)
            })
        })
}
