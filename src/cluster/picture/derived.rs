//! Indexes that are worked out from a few kinds, once for all the copies of a cluster that share those.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::shelves::Shelf;

/// A twin's copies come and go beside the cluster that they were made from.
const KEPT_OF_A_TYPE: usize = 4;

type Value = Arc<OnceLock<Arc<dyn Any + Send + Sync>>>;

struct Entry {
    of: TypeId,
    /// While they are held here, any change copies them, so their addresses stand for their content.
    sources: Vec<Shelf>,
    value: Value,
}

/// The last used comes last.
#[derive(Clone, Default)]
pub struct Derived(Arc<Mutex<Vec<Entry>>>);

impl Derived {
    pub fn get<T: Any + Send + Sync>(&self, sources: &[&Shelf], build: impl Fn() -> T) -> Arc<T> {
        let value = self.slot(TypeId::of::<T>(), sources);
        let found = value.get_or_init(|| Arc::new(build())).clone();
        found.downcast().unwrap_or_else(|_| Arc::new(build()))
    }

    fn slot(&self, of: TypeId, sources: &[&Shelf]) -> Value {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it =
            |entry: &Entry| entry.of == of && entry.sources.iter().zip(sources).all(|(a, b)| is_same(a, b));
        let entry = match entries.iter().rposition(is_it) {
            Some(at) => entries.remove(at),
            None => {
                Entry { of, sources: sources.iter().copied().cloned().collect(), value: Value::default() }
            }
        };
        if entries.iter().filter(|other| other.of == of).count() >= KEPT_OF_A_TYPE
            && let Some(oldest) = entries.iter().position(|other| other.of == of)
        {
            entries.remove(oldest);
        }
        let value = entry.value.clone();
        entries.push(entry);
        value
    }
}

fn is_same(a: &Shelf, b: &Shelf) -> bool {
    a.objects.ptr_eq(&b.objects) || (a.objects.is_empty() && b.objects.is_empty())
}

impl fmt::Debug for Derived {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Derived")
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
