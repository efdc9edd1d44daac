//! Surface files with cavities, overlapping parts and rounded seams.

use std::f64::consts::PI;

use deformable_model::Mesh;
use glam::DVec3;
use tangency::Report;
use tangency_tests::{Case, SOLVERS, assert_mentions, assert_near};

use super::{CLOTH, FLOOR, SOFT, body, obj, scene};

/// Each is given by its size and centre, and wound outwards.
fn boxes(parts: &[([f64; 3], [f64; 3])]) -> String {
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for &(size, centre) in parts {
        let part = Mesh::cuboid(size, [1; 3]).unwrap().translated(centre);
        let first = positions.len() as u32;
        triangles.extend(part.boundary().iter().map(|face| face.map(|v| v + first)));
        positions.extend(part.positions);
    }
    obj(&positions, &triangles)
}

fn part(kind: &str, duration: f64, file: &str) -> Case {
    let material = if kind == "rigid" {
        "material = { density = 1000 }"
    } else {
        SOFT
    };
    let table = body("part", kind, &format!("mesh = 'part.obj'\n{material}"));
    scene(duration, &[&table, FLOOR]).with("part.obj", file)
}

fn mass(case: &Case, settings: &[&str]) -> f64 {
    case.load(settings).unwrap().model().bodies()[0].mass
}

/// A post of 0.54 kg that is sunk into a plate of 1 kg.
const TEE: [([f64; 3], [f64; 3]); 2] = [
    ([0.2, 0.05, 0.1], [0.0, 0.035, 0.0]),
    ([0.06, 0.17, 0.06], [0.0, 0.125, 0.0]),
];

#[test]
fn cavities_and_unions_weigh_what_they_should() {
    let cube = |side: f64, x: f64| ([side; 3], [x, 0.5, 0.0]);
    for (file, expected) in [
        (
            boxes(&[cube(0.2, 0.0), cube(0.15, 0.0), cube(0.1, 0.0)]),
            5.625,
        ),
        (boxes(&TEE), 1.54),
        (boxes(&[cube(0.125, 0.0), cube(0.125, 0.125)]), 3.906_25),
    ] {
        for kind in ["rigid", "solid"] {
            assert_near(mass(&part(kind, 0.0, &file), &[]), expected, 1e-9, kind);
        }
        let report = Report::of_mesh_file(part("rigid", 0.0, &file).path("part.obj")).unwrap();
        assert_near(report.sizes.volume, expected / 1000.0, 1e-9, "volume");
    }
    let counted_twice = mass(
        &part("rigid", 0.0, &boxes(&TEE)),
        &["body.part.unite=false"],
    );
    assert_near(counted_twice, 1.612, 1e-9, "as wound");
}

#[test]
fn a_rigid_union_has_the_centre_and_inertia_of_its_shape() {
    let bar = boxes(&[
        ([0.2, 0.1, 0.1], [0.1, 0.5, 0.0]),
        ([0.3, 0.1, 0.1], [0.25, 0.5, 0.0]),
    ]);
    let scene = part("rigid", 0.0, &bar).load(&[]).unwrap();
    let rigid = &scene.model().rigid_bodies()[0];
    assert_near(rigid.centre[0], 0.2, 1e-9, "centre");
    assert_near(rigid.inertia[0][0], 4.0 * 0.02 / 12.0, 1e-9, "along");
    assert_near(rigid.inertia[1][1], 4.0 * 0.17 / 12.0, 1e-9, "across");
    let report = Report::of_scene(&scene).unwrap();
    assert_near(report.sizes.area, 0.18, 1e-9, "contact surface");
    assert!(report.defects.is_empty(), "{report}");
    assert_mentions(
        &report.to_string(),
        &["note: body \"part\": the surface meets itself"],
    );
}

#[test]
fn a_union_lands_whole_and_takes_its_buried_vertices_along() {
    for (kind, solver) in ["rigid", "solid"]
        .into_iter()
        .flat_map(|kind| SOLVERS.map(|solver| (kind, solver)))
    {
        let probe = "probe=[{ name = 'core', body = 'part', point = [0.0, 0.03, 0.0] }]";
        let case = part(kind, 0.6, &boxes(&TEE));
        let out = case.run(solver, &[probe]);
        let given = mesh_formats::read(case.path("part.obj")).unwrap().positions;
        let (first, last) = (out.frame(0).positions, out.last_frame().positions);
        for ((&given, first), last) in given.iter().zip(first).zip(last) {
            let [given, first, last] = [given, first, last].map(DVec3::from);
            assert!(
                first.distance(given) < 1e-12,
                "{kind}, {solver}: {given} starts at {first}"
            );
            assert!(
                (last.y - given.y + 0.01).abs() < 3e-3,
                "{kind}, {solver}: {given} ends at {last}"
            );
        }
        let core = tangency_tests::vector(out.table("probes.csv").last().unwrap(), ["x", "y", "z"]);
        assert!(
            core.distance(DVec3::new(0.0, 0.02, 0.0)) < 3e-3,
            "{kind}, {solver}: {core}"
        );
        assert_near(out.force("part", "floor").y, 1.54 * crate::G, 0.05, solver);
    }
}

/// A ball with its seam and poles doubled, whose seam is `gap` radians wide.
fn ball(gap: f64, save: fn(f64) -> f64) -> String {
    let point = |k: u32| {
        let (a, b) = (
            PI * f64::from(k / 17) / 8.0,
            (PI - gap / 2.0) * f64::from(k % 17) / 8.0,
        );
        [a.sin() * b.cos(), a.cos(), a.sin() * b.sin()].map(|x| save(0.1 * x))
    };
    let corners = (0..8 * 17).filter(|k| k % 17 < 16);
    let triangles = corners.flat_map(|k| [[k, k + 1, k + 18], [k, k + 18, k + 17]]);
    obj(
        &(0..9 * 17).map(point).collect::<Vec<_>>(),
        &triangles.collect::<Vec<_>>(),
    )
}

#[test]
fn a_seam_is_welded_as_far_as_the_format_rounds_it() {
    let whole = mass(&part("rigid", 0.0, &ball(0.0, |x| x)), &[]);
    assert_near(whole, 4.0 * PI / 3.0, 0.07, "ball");
    let single = ball(3e-7, |x| f64::from(x as f32));
    let printed = ball(9e-6, |x| (x * 1e6).round() / 1e6);
    for file in [single, printed] {
        let case = part("rigid", 0.0, &file);
        assert_near(mass(&case, &[]), whole, 1e-4, "rounded");
        assert_near(
            mass(&case, &["body.part.scale=1000"]),
            1e9 * whole,
            1e-4,
            "scaled",
        );
        assert_mentions(&case.refusal(&["body.part.weld=0"]), &["not closed"]);
    }
    assert_mentions(
        &part("rigid", 0.0, &ball(9e-6, |x| x)).refusal(&[]),
        &["not closed"],
    );
}

#[test]
fn sheets_that_are_meant_to_lie_close_are_not_welded() {
    let file =
        "v 0 0 0\nv 1 0 0\nv 0 0 1\nv 1.00001 0 0\nv 0.00001 0 1\nv 1 0 1\nf 1 3 2\nf 4 5 6\n";
    let case = scene(
        0.0,
        &[&body(
            "cloth",
            "shell",
            &format!("mesh = 'cloth.obj'\n{CLOTH}"),
        )],
    );
    let scene = case.with("cloth.obj", file).load(&[]).unwrap();
    assert_eq!(scene.model().triangles(), [[0, 2, 1], [3, 4, 5]]);
}

#[test]
fn too_fine_a_spacing_is_refused_with_one_that_fits() {
    let refusal = part("solid", 0.0, &boxes(&TEE)).refusal(&["body.part.spacing=0.002"]);
    assert_mentions(
        &refusal,
        &["more than 50000 points", "use a spacing of at least 3.4"],
    );
}
