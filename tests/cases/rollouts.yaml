# Pods that hold what another one needs: those of its own Deployment, of a DaemonSet, or of lower priority.
kind: List
items:
  - {kind: Node, metadata: {name: a, labels: {host: a}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - kind: Deployment
    metadata: {name: web}
    spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c}]}}}
  - {kind: ReplicaSet, metadata: {name: web-1, annotations: {deployment.kubernetes.io/revision: "1"}, ownerReferences: &web [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]}}
  - {kind: ReplicaSet, metadata: {name: web-2, annotations: {deployment.kubernetes.io/revision: "2"}, ownerReferences: *web}}
  - {kind: ReplicaSet, metadata: {name: web-3, annotations: {deployment.kubernetes.io/revision: "3"}, ownerReferences: *web}}
  - kind: Pod
    metadata: {name: web-2-a, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-2, controller: true}]}
    spec: {nodeName: a, containers: [{name: c, ports: [{hostPort: 80}], resources: {requests: {cpu: 3}}}]}
  - kind: Pod
    metadata: {name: web-3-a, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-3, controller: true}]}
    spec: {containers: [{name: c, ports: [{hostPort: 80}]}]}
  - kind: Pod
    metadata: {name: web-1-a, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}]}
    spec: {containers: [{name: c, ports: [{hostPort: 80}]}]}
  - kind: Pod
    metadata: {name: agent-a, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, controller: true}]}
    spec: {nodeName: a, containers: [{name: c, ports: [{hostPort: 9100}]}]}
---
kind: Case
name: an old revision in the way of a new one should go first
args: web-3-a
first: "Set maxUnavailable: 1"
---
kind: Case
name: a newer revision in the way is no stuck rollout
args: web-1-a
advice: Give the pod other ports
---
kind: Case
name: a workload's name stands for its waiting pod
args: default/web
code: 1
json: {/node: null}
---
kind: Case
name: a DaemonSet's port is taken on new nodes too
pod: {spec: {containers: [{name: c, ports: [{hostPort: 9100}]}]}}
advice: A new node does not help
---
kind: Case
name: a pod that will preempt needs no change
pod: {spec: {priority: 10, containers: [{name: c, resources: {requests: {cpu: 2}}}]}}
advice: most likely by evicting default/web-2-a from a
json: {/leadsWithAdvice: true}
