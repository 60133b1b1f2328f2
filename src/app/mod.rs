//! The window. Panels read `state` and send `commands`, which `handlers` apply. Whatever takes time is a job,
//! and no algorithm is implemented here. `docs/architecture.md` describes the frame loop.

mod async_value;
mod commands;
mod device_loss;
mod export;
mod file_dialog;
mod handlers;
mod input;
mod launch;
mod panels;
mod prepared_figure;
mod runner;
mod shared;
mod state;
mod tabs;
mod theme;
mod viewport;
mod widgets;
mod window;

pub(crate) use launch::{WindowExit, run_window};
pub use window::App;
