//! The window, driven as a user would.

mod compare;
mod driver;
mod duplicates;
mod export;

use egui::Key;
use egui_kittest::kittest::{NodeT, Queryable};
use shapekin::samples::Family;

use crate::support::{TestDirectory, make_asymmetric_mesh, moved, sample};
use driver::{Window, drop_path, open, settle, wait};

/// The texts that hold some words.
fn labels(window: &Window, words: &str) -> Vec<String> {
    window
        .query_all_by_label_contains(words)
        .filter_map(|node| node.accesskit_node().label().or_else(|| node.value()))
        .collect()
}

fn strip(window: &Window) -> Vec<String> {
    labels(window, "Match ")
        .iter()
        .filter_map(|label| Some(label.strip_prefix("Match ")?.split_once(": ")?.1.to_owned()))
        .collect()
}

#[track_caller]
fn click(window: &mut Window, label: &str) {
    window.get_all_by_label(label).find(|node| node.accesskit_node().role() != egui::Role::Label).unwrap().click();
    settle(window);
}

fn click_at(window: &mut Window, place: egui::Pos2) {
    window.hover_at(place);
    window.step();
    window.drag_at(place);
    window.drop_at(place);
    settle(window);
}

/// A window on a library of three families, with a turned chair dropped on it.
fn with_a_chair(gpu: bool) -> (TestDirectory, Window) {
    let home = TestDirectory::with(&[Family::Mug, Family::Chair, Family::Gear], 3);
    let mut window = open(&home.path.join("library"), gpu);
    assert!(strip(&window)[..3].iter().all(|name| name.starts_with("teapot")), "the first start shows the samples");
    drop_path(&mut window, &home.models);
    drop_path(
        &mut window,
        &home.save("../query.obj", &moved(&sample(Family::Chair, 2), &mut fastrand::Rng::with_seed(1), 1.0)),
    );
    settle(&mut window);
    (home, window)
}

#[test]
fn a_dropped_file_fills_the_strip_and_is_drawn_beside_its_match() {
    let (home, mut window) = with_a_chair(true);
    let names = strip(&window);
    assert!(
        names[0] == "chair-02.stl"
            && names[1..3].iter().all(|name| name.starts_with("chair"))
            && !names.concat().contains("teapot"),
        "{names:?}"
    );
    assert_eq!((labels(&window, "Exact fit").len(), labels(&window, "Resemblance ends here").len()), (1, 1));

    // The two viewports show the same outline, one in orange and one in blue.
    let picture = window.render().unwrap();
    let covered = |label: &str, strong: usize| {
        let rect = window.get_by_label(label).rect().shrink(60.0);
        let pixels = (rect.top() as u32..rect.bottom() as u32)
            .flat_map(|y| (0..rect.width() as u32).map(move |x| (rect.left() as u32 + x, y)));
        pixels
            .map(|(x, y)| picture[(x, y)][strong] > picture[(x, y)][2 - strong].saturating_add(25))
            .collect::<Vec<bool>>()
    };
    let (query, model) = (covered("View of the query", 0), covered("View of the match", 2));
    let [both, either] =
        [2, 1].map(|least| query.iter().zip(&model).filter(|(a, b)| u8::from(**a) + u8::from(**b) >= least).count());
    assert!(both > 3000 && 10 * both > 8 * either, "{both} of {either}");

    window.key_press(Key::ArrowRight);
    settle(&mut window);
    window.key_press(Key::Enter);
    settle(&mut window);
    assert_eq!(labels(&window, "Query: "), [format!("Query: {}", names[1])]);
    click(&mut window, "The query before");
    assert_eq!(labels(&window, "Query: "), ["Query: query.obj"]);
    click(&mut window, "Model: gear-01.stl");
    assert_eq!(strip(&window)[0], "gear-01.stl");

    click(&mut window, "Path");
    window.get_by_label("Path").type_text(&format!("\"{}\"", home.write("../page.stl", "<html>").display()));
    window.key_press(Key::Enter);
    settle(&mut window);
    assert_eq!(labels(&window, "is a saved web page").len(), 1);
}

#[test]
fn the_library_follows_its_folder_and_folds_look_alikes() {
    let (home, mut window) = with_a_chair(false);
    home.save("new/again.ply", &sample(Family::Chair, 2));
    wait(&mut window, |window| labels(window, "1 look-alike").len() == 1 && strip(window).len() < 10);
    settle(&mut window);
    let folded = strip(&window).len();
    click(&mut window, "1 look-alike");
    assert!(
        strip(&window).len() >= folded
            && strip(&window)[..2].contains(&"again.ply".into())
            && strip(&window)[..2].contains(&"chair-02.stl".into())
    );

    click(&mut window, "Filter by name");
    window.get_by_label("Filter by name").type_text("mug");
    settle(&mut window);
    assert!(labels(&window, "Model: ").len() == 3 && strip(&window).iter().all(|name| name.starts_with("mug")));
    assert_eq!(labels(&window, "Nothing in the library resembles").len(), 1);
}

#[test]
fn the_query_and_its_match_follow_their_files_and_their_folder() {
    let (home, mut window) = with_a_chair(false);
    let triangles = |mesh: &shapekin::Mesh| format!("{} triangles", mesh.triangles().len());
    click(&mut window, "Model: gear-01.stl");
    window.key_press(Key::ArrowRight);
    settle(&mut window);
    let partner = labels(&window, "Match 3: ")[0].strip_prefix("Match 3: ").unwrap().to_owned();
    let cube = shapekin::samples::solids::block([0.0; 3], [30.0, 20.0, 10.0]);
    home.save(&format!("gear/{partner}"), &cube);
    wait(&mut window, |window| labels(window, &triangles(&cube)).len() == 1);
    home.save("gear/gear-01.stl", &cube);
    wait(&mut window, |window| labels(window, "Exact fit").len() == 1);

    // With the new unit the query is still of the size of its two files.
    click(&mut window, "Same size as the query");
    click(&mut window, "Settings");
    click(&mut window, "in");
    click(&mut window, "Apply");
    wait(&mut window, |window| labels(window, "762 × 508 × 254 mm").len() == 1);
    settle(&mut window);
    assert_eq!(strip(&window).len(), 2);

    click(&mut window, "Settings");
    click(&mut window, "Forget it…");
    assert_eq!(home.library().model_count().unwrap(), 9);
    click(&mut window, "Forget it");
    assert_eq!(home.library().model_count().unwrap(), 0);
}

#[test]
fn choosing_a_match_moves_no_tile() {
    let (home, mut window) = with_a_chair(false);
    home.save("new/again.ply", &sample(Family::Chair, 1));
    wait(&mut window, |window| labels(window, "1 look-alike").len() == 1);
    click(&mut window, "Model: chair-01.stl");
    let before = strip(&window);
    assert_eq!(before[..2], ["chair-01.stl", "again.ply"]);
    click(&mut window, &format!("Match 4: {}", before[3]));
    assert_eq!(strip(&window), before);
}

#[test]
fn a_pause_holds_through_a_rescan_until_it_is_lifted() {
    // Seconds of work, however many cores there are.
    let each = 24 * std::thread::available_parallelism().unwrap().get();
    let home = TestDirectory::with(&Family::ALL, each as u64);
    let mut window = open(&home.path.join("library"), false);
    drop_path(&mut window, &home.models);
    // The button moves once the folder has taken the samples' place.
    wait(&mut window, |window| ["Pause", "Settings"].iter().all(|label| window.query_by_label(label).is_some()));
    window.get_by_label("Pause").click();
    wait(&mut window, |window| labels(window, ", paused").len() == 1);

    // Another folder makes the keeper begin anew.
    drop_path(&mut window, &home.save("../more/one.stl", &make_asymmetric_mesh()).with_file_name(""));
    wait(&mut window, |window| {
        labels(window, ", paused").iter().any(|text| text.starts_with("0 of")) && labels(window, "more").len() == 1
    });
    assert!(home.library().model_count().unwrap() < 12 * each);
    click(&mut window, "Go on");
    assert_eq!(home.library().model_count().unwrap(), 12 * each + 1);
}

#[test]
fn the_inspector_follows_a_picked_view_peak_and_bandwidth() {
    let (_home, mut window) = with_a_chair(true);
    click(&mut window, "Method");
    click(&mut window, "silhouette");
    click(&mut window, "Views");
    assert_eq!((strip(&window)[0].as_str(), labels(&window, "324 views").len()), ("chair-02.stl", 1));
    let grid = window.get_by_label("Figure: Silhouettes from every view").rect();
    click_at(&mut window, grid.min + grid.size() * egui::vec2(2.5, 1.5) / 18.0);
    assert_eq!(labels(&window, "Chosen view"), ["Chosen view 20: θ = 15.0°, φ = 35.0°"]);
    window.get_all_by_role(egui::Role::Slider).next().unwrap().set_value_accesskit(5.0);
    settle(&mut window);
    assert_eq!(
        (labels(&window, "100 views").len(), labels(&window, "Chosen view")),
        (1, vec!["Chosen view 1: θ = 9.0°, φ = 45.0°".into()])
    );
    window.render().unwrap();
    click(&mut window, "Feature maps");
    assert_eq!(labels(&window, "Globe of").len(), 3);

    click(&mut window, "Correlation");
    let here =
        |window: &Window| labels(window, "Correlation here: ")[0].rsplit(' ').next().unwrap().parse::<f32>().unwrap();
    click(&mut window, "Peak 1");
    let best = here(&window);
    click(&mut window, "Peak 3");
    assert!(best > 0.9 && here(&window) < best, "{best} and then {}", here(&window));
    assert!(labels(&window, &format!("{:.3}", here(&window))).len() >= 2, "the table has {}", here(&window));
    let map = window.get_by_label("Figure: Highest correlation over β").rect();
    let before = here(&window);
    click_at(&mut window, map.center());
    assert!(here(&window) != before && here(&window) <= best);
    window.render().unwrap();
    click(&mut window, "The search's funnel");
    assert_eq!(labels(&window, "came through every stage").len(), 1);
}

#[test]
fn dragging_the_bandwidth_slider_describes_only_its_final_value() {
    let (directory, mut window) = with_a_chair(false);
    click(&mut window, "Views");
    let slider = window.get_all_by_role(egui::Role::Slider).next().unwrap().rect();
    let get_position = |fraction: f32| slider.left_center() + egui::vec2(fraction * slider.width(), 0.0);
    window.hover_at(get_position(0.12));
    window.step();
    window.drag_at(get_position(0.12));
    for fraction in [0.16, 0.2, 0.25, 0.3] {
        window.hover_at(get_position(fraction));
        settle(&mut window);
    }
    assert_eq!(directory.query_integer("SELECT count(*) FROM record_sets"), 1);
    window.drop_at(get_position(0.3));
    settle(&mut window);
    assert_eq!(directory.query_integer("SELECT count(*) FROM record_sets"), 2);
}
