//! Peloton job files, v0 and v1alpha, as pods.

use std::collections::BTreeMap;

use serde_json::Value;

use super::field::Field;
use super::{CONSTRAINT_ANNOTATION, Constraint, Invalid};
use crate::cluster::api::{Container, PodManifest, Requirements};
use crate::cluster::{CPU, Cluster, EPHEMERAL_STORAGE, Labels, MEMORY, Quantity, ResourceList, Shared};

const GPU: &str = "nvidia.com/gpu";
const MEBIBYTE: f64 = (1 << 20) as f64;

/// Instances of a job that are placed alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// Without a namespace. Its constraint is in [`CONSTRAINT_ANNOTATION`].
    pub manifest: PodManifest,
    pub instances: u32,
}

/// What placement reads of a task's config.
#[derive(Clone, Default, PartialEq)]
struct Config {
    labels: Labels,
    limits: Vec<ResourceList>,
    constraint: Option<Constraint>,
}

pub fn is_job(document: &Value) -> bool {
    let root = Field::root(document);
    let has = |name| root.get(name).is_ok_and(|field| !field.is_absent());
    !has("kind") && ["defaultconfig", "defaultspec", "instanceconfig", "instancespec"].into_iter().any(has)
}

/// The job's default task, then one named `JOB-N` for each instance N that differs from it.
pub fn tasks_of(document: &Value, cluster: &Cluster) -> Result<Vec<Task>, Invalid> {
    let root = Field::root(document);
    let either = |v0, v1alpha| root.get(v0)?.present().map_or_else(|| root.get(v1alpha), Ok);
    let name = root.get("name")?.text()?;
    let name = if name.is_empty() { "job" } else { &name };
    let count = root.get("instancecount")?.present().map(|field| field.count()).transpose()?;
    let default = Config::default().overlaid(&either("defaultconfig", "defaultspec")?)?;
    let mut special = BTreeMap::new();
    for (key, field) in either("instanceconfig", "instancespec")?.entries()? {
        let index: u32 = key.parse().map_err(|_| field.invalid("expected an instance number as the key"))?;
        let config = default.clone().overlaid(&field)?;
        if config != default && count.is_none_or(|count| index < count) {
            special.insert(index, config);
        }
    }
    let plain = count.map_or(1, |count| count.max(1).saturating_sub(special.len() as u32));
    // Where no node reports its disk, asking for some would refuse them all for no real reason.
    let has_disk = cluster.nodes().iter().any(|host| host.allocatable.ephemeral_storage > 0);
    let special =
        special.into_iter().map(|(index, config)| config.task(&format!("{name}-{index}"), 1, has_disk));
    Ok((plain > 0).then(|| default.task(name, plain, has_disk)).into_iter().chain(special).collect())
}

impl Config {
    /// Each part that `field` sets replaces the old one whole.
    fn overlaid(mut self, field: &Field) -> Result<Self, Invalid> {
        if let Some(labels) = field.get("labels")?.present() {
            let pair = |label: &Field| Ok((label.get("key")?.text()?, label.get("value")?.text()?));
            self.labels = labels.items()?.iter().map(pair).collect::<Result<_, Invalid>>()?;
        }
        if let Some(resource) = field.get("resource")?.present() {
            self.limits = vec![limits(&resource)?];
        } else if let Some(containers) = field.get("containers")?.present() {
            let containers = containers.items()?;
            self.limits = containers
                .iter()
                .map(|container| limits(&container.get("resource")?))
                .collect::<Result<_, _>>()?;
        }
        self.constraint = Constraint::at(field.get("constraint")?)?.or(self.constraint);
        Ok(self)
    }

    fn task(mut self, name: &str, instances: u32, has_disk: bool) -> Task {
        let container = |(index, mut requests): (usize, ResourceList)| {
            if !has_disk {
                requests.remove(EPHEMERAL_STORAGE);
            }
            let resources = Requirements { limits: requests.clone(), requests };
            Container { name: format!("task-{index}").into(), resources, ..Container::default() }
        };
        if self.limits.is_empty() {
            self.limits.push(ResourceList::default());
        }
        let mut manifest = PodManifest::default();
        manifest.metadata.name = name.into();
        manifest.metadata.labels = self.labels;
        manifest.spec.containers = Shared::new(self.limits.into_iter().enumerate().map(container).collect());
        // A task without a tree is still kept off exclusive hosts, as is one whose tree asks nothing.
        let constraint = self.constraint.unwrap_or(Constraint::And(Vec::new()));
        manifest.metadata.annotations.insert(CONSTRAINT_ANNOTATION, constraint.to_annotation());
        Task { manifest, instances }
    }
}

fn limits(resource: &Field) -> Result<ResourceList, Invalid> {
    let scaled = |name, factor: f64| Ok((resource.get(name)?.number()? * factor).round() as i64);
    let amounts = [
        (CPU, Quantity::from_millis(scaled("cpulimit", 1000.0)?)),
        (MEMORY, Quantity::from_bytes(scaled("memlimitmb", MEBIBYTE)?)),
        (EPHEMERAL_STORAGE, Quantity::from_bytes(scaled("disklimitmb", MEBIBYTE)?)),
        (GPU, Quantity::from_units(resource.get("gpulimit")?.number()?.ceil() as i64)),
    ];
    Ok(amounts.into_iter().filter(|(_, amount)| !amount.is_zero()).collect())
}
