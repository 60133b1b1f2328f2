//! The command `info`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;

use super::context::{Context, Reported};
use super::output::print_message;
use crate::mesh::{ModelFile, ReadError, Source, Unit};
use crate::report::format::{format_count, format_number};
use crate::report::source::{ErrorJson, SourceJson};

/// The line of a readable model in `info --json`.
#[derive(Serialize)]
struct InfoJson {
    #[serde(flatten)]
    source: SourceJson,
    triangles: usize,
    area: f64,
    extents: [f64; 3],
    unit_mm: Option<f64>,
}

fn measure_model(source: Source) -> Result<InfoJson, ReadError> {
    let mesh = source.read()?;
    Ok(InfoJson {
        source: (&source).into(),
        triangles: mesh.triangles().len(),
        area: mesh.area(),
        extents: mesh.extents(),
        unit_mm: mesh.unit(),
    })
}

pub fn run_info(context: &Context, paths: Vec<PathBuf>) -> Result<()> {
    let sources: Vec<Source> = paths.into_iter().flat_map(ModelFile::members).collect();
    let results = context.run_with_progress("Reading", |job| job.map_counted(sources.clone(), measure_model))?;
    for (source, result) in sources.iter().zip(&results) {
        match result {
            Ok(info) => {
                let text = format!(
                    "{source}: {}, area {}, extents {}{}",
                    format_count(info.triangles, "triangle"),
                    format_number(info.area),
                    info.extents.map(format_number).join(" × "),
                    info.unit_mm.and_then(Unit::of).map_or_default(|unit| format!(" {unit}"))
                );
                context.output.print_result(info, text)?;
            }
            Err(error) if context.output.is_json => {
                context.output.print_result(&ErrorJson { source: source.into(), error: error.to_string() }, error)?;
            }
            Err(error) => print_message(error),
        }
    }
    if results.iter().any(Result::is_err) { bail!(Reported) } else { Ok(()) }
}
