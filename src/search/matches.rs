//! From the ranked slots of an index to the library's models, each with its pose.

use super::cascade::{Funnel, Hit, rank};
use super::options::Request;
use super::settings::Settings;
use crate::align::{COPY, PointCloud};
use crate::descriptor::{Descriptor, Shape};
use crate::jobs::Job;
use crate::library::{Coverage, Index, Library, Model, Result};
use crate::logging::ResultExt;
use crate::mesh::{Mesh, ReadError, Transform};
use crate::sphere::{Hand, Peak};

/// One model that resembles the query.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    /// The model.
    pub model: Model,
    /// What it is ranked by. It depends on the library, and never rises with rank.
    pub similarity: f32,
    /// The refined peak of its correlation with the query, which depends only on the pair. With the silhouette
    /// methods, its rotation may be that of an equally high peak in which the surfaces are closer.
    pub peak: Peak,
    /// Maps the match's file onto the query's: centre on centre, at the same size, in the peak's pose.
    pub transform: Transform,
    /// Whether its descriptor is nearly that of the match before it. Only a comparison of their surfaces
    /// could show that they are the same.
    pub look_alike: bool,
}

impl Match {
    /// Whether its mirror image is what resembles the query.
    pub fn mirrored(&self) -> bool {
        self.peak.hand == Hand::Mirrored
    }

    /// Reads its full mesh from its file.
    ///
    /// # Errors
    /// Fails if the file is unavailable or no longer holds the model.
    pub fn mesh(&self) -> Result<Mesh, ReadError> {
        self.model.mesh()
    }
}

/// The results of a search.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Results {
    /// The best matches, best first.
    pub matches: Vec<Match>,
    /// How many of them resemble the query. The rest are no better than chance.
    pub resembling: usize,
    /// How much of the library had this method's descriptor.
    pub coverage: Coverage,
    /// What each stage kept.
    pub funnel: Funnel,
}

/// Ranks the models of `library` that pass the filter of `request` and have a descriptor like `query`.
/// With the query's `shape`, the surfaces choose between equal peaks.
pub(super) fn find_matches(
    library: &Library,
    query: &Descriptor,
    shape: Option<&Shape>,
    request: &Request,
    job: &Job,
) -> Result<Results> {
    let settings = &request.settings;
    let query_points =
        shape.filter(|_| settings.has_ambiguous_peaks()).map(|shape| PointCloud::new(shape.mesh(), &query.placement));
    let index = library.narrowed(&library.descriptors(query.recipe)?, &request.filter)?;
    let mut ranking = rank(&index, query, &request.settings, job)?;
    let mut matches = Vec::<Match>::new();
    // The number of matches that count towards `request.top`.
    let mut match_count = 0;
    for hit in ranking.by_ref() {
        // All hits that tie with the last match are needed, so that their paths can break the tie.
        let is_tied = matches.last().is_some_and(|last| {
            last.similarity == hit.similarity && Some(last.peak.height) == hit.peak.map(|peak| peak.height)
        });
        if match_count >= request.top && !is_tied && !(request.look_alikes_free && hit.look_alike) {
            break;
        }
        job.check()?;
        let Some(shape) = library.shape_in(query.recipe, hit.slot)? else { continue };
        let Some(mut peak) = compute_peak(&hit, query, &index, settings) else { continue };
        let models = library.models_of(shape, &request.filter)?;
        if let Some((query_points, model)) = query_points.as_ref().zip(models.first())
            && let Some(preview) = library.preview(shape).ok_or_log(shape)
        {
            let spectra = [&query.bytes, index.bytes(hit.slot)].map(|bytes| settings.spectrum(bytes, usize::MAX));
            let model_points = PointCloud::new(&preview, &model.placement);
            peak.rotation =
                settings.disambiguate_peak(spectra.each_ref(), [query_points, &model_points], peak).rotation;
        }
        for (model_index, model) in models.into_iter().enumerate() {
            let look_alike = !matches.is_empty() && (hit.look_alike || model_index > 0);
            match_count += usize::from(!(look_alike && request.look_alikes_free));
            let transform = query.placement.receive(&model.placement, &peak.matrix());
            matches.push(Match { model, similarity: hit.similarity, peak, transform, look_alike });
        }
    }
    sort_ties_by_source(&mut matches);
    if !request.look_alikes_free {
        matches.truncate(request.top);
    }
    index.check_integrity()?;
    let resembling = count_resembling(&matches, query.recipe.kind().chance());
    Ok(Results { matches, resembling, coverage: library.coverage(query.recipe)?, funnel: ranking.funnel })
}

/// The refined peak of `hit`. `None` if `settings` exclude mirror images and `hit` is one of `query`.
fn compute_peak(hit: &Hit, query: &Descriptor, index: &Index, settings: &Settings) -> Option<Peak> {
    let refine_peak = |settings: &Settings| {
        settings
            .peak(&settings.spectrum(&query.bytes, usize::MAX), &settings.spectrum(index.bytes(hit.slot), usize::MAX))
    };
    if !settings.mirrors {
        let peak = refine_peak(&Settings { mirrors: true, ..*settings });
        if peak.hand == Hand::Mirrored && peak.height > COPY {
            return None;
        }
    }
    Some(hit.peak.unwrap_or_else(|| refine_peak(settings)))
}

fn sort_ties_by_source(matches: &mut [Match]) {
    for tied in matches.chunk_by_mut(|a, b| a.similarity == b.similarity && a.peak.height == b.peak.height) {
        let is_first_a_look_alike = tied[0].look_alike;
        tied.sort_by(|a, b| a.model.source.cmp(&b.model.source));
        for (index, tied_match) in tied.iter_mut().enumerate() {
            tied_match.look_alike = is_first_a_look_alike || index > 0;
        }
    }
}

/// The length of the prefix of `matches` that best separates the correlations above `chance` from those below.
fn count_resembling(matches: &[Match], chance: f32) -> usize {
    let mut balance = 0;
    let mut best_balance = 0;
    let mut best_count = 0;
    for (index, candidate) in matches.iter().enumerate() {
        let is_above_chance = candidate.peak.height >= chance;
        balance += if is_above_chance { 1 } else { -1 };
        if is_above_chance && balance >= best_balance {
            best_balance = balance;
            best_count = index + 1;
        }
    }
    best_count
}
