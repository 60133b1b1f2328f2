use fastrand::Rng;
use nalgebra::{DVector, Vector3};
use rustfft::num_complex::Complex32;

use super::wigner::MAX_DEGREE;
use super::*;

fn random_spectrum(rng: &mut Rng, degrees: impl Iterator<Item = usize>, flipped: usize) -> Spectrum {
    let blocks: Vec<Block> = degrees.map(|degree| Block { degree, channels: 7, flipped }).collect();
    let values = (0..blocks.iter().map(|block| block.size()).sum()).map(|_| rng.f32() - 0.5).collect();
    Spectrum::new(blocks, values).normalised()
}

fn direct_sum(query: &Spectrum, model: &Spectrum, rotation: &Rotation, hand: Hand) -> f32 {
    query.values().iter().zip(model.turned(rotation, hand).values()).map(|(a, b)| a * b).sum()
}

/// Real harmonics from the Legendre recurrence, which shares nothing with `wigner`.
fn harmonics(degree: usize, point: Vector3<f64>) -> DVector<f64> {
    DVector::from_fn(2 * degree + 1, |row, _| {
        let m = row.abs_diff(degree);
        let mut legendre = (1..=m).map(|k| -((2 * k - 1) as f64) * point.xy().norm()).product::<f64>();
        let mut below = 0.0;
        for l in m + 1..=degree {
            let next = ((2 * l - 1) as f64 * point.z * legendre - (l + m - 1) as f64 * below) / (l - m) as f64;
            (below, legendre) = (legendre, next);
        }
        let factorials = (degree - m + 1..=degree + m).map(|k| k as f64).product::<f64>();
        let scale = ((2 * degree + 1) as f64 * if m == 0 { 1.0 } else { 2.0 } / factorials).sqrt();
        let phase = m as f64 * point.y.atan2(point.x);
        scale * legendre * if row < degree { phase.sin() } else { phase.cos() }
    })
}

#[test]
fn wigner_matrices_turn_the_harmonics() {
    let mut rng = Rng::with_seed(1);
    for degree in [0, 1, 2, 3, 4, 7, 16, 33, MAX_DEGREE] {
        let (rotation, point) = (random_rotation(&mut rng), random_rotation(&mut rng) * Vector3::z());
        let error = wigner(degree, &rotation) * harmonics(degree, point) - harmonics(degree, rotation * point);
        assert!(error.amax() < 1e-8, "degree {degree}: {}", error.amax());
    }
}

#[test]
fn zyz_angles_name_their_rotation_even_at_the_poles() {
    let mut rng = Rng::with_seed(2);
    for beta in [0.0, 1e-9, 0.3, 2.0, std::f64::consts::PI] {
        let rotation = Zyz { alpha: 6.0 * rng.f64(), beta, gamma: 6.0 * rng.f64() }.rotation();
        assert!(Zyz::of(&rotation).rotation().angle_to(&rotation) < 1e-7);
    }
}

#[test]
fn a_harmonic_transforms_to_one_coefficient() {
    let grid = Grid { bandwidth: 6 };
    for (degree, row, parity) in [(0, 0, Parity::Even), (3, 1, Parity::Odd), (4, 7, Parity::Even), (5, 5, Parity::Odd)]
    {
        let transform = SphericalTransform::new(grid, vec![Field { spin: 0, parity }], 0..6);
        let sample = |point| Complex32::from(harmonics(degree, grid.frame(point) * Vector3::z())[row] as f32);
        let spectrum = transform.forward(&(0..grid.points()).map(sample).collect::<Vec<_>>());
        for (index, value) in spectrum.values().iter().enumerate() {
            assert!((value - f32::from(index == degree * degree + row)).abs() < 1e-5, "{degree} {index} {value}");
        }
    }
}

#[test]
fn spin_weighted_transforms_undo_each_other() {
    let mut rng = Rng::with_seed(3);
    let fields = (0..4).flat_map(|spin| [Parity::Even, Parity::Odd].map(|parity| Field { spin, parity })).collect();
    let transform = SphericalTransform::new(Grid { bandwidth: 6 }, fields, 0..6);
    let blocks: Vec<Block> = transform.channels().map(|(block, _)| block).collect();
    let values = (0..blocks.iter().map(|block| block.size()).sum()).map(|_| rng.f32() - 0.5).collect();
    let spectrum = Spectrum::new(blocks, values);
    let again = transform.forward(&transform.inverse(&spectrum));
    assert!(spectrum.values().iter().zip(again.values()).all(|(a, b)| (a - b).abs() < 1e-4));
}

#[test]
fn fast_correlations_agree_with_the_direct_sum() {
    let mut rng = Rng::with_seed(4);
    // (degrees below, their step, flipped channels, the grid's bandwidth)
    for (limit, step, flipped, bandwidth) in [
        (1, 1, 0, 2),
        (3, 2, 0, 3),
        (5, 2, 0, 5),
        (9, 2, 0, 9),
        (5, 1, 3, 8),
        (4, 1, 2, 11),
        (7, 2, 0, 2),
        (3, 1, 3, 4),
    ] {
        let mut spectrum = || random_spectrum(&mut rng, (0..limit).step_by(step), flipped);
        let (query, models) = (spectrum(), Vec::from_iter((0..19).map(|_| spectrum())));
        let plan = CorrelationPlan::new(query.blocks(), bandwidth);
        let mut correlator = Correlator::new(&plan, &query);
        let batches = Batch::of(&models);
        let heights: Vec<f32> = batches.iter().flat_map(|batch| correlator.heights(batch)).collect();
        let peaks: Vec<Vec<Peak>> = batches.iter().flat_map(|batch| correlator.peaks(batch)).collect();
        assert_eq!((heights.len(), peaks.len()), (19, 19));

        for index in [0, 7, 18] {
            let (model, mut highest) = (&models[index], f32::MIN);
            let correlation = Correlation::new(&query, model);
            for peak in &peaks[index] {
                let volume = correlation.volume(&plan, peak.hand);
                for (cell, value) in volume.values.iter().enumerate().step_by(7) {
                    let direct = direct_sum(&query, model, &volume.angles(cell).rotation(), peak.hand);
                    assert!((value - direct).abs() < 1e-5, "bandwidth {bandwidth}, cell {cell}");
                }
                let top = volume.local_maxima().next().unwrap().height;
                assert!((top - peak.height).abs() < 1e-5);
                assert!((top - direct_sum(&query, model, &peak.rotation, peak.hand)).abs() < 1e-5);
                assert!((top - correlation.at(peak.rotation, peak.hand).height).abs() < 1e-5);
                highest = highest.max(top);
            }
            assert!((highest - heights[index]).abs() < 1e-5);
        }
    }
}

#[test]
fn a_known_pose_is_found_within_a_cell_and_refined_exactly() {
    let mut rng = Rng::with_seed(5);
    for hand in [Hand::Same, Hand::Mirrored].repeat(8) {
        let (model, rotation) = (random_spectrum(&mut rng, 0..5, 3), random_rotation(&mut rng));
        let query = model.turned(&rotation, hand);
        let plan = CorrelationPlan::new(query.blocks(), 9);
        let correlation = Correlation::new(&query, &model);
        let coarse = correlation.volume(&plan, hand).local_maxima().next().unwrap();
        assert!(coarse.rotation.angle_to(&rotation) < std::f64::consts::PI / 9.0);
        let best = correlation.peaks(&plan, 3)[0];
        assert_eq!(best.hand, hand);
        assert!(best.rotation.angle_to(&rotation) < 2e-3 && (best.height - 1.0).abs() < 1e-5);
        assert!(query.invariants().iter().zip(model.invariants()).all(|(a, b)| (a - b).abs() < 1e-5));
    }
}
