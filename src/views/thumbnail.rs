//! Shaded thumbnails, lit from the depth image so that winding cannot matter.

use image::{Rgba, RgbaImage};
use nalgebra::{Matrix3, Vector3};

use super::{DepthImage, DepthRenderer};
use crate::mesh::{Mesh, Transform};
use crate::sphere::Rotation;

/// The colour of the query, wherever it is drawn.
pub const QUERY_COLOUR: [u8; 3] = [244, 170, 84];
/// The colour of every other model.
pub const MATCH_COLOUR: [u8; 3] = [112, 178, 240];

/// The three-quarter view from which models are first shown, with z up.
pub fn showcase() -> Rotation {
    Rotation::from_axis_angle(&Vector3::x_axis(), -1.1) * Rotation::from_axis_angle(&Vector3::z_axis(), -0.6)
}

/// Draws a mesh turned by `view_from_file`, filling a square picture with a clear background.
pub fn thumbnail(mesh: &Mesh, view_from_file: &Matrix3<f64>, size: u32, colour: [u8; 3]) -> RgbaImage {
    let turn = view_from_file.to_homogeneous();
    let bounds = (Vector3::repeat(f64::INFINITY), Vector3::repeat(f64::NEG_INFINITY));
    let (low, high) = mesh.mapped(&turn).fold(bounds, |(low, high), p| (low.inf(&p.coords), high.sup(&p.coords)));
    let zoom = 1.86 / (high - low).xy().max().max(1e-3 * (high - low).z);
    let depth_zoom = zoom.min(1.86 / (high - low).z);
    let fit = Transform::new_translation(&(-(low + high) / 2.0))
        .append_nonuniform_scaling(&Vector3::new(zoom, -zoom, depth_zoom));

    let fine = 2 * size as usize;
    let mut renderer = DepthRenderer::new(mesh);
    let depth = renderer.render(&(fit * turn), fine);
    let per_pixel = (DepthImage::z(1.0) - DepthImage::z(0.0)) * (zoom / depth_zoom) as f32 * size as f32;
    let light = Vector3::new(-0.4_f32, -0.55, 0.73);
    let brightness = |column: usize, row: usize| {
        let at = |column: usize, row: usize| depth.row(row.min(fine - 1))[0][column.min(fine - 1)];
        let here = at(column, row);
        (here > 0.0).then(|| {
            // The gentler of the two slopes stays on this side of any cliff.
            let slope = |before: f32, after: f32| {
                per_pixel * if (here - before).abs() < (after - here).abs() { here - before } else { after - here }
            };
            let around = [
                at(column.saturating_sub(1), row),
                at(column + 1, row),
                at(column, row.saturating_sub(1)),
                at(column, row + 1),
            ];
            let normal = Vector3::new(-slope(around[0], around[1]), -slope(around[2], around[3]), 1.0).normalize();
            let cliff = (around[0] + around[1] - 2.0 * here).max(around[2] + around[3] - 2.0 * here) * per_pixel;
            (0.28 + 0.62 * normal.dot(&light).max(0.0) + 0.16 * normal.z) * if cliff > 5.0 { 0.55 } else { 1.0 }
        })
    };
    RgbaImage::from_fn(size, size, |x, y| {
        let samples = (0..4).filter_map(|i| brightness(2 * x as usize + i % 2, 2 * y as usize + i / 2));
        let (sum, count) = samples.fold((0.0, 0.0_f32), |(sum, count), sample| (sum + sample, count + 1.0));
        let [r, g, b] = colour.map(|channel| (f32::from(channel) * sum / count.max(1.0)) as u8);
        Rgba([r, g, b, (count * 63.75) as u8])
    })
}
