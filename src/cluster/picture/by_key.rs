//! Objects in the order of their keys, with no copy of a key, which is three times as large as an object's handle.

use std::cmp::Ordering;

use equivalent::{Comparable, Equivalent};
use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use crate::cluster::{Key, Object, Str};

#[derive(Clone, Debug)]
pub(super) struct ByKey(pub Object);

impl Ord for ByKey {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.names().cmp(&other.0.names())
    }
}

impl PartialOrd for ByKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ByKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.names() == other.0.names()
    }
}

impl Eq for ByKey {}

impl Equivalent<ByKey> for Key {
    fn equivalent(&self, object: &ByKey) -> bool {
        self.compare(object).is_eq()
    }
}

impl Comparable<ByKey> for Key {
    fn compare(&self, object: &ByKey) -> Ordering {
        (&self.namespace, &self.name).cmp(&object.0.names())
    }
}

/// Of one kind. It is no set, since only the diff of a map tells two versions of an object apart.
#[derive(Clone, Debug, Default)]
pub(super) struct Objects(OrdMap<ByKey, Object>);

impl Objects {
    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.0.get(key)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Object> {
        self.0.values()
    }

    pub fn in_namespace(&self, namespace: Str) -> impl Iterator<Item = &Object> {
        let from_first = self.0.range(Key::new(namespace.clone(), "")..).map(|(_, object)| object);
        from_first.take_while(move |object| *object.names().0 == namespace)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives the object that it replaces.
    pub fn insert(&mut self, object: Object) -> Option<Object> {
        self.0.insert(ByKey(object.clone()), object)
    }

    pub fn remove(&mut self, key: &Key) -> Option<Object> {
        self.0.remove(key)
    }

    /// It may say no of equal objects that were put in apart.
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0) || (self.is_empty() && other.is_empty())
    }

    /// Each object that differs, as it is here and as it is there. The work follows their number.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = [Option<&'a Object>; 2]> {
        let items = (!self.is_same(other)).then(|| self.0.diff(&other.0)).into_iter().flatten();
        items.map(|item| match item {
            DiffItem::Remove(_, old) => [Some(old), None],
            DiffItem::Add(_, new) => [None, Some(new)],
            DiffItem::Update { old: (_, old), new: (_, new) } => [Some(old), Some(new)],
        })
    }
}
