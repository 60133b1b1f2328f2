//! Re-ranking by diffusion among the shortlist, which needs no stored graph.
//!
//! The shortlist's members are correlated with each other and joined to their nearest neighbours. Two
//! shapes are close if what spreads from each along those edges ends up in the same places.

use nalgebra::{DMatrix, DVector};

use crate::align::COPY;
use crate::jobs::{Cancelled, Job};
use crate::sphere::{Batch, CorrelationPlan, Correlator, Spectrum};

/// The rotation grid for correlations among the members.
const GRID: usize = 8;
const NEIGHBOURS: usize = 7;
/// A shape's distances are measured against those to so many of its nearest, to this power.
const SCALE_NEIGHBOURS: usize = 20;
const SCALE_POWER: f32 = 0.4;
const SHARPNESS: f32 = 4.0;
/// The weight of an edge that only one of its ends counts among its nearest.
const ONE_SIDED: f32 = 0.25;
/// The share of what spreads that goes on at each step.
const PERSISTENCE: f32 = 0.9;
/// The share of diffusion in the similarity, beside the correlation.
const SHARE: f32 = 0.55;
/// How far the best three correlations can fall. The original of a damaged copy is among them, and would
/// be buried by a crowd of shapes that are like each other.
const WORST_PLACES: [usize; 3] = [0, 2, 3];

/// Each member's similarity to the query. `spectra` are the query's and then the members', and
/// `correlations` the members' refined peaks, from the highest down.
pub fn similarities(spectra: Vec<Spectrum>, correlations: &[f32], job: &Job) -> Result<Vec<f32>, Cancelled> {
    // A handful of shapes has no neighbourhoods to speak of.
    let share = SHARE * (correlations.len().saturating_sub(NEIGHBOURS) as f32 / SCALE_NEIGHBOURS as f32).min(1.0);
    if share == 0.0 {
        return Ok(correlations.to_vec());
    }
    let overlaps = overlaps(distances(spectra, job)?);
    let blend = |(&correlation, overlap): (&f32, &f32)| {
        // Copies come first: the nearer a match is to being one, the less its neighbours can cost it.
        let doubt = ((COPY - correlation) / 0.15).clamp(0.0, 1.0);
        correlation + share * doubt * (overlap.min(COPY) - correlation)
    };
    let mut blended: Vec<f32> = correlations.iter().zip(overlaps.iter().skip(1)).map(blend).collect();
    let mut sorted = blended.clone();
    sorted.sort_by(|a, b| b.total_cmp(a));
    blended.iter_mut().zip(WORST_PLACES).for_each(|(similarity, place)| *similarity = similarity.max(sorted[place]));
    Ok(blended)
}

fn distances(spectra: Vec<Spectrum>, job: &Job) -> Result<DMatrix<f32>, Cancelled> {
    let (count, plan, batches) =
        (spectra.len(), CorrelationPlan::shared(spectra[0].blocks(), GRID), Batch::of(&spectra));
    let rows = move |first: usize| {
        let mut correlator = Correlator::new(&plan, &spectra[first]);
        let row = |member: usize| -> Vec<f32> {
            correlator.set_query(&spectra[member]);
            batches[..member.div_ceil(Batch::CAPACITY)].iter().flat_map(|batch| correlator.heights(batch)).collect()
        };
        (first..count.min(first + 8)).map(row).collect::<Vec<_>>()
    };
    let rows = job.map((0..count).step_by(8), rows)?.concat();
    Ok(DMatrix::from_fn(count, count, |a, b| {
        if a == b { 0.0 } else { (2.0 - 2.0 * rows[a.max(b)][a.min(b)]).max(1e-6).sqrt() }
    }))
}

/// The cosine between what spreads from the first shape and from each.
fn overlaps(mut distances: DMatrix<f32>) -> DVector<f32> {
    let count = distances.nrows();
    let nearest = |distances: &DMatrix<f32>, shape: usize, how_many: usize| {
        let (mut column, how_many) = (distances.column(shape).as_slice().to_vec(), how_many.min(count - 1));
        let farthest = *column.select_nth_unstable_by(how_many, f32::total_cmp).1;
        (column[..=how_many].iter().sum::<f32>() / how_many as f32, farthest)
    };
    let scales = DVector::from_fn(count, |shape, _| nearest(&distances, shape, SCALE_NEIGHBOURS).0);
    let gains = scales.map(|scale| (scale / scales.mean()).powf(-SCALE_POWER));
    distances.component_mul_assign(&(&gains * gains.transpose() / scales.mean()));

    let reach = DVector::from_fn(count, |shape, _| nearest(&distances, shape, NEIGHBOURS).1);
    let edges = distances.map_with_location(|a, b, distance| match (distance <= reach[a], distance <= reach[b]) {
        _ if a == b => 0.0,
        (false, false) => 0.0,
        (one, other) => (-SHARPNESS * distance * distance).exp() * if one && other { 1.0 } else { ONE_SIDED },
    });
    let weights = edges.column_sum().map(|degree| 1.0 / (degree + 1e-9).sqrt());
    let system = DMatrix::identity(count, count) - edges.component_mul(&(&weights * weights.transpose())) * PERSISTENCE;
    let mut spread = system.cholesky().expect("the edges' eigenvalues are at most 1").inverse();
    spread.apply(|value| *value = (value.max(0.0) * value.max(0.0).sqrt()).sqrt());
    spread.column_iter_mut().for_each(|mut column| _ = column.normalize_mut());
    spread.tr_mul(&spread.column(0))
}
