//! Surface files and their defects.

use std::fs;

use deformable_model::Mesh;
use tangency::Report;
use tangency_tests::{Case, SOLVERS, assert_mentions, assert_near, longest};

use super::{CLOTH, FLOOR, SOFT, body, cube, obj, scene};

const EDGE_PIN: &str =
    "pin = [{ name = 'rail', region = { box = { min = [-1, -1, -1], max = [0, 2, 2] } } }]";

/// Two unit squares side by side, each with its own vertices and texture island.
const SEAMED: &str = "mtllib absent.mtl\no left\nv 0 0 0\nv 0 0 1\nv 1 0 1\nv 1 0 0\nv 1 0 0\nv 1 0 1\nv 2 0 1\nv 2 0 0\nv 9 9 9\n\
    vt 0 0\nvt 0 1\nvt 0.4 1\nvt 0.4 0\nvt 0.6 0\nvt 0.6 1\nvt 1 1\nvt 1 0\nf 1/1 2/2 3/3 4/4\no right\nf 5/5 6/6 7/7 8/8\n";

fn cloth(file: &str, content: &str, keys: &str) -> Case {
    scene(
        0.2,
        &[&body(
            "cloth",
            "shell",
            &format!("mesh = '{file}'\n{CLOTH}\n{keys}"),
        )],
    )
    .with(file, content)
}

#[test]
fn a_render_mesh_is_one_cloth_and_comes_back_as_it_was_given() {
    let case = cloth("my meshes/größe 2.OBJ", SEAMED, EDGE_PIN);
    for solver in SOLVERS {
        let out = case.run(solver, &["output.export=['obj']"]);
        let last = out.last_frame();
        assert!(
            last.positions.len() == 9
                && last.positions[8] == [9.0; 3]
                && last.positions[3][1] < -0.01
        );
        assert!(last.positions[3] == last.positions[4] && last.positions[2] == last.positions[5]);
        assert!(
            last.triangles
                .as_flattened()
                .iter()
                .all(|vertex| ![4, 5].contains(vertex))
        );
        assert_mentions(
            &out.warnings(),
            &[
                "welded to an earlier one: 2",
                "no element uses",
                "absent.mtl",
            ],
        );

        let export = out.path().join("export/cloth_00002.obj");
        assert_eq!(
            mesh_formats::read(&export).unwrap().positions,
            last.positions
        );
        assert_mentions(
            &fs::read_to_string(export).unwrap(),
            &["vt 0.4 1.0", "o right\nf 5/5 6/6 7/7 8/8"],
        );
    }
    assert_eq!(
        fs::read_to_string(case.path("my meshes/größe 2.OBJ")).unwrap(),
        SEAMED
    );
}

#[test]
fn parts_are_chosen_by_name() {
    let case = cloth("cloth.obj", SEAMED, "groups = ['right']");
    assert_near(
        case.load(&[]).unwrap().model().bodies()[0].mass,
        0.5,
        1e-12,
        "mass",
    );
    assert_mentions(
        &case.refusal(&["body.cloth.groups=['rigth']"]),
        &["did you mean `right`"],
    );
}

#[test]
fn polylines_are_rods() {
    let rope = body(
        "rope",
        "rod",
        &format!(
            "mesh = 'rope.obj'\nmaterial = {{ density = 1000, young = 1e7, radius = 0.01 }}\n{EDGE_PIN}"
        ),
    );
    let case = scene(0.2, &[&rope]).with("rope.obj", "v 0 0 0\nv 0.5 0 0\nv 1 0 0\nl 1 2 3\n");
    for solver in SOLVERS {
        let last = case.run(solver, &[]).last_frame();
        assert!(
            last.segments == [[0, 1], [1, 2]]
                && last.positions[0] == [0.0; 3]
                && last.positions[2][1] < -0.1
        );
    }
}

#[test]
fn an_stl_is_welded_but_its_close_parts_are_not_fused() {
    let mut text = "solid parts\n".to_owned();
    for x in [0.0, 1.000_001] {
        let part = Mesh::cuboid([1.0; 3], [1; 3])
            .unwrap()
            .translated([x, 0.0, 0.0]);
        for triangle in part.boundary() {
            let corners = triangle
                .map(|vertex| part.positions[vertex as usize])
                .map(|[x, y, z]| format!("vertex {x} {y} {z}\n"));
            text += &format!(
                "facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n",
                corners.concat()
            );
        }
    }
    let case = scene(
        0.0,
        &[&body(
            "parts",
            "rigid",
            "mesh = 'parts.stl'\nmaterial = { density = 1 }",
        )],
    )
    .with("parts.stl", text + "endsolid\n");
    let report = Report::of_scene(&case.load(&[]).unwrap()).unwrap();
    assert_eq!(
        (
            report.sizes.vertices,
            report.sizes.edges,
            report.overlaps.len()
        ),
        (16, 36, 0)
    );
    assert_near(report.bodies[0].mass, 2.0, 1e-5, "mass");
}

#[test]
fn a_broken_file_is_refused_with_its_body_and_line() {
    let faults = [
        ("v 0 0 0\nv 1 0", "line 2"),
        ("v 0 0 0\nf 1 2 3\n", "line 2"),
        ("v 0 nan 0\n", "line 1"),
        ("v 0 0 0\n", "no triangles"),
    ];
    for (content, cause) in faults {
        assert_mentions(
            &cloth("broken.obj", content, "").refusal(&[]),
            &["cloth", "broken.obj", cause],
        );
    }
}

#[test]
fn degenerate_duplicate_and_reversed_faces_change_nothing_but_are_reported() {
    let mut sheet = Mesh::sheet([1.0; 2], [2; 2]).unwrap();
    let clean = cloth(
        "cloth.obj",
        &obj(&sheet.positions, &sheet.triangles),
        EDGE_PIN,
    );
    sheet
        .triangles
        .extend([sheet.triangles[1], [0, 0, 1], [0, 1, 2]]);
    sheet.triangles[5].swap(1, 2);
    let dirty = cloth(
        "cloth.obj",
        &obj(&sheet.positions, &sheet.triangles),
        EDGE_PIN,
    );
    for solver in SOLVERS {
        let out = dirty.run(solver, &[]);
        assert!(
            out.results() == clean.run(solver, &[]).results(),
            "{solver}"
        );
        let repairs = [
            "duplicate faces, removed: 1 (8)",
            "repeated corner, removed: 1 (9)",
            "without area, removed: 1 (10)",
            "turned: 1 (5)",
        ];
        assert_mentions(&out.warnings(), &repairs);
    }
    let report = Report::of_mesh_file(dirty.path("cloth.obj")).unwrap();
    assert!(
        report.defects.len() == 5 && report.write_faces(dirty.path("faces.obj")).unwrap(),
        "{report}"
    );
    assert_eq!(
        mesh_formats::read(dirty.path("faces.obj"))
            .unwrap()
            .triangles
            .len(),
        4
    );
}

#[test]
fn an_unused_vertex_is_no_obstacle() {
    let stray = body("stray", "obstacle", "mesh = 'stray.obj'");
    let case = scene(0.3, &[&cube("block", [0.0, 0.06, 0.0]), &stray]).with(
        "stray.obj",
        "v 5 0 0\nv 6 0 0\nv 5 0 1\nv 0.01 0 0.02\nf 1 2 3\n",
    );
    for solver in SOLVERS {
        let out = case.run(solver, &[]);
        assert!(
            out.displacements("block")
                .iter()
                .all(|moved| moved.y < -0.1)
                && longest(&out.displacements("stray")) == 0.0
        );
    }
}

#[test]
fn open_and_non_manifold_surfaces_carry_a_load_but_enclose_nothing() {
    // Three faces on one edge, a fourth that shares only a vertex, and a wire.
    let fins = "v 0 0 -1\nv 0 0 1\nv 1 0 0\nv -1 0 0\nv 0 -1 0\nv 2 0 1\nv 2 0 -1\nv 3 3 3\nf 1 2 3\nf 2 1 4\nf 1 2 5\nf 3 6 7\nl 6 8\n";
    let case = scene(
        0.8,
        &[
            &cube("block", [0.01, 0.051, 0.0]),
            &body("fins", "obstacle", "mesh = 'fins.obj'"),
        ],
    )
    .with("fins.obj", fins);
    for solver in SOLVERS {
        assert_near(
            case.run(solver, &[]).force("block", "fins").y,
            crate::G,
            0.01,
            solver,
        );
    }
    for kind in ["rigid", "solid"] {
        let case = scene(
            0.1,
            &[
                &body("fins", kind, &format!("mesh = 'fins.obj'\n{SOFT}")),
                FLOOR,
            ],
        )
        .with("fins.obj", fins);
        assert_mentions(&case.refusal(&[]), &["fins", "not closed"]);
    }
}

#[test]
fn a_block_slides_over_the_diagonal_of_a_two_triangle_floor() {
    let ground = body(
        "ground",
        "obstacle",
        "shape = { sheet = { size = [4, 4] } }",
    );
    let case = scene(0.6, &[&cube("block", [-0.15, 0.05, 0.0]), &ground]);
    for solver in SOLVERS {
        let out = case.run(
            solver,
            &[
                "body.block.velocity=[0.5, 0, 0]",
                "body.block.material.air_drag=0",
            ],
        );
        let moved = tangency_tests::mean(&out.displacements("block"));
        assert!(
            (moved.x - 0.3).abs() < 0.01 && moved.z.abs() < 0.01,
            "{solver}: {moved}"
        );
    }
}

#[test]
fn a_refined_shell_keeps_its_groups_and_its_start() {
    let square = |y: f64| format!("v 0 0 0\nv 0.1 0 0\nv 0.1 {y} 0.1\nv 0 {y} 0.1\n");
    let faces = "g light\nf 1 3 2\ng heavy\nf 1 4 3\n";
    let part = "part = [{ region = { group = 'heavy' }, material = { density = 1500 } }]";
    let keys = format!("mesh = 'rest.obj'\nstart = 'start.obj'\nspacing = 0.03\n{CLOTH}\n{part}");
    let case = scene(0.1, &[&body("cloth", "shell", &keys)])
        .with("rest.obj", square(0.0) + faces)
        .with("start.obj", square(0.001) + faces);
    for solver in SOLVERS {
        let out = case.run(solver, &[]);
        let first = out.frame(0);
        assert!(first.triangles.len() >= 32);
        assert!((first.positions.iter()).all(|&[_, y, z]| (y - z / 100.0).abs() < 1e-12));
        assert_near(
            out.force("cloth", "gravity").y,
            -0.01 * crate::G,
            1e-6,
            solver,
        );
    }
}
