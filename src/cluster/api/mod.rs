//! API objects, cut down to the fields that placement needs.
//!
//! Field names and list positions are the API's own, so a JSON Patch made for one of these
//! applies to the real object too. Env values, commands and arguments have no field here.

mod admission;
mod affinity;
mod devices;
mod meta;
mod misc;
mod node;
mod pod;
mod requirements;
pub(super) mod selector;
pub mod slim;
mod storage;

mod workloads;

pub use admission::*;
pub use affinity::*;
pub use devices::*;
pub use meta::*;
pub use misc::*;
pub use node::*;
pub use pod::*;
pub use requirements::*;
pub use storage::*;

pub use workloads::*;
