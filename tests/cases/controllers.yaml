# Workloads whose pods alone would make them look whole, and first steps that would not cure them.
kind: List
items:
- {kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 8, memory: 8Gi, pods: 20}}}
- {kind: Event, metadata: {name: clock}, reason: FailedScheduling, lastTimestamp: "2026-03-01T12:00:00Z", involvedObject: {kind: Pod, name: gone}}
---
kind: Case
name: a StatefulSet's surplus pod does not stand in for one that crashes
args: sts/db
with:
- {kind: StatefulSet, metadata: {name: db}, spec: {replicas: 1, template: {spec: {containers: [{name: c}]}}}}
- kind: Pod
  metadata: {name: db-0, ownerReferences: &owner [{kind: StatefulSet, name: db, controller: true}]}
  spec: &spec {nodeName: a, containers: [{name: c}]}
  status: {phase: Running, containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}}}]}
- {kind: Pod, metadata: {name: db-1, ownerReferences: *owner}, spec: *spec, status: {phase: Running}}
code: 1
status: default/sts/db
cause: db-0
json: {/stage: container, /health/ready: 0}
---
kind: Case
name: an injected sidecar that outlives the work keeps a Job from ending
args: job/etl
with:
- {kind: Job, metadata: {name: etl}, spec: {template: {spec: {containers: [{name: main}]}}}}
- kind: Pod
  metadata: {name: etl-x, ownerReferences: [{kind: Job, name: etl, controller: true}]}
  spec: {nodeName: a, restartPolicy: Never, containers: [{name: main}, {name: other}]}
  status:
    phase: Running
    conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-03-01T09:00:00Z"}]
    containerStatuses: [{name: main, state: {terminated: {exitCode: 0}}}, {name: other, ready: true}]
code: 1
status: default/job/etl
cause: container other runs on
first: native sidecar
json: {/stage: container}
---
kind: Case
name: a sidecar has some minutes to end
args: job/etl
with:
- {kind: Job, metadata: {name: etl}, spec: {template: {spec: {containers: [{name: main}]}}}}
- kind: Pod
  metadata: {name: etl-x, ownerReferences: [{kind: Job, name: etl, controller: true}]}
  spec: {nodeName: a, restartPolicy: Never, containers: [{name: main}, {name: other}]}
  status:
    phase: Running
    conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-03-01T11:58:00Z"}]
    containerStatuses: [{name: main, state: {terminated: {exitCode: 0}}}, {name: other, ready: true}]
code: 0
---
kind: Case
name: one of a Job's own containers may work on for long
args: job/etl
with:
- {kind: Job, metadata: {name: etl}, spec: {template: {spec: {containers: [{name: main}, {name: other}]}}}}
- kind: Pod
  metadata: {name: etl-x, ownerReferences: [{kind: Job, name: etl, controller: true}]}
  spec: {nodeName: a, restartPolicy: Never, containers: [{name: main}, {name: other}]}
  status:
    phase: Running
    conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-03-01T09:00:00Z"}]
    containerStatuses: [{name: main, state: {terminated: {exitCode: 0}}}, {name: other, ready: true}]
code: 0
---
kind: Case
name: a CronJob that cannot create its Job is held by admission
args: cronjob/backup
with:
- {kind: CronJob, metadata: {name: backup}, spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: c}]}}}}}}
- {kind: ResourceQuota, metadata: {name: team}, spec: {hard: {count/jobs.batch: 3}}, status: {used: {count/jobs.batch: 3}}}
- {kind: Event, metadata: {name: e}, reason: FailedCreate, message: exceeded quota, lastTimestamp: "2026-03-01T11:59:00Z", involvedObject: {kind: CronJob, namespace: default, name: backup}}
code: 1
status: default/cronjob/backup
first: Raise count/jobs.batch to 4
json: {/stage: admission, /health/ready: 0, /first/proven: true}
---
kind: Case
name: a refusal from before a CronJob's last run is over
args: cronjob/backup
with:
- kind: CronJob
  metadata: {name: backup}
  spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: c}]}}}}}
  status: {lastScheduleTime: "2026-03-01T11:30:00Z", lastSuccessfulTime: "2026-03-01T11:50:00Z"}
- {kind: Event, metadata: {name: e}, reason: FailedCreate, message: exceeded quota, lastTimestamp: "2026-03-01T11:40:00Z", involvedObject: {kind: CronJob, namespace: default, name: backup}}
code: 0
status: ""
---
kind: Case
name: a new Deployment needs room in the count of ReplicaSets
manifest:
- {kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: {spec: {containers: [{name: c}]}}}}
with:
- {kind: ResourceQuota, metadata: {name: team}, spec: {hard: {count/replicasets.apps: 5}}, status: {used: {count/replicasets.apps: 5}}}
code: 1
first: Raise count/replicasets.apps to 6
json: {/stage: admission}
---
kind: Case
name: a ReplicationController is judged like a ReplicaSet
args: rc/old
with:
- kind: ReplicationController
  metadata: {name: old}
  spec: {replicas: 2, selector: {app: old}, template: {metadata: {labels: {app: old}}, spec: {containers: [{name: c}]}}}
  status: {conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}
- {kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 0}}}
code: 1
status: default/rc/old
first: Raise pods to 2
json: {/stage: admission, /health/wanted: 2}
---
kind: Case
name: a staged update is not released for a Secret that has gone
args: sts/db
with:
- kind: StatefulSet
  metadata: {name: db}
  spec:
    replicas: 2
    updateStrategy: {rollingUpdate: {partition: 2}}
    template: {spec: {containers: [{name: c, image: "db:2", resources: {limits: {memory: 1Gi}}}]}}
  status: {updateRevision: db-new}
- kind: Pod
  metadata: {name: db-0, labels: &old {controller-revision-hash: db-old}, ownerReferences: &owner [{kind: StatefulSet, name: db, controller: true}]}
  spec: &spec {nodeName: a, containers: [{name: c, image: "db:1", resources: {limits: {memory: 1Gi}}}]}
  status: {phase: Running, containerStatuses: [{name: c, state: {waiting: {reason: CreateContainerConfigError, message: secret "creds" not found}}}]}
- {kind: Pod, metadata: {name: db-1, labels: *old, ownerReferences: *owner}, spec: *spec, status: {phase: Running}}
first: Create what the message names
json: {/stage: container, /measures: []}
---
kind: Case
name: a staged update is not released for a memory limit that it leaves as it is
args: sts/db
with:
- kind: StatefulSet
  metadata: {name: db}
  spec:
    replicas: 2
    updateStrategy: {rollingUpdate: {partition: 2}}
    template: {spec: {containers: [{name: c, image: "db:2", resources: {limits: {memory: 1Gi}}}]}}
  status: {updateRevision: db-new}
- kind: Pod
  metadata: {name: db-0, labels: &old {controller-revision-hash: db-old}, ownerReferences: &owner [{kind: StatefulSet, name: db, controller: true}]}
  spec: &spec {nodeName: a, containers: [{name: c, image: "db:1", resources: {limits: {memory: 1Gi}}}]}
  status: {phase: Running, containerStatuses: [{name: c, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]}
- {kind: Pod, metadata: {name: db-1, labels: *old, ownerReferences: *owner}, spec: *spec, status: {phase: Running}}
json: {/stage: container, /measures: []}
---
kind: Case
name: a staged update that raises the memory limit is the cure
args: sts/db
with:
- kind: StatefulSet
  metadata: {name: db}
  spec:
    replicas: 2
    updateStrategy: {rollingUpdate: {partition: 2}}
    template: {spec: {containers: [{name: c, image: "db:2", resources: {limits: {memory: 2Gi}}}]}}
  status: {updateRevision: db-new}
- kind: Pod
  metadata: {name: db-0, labels: &old {controller-revision-hash: db-old}, ownerReferences: &owner [{kind: StatefulSet, name: db, controller: true}]}
  spec: &spec {nodeName: a, containers: [{name: c, image: "db:1", resources: {limits: {memory: 1Gi}}}]}
  status: {phase: Running, containerStatuses: [{name: c, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]}
- {kind: Pod, metadata: {name: db-1, labels: *old, ownerReferences: *owner}, spec: *spec, status: {phase: Running}}
first: Set the partition to 0
---
kind: Case
name: a rollout is not undone to a revision that is refused too
args: deploy/web
with:
- {kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: &new {spec: {containers: [{name: c, image: "web:2"}]}}}}
- kind: ReplicaSet
  metadata: {name: web-a, annotations: {deployment.kubernetes.io/revision: "1"}, ownerReferences: &owner [{kind: Deployment, name: web, controller: true}]}
  spec: {replicas: 2, template: {spec: {containers: [{name: c, image: "web:1"}]}}}
  status: &refused {conditions: [{type: ReplicaFailure, status: "True", message: violates PodSecurity}]}
- kind: ReplicaSet
  metadata: {name: web-b, annotations: {deployment.kubernetes.io/revision: "2"}, ownerReferences: *owner}
  spec: {replicas: 1, template: *new}
  status: *refused
- kind: Pod
  metadata: {name: web-a-x, ownerReferences: [{kind: ReplicaSet, name: web-a, controller: true}]}
  spec: {nodeName: a, containers: [{name: c, image: "web:1"}]}
  status: {phase: Running}
code: 1
json: {/stage: admission, /measures: [], /first/proven: false}
---
kind: Case
name: a rollout that its controller has not begun is in the status
args: deploy/web
with:
- {kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: c, image: "web:2"}]}}}}
- kind: ReplicaSet
  metadata: {name: web-a, ownerReferences: [{kind: Deployment, name: web, controller: true}]}
  spec: {template: {spec: {containers: [{name: c, image: "web:1"}]}}}
- kind: Pod
  metadata: {name: web-a-x, ownerReferences: [{kind: ReplicaSet, name: web-a, controller: true}]}
  spec: {nodeName: a, containers: [{name: c, image: "web:1"}]}
  status: {phase: Running}
code: 1
status: default/deploy/web
---
kind: Case
name: a StatefulSet's surplus pod hides neither a missing one nor its refusal
args: sts/db
with:
- {kind: StatefulSet, metadata: {name: db}, spec: {replicas: 1, ordinals: {start: 1}, template: {spec: {containers: [{name: c}]}}}, status: {replicas: 1}}
- kind: Pod
  metadata: {name: db-0, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeName: a, containers: [{name: c}]}
  status: {phase: Running}
- {kind: Event, metadata: {name: e}, reason: FailedCreate, message: violates PodSecurity, involvedObject: {kind: StatefulSet, namespace: default, name: db}}
status: default/sts/db
cause: violates PodSecurity
---
kind: Case
name: a StatefulSet whose new image cannot be pulled gets the old one back
args: sts/db
with:
- {kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, template: {spec: {containers: [{name: c, image: "db:2"}]}}}, status: {updateRevision: db-new}}
- kind: Pod
  metadata: {name: db-0, labels: {controller-revision-hash: db-old}, ownerReferences: &owner [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeName: a, containers: [{name: c, image: "db:1"}]}
  status: {phase: Running}
- kind: Pod
  metadata: {name: db-1, labels: {controller-revision-hash: db-new}, ownerReferences: *owner}
  spec: {nodeName: a, containers: [{name: c, image: "db:2"}]}
  status: {phase: Pending, containerStatuses: [{name: c, state: {waiting: {reason: ErrImagePull}}}]}
first: Go back to the image db:1
---
kind: Case
name: one that crashes gets its whole revision back
args: sts/db
with:
- {kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, template: {spec: {containers: [{name: c, image: "db:2"}]}}}, status: {updateRevision: db-new}}
- kind: Pod
  metadata: {name: db-0, labels: {controller-revision-hash: db-old}, ownerReferences: &owner [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeName: a, containers: [{name: c, image: "db:1"}]}
  status: {phase: Running}
- kind: Pod
  metadata: {name: db-1, labels: {controller-revision-hash: db-new}, ownerReferences: *owner}
  spec: {nodeName: a, containers: [{name: c, image: "db:2"}]}
  status: {phase: Pending, containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}}}]}
first: back to the revision that db-0 runs
---
kind: Case
name: no revision is restored that needs the same image
args: sts/db
with:
- {kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, template: {spec: {containers: [{name: c, image: "db:1"}]}}}, status: {updateRevision: db-new}}
- kind: Pod
  metadata: {name: db-0, labels: {controller-revision-hash: db-old}, ownerReferences: &owner [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeName: a, containers: [{name: c, image: "db:1"}]}
  status: {phase: Running}
- kind: Pod
  metadata: {name: db-1, labels: {controller-revision-hash: db-new}, ownerReferences: *owner}
  spec: {nodeName: a, containers: [{name: c, image: "db:1"}]}
  status: {phase: Pending, containerStatuses: [{name: c, state: {waiting: {reason: ErrImagePull}}}]}
first: Check
---
kind: Case
name: no revision is restored that lacks the same Secret
args: sts/db
with:
- {kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, template: {spec: {containers: [{name: c, image: "db:2"}]}}}, status: {updateRevision: db-new}}
- kind: Pod
  metadata: {name: db-0, labels: {controller-revision-hash: db-old}, ownerReferences: &owner [{kind: StatefulSet, name: db, controller: true}]}
  spec: {nodeName: a, containers: [{name: c, image: "db:1"}]}
  status: {phase: Running}
- kind: Pod
  metadata: {name: db-1, labels: {controller-revision-hash: db-new}, ownerReferences: *owner}
  spec: {nodeName: a, containers: [{name: c, image: "db:2"}]}
  status: {phase: Pending, containerStatuses: [{name: c, state: {waiting: {reason: ContainerCreating}}}]}
- {kind: Event, metadata: {name: e0}, reason: FailedMount, message: secret "tls" not found, involvedObject: {kind: Pod, namespace: default, name: db-0}}
- {kind: Event, metadata: {name: e1}, reason: FailedMount, message: secret "tls" not found, involvedObject: {kind: Pod, namespace: default, name: db-1}}
first: Create what the message names
