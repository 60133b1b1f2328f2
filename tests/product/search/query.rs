//! `Library::run_query`, and the functions and the command that use it.

use std::assert_matches;

use shapekin::descriptor::{Kind, Recipe, Shape};
use shapekin::library::{Error, Index, Rejection};
use shapekin::mesh::Transform;
use shapekin::samples::Family;
use shapekin::search::{
    Method, Query, Request, Results, SearchOptions, Settings, ShapeQuery, rank, rank_by_invariants,
};
use shapekin::{Job, describe};

use crate::support::{TestDirectory, make_asymmetric_mesh, sample};

fn list_names(results: &Results) -> Vec<String> {
    results.matches.iter().map(|result| result.model.source.name()).collect()
}

fn create_indexed_directory() -> TestDirectory {
    let directory = TestDirectory::with(&[Family::Mug, Family::Chair, Family::Gear], 8);
    directory.index();
    directory
}

#[test]
fn the_default_request_returns_twenty_matches() {
    let directory = create_indexed_directory();
    let query = describe(&sample(Family::Mug, 1));
    let results = directory.library().search_with(&query, &Request::default(), &Job::default()).unwrap();
    assert_eq!(results.matches.len(), 20);
}

#[test]
fn a_mesh_a_descriptor_and_the_command_give_the_same_matches() {
    let directory = create_indexed_directory();
    let library = directory.library();
    let path = directory.save("../query.stl", &sample(Family::Chair, 50));
    let query = Query::from(ShapeQuery::read(&path).unwrap());
    let expected = library.run_query(&query, &SearchOptions::default(), &Job::default()).unwrap();
    assert_eq!(expected.matches.len(), 20);

    let descriptor = describe(&shapekin::Mesh::read(&path).unwrap());
    assert_eq!(library.search(&descriptor, 20).unwrap(), expected.matches);
    let lines = directory.json(&["search", "query.stl"]);
    assert_eq!(lines.len(), 20);
    for (line, result) in lines.iter().zip(&expected.matches) {
        assert_eq!(line["path"].as_str(), result.model.source.path.to_str());
        assert_eq!(line["similarity"].as_f64().unwrap() as f32, result.similarity);
    }
}

#[test]
fn the_backfill_describes_the_library_unless_it_is_disabled() {
    let directory = create_indexed_directory();
    let query = Query::from(ShapeQuery::new(&sample(Family::Gear, 2)));
    let mut options = SearchOptions::default();
    options.request.settings = Settings::new(Method::Silhouette);
    options.backfill = false;
    let results = directory.library().run_query(&query, &options, &Job::default()).unwrap();
    assert_eq!(results.coverage.described, 0);
    assert!(results.matches.is_empty());

    options.backfill = true;
    let results = directory.library().run_query(&query, &options, &Job::default()).unwrap();
    assert_eq!(results.coverage.described, 24);
    assert_eq!(list_names(&results)[0], "gear-02.stl");
}

#[test]
fn same_size_compares_millimetres_and_takes_the_unit_of_the_query_from_its_directory() {
    let directory = TestDirectory::new();
    let scale_mesh = |factor| make_asymmetric_mesh().transformed(&Transform::new_scaling(factor)).unwrap();
    for (name, factor) in [("same.stl", 1.0), ("within.stl", 1.04), ("larger.stl", 1.07), ("smaller.stl", 0.93)] {
        directory.save(name, &scale_mesh(factor));
    }
    directory.save("inches/same numbers.stl", &scale_mesh(1.0));
    let inch_path = directory.save("inches/converted.stl", &scale_mesh(1.0 / 25.4));
    directory.json(&["index", "models"]);
    directory.json(&["index", "models/inches", "--unit", "in"]);
    let expected = ["converted.stl", "same.stl", "within.stl"];

    let mut options = SearchOptions::default();
    options.same_size = true;
    for query in [ShapeQuery::new(&scale_mesh(1.0)), ShapeQuery::read(inch_path).unwrap()] {
        let mut names = list_names(&directory.library().run_query(&query.into(), &options, &Job::default()).unwrap());
        names.sort();
        assert_eq!(names, expected);
    }

    assert_eq!(directory.json(&["search", "models/inches/converted.stl"]).len(), 6);
    let lines = directory.json(&["search", "models/inches/converted.stl", "--same-size"]);
    let mut names: Vec<&str> =
        lines.iter().filter_map(|line| line["path"].as_str()?.rsplit(['/', '\\']).next()).collect();
    names.sort();
    assert_eq!(names, expected);
}

#[test]
fn options_that_do_not_fit_the_query_are_errors() {
    let directory = create_indexed_directory();
    let library = directory.library();
    let job = Job::default();
    let mesh = sample(Family::Mug, 1);
    let oriented = describe(&mesh);
    let silhouette = Recipe::new(Kind::Silhouette, None).describe(&Shape::new(&mesh));

    let error = library.search_with(&silhouette, &Request::default(), &job).err().unwrap();
    assert_eq!(
        error.to_string(),
        "the settings compare Oriented descriptors of bandwidth 7, but were given Silhouette descriptors of bandwidth 9."
    );
    let index = Index::new(silhouette.recipe, [&silhouette]);
    let error = rank(&index, &oriented, &Settings::default(), &job).err();
    assert_matches!(error, Some(Error::Refused(Rejection::RecipeMismatch { .. })));
    assert_matches!(rank_by_invariants(&index, &oriented, &job), Err(Error::Refused(Rejection::RecipeMismatch { .. })));

    let mut truncated = oriented.clone();
    truncated.bytes.truncate(300);
    assert_matches!(library.search(&truncated, 5), Err(Error::Refused(Rejection::DescriptorSize { actual: 300, .. })));

    let mut request = Request::default();
    request.settings.rotation_bandwidth = Some(0);
    let error = library.search_with(&oriented, &request, &job).err();
    assert_matches!(error, Some(Error::Refused(Rejection::ZeroRotationBandwidth)));
    request.settings.rotation_bandwidth = Some(1);
    assert_eq!(library.search_with(&oriented, &request, &job).unwrap().matches.len(), 20);

    let mut options = SearchOptions::default();
    options.same_size = true;
    let error = library.run_query(&oriented.into(), &options, &job).err();
    assert_matches!(error, Some(Error::Refused(Rejection::UnknownQuerySize)));
}
