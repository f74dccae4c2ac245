//! Nodes are numbered, so that a set of them is a bitset.

/// A node's slot. It means something only in the cluster that gave it, and in that one's copies.
pub type NodeId = usize;

/// A set of [`NodeId`]s.
pub type NodeSet = fixedbitset::FixedBitSet;
