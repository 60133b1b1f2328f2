//! One channel of the views' features as a function on the sphere.

use super::inspection::Inspection;
use crate::sphere::Grid;

/// Which real number represents a complex feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Component {
    /// It does not depend on the view's frame.
    #[default]
    Magnitude,
    Real,
    Imaginary,
}

/// One feature of the views.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    /// Its index among a view's features.
    pub field: usize,
    pub component: Component,
    /// If given, the feature is reconstructed from the degrees up to this one.
    pub max_degree: Option<usize>,
}

impl Channel {
    /// The magnitude of the feature `field`.
    pub fn new(field: usize) -> Self {
        Self { field, component: Component::Magnitude, max_degree: None }
    }
}

/// The values of all cells of `grid`, ring by ring. `get_value` receives a point of the upper hemisphere,
/// and whether the cell is its opposite.
pub fn unroll_grid(grid: Grid, get_value: impl Fn(usize, bool) -> f32) -> Vec<f32> {
    (0..2 * grid.points())
        .map(|cell| grid.upper(cell))
        .map(|(point, is_opposite)| get_value(point, is_opposite))
        .collect()
}

impl Inspection {
    /// The values of `channel` in all cells of the grid, ring by ring.
    pub fn compute_feature_map(&self, channel: Channel) -> Vec<f32> {
        let transform = self.get_recipe().transform();
        let reconstructed =
            channel.max_degree.map(|degree| transform.inverse(&self.raw_spectrum.truncated(degree + 1, usize::MAX)));
        let samples = reconstructed.as_deref().unwrap_or(&self.samples);
        let fields = transform.fields();
        unroll_grid(self.get_grid(), |point, is_opposite| {
            let sample = samples[point * fields.len() + channel.field];
            let sample = if is_opposite { fields[channel.field].opposite(sample) } else { sample };
            match channel.component {
                Component::Magnitude => sample.norm(),
                Component::Real => sample.re,
                Component::Imaginary => sample.im,
            }
        })
    }
}
