//! The command `align`.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::Args;

use super::context::{Context, Reported};
use super::output::print_message;
use crate::align::batch::{AlignedModel, Destination};
use crate::align::{self, Keep, Subject};
use crate::mesh::{Export, Source, printable};
use crate::report::alignment::AlignmentJson;
use crate::report::batch::Batch;
use crate::report::format::{format_axis_angle, format_number, format_transform};

#[derive(Args)]
pub struct Options {
    /// The mesh that stays where it is
    fixed: PathBuf,
    /// The meshes to lay on it, or folders of them
    #[arg(required = true)]
    moving: Vec<PathBuf>,
    /// Never scale
    #[arg(long)]
    no_scale: bool,
    /// Never mirror
    #[arg(long)]
    no_mirror: bool,
    /// Save each aligned mesh and its transform here, with a table and a contact sheet; overwrites nothing
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The format to save in [default: each input's own, or else stl]
    #[arg(long, value_enum, ignore_case = true, requires = "out")]
    format: Option<Export>,
    /// Save relatives at the fixed mesh's size too; copies always are
    #[arg(long, requires = "out", conflicts_with = "no_scale")]
    match_size: bool,
    /// Mirror relatives too where that resembles clearly more; otherwise only copies are mirrored
    #[arg(long, conflicts_with = "no_mirror")]
    match_hand: bool,
}

pub fn run_align(context: &Context, options: Options) -> Result<()> {
    let fixed = Source::from(options.fixed);
    let keep = if options.match_size { Keep::AsAligned } else { Keep::OwnSize };
    let batch = Batch {
        fixed: Arc::new(Subject::new(fixed.read()?)),
        fixed_name: fixed.name(),
        moving_paths: options.moving,
        options: align::Options {
            scale: !options.no_scale,
            mirror: !options.no_mirror,
            mirror_relatives: options.match_hand,
        },
        destination: options.out.map(|directory| Destination { directory, format: options.format, keep }),
    };
    let report = context.run_with_progress("Aligning", |job| batch.run(job))?;

    report.failures.iter().for_each(print_message);
    if let Some([table, sheet]) = &report.summary_paths {
        print_message(format_args!("Wrote {} and {}.", printable(table), printable(sheet)));
    }
    report.models.iter().try_for_each(|model| print_model(context, model))?;
    if report.failures.is_empty() { Ok(()) } else { bail!(Reported) }
}

fn print_model(context: &Context, model: &AlignedModel) -> Result<()> {
    let pose = model.alignment.best();
    let mut text = format!(
        "{}\n  {}\n  turn {}{}, scale {}\n  deviation up to {} mm, RMS {} mm",
        model.source,
        model.alignment.verdict.meaning(),
        format_axis_angle(&pose.rotation, " "),
        if pose.mirrored() { ", mirrored" } else { "" },
        format_number(pose.scale),
        format_number(model.max_deviation_mm),
        format_number(model.rms_mm)
    );
    write!(text, "\n{}", format_transform(&pose.transform))?;
    if let Some(saved) = &model.saved {
        let keeps_size = (saved.transform - pose.transform).amax() > 1e-9 * pose.transform.amax();
        write!(text, "\n  saved as {}{}", printable(&saved.path), if keeps_size { ", at its own size" } else { "" })?;
    }
    context.output.print_result(&AlignmentJson::from(model), text)
}
