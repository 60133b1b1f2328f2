//! Renders figures to PNG on the CPU, with plotters.

use std::io::{self, Cursor};

use image::RgbImage;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::figure::{Axis, Content, Figure, Heatmap, Scale};
use super::fonts::get_default_style;
use super::number::format_number;

pub(super) type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
type DrawResult = Result<(), DrawingAreaErrorKind<<BitMapBackend<'static> as DrawingBackend>::ErrorType>>;

pub(super) const BACKGROUND_COLOR: RGBColor = RGBColor(27, 29, 34);
pub(super) const TEXT_COLOR: RGBColor = RGBColor(232, 234, 238);
pub(super) const WEAK_TEXT_COLOR: RGBColor = RGBColor(160, 166, 178);
const GRID_COLOR: RGBColor = RGBColor(54, 58, 66);
/// With a smaller font, a figure has fewer ticks and no legend.
const MIN_DETAILED_FONT_SIZE: u32 = 16;

fn to_rgb_color([r, g, b]: [u8; 3]) -> RGBColor {
    RGBColor(r, g, b)
}

pub fn encode_png(image: &RgbImage) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, image::ImageFormat::Png).expect("writing to memory cannot fail");
    bytes.into_inner()
}

/// A PNG file of what `draw` draws on the background.
pub(super) fn render_png(width: u32, height: u32, draw: impl FnOnce(&Area) -> DrawResult) -> io::Result<Vec<u8>> {
    let mut image = RgbImage::new(width, height);
    let area = BitMapBackend::with_buffer(&mut image, (width, height)).into_drawing_area();
    area.fill(&BACKGROUND_COLOR).and_then(|()| draw(&area)).map_err(io::Error::other)?;
    drop(area);
    Ok(encode_png(&image))
}

/// A PNG file of `figure`.
pub fn render_figure(figure: &Figure) -> io::Result<Vec<u8>> {
    let is_square = figure.get_heatmap().is_some_and(Heatmap::is_square) && figure.x.range == figure.y.range;
    render_png(960, if is_square { 800 } else { 600 }, |area| draw_figure(figure, area, 20))
}

/// A PNG file of small versions of `figures`, in at most `max_column_count` columns.
pub fn render_gallery(figures: &[Figure], max_column_count: usize) -> io::Result<Vec<u8>> {
    let column_count = max_column_count.min(figures.len());
    let row_count = figures.len().div_ceil(max_column_count);
    render_png(260 * column_count as u32, 200 * row_count as u32, |area| {
        let cells = area.split_evenly((row_count, column_count));
        figures.iter().zip(cells).try_for_each(|(figure, cell)| draw_figure(figure, &cell, 13))
    })
}

fn format_tick(axis: &Axis, value: f64) -> String {
    match axis.scale {
        Scale::Categories(_) if (value - value.round()).abs() >= 1e-6 => String::new(),
        Scale::Categories(_) | Scale::Linear | Scale::Degrees => axis.format_value(value),
    }
}

fn draw_figure(figure: &Figure, area: &Area, font_size: u32) -> DrawResult {
    let color_bar_width = if figure.get_heatmap().is_some() { 6 * font_size } else { 0 };
    let (plot_area, color_bar_area) = area.split_horizontally(area.dim_in_pixel().0 - color_bar_width);
    let y_sign = figure.get_y_sign();
    let [left, right] = figure.x.range;
    let [y_start, y_end] = figure.y.range.map(|y| y_sign * y);
    let is_detailed = font_size >= MIN_DETAILED_FONT_SIZE;
    let tick_count = if is_detailed { 10 } else { 4 };
    let mut chart = ChartBuilder::on(&plot_area)
        .caption(&figure.title, get_default_style(font_size + font_size / 5, &TEXT_COLOR))
        .margin(font_size * 3 / 4)
        .x_label_area_size(font_size * 5 / 2)
        .y_label_area_size(font_size * 7 / 2)
        .build_cartesian_2d(left..right, y_start.min(y_end)..y_start.max(y_end))?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_labels(tick_count)
        .y_labels(tick_count)
        .bold_line_style(GRID_COLOR)
        .axis_style(WEAK_TEXT_COLOR)
        .label_style(get_default_style(font_size * 9 / 10, &WEAK_TEXT_COLOR))
        .axis_desc_style(get_default_style(font_size, &TEXT_COLOR))
        .x_desc(&figure.x.label)
        .y_desc(&figure.y.label)
        .x_label_formatter(&|&x| format_tick(&figure.x, x))
        // Adding zero turns a negative zero into a positive one.
        .y_label_formatter(&|&y| format_tick(&figure.y, y_sign * y + 0.0))
        .draw()?;

    let create_swatch =
        |color: RGBColor| move |(x, y): (i32, i32)| Rectangle::new([(x, y - 4), (x + 16, y + 4)], color.filled());
    let mut lines = Vec::new();
    match &figure.content {
        Content::Lines(all_series) => lines.extend(all_series),
        Content::Bars(all_series) => {
            let width = 0.8 / all_series.len() as f64;
            for (index, series) in all_series.iter().enumerate() {
                let offset = index as f64 * width - 0.4;
                let color = to_rgb_color(series.color);
                let to_bar =
                    |&[x, y]: &[f64; 2]| Rectangle::new([(x + offset, 0.0), (x + offset + width, y)], color.filled());
                chart.draw_series(series.points.iter().map(to_bar))?.label(&series.name).legend(create_swatch(color));
            }
        }
        Content::Heatmap(heatmap) => {
            draw_heatmap(&chart.plotting_area().strip_coord_spec(), heatmap)?;
            draw_color_bar(&color_bar_area, heatmap, font_size)?;
        }
    }
    for series in lines.into_iter().chain(&figure.overlays) {
        let color = to_rgb_color(series.color);
        let points = series.points.iter().map(|&[x, y]| (x, y_sign * y));
        let annotation = match series.points.len() {
            1 => chart.draw_series(points.map(|point| Circle::new(point, 8, color.stroke_width(2))))?,
            _ => chart.draw_series(LineSeries::new(points, color.stroke_width(2)))?,
        };
        annotation.label(&series.name).legend(create_swatch(color));
    }
    let has_series = figure.get_heatmap().is_none() || !figure.overlays.is_empty();
    if has_series && is_detailed {
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperRight)
            .background_style(BACKGROUND_COLOR.mix(0.85))
            .label_font(get_default_style(font_size * 9 / 10, &TEXT_COLOR))
            .draw()?;
    }
    Ok(())
}

fn draw_heatmap(area: &Area, heatmap: &Heatmap) -> DrawResult {
    let (width, height) = area.dim_in_pixel();
    for y in 0..height {
        let row = y as usize * heatmap.count_rows() / height as usize;
        for x in 0..width {
            let column = x as usize * heatmap.column_count / width as usize;
            let [r, g, b, _] = heatmap.get_color(heatmap.values[row * heatmap.column_count + column]);
            area.draw_pixel((x as i32, y as i32), &RGBColor(r, g, b))?;
        }
    }
    Ok(())
}

fn draw_color_bar(area: &Area, heatmap: &Heatmap, font_size: u32) -> DrawResult {
    let [min, max] = heatmap.limits.map(f64::from);
    let mut chart = ChartBuilder::on(area)
        .margin_top(font_size * 5 / 2)
        .margin_bottom(font_size * 13 / 4)
        .margin_right(font_size / 4)
        .right_y_label_area_size(font_size * 19 / 4)
        .build_cartesian_2d(0.0..1.0, min..max)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .y_labels(6)
        .axis_style(WEAK_TEXT_COLOR)
        .label_style(get_default_style(font_size * 9 / 10, &WEAK_TEXT_COLOR))
        .y_desc(&heatmap.quantity)
        .axis_desc_style(get_default_style(font_size, &TEXT_COLOR))
        .y_label_formatter(&|&value| format_number(value))
        .draw()?;
    let values = (0..256).map(|step| (max + (min - max) * f64::from(step) / 255.0) as f32).collect();
    let gradient = Heatmap::new("", heatmap.palette, 1, values).with_limits(heatmap.limits);
    draw_heatmap(&chart.plotting_area().strip_coord_spec(), &gradient)
}
