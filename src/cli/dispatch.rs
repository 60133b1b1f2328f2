//! Runs the command that the arguments name, and chooses the exit code.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use super::advice::format_error;
use super::arguments::{Arguments, Command};
use super::context::{Context, Reported, ToleranceExceeded, UsageError};
use super::output::{Output, install_logger, print_message};
use super::{align, compare, duplicates, eval, folders, info, inspect, search, set_aside};
use crate::jobs::Pool;
use crate::mesh::{self, Worker};
use crate::report::write::attach_path;

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    let Arguments { command, open, library, threads, json } = Arguments::parse();
    if matches!(command, Some(Command::ReadWorker)) {
        return mesh::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    install_logger();
    match std::env::current_exe() {
        Ok(program) => Worker { program: program.into(), arguments: vec!["read-worker".into()] }.install(),
        Err(error) => tracing::debug!(%error, "all formats are read in this process"),
    }
    let context = Context { library_directory: library, pool: Pool::new(threads), output: Output { is_json: json } };
    let result = match command {
        Some(command) => run_command(&context, command),
        None => open_window(&context, open),
    };
    result.map_or_else(|error| report_error(&error), |()| ExitCode::SUCCESS)
}

fn run_command(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::Demo(options) => search::run_demo(context, options),
        Command::Index(options) => folders::run_index(context, options),
        Command::Search(options) => search::run_search(context, options),
        Command::Align(options) => align::run_align(context, options),
        Command::Compare(options) => compare::run_compare(context, options),
        Command::Inspect(options) => inspect::run_inspect(context, options),
        Command::Duplicates(options) => duplicates::run_duplicates(context, options),
        Command::Undo(options) => set_aside::run_undo(context, options),
        Command::NotDuplicates(options) => duplicates::run_decisions(context, options),
        Command::Info { meshes } => info::run_info(context, meshes),
        Command::Eval(options) => eval::run_eval(context, options),
        Command::Folders => folders::run_folders(context),
        Command::Forget { folders } => folders::run_forget(context, &folders),
        Command::Relocate { from, to } => folders::run_relocate(context, &from, &to),
        Command::Problems => folders::run_problems(context),
        Command::Manual { folder } => {
            Ok(attach_path(&folder, clap_mangen::generate_to(Arguments::command(), &folder))?)
        }
        Command::ReadWorker => unreachable!("main serves it"),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "shapekin", &mut script);
            context.output.print_line(String::from_utf8_lossy(&script))
        }
    }
}

fn report_error(error: &anyhow::Error) -> ExitCode {
    if let Some(UsageError { kind, message }) = error.downcast_ref() {
        Arguments::command().error(*kind, message).exit();
    }
    if error.is::<ToleranceExceeded>() {
        return ExitCode::from(3);
    }
    // The reader of standard output needs no more of it.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if !error.is::<Reported>() {
        print_message(format_error(error));
    }
    ExitCode::FAILURE
}

#[cfg_attr(not(feature = "gui"), expect(unused_variables))]
fn open_window(context: &Context, paths: Vec<PathBuf>) -> Result<()> {
    // A mistyped command would otherwise open a window on a file of that name.
    if let Some(missing) = paths.iter().find(|path| !path.exists()) {
        let message = format!("'{}' is neither a command nor a file or folder", mesh::printable(missing));
        return Err(UsageError { kind: ErrorKind::InvalidSubcommand, message }.into());
    }
    cfg_select! {
        feature = "gui" => super::window::run_window(context, paths),
        _ => anyhow::bail!("this build has no window. `shapekin --help` lists the commands."),
    }
}
