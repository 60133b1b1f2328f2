//! The commands and the global options.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  shapekin                                    open the window
  shapekin index ~/Models                     add a folder to the library
  shapekin search bracket.stl --sheet out.png rank its relatives, and draw them
  shapekin align old.stl new.stl --out aligned
  shapekin compare old.stl new.stl --report changes.html

Results go to standard output, progress and messages to standard error.
Exit codes: 0 done, 1 failed, 2 wrong usage, 3 beyond the tolerance of `compare`.";

/// Find a 3D model's relatives in your own folders, ranked and turned to the same pose.
#[derive(Parser)]
#[command(name = "shapekin", version, after_help = EXAMPLES, max_term_width = 110, subcommand_precedence_over_arg = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Open the window with these: a mesh is the query, and a folder joins the library
    #[arg(value_name = "MESH | FOLDER")]
    pub open: Vec<PathBuf>,
    /// Keep the library in this folder, not in the system's data folder
    #[arg(long, global = true, env = "SHAPEKIN_LIBRARY", value_name = "DIR", help_heading = "Global options")]
    pub library: Option<PathBuf>,
    /// Use at most this many threads [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Global options")]
    pub threads: Option<NonZeroUsize>,
    /// Print one JSON object per result and line
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Search the generated samples for a turned chair; needs no files and no display
    Demo(super::search::OutputOptions),
    /// Add folders to the library, or bring them up to date
    Index(super::folders::IndexOptions),
    /// Rank a mesh's relatives in the library
    Search(super::search::Options),
    /// Lay meshes exactly on a fixed one, and export them
    Align(super::align::Options),
    /// Measure how two revisions differ, at true size
    Compare(super::compare::Options),
    /// Save the figures that explain a descriptor, or a match between two meshes
    Inspect(super::inspect::Options),
    /// List the library's groups of identical, same-shape and near copies
    Duplicates(super::duplicates::Options),
    /// Put back the files that were last set aside
    Undo(super::set_aside::UndoOptions),
    /// List, record or undo your decisions that models are not duplicates
    NotDuplicates(super::duplicates::DecisionOptions),
    /// Print the triangles, area and extents of files, or why they cannot be read
    Info {
        /// The files
        #[arg(required = true, value_name = "MESH")]
        meshes: Vec<PathBuf>,
    },
    /// Measure retrieval on models whose classes are known, each turned at random
    Eval(super::eval::Options),
    /// List the library's folders
    Folders,
    /// Take folders out of the library; their files are not touched
    Forget {
        /// The folders, or offline directories within them, as `shapekin folders` lists them
        #[arg(required = true, value_name = "FOLDER")]
        folders: Vec<PathBuf>,
    },
    /// Tell the library that one of its folders is now at another path
    Relocate {
        /// The folder, as `shapekin folders` lists it
        from: PathBuf,
        /// Where it is now
        to: PathBuf,
    },
    /// List every file in the library's folders that gave no model, with the cause
    Problems,
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual {
        /// The folder
        folder: PathBuf,
    },
    /// Read one file for a parent process
    #[command(hide = true)]
    ReadWorker,
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
