//! The ways in which a cluster changes.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Coverage, Damage, FieldSet, Key, Kind, MetricId, Object, Outage, Reading, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delta {
    Put(Object),
    /// Forgets an object, whether it was readable or not.
    Remove(Kind, Key),
    /// Takes the place of the object that it names.
    Damaged(Damage),
    /// A fresh list of a kind: whatever it leaves out is gone.
    Replace {
        kind: Kind,
        objects: Vec<Object>,
        damaged: Vec<Damage>,
        coverage: Coverage,
    },
    /// Changes the coverage and keeps the objects.
    Covered(Kind, Coverage),
    Measured(MetricId, Arc<Reading>),
    /// The moment that the picture shows.
    AsOf(Timestamp),
    /// The API server's `gitVersion`.
    Version(Str),
    /// The objects come from a recording that kept only these fields.
    FieldSet(FieldSet),
    /// Changes stop being seen, or with `None` are seen again.
    Outage(Option<Outage>),
    /// Changes another cluster that a recording holds beside this one.
    Attached(Str, Vec<Delta>),
}
