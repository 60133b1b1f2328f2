//! Times shapekin beside its peers, and through each of its interfaces: `scripts/bench speed`.
//!
//! Machines are noisy, so only ratios within one run mean anything.

mod features;
mod inputs;
mod peers;
mod scale;
#[cfg(feature = "gui")]
mod window;
#[path = "../workbench/mod.rs"]
mod workbench;

use std::hint::black_box;
use std::time::{Duration, Instant};

use shapekin::Job;
use shapekin::jobs::{Pool, Priority};

fn timed<T>(run: impl FnOnce() -> T) -> (f64, T) {
    let (start, result) = (Instant::now(), black_box(run()));
    (start.elapsed().as_secs_f64(), result)
}

/// The shortest of as many runs as fit in about `seconds`, as the peers report.
fn fastest<T>(seconds: f64, mut run: impl FnMut() -> T) -> f64 {
    let (start, first) = (Instant::now(), timed(&mut run).0);
    std::iter::from_fn(|| (start.elapsed().as_secs_f64() < seconds).then(|| timed(&mut run).0)).fold(first, f64::min)
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn one_thread() -> Job {
    Pool::new(1.try_into().ok()).job(Priority::Interactive)
}

fn time(seconds: f64) -> String {
    format!("{:.2?}", Duration::from_secs_f64(seconds))
}

fn ratio(work: &str, ours: f64, theirs: f64, target: f64) {
    let verdict = if theirs / ours < target { "  BELOW" } else { "" };
    println!(
        "{work:58} ours {:>9}  peer {:>9}  {:6.1}× (target {target}×){verdict}",
        time(ours),
        time(theirs),
        theirs / ours
    );
}

fn main() -> anyhow::Result<()> {
    workbench::run_parts(
        &mut (),
        &[
            ("correlate", |()| peers::correlate()),
            ("render", |()| peers::render()),
            ("describe", |()| peers::describe()),
            ("align", |()| peers::align()),
            ("scans", |()| peers::align_scans()),
            ("read", |()| peers::read()),
            ("features", |()| features::run()),
            #[cfg(feature = "gui")]
            ("window", |()| window::run()),
            #[cfg(feature = "gui")]
            ("draw", |()| window::draw()),
            ("files", |()| scale::files()),
            ("million", |()| scale::million()),
        ],
    )
}
