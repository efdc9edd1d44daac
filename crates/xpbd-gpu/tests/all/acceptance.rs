//! Cases with a known answer. Each holds to 1%, or to the CPU's tolerance if that is looser.

use deformable_model::{Body, Frame, Load, LoadKind, Mesh, Plane, Source};

use crate::common::*;

/// With each coordinate that is not on the boundary moved by up to `jitter`, in metres.
fn irregular(mut mesh: Mesh, jitter: f64, fixed: impl Fn(usize, f64) -> bool) -> Mesh {
    let mut random = fastrand::Rng::with_seed(7);
    for axis in 0..3 {
        let end = (mesh.positions.iter()).fold(0.0, |end, point| point[axis].max(end));
        for x in mesh.positions.iter_mut().map(|point| &mut point[axis]) {
            if x.abs() < end - 1e-9 && !fixed(axis, *x) {
                *x += jitter * (2.0 * random.f64() - 1.0);
            }
        }
    }
    mesh
}

fn strip() -> Mesh {
    irregular(Mesh::sheet([0.2, 0.1], [8, 4]).unwrap(), 0.006, |_, _| {
        false
    })
}

fn mean(frame: &Frame, vertices: &[u32]) -> DVec3 {
    let points = vertices
        .iter()
        .map(|&vertex| DVec3::from(frame.positions[vertex as usize]));
    points.sum::<DVec3>() / vertices.len() as f64
}

#[test]
fn a_mass_hangs_by_its_weight_times_the_compliance() {
    for substeps in [1, 10] {
        let mesh = Mesh::curve(vec![[0.0; 3], [0.0, -1.0, 0.0]], vec![[0, 1]]);
        let mut rope = body!(Rod, mesh, total_mass: 2.0, distance_compliance: 1e-3, air_drag: 30.0, iterations: 1, substeps: substeps);
        pin(&mut rope, |point| point.y == 0.0);
        let frame = run(&mut gpu(&scene(vec![rope], G)), 0.01, 3.0);
        assert_near(-1.0 - frame.positions[1][1], 1e-3 * G, 1e-3);
        assert_near(frame.forces.force(0, Source::Pin(0))[1], 2.0 * G, 1e-3);
    }
}

#[test]
fn drag_is_exact_at_any_substep() {
    for substeps in [1, 10, 100] {
        let drop = body!(Particles, Mesh::points(vec![[0.0; 3]]), air_drag: 4.0, iterations: 1, substeps: substeps);
        let mut solver = gpu(&scene(vec![drop], G));
        for time in [1.0, 10.0] {
            let speed = -run(&mut solver, 0.1, time).velocities[0][1];
            assert_near(speed, G / 4.0 * (1.0 - (-4.0 * time).exp()), 1e-4);
        }
    }
}

/// Pulls on both ends of a body 0.2 m by 0.1 m, and checks for a strain of 0.01.
fn assert_hookes_law(mut body: Body, force: f64, poisson: f64, time: f64) {
    let sides = [(0, -0.1), (0, 0.1), (2, -0.05), (2, 0.05)]
        .map(|(axis, place)| select(&body.mesh, |point| (point[axis] - place).abs() < 1e-9));
    let rest = body.mesh.positions.clone();
    for (end, pull) in [(0, -force), (1, force)] {
        let kind = LoadKind::Force([pull, 0.0, 0.0]);
        body.loads
            .push(Load::new(format!("end {end}"), sides[end].clone(), kind));
    }
    let frame = run(&mut gpu(&scene(vec![body], 0.0)), 0.01, time);
    assert_ne!(frame.positions, rest);
    let [left, right, back, front] = sides.map(|side| mean(&frame, &side));
    let (along, across) = ((right - left).x / 0.2 - 1.0, (front - back).z / 0.1 - 1.0);
    assert_near(along, 0.01, 0.01);
    assert!(
        (-across / along - poisson).abs() < 0.005,
        "{poisson}: {along} {across}"
    );
}

const RATIOS: [f64; 6] = [-0.9, -0.5, 0.0, 0.3, 0.45, 0.49];

fn pull_bar(cells: [usize; 3], poisson: f64, time: f64) {
    let mesh = irregular(
        Mesh::cuboid([0.2, 0.1, 0.1], cells).unwrap(),
        0.01,
        |_, _| false,
    );
    let bar = body!(Solid, mesh, total_mass: 2.0, youngs_modulus: 1e5, poisson_ratio: poisson, air_drag: 200.0, iterations: 4, substeps: 100);
    assert_hookes_law(bar, 10.0, poisson, time);
}

#[test]
fn a_bar_has_its_modulus_and_its_poisson_ratio() {
    for poisson in [-0.5, 0.49] {
        pull_bar([2, 1, 1], poisson, 0.1);
    }
}

#[test]
#[ignore = "takes minutes on a software adapter"]
fn so_has_a_finer_bar_at_every_ratio() {
    for poisson in RATIOS {
        pull_bar([4, 2, 2], poisson, 0.3);
    }
}

#[test]
fn so_has_a_membrane() {
    for poisson in RATIOS {
        let sheet = body!(Shell, strip(), total_mass: 0.02, youngs_modulus: 1e5, poisson_ratio: poisson, thickness: 1e-3, air_drag: 200.0, iterations: 4, substeps: 100);
        assert_hookes_law(sheet, 0.1, poisson, 0.1);
    }
}

#[test]
#[ignore = "takes minutes on a software adapter"]
fn a_cantilever_sags_like_a_beam() {
    let root = 1.0 / 16.0 - 17.0 / 32.0;
    let mesh = Mesh::sheet([17.0 / 16.0, 0.25], [17, 4]).unwrap();
    let mesh = irregular(mesh, 1.0 / 64.0, |axis, x| axis == 0 && x < root + 1e-9);
    let tip = select(&mesh, |point| point.x > 0.53);
    let mut beam = body!(Shell, mesh, total_mass: 17.0 / 64.0, bend_stiffness: 10.0, air_drag: 22.0, iterations: 4, substeps: 100);
    pin(&mut beam, |point| point.x < root + 1e-9);
    let frame = run(&mut gpu(&scene(vec![beam], 0.8)), 0.01, 1.2);
    assert_near(mean(&frame, &tip).y, -0.01, 0.02);
}

#[test]
fn a_supported_square_converges_to_kirchhoffs_plate() {
    let [coarse, fine] = [8, 16].map(|cells| {
        let mesh = Mesh::sheet([1.0; 2], [cells; 2]).unwrap();
        let mut plate = body!(Shell, mesh, bend_compliance: 1.0, youngs_modulus: 1e5, air_drag: 40.0, iterations: 2, substeps: 50);
        pin(&mut plate, |point| point.abs().max_element() > 0.499);
        let positions = run(&mut gpu(&scene(vec![plate], 0.1)), 0.01, 0.6).positions;
        (-positions[positions.len() / 2][1] / 0.000_406_235 - 1.0).abs()
    });
    assert!(
        coarse < 0.07 && fine < 0.02 && coarse > 3.0 * fine,
        "{coarse} {fine}"
    );
}

#[test]
fn a_membrane_hangs_alike_at_any_substep() {
    for substeps in [1, 2, 4, 8, 16] {
        let hem = select(&strip(), |point| point.x > 0.0999);
        let mut sheet = body!(Shell, strip(), total_mass: 0.02, youngs_modulus: 1e5, poisson_ratio: 0.0, thickness: 1e-3, air_drag: 150.0, iterations: 6, substeps: substeps);
        pin(&mut sheet, |point| point.x < -0.0999);
        let mut scene = scene(vec![sheet], 0.0);
        scene.gravity = [G, 0.0, 0.0];
        let frame = run(&mut gpu(&scene), 0.002, 0.6);
        assert_near(mean(&frame, &hem).x - 0.1, 1.962e-3, 0.01);
    }
}

#[test]
fn a_particle_stays_on_a_slope_or_slides_as_coulomb_says() {
    let [(moved, _), (_, speed)] = [0.4, 0.6].map(|tangent| {
        let normal = DVec3::new(tangent, 1.0, 0.0).normalize();
        let grain = body!(Particles, Mesh::points(vec![(normal * 0.01).into()]), iterations: 2, substeps: 10);
        let mut scene = scene(vec![grain], G);
        scene.planes.push(Plane::new("slope", normal.into(), 0.0));
        scene.friction = 0.5;
        let frame = run(&mut gpu(&scene), 0.01, 1.0);
        (DVec3::from(frame.positions[0]).distance(normal * 0.01), DVec3::from(frame.velocities[0]).length())
    });
    assert!(moved < 1e-5, "{moved}");
    assert_near(speed, 0.8412, 1e-3);
}

#[test]
fn two_particles_meet_and_move_on_together() {
    let [mut light, mut heavy] = [(0.0, 1.0), (0.0555, 3.0)].map(|(x, mass)| {
        body!(Particles, Mesh::points(vec![[x, 0.0, 0.0]]), total_mass: mass, iterations: 1, substeps: 10)
    });
    (light.velocity, heavy.name) = ([1.0, 0.0, 0.0], "heavy".into());
    let mut solver = gpu(&scene(vec![light, heavy], 0.0));
    let meeting = run(&mut solver, 0.01, 0.04);
    assert_near(meeting.forces.force(1, Source::Body(0))[0], 75.0, 1e-3);
    assert_near(meeting.forces.force(0, Source::Body(1))[0], -75.0, 1e-3);
    let Frame {
        positions,
        velocities,
        ..
    } = run(&mut solver, 0.01, 0.2);
    velocities
        .iter()
        .for_each(|velocity| assert_near(velocity[0], 0.25, 1e-4));
    assert_near(positions[1][0] - positions[0][0], 0.02, 1e-3);
}
