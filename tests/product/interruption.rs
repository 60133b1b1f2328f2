//! Indexing that is killed or cannot write, and is then resumed.

use std::fs;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use shapekin::samples::Family;

use crate::support::TestDirectory;

/// On one thread, the shapes get the same slots whether or not indexing is interrupted.
const INDEX_ARGUMENTS: [&str; 4] = ["index", "models", "--threads", "1"];

fn index_and_search(directory: &TestDirectory) -> Vec<Value> {
    directory.json(&INDEX_ARGUMENTS);
    let results = directory.json(&["search", "models/mug/mug-01.stl"]);
    assert!(!results.is_empty());
    results
}

fn start_indexing(directory: &TestDirectory) -> Child {
    directory.command(&INDEX_ARGUMENTS).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Returns whether `child` was still running.
fn kill_child(mut child: Child) -> bool {
    child.kill().unwrap();
    !child.wait().unwrap().success()
}

fn delete_library(directory: &TestDirectory) {
    fs::remove_dir_all(directory.path.join("library")).unwrap();
}

#[test]
fn kills_before_the_first_commit_leave_the_same_results() {
    let directory = TestDirectory::with(&[Family::Mug, Family::Chair, Family::Gear], 2);
    let mut rng = fastrand::Rng::with_seed(1);
    let expected = index_and_search(&directory);
    let mut mid_work_count = 0;
    for _ in 0..50 {
        delete_library(&directory);
        let mut child = start_indexing(&directory);
        while !directory.path.join("library/catalogue.sqlite").exists() {
            assert!(child.try_wait().unwrap().is_none_or(|status| status.success()));
            std::thread::yield_now();
        }
        // Most delays are short, so that they end within the creation of the tables.
        std::thread::sleep(Duration::from_millis(40).mul_f64(rng.f64().powi(2)));
        mid_work_count += usize::from(kill_child(child));
        assert_eq!(index_and_search(&directory), expected);
    }
    assert!(mid_work_count >= 10, "only {mid_work_count} kills came before the end");
}

#[test]
fn kills_between_commits_keep_the_committed_models_and_leave_the_same_results() {
    let directory = TestDirectory::with(&Family::ALL, 60);
    let total_count = 12 * 60;
    let mut rng = fastrand::Rng::with_seed(1);
    let expected = index_and_search(&directory);
    delete_library(&directory);
    let count_models = || directory.library().model_count().unwrap();

    let mut mid_work_count = 0;
    let mut committed_count = count_models();
    while committed_count < total_count {
        let child = start_indexing(&directory);
        let start = Instant::now();
        while count_models() == committed_count {
            assert!(start.elapsed() < Duration::from_secs(120), "nothing was committed after {committed_count} models");
            std::thread::sleep(Duration::from_millis(5));
        }
        let observed_count = count_models();
        std::thread::sleep(Duration::from_millis(rng.u64(..100)));
        let was_running = kill_child(child);
        committed_count = count_models();
        assert!(committed_count >= observed_count);
        mid_work_count += usize::from(was_running && committed_count < total_count);
    }
    assert!(mid_work_count >= 1, "no kill came between two commits");
    assert_eq!(index_and_search(&directory), expected);
}

/// `library::catalog::connection` has the test of a full disk, which SQLite reports with another code.
#[cfg(unix)]
#[test]
fn a_failed_write_is_reported_and_leaves_the_same_results() {
    let directory = TestDirectory::with(&Family::ALL, 3);
    let expected = index_and_search(&directory);
    for block_count in [8, 200, 700] {
        delete_library(&directory);
        let script = format!("trap '' XFSZ; ulimit -f {block_count}; exec \"$0\" --library library index models");
        let output = std::process::Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_shapekin")])
            .current_dir(&directory.path)
            .output()
            .unwrap();
        let message = crate::support::text(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{block_count}");
        assert!(message.contains("disk I/O error"), "{block_count}: {message}");
        assert_eq!(index_and_search(&directory), expected);
    }
}
