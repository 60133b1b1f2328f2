//! The Compare tab, and the one pose that all panels share.

use egui_kittest::kittest::Queryable;
use fastrand::Rng;
use shapekin::Mesh;

use super::driver::{Window, drop_path, drop_paths, open, settle};
use super::export::enter_path;
use super::{click, click_at, labels, with_a_chair};
use crate::compare::make_stepped_bar;
use crate::support::{TestDirectory, make_asymmetric_mesh, moved};

/// A window on which `old` and `new` have been dropped together.
fn open_pair(old: &Mesh, new: &Mesh) -> (TestDirectory, Window) {
    let directory = TestDirectory::new();
    let mut window = open(&directory.path.join("library"), true);
    drop_paths(&mut window, &[&directory.save("old.stl", old), &directory.save("new.stl", new)]);
    settle(&mut window);
    (directory, window)
}

/// The number of pixels in the view `label` whose colour passes `is_counted`.
fn count_pixels(window: &mut Window, label: &str, is_counted: impl Fn([i32; 3]) -> bool) -> usize {
    let picture = window.render().unwrap();
    let rect = window.get_by_label(label).rect().shrink2(egui::vec2(62.0, 30.0));
    let pixels = picture.enumerate_pixels().filter(|(x, y, _)| rect.contains(egui::pos2(*x as f32, *y as f32)));
    pixels.filter(|(.., pixel)| is_counted([0, 1, 2].map(|channel| pixel[channel].into()))).count()
}

#[test]
fn two_dropped_files_are_compared_with_the_numbers_of_the_command() {
    let revision = moved(&make_stepped_bar([8.0, -0.25]), &mut Rng::with_seed(1), 1.0);
    // The steps face the default camera.
    let upright = shapekin::mesh::Transform::new_rotation([std::f64::consts::FRAC_PI_2, 0.0, 0.0].into());
    let (directory, mut window) = open_pair(&make_stepped_bar([0.0; 2]).transformed(&upright).unwrap(), &revision);
    let output = directory.run(&["compare", "models/old.stl", "models/new.stl"]).stdout;
    assert_eq!(labels(&window, "Changed: "), [crate::support::text(&output).lines().next().unwrap()]);
    assert_eq!(labels(&window, "2 regions beyond").len(), 1);

    let is_red = |[red, _, blue]: [i32; 3]| red > blue + 60;
    let is_blue = |[red, _, blue]: [i32; 3]| blue > red + 40;
    assert!(count_pixels(&mut window, "View of the match", is_red) > 500);
    let blue_count = count_pixels(&mut window, "View of the match", is_blue);
    assert!(blue_count > 500, "the 0.25 mm notch has {blue_count} pixels");
    let region = labels(&window, "Removed 0.25 mm").remove(0);
    click(&mut window, &region);
    assert!(count_pixels(&mut window, "View of the match", is_blue) > blue_count * 5 / 4, "it is framed");

    click(&mut window, "Report");
    click(&mut window, "As HTML, with pictures…");
    enter_path(&mut window, &directory.path.join("out"));
    directory.json(&["compare", "models/old.stl", "models/new.stl", "--report", "expected.html"]);
    let read = |name: &str| std::fs::read(directory.path.join(name)).unwrap();
    assert!(read("out/comparison.html") == read("expected.html"));
}

#[test]
fn a_scaled_copy_deviates_until_the_user_allows_scaling() {
    let original = make_asymmetric_mesh();
    let (directory, mut window) = open_pair(&original, &moved(&original, &mut Rng::with_seed(2), 1.03));
    assert!(labels(&window, "Identical").is_empty());
    assert_eq!(labels(&window, "were scaled by 0.97087").len(), 1);
    let export_length = |window: &mut Window, name: &str| {
        click(window, "Export");
        click(window, "As STL…");
        enter_path(window, &directory.path.join(name));
        Mesh::read(directory.path.join(name).join("new.stl")).unwrap().measure_spread()[0]
            / original.measure_spread()[0]
    };
    assert!((export_length(&mut window, "true") - 1.03).abs() < 1e-4);
    click(&mut window, "Measure that");
    assert!((export_length(&mut window, "scaled") - 1.0).abs() < 1e-4);
    assert_eq!(labels(&window, "Identical").len(), 1);
    assert_eq!(labels(&window, "Measured with the match scaled by 0.97087").len(), 1);
    click(&mut window, "Keep the files' coordinates");
    assert_eq!((labels(&window, "Different: ").len(), labels(&window, "Exact fit").len()), (1, 0));
}

#[test]
fn a_section_is_capped() {
    let solid = make_stepped_bar([0.0; 2]);
    let (_directory, mut window) = open_pair(&solid, &moved(&solid, &mut Rng::with_seed(3), 1.0));
    click(&mut window, "Side by side");
    // 0.72 of the query's colour.
    let is_cap = |[red, green, blue]: [i32; 3]| (red - 176).abs() + (green - 122).abs() + (blue - 60).abs() < 4;
    assert!(count_pixels(&mut window, "View of the query", is_cap) < 100);
    click(&mut window, "z");
    assert!(count_pixels(&mut window, "View of the query", is_cap) > 3000);
}

#[test]
fn a_dropped_file_can_be_compared_with_the_previous_query() {
    let (directory, mut window) = with_a_chair(false);
    assert!(labels(&window, "Compare it with").is_empty(), "the sample was not the user's query");
    drop_path(&mut window, &directory.save("../other.stl", &make_asymmetric_mesh()));
    settle(&mut window);
    assert_eq!(labels(&window, "Query: "), ["Query: other.stl"]);
    click(&mut window, "Compare it with the previous query, query.obj");
    assert_eq!(labels(&window, "Query: "), ["Query: query.obj"]);
    assert_eq!((labels(&window, "other.stl").is_empty(), labels(&window, "Different: ").len()), (false, 1));
}

#[test]
fn a_picked_peak_is_the_pose_of_every_panel() {
    let (_directory, mut window) = with_a_chair(true);
    let render_tile = |window: &mut Window| {
        let rect = window.get_by_label("Match 1: chair-02.stl").rect().shrink(8.0);
        let [x, y, side] = [rect.left(), rect.top(), rect.width()].map(|length| length as u32);
        image::imageops::crop_imm(&window.render().unwrap(), x, y, side, side).to_image()
    };
    let best_tile = render_tile(&mut window);
    assert_eq!(labels(&window, "Identical").len(), 1);

    click(&mut window, "Correlation");
    let best_correlation = labels(&window, "Correlation here");
    click(&mut window, "Peak 3");
    assert_eq!(labels(&window, "at the peak that you picked").len(), 1);
    assert_ne!(labels(&window, "Correlation here"), best_correlation);
    assert!(render_tile(&mut window) != best_tile);
    click(&mut window, "Compare");
    assert_eq!(labels(&window, "Different: ").len(), 1);

    click(&mut window, "Back to the best fit");
    assert_eq!(labels(&window, "Identical").len(), 1);
    assert!(render_tile(&mut window) == best_tile);
    click(&mut window, "Correlation");
    assert_eq!(labels(&window, "Correlation here"), best_correlation);
}

#[test]
fn the_ruler_measures_between_two_clicked_points() {
    let sphere = shapekin::samples::solids::ball(10.0, 96);
    let (_directory, mut window) = open_pair(&sphere, &sphere);
    let rect = window.get_by_label("View of the query").rect();
    // The sphere fills 0.94 of the shorter side.
    let offset = egui::vec2(0.25 * rect.size().min_elem(), 0.0);
    click_at(&mut window, rect.center() - offset);
    for _ in 0..40 {
        window.step();
    }
    click_at(&mut window, rect.center() + offset);
    let label = labels(&window, "Ruler: ").remove(0);
    let distance: f64 = label.split(' ').nth(1).unwrap().parse().unwrap();
    assert!((8.0..10.0).contains(&distance), "{label}");
}
