//! Keeps a library up to date in the background.
//!
//! It scans at the start, shortly after a relevant file system event, and periodically, because network shares
//! send no events and the system limits the number of watched directories.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Select, Sender, bounded, unbounded};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::error::{Error, Result};
use super::event_filter::EventFilter;
use super::folder::Folder;
use super::handle::Library;
use crate::jobs::{Job, Pool, Priority, catch_panic};
use crate::logging::ResultExt;

/// A scan starts when no event has come for this long, so that files that are being written are complete.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(1000);
/// It starts at the latest this long after the first event, so that a long copy shows its progress.
const MAX_DEBOUNCE_DELAY: Duration = Duration::from_secs(15);
/// The bounds of the interval between periodic scans, which is 20 times the duration of the last one.
const MIN_PERIODIC_INTERVAL: Duration = Duration::from_secs(120);
const MAX_PERIODIC_INTERVAL: Duration = Duration::from_secs(3600);
/// How often the catalogue is checked for the changes of other processes.
const CATALOG_POLL_INTERVAL: Duration = Duration::from_secs(2);
/// How long a scan waits for a folder's watcher to start.
const WATCHER_START_TIMEOUT: Duration = Duration::from_secs(3);

/// The state of a [`Keeper`].
#[derive(Clone, Default)]
pub struct Status {
    /// The running scan, and its start time.
    pub scan: Option<(Job, Instant)>,
    /// Whether a scan has been requested and has not ended.
    pub busy: bool,
    /// The number of scans that have ended.
    pub scans: u64,
    /// The error of the last scan.
    pub failure: Option<String>,
}

enum Message {
    /// An event in the folder at this path.
    Event(PathBuf, notify::Result<notify::Event>),
    ScanAll,
    Stop,
}

/// The folders that the next scan covers.
enum Scope {
    All,
    Folders(HashSet<PathBuf>),
}

/// A handle to the thread that keeps a library up to date. Dropping it stops the thread, and never blocks.
pub struct Keeper {
    sender: Sender<Message>,
    status: Arc<Mutex<Status>>,
}

fn lock_status(status: &Mutex<Status>) -> MutexGuard<'_, Status> {
    status.lock().expect("no code panics under this lock")
}

impl Keeper {
    /// Starts to keep `library` up to date on `pool`. `wake` is called whenever a scan starts or ends.
    /// A read-only library is not scanned.
    pub fn start(library: Library, pool: Pool, wake: impl Fn() + Send + 'static) -> Self {
        let (sender, receiver) = unbounded();
        let keeper = Self { sender: sender.clone(), status: Arc::default() };
        let status = keeper.status.clone();
        let mut scan_loop = ScanLoop {
            library,
            pool,
            sender,
            receiver,
            status,
            watchers: HashMap::new(),
            filter: None,
            catalog_state: None,
        };
        keeper.rescan();
        std::thread::spawn(move || scan_loop.run(&wake));
        keeper
    }

    /// Its current state.
    pub fn status(&self) -> Status {
        lock_status(&self.status).clone()
    }

    /// Cancels the running scan and scans all folders, as is needed after the list of folders has changed.
    pub fn rescan(&self) {
        self.interrupt(Message::ScanAll);
    }

    fn interrupt(&self, message: Message) {
        let mut status = lock_status(&self.status);
        status.busy = true;
        if let Some((job, _)) = &status.scan {
            job.cancel();
        }
        if self.sender.send(message).is_err() {
            tracing::warn!("the thread that keeps the library up to date has ended");
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.interrupt(Message::Stop);
    }
}

struct ScanLoop {
    library: Library,
    pool: Pool,
    sender: Sender<Message>,
    receiver: Receiver<Message>,
    status: Arc<Mutex<Status>>,
    /// Each folder's watcher stays in its channel once it has started.
    watchers: HashMap<PathBuf, Receiver<RecommendedWatcher>>,
    /// Built for the first event after each scan.
    filter: Option<EventFilter>,
    /// The result of `read_catalog_state` at the end of the last scan.
    catalog_state: Option<(Vec<Folder>, i64)>,
}

impl ScanLoop {
    fn run(&mut self, wake: &dyn Fn()) {
        let mut next_periodic_scan = Instant::now() + MIN_PERIODIC_INTERVAL;
        let mut is_paused = false;
        while let Some(scope) = self.wait_for_scan(next_periodic_scan) {
            let job = self.pool.job(Priority::Background);
            job.set_paused(is_paused);
            let start = Instant::now();
            lock_status(&self.status).scan = Some((job.clone(), start));
            wake();
            let failure = match catch_panic(|| self.scan_folders(&scope, &job)) {
                Ok(Ok(()) | Err(Error::Cancelled(_))) => None,
                Ok(Err(error)) => Some(error.to_string()),
                Err(message) => Some(format!("indexing failed with an internal error: {message}")),
            };
            self.filter = None;
            self.catalog_state = self.read_catalog_state();
            // A pause outlasts a scan that was cancelled in order to start again.
            is_paused = job.is_paused() && job.check().is_err();
            if matches!(scope, Scope::All) {
                next_periodic_scan =
                    Instant::now() + (20 * start.elapsed()).clamp(MIN_PERIODIC_INTERVAL, MAX_PERIODIC_INTERVAL);
            }
            let mut status = lock_status(&self.status);
            *status = Status { scan: None, busy: !self.receiver.is_empty(), scans: status.scans + 1, failure };
            drop(status);
            wake();
        }
    }

    /// Blocks until a scan is due. `None` means that the keeper has been dropped.
    fn wait_for_scan(&mut self, next_periodic_scan: Instant) -> Option<Scope> {
        let mut scope = Scope::Folders(HashSet::new());
        let mut deadline = next_periodic_scan;
        let mut latest_start = None;
        loop {
            let next_poll = deadline.min(Instant::now() + CATALOG_POLL_INTERVAL);
            match (self.receiver.recv_deadline(next_poll), &mut scope) {
                (Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected), _) => return None,
                (Ok(Message::ScanAll), _) => (scope, deadline) = (Scope::All, Instant::now()),
                (Ok(Message::Event(folder, event)), Scope::Folders(folders)) => {
                    if self.is_relevant(event) {
                        folders.insert(folder);
                        let now = Instant::now();
                        deadline = (now + DEBOUNCE_DELAY).min(*latest_start.get_or_insert(now + MAX_DEBOUNCE_DELAY));
                    } else if folders.is_empty() {
                        // Under the lock, so that a request that is being sent keeps the flag set.
                        let mut status = lock_status(&self.status);
                        status.busy &= !self.receiver.is_empty();
                    }
                }
                (Ok(Message::Event(..)), Scope::All) => {}
                (Err(RecvTimeoutError::Timeout), _) if Instant::now() >= next_periodic_scan => return Some(Scope::All),
                (Err(RecvTimeoutError::Timeout), _) if next_poll == deadline => return Some(scope),
                // The other process has done the scan. An empty one updates the watchers and the status.
                (Err(RecvTimeoutError::Timeout), _) if self.read_catalog_state() != self.catalog_state => {
                    return Some(scope);
                }
                (Err(RecvTimeoutError::Timeout), _) => {}
            }
        }
    }

    /// The folders and the revision, unless the catalogue fails.
    fn read_catalog_state(&self) -> Option<(Vec<Folder>, i64)> {
        self.library.folders().ok_or_log("folders").zip(self.library.revision().ok_or_log("revision"))
    }

    /// An error counts as relevant: events may have been lost, and the scan reports a failing catalogue.
    fn is_relevant(&mut self, event: notify::Result<notify::Event>) -> bool {
        let Some(event) = event.ok_or_log("file system event") else { return true };
        if self.filter.is_none() {
            self.filter = EventFilter::load(&self.library).ok_or_log("event filter");
        }
        self.filter.as_ref().is_none_or(|filter| filter.is_relevant(&event).ok_or_log(&event.paths).unwrap_or(true))
    }

    fn scan_folders(&mut self, scope: &Scope, job: &Job) -> Result<()> {
        if self.library.is_read_only() {
            return Ok(());
        }
        let mut folders = self.library.folders()?;
        self.watchers.retain(|path, _| folders.iter().any(|folder| folder.path == *path && !folder.offline));
        for folder in &folders {
            if !self.watchers.contains_key(&folder.path) && !self.library.0.watchdog.is_stalled(&folder.path) {
                self.watchers.insert(folder.path.clone(), self.start_watcher(folder.path.clone()));
            }
        }
        if let Scope::Folders(paths) = scope {
            folders.retain(|folder| paths.contains(&folder.path));
            if folders.is_empty() {
                return Ok(());
            }
        }
        self.library.scan(&folders, job)?;
        Ok(())
    }

    /// Starting a watcher traverses `folder`, which may block. A folder that cannot be watched is left to
    /// the periodic scans.
    fn start_watcher(&self, folder: PathBuf) -> Receiver<RecommendedWatcher> {
        let (sender, root) = (self.sender.clone(), folder.clone());
        let forward_event = move |event: notify::Result<notify::Event>| {
            // The scan's own reads are access events.
            let is_access = event.as_ref().is_ok_and(|event| event.kind.is_access());
            if !is_access && sender.send(Message::Event(root.clone(), event)).is_err() {
                tracing::trace!("an event came after the keeper was dropped");
            }
        };
        let (watcher_sender, watcher_receiver) = bounded(1);
        std::thread::spawn(move || {
            let watcher = notify::recommended_watcher(forward_event)
                .and_then(|mut watcher| watcher.watch(&folder, RecursiveMode::Recursive).map(|()| watcher));
            let watcher = watcher.inspect_err(|error| tracing::debug!(?folder, %error, "cannot watch the folder"));
            watcher_sender.send(watcher.ok()?).ok()
        });
        let mut select = Select::new();
        select.recv(&watcher_receiver);
        if select.ready_timeout(WATCHER_START_TIMEOUT).is_err() {
            tracing::debug!("scanning before the folder's watcher has started");
        }
        watcher_receiver
    }
}
