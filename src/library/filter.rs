//! Filters and sort orders for the models of a library.

use std::path::PathBuf;

use crate::mesh::Format;

/// Selects models. The default selects all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Words that must all be in the model's path within its library folder, in any letter case.
    pub name: String,
    /// A directory that it must be in, at any depth.
    pub folder: Option<PathBuf>,
    /// The format that it must have.
    pub format: Option<Format>,
    /// The minimum length, width and height, in millimetres.
    pub smallest: [Option<f64>; 3],
    /// The maximum length, width and height, in millimetres.
    pub largest: [Option<f64>; 3],
    /// The [`Mesh::measure_spread`](crate::Mesh::measure_spread) in millimetres that it must have, within 5%.
    pub spread: Option<[f64; 3]>,
}

/// The minimum and the maximum of each of `lengths`, the longest first, for another model of the same size.
pub(super) fn compute_size_ranges(lengths: [f64; 3]) -> [(f64, f64); 3] {
    lengths.map(|length| {
        let tolerance = 0.05 * length + 0.002 * lengths[0];
        (length - tolerance, length + tolerance)
    })
}

impl Filter {
    /// Also requires these `dimensions` in millimetres, within 5%.
    pub fn with_size(mut self, dimensions: [f64; 3]) -> Self {
        for (axis, (minimum, maximum)) in compute_size_ranges(dimensions).into_iter().enumerate() {
            self.smallest[axis] = Some(self.smallest[axis].map_or(minimum, |bound| bound.max(minimum)));
            self.largest[axis] = Some(self.largest[axis].map_or(maximum, |bound| bound.min(maximum)));
        }
        self
    }
}

/// The order of a list of models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// By directory, then name.
    #[default]
    Path,
    /// By the file name alone.
    Name,
    /// The most recently modified first.
    Newest,
    /// The longest first.
    Largest,
    /// The most triangles first.
    Detail,
}
