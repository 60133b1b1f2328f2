//! Which files are set aside, and which must stay.

use std::assert_matches;
use std::fs;
use std::io::Cursor;

use shapekin::Job;
use shapekin::duplicates::{self, Kind, Obstacle, Plan, Rule, SetAside};
use shapekin::mesh::{Mesh, SET_ASIDE_DIRECTORY};

use crate::fixtures::{NEW, OLD, list_names, make_gltf, make_obj, make_stl, make_tetrahedron};
use crate::support::{TestDirectory, text};
use crate::writers::{collada, zip};

const NOTHING: [&str; 0] = [];

/// Plans to set aside every member that is not kept, whatever its obstacle.
fn plan_everything(directory: &TestDirectory) -> Plan {
    plan_files(directory, &SetAside::of(&directory.find_groups(), |_| true))
}

fn plan_files(directory: &TestDirectory, files: &[SetAside]) -> Plan {
    duplicates::plan_set_aside(&directory.library(), files, &Job::default()).unwrap()
}

/// The obstacle of a `plan` for one file that is refused.
#[track_caller]
fn get_only_obstacle(plan: Plan) -> Obstacle {
    assert!(plan.moves.is_empty(), "{:?}", plan.moves);
    assert_eq!(plan.refusals.len(), 1, "{:?}", plan.refusals);
    plan.refusals[0].obstacle.clone()
}

#[test]
fn backup_directories_are_not_indexed_and_the_live_file_stays() {
    let directory = TestDirectory::new();
    for backup in [
        ".stversions",
        "#snapshot/2020",
        "@Recently-Snapshot/GMT+01_2020",
        "@Recycle",
        ".dropbox.cache",
        ".zfs/snapshot/daily",
        ".snapshots/1/snapshot",
        "timeshift/snapshots/1",
        "Backups.backupdb/mac/Latest",
        "2020-01-01-120000.previous/Data",
    ] {
        directory.write_at(&format!("{backup}/parts/part.stl"), make_stl(1), OLD);
    }
    directory.write_at("parts/part.stl", make_stl(1), NEW);
    directory.write_at("snapshots/2020.backup/other.stl", make_stl(2), NEW);

    assert_eq!(directory.index().read, 2);
    assert_eq!(directory.set_aside(&["--all-identical"]), NOTHING);
}

#[test]
fn a_copy_in_an_indexed_backup_directory_is_never_the_kept_one() {
    let directory = TestDirectory::new();
    directory.write_at("part.stl", make_stl(1), NEW);
    directory.write_at("../.snapshots/1/part.stl", make_stl(1), OLD);
    directory.json(&["index", "models", ".snapshots/1"]);

    assert_eq!(directory.set_aside(&["--all-identical", "--prefer", ".snapshots"]), NOTHING);
    assert_matches!(get_only_obstacle(plan_everything(&directory)), Obstacle::InBackup(_));
}

#[test]
fn the_same_obj_with_other_textures_is_not_identical_and_stays() {
    let directory = TestDirectory::new();
    directory.write_chair("red", "red", OLD);
    directory.write_chair("tan", "tan", NEW);
    directory.index();

    let groups = directory.json(&["duplicates"]);
    assert_eq!(groups.len(), 1);
    assert_eq!(groups[0]["kind"], "same-shape");
    assert_eq!(directory.set_aside(&["--all-identical"]), NOTHING);
    assert_matches!(get_only_obstacle(plan_everything(&directory)), Obstacle::UniqueCompanion(path) if path.ends_with("skin.png"));
}

#[test]
fn textures_are_compared_wherever_an_importer_would_find_them() {
    let collada_with_image =
        String::from_utf8(collada(&make_tetrahedron(1), r##"<node><instance_geometry url="#g"/></node>"##))
            .unwrap()
            .replace(
                "<asset>",
                "<library_images><image><init_from>skin%20a.png</init_from></image></library_images><asset>",
            );
    let cases = [
        ("a.obj", make_obj(1, "A.MTL"), "map_Kd -bm 1 Maps\\Skin.PNG", "maps/skin.png"),
        ("a.obj", make_obj(1, "renamed.mtl"), "map_Kd C:\\Users\\artist\\skin.png", "textures/skin.png"),
        ("a.dae", collada_with_image.into_bytes(), "", "skin a.png"),
    ];
    for (name, model, material, texture) in cases {
        let directory = TestDirectory::new();
        for (color, mtime) in [("red", OLD), ("tan", NEW)] {
            directory.write_at(&format!("{color}/{name}"), &model, mtime);
            directory.write(format!("{color}/a.mtl"), material);
            directory.write(format!("{color}/{texture}"), color);
        }
        directory.index();
        assert_eq!(directory.find_groups()[0].kind, Kind::SameShape, "{texture}");

        directory.write(format!("tan/{texture}"), "red");
        assert_eq!(directory.find_groups()[0].kind, Kind::Identical, "{texture}");
    }
}

#[test]
fn the_same_obj_with_other_textures_in_archives_is_not_identical() {
    let directory = TestDirectory::new();
    let obj = make_obj(1, "chair.mtl");
    for color in ["red", "tan"] {
        let members =
            [("c/chair.obj", &obj[..]), ("c/chair.mtl", b"map_Kd skin.png"), ("c/skin.png", color.as_bytes())];
        directory.write(format!("{color}.zip"), zip(&members));
    }
    directory.index();
    assert_matches!(&directory.find_groups()[..], [group] if group.kind == Kind::SameShape);
}

#[test]
fn a_model_moves_and_returns_with_its_companions() {
    let directory = TestDirectory::new();
    directory.write_chair("a", "red", OLD);
    directory.write_chair("b", "red", NEW);
    directory.index();

    assert_eq!(directory.set_aside(&[]), ["b/chair.mtl", "b/chair.obj", "b/skin.png"]);
    directory.json(&["undo"]);
    assert_eq!(fs::read_to_string(directory.models.join("b/skin.png")).unwrap(), "red");
}

#[test]
fn a_companion_that_another_model_uses_stays() {
    let absolute = |directory: &TestDirectory| directory.models.join("b/skin.png").display().to_string();
    let relative = |_: &TestDirectory| "../b/skin.png".to_owned();
    for (user, get_reference, is_indexed) in [
        ("tables", &relative as &dyn Fn(&TestDirectory) -> String, true),
        ("tables", &relative, false),
        ("excluded", &relative, true),
        ("tables", &absolute, true),
    ] {
        let directory = TestDirectory::new();
        directory.write_chair("a", "red", OLD);
        directory.write_chair("b", "red", NEW);
        directory.json(&["index", "models", "--exclude", "excluded"]);
        directory.write(format!("{user}/table.obj"), make_obj(2, "table.mtl"));
        directory.write(format!("{user}/table.mtl"), format!("map_Kd {}", get_reference(&directory)));
        if is_indexed {
            directory.index();
        }
        assert_eq!(directory.set_aside(&[]), ["b/chair.mtl", "b/chair.obj"], "{user} {is_indexed}");
    }
}

#[test]
fn a_companion_that_the_kept_copy_shares_stays() {
    let directory = TestDirectory::new();
    directory.write_chair("a", "red", OLD);
    directory.write_at("a/chair (1).obj", make_obj(1, "chair.mtl"), NEW);
    directory.index();
    assert_eq!(directory.set_aside(&[]), ["a/chair (1).obj"]);
}

fn make_gltf_pair() -> TestDirectory {
    let directory = TestDirectory::new();
    let (document, buffer) = make_gltf(1);
    for (name, mtime) in [("a", OLD), ("b", NEW)] {
        directory.write_at(&format!("{name}/scene.gltf"), &document, mtime);
        directory.write(format!("{name}/scene.bin"), &buffer);
    }
    directory.index();
    directory
}

#[test]
fn a_gltf_stays_when_the_kept_copy_has_lost_its_buffer() {
    let directory = make_gltf_pair();
    let earlier_selection = directory.list_preselected();
    fs::remove_file(directory.models.join("a/scene.bin")).unwrap();

    assert_eq!(directory.set_aside(&[]), NOTHING);
    assert_matches!(get_only_obstacle(plan_files(&directory, &earlier_selection)), Obstacle::UniqueCompanion(_));
    assert!(Mesh::read(directory.models.join("b/scene.gltf")).is_ok());
}

#[test]
fn a_converted_copy_stays_when_the_kept_gltf_has_lost_its_buffer() {
    let directory = make_gltf_pair();
    fs::remove_dir_all(directory.models.join("b")).unwrap();
    directory.write_at(
        "converted.obj",
        shapekin::mesh::Export::Obj
            .bytes(&make_tetrahedron(1).transformed(&shapekin::mesh::Transform::new_scaling(1000.0)).unwrap()),
        NEW,
    );
    directory.index();
    let selection = SetAside::of(&directory.find_groups(), |_| true);
    assert_eq!(plan_files(&directory, &selection).moves.len(), 1);

    fs::remove_file(directory.models.join("a/scene.bin")).unwrap();
    assert_matches!(get_only_obstacle(plan_files(&directory, &selection)), Obstacle::KeptChanged(_));
}

#[test]
fn kits_with_shared_subfolders_stay_whole() {
    for body in ["body.stl", "body/body.stl"] {
        let directory = TestDirectory::new();
        for (kit, seed, mtime) in [("car", 10, OLD), ("boat", 20, NEW)] {
            for (name, seed) in [(body, seed), ("knob/knob.stl", 1), ("feet/front.stl", 2), ("feet/rear.stl", 3)] {
                directory.write_at(&format!("{kit}/{name}"), make_stl(seed), mtime);
            }
        }
        directory.index();

        assert_eq!(directory.set_aside(&[]), NOTHING);
        for group in directory.json(&["duplicates"]) {
            assert_eq!(group["members"][1]["reason"], "it may be part of a kit: boat has other models");
        }
        assert_eq!(directory.set_aside(&["--all-identical", "--name", "KNOB"]), ["boat/knob/knob.stl"]);
    }
}

#[test]
fn a_project_whose_other_files_are_unique_stays_whole() {
    for unique_file in ["robot.urdf", "README.txt"] {
        let directory = TestDirectory::new();
        directory.write_at("downloads/arm.stl", make_stl(1), OLD);
        directory.write_at("robot/meshes/arm.stl", make_stl(1), NEW);
        directory.write(format!("robot/{unique_file}"), "meshes/arm.stl");
        directory.index();
        let expected = format!("it may be part of a project: the kept copy has no {unique_file}");
        assert_eq!(directory.json(&["duplicates"])[0]["members"][1]["reason"], expected);
        assert_eq!(directory.set_aside(&[]), NOTHING);
    }
}

#[test]
fn a_duplicated_kit_moves_whole_or_not_at_all() {
    let directory = TestDirectory::new();
    for (kit, mtime) in [("kit", OLD), ("kit (1)", NEW)] {
        directory.write_at(&format!("{kit}/files/a.stl"), make_stl(1), mtime);
        directory.write_at(&format!("{kit}/extras.zip"), zip(&[("b.stl", &make_stl(2))]), mtime);
        directory.write(format!("{kit}/README.txt"), "Print at 0.2 mm.");
    }
    directory.index();
    let selection = directory.list_preselected();
    assert_eq!(plan_files(&directory, &selection).moves.len(), 2);

    directory.write("kit/files/a.stl", make_stl(3));
    let plan = plan_files(&directory, &selection);
    assert!(plan.moves.is_empty());
    assert_matches!(plan.refusals[0].obstacle, Obstacle::IncompleteDirectory(_));
    assert_matches!(plan.refusals[1].obstacle, Obstacle::KeptChanged(_));
}

#[cfg(unix)]
#[test]
fn the_target_of_a_link_stays() {
    for (link, target) in [
        ("project/part.stl", "../master/part.stl"),
        ("project/no extension", "../master/part.stl"),
        ("excluded/part.stl", "../master/part.stl"),
        ("project/parts", "../master"),
    ] {
        let directory = TestDirectory::new();
        directory.write_at("downloads/part.stl", make_stl(1), OLD);
        directory.write_at("master/part.stl", make_stl(1), NEW);
        directory.write("project/other.stl", make_stl(2));
        directory.create_link(link, target);
        directory.json(&["index", "models", "--exclude", "excluded"]);

        assert_eq!(directory.set_aside(&["--all-identical"]), NOTHING, "{link}");
        assert_eq!(get_only_obstacle(plan_everything(&directory)), Obstacle::LinkTarget(directory.models.join(link)));
    }
}

#[cfg(unix)]
#[test]
fn a_file_behind_a_linked_directory_neither_moves_nor_replaces_a_regular_file() {
    for (inside_mtime, outside_mtime) in [(OLD, NEW), (NEW, OLD)] {
        let directory = TestDirectory::new();
        directory.write_at("own/part.stl", make_stl(1), inside_mtime);
        let outside = directory.write_at("../outside/part.stl", make_stl(1), outside_mtime);
        directory.create_link("linked", "../outside");
        directory.index();

        assert_eq!(directory.set_aside(&["--all-identical"]), NOTHING);
        assert_eq!(get_only_obstacle(plan_everything(&directory)), Obstacle::BehindLink);
        assert!(outside.exists());
    }
}

#[test]
fn a_part_that_an_assembly_refers_to_stays() {
    let directory = TestDirectory::new();
    let part = collada(&make_tetrahedron(1), r##"<node><instance_geometry url="#g"/></node>"##);
    directory.write_at("a.dae", &part, OLD);
    directory.write_at("b.dae", &part, NEW);
    directory
        .write("assembly.dae", collada(&make_tetrahedron(2), r##"<node><instance_geometry url="b.dae#g"/></node>"##));
    directory.index();

    assert_eq!(directory.set_aside(&[]), NOTHING);
    assert_matches!(get_only_obstacle(plan_everything(&directory)), Obstacle::UsedByModel(_));
}

#[test]
fn an_archive_with_unique_content_stays() {
    let part = make_stl(1);
    for unique_member in
        ["part/.git/objects/pack/history.pack", "part/.stversions/old.stl", "notes.txt", "part/design.blend"]
    {
        let members = [("part/part.stl", &part[..]), (unique_member, b"the only copy")];
        let mut seven_zip = sevenz_rust2::ArchiveWriter::new(Cursor::new(Vec::new())).unwrap();
        let mut rar = rars::Builder::new(rars::ArchiveVersion::Rar50);
        for (name, bytes) in members {
            seven_zip.push_archive_entry(sevenz_rust2::ArchiveEntry::new_file(name), Some(bytes)).unwrap();
            rar.add_bytes(name.into(), bytes.to_vec(), None, None).unwrap();
        }
        let archives = [
            ("zip", zip(&members)),
            ("7z", seven_zip.finish().unwrap().into_inner()),
            ("rar", rar.to_bytes().unwrap()),
        ];
        for (extension, bytes) in archives {
            let directory = TestDirectory::new();
            directory.write_at("part/part.stl", &part, OLD);
            directory.write(format!("backup.{extension}"), bytes);
            directory.index();

            assert!(directory.list_preselected().is_empty(), "{extension} {unique_member}");
            assert_eq!(get_only_obstacle(plan_everything(&directory)), Obstacle::UniqueMember(unique_member.into()));
        }
    }
}

#[test]
fn an_archive_with_two_members_of_one_name_stays() {
    let directory = TestDirectory::new();
    directory.write_at("part/a.stl", make_stl(1), OLD);
    let archive = zip(&[("b.stl", &make_stl(2)), ("a.stl", &make_stl(1))]);
    directory.write("part.zip", bstr::ByteSlice::replace(&archive[..], "b.stl", "a.stl"));
    directory.index();

    assert_eq!(directory.set_aside(&["--all-identical"]), NOTHING);
    assert_matches!(get_only_obstacle(plan_everything(&directory)), Obstacle::Unverifiable(_));
}

#[test]
fn an_extracted_archive_is_one_group_and_moves() {
    let directory = TestDirectory::new();
    let files =
        [("kit/files/a.stl", &make_stl(1)[..]), ("kit/files/b.stl", &make_stl(2)), ("kit/notes.txt", b"print slowly")];
    directory
        .write("kit.zip", zip(&[&files[..], &[("__MACOSX/kit/._notes.txt", b"x"), ("kit/.DS_Store", b"x")]].concat()));
    for (name, bytes) in files {
        directory.write(name.replace("kit/", "renamed/"), bytes);
    }
    directory.index();

    assert_matches!(&directory.find_groups()[..], [group] if list_names(group) == ["files", "kit.zip"]);
    assert_eq!(plan_everything(&directory).moves[0].kept.path, directory.models.join("renamed"));
    assert_eq!(directory.set_aside(&[]), ["kit.zip"]);
}

#[test]
fn of_two_identical_archives_the_newer_moves() {
    let directory = TestDirectory::new();
    let archive = zip(&[("part.stl", &make_stl(1)), ("README.txt", b"Print at 0.2 mm.")]);
    directory.write_at("kit/part.stl", make_stl(1), OLD);
    directory.write_at("kit.zip", &archive, NEW);
    directory.write_at("kit (1).zip", &archive, NEW);
    directory.index();
    assert_eq!(directory.set_aside(&[]), ["kit (1).zip"]);

    directory.json(&["undo"]);
    directory.write("kit/README.txt", "Print at 0.2 mm.");
    assert_eq!(directory.set_aside(&[]), ["kit (1).zip", "kit.zip"]);
}

#[test]
fn a_refusal_is_shown_before_the_confirmation() {
    let directory = TestDirectory::with_identical_pair();
    directory.write_at("kit/part.stl", make_stl(3), OLD);
    directory.write("kit/notes.txt", "0.1 mm");
    directory.write("kit.zip", zip(&[("part.stl", &make_stl(3)), ("notes.txt", b"0.2 mm")]));
    directory.index();

    let output = directory.run_with_input(&["duplicates", "--set-aside"], "no\n");
    let messages = text(&output.stderr);
    let refusal_offset = messages.find("kit.zip: stays, because it holds notes.txt").expect(&messages);
    assert!(refusal_offset < messages.find("Move 1 file above").expect(&messages));
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(directory.list_set_aside(), NOTHING);
}

#[test]
fn the_last_copy_and_a_changed_file_are_refused() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    let (kept, copy) = (directory.models.join("sub/a.stl"), directory.models.join("sub/a copy.stl"));
    let selection = directory.list_preselected();

    let opposite_rule = Rule { prefer: Some(copy.clone()), ..Rule::default() };
    let opposite =
        SetAside::of(&duplicates::find(&directory.library(), &opposite_rule, &Job::default()).unwrap(), |_| true);
    let refusals = plan_files(&directory, &[selection.clone(), opposite].concat()).refusals;
    assert_eq!(
        refusals.into_iter().map(|refusal| refusal.obstacle).collect::<Vec<_>>(),
        [Obstacle::LastCopy, Obstacle::LastCopy]
    );

    fs::remove_file(&kept).unwrap();
    assert_eq!(get_only_obstacle(plan_files(&directory, &selection)), Obstacle::KeptChanged(kept));
    directory.write_at("sub/a copy.stl", make_stl(9), NEW);
    assert_eq!(get_only_obstacle(plan_files(&directory, &selection)), Obstacle::Changed);
}

#[cfg(unix)]
#[test]
fn a_change_after_the_plan_is_noticed_before_the_move() {
    let changes: [fn(&TestDirectory); 3] = [
        |directory| drop(directory.write("a/skin.png", "tan")),
        |directory| drop(directory.write_at("a/chair.obj", make_obj(2, "chair.mtl"), OLD)),
        |directory| directory.create_link("favourite.obj", "b/chair.obj"),
    ];
    for change in changes {
        let directory = TestDirectory::new();
        directory.write_chair("a", "red", OLD);
        directory.write_chair("b", "red", NEW);
        directory.index();
        let plan = plan_files(&directory, &directory.list_preselected());
        assert_eq!(plan.moves.len(), 1);

        change(&directory);
        let outcome = duplicates::execute_plan(&directory.library(), &plan, &Job::default()).unwrap();
        assert_eq!((outcome.moved.len(), outcome.refused.len()), (0, 1));
        assert!(!directory.models.join(SET_ASIDE_DIRECTORY).exists());
    }
}

#[test]
fn a_file_in_the_set_aside_directory_is_not_overwritten() {
    let directory = TestDirectory::with_identical_pair();
    let earlier = directory.write(format!("{SET_ASIDE_DIRECTORY}/sub/a copy.stl"), "earlier");
    directory.index();

    assert_eq!(directory.set_aside(&[]), ["sub/a copy (2).stl", "sub/a copy.stl"]);
    assert_eq!(fs::read_to_string(earlier).unwrap(), "earlier");
}

#[test]
fn the_user_chooses_the_file_to_keep() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    assert_eq!(directory.set_aside(&["--keep-file", "models/sub/a copy.stl"]), ["sub/a.stl"]);
}

#[test]
fn a_preferred_directory_stays_although_another_contains_its_models() {
    let directory = TestDirectory::new();
    for (name, seed) in [("a/1.stl", 1), ("a/2.stl", 2), ("b/1.stl", 1), ("b/2.stl", 2), ("b/3.stl", 3)] {
        directory.write(name, make_stl(seed));
    }
    directory.index();
    assert_eq!(directory.set_aside(&["--prefer", "models/a"]), NOTHING);
    assert_eq!(directory.set_aside(&["--keep-file", "models/a/1.stl"]), NOTHING);
    assert_eq!(directory.set_aside(&[]), ["a/1.stl", "a/2.stl"]);
}

#[test]
fn another_reader_of_the_catalogue_does_not_block_the_move() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    let reader = directory.open_catalogue();
    reader.execute_batch("BEGIN; SELECT count(*) FROM models").unwrap();
    // The read transaction lasts until the move has returned, so waiting for it would time out.
    assert_eq!(directory.set_aside(&[]), ["sub/a copy.stl"]);
    assert!(!reader.is_autocommit());
}

#[test]
fn a_misspelt_preferred_directory_moves_nothing() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    let output = directory.run_with_input(&["duplicates", "--prefer", "models/sbu", "--set-aside"], "yes\n");
    assert_eq!(output.status.code(), Some(1));
    assert!(directory.list_set_aside().is_empty());

    fs::rename(&directory.models, directory.path.join("unplugged")).unwrap();
    directory.run(&["index"]);
    assert_eq!(directory.json(&["duplicates", "--prefer", "models/sub"]).len(), 1);
}
