//! The correlation of one pair of spectra as a smooth function of the rotation, and its peaks.

use nalgebra::{DMatrix, Matrix3, Vector3};

use super::spectrum::hands;
use super::wigner::{Representation, Sparse};
use super::{CorrelationPlan, Hand, Peak, Rotation, Spectrum, Volume, Zyz};
use crate::simd::dot;

/// Peaks that are closer than this many radians are one peak.
const SAME_PEAK: f64 = 0.15;

/// `C(R)` for one query and one model.
pub struct Correlation {
    hands: &'static [Hand],
    /// Per degree, the channels' summed outer products for the same hand and for the mirrored one.
    products: Vec<[DMatrix<f64>; 2]>,
}

/// The correlation near one rotation `R`, as a function of ω in `R exp(ω)`.
struct Expansion {
    value: f64,
    gradient: Vector3<f64>,
    hessian: Matrix3<f64>,
}

impl Correlation {
    /// Correlates two spectra of the same shape.
    pub fn new(query: &Spectrum, model: &Spectrum) -> Self {
        assert_eq!(query.blocks(), model.blocks());
        let products = query.degrees().zip(model.degrees()).map(|((block, query), (_, model))| {
            let size = block.orders();
            let mut both = [DMatrix::zeros(size, size), DMatrix::zeros(size, size)];
            for (row, query) in query.chunks_exact(block.channels).enumerate() {
                for (column, model) in model.chunks_exact(block.channels).enumerate() {
                    let kept = dot(&query[..block.kept()], model);
                    let flipped = dot(&query[block.kept()..], &model[block.kept()..]);
                    both[0][(row, column)] = f64::from(kept + flipped);
                    both[1][(row, column)] = f64::from(kept - flipped);
                }
            }
            both
        });
        Self { hands: hands(query.blocks()), products: products.collect() }
    }

    /// The hands that the spectra tell apart.
    pub fn hands(&self) -> &'static [Hand] {
        self.hands
    }

    fn products(&self, hand: Hand) -> impl Iterator<Item = &DMatrix<f64>> {
        self.products.iter().map(move |both| &both[hand as usize])
    }

    /// The correlation in one pose.
    pub fn at(&self, rotation: Rotation, hand: Hand) -> Peak {
        Peak { height: self.expand(&rotation, hand).value as f32, rotation, hand }
    }

    /// The correlation on the whole of the plan's grid.
    pub fn volume(&self, plan: &CorrelationPlan, hand: Hand) -> Volume {
        let products: Vec<f32> = self.products(hand).flatten().map(|&value| value as f32).chain([0.0]).collect();
        Volume::new(plan, &products, hand)
    }

    fn expand(&self, rotation: &Rotation, hand: Hand) -> Expansion {
        let angles = Zyz::of(rotation);
        let mut sum = Expansion { value: 0.0, gradient: Vector3::zeros(), hessian: Matrix3::zeros() };
        for products in self.products(hand) {
            let representation = Representation::of(products.nrows() / 2);
            let mut local = products.clone();
            representation.undo(angles, &mut local, &mut products.clone());
            let along = |entries: &Sparse| entries.iter().map(|&(at, value)| value * local.as_slice()[at]).sum::<f64>();
            sum.value += local.trace();
            sum.gradient += Vector3::from_fn(|i, _| along(&representation.first[i]));
            sum.hessian += Matrix3::from_fn(|i, j| along(&representation.second[i][j]));
        }
        sum
    }

    /// Climbs from a pose to the nearest peak, off the grid, by Newton's method.
    pub fn refine(&self, start: &Peak) -> Peak {
        let degree = self.products.last().map_or(0, |both| both[0].nrows() / 2);
        let mut reach = 1.5 / (degree + 1) as f64;
        let mut rotation = start.rotation;
        let mut here = self.expand(&rotation, start.hand);
        for _ in 0..24 {
            // Flat and upward directions get a floor on their curvature, so that each step climbs.
            let mut curvature = here.hessian.symmetric_eigen();
            let floor = 1e-3 * curvature.eigenvalues.amax() + 1e-12;
            curvature.eigenvalues.apply(|value| *value = 1.0 / value.abs().max(floor));
            let step = (curvature.recompose() * here.gradient).cap_magnitude(reach);
            if step.dot(&here.gradient) < 1e-5 {
                break;
            }
            let moved = rotation * Rotation::new(step);
            let there = self.expand(&moved, start.hand);
            if there.value > here.value {
                (rotation, here) = (moved, there);
            } else {
                reach = step.norm() / 3.0;
            }
        }
        Peak { height: here.value as f32, rotation, hand: start.hand }
    }

    /// Up to `count` distinct peaks of each hand, found on the plan's grid and refined, highest first.
    pub fn peaks(&self, plan: &CorrelationPlan, count: usize) -> Vec<Peak> {
        let mut peaks: Vec<Peak> = Vec::new();
        for &hand in self.hands {
            let first = peaks.len();
            for start in self.volume(plan, hand).local_maxima().take(4 * count) {
                let peak = self.refine(&start);
                if peaks[first..].iter().all(|known| known.rotation.angle_to(&peak.rotation) > SAME_PEAK) {
                    peaks.push(peak);
                }
                if peaks.len() - first == count {
                    break;
                }
            }
        }
        peaks.sort_by(|a, b| b.height.total_cmp(&a.height));
        peaks
    }

    /// The axis, in the model's frame, about which a peak can be turned all the way round with
    /// next to no loss. Such a peak is one point of a ridge.
    pub fn ridge_axis(&self, peak: &Peak) -> Option<Vector3<f64>> {
        let curvature = self.expand(&peak.rotation, peak.hand).hessian.symmetric_eigen();
        let axis = curvature.eigenvectors.column(curvature.eigenvalues.imax()).into_owned();
        let turned = |step: i32| self.at(peak.rotation * Rotation::new(axis * 0.55 * f64::from(step)), peak.hand);
        (-5..=5).all(|step| peak.height - turned(step).height < 0.02).then_some(axis)
    }
}
