//! Keys without effect, and warnings that many bodies share.

use tangency_tests::{Case, SOLVERS, assert_mentions};

fn one_body(kind: &str, material: &str) -> Case {
    let shape = match kind {
        "rod" => "{ line = { length = 1, cells = 4 } }",
        "shell" => "{ sheet = { size = [1, 1], cells = [2, 2] } }",
        "particles" => "{ points = [[0, 0, 0]] }",
        _ => "{ box = { size = [1, 1, 1] } }",
    };
    Case::new(&format!(
        "time = {{ duration = 0 }}\n[[body]]\nname = 'it'\nkind = '{kind}'\nshape = {shape}\nmaterial = {{ {material} }}"
    ))
}

#[test]
fn a_key_without_effect_is_named_and_the_scene_still_loads() {
    let (rod, shell) = (
        "density = 1, young = 1, radius = 0.01",
        "density = 1, young = 1, thickness = 0.01",
    );
    for (kind, material, others, setting) in [
        ("rigid", "density = 1", "", "body.it.material.young=1e9"),
        ("rigid", "density = 1", "", "body.it.material.damping=0.1"),
        ("rigid", "density = 1", "", "body.it.material.model=yeoh"),
        ("rigid", "density = 1", "", "body.it.unite=false"),
        ("rigid", "density = 1", "", "body.it.self_contact=true"),
        (
            "particles",
            "density = 1, radius = 0.1",
            "",
            "body.it.material.poisson=0.2",
        ),
        ("rod", rod, "", "body.it.material.model=neo-hookean"),
        (
            "rod",
            rod,
            "solver.implicit.integrator=static",
            "body.it.material.air_drag=1",
        ),
        ("shell", shell, "", "body.it.material.average_volume=false"),
        (
            "shell",
            shell,
            "output.pictures=false",
            "output.color=velocity",
        ),
        ("shell", shell, "contact.model=ipc", "contact.esp={}"),
        (
            "shell",
            "total_mass = 1, youngs_modulus = 1e5",
            "",
            "body.it.material.distance_stiffness=5",
        ),
        (
            "shell",
            "total_mass = 1",
            "solver.kind=xpbd",
            "body.it.material.poisson_ratio=0.1",
        ),
    ] {
        let case = one_body(kind, material);
        let others = Vec::from_iter(Some(others).filter(|others| !others.is_empty()));
        assert_eq!(
            case.load(&others).unwrap().warnings(),
            [] as [&str; 0],
            "{setting}"
        );
        let scene = case.load(&[&others[..], &[setting]].concat()).unwrap();
        let key = setting.split('=').next().unwrap();
        assert_eq!(scene.warnings().len(), 1, "{setting}");
        assert_mentions(&scene.warnings()[0], &[key, "has no effect"]);
    }
}

#[test]
fn many_bodies_share_one_warning_with_a_count() {
    let cube = |k: usize| {
        let (x, y) = (0.2 * (k / 2) as f64, 0.05 + 0.1 * (k % 2) as f64);
        format!(
            "[[body]]\nname = 'cube {k}'\nkind = 'rigid'\nmesh = 'cube.obj'\ntranslate = [{x}, {y}, 0]\n\
             material = {{ density = 1000, young = 1e9 }}\n"
        )
    };
    let corners = (0..8).map(|k| [4, 2, 1].map(|bit| if k & bit == 0 { -0.05 } else { 0.05 }));
    let vertices: String = corners
        .map(|[x, y, z]| format!("v {x} {y} {z}\n"))
        .collect();
    let faces = "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n";
    let cubes: String = (0..40).map(cube).collect();
    let case = Case::new(&format!(
        "time = {{ duration = 0 }}\n{cubes}[[plane]]\nname = 'floor'\nnormal = [0, 1, 0]"
    ))
    .with("cube.obj", vertices + faces);
    for solver in SOLVERS {
        let settings: &[&str] = if solver == "implicit" {
            &["contact.range=1e-4"]
        } else {
            &[]
        };
        let warnings = case.run(solver, settings).warnings();
        // Convex bodies need no gap on XPBD, and so are not moved.
        assert_eq!(
            warnings.lines().count(),
            2 + usize::from(solver == "implicit"),
            "{warnings}"
        );
        assert_eq!(warnings.contains("bodies were moved"), solver == "implicit");
        assert_mentions(&warnings, &["40 bodies (\"cube 0\"", "young and 39 more"]);
    }
}
