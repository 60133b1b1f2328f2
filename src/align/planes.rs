//! Candidate poses that put the planar faces of two models on each other. They depend on no tessellation.

use nalgebra::{Matrix3, Vector3};

use super::sampled_surface::SampledSurface;
use crate::mesh::{Transform, build_frame};

/// How many samples may start a family of parallel planes.
const SEED_COUNT: usize = 400;
/// The sine of the angle within which normals are parallel.
const PARALLEL_TOLERANCE: f64 = 0.002;
/// Offsets within this distance, in a unit frame, are one plane.
const OFFSET_TOLERANCE: f64 = 5e-4;
/// Directions whose cosine, or whose triple product, is beyond this are too close to define a frame.
const MAX_FRAME_COSINE: f64 = 0.95;
const MIN_FRAME_VOLUME: f64 = 0.2;
/// How many of the largest families are tried as the first and as the second axis of a frame.
const MOVING_AXIS_COUNTS: [usize; 2] = [2, 2];
const FIXED_AXIS_COUNTS: [usize; 2] = [4, 128];
/// How many of the largest moving families are matched under each rotation.
const MAX_MATCHED_FAMILIES: usize = 16;
/// How many planes of a family are kept, and how many translations are tried along it.
const MAX_PLANES: usize = 12;
const MAX_SHIFTS: usize = 3;
/// A candidate matches at least this fraction of the area that the best one does.
const MIN_AREA_RATIO: f64 = 0.6;
const MAX_CANDIDATES: usize = 192;

/// A position along a normal, and the area of the faces there.
#[derive(Clone, Copy)]
struct Level {
    offset: f64,
    area: f64,
}

/// The planes with one normal, of either sign.
struct PlaneFamily {
    normal: Vector3<f64>,
    planes: Vec<Level>,
    area: f64,
}

fn are_parallel(first: &Vector3<f64>, second: &Vector3<f64>) -> bool {
    first.dot(second).powi(2) > 1.0 - PARALLEL_TOLERANCE.powi(2)
}

/// Merges the `levels` with one offset, and returns the `count` largest.
fn merge_levels(mut levels: Vec<Level>, count: usize) -> Vec<Level> {
    levels.sort_unstable_by(|a, b| a.offset.total_cmp(&b.offset));
    let merge =
        |run: &[Level]| Level { offset: run[run.len() / 2].offset, area: run.iter().map(|level| level.area).sum() };
    let mut merged: Vec<Level> = levels.chunk_by(|a, b| b.offset - a.offset < OFFSET_TOLERANCE).map(merge).collect();
    merged.sort_by(|a, b| b.area.total_cmp(&a.area));
    merged.truncate(count);
    merged
}

/// The plane families of `surface` under `scale`, the largest first.
fn find_plane_families(surface: &SampledSurface, scale: f64) -> Vec<PlaneFamily> {
    let samples = &surface.get_dense_samples().samples;
    let sample_area = f64::from(surface.get_dense_samples().area) * scale.powi(2) / samples.len() as f64;
    let mut remaining: Vec<(Vector3<f64>, Vector3<f64>)> =
        samples.iter().map(|sample| (sample.point.cast() * scale, sample.normal.cast::<f64>().normalize())).collect();
    let mut families = Vec::new();
    for _ in 0..SEED_COUNT {
        let Some(&(_, normal)) = remaining.last() else { break };
        let members = remaining.extract_if(.., |(_, other)| are_parallel(&normal, other));
        let levels: Vec<Level> =
            members.map(|(point, _)| Level { offset: normal.dot(&point), area: sample_area }).collect();
        if levels.len() >= 3 {
            let area = levels.len() as f64 * sample_area;
            families.push(PlaneFamily { normal, planes: merge_levels(levels, MAX_PLANES), area });
        }
    }
    families.sort_by(|a, b| b.area.total_cmp(&a.area));
    families.truncate(FIXED_AXIS_COUNTS[1]);
    families
}

/// Pairs of the largest `families`' normals that span a plane.
fn list_axis_pairs(families: &[PlaneFamily], [first_count, second_count]: [usize; 2]) -> Vec<[Vector3<f64>; 2]> {
    let mut pairs = Vec::new();
    for first in families.iter().take(first_count) {
        let seconds = families.iter().filter(|second| first.normal.dot(&second.normal).abs() < MAX_FRAME_COSINE);
        pairs.extend(seconds.take(second_count).map(|second| [first.normal, second.normal]));
    }
    pairs
}

/// The distinct rotations that take two normals of `moving` to two of `fixed`.
fn list_rotations(moving: &[PlaneFamily], fixed: &[PlaneFamily]) -> Vec<Matrix3<f64>> {
    let fixed_pairs = list_axis_pairs(fixed, FIXED_AXIS_COUNTS);
    let mut rotations: Vec<Matrix3<f64>> = Vec::new();
    for moving_axes in list_axis_pairs(moving, MOVING_AXIS_COUNTS) {
        for &[first, second] in &fixed_pairs {
            for axes in [[first, second], [first, -second], [-first, second], [-first, -second]] {
                if (axes[0].dot(&axes[1]) - moving_axes[0].dot(&moving_axes[1])).abs() < PARALLEL_TOLERANCE {
                    let rotation =
                        build_frame(&axes[0], &axes[1]) * build_frame(&moving_axes[0], &moving_axes[1]).transpose();
                    if rotations.iter().all(|known| (known - rotation).norm_squared() > PARALLEL_TOLERANCE.powi(2)) {
                        rotations.push(rotation);
                    }
                }
            }
        }
    }
    rotations
}

/// The transforms with `rotation` that put planes on planes along three axes, each with the area that it matches.
fn list_translations(rotation: &Matrix3<f64>, moving: &[PlaneFamily], fixed: &[PlaneFamily]) -> Vec<(Transform, f64)> {
    let mut axes: Vec<(Vector3<f64>, Vec<Level>)> = Vec::new();
    let mut parallel_area = 0.0;
    for family in moving.iter().take(MAX_MATCHED_FAMILIES) {
        let normal = rotation * family.normal;
        let Some(partner) = fixed.iter().find(|other| are_parallel(&normal, &other.normal)) else { continue };
        let is_independent = match axes.as_slice() {
            [] => true,
            [(first, _)] => first.dot(&normal).abs() < MAX_FRAME_COSINE,
            [(first, _), (second, _)] => first.cross(second).dot(&normal).abs() > MIN_FRAME_VOLUME,
            _ => false,
        };
        if !is_independent {
            parallel_area += family.area.min(partner.area);
            continue;
        }
        let sign = normal.dot(&partner.normal).signum();
        let shifts = family.planes.iter().flat_map(|from| {
            let to_shift = |to: &Level| Level { offset: sign * to.offset - from.offset, area: from.area.min(to.area) };
            partner.planes.iter().map(to_shift)
        });
        axes.push((normal, merge_levels(shifts.collect(), MAX_SHIFTS)));
    }
    let [first, second, third] = axes.as_slice() else { return Vec::new() };
    let Some(solver) = Matrix3::from_columns(&[first.0, second.0, third.0]).transpose().try_inverse() else {
        return Vec::new();
    };
    let mut candidates = Vec::new();
    for (x, y) in first.1.iter().flat_map(|x| second.1.iter().map(move |y| (x, y))) {
        for z in &third.1 {
            let translation = solver * Vector3::new(x.offset, y.offset, z.offset);
            let transform = rotation.to_homogeneous().append_translation(&translation);
            candidates.push((transform, x.area + y.area + z.area + parallel_area));
        }
    }
    candidates
}

/// Proper transforms with `scale` from the moving unit frame to the fixed one, by decreasing matched area.
pub fn propose_poses(moving: &SampledSurface, fixed: &SampledSurface, scale: f64) -> Vec<Transform> {
    let (moving, fixed) = (find_plane_families(moving, scale), find_plane_families(fixed, 1.0));
    let rotations = list_rotations(&moving, &fixed);
    let sort_by_area = |candidates: &mut Vec<(Transform, f64)>| candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut candidates = Vec::new();
    for rotation in &rotations {
        let mut translations = list_translations(rotation, &moving, &fixed);
        sort_by_area(&mut translations);
        // A gear has many rotations that match nearly the same area, and each needs its place.
        candidates.extend(translations.into_iter().take((2 * MAX_CANDIDATES / rotations.len()).max(2)));
    }
    sort_by_area(&mut candidates);
    let min_area = candidates.first().map_or(0.0, |(_, area)| MIN_AREA_RATIO * area);
    candidates.retain(|(_, area)| *area >= min_area);
    candidates.into_iter().take(MAX_CANDIDATES).map(|(transform, _)| transform.prepend_scaling(scale)).collect()
}
