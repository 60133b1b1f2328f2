//! The bar of running tasks and messages.

use egui::{Label, Panel, RichText, Ui};

use crate::app::commands::{Command, CommandQueue};
use crate::app::state::notices::{NoticeKind, NoticeList};
use crate::app::state::tasks::TaskList;
use crate::app::theme::{create_bar_frame, get_success_color};
use crate::app::widgets::status::show_progress;

pub fn show_notices(ui: &mut Ui, notices: &NoticeList, tasks: &TaskList<Vec<Command>>, commands: &CommandQueue) {
    if notices.entries.is_empty() && tasks.iter_titled().next().is_none() {
        return;
    }
    Panel::top("notices").frame(create_bar_frame(ui)).show(ui, |ui| {
        for (index, title, job) in tasks.iter_titled() {
            if ui.horizontal(|ui| show_progress(ui, title, job)).inner {
                commands.send(Command::CancelTask(index));
            }
        }
        for (index, notice) in notices.entries.iter().enumerate() {
            let color = match notice.kind {
                NoticeKind::Success { .. } => get_success_color(ui),
                NoticeKind::Failure | NoticeKind::NoFileDialog => ui.visuals().error_fg_color,
            };
            ui.horizontal(|ui| {
                if ui.small_button("Close").clicked() {
                    commands.send(Command::DismissNotice(index));
                }
                ui.add(Label::new(RichText::new(&notice.text).color(color)).wrap());
            });
        }
    });
}
