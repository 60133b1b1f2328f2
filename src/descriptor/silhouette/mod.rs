//! The method of Makadia and Daniilidis, "Spherical correlation of visual representations for 3D model
//! retrieval" (2010): 35 Zernike and 10 contour magnitudes for each silhouette.
//!
//! The paper leaves the scaling of features open. Here each view is centred and scaled by itself,
//! magnitudes are replaced by their roots, and each channel loses its mean and part of its spread.

mod contour;
mod zernike;

use nalgebra::{DMatrix, DVector};
use rustfft::num_complex::Complex32;

pub use contour::Contour;
pub use zernike::{Disc, indices as zernike_indices};

use super::shape::Shape;
use super::whitening::{Whitening, read_matrices};
use crate::sphere::{Field, Grid, Parity, Rotation, SphericalTransform};
use crate::views::{Silhouette, SilhouetteRenderer};

pub(super) const ASSET: &[u8] = include_bytes!("../../../assets/silhouette.f32");

/// How many features are Zernike magnitudes. They come first.
pub const ZERNIKE: usize = zernike::COUNT;
/// How many features a view has.
pub const FEATURES: usize = ZERNIKE + contour::HARMONICS;
/// The side of a silhouette.
pub const PIXELS: usize = 256;
/// The contour channels' weight beside the Zernike channels', each group taken as a whole.
const CONTOUR_WEIGHT: f32 = 0.65;
/// The weights of degrees 0, 2, 4, and 6 and above. Unweighted, the lowest would decide alone.
const DEGREE_WEIGHTS: [f32; 4] = [0.55, 1.0, 1.4, 1.6];

/// What is measured in one silhouette.
#[derive(Clone, Debug)]
pub struct Features {
    /// The smallest disc about the centroid that holds the silhouette.
    pub disc: Disc,
    /// The outline, and its distance from the centroid.
    pub contour: Contour,
    /// The Zernike magnitudes, then the contour's Fourier magnitudes.
    pub magnitudes: [f32; FEATURES],
}

impl Features {
    /// Measures a silhouette. An empty one, such as a sheet seen edge-on, has no features.
    pub fn of(silhouette: &Silhouette) -> Option<Self> {
        let mut runs = Vec::new();
        silhouette.for_each_run(|row, columns| runs.push([row, columns.start, columns.end - 1]));
        let ends = || runs.iter().map(|run| run.map(|x| x as f64));
        let sum = |value: fn([f64; 3]) -> f64| ends().map(|run| (run[2] - run[1] + 1.0) * value(run)).sum::<f64>();
        let area = sum(|_| 1.0);
        let [x, y] = [sum(|[_, first, last]| (first + last) / 2.0) / area, sum(|[row, ..]| row) / area];
        let farthest =
            ends().map(|[row, first, last]| (row - y).powi(2) + (x - first).max(last - x).powi(2)).reduce(f64::max)?;
        let disc = Disc { centre: [x, y], radius: farthest.sqrt() + 0.5 };

        let contour = Contour::trace(silhouette, runs.iter().map(|&[row, first, _]| [first as i32, row as i32]), disc);
        // Divided by the picture's own norm, so that thin shapes are not all alike in being faint.
        let norm = (area / disc.radius.powi(2) + 0.01).sqrt() as f32;
        let (moments, harmonics) = (zernike::magnitudes(silhouette, disc), contour.magnitudes());
        let magnitudes =
            std::array::from_fn(|i| moments.get(i).map_or_else(|| harmonics[i - ZERNIKE], |moment| moment / norm));
        Some(Self { disc, contour, magnitudes })
    }
}

/// Draws one shape's silhouettes as the descriptor sees them.
pub struct Viewer<'a> {
    shape: &'a Shape,
    linear: nalgebra::Matrix3<f64>,
    renderer: SilhouetteRenderer,
}

impl<'a> Viewer<'a> {
    /// Prepares to draw a shape.
    pub fn new(shape: &'a Shape) -> Self {
        let stretch = shape.stretch(0.0);
        Self { shape, linear: stretch / shape.reach(&stretch), renderer: SilhouetteRenderer::new(shape.mesh(), PIXELS) }
    }

    /// The silhouette on the tangent plane of a frame.
    pub fn view(&mut self, frame: &Rotation) -> &Silhouette {
        self.renderer.render(&self.shape.view(&(frame.inverse().to_rotation_matrix() * self.linear)))
    }
}

// Opposite views are mirror images with the same magnitudes, so the odd degrees vanish.
pub(super) fn transform(grid: Grid) -> SphericalTransform {
    SphericalTransform::new(
        grid,
        vec![Field { spin: 0, parity: Parity::Even }; FEATURES],
        (0..grid.bandwidth).step_by(2),
    )
}

pub(super) fn samples(shape: &Shape, grid: Grid) -> Vec<Complex32> {
    let mut viewer = Viewer::new(shape);
    let view =
        |point| Features::of(viewer.view(&grid.frame(point))).map_or([0.0; FEATURES], |features| features.magnitudes);
    (0..grid.points()).flat_map(view).map(|magnitude| magnitude.sqrt().into()).collect()
}

pub(super) fn whitening(transform: &SphericalTransform) -> Whitening {
    let fitted = read_matrices(ASSET);
    let deviations: DVector<f32> = fitted[1].column(0).into();
    let mut scales = deviations.map(|deviation| 1.0 / (deviation + 0.05 * deviations.mean()).sqrt());
    let spread = scales.component_mul(&deviations);
    let balance = spread.rows_range(..ZERNIKE).norm() / spread.rows_range(ZERNIKE..).norm();
    scales.rows_range_mut(ZERNIKE..).scale_mut(CONTOUR_WEIGHT * balance);
    let maps = transform
        .channels()
        .map(|(block, _)| DMatrix::from_diagonal(&scales) * DEGREE_WEIGHTS[(block.degree / 2).min(3)]);
    Whitening::new(transform, fitted[0].column(0).into(), maps.collect())
}
