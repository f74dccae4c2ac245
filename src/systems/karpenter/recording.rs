//! The names that Karpenter and its clouds fix.

use crate::source::recording::Extension;

pub struct Recording;

impl Extension for Recording {
    fn vocabulary(&self) -> &'static str {
        "karpenter.sh karpenter.k8s.aws karpenter.azure.com kubernetes.azure.com eks.amazonaws.com eks-auto-mode/compute \
         nodepool nodeclaim ec2nodeclass aksnodeclass nodeclass capacity-type spot on-demand reserved initialized \
         registered unregistered do-not-disrupt disrupted instance-cpu-memory-gpu-count-category-family-generation-size \
         sku topology.k8s.aws/zone-id capacity-reservation placement-group compute-type windows-build ebs.csi \
         nano micro small medium large xlarge 2xlarge 3xlarge 4xlarge 6xlarge 8xlarge 9xlarge 12xlarge 16xlarge \
         18xlarge 24xlarge 32xlarge 48xlarge metal habana.ai/gaudi amd.com aws.amazon.com/neuron neuroncore vpc \
         PREFERENCE_POLICY Ignore MIN_VALUES_POLICY BestEffort IGNORE_DRA_REQUESTS FEATURE_GATES \
         SpotToSpotConsolidation true false RAID0 Pod should schedule on node"
    }

    fn constants(&self) -> &'static str {
        "consolidateAfter consolidationPolicy duration expireAfter reasons schedule terminationGracePeriod"
    }
}
