//! Finds the pose in which two models share the most surface: a revision, a piece or a scan on its original.

use std::ops::Range;

use super::coincidence::{Coverage, Precision, Projection, Schedule, refine_on_shared_surface};
use super::icp::Fit;
use super::problem::{Problem, is_searchable_scale};
use super::sampled_surface::{DENSE_SAMPLE_COUNT, SampledSurface, SurfacePair};
use super::subject::Subject;
use super::{local_features, planes, triangle_pairs};
use crate::mesh::{Transform, inverse, scale_of};

/// Larger meshes are searched on their simplified surfaces, and only the chosen pose is refined on the whole ones.
const MAX_EXACT_TRIANGLES: usize = 400_000;

/// The samples of the first two rounds, how many candidates pass each, and by how much they may trail the best.
const ROUNDS: [Round; 2] = [
    Round { sample_count: 48, survivor_count: 256, max_deficit: 0.25 },
    Round { sample_count: 400, survivor_count: 8, max_deficit: 0.04 },
];
/// A mirrored or scaled pose must score this much more than a plain one.
const VARIANT_PENALTY: f32 = 0.02;
const EXPECTED_SCALE_TOLERANCE: f64 = 0.05;
/// How many points that the best pose misses are tested in the other poses, and how many of those poses are scored.
const OUTLIER_COUNT: usize = 40;
const COMPLEMENT_COUNT: usize = 4;
/// How many of the best poses of a scan are also fitted by least squares.
const SLID_COUNT: usize = 3;
/// How many keypoints vote at first, and in a second attempt.
const REFERENCE_COUNTS: [usize; 2] = [48, 400];
/// That attempt is made for an open surface of which such a fraction is covered, as a scan in a wrong pose is.
const RETRIED_FRACTIONS: Range<f32> = 0.4..0.995;
/// Poses that a symmetry relates differ in score by up to this much, through sampling alone.
const SYMMETRY_SCORE_TOLERANCE: f32 = 0.01;

/// From a pose that a least-squares fit or a vote gave, to the noise of a scan.
const COARSE_SCHEDULE: Schedule = Schedule { first_radius: 0.25, last_radius: 0.1, sample_count: 64, max_steps: 3 };
const NOISY_SCHEDULE: Schedule = Schedule { first_radius: 0.1, last_radius: 0.04, sample_count: 200, max_steps: 5 };
/// From there to rounding.
const LOCK_SCHEDULE: Schedule = Schedule { first_radius: 0.1, last_radius: 5e-4, sample_count: 200, max_steps: 3 };
/// From one end of a lengthened part to the other.
const RELOCK_SCHEDULE: Schedule = Schedule { first_radius: 0.8, last_radius: 3e-3, sample_count: 200, max_steps: 4 };
/// From a pose that matched triangles or planes gave, to rounding.
const EXACT_SCHEDULE: Schedule = Schedule { first_radius: 3e-3, last_radius: 5e-4, sample_count: 200, max_steps: 2 };

struct Round {
    sample_count: usize,
    survivor_count: usize,
    max_deficit: f32,
}

/// The limits that depend on the [`Precision`].
struct Tolerances {
    /// Poses whose scores differ by less than this fit equally well.
    tie_score: f32,
    /// A symmetry maps at least this fraction of a surface onto itself.
    symmetry_fraction: f32,
    /// How many survivors of the first round are refined for the second, and how.
    refined_count: usize,
    schedule: Schedule,
    final_sample_count: usize,
    final_schedule: Schedule,
}

fn get_tolerances(precision: Precision) -> Tolerances {
    match precision {
        Precision::Exact => Tolerances {
            tie_score: 6e-4,
            symmetry_fraction: 0.999,
            refined_count: 24,
            schedule: EXACT_SCHEDULE,
            final_sample_count: DENSE_SAMPLE_COUNT,
            final_schedule: Schedule { first_radius: 5e-4, last_radius: 5e-5, sample_count: 1000, max_steps: 2 },
        },
        Precision::Noisy => Tolerances {
            tie_score: 0.01,
            symmetry_fraction: 0.98,
            refined_count: 12,
            schedule: NOISY_SCHEDULE,
            final_sample_count: 1000,
            final_schedule: Schedule { first_radius: 0.04, last_radius: 0.04, sample_count: 1000, max_steps: 4 },
        },
    }
}

#[derive(Clone, Copy)]
struct Candidate {
    transform: Transform,
    score: f32,
    /// The score on the smaller surface alone. It has no sampling noise where all of that surface coincides.
    one_way_score: f32,
    /// Of the surface that is covered more.
    coverage: Coverage,
    mutual_fraction: f32,
}

/// The pose in which the most surface coincides.
pub struct SharedSurface {
    /// From the moving unit frame to the fixed one.
    pub transform: Transform,
    pub precision: Precision,
    /// Of the surface that is covered more.
    pub coverage: Coverage,
    /// The inlier fraction of the surface that is covered less.
    pub mutual_fraction: f32,
    /// The other poses that fit as well, and that no symmetry of either model explains.
    pub rivals: Vec<Transform>,
}

pub struct SharedSurfaceSearch<'a> {
    problem: &'a Problem<'a>,
    surfaces: SurfacePair<'a>,
    is_simplified: bool,
}

impl<'a> SharedSurfaceSearch<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let is_simplified =
            [problem.fixed, problem.moving].iter().any(|subject| subject.mesh.triangles().len() > MAX_EXACT_TRIANGLES);
        let surfaces = if is_simplified { problem.get_surfaces() } else { problem.get_whole_surfaces() };
        Self { problem, surfaces, is_simplified }
    }

    pub fn get_surfaces(&self) -> SurfacePair<'a> {
        self.surfaces
    }

    /// `transform`, moved to the nearest pose in which some surface coincides exactly.
    pub fn lock_pose(&self, transform: &Transform) -> Transform {
        self.refine(transform, LOCK_SCHEDULE)
    }

    /// The coverage of the smaller surface under `transform`, from `sample_count` samples.
    pub fn measure_coverage(&self, transform: &Transform, precision: Precision, sample_count: usize) -> Coverage {
        let [smaller, _] = Projection::list_both(self.surfaces, transform);
        smaller.measure_coverage(precision, sample_count)
    }

    /// The poses of matched triangle pairs. Of the scales other than the true one, only those near `expected_scale`
    /// are kept, if there is one.
    pub fn match_triangle_pairs(&self, expected_scale: Option<f64>) -> Vec<Transform> {
        let get_fingerprint =
            |subject: &'a Subject| Some((subject.get_fingerprint()?, subject.descriptor.placement.unit_from_file()));
        let Some((moving, fixed)) = get_fingerprint(self.problem.moving).zip(get_fingerprint(self.problem.fixed))
        else {
            return Vec::new();
        };
        let mut transforms = triangle_pairs::propose_poses(moving, fixed, self.problem.constraints);
        transforms.retain(|transform| {
            let is_near = |scale: f64| (scale_of(transform) / scale - 1.0).abs() < EXPECTED_SCALE_TOLERANCE;
            !self.is_scaled(transform) || expected_scale.is_none_or(is_near)
        });
        transforms
    }

    /// The poses of matched planes.
    pub fn match_planes(&self) -> Vec<Transform> {
        self.find_likely_scale()
            .map_or_default(|scale| planes::propose_poses(self.surfaces.moving, self.surfaces.fixed, scale))
    }

    /// Chooses among the files' own frames and `transforms`, each of which is nearly exact for some surface.
    /// `None` if no candidate has `min_exact_fraction` within rounding.
    pub fn find_exact_pose(&self, mut transforms: Vec<Transform>, min_exact_fraction: f32) -> Option<SharedSurface> {
        transforms.splice(..0, self.problem.get_own_frames());
        let is_promising = |transform: &Transform| {
            let coverage = self.measure_coverage(transform, Precision::Exact, ROUNDS[0].sample_count);
            coverage.exact_fraction >= min_exact_fraction
        };
        transforms.iter().any(is_promising).then(|| self.select_pose(transforms, Precision::Exact))
    }

    /// Searches the files' own frames, `fitted_poses`, and the poses that local features vote for.
    pub fn find_noisy_pose(&self, fitted_poses: &[Transform]) -> Option<SharedSurface> {
        let (SurfacePair { moving, fixed }, scale) = (self.surfaces, self.find_likely_scale()?);
        let is_forward = self.surfaces.is_moving_smaller(scale);
        let search = |known_poses: &[Transform], reference_count: usize| {
            let voted_poses = if is_forward {
                local_features::propose_poses(moving, fixed, scale, reference_count)
            } else {
                local_features::propose_poses(fixed, moving, scale.recip(), reference_count)
                    .iter()
                    .map(inverse)
                    .collect()
            };
            let mut transforms = Vec::from_iter(self.problem.get_own_frames());
            transforms.extend(known_poses);
            transforms.extend(voted_poses.iter().map(|transform| self.refine(transform, COARSE_SCHEDULE)));
            self.select_pose(transforms, Precision::Noisy)
        };
        let first = search(fitted_poses, REFERENCE_COUNTS[0]);
        let smaller = if is_forward { self.problem.moving } else { self.problem.fixed };
        if RETRIED_FRACTIONS.contains(&first.coverage.inlier_fraction) && smaller.is_open() {
            return Some(search(&[&[first.transform], &first.rivals[..]].concat(), REFERENCE_COUNTS[1]));
        }
        Some(first)
    }

    /// The true scale, unless the declared units are so far off that the files' numbers agree better.
    fn find_likely_scale(&self) -> Option<f64> {
        let constraints = self.problem.constraints;
        let coordinate_scale = self.problem.get_coordinate_scale();
        let is_closer = coordinate_scale.ln().abs() + 1.0 < constraints.true_scale.ln().abs();
        let scale = if constraints.allows_scale && is_closer { coordinate_scale } else { constraints.true_scale };
        is_searchable_scale(scale).then_some(scale)
    }

    fn is_scaled(&self, transform: &Transform) -> bool {
        !self.problem.constraints.is_true_scale(scale_of(transform))
    }

    fn refine(&self, transform: &Transform, schedule: Schedule) -> Transform {
        refine_on_shared_surface(self.surfaces, transform, schedule, self.is_scaled(transform), None)
    }

    /// Scores `transform` on the smaller surface, and on the larger one too if `is_two_way`.
    fn score(&self, transform: Transform, precision: Precision, sample_count: usize, is_two_way: bool) -> Candidate {
        let [smaller, larger] = Projection::list_both(self.surfaces, &transform);
        let mut coverage = smaller.measure_coverage(precision, sample_count);
        let penalty = if self.problem.constraints.is_variant(&transform) { VARIANT_PENALTY } else { 0.0 };
        let one_way_score = coverage.score - penalty;
        let mut score = coverage.score;
        let mut mutual_fraction = coverage.inlier_fraction;
        if is_two_way {
            // Both directions estimate one area, and the larger surface does so with fewer samples.
            let area_ratio = self.surfaces.get_area_ratio(scale_of(&transform));
            let area_ratio = area_ratio.min(area_ratio.recip());
            let other = larger.measure_coverage(precision, sample_count);
            score = (score + other.score) / (1.0 + area_ratio);
            mutual_fraction = mutual_fraction.min(other.inlier_fraction);
            if other.anchored_fraction > coverage.anchored_fraction {
                coverage = other;
            }
        }
        Candidate { transform, score: score - penalty, one_way_score, coverage, mutual_fraction }
    }

    /// Keeps the best of `transforms`. Earlier ones win ties.
    fn run_round(&self, transforms: Vec<Transform>, precision: Precision, round: &Round) -> Vec<Transform> {
        let tolerance = f64::from(precision.get_inlier_distance());
        let mut candidates: Vec<Candidate> = Vec::new();
        for transform in transforms {
            let tolerance = tolerance * scale_of(&transform).min(1.0);
            if candidates.iter().all(|known| (known.transform - transform).amax() > tolerance) {
                candidates.push(self.score(transform, precision, round.sample_count, false));
            }
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let min_score = candidates[0].score - round.max_deficit;
        candidates.retain(|candidate| candidate.score >= min_score);
        // The smallest rotation among near ties may be the preferred one of several symmetric poses.
        let tie_count =
            candidates.partition_point(|other| other.score >= candidates[0].score - SYMMETRY_SCORE_TOLERANCE);
        if let Some(index) = (0..tie_count).min_by(|&a, &b| compare_rotations(&candidates[a], &candidates[b])) {
            candidates[..=index].rotate_right(1);
        }
        candidates.into_iter().take(round.survivor_count).map(|candidate| candidate.transform).collect()
    }

    /// `transforms` must not be empty.
    fn select_pose(&self, transforms: Vec<Transform>, precision: Precision) -> SharedSurface {
        let tolerances = get_tolerances(precision);
        let plausible = self.run_round(transforms, precision, &ROUNDS[0]);
        let own_frames = self.problem.get_own_frames().filter(|own| plausible.contains(own));
        let refine = |transform: &Transform| self.refine(transform, tolerances.schedule);
        let transforms = self.run_round(
            plausible.iter().take(tolerances.refined_count).map(refine).collect(),
            precision,
            &ROUNDS[1],
        );

        let score = |transform: Transform| self.score(transform, precision, tolerances.final_sample_count, true);
        let mut finalists: Vec<Candidate> = transforms.into_iter().map(score).collect();
        finalists.sort_by(|a, b| b.score.total_cmp(&a.score));
        if finalists[0].coverage.inlier_fraction > 0.5 {
            finalists.extend(
                self.find_complements(&finalists[0].transform, &plausible, precision).iter().map(refine).map(score),
            );
            finalists.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        if precision == Precision::Noisy {
            let is_loose = |other: &&Candidate| (0.7..0.995).contains(&other.coverage.inlier_fraction);
            let loose = finalists.iter().take(SLID_COUNT).filter(is_loose);
            let slid: Vec<Transform> = loose.map(|other| self.slide_inside(&other.transform)).collect();
            finalists.extend(slid.iter().map(refine).map(score));
            finalists.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        let top = finalists[0];
        let (equivalents, others): (Vec<Candidate>, Vec<Candidate>) = finalists
            .into_iter()
            .filter(|other| {
                (top.score - other.score).min(top.one_way_score - other.one_way_score) <= SYMMETRY_SCORE_TOLERANCE
            })
            .partition(|other| self.are_equivalent(&top.transform, &other.transform, precision));
        let is_tied = |other: &&Candidate| other.score >= top.score - tolerances.tie_score;
        let is_rival =
            |other: &&Candidate| is_tied(other) || other.one_way_score >= top.one_way_score - tolerances.tie_score;
        let mut rivals: Vec<Candidate> = others.iter().filter(is_rival).copied().collect();
        // A symmetry that holds only up to the facets of round faces leaves one pose better than the others.
        let is_interchangeable = |other: &&Candidate| {
            let get_fraction = |coverage: Coverage| coverage.score;
            precision == Precision::Noisy
                || is_tied(other)
                || self.is_related_by_symmetry(&top.transform, &other.transform, precision, get_fraction)
        };
        let mut best = equivalents
            .iter()
            .filter(is_interchangeable)
            .chain(others.iter().filter(is_tied))
            .copied()
            .min_by(compare_rotations)
            .unwrap_or(top);

        if let Some(own) = own_frames.map(score).filter(|own| {
            own.score >= best.score - tolerances.tie_score
                || own.score >= best.score - SYMMETRY_SCORE_TOLERANCE
                    && self.are_equivalent(&own.transform, &best.transform, precision)
        }) {
            best = own;
        } else {
            let is_final = precision == Precision::Exact && self.is_simplified && best.coverage.anchored_fraction > 0.2;
            let is_scaled = self.is_scaled(&best.transform);
            let surfaces = if is_final { self.problem.get_whole_surfaces() } else { self.surfaces };
            if is_final {
                best.transform = refine_on_shared_surface(surfaces, &best.transform, EXACT_SCHEDULE, is_scaled, None);
            }
            best.transform =
                refine_on_shared_surface(surfaces, &best.transform, tolerances.final_schedule, is_scaled, None);
        }
        if !rivals.is_empty() {
            rivals.insert(0, top);
            rivals.retain(|other| !self.are_equivalent(&best.transform, &other.transform, precision));
        }
        let rivals = rivals.into_iter().map(|rival| rival.transform).collect();
        SharedSurface {
            transform: best.transform,
            precision,
            coverage: best.coverage,
            mutual_fraction: best.mutual_fraction,
            rivals,
        }
    }

    /// Fits all of the smaller surface by least squares. A fragment that has slid along a shaft or a wall sticks out
    /// at one end, and a fit on the shared surface alone ignores that end.
    fn slide_inside(&self, transform: &Transform) -> Transform {
        let mut fit = Fit::from_transform(self.problem.get_peak(transform), transform, Some(scale_of(transform)));
        fit.refine(self.surfaces, 160, 10);
        fit.get_transform()
    }

    /// Those of `transforms` that cover most of the surface that `best` does not. Random samples rarely hit the
    /// keyway that tells a gear's rotations apart, and these samples lie on it. `best` is also refined on them alone,
    /// which aligns the other end of a lengthened part.
    fn find_complements(&self, best: &Transform, transforms: &[Transform], precision: Precision) -> Vec<Transform> {
        let SurfacePair { moving, fixed } = self.surfaces;
        let is_forward = self.surfaces.is_moving_smaller(scale_of(best));
        let project = |transform: &Transform| match is_forward {
            true => Projection::new(moving, fixed, *transform),
            false => Projection::new(fixed, moving, inverse(transform)),
        };
        let samples = &if is_forward { moving } else { fixed }.get_dense_samples().samples;
        let outliers: Vec<_> = project(best)
            .list_outliers(&samples[..get_tolerances(precision).final_sample_count.min(samples.len())], precision)
            .take(RELOCK_SCHEDULE.sample_count)
            .collect();
        let relocked = (precision == Precision::Exact && outliers.len() == RELOCK_SCHEDULE.sample_count)
            .then(|| refine_on_shared_surface(self.surfaces, best, RELOCK_SCHEDULE, false, Some(&outliers)));
        let outliers = &outliers[..outliers.len().min(OUTLIER_COUNT)];
        let count_missed =
            |transform: &Transform| (project(transform).list_outliers(outliers, precision).count(), *transform);
        let mut candidates: Vec<(usize, Transform)> = transforms.iter().map(count_missed).collect();
        candidates.retain(|(missed_count, _)| *missed_count + outliers.len() / 10 < outliers.len());
        candidates.sort_by_key(|(missed_count, _)| *missed_count);
        candidates.into_iter().take(COMPLEMENT_COUNT).map(|(_, transform)| transform).chain(relocked).collect()
    }

    /// Whether two poses are one, or differ by a symmetry of either model.
    fn are_equivalent(&self, first: &Transform, second: &Transform, precision: Precision) -> bool {
        (first - second).amax() < f64::from(2.0 * precision.get_inlier_distance()) * scale_of(first).min(1.0)
            || self.is_related_by_symmetry(first, second, precision, |coverage| coverage.inlier_fraction)
    }

    /// Whether the motion between two poses maps nearly all of either surface onto itself, by `get_fraction`.
    fn is_related_by_symmetry(
        &self,
        first: &Transform,
        second: &Transform,
        precision: Precision,
        get_fraction: impl Fn(Coverage) -> f32,
    ) -> bool {
        let tolerances = get_tolerances(precision);
        let is_symmetry = |surface: &SampledSurface, transform: Transform| {
            let projection = Projection::new(surface, surface, transform);
            let measure = |sample_count: usize| get_fraction(projection.measure_coverage(precision, sample_count));
            measure(ROUNDS[0].sample_count) > 0.9
                && measure(tolerances.final_sample_count) >= tolerances.symmetry_fraction
        };
        is_symmetry(self.surfaces.fixed, second * inverse(first))
            || is_symmetry(self.surfaces.moving, inverse(first) * second)
    }
}

/// Orders proper poses before mirrored ones, and then by increasing angle of rotation.
fn compare_rotations(first: &Candidate, second: &Candidate) -> std::cmp::Ordering {
    let get_key = |Candidate { transform, .. }: &Candidate| {
        let trace = transform.fixed_view::<3, 3>(0, 0).trace() / scale_of(transform);
        if transform.determinant() < 0.0 { 10.0 } else { -trace }
    };
    get_key(first).total_cmp(&get_key(second))
}
