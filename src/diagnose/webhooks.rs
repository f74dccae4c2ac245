//! The admission webhooks that see new pods.

use itertools::chain;

use crate::cluster::api::{
    Meta, MutatingWebhookConfiguration, Namespace, ValidatingWebhookConfiguration, Webhook,
};
use crate::cluster::{Cluster, Key, Kind, Labels, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Configured {
    pub kind: Kind,
    pub configuration: Str,
    /// Its place in the configuration.
    pub index: usize,
    pub webhook: Webhook,
}

fn matching<'a>(
    cluster: &'a Cluster,
    wanted: impl Fn(&Webhook) -> bool + Copy + 'a,
) -> impl Iterator<Item = Configured> {
    let mutating = cluster.all::<MutatingWebhookConfiguration>();
    let validating = cluster.all::<ValidatingWebhookConfiguration>();
    let all = chain(
        mutating.map(|found| (Kind::MutatingWebhookConfiguration, &found.metadata.name, &found.webhooks)),
        validating.map(|found| (Kind::ValidatingWebhookConfiguration, &found.metadata.name, &found.webhooks)),
    );
    all.flat_map(move |(kind, name, webhooks)| {
        let found = webhooks.iter().enumerate().filter(move |(_, webhook)| wanted(webhook));
        found.map(move |(index, webhook)| Configured {
            kind,
            configuration: name.clone(),
            index,
            webhook: webhook.clone(),
        })
    })
}

/// Those that the API server calls for a pod with this metadata.
pub fn pod_webhooks(cluster: &Cluster, pod: &Meta) -> Vec<Configured> {
    let namespace = cluster.get::<Namespace>(&Key::global(pod.namespace.clone()));
    let mut labels: Labels = namespace.map(|found| found.metadata.labels.clone()).unwrap_or_default();
    labels.insert("kubernetes.io/metadata.name", pod.namespace.clone());
    matching(cluster, |webhook| webhook.sees_pod(&pod.labels, &labels)).collect()
}

/// The name of the webhook that a controller's message says could not be called.
pub fn unreachable_webhook(message: &str) -> Option<&str> {
    message.split_once("failed calling webhook \"")?.1.split('"').next()
}

pub fn failing_webhook(cluster: &Cluster, message: &str) -> Option<Configured> {
    let name = unreachable_webhook(message)?;
    matching(cluster, |webhook| webhook.name == name).next()
}
