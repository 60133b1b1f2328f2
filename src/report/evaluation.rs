//! The results of an evaluation as JSON and as files.

use std::io;
use std::path::Path;

use serde::Serialize;

use super::figure::{encode_figure_data, write_figure};
use super::table::{Decimal, Text, encode_csv, encode_npy};
use super::write::{WriteError, write_file};
use crate::eval::{Evaluation, Measures, Query, RECALL_STEPS};
use crate::plot::evaluation::{plot_all_classes, plot_each_class, plot_precision_recall, plot_pruning};
use crate::plot::render::render_gallery;

const GALLERY_COLUMN_COUNT: usize = 8;

/// The five measures in percent, and the precision at each step of recall.
#[derive(Serialize)]
pub struct MeasuresJson {
    nn: f64,
    ft: f64,
    st: f64,
    e: f64,
    dcg: f64,
    precision: [f64; RECALL_STEPS],
}

impl From<&Measures> for MeasuresJson {
    fn from(measures: &Measures) -> Self {
        let [nn, ft, st, e, dcg] = measures.percentages().map(|percentage| (1e3 * percentage).round() / 1e3);
        Self { nn, ft, st, e, dcg, precision: measures.precision.map(|precision| (1e4 * precision).round() / 1e4) }
    }
}

/// The line of one class in `eval --json`.
#[derive(Serialize)]
pub struct ClassJson<'a> {
    pub class: &'a str,
    pub models: usize,
    #[serde(flatten)]
    pub measures: MeasuresJson,
}

/// The last line of `eval --json`, and `settings.json`.
#[derive(Serialize)]
pub struct SummaryJson {
    pub method: &'static str,
    pub recipe: &'static str,
    pub bandwidth: usize,
    pub rotation_bandwidth: usize,
    pub reranked: bool,
    pub mirrors: bool,
    pub seed: u64,
    pub folder: String,
    pub classes: Option<String>,
    pub version: &'static str,
    pub queries: usize,
    pub unread: usize,
    pub pruning: Vec<usize>,
    #[serde(flatten)]
    pub measures: MeasuresJson,
}

/// One row of `queries.csv`.
#[derive(Serialize)]
struct QueryRow {
    row: usize,
    path: Text,
    class: Text,
    /// Empty for a model that is alone in its class.
    measures: [Option<Decimal>; 5],
    first_match: Text,
    quaternion: [Decimal; 4],
}

fn encode_queries_csv(queries: &[Query]) -> io::Result<Vec<u8>> {
    let to_field = |value| Some(Decimal::Rounded { value, decimal_count: 2 });
    let to_row = |(row, query): (usize, &Query)| QueryRow {
        row,
        path: Text::new(&query.member.source),
        class: Text::new(&query.member.class),
        measures: query.measures.as_ref().map_or_default(|measures| measures.percentages().map(to_field)),
        first_match: Text::new(&queries[query.ranking[0]].member.source),
        quaternion: [query.rotation.w, query.rotation.i, query.rotation.j, query.rotation.k].map(Decimal::Double),
    };
    let header = ["row", "path", "class", "nn", "ft", "st", "e", "dcg", "first_match", "qw", "qx", "qy", "qz"];
    encode_csv(header, queries.iter().enumerate().map(to_row))
}

/// Writes the curves, the pruning figure, the score matrix, each query's measures and `summary` into `directory`.
///
/// # Errors
/// Fails if a file cannot be written.
pub fn write_evaluation(evaluation: &Evaluation, summary: &SummaryJson, directory: &Path) -> Result<(), WriteError> {
    let write = |name: &str, bytes| write_file(&directory.join(name), bytes);
    write_figure(&plot_precision_recall(evaluation), directory)?;
    write_figure(&plot_pruning(evaluation), directory)?;
    write("precision-recall-by-class.png", render_gallery(&plot_each_class(evaluation), GALLERY_COLUMN_COUNT))?;
    write("precision-recall-by-class.csv", encode_figure_data(&plot_all_classes(evaluation)))?;

    let queries = &evaluation.queries;
    let scores = queries.iter().flat_map(|query| query.similarities.iter().copied());
    write("scores.npy", encode_npy(&[queries.len(); 2], scores))?;
    write("queries.csv", encode_queries_csv(queries))?;
    write(
        "settings.json",
        serde_json::to_string_pretty(summary).map(|json| (json + "\n").into()).map_err(io::Error::from),
    )
}
