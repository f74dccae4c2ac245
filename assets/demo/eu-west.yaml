# The cluster behind the Admiralty target eu-west. Its one node with an AV1 encoder is cordoned.
start: 2026-03-14T02:40:00Z
region: eu-west-1
version: v1.34.3

steps:
- at: 0s
  pools:
  - {name: general, perZone: 1, cpu: 7900m, memory: 30Gi}
  - {name: video, only: [a1], cpu: 7900m, memory: 30Gi, labels: {codec: av1}}
  patches:
  - {nodes: [video-a1], with: {spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}}}
  apps:
  - {name: kube-system/cilium, kind: DaemonSet, cpu: 100m, memory: 256Mi}
  - {name: media/origin, running: 6, pool: general, cpu: 500m, memory: 2Gi}

- at: 9m
  objects:
  - kind: PodChaperon
    metadata: &candidate
      name: transcode-w4x9z
      namespace: media
      creationTimestamp: "2026-03-14T02:49:00Z"
      labels: {multicluster.admiralty.io/app: transcode, multicluster.admiralty.io/parent-cluster-name: "",
        multicluster.admiralty.io/parent-uid: 5b0e7c52-91d4-4c3a-8f27-6a1d0e94b3c8}
      annotations: {multicluster.admiralty.io/parent-name: transcode, multicluster.admiralty.io/parent-namespace: media}
    spec: &spec
      schedulerName: admiralty-candidate
      nodeSelector: {codec: av1}
      containers: [{name: transcode, image: "example.com/media/transcode:1", resources: {requests: {cpu: 6, memory: 8Gi}}}]
    status: &status
      phase: Pending
      conditions:
      - {type: PodScheduled, status: "False", reason: Unschedulable, message:
         "0/4 nodes are available: 1 node(s) were unschedulable, 3 node(s) didn't match Pod's node affinity/selector."}
  - kind: Pod
    metadata:
      <<: *candidate
      ownerReferences: [{apiVersion: multicluster.admiralty.io/v1alpha1, kind: PodChaperon, name: transcode-w4x9z, controller: true}]
    spec: *spec
    status: *status

- at: 23m
