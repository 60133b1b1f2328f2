//! Orthographic pictures of a mesh, drawn on the CPU: silhouettes, depth and shaded thumbnails.
//!
//! A view is a [`Transform`](crate::mesh::Transform) from mesh coordinates into the cube from -1
//! to 1. Columns run along x, rows along y, and the viewer looks down from +z. A pixel is covered when
//! its centre is.

mod depth;
mod scalar_field;
mod silhouette;
mod thumbnail;

use nalgebra::Matrix3x4;

pub(crate) use depth::{DepthImage, DepthRenderer};
pub(crate) use scalar_field::render_scalar_field;
pub(crate) use silhouette::Silhouette;
pub use silhouette::SilhouetteRenderer;
pub use thumbnail::{MATCH_COLOUR, thumbnail};
pub(crate) use thumbnail::{QUERY_COLOUR, showcase};

use crate::mesh::Transform;

/// The rows of a view, scaled so that pixel centres lie at whole numbers and depth runs from 0 to 1.
fn pixels_from_mesh(view_from_mesh: &Transform, size: usize) -> [[f32; 4]; 3] {
    let half = size as f64 / 2.0;
    let pixels_from_view = Matrix3x4::new(half, 0.0, 0.0, half - 0.5, 0.0, half, 0.0, half - 0.5, 0.0, 0.0, 0.5, 0.5);
    (pixels_from_view * view_from_mesh).transpose().cast().into()
}

/// One row of a view applied to eight points.
#[inline(always)]
fn project<S: fearless_simd::Simd>(row: [f32; 4], [x, y, z]: [fearless_simd::f32x8<S>; 3]) -> fearless_simd::f32x8<S> {
    use fearless_simd::prelude::*;
    x.mul_add(row[0], y.mul_add(row[1], z.mul_add(row[2], row[3])))
}

/// Eight points, by axis.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Points([[f32; 8]; 3]);

impl Points {
    #[inline(always)]
    fn set(&mut self, lane: usize, point: [f32; 3]) {
        for axis in 0..3 {
            self.0[axis][lane] = point[axis];
        }
    }

    #[inline(always)]
    fn load<S: fearless_simd::Simd>(&self, simd: S) -> [fearless_simd::f32x8<S>; 3] {
        use fearless_simd::prelude::*;
        [self.0[0].simd_into(simd), self.0[1].simd_into(simd), self.0[2].simd_into(simd)]
    }
}

/// The lanes whose bits are set.
#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

#[cfg(test)]
mod tests;
