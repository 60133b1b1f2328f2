//! Fits two shapes as wholes: correlation peaks are refined in rounds of more and more points.
//!
//! For a copy the surfaces decide. For a relative the correlation does, because a closer fit of two different
//! surfaces is no proof of a better pose. Lengths are in units of the fixed shape's size.

use std::f64::consts::TAU;

use nalgebra::Vector3;

use super::icp::{FINAL_POINT_COUNT, Fit};
use super::peak::COPY;
use super::problem::Problem;
use super::sampled_surface::POINT_COUNT;
use crate::mesh::{Transform, inverse};
use crate::sphere::{CorrelationPlan, Hand, Peak, Rotation};

/// A cost below this is rounding.
pub const PERFECT_COST: f32 = 2e-5;
/// A cost below this may be rounding that few points overstate, or hide a detail that they missed.
const NEARLY_PERFECT_COST: f32 = 1e-3;
/// Fits that cost more than this are not of copies.
pub const MAX_COPY_COST: f32 = 0.03;
/// Points closer than this are in contact with the other surface.
const CONTACT_DISTANCE: f32 = 0.005;

const ROTATION_BANDWIDTH: usize = 10;
const PEAKS_PER_HAND: usize = 6;
/// Peaks that are this much lower than the highest are not tried.
const MAX_PEAK_DEFICIT: f32 = 0.3;
/// Peaks whose heights differ by less than this are equally high.
pub const PEAK_TOLERANCE: f32 = 0.03;
/// A lower peak is not that of a copy, however rough.
const MIN_REFINED_CORRELATION: f32 = 0.5;
/// Above this correlation, two shapes may be whole copies of each other.
const WHOLE_COPY_CORRELATION: f32 = 0.85;
/// Above this correlation, a peak on a ridge is tried at `RIDGE_STEPS` rotations about the ridge's axis.
const RIDGE_CORRELATION: f32 = 0.9;
const RIDGE_STEPS: usize = 24;
/// Principal axes give poses if the shapes' proportions agree within this, and they correlate above the minimum.
const PROPORTION_TOLERANCE: f64 = 0.02;
const MIN_AXIS_CORRELATION: f32 = 0.6;
/// The true scale is tried if the logarithm of the ratio of the shapes' physical sizes is below this.
pub const MAX_LOG_SIZE_RATIO: f64 = 0.3;

/// The points of each surface in the first and in the second round.
const FIRST_ROUND_POINTS: usize = 48;
const SECOND_ROUND_POINTS: usize = 160;
const FINALISTS_PER_HAND: usize = 4;
/// Fits within this angle and this distance are one pose.
const DUPLICATE_TOLERANCE: f64 = 0.02;
/// A mirrored and a scaled fit must cost less than these fractions of the plain one.
const MIRROR_COST_RATIO: f32 = 0.7;
const SCALE_COST_RATIO: f32 = 0.75;
/// Fits whose costs are within this factor are tied.
const TIE_COST_RATIO: f32 = 1.02;
/// A relative's fit that has turned by more than this angle has left the pose in which the two look alike.
const MAX_RELATIVE_DRIFT: f64 = 0.2;

pub struct WholeShapeFit {
    pub best: Fit,
    /// Every fit of the first round, by increasing cost.
    pub candidates: Vec<Fit>,
    /// The peaks that were tried, the preferred one first.
    pub peaks: Vec<Peak>,
    pub max_correlation: f32,
}

/// Whether one surface is nearly all in contact with the other, and that one for the most part.
pub fn is_in_contact(fit: &Fit) -> bool {
    let [forward, backward] = fit.residuals;
    forward.percentile_90.min(backward.percentile_90) < CONTACT_DISTANCE
        && forward.percentile_60.max(backward.percentile_60) < CONTACT_DISTANCE
        && fit.get_cost() < MAX_COPY_COST
}

/// Whether `candidate` fits so much better than `best` that it is a copy's true pose.
fn is_clearly_better(candidate: &Fit, best: &Fit) -> bool {
    /// The cost ratio that a perfect candidate needs, and the cost at which no ratio is enough.
    const MAX_RATIO: f32 = 0.95;
    const MAX_COST: f32 = 0.119;
    let cost = candidate.get_cost();
    cost + PERFECT_COST < best.get_cost() * MAX_RATIO * (1.0 - cost / MAX_COST)
}

fn sort_by_cost(fits: &mut [Fit]) {
    fits.sort_by(|a, b| a.get_cost().total_cmp(&b.get_cost()));
}

/// `mirrors_relatives` lets a relative take a mirrored peak that is clearly higher.
pub fn fit_whole_shape(problem: &Problem, mirrors_relatives: bool) -> WholeShapeFit {
    let plan = CorrelationPlan::shared(problem.spectra[0].blocks(), ROTATION_BANDWIDTH);
    let mut peaks = problem.correlation.peaks(&plan, PEAKS_PER_HAND);
    peaks.retain(|peak| problem.constraints.allows_mirror || peak.hand == Hand::Same);
    let max_correlation = peaks[0].height;
    let proper = *peaks.iter().find(|peak| peak.hand == Hand::Same).expect("each hand has a highest peak");
    let is_mirrored = mirrors_relatives && max_correlation > proper.height + PEAK_TOLERANCE;
    let preferred = if is_mirrored { peaks[0] } else { proper };
    peaks.retain(|peak| *peak != preferred && peak.height > max_correlation - MAX_PEAK_DEFICIT);
    peaks.insert(0, preferred);

    let mut candidates = run_first_round(problem, &peaks);
    let default_fit = candidates[0].clone();
    sort_by_cost(&mut candidates);
    candidates.extend(fit_as_crop(problem, &candidates));
    sort_by_cost(&mut candidates);
    let best = run_second_round(problem, &candidates, default_fit);
    let best = break_tie(problem, refine_final_pose(problem, choose_scale(problem, best)));
    WholeShapeFit { best, candidates, peaks, max_correlation }
}

/// Refines one peak alone.
pub fn fit_peak(problem: &Problem, peak: Peak) -> Fit {
    let mut fit = Fit::new(peak, None);
    fit.refine(problem.get_surfaces(), FIRST_ROUND_POINTS, 8);
    fit.refine(problem.get_surfaces(), 300, 8);
    fit
}

/// The rotation of `peak`, centre on centre, at the true scale if the sizes are similar.
/// With `should_refine`, a copy is then fitted to the surfaces.
#[cfg(feature = "gui")]
pub fn place_at_peak(problem: &Problem, peak: Peak, should_refine: bool) -> Fit {
    let constraints = problem.constraints;
    let is_true_size = constraints.true_scale.ln().abs() < MAX_LOG_SIZE_RATIO;
    let mut fit = Fit::new(peak, is_true_size.then_some(constraints.true_scale));
    if !should_refine {
        fit.measure(problem.get_surfaces(), SECOND_ROUND_POINTS);
        return fit;
    }
    fit.refine(problem.get_surfaces(), FIRST_ROUND_POINTS, 8);
    fit.refine(problem.get_surfaces(), SECOND_ROUND_POINTS, 8);
    refine_final_pose(problem, choose_scale(problem, fit))
}

/// The poses of the principal axes in which the surfaces coincide at the sampled points.
pub fn list_exact_fits(problem: &Problem) -> Vec<Fit> {
    let mut fits = list_principal_axis_starts(problem);
    for fit in &mut fits {
        fit.refine(problem.get_exact_surfaces(), FIRST_ROUND_POINTS, 6);
    }
    fits.retain(|fit| fit.get_cost() < 5.0 * PERFECT_COST);
    fits
}

/// `peaks`, and further rotations about the axis of each ridge. The descriptor does not resolve a gear's teeth.
fn add_ridge_rotations(problem: &Problem, peaks: &[Peak]) -> Vec<Peak> {
    let mut rotations = peaks.to_vec();
    for (index, peak) in peaks.iter().enumerate().filter(|(_, peak)| peak.height > RIDGE_CORRELATION) {
        let Some(axis) = problem.correlation.ridge_axis(peak) else { continue };
        let is_on_ridge =
            |other: &Peak| other.hand == peak.hand && (other.rotation * axis).dot(&(peak.rotation * axis)) > 0.9;
        if !peaks[..index].iter().any(is_on_ridge) {
            let rotate = |step: usize| peak.rotation * Rotation::new(axis * TAU * step as f64 / RIDGE_STEPS as f64);
            rotations.extend((1..RIDGE_STEPS).map(|step| problem.correlation.at(rotate(step), peak.hand)));
        }
    }
    rotations
}

/// The unrefined fits: that of the preferred peak first, and mirror images last unless they are clearly higher.
fn list_starts(problem: &Problem, peaks: &[Peak]) -> Vec<Fit> {
    let constraints = problem.constraints;
    // A cropped copy's size misleads, so the true scale is tried too where it is plausible.
    let is_plausible = (0.01..MAX_LOG_SIZE_RATIO).contains(&constraints.true_scale.ln().abs());
    let mut starts = Vec::new();
    for (index, peak) in add_ridge_rotations(problem, peaks).into_iter().enumerate() {
        // Only a copy is mirrored, and of a relative's peaks only the highest compete.
        let is_competing = peak.hand == peaks[0].hand && peak.height > peaks[0].height - 3.0 * PEAK_TOLERANCE;
        if index > 0 && peak.height < MIN_REFINED_CORRELATION && !is_competing {
            continue;
        }
        if constraints.allows_scale && (!is_plausible || peak.height > WHOLE_COPY_CORRELATION) {
            starts.push(Fit::new(peak, None));
        }
        if !constraints.allows_scale || is_plausible && peak.height < COPY {
            starts.push(Fit::new(peak, Some(constraints.true_scale)));
        }
    }
    starts.splice(1..1, list_principal_axis_starts(problem));
    starts[1..].sort_by_key(|fit| fit.start.hand == Hand::Mirrored && fit.start.height < peaks[0].height + 0.05);
    starts
}

fn refine_start(problem: &Problem, mut fit: Fit) -> Fit {
    fit.refine(problem.get_surfaces(), FIRST_ROUND_POINTS, 8);
    for point_count in [300, POINT_COUNT] {
        if fit.get_cost() < NEARLY_PERFECT_COST {
            fit.refine(problem.get_surfaces(), point_count, 2);
        }
    }
    fit
}

/// Refines each start with few points. A perfect proper fit ends the round, and is then the only result.
fn run_first_round(problem: &Problem, peaks: &[Peak]) -> Vec<Fit> {
    let mut fits: Vec<Fit> = Vec::new();
    let mut starts = list_starts(problem, peaks).into_iter();
    while let Some(start) = starts.next() {
        // After a perfect mirror image, only a proper fit could do as well.
        if start.start.hand == Hand::Mirrored && fits.iter().any(|fit| fit.get_cost() < PERFECT_COST) {
            continue;
        }
        let fit = refine_start(problem, start);
        if fit.get_cost() < PERFECT_COST && fit.start.hand == Hand::Same {
            return vec![find_smallest_rotation(problem, fit, starts.collect())];
        }
        fits.push(fit);
    }
    fits
}

/// The perfect fit with the smallest rotation, among `perfect` and those of `starts`. A symmetric shape has several.
fn find_smallest_rotation(problem: &Problem, perfect: Fit, mut starts: Vec<Fit>) -> Fit {
    let max_angle = perfect.rotation.angle() - DUPLICATE_TOLERANCE;
    starts.retain(|Fit { start, .. }| {
        start.hand == Hand::Same
            && start.height > perfect.start.height - PEAK_TOLERANCE
            && start.rotation.angle() < max_angle
    });
    starts.sort_by(|a, b| a.rotation.angle().total_cmp(&b.rotation.angle()));
    let mut fits = starts.into_iter().map(|start| refine_start(problem, start));
    fits.find(|fit| fit.get_cost() < PERFECT_COST && fit.rotation.angle() < max_angle).unwrap_or(perfect)
}

/// For surfaces of equal proportions, the poses that put their principal axes on each other. They are exact for
/// a copy that is too thin and sparse to be described well.
fn list_principal_axis_starts(problem: &Problem) -> Vec<Fit> {
    let [(fixed_frame, fixed_proportions), (moving_frame, moving_proportions)] =
        [problem.fixed, problem.moving].map(|subject| {
            let moments = subject.get_moments();
            let (mut axes, radius) = (moments.covariance.svd(true, false), moments.radius());
            let linear = axes.u.take().expect("`u` was requested") * radius;
            let frame = subject.get_unit_from_mesh() * linear.to_homogeneous().append_translation(&moments.centre);
            (frame, axes.singular_values.map(f64::sqrt) / radius)
        });
    if (fixed_proportions - moving_proportions).amax() >= PROPORTION_TOLERANCE {
        return Vec::new();
    }
    let constraints = problem.constraints;
    let build_start = |sign_bits: usize| {
        let signs = Vector3::from_fn(|axis, _| [1.0, -1.0][sign_bits >> axis & 1]);
        let transform = fixed_frame.prepend_nonuniform_scaling(&signs) * inverse(&moving_frame);
        let scale = (!constraints.allows_scale).then_some(constraints.true_scale);
        Fit::from_transform(problem.get_peak(&transform), &transform, scale)
    };
    let mut starts: Vec<Fit> = (0..8).map(build_start).collect();
    starts.retain(|Fit { start, .. }| {
        start.height > MIN_AXIS_CORRELATION && (constraints.allows_mirror || start.hand == Hand::Same)
    });
    starts.sort_by(|a, b| b.start.height.total_cmp(&a.start.height));
    starts
}

/// More fits for the best rotations of the sorted `fits`, if one shape seems to be a crop of the other.
fn fit_as_crop(problem: &Problem, fits: &[Fit]) -> Vec<Fit> {
    let (smaller_rms, larger_rms) = fits[0].get_rms_range();
    let true_scale = problem.constraints.true_scale;
    if !(NEARLY_PERFECT_COST..=2.0 * MAX_COPY_COST).contains(&smaller_rms)
        || larger_rms < 1.5 * smaller_rms
        || true_scale.ln().abs() > MAX_LOG_SIZE_RATIO
    {
        return Vec::new();
    }
    let surfaces = problem.get_surfaces();
    let axes = problem.fixed.shape.covariance().symmetric_eigen().eigenvectors;
    let proper_fits = fits.iter().filter(|fit| fit.start.hand == Hand::Same);
    let highest = proper_fits.clone().max_by(|a, b| a.start.height.total_cmp(&b.start.height));
    let mut crops = Vec::new();
    for rotated in proper_fits.take(3).cloned().chain(highest.map(|fit| Fit::new(fit.start, None))) {
        let mut flush_fits: Vec<Fit> = rotated.list_flush_poses(surfaces, &axes, true_scale).collect();
        for fit in &mut flush_fits {
            fit.refine(surfaces, FIRST_ROUND_POINTS, 1);
        }
        sort_by_cost(&mut flush_fits);
        for mut fit in flush_fits.into_iter().take(2) {
            fit.refine(surfaces, 64, 6);
            crops.push(fit);
        }
    }
    crops
}

/// Refines the best of the sorted `fits` with more points. Returns `default_fit` unless one is clearly better.
fn run_second_round(problem: &Problem, fits: &[Fit], mut default_fit: Fit) -> Fit {
    let max_cost = 2.0 * fits[0].get_cost() + 0.01;
    let mut finalists: Vec<Fit> = Vec::new();
    for fit in fits.iter().filter(|fit| fit.get_cost() < max_cost) {
        let mut same_hand = finalists.iter().filter(|other| other.start.hand == fit.start.hand);
        let is_duplicate = |other: &Fit| {
            other.rotation.angle_to(&fit.rotation) < DUPLICATE_TOLERANCE
                && (other.translation - fit.translation).norm() < DUPLICATE_TOLERANCE
        };
        if same_hand.clone().count() < FINALISTS_PER_HAND && !same_hand.any(is_duplicate) {
            finalists.push(fit.clone());
        }
    }
    let refine = |fit: &mut Fit| {
        if fit.get_cost() > PERFECT_COST {
            fit.refine(problem.get_surfaces(), SECOND_ROUND_POINTS, 8);
            fit.measure(problem.get_surfaces(), FINAL_POINT_COUNT);
        }
    };
    finalists.iter_mut().for_each(refine);
    match finalists.iter().find(|fit| fit.start == default_fit.start) {
        Some(fit) => default_fit = fit.clone(),
        None => refine(&mut default_fit),
    }
    sort_by_cost(&mut finalists);

    let mut best = default_fit;
    for hand in [Hand::Same, Hand::Mirrored] {
        let Some(candidate) = finalists.iter().find(|fit| fit.start.hand == hand) else { continue };
        let justifies_mirror = candidate.get_cost() < MAX_COPY_COST.min(MIRROR_COST_RATIO * best.get_cost());
        if is_clearly_better(candidate, &best) && (hand == Hand::Same || justifies_mirror) {
            best = candidate.clone();
        }
    }
    best
}

/// Chooses between a free scale and the true one, where they are close.
fn choose_scale(problem: &Problem, mut fit: Fit) -> Fit {
    let constraints = problem.constraints;
    if !constraints.allows_scale || (fit.scale / constraints.true_scale).ln().abs() >= MAX_LOG_SIZE_RATIO {
        return fit;
    }
    let mut other = fit.with_scale(fit.is_scalable.then_some(constraints.true_scale));
    other.refine(problem.get_surfaces(), SECOND_ROUND_POINTS, 6);
    other.measure(problem.get_surfaces(), FINAL_POINT_COUNT);
    fit.measure(problem.get_surfaces(), FINAL_POINT_COUNT);
    let (scaled, unscaled) = if fit.is_scalable { (fit, other) } else { (other, fit) };
    if scaled.get_cost() + PERFECT_COST < SCALE_COST_RATIO * unscaled.get_cost() { scaled } else { unscaled }
}

fn get_final_point_count(fit: &Fit) -> usize {
    if fit.get_cost() < CONTACT_DISTANCE { POINT_COUNT } else { FINAL_POINT_COUNT }
}

fn refine_final_pose(problem: &Problem, mut fit: Fit) -> Fit {
    if fit.get_cost() < MAX_COPY_COST {
        if problem.moving.shape.is_simplified() || problem.fixed.shape.is_simplified() {
            fit.clear_hints();
        }
        fit.refine(problem.get_exact_surfaces(), get_final_point_count(&fit), 10);
    } else if fit.rotation.angle_to(&fit.start.rotation) > MAX_RELATIVE_DRIFT {
        fit.rotation = fit.start.rotation;
        fit.translation = Vector3::zeros();
        fit.measure(problem.get_surfaces(), FINAL_POINT_COUNT);
    }
    fit
}

/// A pose of a copy that fits as well as `best` and is simpler: the files' own frames, a pure translation, or
/// centroid on centroid. ICP leaves a rod anywhere along its axis, since few points lie on its ends.
fn break_tie(problem: &Problem, best: Fit) -> Fit {
    if best.get_cost() >= MAX_COPY_COST {
        return best;
    }
    let [fixed_centroid, moving_centroid] = [problem.fixed, problem.moving]
        .map(|subject| subject.get_unit_from_mesh().transform_point(&subject.get_moments().centre.into()));
    let centre = |transform: Transform| {
        transform.append_translation(&(fixed_centroid - transform.transform_point(&moving_centroid)))
    };
    let true_scale = problem.constraints.true_scale;
    let mut alternatives = Vec::from_iter(problem.get_own_frames().map(|transform| (transform, true_scale)));
    alternatives.push((centre(Transform::new_scaling(best.scale)), best.scale));
    if best.get_cost() > PERFECT_COST {
        alternatives.push((centre(best.get_transform()), best.scale));
    }
    let max_cost = TIE_COST_RATIO * best.get_cost() + 0.1 * PERFECT_COST;
    for (transform, scale) in alternatives {
        let mut fit = Fit::from_transform(problem.get_peak(&transform), &transform, Some(scale));
        fit.measure(problem.get_exact_surfaces(), 16);
        if fit.get_cost() < 3.0 * max_cost {
            fit.measure(problem.get_exact_surfaces(), get_final_point_count(&best));
            if fit.get_cost() <= max_cost {
                return fit;
            }
        }
    }
    best
}
