//! Runs work off the UI thread, and requests a frame when it ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, TryRecvError, bounded};

use crate::jobs::{Job, Pool, Priority};

/// Where a task runs.
#[derive(Clone, Copy)]
pub enum Executor {
    /// On a thread of the pool.
    Pool(Priority),
    /// On a thread of its own, for work that waits for a disk, a lock or the user, or that feeds the pool for minutes.
    Dedicated(Priority),
}

/// The number of tasks that are queued or running, cancelled ones included. Clones share it.
#[derive(Clone, Default)]
pub struct TaskCounter(Arc<AtomicUsize>);

impl TaskCounter {
    pub fn get_count(&self) -> usize {
        self.0.load(SeqCst)
    }
}

/// Counts one task until it returns, panics or is skipped.
struct TaskGuard {
    counters: [TaskCounter; 2],
    egui: egui::Context,
}

impl Drop for TaskGuard {
    fn drop(&mut self) {
        for counter in &self.counters {
            counter.0.fetch_sub(1, SeqCst);
        }
        self.egui.request_repaint();
    }
}

pub struct Runner {
    pub pool: Pool,
    pub egui: egui::Context,
    all_tasks: TaskCounter,
}

impl Runner {
    pub fn new(pool: Pool, egui: egui::Context) -> Self {
        Self { pool, egui, all_tasks: TaskCounter::default() }
    }

    pub fn is_idle(&self) -> bool {
        self.all_tasks.get_count() == 0
    }

    pub fn start_task<T: Send + 'static>(
        &self,
        executor: Executor,
        work: impl FnOnce(&Job) -> Result<T> + Send + 'static,
    ) -> Task<T> {
        self.start_counted_task(executor, TaskCounter::default(), work)
    }

    /// Like [`Self::start_task`], and includes the task in `counter` until it has ended.
    pub fn start_counted_task<T: Send + 'static>(
        &self,
        executor: Executor,
        counter: TaskCounter,
        work: impl FnOnce(&Job) -> Result<T> + Send + 'static,
    ) -> Task<T> {
        let guard = TaskGuard { counters: [self.all_tasks.clone(), counter], egui: self.egui.clone() };
        for counter in &guard.counters {
            counter.0.fetch_add(1, SeqCst);
        }
        let (result_sender, receiver) = bounded(1);
        let run = move |job: &Job| {
            // Dropped in reverse order, so that after a panic the guard's frame finds the channel closed.
            let _guard = guard;
            let sender = result_sender;
            let result = work(job);
            if let Err(error) = &result
                && job.check().is_ok()
            {
                tracing::debug!("a task of the window failed: {error:#}");
            }
            if sender.send(result).is_err() {
                tracing::trace!("the result of a cancelled task is discarded");
            }
        };
        let (Executor::Pool(priority) | Executor::Dedicated(priority)) = executor;
        let job = self.pool.job(priority);
        match executor {
            Executor::Pool(_) => job.spawn(run),
            Executor::Dedicated(_) => {
                let job = job.clone();
                std::thread::spawn(move || run(&job));
            }
        }
        Task { job, receiver }
    }
}

/// A handle to a started task. Dropping it cancels the task.
pub struct Task<T> {
    pub job: Job,
    receiver: Receiver<Result<T>>,
}

impl<T> Task<T> {
    /// Its result, once it has ended.
    pub fn poll(&self) -> Option<Result<T>> {
        match self.receiver.try_recv() {
            Ok(result) => Some(result),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err(anyhow!("A background task ended without a result."))),
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.job.cancel();
    }
}
