//! Opens the native window.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;

use super::device_loss::DeviceMonitor;
use super::theme;
use super::window::App;
use crate::jobs::Pool;
use crate::library::Library;

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("the window cannot open, because there is no display that it can use.")]
    NoDisplay,
    #[error("the window cannot open, because there is no usable graphics driver ({0}).")]
    NoDriver(eframe::egui_wgpu::WgpuError),
    #[error("the window cannot open, because it failed to start ({0}).")]
    Other(eframe::Error),
}

/// Why the window has ended.
pub enum WindowExit {
    Closed,
    /// winit cannot open another window after a panic in its loop, so that takes a new process.
    DeviceLost {
        query_path: Option<PathBuf>,
    },
}

/// Opens the window, and returns when it is closed. Of `paths`, a mesh is the query and a directory is added
/// to `library`.
pub fn run_window(library: Library, pool: Pool, paths: Vec<PathBuf>) -> Result<WindowExit, LaunchError> {
    let options = eframe::NativeOptions {
        viewport: egui::ViewportBuilder::default()
            .with_app_id("shapekin")
            .with_icon(theme::render_icon())
            .with_inner_size([1440.0, 900.0])
            .with_min_inner_size([960.0, 600.0]),
        persistence_path: Some(library.directory().join("window.ron")),
        event_loop_builder: Some(Box::new(prefer_x11)),
        ..Default::default()
    };
    let mut device_monitor = DeviceMonitor::default();
    let create_app: eframe::AppCreator = Box::new(|context| {
        let app = App::new(context, library, pool, paths);
        device_monitor = app.device_monitor.clone();
        Ok(Box::new(app))
    });
    // egui's renderer panics if the device is lost in the middle of a frame.
    let result = catch_unwind(AssertUnwindSafe(|| eframe::run_native("shapekin", options, create_app)));
    if device_monitor.is_lost() {
        return Ok(WindowExit::DeviceLost { query_path: device_monitor.query_path.get().cloned().flatten() });
    }
    result.unwrap_or_else(|payload| resume_unwind(payload)).map(|()| WindowExit::Closed).map_err(|error| match error {
        eframe::Error::Winit(_) | eframe::Error::WinitEventLoop(_) => {
            // winit's message names a line of its source, which does not help a user.
            tracing::debug!(%error, "cannot create the event loop or the window");
            LaunchError::NoDisplay
        }
        eframe::Error::Wgpu(cause) => LaunchError::NoDriver(cause),
        other => LaunchError::Other(other),
    })
}

/// winit receives no dropped files on Wayland, so XWayland is the better choice wherever it runs.
fn prefer_x11<T>(_builder: &mut winit::event_loop::EventLoopBuilder<T>) {
    #[cfg(all(unix, not(target_os = "macos")))]
    if std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty()) {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(_builder);
    }
}
