//! Proposes, for each new shape, the few earlier ones that it may be a copy of, and verifies them.
//!
//! One link to an earlier copy is enough to find a whole group, so a thousand copies cost a thousand
//! comparisons.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::group::Kind;
use super::verifier::{PairVerifier, Verdict};
use crate::descriptor::Key;
use crate::jobs::Job;
use crate::library::catalog::verdicts::{self, ProposalInput};
use crate::library::{Result, ShapeId};
use crate::search::Settings;

/// The minimum cosine between the keys of copies, and the minimum correlation of their spectra.
const MIN_KEY_COSINE: f32 = 0.9;
const MIN_CORRELATION: f32 = 0.92;
/// How far the proportions of one surface may differ through rounding, and those of near copies at all.
const SAME_PROPORTIONS: f64 = 2e-4;
const NEAR_PROPORTIONS: f64 = 0.06;
/// The number of candidates that are verified with equal proportions, and again with similar keys.
const MAX_ATTEMPTS: usize = 3;
/// The number of new shapes that scan the keys together, while those are in the CPU cache.
const BATCH_SIZE: usize = 32;

/// An earlier shape with a similar key.
#[derive(Clone, Copy)]
struct Candidate {
    input: ProposalInput,
    cosine: f32,
}

struct Proposer {
    verifier: PairVerifier,
    /// By slot.
    inputs: Vec<Option<ProposalInput>>,
}

/// Links each shape that has not been proposed yet to an earlier copy, if it has one. Calls `on_progress`
/// before the first batch of shapes and after each.
pub(super) fn link_new_shapes(
    verifier: &PairVerifier,
    job: &Job,
    mut on_progress: impl FnMut() -> Result<()>,
) -> Result<()> {
    let catalog = verifier.library.get_catalog();
    let set_id = verifier.library.get_record_set_id(verifier.index.recipe())?;
    let mut inputs = vec![None; verifier.index.slots()];
    for input in catalog.read(|connection| verdicts::list_proposal_inputs(connection, set_id))? {
        if let Some(entry) = inputs.get_mut(input.slot) {
            *entry = Some(input);
        }
    }
    let new_shapes: Vec<ProposalInput> = inputs.iter().flatten().filter(|input| !input.is_proposed).copied().collect();
    job.expect(new_shapes.len());
    if new_shapes.is_empty() {
        return Ok(());
    }
    on_progress()?;
    let proposer = Arc::new(Proposer { verifier: verifier.clone(), inputs });
    let worker_job = job.clone();
    let link_batch = move |batch: Vec<ProposalInput>| proposer.link_batch(&batch, &worker_job);
    job.for_each(new_shapes.chunks(BATCH_SIZE).map(<[_]>::to_vec), link_batch, |finished| {
        let finished = finished?;
        catalog.write_derived(|connection| {
            finished.iter().try_for_each(|&shape| verdicts::mark_proposed(connection, shape))
        })?;
        on_progress()
    })
}

impl Proposer {
    /// Links the shapes of `batch`, which is in slot order. Returns those for which no file was unavailable.
    fn link_batch(&self, batch: &[ProposalInput], job: &Job) -> Result<Vec<ShapeId>> {
        let index = &self.verifier.index;
        let keys: Vec<Key> =
            batch.iter().filter_map(|input| index.recipe().key(index.bytes(input.slot)).copied()).collect();
        let mut similar_slots = vec![Vec::new(); batch.len()];
        for (first_slot, other_keys) in index.keys(0..batch[batch.len() - 1].slot) {
            dispatch!(Level::new(), _ => for (slot, other_key) in (first_slot..).zip(other_keys) {
                for (position, key) in keys.iter().enumerate() {
                    let cosine = key.cosine(other_key);
                    if cosine >= MIN_KEY_COSINE && slot < batch[position].slot {
                        similar_slots[position].push((slot, cosine));
                    }
                }
            });
        }
        let mut finished = Vec::new();
        for (input, slots) in batch.iter().zip(similar_slots) {
            job.check()?;
            let candidates =
                slots.into_iter().filter_map(|(slot, cosine)| Some(Candidate { input: self.inputs[slot]?, cosine }));
            if self.link_shape(input, candidates.collect())? {
                finished.push(input.shape);
            }
            job.advance();
        }
        Ok(finished)
    }

    /// Verifies the best `candidates` for `shape` until one is a copy. Returns false if a file was unavailable.
    fn link_shape(&self, shape: &ProposalInput, mut candidates: Vec<Candidate>) -> Result<bool> {
        // The greatest difference of the proportions from the index `first` on. Index 0 depends on the area.
        let get_difference = |candidate: &Candidate, first: usize| {
            (first..3)
                .map(|index| (candidate.input.proportions[index] - shape.proportions[index]).abs())
                .fold(0.0, f64::max)
        };
        candidates.retain(|candidate| {
            get_difference(candidate, 1) < NEAR_PROPORTIONS
                && !self.verifier.is_suppressed(candidate.input.shape, shape.shape)
        });

        // Proportions are exact where descriptors are not, so they find a copy among many similar parts.
        // Of those that agree, the earliest comes first: it is then in the cache for all of its copies.
        candidates.sort_by_key(|candidate| ((get_difference(candidate, 0) / 1e-5) as u64, candidate.input.slot));
        // The closest comes second, in case the earliest ones are all of a very small revision.
        if let Some(closest) =
            (1..candidates.len()).min_by_key(|&index| get_difference(&candidates[index], 0).to_bits())
        {
            candidates[1..=closest].rotate_right(1);
        }
        let has_same_proportions = |candidate: &&Candidate| get_difference(candidate, 0) < SAME_PROPORTIONS;
        let exact_count = candidates.iter().take(MAX_ATTEMPTS).take_while(has_same_proportions).count();
        candidates[exact_count..].sort_by(|a, b| b.cosine.total_cmp(&a.cosine));

        let settings = Settings::default();
        let get_spectrum = |slot| settings.spectrum(self.verifier.index.bytes(slot), usize::MAX);
        let mut is_finished = true;
        for (attempt, Candidate { input, .. }) in candidates.iter().enumerate().take(exact_count + MAX_ATTEMPTS) {
            let is_exact = attempt < exact_count;
            if !is_exact && settings.peak(&get_spectrum(shape.slot), &get_spectrum(input.slot)).height < MIN_CORRELATION
            {
                continue;
            }
            match self.verifier.get_verdict(input.shape, shape.shape)? {
                Verdict::Related(relation) if relation.kind == Kind::SameShape || !is_exact => return Ok(true),
                Verdict::Unknown => is_finished = false,
                Verdict::Related(_) | Verdict::Different => {}
            }
        }
        Ok(is_finished)
    }
}
