//! The fixed linear map from raw channels to those that are compared, and the asset files that hold it.
//!
//! An asset is a list of matrices, all in little-endian `f32`: each one's numbers of rows and of
//! columns, then its entries by column.

use nalgebra::{DMatrix, DVector};

use crate::sphere::{Block, Spectrum, SphericalTransform};

/// The matrices in an asset.
pub fn read_matrices(asset: &[u8]) -> Vec<DMatrix<f32>> {
    let mut numbers = asset.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    let matrix = || {
        let (rows, columns) = (numbers.next()? as usize, numbers.next()? as usize);
        Some(DMatrix::from_iterator(rows, columns, numbers.by_ref().take(rows * columns)))
    };
    std::iter::from_fn(matrix).collect()
}

/// An asset of these matrices.
pub fn write_matrices(matrices: &[DMatrix<f32>]) -> Vec<u8> {
    let numbers = |matrix: &DMatrix<f32>| [&[matrix.nrows() as f32, matrix.ncols() as f32], matrix.as_slice()].concat();
    matrices.iter().flat_map(numbers).flat_map(f32::to_le_bytes).collect()
}

/// Takes the mean from degree 0, then mixes each degree's channels. It never mixes channels that a
/// reflection flips with those that it keeps, so the other hand stays a matter of signs.
pub struct Whitening {
    pub mean: DVector<f32>,
    /// Per degree: whitened by raw channels.
    maps: Vec<DMatrix<f32>>,
    raw_blocks: Vec<Block>,
    pub blocks: Vec<Block>,
}

impl Whitening {
    pub fn new(transform: &SphericalTransform, mean: DVector<f32>, maps: Vec<DMatrix<f32>>) -> Self {
        let raw_blocks: Vec<Block> = transform.channels().map(|(block, _)| block).collect();
        let whitened = |(raw, map): (&Block, &DMatrix<f32>)| Block {
            degree: raw.degree,
            channels: map.nrows(),
            flipped: map.row_iter().filter(|row| row.iter().take(raw.kept()).all(|&weight| weight == 0.0)).count(),
        };
        Self { blocks: raw_blocks.iter().zip(&maps).map(whitened).collect(), mean, maps, raw_blocks }
    }

    pub fn apply(&self, raw: &Spectrum) -> Spectrum {
        Spectrum::from_matrices(raw.matrices().zip(&self.maps).zip(&self.blocks).map(|(((_, raw), map), &block)| {
            let mut raw = raw.into_owned();
            if block.degree == 0 {
                raw -= &self.mean;
            }
            (block, map * raw)
        }))
    }

    pub fn adjoint(&self, whitened: &Spectrum) -> Spectrum {
        let degrees = whitened.matrices().zip(&self.maps).zip(&self.raw_blocks);
        Spectrum::from_matrices(
            degrees.map(|(((block, values), map), &raw)| (raw, map.rows(0, block.channels).tr_mul(&values))),
        )
    }
}
