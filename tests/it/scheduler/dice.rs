//! Seeded choices among JSON values.

use serde_json::Value;

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn percent(&mut self, chance: u8) -> bool {
        self.0.u8(..100) < chance
    }

    pub fn up_to(&mut self, most: usize) -> usize {
        self.0.usize(..=most)
    }

    pub fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.0.usize(..among.len())].clone()
    }

    /// With this chance, merges into `object` what `more` makes.
    pub fn sometimes(&mut self, chance: u8, object: &mut Value, more: impl FnOnce(&mut Self) -> Value) {
        if self.percent(chance) {
            json_patch::merge(object, &more(self));
        }
    }
}
