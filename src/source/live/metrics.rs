//! Polls metrics from `custom.metrics.k8s.io` and `metrics.k8s.io`.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde::Deserialize;
use tokio::sync::watch;

use super::discovery::Discovery;
use super::error::RequestError;
use super::news::News;
use super::server::{Server, escaped};
use super::shared::Shared;
use crate::cluster::{Delta, MetricId, Reading};
use crate::source::metrics::{MetricValue, NodeMetrics, PodMetrics, USAGE};

const PERIOD: Duration = Duration::from_secs(5);
const PERIOD_OF_PODS: Duration = Duration::from_secs(60);
const CUSTOM_GROUP: &str = "custom.metrics.k8s.io";
const USAGE_GROUP: &str = "metrics.k8s.io";

#[derive(Deserialize)]
struct List<T> {
    items: Option<Vec<T>>,
}

pub(super) async fn poll(shared: Arc<Shared>, mut wanted: watch::Receiver<Option<BTreeSet<MetricId>>>) {
    let Shared { server, news, .. } = &*shared;
    while let Ok(ids) = wanted.wait_for(Option::is_some).await.map(|ids| ids.clone().unwrap_or_default()) {
        let discovery = shared.discovered().await;
        let (usage, of_pods, custom) = tokio::join!(
            read_usage(server, &discovery, &ids),
            join_all(ids.iter().map(|id| read_pods(server, &discovery, id))),
            join_all(ids.iter().map(|id| read_custom(server, &discovery, id)))
        );
        for (id, reading) in usage.into_iter().chain(custom.into_iter().chain(of_pods).flatten()) {
            let _ = news.send(News::Changed(Delta::Measured(id, Arc::new(reading)))).await;
        }
        let _ = news.send(News::Polled).await;
        let is_of_pods = |id: &MetricId| matches!(id, MetricId::PodUsage(..));
        let period = if ids.is_empty() {
            Duration::MAX
        } else if ids.iter().all(is_of_pods) {
            PERIOD_OF_PODS
        } else {
            PERIOD
        };
        // The pods that wait may change many times a second.
        tokio::time::sleep(if ids.iter().any(is_of_pods) { PERIOD } else { Duration::ZERO }).await;
        let period = if ids.iter().any(is_of_pods) { period - PERIOD } else { period };
        let _ = tokio::time::timeout(period, wanted.changed()).await;
    }
}

async fn items<T: for<'de> Deserialize<'de>>(
    server: &Server,
    discovery: &Discovery,
    group: &str,
    path: &str,
) -> Result<Vec<T>, String> {
    let mut versions = discovery.versions(group).iter().map(|offer| offer.version.as_str());
    let version = versions.find(|version| ["v1beta1", "v1beta2", "v1"].contains(version));
    let version = version.ok_or(format!("the server has no {group} API"))?;
    match server.json::<List<T>>(&format!("/apis/{group}/{version}/{path}")).await {
        Ok(list) => Ok(list.items.unwrap_or_default()),
        Err(RequestError::Forbidden(_)) => Err(format!("no permission to read {group}")),
        Err(error) => Err(error.to_string()),
    }
}

async fn read_custom(server: &Server, discovery: &Discovery, id: &MetricId) -> Option<(MetricId, Reading)> {
    let MetricId::Custom(name) = id else { return None };
    let path = format!("nodes/*/{}", escaped(name));
    let reading = match items(server, discovery, CUSTOM_GROUP, &path).await {
        Ok(values) => Reading::Values(values.into_iter().filter_map(MetricValue::sample).collect()),
        Err(why) => Reading::Failed(why.into()),
    };
    Some((id.clone(), reading))
}

/// Only a remark rests on it, so a failure is not reported.
async fn read_pods(server: &Server, discovery: &Discovery, id: &MetricId) -> Option<(MetricId, Reading)> {
    let MetricId::PodUsage(namespace, key, value) = id else { return None };
    let path = format!(
        "namespaces/{}/pods?labelSelector={}",
        escaped(namespace),
        escaped(&format!("{key}={value}"))
    );
    let pods = items::<PodMetrics>(server, discovery, USAGE_GROUP, &path).await.ok()?;
    let most = |(_, resource): (MetricId, &'static str)| {
        Some((resource, pods.iter().map(|pod| pod.sample(resource)).max_by_key(|sample| sample.value)?))
    };
    Some((id.clone(), Reading::Values(USAGE.into_iter().filter_map(most).collect())))
}

/// One request serves both CPU and memory.
async fn read_usage(
    server: &Server,
    discovery: &Discovery,
    ids: &BTreeSet<MetricId>,
) -> Vec<(MetricId, Reading)> {
    if !USAGE.iter().any(|(id, _)| ids.contains(id)) {
        return Vec::new();
    }
    let nodes = items::<NodeMetrics>(server, discovery, USAGE_GROUP, "nodes").await;
    let reading = |resource: &str| match &nodes {
        Ok(nodes) => Reading::Values(nodes.iter().filter_map(|node| node.sample(resource)).collect()),
        Err(why) => Reading::Failed(why.into()),
    };
    USAGE.into_iter().map(|(id, resource)| (id, reading(resource))).collect()
}
