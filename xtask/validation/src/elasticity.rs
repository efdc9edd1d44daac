//! Cases from the theory of elasticity.

use std::f64::consts::PI;

use anyhow::Result;
use glam::DVec3;

use crate::page::Page;

/// `δ = F L³ / (3 E I)`.
pub(crate) fn cantilever(page: &mut Page) -> Result<()> {
    let run = page.run("cantilever", &[], 1, 1.0)?;
    for (body, force, second_moment) in [
        ("strip", 0.1, 0.1 * 0.005f64.powi(3) / 12.0),
        ("rod", 0.05, PI * 0.005f64.powi(4) / 4.0),
    ] {
        let sag = run
            .of(body, &run.displacements())
            .iter()
            .fold(0.0, |most, moved| f64::max(most, -moved[1]));
        page.near(
            &format!("{body}: tip deflection, mm"),
            1e3 * sag,
            1e3 * force / (3e9 * second_moment),
            3.0,
        );
    }
    Ok(())
}

/// `u(a) = p a³ ((1 − 2ν) a + (1 + ν) b³ / (2a²)) / (E (b³ − a³))`.
pub(crate) fn lame(page: &mut Page) -> Result<()> {
    let (a, b) = (0.05_f64, 0.1_f64);
    let expected = 1e3 * a.powi(3) * (0.4 * a + 1.3 * b.powi(3) / (2.0 * a * a))
        / (1e6 * (b.powi(3) - a.powi(3)));
    for steps in [2, 20, 200]
        .into_iter()
        .take(if page.coarse { 2 } else { 3 })
    {
        let step = 2.0 / f64::from(steps);
        let run = page.run("lame", &[], steps, step)?;
        let (wall, moved) = (&run.model.loads()[0].weights, run.displacements());
        let swelling: f64 = wall
            .iter()
            .map(|&(vertex, weight)| weight * DVec3::from(moved[vertex as usize]).length())
            .sum();
        page.near(
            &format!("mean swelling of the inner wall at a step of {step} s, µm"),
            1e6 * swelling,
            1e6 * expected,
            3.0,
        );
    }
    Ok(())
}

/// `F = 4 E √R δ^1.5 / (3 (1 − ν²))`, where `δ` is how far the block's corner sinks towards its base,
/// and `p = p₀ √(1 − r²/a²)`.
pub(crate) fn hertz(page: &mut Page) -> Result<()> {
    let coarser = [
        "body.block.shape.box.cells=[8,8,8]",
        "body.sphere.shape.sphere.max_error=2e-5",
    ]
    .map(String::from);
    let run = page.run("hertz", if page.coarse { &coarser } else { &[] }, 1, 1.0)?;
    let (modulus, force) = (1e6 / 0.91, 4.0 * run.last_force("block", "base").y);
    let moved = run.displacements();
    let rises = || run.of("block", &moved).iter().map(|moved| moved[1]);
    let depth = rises().fold(0.0, f64::max) - rises().fold(1.0, f64::min);
    page.near(
        "force, N",
        force,
        4.0 / 3.0 * modulus * 0.1f64.sqrt() * depth.powf(1.5),
        if page.coarse { 8.0 } else { 3.0 },
    );
    let radius = (0.75 * force * 0.1 / modulus).cbrt();
    let peak = 1.5 * force / (PI * radius * radius);
    let surface = run
        .of("block", &run.frames[0].positions)
        .iter()
        .zip(run.field("contact_pressure")?);
    let errors = surface.filter_map(|(&[x, y, z], pressure)| {
        let share = x.hypot(z) / radius;
        (y.abs() < 1e-9 && share < 0.9).then(|| pressure / peak - (1.0 - share * share).sqrt())
    });
    page.below(
        "pressure less Hertz's within 0.9 of the contact radius (RMS), % of its peak",
        100.0 * root_mean_square(errors),
        if page.coarse { 15.0 } else { 6.0 },
    );
    Ok(())
}

fn root_mean_square(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| {
        (sum + value * value, count + 1.0)
    });
    (sum / count).sqrt()
}

/// The exact pressure is `E ε`, over an area that has grown by `2 ν ε`.
pub(crate) fn punch(page: &mut Page) -> Result<()> {
    let run = page.run("punch", &[], 1, 1.0)?;
    let points = run
        .of("disc", &run.frames[0].positions)
        .iter()
        .zip(run.field("contact_pressure")?);
    let pressures: Vec<_> = points
        .filter(|(point, _)| point[1] > 0.00999)
        .map(|(_, &pressure)| pressure)
        .collect();
    let mean = pressures.iter().sum::<f64>() / pressures.len() as f64;
    page.near("mean pressure, kPa", mean / 1e3, 10.0 / 1.006, 1.0);
    page.below(
        "scatter of the pressure (RMS over vertices), %",
        100.0 * root_mean_square(pressures.iter().map(|pressure| pressure / mean - 1.0)),
        3.0,
    );
    Ok(())
}

/// Beam theory; a frame of two beams; and `0.00126 p a⁴ / D` for a clamped plate (Timoshenko and Woinowsky-Krieger 1959).
pub(crate) fn parts(page: &mut Page) -> Result<()> {
    let run = page.run("parts", &[], 1, 1.0)?;
    let rectangle = |width: f64, depth: f64| width * depth.powi(3) / 12.0;
    let polygon = 16.0 / 24.0
        * (PI / 8.0).sin()
        * (2.0 + (PI / 8.0).cos())
        * (0.006f64.powi(4) - 0.005f64.powi(4));
    let cantilever =
        |force: f64, length: f64, stiffness: f64| force * length.powi(3) / (3.0 * stiffness);
    for (body, what, expected) in [
        (
            "ruler",
            "ruler of twelve triangles",
            cantilever(0.02, 0.2, 2e9 * rectangle(0.02, 0.002)),
        ),
        (
            "plate",
            "clamped plate",
            0.00126 * 500.0 * 1e-4 * 0.91 / (2e9 * rectangle(1.0, 0.002)),
        ),
        (
            "bracket",
            "angle bracket",
            4.0 * cantilever(0.02, 0.06, 2e9 * rectangle(0.016, 0.002)),
        ),
        ("pipe", "thin pipe", cantilever(1.0, 0.15, 2e9 * polygon)),
        (
            "beam",
            "generated beam at ν = 0.4999",
            cantilever(0.002, 0.2, 3e6 * rectangle(0.01, 0.01)),
        ),
    ] {
        let sag = run
            .of(body, &run.displacements())
            .iter()
            .fold(0.0, |most, moved| f64::max(most, -moved[1]));
        page.near(
            &format!("{what}: deflection, mm"),
            1e3 * sag,
            1e3 * expected,
            5.0,
        );
    }
    Ok(())
}

/// A thin neo-Hookean sphere holds `p = 2 G t (1/λ − 1/λ⁷) / r`, which peaks at `λ⁶ = 7`.
pub(crate) fn balloon(page: &mut Page) -> Result<()> {
    let run = page.run("balloon", &[], 20, 0.05)?;
    let theory = |stretch: f64| 2.0 * 1e5 * 5e-4 * (stretch.recip() - stretch.powi(-7)) / 0.05;
    let (start, end) = (run.frames[0].cavities[0], run.last().cavities[0]);
    let peak = run
        .frames
        .iter()
        .map(|frame| frame.cavities[0].pressure)
        .fold(0.0, f64::max);
    page.near(
        "highest pressure, Pa",
        peak,
        theory(7f64.powf(1.0 / 6.0)),
        1.0,
    );
    page.near(
        "pressure at twice the radius, Pa",
        end.pressure,
        theory((end.volume / start.volume).cbrt()),
        1.0,
    );
    page.near(
        "volume taken in, litres",
        1e3 * (end.volume - start.volume),
        3.6,
        0.01,
    );
    Ok(())
}

/// The fingers' friction carries the block.
pub(crate) fn fingers(page: &mut Page) -> Result<()> {
    if page.coarse {
        return Ok(());
    }
    let run = page.run("fingers", &[], 30, 0.05)?;
    let held = run.last_force("block", "left").y + run.last_force("block", "right").y;
    page.near(
        "the fingers' upward force, N",
        held,
        300.0 * 0.036f64.powi(3) * 9.81,
        2.0,
    );
    page.above(
        "lift as the roots rise by 50 mm, mm",
        1e3 * run.mean("block", &run.displacements()).y,
        40.0,
    );
    Ok(())
}

/// The exact stress is 10 kPa everywhere.
pub(crate) fn patch(page: &mut Page) -> Result<()> {
    for (model, order) in [
        ("multipliers", 2),
        ("multipliers", 1),
        ("esp", 1),
        ("ipc", 1),
    ] {
        for [lower, upper] in [[4, 5], [8, 11]]
            .into_iter()
            .take(if page.coarse { 1 } else { 2 })
        {
            let keys = |body: &str, n: usize| {
                [
                    format!("body.{body}.shape.box.cells=[{n},{},{n}]", n / 2),
                    format!("body.{body}.order={order}"),
                ]
            };
            let settings = [
                &keys("lower", lower)[..],
                &keys("upper", upper),
                &[format!("contact.model={model}")],
            ]
            .concat();
            let run = page.run("patch", &settings, 1, 1.0)?;
            let case = format!("{model}, order {order}, {lower} against {upper} cells");
            page.near(
                &format!("{case}: force, N"),
                run.last_force("upper", "lower").y,
                100.0,
                1.0,
            );
            let errors = run
                .field("stress")?
                .chunks(6)
                .map(|tensor| tensor[1] / -1e4 - 1.0);
            page.row(
                &format!("{case}: spread of vertical stress (RMS over vertices), %"),
                "ideally 0",
                100.0 * root_mean_square(errors),
                None,
            );
        }
    }
    Ok(())
}
