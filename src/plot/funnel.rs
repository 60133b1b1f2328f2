//! The figure of a search's stages.

use super::figure::{Axis, Figure, Series};
use crate::search::{Funnel, StageReport};
use crate::views::MATCH_COLOUR;

/// The number of candidates that each stage of `funnel` kept, with the stage's time in its name.
pub fn plot_funnel(funnel: &Funnel) -> Figure {
    let format_stage = |stage: &StageReport| format!("{}, {:.1} ms", stage.name, stage.time.as_secs_f64() * 1e3);
    let x = Axis::from_categories("stage", funnel.stages.iter().map(format_stage).collect());
    let kept = Series::from_values("kept", MATCH_COLOUR, funnel.stages.iter().map(|stage| stage.kept.len() as f64));
    Figure::from_bars("funnel", "The search's funnel", x, "candidates", vec![kept])
}
