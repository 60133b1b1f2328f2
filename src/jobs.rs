//! The channel-fed thread pool: priorities, progress and cancellation.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, never, select_biased, unbounded};

type Task = Box<dyn FnOnce() + Send>;

thread_local!(static ON_POOL: Cell<bool> = const { Cell::new(false) });

/// Which work goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Someone is waiting for it: a query.
    Interactive,
    /// It is on screen: a thumbnail.
    Visible,
    /// It can wait: indexing.
    Background,
}

/// Worker threads behind one queue per [`Priority`]. They end with the last clone.
#[derive(Clone)]
pub struct Pool {
    queues: [Sender<Task>; 3],
    threads: usize,
}

impl Pool {
    /// Starts a pool on which no job uses more than `threads` threads; `None` means every core.
    pub fn new(threads: Option<NonZeroUsize>) -> Self {
        let threads = threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let channels: [(Sender<Task>, Receiver<Task>); 3] = std::array::from_fn(|_| unbounded());
        for index in 0..=threads {
            let [first, second, third] = channels.each_ref().map(|(_, queue)| queue.clone());
            // One more thread takes only interactive work, so that a query never waits for a huge file.
            let [second, third] = if index < threads { [second, third] } else { [never(), never()] };
            thread::spawn(move || {
                ON_POOL.set(true);
                while let Ok(task) =
                    select_biased!(recv(first) -> t => t, recv(second) -> t => t, recv(third) -> t => t)
                {
                    if let Err(message) = catch_panic(task) {
                        tracing::debug!(message, "a task of the pool panicked");
                    }
                }
            });
        }
        Self { queues: channels.map(|(queue, _)| queue), threads }
    }

    /// The maximum number of threads that one job uses.
    pub fn get_thread_count(&self) -> usize {
        self.threads
    }

    /// A new job on this pool.
    pub fn job(&self, priority: Priority) -> Job {
        Job { pool: self.clone(), priority, state: Arc::default() }
    }
}

/// Runs `work`, and returns the message of a panic as an error.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().map(ToString::to_string);
        literal.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_else(|| "panic".into())
    })
}

/// The job was cancelled before it finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// How far a job has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Steps finished.
    pub done: usize,
    /// Steps known of.
    pub total: usize,
}

#[derive(Default)]
struct Pauses {
    since: Option<Instant>,
    ended: Duration,
}

#[derive(Default)]
struct State {
    cancelled: AtomicBool,
    pauses: Mutex<Pauses>,
    done: AtomicUsize,
    total: AtomicUsize,
}

/// A handle to one piece of work. Clones share its progress and its cancellation.
#[derive(Clone)]
pub struct Job {
    pool: Pool,
    priority: Priority,
    state: Arc<State>,
}

impl Default for Job {
    /// An interactive job on a shared pool of every core.
    fn default() -> Self {
        static POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new(None));
        POOL.job(Priority::Interactive)
    }
}

impl Job {
    /// Asks the work to stop at its next step.
    pub fn cancel(&self) {
        self.state.cancelled.store(true, Relaxed);
    }

    /// Fails once the job has been cancelled.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.state.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    /// Holds back further steps, or lets them go on.
    pub fn set_paused(&self, paused: bool) {
        let mut pauses = self.pauses();
        let ended = pauses.ended + pauses.since.map_or_default(|since| since.elapsed());
        *pauses = Pauses { since: paused.then(Instant::now), ended };
    }

    /// Whether further steps are held back.
    pub fn is_paused(&self) -> bool {
        self.pauses().since.is_some()
    }

    /// How long the pauses took that have ended.
    pub fn time_paused(&self) -> Duration {
        self.pauses().ended
    }

    fn pauses(&self) -> MutexGuard<'_, Pauses> {
        self.state.pauses.lock().expect("nothing panics under this lock")
    }

    /// How far the work has come.
    pub fn progress(&self) -> Progress {
        Progress { done: self.state.done.load(Relaxed), total: self.state.total.load(Relaxed) }
    }

    /// Announces more steps.
    pub fn expect(&self, steps: usize) {
        self.state.total.fetch_add(steps, Relaxed);
    }

    /// Reports one step as finished.
    pub fn advance(&self) {
        self.state.done.fetch_add(1, Relaxed);
    }

    /// The same job, on the calling thread alone.
    pub fn serial(&self) -> Self {
        Self { pool: Pool { threads: 1, ..self.pool.clone() }, ..self.clone() }
    }

    fn send(&self, task: Task) {
        self.pool.queues[self.priority as usize].send(task).expect("workers outlive the pool's queues");
    }

    /// Runs `work` on the pool, unless the job is cancelled before its turn.
    pub fn spawn(&self, work: impl FnOnce(&Job) + Send + 'static) {
        let job = self.clone();
        self.send(Box::new(move || {
            if job.check().is_ok() {
                work(&job);
            }
        }));
    }

    /// Runs `work` on each item in parallel, and hands each result to `consume` on this thread as it
    /// arrives. Only a few items are under way at once, so more urgent jobs overtake this one.
    pub fn for_each<T: Send + 'static, R: Send + 'static, E: From<Cancelled>>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Send + Sync + 'static,
        mut consume: impl FnMut(R) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut items = items.into_iter().peekable();
        let work = Arc::new(work);
        let (offer, offered) = unbounded::<T>();
        let (finish, finished) = unbounded();
        // A thread of the pool takes items too: the others may all be waiting as it does.
        let inline = self.pool.threads == 1;
        let own = if inline || ON_POOL.get() { offered.clone() } else { never() };
        // Spare items keep the workers busy while this thread consumes, but would wake the extra thread.
        let window = self.pool.threads * if inline || self.priority == Priority::Interactive { 1 } else { 4 };
        let mut under_way = 0;
        while under_way > 0 || items.peek().is_some() {
            self.check()?;
            while under_way < window
                && !self.is_paused()
                && let Some(item) = items.next()
            {
                offer.send(item).expect("this thread holds the receiver");
                under_way += 1;
                if !inline {
                    let (job, offered, finish, work) = (self.clone(), offered.clone(), finish.clone(), work.clone());
                    self.send(Box::new(move || {
                        if job.check().is_ok()
                            && let Ok(item) = offered.try_recv()
                        {
                            let result = catch_unwind(AssertUnwindSafe(|| work(item)));
                            if finish.send(result).is_err() {
                                tracing::trace!("the job has failed or been cancelled, and a result is discarded");
                            }
                        }
                    }));
                }
            }
            let result = select_biased! {
                recv(finished) -> result => result.expect("this thread holds the sender").unwrap_or_else(|panic| resume_unwind(panic)),
                recv(own) -> item => work(item.expect("this thread holds the sender")),
                default(Duration::from_millis(50)) => continue,
            };
            under_way -= 1;
            consume(result)?;
        }
        Ok(self.check()?)
    }

    /// Like [`Self::for_each`], but gives the results in the items' order.
    pub fn map<T: Send + 'static, R: Send + 'static>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Send + Sync + 'static,
    ) -> Result<Vec<R>, Cancelled> {
        let mut results = Vec::new();
        self.for_each(
            items.into_iter().enumerate(),
            move |(index, item)| (index, work(item)),
            |result| {
                results.push(result);
                Ok::<_, Cancelled>(())
            },
        )?;
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Like [`Self::map`], and counts each item as a step of the job's progress.
    pub fn map_counted<T: Send + 'static, R: Send + 'static>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> R + Send + Sync + 'static,
    ) -> Result<Vec<R>, Cancelled> {
        self.expect(items.len());
        let job = self.clone();
        self.map(items, move |item| {
            let result = work(item);
            job.advance();
            result
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(threads: usize) -> Pool {
        Pool::new(NonZeroUsize::new(threads))
    }

    #[test]
    fn results_keep_their_order_and_are_counted() {
        for threads in [1, 3] {
            let job = pool(threads).job(Priority::Background);
            assert_eq!(job.map_counted((0..100).collect(), |i| i * i), Ok((0..100).map(|i| i * i).collect()));
            assert_eq!(job.progress(), Progress { done: 100, total: 100 });
        }
    }

    #[test]
    fn nested_jobs_do_not_deadlock() {
        let job = pool(2).job(Priority::Background);
        let inner = job.clone();
        let sums = job.map(0..12, move |i| inner.map(0..10, move |j| i + j).unwrap().iter().sum::<i32>());
        assert_eq!(sums, Ok((0..12).map(|i| 10 * i + 45).collect()));
    }

    #[test]
    fn cancelling_stops_an_endless_job() {
        let job = pool(2).job(Priority::Background);
        let handle = job.clone();
        assert_eq!(job.map(0.., move |i: u64| (i == 20).then(|| handle.cancel())), Err(Cancelled));
    }

    #[test]
    fn a_paused_job_starts_no_item_until_it_is_resumed() {
        let job = pool(2).job(Priority::Background);
        let (sender, started) = unbounded();
        job.set_paused(true);
        thread::scope(|scope| {
            scope.spawn(|| job.map(0..3, move |item| sender.send(item).unwrap()));
            assert!(started.recv_timeout(Duration::from_millis(300)).is_err());
            job.set_paused(false);
        });
        assert_eq!(started.try_iter().count(), 3);
    }

    #[test]
    fn urgent_work_overtakes_and_never_waits_for_a_busy_pool() {
        let pool = pool(1);
        let (log, logged) = unbounded();
        let (release, released) = unbounded();
        let logger = |name: &'static str| {
            let log = log.clone();
            move |_: &Job| log.send(name).unwrap()
        };
        let started = logger("started");
        pool.job(Priority::Background).spawn(move |job| {
            started(job);
            released.recv().unwrap()
        });
        assert_eq!(logged.recv(), Ok("started"));
        pool.job(Priority::Background).spawn(logger("background"));
        pool.job(Priority::Visible).spawn(logger("visible"));
        pool.job(Priority::Interactive).spawn(logger("query"));
        assert_eq!(logged.recv(), Ok("query"));
        release.send(()).unwrap();
        assert_eq!([logged.recv(), logged.recv()], [Ok("visible"), Ok("background")]);
    }

    #[test]
    fn a_panic_reaches_the_caller_and_spares_the_pool() {
        let job = pool(2).job(Priority::Background);
        assert!(catch_unwind(AssertUnwindSafe(|| job.map(0..4, |i| assert_ne!(i, 2)))).is_err());
        assert_eq!(job.map(0..4, |i| i), Ok(vec![0, 1, 2, 3]));
    }
}
