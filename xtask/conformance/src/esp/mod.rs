//! The ESP potential and point field.

mod case;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use case::{Case, points};
use esp_potential::{
    BlockMatrix, Collisions, ContactModel, Esp, PointField, Potential, Projection,
};

use crate::compare::{close, equal, files_under, read_json};
use crate::report::Report;

pub(crate) fn check(folder: &Path, report: &mut Report) -> Result<()> {
    for file in files_under(folder, "json")? {
        let case = read_json::<Case>(&file);
        if case
            .as_ref()
            .is_ok_and(|case| case.expected.friction.is_some())
        {
            report.skip("ESP friction rows, whose model does not match the normal force");
        }
        report.case(file.display(), || {
            let case = case?;
            match (case.mesh.dim, &case.query_points) {
                (2, None) => check_mesh::<2>(&case),
                (3, None) => check_mesh::<3>(&case),
                (2, Some(queries)) => check_field::<2>(&case, &points(queries)?),
                (3, Some(queries)) => check_field::<3>(&case, &points(queries)?),
                (dimension, _) => bail!("unknown dimension {dimension}"),
            }
        });
    }
    Ok(())
}

/// Checks the plain functions, and the model that solvers use.
fn check_mesh<const D: usize>(case: &Case) -> Result<()> {
    let (mesh, parameters, positions) = (
        case.mesh::<D>()?,
        case.parameters()?,
        points(&case.positions)?,
    );
    let (expected, mut collisions) = (&case.expected, Collisions::new());
    collisions.build(&mesh, &positions, &parameters)?;
    equal(
        "the number of terms",
        collisions.term_count(),
        expected.size,
    )?;
    equal(
        "the number of edge-edge samples",
        collisions.crossing_count(),
        expected.n_edge_edge_samples,
    )?;
    let least = collisions.minimum_distance_squared(&mesh, &positions)?;
    match expected.min_distance_sq {
        Some(squared) => close("the minimum distance", &[least], &[squared], case.rtol)?,
        None => ensure!(
            least >= parameters.range().powi(2),
            "the minimum distance {least:e} is in range"
        ),
    }

    let (potential, mut model) = (Potential::new(parameters.clone()), Esp::new(parameters));
    let candidates = collisions.candidates().cloned().unwrap_or_default();
    let values = [
        potential.value(&collisions, &mesh, &positions)?,
        model.update(&mesh, &positions, &candidates)?,
    ];
    close("the value", &values, &[expected.value; 2], case.rtol)?;
    let mut gradient = vec![[0.0; D]; positions.len()];
    model.add_gradient(&mesh, 1.0, &mut gradient)?;
    for gradient in [
        potential.gradient(&collisions, &mesh, &positions)?,
        gradient,
    ] {
        close(
            "the gradient",
            gradient.as_flattened(),
            &expected.gradient.concat(),
            case.rtol,
        )?;
    }
    let products = &expected.hessian_vector;
    for (projection, products) in [
        (Projection::None, &products.none),
        (Projection::Clamp, &products.clamp),
        (Projection::Abs, &products.abs),
    ] {
        let mut hessian = BlockMatrix::default();
        model.hessian(&mesh, 1.0, projection, &mut hessian)?;
        for hessian in [
            potential.hessian(&collisions, &mesh, &positions, projection)?,
            hessian,
        ] {
            check_products(case, projection, &hessian, products)?;
        }
    }
    Ok(())
}

fn check_field<const D: usize>(case: &Case, queries: &[[f64; D]]) -> Result<()> {
    let (expected, mut field) = (
        &case.expected,
        PointField::new(case.mesh::<D>()?, case.parameters()?)?,
    );
    field.update(&points(&case.positions)?)?;
    let found = field.evaluate_batch(queries)?;
    equal(
        "the number of terms",
        found.iter().map(|at| at.term_count).sum(),
        expected.size,
    )?;
    let values: Vec<_> = found.iter().map(|at| at.value).collect();
    close(
        "the value",
        &[values.iter().sum()],
        &[expected.value],
        case.rtol,
    )?;
    close(
        "the point values",
        &values,
        expected.point_values.as_deref().unwrap_or_default(),
        case.rtol,
    )?;
    let gradient: Vec<_> = found.iter().flat_map(|at| at.gradient).collect();
    close(
        "the gradient",
        &gradient,
        &expected.gradient.concat(),
        case.rtol,
    )?;
    let hessian = BlockMatrix::from_blocks(
        found.len(),
        (0..)
            .zip(&found)
            .map(|(point, at)| (point, point, at.hessian)),
    )?;
    check_products(
        case,
        Projection::None,
        &hessian,
        &expected.hessian_vector.none,
    )
}

fn check_products<const D: usize>(
    case: &Case,
    projection: Projection,
    hessian: &BlockMatrix<D>,
    expected: &[case::Field],
) -> Result<()> {
    equal("the number of products", case.vectors.len(), expected.len())?;
    for (vector, expected) in case.vectors.iter().zip(expected) {
        let mut product = vec![[0.0; D]; vector.len()];
        hessian.add_product(&points(vector)?, &mut product)?;
        close(
            &format!("the product with the Hessian under {projection:?}"),
            product.as_flattened(),
            &expected.concat(),
            case.rtol,
        )?;
    }
    Ok(())
}
