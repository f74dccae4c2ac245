//! The names that Karpenter and its clouds fix.

use crate::source::recording::Extension;

pub struct Vocabulary;

impl Extension for Vocabulary {
    fn vocabulary(&self) -> &'static str {
        "karpenter.sh karpenter.k8s.aws karpenter.azure.com kubernetes.azure.com eks.amazonaws.com eks-auto-mode/compute \
         nodepool nodeclaim ec2nodeclass aksnodeclass nodeclass capacity-type spot on-demand reserved initialized \
         registered unregistered do-not-disrupt disrupted instance-cpu-memory-gpu-count-category-family-generation-size \
         sku topology.k8s.aws/zone-id capacity-reservation placement-group compute-type windows-build ebs.csi \
         nano micro small medium large xlarge 2xlarge 3xlarge 4xlarge 6xlarge 8xlarge 9xlarge 12xlarge 16xlarge \
         18xlarge 24xlarge 32xlarge 48xlarge metal habana.ai/gaudi amd.com aws.amazon.com/neuron neuroncore vpc \
         g4dn g4ad g5 g5g g6 g6e g6f gr6 g7e p3dn p4d p4de p5 p5e p5en p6 inf1 inf2 trn1 trn2 t3 t3a t4g \
         c5 c5a c5d c5n c6a c6g c6gd c6gn c6i c6id c6in c7a c7g c7gd c7i c8a c8g c8i flex \
         m5 m5a m5d m5n m6a m6g m6gd m6i m6id m6in m7a m7g m7gd m7i m8a m8g m8i \
         r5 r5a r5d r5n r6a r6g r6gd r6i r6id r6in r7a r7g r7gd r7i r8a r8g r8i i3en i4g i4i i7i i8g \
         PREFERENCE_POLICY Ignore MIN_VALUES_POLICY BestEffort IGNORE_DRA_REQUESTS FEATURE_GATES \
         SpotToSpotConsolidation true false RAID0 Pod should schedule on node"
    }

    fn constants(&self) -> &'static str {
        "consolidateAfter consolidationPolicy duration expireAfter reasons schedule terminationGracePeriod"
    }
}
