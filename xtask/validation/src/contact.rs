//! Weight, friction, and contacts that are hard to keep apart.

use std::f64::consts::PI;

use anyhow::Result;
use glam::DVec3;

use crate::page::Page;

const GRAVITY: f64 = 9.81;

pub(crate) fn weight(page: &mut Page) -> Result<()> {
    for young in [1e6, 1e9] {
        for steps in [4, 40, 400]
            .into_iter()
            .take(if page.coarse { 2 } else { 3 })
        {
            let (settings, step) = (
                ["pad", "cube"].map(|body| format!("body.{body}.material.young={young:e}")),
                4.0 / f64::from(steps),
            );
            let force = page
                .run("weight", &settings, steps, step)?
                .last_force("cube", "pad")
                .y;
            page.near(
                &format!("contact force at E = {young:e} Pa and a step of {step} s, N"),
                force,
                9810.0,
                0.5,
            );
        }
    }
    let force = page
        .run("heavy", &[], 50, 0.01)?
        .last_force("heavy", "light")
        .y;
    page.near("force between the cubes, N", force, 98100.0, 0.5);
    Ok(())
}

pub(crate) fn slope(page: &mut Page) -> Result<()> {
    let mut speeds = |friction: f64| -> Result<[f64; 2]> {
        let run = page.run(
            "slope",
            &[format!("contact.friction={friction}")],
            100,
            0.01,
        )?;
        Ok([50, 100].map(|step| run.mean("block", &run.frames[step].velocities).length()))
    };
    let [holding, slipping, sliding] = [speeds(0.51)?, speeds(0.49)?, speeds(0.4)?];
    page.below("speed at μ = 0.51, m/s", holding[1], 1e-7);
    page.above("speed after 1 s at μ = 0.49, m/s", slipping[1], 0.05);
    page.near(
        "acceleration at μ = 0.4, m/s²",
        2.0 * (sliding[1] - sliding[0]),
        0.2 * GRAVITY / 5f64.sqrt(),
        2.0,
    );
    Ok(())
}

pub(crate) fn hold(page: &mut Page) -> Result<()> {
    let run = page.run("hold", &[], 60, 1.0)?;
    let height = |step: usize| run.mean("block", &run.frames[step].positions).y;
    page.below(
        "drift from 1 to 60 s at a tenth of the sliding load, % of 0.1 m",
        1e3 * (height(60) - height(1)).abs(),
        1e-3,
    );
    let run = page.run("hold", &["gravity=[0,-110,0]".into()], 6, 0.01)?;
    page.above(
        "slip in 0.06 s at 1.1 times the sliding load, mm",
        -1e3 * run.mean("block", &run.displacements()).y,
        10.0,
    );
    Ok(())
}

/// Without friction nothing should push the block sideways.
pub(crate) fn slide(page: &mut Page) -> Result<()> {
    let fade = |fade: &str, near: f64| {
        vec![
            format!("contact.esp.fade={fade}"),
            format!("contact.esp.near_factor={near}"),
        ]
    };
    let cases = [
        ("default", Vec::new()),
        ("esp, narrow fade, near factor 0.2", fade("narrow", 0.2)),
        ("esp, wide fade, near factor 0.2", fade("wide", 0.2)),
        ("ipc", vec!["contact.model=ipc".into()]),
    ];
    for (case, settings) in cases {
        let run = page.run("slide", &settings, 80, 0.005)?;
        let sideways = |frame: &deformable_model::Frame| {
            run.force(&frame.forces, "block", "floor")
                .with_y(0.0)
                .length()
        };
        let bump = 100.0 * run.frames.iter().map(sideways).fold(0.0, f64::max) / (0.5 * GRAVITY);
        page.row(
            &format!("{case}: largest sideways force, % of the weight"),
            "ideally 0",
            bump,
            None,
        );
        if settings.is_empty() {
            page.near(
                "default: speed after the diagonal, m/s",
                run.mean("block", &run.last().velocities).x,
                1.0,
                1.0,
            );
        }
    }
    Ok(())
}

pub(crate) fn apart(page: &mut Page) -> Result<()> {
    let run = page.run("bullet", &[], 10, 0.002)?;
    let [ball, plate] = ["ball", "plate"].map(|body| run.mean(body, &run.last().positions).y);
    page.above(
        "the ball's height over the plate at the end, mm",
        1e3 * (ball - plate),
        20.0,
    );
    let run = page.run("chain", &[], 50, 0.02)?;
    let centres =
        [0, 1, 2, 3, 4].map(|ring| run.mean(&format!("ring {ring}"), &run.last().positions));
    let longest = centres
        .windows(2)
        .map(|pair| pair[0].distance(pair[1]))
        .fold(0.0, f64::max);
    page.below(
        "longest distance between neighbouring rings (their diameter is 0.1), m",
        longest,
        0.1,
    );
    Ok(())
}

pub(crate) fn rigid(page: &mut Page) -> Result<()> {
    let run = page.run("stack", &[], if page.coarse { 50 } else { 1000 }, 0.01)?;
    for (body, mass) in [("box 0", 10.0), ("standing", PI / 2.0), ("lying", PI / 2.0)] {
        page.near(
            &format!("the floor's force on `{body}`, N"),
            run.last_force(body, "floor").y,
            mass * GRAVITY,
            1.0,
        );
    }
    let moved = run
        .displacements()
        .into_iter()
        .map(|moved| DVec3::from(moved).length())
        .fold(0.0, f64::max);
    page.below("largest displacement, mm", 1e3 * moved, 3.0);
    let steps = if page.coarse { 40 } else { 100 };
    let run = page.run("roll", &[], steps, 0.01)?;
    let expected = 5.0 / 7.0 * GRAVITY * 20f64.to_radians().sin() * run.last().time;
    page.near(
        "speed after 1 s, m/s",
        run.mean("ball", &run.last().velocities).length(),
        expected,
        3.0,
    );
    let run = page.run("gripper", &[], 150, 0.01)?;
    let friction =
        ["left pad", "right pad"].map(|pad| run.force(&run.last().friction, "can", pad).y);
    page.near(
        "the pads' friction, N",
        friction[0] + friction[1],
        500.0 * PI * 9e-5 * GRAVITY,
        2.0,
    );
    page.near("lift, m", run.mean("can", &run.displacements()).y, 0.1, 2.0);
    Ok(())
}
