//! Values that are computed off the UI thread, and cached by their input.

use anyhow::Result;

use super::runner::{Executor, Runner, Task, TaskCounter};
use super::shared::Shared;
use crate::jobs::{Job, Priority};

/// The tasks of one value that may be alive at once: the current one, and one that is cancelled and has not
/// stopped yet. With a pool of one thread it is one.
const MAX_LIVE_TASKS: usize = 2;

/// All inputs of a computation. It is also the cache key of the result.
pub trait Computation: Clone + PartialEq + Send + 'static {
    type Output: Send + 'static;

    /// `egui` is for uploading textures.
    fn compute(self, job: &Job, egui: &egui::Context) -> Result<Self::Output>;

    fn get_executor(&self) -> Executor {
        Executor::Pool(Priority::Interactive)
    }

    /// Whether the result for `_previous` stays visible until this one is ready, as for a step of a slider.
    /// A task for `_previous` then runs to its end, and is not cancelled.
    fn is_update_of(&self, _previous: &Self) -> bool {
        false
    }
}

/// The latest result of a computation, and the task that will replace it.
pub struct AsyncValue<C: Computation> {
    /// The input of the last task that was started.
    input: Option<C>,
    task: Option<Task<C::Output>>,
    result: Option<Result<Shared<C::Output>, String>>,
    live_tasks: TaskCounter,
}

impl<C: Computation> Default for AsyncValue<C> {
    fn default() -> Self {
        Self { input: None, task: None, result: None, live_tasks: TaskCounter::default() }
    }
}

impl<C: Computation> AsyncValue<C> {
    pub fn get_value(&self) -> Option<&Shared<C::Output>> {
        self.result.as_ref()?.as_ref().ok()
    }

    pub fn get_error(&self) -> Option<&str> {
        self.result.as_ref()?.as_ref().err().map(String::as_str)
    }

    /// The job that is computing it.
    pub fn get_job(&self) -> Option<&Job> {
        self.task.as_ref().map(|task| &task.job)
    }

    /// Drops the result, and cancels the task.
    pub fn clear(&mut self) {
        self.input = None;
        self.task = None;
        self.result = None;
    }

    /// Stores the result of the task, if that has ended.
    pub fn poll(&mut self) {
        if let Some(result) = self.task.as_ref().and_then(Task::poll) {
            self.task = None;
            self.result = Some(result.map(Shared::new).map_err(|error| format!("{error:#}")));
        }
    }

    /// Makes it the value for `input`, or clears it for `None`. Call this in every frame in which it is needed.
    pub fn update(&mut self, runner: &Runner, input: Option<C>) -> Option<&Shared<C::Output>> {
        let Some(input) = input else {
            self.clear();
            return None;
        };
        if self.input.as_ref().is_some_and(|previous| input != *previous && !input.is_update_of(previous)) {
            self.clear();
        }
        self.poll();
        let has_capacity = self.live_tasks.get_count() < MAX_LIVE_TASKS.min(runner.pool.get_thread_count());
        if self.task.is_none() && self.input.as_ref() != Some(&input) && has_capacity {
            self.input = Some(input.clone());
            let executor = input.get_executor();
            let egui = runner.egui.clone();
            let work = move |job: &Job| input.compute(job, &egui);
            self.task = Some(runner.start_counted_task(executor, self.live_tasks.clone(), work));
        }
        self.get_value()
    }
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;
    use std::time::{Duration, Instant};

    use crossbeam_channel::{Receiver, Sender, unbounded};

    use super::*;
    use crate::jobs::Pool;

    const TIMEOUT: Duration = Duration::from_secs(60);

    /// Reports its start and then blocks, like a parser that does not check for cancellation.
    #[derive(Clone, PartialEq)]
    struct BlockingComputation {
        number: usize,
        is_update: bool,
        started: Shared<Sender<(usize, Job)>>,
        release: Shared<Receiver<()>>,
    }

    impl Computation for BlockingComputation {
        type Output = usize;

        fn compute(self, job: &Job, _: &egui::Context) -> Result<usize> {
            self.started.send((self.number, job.clone()))?;
            self.release.recv()?;
            Ok(self.number)
        }

        fn is_update_of(&self, _: &Self) -> bool {
            self.is_update
        }
    }

    struct Fixture {
        runner: Runner,
        value: AsyncValue<BlockingComputation>,
        input: BlockingComputation,
        started: Receiver<(usize, Job)>,
        release: Sender<()>,
    }

    impl Fixture {
        fn new(thread_count: usize, is_update: bool) -> Self {
            let (start_sender, started) = unbounded();
            let (release, release_receiver) = unbounded();
            let input = BlockingComputation {
                number: 0,
                is_update,
                started: Shared::new(start_sender),
                release: Shared::new(release_receiver),
            };
            let runner = Runner::new(Pool::new(NonZeroUsize::new(thread_count)), egui::Context::default());
            Self { runner, value: AsyncValue::default(), input, started, release }
        }

        fn request_value(&mut self, number: usize) -> Option<usize> {
            let input = BlockingComputation { number, ..self.input.clone() };
            self.value.update(&self.runner, Some(input)).map(|value| **value)
        }

        fn request_until(&mut self, number: usize, expected: usize) {
            let start = Instant::now();
            while self.request_value(number) != Some(expected) {
                assert!(start.elapsed() < TIMEOUT, "the value for {number} did not become {expected}");
                std::thread::yield_now();
            }
        }
    }

    #[test]
    fn rapid_changes_start_a_bounded_number_of_tasks() {
        for (thread_count, expected_task_count) in [(1, 1), (8, 2)] {
            let mut fixture = Fixture::new(thread_count, false);
            for number in 0..expected_task_count {
                fixture.request_value(number);
                assert_eq!(fixture.started.recv_timeout(TIMEOUT).unwrap().0, number);
            }
            for number in expected_task_count..50 {
                assert_eq!(fixture.request_value(number), None);
                assert_eq!(fixture.value.live_tasks.get_count(), expected_task_count);
            }
            (0..=expected_task_count).for_each(|_| fixture.release.send(()).unwrap());
            fixture.request_until(49, 49);
            assert_eq!(fixture.started.try_iter().map(|(number, _)| number).collect::<Vec<_>>(), [49]);
        }
    }

    #[test]
    fn another_input_cancels_the_task() {
        let mut fixture = Fixture::new(2, false);
        fixture.request_value(1);
        let (_, job) = fixture.started.recv_timeout(TIMEOUT).unwrap();
        fixture.request_value(1);
        assert!(job.check().is_ok());
        fixture.request_value(2);
        assert!(job.check().is_err());
    }

    #[test]
    fn an_update_keeps_the_task_and_shows_its_result() {
        let mut fixture = Fixture::new(2, true);
        fixture.request_value(1);
        let (_, job) = fixture.started.recv_timeout(TIMEOUT).unwrap();
        fixture.request_value(2);
        assert!(job.check().is_ok());
        fixture.release.send(()).unwrap();
        fixture.request_until(3, 1);
        fixture.release.send(()).unwrap();
        fixture.request_until(3, 3);
    }
}
