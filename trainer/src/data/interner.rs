//! Numbers ids in order of first appearance.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use twox_hash::XxHash64;

use super::Ids;

/// A short id and its length, or else 88 bits of hash of a long one and [`HASHED`].
///
/// Comparing long ids themselves would cost two more cache misses a row, which is a third of the
/// time to read a log. Among 100 million ids, the chance that any two share a key is 2 × 10⁻¹¹.
type Key = (u64, u32);
const HASHED: u32 = 0xff;

#[derive(Clone, Debug, Default)]
pub struct Interner {
    pub ids: Ids,
    /// Keys and numbers, in 16 bytes each.
    table: HashTable<(u64, u32, u32)>,
    /// Seeded at random, so that no file can be made to collide.
    hasher: DefaultHashBuilder,
}

impl Interner {
    #[inline]
    fn key(&self, id: &[u8]) -> Key {
        let short = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        match id.split_first_chunk() {
            None => (short(id), id.len() as u32),
            Some((&first, rest)) if rest.len() <= 3 => {
                (u64::from_le_bytes(first), (short(rest) as u32) << 8 | id.len() as u32)
            }
            _ => (self.hasher.hash_one(id), XxHash64::oneshot(0, id) as u32 | HASHED),
        }
    }

    #[inline]
    fn find_key(&self, key: Key) -> Option<u32> {
        self.table.find(self.hasher.hash_one(key), |own| (own.0, own.1) == key).map(|own| own.2)
    }

    #[inline]
    pub fn find(&self, id: &[u8]) -> Option<u32> {
        self.find_key(self.key(id))
    }

    /// The numbers of those of a batch of ids that are known already.
    ///
    /// Looking an id up is mostly waiting for memory. In a short loop those waits overlap.
    pub fn find_all<'a>(&self, ids: impl Iterator<Item = &'a [u8]>) -> Vec<Option<u32>> {
        let keys: Vec<_> = ids.map(|id| self.key(id)).collect();
        keys.into_iter().map(|key| self.find_key(key)).collect()
    }

    /// The id's number, which is the next one if the id is new.
    pub fn number(&mut self, id: &str) -> u32 {
        self.find(id.as_bytes()).unwrap_or_else(|| self.add(id))
    }

    /// Numbers an id that is known to be new.
    pub fn add(&mut self, id: &str) -> u32 {
        let (key, number) = (self.key(id.as_bytes()), self.ids.len() as u32);
        self.ids.push(id);
        let hash = |own: &(u64, u32, u32)| self.hasher.hash_one((own.0, own.1));
        self.table.insert_unique(self.hasher.hash_one(key), (key.0, key.1, number), hash);
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_that_differ_get_different_numbers() {
        let ids = ["7", "007", "7.0", "\x007", "12345678901", "123456789012", "1234567890123"];
        let mut interner = Interner::default();
        for (number, id) in ids.iter().enumerate().chain(ids.iter().enumerate()) {
            assert_eq!(interner.number(id), number as u32);
        }
        let found = interner
            .find_all(["1234567890123", "123456789013", "007"].map(str::as_bytes).into_iter());
        assert_eq!(found, [Some(6), None, Some(1)]);
    }
}
