//! The neighbour search, and contact between particles.

use deformable_model::{Mesh, Plane, Solver, Source};

use crate::common::*;

fn least_distance(first: &[[f64; 3]], second: &[[f64; 3]]) -> f64 {
    let pairs = first
        .iter()
        .flat_map(|a| second.iter().map(move |b| (a, b)));
    let distances = pairs.map(|(&a, &b)| DVec3::from(a).distance(b.into()));
    distances
        .filter(|&distance| distance > 0.0)
        .fold(f64::INFINITY, f64::min)
}

#[test]
fn grains_pile_up_in_a_trough_alike_on_every_run() {
    let mut random = fastrand::Rng::with_seed(3);
    let place =
        |k: u32| [k % 4, k / 16 + 2, k / 4 % 4].map(|i| 0.022 * f64::from(i) + 1e-3 * random.f64());
    let mesh = Mesh::points((0..96).map(place).collect());
    let mut scene = on_floor(vec![
        body!(Particles, mesh, self_collision: true, air_drag: 5.0, iterations: 2, substeps: 20),
    ]);
    for (k, normal) in [
        [1.0, 0.0, 0.0],
        [0.0, 0.0, 1.0],
        [-1.0, 0.0, 0.0],
        [0.0, 0.0, -1.0],
    ]
    .into_iter()
    .enumerate()
    {
        scene.planes.push(Plane::new(
            format!("wall {k}"),
            normal,
            if k < 2 { -0.015 } else { -0.085 },
        ));
    }
    let frame = run(&mut gpu(&scene), 0.01, 0.8);
    let nearest = least_distance(&frame.positions, &frame.positions);
    assert!(nearest > 0.0199, "{nearest}");
    assert!(frame.positions.iter().any(|position| position[1] > 0.05));
    let carried: f64 = (0..5)
        .map(|plane| frame.forces.force(0, Source::Plane(plane))[1])
        .sum();
    assert_near(carried, G, 0.1);
    assert_eq!(frame, run(&mut gpu(&scene), 0.01, 0.8));
}

#[test]
fn a_sheet_lands_on_another_part_of_itself() {
    let mut sheet = fabric([0.1, 0.1], [6, 6], 0.002);
    let upper = Mesh::sheet([0.05, 0.05], [3, 3])
        .unwrap()
        .translated([0.004, 0.05, 0.003]);
    sheet.mesh.triangles.extend(
        upper
            .triangles
            .iter()
            .map(|triangle| triangle.map(|corner| corner + 49)),
    );
    sheet.mesh.positions.extend(upper.positions);
    let positions = run(&mut gpu(&on_floor(vec![sheet])), 0.01, 0.4).positions;
    assert!(
        positions[49..]
            .iter()
            .all(|position| (0.015..0.03).contains(&position[1])),
        "{positions:?}"
    );
}

#[test]
fn a_large_sphere_meets_more_small_ones_than_there_is_room_for_at_first() {
    let around = |k: u32| {
        let (sine, cosine) = (f64::from(k) * std::f64::consts::TAU / 60.0).sin_cos();
        [0.1052 * cosine, 0.1052 * sine, 0.0]
    };
    let mut ball = grains("ball", vec![[0.0; 3]], 0.1);
    ball.velocity = [0.1, 0.0, 0.0];
    let mut solver = gpu(&scene(
        vec![ball, grains("ring", (0..60).map(around).collect(), 0.005)],
        0.0,
    ));
    let positions = run(&mut solver, 0.01, 0.1).positions;
    let nearest = least_distance(&positions[..1], &positions[1..]);
    assert!(nearest > 0.1049, "{nearest}");
    assert_eq!(solver.state().counters.steps, 10);
}
