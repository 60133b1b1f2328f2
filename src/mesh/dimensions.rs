//! Length, width and height: a mesh's extents along its file's axes, unless it is saved at an angle.

use nalgebra::{Matrix3, Vector2, Vector3};

use super::geometry::Mesh;

/// A box is clearly tighter than another if its surface area is below this fraction of the other's. The area
/// decides and not the volume, because all boxes of a flat part have none.
const CLEARLY_TIGHTER_RATIO: f64 = 0.8;
/// A frame fits a mesh's faces better than another if its alignment is higher by this much.
const MIN_ALIGNMENT_GAIN: f64 = 0.15;
/// A face is normal to an axis if their cosine is above this, which is within half a degree.
const ALIGNED_COSINE: f64 = 0.99996;
/// Simplification for describing shortens a mesh by less than this fraction of its length.
const SIMPLIFICATION_ERROR: f64 = 0.005;
/// How many of the largest faces may give an axis, and how many distinct ones do.
const LARGE_FACE_COUNT: usize = 48;
const FACE_AXIS_COUNT: usize = 4;

/// A bounding box.
struct Bounds {
    sides: [f64; 3],
    /// The fraction of the faces that are normal to one of its axes, without those normal to the axis that has most.
    alignment: f64,
}

impl Bounds {
    fn get_area(&self) -> f64 {
        let [a, b, c] = self.sides;
        a * b + b * c + c * a
    }
}

impl Mesh {
    /// Its length, width and height, longest first, in the file's units.
    ///
    /// These are its extents along the file's axes, as a slicer shows them. If its flat faces or a clearly tighter
    /// box show that it is saved at an angle, they are the sides of that box.
    pub fn dimensions(&self) -> [f64; 3] {
        let normals: Vec<Vector3<f64>> = self.corners().map(|[a, b, c]| (b - a).cross(&(c - a))).collect();
        let large_normals = list_large_normals(normals.clone());
        let mut face_axes: Vec<Vector3<f64>> = Vec::new();
        for normal in &large_normals {
            if face_axes.len() < FACE_AXIS_COUNT && face_axes.iter().all(|axis| axis.dot(normal).abs() < 1.0 - 1e-8) {
                face_axes.push(*normal);
            }
        }
        let measure = |frame: Matrix3<f64>| self.measure_bounds(&frame, &normals);
        let mut best = measure(Matrix3::identity());

        let face_frames = face_axes.iter().filter_map(|first| {
            let second = large_normals.iter().find(|other| first.cross(other).norm() > ALIGNED_COSINE)?;
            Some(build_frame(first, second))
        });
        if let Some(bounds) = face_frames.map(measure).max_by(|a, b| a.alignment.total_cmp(&b.alignment))
            && bounds.alignment > best.alignment + MIN_ALIGNMENT_GAIN
            && bounds.get_area() < best.get_area()
        {
            best = bounds;
        }

        let principal_axes = self.moments().covariance.symmetric_eigen().eigenvectors;
        let axes = principal_axes.column_iter().map(Vector3::from).chain(face_axes);
        let tight_boxes = axes.map(|axis| measure(self.find_tightest_frame(&axis)));
        let tightest = tight_boxes.min_by(|a, b| a.get_area().total_cmp(&b.get_area())).expect("there are axes");
        if tightest.get_area() < CLEARLY_TIGHTER_RATIO * best.get_area()
            && tightest.alignment > best.alignment - MIN_ALIGNMENT_GAIN
        {
            best = tightest;
        }
        best.sides.sort_by(|a, b| b.total_cmp(a));
        best.sides.map(|side| side * self.scale)
    }

    /// [`Self::dimensions`] of a simplified mesh, without the error of the simplification if they are the
    /// `original_extents`.
    pub(crate) fn measure_original_dimensions(&self, mut original_extents: [f64; 3]) -> [f64; 3] {
        original_extents.sort_by(|a, b| b.total_cmp(a));
        let dimensions = self.dimensions();
        let is_close =
            |axis: usize| (dimensions[axis] - original_extents[axis]).abs() < SIMPLIFICATION_ERROR * dimensions[0];
        if (0..3).all(is_close) { original_extents } else { dimensions }
    }

    /// The standard deviations of its surface along the principal axes, largest first, in the file's units.
    /// No pose or tessellation changes them.
    pub fn measure_spread(&self) -> [f64; 3] {
        let mut variances: [f64; 3] = self.moments().covariance.symmetric_eigenvalues().abs().into();
        variances.sort_by(|a, b| b.total_cmp(a));
        variances.map(|variance| variance.sqrt() * self.scale)
    }

    fn list_points(&self) -> impl Iterator<Item = Vector3<f64>> {
        (0..self.vertices.len() as u32).map(|index| self.vertex(index))
    }

    /// The box along the columns of `frame`. Each of `normals` has the length of twice its face's area.
    fn measure_bounds(&self, frame: &Matrix3<f64>, normals: &[Vector3<f64>]) -> Bounds {
        let (mut aligned_areas, mut total_area) = (Vector3::<f64>::zeros(), 0.0);
        for normal in normals {
            let (components, area) = (frame.tr_mul(normal).abs(), normal.norm());
            total_area += area;
            if components.max() > ALIGNED_COSINE * area {
                aligned_areas[components.imax()] += area;
            }
        }
        let dominant_area = aligned_areas.max();
        Bounds {
            sides: [0, 1, 2].map(|axis| measure_span(self.list_points().map(|point| frame.column(axis).dot(&point)))),
            alignment: (aligned_areas.sum() - dominant_area) / (total_area - dominant_area).max(1e-9 * total_area),
        }
    }

    /// The frame of the smallest box that has `axis`.
    fn find_tightest_frame(&self, axis: &Vector3<f64>) -> Matrix3<f64> {
        let plane = build_frame(axis, &Vector3::ith(axis.iamin(), 1.0));
        let hull = compute_convex_hull(self.list_points().map(|point| plane.tr_mul(&point).yz()).collect());
        // The smallest rectangle lies along a side of the hull.
        let sides = hull.array_windows().step_by(hull.len() / 128 + 1).filter_map(|[a, b]| (b - a).try_normalize(0.0));
        let measure_rectangle = |along: Vector2<f64>| {
            let length = measure_span(hull.iter().map(|point| point.dot(&along)));
            (length * measure_span(hull.iter().map(|point| point.perp(&along))), along)
        };
        let smallest = sides.map(measure_rectangle).min_by(|a, b| a.0.total_cmp(&b.0));
        smallest.map_or(plane, |(_, along)| build_frame(axis, &(plane * Vector3::new(0.0, along.x, along.y))))
    }
}

/// The longest of `normals`, normalised, the longest first.
fn list_large_normals(mut normals: Vec<Vector3<f64>>) -> Vec<Vector3<f64>> {
    let compare = |a: &Vector3<f64>, b: &Vector3<f64>| b.norm_squared().total_cmp(&a.norm_squared());
    let count = normals.len().min(LARGE_FACE_COUNT);
    normals.select_nth_unstable_by(count - 1, compare);
    normals[..count].sort_by(compare);
    normals[..count].iter().filter_map(|normal| normal.try_normalize(0.0)).collect()
}

/// Orthonormal columns: the unit vector `first`, then the direction towards `second`.
pub(crate) fn build_frame(first: &Vector3<f64>, second: &Vector3<f64>) -> Matrix3<f64> {
    let third = first.cross(second).normalize();
    Matrix3::from_columns(&[*first, third.cross(first), third])
}

fn measure_span(values: impl Iterator<Item = f64>) -> f64 {
    let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
    high - low
}

/// Andrew's monotone chain. The first point is repeated at the end.
fn compute_convex_hull(mut points: Vec<Vector2<f64>>) -> Vec<Vector2<f64>> {
    points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut hull: Vec<Vector2<f64>> = Vec::new();
    for _ in 0..2 {
        let start = hull.len();
        for &point in &points {
            while let [.., a, b] = hull[start..]
                && (b - a).perp(&(point - a)) <= 0.0
            {
                hull.pop();
            }
            hull.push(point);
        }
        points.reverse();
    }
    hull
}
