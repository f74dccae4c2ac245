//! Pod names for a shell's completion, without loading the cluster.

use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, ListParams};

use super::Server;
use crate::cluster::Key;

impl Server {
    /// Of one namespace's pods, and of pending ones everywhere. What may not be listed is left out.
    pub async fn pod_names(&self, namespace: &str) -> Vec<Key> {
        let (here, everywhere) =
            (Api::<Pod>::namespaced(self.client(), namespace), Api::<Pod>::all(self.client()));
        let cached = ListParams::default().match_any();
        let pending = cached.clone().fields("status.phase=Pending");
        let lists = tokio::join!(here.list_metadata(&cached), everywhere.list_metadata(&pending));
        let pods = [lists.0, lists.1].into_iter().flatten().flat_map(|list| list.items);
        pods.filter_map(|pod| Some(Key::new(pod.metadata.namespace?, pod.metadata.name?))).collect()
    }
}
