//! Resampled and filled meshes.

use deformable_model::Mesh;
use deformable_model::rest::distinct_edges;
use deformable_xpbd::{Body, ObjectBuilder, PhysicalMaterial};

use crate::common::*;

const SPACING: f64 = 0.025;

/// Twelve triangles around a cube of side 0.1, whose centre is the origin.
fn cube() -> (Vec<[f64; 3]>, Vec<[u32; 3]>) {
    let mesh = Mesh::cuboid([0.1; 3], [1; 3]).unwrap();
    (mesh.positions.clone(), mesh.boundary())
}

#[test]
fn a_resampled_sheet_is_fine_keeps_its_numbers_and_rests_on_covering_spheres() {
    let (points, triangles) = sheet([0.2, 0.1], [1; 2], Cut::Parallel);
    let builder = ObjectBuilder::resampled(&points, &triangles, SPACING);
    let object = builder.clone().pinned(&[20]).build().unwrap();
    assert_eq!(object.positions()[..4], points);
    assert_eq!(object.masses().nth(20), Some(f64::INFINITY));
    for edge in distinct_edges(object.triangles()) {
        let [a, b] = edge.map(|end| DVec3::from(object.positions()[end as usize]));
        assert!(a.distance(b) <= SPACING * (1.0 + 1e-9));
    }
    for (radius, height) in [(0.001, 0.58 * SPACING), (0.03, 0.03)] {
        let mut lone = Lone::new(builder.clone(), material!(collision_radius: radius), DOWN);
        lone.world
            .add_body(Body::half_space(DVec3::Y, -0.05).unwrap());
        assert_near(lone.run(0.005, 0.3).x(7).y + 0.05, height, 1e-6);
    }
}

#[test]
fn a_modulus_fills_a_surface_with_tetrahedra_that_obey_it() {
    let (points, triangles) = cube();
    let builder = ObjectBuilder::filled(&points, &triangles, SPACING);
    let dense = builder
        .clone()
        .physical_material(PhysicalMaterial::new(700.0, 1e5, 0.3));
    assert_near(dense.build().unwrap().masses().sum(), 0.7, 1e-9);

    let material = material!(youngs_modulus: 1e5, poisson_ratio: 0.0);
    let mut object = builder.material(material).build().unwrap();
    let counts = object.constraint_counts();
    assert!(counts.tetrahedra > 200 && counts.springs + counts.triangles == 0);
    let stretched: Vec<_> = object
        .positions()
        .iter()
        .map(|&[x, y, z]| [1.01 * x, y, z])
        .collect();
    object.set_positions(&stretched).unwrap();
    assert_near(
        object.elastic_energy(),
        1e5 * 0.01 * 0.01 / 2.0 * 1e-3,
        1e-6,
    );
}

#[test]
fn without_a_modulus_a_lattice_of_springs_holds_the_surface_up() {
    let (points, triangles) = cube();
    let builder = ObjectBuilder::filled(&points, &triangles, SPACING);
    let mut lone = Lone::new(builder, material!(substeps: 4, air_drag: 20.0), DOWN);
    let object = lone.object().clone();
    let inner = select(object.positions(), |point| {
        point.abs().max_element() < 0.0499
    });
    assert!(inner.len() >= 27 && object.tetrahedra().is_empty());
    let volume = inner.len() as f64 * SPACING.powi(3) + 0.06 * SPACING / 2.0;
    for &particle in &inner {
        let mass = object.masses().nth(particle as usize).unwrap();
        assert_near(mass, SPACING.powi(3) / volume, 1e-9);
    }
    lone.world
        .add_body(Body::half_space(DVec3::Y, -0.07).unwrap());
    lone.run(0.002, 0.4);
    assert!(distortion(object.positions(), lone.object().positions()) < 2e-3);
}

#[test]
fn an_open_surface_a_bad_spacing_and_too_many_particles_are_refused() {
    let (points, triangles) = cube();
    let filled = |triangles, spacing| ObjectBuilder::filled(&points, triangles, spacing);
    for (builder, word) in [
        (filled(&triangles[1..], SPACING), "is open"),
        (filled(&triangles, f64::NAN), "spacing"),
        (
            ObjectBuilder::resampled(&points, &triangles, 0.0),
            "spacing",
        ),
        (filled(&triangles, SPACING).max_fill_particles(5), "5"),
    ] {
        let message = builder.build().unwrap_err().to_string();
        assert!(message.contains(word), "{message}");
    }
}
