//! The figures of the rendered views: all of them on the unrolled grid, and one in detail.

use std::ops::Range;

use super::features::plot_on_sphere;
use super::figure::{Axis, Content, Figure, Heatmap, Series};
use super::palette::Palette;
use super::role::Role;
use crate::descriptor::{Kind, silhouette};
use crate::inspect::{Inspection, SquareImage};
use crate::jobs::{Cancelled, Job};

const CONTOUR_COLOR: [u8; 3] = [255, 92, 110];
const CENTROID_COLOR: [u8; 3] = [30, 190, 110];

fn build_gray_heatmap(quantity: &str, image: SquareImage) -> Heatmap {
    Heatmap::new(quantity, Palette::Gray, image.side, image.values).with_limits([0.0, 1.0])
}

/// Every view of `inspection` in its cell of the unrolled grid, in about `max_side` pixels across.
pub fn plot_view_mosaic(inspection: &Inspection, max_side: usize, job: &Job) -> Result<Figure, Cancelled> {
    let (title, quantity) = match inspection.get_recipe().kind() {
        Kind::Oriented => ("Depth from every view", "nearness"),
        Kind::Silhouette => ("Silhouettes from every view", "coverage"),
    };
    let heatmap = build_gray_heatmap(quantity, inspection.render_mosaic(max_side, job)?);
    Ok(plot_on_sphere("views", title, inspection.get_grid(), heatmap))
}

/// The figures of the view in `cell` of the grid, for `query` and `aligned_model`. `variant` is an index into
/// `oriented::VARIANTS`.
pub fn plot_view(query: &Inspection, aligned_model: Option<&Inspection>, cell: usize, variant: usize) -> Vec<Figure> {
    let mut inspections = vec![(Role::Query, query)];
    inspections.extend(aligned_model.map(|model| (Role::Match, model)));
    let view = ViewPlotter { inspections, cell };
    match query.get_recipe().kind() {
        Kind::Oriented => view.plot_depth(variant),
        Kind::Silhouette => view.plot_silhouettes(),
    }
}

/// A figure of one view's `heatmap`. A view's x points south, so the figure shows x downwards and y across.
fn plot_view_image(name: &str, title: &str, role: Role, heatmap: Heatmap) -> Figure {
    let side = heatmap.column_count;
    let transposed = (0..side * side).map(|index| heatmap.values[index % side * side + index / side]).collect();
    Figure::new(
        &format!("{name}-{}", role.get_name()),
        &format!("{}: {title}", role.get_title()),
        Axis::new("y, pixels", -0.5, side as f64 - 0.5),
        Axis::new("x, pixels", -0.5, side as f64 - 0.5),
        Content::Heatmap(Heatmap { values: transposed, ..heatmap }),
    )
}

/// One view of the query, and perhaps of the match.
struct ViewPlotter<'a> {
    inspections: Vec<(Role, &'a Inspection)>,
    cell: usize,
}

impl ViewPlotter<'_> {
    /// The magnitudes of the features `fields`, as bars.
    fn plot_features(&self, name: &str, title: &str, x_label: &str, quantity: &str, fields: Range<usize>) -> Figure {
        let build_series = |(role, inspection): &(Role, &Inspection)| {
            let features = &inspection.get_features(self.cell)[fields.clone()];
            Series::from_values(role.get_name(), role.get_color(), features.iter().map(|feature| feature.norm()))
        };
        let series = self.inspections.iter().map(build_series).collect();
        let kind = self.inspections[0].1.get_recipe().kind();
        let x = Axis::from_categories(x_label, fields.map(|field| kind.short_name_of(field)).collect());
        Figure::from_bars(name, title, x, quantity, series)
    }

    fn plot_depth(&self, variant: usize) -> Vec<Figure> {
        let mut fronts = Vec::new();
        let mut backs = Vec::new();
        let mut orientations = Vec::new();
        for &(role, inspection) in &self.inspections {
            let view = inspection.render_depth_view(self.cell, variant);
            fronts.push(plot_view_image(
                "front-depth",
                "front depth",
                role,
                build_gray_heatmap("nearness", view.front),
            ));
            backs.push(plot_view_image("back-depth", "back depth", role, build_gray_heatmap("nearness", view.back)));
            let SquareImage { side, values } = view.orientations;
            let angles = Heatmap::new("degrees", Palette::Cyclic, side, values).with_limits([0.0, 180.0]);
            orientations.push(plot_view_image("orientations", "gradient orientation", role, angles));
        }
        // Each of the two variants has the moments of the sum, and then those of the difference.
        let moment_count = self.inspections[0].1.count_fields() / 4;
        let plot_moments = |name, title, first_field| {
            let fields = first_field..first_field + moment_count;
            self.plot_features(name, title, "gradient order k, ring, bearing m", "magnitude", fields)
        };
        let moments = vec![
            plot_moments("moments-sum", "Moments of front plus back", 2 * variant * moment_count),
            plot_moments("moments-difference", "Moments of front less back", (2 * variant + 1) * moment_count),
        ];
        [fronts, backs, orientations, moments].into_iter().flatten().collect()
    }

    fn plot_silhouettes(&self) -> Vec<Figure> {
        let mut figures = Vec::new();
        let mut curves = Vec::new();
        for &(role, inspection) in &self.inspections {
            let view = inspection.render_silhouette_view(self.cell);
            let mut figure =
                plot_view_image("silhouette", "silhouette", role, build_gray_heatmap("covered", view.coverage));
            let mut curve = Series::new(role.get_name(), role.get_color(), []);
            if let Some(silhouette::Features { contour, disc, .. }) = view.features {
                let outline = contour.pixels.iter().chain(&contour.pixels[..1]).map(|&[x, y]| [y.into(), x.into()]);
                figure.overlays.push(Series::new("contour", CONTOUR_COLOR, outline));
                figure.overlays.push(Series::new("centroid", CENTROID_COLOR, [[disc.centre[1], disc.centre[0]]]));
                for (index, &distance) in contour.distances.iter().enumerate() {
                    curve.points.push([index as f64 / contour.distances.len() as f64, distance.into()]);
                }
            }
            figures.push(figure);
            curves.push(curve);
        }
        figures.push(Figure::new(
            "contour-distance",
            "Contour's distance from the centroid",
            Axis::new("share of the way round", 0.0, 1.0),
            Axis::new("distance, in radii", 0.0, 1.05),
            Content::Lines(curves),
        ));
        let quantity = "root of magnitude";
        let contour_fields = silhouette::ZERNIKE..silhouette::FEATURES;
        figures.push(self.plot_features("fourier", "Its Fourier magnitudes", "harmonic", quantity, contour_fields));
        let zernike_fields = 0..silhouette::ZERNIKE;
        figures.push(self.plot_features(
            "zernike",
            "Zernike magnitudes",
            "order n, repetition m",
            quantity,
            zernike_fields,
        ));
        figures
    }
}
