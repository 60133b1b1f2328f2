//! Front and back depth in one pass. Eight triangles are set up at once, and eight pixels filled.

use fearless_simd::{Level, dispatch, f32x8, i32x8, prelude::*};
use nalgebra::Vector3;

use super::{Points, pixels_from_mesh, project, set_bits};
use crate::mesh::{Mesh, Transform};

/// The step from the background to the far wall of the view's cube.
const PEDESTAL: f32 = 0.2;
/// Triangles reach this far past their sides, in barycentric units, so rounding opens no cracks.
const SLACK: f32 = 1e-5;

/// How near a surface comes to each side of the view: from 0.2 at the far wall to 1 at the near one,
/// and 0 where there is none.
#[derive(Clone, Debug)]
pub struct DepthImage {
    size: usize,
    /// For each row: the front, then the back, each with eight spare pixels.
    values: Vec<f32>,
}

impl DepthImage {
    /// One row as seen from the front and, in the same columns, from the back.
    #[inline]
    pub fn row(&self, row: usize) -> [&[f32]; 2] {
        let stride = self.size + 8;
        [&self.values[2 * row * stride..][..self.size], &self.values[(2 * row + 1) * stride..][..self.size]]
    }

    /// The view's z of a covered pixel of the front. For the back, it is the negative of this.
    #[inline]
    pub fn z(value: f32) -> f32 {
        (value - PEDESTAL) / (1.0 - PEDESTAL) * 2.0 - 1.0
    }

    /// Visits the surface point under each covered pixel, front and back, in the view's coordinates.
    pub fn for_each_point(&self, mut visit: impl FnMut(Vector3<f64>)) {
        let place = |pixel: usize| (pixel as f64 + 0.5) * 2.0 / self.size as f64 - 1.0;
        for row in 0..self.size {
            let [front, back] = self.row(row);
            for column in (0..self.size).filter(|&column| front[column] > 0.0) {
                visit(Vector3::new(place(column), place(row), Self::z(front[column]).into()));
                visit(Vector3::new(place(column), place(row), (-Self::z(back[column])).into()));
            }
        }
    }
}

/// Draws depth images of one mesh.
pub struct DepthRenderer {
    level: Level,
    /// For eight triangles: a corner, and the two sides from it.
    triangles: Vec<[Points; 3]>,
    image: DepthImage,
}

/// A function that is linear over the picture, for each of eight triangles.
#[derive(Clone, Copy)]
struct Planes {
    /// At the first pixel of the triangle's bounding box.
    start: [f32; 8],
    across: [f32; 8],
    down: [f32; 8],
}

impl Planes {
    #[inline(always)]
    fn new<S: Simd>(offset: [f32x8<S>; 2], across: f32x8<S>, down: f32x8<S>, at_corner: f32x8<S>) -> Self {
        let start = offset[0].mul_add(across, offset[1].mul_add(down, at_corner));
        Self { start: start.to_array(), across: across.to_array(), down: down.to_array() }
    }

    #[inline(always)]
    fn at<S: Simd>(&self, lane: usize, columns: f32x8<S>, row: f32) -> f32x8<S> {
        columns.mul_add(self.across[lane], self.start[lane] + row * self.down[lane])
    }
}

impl DepthRenderer {
    /// Prepares to draw a mesh.
    pub fn new(mesh: &Mesh) -> Self {
        // Triangles of like size take like branches, and then seldom follow one that they overlap.
        let mut order: Vec<(u32, u32)> = (mesh.corners().zip(0..))
            .map(|([a, b, c], index)| (((b - a).norm_squared().max((c - a).norm_squared()) as f32).to_bits(), index))
            .collect();
        order.sort_unstable_by_key(|(size, _)| *size);
        let mut triangles = vec![[Points::default(); 3]; order.len().div_ceil(8)];
        for (place, (_, index)) in order.into_iter().enumerate() {
            let [a, b, c] =
                mesh.triangles()[index as usize].map(|vertex| Vector3::from(mesh.vertices()[vertex as usize]));
            for (points, point) in triangles[place / 8].iter_mut().zip([a, b - a, c - a]) {
                points.set(place % 8, point.into());
            }
        }
        Self { level: Level::new(), triangles, image: DepthImage { size: 0, values: Vec::new() } }
    }

    /// Draws one view, of `size` pixels a side.
    pub fn render(&mut self, view_from_mesh: &Transform, size: usize) -> &DepthImage {
        self.image.size = size;
        self.image.values.clear();
        self.image.values.resize(2 * size * (size + 8), 0.0);
        let mut rows = pixels_from_mesh(view_from_mesh, size);
        rows[2] = rows[2].map(|value| value * (1.0 - PEDESTAL));
        rows[2][3] += PEDESTAL;
        dispatch!(self.level, simd => draw(simd, &self.triangles, rows, &mut self.image));
        &self.image
    }
}

#[inline(always)]
fn draw<S: Simd>(simd: S, triangles: &[[Points; 3]], rows: [[f32; 4]; 3], image: &mut DepthImage) {
    let stride = image.size + 8;
    let values = image.values.as_mut_slice();
    let (zero, last) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, image.size as f32 - 1.0));
    let lanes = f32x8::from_fn(simd, |lane| lane as f32);
    let linear = rows.map(|[x, y, z, _]| [x, y, z, 0.0]);
    for [corner, first, second] in triangles {
        let (corner, first, second) = (corner.load(simd), first.load(simd), second.load(simd));
        let (x, x1, x2) = (project(rows[0], corner), project(linear[0], first), project(linear[0], second));
        let (y, y1, y2) = (project(rows[1], corner), project(linear[1], first), project(linear[1], second));
        let left = (x + x1.min(x2).min(zero)).ceil().max(zero);
        let top = (y + y1.min(y2).min(zero)).ceil().max(zero);
        let width = (x + x1.max(x2).max(zero)).floor().min(last) - left;
        let height = (y + y1.max(y2).max(zero)).floor().min(last) - top;
        let area = x1 * y2 - x2 * y1;
        let visible = (width.min(height).simd_ge(zero) & area.abs().simd_gt(1e-6)).to_bitmask();
        if visible == 0 {
            continue;
        }

        let (inverse, offset) = (area.recip(), [left - x, top - y]);
        let u = Planes::new(offset, y2 * inverse, -x2 * inverse, zero + SLACK);
        let v = Planes::new(offset, -y1 * inverse, x1 * inverse, zero + SLACK);
        let z = [project(rows[2], corner), project(linear[2], first), project(linear[2], second)];
        let z = [z[0].to_array(), z[1].to_array(), z[2].to_array()];
        let origin = top.mul_add(2.0 * stride as f32, left).to_int::<i32x8<S>>().to_array();
        let (width, height) = (width.to_int::<i32x8<S>>().to_array(), height.to_int::<i32x8<S>>().to_array());

        for lane in set_bits(visible) {
            let lane = lane % 8;
            let mut strip = 0;
            while strip <= width[lane] {
                let (mut from, mut to) = (0, height[lane]);
                if width[lane] >= 8 && to >= 6 {
                    (from, to) = rows_crossed(&u, &v, lane, strip as f32, to);
                }
                let columns = lanes + strip as f32;
                let (mut u_row, mut v_row) = (u.at(lane, columns, from as f32), v.at(lane, columns, from as f32));
                let mut at = (origin[lane] + strip) as usize + from as usize * 2 * stride;
                for _ in from..to + 1 {
                    let inside = u_row.min(v_row).min((zero + (1.0 + 3.0 * SLACK)) - u_row - v_row).simd_ge(zero);
                    let front = u_row.mul_add(z[1][lane], v_row.mul_add(z[2][lane], z[0][lane]));
                    let pixels = &mut values[at..at + stride + 8];
                    raise(&mut pixels[..8], inside.select(front, zero));
                    raise(&mut pixels[stride..], inside.select((zero + (1.0 + PEDESTAL)) - front, zero));
                    (u_row, v_row, at) = (u_row + u.down[lane], v_row + v.down[lane], at + 2 * stride);
                }
                strip += 8;
            }
        }
    }
}

#[inline(always)]
fn raise<S: Simd>(pixels: &mut [f32], to: f32x8<S>) {
    to.max(f32x8::from_slice(to.simd, pixels)).store_slice(pixels);
}

/// The rows in which a triangle can reach a strip of eight columns. Spares long diagonal slivers,
/// which CAD files are full of, the cost of their whole bounding box.
#[inline(always)]
fn rows_crossed(u: &Planes, v: &Planes, lane: usize, strip: f32, last: i32) -> (i32, i32) {
    let [u, v] = [u, v].map(|planes| [planes.start[lane], planes.across[lane], planes.down[lane]]);
    let w = [1.0 + 3.0 * SLACK - u[0] - v[0], -u[1] - v[1], -u[2] - v[2]];
    let (mut from, mut to) = (0.0_f32, last as f32);
    for [start, across, down] in [u, v, w] {
        let best = start + strip * across + if across > 0.0 { 7.0 * across } else { 0.0 };
        let row = -best / down;
        from = if down > 0.0 && row > from { row } else { from };
        to = if down < 0.0 && row < to { row } else { to };
    }
    ((from + 0.999).min(last as f32 + 1.0) as i32, ((to + 1.001) as i32 - 1).clamp(-1, last))
}
