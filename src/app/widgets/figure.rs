//! A figure in the window: axes, a legend, values on hover, and a save button.

use egui::{Align2, Color32, FontId, Pos2, Rect, Response, RichText, Ui, Vec2, vec2};
use egui_plot::{
    Bar, BarChart, Corner, GridInput, GridMark, Legend, Line, Plot, PlotBounds, PlotImage, PlotPoint, PlotTransform,
    PlotUi, Points,
};

use super::color_bar::show_color_bar;
use super::save::{request_export, show_title_bar};
use super::text::show_tooltip;
use crate::app::commands::CommandQueue;
use crate::app::export::Export;
use crate::app::prepared_figure::PreparedFigure;
use crate::app::theme::to_color32;
use crate::plot::figure::{Axis, Content, Figure, Scale};

/// Lengths in points.
const COLOR_BAR_WIDTH: f32 = 52.0;
const CHARACTER_WIDTH: f64 = 6.2;
const Y_TICK_SPACING: f64 = 22.0;
/// The characters of a numeric tick label.
const NUMBER_LENGTH: usize = 5;
const MAX_TICK_COUNT: usize = 200;

pub struct FigureResponse {
    pub response: Response,
    /// The column and row of the heatmap under the pointer.
    pub hovered_cell: Option<[usize; 2]>,
    transform: PlotTransform,
}

impl FigureResponse {
    /// The position of a point of a heatmap on the screen.
    pub fn project_point(&self, [x, y]: [f64; 2]) -> Pos2 {
        self.transform.position_from_point(&PlotPoint::new(x, -y))
    }
}

/// Shows `prepared` in the available space.
pub fn show_figure(ui: &mut Ui, commands: &CommandQueue, prepared: &PreparedFigure) -> FigureResponse {
    show_annotated_figure(ui, commands, prepared, |_| None)
}

/// Like [`show_figure`]. `describe_cell` gives further lines for the tooltip of a cell.
pub fn show_annotated_figure(
    ui: &mut Ui,
    commands: &CommandQueue,
    prepared: &PreparedFigure,
    describe_cell: impl Fn([usize; 2]) -> Option<String>,
) -> FigureResponse {
    let figure = &*prepared.figure;
    if show_title_bar(ui, &figure.title) {
        request_export(commands, Export::Figure(prepared.figure.clone()));
    }
    ui.style_mut().text_styles.insert(egui::TextStyle::Body, FontId::proportional(11.5));
    let plot = create_plot(ui, figure).show(ui, |plot| draw_content(plot, prepared));

    let frame = *plot.transform.frame();
    if let Some(heatmap) = figure.get_heatmap() {
        let rect = Rect::from_min_size(frame.right_top() + vec2(6.0, 0.0), vec2(10.0, frame.height()));
        show_color_bar(ui, rect, |fraction| heatmap.palette.get_color(fraction), heatmap.limits, &heatmap.quantity);
    }
    draw_overlay_names(ui, figure, frame);
    let hovered_point = plot.response.hover_pos().map(|position| {
        let point = plot.transform.value_from_position(position);
        [point.x, figure.get_y_sign() * point.y]
    });
    let hovered_cell = hovered_point.and_then(|point| figure.find_cell(point));
    if let Some(values) = hovered_point.and_then(|point| figure.describe_point(point)) {
        let annotation = hovered_cell.and_then(describe_cell).map_or_default(|text| format!("\n{text}"));
        show_tooltip(&plot.response, &(values + &annotation));
    }
    plot.response
        .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, format!("Figure: {}", figure.title)));
    FigureResponse { response: plot.response, hovered_cell, transform: plot.transform }
}

/// The ticks of `axis`, at least `spacing` points apart.
fn compute_ticks(axis: &Axis, input: &GridInput, spacing: f64) -> Vec<GridMark> {
    let min_step = input.base_step_size / 8.0 * spacing;
    let step = match axis.scale {
        Scale::Linear => {
            let magnitude = 10_f64.powf(min_step.log10().floor());
            [1.0, 2.0, 5.0, 10.0]
                .map(|digit| digit * magnitude)
                .into_iter()
                .find(|&step| step >= min_step)
                .unwrap_or(1.0)
        }
        Scale::Degrees => [30.0, 45.0, 90.0].into_iter().find(|&step| step >= min_step).unwrap_or(180.0),
        Scale::Categories(_) => min_step.ceil().max(1.0),
    };
    let indices = (input.bounds.0 / step).ceil() as i64..=(input.bounds.1 / step).floor() as i64;
    // egui_plot fades out the labels of small steps, so every tick claims a large one.
    let to_mark = |index| GridMark { value: index as f64 * step, step_size: 20.0 * input.base_step_size };
    indices.take(MAX_TICK_COUNT).map(to_mark).collect()
}

fn create_plot<'a>(ui: &Ui, figure: &'a Figure) -> Plot<'a> {
    let mut size = ui.available_rect_before_wrap().size();
    if let Some(heatmap) = figure.get_heatmap() {
        size.x -= COLOR_BAR_WIDTH;
        if heatmap.is_square() {
            // The axes take about the same space in both directions, so this keeps the heatmap square.
            size = Vec2::splat(size.min_elem()) - vec2(0.0, 4.0);
        }
    }
    let label_length = match &figure.x.scale {
        Scale::Categories(names) => names.iter().map(|name| name.chars().count()).max().unwrap_or(NUMBER_LENGTH),
        Scale::Linear | Scale::Degrees => NUMBER_LENGTH,
    };
    let plot = Plot::new(&figure.name)
        .width(size.x)
        .height(size.y)
        .min_size(vec2(16.0, 16.0))
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_drag(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_background(false)
        .show_grid([false, figure.get_heatmap().is_none()])
        .grid_color(ui.visuals().widgets.noninteractive.bg_stroke.color)
        .show_x(false)
        .show_y(false)
        .x_axis_label(RichText::new(&figure.x.label).small().weak())
        .y_axis_label(RichText::new(&figure.y.label).small().weak())
        .x_grid_spacer(move |input| compute_ticks(&figure.x, &input, CHARACTER_WIDTH * label_length as f64 + 8.0))
        .y_grid_spacer(|input| compute_ticks(&figure.y, &input, Y_TICK_SPACING))
        .x_axis_formatter(|mark, _| figure.x.format_value(mark.value))
        // Adding zero turns a negative zero into a positive one.
        .y_axis_formatter(|mark, _| figure.y.format_value(figure.get_y_sign() * mark.value + 0.0));
    match &figure.content {
        Content::Lines(all_series) | Content::Bars(all_series) if all_series.len() > 1 => plot.legend(
            Legend::default().position(Corner::RightTop).text_style(egui::TextStyle::Small).background_alpha(0.7),
        ),
        _ => plot,
    }
}

fn draw_content(plot: &mut PlotUi, prepared: &PreparedFigure) {
    let figure = &*prepared.figure;
    let y_sign = figure.get_y_sign();
    let [left, right] = figure.x.range;
    let [y_start, y_end] = figure.y.range.map(|y| y_sign * y);
    plot.set_plot_bounds(PlotBounds::from_min_max([left, y_start.min(y_end)], [right, y_start.max(y_end)]));
    match &figure.content {
        Content::Lines(all_series) => {
            for series in all_series {
                plot.line(Line::new(&series.name, series.points.clone()).color(to_color32(series.color)));
            }
        }
        Content::Bars(all_series) => {
            let width = 0.8 / all_series.len() as f64;
            for (index, series) in all_series.iter().enumerate() {
                let color = to_color32(series.color);
                let to_bar = |&[x, y]: &[f64; 2]| {
                    Bar::new(x - 0.4 + (index as f64 + 0.5) * width, y)
                        .width(width)
                        .fill(color)
                        .stroke(egui::Stroke::NONE)
                };
                plot.bar_chart(BarChart::new(&series.name, series.points.iter().map(to_bar).collect()).color(color));
            }
        }
        Content::Heatmap(_) => {
            let texture = prepared.texture.as_ref().expect("a prepared heatmap has a texture");
            let center = PlotPoint::new((left + right) / 2.0, (y_start + y_end) / 2.0);
            plot.image(PlotImage::new("", texture, center, [(right - left) as f32, (y_start - y_end) as f32]));
        }
    }
    for overlay in &figure.overlays {
        let points: Vec<[f64; 2]> = overlay.points.iter().map(|&[x, y]| [x, y_sign * y]).collect();
        let color = to_color32(overlay.color);
        if points.len() == 1 {
            // Concentric outlines make one thick ring.
            for radius in [7.0_f32, 6.3, 5.6] {
                plot.points(Points::new("", points.clone()).radius(radius).filled(false).color(color));
            }
        } else {
            plot.line(Line::new("", points).color(color));
        }
    }
}

/// Lists the overlays of `figure` in the top right corner of `frame`.
fn draw_overlay_names(ui: &Ui, figure: &Figure, frame: Rect) {
    for (index, overlay) in figure.overlays.iter().enumerate() {
        let galley =
            ui.painter().layout_no_wrap(overlay.name.clone(), FontId::proportional(11.0), to_color32(overlay.color));
        let rect =
            Align2::RIGHT_TOP.anchor_size(frame.right_top() + vec2(-4.0, 3.0 + 15.0 * index as f32), galley.size());
        ui.painter().rect_filled(rect.expand2(vec2(3.0, 1.0)), 2.0, Color32::from_black_alpha(150));
        ui.painter().galley(rect.min, galley, Color32::WHITE);
    }
}
