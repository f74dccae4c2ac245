# Volumes and devices.
kind: List
items:
  - {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, topology.kubernetes.io/zone: a}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: Node, metadata: {name: b, labels: {kubernetes.io/hostname: b, topology.kubernetes.io/zone: b}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
  - {kind: StorageClass, metadata: {name: net}, provisioner: disk.test, volumeBindingMode: WaitForFirstConsumer}
  - {kind: PersistentVolume, metadata: {name: in-b}, spec: {csi: {driver: disk.test, volumeHandle: h}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
  - {kind: PersistentVolume, metadata: {name: spare}, spec: {storageClassName: local, capacity: {storage: 5Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]}]}}}, status: {phase: Available}}
  - {kind: PersistentVolumeClaim, metadata: {name: bound, annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: in-b, accessModes: [ReadWriteOncePod]}}
  - {kind: PersistentVolumeClaim, metadata: {name: one}, spec: {storageClassName: local, resources: {requests: {storage: 1Gi}}}}
  - {kind: PersistentVolumeClaim, metadata: {name: two}, spec: {storageClassName: local, resources: {requests: {storage: 2Gi}}}}
  - {kind: PersistentVolumeClaim, metadata: {name: fresh}, spec: {storageClassName: net, resources: {requests: {storage: 9Gi}}}}
  - {kind: PersistentVolumeClaim, metadata: {name: classless}, spec: {storageClassName: ""}}
  - {kind: DeviceClass, metadata: {name: card}, spec: {selectors: [{cel: {expression: device.driver == "card.test"}}]}}
  - {kind: ResourceSlice, metadata: {name: a}, spec: {driver: card.test, nodeName: a, pool: {name: a, resourceSliceCount: 1}, devices: [{name: x, capacity: {memory: {value: 8Gi}}}]}}
---
kind: Case
name: a bound volume names its zone
pod: {spec: {volumes: [{name: bound, persistentVolumeClaim: {claimName: bound}}]}}
fits: b
reasons: {a: "VolumeBinding: its volume is in zone b (claim bound, volume in-b)"}
---
kind: Case
name: a missing claim beats any other problem
pod: {spec: {volumes: [{name: classless, persistentVolumeClaim: {claimName: classless}}, {name: gone, persistentVolumeClaim: {claimName: gone}}]}}
message: '0/2 nodes are available: persistentvolumeclaim "gone" not found.'
---
kind: Case
name: a claim that nothing will bind
pod: {spec: {volumes: [{name: classless, persistentVolumeClaim: {claimName: classless}}]}}
message: "0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims."
cause: though class net could
---
kind: Case
name: a static volume
pod: {spec: {volumes: [{name: one, persistentVolumeClaim: {claimName: one}}]}}
fits: a
---
kind: Case
name: serves one claim only
pod: {spec: {volumes: [{name: two, persistentVolumeClaim: {claimName: two}}, {name: one, persistentVolumeClaim: {claimName: one}}]}}
fits: ""
reasons: {a: "no free 2Gi volume of class local here for claim two"}
---
kind: Case
name: ReadWriteOncePod
pod: {spec: {volumes: [{name: bound, persistentVolumeClaim: {claimName: bound}}]}}
with:
  - {kind: Pod, metadata: {name: user}, spec: {nodeName: b, volumes: [{name: bound, persistentVolumeClaim: {claimName: bound}}]}}
cause: default/user on b already uses it
---
kind: Case
name: a left-over attachment counts twice
pod: {spec: {volumes: [{name: bound, persistentVolumeClaim: {claimName: bound}}]}}
with:
  - {kind: CSINode, metadata: {name: b}, spec: {drivers: [{name: disk.test, allocatable: {count: 1}}]}}
  - {kind: VolumeAttachment, metadata: {name: va}, spec: {attacher: disk.test, nodeName: b, source: {persistentVolumeName: in-b}}}
reasons: {b: "NodeVolumeLimits: 1 of at most 1 volumes of disk.test attached"}
cause: "on a, its volume is in zone b"
---
kind: Case
name: but not against the running pod that it serves
args: user
with:
  - {kind: Pod, metadata: {name: user}, spec: {nodeName: b, volumes: [{name: bound, persistentVolumeClaim: {claimName: bound}}]}}
  - {kind: CSINode, metadata: {name: b}, spec: {drivers: [{name: disk.test, allocatable: {count: 1}}]}}
  - {kind: VolumeAttachment, metadata: {name: va}, spec: {attacher: disk.test, nodeName: b, source: {persistentVolumeName: in-b}}}
fits: b
---
kind: Case
name: storage capacity
pod: {spec: {volumes: [{name: fresh, persistentVolumeClaim: {claimName: fresh}}]}}
with:
  - {kind: CSIDriver, metadata: {name: disk.test}, spec: {storageCapacity: true}}
  - {kind: CSIStorageCapacity, metadata: {name: a}, storageClassName: net, capacity: 2Gi, nodeTopology: {matchLabels: {topology.kubernetes.io/zone: a}}}
  - {kind: CSIStorageCapacity, metadata: {name: b}, storageClassName: net, capacity: 20Gi, nodeTopology: {matchLabels: {topology.kubernetes.io/zone: b}}}
fits: b
reasons: {a: "claim fresh wants 9Gi; class net has room for 2Gi here"}
---
kind: Case
name: an ephemeral volume in a manifest gets its claim
pod: {spec: {volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: local}}}}]}}
fits: a
---
kind: Case
name: an inline disk has one writer
pod: {spec: {volumes: [{name: d, gcePersistentDisk: {pdName: pd}}]}}
with:
  - {kind: Pod, metadata: {name: reader}, spec: {nodeName: a, volumes: [{name: d, gcePersistentDisk: {pdName: pd, readOnly: true}}]}}
reasons: {a: "disk pd is in use by default/reader"}
---
kind: Case
name: a device by its capacity
pod: {spec: {resourceClaims: [{name: w, resourceClaimName: want}]}}
with:
  - {kind: ResourceClaim, metadata: {name: want}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: card, selectors: [{cel: {expression: 'device.capacity["card.test"].memory.isLessThan(quantity("9Gi"))'}}]}}]}}}
fits: a
reasons: {b: "has no device of that class"}
---
kind: Case
name: too few devices
pod: {spec: {resourceClaims: [{name: w, resourceClaimName: want}]}}
with:
  - {kind: ResourceClaim, metadata: {name: want}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: card, count: 2}}]}}}
message: "0/2 nodes are available: 2 cannot allocate all claims."
cause: needs 2 devices of class card
---
kind: Case
name: a missing device class
pod: {spec: {resourceClaims: [{name: w, resourceClaimName: want}]}}
with:
  - {kind: ResourceClaim, metadata: {name: want}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: nope}}]}}}
message: "0/2 nodes are available: request r: device class nope does not exist."
---
kind: Case
name: a missing device claim gets no word from the scheduler
pod: {spec: {resourceClaims: [{name: w, resourceClaimName: want}]}}
fits: ""
message: "null"
warning: holds no resourceclaims
