//! A rigid body in free flight.

use tangency_tests::{Case, SOLVERS};

#[test]
fn a_tumbling_box_keeps_its_energy() {
    let case = Case::new(
        r#"
        gravity = [0, 0, 0]
        time = { duration = 1 }

        [[body]]
        name = "book"
        kind = "rigid"
        shape = { box = { size = [0.2, 0.02, 0.12] } }
        spin = [9, 14, 85]
        material = { density = 800 }
        "#,
    );
    for solver in SOLVERS {
        for integrator in ["euler", "bdf2"] {
            let setting = format!("solver.implicit.integrator={integrator}");
            let rows = case.run(solver, &[&setting]).table("energy.csv");
            let energy = |row: usize| rows[row]["kinetic"].parse::<f64>().unwrap();
            for row in 1..rows.len() {
                let change = energy(row) / energy(0) - 1.0;
                assert!(change.abs() < 1e-9, "{solver} {integrator}: {change}");
            }
        }
    }
}
