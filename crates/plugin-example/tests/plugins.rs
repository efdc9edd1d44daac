//! Each plugin keeps its contract, and does its work in a scene.

use std::process::Command;
use std::sync::Arc;

use plugin_example::{Beads, Fan, Gem, Leash, Leashes, Steep};
use tangency::Scene;
use tangency::plugin::*;

const POINTS: [[f64; 3]; 3] = [[0.0, 0.0, 0.0], [0.02, 0.01, 0.03], [0.05, -0.01, 0.04]];

fn scene_file(name: &str) -> String {
    format!("{}/scenes/{name}.toml", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn each_plugin_passes_its_check() -> Result<(), PluginError> {
    check_barrier(&Steep { power: 1.5 }, 1e-3)?;
    check_support(&Gem { radius: 0.05 })?;
    let points = FieldPoints::new(0.0, &POINTS, &[[0.0; 3]; 3], &[1.0, 2.0, 3.0])?;
    check_force_field(
        &Fan {
            lift: 20.0,
            reach: 0.1,
        },
        &points,
        1e-6,
    )?;

    let scene = Scene::load(scene_file("hover"), &[], &plugin_example::registry()?)?;
    let sheet = &scene.model().scene().bodies[1];
    let lifted = sheet.mesh.clone().translated([0.02, 0.04, 0.01]);
    check_constraints(
        &Leashes::new(&Leash { length: 0.03 }, sheet)?,
        &lifted.positions,
        1e-6,
    )?;

    let mut beads =
        Beads::new(&ContactSetup::new(0.05).with_barrier(Arc::new(Steep { power: 1.0 })))?;
    let mesh = CollisionMesh::builder(&POINTS).particles(true).build()?;
    check_contact_model(&mut beads, &mesh, &POINTS, 1e-5)?;
    assert!(beads.least_gap() < 0.05, "nothing was in contact");
    Ok(())
}

/// Runs a scene with our binary, and gives the vertical force in the last row that holds each label.
fn last_forces<const N: usize>(scene: &str, labels: [&str; N]) -> [f64; N] {
    let out = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_acme"));
    let run = command
        .args([
            "run",
            &scene_file(scene),
            "--set",
            "output.pictures=false",
            "--out",
        ])
        .arg(out.path())
        .output()
        .unwrap();
    assert!(
        run.status.success(),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
    let table = std::fs::read_to_string(out.path().join("forces.csv")).unwrap();
    labels.map(|label| {
        let row = table.lines().rfind(|row| row.contains(label)).unwrap();
        row.split(',').nth(5).unwrap().parse().unwrap()
    })
}

#[test]
fn our_contact_model_carries_a_bead() {
    let [contact, weight] = last_forces("beads", ["upper,body,lower", "upper,gravity"]);
    assert!(
        (contact / weight + 1.0).abs() < 5e-3,
        "{contact} N against {weight} N"
    );
}

#[test]
fn the_fan_carries_the_gem_and_lifts_the_sheet_to_the_end_of_its_leash() {
    let [on_gem, on_sheet] = last_forces("hover", ["gem,force,fan", "sheet,force,fan"]);
    let weight = 3000.0 * 4.0 / 3.0 * 0.05f64.powi(3) * 9.81;
    assert!((on_gem / weight - 1.0).abs() < 0.01, "{on_gem} N");
    let lift = 0.008 * 20.0 * (-0.03f64 / 0.1).exp();
    assert!((on_sheet / lift - 1.0).abs() < 0.01, "{on_sheet} N");
}

#[test]
fn the_manuals_plugin_runs_its_scene_on_both_solvers() -> Result<(), PluginError> {
    let page = include_str!("../../../docs/plugins.md");
    assert!(page.contains(include_str!("../src/bin/spring.rs")));
    let scene = page
        .split("```")
        .find_map(|block| block.strip_prefix("toml"));
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("bob.toml"), scene.ok_or("no scene")?)?;
    for solver in ["implicit", "xpbd"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spring"));
        command.args(["run", "bob.toml", "--solver", solver, "--out", solver]);
        assert!(command.current_dir(&folder).output()?.status.success());
        let table = std::fs::read_to_string(folder.path().join(solver).join("forces.csv"))?;
        let last = table.lines().rfind(|row| row.contains("force,spring"));
        let lift: f64 = last
            .and_then(|row| row.split(',').nth(5))
            .ok_or("no row")?
            .parse()?;
        assert!((lift - 9.81).abs() < 0.01, "{lift}");
    }
    Ok(())
}
