# SchedulingClasses: the merge, the default selector, and the quirks of cozystack-scheduler.
kind: List
items:
  - {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, zone: a, disk: ssd}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: Node, metadata: {name: b, labels: {kubernetes.io/hostname: b, zone: b, disk: hdd}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: Node, metadata: {name: c, labels: {kubernetes.io/hostname: c, zone: c, disk: ssd}}, status: {allocatable: {cpu: 1, pods: 10}}}
  - {kind: Pod, metadata: {name: on-a, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k, apps.cozystack.io/application.name: shop, rev: old}, annotations: {scheduler.cozystack.io/scheduling-class: apart}}, spec: {nodeName: a, containers: [{name: c}]}}
  - {kind: Pod, metadata: {name: on-b, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k, apps.cozystack.io/application.name: shop, rev: old}, annotations: {scheduler.cozystack.io/scheduling-class: apart}}, spec: {nodeName: b, containers: [{name: c}]}}
  - {kind: SchedulingClass, metadata: {name: apart}, spec: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]}}}
---
kind: Case
name: the class wins a node selector conflict, and the kubelet will object
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeSelector: {disk: ssd}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler, nodeSelector: {disk: hdd}}
fits: a c
constraint: "class/c: disk=ssd"
warning: overrides the pod's disk=hdd
cause: the kubelet will refuse it
advice: or take the pod out of class
---
kind: Case
name: required terms multiply
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}, {matchExpressions: [{key: zone, operator: In, values: [c]}]}]}}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}, {matchExpressions: [{key: disk, operator: In, values: [ssd]}]}]}}}}
fits: c
---
kind: Case
name: a merge that nothing can satisfy
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler, nodeSelector: {zone: a}}
cause: which no node can ever satisfy
warning: No node can ever satisfy zone=a (pod) and zone=b (class/c)
---
kind: Case
name: an empty class term vanishes into its partner
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}}}
fits: a
---
kind: Case
name: alone it matches nothing
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler}
fits: ""
---
kind: Case
name: nor does an empty list of terms
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: []}}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}}}
fits: ""
---
kind: Case
name: an empty term of the pod's fails the second look
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [c]}]}]}}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}}
message: "0/3 nodes are available: 1 node does not match pod required node affinity, 2 node(s) didn't match Pod's node affinity/selector."
---
kind: Case
name: preferences add up, at weight 1
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 50, preference: {matchExpressions: [{key: zone, operator: In, values: [a]}]}}]}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler, affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, preference: {matchExpressions: [{key: disk, operator: In, values: [ssd]}]}}]}}}
json: {/nodes/0/scores/NodeAffinity: 100, /nodes/2/scores/NodeAffinity: 16}
---
kind: Case
name: lineage labels fill an absent selector
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k, apps.cozystack.io/application.name: shop}}
  spec: {schedulerName: cozystack-scheduler}
fits: c
constraint: (default selector)
---
kind: Case
name: without one of them it matches no pod
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k}}
  spec: {schedulerName: cozystack-scheduler}
fits: a b c
warning: lacks the lineage label apps.cozystack.io/application.name
---
kind: Case
name: so that required affinity fits nowhere
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k}}
  spec: {schedulerName: cozystack-scheduler}
message: "0/3 nodes are available: 3 node(s) didn't match pod affinity rules."
cause: has no selector
advice: Give the pod the label
---
kind: Case
name: other keys can be named
args: --default-label-selector-keys rev
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {rev: old}}
  spec: {schedulerName: cozystack-scheduler}
fits: c
---
kind: Case
name: and none turns the default off
args: --default-label-selector-keys=
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k, apps.cozystack.io/application.name: shop}}
  spec: {schedulerName: cozystack-scheduler}
fits: a b c
---
kind: Case
name: the pod's own terms are never filled
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k, apps.cozystack.io/application.name: shop}}
  spec: {schedulerName: cozystack-scheduler, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]}}}
fits: a b c
---
kind: Case
name: the classes of running pods do not repel a newcomer
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k, apps.cozystack.io/application.name: shop}}
  spec: {schedulerName: cozystack-scheduler}
fits: a b c
---
kind: Case
name: a zone that only the class excludes still counts for spread
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a, b]}]}]}}, topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k, apps.cozystack.io/application.name: shop}}
  spec: {schedulerName: cozystack-scheduler}
fits: ""
cause: Its class c excludes c, which still counts
---
kind: Case
name: spread ignores matchLabelKeys
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [rev]}]}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k, apps.cozystack.io/application.name: shop, rev: new}}
  spec: {schedulerName: cozystack-scheduler}
fits: c
warning: ignores matchLabelKeys
---
kind: Case
name: and nodeAffinityPolicy
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, nodeAffinityPolicy: Ignore}]}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {apps.cozystack.io/application.group: g, apps.cozystack.io/application.kind: k, apps.cozystack.io/application.name: shop}}
  spec: {schedulerName: cozystack-scheduler, nodeSelector: {zone: a}}
fits: a
---
kind: Case
name: node names do not narrow the search
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}}}}
message: "1/3 nodes are available: 2 node(s) didn't match Pod's node affinity/selector."
---
kind: Case
name: resources are filtered before node affinity
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeSelector: {zone: a}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler, containers: [{name: c, resources: {requests: {cpu: 2}}}]}
message: "1/3 nodes are available: 1 Insufficient cpu, 1 node(s) didn't match Pod's node affinity/selector."
---
kind: Case
name: a selector that does not parse stops the pod
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchExpressions: [{key: a, operator: Like}]}}]}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: cozystack-scheduler}
fits: ""
cause: has an invalid selector in its affinity terms
---
kind: Case
name: default-scheduler ignores the class
manifest: [{kind: SchedulingClass, metadata: {name: c}, spec: {nodeSelector: {zone: a}}}]
pod:
  metadata: {annotations: {scheduler.cozystack.io/scheduling-class: c}, labels: {}}
  spec: {schedulerName: default-scheduler}
fits: a b c
warning: default-scheduler ignores classes
json: {/constraints/0/active: false}
---
kind: Case
name: a missing class
pod: {metadata: {annotations: {scheduler.cozystack.io/scheduling-class: aprat}}, spec: {schedulerName: cozystack-scheduler}}
fits: ""
message: 'running PreFilter plugin "CozystackInterPodAffinity": getting SchedulingClass "aprat": schedulingclasses.cozystack.io "aprat" not found'
cause: there is one named apart
---
kind: Case
name: a label is no annotation
pod: {metadata: {labels: {scheduler.cozystack.io/scheduling-class: apart}}, spec: {schedulerName: cozystack-scheduler}}
warning: reads only the pod's annotation
