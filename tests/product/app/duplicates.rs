//! The Duplicates tab.

use egui_kittest::kittest::{NodeT, Queryable};
use shapekin::mesh::{Export, Transform};

use super::driver::{Window, open, settle, wait};
use super::{click, labels};
use crate::fixtures::{NEW, OLD, make_stl, make_tetrahedron};
use crate::support::{TestDirectory, make_asymmetric_mesh, moved, plate};
use crate::writers::{mesh_xml, three_mf};

fn open_duplicates(directory: &TestDirectory) -> Window {
    directory.index();
    let mut window = open(&directory.path.join("library"), false);
    click(&mut window, "Duplicates");
    window
}

fn click_containing(window: &mut Window, text: &str) {
    window.get_by_label_contains(text).click();
    settle(window);
}

fn set_aside_selection(window: &mut Window, button_text: &str) {
    click_containing(window, button_text);
    click(window, "Move 1 file");
}

#[test]
fn a_copy_is_set_aside_after_confirmation_and_put_back() {
    let directory = TestDirectory::with_identical_pair();
    let mut window = open_duplicates(&directory);
    assert_eq!(labels(&window, "1 group, 284 B to spare").len(), 1);
    assert_eq!(labels(&window, "2020-09-1").len(), 1);

    click_containing(&mut window, "Set aside 1 file,");
    assert!(directory.list_set_aside().is_empty());
    click(&mut window, "Move 1 file");
    assert_eq!(directory.list_set_aside(), ["sub/a copy.stl"]);
    click(&mut window, "Put back 1 file");
    assert!(directory.models.join("sub/a copy.stl").exists());
}

#[test]
fn changing_the_keep_rule_invalidates_the_selection_at_once() {
    let directory = TestDirectory::with_identical_pair();
    let mut window = open_duplicates(&directory);
    // A file that must be verified makes the next search write, which this lock blocks.
    let writer = directory.open_catalogue();
    writer.execute_batch("UPDATE files SET changed = 0; BEGIN IMMEDIATE").unwrap();
    window.get_by_label("most detailed").click();
    window.run_steps(4);
    assert!(labels(&window, "Set aside 1 file,").is_empty());
    assert!(window.get_by_label("Set aside…").accesskit_node().is_disabled());

    drop(writer);
    settle(&mut window);
    assert_eq!(labels(&window, "Set aside 1 file,").len(), 1);
}

#[test]
fn the_user_chooses_the_file_to_keep() {
    let directory = TestDirectory::with_identical_pair();
    let mut window = open_duplicates(&directory);
    click(&mut window, "Keep a copy.stl");
    set_aside_selection(&mut window, "Set aside 1 file,");
    assert_eq!(directory.list_set_aside(), ["sub/a.stl"]);
}

#[test]
fn all_identical_files_are_selected_and_hidden_groups_do_not_move() {
    let directory = TestDirectory::with_identical_pair();
    directory.write_at("kit/knob.stl", make_stl(2), NEW);
    directory.write_at("kit/body.stl", make_stl(3), NEW);
    let mut window = open_duplicates(&directory);
    assert_eq!(labels(&window, "Not suggested, because it may be part of a kit").len(), 1);
    click(&mut window, "All identical");
    assert_eq!(labels(&window, "Set aside 2 files,").len(), 1);

    click(&mut window, "Filter groups by name");
    window.get_by_label("Filter groups by name").type_text("knob");
    settle(&mut window);
    set_aside_selection(&mut window, "Set aside 1 file,");
    assert_eq!(directory.list_set_aside(), ["kit/knob.stl"]);
}

#[test]
fn a_refusal_is_shown_in_the_confirmation() {
    let directory = TestDirectory::new();
    directory.write_at("kit/part.stl", make_stl(1), OLD);
    directory.write("kit/notes.txt", "0.1 mm");
    directory.write("kit.zip", crate::writers::zip(&[("part.stl", &make_stl(1)), ("notes.txt", b"0.2 mm")]));
    let mut window = open_duplicates(&directory);
    click_containing(&mut window, "Set aside 1 file,");
    assert_eq!(labels(&window, "Stays, because it holds notes.txt").len(), 1);
    assert!(labels(&window, "Move 1 file").is_empty());
}

#[test]
fn a_near_copy_is_compared_marked_as_no_duplicate_and_unmarked() {
    let directory = TestDirectory::new();
    directory.write_at("old.stl", Export::Stl.bytes(&plate(60.0, [25.0, 15.0], 3.0)), OLD);
    directory.write_at("new.stl", Export::Stl.bytes(&plate(60.0, [25.0, 15.0], 3.2)), NEW);
    let mut window = open_duplicates(&directory);
    click(&mut window, "Duplicate: new.stl");
    assert_eq!(labels(&window, "Figure: Surface beyond the tolerance").len(), 1);

    click(&mut window, "Duplicates");
    click(&mut window, "Not duplicates");
    assert!(labels(&window, "Duplicate: ").is_empty());
    assert_eq!(labels(&window, "Marked the group of old.stl as not duplicates").len(), 1);
    click(&mut window, "History");
    click(&mut window, "Marked as not duplicates…");
    assert_eq!(labels(&window, "new.stl, old.stl").len(), 1);
    click(&mut window, "Undo");
    click(&mut window, "Close");
    assert_eq!(labels(&window, "Duplicate: ").len(), 2);
}

#[test]
fn variants_cannot_be_selected_and_assembly_parts_are_hidden() {
    let directory = TestDirectory::new();
    directory.save("left.stl", &make_asymmetric_mesh());
    directory.save("right.stl", &moved(&make_asymmetric_mesh(), &mut fastrand::Rng::with_seed(1), -1.0));
    for seed in [2, 3] {
        let to_object = |(id, seed)| format!(r#"<object id="{id}">{}</object>"#, mesh_xml(&make_tetrahedron(seed)));
        let objects = [(1, 1), (2, seed)].map(to_object).concat();
        directory.write(format!("{seed}.3mf"), three_mf(&objects, r#"<item objectid="1"/><item objectid="2"/>"#, &[]));
    }
    let mut window = open_duplicates(&directory);
    assert_eq!(labels(&window, "1 group, 0 B to spare").len(), 1);
    assert!(labels(&window, "Select right.stl").is_empty());

    click(&mut window, "Assembly parts (1)");
    assert_eq!(labels(&window, "Duplicate: ").len(), 4);
    click(&mut window, "Variants (1)");
    assert_eq!(labels(&window, "Duplicate: "), ["Duplicate: left.stl", "Duplicate: right.stl"]);
}

#[test]
fn a_cleared_selection_stays_empty_when_the_kept_file_changes() {
    let directory = TestDirectory::with_identical_pair();
    let mut window = open_duplicates(&directory);
    click(&mut window, "None");
    click(&mut window, "most detailed");
    assert!(labels(&window, "Set aside 1 file,").is_empty());
    click(&mut window, "Keep a copy.stl");
    assert!(labels(&window, "Set aside 1 file,").is_empty());
    click(&mut window, "Suggested");
    assert_eq!(labels(&window, "Set aside 1 file,").len(), 1);
}

#[test]
fn a_file_that_is_selected_in_another_group_is_not_said_to_stay() {
    let directory = TestDirectory::new();
    directory.write_chair("blue", "blue", OLD - 1);
    directory.write_chair("red", "red", OLD);
    directory.write_chair("red copy", "red", NEW);
    let mut window = open_duplicates(&directory);
    assert_eq!(labels(&window, "Selected in another group").len(), 1);
    assert_eq!(labels(&window, "Stays, because").len(), 1);
    click(&mut window, "None");
    assert_eq!(labels(&window, "Stays, because").len(), 2);
}

#[test]
fn long_names_keep_their_ends_and_the_history_lists_each_file() {
    let directory = TestDirectory::new();
    let stem = "a_very_long_name_".repeat(13);
    directory.write_at(&format!("{stem}.stl"), make_stl(1), OLD);
    directory.write_at(&format!("{stem} - Copy.stl"), make_stl(1), NEW);
    let mut window = open_duplicates(&directory);
    let count_elided = |window: &Window| labels(window, " - Copy.stl").iter().filter(|text| text.contains('…')).count();
    let count_in_list = count_elided(&window);
    click_containing(&mut window, "Set aside 1 file,");
    assert_eq!(count_elided(&window), count_in_list + 1);

    click(&mut window, "Move 1 file");
    click(&mut window, "History");
    click(&mut window, "Files that are set aside…");
    assert_eq!(labels(&window, "1 file, set aside 20").len(), 1);
    assert_eq!(count_elided(&window), 1);
}

#[test]
fn a_subdirectory_unit_from_another_process_is_shown_and_reset_on_apply() {
    let directory = TestDirectory::new();
    directory.save("mm.stl", &make_asymmetric_mesh());
    directory.save("inch/in.stl", &make_asymmetric_mesh().transformed(&Transform::new_scaling(1.0 / 25.4)).unwrap());
    let mut window = open_duplicates(&directory);
    assert_eq!(labels(&window, "Variants (1)").len(), 1);
    directory.json(&["index", "models/inch", "--unit", "in"]);
    wait(&mut window, |window| labels(window, "saved in another unit").len() == 1);

    for (button, expected_count) in [("Cancel", 1), ("Apply", 0)] {
        click(&mut window, "Settings");
        click(&mut window, "Reset");
        click(&mut window, button);
        assert_eq!(directory.library().folders().unwrap()[0].subdirectories.len(), expected_count);
    }
}
