//! The command `compare`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;

use super::context::{Context, ToleranceExceeded};
use super::output::print_message;
use crate::align::{Assessment, Change, CompareOptions, Comparison, DEFAULT_TOLERANCE_MM, Subject};
use crate::mesh::{Source, Unit, printable};
use crate::plot::deviation::DeviationScale;
use crate::report::comparison::{
    ComparisonJson, encode_deviation_ply, format_change, format_headline, format_length, format_region_centre,
    format_region_deviation, format_region_size, format_suggestion, list_caveats,
};
use crate::report::comparison_html::ComparisonReport;
use crate::report::write::{attach_path, write_file};

/// How many regions the text lists.
const PRINTED_REGION_COUNT: usize = 10;

#[derive(Args)]
pub struct Options {
    /// The reference, such as the old revision
    fixed: PathBuf,
    /// The model to measure against it
    moving: PathBuf,
    /// The deviation that is acceptable; exit with 3 if it is exceeded [default: 0.1, and exit with 0]
    #[arg(long, value_name = "MM", value_parser = parse_tolerance)]
    tolerance: Option<f64>,
    /// Measure in the files' own coordinates, without aligning
    #[arg(long, conflicts_with_all = ["allow_scale", "allow_mirror"])]
    keep_pose: bool,
    /// Scale MOVING where that fits clearly better
    #[arg(long)]
    allow_scale: bool,
    /// Mirror MOVING where that fits clearly better
    #[arg(long)]
    allow_mirror: bool,
    /// The unit of the text and of the report; JSON is always in millimetres
    #[arg(long, value_enum, ignore_case = true, default_value = "mm")]
    display_unit: Unit,
    /// Write a self-contained report with pictures; replaces an earlier one
    #[arg(long, value_name = "OUT.html", value_parser = |text: &str| parse_output_path(text, "html"))]
    report: Option<PathBuf>,
    /// Save the aligned surface of MOVING with its deviation at each vertex; overwrites nothing
    #[arg(long, value_name = "OUT.ply", value_parser = |text: &str| parse_output_path(text, "ply"))]
    ply: Option<PathBuf>,
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    let tolerance = text.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0);
    tolerance.ok_or("expected a number of millimetres, 0 or more")
}

fn parse_output_path(text: &str, extension: &str) -> Result<PathBuf, String> {
    let has_extension = Path::new(text).extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension));
    if has_extension { Ok(text.into()) } else { Err(format!("the name must end in .{extension}")) }
}

pub fn run_compare(context: &Context, options: Options) -> Result<()> {
    let sources = [options.fixed, options.moving].map(Source::from);
    let job = context.create_job();
    let mut subjects = job.map(sources.clone(), |source| source.read().map(Subject::new))?.into_iter();
    let mut take_subject = || subjects.next().expect("there are two sources");
    let (fixed, moving) = (take_subject()?, take_subject()?);

    let Options { keep_pose, allow_scale, allow_mirror, display_unit: unit, .. } = options;
    let comparison = fixed.compare(&moving, CompareOptions { keep_pose, allow_scale, allow_mirror }, &job)?;
    let assessment = comparison.assess(options.tolerance.unwrap_or(DEFAULT_TOLERANCE_MM));
    let volume_mm3 = comparison.measure_volume_mm3(&fixed.mesh, &moving.mesh);
    let text = format_text(&comparison, &assessment, volume_mm3, &sources[1].name(), unit);
    context.output.print_result(&ComparisonJson::new(&comparison, &assessment, volume_mm3), text)?;

    if let Some(path) = &options.report {
        let report = ComparisonReport {
            fixed: &sources[0],
            moving: &sources[1],
            comparison: &comparison,
            assessment: &assessment,
            volume_mm3,
            scale: DeviationScale::new(&comparison, assessment.tolerance_mm, None),
            unit,
        };
        write_file(path, report.encode_html())?;
        print_message(format_args!("Wrote {}.", printable(path)));
    }
    if let Some(path) = &options.ply {
        let bytes = encode_deviation_ply(&comparison);
        // A file of that name may be a user's model.
        attach_path(path, File::create_new(path).and_then(|mut file| file.write_all(&bytes)))?;
        print_message(format_args!("Wrote {}.", printable(path)));
    }
    if options.tolerance.is_some_and(|tolerance| comparison.max_deviation_mm > tolerance) {
        bail!(ToleranceExceeded);
    }
    Ok(())
}

fn format_text(
    comparison: &Comparison,
    assessment: &Assessment,
    volume_mm3: Option<Change>,
    moving_name: &str,
    unit: Unit,
) -> String {
    let mut lines = vec![format_headline(comparison, assessment, unit)];
    if let Some(suggestion) = comparison.suggestion {
        let flags = [(suggestion.scale != 1.0, " --allow-scale"), (suggestion.mirrored, " --allow-mirror")];
        let flags: String = flags.iter().filter(|(is_needed, _)| *is_needed).map(|(_, flag)| *flag).collect();
        lines.push(format!("{} To measure that, add{flags}.", format_suggestion(suggestion, moving_name)));
    }
    lines.extend(list_caveats(comparison, assessment, moving_name));
    lines.push(format!("  RMS deviation  {}", format_length(comparison.rms_mm, unit)));
    lines.push(format!("  Area           {}", format_change(comparison.area_mm2, 2, unit)));
    lines.extend(volume_mm3.map(|volume| format!("  Volume         {}", format_change(volume, 3, unit))));
    for region in assessment.regions.iter().take(PRINTED_REGION_COUNT) {
        let (deviation, size) = (format_region_deviation(region, unit), format_region_size(region, unit));
        lines.push(format!("  {deviation}, over {size} at {}", format_region_centre(region, comparison, unit)));
    }
    if assessment.regions.len() > PRINTED_REGION_COUNT {
        lines.push(format!("  and {} more that deviate less", assessment.regions.len() - PRINTED_REGION_COUNT));
    }
    lines.join("\n")
}
