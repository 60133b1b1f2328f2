//! The figures of the views' features: channels over the sphere, and the energy of the spectrum.

use super::figure::{Axis, Content, Figure, Heatmap, Series};
use super::palette::Palette;
use super::role::Role;
use crate::inspect::{Channel, Component, Inspection};
use crate::sphere::Grid;

/// The number of a gallery's columns over the number of its rows.
const GALLERY_ASPECT_RATIO: f64 = 1.6;

/// A figure of `heatmap`, which covers all cells of `grid`, over azimuth and colatitude.
pub(super) fn plot_on_sphere(name: &str, title: &str, grid: Grid, heatmap: Heatmap) -> Figure {
    let x = Axis::from_full_circle("azimuth φ", 2 * grid.bandwidth);
    Figure::new(name, title, x, Axis::from_angles("colatitude θ", 0.0, 180.0), Content::Heatmap(heatmap))
}

fn build_feature_heatmap(inspection: &Inspection, channel: Channel) -> Heatmap {
    let (quantity, palette) = match channel.component {
        Component::Magnitude => ("magnitude", Palette::Sequential),
        Component::Real => ("real part", Palette::Signed),
        Component::Imaginary => ("imaginary part", Palette::Signed),
    };
    Heatmap::new(quantity, palette, 2 * inspection.get_grid().bandwidth, inspection.compute_feature_map(channel))
}

fn plot_feature_heatmap(inspection: &Inspection, role: Role, channel: Channel, heatmap: Heatmap) -> Figure {
    let title = format!("{}: {}", role.get_title(), inspection.get_recipe().kind().name_of(channel.field));
    plot_on_sphere(&format!("feature-map-{}", role.get_name()), &title, inspection.get_grid(), heatmap)
}

pub fn plot_feature_map(inspection: &Inspection, role: Role, channel: Channel) -> Figure {
    plot_feature_heatmap(inspection, role, channel, build_feature_heatmap(inspection, channel))
}

/// `channel` of `query`. With `aligned_model`, also that of the match on the same scale, and their difference.
pub fn plot_feature_maps(
    query: &Inspection,
    aligned_model: Option<&Inspection>,
    channel: Channel,
) -> Vec<(Role, Figure)> {
    let query_map = build_feature_heatmap(query, channel);
    let heatmaps = match aligned_model {
        None => vec![(Role::Query, query_map)],
        Some(model) => {
            let model_map = build_feature_heatmap(model, channel);
            let limits = [query_map.limits[0].min(model_map.limits[0]), query_map.limits[1].max(model_map.limits[1])];
            let differences = model_map.values.iter().zip(&query_map.values).map(|(a, b)| a - b).collect();
            let difference_map = Heatmap::new("match less query", Palette::Signed, query_map.column_count, differences);
            vec![
                (Role::Query, query_map.with_limits(limits)),
                (Role::Match, model_map.with_limits(limits)),
                (Role::Difference, difference_map),
            ]
        }
    };
    heatmaps.into_iter().map(|(role, heatmap)| (role, plot_feature_heatmap(query, role, channel, heatmap))).collect()
}

/// The tiles of the gallery of channels.
#[derive(Clone, Copy)]
pub struct GalleryLayout {
    field_count: usize,
    column_count: usize,
    /// The cells across a tile, with one for the gap to the next.
    tile_pitch: usize,
}

impl GalleryLayout {
    pub fn new(inspection: &Inspection) -> Self {
        let field_count = inspection.count_fields();
        let column_count = (GALLERY_ASPECT_RATIO * field_count as f64).sqrt().ceil() as usize;
        Self { field_count, column_count, tile_pitch: 2 * inspection.get_grid().bandwidth + 1 }
    }

    /// The feature whose tile contains a cell of the gallery's heatmap.
    pub fn find_field(self, [column, row]: [usize; 2]) -> Option<usize> {
        Some(row / self.tile_pitch * self.column_count + column / self.tile_pitch)
            .filter(|&field| field < self.field_count)
    }
}

/// The magnitude of every channel over the sphere, each scaled to its own maximum.
pub fn plot_gallery(inspection: &Inspection, role: Role) -> Figure {
    let layout = GalleryLayout::new(inspection);
    let GalleryLayout { field_count, column_count, tile_pitch } = layout;
    let row_count = field_count.div_ceil(column_count);
    let tiles: Vec<Heatmap> =
        (0..field_count).map(|field| build_feature_heatmap(inspection, Channel::new(field))).collect();
    let width = column_count * tile_pitch;
    let get_value = |index: usize| {
        let cell = [index % width, index / width];
        let tile = &tiles[layout.find_field(cell)?];
        let [x, y] = cell.map(|coordinate| coordinate % tile_pitch);
        (x.max(y) < tile.column_count).then(|| tile.values[y * tile.column_count + x] / tile.limits[1])
    };
    let values = (0..width * row_count * tile_pitch).map(|index| get_value(index).unwrap_or(f32::NAN)).collect();
    Figure::new(
        &format!("channels-{}", role.get_name()),
        &format!("{}: every channel over the sphere", role.get_title()),
        Axis::from_categories("channel, across", (0..column_count).map(|column| format!("+{column}")).collect()),
        Axis::from_categories("channel, down", (0..row_count).map(|row| (row * column_count).to_string()).collect()),
        Content::Heatmap(Heatmap::new("share of the channel's highest", Palette::Sequential, width, values)),
    )
}

fn build_degree_axis(inspection: &Inspection) -> Axis {
    Axis::from_categories("degree", inspection.spectrum.blocks().iter().map(|block| block.degree.to_string()).collect())
}

/// The fraction of the correlated spectrum's energy in each degree and channel.
fn plot_energy(inspection: &Inspection, role: Role) -> Figure {
    let column_count = inspection.spectrum.blocks().iter().map(|block| block.channels).max().unwrap_or(1);
    let mut values = Vec::new();
    for (block, matrix) in inspection.spectrum.matrices() {
        values.extend(matrix.row_iter().map(|channel| (100.0 * channel.norm_squared()).max(1e-3).log10()));
        values.extend(std::iter::repeat_n(f32::NAN, column_count - block.channels));
    }
    Figure::new(
        &format!("energy-{}", role.get_name()),
        &format!("{}: energy by degree and channel", role.get_title()),
        Axis::from_categories("whitened channel", (0..column_count).map(|channel| channel.to_string()).collect()),
        build_degree_axis(inspection),
        Content::Heatmap(Heatmap::new("log10 of % of energy", Palette::Heat, column_count, values)),
    )
}

/// The energy of `query` by degree and channel, that of both by degree, and that of `model` by degree and channel.
pub fn plot_energies(query: &Inspection, model: Option<&Inspection>) -> Vec<Figure> {
    let build_series = |inspection: &Inspection, role: Role| {
        let percentages = inspection.spectrum.matrices().map(|(_, matrix)| 100.0 * matrix.norm_squared());
        Series::from_values(role.get_name(), role.get_color(), percentages)
    };
    let mut series = vec![build_series(query, Role::Query)];
    series.extend(model.map(|model| build_series(model, Role::Match)));
    let by_degree =
        Figure::from_bars("energy-by-degree", "Energy by degree", build_degree_axis(query), "% of energy", series);
    let mut figures = vec![plot_energy(query, Role::Query), by_degree];
    figures.extend(model.map(|model| plot_energy(model, Role::Match)));
    figures
}
