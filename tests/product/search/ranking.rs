//! Ranking: copies, relatives, dirt, and libraries of awkward sizes.

use std::sync::LazyLock;

use fastrand::Rng;
use nalgebra::Vector3;
use shapekin::descriptor::{Descriptor, Kind, Recipe, Shape};
use shapekin::library::Index;
use shapekin::mesh::Transform;
use shapekin::samples::solids::{ball, block, placed, tube, union};
use shapekin::samples::{Assembly, Family, Sample};
use shapekin::search::{Method, Request, Settings, rank};
use shapekin::sphere::{Correlation, CorrelationPlan, Hand, random_rotation};
use shapekin::{Job, Mesh, describe};
use strum::VariantArray;

use crate::support::{TestDirectory, apart, make_asymmetric_mesh, motion, moved, part_of, sample, subdivided};

/// The sample library: eight of each family in a row.
static SAMPLES: LazyLock<(Vec<Sample>, Vec<Descriptor>)> =
    LazyLock::new(|| Sample::library().map(|sample| (describe(&sample.mesh), sample)).map(|(d, s)| (s, d)).unzip());

fn ranking(library: &[Descriptor], query: &Mesh) -> Vec<shapekin::search::Hit> {
    rank(&Index::new(Recipe::default(), library), &describe(query), &Settings::default(), &Job::default())
        .unwrap()
        .collect()
}

#[test]
fn a_new_member_finds_its_whole_family_and_similarity_never_rises() {
    let mut rng = Rng::with_seed(1);
    for family in Family::ALL {
        let hits = ranking(&SAMPLES.1, &moved(&sample(family, 50), &mut rng, 1.0));
        assert!(hits[..7].iter().all(|hit| SAMPLES.0[hit.slot].family == family), "{family:?}");
        assert!(hits.len() == 96 && hits.is_sorted_by(|a, b| a.similarity >= b.similarity));
    }
}

#[test]
fn every_method_finds_a_turned_copy_at_any_scale_and_place() {
    let (home, mut rng) =
        (TestDirectory::with(&[Family::Mug, Family::Chair, Family::Spanner, Family::Car], 3), Rng::with_seed(2));
    home.index();
    let (library, turned) = (home.library(), moved(&sample(Family::Chair, 2), &mut rng, 1.0));
    for &method in Method::VARIANTS {
        let request = Request { settings: Settings::new(method), top: 12, ..Request::default() };
        library.complete(request.settings.recipe(), &Job::default()).unwrap();
        let names = |change: Transform| -> Vec<String> {
            let query = request.settings.recipe().describe(&Shape::new(&turned.transformed(&change).unwrap()));
            library
                .search_with(&query, &request, &Job::default())
                .unwrap()
                .matches
                .iter()
                .map(|found| found.model.source.name())
                .collect()
        };
        let plain = names(Transform::identity());
        assert!(plain.len() == 12 && plain[0] == "chair-02.stl", "{method}: {plain:?}");
        for change in [
            Transform::new_scaling(1e-6),
            Transform::new_scaling(1e6),
            Transform::new_translation(&[4e8, -7e9, 1e7].into()),
        ] {
            assert_eq!(names(change)[..3], plain[..3], "{method}");
        }
    }
}

#[test]
fn a_known_rotation_is_recovered_within_a_cell_by_silhouettes() {
    let (recipe, mut rng) = (Recipe::new(Kind::Silhouette, Some(9)), Rng::with_seed(3));
    let model = recipe.describe(&Shape::new(&make_asymmetric_mesh())).spectrum();
    for bandwidth in [9, 24] {
        let rotation = random_rotation(&mut rng);
        let query = recipe
            .describe(&Shape::new(&make_asymmetric_mesh().transformed(&rotation.to_homogeneous()).unwrap()))
            .spectrum();
        let volume =
            Correlation::new(&query, &model).volume(&CorrelationPlan::new(model.blocks(), bandwidth), Hand::Same);
        assert!(
            volume.local_maxima().next().unwrap().rotation.angle_to(&rotation)
                < std::f64::consts::PI / bandwidth as f64
        );
    }
}

#[test]
fn the_transform_lays_the_match_on_the_query_and_tells_the_hand() {
    let (home, mut rng) = (TestDirectory::with(&[Family::Mug], 2), Rng::with_seed(4));
    home.save("make_asymmetric_mesh.stl", &make_asymmetric_mesh());
    home.index();
    for scale in [3.0, -0.5] {
        let truth = motion(&mut rng, scale);
        let query = describe(&make_asymmetric_mesh().transformed(&truth).unwrap());
        let matches = home.library().search(&query, 20).unwrap();
        assert!(matches.len() == 3 && matches[0].mirrored() == (scale < 0.0));
        assert!(apart(&make_asymmetric_mesh(), &matches[0].transform, &truth) < scale.abs());
        let mut request = Request::default();
        request.settings.mirrors = false;
        let results = home.library().search_with(&query, &request, &Job::default()).unwrap();
        assert_eq!((results.matches.len(), results.resembling), if scale < 0.0 { (2, 0) } else { (3, 1) });
    }
    assert!(
        !home.library().search(&describe(&moved(&sample(Family::Mug, 1), &mut rng, -1.0)), 1).unwrap()[0].mirrored()
    );
}

#[test]
fn five_hundred_copies_come_first_and_crowd_out_no_relative() {
    let (mut rng, mug) = (Rng::with_seed(5), sample(Family::Mug, 77));
    let copies: Vec<Mesh> = (0..500).map(|_| moved(&mug.simplified(300, 0.01), &mut rng, 1.0)).collect();
    let library = [SAMPLES.1.clone(), Job::default().map(copies, |copy| describe(&copy)).unwrap()].concat();
    let hits = ranking(&library, &mug.simplified(300, 0.01));
    let (copies, relatives): (Vec<&shapekin::search::Hit>, Vec<_>) = hits[..508].iter().partition(|hit| hit.slot >= 96);
    assert!(hits[..480].iter().all(|hit| hit.slot >= 96) && copies.iter().filter(|hit| !hit.look_alike).count() <= 3);
    assert!(
        relatives.len() == 8
            && relatives.iter().all(|hit| SAMPLES.0[hit.slot].family == Family::Mug && hit.peak.is_some())
    );
}

#[test]
fn dirt_does_not_change_a_models_matches() {
    let mut rng = Rng::with_seed(6);
    let shapes: Vec<Mesh> = (0..60).map(|_| Assembly::random(&mut rng).mesh()).collect();
    let library = Job::default().map(shapes.clone(), |mesh| describe(&mesh)).unwrap();
    let mut missed = Vec::new();
    for (slot, mesh) in shapes.iter().enumerate() {
        let (moments, file_from_mesh) = (mesh.moments(), mesh.file_from_mesh());
        let centre = file_from_mesh.transform_point(&moments.centre.into()).coords;
        let radius = mesh.mapped(&file_from_mesh).map(|point| (point.coords - centre).norm()).fold(0.0, f64::max);
        let away = random_rotation(&mut rng) * Vector3::x() * radius;
        let crumb = |distance: f64| {
            placed(
                ball((0.004 * mesh.area() / 12.0).sqrt().min(0.04 * radius), 8),
                [0.0; 3],
                (centre + away * distance).into(),
            )
        };
        let stray = Mesh::new(
            [0, 1, 2]
                .map(|axis| (centre + 500.0 * away + Vector3::ith(axis, 0.03 * radius)).into())
                .map(|point: [f64; 3]| point)
                .into(),
            vec![[0, 1, 2]],
        );
        let half = part_of(mesh, |offset| offset.x > -0.1)
            .transformed(&Transform::new_translation(&Vector3::repeat(1e-5 * radius)));
        let dirty = [
            ("stray", union(&[mesh.clone(), stray.unwrap()])),
            ("far crumb", union(&[mesh.clone(), crumb(2.0)])),
            ("near crumb", union(&[mesh.clone(), crumb(1.2)])),
            ("doubled", union(&[mesh.clone(), half.unwrap()])),
            ("rough", subdivided(mesh, |point| point + Vector3::from_fn(|_, _| 0.015 * radius * (rng.f64() - 0.5)))),
            ("open", part_of(&subdivided(mesh, |point| point), |offset| offset.dot(&away) < 1.0 * radius)),
        ];
        for (kind, query) in dirty.into_iter().filter(|_| slot % 2 == 0) {
            let hit = ranking(&library, &moved(&query, &mut rng, 1.0))[0];
            missed.extend(
                (hit.slot != slot || !matches!(kind, "rough" | "open") && hit.similarity < 0.95).then_some((
                    kind,
                    slot,
                    hit.similarity,
                )),
            );
        }
    }
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn hidden_geometry_counts_for_nothing_and_thin_things_are_told_apart() {
    let mut rng = Rng::with_seed(7);
    let car = sample(Family::Car, 2);
    let innards: Vec<Mesh> =
        (0..30).map(|i| block([0.0, -12.0, 7.0], [30.0 - f64::from(i), 12.0, 11.0])).chain([car.clone()]).collect();
    assert_eq!(
        ranking(&SAMPLES.1, &union(&innards))[..8].iter().map(|hit| hit.slot).collect::<Vec<_>>(),
        ranking(&SAMPLES.1, &car)[..8].iter().map(|hit| hit.slot).collect::<Vec<_>>()
    );

    let sheet = |corners: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>| Mesh::new(corners, triangles).unwrap();
    let thin = [
        tube(&[[0.0; 3], [0.0, 0.0, 3000.0]], 1.0, 12),
        tube(&[[0.0; 3], [0.0, 0.0, 30.0]], 1.0, 12),
        sheet(vec![[0.0; 3], [9.0, 0.0, 0.0], [9.0, 9.0, 0.0], [0.0, 9.0, 0.0]], vec![[0, 1, 2], [0, 2, 3]]),
        sheet(vec![[0.0; 3], [9.0, 0.0, 0.0], [2.0, 7.0, 0.0]], vec![[0, 1, 2]]),
        crate::support::plate(60.0, [30.0, 20.0], 8.0),
    ];
    let library = [thin.iter().map(describe).collect(), SAMPLES.1.clone()].concat();
    for (slot, mesh) in thin.iter().enumerate() {
        let hit = ranking(&library, &moved(mesh, &mut rng, 1.0))[0];
        assert!(hit.slot == slot && hit.similarity > 0.93, "{slot}: {hit:?}");
    }
}

#[test]
fn no_silhouette_match_of_a_symmetric_chair_is_upside_down() {
    let directory = TestDirectory::with(&[Family::Chair], 8);
    directory.index();
    let rotation = shapekin::sphere::random_rotation(&mut fastrand::Rng::with_seed(1));
    directory.save("../query.stl", &sample(Family::Chair, 20).transformed(&rotation.to_homogeneous()).unwrap());
    let query_up = rotation * nalgebra::Vector3::z();
    let lines = directory.json(&["search", "query.stl", "--method", "silhouette"]);
    assert_eq!(lines.len(), 8);
    for line in lines {
        let up = crate::support::transform(&line["transform"]).column(2).xyz().normalize();
        assert!(up.dot(&query_up) > 0.9, "{} is tilted by {}", line["path"], up.angle(&query_up));
    }
}
