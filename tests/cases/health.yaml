# Workloads judged by their own pods, and the stage that holds each.
kind: List
items:
- {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, topology.kubernetes.io/zone: x}},
   status: {allocatable: {cpu: 2, pods: 20}, conditions: [{type: Ready, status: "True"}]}}
- kind: Node
  metadata: {name: dead, labels: {kubernetes.io/hostname: dead, topology.kubernetes.io/zone: z}}
  spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}, {key: node.kubernetes.io/unreachable, effect: NoExecute}]}
  status:
    allocatable: {cpu: 2, pods: 20}
    conditions: [{type: Ready, status: Unknown, message: Kubelet stopped posting node status., lastTransitionTime: "2026-03-01T10:00:00Z"}]
- kind: StatefulSet
  apiVersion: apps/v1
  metadata: {name: db}
  spec:
    replicas: 1
    selector: {matchLabels: {app: db}}
    template: {metadata: {labels: {app: db}}, spec: {containers: [{name: c, image: "db:1", resources: {requests: {cpu: 2}}}]}}
- {kind: StorageClass, metadata: {name: late}, provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer}
- {kind: Event, metadata: {name: clock}, reason: FailedScheduling, lastTimestamp: "2026-03-01T10:30:00Z", involvedObject: {kind: Pod, name: gone}}
---
kind: Case
name: a whole workload is well and gets no fix, though no further pod would fit
args: sts/db
with:
- kind: Pod
  metadata: {name: db-0, labels: {app: db}, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeName: a, containers: [{name: c, image: "db:1", resources: {requests: {cpu: 2}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
code: 0
json: {/stage: null, /health/ready: 1, /fixes: [], /first: null}
---
kind: Case
name: a pod that cannot end on a dead node holds its StatefulSet, though a new one would fit
args: sts/db
with:
- kind: Pod
  metadata: {name: db-0, labels: {app: db}, deletionTimestamp: "2026-03-01T10:05:30Z",
    ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeName: dead, containers: [{name: c, image: "db:1", resources: {requests: {cpu: 2}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "False"}]}
code: 1
cause: dead
first: out of service
json: {/stage: node, /health/ready: 0}
---
kind: Case
name: a pod that still looks ready on a dead node does not count
args: sts/db
with:
- kind: Pod
  metadata: {name: db-0, labels: {app: db}, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeName: dead, containers: [{name: c, image: "db:1", resources: {requests: {cpu: 2}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
code: 1
json: {/stage: node, /health/ready: 0}
---
kind: Case
name: a crash loop gives its last reason
args: sts/db
with:
- kind: Pod
  metadata: {name: db-0, labels: {app: db}, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeName: a, containers: [{name: c, image: "db:1", resources: {requests: {cpu: 2}, limits: {memory: 64Mi}}}]}
  status:
    phase: Running
    conditions: [{type: Ready, status: "False"}]
    containerStatuses:
    - {name: c, restartCount: 7, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}
code: 1
cause: OOMKilled
json: {/stage: container}
---
kind: Case
name: a pod that the kubelet refuses is held by the node
args: sts/db
with:
- kind: Pod
  metadata: {name: db-0, labels: {app: db}, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeName: a, containers: [{name: c, image: "db:1"}]}
  status: {phase: Failed, reason: TopologyAffinityError, message: Resources cannot be allocated with Topology locality}
code: 1
cause: TopologyAffinityError
json: {/stage: node}
---
kind: Case
name: a claim that waits for its provisioner is not blamed on the scheduler
args: sts/db
with:
- kind: Pod
  metadata: {name: db-0, labels: {app: db}, creationTimestamp: "2026-03-01T10:00:00Z",
    ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
  spec:
    containers: [{name: c, image: "db:1", resources: {requests: {cpu: 2}}}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]
- kind: PersistentVolumeClaim
  metadata: {name: data-db-0, creationTimestamp: "2026-03-01T10:00:00Z", annotations: {volume.kubernetes.io/selected-node: a}}
  spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  status: {phase: Pending}
code: 1
cause: disk.example.com
json: {/stage: volume}
---
kind: Case
name: a pod of an old revision is named where the template is mended
args: sts/db
with:
- kind: StatefulSet
  apiVersion: apps/v1
  metadata: {name: db}
  spec:
    replicas: 1
    selector: {matchLabels: {app: db}}
    template: {metadata: {labels: {app: db}}, spec: {containers: [{name: c, image: "db:1"}]}}
  status: {replicas: 1, currentRevision: db-old, updateRevision: db-new}
- kind: Pod
  metadata: {name: db-0, labels: {app: db, controller-revision-hash: db-old}, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeSelector: {disk: gone}, containers: [{name: c, image: "db:1"}]}
  status: {phase: Pending}
code: 1
first: db-0
json: {/stage: controller, /first/proven: true}
---
kind: Case
name: a quota is said to be short by what the missing pods need
args: rs/web
with:
- kind: ReplicaSet
  apiVersion: apps/v1
  metadata: {name: web}
  spec:
    replicas: 2
    selector: {matchLabels: {app: web}}
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
  status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: "exceeded quota: team"}]}
- {kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: 500m}}, status: {hard: {requests.cpu: 500m}, used: {requests.cpu: 0}}}
code: 1
cause: short by 1500m
first: quota
json: {/stage: admission, /first/proven: true}
---
kind: Case
name: a quota is raised first even where the pods would then find no node
args: rs/web
with:
- kind: ReplicaSet
  apiVersion: apps/v1
  metadata: {name: web}
  spec:
    replicas: 1
    selector: {matchLabels: {app: web}}
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, resources: {requests: {cpu: 3}}}]}}
  status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: "exceeded quota: team"}]}
- {kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: 500m}}, status: {hard: {requests.cpu: 500m}, used: {requests.cpu: 0}}}
code: 1
first: quota
json: {/stage: admission, /first/proven: false}
---
kind: Case
name: a DaemonSet that selects no node is not well
args: ds/agent
with:
- kind: DaemonSet
  apiVersion: apps/v1
  metadata: {name: agent}
  spec:
    selector: {matchLabels: {app: agent}}
    template: {metadata: {labels: {app: agent}}, spec: {nodeSelector: {topology.kubernetes.io/zone: xx}, containers: [{name: c}]}}
code: 1
json: {/stage: controller}
---
kind: Case
name: a suspended Job is held by its controller
args: job/once
with:
- kind: Job
  apiVersion: batch/v1
  metadata: {name: once}
  spec: {suspend: true, template: {spec: {containers: [{name: c}]}}}
code: 1
cause: suspended
json: {/stage: controller}
