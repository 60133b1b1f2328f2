//! A short signature of a spectrum that no rotation or reflection changes: a search's first stage.
//!
//! Turning multiplies a degree's matrix `A` by an orthogonal one, which leaves `(AᵀA)^½` alone. Unlike
//! the channels' norms, this also keeps how the channels lie to each other.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use nalgebra::{DMatrix, DVector};

use super::whitening::read_matrices;
use crate::sphere::Spectrum;

pub(super) const ASSET: &[u8] = include_bytes!("../../assets/oriented-key.f32");

/// How many of the strongest channels count, of those that a reflection keeps and that it flips.
const STRONGEST: [usize; 2] = [16, 6];

/// The leading principal components of a spectrum's invariants.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Key {
    values: [i8; Key::COMPONENTS],
    /// One over the norm of `values`, as a little-endian `f32`.
    scale: [u8; 4],
}

/// The step that fits some values into signed bytes.
pub(super) fn step(values: &[f32]) -> f32 {
    values.iter().fold(1e-30_f32, |most, value| most.max(value.abs())) / 127.0
}

/// The invariants, before they are cut down.
pub(super) fn invariants(spectrum: &Spectrum) -> DVector<f32> {
    let mut values = Vec::new();
    for (block, matrix) in spectrum.matrices() {
        if block.degree == 0 {
            values.extend(matrix.iter().take(block.kept()));
            continue;
        }
        let (kept, flipped) = (STRONGEST[0].min(block.kept()), STRONGEST[1].min(block.flipped));
        let strongest = matrix.select_rows(&Vec::from_iter((0..kept).chain(block.kept()..block.kept() + flipped)));
        // With few orders and many channels, the root is cheaper from the other Gram matrix.
        let mut gram = strongest.tr_mul(&strongest).symmetric_eigen();
        let floor = 1e-5 * gram.eigenvalues.amax() + 1e-20;
        gram.eigenvalues.apply(|value| *value = 1.0 / (value.abs() + floor).sqrt());
        let root = &strongest * gram.recompose() * strongest.transpose();
        // Entries between a kept and a flipped channel change sign with the hand.
        for row in 0..kept + flipped {
            let first = if row < kept { 0 } else { kept };
            values.extend((first..row).map(|column| root[(row, column)] * std::f32::consts::SQRT_2));
            values.push(root[(row, row)]);
        }
    }
    values.into()
}

impl Key {
    pub(super) const COMPONENTS: usize = 188;

    pub(super) fn of(spectrum: &Spectrum) -> Self {
        static FITTED: LazyLock<Vec<DMatrix<f32>>> = LazyLock::new(|| read_matrices(ASSET));
        let components = &FITTED[1] * (invariants(spectrum) - &FITTED[0]);
        let step = step(components.as_slice());
        let values: [i8; Self::COMPONENTS] = std::array::from_fn(|i| (components[i] / step).round() as i8);
        let norm = values.iter().map(|&value| f32::from(value).powi(2)).sum::<f32>().sqrt();
        Self { values, scale: (1.0 / norm.max(1.0)).to_le_bytes() }
    }

    /// The cosine between two keys: 1 for copies.
    #[inline(always)]
    pub fn cosine(&self, other: &Self) -> f32 {
        // Over the whole key, so that the loop is whole vectors; the scale's bytes are then taken out.
        let product =
            |a: &[u8], b: &[u8]| a.iter().zip(b).map(|(&a, &b)| i32::from(a as i8) * i32::from(b as i8)).sum::<i32>();
        let sum = product(bytemuck::bytes_of(self), bytemuck::bytes_of(other)) - product(&self.scale, &other.scale);
        sum as f32 * f32::from_le_bytes(self.scale) * f32::from_le_bytes(other.scale)
    }
}
