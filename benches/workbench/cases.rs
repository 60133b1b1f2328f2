//! The alignment cases that the peers' scripts generate, and the files in which they are scored.

use std::path::{Path, PathBuf};

use anyhow::Result;
use shapekin::mesh::Transform;

use super::{peer, work};

/// The seed of the cases that nothing was tuned on.
pub const HELD_OUT_SEED: &str = "--seed=109";

/// One row of a `cases.tsv`.
#[derive(Clone)]
#[allow(dead_code, reason = "each of the two benchmarks reads only some fields")]
pub struct Case {
    pub kind: String,
    /// The path of `moving` within the cases' directory.
    pub name: String,
    pub moving: PathBuf,
    pub fixed: PathBuf,
    pub truth: Transform,
}

pub fn read_cases(directory: &Path) -> Result<Vec<Case>> {
    let parse_line = |line: &str| {
        let cells: Vec<&str> = line.split_whitespace().collect();
        let numbers = cells[3..].iter().map(|cell| cell.parse()).collect::<Result<Vec<f64>, _>>()?;
        Ok(Case {
            kind: cells[0].into(),
            name: cells[1].into(),
            moving: directory.join(cells[1]),
            fixed: directory.join(cells[2]),
            truth: Transform::from_row_slice(&numbers),
        })
    };
    std::fs::read_to_string(directory.join("cases.tsv"))?.lines().map(parse_line).collect()
}

/// The directory of the changed copies of `count` meshes under `data/<source>`, and its cases.
pub fn generate_copies(source: &str, count: usize) -> Result<(PathBuf, Vec<Case>)> {
    let directory = work(&format!("cases-{}-{count}", source.replace('/', "-")));
    if !directory.join("sources.tsv").exists() {
        let count = format!("--count={count}");
        peer("alignment_cases.py", [work("data").join(source).as_os_str(), directory.as_os_str(), count.as_ref()])?;
    }
    let cases = read_cases(&directory)?;
    Ok((directory, cases))
}

/// A directory with 100 cases of `kind` from `part_cases.py` on the PSB training set, and those cases.
pub fn generate_fragments(kind: &str) -> Result<(PathBuf, Vec<Case>)> {
    let all = work("fragments");
    if !all.join("cases.tsv").exists() {
        let source = work("data/psb/train");
        peer("part_cases.py", [source.as_os_str(), all.as_os_str(), "--count=100".as_ref(), HELD_OUT_SEED.as_ref()])?;
    }
    let table = std::fs::read_to_string(all.join("cases.tsv"))?;
    let rows = table.lines().filter(|line| line.split('\t').next() == Some(kind));
    let directory = all.join(kind);
    std::fs::create_dir_all(&directory)?;
    let relocate = |row: &str| row.replace("queries/", "../queries/").replace("library/", "../library/") + "\n";
    std::fs::write(directory.join("cases.tsv"), rows.map(relocate).collect::<String>())?;
    let cases = read_cases(&directory)?;
    Ok((directory, cases))
}

/// A line of the results that the scoring scripts read.
pub fn format_result(case: &Case, seconds: f64, transform: &Transform) -> String {
    let numbers: Vec<String> = transform.transpose().iter().map(f64::to_string).collect();
    format!("{}\t{seconds}\t{}\n", case.name, numbers.join("\t"))
}
