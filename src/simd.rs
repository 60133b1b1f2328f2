//! The SIMD building blocks that the kernels share.
//!
//! Kernels put sixteen independent problems (models, images) in the lanes of one vector, so they
//! read like scalar code and need no shuffles.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x16, prelude::*};

/// How many problems a kernel works on at once.
pub const LANES: usize = 16;

/// One number of each of [`LANES`] problems, on a cache line of its own.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: f32x16<S>) {
        value.store_array(&mut self.0);
    }
}

/// `J` weighted sums of the same values: the matrix product's inner kernel.
#[inline(always)]
pub fn weighted_sums<S: Simd, const J: usize>(simd: S, values: &[Lanes], weights: &[[f32; J]]) -> [f32x16<S>; J] {
    let mut sums = [f32x16::splat(simd, 0.0); J];
    for (value, weights) in values.iter().zip(weights) {
        let value = value.load(simd);
        for j in 0..J {
            sums[j] = value.mul_add(weights[j], sums[j]);
        }
    }
    sums
}

/// The dot product, summed in whatever order vectorises.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum.algebraic_add(a.algebraic_mul(*b)))
}
