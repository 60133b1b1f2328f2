//! From a shape to its whitened spectrum: the views' features, the harmonic transform and the whitening.

use std::sync::OnceLock;

use rustfft::num_complex::Complex32;

use super::kind::{Kind, MAX_BANDWIDTH};
use super::recipe::Recipe;
use super::shape::Shape;
use super::whitening::Whitening;
use super::{oriented, silhouette};
use crate::sphere::{Block, Spectrum, SphericalTransform};

/// What is computed once for each recipe. Fitting the assets needs the transform without the whitening.
struct Plan {
    transform: OnceLock<SphericalTransform>,
    whitening: OnceLock<Whitening>,
}

/// The plans of one kind, indexed by bandwidth.
type PlanCache = [Plan; MAX_BANDWIDTH + 1];

const fn create_plan_cache() -> PlanCache {
    [const { Plan { transform: OnceLock::new(), whitening: OnceLock::new() } }; _]
}

impl Recipe {
    fn get_plan(self) -> &'static Plan {
        static ORIENTED: PlanCache = create_plan_cache();
        static SILHOUETTE: PlanCache = create_plan_cache();
        let cache = match self.kind() {
            Kind::Oriented => &ORIENTED,
            Kind::Silhouette => &SILHOUETTE,
        };
        &cache[self.grid().bandwidth]
    }

    /// Renders `shape` and computes each view's features, in the layout of [`Self::transform`].
    pub fn samples(self, shape: &Shape) -> Vec<Complex32> {
        match self.kind() {
            Kind::Oriented => oriented::samples(shape, self.grid()),
            Kind::Silhouette => silhouette::samples(shape, self.grid()),
        }
    }

    /// The transform from its samples to its raw spectrum.
    pub fn transform(self) -> &'static SphericalTransform {
        self.get_plan().transform.get_or_init(|| match self.kind() {
            Kind::Oriented => oriented::transform(self.grid()),
            Kind::Silhouette => silhouette::transform(self.grid()),
        })
    }

    fn get_whitening(self) -> &'static Whitening {
        self.get_plan().whitening.get_or_init(|| match self.kind() {
            Kind::Oriented => oriented::whitening(self.transform()),
            Kind::Silhouette => silhouette::whitening(self.transform()),
        })
    }

    /// Maps the spectrum `raw` to the channels that are compared. The result is not normalised.
    pub fn whiten(self, raw: &Spectrum) -> Spectrum {
        self.get_whitening().apply(raw)
    }

    /// The adjoint of the linear part of [`Self::whiten`]: maps `weights` of the compared channels to weights
    /// of the raw ones. `weights` may be truncated.
    pub fn unwhiten(self, weights: &Spectrum) -> Spectrum {
        self.get_whitening().adjoint(weights)
    }

    /// What [`Self::whiten`] first subtracts from a raw spectrum. It has only degree 0.
    pub fn mean(self) -> Spectrum {
        let blocks: Vec<Block> = self.transform().channels().map(|(block, _)| block).take(1).collect();
        Spectrum::new(blocks, self.get_whitening().mean.as_slice().to_vec())
    }

    /// The layout of its whitened spectra.
    pub fn blocks(self) -> &'static [Block] {
        &self.get_whitening().blocks
    }
}
