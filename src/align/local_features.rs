//! Candidate poses for a fragment or a scan, by voting with point pair features (Drost, Ulrich, Navab and Ilic,
//! "Model globally, match locally", 2010). Normals are unoriented here, since winding is often inconsistent.

use std::f32::consts::{PI, TAU};

use nalgebra::{Matrix3, Rotation3, Vector3};

use super::sampled_surface::{SampledSurface, SurfaceSample};
use crate::mesh::Transform;

/// About how many keypoints the larger surface gets, and how many the smaller one should have at least.
const KEYPOINT_COUNT: f32 = 350.0;
const MIN_KEYPOINT_COUNT: f32 = 120.0;
const MAX_KEYPOINT_COUNT: usize = 700;
/// With how many other keypoints each one votes.
const PARTNER_COUNT: usize = 200;
const DISTANCE_BINS: usize = 24;
/// Bins for a quarter turn.
const ANGLE_BINS: usize = 7;
const FEATURE_COUNT: usize = DISTANCE_BINS * ANGLE_BINS * ANGLE_BINS * 2 * ANGLE_BINS;
/// Bins for the rotation about a keypoint's normal.
const SPIN_BINS: usize = 32;
/// A feature with more pairs than this, as those within one plane, says too little to be worth its votes.
const MAX_PAIRS_PER_FEATURE: usize = 400;
/// Normals within a keypoint's radius are averaged if their cosine with its own is above this.
const SMOOTHING_COSINE: f32 = 0.8;
/// Poses whose rotation matrices differ by less than this in the Frobenius norm may be one cluster.
const CLUSTER_ROTATION_TOLERANCE: f32 = 0.4;
const MAX_CANDIDATES: usize = 20;

struct Keypoint {
    point: Vector3<f32>,
    /// Its third column is the normal.
    frame: Matrix3<f32>,
}

/// A pair of keypoints as seen from the first.
#[derive(Clone, Copy, Default)]
struct PairEntry {
    keypoint: u16,
    /// The direction of the second in the first's tangent plane, in 256ths of a turn.
    spin: u8,
    /// Whether the second lies below that plane.
    is_below: bool,
}

/// A rigid transform from the smaller surface to the larger one.
struct Vote {
    rotation: Matrix3<f32>,
    translation: Vector3<f32>,
    weight: f32,
}

/// Samples of `surface` under `scale` that are at least `spacing` apart, with smoothed normals.
fn select_keypoints(surface: &SampledSurface, scale: f32, spacing: f32) -> Vec<Keypoint> {
    let squared_spacing = (spacing / scale).powi(2);
    let mut selected: Vec<(SurfaceSample, Vector3<f32>)> = Vec::new();
    for sample in &surface.get_dense_samples().samples {
        let find_neighbour = |(other, _): &&mut (SurfaceSample, Vector3<f32>)| {
            (other.point - sample.point).norm_squared() < squared_spacing
                && other.normal.dot(&sample.normal).abs() > SMOOTHING_COSINE
        };
        if let Some((other, normal_sum)) = selected.iter_mut().find(find_neighbour) {
            *normal_sum += sample.normal * other.normal.dot(&sample.normal).signum();
        } else if selected.len() < MAX_KEYPOINT_COUNT {
            selected.push((*sample, sample.normal));
        }
    }
    let to_keypoint = |(sample, normal_sum): (SurfaceSample, Vector3<f32>)| {
        let normal = normal_sum.normalize();
        let tangent = normal.cross(&Vector3::ith(normal.iamin(), 1.0)).normalize();
        Keypoint {
            point: sample.point * scale,
            frame: Matrix3::from_columns(&[tangent, normal.cross(&tangent), normal]),
        }
    };
    selected.into_iter().map(to_keypoint).collect()
}

/// The bin of the angle with `sine`, in 0 to 1, by a polynomial that is within a fifth of a bin of the arcsine.
fn quantize_angle(sine: f32) -> usize {
    let angle = 1.0 - (1.0 - sine).max(0.0).sqrt() * (1.0 - 0.117 * sine);
    ((angle * ANGLE_BINS as f32) as usize).min(ANGLE_BINS - 1)
}

/// The feature of a pair, with both normals oriented along the line from `first` to `second`.
fn describe_pair(first: &Keypoint, second: &Keypoint, index: usize, bin_length: f32) -> Option<(usize, PairEntry)> {
    let offset = second.point - first.point;
    let length = offset.norm();
    let distance_bin = (length / bin_length) as usize;
    if !(1..DISTANCE_BINS).contains(&distance_bin) {
        return None;
    }
    let local = first.frame.tr_mul(&offset);
    let (first_sine, second_sine) = (local.z / length, second.frame.column(2).dot(&offset) / length);
    let cosine = first.frame.column(2).dot(&second.frame.column(2)) * first_sine.signum() * second_sine.signum();
    let slope_bins =
        (distance_bin * ANGLE_BINS + quantize_angle(first_sine.abs())) * ANGLE_BINS + quantize_angle(second_sine.abs());
    let feature = (slope_bins * 2 + usize::from(cosine < 0.0)) * ANGLE_BINS + quantize_angle(cosine.abs());
    let spin = (local.y.atan2(local.x) / TAU * 256.0).round() as i32 as u8;
    Some((feature, PairEntry { keypoint: index as u16, spin, is_below: local.z < 0.0 }))
}

/// All pairs of a surface's keypoints, grouped by feature.
struct PairTable {
    /// The entries of feature `n` are `entries[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    entries: Vec<PairEntry>,
}

impl PairTable {
    fn new(keypoints: &[Keypoint], bin_length: f32) -> Self {
        let mut pairs = Vec::new();
        for (index, first) in keypoints.iter().enumerate() {
            pairs.extend(keypoints.iter().filter_map(|second| describe_pair(first, second, index, bin_length)));
        }
        let mut starts = vec![0_u32; FEATURE_COUNT + 1];
        for (feature, _) in &pairs {
            starts[*feature] += 1;
        }
        for feature in 1..=FEATURE_COUNT {
            starts[feature] += starts[feature - 1];
        }
        let mut entries = vec![PairEntry::default(); pairs.len()];
        for (feature, entry) in pairs {
            starts[feature] -= 1;
            entries[starts[feature] as usize] = entry;
        }
        Self { starts, entries }
    }

    fn get_entries(&self, feature: usize) -> &[PairEntry] {
        &self.entries[self.starts[feature] as usize..self.starts[feature + 1] as usize]
    }
}

/// The pose with the most votes among those that put `reference` on one of `targets`.
fn vote(reference: &Keypoint, partners: &[Keypoint], targets: &[Keypoint], table: &PairTable, bin_length: f32) -> Vote {
    let mut weights = vec![0.0_f32; targets.len() * 2 * SPIN_BINS];
    for (feature, pair) in partners.iter().filter_map(|partner| describe_pair(reference, partner, 0, bin_length)) {
        let entries = table.get_entries(feature);
        if entries.len() > MAX_PAIRS_PER_FEATURE {
            continue;
        }
        let weight = (entries.len() as f32 + 8.0).sqrt().recip();
        for entry in entries {
            // A half turn about the frame's first axis flips the normal, and negates the spin.
            let is_flipped = entry.is_below != pair.is_below;
            let spin = if is_flipped { entry.spin.wrapping_add(pair.spin) } else { entry.spin.wrapping_sub(pair.spin) };
            let row = usize::from(entry.keypoint) * 2 + usize::from(is_flipped);
            weights[row * SPIN_BINS + usize::from(spin) * SPIN_BINS / 256] += weight;
        }
    }
    let (mut best_row, mut best_bin, mut weight) = (0, 0, 0.0);
    for (row, bins) in weights.as_chunks::<SPIN_BINS>().0.iter().enumerate() {
        for bin in 0..SPIN_BINS {
            let sum = bins[bin] + bins[(bin + 1) % SPIN_BINS];
            if sum > weight {
                (best_row, best_bin, weight) = (row, bin, sum);
            }
        }
    }
    let target = &targets[best_row / 2];
    let spin = Rotation3::new(Vector3::z() * TAU * (best_bin + 1) as f32 / SPIN_BINS as f32);
    let flip = Rotation3::new(Vector3::x() * PI * (best_row % 2) as f32);
    let rotation = target.frame * (spin * flip).matrix() * reference.frame.transpose();
    Vote { rotation, translation: target.point - rotation * reference.point, weight }
}

/// Proper transforms with `scale` from the unit frame of `smaller` to that of `larger`, by decreasing votes.
/// Up to `reference_count` keypoints of `smaller` vote. The poses are accurate to about ten degrees.
pub fn propose_poses(
    smaller: &SampledSurface,
    larger: &SampledSurface,
    scale: f64,
    reference_count: usize,
) -> Vec<Transform> {
    let float_scale = scale as f32;
    let larger_spacing = (larger.get_dense_samples().area / KEYPOINT_COUNT).sqrt();
    let smaller_spacing = (smaller.get_dense_samples().area / MIN_KEYPOINT_COUNT).sqrt() * float_scale;
    let spacing = larger_spacing.min(smaller_spacing);
    let sources = select_keypoints(smaller, float_scale, spacing);
    let targets = select_keypoints(larger, 1.0, spacing);
    if targets.is_empty() {
        return Vec::new();
    }
    // Few pairs are farther apart than three times the size.
    let bin_length = (3.0 * float_scale / DISTANCE_BINS as f32).max(0.5 * spacing);
    let table = PairTable::new(&targets, bin_length);
    let partners = &sources[..sources.len().min(PARTNER_COUNT)];
    let references = sources.iter().take(reference_count);
    let mut votes: Vec<Vote> =
        references.map(|reference| vote(reference, partners, &targets, &table, bin_length)).collect();
    votes.sort_by(|a, b| b.weight.total_cmp(&a.weight));

    let mut clusters: Vec<Vote> = Vec::new();
    for vote in votes {
        let is_same = |cluster: &&mut Vote| {
            (cluster.rotation - vote.rotation).norm() < CLUSTER_ROTATION_TOLERANCE
                && (cluster.translation - vote.translation).norm() < 2.0 * bin_length
        };
        match clusters.iter_mut().find(is_same) {
            Some(cluster) => cluster.weight += vote.weight,
            None => clusters.push(vote),
        }
    }
    clusters.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let to_transform = |vote: Vote| {
        let rotation = nalgebra::UnitQuaternion::from_matrix(&vote.rotation.cast::<f64>());
        rotation.to_homogeneous().prepend_scaling(scale).append_translation(&vote.translation.cast())
    };
    clusters.into_iter().take(MAX_CANDIDATES).map(to_transform).collect()
}
