//! Brings a plane into the state that a case describes.
//!
//! SOFA repairs or tolerates invalid values. For those, the strict constructors must refuse, and
//! the import must repair as SOFA does.

use anyhow::{Context, Result, bail, ensure};
use plane_forcefield::{PlaneError, PlaneForceField, SofaParameters};
use serde::Deserialize;
use serde_json::{Map, Value, from_value};

use crate::compare::equal;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
pub(super) enum Operation {
    Set { name: String, value: Value },
    SetPlane { normal: Vec<f64>, d: f64 },
    Rotate { axis: Vec<f64>, angle: f64 },
}

/// The plane after all operations, or `None` if it was rightly refused.
pub(super) fn prepare<const D: usize>(
    data: &Map<String, Value>,
    operations: &[Operation],
) -> Result<Option<PlaneForceField<D>>> {
    let mut fields = SofaParameters::<D>::default();
    for (name, value) in data {
        set(&mut fields, name, value)?;
    }
    let Some(mut plane) = import(&mut fields)? else {
        return Ok(None);
    };
    for operation in operations {
        match operation {
            Operation::Set { name, value } => {
                (fields.normal, fields.d) = (plane.normal(), plane.d());
                set(&mut fields, name, value)?;
                match checked_strict(&fields)? {
                    Some(changed) => plane = changed,
                    None => return Ok(None),
                }
            }
            Operation::SetPlane { normal, d } => plane.set_plane(row(normal)?, *d)?,
            Operation::Rotate { axis, angle } => plane.rotate_like_sofa(row(axis)?, *angle)?,
        }
    }
    Ok(Some(plane))
}

pub(super) fn row<const N: usize>(values: &[f64]) -> Result<[f64; N]> {
    values
        .try_into()
        .with_context(|| format!("{values:?} should have {N} entries"))
}

fn set<const D: usize>(fields: &mut SofaParameters<D>, name: &str, value: &Value) -> Result<()> {
    let value = value.clone();
    match name {
        "normal" => fields.normal = row(&from_value::<Vec<f64>>(value)?)?,
        "d" => fields.d = from_value(value)?,
        "stiffness" => fields.stiffness = from_value(value)?,
        "damping" => fields.damping = from_value(value)?,
        "maxForce" => fields.max_force = from_value(value)?,
        "bilateral" => fields.bilateral = from_value(value)?,
        "localRange" => fields.local_range = from_value(value)?,
        "rayleighStiffness" => fields.rayleigh_stiffness = from_value(value)?,
        "showPlane" => fields.show_plane = from_value(value)?,
        "planeColor" => fields.plane_color = from_value(value)?,
        "showPlaneSize" => fields.show_plane_size = from_value(value)?,
        other => bail!("unknown field {other}"),
    }
    Ok(())
}

/// Imports `fields`, and leaves in them the values that are then in use.
fn import<const D: usize>(fields: &mut SofaParameters<D>) -> Result<Option<PlaneForceField<D>>> {
    let strict = checked_strict(fields)?;
    let imported = PlaneForceField::from_sofa(fields);
    if fields.normal == [0.0; D] {
        ensure!(imported.is_err(), "the import accepted a zero normal");
        return Ok(None);
    }
    let (plane, replacements) = imported?;
    equal(
        "whether the import agrees with the strict constructors",
        strict == Some(plane),
        replacements.is_empty(),
    )?;
    (fields.stiffness, fields.damping) = (plane.stiffness(), plane.damping());
    fields.max_force = plane.max_force().unwrap_or(0.0);
    if replacements
        .iter()
        .any(|replacement| replacement.field == "localRange")
    {
        fields.local_range = [-1, -1];
    }
    Ok(Some(plane))
}

/// Builds with the strict constructors, which must refuse exactly the invalid values.
fn checked_strict<const D: usize>(
    fields: &SofaParameters<D>,
) -> Result<Option<PlaneForceField<D>>> {
    let [first, last] = fields.local_range;
    let invalid = fields.normal == [0.0; D]
        || [fields.stiffness, fields.damping, fields.max_force]
            .iter()
            .any(|&value| value < 0.0)
        || (0..first).contains(&last);
    match strict(fields) {
        Ok(_) if invalid => bail!("{fields:?} was accepted"),
        Err(_) if invalid => Ok(None),
        result => Ok(Some(result?)),
    }
}

/// A negative bound of the range leaves that end open.
fn strict<const D: usize>(fields: &SofaParameters<D>) -> Result<PlaneForceField<D>, PlaneError> {
    let [first, last] = fields.local_range.map(usize::try_from);
    PlaneForceField::new(fields.normal, fields.d)?
        .with_stiffness(fields.stiffness)?
        .with_damping(fields.damping)?
        .with_max_force(fields.max_force)?
        .with_bilateral(fields.bilateral)
        .with_local_range(first.unwrap_or(0)..=last.unwrap_or(usize::MAX))?
        .with_rayleigh_stiffness(fields.rayleigh_stiffness)?
        .with_show_plane(fields.show_plane)
        .with_plane_color(fields.plane_color)?
        .with_show_plane_size(fields.show_plane_size)
}
