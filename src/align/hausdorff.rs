//! The two-way Hausdorff distance between aligned surfaces, by branch and bound.
//!
//! The distance to a triangle is convex, so a piece of surface is no farther from the other surface than the
//! farthest of its corners is from any one triangle. Pieces are bisected until that bound excludes them.

use super::deviation::ROUNDING;
use super::eights::Corners;
use super::outcome::Pose;
use super::subject::Subject;
use super::surface::Surface;
use super::triangle::{bisect_triangle, compute_area, compute_centroid};
use crate::mesh::{Transform, inverse, scale_of};

/// How exactly a maximum is determined.
#[derive(Clone, Copy)]
struct Precision {
    /// The factor by which the true distance may exceed the result.
    tolerance: f32,
    /// A piece with a shorter side is bisected only if its centroid is at least half as far as the maximum.
    coarse_side: f32,
}

/// For a test against a limit.
const TEST: Precision = Precision { tolerance: 1.1, coarse_side: 0.0 };
/// For a distance that is reported to the user. A hole that a coarse piece spans is found from the other
/// direction, by its walls.
const MEASUREMENT: Precision = Precision { tolerance: 1.01, coarse_side: 0.04 };
/// The smallest side of a piece in a measurement, in units of the shape's size.
const MEASUREMENT_RESOLUTION: f32 = 0.002;

/// How closely two surfaces are compared, in units of the fixed shape's size.
#[derive(Clone, Copy, Debug)]
pub struct Scrutiny {
    /// Distances up to this count as zero.
    pub enough: f32,
    /// Pieces are not bisected below a side of this length.
    pub finest: f32,
    /// A distance beyond this ends the comparison.
    pub limit: f32,
    /// Whether stray triangles and small loose components count too.
    pub strays: bool,
}

/// The same surface deviates no more than this anywhere: 0.01 mm on a 10 cm part. Every triangle counts.
pub(crate) const SAME_SHAPE: Scrutiny = Scrutiny { enough: 2.5e-4, finest: 0.002, limit: 2.5e-4, strays: true };

/// One direction of a comparison.
struct DirectedPair<'a> {
    source: &'a Surface,
    target: &'a Surface,
    target_from_source: nalgebra::Matrix4<f32>,
}

impl<'a> DirectedPair<'a> {
    fn new(source: &'a Surface, target: &'a Surface, target_from_source: &Transform) -> Self {
        Self { source, target, target_from_source: target_from_source.cast() }
    }

    fn transform_triangle(&self, triangle: Corners) -> Corners {
        triangle.map(|corner| self.target_from_source.transform_point(&corner.into()).coords)
    }

    /// The greatest distance of a vertex of the source, or `lower_bound` if that is greater.
    fn measure_vertices(&self, lower_bound: f32) -> f32 {
        let mut maximum = lower_bound;
        let mut hint = 0;
        for triangle in self.source.corners().filter(|triangle| compute_area(triangle) > 0.0) {
            let triangle = self.transform_triangle(triangle);
            if let Some(covering) = self.target.cover(&triangle, maximum.max(ROUNDING), hint) {
                hint = covering;
                continue;
            }
            for vertex in triangle {
                let closest = self.target.closest(vertex, hint);
                maximum = maximum.max(closest.distance);
                hint = closest.triangle;
            }
        }
        maximum
    }

    /// The greatest distance of any point of the source, with `precision`. `None` if it exceeds
    /// the limit of `scrutiny`.
    fn measure_surface(&self, scrutiny: Scrutiny, precision: Precision) -> Option<f32> {
        let Scrutiny { enough, finest, limit, .. } = scrutiny;
        // The sooner a large distance is known, the more pieces it excludes.
        let probes = self.source.corners().step_by(self.source.corners().len() / 200 + 1);
        let mut maximum = probes
            .map(|triangle| self.transform_triangle(triangle))
            .filter(|triangle| self.target.cover(triangle, enough, 0).is_none())
            .map(|triangle| self.target.closest(compute_centroid(&triangle), 0).distance)
            .fold(0.0, f32::max);
        let mut hint = 0;
        let mut pieces = Vec::new();
        for triangle in self.source.corners() {
            pieces.push(self.transform_triangle(triangle));
            while let Some(piece) = pieces.pop() {
                let bound = enough.max(precision.tolerance * maximum);
                if let Some(covering) = self.target.cover(&piece, bound, hint) {
                    hint = covering;
                    continue;
                }
                let closest = self.target.closest(compute_centroid(&piece), hint);
                maximum = maximum.max(closest.distance);
                hint = closest.triangle;
                let (side, halves) = bisect_triangle(piece);
                let is_promising = side > precision.coarse_side || 2.0 * closest.distance > bound;
                if maximum > limit {
                    return None;
                } else if side > finest && is_promising && closest.distance + 0.67 * side > bound {
                    // A sliver continues as its longest side, since halving its length takes three triangles.
                    let is_sliver = 8.0 * compute_area(&piece) < side * finest;
                    pieces.extend(halves.map(|[apex, a, b]| [if is_sliver { a } else { apex }, a, b]));
                }
            }
        }
        (maximum <= limit).then_some(maximum)
    }
}

impl Subject {
    /// The greatest distance either way between this surface and `moving` in `pose`, in this file's units.
    /// `None` if it exceeds the limit of `scrutiny`.
    pub fn largest_gap(&self, moving: &Self, pose: &Pose, scrutiny: Scrutiny) -> Option<f64> {
        let transform = self.to_unit_frames(moving, &pose.transform);
        let [fixed_surface, moving_surface] = [self, moving].map(|subject| {
            &if scrutiny.strays { subject.get_whole_surface() } else { subject.get_exact_surface() }.surface
        });
        let forward = DirectedPair::new(moving_surface, fixed_surface, &transform).measure_surface(scrutiny, TEST)?;
        let backward =
            DirectedPair::new(fixed_surface, moving_surface, &inverse(&transform)).measure_surface(scrutiny, TEST)?;
        Some(f64::from(forward).max(f64::from(backward) * scale_of(&transform)) * self.descriptor.placement.size)
    }

    /// The two-way Hausdorff distance between this whole mesh and the whole of `moving` under
    /// `fixed_from_moving`, in this file's units and within 1%. Cavities and loose components count.
    /// `vertex_maximum` is at least the greatest distance of any vertex, if that is known.
    pub(crate) fn measure_hausdorff_distance(
        &self,
        moving: &Self,
        fixed_from_moving: &Transform,
        vertex_maximum: Option<f64>,
    ) -> f64 {
        let transform = self.to_unit_frames(moving, fixed_from_moving);
        let (fixed_surface, moving_surface) = (&self.get_whole_surface().surface, &moving.get_whole_surface().surface);
        // Each direction, with the factor that converts its distances to the fixed unit frame.
        let directions = [
            (DirectedPair::new(moving_surface, fixed_surface, &transform), 1.0),
            (DirectedPair::new(fixed_surface, moving_surface, &inverse(&transform)), scale_of(&transform) as f32),
        ];
        // The maximum is usually at a vertex, and that bound then excludes nearly every piece.
        let mut maximum = (vertex_maximum.unwrap_or(0.0) / self.descriptor.placement.size) as f32;
        for (pair, scale) in directions.iter().filter(|_| vertex_maximum.is_none()) {
            maximum = pair.measure_vertices(maximum / scale) * scale;
        }
        for (pair, scale) in &directions {
            let enough = ROUNDING.max(MEASUREMENT.tolerance * maximum / scale);
            let finest = MEASUREMENT_RESOLUTION.max((MEASUREMENT.tolerance - 1.0) * maximum / scale);
            let scrutiny = Scrutiny { enough, finest, limit: f32::INFINITY, strays: true };
            let distance = pair.measure_surface(scrutiny, MEASUREMENT).expect("the limit is infinite");
            maximum = maximum.max(distance * scale);
        }
        f64::from(maximum) * self.descriptor.placement.size
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::Vector3;

    use super::*;
    use crate::mesh::Mesh;
    use crate::samples::solids::{block, union};

    /// The greatest distance of a dense grid of points on `source` from the nearest triangle of `target`.
    fn measure_by_sampling(source: &Mesh, target: &Mesh) -> f32 {
        const STEPS: u16 = 60;
        let [source, target] = [source, target].map(|mesh| Surface::new(mesh, &Transform::identity()));
        let mut maximum = 0.0_f32;
        for [a, b, c] in source.corners() {
            for (i, j) in (0..=STEPS).flat_map(|i| (0..=STEPS - i).map(move |j| (i, j))) {
                let point = a + ((b - a) * f32::from(i) + (c - a) * f32::from(j)) / f32::from(STEPS);
                let distances =
                    (0..target.corners().len() as u32).map(|index| target.closest_on(index, point).distance);
                maximum = maximum.max(distances.fold(f32::MAX, f32::min));
            }
        }
        maximum
    }

    #[test]
    fn the_distance_agrees_with_dense_sampling_for_cavities_and_loose_parts() {
        let mut rng = fastrand::Rng::with_seed(1);
        let body = block([0.0; 3], [6.0, 4.0, 2.0]);
        for spread in [2.0, 2.0, 2.0, 5.0, 5.0, 30.0] {
            let corner = Vector3::from_fn(|_, _| spread * rng.f64());
            let revision =
                union(&[body.clone(), block(corner.into(), corner.add_scalar(0.9 * rng.f64() + 0.05).into())]);
            let expected = f64::from(measure_by_sampling(&revision, &body));
            let moving_from_fixed = Transform::new_rotation([0.3, -1.0, 0.5].into()).append_scaling(3.0);
            for (fixed, moving) in [(&body, &revision), (&revision, &body)] {
                let moving = Subject::new(moving.transformed(&moving_from_fixed).unwrap());
                let actual =
                    Subject::new(fixed.clone()).measure_hausdorff_distance(&moving, &inverse(&moving_from_fixed), None);
                assert!((actual / expected - 1.0).abs() < 0.015, "{actual} is not {expected}");
            }
        }
    }
}
