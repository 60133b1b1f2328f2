//! The poses of revisions, pieces and scans, and what is claimed about them.

use std::f64::consts::TAU;

use fastrand::Rng;
use nalgebra::Vector3;
use shapekin::align::{Alignment, Options, Subject, Verdict};
use shapekin::mesh::{Transform, inverse};
use shapekin::samples::Family;
use shapekin::samples::solids::{ball, block, circle, extrusion, lathe, placed, union};
use shapekin::{Mesh, align};

use crate::retessellation::retessellate;
use crate::support::{TestDirectory, apart, make_asymmetric_mesh, motion, part_of, sample, subdivided};

const HOLE_CENTRES: [[f64; 2]; 4] = [[10.0, 10.0], [30.0, 45.0], [70.0, 20.0], [85.0, 50.0]];

/// A rectangular plate, in which only four small holes tell the poses apart.
pub fn make_plate(length: f64) -> Mesh {
    let outline = vec![[0.0, 0.0], [length, 0.0], [length, 60.0], [0.0, 60.0]];
    let holes = HOLE_CENTRES.map(|centre| circle(centre, 2.0, 16));
    extrusion(&[&[outline], &holes[..]].concat(), 3.0)
}

/// A gear of 24 teeth with a keyway, and a hole off its plane of symmetry at each of `hole_centres`.
fn make_gear(hole_centres: &[[f64; 2]]) -> Mesh {
    let to_point = |index: u8| {
        let (angle, radius) = (TAU * f64::from(index) / 96.0, [18.5, 18.5, 21.5, 21.5][usize::from(index % 4)]);
        [radius * angle.cos(), radius * angle.sin()]
    };
    let mut bore = circle([0.0; 2], 4.0, 96)[6..91].to_vec();
    bore.extend([[6.0, -1.5], [6.0, 1.5]]);
    let mut outlines = vec![(0..96).map(to_point).collect(), bore];
    outlines.extend(hole_centres.iter().map(|&centre| circle(centre, 1.5, 16)));
    extrusion(&outlines, 6.0)
}

fn make_washer(bore_radius: f64, radius: f64, height: f64) -> Mesh {
    extrusion(&[circle([0.0; 2], radius, 64), circle([0.0; 2], bore_radius, 64)], height)
}

fn add_noise(mesh: &Mesh, amplitude: f64, rng: &mut Rng) -> Mesh {
    subdivided(&subdivided(mesh, |point| point), |point| point + Vector3::from_fn(|_, _| amplitude * (rng.f64() - 0.5)))
}

/// Moves `moving` at random with `scale` and aligns it. Returns the alignment, and how far that leaves any vertex
/// from where it was.
fn align_moved(fixed: &Mesh, moving: &Mesh, scale: f64, rng: &mut Rng) -> (Alignment, f64) {
    let truth = motion(rng, scale);
    let alignment = align(fixed, &moving.transformed(&truth).unwrap());
    let error = apart(moving, &(alignment.best().transform * truth), &Transform::identity());
    (alignment, error)
}

fn list_revisions() -> [(&'static str, Mesh, Mesh); 4] {
    let original = make_asymmetric_mesh();
    [
        ("boss", make_plate(100.0), union(&[make_plate(100.0), block([25.0, 31.0, 1.0], [37.0, 40.0, 15.0])])),
        ("longer", make_plate(100.0), make_plate(110.0)),
        ("drilled gear", make_gear(&[]), make_gear(&[[3.0, 12.0]])),
        ("large addition", original.clone(), union(&[original, block([-35.0, -5.0, -5.0], [1.0, 25.0, 30.0])])),
    ]
}

#[test]
fn a_revision_locks_onto_its_unchanged_surface_in_any_pose_and_tessellation() {
    let mut rng = Rng::with_seed(1);
    for (name, original, revision) in list_revisions() {
        for moving in [retessellate(&revision), revision] {
            for _ in 0..3 {
                let (alignment, error) = align_moved(&original, &moving, 1.0, &mut rng);
                assert!(error < 0.005, "{name} is {error} off");
                assert_eq!(alignment.verdict, Verdict::Exact, "{name}");
            }
        }
    }
}

#[test]
fn the_files_own_frames_win_a_tie_and_then_the_smallest_rotation() {
    for (name, original, revision) in list_revisions() {
        let error = apart(&revision, &align(&original, &revision).best().transform, &Transform::identity());
        assert!(error < 1e-9, "{name} is {error} off");
    }
    let symmetric = block([0.0; 3], [30.0, 20.0, 10.0]);
    let revision = union(&[symmetric.clone(), block([2.0, 3.0, 9.0], [6.0, 8.0, 14.0])]);
    for angle in [0.0, 0.3, -0.6] {
        let truth = Transform::new_rotation(Vector3::new(0.6, 0.0, 0.8) * angle).append_translation(&[50.0; 3].into());
        for moving in [&symmetric, &revision] {
            let alignment = align(&symmetric, &moving.transformed(&truth).unwrap());
            let error = apart(moving, &(alignment.best().transform * truth), &Transform::identity());
            assert!(error < 0.005, "{error} off at {angle}");
        }
    }
}

#[test]
fn rods_of_two_diameters_end_together_and_are_no_copies() {
    let [thin, thick] = [1.5, 2.0].map(|radius| lathe(&[[radius, 0.0], [radius, 1000.0]], 32));
    let mut rng = Rng::with_seed(2);
    for truth in [Transform::identity(), motion(&mut rng, 1.0), motion(&mut rng, 1.0)] {
        let alignment = align(&thin, &thick.transformed(&truth).unwrap());
        let centre = (alignment.best().transform * truth).transform_point(&[0.0, 0.0, 500.0].into());
        assert!((centre.z - 500.0).abs() < 0.05, "{centre}");
        assert_eq!((alignment.best().scale, alignment.copy), (1.0, false));
    }
    let directory = TestDirectory::new();
    directory.save("3.stl", &thin);
    directory.save("4.stl", &thick);
    directory.index();
    let gap = directory.find_groups()[0].members[1].relation.gap;
    assert!((gap - 0.5).abs() < 0.02, "{gap}");
}

#[test]
fn a_piece_is_placed_on_its_whole_at_any_scale_and_hand() {
    let mut rng = Rng::with_seed(3);
    let whole = subdivided(&make_asymmetric_mesh(), |point| point);
    let piece = part_of(&whole, |offset| offset.x > 0.45);
    for scale in [1.0, 2.34, -0.8] {
        let (alignment, error) = align_moved(&whole, &piece, scale, &mut rng);
        assert!(error < 0.005, "{error} off at scale {scale}");
        assert_eq!(alignment.verdict, Verdict::Exact);
    }
}

#[test]
fn a_noisy_partial_scan_is_placed_on_its_original_and_on_another_scan() {
    let mut rng = Rng::with_seed(4);
    let original = subdivided(&make_asymmetric_mesh(), |point| point);
    for _ in 0..3 {
        let first = part_of(&add_noise(&original, 0.15, &mut rng), |offset| offset.x > 0.1);
        let second = part_of(&add_noise(&original, 0.15, &mut rng), |offset| offset.y < 0.6);
        for (name, fixed) in [("original", &original), ("scan", &second)] {
            let (alignment, error) = align_moved(fixed, &first, 1.0, &mut rng);
            assert!(error < 0.5, "{error} off on the {name}: {:?}", alignment.verdict);
        }
    }
}

#[test]
fn a_piece_that_fits_in_two_places_is_doubtful() {
    let piece = make_asymmetric_mesh();
    let elsewhere = Transform::new_rotation([0.0, 1.0, 0.5].into()).append_translation(&[70.0, 0.0, 0.0].into());
    let whole = union(&[piece.clone(), piece.transformed(&elsewhere).unwrap(), sample(Family::Mug, 1)]);
    let (alignment, _) = align_moved(&whole, &piece, 1.0, &mut Rng::with_seed(5));
    assert_eq!(alignment.verdict, Verdict::Doubtful);
    assert!(alignment.poses[..2].iter().all(|pose| pose.rms < 1e-3));
}

#[test]
fn another_size_of_a_standard_part_is_no_copy_and_is_saved_at_its_own_size() {
    let directory = TestDirectory::new();
    directory.save("M4.stl", &make_washer(2.15, 4.5, 0.8));
    directory.save("M5.stl", &make_washer(2.65, 5.0, 1.0));
    let line = directory.json(&["align", "models/M4.stl", "models/M5.stl", "--out", "out"]).remove(0);
    assert_eq!(line["copy"], false);
    assert_ne!(line["verdict"], "exact");
    let saved = Mesh::read(directory.path.join("out/M5.stl")).unwrap();
    assert!((saved.dimensions()[0] - 10.0).abs() < 0.02, "{:?}", saved.dimensions());
}

#[test]
fn scale_applies_after_the_conversion_of_declared_units() {
    let (_, original, revision) = list_revisions().into_iter().next_back().unwrap();
    let fixed = Subject::new(original.clone().with_unit(Some(1.0)));
    let mut options = Options::default();
    for (mesh, unit, allows_scale) in [(&original, 25.4, false), (&revision, 1000.0, true), (&revision, 1000.0, false)]
    {
        let truth = motion(&mut Rng::with_seed(6), 1.0 / unit);
        options.scale = allows_scale;
        let alignment = fixed.align(&Subject::new(mesh.transformed(&truth).unwrap().with_unit(Some(unit))), options);
        assert_eq!((alignment.verdict, alignment.best().scale), (Verdict::Exact, 1.0));
        assert!(apart(mesh, &Transform::identity(), &inverse(&(alignment.best().transform * truth))) < 0.005);
    }
}

#[test]
fn a_file_without_a_unit_is_in_millimetres_unless_that_is_implausible() {
    let mesh = make_asymmetric_mesh();
    let in_metres = mesh.transformed(&Transform::new_scaling(0.001)).unwrap();
    for undeclared in [&mesh, &in_metres] {
        let alignment = align(undeclared, &in_metres.clone().with_unit(Some(1000.0)));
        assert_eq!((alignment.verdict, alignment.best().scale), (Verdict::Exact, 1.0));
    }
}

#[test]
fn a_primitive_that_two_models_share_at_different_sizes_does_not_set_the_pose() {
    let [first, second] = [(1, 2.0), (21, 14.0)].map(|(number, radius)| {
        union(&[sample(Family::Chair, number), placed(ball(radius, 24), [0.0; 3], [0.0, 0.0, 30.0])])
    });
    let pose = *align(&first, &second).best();
    assert!(pose.rotation.angle() < 0.2 && (0.7..1.4).contains(&pose.scale), "{pose:?}");
}
