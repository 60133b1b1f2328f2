//! What both benchmarks share: where the data is, and how programs are run on it.

pub mod cases;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use shapekin::mesh::find_model_files;

/// A path in the folder where `scripts/bench` has put the data and the peers' environment.
pub fn work(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/bench").join(path)
}

/// A path in the folder of the peers and the data archives.
pub fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path)
}

/// An empty folder.
pub fn fresh(name: &str) -> Result<PathBuf> {
    let folder = work(name);
    if folder.exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// The files of one extension under a folder, by path.
pub fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = find_model_files(folder, |_| false);
    let mut paths: Vec<PathBuf> =
        paths.filter(|path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))).collect();
    paths.sort();
    paths
}

/// The program, with a library.
pub fn shapekin(library: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapekin"));
    command.arg("--library").arg(library).arg("--json");
    command
}

/// The JSON lines that a command prints, whatever its exit code.
pub fn lines(command: &mut Command) -> Result<Vec<Value>> {
    let output = command.stdin(Stdio::null()).output().with_context(|| format!("{command:?}"))?;
    let lines: Vec<Value> =
        String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    ensure!(
        output.status.success() || !lines.is_empty(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(lines)
}

/// Runs one of the peers' scripts, and gives its closing line.
pub fn peer(script: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Value> {
    let mut command = Command::new("xvfb-run");
    command.arg("-a").arg(work("venv/bin/python")).arg("-B").arg(shared("peers").join(script)).args(arguments);
    lines(&mut command)?.pop().context("the peer printed nothing")
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

type Part<T> = (&'static str, fn(&mut T) -> Result<()>);

/// Runs the parts that the command line names, or all of them.
pub fn run_parts<T>(state: &mut T, parts: &[Part<T>]) -> Result<()> {
    let asked: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let names: Vec<&str> = parts.iter().map(|(name, _)| *name).collect();
    ensure!(work("data").exists(), "run this through scripts/bench, which unpacks its data");
    ensure!(asked.iter().all(|name| names.contains(&name.as_str())), "the parts are: {}", names.join(", "));
    parts
        .iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|asked| asked == name))
        .try_for_each(|(_, part)| part(state))
}
