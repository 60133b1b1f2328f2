//! The background tasks that commands have started.

use anyhow::Result;

use crate::app::runner::{Executor, Runner, Task};
use crate::jobs::{Job, Priority};

struct ListedTask<T> {
    /// A task with a title is shown with its progress.
    title: Option<&'static str>,
    task: Task<T>,
}

pub struct TaskList<T> {
    tasks: Vec<ListedTask<T>>,
}

impl<T> Default for TaskList<T> {
    fn default() -> Self {
        Self { tasks: Vec::new() }
    }
}

impl<T: Send + 'static> TaskList<T> {
    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// The index, title and job of each task that has a title.
    pub fn iter_titled(&self) -> impl Iterator<Item = (usize, &'static str, &Job)> {
        self.tasks.iter().enumerate().filter_map(|(index, listed)| Some((index, listed.title?, &listed.task.job)))
    }

    pub fn start_task(
        &mut self,
        runner: &Runner,
        title: Option<&'static str>,
        work: impl FnOnce(&Job) -> Result<T> + Send + 'static,
    ) {
        self.tasks.push(ListedTask { title, task: runner.start_task(Executor::Dedicated(Priority::Visible), work) });
    }

    pub fn cancel_task(&mut self, index: usize) {
        self.tasks.remove(index);
    }

    /// Removes the tasks that have ended, and returns their results.
    pub fn take_results(&mut self) -> Vec<Result<T>> {
        let mut results = Vec::new();
        self.tasks.retain(|listed| match listed.task.poll() {
            Some(result) => {
                results.push(result);
                false
            }
            None => true,
        });
        results
    }
}
