//! The user's decisions that models are not duplicates.

use std::fs;

use fastrand::Rng;
use shapekin::duplicates::{self, Category};
use shapekin::mesh::Export;

use crate::fixtures::{NEW, OLD, list_names, make_stl};
use crate::support::{TestDirectory, make_asymmetric_mesh, moved, plate};

/// `old.stl` with its rotated copy, and their revision `new.stl`.
fn make_revisions() -> TestDirectory {
    let directory = TestDirectory::new();
    let old = plate(60.0, [25.0, 15.0], 3.0);
    directory.write_at("old.stl", Export::Stl.bytes(&old), OLD);
    directory.write_at("new.stl", Export::Stl.bytes(&plate(60.0, [25.0, 15.0], 3.2)), NEW);
    directory.save("rotated.stl", &moved(&old, &mut Rng::with_seed(1), 1.0));
    directory.index();
    directory
}

fn list_categories(directory: &TestDirectory) -> Vec<Category> {
    directory.find_groups().iter().map(|group| group.get_category()).collect()
}

fn mark_group(directory: &TestDirectory, category: Category) {
    let group = directory.find_groups().into_iter().find(|group| group.get_category() == category).unwrap();
    duplicates::mark_different(&directory.library(), &group).unwrap();
}

#[test]
fn a_decision_hides_its_group_only_and_is_listed_and_undone() {
    let directory = make_revisions();
    mark_group(&directory, Category::Near);
    assert_eq!(list_categories(&directory), [Category::SameShape]);

    let decisions = directory.json(&["not-duplicates"]);
    assert_eq!(decisions.len(), 1);
    assert_eq!(decisions[0]["members"].as_array().unwrap().len(), 3);
    directory.json(&["not-duplicates", "--undo", &decisions[0]["id"].to_string()]);
    assert_eq!(list_categories(&directory), [Category::Near, Category::SameShape]);
    assert!(directory.json(&["not-duplicates"]).is_empty());
    assert_eq!(directory.run(&["not-duplicates", "--undo", &decisions[0]["id"].to_string()]).status.code(), Some(1));
}

#[test]
fn a_decision_outlives_recomputed_verdicts_and_dropped_shapes() {
    let directory = make_revisions();
    mark_group(&directory, Category::Near);
    directory.execute_sql("DELETE FROM verdicts; DELETE FROM proposed");
    assert_eq!(list_categories(&directory), [Category::SameShape]);

    directory.json(&["forget", "models"]);
    assert_eq!(directory.json(&["not-duplicates"])[0]["missing_shapes"], 3);
    fs::rename(directory.models.join("new.stl"), directory.models.join("renamed.stl")).unwrap();
    directory.index();
    assert_eq!(list_categories(&directory), [Category::SameShape]);
}

#[test]
fn two_files_that_are_told_apart_by_command_share_no_group() {
    let directory = make_revisions();
    directory.json(&["not-duplicates", "models/rotated.stl", "models/new.stl"]);
    assert_eq!(directory.find_groups().iter().map(list_names).collect::<Vec<_>>(), [["old.stl", "rotated.stl"]]);
    assert_eq!(directory.run(&["not-duplicates", "models/old.stl", "models/missing.stl"]).status.code(), Some(1));
}

#[test]
fn files_of_one_shape_and_variants_can_be_marked() {
    let directory = TestDirectory::new();
    directory.write_chair("red", "red", OLD);
    directory.write_chair("tan", "tan", NEW);
    directory.save("left.stl", &make_asymmetric_mesh());
    directory.save("right.stl", &moved(&make_asymmetric_mesh(), &mut Rng::with_seed(1), -1.0));
    directory.index();

    mark_group(&directory, Category::SameShape);
    assert_eq!(list_categories(&directory), [Category::Variant]);
    mark_group(&directory, Category::Variant);
    assert_eq!(list_categories(&directory), []);
}

#[test]
fn identical_files_cannot_be_marked_unless_their_companions_differ() {
    let directory = TestDirectory::new();
    for name in ["sub/a.stl", "sub/a copy.stl"] {
        directory.write(name, make_stl(2));
    }
    directory.write_chair("red", "red", OLD);
    directory.write_chair("tan", "tan", NEW);
    directory.index();
    for second_path in ["models/sub/a copy.stl", "models/sub/a.stl"] {
        assert_eq!(directory.run(&["not-duplicates", "models/sub/a.stl", second_path]).status.code(), Some(1));
    }
    directory.json(&["not-duplicates", "models/red/chair.obj", "models/tan/chair.obj"]);
    assert_eq!(directory.json(&["not-duplicates"]).len(), 1);
    assert_eq!(list_categories(&directory), [Category::Identical]);
}
