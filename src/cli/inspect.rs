//! The command `inspect`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::context::Context;
use super::method_options::MethodOptions;
use crate::align::Subject;
use crate::inspect::{AlignedPair, Inspection, Pair};
use crate::mesh::{Mesh, Source, printable};
use crate::report::format::{format_axis_angle, to_zyz_degrees};
use crate::report::inspection::InspectionReport;
use crate::report::source::SourceJson;
use crate::sphere::Hand;

#[derive(Args)]
pub struct Options {
    /// The query
    a: PathBuf,
    /// A mesh to correlate it with
    b: Option<PathBuf>,
    /// Write each figure here, as PNG and as .npy or CSV
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The view to show in detail, counted along the rings from the pole [default: one near the equator]
    #[arg(long, value_name = "N")]
    view: Option<usize>,
    /// The channel to map over the sphere, as the gallery counts them
    #[arg(long, value_name = "N", default_value_t = 1)]
    channel: usize,
    #[command(flatten)]
    method: MethodOptions,
}

/// The output of `inspect --json`.
#[derive(Serialize)]
struct InspectionJson {
    #[serde(flatten)]
    source: SourceJson,
    out: String,
    #[serde(flatten)]
    peak: Option<PeakJson>,
}

#[derive(Serialize)]
struct PeakJson {
    correlation: f64,
    zyz: [f64; 3],
    mirrored: bool,
}

pub fn run_inspect(context: &Context, options: Options) -> Result<()> {
    let settings = options.method.to_settings()?;
    let job = context.create_job();
    let inspect_file = move |path: PathBuf| {
        Mesh::read(path).map(|mesh| Arc::new(Inspection::new(Arc::new(Subject::new(mesh)), settings, None)))
    };
    let mut inspections = job.map([options.a.clone()].into_iter().chain(options.b), inspect_file)?.into_iter();
    let query = inspections.next().expect("the query is required")?;
    let pair = inspections.next().transpose()?.map(|model| AlignedPair::from(Pair::new(query.clone(), model)));
    let report = InspectionReport { query: &query, pair: pair.as_ref(), view: options.view, field: options.channel };
    let figure_count = report.write(&options.out, &job)?;

    let source = SourceJson::from(&Source::from(options.a));
    let mut json = InspectionJson { source, out: options.out.to_string_lossy().into(), peak: None };
    let mut text = format!("Wrote {figure_count} figures to {}.", printable(&options.out));
    if let Some(AlignedPair { peak, .. }) = pair {
        let mirrored = peak.hand == Hand::Mirrored;
        json.peak = Some(PeakJson { correlation: peak.height.into(), zyz: to_zyz_degrees(&peak.rotation), mirrored });
        text = format!(
            "Correlation {:.3}, turn {}{}. {text}",
            peak.height,
            format_axis_angle(&peak.rotation, " "),
            if mirrored { ", mirrored" } else { "" }
        );
    }
    context.output.print_result(&json, text)
}
