//! The words that anonymizing must keep for Kueue's rules to hold.

use crate::source::recording::Extension;

pub struct Vocabulary;

impl Extension for Vocabulary {
    fn vocabulary(&self) -> &'static str {
        "kueue.x-k8s.io/queue-name priority-class managed workload podset admission-gated-by job-min-parallelism \
         pod-group-name pod-group-total-count role-hash required preferred unconstrained slice topology main default \
         true jobset.sigs.k8s.io/replicatedjob-name v1beta1 v1beta2 v1alpha2 StrictFIFO BestEffortFIFO None Hold \
         HoldAndDrain Never Any LowerPriority LowerOrNewerEqualPriority MayStopSearch TryNextFlavor Borrow Preempt \
         PreemptionOverBorrowing BorrowingOverPreemption UsageBasedAdmissionFairSharing Pending Ready Retry Rejected \
         workloadpriorityclass waiting for all admitted workloads to be in PodsReady condition"
    }
}
