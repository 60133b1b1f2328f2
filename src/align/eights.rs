//! Eight points, triangles or boxes, side by side in the lanes of a vector.

use std::ops::Sub;

use fearless_simd::{f32x8, mask32x8, prelude::*};
use nalgebra::{Matrix3, Vector3};

pub const EIGHT: usize = 8;

pub type Corners = [Vector3<f32>; 3];
/// Eight points in memory, axis by axis.
type Stored = [[f32; EIGHT]; 3];

#[derive(Clone, Copy)]
pub struct Points<S: Simd>([f32x8<S>; 3]);

impl<S: Simd> Sub for Points<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl<S: Simd> Points<S> {
    #[inline(always)]
    pub fn splat(simd: S, point: Vector3<f32>) -> Self {
        Self([f32x8::splat(simd, point.x), f32x8::splat(simd, point.y), f32x8::splat(simd, point.z)])
    }

    #[inline(always)]
    fn load(simd: S, [x, y, z]: &Stored) -> Self {
        Self([f32x8::load_array_ref(simd, x), f32x8::load_array_ref(simd, y), f32x8::load_array_ref(simd, z)])
    }

    #[inline(always)]
    pub fn lane(self, lane: usize) -> Vector3<f32> {
        Vector3::new(self.0[0][lane], self.0[1][lane], self.0[2][lane])
    }

    #[inline(always)]
    pub fn dot(self, Self([x, y, z]): Self) -> f32x8<S> {
        self.0[0].mul_add(x, self.0[1].mul_add(y, self.0[2] * z))
    }

    #[inline(always)]
    fn cross(self, Self([x, y, z]): Self) -> Self {
        let [u, v, w] = self.0;
        Self([v * z - w * y, w * x - u * z, u * y - v * x])
    }

    #[inline(always)]
    fn times(self, factor: f32x8<S>) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }

    #[inline(always)]
    fn or(self, keep: mask32x8<S>, Self([x, y, z]): Self) -> Self {
        Self([keep.select(self.0[0], x), keep.select(self.0[1], y), keep.select(self.0[2], z)])
    }

    #[inline(always)]
    fn or_shorter(self, other: Self) -> Self {
        self.or(self.dot(self).simd_lt(other.dot(other)), other)
    }

    /// What is left of these after going as far as helps along a side that starts at the origin.
    #[inline(always)]
    fn off(self, side: Self) -> Self {
        self - side.times((self.dot(side) / (side.dot(side) + 1e-30)).max(0.0).min(1.0))
    }
}

/// Eight triangles.
#[repr(align(32))]
pub struct Leaf([Stored; 3]);

impl Leaf {
    /// Each starts with its shortest side, since two long sides of a sliver give a poor normal.
    pub fn new(triangles: [Corners; EIGHT]) -> Self {
        use std::array::from_fn;
        let triangles = triangles.map(|[a, b, c]| {
            let [ab, bc, ca] = [b - a, c - b, a - c].map(|side| side.norm_squared());
            if ab <= bc.min(ca) {
                [a, b, c]
            } else if bc <= ca {
                [b, c, a]
            } else {
                [c, a, b]
            }
        });
        Self(from_fn(|corner| from_fn(|axis| from_fn(|lane| triangles[lane][corner][axis]))))
    }

    #[inline]
    pub fn corners(&self, lane: usize) -> Corners {
        self.0.each_ref().map(|[x, y, z]| Vector3::new(x[lane], y[lane], z[lane]))
    }

    /// The shortest way from each triangle to a point.
    #[inline(always)]
    pub fn ways<S: Simd>(&self, to: Points<S>) -> Points<S> {
        let (simd, [a, b, c]) = (to.0[0].simd, &self.0);
        let (a, b, c) = (Points::load(simd, a), Points::load(simd, b), Points::load(simd, c));
        let ([ab, bc, ca], [from_a, from_b, from_c]) = ([b - a, c - b, a - c], [to - a, to - b, to - c]);
        // By sides and plane, not by barycentric coordinates, which lose the slivers of CAD files.
        let normal = ca.cross(ab);
        let margin = ab.cross(from_a).dot(normal).min(bc.cross(from_b).dot(normal)).min(ca.cross(from_c).dot(normal));
        let off_plane = normal.times(from_a.dot(normal) / (normal.dot(normal) + 1e-37));
        off_plane.or(margin.simd_gt(0.0), from_a.off(ab).or_shorter(from_b.off(bc)).or_shorter(from_c.off(ca)))
    }

    /// A bit for each triangle whose squared distance from all the points is within a bound.
    #[inline(always)]
    pub fn covers<S: Simd>(&self, points: &[Points<S>; 3], within: f32) -> u64 {
        let mut all = u64::MAX;
        for &point in points {
            let ways = self.ways(point);
            all &= ways.dot(ways).simd_le(within).to_bitmask();
            if all == 0 {
                break;
            }
        }
        all
    }
}

/// Eight boxes, each along its own axes.
#[repr(align(32))]
pub struct Boxes {
    axes: [Stored; 3],
    low: Stored,
    high: Stored,
}

impl Boxes {
    /// A box round each `run` of up to eight times as many leaves. Lanes left over are out of all reach.
    #[inline(always)]
    pub fn around<S: Simd>(simd: S, leaves: &[Leaf], run: usize) -> Self {
        let mut boxes = Self { axes: Default::default(), low: [[f32::INFINITY; EIGHT]; 3], high: Default::default() };
        for (lane, leaves) in leaves.chunks(run).enumerate() {
            let axes = principal_axes(simd, leaves);
            let (mut low, mut high) = ([f32x8::splat(simd, f32::MAX); 3], [f32x8::splat(simd, f32::MIN); 3]);
            for corners in leaves.iter().flat_map(|leaf| &leaf.0) {
                for axis in 0..3 {
                    let along = Points::load(simd, corners).dot(Points::splat(simd, axes.column(axis).into()));
                    (low[axis], high[axis]) = (low[axis].min(along), high[axis].max(along));
                }
            }
            for axis in 0..3 {
                (boxes.low[axis][lane], boxes.high[axis][lane]) = (low[axis].reduce_min(), high[axis].reduce_max());
                (0..3).for_each(|part| boxes.axes[axis][part][lane] = axes[(part, axis)]);
            }
        }
        boxes
    }

    /// The squared distance from each box to a point.
    #[inline(always)]
    pub fn squares<S: Simd>(&self, to: Points<S>) -> f32x8<S> {
        let simd = to.0[0].simd;
        let (Points(low), Points(high)) = (Points::load(simd, &self.low), Points::load(simd, &self.high));
        let mut sum = f32x8::splat(simd, 0.0);
        for axis in 0..3 {
            let along = Points::load(simd, &self.axes[axis]).dot(to);
            let gap = (low[axis] - along).max(along - high[axis]).max(0.0);
            sum = gap.mul_add(gap, sum);
        }
        sum
    }
}

/// As columns. Any orthonormal axes give a valid box, so a sample of the leaves is enough.
#[inline(always)]
fn principal_axes<S: Simd>(simd: S, leaves: &[Leaf]) -> Matrix3<f32> {
    let (origin, zero) = (Points::splat(simd, leaves[0].corners(0)[0]), f32x8::splat(simd, 0.0));
    let (mut count, mut sums, mut products) = (0.0, [zero; 3], [[zero; 3]; 3]);
    for corners in leaves.iter().step_by(leaves.len() / 64 + 1).flat_map(|leaf| &leaf.0) {
        let Points(point) = Points::load(simd, corners) - origin;
        count += EIGHT as f32;
        for i in 0..3 {
            sums[i] += point[i];
            for j in 0..=i {
                products[i][j] = point[i].mul_add(point[j], products[i][j]);
            }
        }
    }
    let mut scatter = Matrix3::zeros();
    for i in 0..3 {
        for j in 0..=i {
            scatter[(i, j)] = products[i][j].reduce_sum() - sums[i].reduce_sum() * sums[j].reduce_sum() / count;
        }
    }
    scatter.try_symmetric_eigen(1e-3, 20).map_or_else(Matrix3::identity, |eigen| eigen.eigenvectors)
}
