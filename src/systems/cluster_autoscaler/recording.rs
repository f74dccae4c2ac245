//! The names that Cluster Autoscaler and the clouds fix.

use crate::source::recording::{Extension, redacted};

pub struct Vocabulary;

impl Extension for Vocabulary {
    fn vocabulary(&self) -> &'static str {
        "cluster-autoscaler-status last-updated UTC pod-scale-up-delay scale-down-disabled-enabled safe-to-evict-local-volumes \
         on-completion startup-taint status-taint ignore-taint utilization-threshold gpu ignore-daemonsets-mirror-pods \
         skip-nodes-with-local-storage system custom-controller expendable-priority-cutoff max-nodes-total cores memory \
         expander least-waste most random price true false Memory zones instanceGroups grp gke-nodepool nap \
         cloud.google.com aks vmss agentpool kubernetes.azure.com eks.amazonaws.com/nodegroup alpha.eksctl.io/nodegroup-name \
         NodeGroup kops instancegroup MachineDeployment cluster.x-k8s.io/owner-name namespace triggered trigger didn \
         in backoff after failed group size reached exceeded quota limit"
    }

    fn constants(&self) -> &'static str {
        "autoscalerStatus errorCode"
    }

    fn without_secrets(&self, field: &str, text: &str) -> Option<String> {
        (field == "errorMessage").then(|| redacted(text))
    }
}
