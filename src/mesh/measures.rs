//! Area, extents, moments and evenly spread points of a surface.

use nalgebra::{Matrix3, Vector3};

use super::geometry::{Mesh, compute_area};

/// The centre and spread of some points or of a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    /// The mean.
    pub centre: Vector3<f64>,
    /// The covariance about it.
    pub covariance: Matrix3<f64>,
}

impl Moments {
    /// The moments of weighted points. The weights must not all be zero.
    pub fn of(points: impl IntoIterator<Item = (Vector3<f64>, f64)>) -> Self {
        let (mut total, mut first, mut second) = (0.0, Vector3::zeros(), Matrix3::<f64>::zeros());
        points.into_iter().for_each(|(point, weight)| {
            let weighted = point * weight;
            total += weight;
            first += weighted;
            (0..9).for_each(|entry| second[entry] += point[entry % 3] * weighted[entry / 3]);
        });
        let centre = first / total;
        Self { centre, covariance: second / total - centre * centre.transpose() }
    }

    /// The root mean square distance from the centre.
    pub fn radius(&self) -> f64 {
        self.covariance.trace().max(0.0).sqrt()
    }
}

impl Mesh {
    /// The surface's area, in the file's units.
    pub fn area(&self) -> f64 {
        self.corners().map(|corners| compute_area(&corners)).sum::<f64>() * self.scale * self.scale
    }

    /// The sides of the triangles' bounding box, in the file's units and axes.
    pub fn extents(&self) -> [f64; 3] {
        let bounds = (Vector3::repeat(f64::INFINITY), Vector3::repeat(f64::NEG_INFINITY));
        let (low, high) = self.corners().flatten().fold(bounds, |(low, high), p| (low.inf(&p), high.sup(&p)));
        ((high - low) * self.scale).into()
    }

    /// The moments of the whole surface, in mesh coordinates.
    pub fn moments(&self) -> Moments {
        // The middles of a triangle's sides integrate quadratics exactly.
        Moments::of(self.corners().flat_map(|corners| {
            let (area, [a, b, c]) = (compute_area(&corners), corners);
            [((a + b) / 2.0, area), ((b + c) / 2.0, area), ((c + a) / 2.0, area)]
        }))
    }

    /// Three numbers that no move, scale, mirror or other cutting of the same surface changes: the
    /// logarithm of its area over its squared radius, and its longest and shortest axes over its radius.
    pub fn proportions(&self) -> [f64; 3] {
        let moments = self.moments();
        let (radius, variances) = (moments.radius().max(1e-30), moments.covariance.symmetric_eigenvalues().abs());
        [
            (self.area() / (radius * self.scale).powi(2)).ln(),
            variances.max().sqrt() / radius,
            variances.min().sqrt() / radius,
        ]
    }

    /// `count` points spread evenly by area, in an order in which any first few are a fair sample.
    pub fn sample(&self, count: usize) -> Vec<Vector3<f64>> {
        sample_triangles(self.corners(), count, |point, _| point)
    }

    /// The enclosed volume in the file's units, if the surface is closed.
    pub(crate) fn measure_volume(&self) -> Option<f64> {
        let volume: f64 = self.corners().map(|[a, b, c]| a.dot(&b.cross(&c))).sum::<f64>() / 6.0;
        (self.welded().measure_boundary_length() == 0.0).then(|| volume.abs() * self.file_from_mesh().m11.powi(3))
    }

    /// The total length of the edges that have one triangle, in mesh coordinates. The mesh must be welded.
    pub(crate) fn measure_boundary_length(&self) -> f64 {
        let list_edges =
            |&[a, b, c]: &[u32; 3]| [(a, b), (b, c), (c, a)].map(|(from, to)| (from.min(to), from.max(to)));
        let mut edges: Vec<(u32, u32)> = self.triangles().iter().flat_map(list_edges).collect();
        edges.sort_unstable();
        let boundary = edges.chunk_by(PartialEq::eq).filter(|run| run.len() == 1);
        boundary.map(|run| (self.vertex(run[0].0) - self.vertex(run[0].1)).norm()).sum()
    }
}

/// `count` stratified points on `triangles` in random order, each converted by `build` with its triangle.
pub(crate) fn sample_triangles<T>(
    triangles: impl Iterator<Item = [Vector3<f64>; 3]> + Clone,
    count: usize,
    build: impl Fn(Vector3<f64>, [Vector3<f64>; 3]) -> T,
) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    let step = triangles.clone().map(|corners| compute_area(&corners)).sum::<f64>() / count as f64;
    let (mut samples, mut covered_area) = (Vec::with_capacity(count), 0.0);
    for corners @ [a, b, c] in triangles {
        covered_area += compute_area(&corners);
        while (samples.len() as f64 + 0.5) * step < covered_area {
            let (u, v) = (rng.f64().sqrt(), rng.f64());
            samples.push(build(a + (b - a) * u + (c - b) * u * v, corners));
        }
    }
    rng.shuffle(&mut samples);
    samples
}
