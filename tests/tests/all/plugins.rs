use barrier_core::InversePower;
use contact_math::{FieldError, FieldPoints, ForceField};
use contact_model::{Ipc, IpcVariant};
use serde::{Deserialize, Serialize};
use tangency::{ErrorKind, Existing, Registry};
use tangency_tests::{Case, Output, SOLVERS, assert_mentions, assert_near};

use crate::{BLOCK, G};

#[derive(Debug, Deserialize, Serialize)]
struct Amount {
    amount: f64,
}

/// Lifts each point with `√amount` times its mass, which is NaN for a negative amount.
impl ForceField for Amount {
    fn energy(&self, points: &FieldPoints) -> Result<f64, FieldError> {
        Ok(points
            .positions()
            .iter()
            .zip(points.masses())
            .map(|(point, mass)| -self.amount.sqrt() * mass * point[1])
            .sum())
    }

    fn add_gradient(
        &self,
        points: &FieldPoints,
        gradient: &mut [[f64; 3]],
    ) -> Result<(), FieldError> {
        gradient
            .iter_mut()
            .zip(points.masses())
            .for_each(|(entry, mass)| entry[1] -= self.amount.sqrt() * mass);
        Ok(())
    }

    fn add_hessian(&self, _: &FieldPoints, _: &mut [[[f64; 3]; 3]]) -> Result<(), FieldError> {
        Ok(())
    }
}

fn with_plugins(text: &str) -> Case {
    let mut case = Case::new(text);
    let registry = &mut case.registry;
    registry
        .add_barrier("acme.steep", |Amount { amount }| {
            Ok(InversePower::new(amount)?)
        })
        .unwrap();
    registry
        .add_shape("acme.ball", |Amount { amount }| {
            Ok(convex_support::Sphere::new(amount)?)
        })
        .unwrap();
    registry
        .add_force_field("acme.lift", |lift: Amount| Ok(lift))
        .unwrap();
    let wide = |given: &Amount, setup: &tangency::plugin::ContactSetup| {
        Ok(Ipc::new(given.amount * setup.range, IpcVariant::Plain)?)
    };
    registry.add_contact_model("acme.wide", wide).unwrap();
    case
}

#[test]
fn a_plugin_force_acts_on_both_solvers_and_is_named_if_it_breaks() {
    let case = with_plugins(&format!(
        "{BLOCK}[[force]]\nname = 'updraught'\nkind = 'acme.lift'\namount = 16"
    ));
    for solver in SOLVERS {
        let out = case.run(solver, &["time.duration=0.8"]);
        assert_near(out.force("block", "updraught").y, 4.0, 1e-4, solver);
        assert_near(out.force("block", "floor").y, G - 4.0, 0.01, solver);
        assert_eq!(out.summary()["settings"]["force"][0]["amount"], 16.0);
        let broken = case.run_into(
            &Output::default(),
            Existing::Refuse,
            solver,
            &["force.updraught.amount=-1"],
        );
        assert_mentions(&broken.unwrap_err().to_string(), &["updraught"]);
    }
    assert_mentions(
        &case.refusal(&["force.updraught.amont=1"]),
        &["unknown key `amont`; did you mean `amount`?"],
    );
}

#[test]
fn a_plugin_contact_model_and_barrier_carry_the_weight() {
    let case = with_plugins(BLOCK);
    let barrier = "contact.barrier={ kind = 'acme.steep', amount = 2 }";
    let steep = case.run("implicit", &[barrier, "time.duration=0.8"]);
    assert_near(steep.force("block", "floor").y, G, 5e-3, "steep");
    let wide = case.run(
        "implicit",
        &[
            "contact.model=acme.wide",
            "contact.'acme.wide'.amount=2",
            "contact.range=1e-3",
            "time.duration=0.8",
        ],
    );
    assert_near(wide.force("block", "floor").y, G, 5e-3, "wide");
    assert_eq!(wide.summary()["settings"]["contact"]["range"], 2e-3);
    assert_mentions(
        &case.refusal(&[barrier, "contact.barrier.amount=-1"]),
        &["contact.barrier", "-1"],
    );
}

#[test]
fn a_plugin_shape_has_its_exact_mass() {
    let ball = [
        "body.block.kind=rigid",
        "body.block.shape={ 'acme.ball' = { amount = 0.05, max_error = 0.005 } }",
    ];
    let mass = with_plugins(BLOCK).load(&ball).unwrap().model().bodies()[0].mass;
    assert_near(mass, std::f64::consts::FRAC_PI_6, 1e-12, "mass");
}

#[test]
fn a_plugin_needs_a_vendor_and_a_name_of_its_own() {
    let add = |registry: &mut Registry, name| {
        registry
            .add_force_field(name, |lift: Amount| Ok(lift))
            .map_err(|error| error.kind())
    };
    let mut registry = Registry::default();
    assert_eq!(add(&mut registry, "lift"), Err(ErrorKind::Input));
    assert_eq!(add(&mut registry, "acme.lift"), Ok(()));
    assert_eq!(add(&mut registry, "acme.lift"), Err(ErrorKind::Input));
}

/// Holds each vertex at its height, as a spring of the given stiffness would.
#[derive(Debug)]
struct Level {
    vertices: Vec<u32>,
    heights: Vec<f64>,
    stiffness: f64,
}

impl deformable_xpbd::Constraints for Level {
    fn arity(&self) -> usize {
        1
    }

    fn particles(&self) -> &[u32] {
        &self.vertices
    }

    fn compliance(&self, _: u32) -> f64 {
        self.stiffness.recip()
    }

    fn evaluate(
        &self,
        constraints: &[u32],
        positions: &[[f64; 3]],
        values: &mut [f64],
        gradients: &mut [[f64; 3]],
    ) {
        for (k, &constraint) in constraints.iter().enumerate() {
            (values[k], gradients[k]) = (
                positions[k][1] - self.heights[constraint as usize],
                [0.0, 1.0, 0.0],
            );
        }
    }
}

#[test]
fn a_plugin_constraint_runs_on_both_solvers() {
    let mut case = Case::new(BLOCK);
    let level = |given: &Amount, body: &deformable_model::Body| {
        let heights: Vec<_> = body.mesh.positions.iter().map(|point| point[1]).collect();
        Ok(Level {
            vertices: (0..heights.len() as u32).collect(),
            heights,
            stiffness: given.amount,
        })
    };
    case.registry.add_constraints("acme.level", level).unwrap();
    let hung = [
        "body.block.constraint=[{ kind = 'acme.level', amount = 10 }]",
        "plane.floor.d=-1",
        "time.duration=1",
    ];
    for solver in SOLVERS {
        let sag = tangency_tests::mean(&case.run(solver, &hung).displacements("block")).y;
        assert_near(sag, -G / 1250.0, 0.01, solver);
    }
}
