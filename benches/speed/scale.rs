//! Large libraries: many files on disk, and a million descriptors.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rusqlite::params;
use shapekin::descriptor::{Descriptor, Recipe};
use shapekin::library::{Filter, Index, Order};
use shapekin::search::{Request, Settings, rank};
use shapekin::sphere::{Batch, CorrelationPlan, Correlator, Hand, Spectrum, random_rotation};
use shapekin::{Job, Library, Mesh, describe};

use crate::workbench::{self, fresh, lines, number, peer, shapekin, work};
use crate::{fastest, inputs, median, one_thread, ratio, time, timed};

/// A line of a process's status in megabytes, where the system has `/proc`.
fn memory(process: u32, line: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.split_once(line)?.1.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}

/// The processor time that a process has used, in seconds, where the system has `/proc`.
fn busy(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let ticks = status.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    ticks.map(|ticks| Some(ticks.parse::<f64>().ok()? / 100.0)).sum()
}

pub fn files() -> Result<()> {
    const COUNT: usize = 50_000;
    let (folder, directory) = (inputs::collection(COUNT as u64)?, fresh("files-library")?);
    let (library, start) = (Library::open(&directory)?, Instant::now());
    let mut child = shapekin(&directory).arg("index").arg(&folder).stdout(Stdio::null()).spawn()?;
    let mut last = (0, start, 0.0);
    while child.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(100));
        let count = library.model_count()?;
        if count >= last.0 + if last.0 == 0 { 1000 } else { COUNT / 8 - 200 } {
            let (seconds, used) = (last.1.elapsed().as_secs_f64(), busy(child.id()).unwrap_or(f64::NAN));
            let (rate, cores) = ((count - last.0) as f64 / seconds, (used - last.2) / seconds);
            println!(
                "  at {count} files: {rate:.0} a second, {cores:.2} cores busy, {:.0} MB",
                memory(child.id(), "RssAnon").unwrap_or(f64::NAN)
            );
            last = (count, Instant::now(), used);
        }
    }
    let indexing = start.elapsed().as_secs_f64();
    anyhow::ensure!(library.model_count()? == COUNT);
    let finding = fastest(1.0, || Command::new("find").arg(&folder).args(["-printf", "%s %T@ %p\n"]).output());
    ratio(
        "Rescan 50,000 unchanged files, beside find",
        fastest(1.0, || lines(shapekin(&directory).arg("index").arg(&folder))),
        finding,
        0.33,
    );
    #[cfg(feature = "gui")]
    crate::window::browse(&directory)?;
    for run in ["first", "second"] {
        let (seconds, groups) = timed(|| lines(shapekin(&directory).arg("duplicates")));
        ratio(&format!("Duplicates, {run} run ({} groups), beside indexing", groups?.len()), seconds, indexing, 1.0);
    }
    Ok(())
}

/// Describes 20,000 shapes, and fills the library up with blends of those, turned at random. The blends
/// are in a folder that is offline, and share the previews of the others.
fn fill(directory: &Path) -> Result<Library> {
    const DESCRIBED: usize = 20_000;
    let (library, job, recipe) = (Library::open(directory)?, Job::default(), Recipe::default());
    if library.model_count()? < 1_000_000 {
        library.index(&inputs::collection(DESCRIBED as u64)?, &job)?;
        let (index, models) = (library.descriptors(recipe)?, library.model_count()?);
        let (mut sql, slots) = (rusqlite::Connection::open(directory.join("catalogue.sqlite"))?, index.slots());
        let blend = move |seed: usize| {
            let mut rng = fastrand::Rng::with_seed(seed as u64);
            let [one, other] =
                [(); 2].map(|()| recipe.spectrum(index.bytes(rng.usize(..slots)), usize::MAX, usize::MAX));
            let (other, share) = (other.turned(&random_rotation(&mut rng), Hand::Same), 0.2 + 0.3 * rng.f32());
            let values = one.values().iter().zip(other.values()).map(|(a, b)| a + share * (b - a)).collect();
            recipe.encode(&Spectrum::new(one.blocks(), values).turned(&random_rotation(&mut rng), Hand::Same))
        };
        let sql = sql.transaction()?;
        sql.execute_batch(
            "INSERT INTO folders (id, path, offline) VALUES (2, CAST('/no such disk' AS BLOB), 1);
             ALTER TABLE previews RENAME TO own_previews;
             CREATE VIEW previews AS SELECT id AS shape, bytes FROM shapes JOIN own_previews
                 ON shape = iif(id IN (SELECT shape FROM own_previews), id, 1 + id % 10000)",
        )?;
        let (mut slot, seeds) = (slots as i64, Vec::from_iter(models..1_000_000));
        job.for_each(seeds.chunks(500).map(<[_]>::to_vec), move |seeds| seeds.into_iter().map(&blend).collect::<Vec<_>>(), |blends| {
            for bytes in blends {
                let shape = "INSERT INTO shapes SELECT NULL, CAST(format('%032d', ?1) AS BLOB), triangles, x, y, z, size, length, width, height,
                             roundness, longest, shortest FROM shapes WHERE id = 1 + ?1 % 10000";
                sql.prepare_cached(shape)?.execute([slot])?;
                let shape = sql.last_insert_rowid();
                sql.prepare_cached("INSERT INTO records VALUES (1, ?, ?, 0, ?)")?.execute(params![slot, shape, bytes])?;
                sql.prepare_cached("INSERT INTO files (folder, path, bytes, modified, hash) VALUES (2, CAST(format('blend/%d.stl', ?) AS BLOB), 1, 1, NULL)")?.execute([slot])?;
                sql.prepare_cached("INSERT INTO models VALUES (NULL, last_insert_rowid(), NULL, NULL, ?, NULL, x'', NULL)")?.execute([shape])?;
                slot += 1;
            }
            anyhow::Ok(())
        })?;
        sql.execute("UPDATE record_sets SET slot_count = ?1, shape_count = ?1", [slot])?;
        sql.commit()?;
    }
    library.complete(recipe, &job)?;
    Ok(library)
}

/// The share of the exhaustive top ten by correlation that the cascade's top ten holds.
fn recall(index: &Index, queries: &[Descriptor]) -> Result<f64> {
    let mut settings = Settings::default();
    settings.rerank = false;
    let job = Job::default();
    let spectra: Arc<[Spectrum]> = queries.iter().map(Descriptor::spectrum).collect();
    let (plan, inner, ours) =
        (CorrelationPlan::shared(spectra[0].blocks(), settings.rotation_grid()), index.clone(), spectra.clone());
    let score = move |first: usize| {
        let batches = Batch::of(
            (first..inner.slots().min(first + 256)).map(|slot| settings.spectrum(inner.bytes(slot), usize::MAX)),
        );
        let heights = |query| {
            let mut correlator = Correlator::new(&plan, query);
            batches.iter().flat_map(|batch| correlator.heights(batch)).collect::<Vec<f32>>()
        };
        ours.iter().map(heights).collect::<Vec<_>>()
    };
    let (scores, mut held) = (job.map((0..index.slots()).step_by(256), score)?, 0);
    for (place, query) in queries.iter().enumerate() {
        let mut all: Vec<(usize, f32)> =
            scores.iter().flat_map(|piece| piece[place].iter().copied()).enumerate().collect();
        for (keep, refine) in [(200, true), (10, false)] {
            all.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
            all.truncate(keep);
            all.iter_mut().filter(|_| refine).for_each(|(slot, height)| {
                *height = settings.peak(&spectra[place], &settings.spectrum(index.bytes(*slot), usize::MAX)).height
            });
        }
        let top = rank(index, query, &settings, &job)?
            .filter(|hit| hit.peak.is_some())
            .filter(|hit| all.iter().any(|(slot, _)| *slot == hit.slot));
        held += top.count();
    }
    Ok(10.0 * held as f64 / queries.len() as f64)
}

pub fn million() -> Result<()> {
    let (directory, job) = (work("million-library"), Job::default());
    let (library, psb) = (fill(&directory)?, workbench::files(&work("data/psb/test"), "off"));
    let queries = job.map(2_000_000..2_000_030, |number| describe(&inputs::shape(number)))?;
    let theirs = number(&peer("correlate.py", ["--bandwidth", "5"])?["us_per_pair"]["5"]);
    let (request, alone) = (Request { top: 20, ..Request::default() }, one_thread());
    let search =
        |query: &Descriptor| fastest(0.5, || library.search_with(query, &request, &alone).expect("it searches"));
    ratio("Search a million models, re-ranking included", median(queries.iter().map(search)), theirs, 5.0);
    let funnel = library.search_with(&queries[0], &request, &alone)?.funnel;
    funnel.stages.iter().for_each(|stage| {
        println!("  {}: kept {} of {} in {:.1?}", stage.name, stage.kept.len(), stage.entered, stage.time)
    });

    let filters = [
        ("name", Filter { name: "12".into(), ..Filter::default() }),
        ("folder", Filter { folder: Some("/no such disk".into()), ..Filter::default() }),
        ("size", Filter { largest: [Some(100.0), None, None], ..Filter::default() }),
    ];
    for (name, filter) in filters {
        let listing = time(fastest(0.5, || library.list(&filter, Order::Path)));
        let request = Request { filter, ..request.clone() };
        let [first, next] = [0, 1].map(|query| time(timed(|| library.search_with(&queries[query], &request, &job)).0));
        println!("  filtered by {name}: the first search {first}, the next {next}, a list {listing}");
    }
    #[cfg(feature = "gui")]
    crate::window::browse(&directory)?;

    let (mut child, mut peak) =
        (shapekin(&directory).arg("search").arg(&psb[0]).stdout(Stdio::null()).spawn()?, 0.0_f64);
    while child.try_wait()?.is_none() {
        peak = memory(child.id(), "VmHWM").unwrap_or(peak);
    }
    let [search, folders] = [vec!["search".as_ref(), psb[0].as_os_str()], vec!["problems".as_ref()]]
        .map(|words| time(fastest(1.0, || lines(shapekin(&directory).args(&words)))));
    println!("  the search command: {search}, in {peak:.0} MB with the mapped files; start-up: {folders}");
    println!(
        "  of the exhaustive top ten, the shortlist holds {:.1}%",
        recall(&library.descriptors(Recipe::default())?, &queries)?
    );

    let describe_all =
        |paths: Vec<std::path::PathBuf>| job.map(paths, |path| Mesh::read(path).ok().map(|mesh| describe(&mesh)));
    let models: Option<Vec<Descriptor>> =
        describe_all([workbench::files(&work("data/psb/train"), "off"), psb].concat())?.into_iter().collect();
    let models = models.context("a PSB model does not read")?;
    let (queries, models) = (
        models.iter().step_by(18).cloned().collect::<Vec<_>>(),
        models.iter().enumerate().filter(|(place, _)| place % 18 > 0),
    );
    println!(
        "  on the whole PSB it holds {:.1}%",
        recall(&Index::new(Recipe::default(), models.map(|(_, model)| model)), &queries)?
    );
    Ok(())
}
