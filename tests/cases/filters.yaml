# Each stock filter, and the specifics that podfit gives for it.
kind: List
items:
  - {kind: Node, metadata: {name: a1, labels: {kubernetes.io/hostname: a1, zone: a, disk: ssd, gen: "3"}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: Node, metadata: {name: a2, labels: {kubernetes.io/hostname: a2, zone: a, disk: hdd, gen: "12"}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: Node, metadata: {name: b1, labels: {kubernetes.io/hostname: b1, zone: b}}, spec: {taints: [{key: batch, value: "only", effect: NoSchedule}]}, status: {allocatable: {cpu: 8, memory: 8Gi, pods: 10}}}
  - {kind: Node, metadata: {name: c1, labels: {kubernetes.io/hostname: c1, zone: c}}, spec: {unschedulable: true}, status: {allocatable: {cpu: 2, memory: 8Gi, pods: 1}}}
  - {kind: Namespace, metadata: {name: default}}
  - {kind: Namespace, metadata: {name: other, labels: {team: x}}}
  - kind: Pod
    metadata: {name: web, labels: {app: web}}
    spec: {nodeName: a1, containers: [{name: c, ports: [{hostPort: 80, hostIP: 10.0.0.1}], resources: {requests: {cpu: 2800m}}}]}
  - kind: Pod
    metadata: {name: db, namespace: other, labels: {app: db}}
    spec:
      nodeName: a2
      containers: [{name: c, resources: {requests: {cpu: 3}}}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, namespaceSelector: {}, labelSelector: {matchLabels: {noisy: "true"}}}]}}
  - {kind: Pod, metadata: {name: done}, spec: {nodeName: a2, containers: [{name: c, resources: {requests: {cpu: 4}}}]}, status: {phase: Succeeded}}
  - {kind: Pod, metadata: {name: big}, spec: {containers: [{name: c, resources: {requests: {cpu: 3}}}]}}
---
kind: Case
name: a full pool is told by its best node, not by the other pools
args: big
code: 1
message: "0/4 nodes are available: 1 node(s) had untolerated taint(s), 1 node(s) were unschedulable, 2 Insufficient cpu."
cause: "too little free: the most is 1.2 (a1)"
reasons: {a1: "NodeResourcesFit: wants 3 CPU, 1.2 free of 4", b1: "TaintToleration: batch=only:NoSchedule"}
---
kind: Case
name: every failing check is reported, not only the first
args: big
reasons: {c1: "NodeUnschedulable: cordoned\nNodeResourcesFit: wants 3 CPU"}
---
kind: Case
name: room in pieces too small
pod: {spec: {nodeSelector: {zone: a}, containers: [{name: c, resources: {requests: {cpu: 2}}}]}}
cause: "2.2 free in all, but in pieces too small."
---
kind: Case
name: larger than any node
pod: {spec: {containers: [{name: c, resources: {requests: {memory: 9Gi}}}]}}
cause: "even when empty: the largest has 8Gi"
---
kind: Case
name: a running pod does not count against itself
args: web
code: 0
fits: a1
cause: Runs on a1
---
kind: Case
name: an init container counts with the sidecars before it
pod:
  spec:
    containers: [{name: c, resources: {requests: {cpu: 100m}}}]
    initContainers:
      - {name: side, restartPolicy: Always, resources: {requests: {cpu: 300m}}}
      - {name: init, resources: {requests: {cpu: 800m}}}
fits: a1
constraint: "pod: 1.1 CPU"
---
kind: Case
name: a pod-level request replaces the containers', and overhead is added
args: q
with: [{kind: Pod, metadata: {name: q}, spec: {overhead: {cpu: 250m}, resources: {requests: {cpu: 1}}, containers: [{name: c, resources: {requests: {cpu: 10m}}}]}}]
constraint: "pod: 1.25 CPU"
fits: ""
---
kind: Case
name: the pod count
pod: {spec: {nodeSelector: {zone: c}, tolerations: [{operator: Exists}]}}
with: [{kind: Pod, metadata: {name: filler}, spec: {nodeName: c1, containers: [{name: c}]}}]
cause: "is at its pod limit (1 pod on c1)"
advice: raise maxPods
---
kind: Case
name: labels compare as numbers, and a missing one fails
pod: {spec: {tolerations: [{operator: Exists}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: gen, operator: Gt, values: ["4"]}]}]}}}}}
fits: a2
reasons: {a1: "has gen=3, needs gen>4"}
---
kind: Case
name: naming a node narrows the search
pod: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [b1]}]}]}}}}}
message: "0/4 nodes are available: 1 node(s) had untolerated taint(s), 3 node(s) didn't satisfy plugin(s) [NodeAffinity]."
cause: "b1 (the only node that it may run on) has the taint batch=only:NoSchedule"
---
kind: Case
name: a selector in the wrong case
pod: {spec: {nodeSelector: {disk: SSD}}}
cause: "no node has that: nodes have disk=ssd"
fix: to disk=ssd
---
kind: Case
name: a host port clashes on a shared address
pod: {spec: {containers: [{name: c, ports: [{containerPort: 80, hostPort: 80}]}]}}
fits: a2
reasons: {a1: "NodePorts: port 80 is held by default/web"}
---
kind: Case
name: but not on another address
pod: {spec: {containers: [{name: c, ports: [{containerPort: 80, hostPort: 80, hostIP: 10.0.0.2}]}]}}
fits: a1 a2
---
kind: Case
name: a cordoned zone still counts for spread
pod:
  metadata: {labels: {app: web}}
  spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}
fits: ""
reasons: {a2: "PodTopologySpread: skew 2 > 1: a has 1 matching pod (b 0, c 0, a 1)"}
cause: "b1 has the untolerated taint batch=only:NoSchedule, so it cannot go to b, which still counts"
---
kind: Case
name: affinity searches only the pod's namespace
pod: {spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]}}}}
cause: "searches only default, while such a pod runs in other"
---
kind: Case
name: unless it selects others
pod: {spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, namespaceSelector: {matchLabels: {team: x}}, labelSelector: {matchLabels: {app: db}}}]}}}}
fits: a2
---
kind: Case
name: the first pod of a set may go anywhere
pod:
  metadata: {labels: {app: new}}
  spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: new}}}]}}}
fits: a1 a2
---
kind: Case
name: another pod's anti-affinity covers its whole zone
pod: {metadata: {labels: {noisy: "true"}}}
reasons: {a1: "InterPodAffinity: repelled by other/db in zone a"}
cause: "The anti-affinity of pod other/db keeps it off both nodes"
---
kind: Case
name: a nominated pod holds its room
pod: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
with: [{kind: Pod, metadata: {name: next}, spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}, status: {nominatedNodeName: a1}}]
fits: a2
reasons: {a1: "after 1 promised to nominated pods"}
---
kind: Case
name: preemption names the victims on each node
args: urgent
with: [{kind: Pod, metadata: {name: urgent}, spec: {priority: 9, containers: [{name: c, resources: {requests: {cpu: 3}}}]}}]
json: {/preemption: {a1: [default/web], a2: [other/db]}}
---
kind: Case
name: and says why it cannot help
args: patient
with: [{kind: Pod, metadata: {name: patient}, spec: {priority: 9, preemptionPolicy: Never, containers: [{name: c, resources: {requests: {cpu: 3}}}]}}]
json: {/preemption: {}, /preemptionNote: "It evicts no pod to make room: its preemptionPolicy is Never."}
---
kind: Case
name: memory in millibytes
pod: {spec: {containers: [{name: c, resources: {requests: {memory: 400m}}}]}}
code: 0
cause: "requests memory 400m, which means 0.4 bytes, not 400Mi"
advice: "In container c, write memory: 400Mi in place of 400m."
---
kind: Case
name: an unreadable pod leaves its node unknown
pod: {spec: {nodeSelector: {disk: ssd}}}
with: [{kind: Pod, metadata: {name: torn}, spec: {nodeName: a1, containers: [{name: c, resources: {requests: {cpu: lots}}}]}}]
code: 3
unknown: a1
message: "null"
cause: "Pod default/torn could not be read"
---
kind: Case
name: a host constraint rules nodes out but stays out of the scheduler's message
pod: {metadata: {annotations: {podfit/host-constraint: "{type: 1, labelconstraint: {kind: 1, condition: 1, requirement: 1, label: {key: app, value: web}}}"}}}
fits: a2
message: "2/4 nodes are available: 1 node(s) had untolerated taint(s), 1 node(s) were unschedulable."
reasons: {a1: "HostConstraint: "}
warning: kube-scheduler
