//! Libraries of earlier formats.
//!
//! `format-1.zip` has a library written by commit 5d6bd75, the generated models that it indexes below `/fixture`,
//! and that commit's output for it. The folder `disk` is offline, and `models/inch` was a folder in inches.
//! Two files are set aside, and the two plates are marked as different.

use std::assert_matches;
use std::fs;
use std::io::Cursor;
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;
use shapekin::Job;
use shapekin::library::{Error, FORMAT_VERSION};
use shapekin::mesh::SET_ASIDE_DIRECTORY;
use shapekin::samples::Family;

use crate::fixtures::list_names;
use crate::support::{TestDirectory, sample};

/// Unpacks the format 1 fixture into a new directory, without migrating it.
pub fn unpack_format_1() -> TestDirectory {
    let directory = TestDirectory::new();
    let mut archive = zip::ZipArchive::new(Cursor::new(include_bytes!("../data/format-1.zip"))).unwrap();
    archive.extract(&directory.path).unwrap();
    let connection = directory.open_catalogue();
    let root = directory.path.to_str().unwrap().replace('\\', "/");
    for (table, column) in [("folders", "path"), ("moves", "source"), ("moves", "target")] {
        let statement = format!("UPDATE {table} SET {column} = CAST(replace({column}, '/fixture', ?) AS BLOB)");
        connection.execute(&statement, [&root]).unwrap();
    }
    let mut statement = connection.prepare("SELECT CAST(path AS TEXT), modified FROM files WHERE folder = 2").unwrap();
    for row in statement.query_map([], |row| <(String, i64)>::try_from(row)).unwrap() {
        let (path, modified) = row.unwrap();
        let file = fs::File::options().write(true).open(directory.models.join(path)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_nanos(modified as u64)).unwrap();
    }
    drop(statement);
    directory
}

/// Asserts that `actual` has every value of `expected`. Numbers may differ by the rounding of another processor.
#[track_caller]
fn assert_includes(actual: &Value, expected: &Value) {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(key, value)| assert_includes(&actual[key], value))
        }
        (Value::Array(items), Value::Array(expected_items)) => {
            assert_eq!(items.len(), expected_items.len(), "{actual}");
            items.iter().zip(expected_items).for_each(|(item, expected)| assert_includes(item, expected));
        }
        (Value::Number(a), Value::Number(b)) => {
            assert!((a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 2e-3, "{a} is not {b}")
        }
        _ => assert_eq!(actual, expected),
    }
}

/// Asserts that `run` gives the output that commit 5d6bd75 gave for the fixture in `directory`.
pub fn assert_same_output(directory: &TestDirectory, run: impl Fn(&[&str]) -> Vec<Value>) {
    for (name, arguments) in [
        ("search-oriented", &["search", "models/bracket.stl"][..]),
        ("search-silhouette", &["search", "models/bracket.stl", "--method", "silhouette"]),
        ("folders", &["folders"]),
        ("problems", &["problems"]),
    ] {
        let lines = fs::read_to_string(directory.path.join(name).with_extension("jsonl")).unwrap();
        let parse_line = |line: &str| {
            let mut object: Value = serde_json::from_str(line).unwrap();
            object["path"] =
                object["path"].as_str().unwrap().replace("/fixture", directory.path.to_str().unwrap()).into();
            // Of the equal poses of a symmetric model, rounding chooses one.
            object.as_object_mut().unwrap().retain(|key, _| !["transform", "zyz", "mirrored"].contains(&key.as_str()));
            object
        };
        assert_includes(&run(arguments).into(), &lines.lines().map(parse_line).collect());
    }
}

#[test]
fn a_migrated_library_gives_the_same_output_before_and_after_a_scan() {
    let directory = unpack_format_1();
    assert_same_output(&directory, |arguments| directory.json(arguments));
    assert_eq!(directory.query_integer("PRAGMA user_version"), FORMAT_VERSION);
    assert_eq!(directory.query_integer("SELECT count(*) FROM record_sets"), 2);
    assert_eq!(directory.query_integer("SELECT count(*) FROM pragma_foreign_key_check"), 0);
    for model in directory.list_models() {
        assert!(directory.library().preview(model.shape).is_ok());
    }

    // Only the file with a problem is read again.
    assert_includes(
        &directory.json(&["index"])[0],
        &serde_json::json!({ "read": 1, "described": 0, "removed": 0, "offline": 1 }),
    );
    directory.json(&["index", "--rescan"]);
    assert_same_output(&directory, |arguments| directory.json(arguments));
}

#[test]
fn the_smaller_format_1_library_opens_whole() {
    let directory = TestDirectory::new();
    directory.write("../library/catalogue.sqlite", include_bytes!("../data/library-1.sqlite"));
    assert_eq!(directory.search(&sample(Family::Mug, 1), 9), ["mug-01.stl", "mug-02.stl", "chair-01.stl"]);
    assert_eq!(directory.library().problems().unwrap()[0].source.name(), "empty.stl");
}

#[test]
fn migrated_moves_are_undone() {
    let directory = unpack_format_1();
    directory.json(&["undo"]);
    assert!(directory.models.join("sub/a copy.stl").exists());
    assert!(directory.models.join("chairs/blue/chair.obj").exists());
    assert!(!directory.models.join(SET_ASIDE_DIRECTORY).exists());
}

#[test]
fn moves_are_undone_in_a_folder_that_format_1_relocated() {
    let directory = unpack_format_1();
    directory.execute_sql(
        "UPDATE moves SET source = CAST(replace(source, '/models/', '/earlier/') AS BLOB),
                          target = CAST(replace(target, '/models/', '/earlier/') AS BLOB)",
    );
    directory.json(&["undo"]);
    assert!(directory.models.join("sub/a copy.stl").exists());
    assert_eq!(directory.query_integer("SELECT count(*) FROM journal"), 0);
}

#[test]
fn migrated_verdicts_suppress_their_groups_and_only_related_pairs_are_listed() {
    let directory = unpack_format_1();
    assert_eq!(directory.query_integer("SELECT count(*) FROM verdicts WHERE kind = 'different'"), 3);
    let list_groups = || directory.find_groups().iter().map(list_names).collect::<Vec<_>>();
    assert_eq!(list_groups(), [["magnet.stl", "solid.stl"]]);

    let decisions = directory.json(&["not-duplicates"]);
    assert_eq!(decisions.len(), 1);
    assert_eq!(decisions[0]["members"][1]["path"], directory.models.join("plate.stl").to_str().unwrap());
    assert_eq!(directory.query_integer("SELECT count(*) FROM decisions"), 3);
    assert_eq!(list_groups().len(), 1);

    directory.json(&["not-duplicates", "--undo", &decisions[0]["id"].to_string()]);
    assert_eq!(list_groups()[0], ["plate drilled.stl", "plate.stl"]);
}

#[test]
fn a_migrated_near_verdict_is_measured_again() {
    let directory = unpack_format_1();
    let gap = directory.find_groups()[0].members[1].relation.gap;
    assert!((9.9..10.01).contains(&gap), "{gap}");
}

#[test]
fn a_volume_that_was_offline_in_format_1_stays_offline() {
    let directory = unpack_format_1();
    directory.execute_sql("UPDATE files SET mounted = 1, absent = 1 WHERE CAST(path AS TEXT) LIKE 'block/%'");
    fs::rename(directory.models.join("block"), directory.path.join("unplugged")).unwrap();
    assert_eq!(directory.index().removed, 0);
    assert_eq!(directory.list_models().iter().filter(|model| model.offline).count(), 3);

    fs::rename(directory.path.join("unplugged"), directory.models.join("block")).unwrap();
    directory.index();
    assert_eq!(directory.list_models().iter().filter(|model| model.offline).count(), 1);
}

#[test]
fn a_kill_during_the_migration_loses_nothing() {
    let directory = unpack_format_1();
    // 100 MB of records make the migration spill into the log long before it commits.
    directory.execute_sql(
        "INSERT INTO recipes (id, version, bandwidth, slots) VALUES (9, 'ballast-1-00000000', 1, 11);
         INSERT INTO descriptors SELECT 9, id - 1, id, zeroblob(9000000) FROM shapes",
    );
    let log_path = directory.path.join("library/catalogue.sqlite-wal");
    for log_size in [1_000_000, 10_000_000] {
        let mut child = directory.command(&["folders"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let start = Instant::now();
        while log_path.metadata().map_or(0, |metadata| metadata.len()) < log_size {
            assert!(start.elapsed() < Duration::from_secs(120), "the migration wrote no log");
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(directory.query_integer("PRAGMA user_version"), 1, "the kill came after the commit");
    }
    assert_same_output(&directory, |arguments| directory.json(arguments));
    assert_eq!(directory.json(&["undo", "--list"]).len(), 2);
}

#[test]
fn several_processes_migrate_one_library_at_once() {
    let directory = unpack_format_1();
    let children =
        [(); 4].map(|()| directory.command(&["folders"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    assert_same_output(&directory, |arguments| directory.json(arguments));
}

#[test]
fn an_open_library_notices_a_migration_by_a_newer_release() {
    let directory = TestDirectory::with_identical_pair();
    let library = directory.library();
    library.index(&directory.models, &Job::default()).unwrap();
    let folder = library.folder(&directory.models).unwrap();
    directory.execute_sql(&format!("PRAGMA user_version = {}", FORMAT_VERSION + 1));

    assert_matches!(library.model_count(), Err(Error::Newer { .. }));
    assert_matches!(library.forget_folder(&folder), Err(Error::Newer { .. }));
    assert_eq!(directory.query_integer("SELECT count(*) FROM models"), 3);
}
