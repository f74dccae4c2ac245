//! Costly results that all copies of a cluster share, and the means to tell what has changed since.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::by_key::Objects;
use crate::cluster::Object;

const MOST_MEMOS: usize = 64;
/// A twin's copies come and go beside the cluster that they were made from.
const INDEXES_OF_A_TYPE: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Memos(Arc<Mutex<VecDeque<Arc<dyn Any + Send + Sync>>>>);

/// The objects of one kind at one moment.
#[derive(Clone)]
pub struct Mark(pub(super) Objects);

struct Index<T> {
    sources: Vec<Mark>,
    value: OnceLock<Arc<T>>,
}

impl Memos {
    pub(super) fn derive<T: Any + Send + Sync>(&self, sources: Vec<Mark>, build: impl Fn() -> T) -> Arc<T> {
        let is_current = |index: &Index<T>| index.sources.iter().zip(&sources).all(|(a, b)| a.is_same(b));
        let index = self.recall(is_current).unwrap_or_else(|| {
            let (index, mut older) = (Arc::new(Index { sources, value: OnceLock::new() }), 0);
            self.remember(index.clone(), |_| {
                older += 1;
                older >= INDEXES_OF_A_TYPE
            });
            index
        });
        index.value.get_or_init(|| Arc::new(build())).clone()
    }

    /// The memo that is found becomes the newest.
    pub fn recall<T: Any + Send + Sync>(&self, suits: impl Fn(&T) -> bool) -> Option<Arc<T>> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let at = all.iter().position(|memo| memo.downcast_ref().is_some_and(&suits))?;
        let memo = all.remove(at)?;
        all.push_front(memo.clone());
        memo.downcast().ok()
    }

    pub fn remember<T: Any + Send + Sync>(&self, memo: Arc<T>, mut replaces: impl FnMut(&T) -> bool) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|old| !old.downcast_ref().is_some_and(&mut replaces));
        all.truncate(MOST_MEMOS - 1);
        all.push_front(memo);
    }
}

impl Mark {
    /// It may say no of equal objects that were put in apart.
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.is_same(&other.0)
    }

    /// Whether both have objects of the same names.
    pub fn names_as(&self, other: &Self) -> bool {
        self.0.differences(&other.0).flatten().all(|version| version.is_some())
    }

    /// Each object that differs, as it is at either moment. The work follows their number.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a Object> {
        self.0.differences(&other.0).flatten().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::cluster::{Cluster, Kind};
    use crate::testing::{cluster, objects};

    #[test]
    fn an_index_is_shared_until_its_kinds_change() {
        let names = |cluster: &Cluster| {
            cluster.derived(&[Kind::Node], || {
                Vec::from_iter(cluster.objects(Kind::Node).map(|node| node.key().to_string()))
            })
        };
        let with = |cluster: &Cluster, yaml| {
            let mut copy = cluster.clone();
            objects(yaml).into_iter().for_each(|object| copy.put(object));
            copy
        };
        let first = cluster("{kind: Node, metadata: {name: a}}");
        assert!(Arc::ptr_eq(&names(&first), &names(&with(&first, "{kind: Pod, metadata: {name: p}}"))));
        assert_eq!(*names(&with(&first, "{kind: Node, metadata: {name: b}}")), ["a", "b"]);
        assert_eq!(*names(&with(&first, "{kind: Node, metadata: {name: c}}")), ["a", "c"]);
        assert_eq!(*names(&first), ["a"]);
    }
}
