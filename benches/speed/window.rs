//! The window, driven without a display: how soon a drop is answered, and what a frame costs.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use egui::Key;
use egui_kittest::kittest::Queryable;
use shapekin::mesh::Export;
use shapekin::{Job, Library};

use crate::workbench::{files, fresh, work};
use crate::{features, inputs, median, time, timed};

#[path = "../../tests/product/app/driver.rs"]
mod driver;

use driver::Window;

fn spread(mut frames: Vec<f64>) -> String {
    frames.sort_by(f64::total_cmp);
    let [middle, high] = [0.5, 0.99].map(|share| time(frames[(share * frames.len() as f64) as usize]));
    format!("median {middle}, 99th percentile {high}")
}

/// Scrolls the grid for some seconds, and goes on drawing frames until no job is left.
fn scroll(window: &mut Window, seconds: u64) -> String {
    let (mut frames, start) = (Vec::new(), Instant::now());
    while start.elapsed().as_secs() < seconds || !window.state().is_idle() {
        window.hover_at(egui::pos2(120.0, 500.0));
        window.step();
        let (unit, delta, phase) = (egui::MouseWheelUnit::Point, egui::vec2(0.0, -12.0), egui::TouchPhase::Move);
        window.input_mut().events.extend((start.elapsed().as_secs() < seconds).then(|| egui::Event::MouseWheel {
            unit,
            delta,
            phase,
            modifiers: Default::default(),
            source: egui::MouseWheelSource::Unknown,
        }));
        frames.push(timed(|| window.step()).0);
        std::thread::sleep(Duration::from_millis(16));
    }
    spread(frames)
}

/// Drops a file. Gives the seconds until the strip is there, and until its thumbnails and the exact pose are.
fn answer(window: &mut Window, path: &Path) -> [f64; 2] {
    let (name, start) = (format!("Query: {}", path.file_name().unwrap_or_default().display()), Instant::now());
    driver::drop_path(window, path);
    driver::wait(window, |window| {
        window.query_all_by_label(&name).count() > 0 && window.query_all_by_label_contains("Match ").count() > 3
    });
    let strip = start.elapsed().as_secs_f64();
    driver::settle(window);
    [strip, start.elapsed().as_secs_f64()]
}

/// How long the window takes to come to rest after the user has done something.
fn until_at_rest(window: &mut Window, act: impl FnOnce(&mut Window)) -> String {
    time(timed(|| (act(window), driver::settle(window))).0)
}

/// The window on a library that is there already.
pub fn browse(directory: &Path) -> Result<()> {
    let (seconds, mut window) = timed(|| driver::open(directory, false));
    println!("  the window: at rest after {}, with its grid full and its folders rescanned", time(seconds));
    println!("  a frame while scrolling: {}", scroll(&mut window, 8));
    psb_answers(&mut window);
    let filtering = until_at_rest(&mut window, |window| {
        window.get_by_label("Filter by name").focus();
        window.get_by_label("Filter by name").type_text("12");
    });
    println!("  a filter by name, on the grid and the strip: {filtering}");
    Ok(())
}

fn psb_answers(window: &mut Window) {
    let answers: Vec<[f64; 2]> =
        files(&work("data/psb/test"), "off").iter().step_by(45).map(|path| answer(window, path)).collect();
    let [strip, all] = [0, 1].map(|part| time(median(answers.iter().map(|answer| answer[part]))));
    println!("  a PSB model: strip after {strip}; thumbnails and exact pose after {all}");
}

/// Whole frames with the graphics driver's part, while the view is dragged. Saves a picture of each tab.
pub fn draw() -> Result<()> {
    let directory = fresh("drawn")?;
    let mut window = driver::open(&directory.join("library"), true);
    let measure = |window: &mut Window, name: &str, view: &str| {
        driver::settle(window);
        let middle = window.get_by_label(view).rect().center();
        window.drag_at(middle);
        let frame = |step: u8| {
            window.hover_at(middle + egui::vec2(f32::from(step % 20), 0.0));
            timed(|| (window.step(), window.render().expect("it renders"))).0
        };
        println!("Window: a frame of {name}, drawn and read back: {}", spread((0..101).map(frame).collect()));
        window.drop_at(middle);
        driver::settle(window);
        anyhow::Ok(window.render().map_err(anyhow::Error::msg)?.save(directory.join(format!("{name}.png")))?)
    };
    window.get_by_label("Deviation").click();
    measure(&mut window, "deviation", "View of the query")?;
    window.key_press(Key::Num2);
    measure(&mut window, "views", "Sphere of the query's views")?;
    window.key_press(Key::Num3);
    measure(&mut window, "correlation", "The match, to turn by hand")?;
    let scan = directory.join("scan.stl");
    std::fs::write(&scan, Export::Stl.bytes(&inputs::scan(1_000_000)))?;
    window.key_press(Key::Num1);
    driver::drop_path(&mut window, &scan);
    driver::settle(&mut window);
    window.get_by_label("Side by side").click();
    measure(&mut window, "a-million-triangles", "View of the query")?;
    measure_duplicates_frames(&mut window, &directory)
}

/// Times the frames of the Duplicates tab while it scrolls through 1,000 groups, with files in `work_directory`.
fn measure_duplicates_frames(window: &mut Window, work_directory: &Path) -> Result<()> {
    let model_directory = work_directory.join("copies");
    std::fs::create_dir(&model_directory)?;
    for index in 0..1000 {
        let bytes = Export::Stl.bytes(&inputs::shape(index));
        std::fs::write(model_directory.join(format!("{index}.stl")), &bytes)?;
        std::fs::write(model_directory.join(format!("{index} (1).stl")), &bytes)?;
    }
    driver::drop_path(window, &model_directory);
    driver::settle(window);
    window.key_press(Key::Num4);
    driver::settle(window);
    let measure_frame = |_| {
        window.key_press(Key::ArrowDown);
        timed(|| (window.step(), window.render().expect("it renders"))).0
    };
    println!("Window: a frame of duplicates, drawn and read back: {}", spread((0..201).map(measure_frame).collect()));
    driver::settle(window);
    Ok(window.render().map_err(anyhow::Error::msg)?.save(work_directory.join("duplicates.png"))?)
}

pub fn run() -> Result<()> {
    let (directory, folder) = (fresh("window-library")?, inputs::collection(10_000)?);
    let (seconds, mut window) = timed(|| driver::open(&directory, false));
    println!("Window: first start with the samples: {}", time(seconds));

    // Frames while it indexes, with a query on screen and the grid scrolling.
    driver::drop_path(&mut window, &folder);
    println!("Window: a frame while indexing and scrolling: {}", scroll(&mut window, 30));
    anyhow::ensure!(Library::open(&directory)?.index(&folder, &Job::default())?.unchanged == 10_000);

    println!("Window: among 10,000 models");
    psb_answers(&mut window);
    for (name, [path, _]) in features::subjects()? {
        let [strip, all] = answer(&mut window, &path).map(time);
        println!("  the {name}: strip after {strip}; thumbnails and exact pose after {all}");
        let [views, correlation, _] =
            [Key::Num2, Key::Num3, Key::Num1].map(|key| until_at_rest(&mut window, |window| window.key_press(key)));
        let mut own = driver::open(&fresh("library")?, false);
        let index = until_at_rest(&mut own, |window| driver::drop_path(window, &path.with_file_name("")));
        let duplicates = until_at_rest(&mut own, |window| window.key_press(Key::Num4));
        println!(
            "    Views {views}, Correlation {correlation}; by themselves: index both {index}, Duplicates {duplicates}"
        );
    }
    Ok(())
}
