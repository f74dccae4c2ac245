//! The objects of each kind, and how much of that kind they are.

use std::collections::BTreeMap;

use imbl::OrdMap;

use super::by_key::Objects;
use crate::cluster::{Coverage, Damage, Key, Kind};

#[derive(Clone, Debug, Default)]
pub struct Shelf {
    pub(super) objects: Objects,
    pub damaged: OrdMap<Key, Damage>,
    pub coverage: Coverage,
    pub revision: u64,
}

#[derive(Clone, Debug)]
pub struct Shelves {
    stock: Vec<Shelf>,
    custom: BTreeMap<Kind, Shelf>,
    untouched: Shelf,
}

impl Default for Shelves {
    fn default() -> Self {
        let untouched = Shelf::default();
        Self { stock: vec![untouched.clone(); Kind::STOCK.len()], custom: BTreeMap::new(), untouched }
    }
}

impl Shelves {
    pub fn of(&self, kind: Kind) -> &Shelf {
        match kind.stock_index() {
            Some(index) => &self.stock[index],
            None => self.custom.get(&kind).unwrap_or(&self.untouched),
        }
    }

    pub fn of_mut(&mut self, kind: Kind) -> &mut Shelf {
        match kind.stock_index() {
            Some(index) => &mut self.stock[index],
            None => self.custom.entry(kind).or_default(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Shelf> {
        self.stock.iter().chain(self.custom.values())
    }
}
