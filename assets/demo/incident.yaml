# The built-in incident: the cooling fails in zone c, nodes drop out, and a release lands on a
# cluster that has no room left. src/source/demo/script.rs defines the fields.
start: 2026-03-14T02:40:00Z
region: eu-central-1
version: v1.34.3

steps:
- at: 0s
  pools:
  - {name: control, perZone: 1, cpu: 4, memory: 16Gi, taint: {key: node-role.kubernetes.io/control-plane},
     labels: {node-role.kubernetes.io/control-plane: ""}}
  - &general {name: general, perZone: 7, cpu: 7900m, memory: 30Gi, labels: {disk: hdd}}
  - {name: db, perZone: 1, cpu: 15900m, memory: 124Gi, labels: {disk: ssd}, taint: {key: dedicated, value: db}}
  - {name: batch, perZone: 2, cpu: 15900m, memory: 60Gi, taint: {key: spot, value: "true"},
     labels: {disk: hdd, karpenter.sh/nodepool: batch, karpenter.sh/initialized: "true", node.kubernetes.io/instance-type: b16}}
  - {name: gpu, perZone: 1, cpu: 31800m, memory: 240Gi, taint: {key: nvidia.com/gpu},
     labels: {nvidia.com/gpu.present: "true", karpenter.sh/nodepool: gpu, node.kubernetes.io/instance-type: g32}}
  - {name: edge, perZone: 1, cpu: 3900m, memory: 14Gi, taint: {key: dedicated, value: edge}}
  - {name: arm, only: [a1], cpu: 7900m, memory: 30Gi, labels: {kubernetes.io/arch: arm64}}

  patches:
  # The device plugin on gpu-c1 never came up.
  - {nodes: [gpu-a1, gpu-b1], with: {status: {allocatable: {nvidia.com/gpu: 8}},
     metadata: {labels: {karpenter.sh/initialized: "true"}}}}
  - {nodes: [batch], with: {status: {capacity: {cpu: 16, memory: 64Gi, pods: 110}}}}
  - {nodes: [batch-b2], with: {metadata: {labels: {peloton/exclusive: ml}}}}
  - {nodes: [general-b4], with: {metadata: {labels: {telemetry.aware.scheduling.thermal/heat: high}}}}
  - {nodes: [general-a5], with: {metadata: {labels: {telemetry.aware.scheduling.old-power/draw: high}}}}

  apps:
  - {name: kube-system/cilium, kind: DaemonSet, cpu: 100m, memory: 256Mi,
     spec: &linux {nodeSelector: {kubernetes.io/os: linux}}}
  - {name: ops/node-exporter, kind: DaemonSet, cpu: 50m, memory: 64Mi, spec: *linux,
     container: {ports: [{containerPort: 9100, hostPort: 9100}]}}
  - {name: kube-system/coredns, running: 3, pool: control, cpu: 200m, memory: 170Mi}
  - {name: ingress/gateway, running: 3, pool: edge, cpu: 1, memory: 1Gi, container: &https
     {ports: [{containerPort: 8443, hostPort: 443}]}}

  - {name: data/postgres, kind: StatefulSet, running: 3, pool: db, cpu: 6, memory: 48Gi, disk: 500Gi}
  - name: data/zookeeper
    kind: StatefulSet
    running: 3
    pool: db
    cpu: 1
    memory: 4Gi
    spec:
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
        [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: zookeeper}}}]}}
  - name: shop/sessions
    running: 3
    pool: db
    cpu: 2
    memory: 16Gi
    spec:
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule,
         labelSelector: {matchLabels: {app: sessions}}}

  - {name: ml/embeddings, running: 2, pool: gpu, nodes: [gpu-a1, gpu-b1], cpu: 8, memory: 64Gi,
     container: {resources: {requests: {nvidia.com/gpu: 2}, limits: {nvidia.com/gpu: 2}}}}
  - {name: ml/train, kind: Job, pending: 1, age: 3h, pool: gpu, cpu: 16, memory: 128Gi,
     container: {resources: {requests: {nvidia.com/gpu: 4}, limits: {nvidia.com/gpu: 4}}}}
  - {name: ml/bert, kind: Job, running: 2, age: 5h, pool: gpu, nodes: [gpu-a1, gpu-b1], cpu: 2, memory: 16Gi,
     container: {resources: {requests: {nvidia.com/gpu: 4}, limits: {nvidia.com/gpu: 4}}}}
  - {name: ml/allreduce, kind: Job, pending: 3, age: 20m, pool: gpu, cpu: 2, memory: 16Gi,
     labels: {scheduling.x-k8s.io/pod-group: allreduce},
     says: optimistic rejection in PostFilter,
     container: {resources: {requests: {nvidia.com/gpu: 2}, limits: {nvidia.com/gpu: 2}}}}
  - {name: ml/evaluate, kind: Job, pending: 1, age: 50m, pool: gpu, cpu: 4, memory: 32Gi,
     spec: {schedulingGates: [{name: example.com/quota-review}]}}
  - {name: ml/inference, kind: Pod, pending: 1, age: 2h, pool: gpu, cpu: 4, memory: 32Gi,
     spec: {resourceClaims: [{name: accelerator, resourceClaimName: large-accelerator}]}}
  - {name: ml/features, running: 2, pool: batch, nodes: [batch-b2], cpu: 4, memory: 16Gi, annotations: {podfit/host-constraint:
     '{"type":1,"labelconstraint":{"kind":2,"condition":2,"requirement":1,"label":{"key":"peloton/exclusive","value":"ml"}}}'}}
  - {name: reports/rollup, kind: Job, running: 6, age: 40m, pool: batch, cpu: 6, memory: 20Gi}
  - {name: reports/mailshot, kind: Job, running: 1, age: 25m, pool: batch, nodes: [batch-b2], cpu: 1, memory: 2Gi}
  - {name: reports/spark-driver, kind: Pod, pending: 1, age: 35m, pool: batch, cpu: 2, memory: 8Gi,
     unseen: true, spec: {schedulerName: volcano}}

  # Running pods whose own rules no longer hold where they are.
  - {name: search/shard, kind: StatefulSet, running: 1, nodes: [general-b2], cpu: 500m, memory: 4Gi,
     spec: {nodeSelector: {disk: ssd}}}
  - name: ops/alertmanager
    running: 2
    nodes: [general-a2]
    cpu: 100m
    memory: 256Mi
    spec:
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
        [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: alertmanager}}}]}}
  - name: payments/fraud
    running: 3
    pool: general
    nodes: [general-a]
    cpu: 500m
    memory: 2Gi
    spec:
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule,
         labelSelector: {matchLabels: {app: fraud}}}
  - {name: shop/cache, running: 2, nodes: [general-b3], cpu: 250m, memory: 3Gi, annotations: {podfit/host-constraint:
     '{"type":1,"labelconstraint":{"kind":1,"condition":1,"requirement":1,"label":{"key":"app","value":"cache"}}}'}}
  - {name: ops/synthetics, running: 1, pool: edge, nodes: [edge-c1], cpu: 200m, memory: 256Mi}
  - name: ops/prometheus
    kind: StatefulSet
    running: 1
    nodes: [general-c3]
    cpu: 1
    memory: 8Gi
    spec:
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms:
        [{matchExpressions: [{key: thermal, operator: NotIn, values: [violating]}]}]}}}

  # Tenants, placed by their SchedulingClasses.
  - {name: tenant-acme/mysql, kind: StatefulSet, running: 2, pending: 1, age: 70m, nodes: [general-a6, general-b6],
     class: two-zones, cpu: 500m, memory: 4Gi, labels: {apps.cozystack.io/application.group: apps.cozystack.io,
     apps.cozystack.io/application.kind: MySQL, apps.cozystack.io/application.name: mysql}}
  - {name: tenant-acme/redis, pending: 1, age: 55m, class: fast-disk, cpu: 250m, memory: 2Gi,
     spec: {nodeSelector: {disk: hdd}}}
  - {name: tenant-acme/minio, kind: StatefulSet, running: 1, nodes: [general-c5], class: two-zones, cpu: 250m, memory: 2Gi}
  - {name: tenant-beta/grafana, pending: 1, age: 45m, class: colocate, cpu: 200m, memory: 512Mi,
     labels: {apps.cozystack.io/application.kind: Monitoring, apps.cozystack.io/application.name: grafana}}
  - {name: tenant-beta/etl, pending: 1, age: 42m, class: two-zones, cpu: 500m, memory: 1Gi,
     spec: {nodeSelector: {topology.kubernetes.io/zone: eu-central-1c}}}
  - {name: tenant-beta/queue, pending: 1, age: 30m, class: gold, cpu: 250m, memory: 1Gi}
  - {name: tenant-beta/wiki, running: 1, nodes: [general-b5], class: fast-disk, cpu: 200m, memory: 512Mi,
     spec: {schedulerName: default-scheduler}}

  - {name: shop/checkout, running: 6, pool: general, cpu: 1500m, memory: 3Gi}
  - {name: search/query, running: 12, pool: general, cpu: 1500m, memory: 6Gi}
  - name: shop/web
    running: 36
    pool: general
    cpu: 1
    memory: 2Gi
    spec:
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway,
         labelSelector: {matchLabels: {app: web}}}
  - {name: shop/catalog, running: 18, pool: general, cpu: 750m, memory: 2Gi}
  - {name: shop/orders, running: 21, pool: general, cpu: 750m, memory: 1536Mi}
  - {name: payments/api, running: 12, pool: general, cpu: 750m, memory: 1536Mi, spec: &critical
     {priorityClassName: business-critical, priority: 100000}}
  - {name: media/thumbnails, running: 24, pool: general, cpu: 500m, memory: 1Gi,
     spec: {priorityClassName: standard, priority: 0}}
  - {name: shop/mailer, running: 20, pool: general, cpu: 250m, memory: 512Mi}

  objects:
  - {kind: PodGroup.scheduling.x-k8s.io, metadata: {name: allreduce, namespace: ml}, spec: {minMember: 3}}

  # Kueue: bert fills research and borrows from vision, finetune waits its turn, and llm can never start.
  - {kind: ResourceFlavor, metadata: {name: a100},
     spec: {nodeLabels: {pool: gpu}, tolerations: [{key: nvidia.com/gpu, operator: Exists}]}}
  - kind: ClusterQueue
    metadata: {name: research}
    spec:
      cohortName: ml
      namespaceSelector: {}
      resourceGroups:
      - coveredResources: &covered [cpu, memory, nvidia.com/gpu]
        flavors: [{name: a100, resources: [&cpu-quota {name: cpu, nominalQuota: 24},
                  &memory-quota {name: memory, nominalQuota: 192Gi}, {name: nvidia.com/gpu, nominalQuota: 6}]}]
  - kind: ClusterQueue
    metadata: {name: vision}
    spec:
      cohortName: ml
      namespaceSelector: {}
      resourceGroups:
      - coveredResources: *covered
        flavors: [{name: a100, resources: [*cpu-quota, *memory-quota, {name: nvidia.com/gpu, nominalQuota: 4}]}]
  - {kind: LocalQueue, metadata: {name: batch, namespace: ml}, spec: {clusterQueue: research}}
  - kind: Workload.kueue.x-k8s.io
    metadata: {name: job-bert-4f1c2, namespace: ml, creationTimestamp: 2026-03-13T21:40:00Z,
               ownerReferences: [{apiVersion: batch/v1, kind: Job, name: bert, controller: true}]}
    spec:
      queueName: batch
      podSets: [{name: main, count: 2, template: &four-gpus {spec: {containers: [{name: main, image: example.com/ml/train:1,
                 resources: {requests: {cpu: 2, memory: 16Gi}, limits: {nvidia.com/gpu: 4}}}]}}}]
    status:
      conditions: [{type: QuotaReserved, status: "True", lastTransitionTime: 2026-03-13T21:40:00Z}, {type: Admitted, status: "True"}]
      admission:
        clusterQueue: research
        podSetAssignments: [{name: main, count: 2, flavors: {cpu: a100, memory: a100, nvidia.com/gpu: a100},
                             resourceUsage: {cpu: 4, memory: 32Gi, nvidia.com/gpu: 8}}]
  - kind: Job
    metadata: {name: finetune, namespace: ml, uid: ml/finetune, creationTimestamp: 2026-03-14T01:50:00Z,
               labels: &queued {kueue.x-k8s.io/queue-name: batch}}
    spec:
      suspend: true
      parallelism: 2
      template: &two-gpus {spec: {containers: [{name: main, image: example.com/ml/finetune:1,
                           resources: {requests: {cpu: 2, memory: 16Gi}, limits: {nvidia.com/gpu: 2}}}]}}
  - kind: Workload.kueue.x-k8s.io
    metadata: {name: job-finetune-9b07e, namespace: ml, creationTimestamp: 2026-03-14T01:50:00Z,
               ownerReferences: [{apiVersion: batch/v1, kind: Job, name: finetune, controller: true}]}
    spec: {queueName: batch, podSets: [{name: main, count: 2, template: *two-gpus}]}
  - kind: Job
    metadata: {name: llm, namespace: ml, uid: ml/llm, creationTimestamp: 2026-03-14T02:10:00Z, labels: *queued}
    spec: {suspend: true, parallelism: 4, template: *four-gpus}
  - kind: Workload.kueue.x-k8s.io
    metadata: {name: job-llm-d35a8, namespace: ml, creationTimestamp: 2026-03-14T02:10:00Z,
               ownerReferences: [{apiVersion: batch/v1, kind: Job, name: llm, controller: true}]}
    spec: {queueName: batch, podSets: [{name: main, count: 4, template: *four-gpus}]}

  - {kind: PriorityClass, metadata: {name: business-critical}, value: 100000}
  - {kind: PriorityClass, metadata: {name: standard}, value: 0}
  - {kind: StorageClass, metadata: {name: block}, provisioner: disk.csi.example.com, volumeBindingMode: WaitForFirstConsumer}
  - kind: PodDisruptionBudget
    metadata: {name: postgres, namespace: data}
    spec: {selector: {matchLabels: {app: postgres}}}
    status: {disruptionsAllowed: 0, currentHealthy: 2, desiredHealthy: 2, expectedPods: 3}
  - kind: ResourceQuota
    metadata: {name: compute, namespace: staging}
    spec: {hard: {requests.cpu: 2}}
    status: {hard: {requests.cpu: 2}, used: {requests.cpu: 0}}
  - {kind: SchedulingClass, metadata: {name: fast-disk}, spec: {nodeSelector: {disk: ssd}}}
  - kind: SchedulingClass
    metadata: {name: two-zones}
    spec:
      nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions:
        [{key: topology.kubernetes.io/zone, operator: In, values: [eu-central-1a, eu-central-1b]}]}]}}
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]
  - kind: SchedulingClass
    metadata: {name: colocate}
    spec: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone}]}}
  - kind: TASPolicy
    metadata: {name: thermal, namespace: ops}
    spec:
      strategies:
        labeling:
          rules:
          - {metricname: temperature, operator: GreaterThan, target: 85, labels: [heat=critical]}
          - {metricname: temperature, operator: GreaterThan, target: 75, labels: [heat=high]}
        deschedule: {rules: [{metricname: temperature, operator: GreaterThan, target: 85}]}
        dontschedule: {rules: [{metricname: temperature, operator: GreaterThan, target: 75}]}
        scheduleonmetric: {rules: [{metricname: temperature, operator: LessThan}]}
  - kind: TASPolicy
    metadata: {name: crowded, namespace: ops}
    spec: {strategies: {labeling: {rules:
      [{metricname: podfit_cpu_requested_percent, operator: GreaterThan, target: 90, labels: [cpu=full]}]}}}
  - kind: DeviceClass
    metadata: {name: accelerator}
    spec: {selectors: [{cel: {expression: 'device.driver == "npu.example.com"'}}]}
  - kind: ResourceSlice
    metadata: {name: gpu-a1-npu}
    spec:
      driver: npu.example.com
      nodeName: gpu-a1
      pool: {name: gpu-a1, generation: 1, resourceSliceCount: 1}
      devices: [{name: npu-0, capacity: {memory: {value: 40Gi}}}, {name: npu-1, capacity: {memory: {value: 40Gi}}}]
  - kind: ResourceClaim
    metadata: {name: large-accelerator, namespace: ml}
    spec: {devices: {requests: [{name: npu, exactly: {deviceClassName: accelerator, allocationMode: ExactCount, count: 1,
      selectors: [{cel: {expression: 'device.capacity["npu.example.com"].memory.compareTo(quantity("80Gi")) >= 0'}}]}}]}}
  - {kind: Namespace, metadata: {name: media, labels: {kubernetes.io/metadata.name: media, multicluster-scheduler: enabled}}}
  - {kind: Target, metadata: {name: eu-west, namespace: media}, spec: {kubeconfigSecret: {name: eu-west}}}
  - kind: Node
    metadata:
      name: admiralty-media-eu-west
      labels: {virtual-kubelet.io/provider: admiralty, type: virtual-kubelet, topology.kubernetes.io/region: eu-west-1,
        multicluster.admiralty.io/target-namespace: media, multicluster.admiralty.io/target-name: eu-west}
    spec: {taints: [{key: virtual-kubelet.io/provider, value: admiralty, effect: NoSchedule}]}
    status: {allocatable: {cpu: 31600m, memory: 120Gi, pods: 440}, conditions: [{type: Ready, status: "True"}]}

# Karpenter runs two of the pools. batch is at its limit, and gpu still waits for gpu-c1 to offer its GPUs.
- at: 0s
  objects:
  - kind: NodePool
    metadata: {name: batch}
    spec:
      limits: {cpu: 96}
      template:
        metadata: {labels: {pool: batch, disk: hdd}}
        spec:
          nodeClassRef: &class {group: example.com, kind: MachineClass, name: standard}
          requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [b16]}]
          taints: [{key: spot, value: "true", effect: NoSchedule}]
    status: {resources: {cpu: 96, nodes: 6}}
  - kind: NodePool
    metadata: {name: gpu}
    spec:
      limits: {nvidia.com/gpu: 32}
      disruption: {consolidationPolicy: WhenEmpty}
      template:
        metadata: {labels: {pool: gpu, nvidia.com/gpu.present: "true"}}
        spec:
          nodeClassRef: *class
          requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [g32]}]
          taints: &gpu-taints [{key: nvidia.com/gpu, effect: NoSchedule}]
    status: {resources: {cpu: 96, nvidia.com/gpu: 24, nodes: 3}}
  - kind: NodeClaim
    metadata:
      name: gpu-x7k2p
      creationTimestamp: 2026-03-13T23:40:00Z
      labels: {karpenter.sh/nodepool: gpu, pool: gpu, nvidia.com/gpu.present: "true", node.kubernetes.io/instance-type: g32}
    spec: {nodeClassRef: *class, taints: *gpu-taints, resources: {requests: {cpu: 16, nvidia.com/gpu: 4}}}
    status:
      providerID: gpu-c1
      nodeName: gpu-c1
      allocatable: {cpu: 31800m, memory: 240Gi, nvidia.com/gpu: 8, pods: 110}
      conditions:
      - {type: Launched, status: "True"}
      - {type: Registered, status: "True"}
      - {type: Initialized, status: Unknown, reason: ResourceNotRegistered}
  - {kind: NodeClaim, metadata: {name: gpu-a1, labels: {karpenter.sh/nodepool: gpu}},
     status: {providerID: gpu-a1, nodeName: gpu-a1, conditions: &started [{type: Initialized, status: "True"}]}}
  - {kind: NodeClaim, metadata: {name: gpu-b1, labels: {karpenter.sh/nodepool: gpu}},
     status: {providerID: gpu-b1, nodeName: gpu-b1, conditions: *started}}
  - {kind: NodeClaim, metadata: {name: batch-a1, labels: {karpenter.sh/nodepool: batch}},
     status: {providerID: batch-a1, nodeName: batch-a1, conditions: *started}}
  - {kind: NodeClaim, metadata: {name: batch-a2, labels: {karpenter.sh/nodepool: batch}},
     status: {providerID: batch-a2, nodeName: batch-a2, conditions: *started}}
  - {kind: NodeClaim, metadata: {name: batch-b1, labels: {karpenter.sh/nodepool: batch}},
     status: {providerID: batch-b1, nodeName: batch-b1, conditions: *started}}
  - {kind: NodeClaim, metadata: {name: batch-b2, labels: {karpenter.sh/nodepool: batch}},
     status: {providerID: batch-b2, nodeName: batch-b2, conditions: *started}}
  - {kind: NodeClaim, metadata: {name: batch-c1, labels: {karpenter.sh/nodepool: batch}},
     status: {providerID: batch-c1, nodeName: batch-c1, conditions: *started}}
  - {kind: NodeClaim, metadata: {name: batch-c2, labels: {karpenter.sh/nodepool: batch}},
     status: {providerID: batch-c2, nodeName: batch-c2, conditions: *started}}

- at: 2m
  apps:
  - {name: search/indexer, pending: 2, cpu: 500m, memory: 2Gi, spec: {nodeSelector: {pool: genral}}}
  - {name: reports/export, kind: Job, pending: 1, cpu: 2, memory: 8Gi, spec: {nodeSelector: {pool: batch}}}
  - {name: reports/archive, kind: Job, pending: 1, pool: batch, cpu: 1, memory: 2Gi,
     spec: {volumes: [{name: archive, persistentVolumeClaim: {claimName: archive-2025}}]}}

- at: 4m
  patches:
  - {nodes: [arm-a1], with: {spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}}}

- at: 5m
  apps:
  - {name: ci/builder, kind: Job, pending: 1, cpu: 4, memory: 8Gi, spec: {nodeSelector: {kubernetes.io/arch: arm64}}}
  - name: staging/load-test
    replicas: 4
    cpu: 3
    memory: 4Gi
    refused: 'pods "load-test-x7k2p" is forbidden: exceeded quota: compute, requested: requests.cpu=3, used: requests.cpu=0, limited: requests.cpu=2'

- at: 7m
  patches:
  - nodes: [general-c1, general-c2, db-c1]
    with:
      spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}, {key: node.kubernetes.io/unreachable, effect: NoExecute}]}
      status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown,
        message: Kubelet stopped posting node status., lastTransitionTime: "2026-03-14T02:47:00Z"}]}

- at: 9m
  apps:
  - name: media/transcode
    kind: Pod
    pending: 1
    cpu: 6
    memory: 8Gi
    uid: 5b0e7c52-91d4-4c3a-8f27-6a1d0e94b3c8
    says: "0/41 nodes are available: 41 ."
    annotations:
      multicluster.admiralty.io/elect: ""
      multicluster.admiralty.io/proxy-pod-scheduling-constraints: "nodeSelector: {topology.kubernetes.io/region: eu-west-1}"
      multicluster.admiralty.io/sourcepod-manifest: |
        metadata: {name: transcode, labels: {app: transcode}}
        spec:
          nodeSelector: {codec: av1}
          containers: [{name: transcode, image: "example.com/media/transcode:1", resources: {requests: {cpu: "6", memory: 8Gi}}}]
    spec:
      schedulerName: admiralty-proxy
      nodeSelector: {virtual-kubelet.io/provider: admiralty, topology.kubernetes.io/region: eu-west-1}
      tolerations: [{key: virtual-kubelet.io/provider, value: admiralty}]

- at: 12m
  evict:
  - {nodes: [general-c1, general-c2], to: [general-]}
  - {nodes: [db-c1]}

- at: 13m
  apps:
  - {name: shop/cart, pending: 2, pool: general, cpu: 3, memory: 4Gi}
  - {name: ingress/gateway, pending: 1, replicas: 3, pool: edge, cpu: 1, memory: 1Gi, container: *https}

- at: 16m
  pools: [{<<: *general, only: [a8]}]

- at: 16m 20s
  bind: [{app: shop/cart, to: [general-a8]}]

- at: 17m
  patches:
  - {nodes: [general-c3], with: {metadata: {labels: {telemetry.aware.scheduling.thermal/heat: high}}}}
  apps:
  - {name: shop/checkout, pending: 6, replicas: 6, pool: general, cpu: 3, memory: 3Gi, surge: 100%}
  - name: shop/recommend
    pending: 2
    pool: general
    cpu: 250m
    memory: 1Gi
    spec:
      affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
        [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: feature-store}}}]}}
  - name: shop/banner
    running: 1
    age: 0s
    pool: general
    nodes: [general-a8]
    cpu: 100m
    memory: 128Mi
    container: {image: "example.com/shop/banner:sprnig-sale"}
    status:
      phase: Pending
      conditions: [{type: PodScheduled, status: "True"}, {type: Ready, status: "False", reason: ContainersNotReady}]
      containerStatuses: [{name: banner, state: {waiting: {reason: ImagePullBackOff,
        message: 'Back-off pulling image "example.com/shop/banner:sprnig-sale": manifest unknown'}}}]

- at: 19m
  apps:
  - name: search/reindex
    kind: Job
    pending: 3
    pool: batch
    cpu: 14
    memory: 40Gi
    report: {reason: FailedScheduling, source: {component: karpenter},
      message: "Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=batch)"}
  - name: ops/heap-dump
    kind: Pod
    running: 1
    age: 0s
    nodes: [general-b1]
    cpu: 4
    memory: 2Gi
    status: {phase: Failed, reason: OutOfcpu, conditions: [], message: "Pod was rejected: Node didn't have enough resource: cpu"}

- at: 21m
  apps:
  - name: ops/burn-in
    kind: Pod
    pending: 1
    cpu: 100m
    memory: 128Mi
    says: "0/42 nodes are available: 1 Node violates, 21 node(s) had untolerated taint(s), 19 node(s) didn't match Pod's node affinity/selector, 1 node(s) were unschedulable."
    labels: {telemetry-policy: thermal}
    container: {resources: {requests: {telemetry/scheduling: 1}, limits: {telemetry/scheduling: 1}}}
    spec: {nodeSelector: {kubernetes.io/hostname: general-c4}}

- at: 23m
  patches:
  - {nodes: [edge-c1], with: {spec: {taints: [{key: overheated, effect: NoExecute}]}}}
  apps:
  - {name: payments/ledger, pending: 1, pool: general, cpu: 3, memory: 4Gi, spec: *critical}

# One reading a minute. A node that is not named here stays near `usual`.
metrics:
- name: temperature
  usual: 56
  trends:
  - {nodes: [general-c1, general-c2, db-c1], from: 74, to: 101, until: 7m}
  - {nodes: [general-c3], from: 62, to: 91.5}
  - {nodes: [general-c4, edge-c1], from: 66, to: 78}
  - {nodes: [batch-c1], from: 60, to: 70, frozen: 8m}
