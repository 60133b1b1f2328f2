//! The command `eval`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::context::Context;
use super::method_options::MethodOptions;
use super::output::print_message;
use crate::eval::{Collection, Evaluation, Measures};
use crate::mesh::printable;
use crate::report::evaluation::{ClassJson, SummaryJson, write_evaluation};
use crate::report::format::format_count;
use crate::report::write::attach_path;

const SPARKLINE_LEVELS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Args)]
pub struct Options {
    /// The models: one subfolder for each class, unless --classes is given
    folder: PathBuf,
    /// Take the classes from this Princeton Shape Benchmark file
    #[arg(long, value_name = "FILE.cla")]
    classes: Option<PathBuf>,
    /// The seed of the models' random rotations
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// Write the figures as PNG, the score matrix, each query's measures and rotation, and the settings here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    method: MethodOptions,
}

/// A row of the table: `name`, `model_count`, `measures`, and their precision-recall curve.
fn format_row(name: &str, model_count: usize, measures: &Measures) -> String {
    let percentages = measures.percentages().map(|percentage| format!(" {percentage:6.1}")).concat();
    let curve: String =
        measures.precision.iter().map(|precision| SPARKLINE_LEVELS[(8.0 * precision).round() as usize]).collect();
    format!("{:28.28} {model_count:6}{percentages}  {curve}", printable(name))
}

pub fn run_eval(context: &Context, options: Options) -> Result<()> {
    let settings = options.method.to_settings()?;
    let collection = match &options.classes {
        Some(classes) => Collection::from_classes(&options.folder, classes)?,
        None => Collection::from_subfolders(&options.folder)?,
    };
    if let Some(directory) = &options.out {
        attach_path(directory, std::fs::create_dir_all(directory))?;
    }
    let evaluation = context.run_with_progress("Describing, then ranking", |job| {
        Evaluation::run(collection, settings, options.seed, job)
    })?;
    evaluation.unread.iter().for_each(print_message);
    let classes = evaluation.classes();
    let query_count: usize = classes.iter().map(|(_, model_count, _)| model_count).sum();
    if query_count < evaluation.queries.len() {
        let models = format_count(evaluation.queries.len() - query_count, "model");
        print_message(format_args!("Not counted as queries: {models} alone in a class."));
    }
    let overall = evaluation.overall();
    let summary = SummaryJson {
        method: settings.method.into(),
        recipe: settings.recipe().kind().version(),
        bandwidth: settings.recipe().grid().bandwidth,
        rotation_bandwidth: settings.rotation_grid(),
        reranked: settings.rerank && settings.method.has_shortlist(),
        mirrors: settings.mirrors,
        seed: options.seed,
        folder: options.folder.to_string_lossy().into(),
        classes: options.classes.map(|path| path.to_string_lossy().into()),
        version: env!("CARGO_PKG_VERSION"),
        queries: query_count,
        unread: evaluation.unread.len(),
        pruning: evaluation.pruning(),
        measures: (&overall).into(),
    };
    if let Some(directory) = &options.out {
        write_evaluation(&evaluation, &summary, directory)?;
    }

    let output = &context.output;
    let format_depth = |top: usize| Some(format!("{} for K = {top}", summary.pruning.get(top - 1)?));
    let depths: Vec<String> = [1, 10, 20, 50, 100].into_iter().filter_map(format_depth).collect();
    output
        .print_heading(format_args!("Half of the top K lie within the invariants' first {}.\n", depths.join(", ")))?;
    output.print_heading(format_args!(
        "{:28} models     NN     FT     ST      E    DCG  precision over recall",
        "class"
    ))?;
    for (class, model_count, measures) in &classes {
        let json = ClassJson { class, models: *model_count, measures: measures.into() };
        output.print_result(&json, format_row(class, *model_count, measures))?;
    }
    output.print_result(&summary, format_row("all", query_count, &overall))
}
