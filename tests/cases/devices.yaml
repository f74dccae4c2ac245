# Devices. Node a has a 40Gi card, whole or in halves, of which train holds one. Node b has a shared link.
kind: List
items:
  - {kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
  - {kind: DeviceClass, metadata: {name: gpu.test}, spec: {extendedResourceName: test/gpu, selectors: [{cel: {expression: device.driver == "gpu.test"}}]}}
  - {kind: DeviceClass, metadata: {name: link}, spec: {selectors: [{cel: {expression: device.driver == "link.test"}}]}}
  - kind: ResourceSlice
    metadata: {name: a}
    spec:
      driver: gpu.test
      nodeName: a
      pool: {name: a, resourceSliceCount: 1}
      sharedCounters: [{name: card, counters: {memory: {value: 40Gi}}}]
      devices:
        - {name: whole, attributes: {bus: {int: 0}}, capacity: {memory: {value: 40Gi}}, consumesCounters: [{counterSet: card, counters: {memory: {value: 40Gi}}}]}
        - {name: left, attributes: {bus: {int: 0}}, capacity: {memory: {value: 20Gi}}, consumesCounters: [{counterSet: card, counters: {memory: {value: 20Gi}}}]}
        - {name: right, attributes: {bus: {int: 0}}, capacity: {memory: {value: 20Gi}}, consumesCounters: [{counterSet: card, counters: {memory: {value: 20Gi}}}]}
  - {kind: ResourceSlice, metadata: {name: b}, spec: {driver: link.test, nodeName: b, pool: {name: b, resourceSliceCount: 1}, devices: [{name: link, allowMultipleAllocations: true, capacity: {bandwidth: {value: 10G}}}]}}
  - kind: ResourceClaim
    metadata: {name: held}
    status:
      reservedFor: [{name: train}]
      allocation:
        devices:
          results:
            - {driver: gpu.test, pool: a, device: left}
            - {driver: link.test, pool: b, device: link, shareID: s, consumedCapacity: {bandwidth: 4G}}
  - {kind: ResourceClaim, metadata: {name: any}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu.test}}]}}}
  - {kind: Pod, metadata: {name: q}, spec: {containers: [{name: c}], resourceClaims: [{name: w, resourceClaimName: any}]}}
---
kind: Case
name: no device is large enough
args: q
with:
  - {kind: ResourceClaim, metadata: {name: any}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu.test, selectors: [{cel: {expression: 'device.capacity["gpu.test"].memory.compareTo(quantity("80Gi")) >= 0'}}]}}]}}}
cause: "needs 1 GPU with at least 80Gi memory; a comes nearest, and has none: the largest has 40Gi"
---
kind: Case
name: a held partition blocks the whole card, and a smaller one would do
pod: {spec: {resourceClaims: [{name: w, resourceClaimTemplateName: large}]}}
with:
  - {kind: ResourceClaimTemplate, metadata: {name: large}, spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu.test, selectors: [{cel: {expression: 'device.capacity["gpu.test"].memory.isGreaterThan(quantity("30Gi"))'}}]}}]}}}}
cause: has 1 such, but it is blocked by an overlapping one held by default/train
fix: Also accept a device with at least 20Gi memory in the claim template large
---
kind: Case
name: a rule taints devices unseen in their slice
args: q
with:
  - {kind: DeviceTaintRule, metadata: {name: trial}, spec: {deviceSelector: {device: right}, taint: {key: team, value: x, effect: NoSchedule}}}
fits: ""
cause: 1 tainted team=x:NoSchedule by the DeviceTaintRule trial
fix: Tolerate the device taint team=x:NoSchedule in the claim any
---
kind: Case
name: tolerating a broken device is only a last resort
args: q
with:
  - {kind: DeviceTaintRule, metadata: {name: broken}, spec: {taint: {key: gpu.test/unhealthy, effect: NoSchedule}}}
json: {/fixes: [], /lastResorts/0/opens: [a]}
---
kind: Case
name: a share that is too large
args: q
with:
  - {kind: ResourceClaim, metadata: {name: any}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: link, capacity: {requests: {bandwidth: 7G}}}}]}}}
cause: shared by default/train, with at most 6G bandwidth left of the 7G needed
fix: at least 6G bandwidth
---
kind: Case
name: a selector that fails on one node ends the attempt
args: q
with:
  - {kind: ResourceClaim, metadata: {name: any}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu.test, selectors: [{cel: {expression: 'device.attributes["gpu.test"].model == "x"'}}]}}]}}}
  - {kind: ResourceSlice, metadata: {name: b2}, spec: {driver: gpu.test, nodeName: b, pool: {name: b, resourceSliceCount: 1}, devices: [{name: x, attributes: {model: {string: x}}}]}}
code: 1
fits: ""
message: 'running "DynamicResources" filter plugin: claim default/any: selector #0: CEL runtime error: no such key: model'
advice: has()
---
kind: Case
name: a function that podfit lacks
args: q
with:
  - {kind: ResourceClaim, metadata: {name: any}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu.test, selectors: [{cel: {expression: 'isURL(device.driver)'}}]}}]}}}
code: 3
unknown: a
---
kind: Case
name: a class stands for an extended resource
pod: {spec: {containers: [{name: c, resources: {limits: {test/gpu: 2}}}]}}
message: "0/2 nodes are available: 2 cannot allocate all claims."
cause: It needs 2 GPUs; a comes nearest
---
kind: Case
name: from 1.36 every class stands for one
args: --kubernetes 1.36
pod: {spec: {containers: [{name: c, resources: {limits: {deviceclass.resource.kubernetes.io/gpu.test: 1}}}]}}
fits: a
---
kind: Case
name: until 1.34 an incomplete pool is used
args: q
with:
  - {kind: ResourceSlice, metadata: {name: b2}, spec: {driver: gpu.test, nodeName: b, pool: {name: b, resourceSliceCount: 2}, devices: [{name: x}]}}
fits: a b
---
kind: Case
name: from 1.35 it offers nothing
args: q --kubernetes 1.35
with:
  - {kind: ResourceSlice, metadata: {name: b2}, spec: {driver: gpu.test, nodeName: b, pool: {name: b, resourceSliceCount: 2}, devices: [{name: x}]}}
fits: a
reasons: {b: still publishing the pool b}
---
kind: Case
name: from 1.35 an invalid pool is skipped
args: q --kubernetes 1.35
with:
  - {kind: ResourceSlice, metadata: {name: b2}, spec: {driver: gpu.test, nodeName: b, pool: {name: b, resourceSliceCount: 1}, devices: [{name: x, consumesCounters: [{counterSet: gone}]}]}}
message: "1/2 nodes are available: 1 invalid resource pools were encountered."
---
kind: Case
name: from 1.35 the earlier alternative scores more
args: q --kubernetes 1.35
with:
  - {kind: ResourceClaim, metadata: {name: any}, spec: {devices: {requests: [{name: r, firstAvailable: [{name: x, deviceClassName: gpu.test}, {name: z, deviceClassName: link, capacity: {requests: {bandwidth: 1G}}}]}]}}}
json: {/nodes/0/scores/DynamicResources: 200, /nodes/1/scores/DynamicResources: 174}
---
kind: Case
name: from 1.37 distinct values are distinct
args: q --kubernetes 1.37
with:
  - {kind: ResourceClaim, metadata: {name: held}}
  - {kind: ResourceClaim, metadata: {name: any}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu.test, count: 2}}], constraints: [{distinctAttribute: gpu.test/bus}]}}}
fits: ""
cause: no set of free devices with a different bus
---
kind: Case
name: an allocated device that is not ready yet
args: q
with:
  - {kind: ResourceClaim, metadata: {name: any}, status: {allocation: {devices: {results: [{driver: f, pool: p, device: d, bindingConditions: [Attached]}]}}}}
warning: not bound until their driver reports Attached
---
kind: Case
name: and one that has failed
args: q
with:
  - kind: ResourceClaim
    metadata: {name: any}
    status:
      allocation: {devices: {results: [{driver: f, pool: p, device: d, bindingConditions: [Attached], bindingFailureConditions: [Failed]}]}}
      devices: [{driver: f, pool: p, device: d, conditions: [{type: Failed, status: "True"}]}]
message: "0/2 nodes are available: 2 resourceclaim not available on the node."
---
kind: Case
name: a search past its bound is unknown
args: q
with:
  - kind: ResourceSlice
    metadata: {name: b2}
    spec:
      driver: gpu.test
      nodeName: b
      pool: {name: b, resourceSliceCount: 1}
      devices: [{name: d0}, {name: d1}, {name: d2}, {name: d3}, {name: d4}, {name: d5}, {name: d6}, {name: d7}, {name: d8}, {name: d9}, {name: e0}, {name: e1}, {name: e2}, {name: e3}, {name: e4}, {name: e5}]
  - {kind: ResourceClaim, metadata: {name: any}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu.test, count: 8}}, {name: s, exactly: {deviceClassName: gpu.test, count: 9}}]}}}
unknown: b
cause: so many combinations of devices
