//! Volume files.

use deformable_model::Mesh;
use tangency::Report;
use tangency_tests::{Case, SOLVERS, assert_mentions, assert_near, longest};

use super::{FLOOR, SOFT, body, gmsh, obj, scene};
use crate::G;

fn block() -> Mesh {
    Mesh::cuboid([0.1; 3], [2; 3])
        .unwrap()
        .translated([0.0, 0.051, 0.0])
}

fn solid(content: String, keys: &str) -> Case {
    scene(
        0.8,
        &[
            &body(
                "part",
                "solid",
                &format!("mesh = 'part.msh'\n{SOFT}\n{keys}"),
            ),
            FLOOR,
        ],
    )
    .with("part.msh", content)
}

#[test]
fn groups_take_materials_pins_and_loads_and_add_no_mass() {
    let mesh = block();
    let mut top = mesh.boundary();
    top.retain(|face| {
        face.iter()
            .all(|&vertex| mesh.positions[vertex as usize][1] > 0.1)
    });
    let keys = "part = [{ region = { group = 'hard' }, material = { density = 3000 } }]
        load = [{ name = 'push', region = { group = 'top' }, pressure = 500 }]
        pin = [{ name = 'guide', region = { group = 'top' }, axes = 'xz' }]";
    let case = solid(gmsh(&mesh, |index| 1 + u32::from(index >= 24), &top), keys);
    for solver in SOLVERS {
        let out = case.run(solver, &[]);
        assert_near(out.force("part", "floor").y, 2.0 * G + 5.0, 0.01, solver);
        assert!(out.last_frame().triangles.is_empty());
    }
}

#[test]
fn reversed_and_mirrored_tetrahedra_have_the_same_mass_and_motion() {
    let (mut reversed, plain) = (block(), solid(gmsh(&block(), |_| 1, &[]), ""));
    reversed
        .tetrahedra
        .iter_mut()
        .for_each(|cell| cell.swap(1, 2));
    for solver in SOLVERS {
        let expected = plain.run(solver, &[]).displacements("part");
        for out in [
            solid(gmsh(&reversed, |_| 1, &[]), "").run(solver, &[]),
            plain.run(solver, &["body.part.scale=[-1, 1, 1]"]),
        ] {
            assert_mentions(&out.warnings(), &["reoriented 48 tetrahedra"]);
            assert_near(out.force("part", "gravity").y, -G, 1e-6, solver);
            assert_near(
                longest(&out.displacements("part")),
                longest(&expected),
                0.01,
                solver,
            );
        }
    }
}

#[test]
fn flipped_flat_and_folded_tetrahedra_are_listed() {
    let mut mesh = block();
    mesh.tetrahedra[7].swap(0, 1);
    let flipped = solid(gmsh(&mesh, |_| 1, &[]), "").load(&[]).unwrap();
    assert_mentions(
        &flipped.warnings().join("\n"),
        &["wound against the others: 1 (tag 108)"],
    );
    let mut flat = block();
    flat.tetrahedra.push([0, 1, 3, 4]);
    assert_mentions(
        &solid(gmsh(&flat, |_| 1, &[]), "").refusal(&[]),
        &["part.msh", "no volume: tag 149"],
    );
    let mut folded = block();
    folded.positions[13] = [0.08, 0.06, 0.01];
    assert_mentions(
        &solid(gmsh(&folded, |_| 1, &[]), "").refusal(&[]),
        &["part.msh", "folds over"],
    );
}

#[test]
fn a_cavity_has_a_wall_that_faces_into_it() {
    let mut mesh = Mesh::cuboid([0.3; 3], [3; 3])
        .unwrap()
        .translated([0.0, 1.0, 0.0]);
    mesh.tetrahedra.drain(13 * 6..14 * 6);
    let case = solid(
        gmsh(&mesh, |_| 1, &[]),
        "load = [{ name = 'air', region = { cavity = [0, 1, 0] }, pressure = 2e3 }]",
    );
    assert_near(
        Report::of_mesh_file(case.path("part.msh"))
            .unwrap()
            .sizes
            .area,
        0.6,
        1e-12,
        "area",
    );
    for solver in SOLVERS {
        let out = case.run(solver, &["gravity=[0, 0, 0]"]);
        let corner = out.displacements("part")[2 + 4 * (2 + 4 * 2)];
        assert!(
            corner.min_element() > 1e-4 && out.force("part", "air").length() < 1e-3,
            "{solver}: {corner}"
        );
    }
}

#[test]
fn a_closed_surface_given_as_a_solid_is_filled() {
    let mesh = block();
    let keys = format!("mesh = 'part.obj'\nspacing = 0.04\n{SOFT}");
    let case = scene(0.8, &[&body("part", "solid", &keys), FLOOR])
        .with("part.obj", obj(&mesh.positions, &mesh.boundary()));
    for solver in SOLVERS {
        let out = case.run(solver, &[]);
        assert_near(out.force("part", "floor").y, G, 0.01, solver);
        let last = out.last_frame();
        assert!(!last.tetrahedra.is_empty() && last.positions.len() >= mesh.positions.len());
        assert!(
            last.positions
                .iter()
                .zip(&mesh.positions)
                .all(|(now, then)| (now[0] - then[0]).abs() < 1e-3)
        );
    }
}

#[test]
fn a_filled_surface_may_repeat_its_vertices_and_keeps_its_groups() {
    let (mesh, mut text) = (block(), String::new());
    for face in mesh.boundary() {
        let corners = face.map(|vertex| mesh.positions[vertex as usize]);
        let is_top = corners.iter().all(|corner| corner[1] > 0.1);
        text += if is_top { "g top\n" } else { "g rest\n" };
        text += &(obj(&corners, &[]) + "f -3 -2 -1\n");
    }
    let load = "load = [{ name = 'push', region = { group = 'top' }, pressure = 500 }]";
    let keys = format!("mesh = 'part.obj'\nspacing = 0.04\n{SOFT}\n{load}");
    let case = scene(0.8, &[&body("part", "solid", &keys), FLOOR]).with("part.obj", text);
    let out = case.run("xpbd", &["output.export=['obj']"]);
    assert_near(out.force("part", "floor").y, G + 5.0, 0.01, "floor");
    assert_mentions(&out.warnings(), &["welded", "filled with"]);
    assert_mentions(
        &case.refusal(&["body.part.start=part.obj"]),
        &["volume meshes"],
    );
    assert_mentions(
        &case.refusal(&["body.part.spacing=1e-6"]),
        &["cannot be filled"],
    );
}
