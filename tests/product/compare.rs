//! The measured difference between two revisions, through the library and the command.

use fastrand::Rng;
use nalgebra::Vector3;
use serde_json::Value;
use shapekin::align::{CompareOptions, Comparison, Outcome, Subject};
use shapekin::mesh::{Transform, inverse};
use shapekin::samples::solids::{ball, block, extrusion, union};
use shapekin::{Job, Mesh};

use crate::revisions::make_plate;
use crate::support::{TestDirectory, make_asymmetric_mesh, motion, moved, text};

/// A closed bar, 100 × 20 × 30, with two steps of the given heights on one side. A negative one is a notch.
pub fn make_stepped_bar([first, second]: [f64; 2]) -> Mesh {
    let mut outline = vec![[0.0, 0.0], [100.0, 0.0], [92.0, 20.0]];
    for (right, height) in [(85.0, second), (40.0, first)].into_iter().filter(|(_, height)| *height != 0.0) {
        let (left, top) = (right - 20.0, 20.0 + height);
        outline.extend([[right, 20.0], [right, top], [left, top], [left, 20.0]]);
    }
    outline.extend([[5.0, 20.0], [0.0, 12.0]]);
    extrusion(&[outline], 30.0)
}

fn compare(fixed: &Mesh, moving: &Mesh, options: CompareOptions) -> Comparison {
    Subject::new(fixed.clone()).compare(&Subject::new(moving.clone()), options, &Job::default()).unwrap()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, relative_tolerance: f64) {
    assert!((actual - expected).abs() <= relative_tolerance * expected.abs(), "{actual} is not {expected}");
}

#[test]
fn a_known_change_is_reported_within_two_percent_with_its_sign_and_volume() {
    let mut rng = Rng::with_seed(1);
    for height in [0.05, 0.25, 8.0, -0.05, -0.25, -8.0] {
        let (original, revision) = (make_stepped_bar([0.0; 2]), moved(&make_stepped_bar([height, 0.0]), &mut rng, 1.0));
        let comparison = compare(&original, &revision, CompareOptions::default());
        assert_near(comparison.max_deviation_mm, f64::abs(height), 0.02);
        let assessment = comparison.assess(0.02);
        assert_eq!((assessment.outcome, assessment.regions.len()), (Outcome::Changed, 1), "{height}");
        assert_near(assessment.regions[0].deviation_mm, height, 0.02);
        assert_near(assessment.regions[0].centre[0], 30.0, 0.02);
        assert_near(assessment.regions[0].extents_mm[0], 20.0, 0.05);
        let volume = comparison.measure_volume_mm3(&original, &revision).unwrap();
        assert_near(volume.after - volume.before, 600.0 * height, 0.02);
    }
}

#[test]
fn a_small_change_has_its_own_region_beside_a_large_one_whatever_the_winding() {
    let revision = make_stepped_bar([8.0, -0.25]);
    let vertices = revision.mapped(&revision.file_from_mesh()).map(<[f64; 3]>::from).collect();
    let inside_out = Mesh::new(vertices, revision.triangles().iter().map(|&[a, b, c]| [a, c, b]).collect()).unwrap();
    for moving in [revision, inside_out] {
        let regions = compare(&make_stepped_bar([0.0; 2]), &moving, CompareOptions::default()).assess(0.1).regions;
        assert_eq!(regions.len(), 2);
        assert_near(regions[0].deviation_mm, 8.0, 0.02);
        assert_near(regions[1].deviation_mm, -0.25, 0.02);
    }
}

/// The distance of each of `points` of `source` from the nearest triangle of `target`, by trying all.
fn measure_by_brute_force(source: &Mesh, points: impl IntoIterator<Item = Vector3<f64>>, target: &Mesh) -> Vec<f64> {
    let target_from_source = inverse(&target.file_from_mesh()) * source.file_from_mesh();
    let measure_point = |point: Vector3<f64>| {
        let point = target_from_source.transform_point(&point.into()).coords;
        let measure_triangle = |[a, b, c]: [Vector3<f64>; 3]| {
            let (normal, edges) = ((b - a).cross(&(c - a)).normalize(), [(a, b), (b, c), (c, a)]);
            if edges.iter().all(|(from, to)| (to - from).cross(&(point - from)).dot(&normal) > 0.0) {
                return (point - a).dot(&normal).abs();
            }
            let measure_edge = |(from, to): (Vector3<f64>, Vector3<f64>)| {
                let fraction = (point - from).dot(&(to - from)) / (to - from).norm_squared();
                (point - from.lerp(&to, fraction.clamp(0.0, 1.0))).norm()
            };
            edges.map(measure_edge).into_iter().fold(f64::MAX, f64::min)
        };
        target.corners().map(measure_triangle).fold(f64::MAX, f64::min) * target.file_from_mesh().m11
    };
    points.into_iter().map(measure_point).collect()
}

#[test]
fn the_numbers_agree_with_brute_force() {
    let tilt = Transform::new_rotation([0.01, -0.02, 0.03].into());
    let pairs = [
        (make_stepped_bar([0.0, 2.0]), make_stepped_bar([8.0, -0.25])),
        (make_asymmetric_mesh(), make_asymmetric_mesh().transformed(&tilt).unwrap()),
        (ball(10.0, 12), block([-9.0; 3], [8.0, 9.0, 10.0])),
    ];
    let mut options = CompareOptions::default();
    options.keep_pose = true;
    for (fixed, moving) in pairs {
        let (mut maximum, mut squared_sum, mut within_area) = (0.0_f64, 0.0, 0.0);
        for (source, target) in [(&fixed, &moving), (&moving, &fixed)] {
            let vertex_distances = measure_by_brute_force(source, source.corners().flatten(), target);
            maximum = vertex_distances.into_iter().fold(maximum, f64::max);
            let distances = measure_by_brute_force(source, source.sample(40_000), target);
            let sample_area = source.area() / distances.len() as f64;
            for distance in distances {
                maximum = maximum.max(distance);
                squared_sum += distance * distance * sample_area;
                within_area += if distance <= 0.2 { sample_area } else { 0.0 };
            }
        }
        let total_area = fixed.area() + moving.area();
        let comparison = compare(&fixed, &moving, options);
        assert_near(comparison.max_deviation_mm, maximum, 0.02);
        assert_near(comparison.rms_mm, (squared_sum / total_area).sqrt(), 0.02);
        let within_tolerance = comparison.assess(0.2).within_tolerance;
        assert!((within_tolerance - within_area / total_area).abs() < 0.005, "{within_tolerance}");
    }
}

#[test]
fn a_tiny_loose_part_sets_the_maximum() {
    let revision = union(&[make_plate(100.0), block([50.0, 30.0, 10.8], [50.2, 30.2, 11.0])]);
    let comparison = compare(&revision, &make_plate(100.0), CompareOptions::default());
    assert_near(comparison.max_deviation_mm, 8.0, 0.02);
    assert_eq!(comparison.assess(0.1).outcome, Outcome::Changed);
}

fn run_compare(directory: &TestDirectory, options: &[&str]) -> (Option<i32>, Value) {
    let output = directory.run(&[&["compare", "models/old.stl", "models/new.stl", "--json"], options].concat());
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap_or_default())
}

#[test]
fn a_scaled_or_mirrored_copy_is_measured_as_it_is_and_the_adjustment_is_offered() {
    let (directory, mut rng) = (TestDirectory::new(), Rng::with_seed(2));
    directory.save("old.stl", &make_asymmetric_mesh());
    for (scale, flag) in [(1.03, "--allow-scale"), (-1.0, "--allow-mirror")] {
        directory.save("new.stl", &make_asymmetric_mesh().transformed(&motion(&mut rng, scale)).unwrap());
        let (_, line) = run_compare(&directory, &[]);
        assert_ne!(line["result"], "identical");
        assert!(line["max_deviation_mm"].as_f64().unwrap() > 0.5);
        assert_near(crate::support::transform(&line["transform"]).determinant(), 1.0, 1e-6);
        assert_near(line["matches_if"]["scale"].as_f64().unwrap(), 1.0 / scale.abs(), 1e-4);
        assert_eq!(line["matches_if"]["mirrored"], scale < 0.0);
        assert!(text(&directory.run(&["compare", "models/old.stl", "models/new.stl"]).stdout).contains(flag));
        assert_eq!(run_compare(&directory, &[flag]).1["result"], "identical");
    }
}

#[test]
fn the_command_states_the_result_and_exits_with_3_beyond_a_given_tolerance() {
    let directory = TestDirectory::new();
    directory.save("old.stl", &make_stepped_bar([0.0; 2]));
    directory.save("new.stl", &moved(&make_stepped_bar([0.25, 0.0]), &mut Rng::with_seed(3), 1.0));
    let get_text = |options: &[&str]| {
        text(&directory.run(&[&["compare", "models/old.stl", "models/new.stl"], options].concat()).stdout)
    };
    assert!(get_text(&[]).starts_with("Changed: up to 0.25 mm; 94% within 0.1 mm\n"), "{}", get_text(&[]));
    assert!(get_text(&["--display-unit", "in"]).starts_with("Changed: up to 0.00984 in;"));
    let codes = [&[][..], &["--tolerance", "0.2"], &["--tolerance", "0.3"], &["--tolerance=-1"], &["--tolerance=NaN"]]
        .map(|options| run_compare(&directory, options).0.unwrap());
    assert_eq!(codes, [0, 3, 0, 2, 2]);
    assert_eq!(run_compare(&directory, &["--keep-pose"]).1["result"], "different");

    let (_, compared) = run_compare(&directory, &[]);
    let aligned = directory.json(&["align", "models/old.stl", "models/new.stl"]).remove(0);
    for key in ["max_deviation_mm", "rms_mm", "transform"] {
        assert_eq!(compared[key], aligned[key], "{key}");
    }
}

#[test]
fn the_report_is_self_contained_and_keeps_names_as_text() {
    let directory = TestDirectory::new();
    let name = if cfg!(windows) { "a&b'.stl" } else { "<script>a&b'.stl" };
    directory.save("old.stl", &make_stepped_bar([0.0; 2]));
    directory.save(name, &make_stepped_bar([8.0, -0.25]));
    directory.json(&["compare", "models/old.stl", &format!("models/{name}"), "--report", "report.html"]);
    let html = std::fs::read_to_string(directory.path.join("report.html")).unwrap();
    for expected in ["<h1>Changed: up to 8 mm;", "a&amp;b&apos;.stl", "Added 8 mm", "Removed 0.25 mm"] {
        assert!(html.contains(expected), "{expected}");
    }
    assert!(!html.contains("<script"));
    assert_eq!(html.matches("src=\"data:image/png;base64,").count(), 9);
    assert_eq!(html.matches("src=").count() + html.matches("href=").count(), 9);
}

#[test]
fn the_ply_has_the_aligned_surface_with_signed_deviations_and_overwrites_nothing() {
    let directory = TestDirectory::new();
    let revision = make_stepped_bar([8.0, -0.25]);
    directory.save("old.stl", &make_stepped_bar([0.0; 2]));
    directory.save("new.stl", &moved(&revision, &mut Rng::with_seed(4), 1.0));
    assert_eq!(run_compare(&directory, &["--ply", "out.ply"]).0, Some(0));
    let path = directory.path.join("out.ply");
    let saved = Mesh::read(&path).unwrap();
    assert_near(saved.area(), revision.area(), 1e-4);
    assert_near(saved.extents()[1], 28.0, 1e-4);

    let bytes = std::fs::read(&path).unwrap();
    let body = &bytes[bytes.windows(11).position(|window| window == b"end_header\n").unwrap() + 11..];
    let vertices = &body.as_chunks::<28>().0[..3 * saved.triangles().len()];
    let values = vertices.iter().map(|vertex| f64::from(f32::from_le_bytes(*vertex.last_chunk().unwrap())));
    assert_near(values.clone().fold(0.0, f64::max), 8.0, 0.01);
    assert_near(values.fold(0.0, f64::min), -0.25, 0.01);

    let model = directory.write("mine.ply", "a model of the user");
    assert_eq!(run_compare(&directory, &["--ply", "models/mine.ply"]).0, Some(1));
    assert_eq!(std::fs::read_to_string(model).unwrap(), "a model of the user");
}

#[test]
fn the_histogram_of_a_wall_is_even() {
    let comparison = compare(&make_stepped_bar([0.0; 2]), &make_stepped_bar([8.0, 0.0]), CompareOptions::default());
    // The step's walls are 100 mm around.
    for fraction in &comparison.deviations.added.histogram(16, 8.0)[..15] {
        assert_near(fraction * comparison.area_mm2.after, 100.0 * 0.5, 0.02);
    }
}
