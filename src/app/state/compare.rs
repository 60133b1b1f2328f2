//! The state of the Compare tab: its controls, and the measured difference between the query and the match.

use anyhow::Result;
use nalgebra::Vector3;

use super::alignment::{AlignmentState, PoseSource};
use super::target::LoadedModel;
use crate::align::{Assessment, Change, Comparison, ConstrainedAlignment, DEFAULT_TOLERANCE_MM, Deviation, Pose};
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::prepared_figure::PreparedFigure;
use crate::app::runner::Runner;
use crate::app::shared::Shared;
use crate::app::viewport::orbit::Orbit;
use crate::app::viewport::scene::{Geometry, Texture};
use crate::jobs::Job;
use crate::mesh::Unit;
use crate::plot::deviation::{DeviationScale, plot_deviation_histogram};

/// Larger meshes are measured only in the mode that shows the deviation, since that takes seconds.
const MAX_AUTOMATIC_TRIANGLES: usize = 500_000;
/// The texels of the palette, which every GPU supports.
const PALETTE_WIDTH: u16 = 2048;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum CompareMode {
    #[default]
    SideBySide,
    Overlay,
    Deviation,
}

#[derive(Clone, PartialEq)]
pub struct CompareControls {
    pub orbit: Orbit,
    pub mode: CompareMode,
    pub is_true_size: bool,
    /// The index of the axis that is normal to the section plane.
    pub section_axis: Option<usize>,
    /// The position of that plane, from -1 to 1.
    pub section_offset: f32,
    pub tolerance_mm: f64,
    /// The deviation at the ends of the colour scale. `None` is the greatest one.
    pub range_mm: Option<f64>,
    /// Up to two points that the user has clicked, in the query's unit frame.
    pub ruler_points: Vec<Vector3<f32>>,
}

impl Default for CompareControls {
    fn default() -> Self {
        Self {
            orbit: Orbit::default(),
            mode: CompareMode::default(),
            is_true_size: false,
            section_axis: None,
            section_offset: 0.0,
            tolerance_mm: DEFAULT_TOLERANCE_MM,
            range_mm: None,
            ruler_points: Vec::new(),
        }
    }
}

pub struct PreparedComparison {
    pub query: Shared<LoadedModel>,
    pub model: Shared<LoadedModel>,
    pub comparison: Comparison,
    pub volume_mm3: Option<Change>,
    /// The surfaces of the query and of the match, with their deviations as texture coordinates.
    pub geometries: [Shared<Geometry>; 2],
}

impl PreparedComparison {
    /// The signed deviation that has the texture coordinate `u`.
    pub fn decode_deviation_mm(&self, u: f32) -> f64 {
        let root = f64::from(2.0 * u - 1.0);
        root * root.abs() * self.comparison.max_deviation_mm
    }
}

/// The texture coordinate of a `fraction` of the greatest deviation. The root gives small deviations more texels.
fn encode_deviation(fraction: f32) -> f32 {
    0.5 + 0.5 * fraction.abs().sqrt().copysign(fraction)
}

#[derive(Clone, PartialEq)]
pub struct Compare {
    query: Shared<LoadedModel>,
    model: Shared<LoadedModel>,
    alignment: Shared<ConstrainedAlignment>,
    /// The current pose, if the user has chosen another than the best.
    chosen_pose: Option<Pose>,
}

impl Computation for Compare {
    type Output = PreparedComparison;

    fn compute(self, job: &Job, _: &egui::Context) -> Result<PreparedComparison> {
        let (fixed, moving) = (&self.query.subject, &self.model.subject);
        let comparison = match self.chosen_pose {
            Some(pose) => Comparison::measure(fixed, moving, &pose.transform, job)?,
            None => self.alignment.measure(fixed, moving, job)?,
        };
        let max_distance = (comparison.max_deviation_mm / comparison.unit_mm).max(1e-30) as f32;
        let build_geometry = |deviation: &Deviation| {
            let values =
                deviation.list_signed_distances().map(|distance| [encode_deviation(distance / max_distance), 0.5]);
            Geometry::from_corners(deviation.corners.iter().copied().zip(values))
        };
        job.check()?;
        Ok(PreparedComparison {
            volume_mm3: comparison.measure_volume_mm3(&fixed.mesh, &moving.mesh),
            geometries: [&comparison.deviations.missing, &comparison.deviations.added].map(build_geometry),
            comparison,
            query: self.query,
            model: self.model,
        })
    }
}

/// A comparison under the user's tolerance, range and unit.
pub struct PreparedAssessment {
    pub prepared: Shared<PreparedComparison>,
    pub assessment: Assessment,
    pub scale: DeviationScale,
    pub unit: Unit,
    pub palette: Shared<Texture>,
    pub histogram: PreparedFigure,
}

#[derive(Clone, PartialEq)]
pub struct Assess {
    prepared: Shared<PreparedComparison>,
    scale: DeviationScale,
    unit: Unit,
}

impl Computation for Assess {
    type Output = PreparedAssessment;

    fn compute(self, _: &Job, egui: &egui::Context) -> Result<PreparedAssessment> {
        let Self { prepared, scale, unit } = self;
        let get_texel = |index: u16| {
            let deviation_mm = prepared.decode_deviation_mm((f32::from(index) + 0.5) / f32::from(PALETTE_WIDTH));
            let [red, green, blue] = scale.get_color(deviation_mm);
            [red, green, blue, 255]
        };
        let histogram = plot_deviation_histogram(&prepared.comparison, scale, unit);
        Ok(PreparedAssessment {
            assessment: prepared.comparison.assess(scale.tolerance_mm),
            palette: Texture::from_pixels(PALETTE_WIDTH.into(), (0..PALETTE_WIDTH).map(get_texel).collect()),
            histogram: PreparedFigure::new(egui, histogram),
            prepared,
            scale,
            unit,
        })
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.prepared == previous.prepared
    }
}

#[derive(Default)]
pub struct CompareState {
    pub controls: CompareControls,
    /// The camera when no widget was last being dragged. The thumbnails of the matches follow this one.
    pub resting_orbit: Orbit,
    pub comparison: AsyncValue<Compare>,
    pub assessment: AsyncValue<Assess>,
    /// The query and the match that `controls` were last used for.
    pair: Option<[Shared<LoadedModel>; 2]>,
}

impl CompareState {
    pub fn update_resting_camera(&mut self, egui: &egui::Context) {
        if egui.dragged_id().is_none() {
            self.resting_orbit = self.controls.orbit.clone();
        }
    }

    /// Whether the pair is too large to be measured in the present mode.
    pub fn is_deferred(&self) -> bool {
        let is_large = |model: &Shared<LoadedModel>| model.subject.mesh.triangles().len() > MAX_AUTOMATIC_TRIANGLES;
        self.controls.mode != CompareMode::Deviation && self.pair.iter().flatten().any(is_large)
    }

    pub fn update(
        &mut self,
        runner: &Runner,
        query: Option<&Shared<LoadedModel>>,
        selected: Option<&Shared<LoadedModel>>,
        alignment: &AlignmentState,
        unit: Unit,
    ) {
        let controls = &mut self.controls;
        let pair = query.cloned().zip(selected.cloned()).map(<[_; 2]>::from);
        if pair != self.pair {
            controls.range_mm = None;
            controls.ruler_points.clear();
            self.pair = pair.clone();
        }
        let controls = &self.controls;
        let input =
            pair.filter(|_| !self.is_deferred()).zip(alignment.result.get_value()).map(|([query, model], result)| {
                Compare {
                    query,
                    model,
                    alignment: result.clone(),
                    chosen_pose: alignment.get_pose().copied().filter(|_| alignment.source != PoseSource::Best),
                }
            });
        let input = self.comparison.update(runner, input).map(|prepared| Assess {
            prepared: prepared.clone(),
            scale: DeviationScale::new(&prepared.comparison, controls.tolerance_mm, controls.range_mm),
            unit,
        });
        self.assessment.update(runner, input);
    }
}
