//! Timeouts for file system calls that may block for ever, as on a share whose server is down.
//!
//! Such a call cannot be cancelled. The work therefore runs on a thread of its own, which is detached
//! once it has made no progress for the timeout.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, bounded};

/// Long enough for a sleeping disk to spin up.
const IO_TIMEOUT: Duration = Duration::from_secs(if cfg!(test) { 1 } else { 15 });
/// For a user who is waiting at the window.
pub const INTERACTIVE_IO_TIMEOUT: Duration = Duration::from_millis(1500);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// A progress signal. It exists for as long as a thread that can send it.
#[derive(Default)]
pub struct Heartbeat(AtomicBool);

impl Heartbeat {
    pub fn beat(&self) {
        self.0.store(true, Relaxed);
    }
}

/// Runs `work` while it beats its heartbeat, or while `stat` on `probe_path` returns, at least once in
/// every `timeout`. Otherwise returns the heartbeat of the detached threads.
pub fn run_with_timeout<T: Send + 'static>(
    timeout: Duration,
    probe_path: Option<&Path>,
    work: impl FnOnce(&Heartbeat) -> T + Send + 'static,
) -> Result<T, Weak<Heartbeat>> {
    run_until_stalled(|idle_time| idle_time >= timeout, probe_path, work)
}

/// Runs `work` on the file at `path` for as long as that takes, unless `job` is cancelled and the file system
/// does not respond.
#[cfg(feature = "gui")]
pub fn run_until_abandoned<T: Send + 'static>(
    path: &Path,
    job: &crate::jobs::Job,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, crate::jobs::Cancelled> {
    let should_detach = |idle_time| idle_time >= INTERACTIVE_IO_TIMEOUT && job.check().is_err();
    run_until_stalled(should_detach, Some(path), |_| work()).map_err(|_| crate::jobs::Cancelled)
}

/// Runs `work` until it ends, or `should_detach` is true for the time since its last progress.
fn run_until_stalled<T: Send + 'static>(
    should_detach: impl Fn(Duration) -> bool,
    probe_path: Option<&Path>,
    work: impl FnOnce(&Heartbeat) -> T + Send + 'static,
) -> Result<T, Weak<Heartbeat>> {
    let heartbeat = Arc::<Heartbeat>::default();
    let (sender, receiver) = bounded(1);
    let worker_heartbeat = heartbeat.clone();
    // The receiver is gone if the thread has been detached.
    let worker = thread::spawn(move || sender.send(work(&worker_heartbeat)).is_ok());
    // Counted in poll intervals, since the clock also runs while the process is suspended.
    let mut idle_time = Duration::ZERO;
    let mut probe = None::<JoinHandle<()>>;
    while !should_detach(idle_time) {
        match receiver.recv_timeout(POLL_INTERVAL) {
            Ok(value) => {
                // After the join, the allocator reuses the thread's arena for the next thread.
                worker.join().expect("the thread ends after sending");
                return Ok(value);
            }
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(worker.join().expect_err("the thread ended without sending"))
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        idle_time = if heartbeat.0.swap(false, Relaxed) { Duration::ZERO } else { idle_time + POLL_INTERVAL };
        if let Some(path) = probe_path.filter(|_| probe.as_ref().is_none_or(JoinHandle::is_finished)) {
            let path = path.to_owned();
            let heartbeat = heartbeat.clone();
            probe = Some(thread::spawn(move || {
                // Any result shows that the file system responds.
                std::hint::black_box(path.exists());
                heartbeat.beat();
            }));
        }
    }
    Err(Arc::downgrade(&heartbeat))
}

/// Tracks the library folders in which a detached thread is still blocked.
#[derive(Default)]
pub struct Watchdog(Mutex<Vec<(PathBuf, Weak<Heartbeat>)>>);

impl Watchdog {
    fn lock_stalled_folders(&self) -> MutexGuard<'_, Vec<(PathBuf, Weak<Heartbeat>)>> {
        let mut stalled = self.0.lock().expect("no code panics under this lock");
        stalled.retain(|(_, heartbeat)| heartbeat.strong_count() > 0);
        stalled
    }

    /// Whether `path` is in a folder in which a thread is still blocked.
    pub fn is_stalled(&self, path: &Path) -> bool {
        self.lock_stalled_folders().iter().any(|(folder, _)| path.starts_with(folder))
    }

    /// Runs `work` as [`run_with_timeout`] does. `None` means that `folder` does not respond.
    pub fn run<T: Send + 'static>(
        &self,
        folder: &Path,
        probe_path: Option<&Path>,
        work: impl FnOnce(&Heartbeat) -> T + Send + 'static,
    ) -> Option<T> {
        if self.is_stalled(folder) {
            return None;
        }
        let result = run_with_timeout(IO_TIMEOUT, probe_path, work);
        result.map_err(|heartbeat| self.lock_stalled_folders().push((folder.into(), heartbeat))).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_work_does_not_time_out_while_it_beats() {
        let work = |heartbeat: &Heartbeat| {
            for _ in 0..100 {
                heartbeat.beat();
                thread::sleep(IO_TIMEOUT / 60);
            }
        };
        assert!(run_with_timeout(IO_TIMEOUT, None, work).is_ok());
    }

    #[test]
    fn slow_work_does_not_time_out_while_its_file_system_responds() {
        assert!(run_with_timeout(IO_TIMEOUT, Some(Path::new(".")), |_| thread::sleep(2 * IO_TIMEOUT)).is_ok());
    }
}
