//! Alignment and grouping of the changed copies that `alignment_cases.py` makes.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use shapekin::duplicates::{self, Kind, Rule};
use shapekin::mesh::Export;
use shapekin::{Job, Library, Mesh, align};

use crate::Tally;
use crate::workbench::cases::{Case, format_result, generate_copies};
use crate::workbench::{fresh, number, peer};

pub const KINDS: [&str; 6] = ["moved", "scaled", "mirrored", "remeshed", "noisy", "cropped"];
const SOURCES: [(&str, usize); 2] = [("psb/train", 110), ("parts", 50)];

pub fn all_cases() -> Result<Vec<Case>> {
    Ok(SOURCES
        .into_iter()
        .map(|(source, count)| Ok(generate_copies(source, count)?.1))
        .collect::<Result<Vec<_>>>()?
        .concat())
}

pub fn alignment(tally: &mut Tally) -> Result<()> {
    let mut solved = HashMap::<&str, Vec<bool>>::new();
    for (source, count) in SOURCES {
        let (folder, cases) = generate_copies(source, count)?;
        let solve = |case: Case| {
            Ok(format_result(
                &case,
                0.0,
                &align(&Mesh::read(&case.fixed)?, &Mesh::read(&case.moving)?).best().transform,
            ))
        };
        std::fs::write(
            folder.join("ours.tsv"),
            Job::default().map(cases, solve)?.into_iter().collect::<Result<String>>()?,
        )?;
        let score = peer("alignment_score.py", [&folder, &folder.join("ours.tsv")])?;
        for kind in KINDS {
            let good = (number(&score["kinds"][kind]["solved"]) * count as f64).round() as usize;
            solved.entry(kind).or_default().extend((0..count).map(|case| case < good));
        }
    }
    KINDS.into_iter().for_each(|kind| {
        tally.share(&format!("Aligned, {kind}"), solved[kind].clone(), if kind == "cropped" { 97.0 } else { 99.0 })
    });
    Ok(())
}

pub fn duplicates(tally: &mut Tally) -> Result<()> {
    let (folder, mut pairs) = (fresh("copies")?, Vec::<(String, PathBuf, PathBuf)>::new());
    for (number, case) in all_cases()?.into_iter().filter(|case| case.kind != "noisy").enumerate() {
        let [fixed, moving] = ["fixed", &case.kind].map(|name| folder.join(format!("{}-{name}.ply", number / 5)));
        std::fs::copy(&case.fixed, &fixed)?;
        std::fs::copy(&case.moving, &moving)?;
        if case.kind == "moved" {
            let format = [Export::Stl, Export::Obj][number % 2];
            let converted = fixed.with_extension(format.extension());
            std::fs::write(&converted, format.bytes(&Mesh::read(&fixed)?))?;
            pairs.push(("converted".into(), fixed.clone(), converted));
        }
        pairs.push((case.kind, fixed, moving));
    }
    let (library, job) = (Library::open(fresh("copies-library")?)?, Job::default());
    library.index(&folder, &job)?;
    let groups = duplicates::find(&library, &Rule::default(), &job)?;
    let together = |kind: &str, loosest: Kind| -> Vec<bool> {
        let holds = |group: &duplicates::Group, path: &PathBuf| {
            group.members.iter().any(|member| member.model.source.path.file_name() == path.file_name())
        };
        let grouped = |(_, a, b): &(String, PathBuf, PathBuf)| {
            let allows_variant = !matches!(kind, "moved" | "converted");
            let is_expected_kind =
                |group: &duplicates::Group| group.kind <= loosest && (allows_variant || group.get_variant().is_none());
            let found = groups.iter().any(|group| is_expected_kind(group) && holds(group, a) && holds(group, b));
            if found == (kind == "cropped") {
                println!("  {} is grouped wrongly", b.display());
            }
            found
        };
        pairs.iter().filter(|(own, ..)| own == kind).map(grouped).collect()
    };
    for kind in ["moved", "scaled", "mirrored", "converted"] {
        tally.share(&format!("Grouped as same-shape, {kind}"), together(kind, Kind::SameShape), 99.0);
    }
    tally.share("Grouped as near or better, remeshed", together("remeshed", Kind::Near), 97.0);
    tally.share(
        "Not grouped as same-shape, cropped",
        together("cropped", Kind::SameShape).into_iter().map(|grouped| !grouped),
        100.0,
    );
    Ok(())
}
