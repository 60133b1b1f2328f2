//! The intermediate results of describing one shape.

use std::borrow::Cow;
use std::sync::Arc;

use rustfft::num_complex::Complex32;

use crate::align::Subject;
use crate::descriptor::{Recipe, Shape};
use crate::search::Settings;
use crate::sphere::{Grid, Peak, Spectrum};

/// One shape with its views' features, its raw spectrum and the spectrum that is correlated.
pub struct Inspection {
    pub subject: Arc<Subject>,
    /// The settings of the search whose numbers these are.
    pub settings: Settings,
    /// The pose that it is described in. `None` is the file's own.
    pose: Option<Peak>,
    /// Each view's features.
    pub(super) samples: Vec<Complex32>,
    /// Their spectrum, before whitening.
    pub(super) raw_spectrum: Spectrum,
    /// Whitened, quantised and normalised.
    pub spectrum: Spectrum,
}

impl Inspection {
    /// Describes `subject` as a search with `settings` does, in its file's pose or rotated to `pose`.
    pub fn new(subject: Arc<Subject>, settings: Settings, pose: Option<Peak>) -> Self {
        let recipe = settings.recipe();
        let samples = recipe.samples(&subject.shape.turned(pose.as_ref()));
        let raw_spectrum = recipe.transform().forward(&samples);
        let spectrum = settings.spectrum(&recipe.encode(&recipe.whiten(&raw_spectrum)), usize::MAX);
        Self { subject, settings, pose, samples, raw_spectrum, spectrum }
    }

    pub fn get_recipe(&self) -> Recipe {
        self.settings.recipe()
    }

    /// The grid of its views.
    pub fn get_grid(&self) -> Grid {
        self.get_recipe().grid()
    }

    /// The number of a view's features that the search uses.
    pub fn count_fields(&self) -> usize {
        self.get_recipe().transform().fields().len().min(self.settings.channels())
    }

    /// The features of the view in `cell` of the whole grid, or of its opposite view.
    pub fn get_features(&self, cell: usize) -> &[Complex32] {
        let field_count = self.get_recipe().transform().fields().len();
        let (point, _) = self.get_grid().upper(cell);
        &self.samples[point * field_count..][..field_count]
    }

    pub(super) fn get_posed_shape(&self) -> Cow<'_, Shape> {
        self.subject.shape.turned(self.pose.as_ref())
    }
}
