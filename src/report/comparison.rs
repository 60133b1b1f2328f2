//! A comparison as sentences, JSON and PLY.

use serde::Serialize;

use super::format::{format_dimensions, format_number, to_row_major};
use crate::align::{Assessment, Change, Comparison, Outcome, Region, Suggestion, Verdict};
use crate::mesh::Unit;

/// At most this many regions are listed, those that deviate most.
pub const MAX_LISTED_REGIONS: usize = 50;

pub fn format_length(millimetres: f64, unit: Unit) -> String {
    format!("{} {unit}", format_number(millimetres / unit.millimetres()))
}

/// Rounds down, and keeps as many decimals as show that it is not all.
fn format_percentage(fraction: f64) -> String {
    let decimal_count = (-(100.0 - 100.0 * fraction).log10()).ceil().clamp(0.0, 3.0) as usize;
    let factor = 10_f64.powi(decimal_count as i32);
    let percentage = (100.0 * fraction * factor).floor() / factor;
    if fraction >= 1.0 { "100%".into() } else { format!("{percentage:.decimal_count$}%") }
}

/// The result in one line, such as "Changed: up to 8.05 mm; 92% within 0.1 mm".
pub fn format_headline(comparison: &Comparison, assessment: &Assessment, unit: Unit) -> String {
    let word = match assessment.outcome {
        Outcome::Identical => return "Identical".into(),
        Outcome::Changed => "Changed",
        Outcome::Different => "Different",
    };
    format!(
        "{word}: up to {}; {} within {}",
        format_length(comparison.max_deviation_mm, unit),
        format_percentage(assessment.within_tolerance),
        format_length(assessment.tolerance_mm, unit)
    )
}

/// Such as "mirrored and scaled by 0.971". `None` for neither.
fn format_adjustment(scale: f64, is_mirrored: bool) -> Option<String> {
    let scaling = ((scale - 1.0).abs() > 1e-9).then(|| format!("scaled by {}", (scale * 1e5).round() / 1e5));
    match (is_mirrored, scaling) {
        (true, Some(scaling)) => Some(format!("mirrored and {scaling}")),
        (true, None) => Some("mirrored".into()),
        (false, scaling) => scaling,
    }
}

pub fn format_suggestion(suggestion: Suggestion, moving_name: &str) -> String {
    let adjustment = format_adjustment(suggestion.scale, suggestion.mirrored).unwrap_or_default();
    format!("They would match if {moving_name} were {adjustment}.")
}

/// What limits the numbers of `comparison`: an adjustment that was applied, or a pose that is in doubt.
pub fn list_caveats(comparison: &Comparison, assessment: &Assessment, moving_name: &str) -> Vec<String> {
    let adjustment = format_adjustment(comparison.scale, comparison.is_mirrored());
    let mut caveats = Vec::from_iter(adjustment.map(|adjustment| format!("Measured with {moving_name} {adjustment}.")));
    if comparison.verdict == Some(Verdict::Doubtful)
        && assessment.outcome == Outcome::Changed
        && comparison.suggestion.is_none()
    {
        caveats.push("Another pose fits nearly as well.".into());
    }
    caveats
}

/// Such as "1200 to 1260 mm² (+5%)". `exponent` is 2 for an area and 3 for a volume.
pub fn format_change(change: Change, exponent: i32, unit: Unit) -> String {
    let [before, after] =
        [change.before, change.after].map(|value| format_number(value / unit.millimetres().powi(exponent)));
    let percentage = (1e4 * (change.after / change.before - 1.0)).round() / 100.0 + 0.0;
    format!("{before} to {after} {unit}{} ({percentage:+}%)", if exponent == 2 { '²' } else { '³' })
}

/// Such as "Added 8.05 mm".
pub fn format_region_deviation(region: &Region, unit: Unit) -> String {
    let word = if region.deviation_mm > 0.0 { "Added" } else { "Removed" };
    format!("{word} {}", format_length(region.deviation_mm.abs(), unit))
}

pub fn format_region_size(region: &Region, unit: Unit) -> String {
    // Below a thousandth of the longest side, an extent is rounding.
    let min_extent = 1e-3 * region.extents_mm.into_iter().fold(0.0, f64::max);
    let extents = region.extents_mm.map(|extent| if extent < min_extent { 0.0 } else { extent / unit.millimetres() });
    format!("{} {unit}", format_dimensions(extents, " × "))
}

/// The centre in the fixed file's frame, in `unit`.
pub fn format_region_centre(region: &Region, comparison: &Comparison, unit: Unit) -> String {
    let step = 10_f64.powf((1e-3 * region.extents_mm.into_iter().fold(1e-9, f64::max)).log10().floor()).min(0.01);
    let round = |coordinate: f64| (coordinate * comparison.unit_mm / step).round() * step + 0.0;
    let coordinates = region.centre.map(|coordinate| format_number(round(coordinate) / unit.millimetres()));
    format!("({}) {unit}", coordinates.join(", "))
}

#[derive(Serialize)]
struct RegionJson {
    deviation_mm: f64,
    area_mm2: f64,
    centre: [f64; 3],
    extents_mm: [f64; 3],
}

#[derive(Serialize)]
struct SuggestionJson {
    scale: f64,
    mirrored: bool,
}

/// The line of `compare --json`.
#[derive(Serialize)]
pub struct ComparisonJson {
    result: &'static str,
    max_deviation_mm: f64,
    rms_mm: f64,
    within_tolerance: f64,
    tolerance_mm: f64,
    transform: [f64; 16],
    scale: f64,
    mirrored: bool,
    verdict: Option<&'static str>,
    matches_if: Option<SuggestionJson>,
    area_mm2: [f64; 2],
    volume_mm3: Option<[f64; 2]>,
    region_count: usize,
    regions: Vec<RegionJson>,
}

impl ComparisonJson {
    pub fn new(comparison: &Comparison, assessment: &Assessment, volume_mm3: Option<Change>) -> Self {
        let to_array = |change: Change| [change.before, change.after];
        let to_region_json = |&Region { deviation_mm, area_mm2, centre, extents_mm }: &Region| RegionJson {
            deviation_mm,
            area_mm2,
            centre,
            extents_mm,
        };
        Self {
            result: assessment.outcome.into(),
            max_deviation_mm: comparison.max_deviation_mm,
            rms_mm: comparison.rms_mm,
            within_tolerance: assessment.within_tolerance,
            tolerance_mm: assessment.tolerance_mm,
            transform: to_row_major(&comparison.transform),
            scale: comparison.scale,
            mirrored: comparison.is_mirrored(),
            verdict: comparison.verdict.map(Verdict::name),
            matches_if: comparison.suggestion.map(|Suggestion { scale, mirrored }| SuggestionJson { scale, mirrored }),
            area_mm2: to_array(comparison.area_mm2),
            volume_mm3: volume_mm3.map(to_array),
            region_count: assessment.regions.len(),
            regions: assessment.regions.iter().take(MAX_LISTED_REGIONS).map(to_region_json).collect(),
        }
    }
}

/// A binary PLY of the moving surface in the fixed file's coordinates. The vertex property `quality` is the
/// signed deviation in millimetres.
pub fn encode_deviation_ply(comparison: &Comparison) -> Vec<u8> {
    let Comparison { file_from_frame, unit_mm, .. } = *comparison;
    let deviation = &comparison.deviations.added;
    let vertex_count = deviation.corners.len() as u32;
    let mut bytes = format!(
        "ply\nformat binary_little_endian 1.0\ncomment quality is the signed deviation in millimetres\n\
         element vertex {vertex_count}\nproperty double x\nproperty double y\nproperty double z\nproperty float quality\n\
         element face {}\nproperty list uchar uint vertex_indices\nend_header\n",
        vertex_count / 3
    )
    .into_bytes();
    for (corner, distance) in deviation.corners.iter().zip(deviation.list_signed_distances()) {
        let point = file_from_frame.transform_point(&corner.map(f64::from).into());
        bytes.extend(point.iter().flat_map(|coordinate| coordinate.to_le_bytes()));
        bytes.extend((distance * unit_mm as f32).to_le_bytes());
    }
    for first in (0..vertex_count).step_by(3) {
        bytes.push(3);
        bytes.extend((first..first + 3).flat_map(u32::to_le_bytes));
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_below_all_is_never_written_as_100() {
        let texts = [0.0, 0.926, 0.9996, 0.999_999_9, 1.0].map(format_percentage);
        assert_eq!(texts, ["0%", "92%", "99.96%", "99.999%", "100%"]);
    }
}
