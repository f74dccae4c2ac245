# What differs between releases. The newest kubelet is 1.33.2.
kind: List
items:
  - {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: host-a}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10, attachable-volumes-csi-disk.test: 0}, nodeInfo: {kubeletVersion: v1.33.2-eks-1}, declaredFeatures: [RestartAllContainersOnContainerExits], images: [{names: ["model:1"], sizeBytes: 2097152000}]}}
  - {kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}, nodeInfo: {kubeletVersion: v1.31.0}}}
  - {kind: StorageClass, metadata: {name: net}, provisioner: disk.test, volumeBindingMode: WaitForFirstConsumer}
  - {kind: PersistentVolumeClaim, metadata: {name: fresh}, spec: {storageClassName: net, resources: {requests: {storage: 1Gi}}}}
  - {kind: PersistentVolume, metadata: {name: local}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [host-a]}]}]}}}}
  - {kind: PersistentVolumeClaim, metadata: {name: local, annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: local}}
  - {kind: Pod, metadata: {name: on-local}, spec: {containers: [{name: c}], volumes: [{name: v, persistentVolumeClaim: {claimName: local}}]}}
  - {kind: Pod, metadata: {name: on-fresh}, spec: {containers: [{name: c}], volumes: [{name: v, persistentVolumeClaim: {claimName: fresh}}]}}
  - {kind: Pod, metadata: {name: restarts}, spec: {containers: [{name: c, restartPolicyRules: [{action: RestartAllContainers}]}]}}
  - {kind: Pod, metadata: {name: two-cores}, spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}
  # It moves a core from one container to the other.
  - kind: Pod
    metadata: {name: resizing}
    spec: {nodeName: b, containers: [{name: x, resources: {requests: {cpu: 500m}}}, {name: z, resources: {requests: {cpu: 1500m}}}]}
    status: {containerStatuses: [{name: x, resources: {requests: {cpu: 1500m}}}, {name: z, resources: {requests: {cpu: 500m}}}]}
---
kind: Case
name: a dump goes by its newest kubelet, and until 1.34.1 the taint is named
args: two-cores
with:
  - {kind: Node, metadata: {name: c}, spec: {taints: [{key: team, effect: NoSchedule}]}}
json: {/kubernetes: {version: 1.33.2, source: kubelets}}
message: "1/3 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated taint {team: }."
---
kind: Case
name: a release that podfit does not know
args: restarts --kubernetes 1.38
warning: podfit knows the rules of Kubernetes 1.29 to 1.37
---
kind: Case
name: an old server drops pod-level resources
pod: {spec: {resources: {requests: {cpu: 9}}}}
fits: a b
warning: Kubernetes 1.33.2 drops spec.resources
---
kind: Case
name: unless a stored pod shows that it keeps them
pod: {spec: {resources: {requests: {cpu: 9}}}}
with:
  - {kind: Pod, metadata: {name: r}, spec: {nodeName: a, resources: {requests: {cpu: 1}}}}
fits: ""
---
kind: Case
name: an old scheduler takes a hostname for a node's name
args: on-local --kubernetes 1.30.3
fits: ""
message: "0/2 nodes are available:"
reasons: {a: only on a node named host-a}
---
kind: Case
name: an older one fails on it
args: on-local --kubernetes 1.29.4
message: nodeinfo not found for node name "host-a"
---
kind: Case
name: a later patch mends that
args: on-local --kubernetes 1.30.7
message: "1/2 nodes are available: 1 node(s) had volume node affinity conflict."
---
kind: Case
name: until 1.31 a node's allocatable can limit its volumes
args: on-fresh --kubernetes 1.31
fits: b
---
kind: Case
name: from 1.37 a driver can keep pods off the nodes that lack it
args: on-fresh --kubernetes 1.37
with:
  - {kind: CSIDriver, metadata: {name: disk.test}, spec: {preventPodSchedulingIfMissing: true, storageCapacity: true}}
  - {kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: disk.test}]}}
  - {kind: CSIStorageCapacity, metadata: {name: all}, storageClassName: net, nodeTopology: {}, capacity: 4Gi}
message: "1/2 nodes are available: 1 disk.test CSI driver is not installed on the node."
json: {/nodes/0/scores/VolumeBinding: 75}
---
kind: Case
name: from 1.36 a node must declare what the pod needs
args: restarts --kubernetes 1.36
message: "1/2 nodes are available: 1 node(s) didn't match Pod's required features."
---
kind: Case
name: from 1.37 a resize holds its largest total
args: two-cores --kubernetes 1.37
fits: a b
---
kind: Case
name: a pod-level resize holds what the pod still has
args: two-cores --kubernetes 1.36
with:
  - {kind: Pod, metadata: {name: r}, spec: {nodeName: a, resources: {requests: {cpu: 1}}}, status: {resources: {requests: {cpu: 3}}}}
fits: ""
---
kind: Case
name: from 1.36 balance scores the change, and image volumes count
args: --kubernetes 1.36
pod: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}], volumes: [{name: v, image: {reference: "model:1"}}]}}
json: {/nodes/0/scores/NodeResourcesBalancedAllocation: 68, /nodes/0/scores/ImageLocality: 100}
---
kind: Case
name: a field that is not modelled is not dropped in silence
pod: {spec: {workloadRef: {name: job, podGroup: workers}}}
code: 3
unknown: a b
