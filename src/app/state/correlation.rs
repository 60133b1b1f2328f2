//! The state of the Correlation tab: the volume over all rotations, its peaks, and the decomposition.

use anyhow::Result;

use super::search::SearchState;
use super::target::Target;
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::prepared_figure::PreparedFigure;
use crate::app::runner::Runner;
use crate::app::shared::{Shared, SharedId};
use crate::app::viewport::orbit::Orbit;
use crate::app::viewport::scene::Texture;
use crate::descriptor::Recipe;
use crate::inspect::{Pair, PeakSummary, Slice};
use crate::jobs::Job;
use crate::library::{Library, ShapeId};
use crate::plot::correlation::{plot_shares, plot_slice};
use crate::plot::palette::Palette;
use crate::sphere::{Peak, Volume};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CorrelationPage {
    Peaks,
    Shares,
    Funnel,
}

#[derive(Clone, PartialEq)]
pub struct CorrelationControls {
    pub bandwidth: usize,
    /// The β of the map, in degrees. `None` shows the maximum over all.
    pub beta: Option<f64>,
    /// The fraction of the range below which the volume is transparent.
    pub threshold: f32,
    pub page: CorrelationPage,
    pub orbit: Orbit,
}

impl Default for CorrelationControls {
    fn default() -> Self {
        Self { bandwidth: 32, beta: None, threshold: 0.25, page: CorrelationPage::Peaks, orbit: Orbit::default() }
    }
}

/// One hand's volume, and the same resampled in the ball of rotations.
pub struct PreparedVolume {
    pub volume: Volume,
    pub field: Shared<Texture>,
    pub palette: Shared<Texture>,
    pub limits: [f32; 2],
}

fn prepare_volume(volume: Volume) -> Shared<PreparedVolume> {
    let side = (2 * volume.bandwidth).clamp(48, 96);
    let limits @ [min, max] = volume.limits();
    let bytes = volume.in_ball(side).into_iter().map(|value| (255.0 * (value - min) / (max - min)).round() as u8);
    let field = Texture::from_voxels(side, bytes.collect());
    Shared::new(PreparedVolume { volume, field, palette: Texture::from_palette(Palette::Heat), limits })
}

#[derive(Clone, PartialEq)]
pub struct ComputeVolumes {
    pair: Shared<Pair>,
    bandwidth: usize,
}

impl Computation for ComputeVolumes {
    type Output = Vec<Shared<PreparedVolume>>;

    fn compute(self, job: &Job, _: &egui::Context) -> Result<Self::Output> {
        Ok(job.map(self.pair.compute_volumes(self.bandwidth), prepare_volume)?)
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.pair == previous.pair
    }
}

/// An α–γ map, with the volume and the slice that it shows.
pub struct SliceMap {
    pub figure: PreparedFigure,
    pub volume: Shared<PreparedVolume>,
    pub slice: Slice,
}

#[derive(Clone, PartialEq)]
pub struct PlotSlice {
    pair: SharedId,
    volume: Shared<PreparedVolume>,
    slice: Slice,
    pose: Peak,
}

impl Computation for PlotSlice {
    type Output = SliceMap;

    fn compute(self, _: &Job, egui: &egui::Context) -> Result<SliceMap> {
        let figure = plot_slice(&self.volume.volume, self.slice, &self.pose, "pose shown");
        Ok(SliceMap { figure: PreparedFigure::new(egui, figure), volume: self.volume, slice: self.slice })
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.pair == previous.pair
    }
}

#[derive(Clone, PartialEq)]
pub struct ListPeaks {
    pair: Shared<Pair>,
}

impl Computation for ListPeaks {
    type Output = Vec<PeakSummary>;

    fn compute(self, job: &Job, _: &egui::Context) -> Result<Vec<PeakSummary>> {
        Ok(self.pair.list_peaks(job)?)
    }
}

#[derive(Clone, PartialEq)]
pub struct PlotShares {
    pair: Shared<Pair>,
    pose: Peak,
}

impl Computation for PlotShares {
    type Output = [PreparedFigure; 3];

    fn compute(self, _: &Job, egui: &egui::Context) -> Result<Self::Output> {
        Ok(plot_shares(&self.pair, &self.pose).map(|figure| PreparedFigure::new(egui, figure)))
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.pair == previous.pair
    }
}

#[derive(Clone, PartialEq)]
pub struct FindSlot {
    library: Shared<Library>,
    shape: ShapeId,
    recipe: Recipe,
    /// The shape may have been described since the previous search.
    results: SharedId,
}

impl Computation for FindSlot {
    type Output = Option<usize>;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Option<usize>> {
        Ok(self.library.slot_of(self.recipe, self.shape)?)
    }
}

#[derive(Default)]
pub struct CorrelationState {
    pub controls: CorrelationControls,
    pub volumes: AsyncValue<ComputeVolumes>,
    pub slice_map: AsyncValue<PlotSlice>,
    pub peaks: AsyncValue<ListPeaks>,
    pub shares: AsyncValue<PlotShares>,
    /// The slot of the selected model's descriptor, for the funnel.
    pub slot: AsyncValue<FindSlot>,
}

impl CorrelationState {
    /// The volume of the hand of `pose`, or the only one.
    pub fn find_volume(&self, pose: &Peak) -> Option<&Shared<PreparedVolume>> {
        let volumes = self.volumes.get_value()?;
        volumes.iter().find(|prepared| prepared.volume.hand == pose.hand).or(volumes.first())
    }

    pub fn update(&mut self, runner: &Runner, pair: Option<&Shared<Pair>>, orientation: Option<Peak>) {
        let posed_pair = pair.zip(orientation).map(|(pair, orientation)| (pair, pair.correlate_at(orientation)));
        let bandwidth = self.controls.bandwidth;
        self.volumes.update(runner, pair.cloned().map(|pair| ComputeVolumes { pair, bandwidth }));
        self.peaks.update(runner, pair.cloned().map(|pair| ListPeaks { pair }));
        let slice = posed_pair.and_then(|(pair, pose)| {
            let volume = self.find_volume(&pose)?.clone();
            let beta = self.controls.beta;
            let slice = beta.map_or(Slice::Highest, |beta| Slice::from_beta_fraction(&volume.volume, beta / 180.0));
            Some(PlotSlice { pair: pair.get_id(), volume, slice, pose })
        });
        self.slice_map.update(runner, slice);
        if self.controls.page == CorrelationPage::Shares || pair.is_none() {
            let shares = posed_pair.map(|(pair, pose)| PlotShares { pair: pair.clone(), pose });
            self.shares.update(runner, shares);
        }
    }

    pub fn update_slot(&mut self, runner: &Runner, search: &SearchState, selected: Option<&Target>) {
        let input = match (self.controls.page, search.results.get_value(), selected) {
            (CorrelationPage::Funnel, Some(results), Some(Target::Model { library, model })) => Some(FindSlot {
                library: library.clone(),
                shape: model.shape,
                recipe: search.settings.recipe(),
                results: results.get_id(),
            }),
            _ => None,
        };
        self.slot.update(runner, input);
    }
}
