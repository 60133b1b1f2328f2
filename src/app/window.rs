//! The frame loop.

use std::path::PathBuf;

use egui::{Ui, ViewportCommand};

use super::commands::{Command, CommandQueue};
use super::device_loss::DeviceMonitor;
use super::handlers::apply_command;
use super::input::read_input;
use super::panels::layout::show_panels;
use super::runner::Runner;
use super::state::app_state::AppState;
use super::state::tasks::TaskList;
use super::{theme, viewport};
use crate::jobs::Pool;
use crate::library::Library;

const UNIT_STORAGE_KEY: &str = "unit";
/// The height that the title bar and the desktop's panels need, in points.
const DESKTOP_MARGIN: f32 = 100.0;

/// The window.
pub struct App {
    state: AppState,
    tasks: TaskList<Vec<Command>>,
    commands: CommandQueue,
    runner: Runner,
    pub(super) device_monitor: DeviceMonitor,
    title: String,
    /// Whether it has no stored size, and has not been fitted to the screen yet.
    should_fit_to_screen: bool,
}

impl App {
    /// Creates the window's state. Of `paths`, a mesh is the query and a directory is added to `library`.
    pub fn new(context: &eframe::CreationContext, library: Library, pool: Pool, paths: Vec<PathBuf>) -> Self {
        theme::install_style(&context.egui_ctx);
        if let Some(render_state) = &context.wgpu_render_state {
            viewport::gpu::install(render_state);
        }
        let runner = Runner::new(pool, context.egui_ctx.clone());
        let stored_unit = context.storage.and_then(|storage| storage.get_string(UNIT_STORAGE_KEY)?.parse().ok());
        let mut state = AppState::new(library, &runner);
        state.display_unit = stored_unit.unwrap_or_default();
        let commands = CommandQueue::default();
        if paths.is_empty() {
            state.query.use_sample_as_first_query();
        } else {
            commands.send(Command::OpenPaths(paths));
        }
        let should_fit_to_screen = stored_unit.is_none();
        let device_monitor = DeviceMonitor::default();
        device_monitor.watch_device(context);
        Self {
            state,
            tasks: TaskList::default(),
            commands,
            runner,
            device_monitor,
            title: String::new(),
            should_fit_to_screen,
        }
    }

    /// Whether no job is running and no command is pending.
    pub fn is_idle(&self) -> bool {
        self.runner.is_idle() && self.commands.is_empty() && self.tasks.is_empty() && !self.state.library.is_busy()
    }

    fn collect_finished_tasks(&mut self) {
        for result in self.tasks.take_results() {
            match result {
                Ok(commands) => commands.into_iter().for_each(|command| self.commands.send(command)),
                Err(error) => self.commands.send(Command::ReportError(error)),
            }
        }
    }

    /// Applies all pending commands. Returns whether the next frame may look different.
    fn apply_commands(&mut self) -> bool {
        let mut needs_repaint = false;
        while let Some(command) = self.commands.receive() {
            needs_repaint |= command.needs_repaint();
            apply_command(command, &mut self.state, &mut self.tasks, &self.runner);
        }
        needs_repaint
    }

    /// Maximises the window on a screen on which the strip would otherwise be hidden.
    fn fit_to_screen(&mut self, ui: &Ui) {
        if self.should_fit_to_screen
            && let Some(screen_size) = ui.input(|input| input.viewport().monitor_size)
        {
            self.should_fit_to_screen = false;
            if screen_size.y < ui.available_height() + DESKTOP_MARGIN {
                ui.ctx().send_viewport_cmd(ViewportCommand::Maximized(true));
            }
        }
    }

    fn update_title(&mut self, ui: &Ui) {
        let targets = self.state.query.get_target().into_iter().chain(self.state.selection.get_target());
        let names: Vec<String> = targets.map(|target| target.get_source().name()).collect();
        let title = if names.is_empty() { "shapekin".into() } else { format!("{} - shapekin", names.join(" and ")) };
        if title != self.title {
            ui.ctx().send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl Drop for App {
    fn drop(&mut self) {
        let query = self.state.query.get_target();
        self.device_monitor.query_path.get_or_init(|| query.map(|target| target.get_source().path.clone()));
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        if self.device_monitor.is_lost() {
            return ui.ctx().send_viewport_cmd(ViewportCommand::Close);
        }
        self.fit_to_screen(ui);
        read_input(ui, &self.state, &self.commands);
        self.collect_finished_tasks();
        self.apply_commands();
        self.state.update(&self.runner);

        show_panels(ui, &self.state, &self.tasks, &self.commands);
        self.update_title(ui);
        if self.apply_commands() {
            ui.ctx().request_repaint();
        }
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        storage.set_string(UNIT_STORAGE_KEY, self.state.display_unit.to_string());
    }
}
