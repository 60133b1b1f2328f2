//! A comparison as one HTML file, with its pictures embedded.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use nalgebra::{Matrix3, Vector3};
use quick_xml::escape::escape;

use super::comparison::{
    MAX_LISTED_REGIONS, format_change, format_headline, format_length, format_region_centre, format_region_deviation,
    format_region_size, format_suggestion, list_caveats,
};
use super::format::{format_number, format_transform};
use crate::align::{Assessment, Change, Comparison, Deviation};
use crate::mesh::{Source, Transform, Unit};
use crate::plot::deviation::{DeviationScale, plot_deviation_histogram};
use crate::plot::render::{encode_png, render_figure};
use crate::sphere::Rotation;
use crate::views::{render_scalar_field, showcase};

const STYLE: &str = include_str!("comparison.css");
const PICTURE_SIZE: u32 = 480;
const PICTURE_BACKGROUND: [u8; 3] = [30, 33, 39];
/// The stops of the legend's gradient.
const LEGEND_STEPS: i32 = 200;

pub struct ComparisonReport<'a> {
    pub fixed: &'a Source,
    pub moving: &'a Source,
    pub comparison: &'a Comparison,
    pub assessment: &'a Assessment,
    pub volume_mm3: Option<Change>,
    pub scale: DeviationScale,
    pub unit: Unit,
}

fn format_image(png: &[u8], description: &str) -> String {
    format!(r#"<img alt="{}" src="data:image/png;base64,{}">"#, escape(description), BASE64_STANDARD.encode(png))
}

fn format_row(tag: &str, cells: &[&str]) -> String {
    let cells: String = cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(*cell))).collect();
    format!("<tr>{cells}</tr>\n")
}

/// Four views that between them show every side, each with its name.
fn list_views() -> [(&'static str, Rotation); 4] {
    let half_turn = |axis: Vector3<f64>| Rotation::new(axis * std::f64::consts::PI);
    [
        ("Above, from the front", showcase()),
        ("Above, from the back", showcase() * half_turn(Vector3::z())),
        ("Below, from the front", showcase() * half_turn(Vector3::y())),
        ("Below, from the back", showcase() * half_turn(Vector3::x())),
    ]
}

impl ComparisonReport<'_> {
    /// # Errors
    /// Fails if the histogram cannot be rendered.
    pub fn encode_html(&self) -> io::Result<Vec<u8>> {
        let (fixed_name, moving_name) = (self.fixed.name(), self.moving.name());
        let headline = format_headline(self.comparison, self.assessment, self.unit);
        let suggestion = self.comparison.suggestion.map(|suggestion| format_suggestion(suggestion, &moving_name));
        let notes = suggestion.into_iter().chain(list_caveats(self.comparison, self.assessment, &moving_name));
        let notes: String = notes.map(|note| format!("<p class=\"note\">{}</p>\n", escape(note))).collect();
        let histogram = plot_deviation_histogram(self.comparison, self.scale, self.unit);
        let deviations = &self.comparison.deviations;
        let html = format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n<style>\n{STYLE}</style>\n\
             <p>{title}</p>\n<h1>{headline}</h1>\n{notes}<table>\n{numbers}</table>\n\
             <h2>Fixed: {fixed}</h2>\n{fixed_pictures}<h2>Moving: {moving}</h2>\n{moving_pictures}{legend}\
             <h2>Changed regions</h2>\n{regions}<h2>Histogram</h2>\n{histogram}\n\
             <h2>Transform</h2>\n<p>From the moving file's coordinates to the fixed file's.</p>\n<pre>{transform}</pre>\n\
             <footer>shapekin {version}</footer>\n</html>\n",
            title = escape(format!("{moving_name} compared with {fixed_name}")),
            headline = escape(headline),
            numbers = self.format_numbers(),
            fixed = escape(&fixed_name),
            fixed_pictures = self.format_pictures(&deviations.missing),
            moving = escape(&moving_name),
            moving_pictures = self.format_pictures(&deviations.added),
            legend = self.format_legend(),
            regions = self.format_regions(),
            histogram = format_image(&render_figure(&histogram)?, "Histogram of the deviation"),
            transform = format_transform(&self.comparison.transform),
            version = env!("CARGO_PKG_VERSION"),
        );
        Ok(html.into_bytes())
    }

    fn format_numbers(&self) -> String {
        let volume = self.volume_mm3.map(|volume| format_change(volume, 3, self.unit));
        let rows = [
            ("Maximum deviation", format_length(self.comparison.max_deviation_mm, self.unit)),
            ("RMS deviation", format_length(self.comparison.rms_mm, self.unit)),
            ("Area", format_change(self.comparison.area_mm2, 2, self.unit)),
            ("Volume", volume.unwrap_or_else(|| "unknown, since a surface is not closed".into())),
        ];
        rows.iter().map(|(name, value)| format_row("td", &[name, value])).collect()
    }

    /// The view along `rotation` that contains both surfaces.
    fn fit_view(&self, rotation: &Matrix3<f64>) -> Transform {
        let deviations = &self.comparison.deviations;
        let corners = deviations.missing.corners.iter().chain(&deviations.added.corners);
        let points = corners.map(|&corner| rotation * Vector3::from(corner).cast());
        let empty = (Vector3::repeat(f64::MAX), Vector3::repeat(f64::MIN));
        let (low, high) = points.fold(empty, |(low, high), point| (low.inf(&point), high.sup(&point)));
        rotation
            .to_homogeneous()
            .append_translation(&(-(low + high) / 2.0))
            .append_scaling(1.86 / (high - low).xy().max())
    }

    fn format_pictures(&self, deviation: &Deviation) -> String {
        let get_color = |distance: f32| self.scale.get_color(f64::from(distance) * self.comparison.unit_mm);
        let figures = list_views().map(|(name, rotation)| {
            let view = self.fit_view(&(rotation.to_rotation_matrix() * self.fixed.upright()));
            let picture =
                render_scalar_field(deviation.list_pieces(), &view, PICTURE_SIZE, PICTURE_BACKGROUND, get_color);
            format!("<figure>{}<figcaption>{name}</figcaption></figure>\n", format_image(&encode_png(&picture), name))
        });
        format!("<div>\n{}</div>\n", figures.concat())
    }

    fn format_legend(&self) -> String {
        let format_stop = |step: i32| {
            let [red, green, blue] =
                self.scale.get_color(self.scale.range_mm * f64::from(step) / f64::from(LEGEND_STEPS));
            format!(",#{red:02x}{green:02x}{blue:02x}")
        };
        let stops: String = (-LEGEND_STEPS..=LEGEND_STEPS).map(format_stop).collect();
        let [range, tolerance] =
            [self.scale.range_mm, self.scale.tolerance_mm].map(|length| format_length(length, self.unit));
        format!(
            "<div class=\"bar\" style=\"background:linear-gradient(to right{stops})\"></div>\n<div class=\"legend\">\
             <span>Removed {range}</span><span>Gray: within {tolerance}</span><span>Added {range}</span></div>\n"
        )
    }

    fn format_regions(&self) -> String {
        let regions = &self.assessment.regions;
        if regions.is_empty() {
            return "<p>No surface is beyond the tolerance.</p>\n".into();
        }
        let mut rows = format_row("th", &["Change", "Size", "Area", "Centre, in the fixed file"]);
        for region in regions.iter().take(MAX_LISTED_REGIONS) {
            let area = format!("{} {}²", format_number(region.area_mm2 / self.unit.millimetres().powi(2)), self.unit);
            let (deviation, size) = (format_region_deviation(region, self.unit), format_region_size(region, self.unit));
            rows += &format_row(
                "td",
                &[&deviation, &size, &area, &format_region_centre(region, self.comparison, self.unit)],
            );
        }
        let omitted_count = regions.len().saturating_sub(MAX_LISTED_REGIONS);
        let remark =
            if omitted_count > 0 { format!("<p>{omitted_count} more deviate less.</p>\n") } else { String::new() };
        format!("<table>\n{rows}</table>\n{remark}")
    }
}
