//! Alignment of revisions, pieces and partial scans.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use shapekin::align::{Alignment, CompareOptions, Subject, Verdict};
use shapekin::{Job, Mesh, align};

use crate::Tally;
use crate::retessellation::retessellate;
use crate::workbench::cases::{Case, HELD_OUT_SEED, format_result, generate_fragments, read_cases};
use crate::workbench::{files, number, peer, work};

/// Aligns `cases`, and returns the scores of all poses and of those that are called exact. For the second, the
/// true pose stands in for each other one.
fn score_cases(
    directory: &Path,
    cases: &[Case],
    prepare: fn(&Mesh) -> Mesh,
    score: impl Fn(&Path) -> Result<Value>,
) -> Result<[Value; 2]> {
    let solve = move |case: Case| Ok(align(&Mesh::read(&case.fixed)?, &prepare(&Mesh::read(&case.moving)?)));
    let alignments = Job::default().map(cases.to_vec(), solve)?.into_iter().collect::<Result<Vec<Alignment>>>()?;
    let exact_count = alignments.iter().filter(|alignment| alignment.verdict == Verdict::Exact).count();
    println!("  {exact_count} of {} are called exact", cases.len());
    let score_poses = |is_counted: fn(&Alignment) -> bool| {
        let format_line = |(case, alignment): (&Case, &Alignment)| {
            format_result(case, 0.0, if is_counted(alignment) { &alignment.best().transform } else { &case.truth })
        };
        let path = directory.join("ours.tsv");
        std::fs::write(&path, cases.iter().zip(&alignments).map(format_line).collect::<String>())?;
        score(&path)
    };
    Ok([score_poses(|_| true)?, score_poses(|alignment| alignment.verdict == Verdict::Exact)?])
}

pub fn check_revisions(tally: &mut Tally) -> Result<()> {
    let directory = work("revisions");
    if !directory.join("cases.tsv").exists() {
        let (source, count) = (work("data/parts"), "--count=40");
        let arguments =
            ["make".as_ref(), source.as_os_str(), directory.as_os_str(), count.as_ref(), HELD_OUT_SEED.as_ref()];
        peer("revision_cases.py", arguments)?;
    }
    let cases = read_cases(&directory)?;
    let score = |results: &Path| peer("revision_cases.py", ["score".as_ref(), &*directory, results]);
    let keep: fn(&Mesh) -> Mesh = Mesh::clone;
    for (name, prepare, floor) in [("Revision", keep, 97.0), ("Retessellated revision", retessellate, 90.0)] {
        let [all, exact] = score_cases(&directory, &cases, prepare, score)?;
        for (kind, percentage) in all["kinds"].as_object().context("the score has no kinds")? {
            tally.check(&format!("{name} solved, {kind}"), number(percentage), floor);
        }
        let percentages = exact["kinds"].as_object().context("the score has no kinds")?.values().map(number);
        tally.check(
            &format!("{name} solved or not called exact, worst kind"),
            percentages.fold(100.0, f64::min),
            floor,
        );
    }
    check_hotend_mounts(tally)
}

/// Real revisions: mounts for four hotends that share most of their surface.
fn check_hotend_mounts(tally: &mut Tally) -> Result<()> {
    let paths = files(&work("data/parts"), "stl");
    let read_mount = |name: &str| {
        let path = paths.iter().find(|path| path.ends_with(format!("[a]_FS_Hotend_Mount_{name}.stl")));
        Ok::<_, anyhow::Error>(Subject::new(Mesh::read(path.context("a hotend mount is missing")?)?))
    };
    let fixed = read_mount("Dragon")?;
    for name in ["Dragonfly_BMO", "Revo_Voron", "Creality_Spider"] {
        let comparison = fixed.compare(&read_mount(name)?, CompareOptions::default(), &Job::default())?;
        let percentage = 100.0 * comparison.assess(0.01).within_tolerance;
        tally.check(&format!("Within 0.01 mm of the Dragon mount, {name}"), percentage, 60.0);
    }
    Ok(())
}

pub fn check_fragments(tally: &mut Tally) -> Result<()> {
    for kind in ["piece_to_whole", "scan"] {
        let (directory, cases) = generate_fragments(kind)?;
        let score = |results: &Path| peer("alignment_score.py", [&*directory, results]);
        let [all, exact] = score_cases(&directory, &cases, Mesh::clone, score)?
            .map(|score| 100.0 * number(&score["kinds"][kind]["solved"]));
        tally.check(&format!("Solved, {kind}"), all, 96.0);
        tally.check(&format!("Solved or not called exact, {kind}"), exact, 100.0);
    }
    Ok(())
}
