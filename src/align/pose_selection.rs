//! Chooses the pose of an alignment, and how far it can be trusted.
//!
//! The shapes are first fitted as wholes, which settles copies and relatives. Where that leaves a difference, a pose
//! in which a large part of the surfaces coincides takes precedence: that of a revision, a piece or a scan.

use super::coincidence::Precision;
use super::icp::{FINAL_POINT_COUNT, Fit};
use super::outcome::{Alignment, Options, Pose, Verdict};
use super::problem::Problem;
use super::sampled_surface::POINT_COUNT;
use super::shared_surface::{SharedSurface, SharedSurfaceSearch};
use super::subject::Subject;
use super::whole_shape::{
    MAX_COPY_COST, MAX_LOG_SIZE_RATIO, PEAK_TOLERANCE, PERFECT_COST, WholeShapeFit, fit_peak, fit_whole_shape,
    is_in_contact, list_exact_fits,
};
use crate::mesh::{Mesh, Transform, scale_of};
use crate::sphere::{Correlation, Hand, Peak, Rotation, Spectrum};

/// Nineteen in twenty pairs of unrelated shapes correlate less than this.
const UNRELATED_CORRELATION: f32 = 0.27;
/// A rough copy correlates more than this.
const MIN_COPY_CORRELATION: f32 = 0.5;
/// A rotation under which a shape correlates with itself more than this is a symmetry.
const SYMMETRY_CORRELATION: f32 = 0.93;
/// Rotations closer than this angle are one pose of a relative.
const SAME_POSE_ANGLE: f64 = 0.35;
/// A copy's pose has a rival if another costs less than this multiple.
const RIVAL_COST_RATIO: f32 = 1.2;
/// The areas of two tessellations of one design differ by less than this, as a logarithm.
const MAX_LOG_AREA_RATIO: f32 = 0.1;
/// A scan with a greater RMS distance, in units of the larger model's size, has a part that is far off.
const MAX_EXACT_SCAN_RMS: f32 = 0.01;
/// How many whole-shape fits are starting points of the search for a shared surface.
const SEED_FIT_COUNT: usize = 3;

// The following are fractions of the area of the surface that is covered more.

/// This much must coincide within rounding for two models to have exact geometry in common.
const MIN_EXACT_FRACTION: f32 = 0.12;
/// A pose is that of a revision if this much coincides. Between CAD parts, some planes meet by chance.
const MIN_SHARED_FRACTION: f32 = 0.12;
const MIN_FACETED_SHARED_FRACTION: f32 = 0.35;
/// This much must coincide for the verdict `exact`.
const EXACT_VERDICT_FRACTION: f32 = 0.5;
/// A CAD part is a copy at another size if this much coincides. Two sizes of a standard part share less.
const SCALED_COPY_FRACTION: f32 = 0.9;
/// A noisy surface is a fragment of the other if this much lies on it, and `exact` beyond the second fraction.
const FRAGMENT_FRACTION: f32 = 0.85;
const CONTAINED_FRACTION: f32 = 0.98;
/// Two open surfaces are overlapping scans if this much of one lies on the other.
const OVERLAP_FRACTION: f32 = 0.3;

/// Surfaces that only pass near each other have as many near misses as inliers, and score 1.33 for each inlier.
/// Those of an overlap have few.
const MAX_OVERLAP_SCORE_RATIO: f32 = 1.06;

/// The chosen fit, and its assessment.
struct Selection {
    fit: Fit,
    verdict: Verdict,
    is_copy: bool,
    rivals: Vec<Transform>,
}

struct PoseSelector<'a> {
    problem: &'a Problem<'a>,
    whole: &'a WholeShapeFit,
}

impl PoseSelector<'_> {
    fn select_pose(&self) -> Selection {
        let best = &self.whole.best;
        if best.get_rms_range().1 < PERFECT_COST {
            return self.assess_whole_shape(true);
        }
        let search = SharedSurfaceSearch::new(self.problem);
        let surfaces = search.get_surfaces();
        let is_faceted = surfaces.fixed.is_faceted() && surfaces.moving.is_faceted();
        let is_whole_copy = best.get_rms_range().1 < MAX_COPY_COST;
        let locked_pose = search.lock_pose(&best.get_transform());
        let exact_fraction = search.measure_coverage(&locked_pose, Precision::Exact, 200).exact_fraction;
        if is_whole_copy && !is_faceted && exact_fraction < MIN_EXACT_FRACTION {
            return self.assess_whole_shape(true);
        }

        let seed_poses = self.list_seed_poses();
        let mut candidates = search.match_triangle_pairs(is_whole_copy.then_some(best.scale));
        candidates.push(locked_pose);
        if is_faceted || exact_fraction >= MIN_EXACT_FRACTION {
            candidates.extend(seed_poses.iter().map(|transform| search.lock_pose(transform)));
            candidates.extend(search.match_planes());
        }
        let exact = search.find_exact_pose(candidates, MIN_EXACT_FRACTION / 2.0);
        // A few large triangles of a coarse scan lie exactly on some planes in any pose.
        let is_weak = |exact: &SharedSurface| {
            !is_faceted && !is_whole_copy && exact.coverage.exact_fraction < 0.5 * exact.coverage.inlier_fraction
        };
        let mut weak_selection = None;
        if let Some(exact) = exact
            && let Some(selection) = self.assess_exact_pose(&exact, is_faceted)
        {
            if !is_weak(&exact) {
                return selection;
            }
            weak_selection = Some(Selection { verdict: selection.verdict.min(Verdict::Resemblance), ..selection });
        }
        if !is_whole_copy
            && let Some(noisy) = search.find_noisy_pose(&[&[best.get_transform()], &seed_poses[..]].concat())
        {
            // Two tessellations of a curved design coincide as a scan does, and then more closely.
            let relocked = (is_faceted && noisy.coverage.anchored_fraction >= MIN_FACETED_SHARED_FRACTION)
                .then(|| search.find_exact_pose(vec![search.lock_pose(&noisy.transform)], MIN_EXACT_FRACTION));
            let selection = relocked.flatten().and_then(|exact| self.assess_exact_pose(&exact, is_faceted));
            if let Some(selection) = selection.or_else(|| self.assess_noisy_pose(&noisy, is_faceted)) {
                return selection;
            }
        }
        if let Some(selection) = weak_selection {
            return selection;
        }
        // Between CAD parts, a deviation that is neither noise nor tessellation is a difference of design.
        let coverage = search.measure_coverage(&best.get_transform(), Precision::Exact, FINAL_POINT_COUNT);
        let is_one_design = coverage.inlier_fraction >= self.get_copy_fraction(best.scale, true)
            && (!is_whole_copy
                || self.problem.get_surfaces().get_area_ratio(best.scale).ln().abs() < MAX_LOG_AREA_RATIO);
        self.assess_whole_shape(!is_faceted || is_one_design)
    }

    /// The best proper whole-shape fits with distinct rotations, at the true scale if they are near it.
    fn list_seed_poses(&self) -> Vec<Transform> {
        let true_scale = self.problem.constraints.true_scale;
        let mut seeds: Vec<Fit> = Vec::new();
        for fit in self.whole.candidates.iter().filter(|fit| fit.start.hand == Hand::Same) {
            if seeds.len() < SEED_FIT_COUNT
                && seeds.iter().all(|seed| seed.rotation.angle_to(&fit.rotation) > SAME_POSE_ANGLE)
            {
                seeds.push(
                    fit.with_scale(((fit.scale / true_scale).ln().abs() < MAX_LOG_SIZE_RATIO).then_some(true_scale)),
                );
            }
        }
        seeds.iter().map(Fit::get_transform).collect()
    }

    /// The fraction that must coincide for a copy with `scale`.
    fn get_copy_fraction(&self, scale: f64, is_faceted: bool) -> f32 {
        /// The ratios between millimetres, centimetres, metres and inches.
        const UNIT_RATIOS: [f64; 7] = [1.0, 10.0, 100.0, 1000.0, 25.4, 2.54, 1000.0 / 25.4];
        let log_ratio = (scale / self.problem.constraints.true_scale).ln().abs();
        let is_unit_ratio = UNIT_RATIOS.iter().any(|ratio| (ratio.ln() - log_ratio).abs() < 1e-3);
        if is_faceted && !is_unit_ratio { SCALED_COPY_FRACTION } else { EXACT_VERDICT_FRACTION }
    }

    fn assess_exact_pose(&self, shared: &SharedSurface, is_faceted: bool) -> Option<Selection> {
        let coverage = shared.coverage;
        let min_fraction = if is_faceted { MIN_FACETED_SHARED_FRACTION } else { MIN_SHARED_FRACTION };
        let is_anchored = coverage.exact_fraction >= MIN_EXACT_FRACTION && coverage.anchored_fraction >= min_fraction;
        let is_copy = coverage.anchored_fraction >= self.get_copy_fraction(scale_of(&shared.transform), is_faceted);
        let verdict = match (is_anchored, is_copy) {
            (true, true) => Verdict::Exact,
            // Some primitive of one model fits one of another by chance, if it may be scaled or mirrored.
            (true, false)
                if self.problem.constraints.is_variant(&shared.transform) && shared.mutual_fraction < min_fraction =>
            {
                return None;
            }
            (true, false) => Verdict::Resemblance,
            // A flat piece lies on the other surface, and could slide on it.
            (false, _) if coverage.exact_fraction >= CONTAINED_FRACTION => Verdict::Doubtful,
            (false, _) => return None,
        };
        Some(self.build_selection(shared, verdict, is_copy))
    }

    fn assess_noisy_pose(&self, shared: &SharedSurface, is_faceted: bool) -> Option<Selection> {
        let coverage = shared.coverage;
        let is_fragment = coverage.inlier_fraction >= FRAGMENT_FRACTION && coverage.anchored_fraction > 0.5;
        let is_overlap = || {
            coverage.anchored_fraction >= OVERLAP_FRACTION
                && coverage.score < MAX_OVERLAP_SCORE_RATIO * coverage.inlier_fraction
                && !self.problem.constraints.is_variant(&shared.transform)
                && !is_faceted
                && self.problem.fixed.is_open()
                && self.problem.moving.is_open()
        };
        let verdict = if is_fragment && coverage.inlier_fraction >= CONTAINED_FRACTION && !is_faceted {
            Verdict::Exact
        } else if is_fragment || is_overlap() {
            Verdict::Resemblance
        } else if coverage.inlier_fraction >= CONTAINED_FRACTION {
            Verdict::Doubtful
        } else {
            return None;
        };
        Some(self.build_selection(shared, verdict, is_fragment && !is_faceted))
    }

    fn build_selection(&self, shared: &SharedSurface, verdict: Verdict, is_copy: bool) -> Selection {
        let is_exact = shared.precision == Precision::Exact;
        let fit = self.measure_fit(&shared.transform, if is_exact { POINT_COUNT } else { FINAL_POINT_COUNT });
        let has_stray_part = !is_exact && fit.get_rms_range().0 > MAX_EXACT_SCAN_RMS * fit.scale.max(1.0) as f32;
        let verdict = if has_stray_part { verdict.min(Verdict::Resemblance) } else { verdict };
        Selection {
            fit,
            verdict: if shared.rivals.is_empty() { verdict } else { Verdict::Doubtful },
            is_copy,
            rivals: shared.rivals.clone(),
        }
    }

    fn measure_fit(&self, transform: &Transform, point_count: usize) -> Fit {
        let constraints = self.problem.constraints;
        let scale = constraints.is_true_scale(scale_of(transform)).then_some(constraints.true_scale);
        let mut fit = Fit::from_transform(self.problem.get_peak(transform), transform, scale);
        fit.measure(self.problem.get_whole_surfaces(), point_count);
        fit
    }

    fn assess_whole_shape(&self, may_be_copy: bool) -> Selection {
        let WholeShapeFit { best, max_correlation, .. } = self.whole;
        let is_exact = may_be_copy && is_in_contact(best);
        let is_close = best.get_cost() < MAX_COPY_COST && *max_correlation > MIN_COPY_CORRELATION;
        let verdict = if is_exact {
            Verdict::Exact
        } else if *max_correlation < UNRELATED_CORRELATION {
            Verdict::Unrelated
        } else if self.is_ambiguous(is_close) {
            Verdict::Doubtful
        } else {
            Verdict::Resemblance
        };
        Selection { fit: best.clone(), verdict, is_copy: is_exact || may_be_copy && is_close, rivals: Vec::new() }
    }

    /// Whether another peak did nearly as well as the whole-shape fit, and not through a symmetry.
    fn is_ambiguous(&self, is_close: bool) -> bool {
        let is_symmetry = |spectrum: &Spectrum, rotation: Rotation| {
            Correlation::new(spectrum, spectrum).at(rotation, Hand::Same).height > SYMMETRY_CORRELATION
        };
        let best = &self.whole.best;
        let [fixed_spectrum, moving_spectrum] = &self.problem.spectra;
        self.whole.candidates.iter().any(|fit| {
            let (rotation, best_rotation) = (fit.start.rotation, best.start.rotation);
            fit.start.hand == best.start.hand
                && rotation.angle_to(&best_rotation) > SAME_POSE_ANGLE
                && fit.start.height > best.start.height - PEAK_TOLERANCE
                && (!is_close || fit.get_cost() < RIVAL_COST_RATIO * best.get_cost())
                && !is_symmetry(fixed_spectrum, rotation / best_rotation)
                && !is_symmetry(moving_spectrum, best_rotation.inverse() * rotation)
        })
    }

    /// The chosen pose, its rivals, and then the poses of the other peaks, as far as they were refined.
    fn list_poses(&self, selection: &Selection) -> Vec<Pose> {
        let mut poses = vec![self.problem.to_pose(&selection.fit)];
        poses.extend(selection.rivals.iter().map(|rival| self.problem.to_pose(&self.measure_fit(rival, 200))));
        for &peak in &self.whole.peaks {
            let pose = if let Some(fit) = self.whole.candidates.iter().find(|fit| fit.start == peak) {
                self.problem.to_pose(fit)
            } else {
                let mut fit = Fit::new(peak, Some(selection.fit.scale));
                fit.measure(self.problem.get_surfaces(), 48);
                self.problem.to_pose(&fit)
            };
            let is_known = |known: &Pose| {
                known.mirrored() == pose.mirrored() && known.rotation.angle_to(&pose.rotation) <= SAME_POSE_ANGLE
            };
            if !poses.iter().any(is_known) {
                poses.push(pose);
            }
        }
        poses
    }
}

impl Subject {
    /// Lays `moving` on this one. The scale of a pose, and [`Options::scale`], apply after the conversion
    /// between the units that the files declare.
    pub fn align(&self, moving: &Self, options: Options) -> Alignment {
        let problem = Problem::new(self, moving, options, self.resolve_units(moving).get_ratio());
        let whole = fit_whole_shape(&problem, options.mirror_relatives);
        let selector = PoseSelector { problem: &problem, whole: &whole };
        let selection = selector.select_pose();
        Alignment { poses: selector.list_poses(&selection), verdict: selection.verdict, copy: selection.is_copy }
    }

    /// The pose in which all of `moving` is closest to all of this one, whatever their units.
    pub(crate) fn fit_as_whole(&self, moving: &Self) -> Pose {
        let problem = Problem::new(self, moving, Options::default(), 1.0);
        problem.to_pose(&fit_whole_shape(&problem, false).best)
    }

    /// The poses in which a copy coincides at the sampled points. A nearly symmetric shape has several, and
    /// only its whole surface shows which is right.
    pub(crate) fn list_exact_poses(&self, moving: &Self) -> Vec<Pose> {
        let problem = Problem::new(self, moving, Options::default(), 1.0);
        list_exact_fits(&problem).iter().map(|fit| problem.to_pose(fit)).collect()
    }

    /// The pose of `moving` with the rotation of `peak`. With `should_refine`, a copy is fitted from there.
    #[cfg(feature = "gui")]
    pub(crate) fn place_at_peak(&self, moving: &Self, peak: Peak, should_refine: bool) -> Pose {
        let problem = Problem::new(self, moving, Options::default(), self.resolve_units(moving).get_ratio());
        problem.to_pose(&super::whole_shape::place_at_peak(&problem, peak, should_refine))
    }

    /// Fits `moving` to this one's surface from one peak.
    pub fn fit(&self, moving: &Self, peak: Peak) -> Pose {
        let problem = Problem::new(self, moving, Options::default(), self.resolve_units(moving).get_ratio());
        problem.to_pose(&fit_peak(&problem, peak))
    }
}

/// Lays one mesh on another. It needs no starting guess, scale or common points.
pub fn align(fixed: &Mesh, moving: &Mesh) -> Alignment {
    Subject::new(fixed.clone()).align(&Subject::new(moving.clone()), Options::default())
}
