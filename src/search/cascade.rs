//! Runs a method's stages from coarse to fine, and hands out the ranking.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use fearless_simd::{Level, dispatch};

use super::rerank;
use super::settings::Settings;
use super::stage::{Candidate, Context, Scorer, Stage, list_stages};
use crate::align::best_peak;
use crate::descriptor::{Descriptor, Key, Kind, Recipe};
use crate::jobs::{Cancelled, Job};
use crate::library::{Index, Rejection, Result};
use crate::sphere::{Batch, Correlation, CorrelationPlan, Correlator, Peak};

/// Shapes whose keys have at least this cosine are look-alikes.
const LOOK_ALIKE: f32 = 0.98;

/// One place in a ranking.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The shape's slot in the index.
    pub slot: usize,
    /// Never more than that of the hit before.
    pub similarity: f32,
    /// Its refined peak, if it came far enough to get one.
    pub peak: Option<Peak>,
    /// Whether its descriptor is nearly that of the hit before.
    pub look_alike: bool,
}

/// What one stage did.
#[derive(Clone, Debug)]
pub struct StageReport {
    /// What it compared.
    pub name: String,
    /// How many candidates came to it.
    pub entered: usize,
    /// The slots of those that it let through.
    pub kept: Vec<u32>,
    /// How long it took.
    pub time: Duration,
}

/// The stages of one search, in order.
#[derive(Clone, Default)]
pub struct Funnel {
    /// What each did.
    pub stages: Vec<StageReport>,
    /// What was searched.
    index: Option<Index>,
}

impl Funnel {
    /// The stage at which a slot fell out, or `None` if it came through them all.
    pub fn fell_out(&self, slot: usize) -> Option<&str> {
        if !self.index.as_ref().is_some_and(|index| index.shows(slot)) {
            return Some("the filters");
        }
        self.stages.iter().find(|stage| !stage.kept.contains(&(slot as u32))).map(|stage| stage.name.as_str())
    }

    fn record(&mut self, name: &str, entered: usize, kept: impl Iterator<Item = u32>, start: Instant) {
        self.stages.push(StageReport { name: name.into(), entered, kept: kept.collect(), time: start.elapsed() });
    }
}

/// Every shape of an index, best first. Those that fell out of the cascade follow the shortlist, the
/// last to fall first, and are only sorted if they are asked for.
pub struct Ranking {
    ready: VecDeque<Hit>,
    fallen: Vec<Vec<Candidate>>,
    /// The last similarity handed out.
    ceiling: f32,
    /// What each stage kept.
    pub funnel: Funnel,
}

impl Iterator for Ranking {
    type Item = Hit;

    fn next(&mut self) -> Option<Hit> {
        while self.ready.is_empty() {
            let mut fallen = self.fallen.pop()?;
            fallen.sort_unstable_by(Candidate::order);
            // Each stage has its own scale, so its scores are moved down to go on from the last.
            let shift = fallen.first().map_or(0.0, |best| (self.ceiling - best.score).min(0.0));
            let hit = |c: Candidate| Hit {
                slot: c.slot as usize,
                similarity: c.score + shift,
                peak: None,
                look_alike: false,
            };
            self.ready.extend(fallen.into_iter().map(hit));
        }
        let hit = self.ready.pop_front()?;
        self.ceiling = hit.similarity.min(self.ceiling);
        Some(Hit { similarity: self.ceiling, ..hit })
    }
}

fn check_recipe(expected: Recipe, actual: Recipe) -> Result<(), Rejection> {
    if actual == expected { Ok(()) } else { Err(Rejection::RecipeMismatch { expected, actual }) }
}

/// Fails unless `settings` are valid and can compare `query`.
pub(super) fn check_settings(settings: &Settings, query: &Descriptor) -> Result<(), Rejection> {
    check_recipe(settings.recipe(), query.recipe)?;
    if query.bytes.len() != query.recipe.size() {
        return Err(Rejection::DescriptorSize { expected: query.recipe.size(), actual: query.bytes.len() });
    }
    if settings.rotation_bandwidth == Some(0) {
        return Err(Rejection::ZeroRotationBandwidth);
    }
    Ok(())
}

/// Ranks the shapes of `index` by their similarity to `query`.
///
/// # Errors
/// Fails unless `index`, `query` and `settings` have one recipe, or if `job` is cancelled.
pub fn rank(index: &Index, query: &Descriptor, settings: &Settings, job: &Job) -> Result<Ranking> {
    check_settings(settings, query)?;
    check_recipe(settings.recipe(), index.recipe())?;
    let context = Context::new(index, query, *settings, job);
    let mut ranking = Ranking {
        ready: VecDeque::new(),
        fallen: Vec::new(),
        ceiling: 1.0,
        funnel: Funnel { stages: Vec::new(), index: Some(index.clone()) },
    };
    let mut candidates = None;
    for stage in list_stages(settings, index.shown()) {
        let start = Instant::now();
        let mut scored = context.score(stage.scorer, candidates)?;
        let entered = scored.len();
        ranking.fallen.push(cut(&context, &stage, &mut scored));
        ranking.funnel.record(&stage.name, entered, scored.iter().map(|kept| kept.slot), start);
        candidates = Some(scored);
    }
    let candidates = candidates.unwrap_or_default();
    if settings.method.has_shortlist() {
        ranking.ready = order_shortlist(&context, &candidates, &mut ranking.funnel)?;
    } else {
        ranking.fallen.push(candidates);
    }
    Ok(ranking)
}

/// The slots of `index` by their rotation invariants alone, best first.
///
/// # Errors
/// Fails as [`rank`] does.
pub fn rank_by_invariants(index: &Index, query: &Descriptor, job: &Job) -> Result<Vec<usize>> {
    let settings = Settings::for_recipe(index.recipe());
    check_settings(&settings, query)?;
    let scorer = match query.recipe.kind() {
        Kind::Oriented => Scorer::Key,
        Kind::Silhouette => Scorer::Norms,
    };
    let mut scored = Context::new(index, query, settings, job).score(scorer, None)?;
    scored.sort_unstable_by(Candidate::order);
    Ok(scored.into_iter().map(|candidate| candidate.slot as usize).collect())
}

/// Sorts shapes into groups of look-alikes as they come. The first of a group stands for it.
#[derive(Default)]
struct Groups {
    leaders: Vec<Key>,
}

impl Groups {
    fn find(&self, key: &Key) -> Option<usize> {
        dispatch!(Level::new(), _ => {
            for (group, leader) in self.leaders.iter().enumerate() {
                if leader.cosine(key) >= LOOK_ALIKE {
                    return Some(group);
                }
            }
            None
        })
    }

    fn join(&mut self, key: &Key) -> usize {
        self.find(key).unwrap_or_else(|| {
            self.leaders.push(*key);
            self.leaders.len() - 1
        })
    }
}

/// Leaves the best candidates and gives back the rest. Look-alikes take no place from a relative.
fn cut(context: &Context, stage: &Stage, candidates: &mut Vec<Candidate>) -> Vec<Candidate> {
    let mut keep = stage.keep;
    if candidates.len() <= keep {
        return Vec::new();
    } else if stage.scorer == Scorer::Key {
        keep += candidates.iter().filter(|candidate| candidate.score >= LOOK_ALIKE).count();
    } else if context.settings.method.has_shortlist() {
        candidates.sort_unstable_by(Candidate::order);
        let mut groups = Groups::default();
        let mut fits =
            |candidate: &&Candidate| context.key(candidate.slot).is_some_and(|key| groups.join(key) < stage.keep);
        keep = candidates.iter().take_while(&mut fits).count();
    }
    if keep < candidates.len() {
        candidates.select_nth_unstable_by(keep, Candidate::order);
    }
    let kept = candidates.drain(..keep.min(candidates.len())).collect();
    std::mem::replace(candidates, kept)
}

/// Refines each peak off the grid, folds look-alikes, and re-ranks the groups.
fn order_shortlist(
    context: &Context,
    shortlist: &[Candidate],
    funnel: &mut Funnel,
) -> Result<VecDeque<Hit>, Cancelled> {
    let start = Instant::now();
    let query = context.settings.spectrum(&context.query.bytes, usize::MAX);
    let (plan, inner) = (CorrelationPlan::shared(query.blocks(), context.settings.rotation_grid()), query.clone());
    let mut refined = context.in_pieces(shortlist, Batch::CAPACITY, move |context, piece| {
        let spectra: Vec<_> = piece.iter().map(|candidate| context.spectrum(candidate.slot, usize::MAX)).collect();
        let starts = Correlator::new(&plan, &inner).peaks(&Batch::of(&spectra)[0]);
        let peaks = spectra
            .iter()
            .zip(starts)
            .map(|(model, starts)| best_peak(&Correlation::new(&inner, model), &plan, starts));
        piece.iter().map(|candidate| candidate.slot).zip(peaks).collect()
    })?;
    refined.sort_by(|a, b| b.1.height.total_cmp(&a.1.height).then(a.0.cmp(&b.0)));
    let slots = || shortlist.iter().map(|candidate| candidate.slot);
    funnel.record("peaks refined", shortlist.len(), slots(), start);

    let start = Instant::now();
    let (mut groups, mut members) = (Groups::default(), Vec::<Vec<(u32, Peak)>>::new());
    for (slot, peak) in refined {
        let group = groups.join(context.key(slot).expect("oriented descriptors have keys"));
        members.resize_with(groups.leaders.len(), Vec::new);
        members[group].push((slot, peak));
    }
    let mut similarities: Vec<f32> = members.iter().map(|group| group[0].1.height).collect();
    if context.settings.rerank {
        let spectra = members.iter().map(|group| context.spectrum(group[0].0, usize::MAX));
        similarities =
            rerank::similarities(std::iter::once(query).chain(spectra).collect(), &similarities, &context.job)?;
        funnel.record("re-ranking", shortlist.len(), slots(), start);
    }
    let mut ranked: Vec<_> = similarities.into_iter().zip(members).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let hits = |(similarity, group): (f32, Vec<(u32, Peak)>)| {
        let hit = move |(place, (slot, peak))| Hit {
            slot: slot as usize,
            similarity,
            peak: Some(peak),
            look_alike: place > 0,
        };
        group.into_iter().enumerate().map(hit)
    };
    Ok(ranked.into_iter().flat_map(hits).collect())
}
