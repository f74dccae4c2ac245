//! Pod names for a shell's completion, without loading the cluster.

use super::server::Server;
use crate::cluster::{Key, Kind};

impl Server {
    /// Of one namespace's pods, and of pending ones everywhere. What may not be listed is left out.
    pub async fn pod_names(&self, namespace: &str) -> Vec<Key> {
        let (here, pending) = tokio::join!(
            self.metadata(Kind::Pod, Some(namespace), &[("resourceVersion", "0")]),
            self.metadata(
                Kind::Pod,
                None,
                &[("resourceVersion", "0"), ("fieldSelector", "status.phase=Pending")]
            ),
        );
        [here, pending].into_iter().flatten().flatten().map(|pod| pod.key()).collect()
    }
}
