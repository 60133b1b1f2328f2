//! The figures of a correlation: its α–γ maps, and its decomposition in one pose.

use super::features::plot_on_sphere;
use super::figure::{Axis, Content, Figure, Heatmap, Series};
use super::palette::Palette;
use crate::inspect::{Pair, Slice, unroll_grid};
use crate::sphere::{Hand, Peak, Volume, Zyz};
use crate::views::MATCH_COLOUR;

/// The colour that marks the current pose.
pub const POSE_COLOR: [u8; 3] = [80, 230, 255];

/// The α–γ map of `slice` of `volume`. `pose` is marked as `pose_label` if it has the volume's hand.
pub fn plot_slice(volume: &Volume, slice: Slice, pose: &Peak, pose_label: &str) -> Figure {
    let (name, title_suffix) = match volume.hand {
        Hand::Same => ("correlation-map", ""),
        Hand::Mirrored => ("correlation-map-mirrored", ", mirrored"),
    };
    let mut heatmap = Heatmap::new("correlation", Palette::Heat, volume.side(), slice.extract_values(volume));
    let title = match slice {
        Slice::Highest => format!("Highest correlation over β{title_suffix}"),
        Slice::At(_) => {
            // All slices have one scale, so that they can be compared.
            heatmap.limits = volume.limits();
            let beta = volume.angles(slice.get_cell(volume, [0, 0])).beta.to_degrees();
            format!("Correlation at β = {beta:.1}°{title_suffix}")
        }
    };
    let x = Axis::from_full_circle("α", volume.side());
    let y = Axis::from_full_circle("γ", volume.side());
    let mut figure = Figure::new(name, &title, x, y, Content::Heatmap(heatmap));
    if pose.hand == volume.hand {
        let Zyz { alpha, gamma, .. } = Zyz::of(&pose.rotation);
        let start = figure.x.range[0];
        let point = [alpha, gamma].map(|angle| (angle.to_degrees() - start) % 360.0 + start);
        figure.overlays.push(Series::new(pose_label, POSE_COLOR, [point]));
    }
    figure
}

fn plot_share_bars(name: &str, title: &str, x_label: &str, shares: impl Iterator<Item = (String, f64)>) -> Figure {
    let (names, values): (Vec<String>, Vec<f64>) = shares.unzip();
    let series = vec![Series::from_values("share", MATCH_COLOUR, values)];
    Figure::from_bars(name, title, Axis::from_categories(x_label, names), "share of the correlation", series)
}

/// The shares of the correlation of `pair` in `pose`: by degree, by group of channels and by view.
pub fn plot_shares(pair: &Pair, pose: &Peak) -> [Figure; 3] {
    let shares = pair.compute_shares(pose);
    let grid = pair.query.get_grid();
    let by_degree = shares.by_degree.into_iter().map(|(degree, share)| (degree.to_string(), share));
    // A view and its opposite have half of their share each.
    let by_view = unroll_grid(grid, |point, _| shares.by_view[point] as f32 / 2.0);
    let by_view = Heatmap::new("share", Palette::Signed, 2 * grid.bandwidth, by_view);
    [
        plot_share_bars("shares-by-degree", "Shares by degree", "degree", by_degree),
        plot_share_bars("shares-by-group", "Shares by channel group", "group", shares.by_group.into_iter()),
        plot_on_sphere("shares-by-view", "Shares by the query's view", grid, by_view),
    ]
}
