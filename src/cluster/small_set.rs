//! A persistent set for an index in which most entries have one member. The least node of a hashed set
//! takes half a kilobyte.

use std::hash::Hash;

use itertools::Either;

type Hashed<T> = imbl::GenericHashSet<T, foldhash::fast::RandomState, imbl::shared_ptr::DefaultSharedPtr>;

const MOST_LISTED: usize = 8;

#[derive(Clone, Debug)]
pub(super) enum SmallSet<T: Hash + Eq> {
    Listed(Vec<T>),
    Hashed(Box<Hashed<T>>),
}

impl<T: Hash + Eq> Default for SmallSet<T> {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

impl<T: Hash + Eq + Clone> SmallSet<T> {
    pub fn insert(&mut self, member: T) {
        match self {
            Self::Listed(all) if all.contains(&member) => {}
            Self::Listed(all) if all.len() < MOST_LISTED => all.push(member),
            Self::Listed(all) => *self = Self::Hashed(Box::new(all.drain(..).chain([member]).collect())),
            Self::Hashed(all) => drop(all.insert(member)),
        }
    }

    pub fn remove(&mut self, member: &T) {
        match self {
            Self::Listed(all) => all.retain(|other| other != member),
            Self::Hashed(all) => drop(all.remove(member)),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Listed(all) => all.len(),
            Self::Hashed(all) => all.len(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        match self {
            Self::Listed(all) => Either::Left(all.iter()),
            Self::Hashed(all) => Either::Right(all.iter()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_holds_what_a_plain_set_holds_on_both_sides_of_its_limit() {
        let (mut small, mut plain, mut dice) =
            (SmallSet::default(), BTreeSet::new(), fastrand::Rng::with_seed(1));
        for _ in 0..200 {
            let (added, removed) = (dice.u8(..30), dice.u8(..30));
            small.insert(added);
            plain.insert(added);
            small.remove(&removed);
            plain.remove(&removed);
            assert_eq!((small.len(), &small.iter().copied().collect()), (plain.len(), &plain));
        }
        assert!(matches!(small, SmallSet::Hashed(_)));
    }
}
