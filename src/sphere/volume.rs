//! The whole correlation of one pair on the ZYZ grid, by FFT.

use std::cell::RefCell;
use std::f64::consts::PI;

use nalgebra::Vector3;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use super::plan::{cell_angles, combine};
use super::{CorrelationPlan, Hand, Peak, Rotation, Zyz};

/// The correlation of one hand at every cell of a `2L × 2L × 2L` grid.
#[derive(Clone, Debug)]
pub struct Volume {
    /// `L`.
    pub bandwidth: usize,
    /// Which hand of the model was correlated.
    pub hand: Hand,
    /// By α, then β, then γ.
    pub values: Vec<f32>,
}

impl Volume {
    pub(super) fn new(plan: &CorrelationPlan, products: &[f32], hand: Hand) -> Self {
        thread_local!(static PLANNER: RefCell<FftPlanner<f32>> = RefCell::new(FftPlanner::new()));
        let side = 2 * plan.bandwidth;
        let fft = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(side));
        let terms: Vec<[f32; 4]> =
            plan.terms.iter().map(|term| combine(term.products.map(|at| products[at]))).collect();

        let mut values = vec![0.0; side.pow(3)];
        let mut scratch = vec![Complex32::ZERO; fft.get_inplace_scratch_len()];
        let used = plan.orders.min(side);
        let (mut by_m, mut by_gamma) = (vec![Complex32::ZERO; used * side], vec![Complex32::ZERO; side * side]);
        for (beta, weights) in plan.weights.chunks_exact(terms.len()).enumerate() {
            by_m.fill(Complex32::ZERO);
            let mut terms = terms.iter().zip(weights);
            for (m, depths) in plan.depths.chunks_exact(plan.orders).enumerate() {
                let row = &mut by_m[m % side * side..][..side];
                for (n, &depth) in depths.iter().enumerate() {
                    let (forward, backward) = (n % side, (side - n % side) % side);
                    for (term, [p, q]) in terms.by_ref().take(depth) {
                        row[forward] += Complex32::new(term[0], -term[1]) * p;
                        row[backward] += Complex32::new(term[2], -term[3]) * q;
                    }
                }
            }
            fft.process_with_scratch(&mut by_m, &mut scratch);
            by_gamma.fill(Complex32::ZERO);
            for (m, row) in by_m.chunks_exact(side).enumerate() {
                for gamma in 0..side {
                    by_gamma[gamma * side + m] = row[gamma];
                }
            }
            fft.process_with_scratch(&mut by_gamma, &mut scratch);
            for (gamma, row) in by_gamma.chunks_exact(side).enumerate() {
                for alpha in 0..side {
                    values[(alpha * side + beta) * side + gamma] = row[alpha].re;
                }
            }
        }
        Self { bandwidth: plan.bandwidth, hand, values }
    }

    /// How many cells each axis has.
    pub fn side(&self) -> usize {
        2 * self.bandwidth
    }

    /// The place in [`Self::values`] of the cell with these steps along α, β and γ.
    pub fn cell(&self, alpha: usize, beta: usize, gamma: usize) -> usize {
        (alpha * self.side() + beta) * self.side() + gamma
    }

    /// Its lowest and its highest value, a little apart even if it is flat.
    pub fn limits(&self) -> [f32; 2] {
        let [low, high] =
            self.values.iter().fold([f32::INFINITY, f32::NEG_INFINITY], |[low, high], &v| [low.min(v), high.max(v)]);
        [low.min(high - 1e-4), high]
    }

    /// The angles of a cell.
    pub fn angles(&self, cell: usize) -> Zyz {
        cell_angles(self.bandwidth, cell)
    }

    /// The value at any rotation, interpolated between the eight cells round it.
    pub fn sample(&self, rotation: &Rotation) -> f32 {
        let (Zyz { alpha, beta, gamma }, side) = (Zyz::of(rotation), self.side());
        let steps = [alpha / 2.0, beta, gamma / 2.0].map(|angle| angle / PI * side as f64);
        let steps = [steps[0], (steps[1] - 0.5).clamp(0.0, side as f64 - 1.0), steps[2]];
        let corner = |corner: usize| {
            let [alpha, beta, gamma] = [0, 1, 2].map(|axis| (steps[axis] as usize + (corner >> axis & 1)) % side);
            let weights = [0, 1, 2]
                .map(|axis| if corner >> axis & 1 == 1 { steps[axis].fract() } else { 1.0 - steps[axis].fract() });
            weights.iter().product::<f64>() as f32 * self.values[self.cell(alpha, beta, gamma)]
        };
        (0..8).map(corner).sum()
    }

    /// The values on a cube of `side` cells round the ball of rotation vectors, x running fastest.
    pub fn in_ball(&self, side: usize) -> Vec<f32> {
        let along = |step: usize| PI * ((2 * (step % side) + 1) as f64 / side as f64 - 1.0);
        let vectors =
            (0..side.pow(3)).map(|cell| Vector3::new(along(cell), along(cell / side), along(cell / side / side)));
        // The cube's corners are never seen.
        vectors.map(|vector| if vector.norm() < 1.1 * PI { self.sample(&Rotation::new(vector)) } else { 0.0 }).collect()
    }

    /// The cells that no neighbour exceeds, highest first.
    pub fn local_maxima(&self) -> impl Iterator<Item = Peak> {
        // The highest value in each cell's 3 × 3 × 3 neighbourhood, one axis at a time.
        let side = self.side();
        let mut around = self.values.clone();
        for (stride, wraps) in [(1, true), (side, false), (side * side, true)] {
            let before = around.clone();
            for (after, before) in around.chunks_exact_mut(stride * side).zip(before.chunks_exact(stride * side)) {
                let raise = |to: &mut [f32], from: &[f32]| to.iter_mut().zip(from).for_each(|(a, b)| *a = a.max(*b));
                let last = stride * (side - 1);
                raise(&mut after[stride..], before);
                raise(after, &before[stride..]);
                if wraps {
                    raise(after, &before[last..]);
                    raise(&mut after[last..], before);
                }
            }
        }
        let mut cells: Vec<usize> = (0..around.len()).filter(|&cell| self.values[cell] >= around[cell]).collect();
        cells.sort_by(|&a, &b| self.values[b].total_cmp(&self.values[a]));
        cells.into_iter().map(|cell| Peak {
            height: self.values[cell],
            rotation: self.angles(cell).rotation(),
            hand: self.hand,
        })
    }
}
