# Pods that do not run for other reasons than the scheduler's filters.
kind: List
items:
  - {kind: Node, metadata: {name: ok, labels: {kubernetes.io/hostname: ok}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: Node, metadata: {name: down, labels: {kubernetes.io/hostname: down, pool: old}}, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}, conditions: [{type: Ready, status: Unknown, message: Kubelet stopped posting node status.}]}}
  - {kind: Node, metadata: {name: gpu, labels: {kubernetes.io/hostname: gpu, accelerator: big}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
---
kind: Case
name: a gate
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}], schedulingGates: [{name: example.com/queue}]}
code: 1
fits: ""
message: Scheduling is blocked due to non-empty scheduling gates
cause: Held by the scheduling gate example.com/queue
---
kind: Case
name: a scheduler name that nothing serves
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}], schedulerName: typo}
code: 1
cause: nothing seems to serve that name
advice: remove schedulerName from the pod's spec
---
kind: Case
name: one that has placed other pods
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}], schedulerName: other}
  - {kind: Pod, metadata: {name: placed}, spec: {schedulerName: other, nodeName: ok}}
cause: Fits 2 of 3 nodes
warning: does not know the scheduler other
---
kind: Case
name: an image that cannot be pulled
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}], nodeName: ok}
    status: {phase: Pending, containerStatuses: [{name: c, state: {waiting: {reason: ImagePullBackOff, message: denied}}}]}
code: 1
cause: "cannot pull the image app (ImagePullBackOff): denied"
advice: Check the name and tag of app
---
kind: Case
name: a mount that fails
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}], nodeName: ok}
    status: {phase: Pending}
  - {kind: Event, metadata: {name: e}, involvedObject: {kind: Pod, namespace: default, name: q}, reason: FailedMount, message: "secret tls not found", source: {component: kubelet}}
cause: "a volume cannot be mounted (FailedMount): secret tls not found"
advice: Create what the message names
---
kind: Case
name: bound to a node that is not ready
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}], nodeName: down}
    status: {phase: Pending}
cause: that node is not ready
---
kind: Case
name: meant for a node that is not ready
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}], nodeSelector: {pool: old}}
cause: down (the only node with pool=old) is not ready
advice: "Bring back down, which is not ready. Run: kubectl describe node down"
---
kind: Case
name: a GPU node that advertises no GPUs
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, resources: {requests: {nvidia.com/gpu: 1}}}]}
cause: "gpu should have some but advertises none: check the device plugin"
---
kind: Case
name: refused by the kubelet
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}], nodeName: ok}
    status: {phase: Failed, reason: OutOfcpu, message: Pod was rejected}
code: 1
cause: The kubelet on ok refused it (OutOfcpu)
advice: This pod will never run
---
kind: Case
name: the autoscaler has asked for a node, and its status is not seen
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, resources: {requests: {cpu: 9}}}]}
  - {kind: Event, metadata: {name: e}, involvedObject: {kind: Pod, namespace: default, name: q}, reason: TriggeredScaleUp, message: "pool 1->2", source: {component: cluster-autoscaler}}
cause: "Cannot tell whether a node will come: the autoscaler asked for a node (pool 1->2), but its status"
---
kind: Case
name: the autoscaler has refused
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, resources: {requests: {cpu: 9}}}]}
  - {kind: Event, metadata: {name: e}, involvedObject: {kind: Pod, namespace: default, name: q}, reason: NotTriggerScaleUp, message: "max size reached", source: {component: cluster-autoscaler}}
cause: the autoscaler found no group for it (max size reached)
---
kind: Case
name: Karpenter has nominated a claim, and no pool is seen
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, resources: {requests: {cpu: 9}}}]}
  - {kind: Event, metadata: {name: e}, involvedObject: {kind: Pod, namespace: default, name: q}, reason: Nominated, message: "Pod should schedule on nodeclaim/x", source: {component: karpenter}}
cause: Karpenter expected it on nodeclaim/x
---
kind: Case
name: Karpenter has refused
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, resources: {requests: {cpu: 9}}}]}
  - {kind: Event, metadata: {name: e}, involvedObject: {kind: Pod, namespace: default, name: q}, reason: FailedScheduling, message: "no instance type", source: {component: karpenter}}
cause: Karpenter found no pool for it
---
kind: Case
name: podfit finds room that the scheduler does not
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}]}
    status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/3 nodes are available: 3 extender says no."}]}
cause: "disagree: podfit finds room on 2 nodes"
json: {/schedulerMessage: "0/3 nodes are available: 3 extender says no."}
---
kind: Case
name: an older scheduler's wording is no disagreement
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}], nodeSelector: {pool: old}}
    status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/3 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }, 2 node(s) didn't match Pod's node affinity/selector. preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling."}]}
json: {/warnings: []}
---
kind: Case
name: other reasons are
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}], nodeSelector: {pool: old}}
    status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/3 nodes are available: 3 Insufficient cpu."}]}
warning: gives other reasons
---
kind: Case
name: a pod that has waited unseen
args: q
with:
  - kind: Pod
    metadata: {name: q, creationTimestamp: "2030-01-01T00:00:00Z"}
    spec: {containers: [{name: c, image: app}]}
  - {kind: Pod, metadata: {name: later, creationTimestamp: "2030-01-01T01:00:00Z"}, spec: {nodeName: ok}}
cause: check that the scheduler is running
advice: Check that kube-scheduler runs
---
kind: Case
name: a Deployment that a quota holds back
args: deploy/q
with:
  - kind: Deployment
    metadata: {name: q}
    spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: app}]}}}
    status: {conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}
code: 1
cause: "cannot create pods: exceeded quota"
---
kind: Case
name: a StatefulSet that a webhook holds back
args: sts/q
with:
  - {kind: StatefulSet, metadata: {name: q}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: app}]}}}}
  - {kind: Event, metadata: {name: e}, involvedObject: {kind: StatefulSet, namespace: default, name: q}, reason: FailedCreate, message: "admission webhook denied the request", source: {component: statefulset-controller}}
cause: "cannot create pods: admission webhook denied"
---
kind: Case
name: but not once it has its pods
args: sts/q
with:
  - {kind: StatefulSet, metadata: {name: q}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: app}]}}}, status: {replicas: 1}}
  - {kind: Pod, metadata: {name: q-0, labels: {a: b}, ownerReferences: [{kind: StatefulSet, name: q, controller: true}]}, spec: {nodeName: ok, containers: [{name: c, image: app}]}, status: {phase: Running}}
  - {kind: Event, metadata: {name: e}, involvedObject: {kind: StatefulSet, namespace: default, name: q}, reason: FailedCreate, message: "admission webhook denied the request", source: {component: statefulset-controller}}
code: 0
