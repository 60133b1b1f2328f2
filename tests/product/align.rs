//! Exact poses, relatives' poses, deviations and export.

use fastrand::Rng;
use nalgebra::Vector3;
use shapekin::align::{Deviations, Options, Subject, Verdict};
use shapekin::mesh::{Transform, inverse};
use shapekin::samples::Family;
use shapekin::samples::solids::{ball, block, lathe};
use shapekin::sphere::random_rotation;
use shapekin::{Job, Mesh, align};

use crate::support::{
    TestDirectory, apart, make_asymmetric_mesh, motion, moved, part_of, plate, sample, subdivided, transform,
};

#[test]
fn an_exact_copy_is_recovered_within_a_hundredth_of_a_degree() {
    let mut rng = Rng::with_seed(1);
    for scale in [1.0, 25.4, 1.04, -1.0, -0.04] {
        let truth = motion(&mut rng, scale);
        let alignment = align(&make_asymmetric_mesh().transformed(&truth).unwrap(), &make_asymmetric_mesh());
        let pose = alignment.best();
        assert_eq!(
            (alignment.verdict, pose.mirrored(), pose.scale == 1.0),
            (Verdict::Exact, scale < 0.0, scale.abs() == 1.0)
        );
        // A hundredth of a degree moves the farthest vertex by 0.005.
        assert!(apart(&make_asymmetric_mesh(), &pose.transform, &truth) < 0.002 * scale.abs());
    }
}

#[test]
fn symmetric_parts_fit_exactly_and_are_not_called_mirrored() {
    let mut rng = Rng::with_seed(2);
    for (family, number) in [Family::Gear, Family::Bolt, Family::Bracket, Family::Table]
        .into_iter()
        .flat_map(|family| (1..5).map(move |number| (family, number)))
    {
        let mesh = sample(family, number);
        let alignment = align(&mesh, &moved(&mesh, &mut rng, if family == Family::Gear { 1.0 } else { -1.0 }));
        assert!(
            alignment.best().rms < 1e-4 * mesh.extents()[0] && !alignment.best().mirrored(),
            "{family:?} {number}: {:?}",
            alignment.best()
        );
    }
}

#[test]
fn a_cropped_copy_keeps_its_size_and_options_are_obeyed() {
    let (mut rng, fixed) = (Rng::with_seed(3), Subject::new(make_asymmetric_mesh()));
    let (cropped, truth) =
        (part_of(&subdivided(&make_asymmetric_mesh(), |point| point), |offset| offset.y < 0.9), motion(&mut rng, 1.0));
    let alignment = fixed.align(&Subject::new(cropped.transformed(&truth).unwrap()), Options::default());
    assert!(
        alignment.best().scale == 1.0
            && apart(&cropped, &(alignment.best().transform * truth), &Transform::identity()) < 0.01
    );
    let mut options = Options::default();
    options.scale = false;
    options.mirror = false;
    let forbidden = fixed.align(&Subject::new(moved(&make_asymmetric_mesh(), &mut rng, -2.0)), options);
    assert!(
        forbidden.verdict != Verdict::Exact
            && forbidden.poses.iter().all(|pose| (pose.transform.determinant() - 1.0).abs() < 1e-9)
    );
}

#[test]
fn relatives_end_in_their_common_pose() {
    let (mut rng, mut wrong) = (Rng::with_seed(4), Vec::new());
    for (family, number) in Family::ALL.into_iter().flat_map(|family| (1..=5).map(move |number| (family, number))) {
        let turn = random_rotation(&mut rng);
        let pose =
            *align(&sample(family, number), &sample(family, number + 20).transformed(&turn.to_homogeneous()).unwrap())
                .best();
        let kept = |axis: Vector3<f64>| (pose.rotation * turn * axis).dot(&axis);
        let least = match family {
            Family::Bolt | Family::Bottle | Family::Gear | Family::Goblet => kept(Vector3::z()),
            Family::Table => kept(Vector3::z()).min(kept(Vector3::x()).abs()),
            _ => (pose.rotation * turn).angle().cos(),
        };
        assert!(!pose.mirrored());
        wrong.extend((least < 20_f64.to_radians().cos()).then_some((family, number)));
    }
    println!("{} of 60 are wrong: {wrong:?}", wrong.len());
    assert!(wrong.len() <= 6);
}

#[test]
fn featureless_shapes_get_valid_transforms_and_strangers_no_fit() {
    let mut rng = Rng::with_seed(5);
    let triangle = Mesh::new(vec![[0.0; 3], [3.0, 0.0, 0.0], [1.0, 2.0, 0.0]], vec![[0, 1, 2]]).unwrap();
    let shapes = [
        ball(5.0, 32),
        lathe(&[[2.0, 0.0], [2.0, 9.0]], 48),
        block([0.0; 3], [30.0, 20.0, 0.2]),
        triangle,
        sample(Family::Chair, 1),
        sample(Family::Teapot, 1),
    ];
    for (a, b) in (0..36).map(|pair| (pair / 6, pair % 6)) {
        let alignment = align(&shapes[a], &moved(&shapes[b], &mut rng, 1.0));
        assert!(
            alignment
                .poses
                .iter()
                .all(|pose| pose.transform.iter().all(|x| x.is_finite()) && pose.rms.is_finite() && pose.scale > 0.0)
        );
        assert_eq!(alignment.verdict == Verdict::Exact, a == b, "{a} and {b}: {:?}", alignment.best());
    }
}

#[test]
fn a_moved_hole_deviates_and_nothing_else() {
    let (old, new) = (
        Subject::new(plate(60.0, [25.0, 15.0], 6.0)),
        Subject::new(moved(&plate(60.0, [29.0, 17.0], 6.0), &mut Rng::with_seed(6), 1.0)),
    );
    let (alignment, placement) = (old.align(&new, Options::default()), old.descriptor.placement);
    let deviations =
        Deviations::measure(&old.mesh, &placement, &new.mesh, &alignment.best().transform, &Job::default()).unwrap();
    assert_eq!(alignment.verdict, Verdict::Exact);
    for side in [&deviations.missing, &deviations.added] {
        let lit = side.corners.iter().zip(&side.distances).filter(|(_, distance)| **distance > 0.01);
        let mut places = lit.map(|(&corner, _)| {
            inverse(&placement.unit_from_file()).transform_point(&Vector3::from(corner).cast().into())
        });
        assert!(side.largest() > 2.0 && places.all(|place| (place.x - 27.0).hypot(place.y - 16.0) < 5.4));
    }
}

#[test]
fn exports_overwrite_nothing_and_keep_a_relatives_size() {
    let (home, mut rng) = (TestDirectory::new(), Rng::with_seed(8));
    let volume = |mesh: &Mesh| mesh.corners().map(|[a, b, c]| a.dot(&b.cross(&c))).sum::<f64>();
    home.save("../fixed.stl", &make_asymmetric_mesh());
    home.save("a/part.obj", &moved(&make_asymmetric_mesh(), &mut rng, -2.0));
    home.save("b/part.obj", &moved(&make_asymmetric_mesh(), &mut rng, 1.0));
    let (chair, mine) = (moved(&sample(Family::Chair, 1), &mut rng, 1.0), home.write("../out/part.obj", "mine"));
    home.save("=chair.ply", &chair);
    let results = home.json(&["align", "fixed.stl", "models", "--out", "out"]);
    let saved: Vec<Mesh> = results
        .iter()
        .map(|result| Mesh::read(home.path.join(result["saved_as"].as_str().unwrap())).unwrap())
        .collect();
    assert!(
        (saved[0].area() / chair.area() - 1.0).abs() < 1e-5
            && transform(&results[0]["saved_transform"]).determinant() > 0.0
    );
    assert!(saved[1..].iter().all(|mesh| (mesh.area() / make_asymmetric_mesh().area() - 1.0).abs() < 1e-4
        && volume(mesh) * volume(&make_asymmetric_mesh()) > 0.0));
    assert!(results[1]["mirrored"] == true && results[1]["saved_as"] != results[2]["saved_as"]);
    assert_eq!(std::fs::read_to_string(mine).unwrap(), "mine");
    let table = std::fs::read_to_string(home.path.join("out/alignment.csv")).unwrap();
    assert!(table.lines().nth(1).unwrap().contains("chair") && home.path.join("out/alignment.png").exists());
}
