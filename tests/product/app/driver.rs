//! Drives the window without a display. The speed benchmark uses this too.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui_kittest::Harness;
use shapekin::Library;
use shapekin::app::App;
use shapekin::jobs::Pool;

pub type Window = Harness<'static, App>;

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

/// Opens the window on a library, and waits until it is at rest. With `gpu`, it can be rendered.
pub fn open(library: &Path, gpu: bool) -> Window {
    let (library, builder) = (Library::open(library).unwrap(), Harness::builder().with_size([1440.0, 900.0]));
    // The driver that the real window would choose, where the harness prefers software.
    let setup = || eframe::egui_wgpu::WgpuSetupCreateNew::without_display_handle().into();
    let mut window = if gpu { builder.wgpu_setup(setup()) } else { builder }
        .build_eframe(|context| App::new(context, library, Pool::new(None), Vec::new()));
    settle(&mut window);
    window
}

pub fn drop_path(window: &mut Window, path: &Path) {
    drop_paths(window, &[path]);
}

pub fn drop_paths(window: &mut Window, paths: &[&Path]) {
    for &path in paths {
        window.input_mut().dropped_files.push(Arc::new(Dropped(path.into())));
    }
    window.step();
}

/// Draws frames until something holds. Only a hang takes as long as this waits.
#[track_caller]
pub fn wait(window: &mut Window, mut done: impl FnMut(&Window) -> bool) {
    let start = Instant::now();
    while !done(window) {
        assert!(start.elapsed() < Duration::from_secs(120), "the window never got there");
        std::thread::sleep(Duration::from_millis(2));
        window.step();
    }
}

/// Draws frames until no job has been under way for several in a row.
#[track_caller]
pub fn settle(window: &mut Window) {
    let mut calm = 0;
    wait(window, |window| {
        calm = if window.state().is_idle() { calm + 1 } else { 0 };
        calm > 6
    });
}
