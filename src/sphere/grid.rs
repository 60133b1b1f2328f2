//! The equiangular grid on the sphere and its quadrature (Driscoll and Healy, 1994).

use std::f64::consts::PI;

use nalgebra::Vector3;

use super::{Rotation, Zyz};

/// The upper half of the `2L × 2L` equiangular grid: `L` rings of `2L` points, ring by ring.
///
/// Rings are turned a quarter step east and west in turn. The quadrature is as exact, and features with
/// sharp creases alias less: in straight columns, every ring would see a CAD part's faces edge-on at once.
///
/// The lower half holds the opposite points, which every signal here determines by symmetry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// `L`: signals of lower degree than this are transformed exactly.
    pub bandwidth: usize,
}

impl Grid {
    /// How many points the half grid has.
    pub fn points(self) -> usize {
        2 * self.bandwidth * self.bandwidth
    }

    /// The colatitude of a ring, counted from the pole. Also valid for the lower half's rings.
    pub fn colatitude(self, ring: usize) -> f64 {
        PI * (ring as f64 + 0.5) / (2 * self.bandwidth) as f64
    }

    /// The step in azimuth from one column to the next.
    pub fn step(self) -> f64 {
        PI / self.bandwidth as f64
    }

    /// The azimuth of a point.
    pub fn azimuth(self, point: usize) -> f64 {
        let stagger = if self.place(self.upper(point).0).0.is_multiple_of(2) { 0.25 } else { -0.25 };
        (self.step() * (self.place(point).1 as f64 + stagger)).rem_euclid(2.0 * PI)
    }

    /// The ring and column of a point.
    pub fn place(self, point: usize) -> (usize, usize) {
        (point / (2 * self.bandwidth), point % (2 * self.bandwidth))
    }

    /// For a point of the whole grid: the point of the upper half that determines it, and whether that
    /// is its opposite rather than itself.
    pub fn upper(self, point: usize) -> (usize, bool) {
        let ((ring, column), side) = (self.place(point), 2 * self.bandwidth);
        if ring < self.bandwidth {
            (point, false)
        } else {
            ((side - 1 - ring) * side + (column + self.bandwidth) % side, true)
        }
    }

    /// The point of the whole grid whose cell a direction falls in.
    pub fn nearest(self, direction: &Vector3<f64>) -> usize {
        let side = 2 * self.bandwidth;
        let ring = (direction.xy().norm().atan2(direction.z) / PI * side as f64) as usize;
        ring.min(side - 1) * side
            + (direction.y.atan2(direction.x) / self.step()).round().rem_euclid(side as f64) as usize
    }

    /// The frame at a point: its z axis is the point, and x and y span the tangent plane.
    pub fn frame(self, point: usize) -> Rotation {
        Zyz { alpha: self.azimuth(point), beta: self.colatitude(self.place(point).0), gamma: 0.0 }.rotation()
    }

    /// The quadrature weight of a point. The half grid's weights add up to 1.
    pub fn weight(self, point: usize) -> f64 {
        let theta = self.colatitude(self.place(point).0);
        let series: f64 = (0..self.bandwidth).map(|k| (2 * k + 1) as f64).map(|odd| (odd * theta).sin() / odd).sum();
        2.0 * theta.sin() * series / self.points() as f64
    }
}
