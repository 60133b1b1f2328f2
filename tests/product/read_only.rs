//! Libraries that the user cannot write.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output};

use serde_json::Value;

use crate::fixtures::{make_stl, snapshot_tree};
use crate::migration::{assert_same_output, unpack_format_1};
use crate::support::{TestDirectory, text};

/// The user id of `nobody`. File permissions do not apply to root.
const UNPRIVILEGED_USER: u32 = 65534;

/// Runs the program with `--json` as a user who cannot write the library of `directory`.
fn run_read_only(directory: &TestDirectory, arguments: &[&str]) -> Output {
    let library = directory.path.join("library");
    let set_modes = |directory_mode, file_mode| {
        for entry in fs::read_dir(&library).unwrap() {
            fs::set_permissions(entry.unwrap().path(), Permissions::from_mode(file_mode)).unwrap();
        }
        fs::set_permissions(&library, Permissions::from_mode(directory_mode)).unwrap();
    };
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapekin"));
    if directory.path.metadata().unwrap().uid() == 0 {
        // The build directory may be closed to that user.
        let program = directory.path.join("shapekin");
        if !program.exists() {
            assert!(Command::new("cp").arg(command.get_program()).arg(&program).status().unwrap().success());
        }
        fs::set_permissions(&directory.path, Permissions::from_mode(0o755)).unwrap();
        command = Command::new(program);
        command.uid(UNPRIVILEGED_USER).gid(UNPRIVILEGED_USER);
    }
    set_modes(0o555, 0o444);
    let before = snapshot_tree(&library);
    let output = command
        .current_dir(&directory.path)
        .env("SHAPEKIN_LIBRARY", "library")
        .args(arguments)
        .arg("--json")
        .output()
        .unwrap();
    assert!(snapshot_tree(&library) == before, "{arguments:?} changed the library");
    set_modes(0o755, 0o644);
    output
}

#[track_caller]
fn get_json(directory: &TestDirectory, arguments: &[&str]) -> Vec<Value> {
    let output = run_read_only(directory, arguments);
    assert!(output.status.success(), "{arguments:?}: {}", text(&output.stderr));
    text(&output.stdout).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_read_only_library_is_searched_by_any_method_and_refuses_changes() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    for arguments in [&["search", "models/b.stl"][..], &["search", "models/b.stl", "--method", "silhouette"]] {
        assert_eq!(get_json(&directory, arguments), directory.json(arguments));
    }
    assert_eq!(get_json(&directory, &["duplicates"])[0]["kind"], "identical");
    for arguments in [&["index"][..], &["forget", "models"], &["not-duplicates", "models/b.stl", "models/sub/a.stl"]] {
        let output = run_read_only(&directory, arguments);
        assert_eq!(output.status.code(), Some(1));
        assert!(text(&output.stderr).contains("the library is read-only"), "{}", text(&output.stderr));
    }
}

#[test]
fn a_read_only_library_of_format_1_is_searched_without_changing_it() {
    let directory = unpack_format_1();
    assert_same_output(&directory, |arguments| get_json(&directory, arguments));
}

#[test]
fn a_read_only_copy_includes_the_changes_in_its_log() {
    let original = TestDirectory::with_identical_pair();
    let open_library = original.library();
    original.index();
    assert_eq!(open_library.model_count().unwrap(), 3);
    for names in [
        &["catalogue.sqlite", "catalogue.sqlite-wal"][..],
        &["catalogue.sqlite", "catalogue.sqlite-wal", "catalogue.sqlite-shm"],
    ] {
        let copy = TestDirectory::new();
        copy.write("b.stl", make_stl(2));
        for name in names {
            copy.write(format!("../library/{name}"), fs::read(original.path.join("library").join(name)).unwrap());
        }
        assert_eq!(get_json(&copy, &["search", "models/b.stl"]).len(), 3, "{names:?}");
    }
}
