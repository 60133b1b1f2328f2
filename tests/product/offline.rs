//! Disks that are unplugged, replaced or linked. A directory that is renamed away stands for an unplugged disk.

use std::fs;
use std::path::Path;

use crate::fixtures::{NEW, OLD, make_stl};
use crate::support::TestDirectory;

/// The number of online models, and the number of offline models.
fn count_by_state(directory: &TestDirectory) -> (usize, usize) {
    let models = directory.list_models();
    let offline_count = models.iter().filter(|model| model.offline).count();
    (models.len() - offline_count, offline_count)
}

fn copy_tree(source: &Path, target: &Path) {
    for entry in walkdir::WalkDir::new(source).into_iter().map(Result::unwrap) {
        let path = target.join(entry.path().strip_prefix(source).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(path).unwrap();
        } else {
            fs::copy(entry.path(), path).unwrap();
        }
    }
}

#[test]
fn a_mount_point_with_other_content_leaves_the_disk_offline() {
    let other_contents: [&[(&str, u64)]; 4] = [
        &[(".DS_Store", 0)],
        &[("holiday.jpg", 0)],
        &[("other.stl", 7), ("b.stl", 2)],
        &[("sub/a.stl", 7), ("sub/a copy.stl", 8), ("b.stl", 9)],
    ];
    for files in other_contents {
        let directory = TestDirectory::with_identical_pair();
        directory.index();
        let unplugged = directory.path.join("unplugged");
        fs::rename(&directory.models, &unplugged).unwrap();
        for (name, seed) in files {
            directory.write_at(name, make_stl(*seed), OLD);
        }
        let report = directory.index();
        assert_eq!((report.offline.len(), report.read, report.removed), (1, 0, 0), "{files:?}");
        assert_eq!(count_by_state(&directory), (0, 3));

        fs::remove_dir_all(&directory.models).unwrap();
        fs::rename(&unplugged, &directory.models).unwrap();
        assert_eq!(directory.index().unchanged, 3);
        assert_eq!(count_by_state(&directory), (3, 0));
    }
}

#[test]
fn a_folder_with_only_system_metadata_is_offline() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    fs::remove_dir_all(directory.models.join("sub")).unwrap();
    fs::remove_file(directory.models.join("b.stl")).unwrap();
    directory.write(".DS_Store", "");
    directory.write(".Trashes/501/x", "");
    assert_eq!(directory.index().offline.len(), 1);
    assert_eq!(count_by_state(&directory), (0, 3));
}

#[test]
fn replacing_every_file_of_the_same_directory_is_no_disk_change() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    fs::remove_dir_all(directory.models.join("sub")).unwrap();
    fs::remove_file(directory.models.join("b.stl")).unwrap();
    directory.write("new.stl", make_stl(7));
    assert_eq!(directory.index().removed, 3);
    assert_eq!(count_by_state(&directory), (1, 0));
}

#[test]
fn a_folder_restored_from_a_copy_is_online() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    fs::rename(&directory.models, directory.path.join("original")).unwrap();
    copy_tree(&directory.path.join("original"), &directory.models);
    fs::rename(directory.models.join("sub"), directory.models.join("renamed")).unwrap();
    directory.write_at("b.stl", make_stl(7), NEW);
    assert!(directory.index().offline.is_empty());
    assert_eq!(count_by_state(&directory), (3, 0));
}

#[test]
fn indexing_the_parent_leaves_an_offline_folder_offline() {
    for (is_scanned_first, has_mount_point) in [(true, true), (true, false), (false, true), (false, false)] {
        let directory = TestDirectory::new();
        directory.write("disk/a.stl", make_stl(1));
        directory.write("disk/sub/b.stl", make_stl(2));
        directory.write("local.stl", make_stl(3));
        directory.json(&["index", "models/disk"]);
        let (disk, unplugged) = (directory.models.join("disk"), directory.path.join("unplugged"));
        fs::rename(&disk, &unplugged).unwrap();
        if has_mount_point {
            fs::create_dir(&disk).unwrap();
        }
        if is_scanned_first {
            directory.json(&["index"]);
        }
        for _ in 0..2 {
            assert_eq!(directory.json(&["index", "models"])[0]["offline"], 1);
            assert_eq!(count_by_state(&directory), (1, 2));
        }

        fs::rename(&unplugged, &disk).unwrap();
        assert_eq!(directory.index().unchanged, 3);
        assert_eq!(count_by_state(&directory), (3, 0));
    }
}

#[test]
fn an_offline_directory_within_a_folder_can_be_forgotten() {
    let directory = TestDirectory::with_identical_pair();
    directory.json(&["index", "models/sub"]);
    fs::remove_dir_all(directory.models.join("sub")).unwrap();
    directory.index();
    assert_eq!(
        directory.json(&["folders"])[0]["offline_directories"][0],
        directory.models.join("sub").to_str().unwrap()
    );

    directory.json(&["forget", "models/sub"]);
    assert_eq!(directory.json(&["index"])[0]["offline"], 0);
    assert_eq!(count_by_state(&directory), (1, 0));
}

#[test]
fn a_merged_folder_that_was_online_is_an_ordinary_directory() {
    let directory = TestDirectory::with_identical_pair();
    directory.json(&["index", "models/sub"]);
    directory.index();
    fs::remove_dir_all(directory.models.join("sub")).unwrap();
    assert_eq!(directory.index().removed, 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_linked_volume_is_offline_while_its_link_exists() {
    let volume = tempfile::tempdir_in("/dev/shm").unwrap();
    let (disk, unplugged) = (volume.path().join("disk"), volume.path().join("unplugged"));
    fs::create_dir(&disk).unwrap();
    fs::write(disk.join("a.stl"), make_stl(7)).unwrap();
    let directory = TestDirectory::with_identical_pair();
    directory.create_link("linked", &disk);
    directory.index();

    fs::rename(&disk, &unplugged).unwrap();
    directory.index();
    assert_eq!(count_by_state(&directory), (3, 1));
    fs::create_dir(&disk).unwrap();
    fs::write(disk.join("other.stl"), make_stl(8)).unwrap();
    assert_eq!(directory.index().read, 0);
    assert_eq!(count_by_state(&directory), (3, 1));

    fs::remove_file(directory.models.join("linked")).unwrap();
    assert_eq!(directory.index().removed, 1);
    assert_eq!(count_by_state(&directory), (3, 0));
}

#[cfg(target_os = "linux")]
#[test]
fn a_partial_backup_on_another_volume_does_not_replace_the_disk() {
    let volume = tempfile::tempdir_in("/dev/shm").unwrap();
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    copy_tree(&directory.models, volume.path());
    fs::remove_file(volume.path().join("b.stl")).unwrap();
    fs::remove_dir_all(&directory.models).unwrap();
    std::os::unix::fs::symlink(volume.path(), &directory.models).unwrap();
    assert_eq!(directory.index().offline.len(), 1);

    fs::write(volume.path().join("b.stl"), make_stl(2)).unwrap();
    assert!(directory.index().offline.is_empty());
}

#[cfg(unix)]
#[test]
fn a_retargeted_link_shows_its_new_directory() {
    let directory = TestDirectory::with_identical_pair();
    directory.write("../v1/old.stl", make_stl(7));
    directory.write("../v2/new.stl", make_stl(8));
    directory.create_link("current", "../v1");
    directory.index();
    fs::remove_file(directory.models.join("current")).unwrap();
    directory.create_link("current", "../v2");
    let report = directory.index();
    assert_eq!((report.read, report.removed), (1, 1));
}

#[test]
fn set_aside_files_are_evidence_for_a_directory_of_another_identity() {
    let directory = TestDirectory::new();
    for index in 0..4 {
        directory.write(format!("sub/{index}.stl"), make_stl(1));
    }
    directory.index();
    shapekin::duplicates::set_aside(&directory.library(), &directory.list_preselected(), &Default::default()).unwrap();
    // As on a FUSE volume, where a directory has no stable identity.
    let original = directory.path.join("original");
    fs::rename(&directory.models, &original).unwrap();
    copy_tree(&original, &directory.models);

    assert_eq!(directory.index().removed, 3);
    assert_eq!(count_by_state(&directory), (1, 0));
}
