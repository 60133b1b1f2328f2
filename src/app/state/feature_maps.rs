//! The state of the page of feature maps: one channel over the sphere, every channel, and the energy.

use anyhow::Result;

use super::inspector::{Inspected, InspectorState};
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::prepared_figure::{PreparedFigure, compute_pixels};
use crate::app::runner::Runner;
use crate::app::viewport::orbit::Orbit;
use crate::app::viewport::scene::{Item, Material, Texture};
use crate::descriptor::Kind;
use crate::inspect::{Channel, Component, Inspection};
use crate::jobs::Job;
use crate::plot::features::{GalleryLayout, plot_energies, plot_feature_maps, plot_gallery};
use crate::plot::figure::Figure;
use crate::plot::role::Role;

#[derive(Clone, PartialEq)]
pub struct FeatureMapControls {
    pub channel: Channel,
    pub orbit: Orbit,
}

impl Default for FeatureMapControls {
    fn default() -> Self {
        Self { channel: Channel::new(1), orbit: Orbit::default() }
    }
}

pub struct FeatureMap {
    pub role: Role,
    pub figure: PreparedFigure,
    pub globe: Item,
}

#[derive(Clone, PartialEq)]
pub struct PlotFeatureMaps {
    inspected: Inspected,
    channel: Channel,
}

impl Computation for PlotFeatureMaps {
    type Output = Vec<FeatureMap>;

    fn compute(self, _: &Job, egui: &egui::Context) -> Result<Vec<FeatureMap>> {
        let prepare_map = |(role, figure): (Role, Figure)| {
            let heatmap = figure.get_heatmap().expect("a feature map is a heatmap");
            let texture = Texture::from_pixels(heatmap.column_count, compute_pixels(heatmap));
            let globe = Item::from_unit_sphere(Material::Globe(texture));
            FeatureMap { role, globe, figure: PreparedFigure::new(egui, figure) }
        };
        let figures = plot_feature_maps(&self.inspected.query, self.inspected.get_aligned_model(), self.channel);
        Ok(figures.into_iter().map(prepare_map).collect())
    }

    fn is_update_of(&self, _: &Self) -> bool {
        true
    }
}

pub struct Overview {
    pub gallery: PreparedFigure,
    pub gallery_layout: GalleryLayout,
    pub energies: Vec<PreparedFigure>,
}

#[derive(Clone, PartialEq)]
pub struct PlotOverview {
    inspected: Inspected,
}

impl Computation for PlotOverview {
    type Output = Overview;

    fn compute(self, _: &Job, egui: &egui::Context) -> Result<Overview> {
        let Inspected { query, pair, .. } = &self.inspected;
        let energies = plot_energies(query, pair.as_ref().map(|pair| &*pair.model));
        Ok(Overview {
            gallery: PreparedFigure::new(egui, plot_gallery(query, Role::Query)),
            gallery_layout: GalleryLayout::new(query),
            energies: energies.into_iter().map(|figure| PreparedFigure::new(egui, figure)).collect(),
        })
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.inspected.query == previous.inspected.query
    }
}

/// The components that differ for the features of `kind`.
pub fn list_components(kind: Kind) -> &'static [Component] {
    match kind {
        Kind::Oriented => &[Component::Magnitude, Component::Real, Component::Imaginary],
        Kind::Silhouette => &[Component::Magnitude],
    }
}

pub fn get_max_degree(inspection: &Inspection) -> usize {
    inspection.spectrum.blocks().last().map_or(0, |block| block.degree)
}

/// The nearest to `channel` that `inspection` has.
fn clamp_channel(channel: Channel, inspection: &Inspection) -> Channel {
    let has_component = list_components(inspection.get_recipe().kind()).contains(&channel.component);
    Channel {
        field: channel.field.min(inspection.count_fields() - 1),
        component: if has_component { channel.component } else { Component::Magnitude },
        max_degree: channel.max_degree.map(|degree| degree.min(get_max_degree(inspection))),
    }
}

#[derive(Default)]
pub struct FeatureMapState {
    pub controls: FeatureMapControls,
    pub maps: AsyncValue<PlotFeatureMaps>,
    pub overview: AsyncValue<PlotOverview>,
}

impl FeatureMapState {
    pub fn update(&mut self, runner: &Runner, inspector: &InspectorState) {
        let inspected = inspector.get_inspected();
        if let Some(inspected) = &inspected {
            self.controls.channel = clamp_channel(self.controls.channel, &inspected.query);
        }
        let channel = self.controls.channel;
        self.maps.update(runner, inspected.clone().map(|inspected| PlotFeatureMaps { inspected, channel }));
        self.overview.update(runner, inspected.map(|inspected| PlotOverview { inspected }));
    }
}
