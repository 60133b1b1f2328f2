//! The signed distance between two aligned surfaces, at every point of each.
//!
//! The distance to a triangle is convex, so a piece of surface is no farther from the other than the farthest of
//! its corners is from any one triangle. Pieces are bisected until that bound excludes them, which finds a small
//! hole in a large flat face and costs little where the surfaces agree.

use std::sync::Arc;

use nalgebra::{Matrix4, Vector3};

use super::eights::Corners;
use super::sampled_surface::SampledSurface;
use super::surface::{Closest, Surface};
use super::triangle::{compute_area, compute_centroid};
use crate::descriptor::Placement;
use crate::jobs::{Cancelled, Job};
use crate::mesh::{Mesh, Transform, inverse, scale_of};

/// In units of the fixed shape's size: distances below this are rounding.
pub(super) const ROUNDING: f32 = 2e-5;
/// About how many pieces a surface that differs all over is cut into.
const PIECE_COUNT: f32 = 25_000.0;
/// The shortest side that such pieces get.
const MIN_PIECE_SIDE: f32 = 0.01;
/// Pieces on the rim of a local change are this many times smaller, so that its colour does not bleed.
const RIM_REFINEMENT: f32 = 4.0;

/// A surface, with the transform from its own unit frame to the fixed shape's.
struct PlacedSurface {
    sampled: Arc<SampledSurface>,
    frame_from_surface: Transform,
}

/// A surface that tells its two sides apart.
struct OrientedSurface<'a> {
    surface: &'a Surface,
    /// 1 if its normals point outwards, and -1 if it is inside out.
    orientation: f32,
}

impl<'a> OrientedSurface<'a> {
    fn new(surface: &'a Surface) -> Self {
        let volume: f64 = surface.corners().map(|[a, b, c]| f64::from(a.dot(&b.cross(&c)))).sum();
        Self { surface, orientation: volume.signum() as f32 }
    }

    /// Whether `point`, to which `closest` is closest, lies outside.
    fn is_outside(&self, point: Vector3<f32>, closest: &Closest) -> bool {
        let direction = (point - closest.point) / closest.distance;
        let get_cosine =
            |triangle: u32| self.surface.normal(triangle).try_normalize(0.0).unwrap_or_default().dot(&direction);
        let mut cosine = get_cosine(closest.triangle);
        // At an edge or a vertex, only the triangle that faces the point most has the right sign for certain.
        if cosine.abs() < 0.8 {
            self.surface.visit_triangles_within(closest.point, ROUNDING / 4.0, |triangle| {
                let other = get_cosine(triangle);
                if other.abs() > cosine.abs() {
                    cosine = other;
                }
            });
        }
        cosine * self.orientation > 0.0
    }
}

/// One surface, cut finely enough to show its distance from another.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Deviation {
    /// Three corners for each piece, in the fixed shape's unit frame.
    pub corners: Vec<[f32; 3]>,
    /// The distance at each corner, in the fixed file's units.
    pub distances: Vec<f32>,
    /// At each corner, whether the moving model has material there that the fixed one lacks, and not the reverse.
    pub is_added: Vec<bool>,
}

/// A triangle with the signed distances at its corners, where they are known.
struct Piece {
    corners: Corners,
    distances: [Option<f32>; 3],
}

/// Bisects the triangles of one surface, and measures them against `target`.
struct Subdivision<'a> {
    target: OrientedSurface<'a>,
    /// The fixed shape's size in the target's frame, in which the pieces are.
    unit_length: f32,
    max_side: f32,
    hint: u32,
}

impl Subdivision<'_> {
    /// Positive outside of the target.
    fn measure_point(&mut self, point: Vector3<f32>) -> f32 {
        let closest = self.target.surface.closest(point, self.hint);
        self.hint = closest.triangle;
        if closest.distance <= ROUNDING * self.unit_length.max(1.0) {
            0.0
        } else if self.target.is_outside(point, &closest) {
            closest.distance
        } else {
            -closest.distance
        }
    }

    /// The distances at the corners of `piece`, unless it must be bisected. Its halves are then added to `stack`.
    fn process_piece(&mut self, piece: &Piece, stack: &mut Vec<Piece>) -> Option<[f32; 3]> {
        let Piece { mut corners, distances } = *piece;
        let may_be_covered = distances.iter().all(|distance| distance.is_none_or(|distance| distance == 0.0));
        if may_be_covered
            && let Some(triangle) = self.target.surface.cover(&corners, ROUNDING * self.unit_length.max(1.0), self.hint)
        {
            self.hint = triangle;
            return Some([0.0; 3]);
        }
        let measured = [0, 1, 2].map(|index| distances[index].unwrap_or_else(|| self.measure_point(corners[index])));
        let sides = Vector3::from_fn(|index, _| (corners[(index + 1) % 3] - corners[(index + 2) % 3]).norm());
        // The pieces of a distant stray would be countless, and all of one colour.
        let min_distance = measured.into_iter().map(f32::abs).fold(f32::MAX, f32::min);
        let is_coarse = sides.max() > self.max_side * (min_distance / self.unit_length).max(1.0);
        let mut is_rim = || {
            sides.max() > self.max_side / RIM_REFINEMENT
                && min_distance == 0.0
                && (measured != [0.0; 3] || self.measure_point(compute_centroid(&corners)) != 0.0)
        };
        if !is_coarse && !is_rim() {
            return Some(measured);
        }
        let mut distances = measured.map(Some);
        corners.rotate_left(sides.imax());
        distances.rotate_left(sides.imax());
        let midpoint = (corners[1] + corners[2]) / 2.0;
        let midpoint_distance = Some(self.measure_point(midpoint));
        for replaced in [1, 2] {
            let mut half = Piece { corners, distances };
            half.corners[replaced] = midpoint;
            half.distances[replaced] = midpoint_distance;
            stack.push(half);
        }
        None
    }
}

impl Deviation {
    /// `scale` converts distances in the fixed unit frame to the fixed file's units. It is negative if `source` is
    /// the fixed surface, since what lies outside of the other one has then been removed.
    fn measure(source: &PlacedSurface, target: &PlacedSurface, scale: f32, job: &Job) -> Result<Self, Cancelled> {
        let target_from_source: Matrix4<f32> = (inverse(&target.frame_from_surface) * source.frame_from_surface).cast();
        let frame_from_target: Matrix4<f32> = target.frame_from_surface.cast();
        let transform = |matrix: &Matrix4<f32>, corners: Corners| corners.map(|point| (matrix * point.push(1.0)).xyz());
        let unit_length = scale_of(&target.frame_from_surface).recip() as f32;
        let triangles = source.sampled.surface.corners().filter(|corners| compute_area(corners) > 0.0);
        let area = triangles.clone().map(|corners| compute_area(&corners)).sum::<f32>()
            * (scale_of(&source.frame_from_surface) as f32).powi(2);
        let max_side = (6.0 * area / PIECE_COUNT).sqrt().max(MIN_PIECE_SIDE) * unit_length;
        let target = OrientedSurface::new(&target.sampled.surface);
        let mut subdivision = Subdivision { target, unit_length, max_side, hint: 0 };
        let scale = scale / unit_length;

        let (mut deviation, mut stack) = (Self::default(), Vec::new());
        for corners in triangles {
            job.check()?;
            stack.push(Piece { corners: transform(&target_from_source, corners), distances: [None; 3] });
            while let Some(piece) = stack.pop() {
                if let Some(distances) = subdivision.process_piece(&piece, &mut stack) {
                    deviation.corners.extend(transform(&frame_from_target, piece.corners).map(<[f32; 3]>::from));
                    deviation.distances.extend(distances.map(|distance| (distance * scale).abs()));
                    deviation.is_added.extend(distances.map(|distance| distance * scale > 0.0));
                }
            }
        }
        Ok(deviation)
    }

    /// The distance at each corner: positive where material was added, and negative where it was removed.
    pub fn list_signed_distances(&self) -> impl Iterator<Item = f32> {
        self.distances
            .iter()
            .zip(&self.is_added)
            .map(|(&distance, &is_added)| if is_added { distance } else { -distance })
    }

    /// Each piece, with the signed distances at its corners.
    pub(crate) fn list_pieces(&self) -> impl Iterator<Item = (Corners, [f32; 3])> {
        let mut distances = self.list_signed_distances();
        self.corners.as_chunks::<3>().0.iter().map(move |corners| {
            (corners.map(Into::into), [(); 3].map(|()| distances.next().expect("each corner has a distance")))
        })
    }

    /// The greatest distance.
    pub fn largest(&self) -> f32 {
        self.distances.iter().copied().fold(0.0, f32::max)
    }

    /// The area-weighted mean of `get_value` over the pieces' signed distances.
    fn compute_mean(&self, get_value: impl Fn([f32; 3]) -> f32) -> f64 {
        let (mut sum, mut total_area) = (0.0, 0.0);
        for (corners, distances) in self.list_pieces() {
            let area = f64::from(compute_area(&corners));
            sum += area * f64::from(get_value(distances));
            total_area += area;
        }
        if total_area > 0.0 { sum / total_area } else { 0.0 }
    }

    /// The root mean square distance.
    pub fn rms(&self) -> f64 {
        // The mean square of a linear function on a triangle.
        self.compute_mean(|[a, b, c]| (a * a + b * b + c * c + a * b + b * c + c * a) / 6.0).sqrt()
    }

    /// The fraction of the surface that is farther than `tolerance`, with distances linear on each piece.
    pub fn get_fraction_beyond(&self, tolerance: f32) -> f64 {
        self.compute_mean(|values| {
            compute_fraction_above(values, tolerance) + compute_fraction_above(values.map(|value| -value), tolerance)
        })
    }

    /// The fraction of the surface whose signed distance is between each two of the ascending `edges`.
    pub(crate) fn compute_fractions_between(&self, edges: &[f32]) -> Vec<f64> {
        let (mut areas, mut total_area) = (vec![0.0; edges.len() - 1], 0.0);
        for (corners, values @ [a, b, c]) in self.list_pieces() {
            let area = f64::from(compute_area(&corners));
            total_area += area;
            let first = edges.partition_point(|&edge| edge < a.min(b).min(c)).saturating_sub(1);
            for bin in (first..areas.len()).take_while(|&bin| edges[bin] < a.max(b).max(c)) {
                let [low, high] = [edges[bin], edges[bin + 1]].map(|edge| compute_fraction_above(values, edge));
                areas[bin] += area * f64::from(low - high);
            }
        }
        areas.iter().map(|area| area / total_area).collect()
    }

    /// The fraction of the surface in each of `bins` equal steps of distance above 0 and up to `limit`.
    pub fn histogram(&self, bins: usize, limit: f32) -> Vec<f64> {
        let get_edge = |bin: usize| if bin < bins { limit * bin as f32 / bins as f32 } else { f32::MAX };
        let beyond: Vec<f64> = (0..=bins).map(|bin| self.get_fraction_beyond(get_edge(bin))).collect();
        beyond.array_windows().map(|[low, high]| low - high).collect()
    }
}

/// The fraction of a triangle on which a linear function with the corner `values` exceeds `threshold`.
fn compute_fraction_above(mut values: [f32; 3], threshold: f32) -> f32 {
    values.sort_unstable_by(f32::total_cmp);
    let [low, middle, high] = values;
    if threshold < low {
        1.0
    } else if threshold < middle {
        1.0 - (threshold - low) / (middle - low) * ((threshold - low) / (high - low))
    } else if threshold < high {
        (high - threshold) / (high - low) * ((high - threshold) / (high - middle))
    } else {
        0.0
    }
}

/// How two aligned surfaces differ, measured both ways.
#[derive(Clone, Debug)]
pub struct Deviations {
    /// On the fixed surface: the part of it that the moving one lacks.
    pub missing: Deviation,
    /// On the moving surface: the part of it that is new.
    pub added: Deviation,
}

impl Deviations {
    /// Measures between `fixed`, which has `placement`, and `moving` under `fixed_from_moving`.
    ///
    /// # Errors
    /// Fails if `job` is cancelled.
    pub fn measure(
        fixed: &Mesh,
        placement: &Placement,
        moving: &Mesh,
        fixed_from_moving: &Transform,
        job: &Job,
    ) -> Result<Self, Cancelled> {
        let unit_from_fixed = placement.unit_from_file();
        let moving_placement = Placement {
            centre: inverse(fixed_from_moving).transform_point(&placement.centre.into()).coords,
            size: placement.size / scale_of(fixed_from_moving),
        };
        let surfaces = [(fixed, placement), (moving, &moving_placement)]
            .map(|(mesh, placement)| Arc::new(SampledSurface::new(mesh, placement)));
        let transform = unit_from_fixed * fixed_from_moving * inverse(&moving_placement.unit_from_file());
        Self::measure_surfaces(surfaces, transform, placement.size, job)
    }

    /// Measures between the `fixed` surface of `size`, and `moving` under a transform between their unit frames.
    pub(super) fn measure_surfaces(
        [fixed, moving]: [Arc<SampledSurface>; 2],
        fixed_from_moving: Transform,
        size: f64,
        job: &Job,
    ) -> Result<Self, Cancelled> {
        let surfaces = [
            PlacedSurface { sampled: fixed, frame_from_surface: Transform::identity() },
            PlacedSurface { sampled: moving, frame_from_surface: fixed_from_moving },
        ];
        let (scales, worker_job) = ([-size as f32, size as f32], job.clone());
        let measure =
            move |side: usize| Deviation::measure(&surfaces[side], &surfaces[1 - side], scales[side], &worker_job);
        let [missing, added] = job.map(0..2, measure)?.try_into().expect("there are two sides");
        Ok(Self { missing: missing?, added: added? })
    }

    /// The greatest distance either way.
    pub fn largest(&self) -> f32 {
        self.missing.largest().max(self.added.largest())
    }
}
