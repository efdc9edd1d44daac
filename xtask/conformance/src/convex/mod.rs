//! Support points and sets, signed distances and contact patches, as the set's README lays down.

mod pairs;
mod region;
mod shapes;
mod supports;

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::compare::read_json;
use crate::report::Report;
use shapes::Shapes;

#[derive(Deserialize)]
struct Golden<T> {
    cases: Vec<Named<T>>,
}

#[derive(Deserialize)]
struct Named<T> {
    id: String,
    #[serde(flatten)]
    case: T,
}

pub(crate) fn check(folder: &Path, report: &mut Report) -> Result<()> {
    let shapes = Shapes::read(&folder.join("shapes.json"))?;
    let file = |name| folder.join(name);
    check_file(
        &file("support.json"),
        &shapes,
        report,
        supports::check_point,
    )?;
    check_file(
        &file("support_sets.json"),
        &shapes,
        report,
        supports::check_set,
    )?;
    check_file(
        &file("distance.json"),
        &shapes,
        report,
        pairs::check_distance,
    )?;
    check_file(&file("patches.json"), &shapes, report, pairs::check_patch)
}

fn check_file<T: DeserializeOwned>(
    path: &Path,
    shapes: &Shapes,
    report: &mut Report,
    check_case: fn(&Shapes, &T) -> Result<()>,
) -> Result<()> {
    if path.exists() {
        for Named { id, case } in read_json::<Golden<T>>(path)?.cases {
            report.case(id, || check_case(shapes, &case));
        }
    }
    Ok(())
}
