//! Applies the commands of the dialog that asks for a path.

use crate::app::commands::{Command, LibraryCommand, PromptCommand};
use crate::app::export::Export;
use crate::app::runner::Runner;
use crate::app::state::prompt::{PathPurpose, Prompt};
use crate::app::state::target::Target;
use crate::app::state::tasks::TaskList;

/// Returns the command that a confirmed path leads to.
pub fn apply_prompt_command(
    command: PromptCommand,
    prompt: &mut Option<Prompt>,
    tasks: &mut TaskList<Vec<Command>>,
    runner: &Runner,
) -> Option<Command> {
    match command {
        PromptCommand::Open(purpose) => *prompt = Some(Prompt::new(purpose, &runner.egui)),
        PromptCommand::SetText(text) => {
            let prompt = prompt.as_mut()?;
            prompt.text = text;
            prompt.is_new = false;
        }
        PromptCommand::Browse => prompt.as_mut()?.open_file_dialog(runner),
        PromptCommand::Close => *prompt = None,
        PromptCommand::Confirm => return confirm_prompt(prompt.take()?, tasks, runner),
    }
    None
}

fn confirm_prompt(prompt: Prompt, tasks: &mut TaskList<Vec<Command>>, runner: &Runner) -> Option<Command> {
    let path = prompt.confirm_path(&runner.egui);
    match prompt.purpose {
        PathPurpose::CompareFile => Some(Command::Select(Target::File(path.into()))),
        PathPurpose::RelocateFolder(folder) => Some(LibraryCommand::RelocateFolder { folder, new_path: path }.into()),
        PathPurpose::AlignDirectory { query, options } => {
            let export = Export::AlignedDirectory { query, input_directory: path, options };
            Some(PromptCommand::Open(PathPurpose::Save(export)).into())
        }
        PathPurpose::Save(export) => {
            tasks.start_task(runner, Some("Saving"), move |job| {
                Ok(vec![Command::Notify(export.write_files(&path, job)?)])
            });
            None
        }
    }
}
