//! The default descriptor: gradient-orientation moments of front and back depth, transformed as
//! spin-weighted fields, which keeps each view's orientation where magnitudes would lose it.
//!
//! Each shape is seen twice: nearly as it is, and with its anisotropy taken away. A view's features are,
//! for each of those *variants*, the moments of front plus back and then those of front less back.

mod moments;

use std::sync::LazyLock;

use nalgebra::Matrix3;
use rustfft::num_complex::Complex32;

use moments::{Images, MomentBasis};
pub use moments::{Moment, PIXELS, pixels};

use super::shape::Shape;
use super::whitening::{Whitening, read_matrices};
use crate::sphere::{Field, Grid, Parity, Rotation, SphericalTransform};
use crate::views::{DepthImage, DepthRenderer};

pub(super) const ASSET: &[u8] = include_bytes!("../../../assets/oriented.f32");

/// The bandwidth of the grid of views, unless another is asked for.
pub(super) const BANDWIDTH: usize = 7;
/// How many degrees are kept, from 0.
pub(super) const DEGREES: usize = 6;
/// How many whitened channels each degree keeps. With the key they fill 2 KB.
pub(super) const CHANNELS: [usize; DEGREES] = [64, 56, 56, 56, 48, 44];
pub(super) const DEGREE_WEIGHTS: [f64; DEGREES] = [0.7, 1.0, 1.0, 1.1, 1.1, 1.1];
/// The side of the rendered images.
pub const RENDERED: usize = 2 * PIXELS;
/// Each variant's name and its power of [`Shape::stretch`].
pub const VARIANTS: [(&str, f64); 2] = [("plain", 0.1), ("rounded", 0.55)];
/// The visible surface's root mean square radius in the picture, whose sides are at 1. Framing by this
/// and not by the farthest point lets thin extremities leave the picture rather than shrink the body.
const FRAMING: f64 = 0.6;

static BASIS: LazyLock<MomentBasis> = LazyLock::new(|| MomentBasis::new(DEGREES - 1));

/// What one of a view's features is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature {
    /// Its place in [`VARIANTS`].
    pub variant: usize,
    /// Even for front plus back, odd for front less back.
    pub parity: Parity,
    /// The moment.
    pub moment: Moment,
}

impl Feature {
    /// The feature at a place among a view's.
    pub fn at(field: usize) -> Self {
        let (group, moment) = (field / BASIS.moments.len(), BASIS.moments[field % BASIS.moments.len()]);
        Self { variant: group / 2, parity: [Parity::Even, Parity::Odd][group % 2], moment }
    }

    /// Its weight before whitening, which decides what the weakest channels are spent on.
    pub(super) fn weight(self) -> f64 {
        let of_parity = if self.parity == Parity::Even { 1.0 } else { 0.8 };
        of_parity * if self.moment.spin() > 0 { std::f64::consts::SQRT_2 } else { 1.0 }
    }
}

/// Draws one shape's depth images as the descriptor sees them.
pub struct Viewer<'a> {
    shape: &'a Shape,
    framed: [Matrix3<f64>; 2],
    renderer: DepthRenderer,
}

impl<'a> Viewer<'a> {
    /// Prepares to draw a shape.
    pub fn new(shape: &'a Shape) -> Self {
        let framed = VARIANTS.map(|(_, power)| {
            let stretch = shape.stretch(power);
            stretch * FRAMING / (stretch * shape.covariance() * stretch.transpose()).trace().sqrt()
        });
        Self { shape, framed, renderer: DepthRenderer::new(shape.mesh()) }
    }

    /// The depth of one variant on the tangent plane of a frame.
    pub fn view(&mut self, frame: &Rotation, variant: usize) -> &DepthImage {
        self.renderer.render(&self.shape.view(&(frame.inverse().to_rotation_matrix() * self.framed[variant])), RENDERED)
    }
}

pub(super) fn transform(grid: Grid) -> SphericalTransform {
    let fields = (0..4 * BASIS.moments.len())
        .map(Feature::at)
        .map(|feature| Field { spin: feature.moment.spin(), parity: feature.parity });
    SphericalTransform::new(grid, fields.collect(), 0..DEGREES)
}

pub(super) fn samples(shape: &Shape, grid: Grid) -> Vec<Complex32> {
    let (mut viewer, mut images, count) = (Viewer::new(shape), Images::new(), BASIS.moments.len());
    let (mut samples, mut lane) = (Vec::with_capacity(4 * count * grid.points()), 0);
    for view in 0..2 * grid.points() {
        images.set(lane, viewer.view(&grid.frame(view / 2), view % 2));
        lane += 2;
        if lane == Images::CAPACITY || view + 1 == 2 * grid.points() {
            BASIS.measure(&mut images, std::mem::take(&mut lane), &mut samples);
        }
    }
    for view in samples.chunks_exact_mut(2 * count) {
        // By the root of each image's norm, so that busy views count for more, but not for all.
        let gain = |moments: &[Complex32]| (moments.iter().map(Complex32::norm_sqr).sum::<f32>() + 1e-12).powf(-0.25);
        let (front, back) = view.split_at_mut(count);
        let gains = (gain(front), gain(back));
        for (front, back) in front.iter_mut().zip(back) {
            (*front, *back) = (*front * gains.0 + *back * gains.1, *front * gains.0 - *back * gains.1);
        }
    }
    samples
}

pub(super) fn whitening(transform: &SphericalTransform) -> Whitening {
    let mut maps = read_matrices(ASSET);
    Whitening::new(transform, maps.remove(0).column(0).into(), maps)
}
