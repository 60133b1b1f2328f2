//! The Correlation tab: the correlation over all rotations, its peaks, and its decomposition.

use egui::{Slider, Ui};
use nalgebra::Vector3;

use super::funnel::show_funnel;
use super::peaks::show_peak_table;
use super::rotation_ball::RotationBall;
use crate::app::commands::{Command, CommandQueue};
use crate::app::state::alignment::PoseSource;
use crate::app::state::app_state::AppState;
use crate::app::state::correlation::{CorrelationControls, CorrelationPage, SliceMap};
use crate::app::state::target::LoadedModel;
use crate::app::theme::to_text_color;
use crate::app::viewport::orbit::Orbit;
use crate::app::viewport::scene::Item;
use crate::app::viewport::view::Viewport;
use crate::app::widgets::figure::{show_annotated_figure, show_figure};
use crate::app::widgets::layout::{split_row, tighten_spacing};
use crate::app::widgets::status::{show_pending, show_placeholder};
use crate::plot::correlation::POSE_COLOR;
use crate::report::format::to_zyz_degrees;
use crate::sphere::{Correlation, Hand, Peak, Rotation};
use crate::views::{MATCH_COLOUR, QUERY_COLOUR};

const RADIANS_PER_DRAGGED_POINT: f64 = 0.012;

pub fn show_correlation_tab(ui: &mut Ui, state: &AppState, commands: &CommandQueue, query: &LoadedModel) {
    if state.selection.get_target().is_none() {
        let advice = "Choose a match in the strip, or compare the query with any file.";
        return show_placeholder(ui, "Nothing to correlate the query with yet", advice);
    }
    let Some(((pair, model), orientation)) =
        state.inspector.pair.get_value().zip(state.selection.get_model()).zip(state.alignment.get_orientation())
    else {
        return show_pending(ui, "Correlating…", state.selection.get_error().or(state.inspector.pair.get_error()));
    };
    let tab = &state.correlation;
    let correlation = &pair.correlation;
    let pose = pair.correlate_at(orientation);
    let mut draft = tab.controls.clone();
    ui.horizontal_wrapped(|ui| show_controls(ui, &mut draft, commands, correlation, &pose));

    let height = (0.6 * ui.available_height()).min(0.46 * ui.available_width());
    let [mut left, mut right] = split_row(ui, height, [1.0, 1.06]);
    if let Some(volume) = tab.find_volume(&pose) {
        let peaks = tab.peaks.get_value().map_or(&[][..], |peaks| peaks);
        let ball = RotationBall { volume, correlation, peaks, pose, threshold: draft.threshold };
        ball.show(&mut left, commands, &mut draft.orbit);
    } else {
        show_pending(&mut left, "Correlating…", tab.volumes.get_error());
    }
    if let Some(map) = tab.slice_map.get_value() {
        show_slice_map(&mut right, commands, map, correlation);
    }

    let [mut left, mut right] = split_row(ui, ui.available_height(), [1.0, 2.3]);
    show_pose_viewport(&mut left, commands, query, model, state.alignment.source, &pose);
    right.horizontal(|ui| {
        tighten_spacing(ui, 380.0);
        ui.selectable_value(&mut draft.page, CorrelationPage::Peaks, "Peaks");
        ui.selectable_value(&mut draft.page, CorrelationPage::Shares, "Why this correlation");
        ui.selectable_value(&mut draft.page, CorrelationPage::Funnel, "The search's funnel");
    });
    match tab.controls.page {
        CorrelationPage::Peaks => match tab.peaks.get_value() {
            Some(peaks) => show_peak_table(&mut right, commands, peaks, &pose),
            None => show_pending(&mut right, "Finding the peaks, and fitting each…", tab.peaks.get_error()),
        },
        CorrelationPage::Shares => {
            let figures = tab.shares.get_value().into_iter().flat_map(|figures| figures.iter());
            let height = right.available_height();
            for (mut cell, figure) in split_row(&mut right, height, [0.8, 1.3, 1.1]).into_iter().zip(figures) {
                show_figure(&mut cell, commands, figure);
            }
        }
        CorrelationPage::Funnel => show_funnel(&mut right, state, commands),
    }
    commands.send_if_changed(&tab.controls, draft, Command::SetCorrelationControls);
}

fn show_controls(
    ui: &mut Ui,
    draft: &mut CorrelationControls,
    commands: &CommandQueue,
    correlation: &Correlation,
    pose: &Peak,
) {
    ui.spacing_mut().slider_width = 80.0;
    let label = ui.weak("Rotation bandwidth");
    ui.add(Slider::new(&mut draft.bandwidth, 2..=64)).labelled_by(label.id);
    let label = ui.weak("Glow from");
    ui.add(Slider::new(&mut draft.threshold, 0.0..=0.95).show_value(false)).labelled_by(label.id);
    if correlation.hands().len() > 1 {
        let mut is_mirrored = pose.hand == Hand::Mirrored;
        if ui.checkbox(&mut is_mirrored, "Mirrored").changed() {
            let hand = if is_mirrored { Hand::Mirrored } else { Hand::Same };
            commands.send(Command::SetPose(PoseSource::Manual(correlation.at(pose.rotation, hand))));
        }
    }
    ui.separator();
    let mut shows_maximum = draft.beta.is_none();
    let mut beta = draft.beta.unwrap_or_else(|| to_zyz_degrees(&pose.rotation)[1]);
    ui.checkbox(&mut shows_maximum, "Highest over β");
    let label = ui.weak("β");
    let slider = ui.add(Slider::new(&mut beta, 0.0..=180.0).suffix("°").max_decimals(1)).labelled_by(label.id);
    draft.beta = (!shows_maximum || slider.changed()).then_some(beta);
}

/// The α–γ map. A click picks a pose.
fn show_slice_map(ui: &mut Ui, commands: &CommandQueue, map: &SliceMap, correlation: &Correlation) {
    let volume = &map.volume.volume;
    let get_angles = |cell| volume.angles(map.slice.get_cell(volume, cell));
    let describe_cell = |cell| Some(format!("at β = {:.1}°", get_angles(cell).beta.to_degrees()));
    let response = show_annotated_figure(ui, commands, &map.figure, describe_cell);
    if let Some(cell) = response.hovered_cell.filter(|_| response.response.clicked()) {
        commands.send(Command::SetPose(PoseSource::Manual(correlation.at(get_angles(cell).rotation(), volume.hand))));
    }
}

/// Shows `model` in `pose` over `query`. A drag rotates it, and a double click restores the best fit.
fn show_pose_viewport(
    ui: &mut Ui,
    commands: &CommandQueue,
    query: &LoadedModel,
    model: &LoadedModel,
    source: PoseSource,
    pose: &Peak,
) {
    ui.colored_label(to_text_color(ui, POSE_COLOR), format!("Correlation here: {:.3}", pose.height));
    let orbit = Orbit::default();
    let upright = query.source.upright();
    let query_from_view = (orbit.view_from_world() * upright).transpose();
    let viewport = Viewport::with_fixed_camera(ui, "The match, to turn by hand", orbit);
    let world_from_query =
        upright.to_homogeneous().append_scaling(1.0 / query.geometry.radius.max(model.geometry.radius));
    let items = vec![
        Item::new(&model.geometry, world_from_query * pose.matrix().to_homogeneous(), MATCH_COLOUR),
        Item { opacity: 0.3, ..Item::new(&query.geometry, world_from_query, QUERY_COLOUR) },
    ];
    viewport.draw_items(ui, items, None);
    viewport.draw_caption(ui, 0, &format!("Pose: {}", source.describe()), ui.visuals().text_color());
    viewport.draw_caption(ui, 1, "Drag to rotate it", ui.visuals().weak_text_color());
    let drag = viewport.response.drag_delta();
    if viewport.response.double_clicked() {
        commands.send(Command::SetPose(PoseSource::Best));
    } else if drag != egui::Vec2::ZERO {
        let increment =
            Rotation::new(query_from_view * Vector3::new(drag.y, drag.x, 0.0).cast() * RADIANS_PER_DRAGGED_POINT);
        commands.send(Command::SetPose(PoseSource::Manual(Peak { rotation: increment * pose.rotation, ..*pose })));
    }
}
