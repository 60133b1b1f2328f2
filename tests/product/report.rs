//! The files that the commands write.

use std::collections::HashMap;
use std::path::Path;

use shapekin::samples::Family;
use shapekin::sphere::{Hand, Volume, Zyz};

use crate::support::{TestDirectory, make_asymmetric_mesh, moved, sample, text};

/// The rows of the CSV file at `path`, by column name.
pub fn read_csv(path: &Path) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

#[test]
fn inspect_writes_the_figures_the_volume_and_the_peaks() {
    let directory = TestDirectory::new();
    let rotation = Zyz { alpha: 1.0, beta: 0.8, gamma: 4.0 }.rotation();
    directory.save("a.stl", &make_asymmetric_mesh().transformed(&rotation.to_homogeneous()).unwrap());
    directory.save("b.stl", &make_asymmetric_mesh());
    for (method, figure) in [("oriented", "orientations-match.png"), ("silhouette", "contour-distance.csv")] {
        let output_directory = directory.path.join(method);
        let line =
            directory.json(&["inspect", "models/a.stl", "models/b.stl", "--out", method, "--method", method]).remove(0);
        let correlation = line["correlation"].as_f64().unwrap();

        let bytes = std::fs::read(output_directory.join("correlation.npy")).unwrap();
        let file = npyz::NpyFile::new(bytes.as_slice()).unwrap();
        assert_eq!(file.shape(), [64; 3]);
        let volume = Volume { bandwidth: 32, hand: Hand::Same, values: file.into_vec().unwrap() };
        let maximum = volume.local_maxima().next().unwrap();
        assert!(maximum.rotation.angle_to(&rotation) < 0.1);
        assert!((f64::from(maximum.height) - correlation).abs() < 0.02);

        let peak = &read_csv(&output_directory.join("peaks.csv"))[0];
        assert!((peak["height"].parse::<f64>().unwrap() - correlation).abs() < 1e-3);
        assert!((peak["beta"].parse::<f64>().unwrap() - 0.8_f64.to_degrees()).abs() < 3.0);
        for name in [figure, "views.png", "shares-by-view.npy"] {
            assert!(output_directory.join(name).exists(), "{method}: {name}");
        }
    }
}

#[test]
fn the_table_of_a_batch_agrees_with_its_json_and_omits_unreadable_files() {
    let directory = TestDirectory::new();
    directory.save("../fixed.stl", &make_asymmetric_mesh());
    directory.save("../=copy.stl", &moved(&make_asymmetric_mesh(), &mut fastrand::Rng::with_seed(1), 2.0));
    directory.save("chair.stl", &sample(Family::Chair, 1));
    directory.write("page.stl", "<html>");
    let output = directory.run(&["align", "fixed.stl", "=copy.stl", "models", "--out", "out", "--json"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("page.stl: is a saved web page"));

    let copy: serde_json::Value = serde_json::from_str(text(&output.stdout).lines().next().unwrap()).unwrap();
    let rows = read_csv(&directory.path.join("out/alignment.csv"));
    assert_eq!(rows.len(), 2);
    assert_eq!(rows[1]["path"], "'=copy.stl");
    assert_eq!(rows[1]["verdict"], "exact");
    let columns = [
        ("scale", &copy["scale"]),
        ("rms", &copy["rms"]),
        ("correlation", &copy["correlation"]),
        ("m13", &copy["saved_transform"][7]),
    ];
    for (column, expected) in columns {
        assert_eq!(rows[1][column].parse::<f32>().unwrap(), expected.as_f64().unwrap() as f32, "{column}");
    }
}

#[test]
fn eval_writes_each_query_with_its_class_and_first_match() {
    let directory = TestDirectory::with(&[Family::Mug, Family::Chair], 2);
    directory.save("single/gear.stl", &sample(Family::Gear, 1));
    let summary = directory.json(&["eval", "models", "--out", "out"]).pop().unwrap();
    let settings = std::fs::read(directory.path.join("out/settings.json")).unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&settings).unwrap(), summary);

    let rows = read_csv(&directory.path.join("out/queries.csv"));
    assert_eq!(rows.len(), 5);
    assert_eq!(rows[0]["class"], "chair");
    assert_eq!(rows[0]["nn"], "100.00");
    assert_eq!(rows[0]["first_match"], rows[1]["path"]);
    assert_eq!(rows[4]["class"], "single");
    assert_eq!(rows[4]["nn"], "");
}
