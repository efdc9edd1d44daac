//! Every law, term and constraint against finite differences, a closed form and the other solver.

mod derivatives;
mod table;

use std::sync::LazyLock;

use glam::DVec3;
use tangency::{ErrorKind, Existing};
use tangency_tests::{Case, Output, SOLVERS, mean};

use table::{Feature, Measure};

/// On the implicit solver, and on XPBD, whose default substeps leave such coarse meshes a little soft.
fn tolerance(solver: &str) -> f64 {
    if solver == "xpbd" { 0.05 } else { 0.015 }
}

/// What each solver made of a feature, or how it was wrong.
type Verdicts = [Result<String, String>; 2];

static VERDICTS: LazyLock<Vec<(String, Verdicts)>> = LazyLock::new(|| {
    let triangle = |y: f64| format!("v -1 {y} -1\nv 2 {y} -1\nv -1 {y} 2\nf 1 3 2\n");
    let layer = |y: f64| format!("v 0 {y} 0\nv 0.1 {y} 0\nv 0 {y} 0.1\nf -3 -1 -2\n");
    let case = Case::new(table::BASE)
        .with("pose0.obj", triangle(-0.051))
        .with("pose1.obj", triangle(0.049))
        .with("layers.obj", layer(-0.025) + &layer(0.025));
    let features = table::features().into_iter();
    features
        .map(|feature| (feature.name.clone(), judge(&case, &feature)))
        .collect()
});

pub(crate) fn verdicts() -> impl Iterator<Item = (&'static str, [&'static str; 2])> {
    let word = |verdict: &'static Result<String, String>| verdict.as_deref().unwrap_or("**wrong**");
    (VERDICTS.iter()).map(move |(name, verdicts)| (name.as_str(), verdicts.each_ref().map(word)))
}

fn judge(case: &Case, feature: &Feature) -> Verdicts {
    let settings: Vec<_> = feature
        .settings
        .split("; ")
        .filter(|setting| !setting.is_empty())
        .collect();
    let scene = case.load(&settings).unwrap();
    let mut first_shape: Option<Vec<[f64; 3]>> = None;
    SOLVERS.map(|solver| {
        let out = Output::default();
        if let Err(error) = case.run_into(&out, Existing::Refuse, solver, &settings) {
            return match error.kind() {
                ErrorKind::Input => Ok(format!("refused: *{error}*")),
                _ => Err(error.to_string()),
            };
        }
        let warnings = out.warnings();
        let disowns = |line: &&str| {
            let key = line
                .split_once(" has no effect")
                .and_then(|(key, _)| key.rsplit('.').next());
            key.is_some_and(|key| feature.name.contains(key))
        };
        if let Some(warning) = warnings.lines().find(disowns) {
            return Ok(format!("warns: *{warning}*"));
        }
        let found = match feature.measure {
            Measure::Force(source, axis) => out.force("it", source)[axis],
            Measure::MeanMove(axis) => mean(&out.displacements("it"))[axis],
            Measure::LastMove(axis) => out.displacements("it").last().unwrap()[axis],
            Measure::Field(name, component) => {
                let fields = out.last_frame().fields;
                let field = fields.iter().find(|field| field.name == name).unwrap();
                let values = field
                    .values
                    .iter()
                    .skip(component)
                    .step_by(field.components);
                values.copied().fold(f64::NAN, f64::max)
            }
        };
        if (found / feature.expected - 1.0).abs() > tolerance(solver) || found.is_nan() {
            return Err(format!(
                "{found}, but the closed form gives {}",
                feature.expected
            ));
        }
        let shape = out.last_frame().positions;
        derivatives::check(scene.model(), &shape)?;
        let distances = first_shape.get_or_insert(shape.clone()).iter().zip(&shape);
        let apart = distances
            .map(|(&a, &b)| DVec3::from(a).distance(b.into()))
            .fold(0.0, f64::max);
        if apart > 0.02 * table::SIDE {
            return Err(format!("the solvers end {apart} m apart"));
        }
        // The meshes are coarse on purpose, and the row has its own measure.
        let about_feature =
            |line: &&str| !line.contains("too coarse") && !line.contains("has no effect");
        Ok(
            match Vec::from_iter(warnings.lines().filter(about_feature)).join("; ") {
                warnings if warnings.is_empty() => "yes".into(),
                warnings => format!("warns: *{warnings}*"),
            },
        )
    })
}

#[test]
fn each_feature_is_right_on_each_solver_that_runs_it() {
    let mut faults = String::new();
    for (name, verdicts) in VERDICTS.iter() {
        for (solver, verdict) in SOLVERS.iter().zip(verdicts) {
            faults.extend(
                verdict
                    .as_ref()
                    .err()
                    .map(|fault| format!("{name} on {solver}: {fault}\n")),
            );
        }
    }
    assert!(faults.is_empty(), "{faults}");
}
