//! Real Wigner matrices, after Pinchon and Hoggan (2007): a tilt about y is a turn about z between
//! two fixed quarter turns, and a turn about z only mixes each cosine with its sine.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use std::sync::OnceLock;

use nalgebra::DMatrix;

use super::{Rotation, Zyz};

/// The highest degree that any function here accepts.
pub const MAX_DEGREE: usize = 63;

/// The non-zero entries of a matrix, as (index in column-major order, value).
pub(super) type Sparse = Vec<(usize, f64)>;

/// What one degree needs, whatever the rotation.
pub(super) struct Representation {
    /// The matrix of a quarter turn that takes z to y. Three in four of its entries are zero.
    quarter: Vec<(usize, usize, f64)>,
    /// The derivatives of `D(exp ω)` at the identity.
    pub first: [Sparse; 3],
    /// Its second derivatives.
    pub second: [[Sparse; 3]; 3],
}

impl Representation {
    pub fn of(degree: usize) -> &'static Self {
        static ALL: [OnceLock<Representation>; MAX_DEGREE + 1] = [const { OnceLock::new() }; MAX_DEGREE + 1];
        ALL[degree].get_or_init(|| Self::new(degree))
    }

    fn new(degree: usize) -> Self {
        let l = degree as i64;
        let size = 2 * degree + 1;
        let ladder = |m: i64, n: i64| match m - n {
            1 => -0.5 * (((l - n) * (l + n + 1)) as f64).sqrt(),
            -1 => 0.5 * (((l + n) * (l - n + 1)) as f64).sqrt(),
            _ => 0.0,
        };
        let weight = |m: i64| if m == 0 { FRAC_1_SQRT_2 } else { 1.0 };
        let y = DMatrix::from_fn(size, size, |row, column| {
            let (m, n) = (row as i64 - l, column as i64 - l);
            let opposite = if n % 2 == 0 { 1.0 } else { -1.0 } * ladder(m.abs(), -n.abs());
            match (m < 0, n < 0) {
                (false, false) => (ladder(m, n) + opposite) * weight(m) * weight(n),
                (true, true) => ladder(-m, -n) - opposite,
                _ => 0.0,
            }
        });
        let z =
            DMatrix::from_fn(
                size,
                size,
                |row, column| {
                    if row + column == 2 * degree { column as f64 - degree as f64 } else { 0.0 }
                },
            );
        let generators = [&y * &z - &z * &y, y, z];
        let sparse =
            |matrix: &DMatrix<f64>| matrix.iter().copied().enumerate().filter(|(_, v)| v.abs() > 1e-12).collect();
        let quarter: Sparse = sparse(&(&generators[0] * -FRAC_PI_2).exp());
        Self {
            quarter: quarter.into_iter().map(|(at, value)| (at % size, at / size, value)).collect(),
            first: generators.each_ref().map(sparse),
            second: generators.each_ref().map(|a| generators.each_ref().map(|b| sparse(&((a * b + b * a) / 2.0)))),
        }
    }

    /// Multiplies `matrix` on the left by the transpose of the rotation's Wigner matrix.
    pub fn undo(&self, angles: Zyz, matrix: &mut DMatrix<f64>, scratch: &mut DMatrix<f64>) {
        turn_about_z(matrix, -angles.alpha);
        self.quarter_turn::<true>(matrix, scratch);
        turn_about_z(scratch, -angles.beta);
        self.quarter_turn::<false>(scratch, matrix);
        turn_about_z(matrix, -angles.gamma);
    }

    fn quarter_turn<const BACK: bool>(&self, from: &DMatrix<f64>, to: &mut DMatrix<f64>) {
        let size = from.nrows();
        to.fill(0.0);
        for (from, to) in from.as_slice().chunks_exact(size).zip(to.as_mut_slice().chunks_exact_mut(size)) {
            for &(row, column, value) in &self.quarter {
                let (row, column) = if BACK { (column, row) } else { (row, column) };
                to[row] += value * from[column];
            }
        }
    }
}

/// Multiplies `matrix` on the left by the Wigner matrix of a turn about z.
pub(super) fn turn_about_z(matrix: &mut DMatrix<f64>, angle: f64) {
    let size = matrix.nrows();
    let degree = size / 2;
    if degree == 0 {
        return;
    }
    let step = angle.sin_cos();
    let (mut sin, mut cos) = (0.0, 1.0);
    for m in 1..=degree {
        (sin, cos) = (sin * step.1 + cos * step.0, cos * step.1 - sin * step.0);
        for column in matrix.as_mut_slice().chunks_exact_mut(size) {
            let (c, s) = (column[degree + m], column[degree - m]);
            column[degree + m] = cos * c - sin * s;
            column[degree - m] = sin * c + cos * s;
        }
    }
}

/// The real Wigner matrix of one degree.
pub fn wigner(degree: usize, rotation: &Rotation) -> DMatrix<f64> {
    let mut matrix = DMatrix::identity(2 * degree + 1, 2 * degree + 1);
    let mut scratch = matrix.clone();
    Representation::of(degree).undo(Zyz::of(&rotation.inverse()), &mut matrix, &mut scratch);
    matrix
}
