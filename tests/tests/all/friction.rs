//! Which coefficient a pair of surfaces has.

use tangency_tests::{Case, SOLVERS, assert_mentions, assert_near, mean};

use crate::G;

/// Two crates of 1 kg slide, one on the floor and one on a table.
const SLIDING: &str = r#"
time = { duration = 0.08 }
contact = { friction = 0.1 }

[[body]]
name = "crate"
kind = "rigid"
shape = { box = { size = [0.2, 0.025, 0.2] } }
translate = [0, 0.0125, 0]
velocity = [2, 0, 0]
material = { density = 1000 }

[[body]]
name = "other"
kind = "rigid"
shape = { box = { size = [0.2, 0.025, 0.2] } }
translate = [0, 1.0125, 0]
velocity = [2, 0, 0]
material = { density = 1000 }

[[body]]
name = "table"
kind = "obstacle"
shape = { box = { size = [2, 0.1, 1] } }
translate = [0, 0.95, 0]

[[plane]]
name = "floor"
normal = [0, 1, 0]
"#;

#[test]
fn an_own_coefficient_wins_two_give_their_mean_and_a_pair_sets_it_outright() {
    let pairs = r#"contact.pair=[{ between = ["floor", "crate"], friction = 0.25 }, { between = ["table", "other"], friction = 0.45 }]"#;
    let (own, theirs) = (
        ["body.crate.friction=0.6", "body.other.friction=0.5"],
        ["plane.floor.friction=0.2", "body.table.friction=0.3"],
    );
    for (settings, expected) in [
        (vec![], [0.1, 0.1]),
        (own.to_vec(), [0.6, 0.5]),
        (theirs.to_vec(), [0.2, 0.3]),
        ([own, theirs].concat(), [0.4, 0.4]),
        ([&own[..], &[pairs]].concat(), [0.25, 0.45]),
        (vec!["contact.friction=0", pairs], [0.25, 0.45]),
    ] {
        for solver in SOLVERS {
            let out = Case::new(SLIDING).run(solver, &settings);
            let found = [out.force("crate", "floor"), out.force("other", "table")];
            for (force, expected) in found.into_iter().zip(expected) {
                let what = format!("{solver} {settings:?}");
                assert_near(force.y, G, 0.03, &what);
                assert_near(-force.x / force.y, expected, 0.01, &what);
            }
        }
    }
}

#[test]
fn a_pair_that_makes_no_sense_is_refused_at_its_place() {
    let case = Case::new(SLIDING);
    for (between, words) in [
        (r#"["crate", "flor"]"#, "did you mean `floor`"),
        (r#"["crate"]"#, "two names"),
        (r#"["floor", "floor"]"#, "at least one body"),
        (r#"["other", "crate"]"#, "twice"),
    ] {
        let pairs = format!(
            r#"contact.pair=[{{ between = ["crate", "other"], friction = 0 }}, {{ between = {between}, friction = 1 }}]"#
        );
        assert_mentions(&case.refusal(&[&pairs]), &["contact.pair.1.between", words]);
    }
}

#[test]
fn a_soft_block_placed_flush_slides_alike_on_a_barrier() {
    let case = Case::new(
        r#"
        time = { duration = 0.2 }
        contact = { friction = 0.3 }
        plane = [{ name = "floor", normal = [0, 1, 0] }]
        [[body]]
        name = "block"
        kind = "solid"
        shape = { box = { size = [0.2, 0.1, 0.2] } }
        translate = [0, 0.05, 0]
        velocity = [2, 0, 0]
        material = { density = 1000, young = 1e6, poisson = 0.3 }
        "#,
    );
    for model in ["multipliers", "esp"] {
        let out = case.run("implicit", &[&format!("contact.model={model}")]);
        let way = mean(&out.displacements("block")).x;
        assert_near(way, 2.0 * 0.2 - 0.3 * G * 0.02, 0.01, model);
        assert_eq!(out.warnings(), "");
    }
}
