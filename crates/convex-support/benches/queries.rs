//! What the comparison with coal leaves out: building, point queries, reduction and deep overlaps.

use convex_support::*;
use divan::{Bencher, black_box};
use glam::DVec3;

fn on_sphere(count: usize) -> Vec<[f64; 3]> {
    let mut rng = fastrand::Rng::with_seed(1);
    let point = |_| {
        (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5)
            .normalize()
            .into()
    };
    (0..count).map(point).collect()
}

const SHAPES: [&str; 5] = ["box", "capsule", "cone", "ellipsoid", "hull"];

fn shape(name: &str) -> Box<dyn Support> {
    match name {
        "box" => Box::new(Cuboid::new([0.5, 0.3, 0.4]).unwrap()),
        "capsule" => Box::new(Capsule::new(0.3, 0.4).unwrap()),
        "cone" => Box::new(Cone::new(0.5, 0.4).unwrap()),
        "ellipsoid" => Box::new(Ellipsoid::new([0.5, 0.3, 0.4]).unwrap()),
        _ => Box::new(ConvexHull::new(&on_sphere(100)).unwrap()),
    }
}

#[divan::bench(args = [8, 32, 1024, 32768], max_time = 1)]
fn build_hull(bencher: Bencher, vertices: usize) {
    let points = on_sphere(vertices);
    bencher.bench_local(|| ConvexHull::new(black_box(&points)));
}

#[divan::bench(args = SHAPES)]
fn point_distance(bencher: Bencher, name: &str) {
    let (shape, points) = (shape(name), on_sphere(256));
    bencher.counter(points.len()).bench_local(|| {
        points
            .iter()
            .for_each(|&point| _ = black_box(shape.point_distance(point)));
    });
}

#[divan::bench(args = SHAPES, max_time = 1)]
fn deep_overlap(bencher: Bencher, name: &str) {
    let (shape, mut solver) = (shape(name), DistanceSolver::default());
    let pose = Pose::from_axis_angle([1.0, 2.0, 3.0], 1.0, [0.05, 0.0, 0.02]).unwrap();
    let (a, b) = (
        Placed::new(&*shape, &Pose::IDENTITY),
        Placed::new(&*shape, &pose),
    );
    bencher.bench_local(|| solver.distance(black_box(a), b));
}

#[divan::bench(args = [6, 12, 96])]
fn reduce_to_four(bencher: Bencher, samples: usize) {
    let (disc, pose) = (
        Cylinder::new(0.5, 0.4).unwrap(),
        Pose::from_translation([0.05, 0.02, 0.79]).unwrap(),
    );
    let (a, b) = (
        Placed::new(&disc, &Pose::IDENTITY),
        Placed::new(&disc, &pose),
    );
    let contact = DistanceSolver::default().distance(a, b);
    let mut patch = ContactPatch::new(SetOptions::new(samples, 1e-3).unwrap());
    bencher.bench_local(|| {
        patch.compute(a, b, black_box(&contact));
        patch.reduce(4)
    });
}

#[divan::bench(args = SHAPES, max_time = 1)]
fn mesh_rounded(bencher: Bencher, name: &str) {
    let rounded = Rounded::new(shape(name), 0.1).unwrap();
    bencher.bench_local(|| rounded.mesh(black_box(1e-3)));
}

fn main() {
    divan::main();
}
