//! The stages of each method's cascade, and the scoring of candidates on all of the job's threads.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::method::Method;
use super::settings::Settings;
use crate::descriptor::{Descriptor, Key};
use crate::jobs::{Cancelled, Job};
use crate::library::Index;
use crate::simd::dot;
use crate::sphere::{Batch, CorrelationPlan, Correlator, Spectrum};

/// How many distinct shapes are refined and re-ranked.
const SHORTLIST_LENGTH: usize = 200;
/// How many keys, and how many spectra, make one piece of work for a thread.
const KEYS_AT_ONCE: usize = 1 << 16;
const SPECTRA_AT_ONCE: usize = 8 * Batch::CAPACITY;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scorer {
    /// The cosine between keys.
    Key,
    /// The dot product of the norms per degree and channel. Spectra have norm 1, so this ranks as their
    /// Euclidean distance does.
    Norms,
    /// The highest correlation of the degrees `below` a bandwidth, on a `grid` of rotations.
    Correlation { below: usize, grid: usize },
}

pub struct Stage {
    pub name: String,
    pub scorer: Scorer,
    /// How many distinct shapes go on.
    pub keep: usize,
}

/// The stages of `settings` for an index of `shape_count` shapes.
pub fn list_stages(settings: &Settings, shape_count: usize) -> Vec<Stage> {
    let create_stage = |name: &str, scorer, keep| Stage { name: name.into(), scorer, keep };
    let get_percentage = |percent: usize| (shape_count * percent).div_ceil(100).max(10);
    let all_degrees = Scorer::Correlation { below: usize::MAX, grid: settings.rotation_grid() };
    let full_correlation =
        create_stage(&format!("correlation at L = {}", settings.recipe().grid().bandwidth), all_degrees, shape_count);
    match settings.method {
        Method::Oriented => vec![
            create_stage("invariants", Scorer::Key, (shape_count / 16).max(2500)),
            create_stage(
                "degrees 0 to 2",
                Scorer::Correlation { below: 3, grid: 4 },
                (shape_count / 250).max(4 * SHORTLIST_LENGTH),
            ),
            create_stage("all degrees", all_degrees, SHORTLIST_LENGTH),
        ],
        Method::Silhouette | Method::Zernike => vec![full_correlation],
        Method::Invariants => vec![create_stage("invariants", Scorer::Norms, shape_count)],
        Method::Filtered => vec![create_stage("invariants", Scorer::Norms, get_percentage(20)), full_correlation],
        Method::CoarseToFine => vec![
            create_stage("correlation at L = 3", Scorer::Correlation { below: 3, grid: 3 }, get_percentage(20)),
            create_stage("correlation at L = 5", Scorer::Correlation { below: 5, grid: 5 }, get_percentage(1)),
            full_correlation,
        ],
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub slot: u32,
    pub score: f32,
}

impl Candidate {
    /// Best first.
    pub fn order(&self, other: &Self) -> std::cmp::Ordering {
        other.score.total_cmp(&self.score).then(self.slot.cmp(&other.slot))
    }
}

/// What every stage of one search needs.
#[derive(Clone)]
pub struct Context {
    pub index: Index,
    pub query: Arc<Descriptor>,
    pub settings: Settings,
    pub job: Job,
}

impl Context {
    pub fn new(index: &Index, query: &Descriptor, settings: Settings, job: &Job) -> Self {
        Self { index: index.clone(), query: Arc::new(query.clone()), settings, job: job.clone() }
    }

    pub fn key(&self, slot: u32) -> Option<&Key> {
        self.query.recipe.key(self.index.bytes(slot as usize))
    }

    pub fn spectrum(&self, slot: u32, below: usize) -> Spectrum {
        self.settings.spectrum(self.index.bytes(slot as usize), below)
    }

    /// Runs `work` on the candidates, a piece at a time, and joins its results in order.
    pub fn in_pieces<R: Send + 'static>(
        &self,
        candidates: &[Candidate],
        size: usize,
        work: impl Fn(&Self, Vec<Candidate>) -> Vec<R> + Send + Sync + 'static,
    ) -> Result<Vec<R>, Cancelled> {
        let context = self.clone();
        Ok(self
            .job
            .map(candidates.chunks(size).map(<[_]>::to_vec), move |piece| work(&context, piece))?
            .into_iter()
            .flatten()
            .collect())
    }

    /// Scores the candidates; `None` stands for the whole index.
    pub fn score(&self, scorer: Scorer, candidates: Option<Vec<Candidate>>) -> Result<Vec<Candidate>, Cancelled> {
        let all = || {
            (0..self.index.slots())
                .filter(|&slot| self.index.shows(slot))
                .map(|slot| Candidate { slot: slot as u32, score: 0.0 })
        };
        let scored = |piece: Vec<Candidate>, scores: Vec<f32>| {
            piece.into_iter().zip(scores).map(|(old, score)| Candidate { score, ..old }).collect()
        };
        match scorer {
            Scorer::Key => self.scan_keys(),
            Scorer::Norms => {
                let query = self.settings.spectrum(&self.query.bytes, usize::MAX).invariants();
                self.in_pieces(
                    &candidates.unwrap_or_else(|| all().collect()),
                    SPECTRA_AT_ONCE,
                    move |context, piece| {
                        let scores = piece
                            .iter()
                            .map(|old| dot(&query, &context.spectrum(old.slot, usize::MAX).invariants()))
                            .collect();
                        scored(piece, scores)
                    },
                )
            }
            Scorer::Correlation { below, grid } => {
                let query = self.settings.spectrum(&self.query.bytes, below);
                let plan = CorrelationPlan::shared(query.blocks(), grid);
                self.in_pieces(
                    &candidates.unwrap_or_else(|| all().collect()),
                    SPECTRA_AT_ONCE,
                    move |context, piece| {
                        let mut correlator = Correlator::new(&plan, &query);
                        let batches = Batch::of(piece.iter().map(|old| context.spectrum(old.slot, below)));
                        scored(piece, batches.iter().flat_map(|batch| correlator.heights(batch)).collect())
                    },
                )
            }
        }
    }

    fn scan_keys(&self) -> Result<Vec<Candidate>, Cancelled> {
        let query = *self.query.recipe.key(&self.query.bytes).expect("only methods whose recipe has keys scan them");
        let index = self.index.clone();
        let scan = move |first: usize| {
            let mut candidates = Vec::with_capacity(KEYS_AT_ONCE.min(index.slots()));
            for (start, keys) in index.keys(first..first + KEYS_AT_ONCE) {
                dispatch!(Level::new(), _ => for (slot, key) in (start..).zip(keys) {
                    if index.shows(slot) {
                        candidates.push(Candidate { slot: slot as u32, score: query.cosine(key) });
                    }
                });
            }
            candidates
        };
        Ok(self.job.map((0..self.index.slots()).step_by(KEYS_AT_ONCE), scan)?.concat())
    }
}
