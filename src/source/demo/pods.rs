//! Stands in for the controllers and the scheduler: makes a script's pods and places them.

use std::sync::Arc;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::Fallible;
use super::script::{App, Binding, Eviction};
use super::stage::{OLD, Stage};
use super::workloads::owner;
use crate::cluster::api::{
    BIND_COMPLETED_ANNOTATION, Condition, DaemonSet, Namespace, Phase, PodManifest, PodStatus,
};
use crate::cluster::{CPU, Delta, HOSTNAME_LABEL, Key, Kind, Pod, Str, ZONE_LABEL};
use crate::fit::{Fit, Settings};
use crate::merge::Question;

const SUFFIX_LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

impl Stage<'_> {
    pub fn deploy(&mut self, app: &App) -> Fallible {
        let (namespace, name) = app.namespace_and_name();
        if self.cluster.get::<Namespace>(&Key::global(namespace)).is_none() {
            let labels = json!({"kubernetes.io/metadata.name": namespace});
            self.put_json(&json!({"kind": "Namespace", "metadata": {"name": namespace, "labels": labels}}))?;
        }
        let mut template = self.template(app);
        let owner = self.put_workload(app, &mut template)?;
        let mut model: PodManifest = serde_json::from_value(template)?;
        model.metadata.namespace = namespace.into();
        model.metadata.name = name.into();
        model.metadata.owner_references.extend(owner);

        let pool = Vec::from_iter(app.pool.clone());
        for index in 0..app.running + app.pending {
            let runs = index < app.running;
            let age = app.age.unwrap_or(if runs { OLD } else { SignedDuration::ZERO });
            let mut pod = self.replica(model.clone(), index, self.now - age);
            let nodes = if app.nodes.is_empty() { &pool } else { &app.nodes };
            let node = self.roomiest(nodes, &pod).filter(|_| runs);
            if let (Some(size), Some(node)) = (app.disk, &node) {
                pod = self.with_volume(&pod, &size.to_string(), node)?;
            }
            let mut document = json!(settled(&pod, node));
            json_patch::merge(&mut document, &json!({"status": app.status}));
            let mut pod: Pod = serde_json::from_value(document)?;
            pod.uid = app.uid.as_ref().map_or(pod.uid, Str::new);
            if pod.is_waiting() {
                pod = pod.edited(|pod| match (&app.says, pod.status.conditions.first_mut()) {
                    _ if app.unseen => pod.status.conditions.clear(),
                    (Some(message), Some(condition)) => condition.message = message.into(),
                    _ => {}
                });
                app.report.iter().try_for_each(|report| self.put_report(report, Kind::Pod, &pod.key()))?;
            }
            self.put(pod);
        }
        Ok(())
    }

    pub fn run_daemons(&mut self) {
        for daemon in self.cluster.all::<DaemonSet>().cloned().collect_vec() {
            let template = daemon.template();
            let mut model = PodManifest {
                metadata: template.metadata.clone(),
                spec: template.spec.to_value(),
                ..Default::default()
            };
            model.metadata.namespace = daemon.metadata.namespace.clone();
            model.metadata.owner_references.push(owner(Kind::DaemonSet, &daemon.metadata.name));
            let hosts = self.cluster.nodes().iter().filter(|host| {
                host.labels().contains(HOSTNAME_LABEL)
                    && !host.pods.iter().any(|pod| *pod.labels() == model.metadata.labels)
            });
            for node in hosts.map(|host| host.node.clone()).collect_vec() {
                let pod =
                    self.replica(model.clone(), 0, node.metadata.creation_timestamp.unwrap_or(self.now));
                self.put(settled(&pod, Some(node.metadata.name.clone())));
            }
        }
    }

    pub fn evict(&mut self, eviction: &Eviction) {
        let pods = self.hosts_among(&eviction.nodes).into_iter().flat_map(|host| &host.pods);
        for old in pods.filter(|pod| !pod.is_tied_to_node()).cloned().collect_vec() {
            self.emit(Delta::Remove(Kind::Pod, old.key()));
            let ordinal = old.name.rsplit('-').next().and_then(|ending| ending.parse().ok()).unwrap_or(0);
            let pod = self.replica(old.manifest(), ordinal, self.now);
            self.put(settled(&pod, self.roomiest(&eviction.to, &pod)));
        }
    }

    pub fn bind(&mut self, binding: &Binding) {
        let is_meant = |pod: &&Arc<Pod>| pod.key().to_string().starts_with(&binding.app);
        for pod in self.cluster.waiting_pods().filter(is_meant).cloned().collect_vec() {
            self.put(settled(&pod, self.roomiest(&binding.to, &pod)));
        }
    }

    /// Gives each refused pod the message that the scheduler would, unless the script has given it one.
    pub fn write_refusals(&mut self) {
        let settings = Settings::default();
        let apps = self.script.steps.iter().flat_map(|step| &step.apps);
        let scripted = apps.filter_map(|app| app.says.as_deref()).collect_vec();
        let is_ours = |pod: &&Arc<Pod>| {
            pod.status().conditions.iter().any(|it| !scripted.contains(&it.message.as_str()))
        };
        for pod in self.cluster.waiting_pods().filter(is_ours).cloned().collect_vec() {
            let fit = Fit::new(&self.cluster, &settings, &Question::new(pod.clone()));
            let Some(message) = fit.message().filter(|_| fit.fitting().is_clear()) else { continue };
            let told = pod.edited(|pod| {
                pod.status.conditions.iter_mut().for_each(|it| it.message = message.as_str().into())
            });
            if told != *pod {
                self.put(told);
            }
        }
    }

    fn replica(&mut self, mut pod: PodManifest, ordinal: usize, created: Timestamp) -> Pod {
        if let Some(owner) = pod.metadata.controller().cloned() {
            let ending =
                if owner.kind == Kind::StatefulSet.name() { ordinal.to_string() } else { self.suffix() };
            pod.metadata.name = format!("{}-{ending}", owner.name).into();
        }
        pod.metadata.uid = format!("{:032x}", self.random.u128(..)).into();
        pod.metadata.creation_timestamp = Some(created);
        pod.into()
    }

    pub fn suffix(&mut self) -> String {
        (0..5).filter_map(|_| self.random.choice(SUFFIX_LETTERS)).map(|letter| char::from(*letter)).collect()
    }

    /// Of the ready nodes with room, one with few of the pod's siblings and much free CPU.
    fn roomiest(&self, nodes: &[String], pod: &Pod) -> Option<Str> {
        let hosts = self.hosts_among(nodes).into_iter().filter(|host| host.node.not_ready().is_none());
        let best = hosts.min_by_key(|host| {
            let siblings = host.pods.iter().filter(|other| other.labels() == pod.labels()).count();
            (host.free(CPU) < pod.demand().requests.cpu, siblings / 3, -host.free(CPU))
        });
        best.map(|host| host.name().clone())
    }

    fn with_volume(&mut self, pod: &Pod, size: &str, node: &str) -> Fallible<Pod> {
        let zone = self.cluster.nodes().find(node).and_then(|host| host.labels().get(ZONE_LABEL)).cloned();
        let (claim, volume) = (format!("data-{}", pod.name), format!("pvc-{}", self.suffix()));
        let term = json!({"matchExpressions": [{"key": ZONE_LABEL, "operator": "In", "values": [zone]}]});
        let claimed = json!({
            "kind": Kind::PersistentVolumeClaim,
            "metadata": {"name": claim, "namespace": pod.namespace(), "annotations": {BIND_COMPLETED_ANNOTATION: "yes"}},
            "spec": {"volumeName": volume, "resources": {"requests": {"storage": size}}},
        });
        let provided = json!({
            "kind": Kind::PersistentVolume,
            "metadata": {"name": volume},
            "spec": {
                "capacity": {"storage": size},
                "claimRef": {"name": claim, "namespace": pod.namespace()},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
            },
        });
        for mut object in [claimed, provided] {
            let common = json!({"spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": "block"}, "status": {"phase": "Bound"}});
            json_patch::merge(&mut object, &common);
            self.put_json(&object)?;
        }
        let mount =
            serde_json::from_value(json!({"name": "data", "persistentVolumeClaim": {"claimName": claim}}))?;
        Ok(pod.edited(|pod| pod.spec.volumes.edit(|volumes| volumes.push(mount))))
    }

    fn put_report(&mut self, report: &Value, kind: Kind, key: &Key) -> Fallible {
        let mut event = json!({
            "kind": Kind::Event,
            "metadata": {"name": format!("{}.{}", key.name, self.suffix()), "namespace": key.namespace},
            "involvedObject": {"kind": kind, "namespace": key.namespace, "name": key.name},
            "lastTimestamp": self.now,
        });
        json_patch::merge(&mut event, report);
        self.put_json(&event)
    }
}

/// The pod running on a node, or refused by the scheduler.
fn settled(pod: &Pod, node: Option<Str>) -> Pod {
    let condition = |kind: &str, status: &str, reason: &str| Condition {
        kind: kind.into(),
        status: status.into(),
        reason: reason.into(),
        last_transition_time: pod.created.get(),
        ..Condition::default()
    };
    let refusal = if pod.spec().scheduling_gates.is_empty() { "Unschedulable" } else { "SchedulingGated" };
    let (phase, conditions) = match node {
        Some(_) => {
            (Phase::Running, vec![condition("PodScheduled", "True", ""), condition("Ready", "True", "")])
        }
        None => (Phase::Pending, vec![condition("PodScheduled", "False", refusal)]),
    };
    let start_time = pod.created.get().filter(|_| node.is_some());
    pod.edited(|pod| {
        pod.spec.node_name = node.unwrap_or_default();
        pod.status = PodStatus { phase, conditions, start_time, ..PodStatus::default() };
    })
}
