//! What the window can save. No existing file is overwritten.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use image::RgbImage;

use super::shared::Shared;
use super::state::compare::{PreparedAssessment, PreparedComparison};
use super::state::correlation::PreparedVolume;
use super::state::target::LoadedModel;
use crate::align::batch::Destination;
use crate::align::export::create_new;
use crate::align::{self, ConstrainedAlignment, Keep, Pose};
use crate::inspect::PeakSummary;
use crate::jobs::Job;
use crate::mesh::{self, printable};
use crate::plot::figure::Figure;
use crate::plot::funnel::plot_funnel;
use crate::plot::render::{encode_png, render_figure};
use crate::report::batch::Batch;
use crate::report::comparison::encode_deviation_ply;
use crate::report::comparison_html::ComparisonReport;
use crate::report::figure::{encode_figure_data, get_data_suffix};
use crate::report::format::format_count;
use crate::report::inspection::{encode_peaks_csv, encode_volume};
use crate::report::search::{build_match_json, encode_matches_csv};
use crate::report::write::attach_path;
use crate::search::Results;

/// The numbers behind a viewport.
pub enum ViewportData {
    None,
    Figure(Arc<Figure>),
    Volume(Shared<PreparedVolume>),
}

pub enum Export {
    Figure(Arc<Figure>),
    Viewport {
        name: String,
        screenshot: RgbImage,
        data: ViewportData,
    },
    MatchesCsv(Shared<Results>),
    MatchesJson(Shared<Results>),
    Funnel(Shared<Results>),
    Peaks(Shared<Vec<PeakSummary>>),
    AlignedMesh {
        model: Shared<LoadedModel>,
        alignment: Shared<ConstrainedAlignment>,
        pose: Box<Pose>,
        format: mesh::Export,
        keep: Keep,
    },
    ComparisonReport(Shared<PreparedAssessment>),
    DeviationPly(Shared<PreparedComparison>),
    AlignedDirectory {
        query: Shared<LoadedModel>,
        input_directory: PathBuf,
        options: align::Options,
    },
}

impl Export {
    /// The title of the dialog that asks for the directory.
    pub fn get_title(&self) -> &'static str {
        match self {
            Self::Figure(_) => "Save the figure and its data",
            Self::Viewport { data: ViewportData::None, .. } => "Save the picture",
            Self::Viewport { .. } => "Save the picture and its data",
            Self::MatchesCsv(_) | Self::MatchesJson(_) => "Save the list of matches",
            Self::Funnel(_) => "Save the funnel",
            Self::Peaks(_) => "Save the table of peaks",
            Self::AlignedMesh { .. } => "Save the aligned mesh and its transform",
            Self::ComparisonReport(_) => "Save the report",
            Self::DeviationPly(_) => "Save the match with its deviation",
            Self::AlignedDirectory { .. } => "Where do the aligned models go?",
        }
    }

    /// Writes the files into `directory`, and returns a message that names them.
    pub fn write_files(self, directory: &Path, job: &Job) -> Result<String> {
        let paths = match self {
            Self::Figure(figure) => save_figure(directory, &figure),
            Self::Funnel(results) => save_figure(directory, &plot_funnel(&results.funnel)),
            Self::Viewport { name, screenshot, data } => save_viewport(directory, &name, &screenshot, &data),
            Self::MatchesCsv(results) => save_file(directory, "matches", ".csv", &encode_matches_csv(&results)?),
            Self::MatchesJson(results) => {
                save_file(directory, "matches", ".json", &serde_json::to_vec_pretty(&build_match_json(&results))?)
            }
            Self::Peaks(peaks) => save_file(directory, "peaks", ".csv", &encode_peaks_csv(&peaks)?),
            Self::AlignedMesh { model, alignment, pose, format, keep } => {
                let destination = Destination { directory: directory.into(), format: Some(format), keep };
                Ok(vec![destination.save_mesh(&model.source, &model.subject, &alignment.alignment, &pose)?.path])
            }
            Self::ComparisonReport(result) => {
                let PreparedAssessment { prepared, assessment, scale, unit, .. } = &*result;
                let report = ComparisonReport {
                    fixed: &prepared.query.source,
                    moving: &prepared.model.source,
                    comparison: &prepared.comparison,
                    assessment,
                    volume_mm3: prepared.volume_mm3,
                    scale: *scale,
                    unit: *unit,
                };
                save_file(directory, "comparison", ".html", &report.encode_html()?)
            }
            Self::DeviationPly(prepared) => {
                save_file(directory, "deviation", ".ply", &encode_deviation_ply(&prepared.comparison))
            }
            Self::AlignedDirectory { query, input_directory, options } => {
                let batch = Batch {
                    fixed: query.subject.clone(),
                    fixed_name: query.source.name(),
                    moving_paths: vec![input_directory],
                    options,
                    destination: Some(Destination { directory: directory.into(), format: None, keep: Keep::OwnSize }),
                };
                return run_batch(batch, job);
            }
        };
        Ok(describe_saved_paths(&attach_path(directory, paths)?))
    }
}

fn describe_saved_paths(paths: &[PathBuf]) -> String {
    format!("Saved {}.", paths.iter().map(printable).collect::<Vec<_>>().join(" and "))
}

fn save_file(directory: &Path, stem: &str, suffix: &str, bytes: &[u8]) -> io::Result<Vec<PathBuf>> {
    Ok(create_new(directory, stem.as_ref(), [(suffix, bytes)])?.into())
}

fn save_figure(directory: &Path, figure: &Figure) -> io::Result<Vec<PathBuf>> {
    let png = render_figure(figure)?;
    let data = encode_figure_data(figure)?;
    Ok(create_new(directory, figure.name.as_ref(), [(".png", &png), (get_data_suffix(figure), &data)])?.into())
}

fn save_viewport(directory: &Path, stem: &str, screenshot: &RgbImage, data: &ViewportData) -> io::Result<Vec<PathBuf>> {
    let (suffix, data) = match data {
        ViewportData::None => return save_file(directory, stem, ".png", &encode_png(screenshot)),
        ViewportData::Figure(figure) => (get_data_suffix(figure), encode_figure_data(figure)?),
        ViewportData::Volume(prepared) => (".npy", encode_volume(&prepared.volume)?),
    };
    Ok(create_new(directory, stem.as_ref(), [(".png", &encode_png(screenshot)), (suffix, &data)])?.into())
}

/// Fails with the summary as its message if any model failed.
fn run_batch(batch: Batch, job: &Job) -> Result<String> {
    let mut report = batch.run(job)?;
    let Some(summary_paths) = report.summary_paths else { return Err(report.failures.remove(0).into()) };
    let message =
        format!("Aligned {}. {}", format_count(report.models.len(), "model"), describe_saved_paths(&summary_paths));
    if let Some(example) = report.failures.first() {
        bail!("{message} {} failed, such as {example}", format_count(report.failures.len(), "file"));
    }
    Ok(message)
}
