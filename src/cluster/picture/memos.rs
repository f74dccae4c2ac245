//! Costly results that all copies of a cluster share, and the means to tell what has changed since.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use crate::cluster::{Key, Object};

const MOST_MEMOS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Memos(Arc<Mutex<VecDeque<Arc<dyn Any + Send + Sync>>>>);

/// The objects of one kind at one moment.
#[derive(Clone)]
pub struct Mark(pub(super) OrdMap<Key, Object>);

impl Memos {
    pub fn recall<T: Any + Send + Sync>(&self, suits: impl Fn(&T) -> bool) -> Option<Arc<T>> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().find(|memo| memo.downcast_ref().is_some_and(&suits))?.clone().downcast().ok()
    }

    pub fn remember<T: Any + Send + Sync>(&self, memo: Arc<T>, replaces: impl Fn(&T) -> bool) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|old| !old.downcast_ref().is_some_and(&replaces));
        all.truncate(MOST_MEMOS - 1);
        all.push_front(memo);
    }
}

impl Mark {
    /// Whether both have objects of the same names.
    pub fn names_as(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0) || self.0.diff(&other.0).all(|item| matches!(item, DiffItem::Update { .. }))
    }

    /// Each object that differs, as it is at either moment. The work follows their number.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a Object> {
        if self.0.ptr_eq(&other.0) {
            return Vec::new();
        }
        let versions = |item| match item {
            DiffItem::Add(_, object) | DiffItem::Remove(_, object) => [Some(object), None],
            DiffItem::Update { old: (_, old), new: (_, new) } => [Some(old), Some(new)],
        };
        self.0.diff(&other.0).flat_map(versions).flatten().collect()
    }
}
