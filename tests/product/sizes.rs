//! The size that is shown and filtered by, and the measure of `--same-size`.

use fastrand::Rng;
use shapekin::Mesh;
use shapekin::mesh::Transform;
use shapekin::samples::solids::{block, extrusion, tube};

use crate::support::{TestDirectory, moved, subdivided};

/// 60 × 31 × 48, with a slanted side along which a box is slightly tighter.
fn make_boat() -> Mesh {
    extrusion(&[vec![[0.0, 0.0], [30.0, 0.0], [60.0, 30.0], [30.0, 48.0], [0.0, 25.0]]], 31.0)
}

#[track_caller]
fn assert_dimensions(mesh: &Mesh, expected: [f64; 3]) {
    let actual = mesh.dimensions();
    assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01), "{actual:?} is not {expected:?}");
}

#[test]
fn the_size_is_the_extents_in_the_file_unless_the_model_is_saved_at_an_angle() {
    assert_dimensions(&make_boat(), [60.0, 48.0, 31.0]);
    let bracket = extrusion(&[vec![[0.0, 0.0], [60.0, 0.0], [60.0, 2.0], [2.0, 2.0], [2.0, 50.0], [0.0, 50.0]]], 10.0);
    assert_dimensions(&bracket, [60.0, 50.0, 10.0]);
    assert_dimensions(&moved(&bracket, &mut Rng::with_seed(1), 1.0), [60.0, 50.0, 10.0]);
    let plate = block([0.0; 3], [100.0, 60.0, 2.0]);
    assert_dimensions(
        &plate.transformed(&Transform::new_rotation([0.0, 0.0, 0.03].into())).unwrap(),
        [100.0, 60.0, 2.0],
    );
    let rod = tube(&[[0.0; 3], [30.0, 40.0, 120.0]], 2.0, 256);
    assert_dimensions(&rod, [130.0, 4.0, 4.0]);
}

#[test]
fn same_size_finds_every_pose_and_tessellation_and_no_other_size() {
    let (directory, mut rng) = (TestDirectory::new(), Rng::with_seed(2));
    directory.save("boat.stl", &make_boat());
    for index in 0..6 {
        directory.save(&format!("copy-{index}.stl"), &moved(&subdivided(&make_boat(), |point| point), &mut rng, 1.0));
    }
    directory.save("larger.stl", &moved(&make_boat(), &mut rng, 1.08));
    directory.index();
    for query in ["models/boat.stl", "models/copy-3.stl"] {
        let lines = directory.json(&["search", query, "--same-size"]);
        assert_eq!(lines.len(), 7);
        assert!(lines.iter().all(|line| !line["path"].as_str().unwrap().ends_with("larger.stl")));
    }
}

#[test]
fn the_sizes_of_format_2_are_measured_again_from_files_and_from_previews() {
    let directory = TestDirectory::new();
    directory.save("boat.stl", &make_boat());
    let disk = directory.save("../disk/half.stl", &make_boat().transformed(&Transform::new_scaling(0.5)).unwrap());
    let disk = disk.parent().unwrap();
    directory.json(&["index", "models", "disk"]);
    std::fs::rename(disk, disk.with_file_name("unplugged")).unwrap();
    directory.execute_sql(
        "DROP TABLE outdated_sizes;
         ALTER TABLE shapes DROP COLUMN major_variance;
         ALTER TABLE shapes DROP COLUMN middle_variance;
         ALTER TABLE shapes DROP COLUMN minor_variance;
         UPDATE shapes SET length = 0.9 * length, width = 0.95 * width;
         PRAGMA user_version = 2",
    );
    let count_same_size = || directory.json(&["search", "models/boat.stl", "--same-size"]).len();
    assert_eq!(count_same_size(), 1, "before the scan");
    assert!(directory.json(&["search", "models/boat.stl", "--min-size", "59"]).is_empty());

    directory.json(&["index"]);
    let mut models = directory.list_models();
    models.sort_by_key(|model| model.offline);
    for (model, scale, tolerance) in [(&models[0], 1.0, 1e-5), (&models[1], 0.5, 0.01)] {
        let errors = model.dimensions.iter().zip([60.0, 48.0, 31.0]).map(|(actual, length)| actual - scale * length);
        assert!(errors.map(f64::abs).all(|error| error < tolerance), "{model:?}");
    }
    assert!(models[1].offline);
    assert_eq!(count_same_size(), 1);
    assert_eq!(directory.json(&["search", "models/boat.stl", "--min-size", "59"]).len(), 1);
    assert_eq!(directory.query_integer("SELECT count(*) FROM outdated_sizes"), 0);
}

#[test]
fn a_dense_model_has_its_exact_extents() {
    let directory = TestDirectory::new();
    let tilt = Transform::new_rotation([0.3, 0.2, 0.0].into()).append_nonuniform_scaling(&[3.0, 2.0, 1.0].into());
    let mesh = shapekin::samples::solids::ball(10.0, 300).transformed(&tilt).unwrap();
    directory.save("dense.ply", &mesh);
    directory.index();
    let actual = directory.list_models()[0].dimensions;
    assert!(actual.iter().zip(mesh.extents()).all(|(a, b)| (a - b).abs() < 1e-4), "{actual:?}");
}
