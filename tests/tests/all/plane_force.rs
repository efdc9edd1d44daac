use tangency_tests::{Case, SOLVERS, assert_near};

use crate::G;

const CUSHION: &str = r#"
time = { duration = 2, fps = 5, step = 0.02 }

[[body]]
name = "bead"
kind = "particles"
shape = { points = [[0, 0.01, 0]] }
material = { density = 2000, radius = 0.05, air_drag = 20 }

[[force]]
name = "cushion"
kind = "plane"
normal = [0, 1, 0]
stiffness = 500
"#;

const WEIGHT: f64 = 2000.0 * 4.0 / 3.0 * std::f64::consts::PI * 0.05 * 0.05 * 0.05 * G;

#[test]
fn a_particle_rests_its_weight_over_the_stiffness_into_the_plane() {
    for solver in SOLVERS {
        let out = Case::new(CUSHION).run(solver, &[]);
        assert_near(
            out.last_frame().positions[0][1],
            -WEIGHT / 500.0,
            5e-3,
            solver,
        );
        assert_near(out.force("bead", "cushion").y, WEIGHT, 1e-3, solver);
    }
}

#[test]
fn a_particle_falls_through_a_plane_that_cannot_carry_it() {
    for solver in SOLVERS {
        let out = Case::new(CUSHION).run(solver, &["force.cushion.max_force=5"]);
        assert!(
            out.last_frame().positions[0][1] < -10.0 * WEIGHT / 500.0,
            "{solver}"
        );
        assert_near(out.force("bead", "cushion").y, 5.0, 1e-6, solver);
    }
}

#[test]
fn the_range_and_the_list_of_bodies_choose_what_is_carried() {
    for solver in SOLVERS {
        let two = "body.bead.shape.points=[[0, 0.01, 0], [1, 0.01, 0]]";
        let last = Case::new(CUSHION)
            .run(solver, &[two, "force.cushion.local_range=[1, -1]"])
            .last_frame();
        assert!(
            last.positions[0][1] < -0.5 && last.positions[1][1] > -0.03,
            "{solver}"
        );
        let last = Case::new(CUSHION)
            .run(solver, &["force.cushion.bodies=[]"])
            .last_frame();
        assert!(last.positions[0][1] < -0.5, "{solver}");
    }
}
