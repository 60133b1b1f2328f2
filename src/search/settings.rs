//! A method of search with its parameters.

use strum::VariantArray;

use super::method::Method;
use crate::align::{PointCloud, best_peak, choose_peak_by_surfaces};
use crate::descriptor::{Kind, Recipe, silhouette};
use crate::sphere::{Correlation, CorrelationPlan, Peak, Spectrum};

/// The bandwidth of the rotation grid for `oriented`. Peaks are refined off the grid, so a finer one gains nothing.
const ORIENTED_ROTATION_BANDWIDTH: usize = 8;
/// The bandwidth of the last stage of `coarse-to-fine`.
const COARSE_TO_FINE_BANDWIDTH: usize = 17;

/// A method with its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The method.
    pub method: Method,
    /// The bandwidth of the grid of views. `None` is the method's default.
    pub bandwidth: Option<usize>,
    /// The bandwidth of the grid of rotations. `None` is the method's default.
    pub rotation_bandwidth: Option<usize>,
    /// Whether `oriented` re-ranks its shortlist. The other methods never do.
    pub rerank: bool,
    /// Whether a model's mirror image may match.
    pub mirrors: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Method::default())
    }
}

/// Every recipe that no method uses at its default bandwidth.
pub(super) fn list_custom_recipes() -> Vec<Recipe> {
    let defaults: Vec<Recipe> = Method::VARIANTS.iter().map(|&method| Settings::new(method).recipe()).collect();
    let list_recipes = |&kind: &Kind| kind.bandwidths().map(move |bandwidth| Recipe::new(kind, Some(bandwidth)));
    Kind::VARIANTS.iter().flat_map(list_recipes).filter(|recipe| !defaults.contains(recipe)).collect()
}

impl Settings {
    /// `method` with its default parameters.
    pub fn new(method: Method) -> Self {
        Self { method, bandwidth: None, rotation_bandwidth: None, rerank: true, mirrors: true }
    }

    /// The default method for descriptors of `recipe`.
    pub fn for_recipe(recipe: Recipe) -> Self {
        let method = match recipe.kind() {
            Kind::Oriented => Method::Oriented,
            Kind::Silhouette => Method::Silhouette,
        };
        Self { bandwidth: Some(recipe.grid().bandwidth), ..Self::new(method) }
    }

    /// The recipe of the descriptors that it compares.
    pub fn recipe(&self) -> Recipe {
        let default_bandwidth = match self.method {
            Method::CoarseToFine => Some(COARSE_TO_FINE_BANDWIDTH),
            Method::Oriented | Method::Silhouette | Method::Zernike | Method::Invariants | Method::Filtered => None,
        };
        Recipe::new(self.method.get_kind(), self.bandwidth.or(default_bandwidth))
    }

    /// The bandwidth of the grid of rotations in its last stage.
    pub fn rotation_grid(&self) -> usize {
        self.rotation_bandwidth.unwrap_or_else(|| match self.method.get_kind() {
            Kind::Oriented => ORIENTED_ROTATION_BANDWIDTH,
            Kind::Silhouette => self.recipe().grid().bandwidth,
        })
    }

    /// The maximum number of a descriptor's channels that it uses.
    pub fn channels(&self) -> usize {
        match self.method {
            Method::Zernike => silhouette::ZERNIKE,
            Method::Oriented | Method::Silhouette | Method::Invariants | Method::Filtered | Method::CoarseToFine => {
                usize::MAX
            }
        }
    }

    /// The refined peak of the correlation of `query` and `model`.
    pub fn peak(&self, query: &Spectrum, model: &Spectrum) -> Peak {
        let correlation = Correlation::new(query, model);
        let plan = CorrelationPlan::shared(query.blocks(), self.rotation_grid());
        let grid_maxima =
            correlation.hands().iter().filter_map(|&hand| correlation.volume(&plan, hand).local_maxima().next());
        best_peak(&correlation, &plan, grid_maxima)
    }

    /// Whether its descriptor cannot tell a shape from its point reflection.
    pub(crate) fn has_ambiguous_peaks(&self) -> bool {
        match self.recipe().kind() {
            Kind::Oriented => false,
            Kind::Silhouette => true,
        }
    }

    /// `peak` of the two spectra, or an equally high one in which the surfaces `query` and `model` are closer.
    pub(crate) fn disambiguate_peak(
        &self,
        [query_spectrum, model_spectrum]: [&Spectrum; 2],
        [query, model]: [&PointCloud; 2],
        peak: Peak,
    ) -> Peak {
        let plan = CorrelationPlan::shared(query_spectrum.blocks(), self.rotation_grid());
        choose_peak_by_surfaces(&Correlation::new(query_spectrum, model_spectrum), &plan, peak, query, model)
    }

    /// The spectrum that it correlates for a descriptor's `bytes`, with the degrees below `bandwidth`.
    pub fn spectrum(&self, bytes: &[u8], bandwidth: usize) -> Spectrum {
        let spectrum = self.recipe().spectrum(bytes, bandwidth, self.channels());
        if self.mirrors { spectrum } else { spectrum.one_handed() }
    }
}
