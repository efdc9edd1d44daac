//! Gravity, loads and force fields.
//!
//! Pressure and a field's dissipation have no energy. They are taken afresh at every Newton iterate
//! and held during its line search.

use contact_math::{FieldError, FieldPoints, ForceField};
use deformable_model::internal::Details;
use deformable_model::{ForceTable, Model, Source};
use glam::{DMat3, DVec3};

use crate::failure::Failure;
use crate::integrator::Step;
use crate::nodes::Nodes;

#[derive(Default)]
pub(crate) struct Applied {
    /// Gravity, loads and dissipation.
    pub(crate) held_forces: Vec<DVec3>,
    /// The gradient of the fields' energy; like the next two, empty without fields.
    pub(crate) field_gradient: Vec<DVec3>,
    field_hessian: Vec<DMat3>,
    /// `−∂(dissipation)/∂x`.
    field_damping: Vec<DMat3>,
}

/// Calls `visit(field's index, body, field, points)` for each field and body that it acts on.
fn for_each_field(
    model: &Model,
    nodes: &Nodes,
    step: &Step,
    positions: &[DVec3],
    mut visit: impl FnMut(usize, usize, &dyn ForceField, &FieldPoints<'_>) -> Result<bool, FieldError>,
) -> Result<(), Failure> {
    let mut velocities = Vec::new();
    for (index, body) in model.field_targets() {
        if velocities.is_empty() {
            velocities = if step.is_static {
                vec![DVec3::ZERO; positions.len()]
            } else {
                step.velocities(positions)
            };
        }
        let (field, range) = (&model.scene().fields[index], nodes.mass_points(model, body));
        let [positions, velocities] =
            [positions, &velocities].map(|list| bytemuck::cast_slice(&list[range.clone()]));
        let outcome = FieldPoints::new(step.time, positions, velocities, &nodes.masses[range])
            .and_then(|points| visit(index, body, &*field.force, &points));
        let cause = match outcome {
            Ok(true) => continue,
            Ok(false) => "it returned a value that is not finite".into(),
            Err(error) => error.to_string(),
        };
        let (name, body) = (&field.name, &model.scene().bodies[body].name);
        return Err(Failure::Fatal(format!(
            "force {name:?} failed on body {body:?}: {cause}"
        )));
    }
    Ok(())
}

/// In joules.
pub(crate) fn field_energy(
    model: &Model,
    nodes: &Nodes,
    step: &Step,
    positions: &[DVec3],
) -> Result<f64, Failure> {
    let mut energy = 0.0;
    for_each_field(model, nodes, step, positions, |_, _, field, points| {
        energy += field.energy(points)?;
        Ok(!energy.is_nan())
    })?;
    Ok(energy)
}

impl Applied {
    pub(crate) fn update(
        &mut self,
        model: &Model,
        nodes: &Nodes,
        step: &Step,
        positions: &[DVec3],
    ) -> Result<(), Failure> {
        let gravity = DVec3::from(model.scene().gravity);
        self.held_forces.clear();
        self.held_forces
            .extend(nodes.masses.iter().map(|&mass| gravity * mass));
        for load in model.loads() {
            let add = |vertex: usize, force| {
                nodes.add_force(positions, vertex, DVec3::from(force), &mut self.held_forces)
            };
            load.for_each_force(step.time, bytemuck::cast_slice(positions), add);
        }
        let count = if model.scene().fields.is_empty() {
            0
        } else {
            positions.len()
        };
        self.field_gradient = vec![DVec3::ZERO; count];
        [self.field_hessian, self.field_damping] = [(); 2].map(|()| vec![DMat3::ZERO; count]);
        for_each_field(model, nodes, step, positions, |_, body, field, points| {
            let range = nodes.mass_points(model, body);
            let (gradient, forces) = (
                &mut self.field_gradient[range.clone()],
                &mut self.held_forces[range.clone()],
            );
            let (hessian, damping) = (
                &mut self.field_hessian[range.clone()],
                &mut self.field_damping[range],
            );
            field.add_gradient(points, bytemuck::cast_slice_mut(gradient))?;
            field.add_hessian(points, bytemuck::cast_slice_mut(hessian))?;
            field.add_dissipation(
                points,
                bytemuck::cast_slice_mut(forces),
                bytemuck::cast_slice_mut(damping),
            )?;
            Ok(gradient.iter().chain(&*forces).all(|x| x.is_finite())
                && hessian.iter().chain(&*damping).all(DMat3::is_finite))
        })?;
        self.field_damping
            .iter_mut()
            .for_each(|block| *block *= step.damping_rate());
        Ok(())
    }

    /// The work of the held forces along a straight move, with dissipation growing as it goes.
    pub(crate) fn work(&self, from: &[DVec3], to: &[DVec3]) -> f64 {
        let moves = || to.iter().zip(from).map(|(to, from)| to - from);
        let steady: f64 = moves()
            .zip(&self.held_forces)
            .map(|(shift, force)| shift.dot(*force))
            .sum();
        let growing: f64 = moves()
            .zip(&self.field_damping)
            .map(|(shift, block)| shift.dot(*block * shift))
            .sum();
        steady - growing / 2.0
    }

    /// The fields' positive semi-definite stiffness at each vertex.
    pub(crate) fn field_stiffness(&self) -> impl Iterator<Item = DMat3> + '_ {
        self.field_hessian
            .iter()
            .zip(&self.field_damping)
            .map(|(&hessian, &damping)| semi_definite(hessian) + damping)
    }
}

/// Adds the rows of gravity, loads and fields.
pub(crate) fn add_rows(
    model: &Model,
    nodes: &Nodes,
    step: &Step,
    positions: &[DVec3],
    table: &mut ForceTable,
) -> Result<(), Failure> {
    let (points, gravity): (&[[f64; 3]], _) = (
        bytemuck::cast_slice(positions),
        DVec3::from(model.scene().gravity),
    );
    for (body, layout) in model.bodies().iter().enumerate() {
        if layout.mass > 0.0 && gravity != DVec3::ZERO {
            let weights = nodes
                .mass_points(model, body)
                .map(|v| (points[v], (gravity * nodes.masses[v]).into()));
            table.add_at_points(body, Source::Gravity, weights);
        }
    }
    for (index, load) in model.loads().iter().enumerate() {
        let mut forces = Vec::new();
        load.for_each_force(step.time, points, |vertex, force| {
            forces.push((points[vertex], force))
        });
        table.add_at_points(load.body, Source::Load(index), forces);
    }
    for_each_field(
        model,
        nodes,
        step,
        positions,
        |index, body, field, points| {
            let mut forces = vec![[0.0; 3]; points.positions().len()];
            field.add_force(points, &mut forces)?;
            table.add_at_points(
                body,
                Source::Field(index),
                points.positions().iter().copied().zip(forces),
            );
            Ok(true)
        },
    )
}

/// `block` if it is positive semi-definite, and otherwise with its diagonal raised until it is
/// (by Gershgorin's bound).
fn semi_definite(block: DMat3) -> DMat3 {
    let size = block.abs().to_cols_array().into_iter().fold(0.0, f64::max);
    let shifted = block + DMat3::IDENTITY * (1e-6 * size);
    let minor = shifted.x_axis.x * shifted.y_axis.y - shifted.x_axis.y * shifted.y_axis.x;
    if size == 0.0 || shifted.x_axis.x > 0.0 && minor > 0.0 && shifted.determinant() > 0.0 {
        return block;
    }
    let others = block.abs() * DVec3::ONE - block.diagonal().abs();
    block + DMat3::from_diagonal((others - block.diagonal()).max(DVec3::ZERO))
}
