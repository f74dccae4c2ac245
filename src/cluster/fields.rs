//! Fields that podfit has not always kept. In an older recording they are unknown, not empty.

use super::Kind;

/// Numbers the sets of fields that releases have kept. Recordings of 0.2.0 have set 0.
pub type FieldSet = u32;

/// The set that this release keeps. The first new field after a release raises it.
pub const FIELD_SET: FieldSet = 1;

macro_rules! fields {
    ($($field:ident: $kind:ident, $path:literal, $since:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Field {
            $($field,)*
        }

        impl Field {
            pub fn kind(self) -> Kind {
                match self {
                    $(Self::$field => Kind::$kind,)*
                }
            }

            pub fn path(self) -> &'static str {
                match self {
                    $(Self::$field => $path,)*
                }
            }

            /// The first set that has it.
            pub(super) fn since(self) -> FieldSet {
                const { assert!($($since <= FIELD_SET &&)* true) };
                match self {
                    $(Self::$field => $since,)*
                }
            }
        }
    };
}

fields! {
    EmptyDir: Pod, "spec.volumes.emptyDir", 1;
    Flags: Pod, "spec.containers.command", 1;
    Partition: StatefulSet, "spec.updateStrategy.rollingUpdate.partition", 1;
    PodManagementPolicy: StatefulSet, "spec.podManagementPolicy", 1;
    JobProgress: Job, "status.succeeded", 1;
    BackoffLimit: Job, "spec.backoffLimit", 1;
    ControllerReplicas: ReplicationController, "spec.replicas", 1;
    DeviceDetails: ResourceSlice, "spec.sharedCounters", 1;
    DeclaredFeatures: Node, "status.declaredFeatures", 1;
}
