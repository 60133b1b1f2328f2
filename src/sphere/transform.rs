//! The spin-weighted spherical transform on the half grid, and its inverse.

use nalgebra::DMatrix;
use rustfft::num_complex::Complex32;

use super::wigner::turn_about_z;
use super::{Block, Grid, Spectrum, wigner};

/// How a field's value at the opposite point follows from its value here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parity {
    /// In the frame `F Ry(π)` it is `(-1)^spin` times the conjugate of its value in `F`.
    Even,
    /// It is the negative of that. Any field is the sum of an even and an odd one.
    Odd,
}

/// One complex function of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// Turning the frame by ψ about its z axis multiplies the value by `exp(i spin ψ)`.
    pub spin: usize,
    /// What it is on the lower half of the grid.
    pub parity: Parity,
}

impl Field {
    /// Its value in the grid's frame at the opposite point, from its value here.
    pub fn opposite(self, value: Complex32) -> Complex32 {
        if self.parity == Parity::Odd { -value.conj() } else { value.conj() }
    }

    /// Whether the point reflection of a signal changes the sign of this field.
    pub fn flips(self) -> bool {
        (self.spin % 2 == 1) != (self.parity == Parity::Odd)
    }
}

/// The transform of a fixed list of fields to a fixed list of degrees.
///
/// A field is a channel of each degree that is at least its spin. Samples are laid out by point,
/// then by field.
pub struct SphericalTransform {
    grid: Grid,
    fields: Vec<Field>,
    degrees: Vec<Degree>,
}

struct Degree {
    block: Block,
    /// The field behind each channel.
    sources: Vec<usize>,
    /// Per spin, the harmonics' real and imaginary parts, as `points × orders` matrices.
    harmonics: Vec<[DMatrix<f32>; 2]>,
}

impl SphericalTransform {
    /// Plans the transform. `degrees` must rise.
    pub fn new(grid: Grid, fields: Vec<Field>, degrees: impl IntoIterator<Item = usize>) -> Self {
        let degrees = degrees.into_iter().map(|degree| Degree::new(grid, &fields, degree)).collect();
        Self { grid, fields, degrees }
    }

    /// The grid that the samples lie on.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The fields sampled at each point.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// Each degree's shape, with the field behind each of its channels.
    pub fn channels(&self) -> impl Iterator<Item = (Block, &[usize])> {
        self.degrees.iter().map(|degree| (degree.block, degree.sources.as_slice()))
    }

    /// From samples to coefficients.
    pub fn forward(&self, samples: &[Complex32]) -> Spectrum {
        let (points, fields) = (self.grid.points(), self.fields.len());
        assert_eq!(samples.len(), points * fields);
        let weights: Vec<f32> = (0..points).map(|point| self.grid.weight(point) as f32).collect();
        let real = DMatrix::from_fn(points, fields, |p, f| samples[p * fields + f].re * weights[p]);
        let imaginary = DMatrix::from_fn(points, fields, |p, f| samples[p * fields + f].im * weights[p]);
        Spectrum::from_matrices(self.degrees.iter().map(|degree| {
            let matrix = DMatrix::from_fn(degree.block.channels, degree.block.orders(), |channel, order| {
                let source = degree.sources[channel];
                let [a, b] = degree.basis(self.fields[source]);
                a.0 * a.1.column(order).dot(&real.column(source))
                    + b.0 * b.1.column(order).dot(&imaginary.column(source))
            });
            (degree.block, matrix)
        }))
    }

    /// From coefficients to samples. The spectrum may lack the highest degrees.
    ///
    /// This is also the adjoint of [`Self::forward`] under the grid's weights.
    pub fn inverse(&self, spectrum: &Spectrum) -> Vec<Complex32> {
        let fields = self.fields.len();
        let mut samples = vec![Complex32::ZERO; self.grid.points() * fields];
        for (degree, (block, matrix)) in self.degrees.iter().zip(spectrum.matrices()) {
            assert_eq!(degree.block, block);
            for (channel, &source) in degree.sources.iter().enumerate() {
                let coefficients = matrix.row(channel).transpose();
                let [real, imaginary] =
                    degree.basis(self.fields[source]).map(|(sign, part)| part * &coefficients * sign);
                for (point, sample) in samples[source..].iter_mut().step_by(fields).enumerate() {
                    *sample += Complex32::new(real[point], imaginary[point]);
                }
            }
        }
        samples
    }
}

impl Degree {
    fn new(grid: Grid, fields: &[Field], degree: usize) -> Self {
        let mut sources: Vec<usize> = (0..fields.len()).filter(|&f| fields[f].spin <= degree).collect();
        sources.sort_by_key(|&f| fields[f].flips());
        let flipped = sources.iter().filter(|&&f| fields[f].flips()).count();
        let block = Block { degree, channels: sources.len(), flipped };

        // The harmonics of spin s are the columns ±s of the frame's Wigner matrix.
        let highest = sources.iter().map(|&f| fields[f].spin).max().unwrap_or(0);
        let blank = DMatrix::zeros(grid.points(), block.orders());
        let mut harmonics = vec![[blank.clone(), blank]; highest + 1];
        for ring in 0..grid.bandwidth {
            let first = ring * 2 * grid.bandwidth;
            let mut columns =
                wigner(degree, &grid.frame(first)).columns(degree - highest, 2 * highest + 1).into_owned();
            for point in first..first + 2 * grid.bandwidth {
                for (spin, [real, imaginary]) in harmonics.iter_mut().enumerate() {
                    let scale = (block.orders() as f64 / if spin == 0 { 1.0 } else { 2.0 }).sqrt();
                    real.set_row(point, &(columns.column(highest + spin) * scale).transpose().cast());
                    if spin > 0 {
                        imaginary.set_row(point, &(columns.column(highest - spin) * scale).transpose().cast());
                    }
                }
                turn_about_z(&mut columns, grid.step());
            }
        }
        Self { block, sources, harmonics }
    }

    /// What a field's real and imaginary parts are multiplied by, each with a sign. The lower half
    /// of the grid cancels one part of the complex product and doubles the other.
    fn basis(&self, field: Field) -> [(f32, &DMatrix<f32>); 2] {
        let [real, imaginary] = &self.harmonics[field.spin];
        if (self.block.degree % 2 == 1) == field.flips() {
            [(1.0, real), (-1.0, imaginary)]
        } else {
            [(1.0, imaginary), (1.0, real)]
        }
    }
}
