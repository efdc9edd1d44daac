//! Plots of curves, such as the size of the largest forces over time.

use std::path::Path;

use plotters::prelude::*;

use super::curves::{self, Curve};
use super::shading::PALETTE;
use super::short;
use crate::failure::{Failure, Result};

/// Of the chart with its axes, in pixels.
const WIDTH: u32 = 720;
const HEIGHT: u32 = 370;
/// From the left edge to the axis.
const LEFT: i32 = 80;
/// The height of a line of the legend.
const LINE: i32 = 18;
/// Plotters sets text at four fifths of this size.
const FONT: (&str, u32) = ("sans-serif", 16);

pub(super) fn forces(table: &Path) -> Result<String> {
    let curves = curves::largest(table, PALETTE.len(), WIDTH as usize)?;
    plot(&curves, ["time, s", "force, N"])
}

/// An SVG picture, with these words along its axes.
pub(crate) fn plot(curves: &[Curve], axes: [&str; 2]) -> Result<String> {
    let mut svg = String::new();
    draw(curves, axes, &mut svg)
        .map_err(|cause| Failure::Stopped(format!("cannot plot: {cause}")))?;
    Ok(svg)
}

fn draw(
    curves: &[Curve],
    axes: [&str; 2],
    svg: &mut String,
) -> std::result::Result<(), Box<dyn std::error::Error>> {
    // Each axis counts in a power of ten, so that no magnitude is too large or small to draw.
    let [(x_unit, [left, right]), (y_unit, [bottom, top])] = [0, 1].map(|axis| {
        let values = curves
            .iter()
            .flat_map(|curve| &curve.points)
            .map(|point| point[axis]);
        let (least, most) = (
            values.clone().fold(0.0, f64::min),
            values.fold(0.0, f64::max),
        );
        let most = if most.max(-least).is_normal() {
            most
        } else {
            1.0
        };
        let unit = 10_f64.powf(most.max(-least).log10().floor());
        (unit, [least / unit, most / unit])
    });
    let legend_height = LINE as u32 * (curves.len() as u32 + 1);
    let page = SVGBackend::with_string(svg, (WIDTH, HEIGHT + legend_height)).into_drawing_area();
    page.fill(&WHITE)?;
    let (upper, legend) = page.split_vertically(HEIGHT);
    let mut chart = ChartBuilder::on(&upper)
        .margin(10)
        .margin_right(24)
        .x_label_area_size(42)
        .y_label_area_size(LEFT - 10)
        .build_cartesian_2d(left..right, 1.05 * bottom..1.05 * top)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.12))
        .label_style(FONT)
        .x_desc(axes[0])
        .y_desc(axes[1])
        .x_label_formatter(&|x| short(x * x_unit))
        .y_label_formatter(&|y| short(y * y_unit))
        .draw()?;
    for ((index, curve), color) in (0..).zip(curves).zip(PALETTE) {
        let [_, red, green, blue] = color.to_be_bytes();
        // Equal and opposite forces lie on each other; two widths let both show.
        let stroke = RGBColor(red, green, blue).stroke_width([4, 2][index as usize % 2]);
        let points = curve.points.iter();
        let points = points.map(|[x, y]| (x / x_unit, y / y_unit));
        chart.draw_series(LineSeries::new(points, stroke))?;
        let y = LINE * index + LINE / 2;
        legend.draw(&PathElement::new([(LEFT, y), (LEFT + 28, y)], stroke))?;
        // XML has no way to write these.
        let unwritable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let label = curve.label.replace(unwritable, " ");
        legend.draw(&Text::new(label, (LEFT + 36, y - 5), FONT))?;
    }
    Ok(page.present()?)
}
