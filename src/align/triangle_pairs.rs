//! Candidate poses from the triangle pairs that two meshes share.

use nalgebra::{Matrix3, Vector3};

use super::constraints::PoseConstraints;
use crate::descriptor::fingerprint::Fingerprint;
use crate::mesh::{Transform, scale_of};

/// How many transforms are computed from matched pairs, the rarest hashes first.
const MAX_HYPOTHESES: usize = 600;
/// How many of a hash's pairs are tried in the moving mesh, and in the fixed one.
const MAX_MOVING_PAIRS: usize = 2;
const MAX_FIXED_PAIRS: usize = 100;
/// The fourth vertex must land within this fraction of the pair's extent.
const VERTEX_TOLERANCE: f64 = 0.002;
/// Transforms between the unit frames whose entries differ by less than this are one candidate.
const CLUSTER_TOLERANCE: f64 = 0.01;
/// A scale within this fraction of the true size is the true size.
const SCALE_TOLERANCE: f64 = 0.002;
/// The weight of a vote for another size or a mirror image. Any two similar rectangles give one.
const VARIANT_WEIGHT: f64 = 0.3;
const MAX_CANDIDATES: usize = 24;

struct Cluster {
    transform: Transform,
    /// The height of the triangle that gave `transform`. A larger one is less affected by rounding.
    triangle_height: f64,
    votes: f64,
}

/// The frame along the shared edge of `points`, and the height of the third point above that edge.
fn compute_frame([a, b, c, _]: &[Vector3<f64>; 4]) -> Option<(Matrix3<f64>, f64)> {
    let along = (b - a).try_normalize(0.0)?;
    let normal = along.cross(&(c - a));
    let unit_normal = normal.try_normalize(0.0)?;
    let frame = Matrix3::from_columns(&[along, unit_normal.cross(&along), unit_normal]);
    Some((frame, normal.norm().min((b - a).norm())))
}

/// The transforms that take `moving` to `fixed` and that `constraints` allow. A planar pair has one of each hand.
fn solve_pair(moving: &[Vector3<f64>; 4], fixed: &[Vector3<f64>; 4], constraints: PoseConstraints) -> Vec<Cluster> {
    let Some(((moving_frame, _), (fixed_frame, triangle_height))) = compute_frame(moving).zip(compute_frame(fixed))
    else {
        return Vec::new();
    };
    let measure_extent = |[a, b, c, d]: &[Vector3<f64>; 4]| (b - a).norm() + (d - c).norm();
    let mut scale = measure_extent(fixed) / measure_extent(moving);
    let is_true_size = (scale / constraints.true_scale - 1.0).abs() < SCALE_TOLERANCE;
    if is_true_size {
        scale = constraints.true_scale;
    }
    let mut solutions = Vec::new();
    for is_mirrored in [false, true] {
        let reflection = Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, if is_mirrored { -1.0 } else { 1.0 }));
        let linear = fixed_frame * reflection * moving_frame.transpose() * scale;
        let translation = fixed[0] - linear * moving[0];
        let get_error = |index: usize| (linear * moving[index] + translation - fixed[index]).norm();
        if (is_true_size || constraints.allows_scale)
            && (!is_mirrored || constraints.allows_mirror)
            && get_error(2).max(get_error(3)) < VERTEX_TOLERANCE * measure_extent(fixed)
        {
            let transform = linear.to_homogeneous().append_translation(&translation);
            let votes = if is_true_size && !is_mirrored { 1.0 } else { VARIANT_WEIGHT };
            solutions.push(Cluster { transform, triangle_height, votes });
        }
    }
    solutions
}

/// Transforms from the moving unit frame to the fixed one, by decreasing votes. Each fingerprint comes with
/// the transform from its file's coordinates to its unit frame.
pub fn propose_poses(
    (moving, unit_from_moving): (&Fingerprint, Transform),
    (fixed, unit_from_fixed): (&Fingerprint, Transform),
    constraints: PoseConstraints,
) -> Vec<Transform> {
    let to_unit_frame = |points: [Vector3<f64>; 4], unit_from_file: &Transform| {
        points.map(|point| unit_from_file.transform_point(&point.into()).coords)
    };
    let mut matches = moving.list_matches(fixed);
    matches.sort_by_key(|(moving_pairs, fixed_pairs)| moving_pairs.len() * fixed_pairs.len());
    let hypotheses = matches.into_iter().flat_map(|(moving_pairs, fixed_pairs)| {
        let weight = 1.0 / moving_pairs.len().max(fixed_pairs.len()) as f64;
        moving_pairs.iter().take(MAX_MOVING_PAIRS).flat_map(move |moving_pair| {
            fixed_pairs.iter().take(MAX_FIXED_PAIRS).map(move |fixed_pair| (moving_pair, fixed_pair, weight))
        })
    });

    let mut clusters: Vec<Cluster> = Vec::new();
    for (moving_pair, fixed_pair, weight) in hypotheses.take(MAX_HYPOTHESES) {
        let moving_points = to_unit_frame(moving.get_points(moving_pair), &unit_from_moving);
        let fixed_points = to_unit_frame(fixed.get_points(fixed_pair), &unit_from_fixed);
        for solution in solve_pair(&moving_points, &fixed_points, constraints) {
            let tolerance = CLUSTER_TOLERANCE * scale_of(&solution.transform);
            let is_same = |cluster: &&mut Cluster| {
                cluster.transform.iter().zip(&solution.transform).all(|(a, b)| (a - b).abs() < tolerance)
            };
            let votes = weight * solution.votes;
            match clusters.iter_mut().find(is_same) {
                Some(cluster) if solution.triangle_height > cluster.triangle_height => {
                    *cluster = Cluster { votes: cluster.votes + votes, ..solution };
                }
                Some(cluster) => cluster.votes += votes,
                None => clusters.push(Cluster { votes, ..solution }),
            }
        }
    }
    clusters.sort_by(|a, b| b.votes.total_cmp(&a.votes));
    clusters.into_iter().take(MAX_CANDIDATES).map(|cluster| cluster.transform).collect()
}
