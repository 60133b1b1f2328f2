//! The list of groups, with one row for each member. Only the visible rows are laid out.

use egui::{
    Align, Color32, Key, Layout, Modifiers, Rect, RichText, Role, ScrollArea, Ui, UiBuilder, WidgetInfo, pos2, vec2,
};
use indicatif::DecimalBytes;
use nalgebra::{Matrix3, Vector3};

use crate::app::commands::{CommandQueue, DuplicatesCommand};
use crate::app::state::app_state::AppState;
use crate::app::state::duplicates::DuplicatesState;
use crate::app::state::duplicates::listing::{HEADER_HEIGHT, Listing, ROW_HEIGHT, SECTION_HEIGHT, count_rows};
use crate::app::state::duplicates::selection::SelectionChange;
use crate::app::state::library::LibrarySummary;
use crate::app::state::thumbnails::{ThumbnailPose, ThumbnailSubject};
use crate::app::theme::get_success_color;
use crate::app::widgets::text::DisplaySize;
use crate::app::widgets::text_cell::{TextLine, show_text_cell};
use crate::app::widgets::tile::{Tile, add_model_popups, request_thumbnail};
use crate::duplicates::{Category, Group, Kind, Member, Obstacle};
use crate::library::format_library_path;
use crate::mesh::{Source, printable, scale_of};
use crate::report::duplicates::{describe_difference, format_local_time};
use crate::report::format::format_count;
use crate::views::showcase;

/// The widths of the fixed columns, in points.
const CHECKBOX_WIDTH: f32 = 26.0;
const THUMBNAIL_SIZE: f32 = 62.0;
const DATE_WIDTH: f32 = 104.0;
const KEEP_WIDTH: f32 = 74.0;
const COLUMN_GAP: f32 = 10.0;
/// The number of rows of text that fit beside a thumbnail.
const TEXT_ROW_COUNT: usize = 4;

pub fn show_list(
    ui: &mut Ui,
    app_state: &AppState,
    listing: &Listing,
    summary: &LibrarySummary,
    commands: &CommandQueue,
) {
    let state = &app_state.duplicates;
    if state.search.is_obsolete() {
        ui.disable();
    } else if state.dialog.is_none()
        && !ui.ctx().text_edit_focused()
        && let Some(command) = read_keys(ui, state.focused_position, listing)
    {
        commands.send(command);
    }
    ScrollArea::vertical().auto_shrink(false).show_viewport(ui, |ui, viewport| {
        let list_rect = ui.allocate_space(vec2(ui.available_width(), listing.get_height())).1;
        let get_rect = |top: f32, height: f32| {
            Rect::from_min_size(list_rect.min + vec2(0.0, top), vec2(list_rect.width(), height))
        };
        if state.should_scroll_to_focus {
            let focused = &listing.entries[state.focused_position];
            let heading_height = if focused.starts_variants { SECTION_HEIGHT } else { 0.0 };
            ui.scroll_to_rect(
                get_rect(focused.top - heading_height, (focused.height + heading_height).min(viewport.height())),
                None,
            );
        }
        let first_visible = listing.entries.partition_point(|entry| entry.top + entry.height < viewport.top());
        for (position, entry) in listing.entries.iter().enumerate().skip(first_visible) {
            if entry.top - SECTION_HEIGHT > viewport.bottom() {
                break;
            } else if entry.starts_variants {
                let mut heading = create_row(ui, "variants", get_rect(entry.top - SECTION_HEIGHT, SECTION_HEIGHT));
                heading.strong("Variants");
                heading.weak("Mirrored or scaled versions are different parts, and are never set aside.");
            }
            let view = GroupView { state, summary, app_state, commands, group: listing.get_group(position), position };
            view.show(ui, get_rect(entry.top, entry.height), entry.reclaimable_bytes);
        }
    });
}

fn read_keys(ui: &Ui, position: usize, listing: &Listing) -> Option<DuplicatesCommand> {
    let is_pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
    for (key, step) in [(Key::ArrowUp, -1), (Key::ArrowDown, 1)] {
        if is_pressed(key) {
            // The arrows would also move the keyboard focus through the buttons.
            ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
            let position = position.saturating_add_signed(step).min(listing.entries.len() - 1);
            return Some(DuplicatesCommand::Focus { position, scroll: true });
        }
    }
    if ui.memory(|memory| memory.focused().is_some()) {
        None
    } else if is_pressed(Key::Space) {
        Some(DuplicatesCommand::Select(SelectionChange::ToggleGroup { position }))
    } else if is_pressed(Key::D) {
        Some(DuplicatesCommand::MarkNotDuplicates { position })
    } else {
        is_pressed(Key::Enter).then_some(DuplicatesCommand::ShowDeviation { position, row: 1 })
    }
}

/// A child of `ui` that lays out widgets from left to right, centred vertically in `rect`.
fn create_row(ui: &mut Ui, id_salt: impl std::hash::Hash + std::fmt::Debug, rect: Rect) -> Ui {
    ui.new_child(UiBuilder::new().id_salt(id_salt).max_rect(rect).layout(Layout::left_to_right(Align::Center)))
}

/// The rotation that shows `member` in the pose of `kept`. A mirrored member appears as the mirror image.
fn get_view_rotation(kept: &Member, member: &Member) -> Matrix3<f64> {
    let transform = member.relation.transform;
    let kept_from_member = transform.fixed_view::<3, 3>(0, 0) / scale_of(&transform);
    let view = showcase().to_rotation_matrix() * kept.model.source.upright() * kept_from_member;
    Matrix3::from_diagonal(&Vector3::new(view.determinant().signum(), 1.0, 1.0)) * view
}

struct GroupView<'a> {
    state: &'a DuplicatesState,
    summary: &'a LibrarySummary,
    app_state: &'a AppState,
    commands: &'a CommandQueue,
    group: &'a Group,
    position: usize,
}

impl GroupView<'_> {
    fn show(&self, ui: &mut Ui, rect: Rect, reclaimable_bytes: u64) {
        let position = self.position;
        let outline =
            if position == self.state.focused_position { ui.visuals().selection.bg_fill } else { Color32::TRANSPARENT };
        ui.painter().rect(
            rect,
            6.0,
            ui.visuals().panel_fill,
            egui::Stroke::new(1.5, outline),
            egui::StrokeKind::Inside,
        );
        if ui.rect_contains_pointer(rect) && ui.input(|input| input.pointer.any_pressed()) {
            self.commands.send(DuplicatesCommand::Focus { position, scroll: false });
        }
        let rect = rect.shrink2(vec2(10.0, 0.0));
        // Ids come from the files, so that a click cannot land on a group that has taken this position.
        let group_id =
            (&self.group.members[0].model.source, &self.group.members[1].model.source, self.group.get_category());
        self.show_header(&mut create_row(ui, group_id, rect.with_max_y(rect.top() + HEADER_HEIGHT)), reclaimable_bytes);
        let rows_top = rect.top() + HEADER_HEIGHT;
        let first_row = ((ui.clip_rect().top() - rows_top) / ROW_HEIGHT).max(0.0) as usize;
        for row in first_row..count_rows(self.group) {
            let row_rect = Rect::from_min_size(
                pos2(rect.left(), rows_top + ROW_HEIGHT * row as f32),
                vec2(rect.width(), ROW_HEIGHT),
            );
            if !ui.is_rect_visible(row_rect) {
                break;
            }
            self.show_row(
                &mut create_row(ui, (group_id, &self.group.members[row].model.source), row_rect),
                row_rect,
                row,
            );
        }
    }

    fn show_header(&self, ui: &mut Ui, reclaimable_bytes: u64) {
        let group = self.group;
        let model_count = format_count(
            if group.containment.is_some() { group.pairs().count() } else { group.members.len() },
            "model",
        );
        if let Some(variant) = group.get_variant() {
            let mut title = variant.to_string();
            title[..1].make_ascii_uppercase();
            ui.strong(title);
            ui.weak(if group.kind == Kind::Near {
                format!("{model_count}, with further differences")
            } else {
                model_count
            });
        } else {
            ui.strong(match group.kind {
                Kind::Identical if group.containment.is_some() => "Wholly contained",
                Kind::Identical => "Identical",
                Kind::SameShape => "Same shape",
                Kind::Near => "Near",
            });
            ui.weak(format!("{model_count}, {} to spare", DecimalBytes(reclaimable_bytes)));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let explanation = "Do not show this group again. History lists such decisions, and undoes them.";
            if group.kind != Kind::Identical && ui.small_button("Not duplicates").on_hover_text(explanation).clicked() {
                self.commands.send(DuplicatesCommand::MarkNotDuplicates { position: self.position });
            }
        });
    }

    fn show_row(&self, ui: &mut Ui, rect: Rect, row: usize) {
        let member = &self.group.members[row];
        let source: Source = match &self.group.containment {
            Some(containment) => [&containment.outer, &containment.inner][row].into(),
            None => member.model.source.clone(),
        };
        let text_width = rect.width() - CHECKBOX_WIDTH - THUMBNAIL_SIZE - DATE_WIDTH - KEEP_WIDTH - 4.0 * COLUMN_GAP;
        let mut left = rect.left();
        let mut take_column = |width: f32, gap: f32| {
            let column = Rect::from_x_y_ranges(left..=left + width, rect.y_range());
            left += width + gap;
            column
        };
        self.show_checkbox(&mut create_row(ui, "checkbox", take_column(CHECKBOX_WIDTH, 0.0)), row, &source);
        self.show_thumbnail(ui, take_column(THUMBNAIL_SIZE, COLUMN_GAP), row);
        show_text_cell(
            ui,
            take_column(0.54 * text_width, COLUMN_GAP),
            TEXT_ROW_COUNT,
            self.describe_location(ui, &source),
        );
        show_text_cell(ui, take_column(0.46 * text_width, COLUMN_GAP), TEXT_ROW_COUNT, self.describe_state(ui, row));
        show_text_cell(ui, take_column(DATE_WIDTH, COLUMN_GAP), TEXT_ROW_COUNT, self.describe_file(ui, row));

        if self.group.get_category() != Category::Variant {
            self.show_keep_button(&mut create_row(ui, "keep", take_column(KEEP_WIDTH, 0.0)), row, source);
        }
    }

    fn show_keep_button(&self, ui: &mut Ui, row: usize, source: Source) {
        let member = &self.group.members[row];
        if row == 0 && !self.state.selection.contains_path(&member.model.source.path) {
            ui.label(RichText::new("Kept").color(get_success_color(ui)));
        } else if row > 0 && !member.model.offline && source.path != self.group.members[0].model.source.path {
            let button = ui.small_button("Keep this").on_hover_text("Keep this one instead");
            button
                .widget_info(|| WidgetInfo::labeled(Role::Button, button.enabled(), format!("Keep {}", source.name())));
            if button.clicked() {
                self.commands.send(DuplicatesCommand::KeepPath(source.path));
            }
        }
    }

    fn show_checkbox(&self, ui: &mut Ui, row: usize, source: &Source) {
        let member = &self.group.members[row];
        let selection = &self.state.selection;
        let is_selected_elsewhere = selection.is_selected_elsewhere(member);
        if self.group.get_category() == Category::Variant || row == 0 && !is_selected_elsewhere {
            return;
        }
        let mut selected = selection.is_selected(member) || is_selected_elsewhere;
        let checkbox = ui
            .add_enabled(member.is_selectable() && !is_selected_elsewhere, egui::Checkbox::without_text(&mut selected));
        checkbox.widget_info(|| {
            WidgetInfo::selected(Role::CheckBox, checkbox.enabled(), selected, format!("Select {}", source.name()))
        });
        let reason = match &member.obstacle {
            Some(obstacle) if !is_selected_elsewhere => format!("It cannot be selected here, because {obstacle}."),
            _ => "It is selected in another group.".into(),
        };
        if checkbox.on_hover_text("Select it for setting aside").on_disabled_hover_text(reason).changed() {
            self.commands.send(DuplicatesCommand::Select(SelectionChange::SetRow {
                position: self.position,
                row,
                selected,
            }));
        }
    }

    fn show_thumbnail(&self, ui: &Ui, column: Rect, row: usize) {
        let (kept, member) = (&self.group.members[0], &self.group.members[row]);
        let library = &self.summary.library;
        let pose = ThumbnailPose::LikeKept(kept.model.source.clone());
        let subject = ThumbnailSubject::Shape { library: library.clone(), shape: member.model.shape, pose };
        let view_from_file = get_view_rotation(kept, member);
        let texture = request_thumbnail(ui, self.app_state, self.commands, subject, view_from_file, THUMBNAIL_SIZE);
        let label = format!("Duplicate: {}", member.model.source.name());
        let tile = Tile { texture, label, is_dimmed: member.model.offline, ..Tile::default() };
        let rect = Rect::from_center_size(column.center(), egui::Vec2::splat(THUMBNAIL_SIZE));
        let response = tile.show(ui, ui.scope_id().with("thumbnail"), rect);
        let hint = if row == 0 {
            "The others are compared with this one."
        } else {
            "Click to see where it differs from the first."
        };
        add_model_popups(&response, self.commands, library, &member.model, self.app_state.display_unit, hint);
        if response.clicked() && row > 0 {
            self.commands.send(DuplicatesCommand::ShowDeviation { position: self.position, row });
        }
    }

    /// The full name of `source`, and what it is in.
    fn describe_location(&self, ui: &Ui, source: &Source) -> Vec<TextLine> {
        // An identical project stands for its file, and not for one of its objects.
        let object = source.object.as_ref().filter(|_| self.group.kind != Kind::Identical);
        let (name, location) = match (&source.member, object) {
            (None, None) => {
                let name = printable(source.path.file_name().unwrap_or(source.path.as_ref()));
                let is_directory = self.group.containment.is_some()
                    && self.group.members.iter().take(2).all(|member| member.model.source.path != source.path);
                let location = format_library_path(&self.summary.folders, source.path.parent().unwrap_or(&source.path));
                (if is_directory { name + "/" } else { name }, location)
            }
            (member, object) => {
                let member = member.iter().map(|member| format!(" › {}", printable(member))).collect::<String>();
                let name = object.map_or_else(|| printable(source.file().file_name().unwrap_or_default()), printable);
                (name, format_library_path(&self.summary.folders, &source.path) + &member)
            }
        };
        vec![
            TextLine { text: name, size: 13.5, color: ui.visuals().text_color() },
            TextLine { text: format!("in {location}"), size: 11.5, color: ui.visuals().weak_text_color() },
        ]
    }

    /// How the member differs from the kept one, and why it is not preselected.
    fn describe_state(&self, ui: &Ui, row: usize) -> Vec<TextLine> {
        let (kept, member) = (&self.group.members[0], &self.group.members[row]);
        let visuals = ui.visuals();
        let (text, color) = match (row, &self.group.containment) {
            (0, Some(_)) => ("has a copy of every model of the other".into(), visuals.weak_text_color()),
            (_, Some(containment)) => {
                (format!("every model is also in {}", Source::from(&containment.outer).name()), visuals.text_color())
            }
            (0, None) => {
                let size = DisplaySize::new(kept.model.dimensions, kept.model.unit, self.app_state.display_unit);
                (format!("{size}, {}", format_count(kept.model.triangles, "triangle")), visuals.weak_text_color())
            }
            (_, None) => (describe_difference(kept, member, self.app_state.display_unit), visuals.text_color()),
        };
        let mut lines = vec![TextLine { text, size: 12.5, color }];
        match &member.obstacle {
            Some(Obstacle::Variant) => {}
            _ if self.state.selection.is_selected_elsewhere(member) => {
                lines.push(TextLine {
                    text: "Selected in another group".into(),
                    size: 11.5,
                    color: visuals.weak_text_color(),
                });
            }
            None => {}
            Some(Obstacle::InIdenticalGroup) => {
                let text = "Can be selected in its group of identical files".into();
                lines.push(TextLine { text, size: 11.5, color: visuals.weak_text_color() });
            }
            Some(obstacle) => {
                let prefix = if obstacle.is_overridable() { "Not suggested" } else { "Stays" };
                let color =
                    if *obstacle == Obstacle::NotIdentical { visuals.weak_text_color() } else { visuals.warn_fg_color };
                lines.push(TextLine { text: format!("{prefix}, because {obstacle}"), size: 11.5, color });
            }
        }
        lines
    }

    /// The size and the modification time of the file. For a containment, the total and the latest of its files.
    fn describe_file(&self, ui: &Ui, row: usize) -> Vec<TextLine> {
        let members = &self.group.members;
        let stamps: std::collections::BTreeMap<_, _> = match self.group.containment {
            Some(_) => {
                members.iter().skip(row).step_by(2).map(|member| (&member.model.source.path, member.stamp)).collect()
            }
            None => [(&members[row].model.source.path, members[row].stamp)].into(),
        };
        let bytes: i64 = stamps.values().map(|stamp| stamp.bytes).sum();
        let modified = stamps.values().map(|stamp| stamp.modified).max().unwrap_or(0);
        vec![
            TextLine { text: DecimalBytes(bytes as u64).to_string(), size: 12.5, color: ui.visuals().text_color() },
            TextLine { text: format_local_time(modified), size: 11.5, color: ui.visuals().weak_text_color() },
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::duplicates::{Rule, find};
    use crate::mesh::{Export, Transform};
    use crate::samples::solids::{block, union};
    use crate::{Job, Library};

    #[test]
    fn a_mirrored_member_is_drawn_as_the_mirror_image() {
        let directory = tempfile::tempdir().unwrap();
        let left = union(&[
            block([0.0; 3], [40.0, 8.0, 5.0]),
            block([0.0; 3], [6.0, 25.0, 4.0]),
            block([34.0, 0.0, 0.0], [40.0, 7.0, 18.0]),
        ]);
        let right = left.transformed(&Transform::new_nonuniform_scaling(&Vector3::new(1.0, -1.0, 1.0))).unwrap();
        std::fs::write(directory.path().join("left.stl"), Export::Stl.bytes(&left)).unwrap();
        std::fs::write(directory.path().join("right.stl"), Export::Stl.bytes(&right)).unwrap();
        let library = Library::open(directory.path().join("library")).unwrap();
        library.index(directory.path(), &Job::default()).unwrap();
        let members = &find(&library, &Rule::default(), &Job::default()).unwrap()[0].members;

        assert!(members[1].relation.transform.determinant() < 0.0);
        // A proper rotation keeps the handedness of the mesh.
        let view_from_member = get_view_rotation(&members[0], &members[1]);
        assert!((view_from_member.determinant() - 1.0).abs() < 1e-6);
        // Corresponding points appear at opposite x.
        let kept_from_member = members[1].relation.transform.fixed_view::<3, 3>(0, 0);
        let reflection = Matrix3::from_diagonal(&Vector3::new(-1.0, 1.0, 1.0));
        let expected = reflection * get_view_rotation(&members[0], &members[0]) * kept_from_member;
        assert!((view_from_member - expected).norm() < 1e-4);
    }
}
