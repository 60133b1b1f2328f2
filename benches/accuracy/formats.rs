//! Real files of every format, against the tables of what they hold.

use std::path::Path;

use anyhow::Result;
use shapekin::mesh::Source;
use shapekin::{Library, describe};

use crate::Tally;
use crate::workbench::{files, fresh, lines, number, shapekin, shared, work};

/// Whether `info` agrees with each row of a folder's `expected.tsv`, within 1%.
fn agreement(folder: &Path) -> Result<Vec<bool>> {
    let table = std::fs::read_to_string(folder.join("expected.tsv"))?;
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    let infos = lines(shapekin(&work("unused")).arg("info").args(rows.iter().map(|row| folder.join(row[0]))))?;
    anyhow::ensure!(infos.len() == rows.len(), "`info` gave {} lines for {} files", infos.len(), rows.len());
    let agrees = |(row, info): (&Vec<&str>, &serde_json::Value)| {
        let mut expected: Vec<f64> = row[2..6].iter().map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
        if let Some((_, normal)) =
            row.last().and_then(|note| note.split_once("normal parts only")?.1.split_once("area="))
        {
            expected = normal.split([' ', '=', ',']).filter_map(|word| word.parse().ok()).collect();
        }
        let found = [&info["area"], &info["extents"][0], &info["extents"][1], &info["extents"][2]].map(number);
        let slack = 1e-5 * expected[1].max(expected[2]).max(expected[3]);
        let agrees = match row[6] {
            "error" => info["error"].is_string(),
            "no-surface" => info["error"].as_str().is_some_and(|error| error.contains("has no surface")),
            _ => (0..4).all(|i| (found[i] - expected[i]).abs() <= 0.01 * expected[i] + if i > 0 { slack } else { 0.0 }),
        };
        if !agrees {
            println!("  {} should be {} {expected:?}, and is {info}", row[0], row[6]);
        }
        agrees
    };
    Ok(rows.iter().zip(&infos).map(agrees).collect())
}

pub fn tables(tally: &mut Tally) -> Result<()> {
    tally.share("Awkward files that agree with their table", agreement(&shared("awkward"))?, 100.0);
    tally.share("Public test files that agree with their table", agreement(&work("data/formats"))?, 100.0);
    Ok(())
}

pub fn printer_parts(tally: &mut Tally) -> Result<()> {
    let (folder, library) = (work("data/parts"), fresh("parts-library")?);
    let (stls, steps) = (files(&folder, "stl"), [files(&folder, "stp"), files(&folder, "step")].concat());
    for (what, paths, floor) in [("STL", &stls, 100.0), ("STEP", &steps, 95.9)] {
        let infos = lines(shapekin(&library).arg("info").args(paths))?;
        anyhow::ensure!(infos.len() == paths.len(), "`info` gave {} lines for {} files", infos.len(), paths.len());
        infos.iter().filter_map(|info| info["error"].as_str()).for_each(|error| println!("  {error}"));
        tally.share(
            &format!("{what} printer parts that are read"),
            infos.iter().map(|info| info["area"].is_number()),
            floor,
        );
    }

    lines(shapekin(&library).arg("index").arg(&folder).args(["--exclude", "*.stp", "--exclude", "*.step"]))?;
    let stem = |path: &Path| path.file_stem().map(|stem| stem.to_ascii_lowercase());
    let (library, mut found) = (Library::open(library)?, Vec::new());
    for step in steps.iter().filter(|step| stls.iter().any(|stl| stem(stl) == stem(step))) {
        // Some of the files are assemblies of the part and what it holds.
        let (whole, _, parts) = Source::from(step).choose()?;
        let finds_twin = |part: &Source| -> Result<bool> {
            Ok(stem(&library.search(&describe(&part.read()?), 1)?[0].model.source.path) == stem(step))
        };
        found.push(
            parts
                .iter()
                .chain([&whole])
                .map(finds_twin)
                .find(|twin| !matches!(twin, Ok(false)))
                .unwrap_or(Ok(false))?,
        );
    }
    tally.share("STEP parts that find the STL of their name first", found, 100.0);
    Ok(())
}
