//! What the window saves.

use std::path::Path;

use egui::Key;
use egui_kittest::kittest::Queryable;

use super::driver::{Window, settle};
use super::{click, labels, strip, with_a_chair};
use crate::report::read_csv;

/// Answers the open prompt with `path`.
pub fn enter_path(window: &mut Window, path: &Path) {
    window.get_by(|node| node.is_focused() && node.role() == egui::Role::TextInput).type_text(path.to_str().unwrap());
    window.step();
    window.key_press(Key::Enter);
    settle(window);
}

#[test]
fn the_exported_matches_are_those_of_the_strip_and_of_the_command() {
    let (directory, mut window) = with_a_chair(false);
    let output_directory = directory.path.join("out");
    for format in ["As JSON…", "As CSV…"] {
        click(&mut window, "Export the list");
        click(&mut window, format);
        enter_path(&mut window, &output_directory);
    }
    let expected = directory.json(&["search", "query.obj"]);
    let json = std::fs::read(output_directory.join("matches.json")).unwrap();
    assert_eq!(serde_json::from_slice::<Vec<serde_json::Value>>(&json).unwrap(), expected);

    let rows = read_csv(&output_directory.join("matches.csv"));
    assert_eq!(rows.len(), 9);
    assert!(rows[0]["path"].ends_with(&strip(&window)[0]));
    for (row, line) in rows.iter().zip(&expected) {
        for key in ["rank", "mirrored", "resembles", "look_alike", "offline"] {
            assert_eq!(row[key], line[key].to_string(), "{key}");
        }
        for key in ["similarity", "correlation"] {
            assert_eq!(row[key].parse::<f32>().unwrap(), line[key].as_f64().unwrap() as f32, "{key}");
        }
        assert_eq!(row["size_mm"].split(' ').count(), 3);
        assert_eq!(row["transform"].split(' ').count(), 16);
    }
}

#[test]
fn aligning_a_folder_writes_the_table_of_the_command_and_obeys_no_mirror_images() {
    let (directory, mut window) = with_a_chair(false);
    let mesh = crate::support::make_asymmetric_mesh();
    let mirrored = crate::support::moved(&mesh, &mut fastrand::Rng::with_seed(1), -1.0);
    let input_directory = directory.save("../input/mirrored.stl", &mirrored).with_file_name("");
    super::drop_path(&mut window, &directory.save("../fixed.stl", &mesh));
    settle(&mut window);
    for (output_name, flags, expected_mirrored) in [("both", &[][..], "true"), ("same hand", &["--no-mirror"], "false")]
    {
        let output_directory = directory.path.join(output_name);
        click(&mut window, "Align a folder to the query…");
        enter_path(&mut window, &input_directory);
        enter_path(&mut window, &output_directory);
        assert_eq!(labels(&window, &format!("Aligned 1 model. Saved {}", output_directory.display())).len(), 1);
        let rows = read_csv(&output_directory.join("alignment.csv"));
        assert_eq!(rows[0]["mirrored"], expected_mirrored);

        std::fs::remove_dir_all(&output_directory).unwrap();
        let arguments =
            ["align", "fixed.stl", input_directory.to_str().unwrap(), "--out", output_directory.to_str().unwrap()];
        directory.json(&[&arguments, flags].concat());
        assert_eq!(read_csv(&output_directory.join("alignment.csv")), rows);
        click(&mut window, "No mirror images");
    }
}
