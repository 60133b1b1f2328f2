//! Zernike moments of a silhouette, from its geometric moments (Teague, 1980).

use std::sync::LazyLock;

use rustfft::num_complex::Complex64;

use crate::views::Silhouette;

/// The highest order of the polynomials.
const ORDER: usize = 10;
/// How many magnitudes describe a silhouette.
pub const COUNT: usize = 35;

/// A number for each `x^p y^q`, by `q`, then `p`.
type Monomials<T> = [[T; ORDER + 1]; ORDER + 1];

/// The order `n` and repetition `m` of each magnitude.
pub fn indices() -> impl Iterator<Item = (usize, usize)> {
    (1..=ORDER).flat_map(|n| (n % 2..=n).step_by(2).map(move |m| (n, m)))
}

fn binomial(n: usize, k: usize) -> f64 {
    (0..k).map(|i| (n - i) as f64 / (i + 1) as f64).product()
}

/// Each polynomial's terms, as `(p, q, factor)`, for polynomials that are orthonormal on the disc.
static POLYNOMIALS: LazyLock<Vec<Vec<(usize, usize, Complex64)>>> = LazyLock::new(|| {
    let polynomial = |(n, m): (usize, usize)| {
        let mut factors = Monomials::<Complex64>::default();
        for s in 0..=(n - m) / 2 {
            // The radial term (x² + y²)^k (x - iy)^m, multiplied out.
            let k = (n - m) / 2 - s;
            let radial = (-1.0_f64).powi(s as i32) * binomial(n - s, s) * binomial(n - 2 * s, k);
            for (a, b) in (0..=k).flat_map(|a| (0..=m).map(move |b| (a, b))) {
                factors[2 * a + b][2 * (k - a) + m - b] +=
                    (-Complex64::I).powi(b as i32) * radial * binomial(k, a) * binomial(m, b);
            }
        }
        let scale = ((n + 1) as f64 / std::f64::consts::PI).sqrt();
        let terms = (0..=ORDER).flat_map(|q| (0..=ORDER).map(move |p| (p, q, factors[q][p] * scale)));
        terms.filter(|term| term.2 != Complex64::ZERO).collect()
    };
    indices().map(polynomial).collect()
});

/// A disc in the picture, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Disc {
    /// Its centre's column and row.
    pub centre: [f64; 2],
    /// Its radius.
    pub radius: f64,
}

/// The magnitudes of the silhouette's Zernike moments over a disc that holds it.
pub fn magnitudes(silhouette: &Silhouette, disc: Disc) -> [f32; COUNT] {
    let powers = |x: f64| {
        let mut power = 1.0;
        [(); ORDER + 1].map(|()| {
            power *= x;
            power
        })
    };
    // Each run is a rectangle, whose integrals are differences of powers at its sides.
    let sides = |axis: usize| -> Vec<[f64; ORDER + 1]> {
        (0..=silhouette.size()).map(|i| powers((i as f64 - 0.5 - disc.centre[axis]) / disc.radius)).collect()
    };
    let (columns, rows) = (sides(0), sides(1));
    let mut across = vec![[0.0; ORDER + 1]; silhouette.size()];
    silhouette.for_each_run(|row, run| {
        for p in 0..=ORDER {
            across[row][p] += columns[run.end][p] - columns[run.start][p];
        }
    });
    let mut moments = Monomials::<f64>::default();
    for (across, [top, bottom]) in across.iter().zip(rows.array_windows()).filter(|(across, _)| across[0] > 0.0) {
        for q in 0..=ORDER {
            for p in 0..=ORDER {
                moments[q][p] += across[p] * (bottom[q] - top[q]);
            }
        }
    }
    std::array::from_fn(|index| {
        let terms =
            POLYNOMIALS[index].iter().map(|&(p, q, factor)| factor * (moments[q][p] / ((p + 1) * (q + 1)) as f64));
        terms.sum::<Complex64>().norm() as f32
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::Transform;
    use crate::samples::{Family, Sample};
    use crate::views::SilhouetteRenderer;

    #[test]
    fn magnitudes_agree_with_a_sum_over_pixels() {
        let mesh = Sample::new(Family::Teapot, 1).mesh;
        let view = Transform::new_rotation([1.3, 0.2, 0.1].into()).append_scaling(0.3 / mesh.moments().radius());
        let silhouette = SilhouetteRenderer::new(&mesh, 256).render(&view).clone();
        let disc = Disc { centre: [120.0, 131.5], radius: 140.0 };
        let factorial = |n: usize| (1..=n).product::<usize>() as f64;
        for ((n, m), fast) in indices().zip(magnitudes(&silhouette, disc)) {
            let mut sum = Complex64::ZERO;
            for (column, row) in (0..256 * 256).map(|i| (i % 256, i / 256)).filter(|&(x, y)| silhouette.covers(x, y)) {
                let z =
                    Complex64::new(f64::from(column) - disc.centre[0], f64::from(row) - disc.centre[1]) / disc.radius;
                let term = |s: usize| {
                    (-1.0_f64).powi(s as i32) * factorial(n - s) * z.norm().powi((n - 2 * s) as i32)
                        / (factorial(s) * factorial((n + m) / 2 - s) * factorial((n - m) / 2 - s))
                };
                sum += Complex64::from_polar((0..=(n - m) / 2).map(term).sum(), -(m as f64) * z.arg());
            }
            let naive = sum.norm() / disc.radius.powi(2) * ((n + 1) as f64 / std::f64::consts::PI).sqrt();
            assert!((naive - f64::from(fast)).abs() < 3e-4, "({n}, {m}): {naive} and {fast}");
        }
        assert_eq!(indices().count(), COUNT);
    }
}
