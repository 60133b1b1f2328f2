//! Seeded generators of shapes: recognisable families, and random assemblies of primitives.

mod assembly;
mod families;
#[doc(hidden)]
pub mod solids;

pub use assembly::Assembly;
pub use families::Family;

use crate::mesh::Mesh;

/// One model of the sample library.
pub struct Sample {
    /// What it is.
    pub family: Family,
    /// Which of its family it is.
    pub number: u64,
    /// Its name, such as `mug-03`.
    pub name: String,
    /// Its surface, in millimetres.
    pub mesh: Mesh,
}

impl Sample {
    /// A family's member, upright. The sample library holds those from 1 to [`Self::PER_FAMILY`].
    pub fn new(family: Family, number: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(1000 * family as u64 + number);
        Self { family, number, name: format!("{}-{number:02}", family.name()), mesh: family.generate(&mut rng) }
    }

    /// How many members of each family the sample library holds.
    pub const PER_FAMILY: u64 = 8;

    /// The sample library. All but the first two of a family lie in any pose, as real files do.
    pub fn library() -> impl Iterator<Item = Self> {
        let mut rng = fastrand::Rng::with_seed(1);
        let upright = Family::ALL
            .into_iter()
            .flat_map(|family| (1..=Self::PER_FAMILY).map(move |number| Self::new(family, number)));
        upright.map(move |sample| {
            let turn = if sample.number > 2 {
                crate::sphere::random_rotation(&mut rng).scaled_axis().into()
            } else {
                [0.0; 3]
            };
            Self { mesh: solids::placed(sample.mesh, turn, [0.0; 3]), ..sample }
        })
    }
}

/// A number drawn uniformly from a range.
fn between(rng: &mut fastrand::Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}
