//! The messages below the toolbar.

use std::time::{Duration, Instant};

use crate::app::file_dialog::NoFileDialog;

const SUCCESS_DURATION: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NoticeKind {
    Success {
        expiry: Instant,
    },
    /// It stays until it is dismissed.
    Failure,
    /// A failure that also goes away when the user opens a path in another way.
    NoFileDialog,
}

pub struct Notice {
    pub text: String,
    pub kind: NoticeKind,
}

#[derive(Default)]
pub struct NoticeList {
    pub entries: Vec<Notice>,
}

impl NoticeList {
    pub fn add_success(&mut self, text: String) {
        self.entries.push(Notice { text, kind: NoticeKind::Success { expiry: Instant::now() + SUCCESS_DURATION } });
    }

    pub fn add_failure(&mut self, text: String) {
        self.entries.push(Notice { text, kind: NoticeKind::Failure });
    }

    pub fn add_error(&mut self, error: &anyhow::Error) {
        let kind = if error.is::<NoFileDialog>() { NoticeKind::NoFileDialog } else { NoticeKind::Failure };
        self.entries.push(Notice { text: format!("{error:#}"), kind });
    }

    /// `index` may be out of range if another command of the same frame has removed a notice.
    pub fn dismiss_notice(&mut self, index: usize) {
        if index < self.entries.len() {
            self.entries.remove(index);
        }
    }

    /// Removes the expired notices, and requests a frame for the next expiry.
    pub fn update(&mut self, egui: &egui::Context) {
        let now = Instant::now();
        self.entries.retain(|notice| match notice.kind {
            NoticeKind::Success { expiry } if expiry <= now => false,
            NoticeKind::Success { expiry } => {
                egui.request_repaint_after(expiry - now);
                true
            }
            NoticeKind::Failure | NoticeKind::NoFileDialog => true,
        });
    }
}
