apiVersion: v1
kind: Node
metadata: {name: n1, labels: {model: fast}}
status:
  allocatable: {nvidia.com/gpu: 8, pods: 9}
  capacity: {nvidia.com/gpu: 8, pods: 9}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata: {name: fast}
spec: {nodeLabels: {model: fast}}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {name: host}
spec:
  cohort: house
  namespaceSelector: {}
  queueingStrategy: StrictFIFO
  resourceGroups:
    - {coveredResources: [nvidia.com/gpu], flavors: [{name: fast, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {name: guest}
spec:
  cohort: house
  resourceGroups:
    - {coveredResources: [nvidia.com/gpu], flavors: [{name: fast, resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}]}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata: {name: training, namespace: ml}
spec: {clusterQueue: host}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: Workload
metadata: {name: early, namespace: ml}
spec: {podSets: [{name: main, count: 1}]}
status:
  conditions: [{type: QuotaReserved, status: "True"}]
  admission:
    clusterQueue: guest
    podSetAssignments: [{name: main, flavors: {nvidia.com/gpu: fast}, resourceUsage: {nvidia.com/gpu: 6}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: late, namespace: ml, labels: {kueue.x-k8s.io/queue-name: training}}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/a, resources: {limits: {nvidia.com/gpu: 4}}}]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: Workload
metadata:
  name: job-late
  namespace: ml
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: late, uid: any, controller: true}]
spec:
  queueName: training
  podSets: [{name: main, count: 1, template: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]}}}]
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: default}
status: {state: Open}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: ring, namespace: ml}
spec: {minMember: 2}
status: {phase: Inqueue}
---
apiVersion: v1
kind: Pod
metadata: {name: ring-0, namespace: ml, annotations: {scheduling.k8s.io/group-name: ring}}
spec:
  schedulerName: volcano
  containers: [{name: main, image: example.com/a, resources: {limits: {nvidia.com/gpu: 5}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: ring-1, namespace: ml, annotations: {scheduling.k8s.io/group-name: ring}}
spec:
  schedulerName: volcano
  containers: [{name: main, image: example.com/a, resources: {limits: {nvidia.com/gpu: 5}}}]
