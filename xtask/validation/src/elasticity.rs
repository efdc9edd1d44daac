//! Cases from the theory of elasticity.

use std::f64::consts::PI;

use anyhow::{Context, Result};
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

/// `F = 4 E √R δ^1.5 / (3 (1 − ν²))`, where `δ` is how far the block's corner sinks towards its base.
pub(crate) fn hertz(page: &mut Page) -> Result<()> {
    let mut errors = Vec::new();
    for cells in if page.coarse {
        vec![6, 12]
    } else {
        vec![12, 18, 24]
    } {
        let run = page.run(
            "hertz",
            &[format!(
                "body.block.shape.box.cells=[{cells},{cells},{cells}]"
            )],
            1,
            1.0,
        )?;
        let moved = run.displacements();
        let depth = moved[0][1] - moved[cells * (cells + 1)][1];
        let expected = 4.0 / 3.0 * 1e6 / 0.91 * 0.1f64.sqrt() * depth.powf(1.5);
        let force = 4.0 * run.last_force("block", "base").y;
        let within = run.frames[0].positions[1..=cells]
            .iter()
            .filter(|point| point[0] <= (0.1 * depth).sqrt())
            .count();
        let quantity = format!("force with {within} cells in the contact radius, N");
        match cells {
            24 => page.near(&quantity, force, expected, 5.0),
            _ => page.row(&quantity, &crate::page::number(expected), force, None),
        }
        errors.push((force / expected - 1.0).abs());
    }
    let ratio = errors
        .windows(2)
        .map(|pair| pair[1] / pair[0])
        .fold(0.0, f64::max);
    page.below(
        "largest ratio of an error to that on the mesh before",
        ratio,
        1.0,
    );
    Ok(())
}

/// The exact stress is 10 kPa everywhere.
pub(crate) fn patch(page: &mut Page) -> Result<()> {
    for model in ["multipliers", "esp", "ipc"] {
        for [lower, upper] in [[4, 5], [8, 11], [16, 21]]
            .into_iter()
            .take(if page.coarse { 1 } else { 3 })
        {
            let cells =
                |body: &str, n: usize| format!("body.{body}.shape.box.cells=[{n},{},{n}]", n / 2);
            let run = page.run(
                "patch",
                &[
                    cells("lower", lower),
                    cells("upper", upper),
                    format!("contact.model={model}"),
                ],
                1,
                1.0,
            )?;
            let case = format!("{model}, {lower} against {upper} cells");
            page.near(
                &format!("{case}: force, N"),
                run.last_force("upper", "lower").y,
                100.0,
                1.0,
            );
            let stress = run
                .last()
                .vertex_values
                .iter()
                .find(|values| values.name == "stress")
                .context("no stress")?;
            let errors: Vec<_> = stress
                .values
                .chunks(6)
                .map(|tensor| (tensor[1] / -1e4 - 1.0).powi(2))
                .collect();
            let spread = 100.0 * (errors.iter().sum::<f64>() / errors.len() as f64).sqrt();
            page.row(
                &format!("{case}: spread of vertical stress (RMS over vertices), %"),
                "0",
                spread,
                None,
            );
        }
    }
    Ok(())
}
