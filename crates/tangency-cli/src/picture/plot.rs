//! `forces.svg`: the size of the largest forces over time.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::results::unreadable;
use super::shading::PALETTE;
use super::short;
use crate::failure::Result;

/// The plot's area, in pixels.
const LEFT: f64 = 80.0;
const RIGHT: f64 = 700.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = 320.0;

#[derive(Deserialize)]
struct Row {
    time: f64,
    body: String,
    source_kind: String,
    source: String,
    fx: f64,
    fy: f64,
    fz: f64,
}

/// The newtons in each frame that has a row, by the frame's place in the table.
type Curve = BTreeMap<usize, f64>;

pub(super) fn forces(table: &Path) -> Result<String> {
    let (mut times, mut curves) = (Vec::new(), BTreeMap::<String, Curve>::new());
    for row in csv::Reader::from_path(table)
        .map_err(|cause| unreadable(table, cause))?
        .into_deserialize()
    {
        let Row {
            time,
            body,
            source_kind,
            source,
            fx,
            fy,
            fz,
        } = row.map_err(|cause| unreadable(table, cause))?;
        if times.last() != Some(&time) {
            times.push(time);
        }
        // Inertia only mirrors the sum of the rest.
        if source_kind != "inertia" {
            let label = format!("{source_kind} {source} on {body}");
            curves
                .entry(label)
                .or_default()
                .insert(times.len() - 1, fx.hypot(fy).hypot(fz));
        }
    }
    let peak = |curve: &Curve| curve.values().copied().fold(0.0, f64::max);
    let mut curves: Vec<_> = curves
        .into_iter()
        .map(|(label, curve)| (peak(&curve), label, curve))
        .collect();
    curves.sort_by(|a, b| b.0.total_cmp(&a.0));
    curves.truncate(PALETTE.len());
    let across = Axis::up_to(times.last().copied().unwrap_or(0.0), [LEFT, RIGHT]);
    let up = Axis::up_to(curves.first().map_or(0.0, |curve| curve.0), [BOTTOM, TOP]);

    let mut parts = grid(&across, &up);
    for (index, ((_, label, curve), color)) in curves.iter().zip(PALETTE).enumerate() {
        let point = |(frame, &time)| {
            format!(
                "{:.1},{:.1}",
                across.place(time),
                up.place(curve.get(&frame).copied().unwrap_or(0.0))
            )
        };
        let mut points: Vec<_> = times.iter().enumerate().map(point).collect();
        points.dedup();
        // Equal and opposite forces lie on each other; dashes let both show.
        let stroke = format!(
            r##"fill="none" stroke="#{color:06x}" stroke-width="2" stroke-dasharray="{}""##,
            ["none", "6 5"][index % 2]
        );
        parts.push(format!(
            r#"<polyline points="{}" {stroke}/>"#,
            points.join(" ")
        ));
        let y = BOTTOM + 62.0 + 18.0 * index as f64;
        parts.push(format!(r#"<path d="M{LEFT} {y}h28" {stroke}/>"#));
        parts.push(text([LEFT + 36.0, y + 4.0], "start", label));
    }
    let (width, height) = (RIGHT + 24.0, BOTTOM + 62.0 + 18.0 * curves.len() as f64);
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}\n</svg>\n",
        parts.join("\n")
    ))
}

fn grid(across: &Axis, up: &Axis) -> Vec<String> {
    let line = |path: String| format!(r##"<path d="{path}" stroke="#ddd"/>"##);
    let mut parts = vec![text(
        [LEFT.midpoint(RIGHT), BOTTOM + 38.0],
        "middle",
        "time, s",
    )];
    parts.push(format!(
        r#"<g transform="rotate(-90)">{}</g>"#,
        text([-TOP.midpoint(BOTTOM), 18.0], "middle", "force, N")
    ));
    for (value, x) in across.ticks() {
        parts.extend([
            line(format!("M{x:.1} {TOP}V{BOTTOM}")),
            text([x, BOTTOM + 18.0], "middle", &short(value)),
        ]);
    }
    for (value, y) in up.ticks() {
        parts.extend([
            line(format!("M{LEFT} {y:.1}H{RIGHT}")),
            text([LEFT - 8.0, y + 4.0], "end", &short(value)),
        ]);
    }
    parts
}

fn text([x, y]: [f64; 2], anchor: &str, words: &str) -> String {
    let words = words.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        " ",
    );
    format!(
        r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#,
        quick_xml::escape::escape(&words)
    )
}

/// From zero, in round steps.
struct Axis {
    step: f64,
    steps: u32,
    pixels: [f64; 2],
}

impl Axis {
    fn up_to(most: f64, pixels: [f64; 2]) -> Self {
        let most = if most.is_normal() { most } else { 1.0 };
        let decade = 10_f64.powf((most / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|factor| factor * decade)
            .into_iter()
            .find(|step| 6.0 * step >= most)
            .unwrap_or(10.0 * decade);
        Self {
            step,
            steps: (most / step - 1e-9).ceil() as u32,
            pixels,
        }
    }

    fn place(&self, value: f64) -> f64 {
        self.pixels[0]
            + (self.pixels[1] - self.pixels[0]) * value / (self.step * f64::from(self.steps))
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, f64)> {
        (0..=self.steps)
            .map(|tick| f64::from(tick) * self.step)
            .map(|value| (value, self.place(value)))
    }
}
