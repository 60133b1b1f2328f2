//! Computes the descriptor of a shape.

use super::recipe::Recipe;
use super::shape::{Placement, Shape};
use crate::mesh::Mesh;
use crate::sphere::Spectrum;

/// All that a search needs to know of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Descriptor {
    /// How it was computed. Only descriptors of one recipe can be compared.
    pub recipe: Recipe,
    /// The model's centre and size in its file.
    pub placement: Placement,
    /// What the library stores, as [`Recipe::spectrum`] and [`Recipe::key`] decode it.
    pub bytes: Vec<u8>,
}

impl Descriptor {
    /// Its whitened spectrum, of norm 1.
    pub fn spectrum(&self) -> Spectrum {
        self.recipe.spectrum(&self.bytes, usize::MAX, usize::MAX)
    }
}

impl Recipe {
    /// Computes the descriptor of `shape`.
    pub fn describe(self, shape: &Shape) -> Descriptor {
        let spectrum = self.whiten(&self.transform().forward(&self.samples(shape)));
        Descriptor { recipe: self, placement: shape.placement(), bytes: self.encode(&spectrum) }
    }
}

/// Computes the descriptor of `mesh` by the default recipe.
pub fn describe(mesh: &Mesh) -> Descriptor {
    Recipe::default().describe(&Shape::new(mesh))
}
