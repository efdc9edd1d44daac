use barrier_core::{Barrier, ClampedLog};
use contact_detect::PairKind;
use contact_math::closest::{segments_distance_squared, triangle_distance_squared};
use contact_math::space::lift;
use contact_model::{BodyForces, ContactError, NormalLoads};

use super::scenes::{SOUP_RANGE, lines, sheets, soup};
use super::*;

/// The plain energy by its definition, with nothing merged.
fn sum_over_pairs<const D: usize>(mesh: &CollisionMesh<D>, range: f64) -> f64 {
    let all = candidates(mesh, Search::new(100.0));
    let energies = all.iter().map(|pair| {
        let [first, second] = pair.vertices(mesh);
        let at = |cell: &[u32], i: usize| {
            lift(mesh.rest_positions()[cell[i.min(cell.len() - 1)] as usize])
        };
        let [a, b, c, p, q] = [
            at(first, 0),
            at(first, 1),
            at(first, 2),
            at(second, 0),
            at(second, 1),
        ];
        let (squared, fade) = if pair.kind == PairKind::EdgeEdge {
            let z = ((b - a)
                .normalize()
                .cross((q - p).normalize())
                .length_squared()
                / 1e-3)
                .min(1.0);
            (segments_distance_squared([a, b], [p, q]), z * (2.0 - z))
        } else {
            (triangle_distance_squared(p, [a, b, c]), 1.0)
        };
        let m = mesh.vertex_separation(first[0], second[0]);
        fade * ClampedLog.value(squared - m * m, (2.0 * m + range) * range)
    });
    energies.sum()
}

#[test]
fn the_plain_energy_is_the_sum_over_all_pairs() {
    fn check<const D: usize>(mesh: &CollisionMesh<D>, range: f64) {
        let (model, energy) = at_rest(mesh, range, IpcVariant::Plain);
        assert!(model.term_count() > 10);
        assert_close(energy, sum_over_pairs(mesh, range), 1e-11);
    }
    for seed in 0..3 {
        check(&soup::<2>(seed), SOUP_RANGE);
        check(&soup::<3>(seed), SOUP_RANGE);
    }
    check(&sheets(5, 0.03, 0.01, 0.002), 0.1);
    check(&lines(20, 0.01, 0.002), 0.04);
}

#[test]
fn a_convergent_particle_feels_a_flat_surface_alike_everywhere() {
    fn energy<const D: usize>(surface: &CollisionMesh<D>, point: [f64; D]) -> f64 {
        let positions = [surface.rest_positions(), &[point]].concat();
        let obstacles: Vec<_> = (0..surface.vertex_count() as u32).collect();
        let builder = CollisionMesh::builder(&positions)
            .faces(surface.faces())
            .edges(surface.edges());
        at_rest(
            &builder
                .particles(true)
                .obstacles(&obstacles)
                .build()
                .unwrap(),
            0.1,
            IpcVariant::Convergent,
        )
        .1
    }
    let (plane, line) = (sheets(8, 5.0, 0.0, 0.0), lines(8, 5.0, 0.0));
    let once = 0.1 * ClampedLog.value(0.02 * 0.02, 0.01) / 1e-4;
    // Over a vertex, an edge, a diagonal and a face.
    for [x, z] in [[0.5, 0.5], [0.53, 0.5], [0.5625, 0.5625], [0.52, 0.54]] {
        assert_close(energy(&plane, [x, 0.02, z]), once / 4.0, 1e-12);
        assert_close(energy(&line, [x, 0.02]), once / 2.0, 1e-12);
    }
}

#[test]
fn only_the_convergent_energy_settles_under_refinement() {
    let energies =
        |variant| [16, 32].map(|cells| at_rest(&sheets(cells, 0.001, 0.1, 0.0), 0.002, variant).1);
    let ([coarse, fine], plain) = (
        energies(IpcVariant::Convergent),
        energies(IpcVariant::Plain),
    );
    assert_close(coarse, fine, 0.05);
    assert_close(plain[1], 4.0 * plain[0], 0.1);
}

#[test]
fn the_suggested_stiffness_carries_the_pressure_at_half_the_range() {
    fn check<const D: usize>(mesh: &CollisionMesh<D>, variant: IpcVariant) {
        let mut model = at_rest(mesh, 0.002, variant).0;
        let stiffness = model.suggested_stiffness(mesh, 1e3).unwrap();
        let (mut forces, mut loads) = (BodyForces::default(), NormalLoads::default());
        model.add_body_forces(mesh, stiffness, &mut forces).unwrap();
        model.add_normal_loads(mesh, stiffness, &mut loads).unwrap();
        let parts = gradient(&mut model, mesh, stiffness);
        let lift: f64 = parts[mesh.vertex_count() / 2..]
            .iter()
            .map(|part| -part[1])
            .sum();
        assert_close(lift, 1e3, 0.3);
        assert_close(
            forces.iter().find(|force| force.body == 1).unwrap().force[1],
            lift,
            1e-9,
        );
        assert_close(loads.iter().map(|load| load.force).sum(), lift, 0.02);
    }
    for variant in VARIANTS {
        check(&sheets(24, 0.001, 0.1, 0.0), variant);
        check(&lines(24, 0.001, 0.0), variant);
    }
}

#[test]
fn threads_wider_candidates_and_earlier_updates_change_no_bit() {
    let mesh = sheets(24, 0.01, 0.02, 0.002);
    for variant in VARIANTS {
        let run = |threads: usize, search: Search, mut model: Ipc| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| {
                    let energy = model
                        .update(&mesh, mesh.rest_positions(), &candidates(&mesh, search))
                        .unwrap();
                    (
                        energy,
                        gradient(&mut model, &mesh, 1.0),
                        hessian(&mut model, &mesh, Projection::Clamp),
                    )
                })
        };
        let alone = run(1, Search::new(0.02), Ipc::new(0.02, variant).unwrap());
        let used = at_rest(&soup::<3>(0), 0.02, variant).0;
        assert!(alone == run(5, Search::new(0.07).with_obstacle_pairs(true), used));
    }
}

#[test]
fn without_contact_everything_is_zero_and_of_the_right_size() {
    for mesh in [
        sheets(2, 1.0, 0.0, 0.0),
        CollisionMesh::builder(&[]).build().unwrap(),
    ] {
        let (mut model, energy) = at_rest(&mesh, 0.01, IpcVariant::Plain);
        assert_eq!(
            (energy, ContactModel::<3>::least_gap(&model)),
            (0.0, f64::INFINITY)
        );
        assert_eq!(
            gradient(&mut model, &mesh, 1.0),
            vec![[0.0; 3]; mesh.vertex_count()]
        );
        assert_eq!(
            hessian(&mut model, &mesh, Projection::Clamp),
            BlockMatrix::zeros(mesh.vertex_count())
        );
    }
}

#[test]
fn touching_cells_have_infinite_energy_and_no_derivatives() {
    let mesh = sheets(2, 0.0, 0.0, 0.0);
    for variant in VARIANTS {
        let (mut model, energy) = at_rest(&mesh, 0.01, variant);
        assert_eq!(
            (energy, ContactModel::<3>::least_gap(&model)),
            (f64::INFINITY, 0.0)
        );
        let refused = model.add_gradient(&mesh, 1.0, &mut [[0.0; 3]; 18]);
        assert!(matches!(refused, Err(ContactError::Touching { .. })));
    }
}

#[test]
fn misuse_gives_typed_errors() {
    let (mesh, other) = (sheets(2, 0.005, 0.0, 0.0), sheets(2, 0.005, 0.0, 0.0));
    let (mut model, found) = (
        at_rest(&mesh, 0.01, IpcVariant::Plain).0,
        candidates(&mesh, Search::new(0.01)),
    );
    assert!(matches!(
        Ipc::new(0.0, IpcVariant::Plain),
        Err(ContactError::Parameter { name: "range", .. })
    ));
    assert_eq!(
        model.add_gradient(&other, 1.0, &mut [[0.0; 3]; 18]),
        Err(ContactError::OtherMesh)
    );
    assert!(matches!(
        model.add_gradient(&mesh, 1.0, &mut [[0.0; 3]; 17]),
        Err(ContactError::Array(_))
    ));
    assert!(matches!(
        model.add_gradient(&mesh, -1.0, &mut [[0.0; 3]; 18]),
        Err(ContactError::Parameter { .. })
    ));
    assert!(matches!(
        model.update(&mesh, &[[f64::NAN; 3]; 18], &found),
        Err(ContactError::Array(_))
    ));
    let narrow = model.update(
        &mesh,
        mesh.rest_positions(),
        &candidates(&mesh, Search::new(0.009)),
    );
    assert!(matches!(
        narrow,
        Err(ContactError::IncompleteCandidates { .. })
    ));
}
