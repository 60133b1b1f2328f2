//! Measures and subdivision of one triangle.

use nalgebra::Vector3;

use super::eights::Corners;

pub fn compute_area([a, b, c]: &Corners) -> f32 {
    (b - a).cross(&(c - a)).norm() / 2.0
}

pub fn compute_centroid([a, b, c]: &Corners) -> Vector3<f32> {
    (a + b + c) / 3.0
}

/// A triangle's longest side, and its two halves across that side.
pub fn bisect_triangle(mut corners: Corners) -> (f32, [Corners; 2]) {
    let sides = Vector3::from_fn(|i, _| (corners[(i + 1) % 3] - corners[(i + 2) % 3]).norm());
    corners.rotate_left(sides.imax());
    let [apex, left, right] = corners;
    let middle = (left + right) / 2.0;
    (sides.max(), [[apex, left, middle], [apex, middle, right]])
}
