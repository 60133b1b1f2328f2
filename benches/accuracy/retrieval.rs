//! Retrieval on the Princeton Shape Benchmark, and of changed copies' originals.

use std::path::Path;

use anyhow::{Context, Result};
use shapekin::align::{Options, Subject};
use shapekin::{Job, Library, Mesh};

use crate::Tally;
use crate::copies::all_cases;
use crate::workbench::{files, fresh, lines, number, shapekin, work};

pub fn psb(tally: &mut Tally) -> Result<()> {
    for (method, floors) in
        [("--method oriented", [78.0, 61.0, 79.0]), ("--method silhouette --bandwidth 17", [66.0, 40.5, 65.3])]
    {
        let mut eval = shapekin(&work("unused"));
        eval.arg("eval")
            .arg(work("data/psb/test"))
            .arg("--classes")
            .arg(work("data/psb/test.cla"))
            .args(method.split(' '));
        let summary = lines(&mut eval)?.pop().context("eval printed nothing")?;
        for (measure, floor) in ["nn", "ft", "dcg"].into_iter().zip(floors) {
            tally.check(&format!("PSB test set, {method}, {measure}"), number(&summary[measure]), floor);
        }
    }
    Ok(())
}

/// Whether two files hold one surface, so that finding either is right.
fn are_twins(one: &Path, other: &Path) -> Result<bool> {
    let (one, other) = (Subject::new(Mesh::read(one)?), Subject::new(Mesh::read(other)?));
    let pose = *one.align(&other, Options::default()).best();
    Ok(pose.rms.max(pose.rms_back) < 1e-3 * one.descriptor.placement.size)
}

pub fn originals(tally: &mut Tally) -> Result<()> {
    let (library, job) = (Library::open(fresh("originals-library")?)?, Job::default());
    let mut parts = library.add_folder(&work("data/parts"))?;
    parts.excluded = vec!["*.stp".into(), "*.step".into()];
    library.update_folder(&parts)?;
    library.scan(&[parts, library.add_folder(&work("data/psb/train"))?], &job)?;
    anyhow::ensure!(library.model_count()? == 907 + files(&work("data/parts"), "stl").len());

    let ranks = job.map(all_cases()?, move |case| -> Result<_> {
        let query = Subject::new(Mesh::read(&case.moving)?);
        for (place, found) in library.search(&query.descriptor, 5)?.iter().enumerate() {
            if are_twins(&case.fixed, &found.model.source.path)? {
                return Ok((case.kind, place));
            }
        }
        println!("  {} misses its original", case.moving.display());
        Ok((case.kind, usize::MAX))
    })?;
    let ranks = ranks.into_iter().collect::<Result<Vec<_>>>()?;
    for kind in crate::copies::KINDS {
        let places = || ranks.iter().filter(|(own, _)| own == kind).map(|(_, place)| *place);
        tally.share(
            &format!("Original found first, {kind}"),
            places().map(|place| place == 0),
            if kind == "cropped" { 92.0 } else { 98.0 },
        );
        tally.share(&format!("Original in the top five, {kind}"), places().map(|place| place < 5), 99.0);
    }
    Ok(())
}
