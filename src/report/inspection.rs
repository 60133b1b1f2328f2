//! The figures and tables of an inspection, as files.

use std::f64::consts::PI;
use std::io;
use std::path::Path;

use serde::Serialize;

use super::figure::write_figure;
use super::table::{Decimal, encode_csv, encode_npy};
use super::write::{WriteError, attach_path, write_file};
use crate::inspect::{AlignedPair, Channel, Inspection, PeakSummary, Slice};
use crate::jobs::{Cancelled, Job};
use crate::plot::correlation::{plot_shares, plot_slice};
use crate::plot::features::{plot_energies, plot_feature_map, plot_feature_maps, plot_gallery};
use crate::plot::figure::Figure;
use crate::plot::role::Role;
use crate::plot::views::{plot_view, plot_view_mosaic};
use crate::sphere::{Hand, Volume, Zyz};

/// The bandwidth of the rotation grid of the saved volumes, unless the settings have one.
const DEFAULT_ROTATION_BANDWIDTH: usize = 32;
/// The highest degree of the reconstructed feature map.
const REBUILT_DEGREE: usize = 4;
const MOSAIC_SIDE: usize = 1600;

#[derive(Debug, thiserror::Error)]
pub enum InspectionError {
    #[error("there is no view {index}: this grid has {count}, from 0.")]
    NoSuchView { index: usize, count: usize },
    #[error("there is no channel {index}: this method has {count}, from 0.")]
    NoSuchChannel { index: usize, count: usize },
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// One row of `peaks.csv`. Angles are in degrees.
#[derive(Serialize)]
struct PeakRow {
    height: Decimal,
    gap: Decimal,
    zyz: [Decimal; 3],
    mirrored: bool,
    ridge: bool,
    surface_error: Decimal,
}

pub fn encode_peaks_csv(peaks: &[PeakSummary]) -> io::Result<Vec<u8>> {
    let to_row = |summary: &PeakSummary| {
        let Zyz { alpha, beta, gamma } = Zyz::of(&summary.peak.rotation);
        PeakRow {
            height: Decimal::Single(summary.peak.height),
            gap: Decimal::Single(summary.gap),
            zyz: [alpha, beta, gamma].map(|angle| Decimal::Rounded { value: angle.to_degrees(), decimal_count: 3 }),
            mirrored: summary.peak.hand == Hand::Mirrored,
            ridge: summary.ridge_axis.is_some(),
            surface_error: Decimal::Double(summary.surface_error),
        }
    };
    let header = ["height", "gap", "alpha", "beta", "gamma", "mirrored", "ridge", "surface_error"];
    encode_csv(header, peaks.iter().map(to_row))
}

/// A NumPy array of `volume`, indexed by α, β and γ.
pub fn encode_volume(volume: &Volume) -> io::Result<Vec<u8>> {
    encode_npy(&[volume.side(); 3], volume.values.iter().copied())
}

/// What an inspection report shows.
pub struct InspectionReport<'a> {
    pub query: &'a Inspection,
    /// The query with a match.
    pub pair: Option<&'a AlignedPair>,
    /// The cell of the grid that is shown in detail. `None` is one near the equator.
    pub view: Option<usize>,
    /// The index of the feature that is mapped over the sphere.
    pub field: usize,
}

impl InspectionReport<'_> {
    /// Writes every figure into `directory`, and for a pair also its volumes and peaks. Returns the number of figures.
    ///
    /// # Errors
    /// Fails if `view` or `field` is out of range, a file cannot be written, or `job` is cancelled.
    pub fn write(&self, directory: &Path, job: &Job) -> Result<usize, InspectionError> {
        let rotation_bandwidth = self.query.settings.rotation_bandwidth.unwrap_or(DEFAULT_ROTATION_BANDWIDTH);
        let volumes = self.pair.map_or_default(|aligned| aligned.pair.compute_volumes(rotation_bandwidth));
        let figures = self.list_figures(&volumes, job)?;
        let figure_count = figures.len();

        attach_path(directory, std::fs::create_dir_all(directory))?;
        let figure_directory = directory.to_owned();
        job.map(figures, move |figure| write_figure(&figure, &figure_directory))?
            .into_iter()
            .collect::<Result<(), _>>()?;
        for volume in &volumes {
            let name = match volume.hand {
                Hand::Same => "correlation.npy",
                Hand::Mirrored => "correlation-mirrored.npy",
            };
            write_file(&directory.join(name), encode_volume(volume))?;
        }
        if let Some(aligned) = self.pair {
            write_file(&directory.join("peaks.csv"), encode_peaks_csv(&aligned.pair.list_peaks(job)?))?;
        }
        Ok(figure_count)
    }

    /// The one list of the report's figures. `volumes` are those of the pair.
    fn list_figures(&self, volumes: &[Volume], job: &Job) -> Result<Vec<Figure>, InspectionError> {
        let query = self.query;
        let view = self.view.unwrap_or(query.get_default_view());
        let view_count = 2 * query.get_grid().points();
        if view >= view_count {
            return Err(InspectionError::NoSuchView { index: view, count: view_count });
        } else if self.field >= query.count_fields() {
            return Err(InspectionError::NoSuchChannel { index: self.field, count: query.count_fields() });
        }

        let channel = Channel::new(self.field);
        let aligned_model = self.pair.map(|aligned| &aligned.aligned_model);
        let mut figures = vec![
            plot_view_mosaic(query, MOSAIC_SIDE, job)?,
            plot_gallery(query, Role::Query),
            plot_feature_map(query, Role::Rebuilt, Channel { max_degree: Some(REBUILT_DEGREE), ..channel }),
        ];
        figures.extend(plot_view(query, aligned_model, view, 0));
        figures.extend(plot_feature_maps(query, aligned_model, channel).into_iter().map(|(_, figure)| figure));
        figures.extend(plot_energies(query, self.pair.map(|aligned| &*aligned.pair.model)));
        let Some(AlignedPair { pair, peak, aligned_model }) = self.pair else { return Ok(figures) };

        figures.push(plot_gallery(aligned_model, Role::Match));
        figures.extend(plot_shares(pair, peak));
        for volume in volumes {
            figures.push(plot_slice(volume, Slice::Highest, peak, "peak"));
            if volume.hand == peak.hand {
                let slice = Slice::from_beta_fraction(volume, Zyz::of(&peak.rotation).beta / PI);
                figures.push(Figure { name: "correlation-slice".into(), ..plot_slice(volume, slice, peak, "peak") });
            }
        }
        Ok(figures)
    }
}
