//! The protobuf field numbers of what `cluster::api` keeps of pods and nodes. They are those of
//! `k8s.io/api/core/v1/generated.proto`, and never change.

use crate::cluster::Annotations;

pub(super) type Schema = &'static [Field];

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Text,
    Integer,
    Flag,
    Time,
    Quantity,
    Message(Schema),
    /// A message whose fields JSON writes among its parent's.
    Inline(Schema),
    List(&'static Shape),
    /// With the keys that are worth keeping.
    Map(&'static Shape, fn(&[u8]) -> bool),
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub number: u32,
    pub name: &'static str,
    pub shape: Shape,
}

use Shape::{Flag, Inline, Integer, List, Map, Message, Quantity, Text, Time};

macro_rules! schemas {
    ($($visibility:vis $schema:ident { $($number:literal $name:ident: $shape:expr),* $(,)? })*) => {$(
        $visibility const $schema: Schema = &[$(
            Field { number: $number, name: stringify!($name), shape: $shape }
        ),*];
    )*};
}

const TEXTS: Shape = List(&Text);
const LABELS: Shape = Map(&Text, always);
const AMOUNTS: Shape = Map(&Quantity, always);
const ANNOTATIONS: Shape = Map(&Text, |key| str::from_utf8(key).is_ok_and(Annotations::keeps));

fn always(_: &[u8]) -> bool {
    true
}

schemas! {
    pub(super) POD { 1 metadata: Message(META), 2 spec: Message(POD_SPEC), 3 status: Message(POD_STATUS) }
    pub(super) NODE { 1 metadata: Message(META), 2 spec: Message(NODE_SPEC), 3 status: Message(NODE_STATUS) }
    pub(super) LIST_META { 2 resourceVersion: Text, 3 continue: Text }

    META {
        1 name: Text, 2 generateName: Text, 3 namespace: Text, 5 uid: Text, 8 creationTimestamp: Time,
        9 deletionTimestamp: Time, 11 labels: LABELS, 12 annotations: ANNOTATIONS,
        13 ownerReferences: List(&Message(OWNER)), 14 finalizers: TEXTS,
    }
    OWNER { 1 kind: Text, 3 name: Text, 4 uid: Text, 5 apiVersion: Text, 6 controller: Flag }
    CONDITION { 1 type: Text, 2 status: Text, 4 lastTransitionTime: Time, 5 reason: Text, 6 message: Text }

    NODE_SPEC { 4 unschedulable: Flag, 5 taints: List(&Message(TAINT)) }
    TAINT { 1 key: Text, 2 value: Text, 3 effect: Text, 4 timeAdded: Time }
    NODE_STATUS {
        1 capacity: AMOUNTS, 2 allocatable: AMOUNTS, 4 conditions: List(&Message(CONDITION)),
        7 nodeInfo: Message(NODE_INFO), 8 images: List(&Message(IMAGE)), 14 declaredFeatures: TEXTS,
    }
    NODE_INFO { 7 kubeletVersion: Text }
    IMAGE { 1 names: TEXTS, 2 sizeBytes: Integer }

    POD_SPEC {
        1 volumes: List(&Message(VOLUME)), 2 containers: List(&Message(CONTAINER)), 3 restartPolicy: Text,
        5 activeDeadlineSeconds: Integer, 7 nodeSelector: LABELS, 10 nodeName: Text,
        11 hostNetwork: Flag, 18 affinity: Message(AFFINITY), 19 schedulerName: Text,
        20 initContainers: List(&Message(CONTAINER)), 22 tolerations: List(&Message(TOLERATION)),
        24 priorityClassName: Text, 25 priority: Integer, 29 runtimeClassName: Text,
        31 preemptionPolicy: Text, 32 overhead: AMOUNTS, 33 topologySpreadConstraints: List(&Message(SPREAD)),
        37 hostUsers: Flag,
        42 workloadRef: Message(WORKLOAD_REFERENCE), 43 schedulingGroup: Message(SCHEDULING_GROUP),
        38 schedulingGates: List(&Message(GATE)), 39 resourceClaims: List(&Message(DEVICE_CLAIM)),
        40 resources: Message(REQUIREMENTS),
    }
    CONTAINER {
        1 name: Text, 2 image: Text, 6 ports: List(&Message(PORT)), 8 resources: Message(REQUIREMENTS),
        24 restartPolicy: Text, 25 restartPolicyRules: List(&Message(RESTART_RULE)),
        3 command: TEXTS, 4 args: TEXTS, 7 env: List(&Message(VARIABLE)),
    }
    VARIABLE { 1 name: Text, 2 value: Text }
    RESTART_RULE { 1 action: Text }
    PORT { 2 hostPort: Integer, 3 containerPort: Integer, 4 protocol: Text, 5 hostIP: Text }
    REQUIREMENTS { 1 limits: AMOUNTS, 2 requests: AMOUNTS }
    TOLERATION { 1 key: Text, 2 operator: Text, 3 value: Text, 4 effect: Text, 5 tolerationSeconds: Integer }
    GATE { 1 name: Text }
    WORKLOAD_REFERENCE { 1 name: Text, 2 podGroup: Text, 3 podGroupReplicaKey: Text }
    SCHEDULING_GROUP { 1 podGroupName: Text }
    DEVICE_CLAIM { 1 name: Text, 3 resourceClaimName: Text, 4 resourceClaimTemplateName: Text }

    AFFINITY {
        1 nodeAffinity: Message(NODE_AFFINITY), 2 podAffinity: Message(POD_AFFINITY),
        3 podAntiAffinity: Message(POD_AFFINITY),
    }
    NODE_AFFINITY {
        1 requiredDuringSchedulingIgnoredDuringExecution: Message(NODE_SELECTOR),
        2 preferredDuringSchedulingIgnoredDuringExecution: List(&Message(WEIGHTED_NODE_TERM)),
    }
    NODE_SELECTOR { 1 nodeSelectorTerms: List(&Message(NODE_TERM)) }
    WEIGHTED_NODE_TERM { 1 weight: Integer, 2 preference: Message(NODE_TERM) }
    NODE_TERM { 1 matchExpressions: List(&Message(REQUIREMENT)), 2 matchFields: List(&Message(REQUIREMENT)) }
    REQUIREMENT { 1 key: Text, 2 operator: Text, 3 values: TEXTS }
    POD_AFFINITY {
        1 requiredDuringSchedulingIgnoredDuringExecution: List(&Message(POD_TERM)),
        2 preferredDuringSchedulingIgnoredDuringExecution: List(&Message(WEIGHTED_POD_TERM)),
    }
    WEIGHTED_POD_TERM { 1 weight: Integer, 2 podAffinityTerm: Message(POD_TERM) }
    POD_TERM {
        1 labelSelector: Message(SELECTOR), 2 namespaces: TEXTS, 3 topologyKey: Text,
        4 namespaceSelector: Message(SELECTOR), 5 matchLabelKeys: TEXTS, 6 mismatchLabelKeys: TEXTS,
    }
    SELECTOR { 1 matchLabels: LABELS, 2 matchExpressions: List(&Message(REQUIREMENT)) }
    SPREAD {
        1 maxSkew: Integer, 2 topologyKey: Text, 3 whenUnsatisfiable: Text, 4 labelSelector: Message(SELECTOR),
        5 minDomains: Integer, 6 nodeAffinityPolicy: Text, 7 nodeTaintsPolicy: Text, 8 matchLabelKeys: TEXTS,
    }

    VOLUME { 1 name: Text, 2 volumeSource: Inline(SOURCE) }
    SOURCE {
        1 hostPath: Message(PRESENT), 2 emptyDir: Message(EMPTY_DIR), 3 gcePersistentDisk: Message(GCE_DISK), 4 awsElasticBlockStore: Message(AWS_DISK),
        8 iscsi: Message(ISCSI), 10 persistentVolumeClaim: Message(CLAIM_SOURCE), 11 rbd: Message(RBD),
        13 cinder: Message(DISK), 22 azureDisk: Message(AZURE_DISK), 24 portworxVolume: Message(DISK),
        29 ephemeral: Message(EPHEMERAL), 30 image: Message(IMAGE_SOURCE),
    }
    EMPTY_DIR { 1 medium: Text }
    IMAGE_SOURCE { 1 reference: Text }
    PRESENT {}
    GCE_DISK { 1 pdName: Text, 4 readOnly: Flag }
    AWS_DISK { 1 volumeID: Text, 4 readOnly: Flag }
    ISCSI { 2 iqn: Text, 6 readOnly: Flag }
    RBD { 1 monitors: TEXTS, 2 image: Text, 4 pool: Text, 8 readOnly: Flag }
    DISK { 1 volumeID: Text, 3 readOnly: Flag }
    AZURE_DISK { 2 diskURI: Text, 5 readOnly: Flag }
    CLAIM_SOURCE { 1 claimName: Text }
    EPHEMERAL { 1 volumeClaimTemplate: Message(CLAIM_TEMPLATE) }
    CLAIM_TEMPLATE { 1 metadata: Message(META), 2 spec: Message(CLAIM_SPEC) }
    CLAIM_SPEC {
        1 accessModes: TEXTS, 2 resources: Message(REQUIREMENTS), 3 volumeName: Text,
        4 selector: Message(SELECTOR), 5 storageClassName: Text, 6 volumeMode: Text,
        9 volumeAttributesClassName: Text,
    }

    POD_STATUS {
        1 phase: Text, 2 conditions: List(&Message(CONDITION)), 3 message: Text, 4 reason: Text,
        7 startTime: Time, 8 containerStatuses: List(&Message(CONTAINER_STATUS)),
        10 initContainerStatuses: List(&Message(CONTAINER_STATUS)), 11 nominatedNodeName: Text,
        15 resourceClaimStatuses: List(&Message(DEVICE_CLAIM_STATUS)),
        19 allocatedResources: AMOUNTS, 20 resources: Message(REQUIREMENTS),
    }
    CONTAINER_STATUS {
        1 name: Text, 2 state: Message(CONTAINER_STATE), 3 lastState: Message(CONTAINER_STATE),
        4 ready: Flag, 10 allocatedResources: AMOUNTS,
        11 resources: Message(REQUIREMENTS),
    }
    CONTAINER_STATE { 1 waiting: Message(WAITING), 3 terminated: Message(TERMINATED) }
    TERMINATED { 1 exitCode: Integer, 3 reason: Text }
    WAITING { 1 reason: Text, 2 message: Text }
    DEVICE_CLAIM_STATUS { 1 name: Text, 2 resourceClaimName: Text }
}
