//! Groups of duplicates and variants, and what is stated about them.

use std::assert_matches;
use std::fs;

use fastrand::Rng;
use serde_json::Value;
use shapekin::duplicates::{self, Category, Group, Keep, Kind, Obstacle, Rule, SetAside, Variant};
use shapekin::mesh::{Export, Transform};
use shapekin::samples::Family;
use shapekin::samples::solids::{block, circle, extrusion, union};
use shapekin::{Job, Mesh};

use crate::fixtures::{NEW, OLD, list_names, make_stl};
use crate::support::{TestDirectory, make_asymmetric_mesh, moved, plate, subdivided, text};
use crate::writers::{mesh_xml, three_mf, zip};

fn index_and_find(directory: &TestDirectory) -> Vec<Group> {
    directory.index();
    directory.find_groups()
}

fn find_group(groups: &[Group], category: Category) -> &Group {
    groups.iter().find(|group| group.get_category() == category).unwrap()
}

/// Two identical files, a rotated copy, a mirrored copy in inches, and a remeshed copy.
fn make_nested_groups() -> TestDirectory {
    let directory = TestDirectory::with(&[Family::Mug], 1);
    let mut rng = Rng::with_seed(1);
    let mesh = make_asymmetric_mesh();
    directory.write_at("a.stl", Export::Stl.bytes(&mesh), OLD);
    directory.write_at("a2.stl", Export::Stl.bytes(&mesh), NEW);
    directory.save("b.ply", &moved(&mesh, &mut rng, -25.4));
    directory.save("c.obj", &subdivided(&mesh, |point| point + nalgebra::Vector3::x() * 0.2 * (point.y / 4.0).sin()));
    directory.save("d.stl", &moved(&mesh, &mut rng, 1.0));
    directory
}

#[test]
fn groups_nest_and_state_how_members_differ() {
    let directory = make_nested_groups();
    let groups = index_and_find(&directory);
    assert_eq!(groups.len(), 4);
    assert_eq!(list_names(find_group(&groups, Category::Identical)), ["a.stl", "a2.stl"]);
    assert_eq!(list_names(find_group(&groups, Category::SameShape)), ["a.stl", "a2.stl", "d.stl"]);
    assert_eq!(list_names(find_group(&groups, Category::Near)), ["a.stl", "a2.stl", "c.obj", "d.stl"]);
    assert_eq!(list_names(find_group(&groups, Category::Variant)), ["a.stl", "a2.stl", "b.ply", "d.stl"]);

    let lines = directory.json(&["duplicates"]);
    let describe = |category, name: &str| {
        let members = lines[groups.iter().position(|group| group.get_category() == category).unwrap()]["members"]
            .as_array()
            .unwrap();
        let member = members.iter().find(|member| member["path"].as_str().unwrap().ends_with(name)).unwrap();
        member["differs"].as_str().unwrap()
    };
    assert_eq!(describe(Category::Near, "a2.stl"), "the same bytes");
    assert_eq!(describe(Category::Near, "d.stl"), "moved or rotated");
    assert_eq!(describe(Category::Variant, "b.ply"), "mirrored, 25.4× larger, saved as PLY");
    assert!(describe(Category::Near, "c.obj").starts_with("4.0× the triangles, differs by up to 0."));
    assert_matches!(&directory.list_preselected()[..], [file] if file.path.ends_with("a2.stl"));
}

#[test]
fn the_keep_rule_chooses_the_kept_member() {
    let directory = make_nested_groups();
    directory.index();
    let groups =
        duplicates::find(&directory.library(), &Rule { keep: Keep::Detailed, prefer: None }, &Job::default()).unwrap();
    assert_eq!(find_group(&groups, Category::Near).members[0].model.source.name(), "c.obj");
}

#[test]
fn partial_results_precede_the_comparisons_and_a_second_run_compares_nothing() {
    let directory = make_nested_groups();
    directory.index();
    let mut partial_results = Vec::new();
    let mut on_partial = |findings: duplicates::Findings| partial_results.push(findings.groups);
    let findings =
        duplicates::find_with(&directory.library(), &Rule::default(), &[], &Job::default(), Some(&mut on_partial))
            .unwrap();
    assert_eq!(partial_results[0], [find_group(&findings.groups, Category::Identical).clone()]);

    let job = Job::default();
    assert_eq!(duplicates::find(&directory.library(), &Rule::default(), &job).unwrap(), findings.groups);
    assert_eq!(job.progress().total, 0);
}

#[test]
fn the_command_filters_by_kind_and_name() {
    let directory = make_nested_groups();
    directory.index();
    let count_groups = |options: &[&str]| directory.json(&[&["duplicates"], options].concat()).len();
    assert_eq!(count_groups(&["--kind", "identical,variant"]), 2);
    assert_eq!(count_groups(&["--name", "C.OBJ"]), 1);
    assert_eq!(count_groups(&["--name", directory.path.file_name().unwrap().to_str().unwrap()]), 0);
    assert_eq!(count_groups(&["--name", "c.obj", "--kind", "identical"]), 0);

    let member = &directory.json(&["duplicates", "--kind", "identical"])[0]["members"][1];
    assert_eq!(member["modified"], "2020-09-13T12:26:40Z");
    assert_eq!(member["bytes"], directory.models.join("a2.stl").metadata().unwrap().len());
}

#[test]
fn variants_are_apart_from_duplicates_and_waste_nothing() {
    for (scale, expected) in [(-1.0, "mirrored"), (1.01, "scaled"), (-2.0, "mirrored-and-scaled")] {
        let directory = TestDirectory::new();
        let mut rng = Rng::with_seed(1);
        directory.write_at("left.stl", Export::Stl.bytes(&make_asymmetric_mesh()), OLD);
        let variant = moved(&make_asymmetric_mesh(), &mut rng, scale);
        directory.write_at("right.stl", Export::Stl.bytes(&variant), NEW);
        let redundant = directory.save("right again.stl", &moved(&variant, &mut rng, 1.0));
        directory.index();

        let [duplicates, variants] = <[Value; 2]>::try_from(directory.json(&["duplicates"])).unwrap();
        assert_eq!(duplicates["variant"], Value::Null);
        assert_eq!(duplicates["paths"].as_array().unwrap().len(), 2);
        assert_eq!(duplicates["wasted"], redundant.metadata().unwrap().len());
        assert_eq!(variants["kind"], "same-shape");
        assert_eq!(variants["variant"], expected);
        assert_eq!(variants["members"][1]["variant"], expected);
        assert_eq!(variants["wasted"], 0);

        let selection = SetAside::of(&directory.find_groups(), |member| member.model.source.name() == "right.stl");
        let plan = duplicates::plan_set_aside(&directory.library(), &selection, &Job::default()).unwrap();
        assert_eq!(plan.refusals[0].obstacle, Obstacle::Variant);
    }
}

#[test]
fn a_mirrored_symmetric_part_and_a_part_in_another_unit_are_duplicates() {
    let directory = TestDirectory::new();
    let symmetric = plate(60.0, [25.0, 15.0], 3.0);
    directory.save("plate.stl", &symmetric);
    directory.save("mirrored.stl", &moved(&symmetric, &mut Rng::with_seed(1), -1.0));
    directory.save("inch/plate.stl", &symmetric.transformed(&Transform::new_scaling(1.0 / 25.4)).unwrap());
    directory.index();
    assert_eq!(find_group(&directory.find_groups(), Category::Variant).get_variant(), Some(Variant::Scaled));

    directory.json(&["index", "models/inch", "--unit", "in"]);
    assert_matches!(&directory.find_groups()[..], [group] if group.members.len() == 3 && group.get_variant().is_none());
}

/// The stated difference in millimetres between the two files of a near group.
fn get_stated_difference(original: &Mesh, revision: &Mesh) -> f64 {
    let directory = TestDirectory::new();
    directory.write_at("original.stl", Export::Stl.bytes(original), OLD);
    directory.write_at("revision.stl", Export::Stl.bytes(revision), NEW);
    directory.index();
    let group = directory.json(&["duplicates"]).remove(0);
    assert_eq!(group["kind"], "near");
    let differs = group["members"][1]["differs"].as_str().unwrap();
    differs.split_once("differs by up to ").unwrap().1.trim_end_matches(" mm").parse().unwrap()
}

#[test]
fn the_stated_difference_counts_a_sealed_cavity() {
    let outline = vec![[0.0, 0.0], [60.0, 0.0], [60.0, 40.0], [15.0, 40.0], [0.0, 28.0]];
    let solid = union(&[extrusion(&[outline], 20.0), block([0.0, 0.0, 20.0], [10.0, 10.0, 35.0])]);
    let cavity = extrusion(&[circle([30.0, 20.0], 3.0, 24)], 3.0);
    let cavity = cavity.transformed(&Transform::new_translation(&[0.0, 0.0, 8.0].into())).unwrap();
    assert_eq!(get_stated_difference(&solid, &union(&[solid.clone(), cavity])), 10.0);
}

#[test]
fn the_stated_difference_counts_a_loose_screw_in_either_file() {
    let bracket = union(&[
        block([0.0; 3], [60.0, 40.0, 5.0]),
        block([0.0; 3], [5.0, 40.0, 30.0]),
        block([30.0, 4.0, 0.0], [50.0, 12.0, 12.0]),
    ]);
    let with_screw = union(&[bracket.clone(), block([88.0, 19.0, 0.0], [91.0, 22.0, 5.0])]);
    assert_eq!(get_stated_difference(&bracket, &with_screw), 31.0);
    assert_eq!(get_stated_difference(&with_screw, &bracket), 31.0);
}

#[test]
fn the_stated_difference_counts_a_shallow_mark() {
    let part = union(&[block([0.0; 3], [200.0, 150.0, 10.0]), block([0.0; 3], [10.0, 30.0, 30.0])]);
    let marked = union(&[part.clone(), block([100.0, 70.0, 9.95], [100.5, 73.0, 10.0])]);
    assert_eq!(get_stated_difference(&part, &marked), 0.05);
}

#[test]
fn a_file_edited_since_indexing_is_left_out() {
    for mtime in [NEW, NEW + 1] {
        let directory = TestDirectory::with_identical_pair();
        assert_eq!(index_and_find(&directory).len(), 1);
        directory.write_at("sub/a copy.stl", make_stl(9), mtime);

        let output = directory.run(&["duplicates"]);
        assert_eq!(text(&output.stdout), "");
        assert!(text(&output.stderr).contains("Left out 1 file"));
    }
}

#[test]
fn a_directory_or_archive_with_an_unread_model_is_not_contained() {
    let point_cloud = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 0 0\n";
    for (name, is_contained) in
        [("scan.ply", false), ("design.blend", false), ("excluded.stl", false), ("notes.txt", true)]
    {
        let directory = TestDirectory::new();
        let models = [("1.stl", &make_stl(1)[..]), ("2.stl", &make_stl(2))];
        for (model_name, bytes) in models {
            directory.write_at(&format!("a/{model_name}"), bytes, OLD);
            directory.write_at(&format!("b/{model_name}"), bytes, NEW);
        }
        directory.write(format!("b/{name}"), point_cloud);
        // Only files of a supported format are compared by hash.
        let other_content = point_cloud.replace("0 0 0", if name == "design.blend" { "1" } else { "1 1 1" });
        directory.write("c.zip", zip(&[&models[..], &[(name, other_content.as_bytes())]].concat()));
        directory.json(&["index", "models", "--exclude", "excluded.stl"]);

        let inner_paths: Vec<_> =
            directory.find_groups().into_iter().filter_map(|group| Some(group.containment?.inner)).collect();
        assert_eq!(inner_paths.contains(&directory.models.join("b")), is_contained, "{name}");
        assert_eq!(inner_paths.contains(&directory.models.join("c.zip")), is_contained, "{name}");
    }
}

#[test]
fn two_paths_to_one_file_are_not_duplicates() {
    let directory = TestDirectory::new();
    fs::hard_link(directory.write("a.stl", make_stl(1)), directory.models.join("b.stl")).unwrap();
    assert_eq!(index_and_find(&directory), []);
}

#[test]
fn identical_projects_waste_their_size_and_shared_parts_do_not() {
    let directory = TestDirectory::new();
    let make_project = |seed| {
        let meshes = [make_asymmetric_mesh(), crate::fixtures::make_tetrahedron(seed)];
        let objects: String =
            (1..).zip(meshes).map(|(id, mesh)| format!(r#"<object id="{id}">{}</object>"#, mesh_xml(&mesh))).collect();
        three_mf(&objects, r#"<item objectid="1"/><item objectid="2"/>"#, &[])
    };
    directory.write_at("a.3mf", make_project(1), OLD);
    let copy = directory.write_at("a copy.3mf", make_project(1), NEW);
    directory.write_at("b.3mf", make_project(2), NEW);

    let groups = index_and_find(&directory);
    assert_eq!(groups.len(), 2);
    assert_eq!(groups[0].wasted(), copy.metadata().unwrap().len());
    assert!(!groups[0].has_only_assembly_parts());
    assert!(groups[1].has_only_assembly_parts());
    assert_eq!(directory.set_aside(&[]), ["a copy.3mf"]);
}

#[test]
fn none_of_300_near_misses_is_the_same_shape() {
    let (home, mut rng) = (TestDirectory::new(), Rng::with_seed(2));
    let gear = |teeth: usize, radius: f64| {
        let rim = circle([0.0; 2], radius, 4 * teeth)
            .into_iter()
            .enumerate()
            .map(|(i, point)| point.map(|x| x * if i % 4 < 2 { 1.0 } else { 0.93 }));
        extrusion(&[rim.collect(), circle([0.0; 2], 3.0, 16)], 5.0)
    };
    for number in 0..75_u8 {
        let (length, bore, teeth) = (
            58.0 + 1.3 * f64::from(number),
            [22.0 + 6.0 * rng.f64(), 12.0 + 9.0 * rng.f64()],
            20 + usize::from(number) % 25,
        );
        let (plain, stretch) = (plate(length, bore, 3.0), Transform::new_nonuniform_scaling(&[1.0, 1.015, 1.0].into()));
        let meshes: [Mesh; 6] = [
            plate(length, bore, 3.2),
            plain.transformed(&stretch).unwrap(),
            union(&[plain.clone(), block([35.0, 25.0, 4.9], [36.5, 26.5, 5.3])]),
            plain,
            gear(teeth, length / 3.0),
            gear(teeth + 1, length / 3.0),
        ];
        (0..)
            .zip(&meshes)
            .for_each(|(kind, mesh)| drop(home.save(&format!("{number}-{kind}.stl"), &moved(mesh, &mut rng, 1.0))));
        home.save(&format!("{number}-3 again.stl"), &moved(&meshes[3], &mut rng, 1.0));
    }
    let same: Vec<Vec<String>> =
        index_and_find(&home).iter().filter(|group| group.kind <= Kind::SameShape).map(list_names).collect();
    assert!(
        same.len() == 75 && same.iter().all(|names| names.len() == 2 && names[0].replace(" again", "") == names[1]),
        "{same:?}"
    );
}

#[test]
fn a_file_that_must_stay_is_not_reclaimable() {
    let directory = TestDirectory::new();
    for name in ["sub/a.stl", "sub/a copy.stl"] {
        directory.write(name, make_stl(2));
    }
    directory.write_chair("red", "red", OLD);
    directory.write_chair("tan", "tan", NEW);
    let groups = index_and_find(&directory);
    assert_eq!(groups.len(), 2);
    assert_eq!(duplicates::sum_reclaimable_bytes(&groups), make_stl(2).len() as u64);
}
