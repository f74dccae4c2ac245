//! Plays a script step by step, and records what changes.

use std::sync::Arc;

use itertools::{Itertools, iproduct};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::Fallible;
use super::script::{Metric, Patch, Pool, Script, Step, is_among};
use crate::cluster::api::{Node, Taint, TaintEffect};
use crate::cluster::{
    CPU, Cluster, Coverage, Delta, HOSTNAME_LABEL, Host, Kind, MEMORY, MetricId, Object, Quantity,
    REGION_LABEL, Reading, Resources, Sample, ZONE_LABEL,
};
use crate::source::recording::{Frame, Recording};

const READING_PERIOD: SignedDuration = SignedDuration::from_mins(1);
pub const OLD: SignedDuration = SignedDuration::from_hours(9 * 24);

pub struct Stage<'a> {
    pub script: &'a Script,
    pub cluster: Cluster,
    pub now: Timestamp,
    pub random: fastrand::Rng,
    deltas: Vec<Delta>,
}

impl<'a> Stage<'a> {
    pub fn play(script: &'a Script) -> Fallible<Recording> {
        let random = fastrand::Rng::with_seed(1);
        let mut stage =
            Self { script, cluster: Cluster::default(), now: script.start, random, deltas: Vec::new() };
        stage.emit(Delta::Version(script.version.as_str().into()));
        Kind::all().for_each(|kind| stage.emit(Delta::Covered(kind, Coverage::Complete)));

        let length = script.steps.last().map(|step| step.at).unwrap_or_default();
        let readings = (0..).map(|count| READING_PERIOD * count).take_while(|at| *at <= length);
        let mut recording = Recording::default();
        for at in readings.merge(script.steps.iter().map(|step| step.at)).dedup() {
            stage.now = script.start + at;
            for step in script.steps.iter().filter(|step| step.at == at) {
                stage.take(step)?;
            }
            script.metrics.iter().for_each(|metric| stage.measure(metric, at, length));
            stage.measure_usage();
            recording.frames.push(Frame { at: stage.now, deltas: std::mem::take(&mut stage.deltas) });
        }
        Ok(recording)
    }

    pub fn emit(&mut self, delta: Delta) {
        self.cluster.apply(delta.clone());
        self.deltas.push(delta);
    }

    pub fn put(&mut self, object: impl Into<Object>) {
        self.emit(Delta::Put(object.into()));
    }

    pub fn put_json(&mut self, document: &Value) -> Fallible {
        let kind: Kind = serde_json::from_value(document["kind"].clone())?;
        self.put(kind.decode(document)?);
        Ok(())
    }

    pub fn hosts_among(&self, starts: &[String]) -> Vec<&Host> {
        let nodes = self.cluster.nodes();
        nodes.sorted(&nodes.filter(|host| is_among(host.name(), starts)))
    }

    fn take(&mut self, step: &Step) -> Fallible {
        step.pools.iter().try_for_each(|pool| self.add_pool(pool))?;
        step.patches.iter().try_for_each(|patch| self.patch(patch))?;
        step.apps.iter().try_for_each(|app| self.deploy(app))?;
        self.run_daemons();
        step.objects.iter().try_for_each(|object| self.put_json(object))?;
        step.evict.iter().for_each(|eviction| self.evict(eviction));
        step.bind.iter().for_each(|binding| self.bind(binding));
        self.write_refusals();
        Ok(())
    }

    fn add_pool(&mut self, pool: &Pool) -> Fallible {
        let region = &self.script.region;
        let endings = match pool.only.is_empty() {
            true => iproduct!('a'..='c', 1..=pool.per_zone).map(|(zone, n)| format!("{zone}{n}")).collect(),
            false => pool.only.clone(),
        };
        let created = if self.now == self.script.start { self.now - OLD * 4 } else { self.now };
        let taint = pool.taint.clone().map(|taint| Taint { effect: TaintEffect::NoSchedule, ..taint });
        for ending in endings {
            let name = format!("{}-{ending}", pool.name);
            let mut labels = json!({
                HOSTNAME_LABEL: name,
                REGION_LABEL: region,
                ZONE_LABEL: format!("{region}{}", ending.trim_end_matches(char::is_numeric)),
                "kubernetes.io/arch": "amd64",
                "kubernetes.io/os": "linux",
                "pool": pool.name,
            });
            json_patch::merge(&mut labels, &json!(pool.labels));
            self.put_json(&json!({
                "kind": "Node",
                "metadata": {"name": name, "labels": labels, "creationTimestamp": created},
                "spec": {"taints": taint.as_slice()},
                "status": {
                    "allocatable": {CPU: pool.cpu, MEMORY: pool.memory, "pods": 110, "ephemeral-storage": "95Gi"},
                    "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
                    "nodeInfo": {"kubeletVersion": self.script.version},
                },
            }))?;
        }
        Ok(())
    }

    fn patch(&mut self, patch: &Patch) -> Fallible {
        for old in self.hosts_among(&patch.nodes).iter().map(|host| host.node.clone()).collect_vec() {
            let mut document = json!(old);
            json_patch::merge(&mut document, &patch.with);
            let mut node: Node = serde_json::from_value(document)?;
            node.spec.taints = old.spec.taints.iter().chain(&node.spec.taints).unique().cloned().collect();
            self.put(node);
        }
        Ok(())
    }

    fn measure(&mut self, metric: &Metric, at: SignedDuration, length: SignedDuration) {
        let start = self.script.start;
        let mut samples = Vec::new();
        for host in self.cluster.nodes().iter().filter(|host| host.labels().contains(HOSTNAME_LABEL)) {
            let (value, taken) = match metric.trends.iter().find(|trend| is_among(host.name(), &trend.nodes))
            {
                None => (metric.usual + (host.id % 9) as f64 - 4.0 + self.random.f64() * 2.0, at),
                Some(trend) if trend.until.is_some_and(|until| at >= until) => continue,
                Some(trend) => {
                    let taken = trend.frozen.map_or(at, |frozen| frozen.min(at));
                    let share = taken.div_duration_f64(trend.until.unwrap_or(length));
                    (trend.from + (trend.to - trend.from) * share, taken)
                }
            };
            let value = Quantity::from_millis((value * 10.0).round() as i64 * 100);
            samples.push((host.name().clone(), Sample { value, at: Some(start + taken) }));
        }
        let reading = Reading::Values(samples.into_iter().collect());
        self.emit(Delta::Measured(MetricId::Custom(metric.name.as_str().into()), Arc::new(reading)));
    }

    /// Pods use some two thirds of what they request.
    fn measure_usage(&mut self) {
        for (id, resource) in [(MetricId::CpuUsage, CPU), (MetricId::MemoryUsage, MEMORY)] {
            let hosts = self.cluster.nodes().iter();
            let samples =
                hosts.filter(|host| !host.pods.is_empty() && host.node.not_ready().is_none()).map(|host| {
                    let used = host.demand.requests.get(resource) * self.random.i64(60..75) / 100;
                    let value = Resources::quantity(resource, used);
                    (host.name().clone(), Sample { value, at: Some(self.now) })
                });
            let reading = Reading::Values(samples.collect());
            self.emit(Delta::Measured(id, Arc::new(reading)));
        }
        let running = |id: &MetricId| {
            let mut cohorts = self.cluster.cohorts().filter_map(|cohort| cohort.members.first());
            cohorts.find(|member| MetricId::of_replicas(&member.pod).as_ref() == Some(id))
        };
        let waiting = self.cluster.waiting_pods().filter_map(|pod| MetricId::of_replicas(pod)).dedup();
        let readings = waiting.filter_map(|id| {
            let requests = &running(&id)?.pod.demand().requests;
            let sample = |resource| {
                let value = Resources::quantity(resource, requests.get(resource) * 2 / 3);
                (resource, Sample { value, at: Some(self.now) })
            };
            Some(Delta::Measured(
                id,
                Arc::new(Reading::Values([CPU, MEMORY].map(sample).into_iter().collect())),
            ))
        });
        readings.collect_vec().into_iter().for_each(|reading| self.emit(reading));
    }
}
