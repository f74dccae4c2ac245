//! Small maps with text keys, kept as sorted lists.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::codec::{Expects, Input, Problem, Slim, read_mapping};
use super::{Quantity, Str};

/// Copies share their entries, and an empty one is `None`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Map<V>(Option<Arc<[(Str, V)]>>);

pub type Labels = Map<Str>;
pub type ResourceList = Map<Quantity>;

impl<V> Map<V> {
    fn entries(&self) -> &[(Str, V)] {
        self.0.as_deref().unwrap_or_default()
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.entries().binary_search_by(|(stored, _)| stored.as_str().cmp(key))
    }

    pub fn get(&self, key: &str) -> Option<&V> {
        let entries = self.entries();
        // Comparing lengths first makes a scan quicker than a search at the usual sizes.
        if entries.len() <= 16 {
            return entries.iter().find(|(stored, _)| stored == key).map(|(_, value)| value);
        }
        self.position(key).ok().map(|index| &entries[index].1)
    }

    pub fn contains(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Str, &V)> + Clone {
        self.entries().iter().map(|(key, value)| (key, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Str> + Clone {
        self.entries().iter().map(|(key, _)| key)
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl<V: Clone> Map<V> {
    pub fn insert(&mut self, key: impl Into<Str>, value: V) {
        self.set(key.into(), value);
    }

    fn set(&mut self, key: Str, value: V) {
        match (self.position(&key), &mut self.0) {
            (Ok(index), Some(entries)) => Arc::make_mut(entries)[index].1 = value,
            (Ok(index) | Err(index), _) => {
                let (before, after) = self.entries().split_at(index);
                *self = Self::of_sorted([before, &[(key, value)], after].concat());
            }
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<V> {
        let (index, mut entries) = (self.position(key).ok()?, self.entries().to_vec());
        let (_, value) = entries.remove(index);
        *self = Self::of_sorted(entries);
        Some(value)
    }

    /// Takes from `defaults` the keys that this map lacks.
    pub fn fill_from(&mut self, defaults: &Self) {
        if defaults.keys().any(|key| !self.contains(key)) {
            *self = Self::sorted([defaults.entries(), self.entries()].concat());
        }
    }
}

impl Labels {
    pub fn has(&self, key: &str, value: &str) -> bool {
        self.get(key).is_some_and(|stored| stored == value)
    }

    /// Each as `key=value`.
    pub fn pairs(&self) -> impl Iterator<Item = String> {
        self.iter().map(|(key, value)| format!("{key}={value}"))
    }

    pub fn includes(&self, wanted: &Self) -> bool {
        wanted.iter().all(|(key, value)| self.has(key, value))
    }
}

impl<V> Default for Map<V> {
    fn default() -> Self {
        Self(None)
    }
}

/// Of two entries with one key, the later wins.
impl<K: Into<Str>, V> FromIterator<(K, V)> for Map<V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self::sorted(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }
}

impl<V> Map<V> {
    /// Apart from `from_iter`, so that the sort is not compiled again for each iterator.
    fn sorted(mut entries: Vec<(Str, V)>) -> Self {
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.reverse();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|a, b| a.0 == b.0);
        }
        Self::of_sorted(entries)
    }

    fn of_sorted(entries: Vec<(Str, V)>) -> Self {
        Self((!entries.is_empty()).then(|| entries.into()))
    }
}

impl<V: Serialize> Serialize for Map<V> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter())
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Map<V> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        BTreeMap::<Str, V>::deserialize(from).map(Self::from_iter)
    }
}

impl<V: Slim + Default> Slim for Map<V> {
    const EXPECTS: Expects = Expects::Mapping;

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        read_mapping(input, |_| true).map(Self::from_iter)
    }

    fn write(&self) -> Value {
        Value::Object(self.iter().map(|(key, value)| (key.to_string(), value.write())).collect())
    }
}

/// The annotations that podfit reads. The rest, which can hold anything, are dropped on arrival.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct Annotations(Map<Str>);

impl Annotations {
    const KEPT_PREFIXES: &[&str] = &[
        "argocd.argoproj.io/tracking-id",
        "deployment.kubernetes.io/revision",
        "kubernetes.io/config.mirror",
        "meta.helm.sh/release-",
        "podfit/",
        "pv.kubernetes.io/bind-completed",
        "rollout.argoproj.io/revision",
        "scheduler.alpha.kubernetes.io/node-selector",
        "scheduler.cozystack.io/",
        "storage.alpha.kubernetes.io/migrated-plugins",
        "storageclass.beta.kubernetes.io/is-default-class",
        "storageclass.kubernetes.io/is-default-class",
        "volume.beta.kubernetes.io/storage-class",
        "volume.kubernetes.io/selected-node",
    ];

    pub fn keeps(key: &str) -> bool {
        Self::KEPT_PREFIXES
            .iter()
            .copied()
            .chain(crate::installed::annotations())
            .any(|prefix| key.starts_with(prefix))
    }

    pub fn insert(&mut self, key: &str, value: impl Into<Str>) {
        self.0.insert(key, value.into());
    }
}

impl Deref for Annotations {
    type Target = Map<Str>;

    fn deref(&self) -> &Map<Str> {
        &self.0
    }
}

impl<K: AsRef<str>, V: Into<Str>> FromIterator<(K, V)> for Annotations {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let kept = entries.into_iter().filter(|(key, _)| Self::keeps(key.as_ref()));
        Self(kept.map(|(key, value)| (Str::new(key), value.into())).collect())
    }
}

impl Slim for Annotations {
    const EXPECTS: Expects = Expects::Sifted(Self::keeps);

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        read_mapping(input, Self::keeps).map(|kept| Self(Map::from_iter(kept)))
    }

    fn write(&self) -> Value {
        self.0.write()
    }
}
