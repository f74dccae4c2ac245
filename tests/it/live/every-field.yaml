# A node and pods with every field that podfit keeps, each with a value of its own.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 70m}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: low}
value: -7
preemptionPolicy: Never
---
apiVersion: v1
kind: Node
metadata:
  name: whole
  labels: {zone: a, empty: ""}
  annotations: {podfit/kept: "1", dropped: "2"}
spec:
  unschedulable: true
  taints: [{key: team, value: blue, effect: NoExecute, timeAdded: "2026-01-02T03:04:05Z"}]
status:
  capacity: {cpu: "8", memory: 33Gi}
  allocatable: {cpu: 7900m, memory: 31Gi, example.com/gpu: "2"}
  conditions:
    - {type: Ready, status: "False", reason: Down, message: It is down, lastTransitionTime: "2026-01-02T03:04:06Z", lastHeartbeatTime: "2026-01-02T03:04:07Z"}
  images: [{names: ["app:1", "app:latest"], sizeBytes: 5000000000}]
  nodeInfo: {kubeletVersion: v1.33.1, kubeProxyVersion: v1.32.0, osImage: Linux}
---
apiVersion: v1
kind: Pod
metadata:
  name: waiting
  generateName: wait
  labels: {app: web, rev: "3", tenant: t}
  annotations: {podfit/kept: "1", dropped: "2"}
  finalizers: [example.com/hold]
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: abc, controller: true, blockOwnerDeletion: false}]
spec:
  schedulerName: other
  schedulingGates: [{name: example.com/queue}]
  priorityClassName: low
  runtimeClassName: sandbox
  restartPolicy: OnFailure
  activeDeadlineSeconds: 77
  nodeSelector: {disk: ssd}
  resources: {requests: {cpu: "3"}, limits: {cpu: "4"}}
  resourceClaims: [{name: one, resourceClaimName: gpu}, {name: two, resourceClaimTemplateName: gpus}]
  tolerations: [{key: team, operator: Equal, value: blue, effect: NoExecute, tolerationSeconds: 0}]
  initContainers:
    - {name: side, image: "side:1", restartPolicy: Always}
  containers:
    - name: main
      image: "app:1"
      command: [run, --expander=random]
      args: [--max-nodes-total, "9", --other=1]
      env: [{name: PREFERENCE_POLICY, value: Ignore}, {name: OTHER, value: x}]
      ports: [{containerPort: 80, hostPort: 8080, protocol: UDP, hostIP: 10.0.0.1}]
      resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 2Gi}}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [a, b]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [other]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 9, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, labelSelector: {}, namespaceSelector: {}}
        - {topologyKey: rack}
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 8
          podAffinityTerm:
            topologyKey: host
            labelSelector: {matchLabels: {app: web}}
            namespaces: [shop]
            namespaceSelector: {matchLabels: {tier: gold}}
            matchLabelKeys: [rev]
            mismatchLabelKeys: [tenant]
  topologySpreadConstraints:
    - maxSkew: 2
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchExpressions: [{key: app, operator: Exists}]}
      minDomains: 3
      nodeAffinityPolicy: Ignore
      nodeTaintsPolicy: Honor
      matchLabelKeys: [rev]
  volumes:
    - {name: scratch, emptyDir: {medium: Memory}}
    - {name: logs, hostPath: {path: /var/log}}
    - {name: claim, persistentVolumeClaim: {claimName: data}}
    - {name: aws, awsElasticBlockStore: {volumeID: vol-1, readOnly: true}}
    - {name: gce, gcePersistentDisk: {pdName: pd-1, readOnly: true}}
    - {name: azure, azureDisk: {diskName: d, diskURI: "https://example.com/d.vhd", readOnly: true}}
    - {name: cinder, cinder: {volumeID: cinder-1, readOnly: true}}
    - {name: portworx, portworxVolume: {volumeID: px-1, readOnly: true}}
    - {name: iscsi, iscsi: {targetPortal: "10.0.0.2:3260", iqn: "iqn.2026-01.com.example:a", lun: 0, readOnly: true}}
    - {name: rbd, rbd: {monitors: [m1, m2], pool: fast, image: disk, readOnly: true}}
    - name: own
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {kind: scratch}}
          spec:
            accessModes: [ReadWriteOnce]
            resources: {requests: {storage: 5Gi}}
            selector: {matchLabels: {speed: high}}
            storageClassName: ""
            volumeAttributesClassName: gold
            volumeMode: Filesystem
            volumeName: pv-1
status:
  nominatedNodeName: whole
  resourceClaimStatuses: [{name: two, resourceClaimName: waiting-two-x}]
  conditions:
    - {type: PodScheduled, status: "False", reason: Unschedulable, message: No room, lastTransitionTime: "2026-01-02T03:04:08Z", lastProbeTime: "2026-01-02T03:04:09Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: bound}
spec:
  nodeName: whole
  hostNetwork: true
  initContainers: [{name: init, image: "init:1"}]
  containers: [{name: main, image: "app:1", resources: {requests: {cpu: "1"}}}]
status:
  phase: Failed
  reason: OutOfcpu
  message: The kubelet refused it
  startTime: "2026-01-02T03:04:10Z"
  initContainerStatuses:
    - {name: init, image: i, imageID: "", ready: false, restartCount: 0, state: {waiting: {reason: ErrImagePull, message: No such image}}}
  containerStatuses:
    - {name: main, image: i, imageID: "", ready: false, restartCount: 0, allocatedResources: {cpu: "2"}, resources: {requests: {cpu: "3"}}}
