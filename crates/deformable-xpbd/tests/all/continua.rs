//! Young's modulus and Poisson's ratio of solids and membranes.

use deformable_xpbd::{ElasticModel, Material, ObjectBuilder};

use crate::common::*;

const RATIOS: [f64; 6] = [-0.9, -0.5, 0.0, 0.3, 0.45, 0.49];

/// Each particle's share of those `facets` that lie in the plane where `axis` is `level`.
fn shares(points: &[[f64; 3]], facets: &[Vec<u32>], axis: usize, level: f64) -> Vec<f64> {
    let mut shares = vec![0.0; points.len()];
    for facet in facets.iter().filter(|facet| {
        facet
            .iter()
            .all(|&corner| points[corner as usize][axis] == level)
    }) {
        let side = |k: usize| {
            DVec3::from(points[facet[k] as usize]) - DVec3::from(points[facet[0] as usize])
        };
        let measure = if facet.len() == 2 {
            side(1).length()
        } else {
            side(1).cross(side(2)).length()
        };
        facet
            .iter()
            .for_each(|&corner| shares[corner as usize] += measure);
    }
    let total: f64 = shares.iter().sum();
    shares.into_iter().map(|share| share / total).collect()
}

/// The stretches along x and z of a free 0.2 × 0.1 body that is pulled by `force` at both ends.
fn pull(mut lone: Lone, facets: &[Vec<u32>], force: f64) -> [f64; 2] {
    let points = lone.object().positions().to_vec();
    let [ends, sides] = [(0, 0.2), (2, 0.1)].map(|(axis, size)| {
        let (low, high) = (
            shares(&points, facets, axis, 0.0),
            shares(&points, facets, axis, size),
        );
        high.iter()
            .zip(low)
            .map(|(high, low)| high - low)
            .collect::<Vec<_>>()
    });
    for _ in 0..60 {
        (0..).zip(&ends).for_each(|(k, share)| {
            lone.object()
                .add_force(k, [force * share, 0.0, 0.0])
                .unwrap()
        });
        lone.run(0.005, 0.005);
    }
    [(ends, 0.2), (sides, 0.1)].map(|(shares, size)| {
        shares
            .iter()
            .enumerate()
            .map(|(k, share)| lone.x(k) * share)
            .sum::<DVec3>()
            .length()
            / size
    })
}

fn pull_bar(mut material: Material, stress: f64) -> [f64; 2] {
    let (points, cells) = block([0.2, 0.1, 0.1], [4, 2, 2], 0.2);
    (
        material.total_mass,
        material.youngs_modulus,
        material.air_drag,
    ) = (2.0, 1e5, 200.0);
    (material.substeps, material.iterations) = (50, 4);
    let mut lone = Lone::new(ObjectBuilder::volume(&points, &cells), material, [0.0; 3]);
    let facets: Vec<_> = lone
        .object()
        .triangles()
        .iter()
        .map(|facet| facet.to_vec())
        .collect();
    pull(lone, &facets, stress * 0.01)
}

#[test]
fn check_05_a_bar_obeys_hookes_law() {
    for (poisson, averaged) in RATIOS
        .into_iter()
        .flat_map(|ratio| [(ratio, true), (ratio, false)])
    {
        let [along, across] = pull_bar(
            material!(poisson_ratio: poisson, average_volume: averaged),
            1000.0,
        );
        assert_near(along - 1.0, 0.01, 0.002);
        assert!(
            ((1.0 - across) / (along - 1.0) - poisson).abs() < 0.002,
            "{poisson} {across}"
        );
    }
}

#[test]
fn a_neo_hookean_bar_carries_the_stress_of_its_energy() {
    for (poisson, stress) in [(0.3, 3e4), (0.3, -1e4), (0.45, 3e4)] {
        let [along, across] = pull_bar(
            material!(poisson_ratio: poisson, model: ElasticModel::NeoHookean),
            stress,
        );
        let mu = 1e5 / (2.0 * (1.0 + poisson));
        let pressure = 2.0 * mu * poisson / (1.0 - 2.0 * poisson) * (along * across * across).ln();
        let nominal = |stretch: f64| mu * (stretch - 1.0 / stretch) + pressure / stretch;
        assert_near(nominal(along), stress, 0.01);
        assert!(nominal(across).abs() < 0.01 * stress.abs());
    }
}

#[test]
fn check_06_a_membrane_is_in_plane_stress() {
    let (points, triangles) = sheet([0.2, 0.1], [8, 4], Cut::Irregular);
    let facets: Vec<_> = triangles
        .iter()
        .flat_map(|&[a, b, c]| [vec![a, b], vec![b, c], vec![c, a]])
        .collect();
    for poisson in RATIOS {
        let material = material!(total_mass: 0.02, youngs_modulus: 1e5, thickness: 1e-3, poisson_ratio: poisson, air_drag: 200.0, substeps: 50, iterations: 4);
        let [along, across] = pull(
            Lone::new(
                ObjectBuilder::cloth(&points, &triangles),
                material,
                [0.0; 3],
            ),
            &facets,
            0.1,
        );
        assert_near(along - 1.0, 0.01, 0.001);
        assert!(((1.0 - across) / (along - 1.0) - poisson).abs() < 0.001);
    }
}

#[test]
fn check_13_an_inverted_flat_or_crushed_cube_recovers() {
    let (points, cells) = block([0.1; 3], [2; 3], 0.2);
    for scale in [
        DVec3::new(1.0, 1.0, -0.5),
        DVec3::new(1.0, 1.0, 0.0),
        DVec3::ZERO,
    ] {
        for (poisson, model) in [-0.5, 0.0, 0.3, 0.49]
            .map(|ratio| (ratio, ElasticModel::Corotated))
            .into_iter()
            .chain((scale != DVec3::ZERO).then_some((0.3, ElasticModel::NeoHookean)))
        {
            let material = material!(youngs_modulus: 1e5, poisson_ratio: poisson, model: model, air_drag: 50.0, iterations: 4);
            let mut lone = Lone::new(ObjectBuilder::volume(&points, &cells), material, [0.0; 3]);
            lone.object()
                .set_positions(
                    &points
                        .iter()
                        .map(|&point| (DVec3::from(point) * scale).into())
                        .collect::<Vec<_>>(),
                )
                .unwrap();
            let error = distortion(lone.run(1e-3, 1.0).object().positions(), &points);
            assert!(error < 1e-6, "{scale} {poisson} {model:?}: {error}");
            for cell in lone.object().tetrahedra().to_vec() {
                let [a, b, c, d] = cell.map(|corner| lone.x(corner as usize));
                assert!((b - a).cross(c - a).dot(d - a) > 0.0);
            }
        }
    }
}

#[test]
fn check_14_more_substeps_approach_the_stated_stiffness_and_stay_there() {
    let (points, triangles) = sheet([0.2, 0.1], [8, 4], Cut::Irregular);
    let facets: Vec<_> = triangles
        .iter()
        .flat_map(|&[a, b, c]| [vec![a, b], vec![b, c], vec![c, a]])
        .collect();
    for substeps in [1, 2, 4, 8, 16] {
        let material = material!(total_mass: 0.02, youngs_modulus: 1e5, thickness: 1e-3, poisson_ratio: 0.0, air_drag: 150.0, substeps: substeps);
        let builder = ObjectBuilder::cloth(&points, &triangles)
            .pinned(&select(&points, |point| point.x == 0.0));
        let mut lone = Lone::new(builder, material, [G, 0.0, 0.0]);
        lone.run(2e-3, 0.6);
        let end: f64 = shares(&points, &facets, 0, 0.2)
            .iter()
            .enumerate()
            .map(|(k, share)| lone.x(k).x * share)
            .sum();
        assert_near(
            end - 0.2,
            1.962e-3,
            if substeps == 1 { 0.01 } else { 0.001 },
        );
    }
}

#[test]
fn check_15_a_nearly_incompressible_cantilever_does_not_lock() {
    let (points, cells) = block([1.0, 0.1, 0.1], [40, 4, 4], 0.0);
    let sags = [0.3, 0.49].map(|poisson| {
        // Near critical damping of the first mode, whose angular frequency is 3.6 rad/s.
        let material = material!(total_mass: 10.0, youngs_modulus: 1e6, poisson_ratio: poisson, air_drag: 5.5, iterations: 1, substeps: 50);
        let builder = ObjectBuilder::volume(&points, &cells).pinned(&select(&points, |point| point.x == 0.0));
        0.05 - Lone::new(builder, material, [0.0, -0.05, 0.0]).run(0.01, 1.3).x(points.len() - 13).y
    });
    let beam_theory = 1.5 * 1000.0 * 0.05 / (1e6 * 0.01);
    assert_near(sags[0], 0.79 * beam_theory, 0.1);
    assert!((0.85..1.05).contains(&(sags[1] / sags[0])), "{sags:?}");
}

#[test]
fn a_coarse_quadratic_beam_sags_as_beam_theory_says() {
    let (points, cells) = block([0.2, 0.02, 0.02], [5, 1, 1], 0.0);
    let wall = (0..).zip(&points).filter(|(_, point)| point[0] == 0.0);
    let wall: Vec<u32> = wall.map(|(k, _)| k).collect();
    let material =
        material!(total_mass: 0.08, youngs_modulus: 1e7, poisson_ratio: 0.0, air_drag: 100.0);
    let builder = ObjectBuilder::volume(&points, &cells)
        .pinned(&wall)
        .quadratic();
    let mut lone = Lone::new(builder, material, [0.0, -9.81, 0.0]);
    lone.run(0.01, 0.3);
    let tip = points.len() - 1;
    // 3 ρ g L⁴ / (2 E h²)
    assert_near(
        points[tip][1] - lone.x(tip).y,
        1.5 * 9810.0 * 0.2_f64.powi(4) / (1e7 * 4e-4),
        0.03,
    );
}
