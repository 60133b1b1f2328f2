//! The descriptors of one recipe, contiguous in memory, as a search reads them.

use std::ops::Range;
use std::sync::Arc;

use super::error::Result;
use super::record_cache::{BLOCK_SLOTS, RecordBuffer, RecordCache, RecordLayout};
use crate::descriptor::{Descriptor, Key, Recipe};

/// A snapshot of descriptors, numbered by *slot*. Clones are cheap.
#[derive(Clone)]
pub struct Index {
    recipe: Recipe,
    layout: RecordLayout,
    /// The first slots, if the library has cache files.
    cache: Option<Arc<RecordCache>>,
    /// The remaining slots.
    buffer: Arc<RecordBuffer>,
    /// One bit for each slot that a search skips. Missing words are zero.
    hidden: Arc<Vec<u64>>,
}

pub(super) fn get_record_layout(recipe: Recipe) -> RecordLayout {
    RecordLayout { record_size: recipe.size(), key_size: recipe.key_size() }
}

impl Index {
    /// An index of `descriptors` that are in no library. Each one's slot is its position in the sequence.
    ///
    /// # Panics
    /// Panics if a descriptor is of another recipe than `recipe`.
    pub fn new<'a>(recipe: Recipe, descriptors: impl IntoIterator<Item = &'a Descriptor>) -> Self {
        let mut records = Vec::new();
        for descriptor in descriptors {
            assert_eq!(descriptor.recipe, recipe);
            records.extend(&descriptor.bytes);
        }
        Self::from_parts(recipe, None, RecordBuffer::new(get_record_layout(recipe), records))
    }

    pub(super) fn from_parts(recipe: Recipe, cache: Option<RecordCache>, buffer: RecordBuffer) -> Self {
        let layout = get_record_layout(recipe);
        Self { recipe, layout, cache: cache.map(Arc::new), buffer: Arc::new(buffer), hidden: Arc::default() }
    }

    /// The recipe of its descriptors.
    pub fn recipe(&self) -> Recipe {
        self.recipe
    }

    fn get_cached_slot_count(&self) -> usize {
        self.cache.as_ref().map_or(0, |cache| cache.get_slot_count())
    }

    /// One more than its last slot.
    pub fn slots(&self) -> usize {
        self.get_cached_slot_count() + self.buffer.records.len() / self.layout.record_size
    }

    /// The number of slots that a search considers.
    pub fn shown(&self) -> usize {
        self.slots() - self.hidden.iter().map(|word| word.count_ones() as usize).sum::<usize>()
    }

    /// Whether a search considers `slot`.
    #[inline]
    pub fn shows(&self, slot: usize) -> bool {
        self.hidden.get(slot / 64).is_none_or(|word| word >> (slot % 64) & 1 == 0)
    }

    /// The same index with `slots` also hidden from searches.
    pub fn without(&self, slots: impl IntoIterator<Item = usize>) -> Self {
        let slot_count = self.slots();
        let mut hidden = self.hidden.to_vec();
        hidden.resize(slot_count.div_ceil(64), 0);
        for slot in slots.into_iter().filter(|&slot| slot < slot_count) {
            hidden[slot / 64] |= 1 << (slot % 64);
        }
        Self { hidden: Arc::new(hidden), ..self.clone() }
    }

    /// The stored bytes of the descriptor in `slot`.
    ///
    /// # Panics
    /// Panics if `slot` is not less than [`Self::slots`].
    pub fn bytes(&self, slot: usize) -> &[u8] {
        match &self.cache {
            Some(cache) if slot < cache.get_slot_count() => cache.get_record(slot),
            _ => {
                let size = self.layout.record_size;
                &self.buffer.records[(slot - self.get_cached_slot_count()) * size..][..size]
            }
        }
    }

    /// The keys of `slots` in contiguous runs, each with its first slot. Empty if the recipe has no keys.
    pub fn keys(&self, slots: Range<usize>) -> impl Iterator<Item = (usize, &[Key])> {
        let end = if self.layout.key_size == 0 { 0 } else { slots.end.min(self.slots()) };
        let mut next_slot = slots.start;
        std::iter::from_fn(move || {
            let start = Some(next_slot).filter(|&start| start < end)?;
            let (first_slot, bytes) = match &self.cache {
                Some(cache) if start < cache.get_slot_count() => {
                    (start - start % BLOCK_SLOTS, cache.get_keys(start / BLOCK_SLOTS))
                }
                _ => (self.get_cached_slot_count(), &self.buffer.keys[..]),
            };
            let keys: &[Key] = bytemuck::cast_slice(bytes);
            next_slot = end.min(first_slot + keys.len());
            Some((start, &keys[start - first_slot..next_slot - first_slot]))
        })
    }

    /// Fails if a damaged part of the cache files was used and could not be replaced from the catalogue.
    pub(crate) fn check_integrity(&self) -> Result<()> {
        self.cache.as_ref().map_or(Ok(()), |cache| cache.check_integrity())
    }
}
