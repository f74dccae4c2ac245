use super::slim::slim;
use crate::cluster::ResourceList;

slim! {
    /// Of a container, a pod or a volume claim.
    pub struct Requirements {
        pub requests: ResourceList,
        pub limits: ResourceList,
    }
}
