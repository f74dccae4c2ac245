# A pod is tried once. Without preBind, a refused binding leaves no claim bound or allocated.
podInitialBackoffSeconds: 900
podMaxBackoffSeconds: 900
profiles:
  - schedulerName: default-scheduler
    plugins:
      preBind: {disabled: [{name: "*"}]}
  - schedulerName: packer
    plugins:
      preBind: {disabled: [{name: "*"}]}
      multiPoint:
        enabled: [{name: TaintToleration}, {name: NodeResourcesFit, weight: 4}]
        disabled: [{name: ImageLocality}, {name: NodeUnschedulable}]
      filter:
        enabled: [{name: InterPodAffinity}]
      score:
        enabled: [{name: NodeAffinity, weight: 5}]
    pluginConfig:
      - name: NodeResourcesFit
        args:
          ignoredResourceGroups: [vendor.test]
          scoringStrategy:
            type: MostAllocated
            resources: [{name: cpu, weight: 3}, {name: memory}, {name: vendor.test/fpga, weight: 2}]
      - name: InterPodAffinity
        args: {hardPodAffinityWeight: 7}
      - name: PodTopologySpread
        args:
          defaultingType: List
          defaultConstraints:
            - {maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}
            - {maxSkew: 1, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}
  - schedulerName: shaper
    plugins:
      preBind: {disabled: [{name: "*"}]}
      filter: {disabled: [{name: TaintToleration}]}
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: RequestedToCapacityRatio
            requestedToCapacityRatio:
              shape: [{utilization: 20, score: 0}, {utilization: 60, score: 10}, {utilization: 95, score: 3}]
      - name: NodeResourcesBalancedAllocation
        args: {resources: [{name: cpu}, {name: memory}, {name: ephemeral-storage}, {name: vendor.test/fpga}]}
      - name: InterPodAffinity
        args: {ignorePreferredTermsOfExistingPods: true}
      - name: NodeAffinity
        args:
          addedAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: NotIn, values: ["1"]}]}]
            preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 30, preference: {matchExpressions: [{key: tier, operator: In, values: [gold]}]}}
