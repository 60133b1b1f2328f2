//! Alignments as JSON, CSV and tiles of a contact sheet.

use std::io;

use serde::Serialize;

use super::format::{format_number, to_row_major};
use super::source::SourceJson;
use super::table::{Decimal, Text, encode_csv};
use crate::align::Subject;
use crate::align::batch::AlignedModel;
use crate::mesh::printable;
use crate::plot::role::Role;
use crate::plot::sheet::SheetTile;

/// One line of `align --json`.
#[derive(Serialize)]
pub struct AlignmentJson {
    #[serde(flatten)]
    source: SourceJson,
    transform: [f64; 16],
    scale: f64,
    mirrored: bool,
    rms: f64,
    max_deviation_mm: f64,
    rms_mm: f64,
    verdict: &'static str,
    copy: bool,
    correlation: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    saved_as: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    saved_transform: Option<[f64; 16]>,
}

impl From<&AlignedModel> for AlignmentJson {
    fn from(AlignedModel { source, alignment, max_deviation_mm, rms_mm, saved }: &AlignedModel) -> Self {
        let pose = alignment.best();
        Self {
            source: source.into(),
            transform: to_row_major(&pose.transform),
            scale: pose.scale,
            mirrored: pose.mirrored(),
            rms: pose.rms,
            max_deviation_mm: *max_deviation_mm,
            rms_mm: *rms_mm,
            verdict: alignment.verdict.name(),
            copy: alignment.copy,
            correlation: pose.peak.height.into(),
            saved_as: saved.as_ref().map(|saved| saved.path.to_string_lossy().into()),
            saved_transform: saved.as_ref().map(|saved| to_row_major(&saved.transform)),
        }
    }
}

/// One row of `alignment.csv`.
#[derive(Serialize)]
struct AlignmentRow {
    path: Text,
    verdict: &'static str,
    correlation: Decimal,
    rms: Decimal,
    scale: Decimal,
    mirrored: bool,
    saved_as: Option<Text>,
    /// The transform that it was saved with.
    transform: [Decimal; 16],
    max_deviation_mm: Decimal,
    rms_mm: Decimal,
}

pub fn encode_alignments_csv<'a>(models: impl Iterator<Item = &'a AlignedModel>) -> io::Result<Vec<u8>> {
    let names = ["path", "verdict", "correlation", "rms", "scale", "mirrored", "saved_as"].map(String::from);
    let entry_names = (0..16).map(|index| format!("m{}{}", index / 4, index % 4));
    let to_row = |AlignedModel { source, alignment, max_deviation_mm, rms_mm, saved }: &AlignedModel| {
        let pose = alignment.best();
        AlignmentRow {
            path: Text::new(source),
            verdict: alignment.verdict.name(),
            correlation: Decimal::Single(pose.peak.height),
            rms: Decimal::Double(pose.rms),
            scale: Decimal::Double(pose.scale),
            mirrored: pose.mirrored(),
            saved_as: saved.as_ref().map(|saved| Text::new(printable(&saved.path))),
            transform: to_row_major(saved.as_ref().map_or(&pose.transform, |saved| &saved.transform))
                .map(Decimal::Double),
            max_deviation_mm: Decimal::Double(*max_deviation_mm),
            rms_mm: Decimal::Double(*rms_mm),
        }
    };
    encode_csv(
        names.into_iter().chain(entry_names).chain(["max_deviation_mm", "rms_mm"].map(String::from)),
        models.map(to_row),
    )
}

/// The tile of `moving` in the pose of `model`, with the verdict.
pub fn build_alignment_tile(model: &AlignedModel, moving: &Subject) -> SheetTile {
    let pose = model.alignment.best();
    let caption = vec![
        model.source.name(),
        format!("{}{}", model.alignment.verdict.name(), if pose.mirrored() { ", mirrored" } else { "" }),
        format!("RMS {} mm, scale {}", format_number(model.rms_mm), format_number(pose.scale)),
    ];
    SheetTile::new(moving.shape.mesh(), &pose.transform, Role::Match, caption)
}
