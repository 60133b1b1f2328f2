//! Two-dimensional α–γ maps of a correlation volume.

use crate::sphere::Volume;

/// Which part of a volume an α–γ map shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slice {
    /// The maximum over all β.
    Highest,
    /// The β with this index.
    At(usize),
}

impl Slice {
    /// The slice of `volume` that contains the angle `beta`, given as a fraction of π.
    pub fn from_beta_fraction(volume: &Volume, beta: f64) -> Self {
        Self::At((beta * volume.side() as f64) as usize)
    }

    /// The cell of `volume` that the column `alpha` and the row `gamma` of the map show.
    pub fn get_cell(self, volume: &Volume, [alpha, gamma]: [usize; 2]) -> usize {
        match self {
            Self::Highest => (0..volume.side())
                .map(|beta| volume.cell(alpha, beta, gamma))
                .max_by(|&a, &b| volume.values[a].total_cmp(&volume.values[b]))
                .expect("a volume has cells"),
            Self::At(beta) => volume.cell(alpha, beta.min(volume.side() - 1), gamma),
        }
    }

    /// The values of the map, in row-major order.
    pub fn extract_values(self, volume: &Volume) -> Vec<f32> {
        let side = volume.side();
        (0..side * side).map(|index| volume.values[self.get_cell(volume, [index % side, index / side])]).collect()
    }
}
