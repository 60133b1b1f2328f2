//! Notices a lost GPU device, as after a driver reset, and keeps the query for the next window.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

/// Shared by the launcher, the window and the device's callback.
#[derive(Clone, Default)]
pub struct DeviceMonitor {
    is_lost: Arc<AtomicBool>,
    /// The file of the query when the window ended.
    pub query_path: Arc<OnceLock<Option<PathBuf>>>,
}

impl DeviceMonitor {
    pub fn watch_device(&self, context: &eframe::CreationContext) {
        let Some(render_state) = &context.wgpu_render_state else { return };
        let (is_lost, egui) = (self.is_lost.clone(), context.egui_ctx.clone());
        render_state.device.set_device_lost_callback(move |reason, cause| {
            tracing::debug!(?reason, cause, "the GPU device is lost");
            is_lost.store(true, SeqCst);
            egui.request_repaint();
        });
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost.load(SeqCst)
    }
}
