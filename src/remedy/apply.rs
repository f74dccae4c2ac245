//! Makes an edit in a pod, a workload's template, a class, a claim or a node.

use itertools::chain;
use serde_json::{Value, json};

use super::edited::{EditedObject, child};
use super::{Edit, Loosening, Side};
use crate::cluster::api::{
    CLASS_ANNOTATION, Container, DeviceRequest, Gate, NodeAffinity, PodAffinity, PodTerm, Spread, Taint,
    Toleration, UNSCHEDULABLE_TAINT, Volume, WeightedNodeTerm, WeightedPodTerm, Workload,
};
use crate::cluster::{
    CPU, EPHEMERAL_STORAGE, Kind, LabelSelector, MEMORY, NodeTerm, Quantity, Requirement, Str,
};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const FULL_WEIGHT: i32 = 100;

/// Where a kind keeps its pod's `metadata` and `spec`.
pub(super) fn template_path(kind: Kind) -> &'static str {
    match kind {
        Kind::CronJob => "/spec/jobTemplate/spec/template",
        _ if kind.makes_pods() => "/spec/template",
        _ => "",
    }
}

impl Side {
    fn field(self) -> &'static str {
        match self {
            Self::Affinity => "podAffinity",
            Self::AntiAffinity => "podAntiAffinity",
        }
    }
}

impl EditedObject {
    /// `None` where the object lacks what the edit would change.
    pub(super) fn apply(&mut self, edit: &Edit) -> Option<()> {
        match edit {
            Edit::Lower { resource, requests, .. } => requests
                .iter()
                .try_for_each(|(container, amount)| self.request(container.as_ref(), resource, *amount)),
            Edit::Tolerate { taint, .. } => self.push(&self.spec("tolerations"), Toleration::of(taint)),
            Edit::ChangeRequest { requests, .. } => {
                let spec =
                    if self.target.kind == Kind::ResourceClaimTemplate { "/spec/spec" } else { "/spec" };
                let found = self.find(&format!("{spec}/devices/requests"), |written: &DeviceRequest| {
                    *written == requests[0]
                })?;
                self.set(&found, &requests[1])
            }
            Edit::RemoveGate(name) => {
                self.remove(&self.find(&self.spec("schedulingGates"), |gate: &Gate| gate.name == *name)?)
            }
            Edit::Unpin(_) => self.remove(&self.spec("nodeName")),
            Edit::DropHostPort(port) => {
                let host_port = self.containers().find_map(|(path, container)| {
                    let index = container.ports.iter().position(|declared| declared.clashes_with(port))?;
                    Some(format!("{path}/ports/{index}/hostPort"))
                })?;
                self.remove(&host_port)
            }
            Edit::CorrectLabel { from, to, .. } => {
                let old = self.selector_entry(&from.key, from.values.first()?)?;
                if from.key != to.key {
                    self.remove(&old)?;
                }
                self.set(&child(&self.spec("nodeSelector"), &to.key), to.values.first()?)
            }
            Edit::DropLabel { key, value, .. } => self.remove(&self.selector_entry(key, value)?),
            Edit::CorrectTerm { term, from, to, .. } => self.set(&self.node_rule(*term, from)?, to),
            Edit::WidenTerm { term, rule, value, .. } => {
                self.push(&format!("{}/values", self.node_rule(*term, rule)?), value)
            }
            Edit::DropFromTerm { term, rule, .. } => {
                self.remove(&self.node_rule(*term, rule)?)?;
                (!self.read::<NodeTerm>(&self.node_term(*term)).is_empty()).then_some(())
            }
            Edit::PreferNodes(_) => self.prefer_nodes(),
            Edit::CorrectTopologyKey { from, to, .. } => self.correct_topology_key(from, to),
            Edit::PreferPods { side, term, .. } => self.prefer_pods(*side, term),
            Edit::SearchNamespaces { term, namespaces, .. } => {
                let found = self.find(&self.pod_terms(Side::Affinity), |written| same_term(written, term))?;
                self.set(&format!("{found}/namespaces"), namespaces)
            }
            Edit::LoosenSpread { spread, how, .. } => self.loosen(spread, how),
            Edit::SwitchClass { from, to } => {
                let annotations = format!("{}/metadata/annotations", template_path(self.target.kind));
                let path = Some(child(&annotations, CLASS_ANNOTATION));
                let path = path.filter(|path| self.read::<Str>(path) == *from)?;
                if to.is_some() { self.set(&path, to) } else { self.remove(&path) }
            }
            Edit::SwitchClaim { from, to } => self.switch_claim(from, to.as_ref()),
            Edit::SwitchStorageClass { to, .. } => self.set("/spec/storageClassName", to),
            Edit::Uncordon(_) => {
                if let Some(taint) =
                    self.find("/spec/taints", |existing: &Taint| existing.key == UNSCHEDULABLE_TAINT)
                {
                    self.remove(&taint)?;
                }
                self.set("/spec/unschedulable", false)
            }
            Edit::LabelNode { key, value, .. } => self.set(&child("/metadata/labels", key), value),
            Edit::Move { .. } => None,
        }
    }

    /// A paused Deployment rolls nothing out.
    pub(super) fn resume(&mut self) -> Option<()> {
        if self.object()?.workload().is_some_and(Workload::is_paused) {
            self.set("/spec/paused", false)
        } else {
            Some(())
        }
    }

    pub(super) fn spec(&self, field: &str) -> String {
        format!("{}/spec/{field}", template_path(self.target.kind))
    }

    /// A class has its affinities directly in its spec.
    fn affinity(&self, field: &str) -> String {
        match self.target.kind {
            Kind::SchedulingClass => self.spec(field),
            _ => self.spec(&format!("affinity/{field}")),
        }
    }

    fn pod_terms(&self, side: Side) -> String {
        format!("{}/{REQUIRED}", self.affinity(side.field()))
    }

    /// The path of a list's first entry that passes the test.
    fn find<T: serde::de::DeserializeOwned>(&self, list: &str, test: impl Fn(&T) -> bool) -> Option<String> {
        self.read::<Vec<T>>(list).iter().position(test).map(|index| format!("{list}/{index}"))
    }

    pub(super) fn containers(&self) -> impl Iterator<Item = (String, Container)> + use<> {
        let listed = |list: String| {
            let containers = self.read::<Vec<Container>>(&list).into_iter().enumerate();
            containers.map(move |(index, container)| (format!("{list}/{index}"), container))
        };
        chain(listed(self.spec("containers")), listed(self.spec("initContainers")))
    }

    fn request(&mut self, container: Option<&Str>, resource: &str, amount: Quantity) -> Option<()> {
        let resources = match container {
            Some(name) => {
                format!("{}/resources", self.containers().find(|(_, container)| container.name == *name)?.0)
            }
            None => self.spec("resources"),
        };
        let [request, limit] =
            ["requests", "limits"].map(|list| child(&format!("{resources}/{list}"), resource));
        // Any other resource cannot be overcommitted, so its limit must equal its request.
        if !matches!(resource, CPU | MEMORY | EPHEMERAL_STORAGE) {
            self.set(&limit, amount)?;
            if !self.has(&request) {
                return Some(());
            }
        }
        self.set(&request, amount)
    }

    fn selector_entry(&self, key: &str, value: &Str) -> Option<String> {
        Some(child(&self.spec("nodeSelector"), key))
            .filter(|path| self.read::<Option<Str>>(path).as_ref() == Some(value))
    }

    fn node_term(&self, term: usize) -> String {
        format!("{}/{REQUIRED}/nodeSelectorTerms/{term}", self.affinity("nodeAffinity"))
    }

    fn node_rule(&self, term: usize, rule: &Requirement) -> Option<String> {
        self.find(&format!("{}/matchExpressions", self.node_term(term)), |written: &Requirement| {
            written == rule
        })
    }

    fn prefer_nodes(&mut self) -> Option<()> {
        let path = self.affinity("nodeAffinity");
        let mut rules: NodeAffinity = self.read(&path);
        let terms =
            rules.required.take()?.terms.into_iter().filter(|term| !term.is_empty() && term.is_valid());
        rules.preferred.extend(terms.map(|preference| WeightedNodeTerm { weight: FULL_WEIGHT, preference }));
        self.set(&path, rules)
    }

    fn prefer_pods(&mut self, side: Side, term: &PodTerm) -> Option<()> {
        let path = self.affinity(side.field());
        let mut rules: PodAffinity = self.read(&path);
        let pod_affinity_term =
            rules.required.remove(rules.required.iter().position(|written| same_term(written, term))?);
        rules.preferred.push(WeightedPodTerm { weight: FULL_WEIGHT, pod_affinity_term });
        self.set(&path, rules)
    }

    fn correct_topology_key(&mut self, from: &str, to: &str) -> Option<()> {
        let spreads = self.spec("topologySpreadConstraints");
        // The API server refuses two spread constraints of one key and kind.
        if self.find(&spreads, |written: &Spread| written.topology_key == to).is_some() {
            return None;
        }
        let mut found = None;
        for list in [spreads, self.pod_terms(Side::Affinity), self.pod_terms(Side::AntiAffinity)] {
            while let Some(rule) = self.find(&list, |rule: &Value| rule["topologyKey"] == from) {
                found = Some(self.set(&format!("{rule}/topologyKey"), to)?);
            }
        }
        found
    }

    fn loosen(&mut self, spread: &Spread, how: &Loosening) -> Option<()> {
        let list = self.spec("topologySpreadConstraints");
        let on_key = |written: &Spread| written.topology_key == spread.topology_key;
        let path = self.find(&list, |written: &Spread| {
            let selector = |rule: &Spread| unfolded(&rule.label_selector, &rule.match_label_keys);
            on_key(written) && written.is_hard() && selector(written) == selector(spread)
        })?;
        let field = |name: &str| format!("{path}/{name}");
        match how {
            Loosening::HonorTaints => self.set(&field("nodeTaintsPolicy"), "Honor"),
            Loosening::DropMinDomains => self.remove(&field("minDomains")),
            Loosening::MaxSkew(skew) => self.set(&field("maxSkew"), skew),
            Loosening::ScheduleAnyway
                if self.find(&list, |written| on_key(written) && !written.is_hard()).is_some() =>
            {
                self.remove(&path)
            }
            Loosening::ScheduleAnyway => {
                if self.has(&field("minDomains")) {
                    self.remove(&field("minDomains"))?;
                }
                self.set(&field("whenUnsatisfiable"), "ScheduleAnyway")
            }
        }
    }

    fn switch_claim(&mut self, from: &Str, to: Option<&Str>) -> Option<()> {
        let mounts = |volume: &Volume| {
            volume.persistent_volume_claim.as_ref().is_some_and(|source| source.claim_name == *from)
        };
        let path = self.find(&self.spec("volumes"), mounts)?;
        match to {
            Some(to) => self.set(&format!("{path}/persistentVolumeClaim/claimName"), to),
            None => self.set(&path, json!({ "name": self.read::<Volume>(&path).name, "emptyDir": {} })),
        }
    }
}

/// A selector without what the API server has added to it for these label keys.
fn unfolded(selector: &Option<LabelSelector>, keys: &[Str]) -> Option<LabelSelector> {
    let mut selector = selector.clone()?;
    selector.match_expressions.retain(|rule| !keys.contains(&rule.key));
    Some(selector)
}

/// Whether two terms are one, though only one of them may have been through the API server.
fn same_term(a: &PodTerm, b: &PodTerm) -> bool {
    let as_written = |term: &PodTerm| {
        let keys = [&term.match_label_keys[..], &term.mismatch_label_keys].concat();
        PodTerm { label_selector: unfolded(&term.label_selector, &keys), ..term.clone() }
    };
    as_written(a) == as_written(b)
}

/// The paths of the requirements that the API server has added for `matchLabelKeys` and
/// `mismatchLabelKeys`, in an order in which they can be removed. It refuses to add them twice.
pub(super) fn folded_requirements(value: &Value, path: &str) -> Vec<String> {
    match value {
        Value::Array(items) => {
            let items = items.iter().enumerate();
            items.flat_map(|(index, item)| folded_requirements(item, &format!("{path}/{index}"))).collect()
        }
        Value::Object(fields) => match value["labelSelector"]["matchExpressions"].as_array() {
            Some(rules) => {
                let keys = ["matchLabelKeys", "mismatchLabelKeys"].map(|list| value[list].as_array());
                let is_folded = |rule: &Value| keys.iter().flatten().any(|keys| keys.contains(&rule["key"]));
                let folded = rules.iter().enumerate().rev().filter(|(_, rule)| is_folded(rule));
                folded.map(|(index, _)| format!("{path}/labelSelector/matchExpressions/{index}")).collect()
            }
            None => fields
                .iter()
                .flat_map(|(name, field)| folded_requirements(field, &child(path, name)))
                .collect(),
        },
        _ => Vec::new(),
    }
}
