//! API objects, cut down to the fields that placement needs.
//!
//! Field names and list positions are the API's own, so a JSON Patch made for one of these
//! applies to the real object too. Of env values, commands and arguments, only the few settings
//! that a system names are kept.

mod admission;
mod affinity;
mod devices;
mod meta;
mod misc;
mod node;
mod pod;
mod requirements;
pub(super) mod selector;
mod settings;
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
pub use settings::*;
pub use storage::*;

pub use workloads::*;
