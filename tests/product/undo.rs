//! Restoring files that were set aside.

use std::fs;
use std::time::Instant;

use shapekin::duplicates;
use shapekin::mesh::SET_ASIDE_DIRECTORY;

use crate::fixtures::{NEW, OLD, make_stl, snapshot_tree};
use crate::support::{TestDirectory, text};

/// A directory in which `sub/a copy.stl` is set aside, and its tree before that.
fn set_aside_one_copy() -> (TestDirectory, std::collections::BTreeMap<std::path::PathBuf, crate::fixtures::TreeEntry>) {
    let directory = TestDirectory::with_identical_pair();
    let original = snapshot_tree(&directory.models);
    directory.index();
    assert_eq!(directory.set_aside(&[]), ["sub/a copy.stl"]);
    (directory, original)
}

#[test]
fn undo_restores_the_tree_and_removes_the_set_aside_directory() {
    let (directory, original) = set_aside_one_copy();
    directory.json(&["undo"]);
    assert_eq!(snapshot_tree(&directory.models), original);
    assert_eq!(directory.library().model_count().unwrap(), 3);
    assert!(text(&directory.run(&["undo"]).stderr).contains("Nothing is set aside"));
}

#[test]
fn the_journal_follows_its_folder_without_the_manifest() {
    let commands: [&[&[&str]]; 3] = [
        &[&["relocate", "models", "disk/moved"]],
        &[&["relocate", "models", "disk/moved"], &["index", "disk"]],
        &[&["relocate", "models", "disk/moved"], &["forget", "disk/moved"]],
    ];
    for commands in commands {
        let (directory, original) = set_aside_one_copy();
        fs::remove_file(directory.models.join(SET_ASIDE_DIRECTORY).join("shapekin-manifest.jsonl")).unwrap();
        fs::create_dir(directory.path.join("disk")).unwrap();
        fs::rename(&directory.models, directory.path.join("disk/moved")).unwrap();
        for arguments in commands {
            directory.json(arguments);
        }
        directory.json(&["undo"]);
        assert_eq!(snapshot_tree(&directory.path.join("disk/moved")), original, "{commands:?}");
    }
}

#[test]
fn the_manifest_restores_files_after_the_library_is_deleted() {
    let commands: [&[&[&str]]; 3] =
        [&[&["undo", "models"]], &[&["index", "models"], &["undo"]], &[&["index", "."], &["undo"]]];
    for commands in commands {
        let (directory, original) = set_aside_one_copy();
        fs::remove_dir_all(directory.path.join("library")).unwrap();
        let output = directory.run(&["undo"]);
        assert_eq!(output.status.code(), Some(1));
        assert!(text(&output.stderr).contains("shapekin undo FOLDER"));

        for arguments in commands {
            directory.json(arguments);
        }
        assert_eq!(snapshot_tree(&directory.models), original, "{commands:?}");
    }
}

#[test]
fn files_without_any_record_are_reported_as_a_failure() {
    let directory = TestDirectory::with_identical_pair();
    directory.write(format!("{SET_ASIDE_DIRECTORY}/c.stl"), make_stl(3));
    directory.index();
    let output = directory.run(&["undo"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("no record of 1 set-aside file"));
}

#[test]
fn an_entry_that_cannot_be_restored_does_not_block_earlier_batches() {
    let (directory, _) = set_aside_one_copy();
    let second_copy = directory.write_at("b copy.stl", make_stl(2), NEW);
    directory.index();
    directory.set_aside(&[]);
    fs::write(&second_copy, "newer").unwrap();

    assert_eq!(directory.run(&["undo"]).status.code(), Some(1));
    assert_eq!(directory.list_set_aside(), ["b copy.stl", "sub/a copy.stl"]);
    directory.json(&["undo"]);
    assert_eq!(directory.list_set_aside(), ["b copy.stl"]);
    assert_eq!(fs::read_to_string(&second_copy).unwrap(), "newer");

    fs::remove_file(&second_copy).unwrap();
    directory.json(&["undo"]);
    assert_eq!(fs::read(&second_copy).unwrap(), make_stl(2));
}

#[test]
fn a_file_that_the_user_deleted_leaves_the_journal() {
    let (directory, _) = set_aside_one_copy();
    fs::remove_dir_all(directory.models.join(SET_ASIDE_DIRECTORY)).unwrap();
    fs::remove_dir_all(directory.models.join("sub")).unwrap();
    assert!(directory.json(&["undo", "--list"]).is_empty());
    assert!(directory.run(&["undo"]).status.success());
}

#[test]
fn the_journal_of_an_offline_folder_is_kept() {
    let (directory, original) = set_aside_one_copy();
    let unplugged = directory.path.join("unplugged");
    fs::rename(&directory.models, &unplugged).unwrap();
    assert_eq!(directory.run(&["undo"]).status.code(), Some(1));
    assert_eq!(directory.json(&["undo", "--list"]).len(), 1);

    fs::rename(&unplugged, &directory.models).unwrap();
    directory.json(&["undo"]);
    assert_eq!(snapshot_tree(&directory.models), original);
}

#[cfg(unix)]
#[test]
fn a_manifest_cannot_move_a_file_out_of_its_folder() {
    let directory = TestDirectory::with_identical_pair();
    directory.write("../outside/secret", "secret");
    directory.create_link("link", "../outside");
    directory.create_link(&format!("{SET_ASIDE_DIRECTORY}/link"), "../../outside");
    directory.write(format!("{SET_ASIDE_DIRECTORY}/payload"), "payload");
    let payload = format!("{SET_ASIDE_DIRECTORY}/payload");
    let valid = format!("{SET_ASIDE_DIRECTORY}/valid");
    directory.write(&valid, "valid");
    let lines = [
        ("valid", valid.as_str()),
        ("../escaped", payload.as_str()),
        ("stolen", "b.stl"),
        ("link/escaped", &payload),
        ("stolen", &format!("{SET_ASIDE_DIRECTORY}/link/secret")),
    ];
    let manifest =
        lines.map(|(from, to)| serde_json::json!({ "batch": 1, "from": from, "to": to }).to_string()).join("\n");
    directory.write(format!("{SET_ASIDE_DIRECTORY}/shapekin-manifest.jsonl"), manifest);
    let outside = snapshot_tree(&directory.path.join("outside"));

    assert_eq!(directory.run(&["undo", "models", "--all"]).status.code(), Some(1));
    assert_eq!(snapshot_tree(&directory.path.join("outside")), outside);
    assert!(!directory.path.join("escaped").exists());
    assert!(!directory.models.join("stolen").exists());
    assert!(directory.models.join("valid").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn the_manifest_keeps_names_that_are_not_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let directory = TestDirectory::new();
    directory.write_at("a.stl", make_stl(1), OLD);
    directory.write(std::ffi::OsStr::from_bytes(b"caf\xe9 \"1\"\n.stl"), make_stl(1));
    let original = snapshot_tree(&directory.models);
    directory.index();
    assert_eq!(directory.set_aside(&[]).len(), 1);

    fs::remove_dir_all(directory.path.join("library")).unwrap();
    directory.json(&["undo", "models"]);
    assert_eq!(snapshot_tree(&directory.models), original);
}

#[test]
fn after_a_kill_every_file_is_at_exactly_one_known_path() {
    const FILE_COUNT: usize = 400;
    let directory = TestDirectory::new();
    let files: Vec<_> = (0..FILE_COUNT).map(|number| directory.write(format!("{number}.stl"), make_stl(1))).collect();
    let original = snapshot_tree(&directory.models);
    let confirmation = directory.write("../confirmation", "yes\n");
    directory.index();
    // Kills the command once `probe` has appeared or disappeared, which is in the middle of its moves.
    let kill_when_moved = |arguments: &[&str], probe: &std::path::Path| {
        let existed = probe.exists();
        let mut command = directory.command(arguments);
        let command = command.stdin(fs::File::open(&confirmation).unwrap());
        let mut child =
            command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap();
        let start = Instant::now();
        while probe.exists() == existed {
            assert!(start.elapsed().as_secs() < 120, "{arguments:?} never moved {probe:?}");
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let journal = duplicates::journal(&directory.library()).unwrap();
        for file in &files {
            let entry_count = journal.iter().filter(|entry| entry.from == *file && entry.to.exists()).count();
            assert_eq!(usize::from(file.exists()) + entry_count, 1, "{file:?}");
        }
        usize::from((1..FILE_COUNT - 1).contains(&journal.len()))
    };
    let mut partial_counts = [0, 0];
    for _ in 0..40 {
        partial_counts[0] += kill_when_moved(&["duplicates", "--set-aside"], &files[150]);
        directory.set_aside(&[]);
        partial_counts[1] += kill_when_moved(&["undo", "--all"], &files[350]);
        directory.json(&["undo", "--all"]);
        assert_eq!(snapshot_tree(&directory.models), original);
        directory.index();
        if partial_counts.iter().all(|&count| count >= 2) {
            return;
        }
    }
    panic!("too few kills came in the middle of the moves: {partial_counts:?}");
}

#[test]
fn a_model_is_not_restored_beside_a_replaced_companion() {
    let (directory, _) = set_aside_one_copy();
    directory.write_chair("red", "red", OLD);
    directory.write_chair("copy", "red", NEW);
    directory.index();
    directory.set_aside(&[]);
    directory.write("copy/skin.png", "blue");

    assert_eq!(directory.run(&["undo"]).status.code(), Some(1));
    assert_eq!(directory.list_set_aside(), ["copy/chair.obj", "copy/skin.png", "sub/a copy.stl"]);
    directory.json(&["undo"]);
    assert_eq!(directory.list_set_aside(), ["copy/chair.obj", "copy/skin.png"]);

    directory.write("copy/skin.png", "red");
    directory.run(&["undo"]);
    assert_eq!(directory.list_set_aside(), ["copy/skin.png"]);
}

#[test]
fn a_path_longer_than_the_max_path_of_windows_is_set_aside_and_restored() {
    let directory = TestDirectory::new();
    let subdirectory = "a long directory name/".repeat(14);
    directory.write_chair(&format!("{subdirectory}red"), "red", OLD);
    directory.write_chair(&format!("{subdirectory}copy"), "red", NEW);
    let original = snapshot_tree(&directory.models);
    directory.index();
    assert_eq!(directory.set_aside(&[]).len(), 3);
    directory.json(&["undo"]);
    assert_eq!(snapshot_tree(&directory.models), original);
}
