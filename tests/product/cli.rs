//! The command line's contract: keys, streams and exit codes.

use std::process::Stdio;

use shapekin::samples::Family;

use crate::support::{TestDirectory, apart, make_asymmetric_mesh, motion, text, transform};

#[test]
fn the_demo_finds_the_chairs_and_leaves_the_library_empty() {
    let home = TestDirectory::new();
    let results = home.json(&["demo", "--top", "9", "--sheet", "sheet.png"]);
    let is_chair = |result: &serde_json::Value| result["path"].as_str().unwrap().contains("chair-0");
    assert!(
        results[..8].iter().all(|result| is_chair(result) && result["resembles"] == true) && !is_chair(&results[8])
    );
    assert!(image::open(home.path.join("sheet.png")).unwrap().width() > 1000);
    assert_eq!(home.library().model_count().unwrap(), 0);
}

#[test]
fn index_reports_bad_files_and_search_breaks_ties_by_path() {
    let (home, truth) = (TestDirectory::with(&[Family::Mug], 2), motion(&mut fastrand::Rng::with_seed(1), 1.0));
    // Indexed first, so that the order of the rows is not that of the paths.
    home.save("z.stl", &make_asymmetric_mesh());
    home.index();
    home.save("b.ply", &make_asymmetric_mesh());
    home.save("a.stl", &make_asymmetric_mesh());
    home.save("../query.obj", &make_asymmetric_mesh().transformed(&truth).unwrap());
    home.write("page.stl", "<!DOCTYPE html><html>");
    let output = home.run(&["index", "models"]);
    assert!(output.status.success() && text(&output.stderr).contains("page.stl: is a saved web page"));
    assert_eq!(home.json(&["problems"]).len(), 1);

    let results = home.json(&["search", "query.obj", "--top", "4"]);
    let place =
        |name: &str| results.iter().position(|result| result["path"].as_str().unwrap().ends_with(name)).unwrap();
    assert!(
        results.len() == 4
            && place("a.stl") < place("z.stl")
            && results[3]["rank"] == 4
            && results[3]["resembles"] == false
    );
    assert!(
        results[0]["correlation"].as_f64().unwrap() > 0.98
            && apart(&make_asymmetric_mesh(), &transform(&results[0]["transform"]), &truth) < 1.0
    );
    assert!(text(&home.run(&["search", "query.obj"]).stdout).contains("resemblance ends here"));
}

#[test]
fn exit_codes_tell_failure_from_wrong_usage() {
    let home = TestDirectory::with(&[Family::Mug], 1);
    let cases: [(&[&str], i32); 7] = [
        (&["info", "models/mug/mug-01.stl"], 0),
        (&["info", "missing.stl"], 1),
        (&["search", "models/mug/mug-01.stl"], 1),
        (&["index", "missing"], 1),
        (&["serch"], 2),
        (&["search", "a.stl", "--sheet", "models/mug/mug-01.stl"], 2),
        (&["eval", "models", "--bandwidth", "3"], 2),
    ];
    for (arguments, code) in cases {
        let output = home.run(arguments);
        assert_eq!((output.status.code(), output.stderr.is_empty()), (Some(code), code == 0), "{arguments:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_the_window_fails_and_points_to_the_commands() {
    let directory = TestDirectory::new();
    let output = directory.command(&[]).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("shapekin --help"));
}

#[test]
fn errors_of_the_core_get_the_command_or_option_that_remedies_them() {
    let directory = TestDirectory::new();
    directory.save("a.stl", &make_asymmetric_mesh());
    directory.save("b.stl", &make_asymmetric_mesh());
    directory.index();
    let cases: [(&[&str], &str); 3] = [
        (&["forget", "library"], "is not one of the library's folders. `shapekin folders` lists them."),
        (
            &["eval", "models"],
            "has no subfolders with models. Put each class in a subfolder, or give a .cla file with --classes.",
        ),
        (&["not-duplicates", "models/a.stl", "models/b.stl"], "leave one out with `index --exclude`."),
    ];
    for (arguments, expected) in cases {
        let message = text(&directory.run(arguments).stderr);
        assert!(message.trim_end().ends_with(expected), "{message}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let home = TestDirectory::with(&[Family::Mug], 1);
    let mut child =
        home.command(&["info", "models/mug/mug-01.stl"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn eval_takes_classes_from_folders_or_a_file_and_writes_its_data() {
    let home = TestDirectory::with(&[Family::Mug, Family::Chair, Family::Gear], 3);
    let summary = home.json(&["eval", "models", "--out", "out"]).pop().unwrap();
    assert!(["nn", "ft", "st", "dcg"].iter().all(|key| summary[key] == 100.0) && summary["queries"] == 9);
    let written = [
        "precision-recall.png",
        "precision-recall-by-class.png",
        "pruning.png",
        "scores.npy",
        "queries.csv",
        "settings.json",
    ];
    assert!(written.iter().all(|name| home.path.join("out").join(name).exists()));

    home.write("../wrong.cla", "PSB 1\n2 4\n\na 0 2\nmug-01\nchair-01\n\nb 0 2\nmug-02\nchair-02\n");
    let summary = home
        .json(&["eval", "models", "--classes", "wrong.cla", "--method", "silhouette", "--bandwidth", "5"])
        .pop()
        .unwrap();
    assert!(summary["nn"] == 0.0 && summary["bandwidth"] == 5);
}
