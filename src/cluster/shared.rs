//! A value that is stored once however many objects hold it, and freed with the last of them.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;

use foldhash::fast::FixedState;
use internment::ArcIntern;
use serde_json::Value;

use super::codec::{Expects, Input, Problem, Slim};

/// See [`shareable!`].
pub trait Shareable: Clone + Eq + Hash + Send + Sync + 'static {
    fn unset() -> &'static Self;
}

macro_rules! shareable {
    ($($type:ty),*) => {$(
        impl $crate::cluster::shared::Shareable for $type {
            fn unset() -> &'static Self {
                static UNSET: std::sync::LazyLock<$type> = std::sync::LazyLock::new(Default::default);
                &UNSET
            }
        }
    )*};
}

pub(super) use shareable;

/// Comparing and hashing one costs a pointer. The default, which every reader starts from, costs nothing.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shared<T: Shareable>(Option<ArcIntern<Hashed<T>>>);

/// The interner hashes a value when it looks for it, stores it, grows and lets it go.
#[derive(PartialEq, Eq)]
struct Hashed<T> {
    hash: u64,
    value: T,
}

impl<T> Hash for Hashed<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl<T: Shareable> Shared<T> {
    pub fn new(value: T) -> Self {
        let is_set = value != *T::unset();
        Self(is_set.then(|| ArcIntern::new(Hashed { hash: FixedState::default().hash_one(&value), value })))
    }

    pub fn to_value(&self) -> T {
        T::clone(self)
    }

    /// Its other holders keep it as it was.
    pub fn edit<R>(&mut self, edit: impl FnOnce(&mut T) -> R) -> R {
        let mut value = self.to_value();
        let result = edit(&mut value);
        *self = Self::new(value);
        result
    }
}

impl<T: Shareable> Default for Shared<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Shareable> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Shareable> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        match &self.0 {
            Some(stored) => &stored.value,
            None => T::unset(),
        }
    }
}

impl<'a, T> IntoIterator for &'a Shared<Vec<T>>
where
    Vec<T>: Shareable,
{
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Shareable + fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, out)
    }
}

impl<T: Shareable + Slim> Slim for Shared<T> {
    const EXPECTS: Expects = T::EXPECTS;

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        T::read(input).map(Self::new)
    }

    fn write(&self) -> Value {
        T::write(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    shareable!(Vec<u8>);

    #[test]
    fn equal_values_are_one_however_they_came_about() {
        let (first, mut second) = (Shared::new(vec![1_u8]), Shared::<Vec<u8>>::default());
        second.edit(|list| list.push(1));
        assert!(std::ptr::eq(&*first, &*second));
        second.edit(Vec::clear);
        assert_eq!((&first[..], second), (&[1][..], Shared::default()));
    }
}
