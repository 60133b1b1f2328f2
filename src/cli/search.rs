//! The commands `search` and `demo`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::Args;

use super::context::Context;
use super::method_options::MethodOptions;
use super::output::print_message;
use super::progress::{Visibility, run_with_progress_bar};
use crate::library::{Coverage, Filter, Library};
use crate::mesh::{Cause, Format, Source, printable};
use crate::plot::sheet::render_contact_sheet;
use crate::report::format::{format_count, format_dimensions};
use crate::report::search::{MatchJson, build_match_json, build_match_tiles};
use crate::report::write::write_file;
use crate::samples::{Family, Sample};
use crate::search::{Query, Request, Results, SearchOptions, ShapeQuery};
use crate::sphere::Zyz;

#[derive(Args)]
pub struct OutputOptions {
    /// How many matches to give
    #[arg(long, short = 'n', default_value = "20", value_name = "N")]
    top: NonZeroUsize,
    /// Also draw the query and its matches, each in the query's pose
    #[arg(long, value_name = "OUT.png", value_parser = parse_png_path)]
    sheet: Option<PathBuf>,
    #[command(flatten)]
    method: MethodOptions,
}

/// Requires the extension `.png`, so that a missing name before a wildcard cannot overwrite a model.
fn parse_png_path(text: &str) -> Result<PathBuf, &'static str> {
    if text.to_lowercase().ends_with(".png") { Ok(text.into()) } else { Err("the sheet's name must end in .png") }
}

fn parse_length(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|length| *length >= 0.0).ok_or("it must be a number of millimetres")
}

#[derive(Args)]
pub struct Options {
    /// The query
    mesh: PathBuf,
    /// The query's path within MESH, if that is an archive
    #[arg(long, value_name = "PATH")]
    member: Option<String>,
    /// Search for this one object of a project or assembly, not for all of them together
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
    #[command(flatten)]
    output: OutputOptions,
    /// Only models with all of these words in their path below the library folder
    #[arg(long, value_name = "WORDS", help_heading = "Filters")]
    name: Option<String>,
    /// Only models in this folder
    #[arg(long, value_name = "DIR", help_heading = "Filters")]
    folder: Option<PathBuf>,
    /// Only models of this format
    #[arg(long, value_enum, ignore_case = true, help_heading = "Filters")]
    format: Option<Format>,
    /// Only models whose longest side is at least this
    #[arg(long, value_name = "MM", value_parser = parse_length, help_heading = "Filters")]
    min_size: Option<f64>,
    /// Only models whose longest side is at most this
    #[arg(long, value_name = "MM", value_parser = parse_length, help_heading = "Filters")]
    max_size: Option<f64>,
    /// Only models of the query's size, within 5% along each principal axis
    #[arg(long, help_heading = "Filters")]
    same_size: bool,
}

impl OutputOptions {
    fn to_search_options(&self) -> Result<SearchOptions> {
        Ok(Request { settings: self.method.to_settings()?, top: self.top.get(), ..Request::default() }.into())
    }
}

pub fn run_search(context: &Context, options: Options) -> Result<()> {
    let source = Source { path: options.mesh, member: options.member, object: options.object };
    let query = match ShapeQuery::read(source.clone()) {
        Err(error) if matches!(error.cause, Cause::Several(_)) => bail!("{error} Name one with --member."),
        query => query?,
    };
    let library = context.open_library()?;
    if library.model_count()? == 0 {
        bail!("the library has no models yet. Add some with `shapekin index FOLDER`, or try `shapekin demo`.");
    }
    if options.min_size.zip(options.max_size).is_some_and(|(min, max)| min > max) {
        print_message("--min-size is more than --max-size.");
    }
    if let Some(path) = &options.folder
        && !library.has_files_in(path)?
    {
        let path = printable(path);
        print_message(format_args!("{path}: holds none of the library's files. `shapekin folders` lists its folders."));
    }
    let mut search_options = options.output.to_search_options()?;
    search_options.same_size = options.same_size;
    search_options.request.filter = Filter {
        spread: None,
        name: options.name.unwrap_or_default(),
        folder: options.folder,
        format: options.format,
        smallest: [options.min_size, None, None],
        largest: [options.max_size, None, None],
    };
    search_and_print(context, &library, query, &source.name(), &search_options, options.output.sheet)
}

pub fn run_demo(context: &Context, options: OutputOptions) -> Result<()> {
    let library = context.open_library()?;
    let samples = context.run_with_progress("Indexing the samples", |job| library.samples(job))?;
    let angles = Zyz { alpha: 40_f64.to_radians(), beta: 65_f64.to_radians(), gamma: 120_f64.to_radians() };
    let chair = Sample::new(Family::Chair, 1).mesh.transformed(&angles.rotation().to_homogeneous())?;
    let sample_count = format_count(samples.model_count()?, "sample");
    print_message(format_args!("Searching {sample_count} for chair-01, turned by ZYZ 40° 65° 120°."));
    let search_options = options.to_search_options()?;
    search_and_print(context, &samples, ShapeQuery::new(&chair), "chair-01, turned", &search_options, options.sheet)
}

fn search_and_print(
    context: &Context,
    library: &Library,
    query: ShapeQuery,
    query_name: &str,
    options: &SearchOptions,
    sheet_path: Option<PathBuf>,
) -> Result<()> {
    let query = Arc::new(query);
    let label = "Describing the library for this method";
    let results = run_with_progress_bar(label, Visibility::WithSteps, &context.create_job(), |job| {
        library.run_query(&Query::Shape(query.clone()), options, job)
    })?;
    let Coverage { described, shapes } = results.coverage;
    if described < shapes {
        print_message(format_args!(
            "These results cover {described} of the library's {}.",
            format_count(shapes, "shape")
        ));
    }
    if let Some(path) = sheet_path {
        write_file(&path, render_contact_sheet(&build_match_tiles(library, &query, query_name, &results)?))?;
    }
    print_results(context, &results)
}

fn print_results(context: &Context, results: &Results) -> Result<()> {
    if results.matches.is_empty() {
        print_message("No model passes the filters.");
        return Ok(());
    }
    let output = &context.output;
    output.print_heading(format_args!(
        "rank  similarity  correlation  {:17}  {:22}  model",
        "ZYZ turn (°)", "size (mm)"
    ))?;
    for (index, json) in build_match_json(results).iter().enumerate() {
        if index == results.resembling {
            let boundary =
                if index == 0 { "nothing in the library resembles the query" } else { "resemblance ends here" };
            output.print_heading(format_args!("----  {boundary}; the rest are no better than chance"))?;
        }
        output.print_result(json, format_row(json, &results.matches[index].model.source))?;
    }
    Ok(())
}

fn format_row(json: &MatchJson, source: &Source) -> String {
    let MatchJson { rank, similarity, correlation, zyz: [alpha, beta, gamma], .. } = json;
    let size = format_dimensions(json.size_mm, " × ");
    let mut row = format!(
        "{rank:4}  {similarity:10.3}  {correlation:11.3}  {alpha:5.1} {beta:5.1} {gamma:5.1}  {size:22}  {source}"
    );
    for (applies, note) in [(json.mirrored, "mirrored"), (json.look_alike, "look-alike"), (json.offline, "offline")] {
        if applies {
            row += &format!("  ({note})");
        }
    }
    row
}
