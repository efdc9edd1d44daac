//! One file gives the same settled result on both solvers, with their default settings.

use std::ops::ControlFlow;

use tangency_tests::Case;

const CLAMP: &str =
    "pin = [{ name = 'clamp', region = { box = { min = [-1, -1, -1], max = [-0.089, 1, 1] } } }]";

#[track_caller]
fn assert_agreement(duration: f64, tables: &str) {
    let scene = Case::new(&format!(
        "time = {{ duration = {duration}, fps = 2 }}\n{tables}"
    ))
    .load(&[])
    .unwrap();
    let comparison = tangency::compare(&scene, |_| ControlFlow::Continue(())).unwrap();
    println!("{comparison}");
    assert!(
        comparison
            .bodies
            .iter()
            .all(|body| body.difference < 0.05 * body.implicit_displacement)
    );
    assert!(
        comparison.forces.len() > 1
            && comparison
                .forces
                .iter()
                .all(|force| force.relative_difference < 0.03)
    );
}

#[test]
fn a_solid_cantilever() {
    for poisson in [0.3, 0.45] {
        let beam = format!(
            "[[body]]
            name = 'beam'
            kind = 'solid'
            shape = {{ box = {{ size = [0.2, 0.04, 0.04], cells = [10, 2, 2] }} }}
            material = {{ density = 1000, young = 1e6, poisson = {poisson}, air_drag = 30 }}
            {CLAMP}"
        );
        assert_agreement(0.5, &beam);
    }
}

#[test]
fn a_hanging_sheet() {
    let sheet = "[[body]]
        name = 'sheet'
        kind = 'shell'
        shape = { sheet = { size = [0.2, 0.1], cells = [8, 4] } }
        material = { density = 400, young = 5e5, thickness = 1e-3, air_drag = 12 }";
    assert_agreement(1.5, &format!("{sheet}\n{CLAMP}"));
}

#[test]
fn a_rod() {
    let rod = "[[body]]
        name = 'rod'
        kind = 'rod'
        shape = { line = { length = 0.2, cells = 20 } }
        material = { density = 1000, young = 2e7, radius = 0.003, air_drag = 20 }";
    assert_agreement(1.0, &format!("{rod}\n{CLAMP}"));
}

#[test]
fn a_rigid_ball_in_a_pinned_sheet() {
    let tables = "[[body]]
        name = 'sheet'
        kind = 'shell'
        shape = { sheet = { size = [0.2, 0.2], cells = [8, 8] } }
        material = { density = 1000, young = 5e5, thickness = 1e-3, air_drag = 20 }
        pin = [
            { name = 'left', region = { box = { min = [-1, -1, -1], max = [-0.1, 1, 1] } } },
            { name = 'right', region = { box = { min = [0.1, -1, -1], max = [1, 1, 1] } } },
        ]
        [[body]]
        name = 'ball'
        kind = 'rigid'
        shape = { sphere = { radius = 0.04 } }
        translate = [0, 0.041, 0]
        friction = 1
        material = { density = 500, air_drag = 20 }";
    assert_agreement(0.5, tables);
}

#[test]
fn a_soft_block_sliding_down_a_slope() {
    let tables = "gravity = [4, -9, 0]
        contact.friction = 0.3
        plane = [{ name = 'slope', normal = [0, 1, 0] }]
        [[body]]
        name = 'block'
        kind = 'solid'
        shape = { box = { size = [0.1, 0.04, 0.1], cells = [3, 2, 3] } }
        translate = [0, 0.02, 0]
        material = { density = 1000, young = 1e5, damping = 0.002 }";
    assert_agreement(1.0, tables);
}

#[test]
fn a_body_that_a_run_would_hand_over_is_still_compared_on_xpbd() {
    let case = Case::new(
        "time = { duration = 0.01, fps = 100 }\n[[body]]\nname = 'steel'\nkind = 'solid'\norder = 1\n\
shape.box = { size = [0.02, 0.02, 0.02], cells = [1, 1, 1] }\nmaterial = { density = 7800, young = 2e11 }",
    );
    assert!(case.run("xpbd", &[]).warnings().contains("implicit"));
    let comparison =
        tangency::compare(&case.load(&[]).unwrap(), |_| ControlFlow::Continue(())).unwrap();
    assert!(comparison.xpbd.iterations > 1000, "{comparison}");
}
