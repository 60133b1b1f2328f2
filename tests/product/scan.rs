//! What a scan reads, what it applies settings to, and what it survives.

use std::fs;
use std::io::Cursor;
use std::time::{Duration, Instant};

use shapekin::jobs::Pool;
use shapekin::library::Keeper;

use crate::fixtures::{NEW, make_gltf, make_stl, make_tetrahedron};
use crate::support::{TestDirectory, text};
use crate::writers::{every_format, zip};

/// Each model's path below `models`, with its unit in millimetres.
fn list_units(directory: &TestDirectory) -> Vec<(String, f64)> {
    let get_path =
        |path: &std::path::Path| path.strip_prefix(&directory.models).unwrap().to_string_lossy().replace('\\', "/");
    directory.list_models().iter().map(|model| (get_path(&model.source.path), model.unit)).collect()
}

#[test]
fn a_unit_applies_to_the_named_directory_only() {
    let directory = TestDirectory::new();
    for (seed, name) in (1..).zip(["a.stl", "sub/b.stl", "sub/deep/c.stl", "sub2/d.stl"]) {
        directory.write(name, make_stl(seed));
    }
    let get_units = || list_units(&directory).into_iter().map(|(_, unit)| unit).collect::<Vec<_>>();
    directory.index();
    directory.json(&["index", "models/sub/deep", "--unit", "m"]);
    directory.json(&["index", "models/sub", "--unit", "in"]);
    assert_eq!(get_units(), [1.0, 25.4, 1000.0, 1.0]);

    let added = directory.write("sub/bb.stl", make_stl(9));
    assert_eq!(directory.library().assumed_unit(&added).unwrap(), 25.4);
    directory.json(&["index", "models", "--unit", "cm", "--rescan"]);
    assert_eq!(get_units(), [10.0, 25.4, 25.4, 1000.0, 10.0]);

    directory.library().reset_subdirectory(&directory.models.join("sub/deep")).unwrap();
    assert_eq!(get_units(), [10.0, 25.4, 25.4, 25.4, 10.0]);
    assert_eq!(directory.json(&["folders"])[0]["subdirectories"][0]["unit_mm"], 25.4);
}

#[test]
fn an_exclusion_applies_to_the_named_directory_only() {
    let directory = TestDirectory::new();
    for (seed, name) in (1..).zip(["draft.stl", "old.stl", "sub/draft.stl", "sub/final.stl", "sub/old.stl"]) {
        directory.write(name, make_stl(seed));
    }
    let list_paths = || list_units(&directory).into_iter().map(|(path, _)| path).collect::<Vec<_>>();
    directory.json(&["index", "models", "--exclude", "old*"]);
    directory.json(&["index", "models/sub", "--exclude", "draft*"]);
    assert_eq!(list_paths(), ["draft.stl", "sub/final.stl"]);

    directory.json(&["index", "models/sub", "--exclude", ""]);
    assert_eq!(list_paths(), ["draft.stl", "sub/draft.stl", "sub/final.stl"]);
    let output = directory.run(&["index", "models/sub", "--exclude", "a["]);
    assert!(text(&output.stderr).contains("invalid exclude pattern `a[`"));
}

#[test]
fn a_merged_folder_keeps_its_settings_for_new_files() {
    let directory = TestDirectory::new();
    directory.write("inch/a.stl", make_stl(1));
    directory.json(&["index", "models/inch", "--unit", "in", "--exclude", "draft*"]);
    directory.index();
    for (seed, name) in (2..).zip(["draft.stl", "inch/a.stl", "inch/b.stl", "inch/draft.stl"]) {
        directory.write_at(name, make_stl(seed), NEW);
    }
    directory.index();
    assert_eq!(
        list_units(&directory),
        [("draft.stl".into(), 1.0), ("inch/a.stl".into(), 25.4), ("inch/b.stl".into(), 25.4)]
    );
}

#[test]
fn extreme_coordinates_are_problems_and_stop_nothing() {
    let directory = TestDirectory::with_identical_pair();
    for exponent in [-300, -120, -30, 30, 120, 200, 307] {
        let vertices = format!("v 0 0 0\nv 3e{exponent} 0 0\nv 0 2e{exponent} 0\nv 0 0 1e{exponent}\n");
        directory.write(format!("1e{exponent}.obj"), vertices + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
    }
    let output = directory.run(&["index", "models"]);
    assert!(output.status.success());
    assert!(!text(&output.stderr).contains("panicked"));
    assert_eq!(directory.library().model_count().unwrap(), 5);
    let problems = directory.library().problems().unwrap();
    assert_eq!(
        problems.iter().filter(|problem| problem.cause.contains("coordinates of the order")).count(),
        5,
        "{problems:?}"
    );

    assert_eq!(directory.run(&["align", "models/1e120.obj", "models/1e120.obj"]).status.code(), Some(1));
    assert_eq!(directory.json(&["align", "models/1e30.obj", "models/1e-30.obj"])[0]["verdict"], "exact");
    for arguments in [&["compare"][..], &["compare", "--keep-pose"], &["align", "--no-scale"]] {
        for paths in [["models/1e30.obj", "models/1e-30.obj"], ["models/1e-30.obj", "models/1e30.obj"]] {
            let message = text(&directory.run(&[arguments, &paths].concat()).stderr);
            assert!(message.contains("differ by a factor of 1.0e60") && !message.contains("panicked"), "{message}");
        }
    }
    assert_eq!(directory.json(&["duplicates"]).len(), 2);
}

/// `SHAPEKIN_MUTATIONS=20000 cargo test --release mutated_models_and_archives` makes this a long run.
#[test]
fn mutated_models_and_archives_do_not_stop_indexing() {
    let mutation_count = std::env::var("SHAPEKIN_MUTATIONS").map_or(40, |count| count.parse().unwrap());
    let stl = make_stl(1);
    let mut seven_zip = sevenz_rust2::ArchiveWriter::new(Cursor::new(Vec::new())).unwrap();
    seven_zip.push_archive_entry(sevenz_rust2::ArchiveEntry::new_file("a.stl"), Some(&stl[..])).unwrap();
    let mut files = vec![("zip", zip(&[("a.stl", &stl)])), ("7z", seven_zip.finish().unwrap().into_inner())];
    for version in [rars::ArchiveVersion::Rar29, rars::ArchiveVersion::Rar50] {
        let mut rar = rars::Builder::new(version);
        rar.add_bytes("a.stl".into(), stl.clone(), None, None).unwrap();
        files.push(("rar", rar.to_bytes().unwrap()));
    }
    files.extend(every_format(&make_tetrahedron(1)).into_iter().map(|(format, bytes)| (format.extensions()[0], bytes)));

    let directory = TestDirectory::new();
    let mut rng = fastrand::Rng::with_seed(1);
    for (index, (extension, original)) in files.iter().enumerate() {
        for mutation in 0..mutation_count {
            let mut bytes = original.clone();
            let offset = rng.usize(..bytes.len());
            match mutation % 4 {
                0 => bytes.truncate(offset),
                1 => bytes[offset] = rng.u8(..),
                2 => bytes[offset..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
                _ => drop(bytes.splice(offset..offset, *b"e99")),
            }
            directory.write(format!("{index}/{mutation}.{extension}"), bytes);
        }
    }
    assert_eq!(directory.json(&["index", "models"])[0]["read"], files.len() * mutation_count);
    assert_eq!(directory.json(&["index", "models"])[0]["read"], 0);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_with_the_same_size_and_mtime_is_read() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    directory.write_at("sub/a copy.stl", make_stl(9), NEW);
    let report = directory.index();
    assert_eq!((report.read, report.described), (1, 1));
    assert_eq!(directory.search(&make_tetrahedron(9), 1), ["a copy.stl"]);

    directory.write_at("sub/a copy.stl", make_stl(9), NEW);
    let report = directory.index();
    assert_eq!((report.read, report.unchanged), (0, 3));
}

#[test]
fn a_changed_buffer_is_read_and_a_changed_texture_is_not() {
    let directory = TestDirectory::new();
    directory.write("scene.gltf", make_gltf(1).0);
    assert_eq!(directory.index().problems.len(), 1);
    directory.write("scene.bin", make_gltf(1).1);
    assert_eq!(directory.index().described, 1);
    directory.write("skin.png", "red");
    assert_eq!(directory.index().read, 0);
    directory.write_at("scene.bin", make_gltf(2).1, NEW);
    assert_eq!(directory.index().described, 1);
}

#[test]
fn files_of_an_earlier_reader_are_read_again_and_those_of_a_later_one_are_not() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    directory.execute_sql(
        "UPDATE files SET reader_version = iif(path = CAST('b.stl' AS BLOB), reader_version - 1, reader_version + 1);
         INSERT INTO problems SELECT id, NULL, 'is misread' FROM files WHERE path = CAST('b.stl' AS BLOB)",
    );
    assert_eq!(directory.index().read, 1);
    assert_eq!(directory.library().problem_count().unwrap(), 0);
    assert_eq!(directory.index().read, 0);

    let report = directory.json(&["index", "--rescan"]).remove(0);
    assert_eq!(report["read"], 3);
    assert_eq!(report["described"], 0);
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(100), "the condition was not met");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn writes_to_ignored_and_excluded_paths_start_no_scan() {
    let directory = TestDirectory::with_identical_pair();
    let irrelevant_paths = [".git/index", "build/a.stl", "print.log"];
    for path in irrelevant_paths {
        directory.write(path, "");
    }
    directory.json(&["index", "models", "--exclude", "build"]);
    let library = directory.library();
    let keeper = Keeper::start(library.clone(), Pool::new(None), || {});
    wait_until(|| keeper.status().scans == 1);

    for path in irrelevant_paths {
        directory.write(path, "changed");
    }
    // Longer than the debounce delay, so that a scan for those writes would be counted separately.
    std::thread::sleep(Duration::from_millis(1600));
    fs::rename(directory.write("../c.stl", make_stl(3)), directory.models.join("c.stl")).unwrap();
    wait_until(|| library.model_count().unwrap() == 4 && keeper.status().scan.is_none());
    assert_eq!(keeper.status().scans, 2);
}
