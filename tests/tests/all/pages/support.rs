//! What each solver supports, found by running a small scene for each feature.

use std::fmt::Write;

use tangency::{ErrorKind, Existing};
use tangency_tests::{Case, Output, SOLVERS};

const PREFACE: &str = "# What each solver supports

Whatever a scene can say works on both solvers, or is refused or reported by name. `cargo xtask docs` generates this
page by running a small scene for each row on each solver, and quotes what it said.

| Feature | Implicit | XPBD |
|---|---|---|
";

const BASE: &str = r#"
time = { duration = 0.02, fps = 50 }

[[body]]
name = "it"
kind = "solid"
shape = { box = { size = [0.1, 0.1, 0.1] } }
material = { density = 1000, young = 1e5 }

[[body]]
name = "other"
kind = "obstacle"
shape = { box = { size = [0.1, 0.1, 0.1] } }
translate = [0, -0.101, 0]
"#;

const SHELL: &str = "body.it.kind=shell; body.it.shape={ sheet = { size = [0.1, 0.1] } }";
const ROD: &str = "body.it.kind=rod; body.it.shape={ line = { length = 0.1, cells = 3 } }";
const RIGID: &str = "body.it.kind=rigid; body.it.material={ density = 1000 }";
const PIN: &str = "body.it.pin=[{ name = 'pin', region = { vertices = [0, 1, 2, 3] } }]";
const LOAD: &str = "body.it.load=[{ name = 'load', region = 'all', ramp = [[0, 0], [1, 1]] }]";
const TOTAL_MASS: &str = "body.it.material={ total_mass = 1, youngs_modulus = 1e5 }";

/// Each feature, with the settings that turn it on; `; ` parts them.
const FEATURES: &[(&str, &[&str])] = &[
    ("Corotated solids", &[]),
    (
        "Neo-Hookean solids",
        &["body.it.material.model=neo-hookean"],
    ),
    (
        "Solids that average their volume",
        &["body.it.material.poisson=0.45"],
    ),
    ("Shells", &[SHELL, "body.it.material.thickness=1e-3"]),
    (
        "Neo-Hookean shells",
        &[
            SHELL,
            "body.it.material.thickness=1e-3; body.it.material.model=neo-hookean",
        ],
    ),
    ("Rods", &[ROD, "body.it.material.radius=1e-3"]),
    (
        "`bending`",
        &[
            ROD,
            "body.it.material.radius=1e-3; body.it.material.bending=1e-6",
        ],
    ),
    (
        "Particles",
        &["body.it.kind=particles; body.it.material.radius=1e-4"],
    ),
    ("Rigid bodies", &[RIGID, "body.it.spin=[0, 1, 0]"]),
    (
        "Materials by region",
        &["body.it.part=[{ region = 'all', material = { young = 2e5 } }]"],
    ),
    (
        "`damping` and `air_drag`",
        &["body.it.material.damping=1e-3; body.it.material.air_drag=1"],
    ),
    ("`total_mass` with `youngs_modulus`", &[TOTAL_MASS]),
    (
        "`total_mass` with springs",
        &[
            SHELL,
            "body.it.material={ total_mass = 1, distance_stiffness = 100 }",
        ],
    ),
    (
        "`solver_mode = \"pbd\"`",
        &[TOTAL_MASS, "body.it.material.solver_mode=pbd"],
    ),
    (
        "`collision_radius`",
        &[
            SHELL,
            "body.it.material.thickness=1e-3; body.it.material.collision_radius=0.01",
        ],
    ),
    (
        "Moving pins",
        &[
            PIN,
            "body.it.pin.pin.motion=[{ time = 1, translate = [0, 0.1, 0] }]",
        ],
    ),
    ("Rollers", &[PIN, "body.it.pin.pin.axes=y"]),
    ("Pins on rigid bodies", &[RIGID, PIN]),
    (
        "Rollers on rigid bodies",
        &[RIGID, PIN, "body.it.pin.pin.axes=y"],
    ),
    (
        "Attachments to obstacles",
        &[PIN, "body.it.pin.pin.to=other"],
    ),
    (
        "Attachments to rigid bodies",
        &[
            PIN,
            "body.it.pin.pin.to=other; body.other.kind=rigid; body.other.material.density=1000",
        ],
    ),
    (
        "Attachments to soft bodies",
        &[
            PIN,
            "body.it.pin.pin.to=other; body.other.kind=solid; body.other.material={ density = 1000, young = 1e5 }",
        ],
    ),
    (
        "Rigid bodies attached to others",
        &[RIGID, PIN, "body.it.pin.pin.to=other"],
    ),
    ("Force loads", &[LOAD, "body.it.load.load.force=[0, 1, 0]"]),
    ("Pressure loads", &[LOAD, "body.it.load.load.pressure=100"]),
    (
        "Loads on rigid bodies",
        &[RIGID, LOAD, "body.it.load.load.force=[0, 1, 0]"],
    ),
    (
        "Moving obstacles",
        &["body.other.motion=[{ time = 1, rotate = { axis = [0, 1, 0], degrees = 90 } }]"],
    ),
    (
        "Animated obstacles",
        &[
            "body.other={ name = 'other', kind = 'obstacle', animation = { file = 'pose#.obj', fps = 1 } }",
        ],
    ),
    (
        "Planes and friction",
        &["plane=[{ name = 'floor', normal = [0, 1, 0], d = -0.051, friction = 0.5 }]"],
    ),
    (
        "Force fields",
        &["force=[{ name = 'field', kind = 'plane', normal = [0, 1, 0] }]"],
    ),
    (
        "Force fields on rigid bodies",
        &[
            RIGID,
            "force=[{ name = 'field', kind = 'plane', normal = [0, 1, 0] }]",
        ],
    ),
    ("`contact.model`", &["contact.model=ipc"]),
    ("`contact.barrier`", &["contact.barrier.kind=cubic"]),
    ("`contact.range`", &["contact.range=1e-4"]),
    ("`contact.stiffness`", &["contact.stiffness=1e4"]),
    (
        "Stress, strain and contact pressure in frames",
        &["output.color=stress"],
    ),
];

pub(super) fn page() -> String {
    let triangle = "v 0 -1 0\nv 1 -1 0\nv 0 -1 1\nf 1 2 3\n";
    let case = Case::new(BASE)
        .with("pose0.obj", triangle)
        .with("pose1.obj", triangle.replace("-1", "-2"));
    let mut page = PREFACE.to_owned();
    for (feature, settings) in FEATURES {
        let settings: Vec<_> = settings
            .iter()
            .flat_map(|settings| settings.split("; "))
            .collect();
        case.load(&settings).unwrap();
        let [implicit, xpbd] = SOLVERS.map(|solver| verdict(&case, solver, &settings));
        writeln!(page, "| {feature} | {implicit} | {xpbd} |").unwrap();
    }
    page + "\nPlugins: shapes and force fields run on both, barriers and contact models on the implicit solver, and\nconstraints on XPBD.\n"
}

fn verdict(case: &Case, solver: &str, settings: &[&str]) -> String {
    let out = Output::default();
    match case.run_into(&out, Existing::Refuse, solver, settings) {
        Ok(_) if out.warnings().is_empty() => "yes".into(),
        Ok(_) => format!("warns: *{}*", out.warnings().replace('\n', "; ")),
        Err(error) => {
            assert_eq!(
                error.kind(),
                ErrorKind::Input,
                "{solver}, {settings:?}: {error}"
            );
            format!("refused: *{error}*")
        }
    }
}
