//! The progress bar of a job.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::jobs::Job;

const REFRESH_INTERVAL: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "{msg} {wide_bar:.cyan/blue} {human_pos}/{human_len}, {per_sec:2}, {eta} left";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Always,
    /// Only once the job has announced a step.
    WithSteps,
}

/// Runs `work` with `job`, under a progress bar with `label` if standard error is a terminal.
pub fn run_with_progress_bar<T>(label: &str, visibility: Visibility, job: &Job, work: impl FnOnce(&Job) -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work(job);
    }
    let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
    let bar = ProgressBar::new(0).with_style(style).with_message(label.to_owned());
    // Dropping the sender stops the thread, also if `work` panics.
    let (stop_sender, stop_receiver) = crossbeam_channel::bounded::<()>(0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while stop_receiver.recv_timeout(REFRESH_INTERVAL).is_err_and(|error| error.is_timeout()) {
                let progress = job.progress();
                if visibility == Visibility::Always || progress.total > 0 {
                    bar.set_length(progress.total as u64);
                    bar.set_position(progress.done as u64);
                }
            }
            bar.finish_and_clear();
        });
        let _stop_sender = stop_sender;
        work(job)
    })
}
