//! The harmonic coefficients of a many-channel signal on the sphere.

use std::sync::Arc;

use nalgebra::{DMatrix, DMatrixView};

use super::{Hand, Rotation, wigner};
use crate::simd::dot;

/// The shape of one degree of a [`Spectrum`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// The degree `l`.
    pub degree: usize,
    /// How many channels it has.
    pub channels: usize,
    /// How many of the channels, the last ones, change sign under point reflection.
    pub flipped: usize,
}

impl Block {
    /// `2l + 1`.
    pub fn orders(self) -> usize {
        2 * self.degree + 1
    }

    /// How many coefficients it has.
    pub fn size(self) -> usize {
        self.orders() * self.channels
    }

    /// The same degree with only its first `channels`.
    pub fn first(self, channels: usize) -> Self {
        let channels = channels.min(self.channels);
        Self { channels, flipped: channels.saturating_sub(self.kept()), ..self }
    }

    /// How many of the channels, the first ones, a point reflection leaves alone.
    pub fn kept(self) -> usize {
        self.channels - self.flipped
    }
}

/// For each of some rising degrees, a real `(2l + 1) × channels` matrix, stored row by row.
#[derive(Clone, Debug, PartialEq)]
pub struct Spectrum {
    blocks: Arc<[Block]>,
    values: Vec<f32>,
}

impl Spectrum {
    /// A spectrum from its coefficients. Panics unless they fill the blocks exactly.
    pub fn new(blocks: impl Into<Arc<[Block]>>, values: Vec<f32>) -> Self {
        let blocks = blocks.into();
        assert_eq!(blocks.iter().map(|block| block.size()).sum::<usize>(), values.len());
        Self { blocks, values }
    }

    /// A spectrum from each degree's `channels × orders` matrix, as [`Self::matrices`] gives them.
    pub fn from_matrices(degrees: impl IntoIterator<Item = (Block, DMatrix<f32>)>) -> Self {
        let (mut blocks, mut values) = (Vec::new(), Vec::new());
        for (block, matrix) in degrees {
            blocks.push(block);
            values.extend_from_slice(matrix.as_slice());
        }
        Self::new(blocks, values)
    }

    /// The shape of each degree.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Every coefficient: by degree, then order, then channel.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// Each degree with its coefficients.
    pub fn degrees(&self) -> impl Iterator<Item = (Block, &[f32])> {
        let mut rest = self.values.as_slice();
        self.blocks.iter().map_while(move |&block| Some((block, rest.split_off(..block.size())?)))
    }

    /// Each degree with its coefficients as a `channels × orders` matrix.
    pub fn matrices(&self) -> impl Iterator<Item = (Block, DMatrixView<'_, f32>)> {
        self.degrees().map(|(block, values)| (block, DMatrixView::from_slice(values, block.channels, block.orders())))
    }

    /// The root of the signal's mean square.
    pub fn norm(&self) -> f32 {
        dot(&self.values, &self.values).sqrt()
    }

    /// The same signal with norm 1, so that correlations lie between -1 and 1. Zero stays zero.
    pub fn normalised(mut self) -> Self {
        let norm = self.norm().max(f32::MIN_POSITIVE);
        self.values.iter_mut().for_each(|value| *value /= norm);
        self
    }

    /// Only the degrees below `bandwidth`, and of each only the first `channels`.
    pub fn truncated(&self, bandwidth: usize, channels: usize) -> Self {
        Self::from_matrices(self.matrices().filter(|(block, _)| block.degree < bandwidth).map(|(block, matrix)| {
            let block = block.first(channels);
            (block, matrix.rows(0, block.channels).into_owned())
        }))
    }

    /// The same values, which a correlation will not try to reflect.
    pub fn one_handed(self) -> Self {
        Self { blocks: self.blocks.iter().map(|&block| Block { flipped: 0, ..block }).collect(), ..self }
    }

    /// The spectrum of the signal after it is reflected, if `hand` says so, and turned.
    pub fn turned(&self, rotation: &Rotation, hand: Hand) -> Self {
        Self::from_matrices(self.matrices().map(|(block, matrix)| {
            let mut turned = matrix * wigner(block.degree, rotation).transpose().cast::<f32>();
            turned.rows_mut(block.kept(), block.flipped).scale_mut(hand.sign() as f32);
            (block, turned)
        }))
    }

    /// The norm of each degree and channel. No rotation or reflection changes them.
    pub fn invariants(&self) -> Vec<f32> {
        self.matrices().flat_map(|(block, matrix)| (0..block.channels).map(move |c| matrix.row(c).norm())).collect()
    }
}

/// The hands that a correlation can tell apart in spectra of this shape.
pub(super) fn hands(blocks: &[Block]) -> &'static [Hand] {
    if blocks.iter().any(|block| block.flipped > 0) { &[Hand::Same, Hand::Mirrored] } else { &[Hand::Same] }
}
