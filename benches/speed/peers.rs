//! shapekin beside each peer, on one thread each.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use nalgebra::Vector3;
use shapekin::Mesh;
use shapekin::align::{Options, Subject};
use shapekin::mesh::{Export, Transform};
use shapekin::sphere::{Batch, Block, CorrelationPlan, Correlator, Grid, Spectrum};
use shapekin::views::SilhouetteRenderer;

use crate::workbench::cases::{format_result, generate_copies, generate_fragments};
use crate::workbench::{files, fresh, lines, number, peer, shapekin, work};
use crate::{fastest, inputs, median, ratio, timed};

/// Over a library of 1024 models that is interleaved beforehand, as the peer's is.
pub fn correlate() -> Result<()> {
    for bandwidth in [5, 9, 17, 32] {
        let theirs = peer("correlate.py", ["--bandwidth", &bandwidth.to_string()])?;
        let blocks: Vec<Block> =
            (0..bandwidth).step_by(2).map(|degree| Block { degree, channels: 45, flipped: 0 }).collect();
        let (mut rng, size) = (fastrand::Rng::with_seed(1), blocks.iter().map(|block| block.size()).sum());
        let mut spectrum = || Spectrum::new(blocks.clone(), (0..size).map(|_| rng.f32() - 0.5).collect()).normalised();
        let (query, library, plan) =
            (spectrum(), Batch::of((0..1024).map(|_| spectrum())), CorrelationPlan::new(&blocks, bandwidth));
        let mut correlator = Correlator::new(&plan, &query);
        let ours =
            fastest(0.6, || library.iter().flat_map(|batch| correlator.heights(batch)).fold(0.0, f32::max)) / 1024.0;
        ratio(
            &format!("Correlate a pair, L = {bandwidth}"),
            ours,
            1e-6 * number(&theirs["us_per_pair"][bandwidth.to_string()]),
            2.0,
        );
    }
    Ok(())
}

/// 578 views at 256 pixels, framed as the peer frames them. Finding the mesh's edges is counted.
fn silhouettes(mesh: &Mesh) -> f64 {
    let points = || mesh.vertices().iter().map(|&vertex| Vector3::from(vertex).cast::<f64>());
    let centre = (points().fold(Vector3::repeat(f64::MAX), |a, b| a.inf(&b))
        + points().fold(Vector3::repeat(f64::MIN), |a, b| a.sup(&b)))
        / 2.0;
    let radius = points().map(|point| (point - centre).norm()).fold(0.0, f64::max);
    let (unit_from_mesh, grid) =
        (Transform::new_translation(&-centre).append_scaling(1.0 / radius), Grid { bandwidth: 17 });
    fastest(0.0, || {
        let mut renderer = SilhouetteRenderer::new(mesh, 256);
        let view = |point| renderer.render(&(grid.frame(point).inverse().to_homogeneous() * unit_from_mesh)).clone();
        (0..grid.points()).map(view).collect::<Vec<_>>()
    })
}

pub fn render() -> Result<()> {
    let scan = work("scan-300k.ply");
    std::fs::write(&scan, Export::Ply.bytes(&inputs::scan(300_000)))?;
    let about_10k = |path: &PathBuf| Mesh::read(path).is_ok_and(|mesh| mesh.triangles().len().abs_diff(10_000) < 400);
    let small: Vec<PathBuf> = files(&work("data/psb/test"), "off").into_iter().filter(about_10k).take(5).collect();
    for (what, paths, target) in
        [("five PSB models of 10k triangles", small, 20.0), ("a scan of 300k triangles", vec![scan], 50.0)]
    {
        let (mut ours, mut theirs) = (0.0, 0.0);
        for path in &paths {
            theirs += number(&peer("render.py", [path])?["seconds"]) / paths.len() as f64;
            ours += silhouettes(&Mesh::read(path)?.welded()) / paths.len() as f64;
        }
        ratio(&format!("578 silhouettes, {what}"), ours, theirs, target);
    }
    Ok(())
}

pub fn describe() -> Result<()> {
    let (folder, paths) = (work("data/psb/test"), files(&work("data/psb/test"), "off"));
    let some: Vec<&PathBuf> = paths.iter().step_by(23).collect();
    let theirs = number(&peer("lfd.py", &some)?["median_seconds_per_model"]);
    let ours = some.iter().map(|path| timed(|| Mesh::read(path).map(|mesh| shapekin::describe(&mesh))).0);
    ratio("Read and describe a PSB model, median of 40", median(ours), theirs, 10.0);
    let index = |threads: &str| {
        Ok::<_, anyhow::Error>(timed(|| {
            lines(shapekin(&fresh("library")?).args(["--threads", threads, "index"]).arg(&folder))
        }))
    };
    let (one, two) = (index("1")?, index("2")?);
    one.1.and(two.1)?;
    ratio("The whole index command, mean per PSB model", one.0 / paths.len() as f64, theirs, 6.0);
    ratio("The same on two threads, beside one", two.0, one.0, 1.8);
    Ok(())
}

pub fn align() -> Result<()> {
    let (folder, cases) = generate_copies("psb/test", 25)?;
    let mut medians = Vec::new();
    for method in ["pca", "ransac"] {
        let results = folder.join(format!("{method}.tsv"));
        medians.push(number(
            &peer(
                "align.py",
                [folder.as_os_str(), results.as_os_str(), &OsString::from(format!("--method={method}"))],
            )?["median_seconds"],
        ));
    }
    let (mut aligning, mut in_all, mut results) = (Vec::new(), Vec::new(), String::new());
    for case in &cases {
        let meshes = [Arc::new(Mesh::read(&case.fixed)?), Arc::new(Mesh::read(&case.moving)?)];
        let (describing, [fixed, moving]) = timed(|| meshes.map(Subject::new));
        let (seconds, alignment) = timed(|| fixed.align(&moving, Options::default()));
        aligning.push(seconds);
        in_all.push(seconds + describing);
        results += &format_result(case, seconds, &alignment.best().transform);
    }
    let theirs = medians.into_iter().reduce(f64::min).context("there are two methods")?;
    ratio("Align two described meshes, median of 150", median(aligning), theirs, 2.0);
    ratio("The same with describing both", median(in_all), theirs, 1.0);
    std::fs::write(folder.join("ours.tsv"), results)?;
    for who in ["ours", "pca", "ransac"] {
        let score = peer("alignment_score.py", [&folder, &folder.join(format!("{who}.tsv"))])?;
        let kinds = score["kinds"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(kind, score)| format!(" {kind} {:.0}%", 100.0 * number(&score["solved"])));
        println!("  solved by {who}:{}", kinds.collect::<String>());
    }
    Ok(())
}

/// Partial scans onto their originals. Both sides are timed without reading the files.
pub fn align_scans() -> Result<()> {
    let (directory, cases) = generate_fragments("scan")?;
    let results = directory.join("ransac.tsv");
    let theirs = number(&peer("align.py", [&directory, &results])?["median_seconds"]);
    let mut durations = Vec::new();
    for case in &cases {
        let (fixed, moving) = (Mesh::read(&case.fixed)?, Mesh::read(&case.moving)?);
        durations.push(timed(|| shapekin::align(&fixed, &moving)).0);
    }
    ratio("Describe and align a partial scan, median of 100", median(durations), theirs, 2.0);
    let score = peer("alignment_score.py", [&directory, &results])?;
    println!("  solved by ransac: {:.0}%", 100.0 * number(&score["kinds"]["scan"]["solved"]));
    Ok(())
}

pub fn read() -> Result<()> {
    let folder = work("million-triangles");
    if !folder.join("mesh.obj").exists() {
        peer("load.py", ["make".as_ref(), folder.as_os_str()])?;
    }
    let theirs = peer("load.py", ["time".as_ref(), folder.as_os_str()])?;
    for (name, target) in [("binary.stl", 1.0), ("ascii.stl", 1.0), ("mesh.obj", 2.0), ("binary.ply", 2.0)] {
        let (path, file) = (folder.join(name), &theirs["files"][name]);
        anyhow::ensure!(Mesh::read(&path)?.triangles().len() == 1_000_000);
        ratio(
            &format!("Read a million triangles, {name}"),
            fastest(0.5, || Mesh::read(&path)),
            number(&file["mb"]) / number(&file["best_mb_per_s"]),
            target,
        );
    }
    Ok(())
}
