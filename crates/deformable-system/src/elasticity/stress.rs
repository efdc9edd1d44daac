//! Stress and strain at the vertices.

use deformable_model::{Model, SolverMode, VertexValues};
use glam::{DMat3, DVec3};

use super::elements::Elements;

/// Means by rest volume over the elements at each vertex, but for those that are inverted.
pub(super) fn vertex_values(kinds: &[Box<dyn Elements>], model: &Model) -> [VertexValues; 3] {
    let mut sums = vec![(0.0, [DMat3::ZERO; 2]); model.masses().len()];
    for elements in kinds {
        elements.visit_stresses(&mut |cell| {
            let is_finite = cell.stress.is_finite() && cell.strain.is_finite();
            for &vertex in cell.vertices.iter().filter(|_| is_finite) {
                let (volume, [stress, strain]) = &mut sums[vertex as usize];
                *volume += cell.volume;
                *stress += cell.stress * cell.volume;
                *strain += cell.strain * cell.volume;
            }
        });
    }
    // Springs and rigid constraints have no law that gives a stress.
    for (body, layout) in model.scene().bodies.iter().zip(model.bodies()) {
        if body.xpbd_material.is_some_and(|material| {
            !material.is_continuum() || material.solver_mode == SolverMode::Pbd
        }) {
            sums[layout.vertices.clone()]
                .iter_mut()
                .for_each(|(_, [stress, _])| *stress = DMat3::ZERO);
        }
    }
    let means = |which: usize| {
        let mean = |(volume, tensors): &(f64, [DMat3; 2])| {
            let DMat3 {
                x_axis: x,
                y_axis: y,
                z_axis: z,
            } = tensors[which] / volume.max(f64::MIN_POSITIVE);
            [x.x, y.y, z.z, x.y, y.z, x.z]
        };
        sums.iter().map(mean).collect::<Vec<_>>()
    };
    let von_mises = |&[xx, yy, zz, xy, yz, xz]: &[f64; 6]| {
        let normal = DVec3::new(xx - yy, yy - zz, zz - xx).length_squared();
        [(normal / 2.0 + 3.0 * DVec3::new(xy, yz, xz).length_squared()).sqrt()]
    };
    let stresses = means(0);
    let equivalent = VertexValues::new("von_mises", stresses.iter().map(von_mises).collect());
    [
        VertexValues::new("stress", stresses),
        VertexValues::new("strain", means(1)),
        equivalent,
    ]
}
