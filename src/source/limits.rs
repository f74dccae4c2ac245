//! How much podfit reads before it refuses. `docs/recordings.md` states the same figures.

pub const MIB: usize = 1 << 20;
pub const GIB: u64 = 1 << 30;

/// Of one object, or of the space between two. The API server stores no object above 1.5 MiB.
pub const OBJECT_BYTES: usize = 32 * MIB;
pub const OBJECTS: usize = 5_000_000;
/// Of one file, once unpacked.
pub const FILE_BYTES: u64 = 16 * GIB;
/// Past its first GiB, a file may unpack to this many times its size.
pub const EXPANSION: u64 = 500;
/// Archives and compression, one inside the other.
pub const WRAPPINGS: usize = 6;
pub const NESTING: usize = 100;
/// Keys and values in one object that is read as a tree; in YAML, as many again through aliases.
pub const VALUES: usize = 1_000_000;
/// In a longer YAML list each item is read alone, so an alias must stay within its item.
pub const LIST_WITH_ALIASES_BYTES: usize = 4 * MIB;

pub fn too_large() -> String {
    format!("an object, or the space before it, is past the limit of {} MiB", OBJECT_BYTES / MIB)
}

pub fn too_many() -> String {
    format!("past the limit of {OBJECTS} objects; leave out the kinds that podfit does not read")
}

pub fn too_deep() -> String {
    format!("nested past the limit of {NESTING} levels")
}

pub fn too_many_values() -> String {
    format!("past the limit of {VALUES} keys and values in one object")
}
