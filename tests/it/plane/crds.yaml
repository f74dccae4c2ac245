# The custom kinds that podfit reads, with no schema: the tests store what they like in them.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: schedulingclasses.cozystack.io}
spec:
  group: cozystack.io
  names: {kind: SchedulingClass, plural: schedulingclasses}
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: taspolicies.telemetry.intel.com}
spec:
  group: telemetry.intel.com
  names: {kind: TASPolicy, plural: taspolicies}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: targets.multicluster.admiralty.io}
spec:
  group: multicluster.admiralty.io
  names: {kind: Target, plural: targets}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clustertargets.multicluster.admiralty.io}
spec:
  group: multicluster.admiralty.io
  names: {kind: ClusterTarget, plural: clustertargets}
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podchaperons.multicluster.admiralty.io}
spec:
  group: multicluster.admiralty.io
  names: {kind: PodChaperon, plural: podchaperons}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources: {status: {}}
