# Manifests before they are applied: controllers, defaults and admission.
kind: List
items:
  - {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, zone: a}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: Node, metadata: {name: b, labels: {kubernetes.io/hostname: b, zone: b, sandbox: "yes"}}, status: {allocatable: {cpu: 1, memory: 8Gi, pods: 10}}}
  - {kind: Node, metadata: {name: c, labels: {kubernetes.io/hostname: c, zone: c}}, spec: {unschedulable: true}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: StorageClass, metadata: {name: zonal, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: disk.test, volumeBindingMode: WaitForFirstConsumer, allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [b]}]}]}
  - {kind: StorageClass, metadata: {name: eager}, provisioner: disk.test}
  - {kind: RuntimeClass, metadata: {name: sandbox}, overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {sandbox: "yes"}}}
  - {kind: Pod, metadata: {name: w-old, labels: {app: w, pod-template-hash: old}}, spec: {nodeName: a, containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
---
kind: Case
name: a limit without a request becomes the request
manifest:
  - kind: Deployment
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {limits: {cpu: 2}}}]}}}
fits: a
json: {/workload: Deployment/w}
---
kind: Case
name: a new template's pods are told from the old ones by their hash
manifest:
  - kind: Deployment
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, image: app}], affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: w}}, matchLabelKeys: [pod-template-hash]}]}}}}}
fits: a b
---
kind: Case
name: without that key the old ones count
manifest:
  - kind: Deployment
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, image: app}], affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: w}}}]}}}}}
fits: b
---
kind: Case
name: a claim template takes the default class
manifest:
  - kind: StatefulSet
    metadata: {name: w}
    spec: {ordinals: {start: 3}, volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}], selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, image: app}]}}}
fits: b
constraint: "pod: claim data-w-3"
json: {/pod: default/w-3}
---
kind: Case
name: a claim that binds at once may land anywhere
manifest:
  - kind: StatefulSet
    metadata: {name: w}
    spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: eager, resources: {requests: {storage: 1Gi}}}}], selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, image: app}]}}}
code: 3
unknown: a b
cause: will get its volume before the pod is placed
---
kind: Case
name: a DaemonSet tolerates cordons, and is meant for every node
manifest:
  - kind: DaemonSet
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}
code: 1
fits: a c
cause: "Fits 2 of the 3 nodes that it is meant for; not b"
---
kind: Case
name: a Job
manifest:
  - kind: Job
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}
fits: a
---
kind: Case
name: a CronJob
manifest:
  - kind: CronJob
    metadata: {name: w}
    spec: {jobTemplate: {spec: {template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}}}
fits: a
---
kind: Case
name: a ReplicaSet
manifest:
  - kind: ReplicaSet
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}
fits: a
---
kind: Case
name: a LimitRange in the file fills in requests
manifest:
  - kind: Job
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, image: app}]}}}
  - {kind: LimitRange, metadata: {name: floor}, spec: {limits: [{type: Container, max: {cpu: 2}}]}}
fits: a
constraint: "limitrange/floor: 2 CPU"
---
kind: Case
name: and refuses what breaks its bounds
manifest:
  - kind: Job
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {limits: {cpu: 3}}}]}}}
  - {kind: LimitRange, metadata: {name: cap}, spec: {limits: [{type: Container, max: {cpu: 2}}]}}
code: 1
cause: LimitRange cap asks for a limit of at most 2 for cpu
---
kind: Case
name: a RuntimeClass adds overhead and a selector
manifest:
  - kind: Job
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {requests: {cpu: 800m}}}], runtimeClassName: sandbox}}}
fits: ""
cause: "Needs 1.05 CPU"
constraint: "runtimeclass/sandbox: sandbox=yes"
---
kind: Case
name: an unknown PriorityClass
manifest:
  - kind: Job
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, image: app}], priorityClassName: nope}}}
code: 1
cause: the PriorityClass nope does not exist
advice: Mend what the refusal names
---
kind: Case
name: a built-in one preempts
manifest:
  - kind: Job
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {requests: {cpu: 4}}}], priorityClassName: system-node-critical}}}
json: {/preemption: {a: [default/w-old]}}
---
kind: Case
name: a quota that is used up
manifest:
  - kind: Job
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}
  - {kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: 2500m}}}
code: 1
cause: ResourceQuota team allows 2500m of requests.cpu, 1 is used, and the pod needs 2
first: Raise requests.cpu to 3 in the quota team
---
kind: Case
name: a quota that wants limits stated
manifest:
  - kind: Job
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}
  - {kind: ResourceQuota, metadata: {name: team}, spec: {hard: {limits.memory: 1Gi}}}
cause: which container c does not state
---
kind: Case
name: a quota of another scope
manifest:
  - kind: Job
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}
  - {kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 0}, scopes: [BestEffort]}}
code: 0
---
kind: Case
name: a pinned pod
manifest:
  - kind: Job
    metadata: {name: w}
    spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, image: app}], nodeName: b}}}
fits: b
reasons: {a: "NodeName: the pod is pinned to b"}
warning: no scheduler looks at it
