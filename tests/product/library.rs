//! The catalogue: keeping up with folders, and surviving what happens to it.

use std::assert_matches;
use std::fs;

use shapekin::descriptor::{Kind, Recipe};
use shapekin::library::{Error, Filter, Order, Rejection};
use shapekin::mesh::Format;
use shapekin::samples::Family;
use shapekin::{Job, Library};

use crate::support::{TestDirectory, make_asymmetric_mesh, sample, text};

const SOME: [Family; 3] = [Family::Mug, Family::Chair, Family::Gear];

#[test]
fn only_what_is_new_is_described() {
    let (home, counts) = (TestDirectory::with(&SOME, 2), |home: &TestDirectory| {
        let report = home.index();
        [report.read, report.described, report.removed, home.library().model_count().unwrap()]
    });
    assert_eq!((counts(&home), counts(&home)), ([6, 6, 0, 6], [0, 0, 0, 6]));
    fs::rename(home.models.join("mug"), home.models.join("cups")).unwrap();
    fs::copy(home.models.join("gear/gear-01.stl"), home.models.join("copy.stl")).unwrap();
    assert_eq!(counts(&home), [3, 0, 2, 7]);
    home.save("chair/chair-01.stl", &make_asymmetric_mesh());
    fs::remove_file(home.models.join("chair/chair-02.stl")).unwrap();
    assert_eq!(counts(&home), [1, 1, 1, 6]);
    assert_eq!(home.search(&make_asymmetric_mesh(), 1), ["chair-01.stl"]);
    assert_eq!(home.library().coverage(Recipe::default()).unwrap().described, 5);
    assert!(!home.search(&sample(Family::Chair, 2), 20).contains(&"chair-02.stl".into()));
}

#[test]
fn an_unplugged_folder_stays_searchable_and_comes_back_unread() {
    let (home, job) = (TestDirectory::with(&SOME, 2), Job::default());
    let (library, away) = (home.library(), home.path.join("away"));
    home.index();
    fs::rename(&home.models, &away).unwrap();
    assert_eq!(home.index().offline.len(), 1);
    fs::create_dir(&home.models).unwrap();
    assert_eq!(home.index().offline.len(), 1);

    // A method that was never used is computed from the previews.
    let query =
        Recipe::new(Kind::Silhouette, None).describe(&shapekin::descriptor::Shape::new(&sample(Family::Gear, 2)));
    let found = library.search(&query, 1).unwrap().remove(0);
    assert!(found.model.offline && found.model.source.name() == "gear-02.stl" && found.peak.height > 0.99);

    let wrong = home.save("../other/mug/mug-01.stl", &make_asymmetric_mesh()).with_file_name("..");
    assert_matches!(
        library.move_folder(&library.folder(&home.models).unwrap(), &wrong),
        Err(Error::Refused(Rejection::FilesMissing { .. }))
    );
    let moved = library.move_folder(&library.folder(&home.models).unwrap(), &away).unwrap();
    assert_eq!(library.scan(&[moved], &job).unwrap().unchanged, 6);
    assert!(library.search(&query, 1).unwrap()[0].mesh().is_ok());
    library.forget_folder(&library.folder(&away).unwrap()).unwrap();
    assert_eq!((library.model_count().unwrap(), library.coverage(Recipe::default()).unwrap().shapes), (0, 0));
}

#[test]
fn nested_folders_count_once_in_either_order() {
    let home = TestDirectory::with(&SOME, 2);
    for (folder, read) in [("models/mug", 2), ("models", 4), ("models/gear", 0), ("models/../models", 0)] {
        assert_eq!(home.json(&["index", folder])[0]["read"], read);
    }
    assert_matches!(&home.json(&["folders"])[..], [only] if only["models"] == 6);
    assert_eq!(home.json(&["index", "models", "--exclude", "GEAR", "--exclude", "*-02.stl"])[0]["models"], 2);
}

#[test]
fn filters_narrow_lists_and_searches() {
    let home = TestDirectory::with(&SOME, 2);
    home.save("gear/Inch 100%.obj", &sample(Family::Gear, 3));
    home.index();
    let (library, any) = (home.library(), Filter::default);
    let names = |filter: Filter, order| -> Vec<String> {
        library
            .list(&filter, order)
            .unwrap()
            .into_iter()
            .map(|id| library.model(id).unwrap().unwrap().source.name())
            .collect()
    };
    assert_eq!(names(Filter { name: "0% INCH".into(), ..any() }, Order::Path), ["Inch 100%.obj"]);
    assert_eq!(names(Filter { format: Some(Format::Obj), ..any() }, Order::Newest), ["Inch 100%.obj"]);
    assert_eq!(
        names(Filter { folder: Some(home.models.join("gear")), ..any() }, Order::Name),
        ["gear-01.stl", "gear-02.stl", "Inch 100%.obj"]
    );
    assert!(
        names(Filter { smallest: [Some(500.0), None, None], ..any() }, Order::Largest)
            .iter()
            .map(|name| &name[..5])
            .eq(["chair"; 2])
    );
    assert_eq!(home.json(&["search", "models/mug/mug-01.stl", "--folder", "models/chair"]).len(), 2);
    let outside = home.run(&["search", "models/mug/mug-01.stl", "--folder", "models/cha"]);
    assert!(outside.stdout.is_empty() && text(&outside.stderr).contains("holds none of the library's files"));
    assert_eq!(home.json(&["search", "models/mug/mug-01.stl", "--max-size", "500"]).len(), 5);
    home.json(&["index", "models", "--unit", "in"]);
    assert_eq!(home.json(&["search", "models/mug/mug-01.stl", "--max-size", "500"]).len(), 0);
}

#[test]
fn each_order_puts_its_extreme_first() {
    let directory = TestDirectory::new();
    let create_cube = |side| shapekin::samples::solids::block([0.0; 3], [side; 3]);
    directory.save("a/first path.stl", &create_cube(5.0));
    directory.save("b/a name.stl", &create_cube(6.0));
    directory.save("b/detailed.stl", &shapekin::samples::solids::ball(3.0, 16));
    directory.save("b/large.stl", &create_cube(50.0));
    crate::fixtures::set_mtime(&directory.save("b/new.stl", &create_cube(7.0)), 4_000_000_000);
    directory.index();
    let library = directory.library();
    for (order, expected) in [
        (Order::Path, "first path.stl"),
        (Order::Name, "a name.stl"),
        (Order::Detail, "detailed.stl"),
        (Order::Largest, "large.stl"),
        (Order::Newest, "new.stl"),
    ] {
        let first_id = library.list(&Filter::default(), order).unwrap()[0];
        assert_eq!(library.model(first_id).unwrap().unwrap().source.name(), expected);
    }
}

#[test]
fn a_filter_that_stays_follows_the_library() {
    let (home, job) = (TestDirectory::with(&SOME, 2), Job::default());
    let library = home.library();
    let filter = Filter { name: "mug".into(), largest: [Some(500.0), None, None], ..Filter::default() };
    let passing = || {
        library.index(&home.models, &job).unwrap();
        library.narrowed(&library.descriptors(Recipe::default()).unwrap(), &filter).unwrap().shown()
    };
    assert_eq!((passing(), passing()), (2, 2));
    fs::rename(home.models.join("gear/gear-01.stl"), home.models.join("mug/gear.stl")).unwrap();
    assert_eq!(passing(), 3);
    let mut folder = library.folder(&home.models).unwrap();
    folder.unit = 1000.0;
    library.update_folder(&folder).unwrap();
    assert_eq!(passing(), 0);
}

#[test]
fn a_newer_or_damaged_library_is_named_and_left_alone() {
    let home = TestDirectory::with(&SOME, 1);
    home.index();
    let catalogue = home.path.join("library/catalogue.sqlite");
    home.execute_sql("PRAGMA user_version = 99");
    assert_matches!(Library::open(home.path.join("library")).map(drop), Err(Error::Newer { found: 99, .. }));
    home.execute_sql(&format!("PRAGMA user_version = {}", shapekin::library::FORMAT_VERSION));
    let whole = fs::read(&catalogue).unwrap();
    for damaged in [b"not a database, but long enough to be taken for one".repeat(9), whole[..whole.len() / 3].to_vec()]
    {
        fs::write(&catalogue, &damaged).unwrap();
        let output = home.run(&["index", "models"]);
        assert!(
            output.status.code() == Some(1) && text(&output.stderr).contains("is damaged"),
            "{}",
            text(&output.stderr)
        );
        assert_eq!(fs::read(&catalogue).unwrap(), damaged);
    }
}

#[test]
fn several_processes_index_one_library_at_once() {
    let home = TestDirectory::with(&Family::ALL, 2);
    let children =
        [(); 3].map(|()| home.command(&["index", "models"]).stdout(std::process::Stdio::null()).spawn().unwrap());
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!((home.index().unchanged, home.search(&make_asymmetric_mesh(), 99).len()), (24, 24));
}
